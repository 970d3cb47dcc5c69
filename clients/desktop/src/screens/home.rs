use downstack_core::TimestampMs;
use downstack_core::labels::get_ruleset_title;
use downstack_core::local::Occupant;
use downstack_engine::Rules;
use downstack_net::{ApiClient, ApiClientError};
use downstack_protocol::http::{RANKED_RULESETS, RoomListing};
use downstack_protocol::{BOT_LEVELS, NAME_CHARS_MAX, RoomStatus};
use egui_macroquad::egui::{self, Button, Context, RichText, Ui};

use crate::context::AppContext;
use crate::job::Job;
use crate::navigation::{BackgroundRequest, Route};
use crate::screen::Screen;
use crate::widgets::{
    create_primary_button, create_text_field, show_card, show_columns, show_field, show_headline, show_hint,
    show_number_field, show_page, show_quiet_button, show_row, show_ruleset_picker, was_submitted,
};

const POLL_INTERVAL_MS: f64 = 3000.0;

#[derive(Default)]
pub struct HomeScreen {
    /// The server that `rooms` was requested from.
    server: Option<String>,
    rooms: Option<Result<Vec<RoomListing>, ApiClientError>>,
    rooms_request: Option<Job<Result<Vec<RoomListing>, ApiClientError>>>,
    next_poll_at: TimestampMs,
    server_input: String,
    code_input: String,
    replay_input: String,
    password: String,
}

impl HomeScreen {
    fn is_online(&self) -> bool {
        matches!(self.rooms, Some(Ok(_)))
    }

    fn show_play_buttons(&self, app: &mut AppContext, ui: &mut Ui) {
        show_headline(ui, "Stack fast. Dig faster.", 38.0);
        ui.add_space(8.0);
        show_ruleset_picker(ui, &mut app.settings.ruleset);
        ui.add_space(8.0);
        let (ruleset, level, is_online) = (app.settings.ruleset, app.settings.bot_level, self.is_online());
        let add_button = |ui: &mut Ui, button: Button, is_enabled: bool, height: f32| {
            ui.add_enabled_ui(is_enabled, |ui| ui.add_sized([ui.available_width(), height], button).clicked())
                .inner
        };
        ui.columns_const(|[left, right]| {
            match add_button(left, create_primary_button(left, "Play the bot"), true, 52.0) {
                true if is_online => {
                    app.start_request(BackgroundRequest::OpenRoom { ruleset, bot_level: Some(level) })
                }
                true => {
                    app.start_local_game(Rules::versus(ruleset), vec![Occupant::Human, Occupant::Bot(level)])
                }
                false => {}
            }
            if add_button(right, Button::new("Make a room"), is_online, 52.0) {
                app.start_request(BackgroundRequest::OpenRoom { ruleset, bot_level: None });
            }
        });
        ui.columns_const(|[solo, one_keyboard, ranked]| {
            if add_button(solo, Button::new("Solo"), true, 38.0) {
                app.open_screen(Route::SoloSetup(ruleset));
            }
            if add_button(one_keyboard, Button::new("One keyboard"), true, 38.0) {
                app.open_screen(Route::OneKeyboardSetup(ruleset));
            }
            if add_button(ranked, Button::new("Ranked"), is_online, 38.0) {
                match RANKED_RULESETS.contains(&ruleset) {
                    true => app.start_request(BackgroundRequest::Queue(ruleset)),
                    false => app.show_toast(format!(
                        "Ranked sets are played in {}.",
                        RANKED_RULESETS.map(|ruleset| ruleset.name()).join(" and ")
                    )),
                }
            }
        });
        show_number_field(ui, "Bot level", &mut app.settings.bot_level, BOT_LEVELS);
    }

    fn show_server(&mut self, app: &mut AppContext, ui: &mut Ui) {
        let address = show_field(ui, "Address", |ui| {
            ui.add(create_text_field(&mut self.server_input).desired_width(300.0))
        });
        if address.lost_focus() {
            app.settings.server = self.server_input.trim().into();
        }
        match &self.rooms {
            None => return show_hint(ui, "Connecting…"),
            Some(Err(error)) => {
                ui.colored_label(ui.visuals().error_fg_color, error.to_string());
                return show_hint(ui, "Solo, one keyboard, the bot and replay files need no server.");
            }
            Some(Ok(_)) => {}
        }
        if let Some(credentials) = app.find_credentials().filter(|credentials| !credentials.is_guest) {
            if show_field(ui, &format!("Signed in as {}", credentials.name), |ui| {
                show_quiet_button(ui, "Sign out").clicked()
            }) {
                app.start_request(BackgroundRequest::SignOut);
            }
            return;
        }
        let name = create_text_field(&mut app.settings.name).char_limit(NAME_CHARS_MAX).desired_width(300.0);
        show_field(ui, "Your name", |ui| ui.add(name));
        let pressed_button =
            show_input_row(ui, &mut self.password, "Password, if you have an account", &["Sign in"], true);
        if pressed_button.is_some() {
            app.start_request(BackgroundRequest::SignIn {
                name: app.settings.name.clone(),
                password: std::mem::take(&mut self.password),
            });
        }
    }

    fn show_rooms(&mut self, app: &mut AppContext, ui: &mut Ui) {
        match show_input_row(ui, &mut self.code_input, "Room code or link", &["Join", "Watch"], false) {
            Some(0) => app.start_request(BackgroundRequest::Join(self.code_input.clone())),
            Some(_) => app.start_request(BackgroundRequest::Watch(self.code_input.clone())),
            None => {}
        }
        let Some(Ok(rooms)) = &self.rooms else {
            return show_hint(ui, "Public rooms are listed here once the server answers.");
        };
        if rooms.is_empty() {
            show_hint(ui, "No public rooms right now.");
        }
        for room in rooms {
            ui.separator();
            show_row(ui, |ui| {
                if show_quiet_button(ui, "Watch").clicked() {
                    app.start_request(BackgroundRequest::Watch(room.watch_code.clone()));
                }
                if ui.button("Join").clicked() {
                    app.start_request(BackgroundRequest::Join(room.code.clone()));
                }
                let state = if room.status == RoomStatus::Playing { " · playing" } else { "" };
                show_hint(
                    ui,
                    format!(
                        "{} · {}/{}{state}",
                        get_ruleset_title(room.ruleset),
                        room.players.len(),
                        room.seats
                    ),
                );
                ui.with_layout(egui::Layout::left_to_right(egui::Align::Center), |ui| {
                    ui.add(egui::Label::new(RichText::new(&room.name)).truncate());
                });
            });
        }
    }
}

/// Shows a text field followed by `buttons`. Returns the index of the pressed button; Enter presses index 0.
fn show_input_row(
    ui: &mut Ui,
    text: &mut String,
    placeholder: &str,
    buttons: &[&str],
    is_password: bool,
) -> Option<usize> {
    const BUTTON_WIDTH: f32 = 84.0;
    let line = |ui: &mut Ui| {
        let width =
            ui.available_width() - buttons.len() as f32 * (BUTTON_WIDTH + ui.spacing().item_spacing.x);
        let placeholder = RichText::new(placeholder).color(ui.visuals().warn_fg_color);
        let response =
            ui.add_sized([width, 28.0], create_text_field(text).hint_text(placeholder).password(is_password));
        let mut pressed = was_submitted(&response).then_some(0);
        for (index, &label) in buttons.iter().enumerate() {
            let button = Button::new(label).min_size([BUTTON_WIDTH, 28.0].into());
            pressed = ui.add_enabled(!text.is_empty(), button).clicked().then_some(index).or(pressed);
        }
        pressed.filter(|_| !text.is_empty())
    };
    ui.horizontal(line).inner
}

impl Screen for HomeScreen {
    fn update(&mut self, app: &mut AppContext, is_active: bool) {
        let server = &app.settings.server;
        if self.server.replace(server.clone()).as_ref() != Some(server) {
            self.server_input.clone_from(&app.settings.server);
            (self.rooms, self.rooms_request, self.next_poll_at) = (None, None, 0.0);
        }
        if let Some(rooms) = Job::take_result(&mut self.rooms_request) {
            (self.rooms, self.next_poll_at) = (Some(rooms), app.now + POLL_INTERVAL_MS);
        }
        if is_active && self.rooms_request.is_none() && app.now >= self.next_poll_at {
            let server = app.parse_server_url();
            self.rooms_request = Some(Job::spawn(move || ApiClient::new(&server?).list_rooms()));
        }
    }

    fn show(&mut self, app: &mut AppContext, context: &Context) {
        app.show_top_bar(context, "Downstack", "", AppContext::show_settings_button);
        show_page(context, 1120.0, |ui| {
            show_columns(ui, |[left, right]| {
                self.show_play_buttons(app, left);
                left.add_space(4.0);
                show_card(left, "Server", |ui| self.show_server(app, ui));
                right.add_space(12.0);
                show_card(right, "Rooms", |ui| {
                    ui.set_min_height(345.0);
                    self.show_rooms(app, ui);
                });
                show_card(right, "Replays", |ui| {
                    if show_input_row(
                        ui,
                        &mut self.replay_input,
                        "A link, or a file’s path",
                        &["Open"],
                        false,
                    )
                    .is_some()
                    {
                        app.start_request(BackgroundRequest::Replay(self.replay_input.clone()));
                    }
                });
            });
        });
    }
}
