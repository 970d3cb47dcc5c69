//! State shared by all screens: settings, scene, input devices and audio.

use downstack_core::TimestampMs;
use downstack_core::local::{LocalSetup, Occupant};
use downstack_engine::{Rules, Seed};
use downstack_net::{ApiClientError, Credentials, ServerUrl, read_clock};
use downstack_presentation::audio::SoundCue;
use downstack_presentation::input::InputController;
use downstack_presentation::render::{Scene, Viewport};
use downstack_presentation::{LocalGame, Playable};
use egui_macroquad::egui::{self, Align, Context, Layout, Ui, vec2};

use crate::audio::AudioOutput;
use crate::gamepads::Gamepads;
use crate::navigation::{BackgroundRequest, Navigation, Route};
use crate::painter::{get_viewport, paint_scene};
use crate::settings::Settings;
use crate::style::get_logo_bars;
use crate::widgets::{show_hint, show_quiet_button};

const TOAST_DURATION_MS: f64 = 6000.0;

pub fn generate_seed() -> Seed {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).expect("the system has a source of randomness");
    Seed(bytes)
}

fn capitalize_first(text: &str) -> String {
    let mut characters = text.chars();
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).collect()
}

pub struct AppContext {
    pub now: TimestampMs,
    pub settings: Settings,
    pub input_controller: InputController,
    pub gamepads: Gamepads,
    pub audio: AudioOutput,
    pub scene: Scene,
    pub navigations: Vec<Navigation>,
    toast: Option<(TimestampMs, String)>,
    viewport: Viewport,
}

impl AppContext {
    pub fn new(settings: Settings) -> Self {
        Self {
            now: read_clock(),
            settings,
            input_controller: InputController::default(),
            gamepads: Gamepads::new(),
            audio: AudioOutput::new(),
            scene: Scene::default(),
            navigations: Vec::new(),
            toast: None,
            viewport: Viewport { width: 1.0, height: 1.0, reduces_motion: false },
        }
    }

    pub fn parse_server_url(&self) -> Result<ServerUrl, ApiClientError> {
        ServerUrl::parse(&self.settings.server)
    }

    /// The stored credentials for the current server.
    pub fn find_credentials(&self) -> Option<&Credentials> {
        self.settings.sessions.get(&self.parse_server_url().ok()?.to_http_url(""))
    }

    pub fn start_request(&mut self, request: BackgroundRequest) {
        self.navigations.push(Navigation::Run(request));
    }

    pub fn open_screen(&mut self, route: Route) {
        self.navigations.push(Navigation::Open(route));
    }

    /// Opens a local game, or shows a toast if `rules` or `slots` is invalid.
    pub fn start_local_game(&mut self, rules: Rules, slots: Vec<Occupant>) {
        let title = ["Solo", "Against the bot"].get(slots.len() - 1).unwrap_or(&"One keyboard");
        let setup = LocalSetup { rules, handling: self.settings.preferences.handling, slots };
        match LocalGame::new(self.now, setup, generate_seed()) {
            Ok(game) => self.open_screen(Route::Local { title, game: Box::new(game) }),
            Err(error) => self.show_toast(error),
        }
    }

    pub fn play_sound(&self, cue: SoundCue) {
        self.audio.play_cue(cue, &self.settings.preferences);
    }

    /// Shows `text` for `TOAST_DURATION_MS`, and prints it to stderr.
    pub fn show_toast(&mut self, text: impl ToString) {
        let text = capitalize_first(&text.to_string());
        eprintln!("{text}");
        self.toast = Some((self.now, text));
    }

    pub fn toast(&self) -> Option<&str> {
        self.toast
            .as_ref()
            .filter(|(shown_at, _)| self.now - shown_at < TOAST_DURATION_MS)
            .map(|(_, text)| text.as_str())
    }

    /// Renders `playable` into the scene, and forwards its sound cues and input state.
    pub fn update_scene(&mut self, playable: &mut dyn Playable) {
        self.scene.begin_frame(self.settings.preferences.appearance);
        playable.draw_frame(&mut self.scene, self.now, self.viewport);
        self.input_controller.apply_input_state(self.now, &self.scene.input_state);
        self.scene.cues.iter().for_each(|&cue| self.play_sound(cue));
    }

    /// Paints `playable` in the remaining area of `ui`.
    pub fn show_boards(&mut self, ui: &mut Ui, playable: &mut dyn Playable) {
        let (area, _) = ui.allocate_exact_size(ui.available_size(), egui::Sense::hover());
        self.viewport = get_viewport(ui.painter(), area, self.settings.preferences.reduces_motion);
        self.update_scene(playable);
        paint_scene(ui.painter(), area, &self.scene);
    }

    pub fn show_board_panel(&mut self, context: &Context, playable: &mut dyn Playable) {
        egui::CentralPanel::default()
            .frame(egui::Frame::NONE)
            .show(context, |ui| self.show_boards(ui, playable));
    }

    /// `tools` is laid out from right to left.
    pub fn show_top_bar(
        &mut self,
        context: &Context,
        title: &str,
        detail: &str,
        tools: impl FnOnce(&mut Self, &mut Ui),
    ) {
        let frame = egui::Frame::NONE.inner_margin(vec2(16.0, 8.0));
        egui::TopBottomPanel::top("bar").frame(frame).show_separator_line(false).show(context, |ui| {
            ui.horizontal(|ui| {
                let (logo_rect, _) = ui.allocate_exact_size(vec2(26.0, 26.0), egui::Sense::hover());
                for (bar, colour) in get_logo_bars() {
                    ui.painter().rect_filled(
                        (bar * logo_rect.width()).translate(logo_rect.min.to_vec2()),
                        2,
                        colour,
                    );
                }
                ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                    tools(self, ui);
                    ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Truncate);
                        ui.heading(title);
                        show_hint(ui, detail);
                    });
                });
            });
        });
    }

    pub fn show_settings_button(&mut self, ui: &mut Ui) {
        if show_quiet_button(ui, "Settings").clicked() {
            self.open_screen(Route::Preferences);
        }
    }

    pub fn show_back_button(&mut self, ui: &mut Ui, label: &str) {
        if show_quiet_button(ui, label).clicked() {
            self.navigations.push(Navigation::Back);
        }
    }
}
