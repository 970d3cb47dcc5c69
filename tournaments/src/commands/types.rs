//! Commands, the actors that issue them, and their results.

use macro_rules_attribute::apply;

use crate::{EntrantId, Event, GameId, PlayerId, SetId, Settings, published};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Actor {
    /// The server or its operator. It has the organiser's permissions.
    Server,
    Player {
        id: PlayerId,
        name: String,
    },
}

/// Each role includes the permissions of the ones before it.
#[apply(published!)]
#[derive(Copy, PartialOrd, Ord)]
#[cfg_attr(feature = "ts", ts(rename = "StaffRole"))]
#[cfg_attr(feature = "openapi", schema(as = StaffRole))]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Caster,
    Referee,
    Organiser,
}

impl Role {
    pub(crate) fn name(self) -> &'static str {
        ["caster", "referee", "organiser"][self as usize]
    }
}

#[apply(published!)]
pub struct StaffMember {
    pub player: PlayerId,
    pub name: String,
    pub role: Role,
}

#[apply(published!)]
#[serde(deny_unknown_fields)]
pub struct NewEntrant {
    pub name: String,
    /// 1-based. Ignored after the start.
    pub seed: Option<u32>,
    /// A bot's level.
    pub bot: Option<u8>,
}

#[apply(published!)]
#[cfg_attr(feature = "ts", ts(rename = "TournamentCommand"))]
#[cfg_attr(feature = "openapi", schema(as = TournamentCommand))]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Command {
    ChangeSettings {
        settings: Settings,
    },
    /// Names that are already entered are skipped.
    AddEntrants {
        entrants: Vec<NewEntrant>,
    },
    SignUp,
    Rename {
        entrant: EntrantId,
        name: String,
    },
    /// Deletes an entrant. Valid only before the start.
    Remove {
        entrant: EntrantId,
    },
    Withdraw {
        entrant: EntrantId,
    },
    /// Walkovers recorded while the entrant was withdrawn are not reverted.
    Rejoin {
        entrant: EntrantId,
    },
    Unclaim {
        entrant: EntrantId,
    },
    OpenCheckIn,
    CheckIn {
        entrant: EntrantId,
        is_checked_in: bool,
    },
    /// Best seed first. Unlisted entrants follow in their current order.
    Seed {
        order: Vec<EntrantId>,
    },
    Swap {
        first: EntrantId,
        second: EntrantId,
    },
    OpenQualifier {
        closes_at: i64,
    },
    Start,
    /// Decides a set or changes its winner. `wins` is the final score, by side.
    SetResult {
        set: SetId,
        winner: EntrantId,
        wins: Option<[u8; 2]>,
    },
    DoubleForfeit {
        set: SetId,
    },
    /// Resumes the set from `wins` in a new room, even if it had finished.
    SetScore {
        set: SetId,
        wins: [u8; 2],
    },
    /// Voids `game`, or restarts the live game if `game` is null.
    ReplayGame {
        set: SetId,
        game: Option<GameId>,
    },
    Pause {
        set: SetId,
        is_paused: bool,
    },
    Disqualify {
        entrant: EntrantId,
    },
    /// Also reverts the walkovers that the disqualification caused.
    Reinstate {
        entrant: EntrantId,
    },
    Undo,
    /// Up to two sets for the stream.
    Feature {
        sets: Vec<SetId>,
    },
    Hold {
        set: SetId,
        is_held: bool,
    },
    /// A cancelled tournament schedules no sets and is not listed.
    Cancel {
        is_cancelled: bool,
    },
    RevokeRole {
        player: PlayerId,
    },
}

/// The result of a command. A preview shows `effects` and discards `events`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Decision {
    /// Must be stored atomically.
    pub events: Vec<Event>,
    /// Descriptions of voided results, slot changes and advancing entrants.
    pub effects: Vec<String>,
    /// One line for the log.
    pub summary: String,
    /// Games that no longer count.
    pub voided_games: Vec<GameId>,
    /// Games that count again after an undo.
    pub restored_games: Vec<GameId>,
}
