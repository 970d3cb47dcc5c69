//! Selects the targeting strategy in games with more than two players.

use downstack_core::labels::TARGETING_LABELS;
use downstack_core::online::Session;
use downstack_engine::{AttackTable, Targeting};
use downstack_protocol::ClientMessage;
use egui_macroquad::egui::Ui;

use crate::widgets::show_hint;

#[derive(Default)]
pub struct TargetingSelector {
    selected: Targeting,
    /// The game id and strategy most recently sent to the server.
    last_sent: Option<(String, Targeting)>,
}

impl TargetingSelector {
    /// Resends the strategy for each game, because the server resets it.
    pub fn update(&mut self, session: &mut Session) {
        let game = session.view().game.as_ref().filter(|game| {
            let has_choice = game.players.len() > 2 && game.rules.attack != AttackTable::None;
            has_choice && game.verdict.is_none() && session.seat().is_some() && session.is_connected()
        });
        let desired = game.map(|game| (game.id.clone(), self.selected));
        if desired.is_some() && desired != self.last_sent {
            session.send_message(ClientMessage::Targeting(self.selected));
        }
        self.last_sent = desired;
    }

    pub fn handle_shortcut(&mut self, code: &str) {
        let index = ["Digit1", "Digit2", "Digit3"].iter().position(|shortcut| *shortcut == code);
        self.selected = index.map_or(self.selected, |index| TARGETING_LABELS[index].0);
    }

    /// Expects a right-to-left layout.
    pub fn show(&mut self, ui: &mut Ui) {
        if self.last_sent.is_none() {
            return;
        }
        for (index, (strategy, label)) in TARGETING_LABELS.into_iter().enumerate().rev() {
            ui.selectable_value(&mut self.selected, strategy, format!("{label} ({})", index + 1));
        }
        show_hint(ui, "Attack");
    }
}
