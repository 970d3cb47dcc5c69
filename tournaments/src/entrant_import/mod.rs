//! Parses an entrant list from pasted text or an uploaded CSV file.

mod header;
mod row;
mod table;

use std::collections::BTreeMap;

use downstack_protocol::{ApiError, ErrorCode};
use macro_rules_attribute::apply;
use unicode_normalization::UnicodeNormalization;

use self::row::Row;
use self::table::{Table, make_too_many_entrants_error};
use crate::entrant::{normalize_entrant_name, to_name_key};
use crate::spreadsheet::unescape_cell;
use crate::{ENTRANTS_MAX, NewEntrant, published};

pub const IMPORT_BYTES_MAX: usize = 2 * 1024 * 1024;
const WARNINGS_MAX: usize = 100;

/// A field that is absent is detected from the list.
#[apply(published!)]
#[derive(Copy, Default)]
#[cfg_attr(feature = "openapi", schema(as = ListOptions))]
pub struct ImportOptions {
    /// The 0-based index of the name column.
    pub column: Option<usize>,
    pub has_header: Option<bool>,
}

#[apply(published!)]
#[cfg_attr(feature = "openapi", schema(as = ListPreview))]
pub struct ImportPreview {
    /// Headings, or "Column 1" and so on.
    pub columns: Vec<String>,
    pub column: usize,
    pub has_header: bool,
    /// Sorted by seed, then by input order.
    pub entrants: Vec<ImportedEntrant>,
    #[serde(rename = "problems")]
    pub warnings: Vec<String>,
}

#[apply(published!)]
#[cfg_attr(feature = "openapi", schema(as = ListedEntrant))]
pub struct ImportedEntrant {
    pub name: String,
    pub seed: Option<u32>,
}

impl From<ImportedEntrant> for NewEntrant {
    fn from(ImportedEntrant { name, seed }: ImportedEntrant) -> Self {
        Self { name, seed, bot: None }
    }
}

/// An invalid row adds a warning to the preview. Returns an error only if `bytes` cannot be parsed or exceeds a limit.
pub fn parse_entrant_list(bytes: &[u8], options: ImportOptions) -> Result<ImportPreview, ApiError> {
    if bytes.len() > IMPORT_BYTES_MAX {
        return Err(ErrorCode::TooLarge.with_message("A list can be at most 2 MB."));
    }
    let (text, _, has_errors) = encoding_rs::UTF_8.decode(bytes);
    if has_errors || text.contains('\0') {
        let message = "The list is not UTF-8 text. Save it as \"CSV UTF-8\", or paste the names.";
        return Err(ErrorCode::Malformed.with_message(message));
    }
    let Table { rows, width } = Table::parse(&text)?;
    let mut warnings = Vec::new();
    let (header, body) = match header::choose_header_row(&rows, options.has_header, &mut warnings) {
        Some(index) => (Some(&rows[index]), &rows[index + 1..]),
        None => (None, &rows[..]),
    };
    let column = match options.column {
        Some(column) if column < width => column,
        Some(_) => {
            let error = ErrorCode::InvalidSetting.with_message("The list has no such column.");
            return Err(ApiError { field: Some("column".into()), ..error });
        }
        None => header::choose_name_column(header, body, width, &mut warnings),
    };
    let mut entrants = parse_entrants(header, body, column, &mut warnings);
    if entrants.len() > ENTRANTS_MAX {
        return Err(make_too_many_entrants_error());
    }
    entrants.sort_by_key(|entrant| (entrant.seed.is_none(), entrant.seed));
    if body.is_empty() {
        warnings.push("The list has a header but no names.".into());
    }
    if warnings.len() > WARNINGS_MAX {
        let omitted_count = warnings.split_off(WARNINGS_MAX - 1).len();
        warnings.push(format!("There are {omitted_count} more problems."));
    }
    let columns = (0..width).map(|index| header::format_column_name(header, index)).collect();
    Ok(ImportPreview { columns, column, has_header: header.is_some(), entrants, warnings })
}

/// Warnings quote only accepted names, because any other cell may contain personal data.
fn parse_entrants(
    header: Option<&Row>,
    body: &[Row],
    column: usize,
    warnings: &mut Vec<String>,
) -> Vec<ImportedEntrant> {
    let seed_column = header.and_then(header::find_seed_column).filter(|&seed_index| seed_index != column);
    let mut first_line_by_name = BTreeMap::new();
    let mut entrants = Vec::new();
    // Concatenated lists repeat their header.
    let headings: Vec<&str> = header.into_iter().flat_map(Row::non_empty_cells).collect();
    for row in
        body.iter().filter(|row| header.is_none() || !row.non_empty_cells().eq(headings.iter().copied()))
    {
        let line = row.line;
        let name = match normalize_entrant_name(unescape_cell(row.cell(column))) {
            Ok(name) => name,
            Err(error) => {
                warnings.push(format!("Line {line} is left out: a name {}.", error.reason));
                continue;
            }
        };
        let first = *first_line_by_name.entry(to_name_key(&name)).or_insert(line);
        if first != line {
            warnings.push(format!("Line {line} is left out: {name} is already on line {first}."));
            continue;
        }
        if header.is_some_and(|header| row.width() > header.cells.len()) {
            warnings.push(format!("Line {line} has more cells than the header. Check that {name} is right."));
        }
        let cell = seed_column.map_or("", |seed_index| row.cell(seed_index));
        let seed = parse_seed(cell);
        if seed.is_none() && !cell.is_empty() {
            warnings.push(format!("Line {line}: the seed is not a whole number from 1, so {name} has none."));
        }
        entrants.push(ImportedEntrant { name, seed });
    }
    entrants
}

/// Accepts `3`, `#3`, `3.` and `3,00`, but not `3.000`, which may mean 3000.
fn parse_seed(cell: &str) -> Option<u32> {
    let cell: String = unescape_cell(cell).trim_start_matches('#').nfkc().collect();
    let (whole, fraction) = cell.split_once(['.', ',']).unwrap_or((&cell, ""));
    whole.parse().ok().filter(|&seed| seed > 0 && matches!(fraction, "" | "0" | "00"))
}
