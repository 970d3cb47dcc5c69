//! Replay playback. The game is simulated once, on opening; seeking is a lookup.

use downstack_engine::{AttackTable, Game, Handling, Rules, Seat, Tick};
use downstack_protocol::{BoardDelta, BoardView, Replay, ReplayError};
use serde::{Deserialize, Serialize};

use super::fumen::encode_fumen;
use super::track::Track;
use crate::frame::{BoardSink, FrameViewModel, PlayerDisplayInfo};
use crate::time::{TICK_MS, TimestampMs};

const CHART_POINTS: Tick = 120;
/// Caps the time that one frame advances, so that a hidden client does not skip ahead.
const FRAME_MS_MAX: f64 = 250.0;

/// Replay data that is constant during playback.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct ReplayInfo {
    pub rules: Rules,
    pub names: Vec<String>,
    pub ticks: Tick,
    pub chart_label: &'static str,
    /// For each seat, its running total at evenly spaced ticks from the start to the end.
    pub chart: Vec<Vec<u32>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct ReplayPosition {
    pub tick: Tick,
    pub is_playing: bool,
    pub speed_percent: u16,
    /// The seat that stepping, practice and export apply to.
    pub focus: Seat,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum ReplayCommand {
    Play(bool),
    Seek(Tick),
    Speed(u16),
    Focus(Seat),
    NextPiece,
    PreviousPiece,
}

pub struct ReplayViewer<Sink> {
    replay: Replay,
    tracks: Vec<Track>,
    end_tick: Tick,
    position: ReplayPosition,
    /// The fraction of a tick played beyond `position.tick`.
    fraction: f64,
    drawn_at: Option<TimestampMs>,
    sink: Sink,
}

impl<Sink: BoardSink> ReplayViewer<Sink> {
    /// Fails if `file` is invalid or does not reproduce its recorded result.
    pub fn open(file: &[u8]) -> Result<Self, ReplayError> {
        let replay = Replay::from_file(file)?;
        let start = replay.recording.create_game();
        let initial_views: Vec<BoardView> =
            start.seats().map(|seat| BoardView::from_board(start.board(seat))).collect();
        let mut recorded: Vec<_> = initial_views.iter().map(|view| (view.clone(), Vec::new())).collect();
        replay.verify_result(|game, seat| {
            let (view, changes) = &mut recorded[usize::from(seat)];
            view.record_changes(game.board(seat), game.events(), changes);
        })?;
        let end_tick = recorded.iter().map(|(view, _)| view.tick + 1).max().unwrap_or(0);
        let sink = Sink::new(replay.recording.rules, initial_views.clone());
        let tracks = initial_views
            .into_iter()
            .zip(recorded)
            .map(|(first, (last, changes))| Track::new(first, changes, last.tick))
            .collect();
        let position = ReplayPosition { tick: 0, is_playing: true, speed_percent: 100, focus: 0 };
        Ok(Self { replay, tracks, end_tick, position, fraction: 0.0, drawn_at: None, sink })
    }

    pub fn info(&self) -> ReplayInfo {
        let rules = self.replay.recording.rules;
        let charts_attack = rules.attack != AttackTable::None && self.tracks.len() > 1;
        let total = |track: &Track, point: Tick| {
            let tally = track
                .build_view_at(
                    (u64::from(self.end_tick) * u64::from(point) / u64::from(CHART_POINTS)) as Tick,
                )
                .stats;
            if charts_attack { tally.attack } else { tally.score }
        };
        ReplayInfo {
            rules,
            names: self.replay.names.clone(),
            ticks: self.end_tick,
            chart_label: if charts_attack { "Attack" } else { "Score" },
            chart: self
                .tracks
                .iter()
                .map(|track| (0..=CHART_POINTS).map(|point| total(track, point)).collect())
                .collect(),
        }
    }

    pub fn position(&self) -> ReplayPosition {
        self.position
    }

    pub fn apply_command(&mut self, command: ReplayCommand) {
        let ReplayPosition { tick, focus, .. } = self.position;
        match command {
            ReplayCommand::Play(is_playing) => {
                if is_playing && tick == self.end_tick {
                    self.seek_to(0);
                }
                self.position.is_playing = is_playing;
            }
            ReplayCommand::Seek(tick) => self.seek_to(tick),
            ReplayCommand::Speed(percent) => self.position.speed_percent = percent.clamp(10, 1600),
            ReplayCommand::Focus(seat) => self.position.focus = seat.min(self.tracks.len() as Seat - 1),
            ReplayCommand::NextPiece | ReplayCommand::PreviousPiece => {
                let is_forward = matches!(command, ReplayCommand::NextPiece);
                let find_lock_boundary = self.tracks[usize::from(focus)].find_lock_boundary(tick, is_forward);
                self.seek_to(find_lock_boundary.unwrap_or(if is_forward { self.end_tick } else { 0 }));
                self.position.is_playing = false;
            }
        }
    }

    fn seek_to(&mut self, tick: Tick) {
        (self.position.tick, self.fraction) = (tick.min(self.end_tick), 0.0);
        self.sink = Sink::new(
            self.replay.recording.rules,
            self.tracks.iter().map(|track| track.build_view_at(self.position.tick)).collect(),
        );
    }

    fn advance_to(&mut self, now: TimestampMs) {
        let elapsed_ms = self.drawn_at.replace(now).map_or(0.0, |last| (now - last).clamp(0.0, FRAME_MS_MAX));
        if !self.position.is_playing {
            return;
        }
        let ticks = self.fraction + elapsed_ms / TICK_MS * f64::from(self.position.speed_percent) / 100.0;
        let (from, to) = (self.position.tick, (self.position.tick + ticks as Tick).min(self.end_tick));
        for (seat, track) in (0..).zip(&self.tracks) {
            self.sink.push_delta(
                now,
                BoardDelta {
                    seat,
                    tick: track.clamp_tick(to),
                    changes: track.get_changes_between(from, to).to_vec(),
                },
                true,
            );
        }
        (self.position.tick, self.position.is_playing, self.fraction) =
            (to, to < self.end_tick, ticks.fract());
    }

    /// Advances playback to `now`, and returns the sink with the frame to render.
    pub fn prepare_frame(&mut self, now: TimestampMs) -> (&mut Sink, FrameViewModel) {
        self.advance_to(now);
        let focus = self.position.focus;
        let to_display_info = |(seat, name): (Seat, &String)| PlayerDisplayInfo {
            seat,
            team: self.replay.recording.teams.get(usize::from(seat)).copied(),
            knockouts: 0,
            name: name.clone(),
            wins: 0,
            first_to: 0,
            is_local: seat == focus,
            overlay: None,
        };
        let mut players: Vec<PlayerDisplayInfo> =
            (0..).zip(&self.replay.names).map(to_display_info).collect();
        let has_many_boards = players.len() > 3;
        players.sort_by_key(|player| has_many_boards && !player.is_local);
        let verdict = (self.position.tick == self.end_tick).then(|| self.replay.verdict.clone());
        (&mut self.sink, FrameViewModel { players, emphasizes_first: has_many_boards, verdict })
    }

    /// The board of `seat` as currently displayed.
    pub fn board(&self, seat: Seat) -> Option<&BoardView> {
        self.sink.board(seat)
    }

    pub fn export_fumen(&self) -> Result<String, &'static str> {
        encode_fumen(&self.tracks[usize::from(self.position.focus)].build_view_at(self.position.tick))
    }

    /// A solo game from the focused board, with the same upcoming pieces. `None` if that board has ended.
    pub fn create_practice_game(&self, handling: Handling) -> Option<Game> {
        let ReplayPosition { tick, focus, .. } = self.position;
        let mut game = self.replay.recording.create_game();
        for (seat, step) in self.replay.recording.input_log.steps() {
            if game.board(focus).tick() >= tick {
                break;
            }
            step.apply_to_game(&mut game, seat).ok()?;
        }
        game.board(focus).end().is_none().then(|| game.into_solo(focus, handling))
    }
}
