//! The setup screen of a local game.

use downstack_core::labels::SOLO_MODE_LABELS;
use downstack_core::local::Occupant;
use downstack_engine::{Rules, Ruleset, SoloMode};
use downstack_protocol::BOT_LEVELS;
use egui_macroquad::egui::{Context, Ui};

use crate::context::AppContext;
use crate::navigation::Navigation;
use crate::screen::Screen;
use crate::widgets::{
    create_primary_button, format_key_legend, show_card, show_columns, show_dropdown, show_hint, show_page,
    show_rule_fields, show_ruleset_picker,
};

pub struct SetupScreen {
    rules: Rules,
    mode: SoloMode,
    slots: Vec<Occupant>,
}

impl SetupScreen {
    pub fn for_solo(ruleset: Ruleset) -> Self {
        let mode = SoloMode::Marathon;
        Self { rules: Rules::solo(ruleset, mode), mode, slots: vec![Occupant::Human] }
    }

    pub fn for_one_keyboard(ruleset: Ruleset) -> Self {
        let slots = vec![Occupant::Human, Occupant::Free, Occupant::Human];
        Self { rules: Rules::versus(ruleset), slots, ..Self::for_solo(ruleset) }
    }

    fn is_solo(&self) -> bool {
        self.slots.len() == 1
    }

    fn show_modes(&mut self, ui: &mut Ui) {
        let modes: Vec<_> = SOLO_MODE_LABELS
            .into_iter()
            .filter(|(mode, _)| self.rules.ruleset.solo_modes().contains(mode))
            .collect();
        let previous_mode = self.mode;
        show_dropdown(ui, "Mode", &mut self.mode, &modes);
        if self.mode != previous_mode {
            let Rules { line_goal, time_limit_seconds, .. } = Rules::solo(self.rules.ruleset, self.mode);
            self.rules = Rules { line_goal, time_limit_seconds, ..self.rules };
        }
    }

    fn show_seats(&mut self, app: &AppContext, ui: &mut Ui) {
        let human_choices = [(Occupant::Human, "Player".into()), (Occupant::Free, "Free".into())];
        let bots = BOT_LEVELS.map(|level| (Occupant::Bot(level), format!("Bot, level {level}")));
        let choices: Vec<(Occupant, String)> = human_choices.into_iter().chain(bots).collect();
        for (index, keys) in app.settings.preferences.shared_keys.iter().enumerate() {
            show_dropdown(ui, &format!("Seat {}", index + 1), &mut self.slots[index], &choices);
            if !matches!(self.slots[index], Occupant::Bot(_)) {
                show_hint(ui, format_key_legend(keys, &self.rules));
            }
        }
    }
}

impl Screen for SetupScreen {
    fn show(&mut self, app: &mut AppContext, context: &Context) {
        let (title, is_solo) = (if self.is_solo() { "Solo" } else { "One keyboard" }, self.is_solo());
        app.show_top_bar(context, title, "", |app, ui| {
            app.show_settings_button(ui);
            app.show_back_button(ui, "Back");
        });
        show_page(context, 1060.0, |ui| {
            show_columns(ui, |[left, right]| {
                show_ruleset_picker(left, &mut app.settings.ruleset);
                match app.settings.ruleset {
                    ruleset if ruleset == self.rules.ruleset => {}
                    ruleset if is_solo => *self = Self::for_solo(ruleset),
                    ruleset => self.rules = Rules::versus(ruleset),
                }
                left.add_space(8.0);
                match is_solo {
                    true => show_card(left, "Game", |ui| self.show_modes(ui)),
                    false => show_card(left, "Seats", |ui| self.show_seats(app, ui)),
                }
                if left
                    .add_sized([left.available_width(), 52.0], create_primary_button(left, "Start (R)"))
                    .clicked()
                {
                    self.handle_shortcut(app, "KeyR");
                }
                show_card(right, "Rules", |ui| show_rule_fields(ui, &mut self.rules, is_solo));
            });
        });
    }

    fn handle_shortcut(&mut self, app: &mut AppContext, code: &str) {
        match code {
            "KeyR" => app.start_local_game(self.rules, self.slots.clone()),
            "Escape" => app.navigations.push(Navigation::Back),
            _ => {}
        }
    }
}
