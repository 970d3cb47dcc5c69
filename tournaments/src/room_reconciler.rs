//! Decides which rooms to open, update and close, so that each scheduled set has exactly one.

use std::collections::BTreeMap;

use downstack_protocol::Millis;

use crate::{PlayerId, ScheduledSet, SetId, SetRoom, SetStatus, SetView, Tournament};

/// A set's id and attempt number.
pub type SetAttempt = (SetId, u32);

/// The desired state of one set's room.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RoomPlan {
    pub set: ScheduledSet,
    pub ready_ms: Millis,
    pub delay_ms: Millis,
    pub staff_player_ids: Vec<PlayerId>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum RoomAction {
    /// Repeated at each reconciliation until the room is reported open.
    Open(RoomPlan),
    Update(RoomPlan),
    Close(SetAttempt),
}

struct OpenRoom {
    /// Fixed for the life of the room.
    delay_ms: Millis,
    /// `None` until the first update.
    plan: Option<RoomPlan>,
}

#[derive(Default)]
pub(crate) struct RoomReconciler {
    open_rooms: BTreeMap<SetAttempt, OpenRoom>,
    /// Retained after a room has closed, because a delayed page may still show its set.
    room_codes: BTreeMap<SetAttempt, String>,
    pub opened_room_count: u64,
    /// False from any change until a reconciliation finds no room missing.
    pub is_reconciled: bool,
}

impl RoomPlan {
    pub fn set_attempt(&self) -> SetAttempt {
        (self.set.set, self.set.attempt)
    }
}

impl RoomReconciler {
    pub fn add_room(&mut self, set_attempt: SetAttempt, code: String, delay_ms: Millis) {
        self.open_rooms.insert(set_attempt, OpenRoom { delay_ms, plan: None });
        self.room_codes.insert(set_attempt, code);
        self.opened_room_count += 1;
        self.is_reconciled = false;
    }

    pub fn remove_room(&mut self, set_attempt: SetAttempt) {
        self.open_rooms.remove(&set_attempt);
        self.is_reconciled = false;
    }

    pub fn reconcile_rooms(&mut self, tournament: &Tournament) -> Vec<RoomAction> {
        if self.is_reconciled {
            return Vec::new();
        }
        let (plans, mut actions) = (plan_rooms(tournament), Vec::new());
        self.open_rooms.retain(|&set_attempt, room| {
            let Some(plan) = plans.get(&set_attempt).filter(|plan| plan.delay_ms == room.delay_ms) else {
                actions.push(RoomAction::Close(set_attempt));
                return false;
            };
            if room.plan.as_ref() != Some(plan) {
                actions.push(RoomAction::Update(room.plan.insert(plan.clone()).clone()));
            }
            true
        });
        let action_count = actions.len();
        let is_missing =
            |plan: &RoomPlan| !plan.set.needs_referee && !self.open_rooms.contains_key(&plan.set_attempt());
        actions.extend(plans.into_values().filter(is_missing).map(RoomAction::Open));
        self.is_reconciled = actions.len() == action_count;
        actions
    }

    pub fn find_room(&self, set: &SetView) -> Option<SetRoom> {
        let code = self.room_codes.get(&(set.id, set.attempt))?;
        matches!(set.status, SetStatus::Ready | SetStatus::Playing)
            .then(|| SetRoom { set: set.id, code: code.clone() })
    }
}

fn plan_rooms(tournament: &Tournament) -> BTreeMap<SetAttempt, RoomPlan> {
    let settings = tournament.settings();
    let plan_room = |set| RoomPlan {
        set,
        ready_ms: Millis::from(settings.ready_seconds) * 1000,
        delay_ms: Millis::from(settings.delay_seconds) * 1000,
        staff_player_ids: tournament.staff.keys().copied().collect(),
    };
    tournament
        .list_scheduled_sets()
        .into_iter()
        .map(plan_room)
        .map(|plan| (plan.set_attempt(), plan))
        .collect()
}
