//! Glicko-2, with each set as a rating period of its own.

use skillratings::Outcomes;
pub use skillratings::glicko2::Glicko2Rating as Skill;
use skillratings::glicko2::{Glicko2Config, decay_deviation, glicko2_rating_period};

const WEEK_MS: i64 = 7 * 86_400_000;
/// A new player is below this after about five sets.
const MAX_ESTABLISHED_DEVIATION: f64 = 200.0;

pub fn is_provisional(skill: Skill) -> bool {
    skill.deviation > MAX_ESTABLISHED_DEVIATION
}

/// What the winner of a set has recently done, which decides how much the set counts.
#[derive(Clone, Copy, Default)]
pub struct RecentWins {
    /// Wins minus losses against this opponent.
    pub lead_over_opponent: i64,
    /// Wins over any opponent whose rating was provisional.
    pub provisional_opponent_count: i64,
}

/// The winner's and the loser's skill after a set with real play.
pub fn rate_win(winner: Skill, loser: Skill, recent: RecentWins) -> [Skill; 2] {
    let decay = |base: f64, count: i64| base.powi(count.clamp(0, 64) as i32);
    // The weight applies to both sides, so repeated sets between two players do not remove points from the rating
    // pool.
    let repeat_weight = decay(0.5, recent.lead_over_opponent - 1);
    let opponent_weight =
        if is_provisional(loser) { decay(0.25, recent.provisional_opponent_count) } else { 1.0 };
    [
        interpolate_skill(
            winner,
            update_rating(winner, &[(loser, Some(true))]),
            repeat_weight * opponent_weight,
        ),
        interpolate_skill(loser, update_rating(loser, &[(winner, Some(false))]), repeat_weight),
    ]
}

/// The skill of a `loser` who left before any real play. The set carries no information, so the deviation is
/// unchanged.
pub fn rate_walkover_loss(loser: Skill, winner: Skill) -> Skill {
    Skill { rating: update_rating(loser, &[(winner, Some(false))]).rating, ..loser }
}

/// `weight` is from 0, which gives `before`, to 1, which gives `after`.
fn interpolate_skill(before: Skill, after: Skill, weight: f64) -> Skill {
    let interpolate = |from: f64, to: f64| from + (to - from) * weight;
    Skill {
        rating: interpolate(before.rating, after.rating),
        deviation: interpolate(before.deviation, after.deviation),
        volatility: interpolate(before.volatility, after.volatility),
    }
}

/// Returns `skill` after one rating period. Each of `results` is an opponent and whether the player won, or `None`
/// for a draw.
pub fn update_rating(skill: Skill, results: &[(Skill, Option<bool>)]) -> Skill {
    let outcome = |has_won: Option<bool>| {
        has_won.map_or(Outcomes::DRAW, |won| if won { Outcomes::WIN } else { Outcomes::LOSS })
    };
    let results: Vec<_> = results.iter().map(|&(opponent, has_won)| (opponent, outcome(has_won))).collect();
    glicko2_rating_period(&skill, &results, &Glicko2Config::new())
}

/// Each whole week in `idle_ms` is an empty rating period, which increases the deviation.
pub fn decay_rating(skill: Skill, idle_ms: i64) -> Skill {
    (0..idle_ms / WEEK_MS).fold(skill, |skill, _| decay_deviation(&skill))
}
