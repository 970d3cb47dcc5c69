//! The inputs and effects of [`TournamentState`](crate::TournamentState).

use downstack_protocol::http::Account;
use downstack_protocol::{ApiError, Millis};
use serde::Serialize;

use crate::{
    Command, CommandEffects, EntrantId, Event, GameId, MatchEvent, NewEntrant, QualifierGame, Role,
    RoomAction, SetAttempt, SetId, Status, Tournament,
};

/// One instant on both of the server's clocks, in milliseconds.
#[derive(Clone, Copy)]
pub struct Timestamp {
    pub unix_ms: i64,
    /// The clock of broadcast delays, which never steps.
    pub publication_ms: i64,
}

/// What a link grants to the account that redeems it.
#[derive(Clone, Copy)]
pub enum Grant {
    Entrant(EntrantId),
    Staff(Role),
}

#[derive(Clone)]
pub enum CommandRequest {
    Command(Command),
    /// The name is resolved in the state that the caller may see.
    SetWinnerByName {
        set: SetId,
        winner_name: String,
    },
}

pub enum Input {
    Command {
        account: Account,
        request: CommandRequest,
        is_dry_run: bool,
        /// The caller is an admin who becomes the organiser first, if the command is valid.
        takes_over: bool,
    },
    /// Enters the two players of a single match.
    AddMatchPlayers([NewEntrant; 2]),
    Redeem(Account, Grant),
    TakeOver(Account),
    SeedByRating(Account, Vec<(EntrantId, i64)>),
    Match(MatchEvent),
    QualifierGame(QualifierGame),
    RoomOpened {
        set_attempt: SetAttempt,
        code: String,
        delay_ms: Millis,
    },
    RoomClosed(SetAttempt),
    /// Closes an expired qualifier and reconciles the rooms. Its cost is linear in the number of scheduled sets.
    Tick,
}

/// The storage effects of one input must be committed atomically.
#[derive(Debug)]
pub enum Effect {
    StoreBatch(Box<CommittedBatch>),
    SetGameVoid {
        game_id: GameId,
        is_void: bool,
    },
    Room(RoomAction),
    /// The response to [`Input::Command`].
    Respond(CommandEffects),
    Reject(ApiError),
}

/// Events that were applied together, and the state that they leave.
#[derive(Debug)]
pub struct CommittedBatch {
    /// 0-based.
    pub number: i64,
    pub events: Vec<Event>,
    /// On the publication clock, or 0 if there is no delay.
    pub publish_at: i64,
    pub name: String,
    pub is_listed: bool,
    pub is_running: bool,
    /// Present if the batch sets, changes or retracts the final result of a single match.
    pub match_result: Option<MatchResult>,
}

#[derive(Debug, PartialEq, Eq, Serialize)]
pub struct MatchResult {
    #[serde(skip)]
    pub is_finished: bool,
    players: Vec<String>,
    wins: [u8; 2],
    winner: Option<String>,
    games: Vec<GameId>,
}

impl MatchResult {
    /// Returns `None` if `tournament` has no set yet.
    pub(crate) fn from_tournament(tournament: &Tournament) -> Option<Self> {
        let view = tournament.build_view();
        let set = view.sets.into_iter().next()?;
        Some(Self {
            is_finished: view.status == Status::Finished,
            wins: set.slots.each_ref().map(|slot| slot.wins),
            games: set.games.into_iter().map(|game| game.id).collect(),
            players: set.players,
            winner: set.winner,
        })
    }
}
