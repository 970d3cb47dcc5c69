//! Builds the services, and runs the server's tasks.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::Arc;

use downstack_rooms::room::RoomSnapshot;
use tokio::task::JoinSet;

use crate::cluster::{Cluster, NodeError, NodeResources};
use crate::config::Config;
use crate::http::listener::{ListenerKind, run_accept_loop};
use crate::http::{self, Forwarder};
use crate::platform::clock::MonotonicClock;
use crate::platform::transport::Listener;
use crate::services::AppState;
use crate::services::accounts::{AccountService, Authenticator, ModerationService, PlayerEvents};
use crate::services::challenges::ChallengeService;
use crate::services::cluster_handle::ClusterHandle;
use crate::services::disruptions::Disruptions;
use crate::services::games::GameService;
use crate::services::load::LoadMonitor;
use crate::services::match_notifications::MatchNotifier;
use crate::services::matchmaking::Matchmaker;
use crate::services::policy::PolicyService;
use crate::services::rate_limits::AdmissionControl;
use crate::services::recovery::RoomRecovery;
use crate::services::rooms::{Journal, JournalWriter, RoomContext, RoomRegistry, RoomService};
use crate::services::tournaments::{TournamentRegistry, TournamentService, WebhookSender};
use crate::store::{StoreError, WriteQueue};
use crate::{metrics, ws};

#[derive(Debug, thiserror::Error)]
pub enum ServeError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("cannot start the bot threads: {0}")]
    BotThreads(#[from] std::io::Error),
    #[error(transparent)]
    Node(#[from] NodeError),
    #[error("a cluster task failed: {0}")]
    Task(#[from] tokio::task::JoinError),
}

/// Recovers the journalled rooms, then serves until `shutdown` completes.
/// On return, `write_queue` is closed and holds every pending write.
pub async fn serve(
    listener: impl Listener,
    config: Config,
    write_queue: Arc<WriteQueue>,
    shutdown: impl Future<Output = ()>,
) -> Result<(), ServeError> {
    serve_node(listener, config, write_queue, None, shutdown).await
}

/// Like [`serve`], as one node of a cluster if `node` is given.
pub async fn serve_node(
    listener: impl Listener,
    config: Config,
    write_queue: Arc<WriteQueue>,
    node: Option<(Arc<Cluster>, NodeResources)>,
    shutdown: impl Future<Output = ()>,
) -> Result<(), ServeError> {
    let cluster = node.as_ref().map(|(cluster, _)| Arc::clone(cluster));
    let handle = cluster.clone().map_or(ClusterHandle::SingleNode, |cluster| ClusterHandle::Node(cluster));
    let (state, snapshots) = create_state(&config, &write_queue, &handle).await?;
    let journal_writer = Arc::new(JournalWriter::new(Arc::clone(&state.room_registry), handle));
    let forwarder = Forwarder::new(Arc::clone(&state), cluster);
    let socket_routes = ws::create_routes(forwarder.clone(), config.open_sockets, config.ping_interval);
    let router = http::create_router(&forwarder, socket_routes);

    let mut tasks = SupervisedTasks { tasks: JoinSet::new(), write_queue: Arc::clone(&write_queue) };
    let mut node_tasks = JoinSet::new();
    tasks
        .spawn("heartbeat", Arc::clone(&state), async |state| state.room_registry.run_heartbeat_loop().await);
    match node {
        Some((cluster, NodeResources { lock_connection, listener })) => {
            node_tasks = cluster.start(&state, lock_connection).await?;
            let admission = Arc::clone(&state.admission);
            let accept_loop = run_accept_loop(listener, router.clone(), admission, ListenerKind::Nodes, None);
            node_tasks.spawn(async { match accept_loop.await {} });
            Cluster::wait_until_discovered().await;
        }
        None => state.recovery.recover_rooms(snapshots).await,
    }
    let webhooks = WebhookSender::new(Arc::clone(&write_queue), config.webhook_origins);
    tasks.spawn("journal", Arc::clone(&journal_writer), async |writer| writer.run_write_loop().await);
    tasks.spawn("matchmaking", Arc::clone(&state), async |state| state.matchmaker.run_timer_loop().await);
    tasks.spawn("webhooks", Arc::new(webhooks), WebhookSender::run_delivery_loop);
    tasks.spawn("relabeling", Arc::clone(&state), async |state| state.accounts.run_relabel_loop().await);
    if let Some(listener) = config.metrics {
        tasks.spawn("metrics", Arc::clone(&state), move |state| metrics::serve(Arc::clone(&listener), state));
    }

    let admission = Arc::clone(&state.admission);
    tokio::select! {
        biased;
        Some(error) = node_tasks.join_next() => {
            write_queue.close();
            return Err(error?.into());
        }
        () = shutdown => {}
        never = run_accept_loop(listener, router, admission, ListenerKind::Public, config.tls) => match never {},
    }
    node_tasks.shutdown().await;
    tasks.tasks.shutdown().await;
    write_queue.close();
    journal_writer.write_final_round().await;
    Ok(())
}

/// Also returns the snapshots of the rooms that were open at the last shutdown.
async fn create_state(
    config: &Config,
    write_queue: &Arc<WriteQueue>,
    cluster: &ClusterHandle,
) -> Result<(Arc<AppState>, BTreeMap<String, RoomSnapshot>), ServeError> {
    let (journal, snapshots) = Journal::open(write_queue.clone()).await?;
    let policy = Arc::new(PolicyService::load(write_queue.clone(), cluster.clone()).await?);
    let clock = MonotonicClock::start();
    let admission = Arc::new(AdmissionControl::new(config.limits.clone()));
    let disruptions = Arc::new(Disruptions::new(clock));
    let notifier = Arc::new(MatchNotifier::new(cluster.clone()));
    let context = RoomContext {
        clock,
        write_queue: write_queue.clone(),
        journal,
        disruptions: disruptions.clone(),
        admission: admission.clone(),
        summaries: Default::default(),
    };
    let registry = Arc::new(RoomRegistry::new(context, notifier.clone(), cluster.clone())?);
    let rooms = Arc::new(RoomService::new(registry.clone(), policy.clone(), cluster.clone()));
    let matchmaker = Arc::new(Matchmaker::new(registry.clone(), notifier.clone(), cluster.clone()));
    let authenticator = Arc::new(Authenticator::new(write_queue.clone(), disruptions));
    let player_events = Arc::new(PlayerEvents::new(
        authenticator.clone(),
        registry.clone(),
        matchmaker.clone(),
        cluster.clone(),
    ));
    let accounts = Arc::new(AccountService::new(
        write_queue.clone(),
        clock,
        authenticator.clone(),
        player_events.clone(),
    ));
    let tournaments =
        Arc::new(TournamentRegistry::new(registry.clone(), matchmaker.clone(), cluster.clone()));
    let state = AppState {
        clock,
        invite_origin: config.invite_origin.clone(),
        moderation: ModerationService::new(
            write_queue.clone(),
            accounts.clone(),
            player_events.clone(),
            rooms.clone(),
        ),
        challenges: ChallengeService::new(registry.clone()),
        games: GameService::new(write_queue.clone(), cluster.clone()),
        load: LoadMonitor::new(registry.clone(), tournaments.clone(), cluster.clone()),
        recovery: RoomRecovery::new(registry.clone(), tournaments.clone()),
        tournaments: TournamentService::new(
            tournaments,
            registry.clone(),
            policy.clone(),
            config.webhook_origins.clone(),
        ),
        room_registry: registry,
        admission,
        authenticator,
        accounts,
        player_events,
        policy,
        rooms,
        notifier,
        matchmaker,
    };
    Ok((Arc::new(state), snapshots))
}

struct SupervisedTasks {
    tasks: JoinSet<Infallible>,
    write_queue: Arc<WriteQueue>,
}

impl SupervisedTasks {
    /// Runs `start(service)`, and again after each panic.
    fn spawn<S: Send + Sync + 'static, F: Future<Output = Infallible> + Send>(
        &mut self,
        name: &'static str,
        service: Arc<S>,
        start: impl Fn(Arc<S>) -> F + Send + Sync + 'static,
    ) {
        let supervisor = Arc::clone(&self.write_queue.supervisor);
        self.tasks.spawn(async move { supervisor.run_critical(name, || start(Arc::clone(&service))).await });
    }
}
