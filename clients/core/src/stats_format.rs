//! Formats the statistics shown beside a board and after a game.

use downstack_engine::{AttackTable, BoardEnd, EndCause, Rules, Ruleset, TICKS_PER_SECOND, Tick};
use downstack_protocol::BoardView;
use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct StatLabel {
    pub label: &'static str,
    pub value: String,
}

/// One player's result and statistics after a game.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct PlayerSummary {
    pub name: String,
    pub place: u8,
    pub end: Option<BoardEnd>,
    #[serde(rename = "figures")]
    pub stats: Vec<StatLabel>,
}

fn create_stat(label: &'static str, value: impl ToString) -> StatLabel {
    StatLabel { label, value: value.to_string() }
}

fn count_played_ticks(board: &BoardView) -> Tick {
    board.end.map_or(board.tick, |end| end.tick + 1)
}

/// Formats `count` per `period` ticks, with `decimals` decimal digits.
fn format_rate(count: u32, period: Tick, board: &BoardView, decimals: u32) -> String {
    let scale = 10_u64.pow(decimals);
    // The duration is at least one second, so that an early first piece gives no extreme rate.
    let scaled = u64::from(count) * u64::from(period) * scale
        / u64::from(count_played_ticks(board).max(TICKS_PER_SECOND));
    format!("{}.{:0width$}", scaled / scale, scaled % scale, width = decimals as usize)
}

fn format_thousands(number: u32) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", format_thousands(number / 1000), number % 1000),
    }
}

pub fn format_clock(ticks: Tick) -> String {
    let seconds = ticks / TICKS_PER_SECOND;
    format!("{}:{:02}", seconds / 60, seconds % 60)
}

fn format_four_row_rate(board: &BoardView) -> StatLabel {
    create_stat(
        "Four-row rate",
        format!("{}%", (400 * board.stats.fours).checked_div(board.stats.lines).unwrap_or(0)),
    )
}

/// The elapsed time, or the remaining time if `rules` has a time limit.
pub fn format_time_stat(rules: &Rules, board: &BoardView) -> StatLabel {
    match Tick::from(rules.time_limit_seconds) * TICKS_PER_SECOND {
        0 => create_stat("Time", format_clock(count_played_ticks(board))),
        limit => create_stat(
            "Time left",
            format_clock(limit.saturating_sub(count_played_ticks(board)).next_multiple_of(TICKS_PER_SECOND)),
        ),
    }
}

/// `opponent_score` is the highest score of the other boards, in rulesets that are won on score.
pub fn format_live_stats(rules: &Rules, board: &BoardView, opponent_score: Option<u32>) -> Vec<StatLabel> {
    let tally = &board.stats;
    let mut stats = vec![create_stat("Score", format_thousands(tally.score))];
    stats.extend(opponent_score.map(|opponent| {
        let sign = ["−", "", "+"][(tally.score.cmp(&opponent) as i8 + 1) as usize];
        create_stat("Score gap", format!("{sign}{}", format_thousands(tally.score.abs_diff(opponent))))
    }));
    stats.push(create_stat("Level", tally.level));
    stats.push(match rules.line_goal {
        0 => create_stat("Lines", tally.lines),
        goal => create_stat("Lines", format!("{} / {goal}", tally.lines)),
    });
    if rules.ruleset == Ruleset::Classic {
        stats.extend([
            format_four_row_rate(board),
            create_stat("Burn", tally.burn),
            create_stat("Drought", tally.drought),
        ]);
    } else {
        stats.extend(format_speed_stats(rules, board));
    }
    stats
}

fn format_speed_stats(rules: &Rules, board: &BoardView) -> impl Iterator<Item = StatLabel> {
    let attack =
        create_stat("Attack / min", format_rate(board.stats.attack, 60 * TICKS_PER_SECOND, board, 1));
    [create_stat("Pieces / sec", format_rate(board.stats.pieces, TICKS_PER_SECOND, board, 2))]
        .into_iter()
        .chain((rules.attack != AttackTable::None).then_some(attack))
}

impl PlayerSummary {
    pub fn new(name: String, place: u8, rules: &Rules, board: &BoardView) -> Self {
        let (tally, ticks) = (&board.stats, count_played_ticks(board));
        let hundredths = ticks % TICKS_PER_SECOND * 100 / TICKS_PER_SECOND;
        let mut stats = vec![
            create_stat("Score", format_thousands(tally.score)),
            create_stat("Time", format!("{}.{hundredths:02}", format_clock(ticks))),
            create_stat("Lines", tally.lines),
            create_stat("Level", tally.level),
            create_stat("Pieces", tally.pieces),
        ];
        stats.extend(format_speed_stats(rules, board));
        match rules.ruleset {
            Ruleset::Modern => stats.extend([
                create_stat("Fours", tally.fours),
                create_stat("T-spins", tally.spins),
                create_stat("Best combo", tally.best_combo),
            ]),
            Ruleset::Cascade => {
                stats.push(create_stat("Best streak", tally.best_combo + u16::from(tally.lines > 0)))
            }
            Ruleset::Classic | Ruleset::Colourful | Ruleset::Arcade => {
                stats.push(format_four_row_rate(board))
            }
            Ruleset::Nightmare => {}
        }
        Self { name, place, end: board.end, stats }
    }
}

/// The headline of a finished game. Empty if `summaries` is.
pub(crate) fn format_game_headline(summaries: &[PlayerSummary]) -> String {
    let mut winners = summaries.iter().filter(|summary| summary.place == 1);
    match (summaries, winners.next(), winners.next()) {
        ([], ..) => String::new(),
        ([solo], ..) => match solo.end.map(|end| end.cause) {
            Some(EndCause::Goal) => "Finished!".into(),
            Some(EndCause::TimeUp) => "Time!".into(),
            _ => "Game over".into(),
        },
        (_, Some(winner), None) => format!("{} wins", winner.name),
        _ => "Draw".into(),
    }
}
