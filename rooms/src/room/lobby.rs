//! Joining, leaving, and the requests of members that are not game input.

use downstack_protocol::ErrorCode::{NotAllowed, Replaced, RoomFull, TooFast};
use downstack_protocol::http::PlayerId;
use downstack_protocol::{
    ApiError, CHAT_CHARS_MAX, ChatLine, ClientMessage, Join, MemberId, Membership, Millis, Role, RoomStatus,
    ServerMessage, normalize_text,
};

use super::members::{MemberState, Presence};
use super::mode::casual;
use super::{ConnectionId, Identity, Room};

/// Members can chat and take a seat. Spectators of the feed do not count.
const MAX_MEMBER_COUNT: usize = 160;

fn replaced_error() -> ApiError {
    Replaced.with_message("Your place in this room was opened somewhere else.")
}

impl Room {
    pub fn handle_join(
        &mut self,
        now: Millis,
        connection: ConnectionId,
        identity: Identity,
        join: &Join,
    ) -> Result<(), ApiError> {
        join.handling.validate()?;
        let members = &self.state.members;
        let token_holder = join.seat_token.as_deref().and_then(|token| members.find_by_seat_token(token));
        // A reserved seat belongs to its player, regardless of who has its token.
        let token_holder =
            token_holder.filter(|&id| members.find_by_id(id).is_some_and(|member| !member.is_reserved));
        let reserved_member = members.find_reserved_member(&identity);
        let existing_member =
            reserved_member.or(token_holder).or_else(|| members.find_disconnected_member(&identity, join));
        let member_id = match existing_member {
            // A delayed join from a connection that its client has since replaced.
            Some(id) if self.state.members.get_mut(id).connection() > Some(connection) => {
                return Err(replaced_error());
            }
            Some(id) => {
                self.refresh_identity(id, identity);
                id
            }
            None => self.admit_member(now, identity, join.bot)?,
        };
        self.state.close_member_connection(member_id, replaced_error());
        self.state.members.set_presence(member_id, Presence::Connected(connection));
        let member = self.state.members.get_mut(member_id);
        (member.handling, member.accepts_delayed_acks, member.last_active_at) =
            (join.handling, join.accepts_delayed_acks, now);
        member.public.bot |= join.bot && self.mode.can_rejoin_as_bot();
        let membership = Some(Membership { member: member_id, seat_token: member.seat_token.clone() });

        let info = self.info();
        let state = &mut self.state;
        state.broadcast.send_to_connection(connection, ServerMessage::Welcome { now_ms: now, membership });
        state.refresh_broadcast_boards();
        state.broadcast.add_recipient(connection, info);
        if let Some((session, seat, broadcast)) = state.find_game_seat(member_id) {
            broadcast.set_seat(connection, seat);
            session.take_over_seat(now, seat, broadcast);
        }
        if reserved_member.is_some() {
            self.mode.handle_reserved_join(now, state);
        }
        state.mark_changed();
        self.run_transitions(now);
        Ok(())
    }

    fn admit_member(&mut self, now: Millis, identity: Identity, is_bot: bool) -> Result<MemberId, ApiError> {
        self.mode.check_admission(&identity, &self.state)?;
        if self.state.members.len() >= MAX_MEMBER_COUNT {
            return Err(RoomFull.with_message(format!(
                "This room has reached its limit of {MAX_MEMBER_COUNT} members. You can still watch."
            )));
        }
        let role = if self.state.check_seat_is_free().is_ok() { Role::Player } else { Role::Spectator };
        Ok(self.state.add_member(now, identity, role, is_bot))
    }

    /// Records that `connection` is a hosted bot, so that it can be restarted at the same `level` after a recovery.
    pub fn set_bot_level(&mut self, connection: ConnectionId, level: u8) {
        if let Some(member_id) = self.state.members.find_by_connection(connection) {
            self.state.members.get_mut(member_id).bot_level = Some(level);
            self.snapshots.is_state_dirty = true;
        }
    }

    /// The level and name of each hosted bot that must rejoin a recovered room.
    pub fn list_missing_bots(&self) -> Vec<(u8, String)> {
        let members = &self.state.members;
        if self.status() == RoomStatus::Finished && members.iter().all(MemberState::is_hosted_bot) {
            return Vec::new();
        }
        let disconnected = members.iter().filter(|member| member.connection().is_none());
        disconnected.filter_map(|member| Some((member.bot_level?, member.identity.name.clone()))).collect()
    }

    /// Only `is_muted` changes for a player in a running set or a scheduled match.
    fn refresh_identity(&mut self, member_id: MemberId, identity: Identity) {
        let are_players_fixed = self.state.is_playing() || self.mode.has_fixed_identities();
        let member = self.state.members.get_mut(member_id);
        member.identity.is_muted = identity.is_muted;
        if member.public.role == Role::Spectator || !are_players_fixed {
            self.state.members.set_identity(member_id, identity);
        }
    }

    /// Applies a change to the account of `identity.player`.
    pub fn update_identity(&mut self, now: Millis, identity: &Identity) {
        for member_id in identity.player.map(|player| self.list_member_ids(player)).unwrap_or_default() {
            self.refresh_identity(member_id, identity.clone());
            self.state.mark_changed();
        }
        self.run_transitions(now);
    }

    /// Removes every member of `player`'s account with `reason`, which forfeits any set that they are in.
    pub fn remove_player(&mut self, now: Millis, player: PlayerId, reason: &ApiError) {
        for member_id in self.list_member_ids(player) {
            self.state.close_member_connection(member_id, reason.clone());
            self.state.remove_member(now, member_id);
            self.state.mark_changed();
        }
        self.run_transitions(now);
    }

    fn list_member_ids(&self, player: PlayerId) -> Vec<MemberId> {
        self.state.members.filter_by_player(player).map(|member| member.public.id).collect()
    }

    pub fn has_member(&self, player: PlayerId) -> bool {
        self.state.members.filter_by_player(player).next().is_some()
    }

    pub fn seated_players(&self) -> impl Iterator<Item = PlayerId> {
        self.state.members.players().filter_map(|member| member.identity.player)
    }

    /// The account of each connected member, in either role.
    pub fn connected_players(&self) -> impl Iterator<Item = PlayerId> {
        self.state.members.iter().filter_map(|member| member.connection().and(member.identity.player))
    }

    /// The member of `connection` stays in the room until it expires. Ignores a connection that has been replaced.
    pub fn handle_disconnect(&mut self, now: Millis, connection: ConnectionId) {
        let state = &mut self.state;
        let Some(member_id) = state.members.find_by_connection(connection) else { return };
        state.broadcast.remove_recipient(connection);
        state.members.set_presence(member_id, Presence::DisconnectedSince(now));
        if let Some((session, seat, broadcast)) = state.find_game_seat(member_id) {
            session.pause_for_player(now, seat, broadcast);
        }
        state.mark_changed();
        self.run_transitions(now);
    }

    pub(super) fn handle_lobby_message(
        &mut self,
        now: Millis,
        member_id: MemberId,
        message: ClientMessage,
    ) -> Result<(), ApiError> {
        self.state.members.get_mut(member_id).last_active_at = now;
        match message {
            ClientMessage::Chat(text) => return self.handle_chat(now, member_id, &text),
            ClientMessage::Handling(handling) => {
                handling.validate()?;
                self.state.members.get_mut(member_id).handling = handling;
                return Ok(());
            }
            ClientMessage::Restart => self.mode.restart_game(now, member_id, &mut self.state)?,
            ClientMessage::Ready(is_ready) => self.set_ready(member_id, is_ready)?,
            ClientMessage::Role(role) if role == self.state.members.get_mut(member_id).public.role => {}
            ClientMessage::Role(role) => self.mode.change_role(member_id, role, &mut self.state)?,
            ClientMessage::Team { member, team } if member == member_id => {
                self.state.set_team(member, team)?
            }
            ClientMessage::Leave => {
                if let Some(connection) = self.state.members.get_mut(member_id).connection() {
                    self.state.broadcast.close_connection(connection);
                }
                self.state.remove_member(now, member_id);
            }
            ClientMessage::Join(_) => return Err(NotAllowed.with_message("You have already joined.")),
            _ if self.host() != Some(member_id) => {
                return Err(NotAllowed.with_message("Only the host can do that."));
            }
            _ => casual::handle_host_message(now, member_id, message, &mut self.state)?,
        }
        self.state.mark_changed();
        Ok(())
    }

    fn handle_chat(&mut self, now: Millis, member_id: MemberId, text: &str) -> Result<(), ApiError> {
        let text = normalize_text("chat", text, CHAT_CHARS_MAX)?;
        let state = &mut self.state;
        let member = state.members.get_mut(member_id);
        if member.identity.is_muted {
            return Err(NotAllowed.with_message("An admin has muted you."));
        }
        if !member.chat_rate_limit.try_acquire(now) {
            return Err(TooFast.with_message("Chat is limited to five lines at once, then one a second."));
        }
        state.chat_line_count += 1;
        let line = ChatLine { number: state.chat_line_count, name: member.public.name.clone(), text };
        state.broadcast.broadcast_message(ServerMessage::Chat(line));
        Ok(())
    }

    fn set_ready(&mut self, member_id: MemberId, is_ready: bool) -> Result<(), ApiError> {
        let state = &mut self.state;
        if state.members.get_mut(member_id).public.role == Role::Spectator {
            return Err(NotAllowed.with_message("Take a seat first."));
        }
        // A duplicate `Ready(true)` that raced with the start of the set is not an error.
        if !(is_ready && state.is_playing()) {
            state.check_between_sets()?;
            state.members.get_mut(member_id).public.ready = is_ready;
        }
        Ok(())
    }
}
