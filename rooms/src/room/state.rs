//! The state and operations that every room mode shares. `set.rs` adds the lifecycle of a set.

use downstack_engine::{Random, RuleError, Seat, Seed};
use downstack_protocol::ErrorCode::{NotAllowed, NotFound, SeatsFull, SetInProgress};
use downstack_protocol::http::GameRecord;
use downstack_protocol::{
    ApiError, ClientMessage, MemberId, Millis, Role, RoomSettings, RoomStatus, ServerMessage, SetResult,
};

use super::broadcast::Broadcast;
use super::members::{Members, Presence};
use super::set::Set;
use super::{GameSession, Identity, RoomEvent};

pub struct RoomState {
    pub code: String,
    pub settings: RoomSettings,
    /// Generates game seeds and seat tokens, so its seed must be unpredictable outside tests.
    pub random: Random,
    pub members: Members,
    /// The running set, or else the most recent one.
    pub set: Option<Set>,
    pub games: Vec<GameRecord>,
    pub broadcast: Broadcast,
    /// Stored before any output is sent, so that a client that receives a verdict can fetch its replay.
    pub events: Vec<RoomEvent>,
    pub chat_line_count: u32,
    /// Whether `RoomInfo` has changed since it was last broadcast.
    pub is_info_dirty: bool,
    /// Whether `RoomInfo` has changed, or the room has closed, since the runtime last polled.
    pub is_summary_dirty: bool,
    pub has_new_game: bool,
}

impl RoomState {
    pub fn new(code: String, settings: RoomSettings, seed: Seed) -> Self {
        Self {
            code,
            settings,
            random: Random::new(seed, 0),
            members: Members::default(),
            set: None,
            games: Vec::new(),
            broadcast: Broadcast::default(),
            events: Vec::new(),
            chat_line_count: 0,
            is_info_dirty: true,
            is_summary_dirty: true,
            has_new_game: false,
        }
    }

    /// Call after any change that `RoomInfo` shows.
    pub fn mark_changed(&mut self) {
        (self.is_info_dirty, self.is_summary_dirty) = (true, true);
    }

    pub fn emit_event(&mut self, event: RoomEvent) {
        if matches!(event, RoomEvent::Concluded { .. }) {
            self.broadcast.mark_provisional();
        }
        self.events.push(event);
    }

    /// `walkover` is the result of a scheduled set that never started.
    pub fn compute_status(&self, walkover: Option<SetResult>) -> RoomStatus {
        match &self.set {
            None if walkover.is_none() => RoomStatus::Waiting,
            Some(set) if set.result().is_none() => RoomStatus::Playing,
            _ => RoomStatus::Finished,
        }
    }

    pub fn is_playing(&self) -> bool {
        self.set.as_ref().is_some_and(|set| set.result().is_none())
    }

    pub fn game_session(&self) -> Option<&GameSession> {
        self.set.as_ref().map(|set| &set.session)
    }

    /// The seat of `member_id` in the current game, with the borrows that acting on it needs.
    pub fn find_game_seat(
        &mut self,
        member_id: MemberId,
    ) -> Option<(&mut GameSession, Seat, &mut Broadcast)> {
        let session = &mut self.set.as_mut()?.session;
        let seat = session.find_seat(member_id)?;
        Some((session, seat, &mut self.broadcast))
    }

    pub fn handle_game_message(
        &mut self,
        now: Millis,
        member_id: MemberId,
        message: ClientMessage,
    ) -> Result<(), ApiError> {
        let member = self.members.get_mut(member_id);
        let max_drops_per_second =
            if member.public.bot { self.settings.max_bot_pieces_per_second } else { 0 };
        let accepts_delayed_acks = member.accepts_delayed_acks;
        let Some((session, seat, broadcast)) = self.find_game_seat(member_id) else {
            return Err(NotAllowed.with_message("You have no board in this game."));
        };
        session.set_drop_rate_limit(seat, max_drops_per_second);
        session.set_delayed_acks(seat, accepts_delayed_acks);
        session.handle_message(now, seat, message, broadcast);
        Ok(())
    }

    /// Call before the broadcast sends a snapshot.
    pub fn refresh_broadcast_boards(&mut self) {
        self.broadcast.refresh_boards(self.set.iter().flat_map(|set| set.session.board_views()));
    }

    pub fn add_member(&mut self, now: Millis, identity: Identity, role: Role, is_bot: bool) -> MemberId {
        let seat_token = hex::encode(&self.random.next_seed().0[..16]);
        self.members.add_member(now, identity, seat_token, role, is_bot)
    }

    /// Seats `identity` before it connects.
    pub fn reserve_seat(&mut self, now: Millis, identity: Identity, is_bot: bool) -> MemberId {
        let member_id = self.add_member(now, identity, Role::Player, is_bot);
        self.members.get_mut(member_id).is_reserved = true;
        member_id
    }

    /// Sends `reason` on the connection of `member_id`, if there is one, and closes it. Presence is unchanged.
    pub fn close_member_connection(&mut self, member_id: MemberId, reason: ApiError) {
        if let Some(connection) = self.members.get_mut(member_id).connection() {
            self.broadcast.send_to_connection(connection, ServerMessage::Error(reason));
            self.broadcast.close_connection(connection);
        }
    }

    pub fn disconnect_member(&mut self, now: Millis, member_id: MemberId, reason: ApiError) {
        self.close_member_connection(member_id, reason);
        self.members.set_presence(member_id, Presence::DisconnectedSince(now));
    }

    /// Forfeits any running set of `member_id`. A member with a reserved seat is only marked as disconnected.
    pub fn remove_member(&mut self, now: Millis, member_id: MemberId) {
        self.withdraw_from_set(now, member_id);
        if self.members.get_mut(member_id).is_reserved {
            self.members.set_presence(member_id, Presence::DisconnectedSince(now));
        } else {
            self.members.remove_member(member_id);
        }
    }

    pub fn set_team(&mut self, member_id: MemberId, team: u8) -> Result<(), ApiError> {
        self.check_between_sets()?;
        self.check_is_member(member_id)?;
        let member = &mut self.members.get_mut(member_id).public;
        member.team.ok_or_else(|| NotAllowed.with_message("Only a player in a room with teams has one."))?;
        RuleError::check_range("team", team, 0..=self.settings.teams - 1)?;
        member.team = Some(team);
        self.members.clear_ready_flags();
        Ok(())
    }

    pub fn check_is_member(&self, member_id: MemberId) -> Result<(), ApiError> {
        match self.members.find_by_id(member_id) {
            Some(_) => Ok(()),
            None => Err(NotFound.with_message("That member is no longer here.")),
        }
    }

    pub fn check_between_sets(&self) -> Result<(), ApiError> {
        if self.is_playing() {
            Err(SetInProgress.with_message("Seats and rules are fixed until this set ends."))
        } else {
            Ok(())
        }
    }

    pub fn check_seat_is_free(&self) -> Result<(), ApiError> {
        self.check_between_sets()?;
        let seat_count = self.settings.seats;
        if self.members.players().count() < seat_count.into() {
            Ok(())
        } else {
            Err(SeatsFull.with_message(format!("All {seat_count} seats are taken.")))
        }
    }
}
