//! A room session with its displayed boards and its view model.

use downstack_engine::{Rules, Seat};
use downstack_protocol::{
    ApiError, ChatLine, Clock, GameView, Join, MemberId, Millis, RoomInfo, RoomKind, ServerMessage,
};
use serde::Serialize;

use crate::frame::{BoardOverlay, BoardSink, FrameViewModel, Phase, PlayerDisplayInfo};
use crate::online::{Session, SessionUpdate};
use crate::set_result::SetResultViewModel;
use crate::stats_format::{PlayerSummary, StatLabel, format_game_headline};
use crate::time::TimestampMs;

/// The state of a room's menus.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct RoomViewModel {
    pub is_connected: bool,
    pub round_trip_ms: Option<u32>,
    /// The server time of this snapshot, for counting down to the room's deadlines.
    pub server_ms: Option<Millis>,
    /// Set if reconnecting is useless.
    #[serde(rename = "ended_by")]
    pub fatal_error: Option<ApiError>,
    /// Errors for requests rejected since the previous view model.
    #[serde(rename = "refusals")]
    pub errors: Vec<ApiError>,
    pub room: Option<RoomInfo>,
    pub member: Option<MemberId>,
    pub seat_token: Option<String>,
    pub chat: Vec<ChatLine>,
    pub game: Option<GameViewModel>,
    /// Set once the set has finished.
    pub set_result: Option<SetResultViewModel>,
    /// Whether the latest result is not yet durable on the server.
    pub is_provisional: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct GameViewModel {
    pub id: String,
    pub rules: Rules,
    pub phase: Phase,
    pub has_board: bool,
    /// Empty until the game is over, as is `summaries`.
    pub headline: String,
    pub summaries: Vec<PlayerSummary>,
}

pub struct RoomClient<Sink> {
    pub session: Session,
    sink: Option<Sink>,
    errors: Vec<ApiError>,
    /// The connection state and phase of the previous view model; `None` once a message has invalidated it.
    last_view_key: Option<(bool, Option<Phase>)>,
}

impl<Sink: BoardSink> RoomClient<Sink> {
    /// With no `join`, the client is a spectator.
    pub fn new(join: Option<Join>) -> Self {
        Self { session: Session::new(join), sink: None, errors: Vec::new(), last_view_key: None }
    }

    pub fn handle_message(&mut self, now: TimestampMs, message: ServerMessage) {
        if !matches!(message, ServerMessage::Delta(_) | ServerMessage::Ack(_) | ServerMessage::RemoteEvent(_))
        {
            self.last_view_key = None;
        }
        self.session.handle_message(now, message);
        self.apply_updates(now);
    }

    fn apply_updates(&mut self, now: TimestampMs) {
        for update in self.session.take_updates() {
            let local_seat = self.session.seat();
            match (update, &mut self.sink) {
                (SessionUpdate::Game, sink) => {
                    *sink = self
                        .session
                        .view()
                        .game
                        .as_ref()
                        .map(|game| Sink::new(game.rules, game.boards.clone()))
                }
                (SessionUpdate::Board(_, view), Some(sink)) => {
                    local_seat.into_iter().for_each(|seat| sink.set_board(seat, *view.clone()))
                }
                (SessionUpdate::Delta(delta), Some(sink)) => {
                    let is_local = local_seat == Some(delta.seat);
                    sink.push_delta(now, delta, is_local);
                }
                (SessionUpdate::RequestRejected(error), _) => self.errors.push(error),
                (_, None) => {}
            }
        }
    }

    /// Simulates up to `now`, and returns the sink with the frame to render. `None` before the first game.
    pub fn prepare_frame(&mut self, now: TimestampMs) -> Option<(&mut Sink, FrameViewModel)> {
        self.session.advance_to(now);
        self.apply_updates(now);
        let (view, local_seat) = (self.session.view(), self.session.seat());
        let (game, room) = view.game.as_ref().zip(view.room.as_ref())?;
        let has_won = |seat| game.verdict.as_ref().is_some_and(|verdict| verdict.is_won_by(seat));
        let is_solo = matches!(room.kind, RoomKind::Solo(_));
        let to_display_info = |(seat, player): (Seat, &downstack_protocol::SetScore)| PlayerDisplayInfo {
            seat,
            team: player.team,
            knockouts: game
                .knockouts
                .get(usize::from(seat))
                .copied()
                .filter(|_| game.players.len() > 2)
                .unwrap_or(0),
            name: if is_solo && local_seat.is_some() { String::new() } else { player.name.clone() },
            wins: player.wins + u8::from(has_won(seat) && !is_solo),
            first_to: if is_solo { 0 } else { room.settings.first_to },
            is_local: local_seat == Some(seat),
            overlay: self.get_overlay(now, game, seat),
        };
        let mut players: Vec<PlayerDisplayInfo> = (0..).zip(&game.players).map(to_display_info).collect();
        players.sort_by_key(|player| !player.is_local);
        let frame =
            FrameViewModel { players, emphasizes_first: local_seat.is_some(), verdict: game.verdict.clone() };
        Some((self.sink.as_mut()?, frame))
    }

    fn get_overlay(&self, now: TimestampMs, game: &GameView, seat: Seat) -> Option<BoardOverlay> {
        let seat_clock = game.clocks.get(usize::from(seat))?;
        let Clock::Running { tick, .. } = seat_clock.clock else {
            return Some(BoardOverlay::Paused { reason: self.format_pause_reason(now, game)? });
        };
        match self.session.countdown_ms(now, seat) {
            Some(remaining_ms) => {
                Some(BoardOverlay::Countdown { remaining_ms: remaining_ms as u32, is_resuming: tick > 0 })
            }
            None => (self.session.seat() == Some(seat) && self.session.is_stalled(now))
                .then_some(BoardOverlay::Stalled),
        }
    }

    fn format_pause_reason(&self, now: TimestampMs, game: &GameView) -> Option<String> {
        let clocks = game.clocks.iter().zip(&game.players);
        let absent = clocks
            .filter_map(|(clock, player)| Some((clock.absent_since_ms? + clock.pause_budget_ms, player)));
        let Some((ends_at, player)) = absent.max_by_key(|&(ends_at, _)| ends_at) else {
            let is_paused_by_referee = matches!(&self.session.view().room.as_ref()?.kind, RoomKind::Scheduled(terms) if terms.is_paused);
            return Some(
                if is_paused_by_referee {
                    "A referee has stopped the clock"
                } else {
                    "Waiting for everyone to come back"
                }
                .into(),
            );
        };
        let seconds = ends_at.saturating_sub(self.session.server_now(now)?).div_ceil(1000);
        Some(match &self.session.view().room.as_ref()?.kind {
            RoomKind::Solo(_) if self.session.seat().is_none() => format!("Waiting for {}", player.name),
            RoomKind::Solo(terms)
                if seconds > 0 && (terms.unranked.is_none() || terms.challenge.is_some()) =>
            {
                format!("Go on within {seconds} s to stay ranked")
            }
            RoomKind::Solo(_) => String::new(),
            _ => format!("Waiting for {} · {seconds} s", player.name),
        })
    }

    /// The view model, if it has changed since the previous call.
    pub fn take_view_model(&mut self, now: TimestampMs) -> Option<RoomViewModel> {
        let (session, view) = (&self.session, self.session.view());
        let get_phase = |game: &GameView| {
            Phase::from_overlay(
                self.get_overlay(now, game, session.seat().unwrap_or(0)).as_ref(),
                game.verdict.is_some(),
            )
        };
        let view_key = (session.is_connected(), view.game.as_ref().map(get_phase));
        if self.last_view_key == Some(view_key) {
            return None;
        }
        let game = view.game.as_ref().map(|game| {
            let summaries = self.build_summaries(game);
            GameViewModel {
                id: game.id.clone(),
                rules: game.rules,
                phase: get_phase(game),
                has_board: session.seat().is_some(),
                headline: format_game_headline(&summaries),
                summaries,
            }
        });
        let member = session.member().map(|member| member.id);
        self.last_view_key = Some(view_key);
        Some(RoomViewModel {
            is_connected: session.is_connected(),
            round_trip_ms: session.round_trip_ms(),
            server_ms: session.server_now(now),
            fatal_error: session.fatal_error().cloned(),
            errors: std::mem::take(&mut self.errors),
            room: view.room.clone(),
            member,
            seat_token: session.seat_token().map(String::from),
            chat: view.chat.iter().cloned().collect(),
            game,
            set_result: view.room.as_ref().and_then(|room| SetResultViewModel::new(room, member)),
            is_provisional: view.is_provisional == Some(true),
        })
    }

    fn build_summaries(&self, game: &GameView) -> Vec<PlayerSummary> {
        let places = game.verdict.iter().flat_map(|verdict| &verdict.places);
        let summary =
            |(((seat, &place), player), board): (((Seat, &u8), &downstack_protocol::SetScore), _)| {
                let predicted = self
                    .sink
                    .as_ref()
                    .filter(|_| self.session.seat() == Some(seat))
                    .and_then(|sink| sink.board(seat));
                let mut summary =
                    PlayerSummary::new(player.name.clone(), place, &game.rules, predicted.unwrap_or(board));
                if let Some(count) = game.knockouts.get(usize::from(seat)).filter(|_| game.players.len() > 2)
                {
                    summary.stats.insert(0, StatLabel { label: "Knock-outs", value: count.to_string() });
                }
                summary
            };
        (0..).zip(places).zip(&game.players).zip(&game.boards).map(summary).collect()
    }
}
