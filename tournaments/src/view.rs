//! The public view of a tournament. It contains no account id.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use macro_rules_attribute::apply;

use crate::bracket::set::{Set, Slot};
use crate::competition::Competition;
use crate::standings::compute_standings;
use crate::{
    Ending, EntrantId, EntrantState, Format, LogLine, Qualifier, QualifierResult, Section, SetGame, SetId,
    Settings, Standing, Status, TieBreak, Tournament, published,
};

const UP_NEXT_MAX: usize = 8;

#[apply(published!)]
#[cfg_attr(feature = "ts", ts(rename = "TournamentView"))]
#[cfg_attr(feature = "openapi", schema(as = TournamentView))]
pub struct View {
    pub status: Status,
    pub is_cancelled: bool,
    pub settings: Settings,
    pub is_check_in_open: bool,
    pub qualifier: Option<Qualifier>,
    /// The number of planned Swiss rounds; null before the start.
    pub swiss_rounds: Option<u16>,
    /// Sorted by seed. Entrants who are not in the bracket come last.
    pub entrants: Vec<EntrantView>,
    /// Sorted by id. Excludes byes, and a grand final reset until it is required.
    pub sets: Vec<SetView>,
    pub standings: Vec<Standing>,
    pub tie_breaks: Vec<TieBreak>,
    pub featured: Vec<SetId>,
    /// The sets likely to begin soonest.
    pub up_next: Vec<SetId>,
    /// The scheduled set with the longest chain of unresolved sets that depend on it.
    #[serde(rename = "holding_up")]
    pub critical_set: Option<SetId>,
    /// The summary of the correction that an undo would revert.
    pub undoable: Option<String>,
    /// Every staff action, oldest first.
    pub log: Vec<LogLine>,
}

#[apply(published!)]
pub struct EntrantView {
    pub id: EntrantId,
    pub name: String,
    /// Null for an entrant who is not in the bracket.
    pub seed: Option<u32>,
    pub bot: Option<u8>,
    pub is_claimed: bool,
    pub is_checked_in: bool,
    pub state: EntrantState,
    pub qualifier: Option<QualifierResult>,
}

#[apply(published!)]
#[derive(Copy)]
#[serde(rename_all = "snake_case")]
pub enum SetStatus {
    /// A player is unknown or busy.
    Waiting,
    Ready,
    Playing,
    Finished,
}

#[apply(published!)]
pub struct SetView {
    pub id: SetId,
    /// The display number.
    pub number: u32,
    pub section: Section,
    /// 1-based, within the section.
    pub round: u16,
    pub round_label: String,
    /// 0-based, within the round, counting byes.
    pub position: u32,
    pub first_to: u8,
    pub status: SetStatus,
    /// The names of the players that are already known.
    pub players: Vec<String>,
    pub slots: [SlotView; 2],
    pub winner: Option<String>,
    pub winner_side: Option<u8>,
    /// With no winner, both players lost.
    pub ending: Option<Ending>,
    pub winner_to: Option<SetId>,
    pub loser_to: Option<SetId>,
    pub games: Vec<SetGame>,
    pub is_held: bool,
    pub is_paused: bool,
    pub needs_referee: bool,
    pub attempt: u32,
}

#[apply(published!)]
pub struct SlotView {
    pub entrant: Option<EntrantId>,
    pub name: Option<String>,
    pub seed: Option<u32>,
    pub wins: u8,
    /// Such as "Winner of 12", while the entrant is unknown.
    pub placeholder: Option<String>,
}

/// Maps each open slot to the non-bye set, and its exit, that feeds it.
type SlotSources<'a> = BTreeMap<(SetId, usize), (&'a Set, usize)>;

pub(crate) fn build_view(tournament: &Tournament) -> View {
    let competition = &tournament.competition;
    let seeds = competition.collect_seeds();
    let sets = build_set_views(competition, &seeds);
    View {
        status: competition.status(),
        is_cancelled: tournament.is_cancelled,
        settings: tournament.settings().clone(),
        is_check_in_open: tournament.is_check_in_open,
        qualifier: tournament.qualifier,
        swiss_rounds: (competition.swiss_round_count > 0).then_some(competition.swiss_round_count),
        entrants: build_entrant_views(competition, &seeds),
        standings: compute_standings(competition),
        tie_breaks: TieBreak::for_format(competition.settings.format).to_vec(),
        featured: tournament
            .featured
            .iter()
            .copied()
            .filter(|&id| competition.bracket.get(id).is_some_and(is_visible))
            .collect(),
        up_next: select_up_next(&sets),
        critical_set: find_critical_set(competition),
        undoable: tournament.corrections.last().map(|correction| correction.summary.clone()),
        log: tournament.log.clone(),
        sets,
    }
}

fn build_entrant_views(competition: &Competition, seeds: &BTreeMap<EntrantId, u32>) -> Vec<EntrantView> {
    let views = competition.entrants.as_map().iter().map(|(&id, entrant)| EntrantView {
        id,
        name: entrant.name.clone(),
        seed: seeds.get(&id).copied(),
        bot: entrant.bot,
        is_claimed: entrant.player.is_some(),
        is_checked_in: entrant.is_checked_in,
        state: entrant.state,
        qualifier: entrant.qualifier.clone(),
    });
    let mut views: Vec<_> = views.collect();
    views.sort_by_key(|entrant| (entrant.seed.is_none(), entrant.seed));
    views
}

fn build_set_views(competition: &Competition, seeds: &BTreeMap<EntrantId, u32>) -> Vec<SetView> {
    let mut sources = SlotSources::new();
    for set in competition.bracket.sets().rev().filter(|set| !set.is_resolved()) {
        for (exit, mut next) in set.exits.into_iter().enumerate() {
            while let Some(bye) =
                next.map(|target| &competition.bracket[target.set]).filter(|set| set.is_bye())
            {
                next = bye.exits[0];
            }
            sources.extend(next.map(|target| ((target.set, target.side), (set, exit))));
        }
    }
    competition
        .bracket
        .sets()
        .filter(|set| is_visible(set))
        .map(|set| build_set_view(competition, set, seeds, &sources))
        .collect()
}

fn build_set_view(
    competition: &Competition,
    set: &Set,
    seeds: &BTreeMap<EntrantId, u32>,
    sources: &SlotSources,
) -> SetView {
    let slots = [0, 1].map(|side| {
        let entrant = set.slots[side].entrant();
        let source = sources.get(&(set.id, side));
        SlotView {
            entrant,
            name: entrant.map(|id| competition.entrant_name(id).into()),
            seed: entrant.and_then(|id| seeds.get(&id).copied()),
            wins: set.progress.wins[side],
            placeholder: source
                .map(|&(from, exit)| format!("{} of {}", ["Winner", "Loser"][exit], from.number)),
        }
    });
    let status = match set.progress.outcome {
        Some(_) => SetStatus::Finished,
        None if set.is_live => SetStatus::Playing,
        None if competition.bracket.is_scheduled(set) => SetStatus::Ready,
        None => SetStatus::Waiting,
    };
    let [winner_to, loser_to] = [0, 1].map(|exit| {
        competition.bracket.find_destination(set, exit).filter(|next| is_visible(next)).map(|next| next.id)
    });
    SetView {
        id: set.id,
        number: set.number,
        section: set.section,
        round: set.round,
        round_label: set.format_round_label(competition.settings.format.is_elimination()),
        position: set.position,
        first_to: set.first_to,
        status,
        players: slots.iter().filter_map(|slot| slot.name.clone()).collect(),
        slots,
        winner: set.winner().map(|id| competition.entrant_name(id).into()),
        winner_side: set.progress.outcome.and_then(|outcome| outcome.winner),
        ending: set.progress.outcome.map(|outcome| outcome.ending),
        winner_to,
        loser_to,
        games: set.progress.games.clone(),
        is_held: set.is_held,
        is_paused: set.is_paused,
        needs_referee: set.needs_referee,
        attempt: set.attempt,
    }
}

fn find_critical_set(competition: &Competition) -> Option<SetId> {
    let mut path_lengths = vec![0; competition.bracket.set_count() + 1];
    for set in competition.bracket.sets().rev() {
        let successor_length =
            set.exits.iter().flatten().map(|target| path_lengths[target.set as usize]).max();
        path_lengths[set.id as usize] = successor_length.unwrap_or(0) + usize::from(!set.is_resolved());
    }
    let count_unresolved_sets =
        |entrant| competition.bracket.entrant_sets(entrant).filter(|set| !set.is_resolved()).count();
    let get_path_length = |set: &Set| match competition.settings.format {
        Format::Single | Format::Double => path_lengths[set.id as usize],
        Format::RoundRobin | Format::Swiss => set.entrants().map(count_unresolved_sets).max().unwrap_or(0),
    };
    let count_games_left =
        |set: &Set| set.first_to.saturating_sub(set.progress.wins[0].max(set.progress.wins[1]));
    let scheduled = competition.bracket.scheduled_sets();
    scheduled
        .max_by_key(|set| (get_path_length(set), count_games_left(set), !set.is_live, Reverse(set.id)))
        .map(|set| set.id)
}

fn is_visible(set: &Set) -> bool {
    let is_reset = set.section == Section::GrandFinal && set.round == 2;
    !(set.is_bye() || is_reset && set.slots.contains(&Slot::Open))
}

fn select_up_next(sets: &[SetView]) -> Vec<SetId> {
    let is_upcoming = |set: &&SetView| matches!(set.status, SetStatus::Ready | SetStatus::Waiting);
    let mut upcoming: Vec<_> =
        sets.iter().filter(is_upcoming).filter(|set| !set.players.is_empty()).collect();
    upcoming.sort_by_key(|set| (set.status != SetStatus::Ready, !set.is_held, Reverse(set.players.len())));
    upcoming.iter().take(UP_NEXT_MAX).map(|set| set.id).collect()
}
