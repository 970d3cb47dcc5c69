//! A room that anyone with its code can join. A host controls its settings, and a set starts when all are ready.

use downstack_engine::RuleError;
use downstack_protocol::ErrorCode::{NotAllowed, Removed};
use downstack_protocol::{ApiError, BOT_LEVELS, ClientMessage, MemberId, Millis, Role, RoomSettings};

use super::{EMPTY_ROOM_TTL_MS, FINISHED_ROOM_TTL_MS};
use crate::room::Identity;
use crate::room::state::RoomState;

/// The TTL of an empty room while a set is running, such as one between hosted bots.
const EMPTY_PLAYING_ROOM_TTL_MS: Millis = 60 * 60_000;

fn removed_error() -> ApiError {
    Removed.with_message("The host has removed you from this room.")
}

pub fn start_set_if_ready(now: Millis, state: &mut RoomState) {
    if state.is_info_dirty && !state.is_playing() && state.members.are_players_ready(state.settings.seats) {
        state.start_set(now, &[], None);
    }
}

pub fn empty_room_ttl_ms(state: &RoomState) -> Millis {
    // Hosted bots are a limited resource, so abandoned ones are released early.
    if state.members.has_only_abandoned_bots() {
        FINISHED_ROOM_TTL_MS
    } else if state.is_playing() {
        EMPTY_PLAYING_ROOM_TTL_MS
    } else {
        EMPTY_ROOM_TTL_MS
    }
}

pub fn check_admission(identity: &Identity, state: &RoomState) -> Result<(), ApiError> {
    let is_banned = identity.player.is_some_and(|player| state.members.banned_players.contains(&player));
    if is_banned { Err(removed_error()) } else { Ok(()) }
}

pub fn change_role(member_id: MemberId, role: Role, state: &mut RoomState) -> Result<(), ApiError> {
    match role {
        Role::Player => state.check_seat_is_free()?,
        Role::Spectator => state.check_between_sets()?,
    }
    let member = &mut state.members.get_mut(member_id).public;
    (member.role, member.ready) = (role, false);
    Ok(())
}

/// `message` must be one that only the host may send.
pub fn handle_host_message(
    now: Millis,
    host_id: MemberId,
    message: ClientMessage,
    state: &mut RoomState,
) -> Result<(), ApiError> {
    match message {
        ClientMessage::Settings(settings) => change_settings(settings, state)?,
        ClientMessage::Handicap { member, handicap } => {
            state.check_between_sets()?;
            state.check_is_member(member)?;
            handicap.validate(state.settings.rules.ruleset)?;
            state.members.get_mut(member).public.handicap = handicap;
            state.members.clear_ready_flags();
        }
        ClientMessage::Team { member, team } => state.set_team(member, team)?,
        ClientMessage::AddBot { level } => {
            RuleError::check_range("level", level, BOT_LEVELS)?;
            state.check_seat_is_free()?;
            state.broadcast.request_bot(level);
        }
        ClientMessage::Remove { member } => ban_member(now, host_id, member, state)?,
        _ => unreachable!("the caller handles every message that does not require the host"),
    }
    Ok(())
}

fn change_settings(settings: RoomSettings, state: &mut RoomState) -> Result<(), ApiError> {
    state.check_between_sets()?;
    let settings = settings.validate_and_normalize()?;
    let player_count = state.members.players().count();
    if usize::from(settings.seats) < player_count {
        let reason = format!("cannot be fewer than the {player_count} players");
        return Err(RuleError { field: "seats", reason }.into());
    }
    if settings.rules.ruleset != state.settings.rules.ruleset {
        state.members.clear_handicaps();
    }
    if settings.teams != state.settings.teams {
        state.members.clear_teams();
    }
    // A ready flag applies only to the settings under which it was set.
    state.members.clear_ready_flags();
    state.settings = settings;
    Ok(())
}

/// Removes `member_id`, and bans its account unless that is also the account of `host_id`.
fn ban_member(
    now: Millis,
    host_id: MemberId,
    member_id: MemberId,
    state: &mut RoomState,
) -> Result<(), ApiError> {
    state.check_is_member(member_id)?;
    if member_id == host_id {
        return Err(NotAllowed.with_message("To go, leave the room."));
    }
    // Otherwise a losing host could remove the opponent.
    if state.members.get_mut(member_id).public.role == Role::Player {
        state.check_between_sets()?;
    }
    let [host_player, target_player] =
        [host_id, member_id].map(|id| state.members.get_mut(id).identity.player);
    state.members.banned_players.extend(target_player.filter(|_| target_player != host_player));
    state.close_member_connection(member_id, removed_error());
    state.remove_member(now, member_id);
    Ok(())
}
