//! The frame loop. The top screen receives input, and every screen is updated.

use downstack_core::TimestampMs;
use downstack_engine::{Key, KeySet};
use downstack_net::read_clock;
use downstack_presentation::appearance::Theme;
use downstack_presentation::input::{InputSource, KeyEvent, PadButton};
use egui_macroquad::egui::{self, Context, RichText};
use macroquad::input::{is_quit_requested, prevent_quit};
use macroquad::window::{next_frame, screen_height, screen_width, set_fullscreen};

use crate::background_tasks::BackgroundTasks;
use crate::context::AppContext;
use crate::fonts::Fonts;
use crate::keyboard::Keyboard;
use crate::keyboard_event::KeyboardEvent;
use crate::match_notifier::MatchNotifier;
use crate::navigation::{BackgroundRequest, Navigation};
use crate::screen::Screen;
use crate::screens::{HomeScreen, create_screen};
use crate::settings::Settings;
use crate::style::{create_style, paint_background};

const SAVE_INTERVAL_MS: f64 = 1000.0;
/// Limits the frame rate where vsync is unavailable.
const FRAME_MS_MIN: f64 = 4.0;

pub struct App {
    context: AppContext,
    /// The navigation stack: the home screen is first and the active screen last.
    screens: Vec<Box<dyn Screen>>,
    keyboard: Keyboard,
    background_tasks: BackgroundTasks,
    match_notifier: MatchNotifier,
    theme: Option<Theme>,
    /// True while a widget has keyboard focus.
    is_menu_focused: bool,
    is_typing: bool,
    is_full_screen: bool,
    last_save: (TimestampMs, Option<Settings>),
}

impl App {
    pub fn new(settings: Settings, request: Option<BackgroundRequest>) -> Self {
        let (is_full_screen, mut app) = (settings.is_full_screen, AppContext::new(settings));
        app.navigations.extend(request.map(Navigation::Run));
        Self {
            screens: vec![Box::new(HomeScreen::default())],
            context: app,
            keyboard: Keyboard::new(),
            background_tasks: BackgroundTasks::default(),
            match_notifier: MatchNotifier::default(),
            theme: None,
            is_menu_focused: false,
            is_typing: false,
            is_full_screen,
            last_save: (0.0, None),
        }
    }

    pub async fn run(mut self) {
        prevent_quit();
        let mut fonts = None;
        egui_macroquad::cfg(|context| fonts = Some(Fonts::new(context)));
        while !is_quit_requested() {
            let sleep_ms = self.context.now + FRAME_MS_MIN - read_clock();
            std::thread::sleep(std::time::Duration::from_secs_f64(sleep_ms.max(0.0) / 1000.0));
            self.context.now = read_clock();
            self.process_input();
            self.update();
            egui_macroquad::ui(|context| {
                self.show(context);
                fonts.iter_mut().for_each(|fonts| fonts.load_fallbacks(context));
            });
            egui_macroquad::draw();
            self.context
                .audio
                .schedule_music(self.context.scene.music_state, &self.context.settings.preferences);
            next_frame().await;
        }
        self.save_settings();
    }

    fn active_screen(&mut self) -> (&mut dyn Screen, &mut AppContext) {
        (self.screens.last_mut().expect("the home screen is never removed").as_mut(), &mut self.context)
    }

    fn process_input(&mut self) {
        for event in self.keyboard.take_events() {
            match event {
                KeyboardEvent::Down(code) => self.handle_key_down(code),
                KeyboardEvent::Up(code) => {
                    let key_event = self.context.input_controller.release_source(&InputSource::Named(code));
                    self.dispatch_key_event(key_event);
                }
                KeyboardEvent::FocusLost => self.release_input(),
            }
        }
        for (pad, change) in self.context.gamepads.take_changes(&mut self.context.input_controller) {
            self.handle_pad_change(pad, change);
        }
    }

    fn handle_key_down(&mut self, code: String) {
        match code.as_str() {
            "F11" => return self.context.settings.is_full_screen ^= true,
            "F2" => return self.match_notifier.join_match(&mut self.context),
            _ if self.is_typing => return,
            "Space" | "Enter" | "Escape" | "ArrowLeft" | "ArrowRight" | "ArrowUp" | "ArrowDown"
                if self.is_menu_focused =>
            {
                return;
            }
            _ => {}
        }
        let (screen, app) = self.active_screen();
        if screen.capture_key(app, &code) {
            return;
        }
        let bindings = screen.bindings(&app.settings.preferences);
        let action =
            bindings.iter().enumerate().find_map(|(slot, keys)| Some((slot, keys.find_action(&code)?)));
        let Some((slot, key)) = action else { return screen.handle_shortcut(app, &code) };
        self.advance_before_hard_drop(Some(key));
        let app = &mut self.context;
        let key_event = app.input_controller.press_source(
            app.now,
            InputSource::Named(code),
            slot,
            key,
            app.settings.preferences.drop_guard,
        );
        self.dispatch_key_event(key_event);
    }

    fn handle_pad_change(&mut self, pad: usize, (button, is_pressed): (PadButton, bool)) {
        let (screen, app) = self.active_screen();
        match button {
            _ if is_pressed && screen.capture_button(app, button) => {}
            PadButton::Start if is_pressed => {
                let is_in_play = app.scene.input_state.keys != KeySet::default();
                screen.handle_shortcut(app, if is_in_play { "KeyP" } else { "KeyR" })
            }
            PadButton::Select if is_pressed => screen.handle_shortcut(app, "KeyR"),
            _ => {
                self.advance_before_hard_drop(
                    self.context.settings.preferences.pad.find_action(&button).filter(|_| is_pressed),
                );
                let app = &mut self.context;
                let key_event = app.input_controller.handle_pad_button(
                    app.now,
                    pad,
                    (button, is_pressed),
                    &app.settings.preferences.pad,
                    app.settings.preferences.drop_guard,
                );
                self.dispatch_key_event(key_event);
            }
        }
    }

    /// Simulates up to now, so that the drop guard sees an automatic lock since the previous frame.
    fn advance_before_hard_drop(&mut self, key: Option<Key>) {
        let (screen, app) = self.active_screen();
        if let Some(playable) = screen.playable().filter(|_| key == Some(Key::HardDrop)) {
            app.update_scene(playable);
        }
    }

    fn dispatch_key_event(&mut self, key_event: Option<KeyEvent>) {
        let (screen, app) = self.active_screen();
        if let Some((playable, key_event)) = screen.playable().zip(key_event) {
            playable.handle_key_event(app.now, key_event);
        }
    }

    fn release_input(&mut self) {
        let (screen, app) = self.active_screen();
        app.input_controller.release_all();
        screen.playable().into_iter().for_each(|playable| playable.release_input(app.now));
    }

    fn update(&mut self) {
        self.background_tasks.poll_result(&mut self.context);
        for navigation in std::mem::take(&mut self.context.navigations) {
            self.navigate(navigation);
        }
        let top_index = self.screens.len() - 1;
        for (index, screen) in self.screens.iter_mut().enumerate() {
            screen.update(&mut self.context, index == top_index);
        }
        if let Some(index) = self.screens.iter_mut().position(|screen| screen.take_focus_request()) {
            (index + 1..self.screens.len()).for_each(|_| self.navigate(Navigation::Back));
            egui_macroquad::cfg(|context| context.memory_mut(|memory| memory.stop_text_input()));
        }
        self.match_notifier
            .update(&self.context, |code| self.screens.iter().any(|screen| screen.room_code() == Some(code)));
        if let Some(path) = macroquad::input::get_dropped_files().into_iter().find_map(|file| file.path) {
            self.context.start_request(BackgroundRequest::Replay(path.display().to_string()));
        }

        let settings = &mut self.context.settings;
        if std::mem::replace(&mut self.is_full_screen, settings.is_full_screen) != settings.is_full_screen {
            set_fullscreen(settings.is_full_screen);
        } else if !settings.is_full_screen {
            settings.window = (screen_width() as u16, screen_height() as u16);
        }
        if self.context.now - self.last_save.0 > SAVE_INTERVAL_MS {
            self.save_settings();
        }
    }

    fn navigate(&mut self, navigation: Navigation) {
        let next = match navigation {
            Navigation::Run(request) => {
                return self.background_tasks.start_request(&mut self.context, request);
            }
            Navigation::Open(route) => {
                self.release_input();
                return self.screens.push(create_screen(route, &self.context));
            }
            Navigation::Replace(route) => Some(create_screen(route, &self.context)),
            Navigation::Back => None,
        };
        self.release_input();
        self.screens.drain((self.screens.len() - 1).max(1)..).for_each(|mut screen| screen.close());
        self.screens.extend(next);
    }

    fn save_settings(&mut self) {
        let settings = Some(self.context.settings.clone());
        if std::mem::replace(&mut self.last_save, (self.context.now, settings.clone())).1 != settings
            && let Err(error) = self.context.settings.save()
        {
            self.context.show_toast(format!("Settings could not be saved: {error}."));
        }
    }

    fn show(&mut self, context: &Context) {
        let appearance = self.context.settings.preferences.appearance;
        if self.theme.replace(appearance.theme) != Some(appearance.theme) {
            context.set_style(create_style(appearance.theme));
        }
        // The zoom is quantized, so that a resize does not rasterize the fonts on every frame.
        let scale = (screen_width() / 1120.0).min(screen_height() / 630.0);
        context.set_zoom_factor(((scale * 16.0).floor() / 16.0).clamp(0.625, 3.0));
        paint_background(context, appearance.theme);
        self.match_notifier.show(&mut self.context, context);
        self.context.scene.begin_frame(appearance);
        let (screen, app) = self.active_screen();
        screen.show(app, context);
        self.show_status_toast(context);

        // During play, remove widget focus so that the arrows and Space do not also activate a button.
        let focused = context.memory(|memory| memory.focused());
        let is_text = |id| egui::TextEdit::load_state(context, id).is_some();
        self.is_typing = focused.is_some_and(is_text);
        if self.context.scene.input_state.keys != KeySet::default()
            && self.active_screen().0.captures_keyboard()
            && !self.is_typing
        {
            focused.into_iter().for_each(|id| context.memory_mut(|memory| memory.surrender_focus(id)));
        }
        self.is_menu_focused = context.wants_keyboard_input();
    }

    fn show_status_toast(&self, context: &Context) {
        let Some(text) = self.background_tasks.is_busy().then_some("One moment…").or(self.context.toast())
        else {
            return;
        };
        let area = egui::Area::new("notice".into()).order(egui::Order::Tooltip).interactable(false);
        area.anchor(egui::Align2::CENTER_BOTTOM, [0.0, -28.0]).show(context, |ui| {
            let (foreground, background) = (ui.visuals().extreme_bg_color, ui.visuals().text_color());
            egui::Frame::window(ui.style()).fill(background).inner_margin(12).show(ui, |ui| {
                ui.add(egui::Label::new(RichText::new(text).color(foreground)).extend());
            });
        });
    }
}
