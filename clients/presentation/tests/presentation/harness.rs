//! Helpers for the rendering tests.

use downstack_core::TimestampMs;
use downstack_core::frame::{BoardSink, FrameViewModel, PlayerDisplayInfo};
use downstack_engine::{Entrant, Field, Game, Rules};
use downstack_presentation::appearance::Appearance;
use downstack_presentation::paint::Paint;
use downstack_presentation::render::{DrawCommand, GameRenderer, Rect, Scene, Viewport};
use downstack_protocol::{BoardDelta, BoardView, Change};

/// A renderer driven by scripted changes. Seat 0 is local.
pub struct RenderHarness {
    pub renderer: GameRenderer,
    pub players: Vec<PlayerDisplayInfo>,
    pub appearance: Appearance,
    pub reduces_motion: bool,
    now: TimestampMs,
}

impl RenderHarness {
    /// Every board starts with `rows` and no active piece.
    pub fn new(rules: Rules, board_count: u8, rows: &[&str]) -> Self {
        let mut view = BoardView::from_board(Game::new(rules, 1.into(), &[Entrant::default()]).board(0));
        (view.field, view.piece) = (Field::from_rows(rules.spec().width, rows).unwrap(), None);
        let create_player = |seat| PlayerDisplayInfo {
            seat,
            name: format!("Player {seat}"),
            wins: 0,
            first_to: 2,
            is_local: seat == 0,
            overlay: None,
            team: None,
            knockouts: 0,
        };
        let (renderer, players) = (
            GameRenderer::new(rules, vec![view; board_count.into()]),
            (0..board_count).map(create_player).collect(),
        );
        Self { renderer, players, appearance: Appearance::default(), reduces_motion: false, now: 0.0 }
    }

    pub fn push_changes(&mut self, seat: u8, changes: impl IntoIterator<Item = Change>) {
        let tick = self.renderer.board(seat).unwrap().tick + 1;
        let changes = changes.into_iter().map(|change| (tick, change)).collect();
        self.renderer.push_delta(self.now, BoardDelta { seat, tick, changes }, true);
    }

    pub fn draw_frame(&mut self, elapsed_ms: f64) -> Scene {
        let mut scene = Scene { appearance: self.appearance, ..Scene::default() };
        self.now += elapsed_ms;
        let viewport = Viewport { width: 1600.0, height: 900.0, reduces_motion: self.reduces_motion };
        let frame = FrameViewModel { players: self.players.clone(), emphasizes_first: true, verdict: None };
        self.renderer.draw_boards(&mut scene, self.now, viewport, &frame);
        scene
    }
}

pub fn find_boxes(scene: &Scene, expected: Paint) -> Vec<Rect> {
    let area = |command: &DrawCommand| match *command {
        DrawCommand::Box { area, paint, .. } if paint == expected => Some(area),
        _ => None,
    };
    scene.commands.iter().filter_map(area).collect()
}

pub fn collect_texts(scene: &Scene) -> Vec<&str> {
    scene
        .commands
        .iter()
        .filter_map(
            |command| if let DrawCommand::Text { text, .. } = command { Some(text.as_str()) } else { None },
        )
        .collect()
}
