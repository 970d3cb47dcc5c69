//! Detects a list's separator, and splits it into rows and cells.

use std::cmp::Reverse;

use csv::{ReaderBuilder, StringRecord};
use downstack_protocol::{ApiError, ErrorCode};

use super::header;
use super::row::Row;
use crate::ENTRANTS_MAX;

/// Exceeds `ENTRANTS_MAX` to allow for duplicates and other skipped rows.
const ROWS_MAX: usize = 4 * ENTRANTS_MAX;
const COLUMNS_MAX: usize = 512;
/// Appended as the last line. The input contains no NUL, so it merges into another cell only after an unclosed quote.
const SENTINEL: &str = "\0";

/// Has at least one row, and no blank ones.
pub(super) struct Table {
    pub rows: Vec<Row>,
    pub width: usize,
}

impl Table {
    pub fn parse(text: &str) -> Result<Self, ApiError> {
        let make_malformed_error = |message: String| Err(ErrorCode::Malformed.with_message(message));
        let mut text = format!("{}\n{SENTINEL}", text.replace("\r\n", "\n").replace('\r', "\n"));
        let mut separators = vec![b'\t', b';', b','];
        // Excel's `sep=` directive.
        if let [b's', b'e', b'p', b'=', separator @ (b'\t' | b';' | b','), b'\n', ..] = *text.as_bytes() {
            separators = vec![separator];
            text.drain(..5);
        }
        let candidates = separators.into_iter().map(|separator| {
            let rows = split_rows(&text, separator);
            (score_separator(&rows), separator, rows)
        });
        let mut candidates: Vec<_> = candidates.collect();
        candidates.sort_by_key(|&(score, ..)| Reverse(score));
        let (best_score, separator, mut rows) = candidates.remove(0);
        if rows.len() > ROWS_MAX {
            return Err(make_too_many_entrants_error());
        }
        // A tab is never part of a name, so it wins a tie.
        if separator != b'\t'
            && best_score.1 > 0
            && candidates.first().is_some_and(|&(next_score, ..)| next_score == best_score)
        {
            return make_malformed_error(
                "It is unclear whether commas or semicolons separate the columns. \
                 Use only one of them, or add a header row with a Name column."
                    .into(),
            );
        }
        if let Some(last) = rows.pop().filter(|last| last.cell(0) != SENTINEL) {
            return make_malformed_error(format!(
                "Line {} opens a quotation mark that is never closed.",
                last.line
            ));
        }
        match rows.iter().map(Row::width).max() {
            None => make_malformed_error("The list is empty.".into()),
            Some(width) if width > COLUMNS_MAX => {
                Err(ErrorCode::TooLarge
                    .with_message(format!("A list can have at most {COLUMNS_MAX} columns.")))
            }
            Some(width) => Ok(Self { rows, width }),
        }
    }
}

/// Returns the header score of `rows`, then the number of rows with more than one cell.
fn score_separator(rows: &[Row]) -> (usize, usize) {
    (header::compute_header_score(rows), rows.iter().filter(|row| row.cells.len() > 1).count())
}

fn split_rows(text: &str, separator: u8) -> Vec<Row> {
    let mut reader = ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let mut rows = Vec::new();
    let mut cells = StringRecord::new();
    let mut follows_blank = false;
    // `flexible` permits rows of unequal length and `text` is valid UTF-8, so reading cannot fail.
    while rows.len() <= ROWS_MAX && reader.read_record(&mut cells).unwrap_or(false) {
        // A list copied from a chat message may still be inside its code fence.
        let content = cells.as_slice().trim();
        if content.is_empty() || content.starts_with("```") {
            follows_blank = true;
            continue;
        }
        // The record's position precedes the empty lines that the reader skips.
        let (byte, line) = cells.position().map_or((0, 1), |position| (position.byte(), position.line()));
        let skipped_line_count =
            text.bytes().skip(byte as usize).take_while(|&byte| byte == b'\n').count() as u64;
        // Cloning would copy a buffer as large as the longest row so far.
        let cells = cells.iter().collect();
        rows.push(Row {
            line: line + skipped_line_count,
            follows_blank: follows_blank || skipped_line_count > 0,
            cells,
        });
        follows_blank = false;
    }
    rows
}

pub(super) fn make_too_many_entrants_error() -> ApiError {
    ErrorCode::TooLarge.with_message(format!("A list can have at most {ENTRANTS_MAX} entrants."))
}
