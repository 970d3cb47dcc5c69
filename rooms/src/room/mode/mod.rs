//! The behaviour that differs between kinds of room. Only this file matches on the mode.

pub mod casual;
pub mod scheduled;
pub mod solo;

use downstack_engine::Seed;
use downstack_protocol::ErrorCode::NotAllowed;
use downstack_protocol::{ApiError, MemberId, Millis, Role, RoomKind, SetResult};

use self::scheduled::ScheduledMode;
use self::solo::SoloMode;
use super::state::RoomState;
use super::{Identity, ScheduledMatch};

/// How long a room stays open after its last external connection closes.
const EMPTY_ROOM_TTL_MS: Millis = 10 * 60_000;
/// The same for a room that only remains open for its result to be read.
const FINISHED_ROOM_TTL_MS: Millis = 60_000;

pub enum RoomMode {
    Casual,
    Solo(Box<SoloMode>),
    Scheduled(Box<ScheduledMode>),
}

impl RoomMode {
    pub fn to_room_kind(&self) -> RoomKind {
        match self {
            Self::Casual => RoomKind::Casual,
            Self::Solo(mode) => RoomKind::Solo(mode.to_info()),
            Self::Scheduled(mode) => RoomKind::Scheduled(mode.to_info()),
        }
    }

    /// Records the current game's result, if it has one, and ends the set if it is decided.
    pub fn conclude_game(&mut self, now: Millis, state: &mut RoomState) {
        match self {
            Self::Solo(mode) => {
                mode.update_ranking_eligibility(state);
                mode.conclude_game(now, state);
            }
            Self::Casual | Self::Scheduled(_) => state.conclude_game(now, |_| None),
        }
    }

    /// Starts a set if the mode's condition for that holds, and handles a no-show.
    pub fn run_transitions(&mut self, now: Millis, state: &mut RoomState) {
        match self {
            Self::Casual => casual::start_set_if_ready(now, state),
            Self::Solo(_) => {}
            Self::Scheduled(mode) => mode.run_transitions(now, state),
        }
    }

    /// Checks whether `identity` may become a new member.
    pub fn check_admission(&self, identity: &Identity, state: &RoomState) -> Result<(), ApiError> {
        match self {
            Self::Casual => casual::check_admission(identity, state),
            Self::Solo(_) => Ok(()),
            Self::Scheduled(mode) => mode.scheduled_match.check_admission(identity),
        }
    }

    /// Call after a member with a reserved seat has connected.
    pub fn handle_reserved_join(&mut self, now: Millis, state: &mut RoomState) {
        if let Self::Solo(mode) = self
            && state.set.is_none()
        {
            mode.start_game(now, state);
        }
    }

    /// `role` must differ from the current role of `member_id`.
    pub fn change_role(
        &self,
        member_id: MemberId,
        role: Role,
        state: &mut RoomState,
    ) -> Result<(), ApiError> {
        match self {
            Self::Casual => casual::change_role(member_id, role, state),
            Self::Solo(_) | Self::Scheduled(_) => {
                Err(NotAllowed.with_message("The seats in this room are fixed."))
            }
        }
    }

    pub fn restart_game(
        &mut self,
        now: Millis,
        member_id: MemberId,
        state: &mut RoomState,
    ) -> Result<(), ApiError> {
        match self {
            Self::Solo(mode) if mode.member_id == member_id => mode.restart_game(now, state),
            _ => Err(NotAllowed.with_message("Only a solo game can be restarted, and only by its player.")),
        }
    }

    /// How long the room stays open while it is empty.
    pub fn empty_room_ttl_ms(&self, state: &RoomState) -> Millis {
        match self {
            Self::Casual => casual::empty_room_ttl_ms(state),
            Self::Solo(_) if state.is_playing() => EMPTY_ROOM_TTL_MS,
            Self::Solo(_) | Self::Scheduled(_) => FINISHED_ROOM_TTL_MS,
        }
    }

    /// Call before closing a room that has been empty for its TTL.
    pub fn handle_room_expiry(&mut self, now: Millis, state: &mut RoomState) {
        if let Self::Solo(mode) = self {
            mode.abandon_game(now, state);
        }
    }

    /// Replaces a running ready deadline with `postpone(deadline, ready_timeout_ms)`.
    pub fn postpone_ready_deadline(
        &mut self,
        state: &mut RoomState,
        postpone: impl FnOnce(Millis, Millis) -> Millis,
    ) {
        if let Self::Scheduled(mode) = self {
            mode.postpone_ready_deadline(state, postpone);
        }
    }

    pub fn has_host(&self) -> bool {
        matches!(self, Self::Casual)
    }

    /// Whether a join with `bot` set marks an existing member as a bot.
    pub fn can_rejoin_as_bot(&self) -> bool {
        matches!(self, Self::Solo(_))
    }

    /// Whether the players' names come from the schedule, and not from their accounts.
    pub fn has_fixed_identities(&self) -> bool {
        matches!(self, Self::Scheduled(_))
    }

    /// Whether a referee has paused the room.
    pub fn is_paused(&self) -> bool {
        self.scheduled_match().is_some_and(|scheduled_match| scheduled_match.is_paused)
    }

    /// The seed of every game in the room, if it is not random.
    pub fn fixed_seed(&self) -> Option<Seed> {
        self.as_solo()?.fixed_seed()
    }

    pub fn next_deadline(&self) -> Option<Millis> {
        self.as_scheduled()?.ready_deadline
    }

    pub fn walkover(&self) -> Option<SetResult> {
        self.as_scheduled()?.walkover
    }

    pub fn scheduled_match(&self) -> Option<&ScheduledMatch> {
        self.as_scheduled().map(|mode| &mode.scheduled_match)
    }

    pub fn as_solo(&self) -> Option<&SoloMode> {
        if let Self::Solo(mode) = self { Some(mode) } else { None }
    }

    pub fn as_solo_mut(&mut self) -> Option<&mut SoloMode> {
        if let Self::Solo(mode) = self { Some(mode) } else { None }
    }

    fn as_scheduled(&self) -> Option<&ScheduledMode> {
        if let Self::Scheduled(mode) = self { Some(mode) } else { None }
    }

    pub fn as_scheduled_mut(&mut self) -> Option<&mut ScheduledMode> {
        if let Self::Scheduled(mode) = self { Some(mode) } else { None }
    }
}
