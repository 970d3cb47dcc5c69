//! Stored events. Every later release must replay them to the same state: add variants and defaulted fields, and never
//! change the meaning of an existing one.

use macro_rules_attribute::apply;

use crate::bracket::set::{SetOutcome, SetProgress};
use crate::{
    EntrantId, EntrantState, PlayerId, QualifierResult, SetGame, SetId, Settings, StaffMember, published,
    stored,
};

#[apply(stored!)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Created {
        settings: Settings,
        organiser: PlayerId,
        organiser_name: String,
    },
    SettingsChanged {
        settings: Settings,
    },
    StaffJoined(StaffMember),
    StaffRevoked {
        player: PlayerId,
    },
    Logged(LogLine),
    Cancelled {
        is_cancelled: bool,
    },

    Entered {
        entrant: EntrantId,
        name: String,
        bot: Option<u8>,
    },
    Renamed {
        entrant: EntrantId,
        name: String,
    },
    Removed {
        entrant: EntrantId,
    },
    Claimed {
        entrant: EntrantId,
        player: Option<PlayerId>,
    },
    StateChanged {
        entrant: EntrantId,
        state: EntrantState,
    },
    CheckInOpened,
    CheckedIn {
        entrant: EntrantId,
        is_checked_in: bool,
    },
    QualifierOpened {
        closes_at: i64,
    },
    Qualified {
        entrant: EntrantId,
        result: QualifierResult,
    },
    QualifierClosed,
    Seeded {
        order: Vec<EntrantId>,
    },
    Swapped {
        first: EntrantId,
        second: EntrantId,
    },

    /// `order` lists every entrant in the bracket, best seed first.
    Started {
        order: Vec<EntrantId>,
        swiss_rounds: u16,
    },
    /// `entrant` gets the last seed and the empty slot of each set in `byes`.
    JoinedLate {
        entrant: EntrantId,
        byes: Vec<SetId>,
    },
    RoundPaired {
        pairs: Vec<[EntrantId; 2]>,
        bye: Option<EntrantId>,
    },
    /// The latest Swiss round is removed.
    RoundUnpaired,
    /// No further Swiss round can be paired without a rematch or an uneven bye.
    PairingEnded,

    SetStarted {
        set: SetId,
    },
    /// The set needs a new room, and keeps its finished games.
    SetInterrupted {
        set: SetId,
    },
    GamePlayed {
        set: SetId,
        game: SetGame,
        is_deciding: bool,
    },
    RefereeCalled {
        set: SetId,
    },
    SetDecided {
        set: SetId,
        #[serde(rename = "ruling")]
        outcome: SetOutcome,
    },
    /// Also discards the progress of any later set whose players change as a result.
    SetRewritten {
        set: SetId,
        #[serde(rename = "play")]
        progress: SetProgress,
    },
    Paused {
        set: SetId,
        is_paused: bool,
    },
    Held {
        set: SetId,
        is_held: bool,
    },
    Featured {
        sets: Vec<SetId>,
    },

    /// The events before this one were a correction, which can be undone.
    Corrected(Correction),
    /// The events before this one undid the latest correction.
    Undone,
}

#[apply(published!)]
#[cfg_attr(feature = "ts", ts(rename = "TournamentLogLine"))]
#[cfg_attr(feature = "openapi", schema(as = TournamentLogLine))]
pub struct LogLine {
    #[serde(rename = "who")]
    pub actor_name: String,
    pub summary: String,
}

/// The state that a correction replaced, from which it can be undone.
#[apply(stored!)]
#[derive(Default)]
pub struct Correction {
    pub summary: String,
    /// Every set that it rewrote or voided, in id order.
    pub sets: Vec<PreviousSetState>,
    pub state: Option<(EntrantId, EntrantState)>,
    pub swap: Option<[EntrantId; 2]>,
}

#[apply(stored!)]
pub struct PreviousSetState {
    pub set: SetId,
    pub players: [EntrantId; 2],
    #[serde(rename = "play")]
    pub progress: SetProgress,
}
