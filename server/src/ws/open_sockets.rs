//! A registry of the open WebSockets, so that each is sent a close frame at shutdown.
//! It is locked only when a socket opens or ends, never for a message.

use parking_lot::{Mutex, MutexGuard};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Notify, oneshot};
use tokio::time::timeout;

use crate::platform::outbox::{CLOSE_GOING_AWAY, Outbox};

/// Exiting with unread input resets a connection, which can discard the close frame at the client.
const DISCONNECT_TIMEOUT: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct OpenSockets {
    state: Mutex<State>,
    became_empty: Notify,
}

#[derive(Default)]
struct State {
    /// Holds `None` for a socket that has been sent a close frame and has not ended yet.
    sockets: BTreeMap<u64, Option<Closer>>,
    next_id: u64,
    is_shutting_down: bool,
}

enum Closer {
    Local(Arc<Outbox>),
    Proxied(oneshot::Sender<()>),
}

impl Closer {
    fn close(self) {
        match self {
            Self::Local(outbox) => outbox.close(CLOSE_GOING_AWAY),
            Self::Proxied(shutdown) => _ = shutdown.send(()),
        }
    }
}

/// Removes its socket from the registry when dropped.
pub(super) struct Registration<'a> {
    registry: &'a OpenSockets,
    id: u64,
}

impl OpenSockets {
    fn lock_state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    pub(super) fn register_local(&self, outbox: Arc<Outbox>) -> Registration<'_> {
        self.register(Closer::Local(outbox))
    }

    /// The receiver completes at shutdown.
    pub(super) fn register_proxied(&self) -> (Registration<'_>, oneshot::Receiver<()>) {
        let (sender, receiver) = oneshot::channel();
        (self.register(Closer::Proxied(sender)), receiver)
    }

    pub(super) fn is_shutting_down(&self) -> bool {
        self.lock_state().is_shutting_down
    }

    fn register(&self, closer: Closer) -> Registration<'_> {
        let (mut state, mut closer) = (self.lock_state(), Some(closer));
        // A keep-alive connection can still upgrade after the listener has closed.
        if let Some(closer) = closer.take_if(|_| state.is_shutting_down) {
            closer.close();
        }
        let id = state.next_id;
        state.next_id += 1;
        state.sockets.insert(id, closer);
        Registration { registry: self, id }
    }

    /// Closes every socket with code 1001, then waits up to `DISCONNECT_TIMEOUT` for the clients to disconnect.
    pub async fn close_all(&self) {
        let closers: Vec<Closer> = {
            let mut state = self.lock_state();
            state.is_shutting_down = true;
            state.sockets.values_mut().filter_map(Option::take).collect()
        };
        for closer in closers {
            closer.close();
            // The write queue's last commits may be waiting for this thread.
            tokio::task::coop::consume_budget().await;
        }
        let wait_until_empty = async {
            while !self.lock_state().sockets.is_empty() {
                self.became_empty.notified().await;
            }
        };
        _ = timeout(DISCONNECT_TIMEOUT, wait_until_empty).await;
    }
}

impl Drop for Registration<'_> {
    fn drop(&mut self) {
        let mut state = self.registry.lock_state();
        state.sockets.remove(&self.id);
        if state.is_shutting_down && state.sockets.is_empty() {
            self.registry.became_empty.notify_one();
        }
    }
}
