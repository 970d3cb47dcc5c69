//! The ranked queues, and the rooms that they open.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use downstack_engine::Ruleset;
use downstack_protocol::http::{Account, GameKind, PlayerId, RANKED_RULESETS};
use downstack_protocol::{
    ApiError, ErrorCode, Millis, QueueStatus, RoomSettings, ScheduledPurpose, ServerMessage, SetEnd,
};
use downstack_rooms::matchmaking::{MatchmakingQueue, QueueOutput, QueuedPlayer};
use downstack_rooms::room::{ConnectionId, MatchSide, Room, RoomEvent, ScheduledMatch};
use parking_lot::Mutex;

use super::cluster_handle::{ClusterEvent, ClusterHandle};
use super::database::flush_and_get_store;
use super::match_notifications::MatchNotifier;
use super::quotas::Owner;
use super::rooms::{ResultHandler, RoomRegistry};
use crate::error::ServiceResult;
use crate::platform::clock::get_unix_time_ms;
use crate::platform::outbox::{CLOSE_NORMAL, Outbox};
use crate::platform::tokens;
use crate::store::{GameRecord, RatedSet, Record};

const JOIN_TIMEOUT_MS: Millis = 30_000;
const TIMER_INTERVAL: Duration = Duration::from_secs(1);

type Outboxes = HashMap<ConnectionId, Arc<Outbox>>;

#[derive(Default)]
struct QueueState {
    queue: MatchmakingQueue,
    outboxes: Outboxes,
    seen_stalled_ms: Millis,
}

pub struct Matchmaker {
    /// In the order of `RANKED_RULESETS`.
    queues: [Mutex<QueueState>; RANKED_RULESETS.len()],
    registry: Arc<RoomRegistry>,
    notifier: Arc<MatchNotifier>,
    cluster: ClusterHandle,
}

/// Identifies the queue of one ranked ruleset.
#[derive(Clone, Copy)]
pub struct QueueId(usize);

impl QueueId {
    pub fn from_ruleset(ruleset: Ruleset) -> Result<Self, ApiError> {
        let index = RANKED_RULESETS.iter().position(|&ranked| ranked == ruleset);
        index.map(Self).ok_or_else(|| {
            ErrorCode::NotFound.with_message("There are ranked queues for modern and classic.")
        })
    }

    fn list_all() -> impl Iterator<Item = Self> {
        (0..RANKED_RULESETS.len()).map(Self)
    }

    fn ruleset(self) -> Ruleset {
        RANKED_RULESETS[self.0]
    }
}

impl Matchmaker {
    pub fn new(registry: Arc<RoomRegistry>, notifier: Arc<MatchNotifier>, cluster: ClusterHandle) -> Self {
        Self { queues: Default::default(), registry, notifier, cluster }
    }

    pub async fn enqueue_player(
        &self,
        id: QueueId,
        connection: ConnectionId,
        outbox: Arc<Outbox>,
        account: Account,
    ) -> ServiceResult<()> {
        // A player cannot be in two sets at once, so they are sent back to their current one.
        if let Some(pending_match) = self.notifier.list_pending_matches(account.id).await.pop() {
            if pending_match.tournament.is_some() {
                return Err(make_tournament_set_error().into());
            }
            send_and_close(&outbox, Ok(QueueStatus::Matched { code: pending_match.code }));
            return Ok(());
        }
        let store = flush_and_get_store(&self.registry.context.write_queue).await?;
        let rating =
            store.ratings().load_skill(account.id, id.ruleset(), get_unix_time_ms()).await?.0.rating.round()
                as i32;
        self.remove_player(account.id);
        self.update_queue(id, |queue, outboxes, now| {
            outboxes.insert(connection, outbox);
            queue
                .add_player(now, QueuedPlayer { connection, player: account.id, name: account.name, rating });
        });
        // A tournament set may have been scheduled while the rating was read.
        let pending_matches = self.notifier.list_pending_matches(account.id).await;
        if pending_matches.iter().any(|pending_match| pending_match.tournament.is_some()) {
            self.dequeue_scheduled_players_locally(&[account.id]);
        }
        Ok(())
    }

    /// Removes players who have a tournament set to play from the queues, on every node.
    pub fn dequeue_scheduled_players(&self, players: Vec<PlayerId>) {
        if !players.is_empty() {
            self.dequeue_scheduled_players_locally(&players);
            self.cluster.broadcast_event(ClusterEvent::TournamentSetScheduled(players));
        }
    }

    pub fn dequeue_scheduled_players_locally(&self, players: &[PlayerId]) {
        self.update_all_queues(|queue, outboxes, now| {
            for &player in players {
                if let Some(outbox) =
                    queue.find_connection(player).and_then(|connection| outboxes.get(&connection))
                {
                    outbox.send_message(&ServerMessage::Error(make_tournament_set_error()));
                    queue.remove_player(now, player);
                }
            }
        });
    }

    /// Accepts the pending offer if `is_ready`, and otherwise leaves the queue.
    pub fn respond_to_offer(&self, id: QueueId, connection: ConnectionId, is_ready: bool) {
        self.update_queue(id, |queue, _, now| {
            if is_ready { queue.confirm_offer(connection) } else { queue.remove_connection(now, connection) }
        });
    }

    pub fn remove_player(&self, player: PlayerId) {
        self.update_all_queues(|queue, _, now| queue.remove_player(now, player));
    }

    pub async fn run_timer_loop(&self) -> Infallible {
        loop {
            tokio::time::sleep(TIMER_INTERVAL).await;
            self.update_all_queues(|queue, _, now| queue.handle_timeout(now));
        }
    }

    fn update_all_queues(&self, update: impl Fn(&mut MatchmakingQueue, &mut Outboxes, Millis)) {
        QueueId::list_all().for_each(|id| self.update_queue(id, &update));
    }

    fn update_queue(&self, id: QueueId, update: impl FnOnce(&mut MatchmakingQueue, &mut Outboxes, Millis)) {
        let QueueState { queue, outboxes, seen_stalled_ms } = &mut *self.queues[id.0].lock();
        let now = self.registry.context.clock.now();
        let stalled_ms = self.registry.context.disruptions.measure_totals(now).stalled_ms;
        if stalled_ms > *seen_stalled_ms {
            queue.extend_offers(stalled_ms - std::mem::replace(seen_stalled_ms, stalled_ms));
        }
        update(queue, outboxes, now);
        for output in queue.take_outputs() {
            match output {
                QueueOutput::SendStatus(connection, QueueStatus::Dropped) => {
                    if let Some(outbox) = outboxes.remove(&connection) {
                        send_and_close(&outbox, Ok(QueueStatus::Dropped));
                    }
                }
                QueueOutput::SendStatus(connection, status) => {
                    if let Some(outbox) = outboxes.get(&connection) {
                        outbox.send_message(&ServerMessage::Queue(status));
                    }
                }
                QueueOutput::StartMatch(players) => {
                    let status =
                        self.create_room(id.ruleset(), &players).map(|code| QueueStatus::Matched { code });
                    for outbox in players.iter().filter_map(|player| outboxes.remove(&player.connection)) {
                        send_and_close(&outbox, status.clone());
                    }
                }
            }
        }
    }

    fn create_room(&self, ruleset: Ruleset, players: &[QueuedPlayer; 2]) -> Result<String, ApiError> {
        let scheduled_match = ScheduledMatch {
            purpose: ScheduledPurpose::Ranked,
            set_attempt: Default::default(),
            sides: players.clone().map(|queued| MatchSide {
                name: queued.name,
                player: Some(queued.player),
                ..MatchSide::default()
            }),
            ready_timeout_ms: JOIN_TIMEOUT_MS,
            is_held: false,
            is_paused: false,
            spectator_delay_ms: 0,
            staff_player_ids: Vec::new(),
        };
        let settings = RoomSettings::new("Ranked".into(), ruleset);
        let handler = create_ranked_result_handler(
            ruleset,
            players.each_ref().map(|queued| queued.player),
            String::new(),
        );
        let create_room =
            |now, code, seed| Room::new_scheduled(now, code, settings, seed, scheduled_match.clone());
        let room = self.registry.register_room(handler, &Owner::default(), create_room)?;
        self.notifier.update_room_players(&room, None, Some(&scheduled_match));
        Ok(room.code.clone())
    }
}

fn make_tournament_set_error() -> ApiError {
    ErrorCode::SetInProgress.with_message("You have a tournament set to play first.")
}

fn send_and_close(outbox: &Outbox, status: Result<QueueStatus, ApiError>) {
    outbox.send_message(&status.map_or_else(ServerMessage::Error, ServerMessage::Queue));
    outbox.close(CLOSE_NORMAL);
}

/// Stores each game of a ranked set, and its outcome for the ratings.
pub(super) fn create_ranked_result_handler(
    ruleset: Ruleset,
    players: [PlayerId; 2],
    mut last_game_id: String,
) -> ResultHandler {
    Box::new(move |event, mut batch| {
        if let RoomEvent::Concluded { game, outcome } = event {
            let finished_at = get_unix_time_ms();
            if let Some(game) = game {
                last_game_id.clone_from(&game.replay.id);
                batch.push(Record::Game(Arc::new(GameRecord::new(game, GameKind::Ranked, finished_at, 0))));
            }
            if let Some(outcome) =
                outcome.filter(|outcome| outcome.winner.is_some() || outcome.end == SetEnd::RefereeCall)
            {
                batch.push(Record::RatedSet(RatedSet {
                    id: tokens::generate_id(),
                    ruleset,
                    players,
                    winner: outcome.winner,
                    last_game_id: last_game_id.clone(),
                    finished_at,
                    unranked: outcome.unranked,
                }));
            }
        }
        batch.queue();
    })
}
