//! Escapes CSV cells against formula injection, and reverses that on import.

/// A spreadsheet evaluates a cell that starts with one of these, unless an apostrophe precedes it.
const FORMULA_PREFIXES: [char; 4] = ['=', '+', '-', '@'];

/// Skips leading apostrophes, so that unescaping removes only the one that escaping added.
fn needs_escaping(cell: &str) -> bool {
    cell.trim_start_matches('\'').starts_with(FORMULA_PREFIXES)
}

pub(crate) fn escape_cell(cell: &str) -> String {
    if needs_escaping(cell) { format!("'{cell}") } else { cell.into() }
}

/// Reverses both spreadsheet escapes for text: `="text"` and a leading apostrophe.
pub(crate) fn unescape_cell(cell: &str) -> &str {
    let quoted = cell.strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"'));
    quoted.or(cell.strip_prefix('\'').filter(|rest| needs_escaping(rest))).unwrap_or(cell)
}
