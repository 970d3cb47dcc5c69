//! The ranked queue, with a practice game.

use downstack_core::TimestampMs;
use downstack_core::labels::get_ruleset_title;
use downstack_core::local::{LocalSetup, Occupant};
use downstack_core::queue::{QueueClient, QueueOutcome, QueueViewModel};
use downstack_engine::{Rules, Ruleset, SoloMode};
use downstack_net::{Credentials, ReconnectingSocket, ServerUrl, SocketEvent};
use downstack_presentation::audio::SoundCue;
use downstack_presentation::input::Bindings;
use downstack_presentation::preferences::Preferences;
use downstack_presentation::{LocalGame, Playable};
use egui_macroquad::egui::Context;

use super::local::LocalScreen;
use crate::context::{AppContext, generate_seed};
use crate::navigation::{Navigation, Route};
use crate::screen::Screen;
use crate::widgets::{create_primary_button, show_banner};

pub struct QueueScreen {
    server: ServerUrl,
    credentials: Credentials,
    ruleset: Ruleset,
    socket: ReconnectingSocket,
    client: QueueClient,
    /// The cause of the disconnection, while reconnecting.
    connection_error: Option<String>,
    requests_focus: bool,
    practice: LocalScreen,
}

impl QueueScreen {
    pub fn new(app: &AppContext, server: ServerUrl, credentials: Credentials, ruleset: Ruleset) -> Self {
        let setup = LocalSetup {
            rules: Rules::solo(ruleset, SoloMode::Marathon),
            handling: app.settings.preferences.handling,
            slots: vec![Occupant::Human],
        };
        let game = LocalGame::new(app.now, setup, generate_seed()).expect("default rules are valid");
        Self {
            socket: ReconnectingSocket::new(server.clone(), format!("queue={}", ruleset.name())),
            server,
            credentials,
            ruleset,
            client: QueueClient::default(),
            connection_error: None,
            requests_focus: false,
            practice: LocalScreen::new(app.now, "Practice", game),
        }
    }

    fn poll_socket(&mut self, app: &AppContext) {
        while self.client.view_model().outcome.is_none()
            && let Some(event) = self.socket.poll_event(app.now)
        {
            match event {
                SocketEvent::Opened => {
                    self.connection_error = None;
                    self.client.handle_connected(app.now, self.credentials.token.clone());
                }
                SocketEvent::Message(received_at, message) => {
                    let is_offer = self.client.handle_message(received_at, message);
                    if is_offer {
                        app.play_sound(SoundCue::MatchReady);
                    }
                    self.requests_focus |= is_offer
                        || matches!(self.client.view_model().outcome, Some(QueueOutcome::Matched { .. }));
                }
                SocketEvent::Closed(cause) => {
                    self.client.handle_disconnected();
                    self.connection_error =
                        Some(format!("Cannot reach {}: {cause}. Trying again…", self.server));
                }
            }
        }
        if self.client.is_connection_dead(app.now) {
            self.client.handle_disconnected();
            self.socket.reconnect(app.now);
        }
        self.client.take_outgoing(app.now).into_iter().for_each(|message| self.socket.send_message(message));
    }

    fn format_status(&self, now: TimestampMs) -> String {
        let QueueViewModel { status, offer_deadline, .. } = self.client.view_model();
        match offer_deadline {
            Some(deadline) => {
                format!("{status} Answer within {:.0} s.", ((deadline - now) / 1000.0).max(0.0).ceil())
            }
            None => self.connection_error.as_ref().unwrap_or(status).clone(),
        }
    }

    fn has_offer(&self) -> bool {
        self.client.view_model().offer_deadline.is_some()
    }
}

impl Screen for QueueScreen {
    fn update(&mut self, app: &mut AppContext, is_active: bool) {
        self.poll_socket(app);
        match self.client.view_model().outcome.clone().filter(|_| is_active) {
            Some(QueueOutcome::Matched { code }) => {
                let (server, credentials) = (self.server.clone(), Some(self.credentials.clone()));
                app.navigations.push(Navigation::Replace(Route::Room {
                    server,
                    code,
                    credentials,
                    auto_ready: false,
                }));
            }
            Some(QueueOutcome::Ended { message, .. }) => {
                app.show_toast(message);
                app.navigations.push(Navigation::Back);
            }
            None => {}
        }
        self.practice.update(app, is_active);
    }

    fn take_focus_request(&mut self) -> bool {
        std::mem::take(&mut self.requests_focus)
    }

    fn show(&mut self, app: &mut AppContext, context: &Context) {
        app.show_top_bar(context, "Ranked queue", get_ruleset_title(self.ruleset), |app, ui| {
            app.show_settings_button(ui);
            app.show_back_button(ui, "Leave the queue");
        });
        show_banner(context, "queue", &self.format_status(app.now), |ui| {
            if self.has_offer() && ui.add(create_primary_button(ui, "Accept (Enter)")).clicked() {
                self.client.accept_offer();
            }
        });
        self.practice.show_game(app, context);
    }

    fn playable(&mut self) -> Option<&mut dyn Playable> {
        self.practice.playable()
    }

    fn bindings<'a>(&self, preferences: &'a Preferences) -> &'a [Bindings<String>] {
        self.practice.bindings(preferences)
    }

    fn handle_shortcut(&mut self, app: &mut AppContext, code: &str) {
        match code {
            "Enter" if self.has_offer() => self.client.accept_offer(),
            _ => self.practice.handle_shortcut(app, code),
        }
    }
}
