//! CSV export of standings and sets.

use std::collections::BTreeMap;

use crate::spreadsheet::escape_cell;
use crate::{Ending, SetStatus, View};

pub fn format_standings_csv(view: &View) -> String {
    let tie_breaks = view.tie_breaks.iter().map(|kind| kind.name());
    let header = ["place", "name", "seed", "wins", "losses", "points"].into_iter().chain(tie_breaks);
    let seeds: BTreeMap<_, _> =
        view.entrants.iter().filter_map(|entrant| Some((entrant.id, entrant.seed?))).collect();
    let rows = view.standings.iter().map(|row| {
        let counts = [seeds[&row.entrant], row.wins, row.losses, row.points].map(|count| count.to_string());
        let tie_breaks = row.tie_breaks.iter().map(i32::to_string);
        [row.place.to_string(), escape_cell(&row.name)].into_iter().chain(counts).chain(tie_breaks).collect()
    });
    write_csv(header, rows)
}

pub fn format_sets_csv(view: &View) -> String {
    let header = ["set", "round", "player_1", "player_2", "wins_1", "wins_2", "winner", "status", "games"];
    let rows = view.sets.iter().map(|set| {
        let status = match (set.ending, set.status) {
            (Some(Ending::Played), _) => "played",
            (Some(Ending::Forfeit), _) => "forfeit",
            (Some(Ending::Walkover), _) => "walkover",
            (Some(Ending::Referee), _) => "referee",
            (None, SetStatus::Playing) => "playing",
            (None, SetStatus::Ready) => "ready",
            (None, _) => "waiting",
        };
        let games: Vec<_> = set.games.iter().map(|game| game.id.as_str()).collect();
        vec![
            set.number.to_string(),
            set.round_label.clone(),
            escape_cell(set.slots[0].name.as_deref().unwrap_or_default()),
            escape_cell(set.slots[1].name.as_deref().unwrap_or_default()),
            set.slots[0].wins.to_string(),
            set.slots[1].wins.to_string(),
            escape_cell(set.winner.as_deref().unwrap_or_default()),
            status.into(),
            escape_cell(&games.join(" ")),
        ]
    });
    write_csv(header, rows)
}

fn write_csv<'a>(
    header: impl IntoIterator<Item = &'a str>,
    mut rows: impl Iterator<Item = Vec<String>>,
) -> String {
    let mut writer = csv::Writer::from_writer(Vec::new());
    let result = writer.write_record(header).and_then(|()| rows.try_for_each(|row| writer.write_record(row)));
    result.expect("every row has as many cells as the header");
    String::from_utf8(writer.into_inner().expect("writing to a Vec cannot fail"))
        .expect("every cell is UTF-8")
}
