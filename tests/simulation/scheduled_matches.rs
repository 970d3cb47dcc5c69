//! Rooms that matchmaking and tournaments schedule.

use downstack_engine::{Key, Ruleset};
use downstack_protocol::UnrankedReason;
use downstack_protocol::{ClientMessage, ErrorCode, Millis, RoomStatus, ScheduledPurpose, SetEnd};
use downstack_rooms::room::{MatchSide, Room, ScheduledMatch, SetAttempt, SetOutcome};
use downstack_tests::{ClientKind, NetworkProfile, Simulation};

use crate::{build_settings, collect_wins, is_paused, lose_game, take_error_codes};

const READY_TIMEOUT_MS: Millis = 60_000;

fn build_match(purpose: ScheduledPurpose) -> ScheduledMatch {
    let sides = [0, 1].map(|player| MatchSide {
        name: format!("Side {player}"),
        player: Some(player),
        ..MatchSide::default()
    });
    ScheduledMatch {
        purpose,
        set_attempt: SetAttempt::default(),
        sides,
        ready_timeout_ms: READY_TIMEOUT_MS,
        is_held: false,
        is_paused: false,
        spectator_delay_ms: 0,
        staff_player_ids: vec![2],
    }
}

fn build_tournament_match() -> ScheduledMatch {
    build_match(ScheduledPurpose::Tournament("t".into()))
}

fn open_scheduled_room(scheduled_match: ScheduledMatch, first_to: u8, client_count: usize) -> Simulation {
    let settings = build_settings(Ruleset::Modern, 2, first_to);
    let mut simulation = Simulation::with_room(1, |now, code, seed| {
        Room::new_scheduled(now, code, settings, seed, scheduled_match)
    });
    (0..client_count)
        .for_each(|_| _ = simulation.add_client(ClientKind::Scripted, NetworkProfile::with_round_trip(80)));
    simulation.run_for(1000);
    simulation
}

fn send_ready(simulation: &mut Simulation, sides: &[usize]) {
    sides.iter().for_each(|&side| simulation.send_message(side, ClientMessage::Ready(true)));
    simulation.run_for(4000);
}

fn update_match(simulation: &mut Simulation, scheduled_match: ScheduledMatch) {
    simulation.update_room(|room, now| room.update_scheduled_match(now, scheduled_match));
}

#[test]
fn a_set_has_exactly_one_result_if_its_winner_disconnects_near_the_deciding_tick() {
    let mut ends = Vec::new();
    for (offset_ms, sends_leave) in
        (0..400).step_by(8).flat_map(|offset_ms| [(offset_ms, false), (offset_ms, true)])
    {
        let mut simulation = open_scheduled_room(build_match(ScheduledPurpose::Ranked), 1, 2);
        simulation.run_for(3000);
        while simulation.session(1).board().unwrap().end().is_none() {
            simulation.run_for(100);
            simulation.tap_key(1, Key::HardDrop);
        }
        simulation.run_for(offset_ms);
        if sends_leave {
            simulation.inject_message(0, ClientMessage::Leave);
        }
        simulation.clients[0].drop_traffic_until(Millis::MAX);
        simulation.close_connection(simulation.clients[0].connection.unwrap());
        simulation.run_for(50_000);

        let ([game], [outcome]) = (&simulation.games[..], &simulation.outcomes[..]) else {
            panic!("offset {offset_ms}")
        };
        assert_eq!(game.replay.verdict.winner.map(usize::from), outcome.winner, "offset {offset_ms}");
        assert!(sends_leave || outcome.winner == Some(0), "offset {offset_ms}");
        ends.push(outcome.end);
    }
    assert!(ends.contains(&SetEnd::Forfeit) && ends.contains(&SetEnd::Won));
}

#[test]
fn each_player_who_is_not_ready_by_the_deadline_forfeits() {
    for (ready_sides, winner) in [(&[1][..], Some(1)), (&[], None)] {
        let mut simulation = open_scheduled_room(build_tournament_match(), 2, 2);
        send_ready(&mut simulation, ready_sides);
        simulation.run_for(READY_TIMEOUT_MS - 6000);
        assert_eq!(simulation.outcomes, []);
        simulation.run_for(2000);
        send_ready(&mut simulation, &[0, 1]);
        assert_eq!(
            (&simulation.outcomes[..], simulation.room().game_session().is_none()),
            (&[SetOutcome { winner, end: SetEnd::NoShow, unranked: Some(UnrankedReason::NoPlay) }][..], true)
        );
    }
}

#[test]
fn a_held_set_neither_starts_nor_forfeits_until_it_is_released() {
    let mut simulation =
        open_scheduled_room(ScheduledMatch { is_held: true, ..build_tournament_match() }, 2, 2);
    send_ready(&mut simulation, &[0, 1]);
    simulation.run_for(20 * READY_TIMEOUT_MS);
    assert_eq!((simulation.room().status(), simulation.room().is_closed()), (RoomStatus::Waiting, false));
    update_match(&mut simulation, build_tournament_match());
    assert_eq!(simulation.room().status(), RoomStatus::Playing);
}

#[test]
fn a_referee_pause_costs_no_pause_budget_and_causes_no_correction() {
    let mut simulation = open_scheduled_room(build_tournament_match(), 2, 2);
    send_ready(&mut simulation, &[0, 1]);
    update_match(&mut simulation, ScheduledMatch { is_paused: true, ..build_tournament_match() });
    simulation.run_for(1000);
    let paused_tick = simulation.board(0).tick();
    simulation.update_session(1, |session, now| session.set_hidden(now, true));
    simulation.run_for(300_000);
    simulation.update_session(1, |session, now| session.set_hidden(now, false));
    simulation.run_for(5000);
    assert!(is_paused(&simulation, 0) && simulation.board(0).tick() == paused_tick);

    update_match(&mut simulation, build_tournament_match());
    simulation.run_for(6000);
    assert!(simulation.board(0).tick() > paused_tick + 120);
    assert!((0..2).all(|seat| simulation.game_session().seat_clock(seat).pause_budget_ms == 30_000));
    assert!(simulation.clients.iter().all(|client| client.corrections.is_empty()));
}

#[test]
fn a_set_resumes_from_its_score_and_has_no_host_and_no_rematch() {
    let mut resumed = build_tournament_match();
    resumed.sides[0].wins = 1;
    let mut simulation = open_scheduled_room(resumed, 2, 3);
    simulation.send_message(0, ClientMessage::Settings(build_settings(Ruleset::Modern, 2, 1)));
    simulation.send_message(2, ClientMessage::Ready(true));
    assert_eq!(
        [take_error_codes(&mut simulation, 0), take_error_codes(&mut simulation, 2)],
        [[ErrorCode::NotAllowed]; 2]
    );
    send_ready(&mut simulation, &[0, 1]);
    lose_game(&mut simulation, 1);
    send_ready(&mut simulation, &[0, 1]);
    assert_eq!((collect_wins(&simulation), simulation.room().status()), (vec![2, 0], RoomStatus::Finished));
    assert_eq!(simulation.outcomes, [SetOutcome { winner: Some(0), end: SetEnd::Won, unranked: None }]);
}

#[test]
fn a_player_who_was_ready_does_not_forfeit_by_reloading() {
    let mut simulation = open_scheduled_room(build_tournament_match(), 2, 1);
    send_ready(&mut simulation, &[0]);
    simulation.close_connection(simulation.clients[0].connection.unwrap());
    simulation.clients[0].reload_page();
    simulation.run_for(READY_TIMEOUT_MS);
    assert_eq!(
        simulation.outcomes,
        [SetOutcome { winner: Some(0), end: SetEnd::NoShow, unranked: Some(UnrankedReason::NoPlay) }]
    );
}

#[test]
fn a_player_who_leaves_with_the_winning_score_wins_the_set() {
    let mut settings = build_settings(Ruleset::Classic, 2, 1);
    (settings.rules.hard_drop, settings.rules.casual) = (true, true);
    let scheduled_match = build_match(ScheduledPurpose::Ranked);
    let mut simulation = Simulation::with_room(1, |now, code, seed| {
        Room::new_scheduled(now, code, settings, seed, scheduled_match)
    });
    [0, 1]
        .into_iter()
        .for_each(|_| _ = simulation.add_client(ClientKind::Scripted, NetworkProfile::zero_latency()));
    simulation.run_for(3500);
    while simulation.board(0).end().is_none() {
        simulation.tap_key(0, Key::HardDrop);
        simulation.run_for(100);
    }
    simulation.inject_message(0, ClientMessage::Leave);
    simulation.run_to_end_of_set();
    assert_eq!(simulation.outcomes, [SetOutcome { winner: Some(0), end: SetEnd::Won, unranked: None }]);
}
