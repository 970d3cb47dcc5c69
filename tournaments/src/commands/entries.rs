//! Commands that change the entrant list before the start, the start itself, and late entry.

use std::collections::BTreeSet;

use downstack_engine::RuleError;
use downstack_protocol::{ApiError, BOT_LEVELS, ErrorCode};

use super::validation::{SummaryResult, require_state};
use crate::bracket::Bracket;
use crate::bracket::layout::count_elimination_rounds;
use crate::bracket::set::Set;
use crate::competition::Competition;
use crate::entrant::{normalize_entrant_name, to_name_key};
use crate::event_builder::EventBuilder;
use crate::seeding::{close_qualifier, insert_at_seeds};
use crate::{
    Actor, EntrantId, EntrantState, Event, Format, NewEntrant, PlayerId, Section, SetId, Status, Tournament,
};

/// Each late entry renumbers the bracket, which takes time linear in its size.
const LATE_ENTRANTS_PER_COMMAND_MAX: usize = 64;

pub(crate) fn decide_claim(
    tournament: &Tournament,
    entrant: EntrantId,
    player: PlayerId,
) -> Result<Vec<Event>, ApiError> {
    let target = tournament.competition.require_entrant(entrant)?;
    require_state(target.bot.is_none(), "A bot cannot be claimed.")?;
    let message = match (tournament.find_entrant_by_player(player), target.player) {
        (Some(claimed), _) if claimed == entrant => return Ok(Vec::new()),
        (Some(claimed), _) => {
            format!("You are already entered as {}.", tournament.competition.entrant_name(claimed))
        }
        (None, Some(_)) => format!("Someone else has claimed {}. The organiser can undo that.", target.name),
        (None, None) => return Ok(vec![Event::Claimed { entrant, player: Some(player) }]),
    };
    Err(ErrorCode::NotAllowed.with_message(message))
}

/// Finds the byes that a late entrant would fill. Fails if the entry would void a started set.
fn find_byes_for_late_entrant(competition: &Competition) -> Result<Vec<SetId>, ApiError> {
    require_state(competition.status() != Status::Finished, "The tournament has finished.")?;
    let byes = competition.bracket.sets().filter(|set| set.is_bye());
    match competition.settings.format {
        Format::Swiss => {
            require_state(
                competition.has_rounds_to_pair(),
                "Nobody can join now: the last round has been paired.",
            )?;
            Ok(Vec::new())
        }
        Format::RoundRobin => {
            let byes: Vec<_> = byes.map(|set| set.id).collect();
            require_state(!byes.is_empty(), "Nobody can join now: this round robin has no bye to fill.")?;
            Ok(byes)
        }
        Format::Single | Format::Double => {
            let seeds = competition.collect_seeds();
            let bye = byes
                .filter(|set| set.round == 1 && matches!(set.section, Section::Main | Section::Winners))
                .filter(|set| !has_started_successor(&competition.bracket, set))
                .max_by_key(|set| set.entrants().next().and_then(|entrant| seeds.get(&entrant)));
            require_state(
                bye.is_some(),
                "Nobody can join now: there is no bye left that nobody has played on from.",
            )?;
            Ok(bye.iter().map(|set| set.id).collect())
        }
    }
}

fn has_started_successor(bracket: &Bracket, bye: &Set) -> bool {
    let mut successors = bye.exits.iter().flatten().map(|target| &bracket[target.set]);
    successors.any(|set| set.has_started() || set.is_bye() && has_started_successor(bracket, set))
}

fn require_not_started(builder: &EventBuilder) -> Result<(), ApiError> {
    require_state(!builder.before.has_started, "The tournament has already started.")
}

pub(super) fn add_entrants(builder: &mut EventBuilder, entrants: Vec<NewEntrant>) -> SummaryResult {
    let before = builder.before;
    let format = before.settings.format;
    format.validate_entrant_count(entrants.len())?;
    let names = before.entrants.as_map().values().flat_map(|entrant| [&entrant.name, &entrant.original_name]);
    let mut name_keys: BTreeSet<_> = names.map(|name| to_name_key(name)).collect();
    let mut added = Vec::new();
    for NewEntrant { name, seed, bot } in entrants {
        let name = normalize_entrant_name(&name)?;
        bot.map_or(Ok(()), |level| RuleError::check_range("bot", level, BOT_LEVELS))?;
        seed.map_or(Ok(()), |seed| RuleError::check_range("seed", seed, 1..=u32::MAX))?;
        if !name_keys.insert(to_name_key(&name)) {
            builder.add_effect(format!("{name} has already been entered."));
            continue;
        }
        let entrant = builder.tournament.last_entrant_id + 1 + added.len() as EntrantId;
        builder.add_event(Event::Entered { entrant, name, bot });
        added.push((seed, entrant));
    }
    format.validate_entrant_count(before.entrants.as_map().len() + added.len())?;
    if before.has_started {
        require_state(
            added.len() <= LATE_ENTRANTS_PER_COMMAND_MAX,
            &format!("After the start, add at most {LATE_ENTRANTS_PER_COMMAND_MAX} entrants at a time."),
        )?;
        added.iter().try_for_each(|&(_, entrant)| add_late_entrant(builder, entrant))?;
    } else if added.iter().any(|(seed, _)| seed.is_some()) {
        builder.add_event(Event::Seeded { order: insert_at_seeds(&before.seed_order, added.clone()) });
    }
    Ok(match added[..] {
        [(_, entrant)] => format!("Added {}", builder.preview_state().entrant_name(entrant)),
        _ => format!("Added {} entrants", added.len()),
    })
}

pub(super) fn add_late_entrant(builder: &mut EventBuilder, entrant: EntrantId) -> Result<(), ApiError> {
    let byes = find_byes_for_late_entrant(builder.preview_state())?;
    if byes.is_empty() {
        let name = builder.preview_state().entrant_name(entrant).to_owned();
        builder.add_effect(format!("{name} joins the next round with no points."));
    }
    builder.add_event(Event::JoinedLate { entrant, byes });
    builder.has_consequences = true;
    Ok(())
}

pub(super) fn sign_up_player(builder: &mut EventBuilder, actor: &Actor) -> SummaryResult {
    let before = builder.before;
    let (Actor::Player { id, name }, true) = (actor, before.settings.sign_up && !before.has_started) else {
        return Err(ErrorCode::NotAllowed.with_message("Sign-up is closed. The organiser can add you."));
    };
    require_state(builder.tournament.find_entrant_by_player(*id).is_none(), "You are already entered.")?;
    let name = normalize_entrant_name(name)?;
    let message = "Someone is already entered under your name. If it is you, ask for your claim link.";
    require_state(builder.tournament.find_entrant_by_name(&name).is_none(), message)?;
    before.settings.format.validate_entrant_count(before.entrants.as_map().len() + 1)?;
    let entrant = builder.tournament.last_entrant_id + 1;
    builder.add_event(Event::Entered { entrant, name: name.clone(), bot: None });
    builder.add_event(Event::Claimed { entrant, player: Some(*id) });
    if builder.tournament.is_check_in_open {
        builder.add_event(Event::CheckedIn { entrant, is_checked_in: true });
    }
    Ok(format!("{name} signed up"))
}

pub(super) fn rename_entrant(builder: &mut EventBuilder, entrant: EntrantId, name: &str) -> SummaryResult {
    let old_name = &builder.before.require_entrant(entrant)?.name;
    let name = normalize_entrant_name(name)?;
    let existing = builder.tournament.find_entrant_by_name(&name);
    require_state(existing.is_none_or(|existing| existing == entrant), "Another entrant has that name.")?;
    builder.add_event(Event::Renamed { entrant, name: name.clone() });
    Ok(format!("Renamed {old_name} to {name}"))
}

pub(super) fn remove_entrant(builder: &mut EventBuilder, entrant: EntrantId) -> SummaryResult {
    let name = &builder.before.require_entrant(entrant)?.name;
    require_state(!builder.before.has_started, "After the start, an entrant can only be withdrawn.")?;
    builder.add_event(Event::Removed { entrant });
    Ok(format!("Removed {name}"))
}

pub(super) fn unclaim_entrant(builder: &mut EventBuilder, entrant: EntrantId) -> SummaryResult {
    let claimed = builder.before.require_entrant(entrant)?;
    require_state(claimed.player.is_some(), "Nobody has claimed that entrant.")?;
    builder.add_event(Event::Claimed { entrant, player: None });
    // The previous player may still be connected to the room.
    for set in
        builder.before.bracket.entrant_sets(entrant).filter(|set| builder.before.bracket.is_scheduled(set))
    {
        builder.add_event(Event::SetInterrupted { set: set.id });
        builder.add_effect(format!("Set {} moves to a fresh room.", set.number));
    }
    Ok(format!("Released the claim on {}", claimed.name))
}

pub(super) fn open_check_in(builder: &mut EventBuilder) -> SummaryResult {
    require_not_started(builder)?;
    builder.add_event(Event::CheckInOpened);
    Ok("Opened check-in".into())
}

pub(super) fn set_checked_in(
    builder: &mut EventBuilder,
    entrant: EntrantId,
    is_checked_in: bool,
) -> SummaryResult {
    let target = builder.before.require_entrant(entrant)?;
    require_state(builder.tournament.is_check_in_open, "Check-in is not open.")?;
    require_state(target.bot.is_none() || is_checked_in, "A bot is always checked in.")?;
    require_state(builder.before.is_active(entrant), "That entrant has left the tournament.")?;
    if target.is_checked_in != is_checked_in {
        builder.add_event(Event::CheckedIn { entrant, is_checked_in });
    }
    Ok(format!("Checked {} {}", target.name, if is_checked_in { "in" } else { "out" }))
}

pub(super) fn set_seed_order(builder: &mut EventBuilder, mut order: Vec<EntrantId>) -> SummaryResult {
    require_not_started(builder)?;
    let mut listed = BTreeSet::new();
    for &entrant in &order {
        builder.before.require_entrant(entrant)?;
        require_state(listed.insert(entrant), "The order names an entrant twice.")?;
    }
    order.extend(builder.before.seed_order.iter().filter(|id| !listed.contains(id)));
    builder.add_event(Event::Seeded { order });
    Ok("Changed the seeding".into())
}

pub(super) fn open_qualifier(builder: &mut EventBuilder, closes_at: i64) -> SummaryResult {
    require_not_started(builder)?;
    builder.add_event(Event::QualifierOpened { closes_at });
    Ok("Opened the qualifier".into())
}

pub(super) fn start_tournament(builder: &mut EventBuilder) -> SummaryResult {
    require_not_started(builder)?;
    let before = builder.before;
    close_qualifier(builder.tournament).into_iter().for_each(|event| builder.add_event(event));
    let is_check_in_open = builder.tournament.is_check_in_open;
    let active = builder.preview_state().seed_order.iter().filter(|&&id| before.is_active(id));
    let (order, absent): (Vec<_>, Vec<_>) =
        active.partition(|id| !is_check_in_open || before.entrants.as_map()[id].is_checked_in);
    let entrant_count = order.len();
    require_state(entrant_count >= 2 || !is_check_in_open, "At least two entrants must check in.")?;
    require_state(entrant_count >= 2, "A tournament needs at least two entrants.")?;
    for entrant in absent {
        builder.add_event(Event::StateChanged { entrant, state: EntrantState::Absent });
        builder.add_effect(format!("{} has not checked in and is left out.", before.entrant_name(entrant)));
    }
    let swiss_rounds = match (before.settings.format, before.settings.swiss_rounds) {
        // After this many rounds, every pair has met.
        (Format::Swiss, Some(rounds)) => u16::from(rounds).min(entrant_count.next_multiple_of(2) as u16 - 1),
        (Format::Swiss, None) => count_elimination_rounds(entrant_count),
        _ => 0,
    };
    builder.add_event(Event::Started { order, swiss_rounds });
    builder.has_consequences = true;
    Ok(format!("Started with {entrant_count} entrants"))
}
