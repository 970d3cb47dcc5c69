//! Rooms and clients on the simulated network. The simulator's invariant checker also runs in every test.

mod bad_input;
mod driver;
mod garbage;
mod keys;
mod long_games;
mod matchmaking;
mod pauses;
mod replays;
mod rooms;
mod scheduled_matches;
mod seeds;
mod server;
mod solo;
mod spectators;
mod teams;

use downstack_engine::{Key, Ruleset, Seat};
use downstack_protocol::{ClientMessage, Clock, ErrorCode, RoomSettings, RoomStatus};
use downstack_tests::{ClientKind, NetworkProfile, Simulation};

fn build_settings(ruleset: Ruleset, seats: u8, first_to: u8) -> RoomSettings {
    RoomSettings { seats, first_to, ..RoomSettings::new("Test".into(), ruleset) }
}

/// Creates a lobby with one scripted client for each of `networks`, joined in that order.
fn create_lobby(settings: RoomSettings, networks: &[NetworkProfile]) -> Simulation {
    let mut simulation = Simulation::new(1, settings);
    for &network in networks {
        simulation.add_client(ClientKind::Scripted, network);
        simulation.run_for(1000);
    }
    simulation
}

/// Like [`create_lobby`], advanced to the start of the first countdown.
fn start_countdown(settings: RoomSettings, networks: &[NetworkProfile]) -> Simulation {
    let mut simulation = create_lobby(settings, networks);
    (0..networks.len()).for_each(|index| simulation.send_message(index, ClientMessage::Ready(true)));
    simulation.run_until(1000, |simulation| simulation.room().status() == RoomStatus::Playing);
    simulation
}

/// Like [`create_lobby`], advanced to 500 ms into the first game.
fn start_game(settings: RoomSettings, networks: &[NetworkProfile]) -> Simulation {
    let mut simulation = start_countdown(settings, networks);
    simulation.run_for(3500);
    simulation
}

fn start_duel() -> Simulation {
    start_game(build_settings(Ruleset::Modern, 2, 3), &[NetworkProfile::with_round_trip(60); 2])
}

/// Hard-drops for client `index` until the game has a verdict, then advances past the next countdown.
fn lose_game(simulation: &mut Simulation, index: usize) {
    while simulation.game_session().verdict().is_none() {
        simulation.tap_key(index, Key::HardDrop);
        simulation.run_for(100);
    }
    simulation.run_for(6000);
}

fn is_paused(simulation: &Simulation, seat: Seat) -> bool {
    matches!(simulation.game_session().seat_clock(seat).clock, Clock::Stopped { .. })
}

fn collect_wins(simulation: &Simulation) -> Vec<u8> {
    simulation.room().info().score.iter().map(|player| player.wins).collect()
}

/// The error codes that client `index` has received since the last call.
fn take_error_codes(simulation: &mut Simulation, index: usize) -> Vec<ErrorCode> {
    simulation.run_for(300);
    simulation.clients[index].errors.drain(..).map(|error| error.code).collect()
}
