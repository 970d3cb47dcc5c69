//! The result screen of a set.

use downstack_protocol::{Member, MemberId, RoomInfo, RoomStatus, SetEnd, SetScore};
use serde::Serialize;

use crate::labels::format_team_name;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct SetResultViewModel {
    pub headline: String,
    /// Such as `2 – 1`, if there are exactly two sides.
    pub score: Option<String>,
    /// The wins of each side, for display if `score` is `None`.
    pub games_won: String,
    /// The reason for an early end.
    pub note: Option<&'static str>,
    /// Empty if nobody has requested a rematch.
    pub rematch_status: String,
}

impl SetResultViewModel {
    /// The result as shown to `local_member`. `None` unless the set in `room` has finished.
    pub fn new(room: &RoomInfo, local_member: Option<MemberId>) -> Option<Self> {
        if room.status != RoomStatus::Finished {
            return None;
        }
        let sides = rank_sides(&room.score);
        let winning_sides: Vec<String> = sides
            .iter()
            .filter(|(_, wins)| *wins > 0)
            .map(|(name, wins)| format!("{name}, {wins}"))
            .collect();
        Some(Self {
            headline: format_set_headline(room, local_member),
            score: match sides[..] {
                [(_, first), (_, second)] => Some(format!("{first} – {second}")),
                _ => None,
            },
            games_won: format!(
                "Games won: {}",
                if winning_sides.is_empty() { "none".into() } else { winning_sides.join(" · ") }
            ),
            note: room.result.and_then(|result| match result.end {
                SetEnd::Forfeit => Some("The other side left the room."),
                SetEnd::RefereeCall => Some("Three draws in a row."),
                SetEnd::Won | SetEnd::NoShow => None,
            }),
            rematch_status: format_rematch_status(room, local_member),
        })
    }
}

fn format_side_name(player: &SetScore) -> String {
    player.team.map_or_else(|| player.name.clone(), format_team_name)
}

/// The name and wins of each team, or of each player if there are no teams, with the most wins first.
fn rank_sides(scores: &[SetScore]) -> Vec<(String, u8)> {
    let mut sides: Vec<(String, u8)> = Vec::new();
    for player in scores {
        let name = format_side_name(player);
        if sides.iter().all(|side| side.0 != name) {
            let teammates = scores.iter().filter(|other| other.team.is_some() && other.team == player.team);
            let wins = teammates.fold(player.wins, |wins, other| wins.max(other.wins));
            // A sorted insert avoids another instance of the sort in the WebAssembly module.
            sides.insert(sides.partition_point(|side| side.1 >= wins), (name, wins));
        }
    }
    sides
}

fn format_set_headline(room: &RoomInfo, local_member: Option<MemberId>) -> String {
    let winner_id = room.result.and_then(|result| result.winner);
    match room.score.iter().find(|player| Some(player.member) == winner_id) {
        Some(winner) if winner.team.is_none() && winner_id == local_member => "You win the set".into(),
        Some(winner) => format!("{} wins the set", format_side_name(winner)),
        None if room.score.len() == 1 => "Game over".into(),
        None => "No winner".into(),
    }
}

fn format_rematch_status(room: &RoomInfo, local_member: Option<MemberId>) -> String {
    let join_names = |is_included: fn(&Member) -> bool| {
        let players = room.players().filter(|player| Some(player.id) != local_member && is_included(player));
        players.map(|player| player.name.clone()).collect::<Vec<_>>().join(", ")
    };
    if local_member.and_then(|id| room.find_member(id)).is_some_and(|member| member.ready) {
        let names = join_names(|player| !player.ready);
        return format!("Waiting for {}…", if names.is_empty() { "another player" } else { &names });
    }
    let names = join_names(|player| player.ready && !player.bot);
    if names.is_empty() { names } else { format!("Ready for a rematch: {names}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_team_is_one_side_and_sides_are_ordered_by_wins() {
        let create_score =
            |(name, wins, team): (&str, u8, _)| SetScore { member: 0, name: name.into(), wins, team };
        let teams = [("Ash", 0, Some(0)), ("Elm", 1, Some(1)), ("Oak", 2, Some(1))].map(create_score);
        assert_eq!(rank_sides(&teams), [("Team B".into(), 2), ("Team A".into(), 0)]);
        let players = [("Ash", 1, None), ("Elm", 2, None), ("Oak", 1, None)].map(create_score);
        assert_eq!(rank_sides(&players), [("Elm".into(), 2), ("Ash".into(), 1), ("Oak".into(), 1)]);
    }
}
