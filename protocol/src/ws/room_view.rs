use std::collections::VecDeque;

use downstack_engine::{Rules, Verdict};
use serde::{Deserialize, Serialize};

use crate::{BoardView, ChatLine, RoomInfo, SeatClock, ServerMessage, SetScore};

const CHAT_HISTORY_MAX: usize = 50;

/// The public state of a game, without its seed or reserve deals. Its lists are indexed by seat.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct GameView {
    pub id: String,
    pub rules: Rules,
    /// With their wins before this game.
    pub players: Vec<SetScore>,
    pub boards: Vec<BoardView>,
    pub clocks: Vec<SeatClock>,
    /// Each seat's knockout count.
    pub knockouts: Vec<u8>,
    pub verdict: Option<Verdict>,
}

/// A room's public state, updated from its messages. Each client and spectator feed holds one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RoomView {
    pub room: Option<RoomInfo>,
    pub chat: VecDeque<ChatLine>,
    pub game: Option<GameView>,
    /// Whether the latest result is not yet durable. `None` if no result has been provisional.
    pub is_provisional: Option<bool>,
}

impl RoomView {
    pub fn apply_message(&mut self, message: &ServerMessage) {
        match (message, &mut self.game) {
            // A snapshot follows, and chat sequence numbers reset after a server restart.
            (ServerMessage::Welcome { .. }, _) => (self.chat, self.is_provisional) = (VecDeque::new(), None),
            (&ServerMessage::Provisional(is_provisional), _) => self.is_provisional = Some(is_provisional),
            (ServerMessage::Room(room), _) => self.room = Some(RoomInfo::clone(room)),
            (ServerMessage::Game(game), _) => self.game = Some(GameView::clone(game)),
            // A fresh snapshot repeats lines that this view may already have.
            (ServerMessage::Chat(line), _)
                if self.chat.back().is_none_or(|last| last.number < line.number) =>
            {
                self.chat.push_back(line.clone());
                self.chat.drain(..self.chat.len().saturating_sub(CHAT_HISTORY_MAX));
            }
            (ServerMessage::Delta(delta), Some(game)) => {
                if let Some(board) = game.boards.get_mut(usize::from(delta.seat)) {
                    board.apply_delta(delta);
                }
            }
            (ServerMessage::Clocks(clocks), Some(game)) => game.clocks.clone_from(clocks),
            (ServerMessage::Verdict(verdict), Some(game)) => game.verdict = Some(verdict.clone()),
            (&ServerMessage::KnockOut { by, .. }, Some(game)) => game
                .knockouts
                .get_mut(usize::from(by))
                .into_iter()
                .for_each(|count| *count = count.saturating_add(1)),
            _ => {}
        }
    }

    /// Returns the messages that synchronize any view with this one.
    pub fn to_snapshot_messages(&self) -> Vec<ServerMessage> {
        let room = self.room.clone().map(|room| ServerMessage::Room(Box::new(room)));
        let game = self.game.clone().map(|game| ServerMessage::Game(Box::new(game)));
        let chat = self.chat.iter().cloned().map(ServerMessage::Chat);
        let provisional = self.is_provisional.map(ServerMessage::Provisional);
        provisional.into_iter().chain(room).chain(chat).chain(game).collect()
    }
}
