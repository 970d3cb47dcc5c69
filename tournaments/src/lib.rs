//! Tournaments: formats, corrections, standings and entrant lists.
//!
//! Tournaments are event-sourced. [`Tournament::decide_command`] converts a [`Command`] to [`Event`]s,
//! [`Tournament::decide_match_event`] does the same for a room's result, and only [`Tournament::apply_event`] mutates
//! state. [`TournamentState`] adds what hosting needs: the broadcast delay, the qualifier and the rooms.
//! This crate reads no clock, does no I/O and does not depend on hash order.

mod api_types;
mod bracket;
mod commands;
mod competition;
mod copy_on_write;
mod delay;
mod entrant;
mod entrant_import;
mod event;
mod event_builder;
mod export;
mod match_event;
mod pairing;
mod qualifier;
mod requests;
mod room_reconciler;
mod seeding;
mod settings;
mod spreadsheet;
mod standings;
mod state;
mod state_messages;
mod tournament;
mod view;

pub use api_types::{
    ClaimLink, CommandEffects, ListChanges, PageChanges, QrCode, SetRoom, TournamentLinks, TournamentListing,
    TournamentMembership, TournamentPage,
};
pub use bracket::set::{Ending, Section, SetGame};
pub use commands::{Actor, Command, Decision, NewEntrant, Role, StaffMember};
pub use competition::Status;
pub use entrant::{EntrantState, QualifierResult};
pub use entrant_import::{
    IMPORT_BYTES_MAX, ImportOptions, ImportPreview, ImportedEntrant, parse_entrant_list,
};
pub use event::{Event, LogLine};
pub use export::{format_sets_csv, format_standings_csv};
pub use match_event::{MatchEvent, MatchOutcome, ScheduledSet, ScheduledSide};
pub use qualifier::{QualifierGame, get_qualifier_rules};
pub use requests::{
    CreateMatchRequest, CreateTournamentRequest, CreateTournamentResponse, SetWinnerRequest, TournamentLists,
};
pub use room_reconciler::{RoomAction, RoomPlan, SetAttempt};
pub use settings::{ENTRANTS_MAX, Format, ROUND_ROBIN_ENTRANTS_MAX, SWISS_ROUNDS_MAX, Settings};
pub use standings::{Standing, TieBreak};
pub use state::{StateVersion, TournamentState};
pub use state_messages::{CommandRequest, CommittedBatch, Effect, Grant, Input, MatchResult, Timestamp};
pub use tournament::{Qualifier, Tournament};
pub use view::{EntrantView, SetStatus, SetView, SlotView, View};

/// 1-based, and never reused.
pub type EntrantId = u32;

/// 1-based. Byes have ids too, so the ids in a view are not contiguous.
pub type SetId = u32;

/// An account on the server.
pub type PlayerId = i64;

/// The id of a stored game.
pub type GameId = String;

macro_rules_attribute::attribute_alias! {
    #[apply(stored!)] = #[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)];

    #[apply(published!)] =
        #[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(feature = "ts", derive(ts_rs::TS))]
        #[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))];
}
