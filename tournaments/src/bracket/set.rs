//! A set between two entrants, and its links to later sets.

use macro_rules_attribute::apply;

use crate::{EntrantId, GameId, SetId, published, stored};

#[apply(published!)]
#[derive(Copy)]
#[cfg_attr(feature = "ts", ts(rename = "BracketSection"))]
#[cfg_attr(feature = "openapi", schema(as = BracketSection))]
#[serde(rename_all = "snake_case")]
pub enum Section {
    /// The only section in every format except double elimination.
    Main,
    Winners,
    Losers,
    /// Round 1 is the grand final and round 2 its reset.
    GrandFinal,
}

#[apply(published!)]
#[derive(Copy)]
#[cfg_attr(feature = "ts", ts(rename = "BracketEnding"))]
#[cfg_attr(feature = "openapi", schema(as = BracketEnding))]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Played,
    /// The loser, or both players, did not connect or left the room.
    Forfeit,
    /// The loser, or both, had withdrawn or been disqualified.
    Walkover,
    Referee,
}

#[apply(published!)]
pub struct SetGame {
    pub id: GameId,
    /// The winning side, or none for a draw.
    pub winner: Option<u8>,
}

#[apply(stored!)]
#[derive(Copy)]
pub struct SetOutcome {
    /// The winning side, or none if both lost.
    pub winner: Option<u8>,
    pub ending: Ending,
}

/// A set's score, games and outcome.
#[apply(stored!)]
#[derive(Default)]
pub struct SetProgress {
    pub wins: [u8; 2],
    pub games: Vec<SetGame>,
    #[serde(rename = "ruling")]
    pub outcome: Option<SetOutcome>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Slot {
    /// Depends on the result of an earlier set.
    Open,
    /// Will never be filled, which makes the set a bye.
    Empty,
    Occupied(EntrantId),
}

impl Slot {
    pub fn entrant(self) -> Option<EntrantId> {
        match self {
            Self::Occupied(entrant) => Some(entrant),
            Self::Open | Self::Empty => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct SlotRef {
    pub set: SetId,
    pub side: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Set {
    pub id: SetId,
    /// The display number; 0 for a bye in the layout.
    pub number: u32,
    pub section: Section,
    /// 1-based, within the section.
    pub round: u16,
    pub rounds_left: u16,
    /// 0-based, within the round.
    pub position: u32,
    pub slots: [Slot; 2],
    /// The slots to which the winner and the loser advance.
    pub exits: [Option<SlotRef>; 2],
    pub first_to: u8,
    pub attempt: u32,
    pub progress: SetProgress,
    pub is_live: bool,
    pub is_held: bool,
    pub is_paused: bool,
    pub needs_referee: bool,
}

impl Set {
    pub fn players(&self) -> Option<[EntrantId; 2]> {
        Some([self.slots[0].entrant()?, self.slots[1].entrant()?])
    }

    pub fn entrants(&self) -> impl Iterator<Item = EntrantId> + use<> {
        self.slots.into_iter().filter_map(Slot::entrant)
    }

    pub fn find_side(&self, entrant: EntrantId) -> Option<usize> {
        self.slots.iter().position(|&slot| slot == Slot::Occupied(entrant))
    }

    pub fn find_opponent(&self, entrant: EntrantId) -> Option<EntrantId> {
        self.entrants().find(|&other| other != entrant)
    }

    pub fn is_bye(&self) -> bool {
        self.slots.contains(&Slot::Empty)
    }

    pub fn is_resolved(&self) -> bool {
        self.progress.outcome.is_some() || self.is_bye()
    }

    pub fn is_playable(&self) -> bool {
        self.progress.outcome.is_none() && self.players().is_some()
    }

    pub fn has_started(&self) -> bool {
        self.is_live || self.progress != SetProgress::default()
    }

    pub fn is_walkover(&self) -> bool {
        self.progress.outcome.is_some_and(|outcome| outcome.ending == Ending::Walkover)
    }

    /// `None` for a bye, a double forfeit or an undecided set.
    pub fn winner(&self) -> Option<EntrantId> {
        self.slots.get(usize::from(self.progress.outcome?.winner?))?.entrant()
    }

    /// Returns the values to write to the winner's and the loser's exits.
    pub fn compute_exit_slots(&self) -> [Slot; 2] {
        match (self.slots, self.progress.outcome.map(|outcome| outcome.winner)) {
            ([Slot::Empty, other] | [other, Slot::Empty], _) => [other, Slot::Empty],
            (_, None) => [Slot::Open; 2],
            (_, Some(None)) => [Slot::Empty; 2],
            // The loser has now lost twice, so the reset becomes a bye.
            ([first, _], Some(Some(0))) if self.section == Section::GrandFinal => [first, Slot::Empty],
            ([first, second], Some(Some(0))) => [first, second],
            ([first, second], Some(Some(_))) => [second, first],
        }
    }

    /// Increments `attempt`, so that results from the set's current room are ignored.
    pub fn start_new_attempt(&mut self) {
        self.attempt += 1;
        self.is_live = false;
        self.needs_referee = false;
    }

    pub fn format_round_label(&self, is_elimination: bool) -> String {
        let stage_name = match self.rounds_left {
            0 => Some("final"),
            1 => Some("semi-final"),
            2 => Some("quarter-final"),
            _ => None,
        };
        let side = match (self.section, stage_name) {
            (Section::GrandFinal, _) if self.round == 1 => return "Grand final".into(),
            (Section::GrandFinal, _) => return "Grand final reset".into(),
            (Section::Main, Some(stage_name)) if is_elimination => {
                return stage_name[..1].to_uppercase() + &stage_name[1..];
            }
            (Section::Main, _) => return format!("Round {}", self.round),
            (Section::Winners, _) => "Winners",
            (Section::Losers, _) => "Losers",
        };
        match self.rounds_left {
            1 => format!("{side} final"),
            2 => format!("{side} semi-final"),
            _ => format!("{side} round {}", self.round),
        }
    }
}
