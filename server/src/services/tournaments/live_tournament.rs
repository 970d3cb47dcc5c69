//! A loaded tournament and its task. Rooms and requests submit jobs, which the task runs in order on the blocking pool.

use std::convert::Infallible;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::Duration;

use downstack_protocol::ErrorCode;
use downstack_protocol::http::PlayerId;
use downstack_tournaments::{CommandEffects, Input, StateVersion, Tournament};
use parking_lot::Mutex;
use tokio::sync::{Notify, oneshot};
use tokio::time::{Instant, sleep, timeout};

use super::page_publisher::{PagePublisher, PageSource};
use super::page_snapshot::PageSnapshot;
use super::runner::TournamentRunner;
use crate::error::{ServiceError, ServiceResult};
use crate::platform::blocking::run_blocking;
use crate::platform::outbox::Outbox;
use crate::services::rooms::ResultHandler;
use crate::store::{DURABILITY_TIMEOUT, WriteQueue};

/// A periodic tick finds rooms that could not be opened, or have closed by themselves.
const TICK_INTERVAL_MS: i64 = 2000;
const MIN_REFRESH_INTERVAL: Duration = Duration::from_millis(50);
const MAX_REFRESH_INTERVAL: Duration = Duration::from_secs(1);
const IDLE_TIMEOUT: Duration = Duration::from_secs(600);

type Job = Box<dyn FnOnce(&mut TournamentRunner) + Send>;

pub struct LiveTournament {
    pub id: String,
    write_queue: Arc<WriteQueue>,
    /// Bounded by the limits on rooms and connections, each of which has few jobs pending.
    jobs: Mutex<Vec<Job>>,
    has_jobs: Notify,
    runner: Mutex<TournamentRunner>,
    needs_refresh: Notify,
    started_refresh_count: AtomicU64,
    publisher: tokio::sync::Mutex<PagePublisher>,
}

impl LiveTournament {
    /// Calls `initialize` before any job can run.
    pub(super) fn new(runner: TournamentRunner, initialize: impl FnOnce(&mut TournamentRunner)) -> Arc<Self> {
        let tournament = Arc::new_cyclic(|weak_self| Self {
            id: runner.metadata.id.clone(),
            write_queue: Arc::clone(&runner.registry.context.write_queue),
            jobs: Mutex::default(),
            has_jobs: Notify::new(),
            runner: Mutex::new(TournamentRunner { tournament: weak_self.clone(), ..runner }),
            needs_refresh: Notify::new(),
            started_refresh_count: 0.into(),
            publisher: Default::default(),
        });
        initialize(&mut tournament.runner.lock());
        tournament
    }

    /// Never blocks, so a room may call it while locked.
    pub(super) fn submit_job(&self, job: impl FnOnce(&mut TournamentRunner) + Send + 'static) {
        self.jobs.lock().push(Box::new(job));
        self.has_jobs.notify_one();
    }

    pub(super) async fn run_job<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut TournamentRunner) -> T + Send + 'static,
    ) -> ServiceResult<T> {
        let (sender, receiver) = oneshot::channel();
        self.submit_job(move |runner| _ = sender.send(job(runner)));
        receiver.await.map_err(|_| ServiceError::TournamentJob)
    }

    /// `read` sees the live state, which is secret during a broadcast delay.
    pub(super) async fn read<T: Send + 'static>(
        &self,
        read: impl FnOnce(&Tournament) -> T + Send + 'static,
    ) -> ServiceResult<T> {
        self.run_job(move |runner| read(runner.state.live())).await
    }

    /// Handles a client's input, and returns the response if it is a command.
    pub(super) async fn handle_input(&self, input: Input) -> ServiceResult<Option<CommandEffects>> {
        self.write_queue.check_capacity()?;
        let job = move |runner: &mut TournamentRunner| {
            if runner.registry.context.write_queue.is_closed() {
                return Err(ErrorCode::Unavailable.with_message("The server is restarting."));
            }
            runner.handle_input(input)
        };
        Ok(self.run_job(job).await??)
    }

    pub fn create_qualifier_handler(self: Arc<Self>, player: PlayerId) -> ResultHandler {
        Box::new(move |event, batch| {
            self.submit_job(move |runner| runner.handle_qualifier_event(player, event, batch))
        })
    }

    /// Returns the page as `viewer` may see it, including every change made before this call.
    pub async fn get_page(&self, viewer: Option<PlayerId>) -> ServiceResult<Arc<PageSnapshot>> {
        Ok(self.refresh_pages().await?.get_snapshot(viewer))
    }

    /// Like [`Self::get_page`], but fails unless the page is durable, because an export cannot be marked provisional.
    pub(super) async fn get_durable_page(
        &self,
        viewer: Option<PlayerId>,
    ) -> ServiceResult<Arc<PageSnapshot>> {
        let publisher = self.refresh_pages().await?;
        let (snapshot, batch_number) = (publisher.get_snapshot(viewer), publisher.batch_number);
        drop(publisher);
        if !self.write_queue.wait_until_durable(batch_number, DURABILITY_TIMEOUT).await {
            let message =
                "The latest results are provisional until the server has stored them. Try again shortly.";
            return Err(ErrorCode::Unavailable.with_message(message).into());
        }
        Ok(snapshot)
    }

    /// Adds a subscriber, or sets the `player` of an existing one.
    pub async fn subscribe(&self, outbox: Arc<Outbox>, player: Option<PlayerId>) {
        self.publisher.lock().await.add_subscriber(outbox, player);
        self.needs_refresh.notify_one();
    }

    async fn refresh_pages(&self) -> ServiceResult<tokio::sync::MutexGuard<'_, PagePublisher>> {
        let previous_refresh_number = self.started_refresh_count.load(SeqCst);
        let mut publisher = self.publisher.lock().await;
        // Concurrent callers share any refresh that started after they did.
        if publisher.refresh_number <= previous_refresh_number {
            let refresh_number = self.started_refresh_count.fetch_add(1, SeqCst) + 1;
            let published_version = publisher.final_version();
            let source = self.run_job(move |runner| {
                runner.handle_tick();
                (Some(runner.state.version()) != published_version).then(|| PageSource::from_runner(runner))
            });
            if let Some(source) = source.await? {
                publisher.publish_pages(source, &self.write_queue).await?;
            }
            publisher.notify_subscribers();
            publisher.refresh_number = refresh_number;
        }
        Ok(publisher)
    }

    pub(super) async fn run_job_loop(self: &Arc<Self>) -> Infallible {
        loop {
            self.has_jobs.notified().await;
            let (tournament, span) = (Arc::clone(self), tracing::Span::current());
            _ = run_blocking(move || span.in_scope(|| tournament.run_pending_jobs())).await;
        }
    }

    fn run_pending_jobs(&self) {
        let runner = &mut *self.runner.lock();
        let (jobs, old_batch_number) = (std::mem::take(&mut *self.jobs.lock()), runner.last_batch_number);
        for job in jobs {
            if catch_unwind(AssertUnwindSafe(|| job(runner))).is_err() {
                tracing::error!("a tournament job panicked");
            }
        }
        if runner.last_batch_number != old_batch_number {
            self.needs_refresh.notify_one();
        }
    }

    /// Reconciles the rooms and publishes the pages after each change. Returns the state's version once the
    /// tournament has been idle for `IDLE_TIMEOUT`.
    pub(super) async fn refresh_until_idle(&self) -> StateVersion {
        let mut active_at = Instant::now();
        loop {
            let start_time = Instant::now();
            if let Err(error) = self.refresh_pages().await {
                tracing::error!(%error, "could not refresh a tournament's pages");
            }
            // A large tournament is refreshed less often, so that it uses at most a fifth of a core.
            sleep((start_time.elapsed() * 4).clamp(MIN_REFRESH_INTERVAL, MAX_REFRESH_INTERVAL)).await;
            let status = self.run_job(|runner| {
                (runner.state.next_publication_time(), runner.state.is_running(), runner.state.version())
            });
            let Ok((publish_at, is_running, version)) = status.await else { continue };
            let wait_ms = publish_at.map_or(TICK_INTERVAL_MS, |time| {
                (time - self.write_queue.clock.now()).clamp(0, TICK_INTERVAL_MS)
            });
            let has_changed =
                timeout(Duration::from_millis(wait_ms as u64), self.needs_refresh.notified()).await.is_ok();
            if has_changed || publish_at.is_some() || is_running {
                active_at = Instant::now();
            } else if active_at.elapsed() > IDLE_TIMEOUT {
                return version;
            }
        }
    }

    /// Whether no job is pending or running, and the state is still at `version`.
    pub(super) fn is_unchanged(&self, version: StateVersion) -> bool {
        self.runner
            .try_lock()
            .is_some_and(|runner| runner.state.version() == version && self.jobs.lock().is_empty())
    }
}
