//! A room for one set between two given players, scheduled by matchmaking or by a tournament.

use downstack_protocol::ErrorCode::{Removed, WatchOnly};
use downstack_protocol::http::PlayerId;
use downstack_protocol::{
    ApiError, MemberId, Millis, RoomStatus, ScheduledInfo, ScheduledPurpose, SetEnd, SetResult,
    UnrankedReason,
};

use crate::room::state::RoomState;
use crate::room::{Identity, RoomEvent, SetOutcome};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ScheduledMatch {
    pub purpose: ScheduledPurpose,
    pub set_attempt: SetAttempt,
    /// In seat order.
    pub sides: [MatchSide; 2],
    /// A player who is not ready within this time forfeits.
    pub ready_timeout_ms: Millis,
    pub is_held: bool,
    pub is_paused: bool,
    pub spectator_delay_ms: Millis,
    /// In a tournament, the only accounts besides the players that may join, chat and watch without the delay.
    pub staff_player_ids: Vec<PlayerId>,
}

/// Identifies one attempt at a tournament's set. A ranked match uses the default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SetAttempt {
    pub set_id: u32,
    pub attempt: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MatchSide {
    pub name: String,
    pub player: Option<PlayerId>,
    /// Whether a hosted bot will take this seat.
    pub is_bot: bool,
    /// Games already won, if the set is being resumed.
    pub wins: u8,
}

impl ScheduledMatch {
    pub(super) fn check_admission(&self, identity: &Identity) -> Result<(), ApiError> {
        if self.purpose == ScheduledPurpose::Ranked
            || identity.player.is_some_and(|player| self.staff_player_ids.contains(&player))
        {
            return Ok(());
        }
        Err(WatchOnly
            .with_message("This room is for its players and the staff. Open its watch link instead."))
    }
}

pub struct ScheduledMode {
    pub scheduled_match: ScheduledMatch,
    /// In the order of `scheduled_match.sides`.
    pub member_ids: [MemberId; 2],
    pub ready_deadline: Option<Millis>,
    /// The result of a set that never started.
    pub walkover: Option<SetResult>,
}

impl ScheduledMode {
    /// Reserves a seat in `state` for each side.
    pub fn new(now: Millis, scheduled_match: ScheduledMatch, state: &mut RoomState) -> Self {
        let member_ids = scheduled_match.sides.each_ref().map(|side| {
            let identity = Identity { player: side.player, name: side.name.clone(), is_muted: false };
            state.reserve_seat(now, identity, side.is_bot)
        });
        Self { scheduled_match, member_ids, ready_deadline: None, walkover: None }
    }

    pub fn to_info(&self) -> ScheduledInfo {
        let ScheduledMatch { ref purpose, is_held, is_paused, .. } = self.scheduled_match;
        ScheduledInfo { purpose: purpose.clone(), ready_deadline_ms: self.ready_deadline, is_held, is_paused }
    }

    /// Replaces the match with `updated`, and disconnects every member that it no longer admits.
    pub fn update_match(&mut self, now: Millis, updated: ScheduledMatch, state: &mut RoomState) {
        for (member_id, side) in self.member_ids.into_iter().zip(&updated.sides) {
            let Identity { player, is_muted, .. } = state.members.get_mut(member_id).identity;
            if player != side.player {
                let reason = Removed.with_message("This place now belongs to someone else.");
                state.disconnect_member(now, member_id, reason);
            }
            state
                .members
                .set_identity(member_id, Identity { player: side.player, name: side.name.clone(), is_muted });
        }
        let spectators = state.members.iter().filter(|member| !member.is_reserved);
        let rejected: Vec<_> = spectators
            .filter_map(|member| Some((member.public.id, updated.check_admission(&member.identity).err()?)))
            .collect();
        for (member_id, error) in rejected {
            state.disconnect_member(now, member_id, error);
            state.members.remove_member(member_id);
        }
        self.scheduled_match = updated;
        state.mark_changed();
    }

    pub fn run_transitions(&mut self, now: Millis, state: &mut RoomState) {
        match state.compute_status(self.walkover) {
            RoomStatus::Waiting => self.start_set_or_award_walkover(now, state),
            RoomStatus::Playing => {}
            RoomStatus::Finished => disconnect_hosted_bots(now, state),
        }
    }

    /// Does neither while a player is not ready and the ready deadline has not passed.
    fn start_set_or_award_walkover(&mut self, now: Millis, state: &mut RoomState) {
        let scheduled_match = &self.scheduled_match;
        if scheduled_match.is_held || scheduled_match.is_paused {
            self.ready_deadline = None;
            return;
        }
        let has_expired = *self.ready_deadline.get_or_insert(now + scheduled_match.ready_timeout_ms) <= now;
        // Ranked players confirmed in the queue, so connecting makes them ready.
        let ready_flags = self.member_ids.map(|id| {
            let member = &mut state.members.get_mut(id).public;
            member.ready |= member.connected && scheduled_match.purpose == ScheduledPurpose::Ranked;
            member.ready
        });
        let are_connected = self.member_ids.iter().all(|&id| state.members.get_mut(id).public.connected);
        if ready_flags == [true, true] && (are_connected || has_expired) {
            state.emit_event(RoomEvent::SetStarted);
            state.start_set(now, &scheduled_match.sides.each_ref().map(|side| side.wins), None);
        } else if has_expired {
            let (winner, end) = (ready_flags.iter().position(|&is_ready| is_ready), SetEnd::NoShow);
            self.walkover = Some(SetResult { winner: winner.map(|index| self.member_ids[index]), end });
            let outcome = SetOutcome { winner, end, unranked: Some(UnrankedReason::NoPlay) };
            state.emit_event(RoomEvent::Concluded { game: None, outcome: Some(outcome) });
            disconnect_hosted_bots(now, state);
        } else {
            return;
        }
        self.ready_deadline = None;
        state.mark_changed();
    }

    pub fn postpone_ready_deadline(
        &mut self,
        state: &mut RoomState,
        postpone: impl FnOnce(Millis, Millis) -> Millis,
    ) {
        if let Some(deadline) = &mut self.ready_deadline {
            let postponed = postpone(*deadline, self.scheduled_match.ready_timeout_ms);
            if std::mem::replace(deadline, postponed) != postponed {
                state.mark_changed();
            }
        }
    }
}

fn disconnect_hosted_bots(now: Millis, state: &mut RoomState) {
    let bots = state.members.iter().filter(|member| member.is_hosted_bot() && member.connection().is_some());
    for member_id in bots.map(|member| member.public.id).collect::<Vec<_>>() {
        state.disconnect_member(now, member_id, Removed.with_message("The set is over."));
    }
}
