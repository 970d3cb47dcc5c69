//! Rooms with teams.

use downstack_engine::{Ruleset, Targeting};
use downstack_protocol::{ClientMessage, ErrorCode, RoomSettings, RoomStatus, SetEnd};
use downstack_tests::{ClientKind, NetworkProfile, Simulation};

use crate::{build_settings, collect_wins, create_lobby, start_game, take_error_codes};

fn build_team_settings(seats: u8, first_to: u8) -> RoomSettings {
    RoomSettings { teams: 2, ..build_settings(Ruleset::Modern, seats, first_to) }
}

fn collect_teams(simulation: &Simulation) -> Vec<u8> {
    simulation.room().info().players().filter_map(|player| player.team).collect()
}

#[test]
fn teams_attack_only_opponents_are_credited_with_knockouts_and_share_the_win() {
    let mut settings = build_team_settings(6, 1);
    settings.rules.attack_percent = 300;
    let mut simulation = Simulation::new(3, settings);
    for level in [9, 3, 9, 3, 9, 3] {
        simulation.add_client(ClientKind::Bot(level), NetworkProfile::with_round_trip(50));
        simulation.run_for(200);
    }
    let spectator = simulation.add_client(ClientKind::Spectator, NetworkProfile::zero_latency());
    simulation.run_for(1000);
    (0..)
        .zip(Targeting::ALL)
        .for_each(|(index, targeting)| simulation.send_message(index, ClientMessage::Targeting(targeting)));
    simulation.run_to_end_of_set();
    simulation.run_for(1000);

    assert_eq!(
        (collect_teams(&simulation), collect_wins(&simulation)),
        (vec![0, 1, 0, 1, 0, 1], vec![1, 0, 1, 0, 1, 0])
    );
    assert_eq!(simulation.game_session().game().targeting(2), Targeting::NearestToLosing);
    for (seat, teammate) in (0..6).flat_map(|seat| [(seat, (seat + 2) % 6), (seat, (seat + 4) % 6)]) {
        assert_eq!(simulation.board(seat).garbage().peers()[usize::from(teammate)].sent, 0);
    }
    let knockouts = simulation.session(spectator).view().game.clone().unwrap().knockouts;
    assert_eq!(knockouts.iter().step_by(2).sum::<u8>(), 3, "{knockouts:?}");
}

#[test]
fn players_choose_their_own_team_and_a_set_needs_two() {
    let mut simulation = create_lobby(build_team_settings(3, 1), &[NetworkProfile::zero_latency(); 3]);
    for (team, member, expected_errors) in
        [(1, 1, &[ErrorCode::NotAllowed][..]), (2, 2, &[ErrorCode::InvalidSetting]), (0, 2, &[])]
    {
        simulation.send_message(1, ClientMessage::Team { member, team });
        assert_eq!(take_error_codes(&mut simulation, 1), expected_errors);
    }
    (0..3).for_each(|index| simulation.send_message(index, ClientMessage::Ready(true)));
    simulation.run_for(1000);
    assert_eq!(
        (collect_teams(&simulation), simulation.room().status()),
        (vec![0, 0, 0], RoomStatus::Waiting)
    );
}

#[test]
fn a_team_set_continues_without_one_member_and_ends_when_a_whole_team_has_left() {
    let mut simulation = start_game(build_team_settings(4, 3), &[NetworkProfile::zero_latency(); 4]);
    for (leaving_index, end) in [(0, None), (2, Some(SetEnd::Forfeit))] {
        simulation.send_message(leaving_index, ClientMessage::Leave);
        simulation.run_for(1000);
        assert_eq!(simulation.room().info().result.map(|result| result.end), end);
    }
}
