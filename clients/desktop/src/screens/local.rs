//! The screen of a local game.

use downstack_core::TimestampMs;
use downstack_core::frame::Phase;
use downstack_core::labels::{format_key_name, get_ruleset_title};
use downstack_core::local::{LocalViewModel, Occupant};
use downstack_engine::Key;
use downstack_presentation::input::Bindings;
use downstack_presentation::preferences::Preferences;
use downstack_presentation::{LocalGame, Playable};
use egui_macroquad::egui::Context;

use crate::context::AppContext;
use crate::screen::Screen;
use crate::widgets::{
    create_primary_button, format_key_legend, show_footer, show_headline, show_overlay, show_quiet_button,
    show_summaries,
};

/// Delays the result overlay, so that the last move is visible.
pub const RESULT_DELAY_MS: f64 = 700.0;

pub struct LocalScreen {
    title: &'static str,
    game: LocalGame,
    view_model: LocalViewModel,
    changed_at: TimestampMs,
}

impl LocalScreen {
    pub fn new(now: TimestampMs, title: &'static str, mut game: LocalGame) -> Self {
        let view_model = game.take_view_model(now).expect("the first call returns a view model");
        Self { title, game, view_model, changed_at: now }
    }

    fn shares_keyboard(&self) -> bool {
        self.view_model.slots.len() > 2
    }

    fn format_legends(&self, preferences: &Preferences) -> Vec<String> {
        let rules = self.game.game().rules();
        if !self.shares_keyboard() {
            return vec![format!("{} · Pause: P · Restart: R", format_key_legend(&preferences.keys, rules))];
        }
        let legend = |(slot, keys): (&Occupant, &Bindings<String>)| match slot {
            Occupant::Human => Some(format_key_legend(keys, rules)),
            Occupant::Free => Some(format!(
                "Free seat: press {} to join",
                format_key_name(keys.inputs(Key::HardDrop).first()?)
            )),
            Occupant::Bot(_) => None,
        };
        self.view_model.slots.iter().zip(&preferences.shared_keys).filter_map(legend).collect()
    }

    /// Shows everything below the top bar.
    pub fn show_game(&mut self, app: &mut AppContext, context: &Context) {
        show_footer(context, &self.format_legends(&app.settings.preferences));
        app.show_board_panel(context, &mut self.game);
        if self.view_model.phase == Phase::Over && app.now - self.changed_at > RESULT_DELAY_MS {
            show_overlay(context, |ui| {
                show_headline(ui, &self.view_model.headline, 26.0);
                show_summaries(ui, &self.view_model.summaries);
                ui.add_space(6.0);
                if ui.add(create_primary_button(ui, "Play again (R)")).clicked() {
                    self.game.restart(app.now);
                }
            });
        }
    }
}

impl Screen for LocalScreen {
    fn update(&mut self, app: &mut AppContext, _: bool) {
        self.game
            .set_handling(app.settings.preferences.handling)
            .unwrap_or_else(|error| app.show_toast(error));
        if let Some(view_model) = self.game.take_view_model(app.now) {
            (self.view_model, self.changed_at) = (view_model, app.now);
        }
    }

    fn show(&mut self, app: &mut AppContext, context: &Context) {
        let detail = get_ruleset_title(self.game.game().rules().ruleset);
        app.show_top_bar(context, self.title, detail, |app, ui| {
            app.show_settings_button(ui);
            app.show_back_button(ui, "Back");
            if show_quiet_button(ui, "Restart").clicked() {
                self.game.restart(app.now);
            }
            if show_quiet_button(ui, if self.view_model.phase == Phase::Paused { "Resume" } else { "Pause" })
                .clicked()
            {
                self.handle_shortcut(app, "KeyP");
            }
        });
        self.show_game(app, context);
    }

    fn playable(&mut self) -> Option<&mut dyn Playable> {
        Some(&mut self.game)
    }

    fn bindings<'a>(&self, preferences: &'a Preferences) -> &'a [Bindings<String>] {
        if self.shares_keyboard() {
            &preferences.shared_keys
        } else {
            std::slice::from_ref(&preferences.keys)
        }
    }

    fn captures_keyboard(&self) -> bool {
        self.view_model.phase != Phase::Paused
    }

    fn handle_shortcut(&mut self, app: &mut AppContext, code: &str) {
        let is_stopped = matches!(self.view_model.phase, Phase::Paused | Phase::Over);
        match code {
            "KeyP" | "Escape" => self.game.set_paused(app.now, self.view_model.phase != Phase::Paused),
            // On a shared keyboard, R is easily pressed by accident during play.
            "KeyR" if is_stopped || !self.shares_keyboard() => self.game.restart(app.now),
            _ => {}
        }
    }
}
