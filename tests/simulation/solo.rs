//! Solo games that the server runs.

use downstack_engine::{EndCause, Key, Rules, Ruleset, Seed, SoloMode};
use downstack_protocol::{ClientMessage, ErrorCode, Millis, RoomKind, RoomStatus, UnrankedReason};
use downstack_rooms::room::{Identity, Room, SoloKind};
use downstack_tests::{ClientKind, NetworkProfile, Simulation};

use crate::take_error_codes;

fn start_solo_game(rules: Rules, kind: ClientKind, challenge: Option<Seed>) -> Simulation {
    let identity = Identity { player: Some(0), name: "Maple".into(), is_muted: false };
    let challenge = challenge.map_or(SoloKind::Free, |seed| SoloKind::Challenge("c".into(), seed));
    let mut simulation = Simulation::with_room(1, |now, code, seed| {
        Room::new_solo(now, code, rules, seed, identity, challenge)
    });
    simulation.add_client(kind, NetworkProfile::with_round_trip(60));
    simulation.run_for(2000);
    simulation
}

fn start_marathon() -> Simulation {
    let mut simulation =
        start_solo_game(Rules::solo(Ruleset::Modern, SoloMode::Marathon), ClientKind::Scripted, None);
    simulation.tap_key(0, Key::HardDrop);
    simulation
}

fn pause_game(simulation: &mut Simulation, duration_ms: Millis) {
    simulation.update_session(0, |session, now| session.set_hidden(now, true));
    simulation.run_for(duration_ms);
}

fn resume_game(simulation: &mut Simulation) {
    simulation.update_session(0, |session, now| session.set_hidden(now, false));
    simulation.run_for(2000);
}

/// The unranked reason in the client's view of the room.
fn get_displayed_unranked_reason(simulation: &mut Simulation) -> Option<UnrankedReason> {
    let RoomKind::Solo(info) = &simulation.session(0).view().room.as_ref().unwrap().kind else { panic!() };
    info.unranked
}

fn restart_game(simulation: &mut Simulation) -> Option<UnrankedReason> {
    simulation.send_message(0, ClientMessage::Restart);
    simulation.run_for(2000);
    simulation.games.last().unwrap().solo.as_ref().unwrap().unranked
}

#[test]
fn a_game_continues_unranked_after_sixty_seconds_of_total_pause() {
    let mut simulation = start_marathon();
    for duration_ms in [40_000, 19_000] {
        pause_game(&mut simulation, duration_ms);
        resume_game(&mut simulation);
    }
    assert_eq!(get_displayed_unranked_reason(&mut simulation), None);
    pause_game(&mut simulation, 2000);
    assert_eq!(get_displayed_unranked_reason(&mut simulation), Some(UnrankedReason::LongPause));

    let paused_tick = simulation.board(0).tick();
    simulation.run_for(120_000);
    assert_eq!(simulation.board(0).tick(), paused_tick);
    resume_game(&mut simulation);
    assert!(simulation.board(0).tick() > paused_tick && simulation.clients[0].corrections.is_empty());
    assert_eq!(
        (restart_game(&mut simulation), get_displayed_unranked_reason(&mut simulation)),
        (Some(UnrankedReason::LongPause), None)
    );
}

#[test]
fn an_abandoned_game_is_stored_with_its_score_and_stays_ranked() {
    let mut simulation = start_marathon();
    simulation.run_for(500);
    simulation.clients[0].drop_traffic_until(Millis::MAX);
    simulation.close_connection(simulation.clients[0].connection.unwrap());
    simulation.run_until(700_000, |simulation| simulation.room().is_closed());
    let [game] = &simulation.games[..] else { panic!() };
    let final_state = &game.replay.final_states[0];
    assert_eq!((final_state.pieces, final_state.end.unwrap().cause), (1, EndCause::Forfeit));
    assert_eq!((game.solo.as_ref().unwrap().unranked, &game.players[..]), (None, &[Some(0)][..]));
}

#[test]
fn only_standard_rules_with_a_secret_seed_and_a_human_player_are_ranked() {
    let standard = Rules::solo(Ruleset::Modern, SoloMode::Sprint);
    for (rules, kind, challenge, unranked) in [
        (Rules { start_level: 9, ..standard }, ClientKind::Scripted, None, None),
        (
            Rules { gravity_percent: 25, ..standard },
            ClientKind::Scripted,
            None,
            Some(UnrankedReason::ChangedRules),
        ),
        (Rules { line_goal: 39, ..standard }, ClientKind::Scripted, None, Some(UnrankedReason::ChangedRules)),
        (standard, ClientKind::Scripted, Some(Seed::from(7)), Some(UnrankedReason::KnownPieces)),
        (standard, ClientKind::Bot(5), None, Some(UnrankedReason::Bot)),
    ] {
        let mut simulation = start_solo_game(rules, kind, challenge);
        assert_eq!(
            (get_displayed_unranked_reason(&mut simulation), restart_game(&mut simulation)),
            (unranked, unranked)
        );
    }
}

#[test]
fn a_restart_deals_new_pieces_except_in_a_challenge() {
    for (challenge, is_same) in [(None, false), (Some(Seed::from(7)), true)] {
        let mut simulation = start_solo_game(
            Rules::solo(Ruleset::Arcade, SoloMode::Marathon),
            ClientKind::Scripted,
            challenge,
        );
        restart_game(&mut simulation);
        assert_eq!(
            simulation.games[0].replay.recording.seed == simulation.game_session().game().seed(),
            is_same
        );
    }
}

#[test]
fn the_smallest_and_largest_seeds_generate_varied_pieces_in_every_ruleset() {
    for (ruleset, byte) in Ruleset::ALL.into_iter().flat_map(|ruleset| [(ruleset, 0), (ruleset, 255)]) {
        let mut generator = downstack_engine::PieceGenerator::new(
            &Rules::solo(ruleset, SoloMode::Marathon),
            Seed([byte; 32]),
        );
        let deals: Vec<_> = (0..100_000).map(|_| generator.generate_deal()).collect();
        assert!(deals.chunks(50).all(|run| run.iter().any(|deal| *deal != run[0])), "{ruleset:?}");
    }
}

#[test]
fn a_spectator_can_watch_a_solo_game_but_not_control_it() {
    let mut simulation = start_marathon();
    let spectator = simulation.add_client(ClientKind::Scripted, NetworkProfile::zero_latency());
    simulation.run_for(500);
    for message in [
        ClientMessage::Restart,
        ClientMessage::Role(downstack_protocol::Role::Player),
        ClientMessage::Remove { member: 1 },
    ] {
        simulation.send_message(spectator, message);
        assert_eq!(take_error_codes(&mut simulation, spectator), [ErrorCode::NotAllowed]);
    }
    assert_eq!((simulation.room().status(), simulation.games.len()), (RoomStatus::Playing, 0));
    assert!(simulation.room().find_challenge_setup(spectator as i64).is_none());
}
