//! The displayed state and running effects of one board.

use downstack_core::TimestampMs;
use downstack_engine::{
    Clear, ClearMode, ControlScheme, EndCause, PendingGarbage, PlacedPiece, Rules, Seat, Spin, VISIBLE_HEIGHT,
};
use downstack_protocol::{BoardDelta, BoardView, Change};

use super::collapse::Collapse;
use super::jitter_buffer::JitterBuffer;
use crate::audio::SoundCue;

const EFFECTS_MAX: usize = 24;
const DANGER_HEIGHT: usize = VISIBLE_HEIGHT - 4;

#[derive(Clone, Copy)]
pub enum Effect {
    Lock { placed: PlacedPiece, rows_dropped: u8 },
    Clear(Clear),
    Rise { rows: u16 },
    Attack { target: Seat, rows: u16 },
    LevelUp,
    KnockOut,
}

impl Effect {
    fn duration_ms(self) -> f64 {
        match self {
            Self::Lock { .. } => 180.0,
            Self::Clear(_) => 420.0,
            Self::Rise { .. } => 320.0,
            Self::Attack { .. } => 380.0,
            Self::LevelUp => 1500.0,
            Self::KnockOut => 650.0,
        }
    }
}

pub struct BoardAnimation {
    pub view: BoardView,
    jitter_buffer: JitterBuffer,
    effects: Vec<(TimestampMs, Effect)>,
    pub last_clear: Option<(TimestampMs, Clear)>,
    /// Cleared by the next spawn or garbage rise.
    pub collapse: Option<Collapse>,
    /// The distinct cues since the previous frame.
    pub cues: Vec<SoundCue>,
    /// The drop distance of the piece that locked since the previous frame, if any.
    pub locked_drop_rows: Option<u8>,
}

pub fn count_garbage_rows(garbage: &[PendingGarbage]) -> usize {
    garbage.iter().map(|pending| usize::from(pending.rows)).sum()
}

impl BoardAnimation {
    pub fn new(view: BoardView) -> Self {
        Self {
            jitter_buffer: JitterBuffer::new(view.tick),
            view,
            effects: Vec::new(),
            last_clear: None,
            collapse: None,
            cues: Vec::new(),
            locked_drop_rows: None,
        }
    }

    /// Applies `delta` immediately if `is_local`, and otherwise through the jitter buffer.
    pub fn push_delta(&mut self, now: TimestampMs, rules: &Rules, delta: BoardDelta, is_local: bool) {
        self.jitter_buffer.push_delta(delta);
        if is_local {
            self.jitter_buffer.skip_to_newest();
        }
        self.advance_to(now, 0.0, rules);
    }

    pub fn advance_to(&mut self, now: TimestampMs, elapsed_ms: f64, rules: &Rules) {
        self.jitter_buffer.advance_by(elapsed_ms);
        while let Some(change) = self.jitter_buffer.pop_due_change() {
            self.record_cues(&change);
            self.record_effects(now, rules, &change);
            self.view.apply_change(&change);
        }
        self.view.tick = self.jitter_buffer.tick();
        self.effects.retain(|&(started_at, effect)| now - started_at < effect.duration_ms());
        self.effects.drain(..self.effects.len().saturating_sub(EFFECTS_MAX));
    }

    fn record_cues(&mut self, change: &Change) {
        let (view, cues) = (&self.view, &mut self.cues);
        let mut add_cue = |cue: SoundCue, is_triggered: bool| {
            cues.extend((is_triggered && !cues.contains(&cue)).then_some(cue))
        };
        match *change {
            Change::Move { x, rotation, .. } => match view.piece {
                Some(placed) if placed.piece.rotation != rotation => add_cue(SoundCue::Turn, true),
                piece => add_cue(SoundCue::Move, piece.is_some_and(|placed| placed.x != x)),
            },
            Change::Lock { rows_dropped, .. } => {
                add_cue(if rows_dropped > 0 { SoundCue::Drop } else { SoundCue::Lock }, true)
            }
            Change::Clear(clear) => {
                add_cue(
                    SoundCue::from_clear(clear.row_count(), clear.combo),
                    clear.row_count() > 0 || clear.spin == Spin::None,
                );
                add_cue(SoundCue::Spin, clear.spin != Spin::None);
                add_cue(SoundCue::AllClear, clear.perfect);
            }
            Change::Hold { can_hold, .. } => add_cue(SoundCue::Hold, view.can_hold && !can_hold),
            Change::Garbage(ref garbage) => {
                add_cue(SoundCue::Warning, count_garbage_rows(garbage) > count_garbage_rows(&view.garbage))
            }
            Change::Rise { .. } => add_cue(SoundCue::Rise, true),
            Change::Attack { .. } => add_cue(SoundCue::Attack, true),
            Change::Level(level) => add_cue(SoundCue::LevelUp, level > view.stats.level),
            Change::End(end) => add_cue(SoundCue::KnockOut, end.cause == EndCause::ToppedOut),
            _ => {}
        }
    }

    fn record_effects(&mut self, now: TimestampMs, rules: &Rules, change: &Change) {
        if matches!(change, Change::Piece(Some(_)) | Change::Rise { .. }) {
            self.collapse = None;
        }
        let effect = match (change, self.view.piece) {
            (&Change::Lock { x, y, rotation, rows_dropped }, Some(placed)) => {
                self.locked_drop_rows = Some(rows_dropped);
                Effect::Lock { placed: placed.with_pose(x, y, rotation), rows_dropped }
            }
            (&Change::Clear(clear), _) => {
                self.last_clear = Some((now, clear));
                if rules.spec().control == ControlScheme::Console
                    || rules.spec().clear_mode == ClearMode::Cascade
                {
                    self.collapse = Some(Collapse {
                        started_at: now,
                        field_before: self.view.field.clone(),
                        removed: clear.removed,
                    });
                }
                Effect::Clear(clear)
            }
            (&Change::Rise { rows, .. }, _) => {
                // Merges rises from the same lock into one effect.
                if let Some((started_at, Effect::Rise { rows: risen })) = self.effects.last_mut()
                    && *started_at == now
                {
                    *risen = risen.saturating_add(rows);
                    return;
                }
                Effect::Rise { rows }
            }
            (&Change::Attack { target, rows }, _) => Effect::Attack { target, rows },
            (&Change::Level(level), _) if level > self.view.stats.level => Effect::LevelUp,
            (&Change::End(end), _) if end.cause == EndCause::ToppedOut => Effect::KnockOut,
            _ => return,
        };
        self.effects.push((now, effect));
    }

    /// Each running effect, with its progress from 0 to 1.
    pub fn iter_effects(&self, now: TimestampMs) -> impl Iterator<Item = (f32, Effect)> {
        self.effects.iter().map(move |&(started_at, effect)| {
            (((now - started_at) / effect.duration_ms()).clamp(0.0, 1.0) as f32, effect)
        })
    }

    pub fn is_in_danger(&self) -> bool {
        self.view.end.is_none()
            && self.view.field.height() + count_garbage_rows(&self.view.garbage) > DANGER_HEIGHT
    }
}
