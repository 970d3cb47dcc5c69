//! The screen of an online room: its connection, boards and result.

use downstack_core::TimestampMs;
use downstack_core::labels::{PROVISIONAL_LABEL, get_ruleset_title};
use downstack_core::room_client::RoomViewModel;
use downstack_engine::Handling;
use downstack_net::{ApiClient, Credentials, ReconnectingSocket, ServerUrl, SocketEvent};
use downstack_presentation::audio::SoundCue;
use downstack_presentation::input::Bindings;
use downstack_presentation::preferences::Preferences;
use downstack_presentation::{Playable, RoomClient};
use downstack_protocol::http::GameRecord;
use downstack_protocol::{ClientMessage, ErrorCode, Join, Member, Role, RoomInfo, RoomKind, RoomStatus};
use egui_macroquad::egui::{self, Context, Ui};

use super::lobby::Lobby;
use super::local::RESULT_DELAY_MS;
use super::targeting::TargetingSelector;
use crate::context::AppContext;
use crate::job::Job;
use crate::navigation::{BackgroundRequest, Navigation, Route};
use crate::screen::Screen;
use crate::widgets::{
    create_primary_button, format_key_legend, show_banner, show_footer, show_headline, show_hint,
    show_overlay, show_quiet_button, show_summaries,
};

pub struct RoomScreen {
    server: ServerUrl,
    code: String,
    socket: ReconnectingSocket,
    client: RoomClient,
    /// The latest view model that contained a room.
    view_model: Option<RoomViewModel>,
    handling: Option<Handling>,
    /// The cause of the disconnection, while reconnecting.
    connection_error: Option<String>,
    lobby: Lobby,
    targeting: TargetingSelector,
    games: Vec<GameRecord>,
    games_request: Option<Job<Vec<GameRecord>>>,
    auto_ready: bool,
    requests_focus: bool,
    shows_boards: bool,
    shows_chat: bool,
    is_confirming_leave: bool,
    last_playing_at: TimestampMs,
}

impl RoomScreen {
    /// With no `credentials`, it joins as a spectator.
    pub fn new(
        server: ServerUrl,
        code: String,
        credentials: Option<Credentials>,
        handling: Handling,
        auto_ready: bool,
    ) -> Self {
        let join =
            credentials.map(|credentials| Join { session: credentials.token, handling, ..Join::default() });
        Self {
            socket: ReconnectingSocket::new(
                server.clone(),
                format!("{}={code}", if join.is_some() { "room" } else { "watch" }),
            ),
            lobby: Lobby::new(&server),
            targeting: TargetingSelector::default(),
            server,
            code,
            view_model: None,
            handling: join.as_ref().map(|join| join.handling),
            connection_error: None,
            games: Vec::new(),
            games_request: None,
            auto_ready,
            requests_focus: false,
            // After a set, a joining member sees the lobby and a spectator sees the result.
            shows_boards: join.is_none(),
            shows_chat: false,
            is_confirming_leave: false,
            last_playing_at: 0.0,
            client: RoomClient::new(join),
        }
    }

    fn room(&self) -> Option<&RoomInfo> {
        self.view_model.as_ref()?.room.as_ref()
    }

    fn is_playing(&self) -> bool {
        self.room().is_some_and(|room| room.status == RoomStatus::Playing)
    }

    fn local_player(&self) -> Option<&Member> {
        self.client.session.member().filter(|member| member.role == Role::Player)
    }

    fn send_request(&mut self, app: &mut AppContext, message: ClientMessage) {
        if !self.client.session.send_message(message) {
            app.show_toast("Not connected. Try again in a moment.");
        }
    }

    fn flush_outgoing(&mut self) {
        self.client.session.take_outgoing().into_iter().for_each(|message| self.socket.send_message(message));
    }

    fn poll_socket(&mut self, now: TimestampMs) {
        while self.client.session.fatal_error().is_none()
            && let Some(event) = self.socket.poll_event(now)
        {
            match event {
                SocketEvent::Opened => self.client.session.handle_connected(now),
                SocketEvent::Message(received_at, message) => {
                    self.client.handle_message(received_at, message)
                }
                SocketEvent::Closed(cause) => self.handle_disconnect(cause),
            }
        }
        if self.client.session.is_connection_dead(now) {
            self.socket.reconnect(now);
            self.handle_disconnect("it has stopped answering".into());
        }
        self.client.session.advance_to(now);
    }

    fn handle_disconnect(&mut self, cause: String) {
        self.client.session.handle_disconnected();
        let text = format!("Cannot reach {}: {cause}. Trying again…", self.server);
        if self.connection_error.replace(text.clone()).is_none() {
            eprintln!("{text}");
        }
    }

    fn apply_view_model(&mut self, app: &mut AppContext, view_model: RoomViewModel) {
        view_model.errors.iter().for_each(|error| app.show_toast(error));
        self.connection_error.take_if(|_| view_model.is_connected);
        let Some(room) = &view_model.room else { return };
        let local_game = |view_model: &RoomViewModel| {
            view_model.game.as_ref().filter(|game| game.has_board).map(|game| game.id.clone())
        };
        if local_game(&view_model).is_some()
            && local_game(&view_model) != self.view_model.as_ref().and_then(local_game)
        {
            self.requests_focus = true;
            if self.room().is_some() && !self.is_playing() {
                app.play_sound(SoundCue::MatchReady);
            }
        }
        if room.status == RoomStatus::Finished
            && self.room().is_none_or(|previous| previous.status != room.status)
        {
            let (server, code) = (self.server.clone(), self.code.clone());
            self.games_request = Some(Job::spawn(move || {
                ApiClient::new(&server).get_room(&code).map(|room| room.games).unwrap_or_default()
            }));
        }
        self.shows_boards |= room.status == RoomStatus::Playing;
        if view_model.member.is_some() && std::mem::take(&mut self.auto_ready) {
            self.client.session.send_message(ClientMessage::Ready(true));
        }
        self.view_model = Some(view_model);
    }

    fn show_tools(&mut self, app: &mut AppContext, ui: &mut Ui, has_boards: bool) {
        app.show_settings_button(ui);
        if show_quiet_button(ui, "Leave").clicked() {
            self.is_confirming_leave = self.is_playing() && self.local_player().is_some();
            app.navigations.extend((!self.is_confirming_leave).then_some(Navigation::Back));
        }
        if self.view_model.as_ref().is_some_and(|view_model| view_model.is_provisional) {
            show_hint(ui, PROVISIONAL_LABEL);
        }
        if has_boards && show_quiet_button(ui, "Chat").clicked() {
            self.shows_chat ^= true;
        }
        if let Some(round_trip) =
            self.client.session.round_trip_ms().filter(|_| self.connection_error.is_none())
        {
            show_hint(ui, format!("{round_trip} ms"));
        }
        self.targeting.show(ui);
    }

    fn show_result(
        &mut self,
        app: &mut AppContext,
        ui: &mut Ui,
        view_model: &RoomViewModel,
        room: &RoomInfo,
    ) {
        let Some(result) = &view_model.set_result else { return };
        show_headline(ui, &result.headline, 26.0);
        match &result.score {
            Some(score) => {
                ui.label(egui::RichText::new(score).heading().size(34.0).color(ui.visuals().hyperlink_color));
            }
            None => show_hint(ui, &result.games_won),
        }
        if let Some(note) = result.note {
            show_hint(ui, note);
        }
        if view_model.is_provisional {
            show_hint(ui, PROVISIONAL_LABEL);
        }
        view_model.game.iter().for_each(|game| show_summaries(ui, &game.summaries));
        ui.horizontal_wrapped(|ui| {
            for (index, game) in self.games.iter().enumerate() {
                if ui.link(format!("Replay {}", index + 1)).clicked() {
                    app.start_request(BackgroundRequest::Replay(
                        self.server.to_http_url(&format!("/replay/{}", game.id)),
                    ));
                }
            }
        });
        if room.kind != RoomKind::Casual {
            return app.show_back_button(ui, "Done");
        }
        let is_local_ready = self.local_player().map(|member| member.ready);
        ui.columns(1 + usize::from(is_local_ready.is_some()), |columns| {
            self.shows_boards &=
                !columns[0].vertical_centered_justified(|ui| ui.button("Back to the lobby")).inner.clicked();
            if let Some((is_ready, right)) = is_local_ready.zip(columns.get_mut(1)) {
                let button = if is_ready {
                    egui::Button::new("Cancel (R)")
                } else {
                    create_primary_button(right, "Rematch (R)")
                };
                if right.vertical_centered_justified(|ui| ui.add(button)).inner.clicked() {
                    self.handle_shortcut(app, "KeyR");
                }
            }
        });
        show_hint(ui, &result.rematch_status);
    }
}

impl Screen for RoomScreen {
    fn update(&mut self, app: &mut AppContext, is_active: bool) {
        self.poll_socket(app.now);
        self.targeting.update(&mut self.client.session);
        let handling = app.settings.preferences.handling;
        if self.handling.is_some_and(|sent| sent != handling) && is_active {
            self.handling = Some(handling);
            self.client.session.send_message(ClientMessage::Handling(handling));
        }
        if let Some(view_model) = self.client.take_view_model(app.now) {
            self.apply_view_model(app, view_model);
        }
        self.games = Job::take_result(&mut self.games_request).unwrap_or(std::mem::take(&mut self.games));
        if self.is_playing() {
            self.last_playing_at = app.now;
        }
        if let Some(error) = self.client.session.fatal_error().filter(|_| is_active) {
            if error.code == ErrorCode::WatchOnly && self.handling.is_some() {
                let (server, code) = (self.server.clone(), self.code.clone());
                app.navigations.push(Navigation::Replace(Route::Room {
                    server,
                    code,
                    credentials: None,
                    auto_ready: false,
                }));
            } else {
                app.show_toast(error);
                app.navigations.push(Navigation::Back);
            }
        }
        self.flush_outgoing();
    }

    fn take_focus_request(&mut self) -> bool {
        std::mem::take(&mut self.requests_focus)
    }

    fn show(&mut self, app: &mut AppContext, context: &Context) {
        let (view_model, room) = (self.view_model.clone(), self.room().cloned());
        let has_boards =
            room.as_ref().is_some_and(|room| self.shows_boards && room.status != RoomStatus::Waiting)
                && view_model.as_ref().is_some_and(|view_model| view_model.game.is_some());
        let (title, detail) =
            room.as_ref().map_or(("Connecting…", String::new()), |RoomInfo { settings, .. }| {
                (
                    &settings.name,
                    format!("{} · first to {}", get_ruleset_title(settings.rules.ruleset), settings.first_to),
                )
            });
        app.show_top_bar(context, title, &detail, |app, ui| self.show_tools(app, ui, has_boards));
        self.connection_error
            .iter()
            .for_each(|connection_error| show_banner(context, "trouble", connection_error, |_| {}));
        if self.is_confirming_leave {
            show_banner(context, "leaving", "Leave the room and forfeit this set?", |ui| {
                self.is_confirming_leave = !ui.add(create_primary_button(ui, "Stay")).clicked();
                app.show_back_button(ui, "Leave");
            });
        }
        let Some((view_model, room)) = view_model.zip(room) else { return };
        if has_boards {
            if self.shows_chat {
                egui::SidePanel::right("chat")
                    .exact_width(300.0)
                    .resizable(false)
                    .show_separator_line(false)
                    .show(context, |ui| self.lobby.show_chat(ui, &view_model));
            }
            let local_game = view_model.game.as_ref().filter(|game| game.has_board);
            local_game.iter().for_each(|game| {
                show_footer(context, &[format_key_legend(&app.settings.preferences.keys, &game.rules)])
            });
            app.show_board_panel(context, &mut self.client);
            if app.now - self.last_playing_at > RESULT_DELAY_MS {
                show_overlay(context, |ui| self.show_result(app, ui, &view_model, &room));
            }
        } else {
            let server_now = self.client.session.server_now(app.now);
            self.lobby.show(app, context, &view_model, &room, server_now);
        }
        std::mem::take(&mut self.lobby.requests)
            .into_iter()
            .for_each(|message| self.send_request(app, message));
        self.flush_outgoing();
    }

    fn playable(&mut self) -> Option<&mut dyn Playable> {
        Some(&mut self.client)
    }

    fn bindings<'a>(&self, preferences: &'a Preferences) -> &'a [Bindings<String>] {
        if self.is_playing() { std::slice::from_ref(&preferences.keys) } else { &[] }
    }

    fn handle_shortcut(&mut self, app: &mut AppContext, code: &str) {
        self.targeting.handle_shortcut(code);
        if let Some(member) = self.local_player().filter(|_| code == "KeyR" && !self.is_playing()) {
            self.send_request(app, ClientMessage::Ready(!member.ready));
        }
    }

    fn close(&mut self) {
        if self.client.session.member().is_some() {
            self.client.session.send_message(ClientMessage::Leave);
            self.flush_outgoing();
        }
    }

    fn room_code(&self) -> Option<&str> {
        self.handling.map(|_| self.code.as_str())
    }
}
