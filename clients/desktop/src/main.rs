//! The desktop client: macroquad for the window and egui for the menus.
#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

mod app;
mod audio;
mod background_tasks;
mod context;
mod fonts;
mod gamepads;
mod job;
mod keyboard;
mod keyboard_event;
mod match_notifier;
mod navigation;
mod painter;
mod screen;
mod screens;
mod settings;
mod style;
mod widgets;
#[cfg(target_os = "linux")]
mod x11_keys;

use clap::Parser;
use downstack_engine::Ruleset;
use macroquad::miniquad::conf::Platform;
use macroquad::window::Conf;

use crate::app::App;
use crate::navigation::BackgroundRequest;
use crate::settings::Settings;
use crate::style::create_icon;

/// The desktop client for Downstack.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// The server's address: http, https, ws or wss. It is remembered
    #[arg(long, value_name = "URL")]
    server: Option<String>,
    /// The name to play under as a guest. It is remembered
    #[arg(long)]
    name: Option<String>,
    /// Join a room, by its code or link
    #[arg(long, value_name = "CODE", group = "request")]
    join: Option<String>,
    /// Watch a room, by its code or link
    #[arg(long, value_name = "CODE", group = "request")]
    watch: Option<String>,
    /// Look for a ranked set in a ruleset
    #[arg(long, value_name = "RULESET", group = "request", value_parser = parse_ruleset)]
    queue: Option<Ruleset>,
    /// Open a replay, by its file, link or id
    #[arg(long, value_name = "FILE", group = "request")]
    replay: Option<String>,
}

fn parse_ruleset(name: &str) -> Result<Ruleset, serde_json::Error> {
    serde_json::from_value(name.into())
}

fn main() {
    let Arguments { server, name, join, watch, queue, replay } = Arguments::parse();
    if cfg!(target_os = "linux") && std::env::var_os("DISPLAY").is_none() {
        eprintln!("downstack-desktop needs an X11 or XWayland display, and DISPLAY is not set.");
        std::process::exit(1);
    }
    let mut settings = Settings::load();
    settings.server = server.unwrap_or(settings.server);
    settings.name = name.unwrap_or(settings.name);
    let request = (join.map(BackgroundRequest::Join).or(watch.map(BackgroundRequest::Watch)))
        .or(queue.map(BackgroundRequest::Queue))
        .or(replay.map(BackgroundRequest::Replay));
    let window = Conf {
        window_title: "Downstack".into(),
        window_width: settings.window.0.into(),
        window_height: settings.window.1.into(),
        fullscreen: settings.is_full_screen,
        high_dpi: true,
        icon: Some(create_icon()),
        platform: Platform { linux_wm_class: "downstack", ..Platform::default() },
        ..Conf::default()
    };
    macroquad::Window::from_config(window, async { App::new(settings, request).run().await });
}
