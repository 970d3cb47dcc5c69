//! The settings screen, with a preview board.

use downstack_core::TimestampMs;
use downstack_core::labels::{format_key_name, get_action_label};
use downstack_core::setting_ranges::{
    ARR_RANGE, DAS_RANGE, DCD_RANGE, INSTANT_SOFT_DROP, SOFT_DROP_RANGE, VOLUME_RANGE,
};
use downstack_engine::{Handling, Key, TICKS_PER_SECOND};
use downstack_presentation::appearance::{Palette, Patterns, Theme};
use downstack_presentation::audio::SoundCue;
use downstack_presentation::input::{Bindings, KeyEvent, PadButton};
use downstack_presentation::preferences::Preferences;
use downstack_presentation::render::{Scene, Viewport};
use downstack_presentation::{LocalGame, Playable};
use egui_macroquad::egui::{self, Context, Ui};

use crate::context::{AppContext, generate_seed};
use crate::navigation::Navigation;
use crate::painter::to_color32;
use crate::screen::Screen;
use crate::widgets::{
    create_primary_button, show_card, show_columns, show_dropdown, show_field, show_hint, show_page,
    show_quiet_button, show_slider, show_toggle,
};

#[derive(Clone, Copy, PartialEq)]
enum Device {
    PrimaryKeys,
    SharedKeys(usize),
    Gamepad,
}

/// A game that does not pause on focus loss.
struct Preview(LocalGame);

impl Preview {
    fn new(now: TimestampMs, handling: Handling) -> Self {
        Self(
            LocalGame::create_preview(now, handling, generate_seed())
                .expect("the slider ranges are valid handling values"),
        )
    }
}

impl Playable for Preview {
    fn draw_frame(&mut self, scene: &mut Scene, now: TimestampMs, viewport: Viewport) {
        self.0.draw_frame(scene, now, viewport);
    }

    fn handle_key_event(&mut self, now: TimestampMs, key_event: KeyEvent) {
        self.0.handle_key_event(now, key_event);
    }

    fn release_input(&mut self, now: TimestampMs) {
        self.0.release_keys(now);
    }
}

pub struct PreferencesScreen {
    shows_appearance: bool,
    device: Device,
    capturing_action: Option<Key>,
    preview: Preview,
}

/// Returns the input that was clicked to be removed.
fn show_binding_rows<Input: PartialEq + Clone>(
    ui: &mut Ui,
    bindings: &Bindings<Input>,
    capturing_action: &mut Option<Key>,
    format_name: impl Fn(&Input) -> String,
) -> Option<Input> {
    let mut removed = None;
    ui.spacing_mut().button_padding.x = 7.0;
    ui.spacing_mut().item_spacing.x = 4.0;
    for key in Key::ALL {
        show_field(ui, get_action_label(key), |ui| {
            let add = ui.button(if *capturing_action == Some(key) { "Press it…" } else { "+" });
            if add.clicked() {
                *capturing_action = (*capturing_action != Some(key)).then_some(key);
                // Otherwise binding Space or Enter would activate this button again.
                add.surrender_focus();
            }
            for input in bindings.inputs(key).iter().rev() {
                if ui.button(egui::RichText::new(format_name(input)).small()).clicked() {
                    removed = Some(input.clone());
                }
            }
        });
    }
    removed
}

impl PreferencesScreen {
    pub fn new(app: &AppContext) -> Self {
        let preview = Preview::new(app.now, app.settings.preferences.handling);
        Self { shows_appearance: false, device: Device::PrimaryKeys, capturing_action: None, preview }
    }

    fn assign_key(&self, preferences: &mut Preferences, code: &str, action: Option<Key>) {
        match self.device {
            Device::PrimaryKeys => preferences.keys.assign_input(code.into(), action),
            Device::SharedKeys(slot) => {
                for (index, keys) in preferences.shared_keys.iter_mut().enumerate() {
                    keys.assign_input(code.into(), action.filter(|_| index == slot));
                }
            }
            Device::Gamepad => {}
        }
    }

    fn show_bindings(&mut self, app: &mut AppContext, ui: &mut Ui) {
        let preferences = &mut app.settings.preferences;
        let mut devices =
            vec![(Device::PrimaryKeys, "Online and solo".into()), (Device::Gamepad, "Gamepads".into())];
        devices.extend(
            (0..3).map(|slot| (Device::SharedKeys(slot), format!("One keyboard: player {}", slot + 1))),
        );
        show_dropdown(ui, "For", &mut self.device, &devices);
        let keys = match self.device {
            Device::PrimaryKeys => &preferences.keys,
            Device::SharedKeys(slot) => &preferences.shared_keys[slot],
            Device::Gamepad => {
                if let Some(button) =
                    show_binding_rows(ui, &preferences.pad, &mut self.capturing_action, |button| {
                        button.name().into()
                    })
                {
                    preferences.pad.assign_input(button, None);
                }
                let names = app.gamepads.list_names();
                return show_hint(
                    ui,
                    if names.is_empty() {
                        "No gamepad is connected.".into()
                    } else {
                        format!("Connected: {}.", names.join(", "))
                    },
                );
            }
        };
        if let Some(code) =
            show_binding_rows(ui, keys, &mut self.capturing_action, |code| format_key_name(code))
        {
            self.assign_key(preferences, &code, None);
        }
        show_hint(ui, "Click a key to remove it.");
    }
}

fn show_handling(ui: &mut Ui, Preferences { handling, drop_guard, .. }: &mut Preferences) {
    let format_ticks =
        |count: u8| format!("{count} ticks · {:.0} ms", f32::from(count) * 1000.0 / TICKS_PER_SECOND as f32);
    show_slider(ui, "Delay (DAS)", &mut handling.das, DAS_RANGE, format_ticks);
    show_slider(ui, "Repeat (ARR)", &mut handling.arr, ARR_RANGE, |arr| {
        if arr == 0 { "Instant".into() } else { format_ticks(arr) }
    });
    let mut factor = handling.soft_drop.unwrap_or(INSTANT_SOFT_DROP);
    show_slider(ui, "Soft drop speed", &mut factor, SOFT_DROP_RANGE, |factor| {
        if factor == INSTANT_SOFT_DROP { "Instant".into() } else { format!("{factor}×") }
    });
    handling.soft_drop = Some(factor).filter(|&factor| factor != INSTANT_SOFT_DROP);
    show_slider(ui, "Cut (DCD)", &mut handling.dcd, DCD_RANGE, format_ticks);
    show_toggle(ui, "Keep repeating after a tap back", &mut handling.keep_charge);
    show_toggle(ui, "A held key turns the next piece", &mut handling.initial_turn);
    show_toggle(ui, "A held key holds the next piece", &mut handling.initial_hold);
    show_toggle(ui, "No drop just after a lock", &mut drop_guard.after_lock);
    show_toggle(ui, "Ignore a drop key that bounces", &mut drop_guard.bounce);
    show_hint(ui, "Handling applies from your next game. Classic keeps the console’s timing.");
}

fn show_appearance(ui: &mut Ui, app: &mut AppContext) {
    let Preferences { appearance, reduces_motion, .. } = &mut app.settings.preferences;
    show_dropdown(
        ui,
        "Theme",
        &mut appearance.theme,
        &[(Theme::Classic, "Classic"), (Theme::Neon, "Neon"), (Theme::Retro, "Retro")],
    );
    let palettes = [
        (Palette::Standard, "The theme’s own"),
        (Palette::RedGreen, "Red–green safe"),
        (Palette::BlueYellow, "Blue–yellow safe"),
    ];
    show_dropdown(ui, "Colours", &mut appearance.palette, &palettes);
    let patterns = [
        (Patterns::WhereColourScores, "If colour scores"),
        (Patterns::Always, "Always"),
        (Patterns::Never, "Never"),
    ];
    show_dropdown(ui, "Symbols", &mut appearance.patterns, &patterns);
    show_toggle(ui, "Less motion", reduces_motion);
    show_toggle(ui, "Full screen (F11)", &mut app.settings.is_full_screen);
}

fn show_sound(ui: &mut Ui, app: &mut AppContext) {
    let preferences = &mut app.settings.preferences;
    let percent = |percent| if percent == 0 { "Off".into() } else { format!("{percent}%") };
    let effects = show_slider(ui, "Effects", &mut preferences.effects_percent, VOLUME_RANGE, percent);
    show_slider(ui, "Music", &mut preferences.music_percent, VOLUME_RANGE, percent);
    if effects.drag_stopped() {
        app.play_sound(SoundCue::LevelUp);
    }
    if !app.audio.has_device() {
        show_hint(ui, "No sound device was found.");
    }
    show_hint(ui, "Everything that is heard is also shown.");
}

impl Screen for PreferencesScreen {
    fn show(&mut self, app: &mut AppContext, context: &Context) {
        let handling = app.settings.preferences.handling;
        app.show_top_bar(context, "Settings", "", |app, ui| {
            app.navigations
                .extend(ui.add(create_primary_button(ui, "Done")).clicked().then_some(Navigation::Back));
            if show_quiet_button(ui, "Restore defaults").clicked() {
                app.settings.preferences = Preferences::default();
            }
        });
        show_page(context, 1200.0, |ui| {
            ui.horizontal(|ui| {
                ui.selectable_value(&mut self.shows_appearance, false, "Playing");
                ui.selectable_value(&mut self.shows_appearance, true, "Look and sound");
            });
            show_columns(ui, |[left, middle, right]| {
                if self.shows_appearance {
                    show_card(left, "Look", |ui| show_appearance(ui, app));
                    show_card(middle, "Sound", |ui| show_sound(ui, app));
                } else {
                    show_card(left, "Keys and buttons", |ui| self.show_bindings(app, ui));
                    show_card(middle, "Handling", |ui| show_handling(ui, &mut app.settings.preferences));
                }
                show_card(right, "Try it", |ui| {
                    let size = egui::vec2(ui.available_width(), 440.0);
                    let background =
                        to_color32(app.settings.preferences.appearance.theme.colours().background);
                    ui.painter().rect_filled(
                        egui::Rect::from_min_size(ui.cursor().min, size),
                        ui.visuals().menu_corner_radius,
                        background,
                    );
                    ui.allocate_ui(size, |ui| app.show_boards(ui, &mut self.preview));
                });
            });
        });
        if handling != app.settings.preferences.handling {
            self.preview = Preview::new(app.now, app.settings.preferences.handling);
        }
    }

    fn playable(&mut self) -> Option<&mut dyn Playable> {
        Some(&mut self.preview)
    }

    fn bindings<'a>(&self, preferences: &'a Preferences) -> &'a [Bindings<String>] {
        std::slice::from_ref(match self.device {
            Device::SharedKeys(slot) => &preferences.shared_keys[slot],
            Device::PrimaryKeys | Device::Gamepad => &preferences.keys,
        })
    }

    fn captures_keyboard(&self) -> bool {
        false
    }

    fn handle_shortcut(&mut self, app: &mut AppContext, code: &str) {
        app.navigations.extend((code == "Escape").then_some(Navigation::Back));
    }

    fn capture_key(&mut self, app: &mut AppContext, code: &str) -> bool {
        let Some(action) = self.capturing_action.take() else { return false };
        if !["Escape", "Tab"].contains(&code) {
            self.assign_key(&mut app.settings.preferences, code, Some(action));
        }
        true
    }

    fn capture_button(&mut self, app: &mut AppContext, button: PadButton) -> bool {
        let Some(action) = self.capturing_action.take_if(|_| self.device == Device::Gamepad) else {
            return false;
        };
        if !button.is_reserved() {
            app.settings.preferences.pad.assign_input(button, Some(action));
        }
        true
    }
}
