//! The clock, the random generator and the fault injection of one simulation.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::task::{Context, Poll, Waker};

use downstack::platform::simulation;
use downstack_engine::Random;
use downstack_protocol::Millis;
use tempfile::TempDir;
use tokio::io::DuplexStream;

use super::client::Client;
use super::injector::Injector;
use super::invariants::InvariantChecker;
use super::process::ServerProcess;

const MAX_SIMULATED_MS: Millis = 30 * 60_000;
const SHUTDOWN_TIMEOUT_MS: Millis = 5000;
const SUPERVISED_TASKS: [&str; 4] = ["writer", "journal", "matchmaking", "tournament"];
/// Tables and conditions that pick out some records for the database to reject for the rest of a run.
const REJECTED_RECORDS: [(&str, &str); 3] =
    [("replays", "NEW.game_id < '8'"), ("ratings", "TRUE"), ("tournament_steps", "NEW.number % 3 = 0")];

pub type Counts = BTreeMap<&'static str, u64>;

pub struct Simulation {
    pub random: RefCell<Random>,
    pub process: RefCell<Option<ServerProcess>>,
    /// How many times the server has ended.
    pub restart_count: Cell<u32>,
    pub invariants: InvariantChecker,
    /// The server's ends of silently dropped connections, which it must time out.
    pub orphaned_sockets: RefCell<Vec<DuplexStream>>,
    pub counts: RefCell<Counts>,
    /// A hash of every byte that clients received, and its time.
    pub transcript: RefCell<DefaultHasher>,
    now: Cell<Millis>,
    database: String,
    store_stalled_until: Cell<Millis>,
    /// Without one, nothing can be spilled or quarantined.
    data_directory: Option<TempDir>,
    frozen_until: Cell<Millis>,
    /// Whether any player's own connection has failed, which may incur a penalty.
    pub has_link_fault: Cell<bool>,
    has_injection_ended: Cell<bool>,
}

pub async fn wait_for_next_frame() {
    let mut has_waited = false;
    std::future::poll_fn(|_| {
        if std::mem::replace(&mut has_waited, true) { Poll::Ready(()) } else { Poll::Pending }
    })
    .await
}

impl Simulation {
    pub fn new(seed: u64) -> Self {
        static DATABASES: AtomicU64 = AtomicU64::new(0);
        let database = format!("sqlite:/simulated-{}?vfs=memdb&mode=rwc", DATABASES.fetch_add(1, Relaxed));
        simulation::install_environment(simulation::Environment {
            unix_ms: 1_800_000_000_000,
            random: Random::new(seed.into(), 1),
            injector: None,
        });
        // In memory where possible, since a disk would spend most of the run on syncs.
        let create_directory = || tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir()).unwrap();
        let data_directory = (seed % 5 != 4).then(create_directory);
        Self {
            random: Random::new(seed.into(), 0).into(),
            invariants: InvariantChecker::new(&database),
            process: Some(ServerProcess::start(&database, data_directory.as_ref().map(TempDir::path))).into(),
            restart_count: Cell::new(0),
            orphaned_sockets: RefCell::default(),
            counts: RefCell::default(),
            transcript: RefCell::default(),
            now: Cell::new(0),
            database,
            store_stalled_until: Cell::new(0),
            data_directory,
            frozen_until: Cell::new(0),
            has_link_fault: Cell::new(false),
            has_injection_ended: Cell::new(false),
        }
    }

    pub fn now(&self) -> Millis {
        self.now.get()
    }

    pub fn sample_below(&self, limit: u32) -> u64 {
        self.random.borrow_mut().next_below(limit).into()
    }

    pub fn sample_one_in(&self, odds: u32) -> bool {
        self.sample_below(odds) == 0
    }

    pub fn increment_count(&self, name: &'static str) {
        *self.counts.borrow_mut().entry(name).or_default() += 1;
    }

    pub fn record_transcript(&self, bytes: &[u8]) {
        let mut transcript = self.transcript.borrow_mut();
        self.now().hash(&mut *transcript);
        transcript.write(bytes);
    }

    /// Whether no later crash can revert the responses of run `run_number`.
    pub fn is_final(&self, run_number: u32) -> bool {
        self.has_injection_ended.get() && run_number == self.restart_count.get()
    }

    pub async fn wait_until(&self, is_done: impl Fn() -> bool) {
        while !is_done() {
            wait_for_next_frame().await;
        }
    }

    pub async fn sleep(&self, duration: Millis) {
        let end = self.now() + duration;
        self.wait_until(|| self.now() >= end).await;
    }

    /// Alternates between the clients and the server, in frames of random length, until `scenario` completes.
    pub fn run(&self, scenario: impl Future<Output = ()>) {
        let (mut scenario, mut server_time) = (std::pin::pin!(scenario), self.now());
        while scenario.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending() {
            assert!(self.now() < MAX_SIMULATED_MS, "the scenario did not finish within MAX_SIMULATED_MS");
            let elapsed = 10 + self.sample_below(80);
            self.now.set(self.now() + elapsed);
            simulation::with_environment(|environment| environment.unix_ms += elapsed as i64);
            let max_permit_count =
                if self.now() < self.store_stalled_until.get() { 0 } else { self.sample_below(8) as usize };
            if self.now() >= self.frozen_until.get() {
                let server_elapsed = self.now() - std::mem::replace(&mut server_time, self.now());
                self.process
                    .borrow()
                    .iter()
                    .for_each(|process| process.run(server_elapsed, max_permit_count));
            }
        }
    }

    /// Injects up to five faults, and then stops. `corruption_sql` runs on the database after each crash.
    pub async fn inject_faults(&self, clients: &[Client<'_>], corruption_sql: &str) {
        for _ in 0..1 + self.sample_below(5) {
            self.sleep(self.sample_below(6000)).await;
            let target = &clients[self.sample_below(clients.len() as u32) as usize];
            let kind = self.sample_below(15);
            self.has_link_fault.update(|has_fault| has_fault || kind < 3);
            let fault = match kind {
                0 => ("stalled links", target.stalled_until.set(self.now() + self.sample_below(8000))).0,
                1 => ("reset sockets", target.reset_count.update(|count| count + 1)).0,
                2 => ("silent cuts", target.drop_count.update(|count| count + 1)).0,
                3 => {
                    let jump = self.sample_below(120_000) as i64 - 60_000;
                    simulation::with_environment(|environment| environment.unix_ms += jump);
                    "wall clock steps"
                }
                4..=6 => self.inject_database_fault(corruption_sql).await,
                7 | 8 => {
                    let max_duration = if self.sample_one_in(2) { 3000 } else { 40_000 };
                    self.freeze(self.sample_below(max_duration)).await;
                    "process freezes"
                }
                9 => {
                    (
                        "silent database connections",
                        self.get_injector().schedule_silence(self.sample_below(40)),
                    )
                        .0
                }
                10 if self.data_directory.is_some() => {
                    let (table, condition) = self.random.borrow_mut().choose_item(&REJECTED_RECORDS);
                    self.add_trigger("permanent_fault", table, condition).await;
                    "permanently failing records"
                }
                11 => {
                    let task_name = self.random.borrow_mut().choose_item(&SUPERVISED_TASKS);
                    ("task panics", self.get_injector().request_panic(task_name)).0
                }
                _ => self.restart(corruption_sql).await,
            };
            self.increment_count(fault);
        }
        self.has_injection_ended.set(true);
    }

    async fn inject_database_fault(&self, corruption_sql: &str) -> &'static str {
        let table = self.random.borrow_mut().choose_item(&[
            "journal",
            "replays",
            "ratings",
            "tournament_steps",
            "sessions",
        ]);
        let duration = self.sample_below(7000);
        let fault = match self.sample_below(3) {
            0 => ("stalled stores", self.store_stalled_until.set(self.now() + duration)).0,
            1 => ("full disks", self.get_injector().set_disk_full(true)).0,
            _ => {
                self.add_trigger("fault", table, "TRUE").await;
                "writes that fail partway"
            }
        };
        self.sleep(duration).await;
        if self.sample_one_in(3) {
            self.increment_count(self.restart(corruption_sql).await);
        } else {
            self.get_injector().set_disk_full(false);
            self.run_sql("DROP TRIGGER IF EXISTS fault").await;
        }
        fault
    }

    pub fn get_injector(&self) -> Arc<Injector> {
        Arc::clone(&self.process.borrow().as_ref().unwrap().injector)
    }

    /// The server does not run for `duration`, and then sees its clock jump.
    pub async fn freeze(&self, duration: Millis) {
        self.frozen_until.set(self.now() + duration);
        self.sleep(duration).await;
    }

    async fn run_sql(&self, statements: &str) {
        // A silent connection may hold the write lock.
        self.wait_until(|| !self.get_injector().is_connection_in_use()).await;
        self.invariants.execute_sql(statements);
    }

    async fn add_trigger(&self, name: &str, table: &str, condition: &str) {
        let action = "BEGIN SELECT RAISE(FAIL, 'injected fault'); END";
        self.run_sql(&format!(
            "CREATE TRIGGER IF NOT EXISTS {name} BEFORE INSERT ON {table} WHEN {condition} {action}"
        ))
        .await;
    }

    pub fn start_server(&self) {
        let data_directory = self.data_directory.as_ref().map(TempDir::path);
        *self.process.borrow_mut() = Some(ServerProcess::start(&self.database, data_directory));
    }

    /// Stops the server, and runs it once more on a healthy database, where it must store what it had spilled or quarantined.
    pub async fn shut_down(&self) {
        self.get_injector().schedule_silence(u64::MAX);
        self.wait_until(|| !self.get_injector().is_connection_in_use()).await;
        self.sleep(2000).await;
        assert!(self.stop_server(false).await, "a healthy server left writes unstored");
        self.invariants.execute_sql("DROP TRIGGER IF EXISTS permanent_fault");
        self.start_server();
        assert!(self.stop_server(false).await, "a healthy server left writes unstored");
    }

    async fn restart(&self, corruption_sql: &str) -> &'static str {
        let is_crash = !self.sample_one_in(4);
        self.stop_server(is_crash).await;
        self.invariants.execute_sql("DROP TRIGGER IF EXISTS fault");
        self.invariants.execute_sql(corruption_sql);
        self.sleep(self.sample_below(1500)).await;
        // Further downtime is skipped, because nothing runs during it.
        let downtime_ms = self.sample_below(3_600_000) as i64;
        simulation::with_environment(|environment| environment.unix_ms += downtime_ms);
        self.start_server();
        if is_crash { "crashes" } else { "graceful stops" }
    }

    /// Returns whether everything was stored.
    pub async fn stop_server(&self, is_crash: bool) -> bool {
        let (requested_at, mut exit) = (self.now(), is_crash.then_some(false));
        while exit.is_none() {
            assert!(self.now() < requested_at + SHUTDOWN_TIMEOUT_MS, "the server took too long to stop");
            self.process.borrow_mut().as_mut().unwrap().request_shutdown();
            wait_for_next_frame().await;
            exit = self.process.borrow_mut().as_mut().unwrap().poll_exit();
        }
        self.process.take();
        self.invariants
            .check_stored_games(self.restart_count.replace(self.restart_count.get() + 1), exit == Some(true));
        exit == Some(true)
    }
}
