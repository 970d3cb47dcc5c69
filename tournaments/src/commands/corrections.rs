//! Referee commands that change results or entrant states, and their undo.

use downstack_protocol::{ApiError, ErrorCode};

use super::entries::add_late_entrant;
use super::validation::{SummaryResult, require_state};
use crate::bracket::set::{Set, SetOutcome, SetProgress};
use crate::event::{Correction, PreviousSetState};
use crate::event_builder::EventBuilder;
use crate::{Ending, EntrantId, EntrantState, Event, Format, GameId, Section, SetId, Status};

fn require_seated_set<'a>(
    builder: &EventBuilder<'a>,
    id: SetId,
) -> Result<(&'a Set, [EntrantId; 2]), ApiError> {
    let set = builder.before.require_set(id)?;
    let players = set.players();
    let make_error = || ErrorCode::InvalidSetting.with_message("That set is still waiting for its players.");
    Ok((set, players.ok_or_else(make_error)?))
}

/// Makes the command undoable. Does nothing before the start, when there are no results to void.
fn record_correction(builder: &mut EventBuilder, correction: Correction) {
    if builder.before.has_started {
        builder.correction = Some(correction);
        builder.has_consequences = true;
    }
}

fn rewrite_set(builder: &mut EventBuilder, set: &Set, progress: SetProgress) {
    builder.add_event(Event::SetRewritten { set: set.id, progress });
    record_correction(builder, Correction::default());
}

pub(super) fn set_result(
    builder: &mut EventBuilder,
    id: SetId,
    winner: EntrantId,
    wins: Option<[u8; 2]>,
) -> SummaryResult {
    let before = builder.before;
    let (set, players) = require_seated_set(builder, id)?;
    let entrant = before.require_entrant(winner)?;
    require_state(players.contains(&winner), "The winner must be one of that set's two players.")?;
    let side = usize::from(players[1] == winner);
    let summary = format!("Gave {} to {}", before.format_set_title(set), entrant.name);
    if set.winner() == Some(winner) && wins.is_none_or(|wins| wins == set.progress.wins) {
        return Ok(summary);
    }
    require_state(entrant.state != EntrantState::Disqualified, "That entrant must be reinstated first.")?;
    let is_winning_score = |wins: &[u8; 2]| wins[side] > wins[1 - side];
    let is_valid_score = wins.is_none_or(|wins| is_winning_score(&wins) && wins[side] <= set.first_to);
    require_state(is_valid_score, &format!("The winner must be ahead, with at most {} wins.", set.first_to))?;
    // A score that contradicts the winner would corrupt the tie-breaks, so it is reset.
    let wins = wins.or(Some(set.progress.wins).filter(is_winning_score)).unwrap_or_default();
    let outcome = Some(SetOutcome { winner: Some(side as u8), ending: Ending::Referee });
    rewrite_set(builder, set, SetProgress { wins, outcome, games: set.progress.games.clone() });

    if set.is_playable() && before.is_result_self_contained(set) && set.section != Section::GrandFinal {
        // Fast path for the most frequent command, whose effects are known without applying it.
        builder.has_consequences = false;
        let sets = vec![PreviousSetState { set: id, players, progress: set.progress.clone() }];
        builder.correction = Some(Correction { sets, ..Correction::default() });
        builder.add_effect(format!("{} wins {}.", entrant.name, before.format_set_title(set)));
        for (exit, player) in [winner, players[1 - side]].into_iter().enumerate() {
            if let Some(next) = before.bracket.find_destination(set, exit) {
                builder.add_effect(format!("{} goes to set {}.", before.entrant_name(player), next.number));
            }
        }
    }
    Ok(summary)
}

pub(super) fn forfeit_both_players(builder: &mut EventBuilder, id: SetId) -> SummaryResult {
    let (set, _) = require_seated_set(builder, id)?;
    let outcome = Some(SetOutcome { winner: None, ending: Ending::Forfeit });
    if set.progress.outcome != outcome {
        rewrite_set(builder, set, SetProgress { outcome, ..set.progress.clone() });
    }
    Ok(format!("Forfeited both players of {}", builder.before.format_set_title(set)))
}

fn reopen_set(
    builder: &mut EventBuilder,
    set: &Set,
    wins: [u8; 2],
    progress: SetProgress,
) -> Result<(), ApiError> {
    let are_both_active = set.entrants().all(|entrant| builder.before.is_active(entrant));
    require_state(are_both_active, "One of that set's players has left, so it cannot be played on.")?;
    rewrite_set(builder, set, SetProgress { wins, outcome: None, ..progress });
    Ok(())
}

pub(super) fn set_score(builder: &mut EventBuilder, id: SetId, wins: [u8; 2]) -> SummaryResult {
    let (set, _) = require_seated_set(builder, id)?;
    let message = format!("A live score must be below {}. To end the set, give its result.", set.first_to);
    require_state(wins.iter().all(|&wins| wins < set.first_to), &message)?;
    reopen_set(builder, set, wins, set.progress.clone())?;
    Ok(format!("Set the score of {} to {}–{}", builder.before.format_set_title(set), wins[0], wins[1]))
}

pub(super) fn replay_game(builder: &mut EventBuilder, id: SetId, game: Option<GameId>) -> SummaryResult {
    let (set, _) = require_seated_set(builder, id)?;
    let title = builder.before.format_set_title(set);
    let Some(game) = game else {
        require_state(
            builder.before.bracket.is_scheduled(set),
            "That set has no live game. Name the game to replay.",
        )?;
        builder.add_event(Event::SetInterrupted { set: id });
        let [first, second] = set.progress.wins;
        builder.add_effect(format!("Set {} is played from {first}–{second} in a fresh room.", set.number));
        return Ok(format!("Restarted the live game of {title}"));
    };
    let index = set.progress.games.iter().position(|recorded| recorded.id == game);
    let index = index.ok_or_else(|| ErrorCode::NotFound.with_message("That set has no such game."))?;
    let mut progress = set.progress.clone();
    if let Some(wins) =
        progress.games.remove(index).winner.and_then(|side| progress.wins.get_mut(usize::from(side)))
    {
        *wins = wins.saturating_sub(1);
    }
    if progress.wins.contains(&set.first_to) {
        // The winner still has `first_to` wins.
        rewrite_set(builder, set, progress);
    } else {
        reopen_set(builder, set, progress.wins, progress)?;
    }
    Ok(format!("Voided game {} of {title}", index + 1))
}

pub(super) fn swap_entrants(
    builder: &mut EventBuilder,
    first: EntrantId,
    second: EntrantId,
) -> SummaryResult {
    let before = builder.before;
    require_state(first != second, "Choose two different entrants.")?;
    for id in [first, second] {
        let name = &before.require_entrant(id)?.name;
        let is_in_bracket = !before.has_started || before.is_active(id);
        require_state(is_in_bracket, &format!("{name} has left the tournament."))?;
        let is_in_earlier_round =
            |set: &Set| before.settings.format == Format::Swiss && set.round < before.bracket.latest_round();
        let has_played =
            before.bracket.entrant_sets(id).any(|set| set.has_started() || is_in_earlier_round(set));
        require_state(!has_played, &format!("{name} has already played, and so cannot be moved."))?;
    }
    builder.add_event(Event::Swapped { first, second });
    record_correction(builder, Correction { swap: Some([first, second]), ..Correction::default() });
    Ok(format!("Swapped {} and {}", before.entrant_name(first), before.entrant_name(second)))
}

fn change_entrant_state(
    builder: &mut EventBuilder,
    entrant: EntrantId,
    state: EntrantState,
    is_undoable: bool,
) {
    builder.add_event(Event::StateChanged { entrant, state });
    builder.has_consequences = true;
    if is_undoable {
        let previous = builder.before.entrants.as_map()[&entrant].state;
        record_correction(builder, Correction { state: Some((entrant, previous)), ..Correction::default() });
    }
}

pub(super) fn withdraw_entrant(
    builder: &mut EventBuilder,
    entrant: EntrantId,
    is_staff: bool,
) -> SummaryResult {
    let name = &builder.before.require_entrant(entrant)?.name;
    require_state(builder.before.is_active(entrant), "That entrant has already left.")?;
    require_state(builder.before.status() != Status::Finished, "The tournament has finished.")?;
    change_entrant_state(builder, entrant, EntrantState::Withdrawn, is_staff);
    Ok(format!("Withdrew {name}"))
}

pub(super) fn rejoin_entrant(
    builder: &mut EventBuilder,
    entrant: EntrantId,
    is_staff: bool,
) -> SummaryResult {
    let target = builder.before.require_entrant(entrant)?;
    require_state(target.state != EntrantState::Entered, "That entrant has not left.")?;
    require_state(target.state != EntrantState::Disqualified, "A disqualified entrant must be reinstated.")?;
    require_state(builder.before.status() != Status::Finished, "The tournament has finished.")?;
    let is_in_bracket = builder.before.seed_order.contains(&entrant);
    if !is_in_bracket && !is_staff {
        return Err(
            ErrorCode::NotAllowed.with_message("The draw was made without you. A referee can add you.")
        );
    }
    change_entrant_state(builder, entrant, EntrantState::Entered, is_staff && is_in_bracket);
    if !is_in_bracket {
        add_late_entrant(builder, entrant)?;
    }
    Ok(format!("Brought back {}", target.name))
}

pub(super) fn disqualify_entrant(builder: &mut EventBuilder, entrant: EntrantId) -> SummaryResult {
    let target = builder.before.require_entrant(entrant)?;
    require_state(target.state != EntrantState::Disqualified, "That entrant is already disqualified.")?;
    require_state(builder.before.seed_order.contains(&entrant), "That entrant is not in the draw.")?;
    change_entrant_state(builder, entrant, EntrantState::Disqualified, true);
    builder.add_effect(format!("{} forfeits every set still to come, and is placed last.", target.name));
    Ok(format!("Disqualified {}", target.name))
}

pub(super) fn reinstate_entrant(builder: &mut EventBuilder, entrant: EntrantId) -> SummaryResult {
    let target = builder.before.require_entrant(entrant)?;
    require_state(target.state == EntrantState::Disqualified, "That entrant is not disqualified.")?;
    let is_in_bracket = builder.before.seed_order.contains(&entrant);
    change_entrant_state(builder, entrant, EntrantState::Entered, is_in_bracket);
    if is_in_bracket {
        revert_walkovers(builder, entrant);
    } else {
        add_late_entrant(builder, entrant)?;
    }
    Ok(format!("Reinstated {}", target.name))
}

fn revert_walkovers(builder: &mut EventBuilder, entrant: EntrantId) {
    for &id in &builder.before.entrants.as_map()[&entrant].walkovers {
        let is_revertible = |set: &&Set| {
            set.is_walkover() && set.find_side(entrant).is_some() && set.winner() != Some(entrant)
        };
        if let Some(set) = builder.preview_state().bracket.get(id).filter(is_revertible) {
            let progress = SetProgress { outcome: None, ..set.progress.clone() };
            builder.add_event(Event::SetRewritten { set: id, progress });
        }
    }
}

pub(super) fn undo_correction(builder: &mut EventBuilder) -> SummaryResult {
    let make_error = || ErrorCode::InvalidSetting.with_message("There is no correction to undo.");
    let correction = builder.tournament.corrections.last().ok_or_else(make_error)?;
    if let Some([first, second]) = correction.swap {
        builder.add_event(Event::Swapped { first, second });
    }
    if let Some((entrant, state)) = correction.state {
        builder.add_event(Event::StateChanged { entrant, state });
        if state == EntrantState::Entered {
            revert_walkovers(builder, entrant);
        }
    }
    restore_sets(builder, correction);
    builder.add_event(Event::Undone);
    builder.has_consequences = true;
    Ok(format!("Undid: {}", correction.summary))
}

/// Restores sets in id order, so that each set's slots are restored before the set is visited. That can temporarily
/// vacate a slot in a set that `correction` did not change, so such sets are restored too.
fn restore_sets(builder: &mut EventBuilder, correction: &Correction) {
    let mut previous_sets = correction.sets.iter().peekable();
    for set in builder.before.bracket.sets() {
        let is_reverted_walkover = |(entrant, _)| set.is_walkover() && set.find_side(entrant).is_some();
        let (players, progress) = match previous_sets.next_if(|previous| previous.set == set.id) {
            Some(previous) => (Some(previous.players), &previous.progress),
            None if correction.state.is_some_and(is_reverted_walkover) => continue,
            None => (set.players(), &set.progress),
        };
        let current = &builder.preview_state().bracket[set.id];
        if current.players() == players && current.progress != *progress {
            builder.add_event(Event::SetRewritten { set: set.id, progress: progress.clone() });
        }
    }
}
