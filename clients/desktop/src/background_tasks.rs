//! Runs background requests, and opens the screen that each one produces.

use std::io::Read;
use std::path::Path;

use downstack_core::links::parse_link;
use downstack_net::{ApiClient, ApiClientError, Credentials, ServerUrl};
use downstack_presentation::ReplayViewer;
use downstack_protocol::REPLAY_BYTES_MAX;

use crate::context::AppContext;
use crate::job::Job;
use crate::navigation::{BackgroundRequest, Navigation, Route};

type TaskError = Box<dyn std::error::Error + Send + Sync>;

struct TaskResult {
    /// The server, if its URL is valid, and the credentials to store for it.
    credentials: Option<(ServerUrl, Option<Credentials>)>,
    route: Result<Option<Route>, TaskError>,
}

/// Runs one request at a time. Starting another discards the result of the current one.
#[derive(Default)]
pub struct BackgroundTasks(Option<Job<TaskResult>>);

impl BackgroundTasks {
    pub fn is_busy(&self) -> bool {
        self.0.is_some()
    }

    pub fn start_request(&mut self, app: &mut AppContext, request: BackgroundRequest) {
        if let BackgroundRequest::Join(text)
        | BackgroundRequest::Watch(text)
        | BackgroundRequest::Replay(text) = &request
            && let Some(server) = parse_link(text).server.filter(|_| !Path::new(text).exists())
        {
            app.settings.server = server.into();
        }
        let (server, mut credentials, guest_name) =
            (app.parse_server_url(), app.find_credentials().cloned(), app.settings.name.clone());
        self.0 = Some(Job::spawn(move || {
            let route = execute_request(request, server.clone(), &mut credentials, guest_name);
            TaskResult { credentials: server.ok().map(|server| (server, credentials)), route }
        }));
    }

    pub fn poll_result(&mut self, app: &mut AppContext) {
        let Some(TaskResult { credentials, route }) = Job::take_result(&mut self.0) else { return };
        if let Some((server, credentials)) = credentials {
            match credentials {
                Some(credentials) => app.settings.sessions.insert(server.to_http_url(""), credentials),
                None => app.settings.sessions.remove(&server.to_http_url("")),
            };
        }
        match route {
            Ok(route) => app.navigations.extend(route.map(Navigation::Open)),
            Err(error) => app.show_toast(error),
        }
    }
}

/// Updates `stored` if the session changes. A replay file opens even if `server` is invalid.
fn execute_request(
    request: BackgroundRequest,
    server: Result<ServerUrl, ApiClientError>,
    stored: &mut Option<Credentials>,
    guest_name: String,
) -> Result<Option<Route>, TaskError> {
    let client = server.clone().map(|server| ApiClient::new(&server));
    let get_client = || client.as_ref().map_err(Clone::clone);
    let ensure_session = || -> Result<Credentials, TaskError> {
        match get_client()?.ensure_session(stored.clone(), guest_name) {
            Err(error) if error.is_unknown_session() => {
                *stored = None;
                Err("You have been signed out. Sign in again, or play as a guest.".into())
            }
            result => Ok(stored.insert(result?).clone()),
        }
    };
    let (code, credentials, auto_ready) = match request {
        BackgroundRequest::Join(text) if !parse_link(&text).is_watch_only => {
            (parse_link(&text).id, Some(ensure_session()?), false)
        }
        BackgroundRequest::Join(text) | BackgroundRequest::Watch(text) => (parse_link(&text).id, None, false),
        BackgroundRequest::OpenRoom { ruleset, bot_level } => {
            let credentials = ensure_session()?;
            (
                get_client()?.create_room(&credentials, ruleset, bot_level.as_slice())?,
                Some(credentials),
                bot_level.is_some(),
            )
        }
        BackgroundRequest::Queue(ruleset) => {
            return Ok(Some(Route::Queue { server: server?, credentials: ensure_session()?, ruleset }));
        }
        BackgroundRequest::Replay(text) => {
            let (text, link) = (text.trim(), parse_link(&text));
            let is_remote = !Path::new(text).exists() && (link.server.is_some() || link.id == text);
            let file =
                if is_remote { get_client()?.download_replay(&link.id)? } else { read_replay_file(text)? };
            return Ok(Some(Route::Replay(Box::new(ReplayViewer::open(&file)?))));
        }
        BackgroundRequest::SignIn { name, password } => {
            *stored = Some(get_client()?.sign_in(name, Some(password))?);
            return Ok(None);
        }
        BackgroundRequest::SignOut => {
            stored.take().map(|credentials| get_client()?.sign_out(&credentials)).transpose()?;
            return Ok(None);
        }
    };
    Ok(Some(Route::Room { server: server?, code, credentials, auto_ready }))
}

/// Reads one byte past the size limit, so that the parser rejects an oversized file.
fn read_replay_file(path: &str) -> Result<Vec<u8>, TaskError> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(REPLAY_BYTES_MAX as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| format!("Cannot read {path}: {error}."))?;
    Ok(bytes)
}
