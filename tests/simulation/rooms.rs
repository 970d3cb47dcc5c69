use downstack_engine::{Handicap, Random, Rules, Ruleset};
use downstack_protocol::ErrorCode::*;
use downstack_protocol::{ClientMessage, Join, Role, RoomSettings, RoomStatus, SetEnd, SetResult};
use downstack_rooms::room::Identity;
use downstack_rooms::room_code;
use downstack_tests::{ClientKind, NetworkProfile, Simulation};

use crate::{
    build_settings, collect_wins, create_lobby, lose_game, start_duel, start_game, take_error_codes,
};

fn create_lobby_with_clients(client_count: usize) -> Simulation {
    create_lobby(build_settings(Ruleset::Modern, 2, 3), &vec![NetworkProfile::zero_latency(); client_count])
}

fn collect_roles(simulation: &Simulation) -> Vec<Role> {
    simulation.room().info().members.iter().map(|member| member.role).collect()
}

#[test]
fn switching_to_spectator_as_a_set_starts_is_consistent_in_either_message_order() {
    let mut late = create_lobby_with_clients(2);
    (0..2).for_each(|index| late.inject_message(index, ClientMessage::Ready(true)));
    late.inject_message(0, ClientMessage::Role(Role::Spectator));
    assert_eq!(take_error_codes(&mut late, 0), [SetInProgress]);
    late.run_for(3500);
    lose_game(&mut late, 0);
    assert_eq!((collect_roles(&late), late.session(0).seat()), (vec![Role::Player; 2], Some(0)));

    let mut early = create_lobby_with_clients(2);
    early.inject_message(0, ClientMessage::Ready(true));
    early.inject_message(0, ClientMessage::Role(Role::Spectator));
    early.inject_message(1, ClientMessage::Ready(true));
    assert_eq!(
        (collect_roles(&early), early.room().status()),
        (vec![Role::Spectator, Role::Player], RoomStatus::Waiting)
    );
}

#[test]
fn host_election_prefers_a_player_to_an_earlier_spectator() {
    let mut simulation = create_lobby_with_clients(3);
    simulation.inject_message(1, ClientMessage::Role(Role::Spectator));
    simulation.inject_message(2, ClientMessage::Role(Role::Player));
    simulation.run_for(1000);
    simulation.inject_message(1, ClientMessage::Chat("brb".into()));
    simulation.inject_message(0, ClientMessage::Leave);
    assert_eq!(simulation.room().info().host, Some(3));
}

#[test]
fn a_disconnected_host_is_replaced_after_ten_seconds_and_expires_after_sixty() {
    let mut simulation = create_lobby_with_clients(2);
    let (connection, until) = (simulation.clients[0].connection.unwrap(), simulation.now + 600_000);
    simulation.clients[0].drop_traffic_until(until);
    simulation.close_connection(connection);
    let mut read_after = |duration| {
        simulation.run_for(duration);
        (simulation.room().info().host, simulation.room().info().members.len())
    };
    assert_eq!(
        [read_after(9000), read_after(2000), read_after(50_000)],
        [(Some(1), 2), (Some(2), 2), (Some(2), 1)]
    );
}

#[test]
fn duplicate_names_get_a_suffix_and_rejoining_under_a_new_name_keeps_the_seat() {
    let mut simulation = create_lobby_with_clients(2);
    simulation.clients[0].name = "Client 1".into();
    simulation.clients[0].reload_page();
    simulation.run_for(100);
    let room = simulation.room().info();
    assert!(
        room.players()
            .map(|player| (player.id, player.name.as_str()))
            .eq([(1, "Client 1 (2)"), (2, "Client 1")])
    );
    assert_eq!(room.host, Some(1));
}

#[test]
fn a_rematch_needs_every_player_ready_and_resets_the_score() {
    let mut simulation =
        start_game(build_settings(Ruleset::Modern, 2, 1), &[NetworkProfile::zero_latency(); 2]);
    lose_game(&mut simulation, 0);
    assert_eq!(simulation.room().info().result, Some(SetResult { winner: Some(2), end: SetEnd::Won }));
    simulation.inject_message(0, ClientMessage::Ready(true));
    assert_eq!(simulation.room().status(), RoomStatus::Finished);
    simulation.inject_message(1, ClientMessage::Ready(true));
    assert_eq!((simulation.room().status(), collect_wins(&simulation)), (RoomStatus::Playing, vec![0, 0]));
}

#[test]
fn leaving_forfeits_the_set_in_a_game_or_between_two() {
    for wait_ms in [0, 1] {
        let mut simulation = start_duel();
        while wait_ms > 0 && simulation.game_session().verdict().is_none() {
            simulation.tap_key(1, downstack_engine::Key::HardDrop);
            simulation.run_for(100);
        }
        simulation.inject_message(0, ClientMessage::Leave);
        assert_eq!(
            simulation.room().info().result,
            Some(SetResult { winner: Some(2), end: SetEnd::Forfeit })
        );
    }
}

#[test]
fn a_larger_set_continues_after_a_player_leaves() {
    let mut simulation =
        start_game(build_settings(Ruleset::Modern, 3, 2), &[NetworkProfile::zero_latency(); 3]);
    simulation.inject_message(0, ClientMessage::Leave);
    lose_game(&mut simulation, 1);
    assert_eq!(
        (simulation.game_session().game().seats().len(), collect_wins(&simulation)),
        (2, vec![0, 0, 1])
    );
    assert_eq!(simulation.session(2).seat(), Some(1));
}

#[test]
fn only_the_host_changes_rules_and_a_change_unreadies_everyone() {
    let mut simulation = create_lobby_with_clients(2);
    let changed = build_settings(Ruleset::Arcade, 2, 5);
    simulation.inject_message(1, ClientMessage::Ready(true));
    for message in [
        ClientMessage::Settings(changed.clone()),
        ClientMessage::AddBot { level: 1 },
        ClientMessage::Remove { member: 1 },
    ] {
        simulation.inject_message(1, message);
        assert_eq!(take_error_codes(&mut simulation, 1), [NotAllowed]);
    }
    simulation.inject_message(0, ClientMessage::Settings(changed.clone()));
    simulation.inject_message(0, ClientMessage::Ready(true));
    assert_eq!(
        (simulation.room().info().settings, simulation.room().status()),
        (changed, RoomStatus::Waiting)
    );
}

#[test]
fn invalid_settings_are_rejected_with_the_field_name_and_change_nothing() {
    let mut simulation =
        create_lobby(build_settings(Ruleset::Modern, 3, 1), &[NetworkProfile::zero_latency(); 3]);
    let before = simulation.room().info();
    let default_settings = || before.settings.clone();
    let handicap = Handicap { gravity_percent: 0, ..Handicap::default() };
    for (message, field) in [
        (ClientMessage::Settings(RoomSettings { first_to: 0, ..default_settings() }), "first_to"),
        (ClientMessage::Settings(RoomSettings { seats: 2, ..default_settings() }), "seats"),
        (
            ClientMessage::Settings(RoomSettings {
                rules: Rules { garbage_cap: 0, ..default_settings().rules },
                ..default_settings()
            }),
            "garbage_cap",
        ),
        (ClientMessage::Handicap { member: 2, handicap }, "gravity_percent"),
        (ClientMessage::AddBot { level: 11 }, "level"),
    ] {
        simulation.inject_message(0, message);
        simulation.run_for(100);
        assert_eq!(simulation.clients[0].errors.pop().unwrap().field.as_deref(), Some(field));
    }
    assert_eq!(simulation.room().info(), before);
}

#[test]
fn a_handicap_applies_to_that_players_board() {
    let mut simulation = create_lobby_with_clients(2);
    let handicap = Handicap { attack_percent: 50, gravity_percent: 200, start_level: Some(7) };
    simulation.inject_message(0, ClientMessage::Handicap { member: 2, handicap });
    (0..2).for_each(|index| simulation.inject_message(index, ClientMessage::Ready(true)));
    simulation.run_for(100);
    let rules = Rules::versus(Ruleset::Modern);
    assert_eq!(
        [0, 1].map(|index| *simulation.session(index).board().unwrap().rules()),
        [rules, rules.with_handicap(handicap)]
    );
}

#[test]
fn a_removed_member_cannot_rejoin_and_the_host_cannot_remove_a_player_during_a_set() {
    let mut simulation = create_lobby_with_clients(3);
    simulation.inject_message(0, ClientMessage::Remove { member: 3 });
    simulation.clients[2].reload_page();
    simulation.run_for(100);
    assert_eq!(simulation.session(2).fatal_error().map(|error| error.code), Some(Removed));
    (0..2).for_each(|index| simulation.inject_message(index, ClientMessage::Ready(true)));
    simulation.inject_message(0, ClientMessage::Remove { member: 2 });
    assert_eq!(take_error_codes(&mut simulation, 0), [SetInProgress]);
}

#[test]
fn bots_wait_until_every_seat_is_taken_and_always_accept_a_rematch() {
    let mut simulation = Simulation::new(1, build_settings(Ruleset::Modern, 3, 1));
    (0..2).for_each(|_| _ = simulation.add_client(ClientKind::Bot(9), NetworkProfile::zero_latency()));
    simulation.run_for(5000);
    assert_eq!(simulation.room().status(), RoomStatus::Waiting);
    let human = simulation.add_client(ClientKind::Scripted, NetworkProfile::zero_latency());
    for game_count in 1..=2 {
        simulation.run_for(1000);
        simulation.inject_message(human, ClientMessage::Ready(true));
        simulation.run_to_end_of_set();
        assert_eq!(simulation.room().games().len(), game_count);
    }
}

#[test]
fn chat_is_sent_to_members_spectators_and_late_joiners_and_is_rate_limited() {
    let mut simulation = create_lobby_with_clients(2);
    let spectator = simulation.add_client(ClientKind::Spectator, NetworkProfile::zero_latency());
    (0..6).for_each(|line| simulation.inject_message(0, ClientMessage::Chat(format!("<b>{line}</b>"))));
    assert_eq!(take_error_codes(&mut simulation, 0), [TooFast]);
    let late_joiner = simulation.add_client(ClientKind::Scripted, NetworkProfile::zero_latency());
    simulation.run_for(100);
    for index in [1, spectator, late_joiner] {
        let chat = &simulation.session(index).view().chat;
        assert_eq!((chat.len(), chat[4].text.as_str(), chat[4].name.as_str()), (5, "<b>4</b>", "Client 0"));
    }
}

#[test]
fn a_room_closes_ten_minutes_after_its_last_member_leaves() {
    let mut simulation = create_lobby_with_clients(1);
    simulation.run_for(3_600_000);
    simulation.inject_message(0, ClientMessage::Leave);
    simulation.clients.clear();
    simulation.run_for(599_000);
    assert!(!simulation.room().is_closed());
    simulation.run_until(2000, |simulation| simulation.room().is_closed());
}

#[test]
fn a_million_room_codes_are_nine_digits_and_a_formatted_code_normalizes() {
    let mut random = Random::new(1.into(), 0);
    let codes: std::collections::HashSet<String> =
        (0..1_000_000).map(|_| room_code::generate_room_code(&mut random)).collect();
    assert!(codes.len() > 998_000);
    assert!(codes.iter().all(|code| code.len() == 9 && code.bytes().all(|byte| byte.is_ascii_digit())));
    assert!(!codes.iter().any(|code| code.contains("1488") || code.contains("8008")));
    assert_eq!(room_code::normalize_room_code(" 123 456-789 "), "123456789");
}

#[test]
fn room_broadcasts_are_rate_limited_and_the_latest_state_is_delivered() {
    let mut simulation = create_lobby_with_clients(2);
    simulation.run_for(3000);
    simulation.clients[0].is_recording = true;
    (0..=600).for_each(|index| simulation.inject_message(1, ClientMessage::Ready(index % 2 == 0)));
    simulation.run_for(300);
    assert!(simulation.clients[0].received.len() <= 12);
    assert!(simulation.session(0).view().room.as_ref().unwrap().members[1].ready);
}

#[test]
fn a_room_with_only_a_hosted_bot_closes_after_a_minute() {
    let mut simulation = create_lobby_with_clients(1);
    let bot = Identity { name: "Bot 1".into(), ..Identity::default() };
    simulation
        .update_room(|room, now| room.handle_join(now, 99, bot, &Join { bot: true, ..Join::default() }))
        .unwrap();
    simulation.inject_message(0, ClientMessage::Leave);
    simulation.clients.clear();
    simulation.run_for(59_000);
    assert!(!simulation.room().is_closed());
    simulation.run_until(2000, |simulation| simulation.room().is_closed());
}
