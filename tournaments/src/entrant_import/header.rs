//! Detects a list's header row and its name and seed columns. Each ambiguity adds a warning.

use super::row::Row;
use crate::entrant::has_email_address;

const TITLE_ROWS_MAX: usize = 10;
/// The last row index at which a single word such as "Name" is read as a header rather than as an entrant.
const SINGLE_HEADING_ROW_MAX: usize = 3;
const HEADING_BYTES_MAX: usize = 200;
const HEADING_CHARS_MAX: usize = 80;

/// Exact headings, in the singular and without spaces, in descending order of priority.
const NAME_HEADINGS: [&[&str]; 3] = [
    &["shortgamertag"],
    &[
        "gamertag",
        "tag",
        "nickname",
        "nick",
        "handle",
        "username",
        "ign",
        "alias",
        "displayname",
        "playername",
    ],
    &[
        "name",
        "player",
        "entrant",
        "participant",
        "participantname",
        "entrantname",
        "nom",
        "nombre",
        "nome",
        "spieler",
        "名前",
    ],
];
const NAME_WORDS: [&str; 7] = ["name", "gamertag", "tag", "nickname", "handle", "username", "ign"];
/// Words that mark a name column as a team's, another service's or a legal name.
const OTHER_NAME_WORDS: [&str; 9] =
    ["team", "club", "discord", "twitch", "first", "last", "real", "full", "legal"];
const SEED_HEADINGS: [&str; 4] = ["seed", "seeding", "seedno", "seednumber"];
const OTHER_HEADINGS: [&str; 16] = [
    "email",
    "emailaddress",
    "timestamp",
    "id",
    "discord",
    "discordid",
    "prefix",
    "club",
    "team",
    "rank",
    "rating",
    "country",
    "place",
    "note",
    "firstname",
    "lastname",
];

fn split_words(cell: &str) -> Vec<String> {
    if cell.len() > HEADING_BYTES_MAX {
        return Vec::new();
    }
    let words = cell.split(|letter: char| !letter.is_alphanumeric());
    words.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

fn matches_heading(cell: &str, headings: &[&str]) -> bool {
    let heading = split_words(cell).concat();
    headings.iter().any(|&known| heading == known || heading.strip_suffix('s') == Some(known))
}

/// Scores `cell` as the heading of the name column: 0 for no match, and 3 or more for an exact match.
fn score_name_heading(cell: &str) -> usize {
    if let Some(index) = NAME_HEADINGS.iter().position(|headings| matches_heading(cell, headings)) {
        return 5 - index;
    }
    let words = split_words(cell);
    let has_any_word = |known: &[&str]| words.iter().any(|word| known.contains(&word.as_str()));
    match (has_any_word(&NAME_WORDS), has_any_word(&OTHER_NAME_WORDS)) {
        (false, _) => 0,
        (true, true) => 1,
        (true, false) => 2,
    }
}

/// Returns 0 for a data row, 1 if one cell of `row` matches a heading, and more if several do.
fn score_header_row(row: &Row) -> usize {
    if row.non_empty_cells().any(has_email_address) {
        return 0;
    }
    let is_known_heading = |cell: &&str| {
        score_name_heading(cell) >= 3
            || score_name_heading(cell) > 0 && cell.ends_with('?')
            || matches_heading(cell, &SEED_HEADINGS)
            || matches_heading(cell, &OTHER_HEADINGS)
    };
    let (known_headings, other_cells): (Vec<_>, Vec<_>) =
        row.non_empty_cells().take(100).partition(is_known_heading);
    match known_headings[..] {
        [] => 0,
        [only] if other_cells.is_empty() && score_name_heading(only) == 0 => 0,
        _ => known_headings.len() + other_cells.iter().filter(|cell| score_name_heading(cell) > 0).count(),
    }
}

fn find_header(rows: &[Row]) -> Option<(usize, usize)> {
    let candidates = rows.iter().take(TITLE_ROWS_MAX + 1).map(score_header_row).enumerate();
    let plausible = candidates.filter(|&(index, score)| score > usize::from(index > SINGLE_HEADING_ROW_MAX));
    // Prefer a multi-column header to a title such as "Entrants" above it.
    plausible.min_by_key(|&(index, score)| (score == 1, rows[index].non_empty_cells().count() == 1))
}

pub(super) fn compute_header_score(rows: &[Row]) -> usize {
    find_header(rows).map_or(0, |(_, score)| score)
}

pub(super) fn choose_header_row(
    rows: &[Row],
    has_header: Option<bool>,
    warnings: &mut Vec<String>,
) -> Option<usize> {
    // A title is one or two lines followed by a blank line.
    let index_after_title = (1..=2).find(|&index| rows.len() > index + 1 && rows[index].follows_blank);
    let index_after_title = index_after_title.filter(|&index| !rows[index + 1].follows_blank);
    match (has_header, find_header(rows)) {
        (Some(false), _) => None,
        (_, Some((index, score))) => {
            let header = &rows[index];
            let is_separated = header.follows_blank || score > 1;
            if index > 0 && !is_separated && has_header.is_none() {
                let line = header.line;
                warnings
                    .push(format!("Line {line} was read as the header, so the lines above it are left out."));
            }
            Some(index)
        }
        (Some(true), None) => {
            Some(index_after_title.map_or(0, |index| index - usize::from(rows[index].width() < 2)))
        }
        (None, None) => {
            let line = rows[0].line;
            if index_after_title.is_some() {
                warnings.push(format!("Line {line} was read as a name. If it is a title, delete it."));
            } else if rows.len() == 1 && rows[0].non_empty_cells().count() > 2 {
                warnings
                    .push(format!("Line {line} was read as one entrant. Put each on a line of their own."));
            }
            None
        }
    }
}

pub(super) fn find_seed_column(header: &Row) -> Option<usize> {
    header.cells.iter().position(|cell| matches_heading(cell, &SEED_HEADINGS))
}

pub(super) fn choose_name_column(
    header: Option<&Row>,
    body: &[Row],
    width: usize,
    warnings: &mut Vec<String>,
) -> usize {
    let count_rows = |column: usize, predicate: fn(&str) -> bool| {
        body.iter().filter(|row| predicate(row.cell(column))).count()
    };
    let is_usable = |column| {
        body.is_empty() || count_rows(column, |cell| !cell.is_empty() && !has_email_address(cell)) > 0
    };
    let score_column = |column| header.map_or(0, |header| score_name_heading(header.cell(column)));
    let candidates: Vec<_> =
        (0..width).filter(|&column| score_column(column) > 0 && is_usable(column)).collect();
    let best_score = candidates.iter().map(|&column| score_column(column)).max();
    let mut best_columns = candidates.into_iter().filter(|&column| Some(score_column(column)) == best_score);
    let (column, is_unambiguous) = match best_columns.next() {
        Some(column) => (column, best_columns.next().is_none() && best_score > Some(1)),
        None => {
            let is_name_like = |cell: &str| cell.chars().any(char::is_alphabetic) && !has_email_address(cell);
            let mut non_empty_columns =
                (0..width).filter(|&column| count_rows(column, |cell| !cell.is_empty()) > 0);
            let first = non_empty_columns.next().unwrap_or(0);
            let column = (first..width)
                .find(|&column| 2 * count_rows(column, is_name_like) >= body.len())
                .unwrap_or(first);
            (column, non_empty_columns.next().is_none() || header.is_none() && column == first)
        }
    };
    if !is_unambiguous {
        let name = format_column_name(header, column);
        warnings.push(format!(
            "No one column is clearly the names, so \"{name}\" was used. You can choose another."
        ));
    }
    column
}

pub(super) fn format_column_name(header: Option<&Row>, index: usize) -> String {
    match header.map(|row| row.cell(index)).filter(|cell| !cell.is_empty() && !has_email_address(cell)) {
        Some(heading) => heading.chars().take(HEADING_CHARS_MAX).collect(),
        None => format!("Column {}", index + 1),
    }
}
