//! The replay playback screen.

use downstack_core::labels::get_ruleset_title;
use downstack_core::replay::{ReplayCommand, ReplayInfo};
use downstack_core::stats_format::format_clock;
use downstack_presentation::{LocalGame, ReplayViewer};
use egui_macroquad::egui::{self, Context, Ui};

use crate::context::AppContext;
use crate::navigation::{Navigation, Route};
use crate::screen::Screen;
use crate::widgets::{create_primary_button, show_columns, show_dropdown, show_quiet_button};

pub struct ReplayScreen {
    replay: ReplayViewer,
    info: ReplayInfo,
}

impl ReplayScreen {
    pub fn new(replay: ReplayViewer) -> Self {
        Self { info: replay.info(), replay }
    }

    fn show_tools(&mut self, app: &mut AppContext, ui: &mut Ui) {
        app.show_settings_button(ui);
        app.show_back_button(ui, "Back");
        if show_quiet_button(ui, "Copy fumen").clicked() {
            app.show_toast(
                self.replay
                    .export_fumen()
                    .map(|fumen| ui.ctx().copy_text(fumen))
                    .err()
                    .unwrap_or("Fumen copied."),
            );
        }
        if show_quiet_button(ui, "Play on from here").clicked() {
            self.replay.apply_command(ReplayCommand::Play(false));
            match self.replay.create_practice_game(app.settings.preferences.handling) {
                Some(position) => {
                    let game = Box::new(LocalGame::from_position(app.now, position));
                    app.open_screen(Route::Local { title: "Practice", game });
                }
                None => app.show_toast("That board has ended here. Go back a little."),
            }
        }
    }

    fn show_playback_controls(&mut self, app: &mut AppContext, ui: &mut Ui) {
        let mut position = self.replay.position();
        ui.spacing_mut().slider_width = ui.available_width();
        if ui
            .add(
                egui::Slider::new(&mut position.tick, 0..=self.info.ticks).show_value(false).smart_aim(false),
            )
            .changed()
        {
            self.replay.apply_command(ReplayCommand::Seek(position.tick));
        }
        ui.columns_const(|[buttons, choices]| {
            buttons.horizontal(|ui| {
                let play = create_primary_button(ui, if position.is_playing { "Pause" } else { "Play" })
                    .min_size([80.0, 0.0].into());
                for (button, code) in [
                    (play, "Space"),
                    (egui::Button::new("← Piece"), "ArrowLeft"),
                    (egui::Button::new("Piece →"), "ArrowRight"),
                ] {
                    if ui.add(button).clicked() {
                        self.handle_shortcut(app, code);
                    }
                }
                ui.label(format!("{} / {}", format_clock(position.tick), format_clock(self.info.ticks)));
            });
            show_columns(choices, |[speed, board]| {
                let speeds = [25, 50, 100, 200, 400, 800]
                    .map(|percent| (percent, format!("{}×", f32::from(percent) / 100.0)));
                show_dropdown(speed, "Speed", &mut position.speed_percent, &speeds);
                show_dropdown(
                    board,
                    "Board",
                    &mut position.focus,
                    &(0..).zip(&self.info.names).collect::<Vec<_>>(),
                );
            });
        });
        self.replay.apply_command(ReplayCommand::Speed(position.speed_percent));
        self.replay.apply_command(ReplayCommand::Focus(position.focus));
    }
}

impl Screen for ReplayScreen {
    fn show(&mut self, app: &mut AppContext, context: &Context) {
        let names = &self.info.names;
        let title = if names.len() > 3 { format!("{} players", names.len()) } else { names.join(" v ") };
        let detail = format!("{} · replay", get_ruleset_title(self.info.rules.ruleset));
        app.show_top_bar(context, &title, &detail, |app, ui| self.show_tools(app, ui));
        let panel = egui::TopBottomPanel::bottom("transport")
            .frame(egui::Frame::NONE.inner_margin(egui::vec2(60.0, 8.0)));
        panel.show_separator_line(false).show(context, |ui| self.show_playback_controls(app, ui));
        app.show_board_panel(context, &mut self.replay);
    }

    fn handle_shortcut(&mut self, app: &mut AppContext, code: &str) {
        match code {
            "Space" => self.replay.apply_command(ReplayCommand::Play(!self.replay.position().is_playing)),
            "ArrowLeft" => self.replay.apply_command(ReplayCommand::PreviousPiece),
            "ArrowRight" => self.replay.apply_command(ReplayCommand::NextPiece),
            "Escape" => app.navigations.push(Navigation::Back),
            _ => {}
        }
    }
}
