//! Notifies the player, on any screen, of a pending ranked or tournament set.

use downstack_core::TimestampMs;
use downstack_net::ApiClient;
use downstack_presentation::audio::SoundCue;
use downstack_protocol::http::PendingMatch;
use egui_macroquad::egui::Context;

use crate::context::AppContext;
use crate::job::Job;
use crate::navigation::BackgroundRequest;
use crate::widgets::{create_primary_button, show_banner};

const POLL_INTERVAL_MS: f64 = 3000.0;

#[derive(Default)]
pub struct MatchNotifier {
    request: Option<Job<Vec<PendingMatch>>>,
    next_poll_at: TimestampMs,
    /// The first pending match whose room the player has not joined.
    pending_match: Option<PendingMatch>,
}

impl MatchNotifier {
    pub fn update(&mut self, app: &AppContext, is_joined: impl Fn(&str) -> bool) {
        self.pending_match.take_if(|pending| is_joined(&pending.code) || app.find_credentials().is_none());
        if let Some(matches) = Job::take_result(&mut self.request) {
            let pending = matches.into_iter().find(|pending| !is_joined(&pending.code));
            if pending.is_some() && pending != self.pending_match {
                app.play_sound(SoundCue::MatchReady);
            }
            (self.pending_match, self.next_poll_at) = (pending, app.now + POLL_INTERVAL_MS);
        }
        if self.request.is_none()
            && app.now >= self.next_poll_at
            && let Some(credentials) = app.find_credentials().cloned()
            && let Ok(server) = app.parse_server_url()
        {
            self.request = Some(Job::spawn(move || {
                ApiClient::new(&server).list_pending_matches(&credentials).unwrap_or_default()
            }));
        }
    }

    pub fn join_match(&self, app: &mut AppContext) {
        self.pending_match
            .iter()
            .for_each(|pending| app.start_request(BackgroundRequest::Join(pending.code.clone())));
    }

    pub fn show(&self, app: &mut AppContext, context: &Context) {
        let Some(pending) = &self.pending_match else { return };
        show_banner(context, "call", &format!("Your set is waiting: {}", pending.name), |ui| {
            if ui.add(create_primary_button(ui, "Go to it (F2)")).clicked() {
                self.join_match(app);
            }
        });
    }
}
