//! The room screen between sets: members, rules, invitation and chat.

use downstack_core::labels::{format_room_code, format_team_name, get_ruleset_title};
use downstack_core::room_client::RoomViewModel;
use downstack_core::setting_ranges::{
    FIRST_TO_RANGE, PAUSE_BUDGET_SECONDS_RANGE, SEAT_COUNT_RANGE, TEAM_COUNT_RANGE,
};
use downstack_engine::{Rules, Ruleset};
use downstack_net::{ApiClient, ApiClientError, ServerUrl};
use downstack_protocol::{
    BOT_LEVELS, CHAT_CHARS_MAX, ClientMessage, Member, Millis, Role, RoomInfo, RoomKind, RoomSettings,
    ScheduledInfo,
};
use egui_macroquad::egui::{self, Context, RichText, Ui};

use crate::context::AppContext;
use crate::job::Job;
use crate::widgets::{
    create_primary_button, create_text_field, show_card, show_columns, show_dropdown, show_field, show_hint,
    show_number_field, show_page, show_quiet_button, show_row, show_rule_fields, show_toggle, was_submitted,
};

pub struct Lobby {
    pub requests: Vec<ClientMessage>,
    /// The server's URL as reachable by other players.
    invite_url: ServerUrl,
    invite_url_request: Option<Job<Option<ServerUrl>>>,
    server: ServerUrl,
    watch_code_request: Option<Job<Result<String, ApiClientError>>>,
    /// Uncommitted edits, sent when the field loses focus or the drag ends.
    draft: Option<RoomSettings>,
    chat_input: String,
}

impl Lobby {
    pub fn new(server: &ServerUrl) -> Self {
        let client = ApiClient::new(server);
        Self {
            requests: Vec::new(),
            invite_url: server.clone(),
            invite_url_request: Some(Job::spawn(move || client.get_invite_url().ok())),
            server: server.clone(),
            watch_code_request: None,
            draft: None,
            chat_input: String::new(),
        }
    }

    pub fn show(
        &mut self,
        app: &mut AppContext,
        context: &Context,
        view_model: &RoomViewModel,
        room: &RoomInfo,
        server_now: Option<Millis>,
    ) {
        let local_member = view_model.member.and_then(|member| room.find_member(member));
        let is_host = local_member.is_some_and(|local_member| room.host == Some(local_member.id));
        show_page(context, 1220.0, |ui| {
            show_columns(ui, |[left, middle, right]| {
                let title = format!("Players: {} of {}", room.players().count(), room.settings.seats);
                show_card(left, &title, |ui| {
                    ui.spacing_mut().scroll = egui::style::ScrollStyle::solid();
                    egui::ScrollArea::vertical().max_height(240.0).min_scrolled_height(240.0).show(
                        ui,
                        |ui| {
                            room.members
                                .iter()
                                .for_each(|member| self.show_member(ui, member, room, local_member, is_host));
                        },
                    );
                    if let RoomKind::Scheduled(terms) = &room.kind {
                        show_hint(ui, format_deadline(room, terms, server_now));
                    }
                    local_member.into_iter().for_each(|local_member| {
                        self.show_member_actions(app, ui, room, local_member, is_host)
                    });
                });
                if room.kind == RoomKind::Casual {
                    show_card(left, "Invite", |ui| {
                        self.show_invitation(app, ui, &room.code, local_member.is_some())
                    });
                }
                show_card(middle, "Rules", |ui| self.show_rules(ui, &room.settings, is_host));
                self.show_chat(right, view_model);
            });
        });
    }

    fn show_member(
        &mut self,
        ui: &mut Ui,
        member: &Member,
        room: &RoomInfo,
        local_member: Option<&Member>,
        is_host: bool,
    ) {
        let is_local = local_member.is_some_and(|local_member| local_member.id == member.id);
        let (state, colour) = match member {
            Member { connected: false, .. } => ("Away", ui.visuals().warn_fg_color),
            Member { role: Role::Spectator, .. } => ("Watching", ui.visuals().warn_fg_color),
            Member { ready: false, .. } => ("Not ready", ui.visuals().warn_fg_color),
            _ => ("Ready", ui.visuals().hyperlink_color),
        };
        show_row(ui, |ui| {
            ui.colored_label(colour, state);
            if is_host && !is_local && show_quiet_button(ui, "Remove").clicked() {
                self.requests.push(ClientMessage::Remove { member: member.id });
            }
            if let Some(team) = member.team {
                // Each click moves the player to the next team.
                let button = egui::Button::new(RichText::new(format_team_name(team)).small());
                if ui.add_enabled(is_host || is_local, button).clicked() {
                    let team = (team + 1) % room.settings.teams.max(1);
                    self.requests.push(ClientMessage::Team { member: member.id, team });
                }
            }
            let notes = [(is_local, "you"), (room.host == Some(member.id), "host")];
            show_hint(
                ui,
                notes.iter().filter(|note| note.0).map(|note| note.1).collect::<Vec<_>>().join(" · "),
            );
            ui.with_layout(egui::Layout::left_to_right(egui::Align::Center), |ui| {
                ui.add(
                    egui::Label::new(RichText::new(&member.name).text_style(egui::TextStyle::Button))
                        .truncate(),
                );
            });
        });
    }

    fn show_member_actions(
        &mut self,
        app: &mut AppContext,
        ui: &mut Ui,
        room: &RoomInfo,
        local_member: &Member,
        is_host: bool,
    ) {
        let has_free_seat = room.players().count() < room.settings.seats.into();
        ui.separator();
        if is_host && has_free_seat {
            let level = &mut app.settings.bot_level;
            show_field(ui, "Bot level", |ui| {
                self.requests.extend(
                    ui.button("Add bot").clicked().then_some(ClientMessage::AddBot { level: *level }),
                );
                ui.add(egui::DragValue::new(level).range(BOT_LEVELS).speed(0.1));
            });
        }
        show_row(ui, |ui| match local_member.role {
            Role::Player => {
                let button = if local_member.ready {
                    egui::Button::new("Not ready (R)")
                } else {
                    create_primary_button(ui, "Ready (R)")
                };
                self.requests
                    .extend(ui.add(button).clicked().then_some(ClientMessage::Ready(!local_member.ready)));
                if room.kind == RoomKind::Casual && show_quiet_button(ui, "Watch instead").clicked() {
                    self.requests.push(ClientMessage::Role(Role::Spectator));
                }
            }
            Role::Spectator => {
                let is_clicked = ui.add_enabled(has_free_seat, egui::Button::new("Take a seat")).clicked();
                self.requests.extend(is_clicked.then_some(ClientMessage::Role(Role::Player)));
            }
        });
    }

    /// Unless `is_member`, `code` is the watch code.
    fn show_invitation(&mut self, app: &mut AppContext, ui: &mut Ui, code: &str, is_member: bool) {
        if let Some(Some(invite_url)) = Job::take_result(&mut self.invite_url_request) {
            self.invite_url = invite_url;
        }
        let mut path_to_copy = None;
        if is_member {
            show_field(ui, "Room code", |ui| {
                ui.label(RichText::new(format_room_code(code)).heading().color(ui.visuals().hyperlink_color))
            });
            if show_field(ui, "Link to play", |ui| ui.button("Copy").clicked()) {
                path_to_copy = Some(format!("/r/{code}"));
            }
        }
        if show_field(ui, "Link to watch", |ui| ui.button("Copy").clicked()) {
            let (client, code) = (ApiClient::new(&self.server), code.to_owned());
            self.watch_code_request =
                Some(Job::spawn(move || Ok(client.get_room(&code)?.listing.watch_code)));
        }
        match Job::take_result(&mut self.watch_code_request) {
            Some(Ok(watch_code)) => path_to_copy = Some(format!("/watch/{watch_code}")),
            Some(Err(error)) => app.show_toast(error),
            None => {}
        }
        if let Some(path) = path_to_copy {
            let link = self.invite_url.to_http_url(&path);
            app.show_toast(format!("Copied {link}"));
            ui.ctx().copy_text(link);
        }
    }

    fn show_rules(&mut self, ui: &mut Ui, current: &RoomSettings, is_host: bool) {
        let mut settings = self.draft.take().unwrap_or_else(|| current.clone());
        let show_basic_rules = |ui: &mut Ui| {
            let mut ruleset = settings.rules.ruleset;
            show_dropdown(
                ui,
                "Ruleset",
                &mut ruleset,
                &Ruleset::ALL.map(|ruleset| (ruleset, get_ruleset_title(ruleset))),
            );
            if ruleset != settings.rules.ruleset {
                settings.rules = Rules::versus(ruleset);
            }
            show_number_field(ui, "First to", &mut settings.first_to, FIRST_TO_RANGE);
            show_number_field(ui, "Seats", &mut settings.seats, SEAT_COUNT_RANGE);
            let teams = TEAM_COUNT_RANGE.map(|count| (count, count.to_string()));
            show_dropdown(
                ui,
                "Teams",
                &mut settings.teams,
                &[(0, "None".into())].into_iter().chain(teams).collect::<Vec<_>>(),
            );
            show_toggle(ui, "List in public rooms", &mut settings.public);
            show_field(ui, "Room name", |ui| {
                ui.add(create_text_field(&mut settings.name).desired_width(190.0))
            })
        };
        let name = ui.add_enabled_ui(is_host, show_basic_rules).inner;
        ui.collapsing("More rules", |ui| {
            ui.add_enabled_ui(is_host, |ui| {
                show_number_field(
                    ui,
                    "Pause allowance, s",
                    &mut settings.pause_budget_seconds,
                    PAUSE_BUDGET_SECONDS_RANGE,
                );
                show_rule_fields(ui, &mut settings.rules, false);
            });
        });
        if name.has_focus() || ui.ctx().dragged_id().is_some() {
            self.draft = Some(settings);
        } else if settings != *current && is_host {
            self.requests.push(ClientMessage::Settings(settings));
        }
    }

    pub fn show_chat(&mut self, ui: &mut Ui, view_model: &RoomViewModel) {
        show_card(ui, "Chat", |ui| {
            let log =
                egui::ScrollArea::vertical().id_salt("chat").min_scrolled_height(300.0).max_height(300.0);
            log.auto_shrink(false).stick_to_bottom(true).show(ui, |ui| {
                if view_model.chat.is_empty() {
                    show_hint(ui, "Nothing said yet.");
                }
                ui.spacing_mut().interact_size.y = 0.0;
                for line in &view_model.chat {
                    ui.horizontal_wrapped(|ui| {
                        ui.colored_label(ui.visuals().hyperlink_color, &line.name);
                        ui.label(&line.text);
                    });
                }
            });
            if view_model.member.is_some() {
                let placeholder = RichText::new("Say something").color(ui.visuals().warn_fg_color);
                let response = ui.add(
                    create_text_field(&mut self.chat_input)
                        .hint_text(placeholder)
                        .char_limit(CHAT_CHARS_MAX)
                        .desired_width(f32::INFINITY),
                );
                if was_submitted(&response) && !self.chat_input.trim().is_empty() {
                    self.requests.push(ClientMessage::Chat(std::mem::take(&mut self.chat_input)));
                }
            }
        });
    }
}

fn format_deadline(room: &RoomInfo, terms: &ScheduledInfo, server_now: Option<Millis>) -> String {
    match (room.result, terms.ready_deadline_ms.zip(server_now)) {
        (Some(result), _) => match result.winner.and_then(|winner| room.find_member(winner)) {
            Some(winner) => format!("{} has won this set.", winner.name),
            None => "This set has no winner.".into(),
        },
        (None, Some((deadline_ms, now))) => {
            format!("Whoever is not ready in {} s forfeits.", deadline_ms.saturating_sub(now).div_ceil(1000))
        }
        (None, None) => "This set is being held. It starts when it is released and both are ready.".into(),
    }
}
