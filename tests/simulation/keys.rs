use downstack_engine::{Handling, Key, Ruleset};
use downstack_protocol::{ClientMessage, Clock, ServerMessage};
use downstack_tests::{NetworkProfile, Simulation};

use crate::{build_settings, create_lobby, start_duel, start_game};

fn get_piece_column(simulation: &Simulation) -> i8 {
    simulation.board(0).piece().unwrap().x
}

#[test]
fn a_hard_drop_and_left_three_milliseconds_later_keep_their_order_at_any_frame_rate() {
    for (frame_ms, offset_ms) in
        [33, 7].into_iter().flat_map(|frame_ms| (0..17).map(move |offset| (frame_ms, offset)))
    {
        let mut simulation = start_duel();
        simulation.clients[0].frame_ms = frame_ms;
        simulation.run_for(offset_ms);
        let dropped = simulation.board(0).field().find_landing(simulation.board(0).piece().unwrap());
        simulation.tap_key(0, Key::HardDrop);
        simulation.run_for(3);
        simulation.tap_key(0, Key::Left);
        simulation.run_for(300);
        assert!(dropped.cells().all(|(x, y)| simulation.board(0).field().is_blocked(x, y)));
        assert_eq!(get_piece_column(&simulation), 3);
    }
}

#[test]
fn a_key_applies_to_the_clients_board_before_the_server_receives_it() {
    let mut simulation =
        start_game(build_settings(Ruleset::Modern, 2, 1), &[NetworkProfile::with_round_trip(400); 2]);
    simulation.tap_key(0, Key::Right);
    assert_eq!(
        (simulation.session(0).board().unwrap().piece().unwrap().x, get_piece_column(&simulation)),
        (5, 4)
    );
}

#[test]
fn a_batch_is_sent_immediately_on_lock_within_100_ms_of_a_key_and_otherwise_every_250_ms() {
    let mut simulation =
        start_game(build_settings(Ruleset::Modern, 2, 1), &[NetworkProfile::zero_latency(); 2]);
    simulation.tap_key(0, Key::HardDrop);
    simulation.run_for(0);
    assert_eq!(simulation.board(0).stats().pieces, 1);
    simulation.tap_key(0, Key::Left);
    simulation.run_for(100);
    assert_eq!(get_piece_column(&simulation), 3);

    simulation.run_for(300);
    simulation.clients[0].is_recording = true;
    simulation.run_for(3000);
    let acks =
        simulation.clients[0].received.iter().filter(|(_, message)| matches!(message, ServerMessage::Ack(_)));
    let times: Vec<u64> = acks.map(|&(time, _)| time).collect();
    assert!(
        times.len() >= 12 && times.windows(2).all(|pair| (200..=250).contains(&(pair[1] - pair[0]))),
        "{times:?}"
    );
}

#[test]
fn losing_focus_releases_every_key_on_the_server() {
    let mut simulation = start_duel();
    simulation.set_key(0, Key::SoftDrop, true);
    simulation.set_key(0, Key::Left, true);
    simulation.run_for(200);
    assert_eq!(simulation.board(0).held_keys().iter().count(), 2);
    simulation.update_session(0, |session, now| session.release_keys(now));
    simulation.run_for(30);
    assert_eq!(simulation.board(0).held_keys().iter().count(), 0);
}

#[test]
fn a_key_pressed_as_the_countdown_ends_or_held_through_it_starts_with_no_charge() {
    for early_ms in [0, 1, 2000] {
        let mut simulation =
            create_lobby(build_settings(Ruleset::Modern, 2, 1), &[NetworkProfile::zero_latency(); 2]);
        simulation
            .send_message(0, ClientMessage::Handling(Handling { das: 20, arr: 0, ..Handling::default() }));
        (0..2).for_each(|index| simulation.send_message(index, ClientMessage::Ready(true)));
        simulation.run_for(100);
        let Clock::Running { from_ms, .. } = simulation.game_session().seat_clock(0).clock else { panic!() };
        simulation.run_for(from_ms - early_ms - simulation.now);
        simulation.set_key(0, Key::Left, true);
        simulation.run_for(early_ms + 300);
        assert_eq!(simulation.session(0).board().unwrap().piece().unwrap().x, 3, "{early_ms} ms early");
        simulation.run_for(100);
        assert_eq!(
            simulation.session(0).board().unwrap().piece().unwrap().cells().map(|cell| cell.0).min(),
            Some(0)
        );
    }
}

#[test]
fn a_drop_key_held_through_the_countdown_drops_nothing() {
    let mut simulation =
        crate::start_countdown(build_settings(Ruleset::Modern, 2, 1), &[NetworkProfile::zero_latency(); 2]);
    simulation.set_key(0, Key::HardDrop, true);
    simulation.run_for(4000);
    assert_eq!(simulation.board(0).stats().pieces, 0);
}

#[test]
fn a_client_holds_only_its_previews_and_reserve_and_freezes_without_them() {
    let mut simulation = start_duel();
    assert_eq!(simulation.session(0).board().unwrap().deals().len(), 5 + 8);
    simulation.clients[0].stalled_until = simulation.now + 500;
    for side in [Key::Left, Key::Right].into_iter().cycle().take(12) {
        (0..3).for_each(|_| simulation.tap_key(0, side));
        simulation.tap_key(0, Key::HardDrop);
        simulation.run_for(20);
    }
    assert_eq!(simulation.session(0).board().unwrap().stats().pieces, 8);
    assert!(simulation.update_session(0, |session, now| session.is_stalled(now)));
    simulation.run_for(500);
    assert!(simulation.update_session(0, |session, now| session.can_accept_input(now)));
    assert_eq!((simulation.board(0).stats().pieces, simulation.clients[0].corrections.len()), (8, 0));
}
