//! Placement selection.

use downstack_engine::{
    AttackTable, Board, ClearMode, Field, Piece, Random, Ruleset, SUBROWS_PER_ROW, TICKS_PER_SECOND,
};

use crate::evaluation::{Strategy, score_field_shape, simulate_placement};
use crate::routes::{Placement, RouteLimits, find_hold_spawn, find_placements, find_spawn_position};
use crate::skill::Skill;
use crate::tactics::find_best_placement;

struct Candidate {
    placement: Placement,
    field: Field,
    reward: i32,
    score: i32,
}

/// Returns every placement of the active piece and, if `uses_hold`, of the piece that a hold would spawn.
pub fn list_placement_options(
    board: &Board,
    limits: RouteLimits,
    uses_hold: bool,
) -> impl Iterator<Item = Placement> {
    let starts = board.piece().into_iter().chain(find_hold_spawn(board).filter(|_| uses_hold));
    starts.flat_map(move |start| find_placements(board.rules(), board.field(), start, limits))
}

pub fn choose_placement(
    board: &Board,
    skill: &Skill,
    limits: RouteLimits,
    random: &mut Random,
) -> Option<Placement> {
    let (noise, is_misdrop) =
        (skill.noise + compute_late_game_noise(board), random.next_below(100) < skill.misdrop_percent);
    let noisy_options = list_placement_options(board, limits, skill.uses_hold)
        .map(|placement| (placement, random.next_below(noise + 1) as i32));
    if board.rules().ruleset == Ruleset::Modern && skill.depth > 0 {
        return find_best_placement(board, noisy_options, skill.depth, &mut |progress| {
            progress.expanded_count < skill.breadth
        });
    }
    let intended = choose_by_field_shape(board, noisy_options, skill, limits)?;
    let is_adjacent = |other: &Placement| {
        other.placed.piece == intended.placed.piece && other.placed.x.abs_diff(intended.placed.x) == 1
    };
    is_misdrop
        .then(|| list_placement_options(board, limits, skill.uses_hold).find(is_adjacent))
        .flatten()
        .or(Some(intended))
}

/// Scores the field after each of `options`, then rescores the best `skill.breadth` with the next piece.
fn choose_by_field_shape(
    board: &Board,
    options: impl Iterator<Item = (Placement, i32)>,
    skill: &Skill,
    limits: RouteLimits,
) -> Option<Placement> {
    let (rules, strategy) = (board.rules(), choose_strategy(board, skill, limits));
    let scored = options.map(|(placement, noise)| {
        let (field, reward) = simulate_placement(rules, board.field(), placement, strategy);
        Candidate {
            placement,
            reward: reward + noise,
            score: reward + noise + score_field_shape(&field, strategy),
            field,
        }
    });
    let mut candidates: Vec<_> = scored.collect();
    let Some(next) = board.previews().next().filter(|_| skill.breadth > 0) else {
        return pop_best_candidate(&mut candidates).map(|best| best.placement);
    };
    let top_candidates = std::iter::from_fn(|| pop_best_candidate(&mut candidates)).take(skill.breadth);
    top_candidates
        .min_by_key(|candidate| -candidate.score_with_lookahead(board, next, strategy, limits))
        .map(|best| best.placement)
}

fn pop_best_candidate(candidates: &mut Vec<Candidate>) -> Option<Candidate> {
    let best = (0..candidates.len()).min_by_key(|&index| -candidates[index].score)?;
    Some(candidates.swap_remove(best))
}

impl Candidate {
    fn score_with_lookahead(
        &self,
        board: &Board,
        next: Piece,
        strategy: Strategy,
        limits: RouteLimits,
    ) -> i32 {
        let (rules, field) = (board.rules(), &self.field);
        let next_placements = find_spawn_position(rules, field, next)
            .into_iter()
            .flat_map(|start| find_placements(rules, field, start, limits));
        let scores = next_placements.map(|placement| {
            let (field, reward) = simulate_placement(rules, field, placement, strategy);
            reward + score_field_shape(&field, strategy)
        });
        self.reward + scores.max().unwrap_or(i32::MIN / 2)
    }
}

/// Noise grows after two minutes of a versus game, so that a game between two strong bots terminates.
fn compute_late_game_noise(board: &Board) -> u32 {
    let is_versus = board.target().is_some() && board.rules().attack != AttackTable::None;
    if is_versus { 3 * (board.tick() / TICKS_PER_SECOND).saturating_sub(120) } else { 0 }
}

fn choose_strategy(board: &Board, skill: &Skill, limits: RouteLimits) -> Strategy {
    let rules = board.rules();
    if !skill.builds_well || rules.colours || rules.spec().clear_mode != ClearMode::FullRows {
        return Strategy::Dig;
    }
    // The faster pieces fall, the lower the stack must be for one to cross it.
    let height_penalty = (10 * limits.fall_per_key / (3 * SUBROWS_PER_ROW)) as usize;
    let safe_height = (if rules.hold { 11 } else { 8_usize }).saturating_sub(if rules.lock_delay_ticks > 0 {
        height_penalty.min(2)
    } else {
        height_penalty
    });
    Strategy::for_field(board.field(), board.garbage().pending_rows(), safe_height)
}
