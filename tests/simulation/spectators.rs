use downstack_engine::{AttackTable, GravityCurve, Key, Ruleset};
use downstack_protocol::codec::WireFormat;
use downstack_protocol::{Change, ServerMessage};
use downstack_tests::{ClientKind, NetworkProfile, Simulation};

use crate::{build_settings, start_game};

fn collect_delta_times(simulation: &Simulation, index: usize) -> Vec<u64> {
    let deltas = simulation.clients[index]
        .received
        .iter()
        .filter(|(_, message)| matches!(message, ServerMessage::Delta(_) | ServerMessage::Ack(_)));
    let mut times: Vec<u64> = deltas.map(|&(time, _)| time).collect();
    times.dedup();
    times
}

fn assert_batched(times: &[u64]) {
    assert!(times.len() > 5 && times.windows(2).all(|pair| pair[1] - pair[0] >= 100), "{times:?}");
}

#[test]
fn the_join_snapshot_is_small_at_minute_one_and_at_minute_fifteen() {
    let mut settings = build_settings(Ruleset::Modern, 2, 1);
    (settings.rules.attack, settings.rules.gravity) = (AttackTable::None, GravityCurve::Levels);
    settings.rules.gravity_percent = 25;
    let mut simulation = Simulation::new(5, settings);
    (0..2).for_each(|_| _ = simulation.add_client(ClientKind::Bot(3), NetworkProfile::zero_latency()));
    let bytes_to_join = [60_000, 840_000].map(|wait_ms| {
        simulation.run_for(wait_ms);
        let spectator = simulation.add_client(ClientKind::Spectator, NetworkProfile::zero_latency());
        simulation.clients[spectator].is_recording = true;
        simulation.run_for(1);
        let displayed = simulation.session(spectator).view().game.as_ref().unwrap().boards[0].tick;
        assert!(simulation.game_session().verdict().is_none() && simulation.board(0).tick() - displayed < 20);
        simulation.clients[spectator]
            .received
            .iter()
            .map(|(_, message)| WireFormat::Bincode.encode(message).len())
            .sum::<usize>()
    });
    assert!(bytes_to_join.iter().all(|&bytes| bytes < 1000), "{bytes_to_join:?}");
}

#[test]
fn an_opponent_receives_deltas_immediately_and_spectators_every_100_ms() {
    let mut simulation =
        start_game(build_settings(Ruleset::Modern, 2, 1), &[NetworkProfile::zero_latency(); 2]);
    let spectators = [ClientKind::Spectator, ClientKind::Scripted]
        .map(|kind| simulation.add_client(kind, NetworkProfile::zero_latency()));
    simulation.run_for(100);
    simulation.clients.iter_mut().for_each(|client| client.is_recording = true);
    for _ in 0..8 {
        simulation.tap_key(0, Key::HardDrop);
        simulation.run_for(0);
        let displayed = simulation.session(1).view().game.as_ref().unwrap().boards[0].stats.pieces;
        assert_eq!(displayed, simulation.board(0).stats().pieces);
        simulation.run_for(30);
    }
    simulation.run_for(2000);
    spectators.into_iter().for_each(|index| assert_batched(&collect_delta_times(&simulation, index)));
}

#[test]
fn in_a_large_room_players_get_batches_with_every_move_only_for_their_target() {
    let mut simulation =
        start_game(build_settings(Ruleset::Modern, 5, 1), &[NetworkProfile::zero_latency(); 5]);
    simulation.clients[0].is_recording = true;
    for key in [Key::Left, Key::Right].into_iter().cycle().take(60) {
        [1, 2].into_iter().for_each(|index| simulation.tap_key(index, key));
        simulation.run_for(20);
    }
    simulation.run_for(500);
    assert_batched(&collect_delta_times(&simulation, 0));
    let count_received_moves = |seat| {
        let changes = simulation.clients[0].received.iter().flat_map(|(_, message)| match message {
            ServerMessage::Delta(delta) if delta.seat == seat => &delta.changes[..],
            _ => &[],
        });
        changes.filter(|(_, change)| matches!(change, Change::Move { .. })).count()
    };
    assert_eq!(simulation.board(0).target(), Some(1));
    assert!(count_received_moves(1) >= 60 && count_received_moves(2) < 20 && count_received_moves(0) == 0);
}

#[test]
fn a_spectator_receives_no_private_messages() {
    let mut simulation = Simulation::new(6, build_settings(Ruleset::Modern, 2, 1));
    let spectator = simulation.add_client(ClientKind::Spectator, NetworkProfile::zero_latency());
    simulation.clients[spectator].is_recording = true;
    (0..2).for_each(|_| _ = simulation.add_client(ClientKind::Bot(9), NetworkProfile::zero_latency()));
    simulation.run_to_end_of_set();
    let received = &simulation.clients[spectator].received;
    let is_private = |message: &ServerMessage| {
        matches!(
            message,
            ServerMessage::Board(_)
                | ServerMessage::Ack(_)
                | ServerMessage::RemoteEvent(_)
                | ServerMessage::Welcome { membership: Some(_), .. }
        )
    };
    assert!(received.len() > 100 && !received.iter().any(|(_, message)| is_private(message)));
}
