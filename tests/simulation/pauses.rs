use downstack_engine::{Key, Ruleset};
use downstack_protocol::{ClientMessage, ErrorCode, InputBatch, Join, RoomSettings, RoomStatus, StateCause};
use downstack_rooms::room::Identity;
use downstack_tests::{ClientKind, NetworkProfile, Simulation};

use crate::{build_settings, collect_wins, create_lobby, is_paused, lose_game, start_duel, start_game};

fn set_hidden(simulation: &mut Simulation, index: usize, is_hidden: bool) {
    simulation.update_session(index, |session, now| session.set_hidden(now, is_hidden));
}

fn get_pause_budget_ms(simulation: &Simulation) -> u64 {
    simulation.game_session().seat_clock(0).pause_budget_ms
}

#[test]
fn a_tab_hidden_for_ten_minutes_keeps_its_seat_and_pauses_the_game() {
    let mut simulation =
        create_lobby(build_settings(Ruleset::Modern, 2, 1), &[NetworkProfile::with_round_trip(60); 2]);
    simulation.send_message(0, ClientMessage::Ready(true));
    simulation.run_for(100);
    set_hidden(&mut simulation, 0, true);
    simulation.clients[0].frame_ms = 600_000;
    simulation.run_for(599_000);
    simulation.send_message(1, ClientMessage::Ready(true));
    simulation.run_for(900);
    assert!(simulation.room().status() == RoomStatus::Playing && is_paused(&simulation, 1));

    simulation.clients[0].frame_ms = 16;
    set_hidden(&mut simulation, 0, false);
    simulation.run_for(5000);
    assert!(simulation.board(0).tick() > 60 && simulation.clients[0].corrections.is_empty());
}

#[test]
fn hiding_pauses_a_duel_costs_at_least_five_seconds_and_both_boards_resume_from_their_own_ticks() {
    let mut simulation = start_duel();
    set_hidden(&mut simulation, 0, true);
    simulation.run_for(500);
    assert!(is_paused(&simulation, 0) && is_paused(&simulation, 1));
    let ticks =
        |simulation: &mut Simulation| [0, 1].map(|index| simulation.session(index).board().unwrap().tick());
    let before = ticks(&mut simulation);
    set_hidden(&mut simulation, 0, false);
    simulation.run_for(2900);
    assert_eq!(ticks(&mut simulation), before, "the countdown is still running");
    assert_eq!(
        [0, 1].map(|seat| simulation.game_session().seat_clock(seat).pause_budget_ms),
        [25_000, 30_000]
    );
    simulation.run_for(1000);
    assert!(ticks(&mut simulation).iter().all(|&tick| tick > before[0] + 45));
    assert!(simulation.clients.iter().all(|client| client.corrections.is_empty()));
}

#[test]
fn the_pause_budget_is_cumulative_so_an_unresponsive_player_cannot_freeze_a_losing_board() {
    let mut simulation = start_duel();
    for expected_budget_ms in [18_000, 6000] {
        set_hidden(&mut simulation, 0, true);
        simulation.run_for(12_000);
        set_hidden(&mut simulation, 0, false);
        simulation.run_for(4000);
        assert_eq!(get_pause_budget_ms(&simulation), expected_budget_ms);
    }
    while simulation.board(0).field().height() < 17 {
        simulation.tap_key(0, Key::HardDrop);
        simulation.run_for(100);
    }
    // The connection stays open, but the client sends nothing more.
    simulation.clients[0].frame_ms = 3_600_000;
    simulation.run_for(6000);
    assert!(is_paused(&simulation, 0));
    simulation.run_until(60_000, |simulation| simulation.game_session().verdict().is_some());
    assert_eq!((collect_wins(&simulation), get_pause_budget_ms(&simulation)), (vec![0, 1], 0));
    assert_eq!(
        simulation.room().status(),
        RoomStatus::Playing,
        "an exhausted pause budget must not end the set"
    );
    simulation.run_for(3000);
    assert_eq!(get_pause_budget_ms(&simulation), 0, "the next game must not reset the pause budget");
}

#[test]
fn a_stalled_client_freezes_after_a_second_and_retains_its_unsent_input() {
    let mut simulation = start_duel();
    simulation.clients[0].stalled_until = simulation.now + 3000;
    simulation.run_for(300);
    simulation.tap_key(0, Key::HardDrop);
    simulation.run_for(2000);
    let acked_tick = simulation.board(0).tick();
    assert!((45..=60).contains(&(simulation.session(0).board().unwrap().tick() - acked_tick)));
    assert!(is_paused(&simulation, 1));
    simulation.run_for(7000);
    assert_eq!(simulation.board(0).stats().pieces, 1);
    assert!(!is_paused(&simulation, 0) && simulation.clients[0].corrections.is_empty());
}

#[test]
fn an_eight_second_outage_at_two_wins_each_resumes_with_the_score_and_the_unsent_input() {
    let mut simulation = start_duel();
    [0, 1, 0, 1].into_iter().for_each(|loser| lose_game(&mut simulation, loser));
    let until = simulation.now + 8000;
    simulation.clients[0].drop_traffic_until(until);
    simulation.tap_key(0, Key::HardDrop);
    simulation.run_for(7900);
    assert!(is_paused(&simulation, 1) && simulation.board(0).stats().pieces == 0);
    simulation.run_for(5000);
    assert_eq!((collect_wins(&simulation), simulation.room().games().len()), (vec![2, 2], 5));
    assert!(!is_paused(&simulation, 1) && simulation.board(0).stats().pieces == 1);
    lose_game(&mut simulation, 1);
    assert_eq!((collect_wins(&simulation), simulation.room().status()), (vec![3, 2], RoomStatus::Finished));
}

#[test]
fn a_reload_takes_over_the_seat_and_the_late_close_of_the_old_connection_is_ignored() {
    let mut simulation = start_duel();
    simulation.tap_key(0, Key::HardDrop);
    simulation.run_for(100);
    let old_connection = simulation.clients[0].connection.unwrap();
    simulation.clients[0].reload_page();
    simulation.run_for(200);
    assert_eq!(simulation.session(0).board().unwrap().stats().pieces, 1);
    simulation.close_connection(old_connection);
    simulation.tap_key(0, Key::HardDrop);
    simulation.run_for(2000);
    assert_eq!((simulation.board(0).stats().pieces, get_pause_budget_ms(&simulation)), (2, 30_000));
    assert!(simulation.room().info().members.iter().map(|member| member.connected).eq([true, true]));
}

#[test]
fn a_replaced_client_receives_an_error_and_does_not_reconnect() {
    let mut simulation = start_duel();
    let seat_token = simulation.session(0).seat_token().map(String::from);
    let other_tab = simulation.add_client(ClientKind::Spectator, NetworkProfile::zero_latency());
    simulation.run_for(100);
    simulation.inject_message(other_tab, ClientMessage::Join(Join { seat_token, ..Default::default() }));
    simulation.run_for(100);
    assert_eq!(simulation.session(0).fatal_error().map(|error| error.code), Some(ErrorCode::Replaced));
}

#[test]
fn a_larger_room_or_one_without_a_pause_budget_fast_forwards_an_unresponsive_board() {
    let no_pause_budget = RoomSettings { pause_budget_seconds: 0, ..build_settings(Ruleset::Modern, 2, 1) };
    for settings in [build_settings(Ruleset::Modern, 3, 1), no_pause_budget] {
        let mut simulation =
            start_game(settings.clone(), &vec![NetworkProfile::with_round_trip(60); settings.seats.into()]);
        simulation.set_key(0, Key::SoftDrop, true);
        simulation.run_for(200);
        let until = simulation.now + 6000;
        simulation.clients[0].drop_traffic_until(until);
        simulation.run_for(5000);
        assert!(!is_paused(&simulation, 1) && simulation.board(0).tick() > 270);
        assert_eq!(simulation.board(0).held_keys().iter().count(), 0);
        simulation.run_for(1500);
        simulation.tap_key(0, Key::HardDrop);
        simulation.run_for(100);
        assert_eq!(simulation.board(0).stats().pieces, 1, "input must be accepted after the reconnect");
        assert!(simulation.clients[0].corrections.iter().all(|&cause| cause == StateCause::FastForwarded));
    }
}

#[test]
fn in_a_score_duel_only_the_unresponsive_board_pauses() {
    let mut settings = build_settings(Ruleset::Classic, 2, 1);
    settings.rules.start_level = 0;
    let mut simulation = start_game(settings, &[NetworkProfile::with_round_trip(60); 2]);
    set_hidden(&mut simulation, 0, true);
    simulation.run_for(10_000);
    assert!(is_paused(&simulation, 0) && !is_paused(&simulation, 1));
    set_hidden(&mut simulation, 0, false);
    simulation.run_for(5000);
    let lag_ticks = simulation.board(1).tick() - simulation.board(0).tick();
    assert!((760..=800).contains(&lag_ticks) && simulation.clients[0].corrections.is_empty(), "{lag_ticks}");
}

#[test]
fn repeated_pauses_do_not_let_a_board_run_ahead() {
    let mut simulation = start_duel();
    simulation.clients[0].frame_ms = 3_600_000;
    let start = simulation.board(0).tick();
    for _ in 0..5 {
        let tick = simulation.board(0).tick() + 60;
        let batch = InputBatch { epoch: 0, first_index: 0, inputs: Vec::new(), tick };
        for message in [ClientMessage::Away, ClientMessage::Inputs(batch), ClientMessage::Back] {
            simulation.inject_message(0, message);
        }
    }
    assert_eq!((simulation.board(0).tick(), get_pause_budget_ms(&simulation)), (start, 5000));
}

#[test]
fn input_sent_before_the_opponent_received_the_pause_is_applied() {
    let mut simulation = start_duel();
    simulation.clients[1].network.down_ms = 600;
    set_hidden(&mut simulation, 0, true);
    simulation.run_for(500);
    simulation.tap_key(1, Key::HardDrop);
    simulation.run_for(500);
    assert_eq!(simulation.board(1).stats().pieces, 0, "the stopped clock has not reached that tick");
    simulation.clients[1].network.down_ms = 30;
    set_hidden(&mut simulation, 0, false);
    simulation.run_for(5000);
    assert_eq!((simulation.board(1).stats().pieces, simulation.clients[1].corrections.len()), (1, 0));
}

#[test]
fn a_delayed_join_on_an_older_connection_does_not_take_over_the_seat() {
    let mut simulation = start_duel();
    let (stale_connection, seat_token) =
        (simulation.clients[0].connection.unwrap(), simulation.session(0).seat_token().map(String::from));
    simulation.clients[0].reload_page();
    simulation.run_for(200);
    let identity = Identity { player: Some(0), name: "Client 0".into(), is_muted: false };
    let stale_join_result = simulation.update_room(|room, now| {
        room.handle_join(now, stale_connection, identity, &Join { seat_token, ..Join::default() })
    });
    simulation.tap_key(0, Key::HardDrop);
    simulation.run_for(200);
    assert_eq!(
        (stale_join_result.unwrap_err().code, simulation.board(0).stats().pieces),
        (ErrorCode::Replaced, 1)
    );
}

#[test]
fn hiding_with_an_exhausted_budget_during_the_opponents_pause_loses_no_input() {
    let settings = RoomSettings { pause_budget_seconds: 5, ..build_settings(Ruleset::Modern, 2, 1) };
    let mut simulation = start_game(settings, &[NetworkProfile::with_round_trip(60); 2]);
    [true, false].into_iter().for_each(|is_hidden| set_hidden(&mut simulation, 0, is_hidden));
    simulation.run_for(4000);
    assert_eq!(get_pause_budget_ms(&simulation), 0);
    simulation.clients[0].network.down_ms = 600;
    set_hidden(&mut simulation, 1, true);
    simulation.run_for(500);
    simulation.tap_key(0, Key::HardDrop);
    simulation.run_for(500);
    simulation.clients[0].network.down_ms = 30;
    [(0, true), (0, false), (1, false)]
        .into_iter()
        .for_each(|(index, is_hidden)| set_hidden(&mut simulation, index, is_hidden));
    simulation.run_for(5000);
    assert_eq!((simulation.board(0).stats().pieces, simulation.clients[0].corrections.len()), (1, 0));
}
