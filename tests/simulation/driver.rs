//! `RoomDriver` with a database that is slower than the simulator's.

use downstack_engine::{Rules, Ruleset};
use downstack_protocol::{ClientMessage, Join, Millis, ServerMessage};
use downstack_rooms::driver::{DURABILITY_TIMEOUT_MS, DisruptionTotals, RoomDriver};
use downstack_rooms::room::{Identity, Room, SoloKind};
use downstack_tests::OutputBuffer;

/// Runs `action` as one step, and returns the messages that the step sent.
fn run_step(
    driver: &mut RoomDriver,
    now: Millis,
    action: impl FnOnce(&mut RoomDriver),
) -> Vec<ServerMessage> {
    let mut outputs = OutputBuffer::default();
    driver.run_step(now, DisruptionTotals::default(), &mut outputs, |driver, _| action(driver));
    outputs.messages.into_iter().map(|(_, message)| message).collect()
}

/// Commits a snapshot, and returns the messages that this released.
fn commit_snapshot(driver: &mut RoomDriver, now: Millis) -> Vec<ServerMessage> {
    let revision = driver.write_snapshot(false, |_| {}).expect("the driver must be waiting for a revision");
    run_step(driver, now, |driver| driver.handle_durable_revision(revision))
}

/// Starts a solo game at time 0, whose first snapshot has not been written.
fn start_solo_game() -> RoomDriver {
    let (identity, rules) =
        (Identity { player: Some(1), ..Identity::default() }, Rules::versus(Ruleset::Modern));
    let room = Room::new_solo(0, "1".into(), rules, 1.into(), identity.clone(), SoloKind::Free);
    let mut driver = RoomDriver::new(0, room, DisruptionTotals::default());
    let sent = run_step(&mut driver, 0, |driver| {
        driver.room_mut().handle_join(0, 0, identity, &Join::default()).unwrap()
    });
    assert_eq!(sent, []);
    driver
}

/// Ends a solo game at time 0, with a result that is not yet durable.
fn finish_solo_game() -> RoomDriver {
    let mut driver = start_solo_game();
    commit_snapshot(&mut driver, 0);
    assert_eq!(
        run_step(&mut driver, 0, |driver| driver.room_mut().handle_message(0, 0, ClientMessage::Leave)),
        []
    );
    driver
}

#[test]
fn a_new_game_is_held_until_it_is_durable_or_for_500_ms() {
    let has_board = |messages: Vec<ServerMessage>| {
        messages.iter().any(|message| matches!(message, ServerMessage::Board(_)))
    };
    let mut driver = start_solo_game();
    assert!(driver.take_save_request().is_urgent);
    assert!(has_board(commit_snapshot(&mut driver, 10)));

    let mut driver = start_solo_game();
    assert_eq!(driver.next_deadline(0), Some(500));
    assert_eq!(run_step(&mut driver, 499, |_| {}), []);
    assert!(has_board(run_step(&mut driver, 500, |_| {})));
}

#[test]
fn a_result_is_provisional_until_it_is_durable() {
    let mut driver = finish_solo_game();
    run_step(&mut driver, DURABILITY_TIMEOUT_MS, |_| {});
    assert!(driver.room().has_provisional_result());
    commit_snapshot(&mut driver, DURABILITY_TIMEOUT_MS);
    assert!(!driver.room().has_provisional_result());
}

#[test]
fn the_summary_changes_on_a_join_and_not_on_chat_or_a_ping() {
    let mut driver = start_solo_game();
    assert!(driver.take_summary_change());
    for message in [ClientMessage::Chat("hello".into()), ClientMessage::Ping(1)] {
        run_step(&mut driver, 0, |driver| driver.room_mut().handle_message(0, 0, message));
        assert!(!driver.take_summary_change());
    }
    let spectator = Identity { player: Some(2), ..Identity::default() };
    run_step(&mut driver, 0, |driver| {
        driver.room_mut().handle_join(0, 1, spectator, &Join::default()).unwrap()
    });
    assert!(driver.take_summary_change());
}
