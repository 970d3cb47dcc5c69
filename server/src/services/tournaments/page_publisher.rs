//! Holds the latest page for the staff and for the public, and pushes its changes to subscribers.

use std::sync::Arc;
use std::time::Duration;

use downstack_protocol::http::PlayerId;
use downstack_tournaments::{PageChanges, StateVersion, TournamentPage};
use serde::Serialize;

use super::page_snapshot::PageSnapshot;
use super::runner::TournamentRunner;
use crate::error::ServiceResult;
use crate::platform::blocking::run_blocking;
use crate::platform::framing::append_json_frame;
use crate::platform::outbox::Outbox;
use crate::platform::tokens;
use crate::store::{BatchNumber, DURABILITY_TIMEOUT, WriteQueue};

/// Above this size subscribers fetch the page instead, which is shared and compressed rather than copied for each.
const MAX_UPDATE_BYTES: usize = 128 * 1024;

/// What the publisher needs from one version of the state.
pub(super) struct PageSource {
    staff_page: TournamentPage,
    /// `None` if nothing is delayed.
    public_page: Option<TournamentPage>,
    staff_player_ids: Vec<PlayerId>,
    version: StateVersion,
    batch_number: BatchNumber,
}

impl PageSource {
    pub fn from_runner(TournamentRunner { state, last_batch_number, .. }: &TournamentRunner) -> Self {
        let (staff_page, public_page) = state.build_pages();
        let staff_player_ids = state.live().list_staff().iter().map(|member| member.player).collect();
        Self {
            staff_page,
            public_page,
            staff_player_ids,
            version: state.version(),
            batch_number: *last_batch_number,
        }
    }
}

/// With `None`, it tells the client to fetch the page.
#[derive(Serialize)]
struct Update {
    tournament: Option<PageChanges>,
}

fn encode_update(changes: Option<PageChanges>) -> Vec<u8> {
    let mut frame = Vec::new();
    append_json_frame(&Update { tournament: changes }, &mut frame);
    frame
}

#[derive(Clone)]
struct AudienceSnapshot {
    snapshot: Arc<PageSnapshot>,
    /// The previous version, and the frame that updates it to this one.
    update: Option<(String, Arc<Vec<u8>>)>,
}

impl AudienceSnapshot {
    /// An unchanged page is not republished, because the timing would reveal delayed results.
    fn from_previous(previous: Option<Self>, snapshot: Arc<PageSnapshot>) -> Self {
        let Some(previous) = previous else { return Self { snapshot, update: None } };
        let (old, new) = (&previous.snapshot.page, &snapshot.page);
        if (&old.view, &old.rooms, old.is_provisional) == (&new.view, &new.rooms, new.is_provisional) {
            return previous;
        }
        let frame = encode_update(Some(new.compute_changes_since(old)));
        Self {
            update: (frame.len() <= MAX_UPDATE_BYTES).then(|| (old.version.clone(), Arc::new(frame))),
            snapshot,
        }
    }
}

struct Subscriber {
    outbox: Arc<Outbox>,
    player: Option<PlayerId>,
    /// The version that it was last sent, and whether that was the staff's.
    last_sent: Option<(String, bool)>,
}

#[derive(Default)]
pub(super) struct PagePublisher {
    /// The public's and the staff's.
    audiences: Option<[AudienceSnapshot; 2]>,
    staff_player_ids: Vec<PlayerId>,
    version: Option<StateVersion>,
    is_provisional: bool,
    /// The pages are durable once this batch is.
    pub batch_number: BatchNumber,
    /// The latest refresh that has completed.
    pub refresh_number: u64,
    subscribers: Vec<Subscriber>,
}

impl PagePublisher {
    /// The version of the state that needs no republishing.
    pub fn final_version(&self) -> Option<StateVersion> {
        self.version.filter(|_| !self.is_provisional)
    }

    pub fn get_snapshot(&self, viewer: Option<PlayerId>) -> Arc<PageSnapshot> {
        let is_staff = viewer.is_some_and(|player| self.staff_player_ids.contains(&player));
        Arc::clone(
            &self.audiences.as_ref().expect("it is read after a refresh")[usize::from(is_staff)].snapshot,
        )
    }

    pub async fn publish_pages(&mut self, source: PageSource, write_queue: &WriteQueue) -> ServiceResult<()> {
        let PageSource { staff_page, public_page, staff_player_ids, version, batch_number } = source;
        let timeout = if self.is_provisional { Duration::ZERO } else { DURABILITY_TIMEOUT };
        let is_provisional = !write_queue.wait_until_durable(batch_number, timeout).await;
        let [old_public, old_staff] =
            self.audiences.clone().map_or([None, None], |audiences| audiences.map(Some));
        let build_audiences = move || {
            let create_snapshot = |page| {
                Arc::new(PageSnapshot::new(TournamentPage {
                    version: tokens::generate_id(),
                    is_provisional,
                    ..page
                }))
            };
            let staff = create_snapshot(staff_page);
            let public = public_page.map_or_else(|| Arc::clone(&staff), create_snapshot);
            [
                AudienceSnapshot::from_previous(old_public, public),
                AudienceSnapshot::from_previous(old_staff, staff),
            ]
        };
        self.audiences = Some(run_blocking(build_audiences).await?);
        (self.staff_player_ids, self.version) = (staff_player_ids, Some(version));
        (self.batch_number, self.is_provisional) = (batch_number, is_provisional);
        Ok(())
    }

    pub fn notify_subscribers(&mut self) {
        let (Some(audiences), fetch_frame) = (&self.audiences, encode_update(None)) else { return };
        self.subscribers.retain(|subscriber| !subscriber.outbox.is_closed());
        for subscriber in self.subscribers.iter_mut().filter(|subscriber| !subscriber.outbox.is_congested()) {
            let is_staff = subscriber.player.is_some_and(|player| self.staff_player_ids.contains(&player));
            let audience = &audiences[usize::from(is_staff)];
            let latest = (audience.snapshot.page.version.clone(), is_staff);
            match (subscriber.last_sent.replace(latest.clone()), &audience.update) {
                (Some(last_sent), _) if last_sent == latest => {}
                (Some((version, was_staff)), Some((base_version, frame)))
                    if (&version, was_staff) == (base_version, is_staff) =>
                {
                    subscriber.outbox.send_frames(frame)
                }
                _ => subscriber.outbox.send_frames(&fetch_frame),
            }
        }
    }

    pub fn add_subscriber(&mut self, outbox: Arc<Outbox>, player: Option<PlayerId>) {
        let is_same_socket = |subscriber: &&mut Subscriber| Arc::ptr_eq(&subscriber.outbox, &outbox);
        match player.and_then(|_| self.subscribers.iter_mut().rfind(is_same_socket)) {
            Some(subscriber) => subscriber.player = player,
            None => self.subscribers.push(Subscriber { outbox, player, last_sent: None }),
        }
    }
}
