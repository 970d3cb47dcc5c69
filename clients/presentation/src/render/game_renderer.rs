//! Renders the boards of one game into a scene.

use downstack_core::TimestampMs;
use downstack_core::frame::{BoardOverlay, BoardSink, FrameViewModel, PlayerDisplayInfo};
use downstack_engine::{AttackTable, EndCause, Rules, Seat, Verdict, WinCondition};
use downstack_protocol::{BoardDelta, BoardView};

use super::banner::{draw_banner, draw_countdown};
use super::board_animation::{BoardAnimation, Effect};
use super::cue_selector::CueSelector;
use super::effects::{apply_shake, draw_attack, draw_effects};
use super::layout::{DetailLevel, Panel, arrange_panels};
use super::player_label::draw_player_label;
use super::scene::{Scene, Viewport};
use super::side_panels::SidePanels;
use super::stack::StackRenderer;
use super::well::{draw_garbage_meter, draw_well};
use crate::input::get_usable_keys;
use crate::paint::Paint;

/// After a longer gap between frames, pending cues are stale and are dropped.
const MAX_CUE_AGE_MS: f64 = 500.0;

pub struct GameRenderer {
    rules: Rules,
    animations: Vec<BoardAnimation>,
    drawn_at: Option<TimestampMs>,
    cue_selector: CueSelector,
}

impl BoardSink for GameRenderer {
    fn new(rules: Rules, boards: Vec<BoardView>) -> Self {
        let animations = boards.into_iter().map(BoardAnimation::new).collect();
        Self { rules, animations, drawn_at: None, cue_selector: CueSelector::default() }
    }

    fn set_board(&mut self, seat: Seat, view: BoardView) {
        match self.animations.get_mut(usize::from(seat)) {
            Some(animation) => *animation = BoardAnimation::new(view),
            None => self.animations.push(BoardAnimation::new(view)),
        }
    }

    fn push_delta(&mut self, now: TimestampMs, delta: BoardDelta, is_local: bool) {
        if let Some(animation) = self.animations.get_mut(usize::from(delta.seat)) {
            animation.push_delta(now, &self.rules, delta, is_local);
        }
    }

    fn board(&self, seat: Seat) -> Option<&BoardView> {
        self.animations.get(usize::from(seat)).map(|animation| &animation.view)
    }
}

impl GameRenderer {
    /// Advances the animations to `now`, and appends the boards of `frame` to `scene`.
    pub fn draw_boards(
        &mut self,
        scene: &mut Scene,
        now: TimestampMs,
        viewport: Viewport,
        frame: &FrameViewModel,
    ) {
        let (players, emphasizes_first, verdict) =
            (&frame.players, frame.emphasizes_first, frame.verdict.as_ref());
        let elapsed_ms = self.drawn_at.replace(now).map_or(0.0, |last| (now - last).max(0.0));
        for animation in &mut self.animations {
            animation.advance_to(now, elapsed_ms, &self.rules);
            animation.cues.retain(|_| elapsed_ms < MAX_CUE_AGE_MS);
        }
        let boards: Vec<(&PlayerDisplayInfo, &BoardAnimation)> = players
            .iter()
            .filter_map(|player| Some((player, self.animations.get(usize::from(player.seat))?)))
            .collect();
        self.cue_selector.select_cues(scene, &boards, verdict);

        let panels = arrange_panels(viewport, boards.len(), self.rules.spec().width.into(), emphasizes_first);
        let target = boards
            .first()
            .filter(|_| emphasizes_first && boards.len() > 2 && self.rules.attack != AttackTable::None)
            .and_then(|local| local.1.view.target);
        let boards_with_panels =
            || boards.iter().zip(&panels).map(|(&(player, animation), panel)| (player, panel, animation));
        for (player, panel, _) in boards_with_panels() {
            self.draw_board(scene, now, viewport, panel, player, verdict);
        }
        for (slot, (player, panel, animation)) in boards_with_panels().enumerate() {
            let is_eliminated = animation.view.end.is_some();
            draw_player_label(
                scene,
                panel,
                player,
                target == Some(player.seat) && !is_eliminated,
                is_eliminated,
            );
            if player.is_local && !is_eliminated && verdict.is_none() {
                let input_state = &mut scene.input_state;
                (input_state.keys, input_state.cell) = (get_usable_keys(&self.rules), panel.cell);
                input_state.slots.push(slot);
                input_state.locks.extend(animation.locked_drop_rows.map(|rows_dropped| (slot, rows_dropped)));
            }
        }
        for (_, from, animation) in boards_with_panels() {
            for (progress, effect) in animation.iter_effects(now) {
                if let Effect::Attack { target, rows } = effect
                    && let Some((_, to, _)) = boards_with_panels().find(|(player, ..)| player.seat == target)
                    // Skip attacks between two tiny boards, which would cross the local board.
                    && (from.detail_level != DetailLevel::Tiny || to.detail_level != DetailLevel::Tiny || !emphasizes_first)
                {
                    draw_attack(scene, from, to, rows, progress, viewport.reduces_motion);
                }
            }
        }
        for animation in &mut self.animations {
            animation.cues.clear();
            animation.locked_drop_rows = None;
        }
    }

    fn draw_board(
        &self,
        scene: &mut Scene,
        now: TimestampMs,
        Viewport { reduces_motion, .. }: Viewport,
        panel: &Panel,
        player: &PlayerDisplayInfo,
        verdict: Option<&Verdict>,
    ) {
        let (rules, animation, colours) =
            (&self.rules, &self.animations[usize::from(player.seat)], scene.colours());
        let overlay = player.overlay.as_ref().filter(|_| verdict.is_none() && animation.view.end.is_none());
        let is_hidden = overlay.is_some_and(BoardOverlay::hides_board);
        let outcome = self.get_outcome_label(scene, panel, player.seat, verdict);
        let well = if reduces_motion { *panel } else { apply_shake(now, panel, animation) };

        let danger = (!is_hidden && animation.is_in_danger()).then_some(colours.danger);
        draw_well(scene, &well, danger.or(player.team.map(|team| scene.appearance.team_paint(team))));
        if rules.attack != AttackTable::None && self.animations.len() > 1 {
            draw_garbage_meter(scene, panel, &animation.view);
        }
        if panel.has_side_panels() {
            SidePanels::new(panel, rules, animation).draw_panels(
                scene,
                now,
                self.find_opponent_score(player.seat),
                is_hidden,
            );
        }
        if !is_hidden {
            let has_lost = outcome.is_some_and(|(_, paint)| paint == colours.muted);
            StackRenderer { now, panel: &well, rules, animation, has_lost, reduces_motion }.draw_stack(scene);
            draw_effects(scene, now, &well, rules, animation, reduces_motion);
        }
        match (overlay, outcome) {
            (Some(BoardOverlay::Countdown { remaining_ms, .. }), _) => {
                draw_countdown(scene, panel, *remaining_ms)
            }
            (Some(BoardOverlay::Paused { reason }), _) => {
                draw_banner(scene, panel, "Paused", reason, colours.foreground)
            }
            (Some(BoardOverlay::Stalled), _) => {
                draw_banner(scene, panel, "Hold on", "Waiting for the network", colours.accent)
            }
            (None, Some((text, paint))) => draw_banner(scene, panel, text, "", paint),
            (None, None) => {}
        }
    }

    fn get_outcome_label(
        &self,
        scene: &Scene,
        panel: &Panel,
        seat: Seat,
        verdict: Option<&Verdict>,
    ) -> Option<(&'static str, Paint)> {
        let colours = scene.colours();
        let place = verdict
            .filter(|_| self.animations.len() > 1)
            .and_then(|verdict| Some((verdict.winner, *verdict.places.get(usize::from(seat))?)));
        Some(match (place, self.board(seat)?.end.map(|end| end.cause)) {
            (Some((Some(_), 1)), _) => ("Winner", colours.accent),
            (Some((None, 1)), _) => ("Draw", colours.foreground),
            (_, Some(EndCause::ToppedOut)) if panel.detail_level == DetailLevel::Tiny => {
                ("Out", colours.muted)
            }
            (_, Some(EndCause::ToppedOut)) => ("Topped out", colours.muted),
            (_, Some(EndCause::Forfeit)) => ("Left", colours.muted),
            (_, Some(EndCause::TimeUp)) => ("Time", colours.foreground),
            (_, Some(EndCause::Goal)) => ("Finished", colours.good),
            (_, None) => return None,
        })
    }

    fn find_opponent_score(&self, seat: Seat) -> Option<u32> {
        let others = (0..).zip(&self.animations).filter(|&(other, _)| other != seat);
        others
            .map(|(_, animation)| animation.view.stats.score)
            .max()
            .filter(|_| self.rules.spec().win_condition == WinCondition::Score)
    }
}
