//! The client side of the ranked queue, as an I/O-free state machine.

use downstack_protocol::{ClientMessage, ErrorCode, Join, QueueStatus, ServerMessage};
use serde::Serialize;

use crate::reconnect::IDLE_TIMEOUT_MS;
use crate::time::TimestampMs;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct QueueViewModel {
    pub status: String,
    /// While an opponent is offered, the time by which to accept.
    pub offer_deadline: Option<TimestampMs>,
    /// Set once the player is no longer queued.
    pub outcome: Option<QueueOutcome>,
}

impl Default for QueueViewModel {
    fn default() -> Self {
        Self { status: "Joining the queue…".into(), offer_deadline: None, outcome: None }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum QueueOutcome {
    Matched { code: String },
    Ended { message: String, is_session_expired: bool },
}

#[derive(Default)]
pub struct QueueClient {
    view_model: QueueViewModel,
    /// When to ping or, if `is_ping_pending`, to close the connection. `None` while disconnected.
    idle_deadline: Option<TimestampMs>,
    is_ping_pending: bool,
    outbox: Vec<ClientMessage>,
}

impl QueueClient {
    /// Resets all state and joins the queue with `session_token`.
    pub fn handle_connected(&mut self, now: TimestampMs, session_token: String) {
        let join = ClientMessage::Join(Join { session: session_token, ..Join::default() });
        *self = Self { outbox: vec![join], ..Self::default() };
        self.reset_idle_deadline(now);
    }

    pub fn handle_disconnected(&mut self) {
        let view_model =
            QueueViewModel { outcome: self.view_model.outcome.take(), ..QueueViewModel::default() };
        *self = Self { view_model, ..Self::default() };
    }

    /// Returns true if `message` is an offer, for which the player should be alerted.
    pub fn handle_message(&mut self, now: TimestampMs, message: ServerMessage) -> bool {
        self.reset_idle_deadline(now);
        self.is_ping_pending = false;
        let view_model = &mut self.view_model;
        match message {
            // `Dropped` may follow an error, and must not replace its message.
            _ if view_model.outcome.is_some() => return false,
            ServerMessage::Error(error) => {
                let is_session_expired = error.code == ErrorCode::UnknownSession;
                view_model.outcome = Some(QueueOutcome::Ended { message: error.message, is_session_expired });
            }
            ServerMessage::Queue(QueueStatus::Dropped) => {
                let message = "You have left the queue. Nothing was rated.".into();
                view_model.outcome = Some(QueueOutcome::Ended { message, is_session_expired: false });
            }
            ServerMessage::Queue(QueueStatus::Matched { code }) => {
                view_model.outcome = Some(QueueOutcome::Matched { code })
            }
            ServerMessage::Queue(QueueStatus::Waiting { rating, window, others }) => {
                let (min, max) =
                    (rating.saturating_sub_unsigned(window).max(0), rating.saturating_add_unsigned(window));
                let noun = if others == 1 { "other" } else { "others" };
                view_model.status = format!(
                    "Looking for an opponent rated {min} to {max} · {others} {noun} in the queue · practise meanwhile"
                );
            }
            ServerMessage::Queue(QueueStatus::Confirmed) => {
                view_model.status = "Waiting for your opponent to accept…".into()
            }
            ServerMessage::Queue(QueueStatus::Offer { seconds }) => {
                view_model.status = "Opponent found.".into();
                view_model.offer_deadline = Some(now + f64::from(seconds) * 1000.0);
                return true;
            }
            _ => return false,
        }
        view_model.offer_deadline = None;
        false
    }

    /// Does nothing unless an opponent is offered.
    pub fn accept_offer(&mut self) {
        if self.view_model.offer_deadline.is_some() {
            self.outbox.push(ClientMessage::Ready(true));
        }
    }

    /// The messages to send, including a ping if the connection is idle at `now`. Call at least once a second.
    pub fn take_outgoing(&mut self, now: TimestampMs) -> Vec<ClientMessage> {
        if !self.is_ping_pending && self.is_idle(now) {
            self.outbox.push(ClientMessage::Ping(0));
            self.is_ping_pending = true;
            self.reset_idle_deadline(now);
        }
        std::mem::take(&mut self.outbox)
    }

    /// True if the socket should be closed and reopened.
    pub fn is_connection_dead(&self, now: TimestampMs) -> bool {
        self.is_ping_pending && self.is_idle(now)
    }

    pub fn view_model(&self) -> &QueueViewModel {
        &self.view_model
    }

    fn is_idle(&self, now: TimestampMs) -> bool {
        self.idle_deadline.is_some_and(|deadline| now >= deadline)
    }

    fn reset_idle_deadline(&mut self, now: TimestampMs) {
        self.idle_deadline = Some(now + f64::from(IDLE_TIMEOUT_MS));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn connect_client() -> QueueClient {
        let mut client = QueueClient::default();
        client.handle_connected(0.0, "token".into());
        assert!(matches!(client.take_outgoing(0.0)[..], [ClientMessage::Join(_)]));
        client
    }

    #[test]
    fn an_offer_can_be_accepted_only_while_it_is_open() {
        let mut client = connect_client();
        client.accept_offer();
        assert!(client.handle_message(100.0, ServerMessage::Queue(QueueStatus::Offer { seconds: 15 })));
        assert_eq!(client.view_model().offer_deadline, Some(15_100.0));
        client.accept_offer();
        assert!(!client.handle_message(200.0, ServerMessage::Queue(QueueStatus::Confirmed)));
        client.accept_offer();
        assert_eq!(client.take_outgoing(200.0), [ClientMessage::Ready(true)]);
    }

    #[test]
    fn an_error_is_not_replaced_by_the_drop_and_disconnection_that_follow_it() {
        let mut client = connect_client();
        client.handle_message(
            0.0,
            ServerMessage::Error(ErrorCode::SetInProgress.with_message("Play your set.")),
        );
        client.handle_message(0.0, ServerMessage::Queue(QueueStatus::Dropped));
        client.handle_disconnected();
        let expected = QueueOutcome::Ended { message: "Play your set.".into(), is_session_expired: false };
        assert_eq!(client.view_model().outcome, Some(expected));
    }

    #[test]
    fn an_idle_connection_is_pinged_and_then_times_out() {
        let mut client = connect_client();
        assert_eq!(client.take_outgoing(9000.0), []);
        assert_eq!(client.take_outgoing(60_000.0), [ClientMessage::Ping(0)]);
        assert_eq!([69_000.0, 70_000.0].map(|now| client.is_connection_dead(now)), [false, true]);
        client.handle_message(70_000.0, ServerMessage::Pong { ping: 0, now_ms: 0 });
        assert!(!client.is_connection_dead(70_000.0));
    }
}
