//! Requests to change the screen stack. They are plain data, so screens do not import each other.

use downstack_engine::Ruleset;
use downstack_net::{Credentials, ServerUrl};
use downstack_presentation::{LocalGame, ReplayViewer};

pub enum Navigation {
    /// Pushes a screen. The one below it keeps running.
    Open(Route),
    Replace(Route),
    Back,
    Run(BackgroundRequest),
}

/// A screen and its arguments.
pub enum Route {
    Preferences,
    SoloSetup(Ruleset),
    OneKeyboardSetup(Ruleset),
    Local {
        title: &'static str,
        game: Box<LocalGame>,
    },
    /// With no `credentials`, the room is joined as a spectator.
    Room {
        server: ServerUrl,
        code: String,
        credentials: Option<Credentials>,
        auto_ready: bool,
    },
    Queue {
        server: ServerUrl,
        credentials: Credentials,
        ruleset: Ruleset,
    },
    Replay(Box<ReplayViewer>),
}

/// An action that needs network or disk I/O. Each string is a code, an id, a path or a whole link.
#[derive(Clone)]
pub enum BackgroundRequest {
    Join(String),
    Watch(String),
    OpenRoom { ruleset: Ruleset, bot_level: Option<u8> },
    Queue(Ruleset),
    Replay(String),
    SignIn { name: String, password: String },
    SignOut,
}
