//! One run of the real server, on a runtime whose clock and database advance only on request.

use std::io;
use std::net::IpAddr;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use downstack::app::serve;
use downstack::config::Config;
use downstack::platform::simulation;
use downstack::platform::transport::{Listener, Transport};
use downstack::store::{Store, WriteQueue, WriteQueueOptions};
use downstack_protocol::Millis;
use tokio::io::DuplexStream;
use tokio::runtime::{Builder, Runtime};
use tokio::sync::{Notify, mpsc, oneshot};
use tokio::task::JoinHandle;

use super::injector::Injector;

const SOCKET_BUFFER_BYTES: usize = 32 * 1024;

struct ChannelListener(mpsc::UnboundedReceiver<(Transport, IpAddr)>);

impl Listener for ChannelListener {
    async fn accept_connection(&mut self) -> io::Result<(Transport, IpAddr)> {
        Ok(self.0.recv().await.expect("the process outlives its runtime"))
    }
}

pub struct ServerProcess {
    /// Tokio skips a paused clock ahead unless a blocking task is running. That task ends when this is dropped.
    _auto_advance_guard: std::sync::mpsc::Sender<()>,
    runtime: Runtime,
    connections: mpsc::UnboundedSender<(Transport, IpAddr)>,
    is_idle: Arc<Notify>,
    pub injector: Arc<Injector>,
    stop: Option<oneshot::Sender<()>>,
    /// Ends with the number of writes that were neither committed nor spilled.
    task: JoinHandle<u64>,
}

impl ServerProcess {
    pub fn start(database: &str, data_directory: Option<&Path>) -> Self {
        let (is_idle, injector) = (Arc::new(Notify::new()), Arc::new(Injector::default()));
        simulation::with_environment(|environment| environment.injector = Some(injector.clone()));
        let notify_idle = {
            let (is_idle, injector) = (is_idle.clone(), injector.clone());
            move || {
                if !injector.is_database_running() {
                    is_idle.notify_waiters();
                }
            }
        };
        let runtime = Builder::new_current_thread()
            .enable_time()
            .start_paused(true)
            .on_thread_park(notify_idle)
            .build()
            .unwrap();
        let _runtime_guard = runtime.enter();
        let (_auto_advance_guard, guard_receiver) = std::sync::mpsc::channel();
        runtime.spawn_blocking(move || guard_receiver.recv());

        let database = database.to_owned();
        let options =
            WriteQueueOptions { data_directory: data_directory.map(Into::into), ..Default::default() };
        let ((connections, listener), (stop, stopped)) = (mpsc::unbounded_channel(), oneshot::channel());
        let task = runtime.spawn(async move {
            let write_queue =
                WriteQueue::start(Store::open(&database).await.unwrap(), options).await.unwrap();
            let stopped = async { _ = stopped.await };
            serve(ChannelListener(listener), Config::default(), write_queue.clone(), stopped).await.unwrap();
            write_queue.flush(Duration::from_secs(4)).await;
            write_queue.get_health().unsaved_count
        });
        let process =
            Self { _auto_advance_guard, runtime, connections, is_idle, injector, stop: Some(stop), task };
        process.run(0, usize::MAX);
        process
    }

    /// Advances the clock and runs until every task is idle, granting at most `max_permit_count` database permits.
    pub fn run(&self, elapsed: Millis, max_permit_count: usize) {
        self.runtime.block_on(async {
            tokio::time::advance(Duration::from_millis(elapsed)).await;
            self.is_idle.notified().await;
            for _ in (0..max_permit_count).take_while(|_| self.injector.grant_permit()) {
                self.is_idle.notified().await;
            }
        });
    }

    pub fn connect(&self, from: IpAddr) -> DuplexStream {
        let (near, far) = tokio::io::duplex(SOCKET_BUFFER_BYTES);
        _ = self.connections.send((Transport::Right(Box::new(far)), from));
        near
    }

    pub fn request_shutdown(&mut self) {
        self.stop.take();
    }

    /// Once it has exited, whether it stored everything first.
    pub fn poll_exit(&mut self) -> Option<bool> {
        self.task.is_finished().then(|| self.runtime.block_on(&mut self.task).unwrap() == 0)
    }
}
