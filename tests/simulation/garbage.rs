use downstack_ai::{AiPlayer, run_ai_tick};
use downstack_engine::{Event, Input, Key, Ruleset, Seat, Tick};
use downstack_protocol::{ClientMessage, SetEnd, SetResult, StateCause};
use downstack_tests::{Cheat, ClientKind, NetworkProfile, Simulation};

use crate::{build_settings, collect_wins, create_lobby, start_countdown};

/// Simulates a copy of the new game. Returns the key presses up to its first attack, and that attack's row count.
fn find_keys_for_first_attack(simulation: &Simulation) -> (Vec<(Tick, Key)>, u16) {
    let (mut game, mut keys, mut attack) = (simulation.game_session().game().clone(), Vec::new(), None);
    let mut pilots = [AiPlayer::new(9, 1.into())];
    while attack.is_none() {
        run_ai_tick(&mut game, &mut pilots, |game, _, input| {
            if let Some(Input::Press(key)) = input {
                keys.push((game.board(0).tick(), key));
            }
            for event in game.events() {
                attack = if let Event::Attacked { rows, .. } = *event { Some(rows) } else { attack };
            }
        });
    }
    (keys, attack.unwrap())
}

#[test]
fn attacks_that_cross_in_flight_cancel_at_any_latency() {
    for round_trips in [[0, 0], [80, 80], [200, 200], [300, 300], [20, 380], [380, 20]] {
        let mut simulation = create_lobby(
            build_settings(Ruleset::Modern, 2, 1),
            &round_trips.map(NetworkProfile::with_round_trip),
        );
        for index in 0..2 {
            simulation.send_message(index, ClientMessage::Handling(AiPlayer::HANDLING));
            simulation.send_message(index, ClientMessage::Ready(true));
        }
        simulation.run_until(1000, |simulation| simulation.room().game_session().is_some());
        let (keys, rows) = find_keys_for_first_attack(&simulation);
        assert_eq!(rows, 4);
        simulation.run_for(3050);

        // Both play the same keys, the second 20 ms after the first.
        let start = simulation.now;
        for (tick, key) in keys {
            simulation.run_for(start + u64::from(tick) * 1000 / 60 - simulation.now);
            simulation.tap_key(0, key);
            simulation.run_for(20);
            simulation.tap_key(1, key);
        }
        simulation.run_for(1500);
        for seat in 0..2 {
            let (board, garbage) = (simulation.board(seat), simulation.board(seat).garbage());
            assert_eq!(
                (board.stats().attack, garbage.pending_rows(), garbage.totals().risen),
                (4, 0, 0),
                "{round_trips:?}"
            );
        }
        assert_eq!(
            simulation.checker.crossed_row_count,
            if round_trips == [0, 0] { 0 } else { 8 },
            "{round_trips:?}"
        );
    }
}

fn start_bot_duel(seed: u64, levels: [u8; 2], network: NetworkProfile) -> Simulation {
    let mut simulation = Simulation::new(seed, build_settings(Ruleset::Modern, 2, 1));
    for level in levels {
        simulation.add_client(ClientKind::Bot(level), network);
    }
    simulation.run_until(1000, |simulation| simulation.room().game_session().is_some());
    simulation
}

#[test]
fn garbage_is_delivered_in_both_directions_when_one_client_loads_late() {
    let mut simulation = start_bot_duel(2, [8, 8], NetworkProfile::with_round_trip(100));
    simulation.clients[1].stalled_until = simulation.now + 3800;
    simulation.run_to_end_of_set();
    assert!((0..2).all(|seat| simulation.board(seat).garbage().totals().risen > 0));
    assert!(simulation.clients.iter().all(|client| client.corrections.is_empty()));
}

#[test]
fn a_board_twenty_ticks_behind_never_rolls_back_the_opponents_attack() {
    let mut simulation = start_bot_duel(3, [9, 9], NetworkProfile::zero_latency());
    simulation.clients[1].network.up_ms = 333;
    let mut attacks = [0, 0];
    while simulation.game_session().verdict().is_none() {
        simulation.run_for(50);
        for (seat, previous_attack) in (0..).zip(&mut attacks) {
            let current_attack = simulation.board(seat).stats().attack;
            assert!(std::mem::replace(previous_attack, current_attack) <= current_attack);
        }
    }
    assert!(attacks.iter().all(|&rows| rows > 10), "{attacks:?}");
    assert!(simulation.clients.iter().all(|client| client.corrections.is_empty()));
}

#[test]
fn a_client_that_ignores_garbage_receives_all_of_it_within_about_two_seconds() {
    let mut simulation = start_bot_duel(4, [5, 10], NetworkProfile::with_round_trip(100));
    simulation.clients[0].cheat = Some(Cheat::IgnoreGarbage);
    simulation.run_to_end_of_set();
    assert_eq!(collect_wins(&simulation), [0, 1]);
    assert!(simulation.clients[0].corrections.iter().all(|&cause| cause == StateCause::Late));
    assert!(simulation.board(0).garbage().totals().risen >= 8);
    assert!(
        (120..=6 + 134).contains(&simulation.checker.max_remote_event_delay_ticks),
        "{}",
        simulation.checker.max_remote_event_delay_ticks
    );
}

#[test]
fn idle_boards_draw_at_any_latency_and_three_draws_call_a_referee() {
    for round_trips in [[0, 380], [380, 0]] {
        let mut simulation = start_countdown(
            build_settings(Ruleset::Modern, 2, 1),
            &round_trips.map(NetworkProfile::with_round_trip),
        );
        simulation.run_to_end_of_set();
        let ticks = [0, 1].map(|seat: Seat| simulation.board(seat).end().unwrap().tick);
        assert_eq!(ticks[0], ticks[1]);
        assert_eq!(
            simulation.room().games().iter().map(|game| game.winner.clone()).collect::<Vec<_>>(),
            [None, None, None]
        );
        assert_eq!(
            simulation.room().info().result,
            Some(SetResult { winner: None, end: SetEnd::RefereeCall })
        );
    }
}
