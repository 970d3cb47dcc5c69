use downstack_engine::{Input, Key, Random, Ruleset, Tick};
use downstack_protocol::ErrorCode::*;
use downstack_protocol::codec::WireFormat;
use downstack_protocol::{ClientMessage, InputBatch, RoomSettings, ServerMessage, StateCause};
use downstack_tests::{ClientKind, NetworkProfile, Simulation};

use crate::{build_settings, is_paused, start_duel, take_error_codes};

const HARD_DROP: Input = Input::Press(Key::HardDrop);

/// Builds a batch for seat 0 of a new duel, whose epoch is 0.
fn build_batch(first_index: u32, inputs: Vec<(Tick, Input)>, tick: Tick) -> InputBatch {
    InputBatch { epoch: 0, first_index, inputs, tick }
}

#[test]
fn an_invalid_batch_returns_a_typed_error_and_does_not_affect_the_opponent() {
    let now = start_duel().board(0).tick();
    for (batch, code, expected_text) in [
        (build_batch(0, vec![], Tick::MAX), ImpossibleTick, "ahead of the room's clock"),
        (build_batch(0, vec![], now + 40), ImpossibleTick, "ahead of the room's clock"),
        (build_batch(0, vec![(now - 1, HARD_DROP)], now), ImpossibleTick, "in order"),
        (
            build_batch(0, vec![(now + 2, HARD_DROP), (now + 1, HARD_DROP)], now + 2),
            ImpossibleTick,
            "in order",
        ),
        (build_batch(0, vec![(now + 1, HARD_DROP)], now), ImpossibleTick, "in order"),
        (build_batch(3, vec![(now, HARD_DROP)], now), OutOfOrder, "Input 3 came, but 0 is next"),
        (InputBatch { epoch: 99, ..build_batch(0, vec![(now, HARD_DROP)], now) }, OutOfOrder, "Epoch 99"),
        (build_batch(0, vec![(now, Input::ApplyRemoteEvent)], now), OutOfOrder, "No notice"),
        (build_batch(0, vec![(now, Input::Press(Key::Left)); 33], now), TooFast, "at most 32"),
        (build_batch(0, vec![(now, HARD_DROP); 257], now), TooLarge, "at most 256"),
    ] {
        let mut simulation = start_duel();
        simulation.inject_message(0, ClientMessage::Inputs(batch));
        simulation.run_for(2000);
        let sender = &simulation.clients[0];
        assert!(
            matches!(&sender.errors[..], [error] if error.code == code && error.message.contains(expected_text)),
            "{:?}",
            sender.errors
        );
        assert_eq!(simulation.board(0).stats().pieces, 0);
        assert!(
            simulation.board(0).tick() > now + 100 && !is_paused(&simulation, 1),
            "the sender's board must keep running"
        );
        assert!(simulation.clients[1].errors.is_empty() && simulation.clients[1].corrections.is_empty());
    }
}

#[test]
fn duplicates_and_input_from_an_older_epoch_are_dropped_without_error() {
    let mut simulation = start_duel();
    simulation.tap_key(0, Key::HardDrop);
    simulation.run_for(500);
    let tick = simulation.board(0).tick();
    simulation
        .inject_message(0, ClientMessage::Inputs(build_batch(0, vec![(tick - 20, HARD_DROP)], tick - 20)));
    simulation.inject_message(0, ClientMessage::Mismatch { epoch: 0 });
    simulation.inject_message(0, ClientMessage::Inputs(build_batch(2, vec![(tick, HARD_DROP)], tick)));
    assert_eq!((take_error_codes(&mut simulation, 0), simulation.board(0).stats().pieces), (vec![], 1));
}

#[test]
fn a_diverged_client_board_is_detected_by_checksum_and_corrected() {
    let mut simulation = start_duel();
    simulation.clients[0].is_recording = true;
    simulation.inject_message(0, ClientMessage::Mismatch { epoch: 0 });
    simulation.run_for(30);
    let mut received = simulation.clients[0].received.iter().map(|(_, message)| message.clone());
    let Some(ServerMessage::Board(mut corrupted)) =
        received.find(|message| matches!(message, ServerMessage::Board(_)))
    else {
        panic!()
    };
    corrupted.stream.board.press_key(Key::Hold, &mut Vec::new());
    corrupted.stream.board.release_key(Key::Hold);
    corrupted.stream.board.push_deal(corrupted.stream.board.deals()[0]);
    simulation.update_session(0, |session, now| session.handle_message(now, ServerMessage::Board(corrupted)));
    assert!(simulation.session(0).board().unwrap().hold().is_some());
    simulation.run_for(1000);
    assert_eq!(simulation.session(0).board().unwrap().hold(), None);
    assert_eq!(simulation.clients[0].corrections, [StateCause::Mismatch; 3]);
}

#[test]
fn a_spectator_cannot_send_game_input() {
    let mut simulation = start_duel();
    let spectator = simulation.add_client(ClientKind::Scripted, NetworkProfile::zero_latency());
    simulation.run_for(100);
    let tick = simulation.board(0).tick();
    simulation
        .inject_message(spectator, ClientMessage::Inputs(build_batch(0, vec![(tick, HARD_DROP)], tick)));
    simulation.inject_message(spectator, ClientMessage::Away);
    assert_eq!(take_error_codes(&mut simulation, spectator), [NotAllowed; 2]);
    assert!(simulation.board(0).stats().pieces == 0 && !is_paused(&simulation, 0));
}

fn generate_message(simulation: &Simulation, random: &mut Random) -> Option<ClientMessage> {
    if random.next_below(2) == 0 {
        let bytes: Vec<u8> = (0..=random.next_below(6)).map(|_| random.next_below(15) as u8).collect();
        return WireFormat::Bincode
            .decode_from_client(&bytes)
            .ok()
            .filter(|message| *message != ClientMessage::Leave);
    }
    let mut tick = simulation.board(0).tick();
    let mut input = |_| {
        tick = (tick + random.next_below(5)).saturating_sub(random.next_below(20) / 19);
        (
            tick,
            if random.next_below(20) == 0 {
                Input::ApplyRemoteEvent
            } else {
                Input::from_key(random.choose_item(&Key::ALL), random.next_below(2) == 0)
            },
        )
    };
    let inputs = (0..4).map(&mut input).collect();
    Some(ClientMessage::Inputs(InputBatch {
        epoch: random.next_below(40),
        first_index: random.next_below(12),
        inputs,
        tick,
    }))
}

#[test]
fn random_messages_never_panic_the_room_or_correct_the_opponent() {
    for seed in 0..60 {
        let (mut simulation, mut random) = (start_duel(), Random::new(seed.into(), 0));
        for _ in 0..3000 {
            if let Some(message) = generate_message(&simulation, &mut random) {
                simulation.inject_message(0, message);
            }
            simulation.run_for(random.next_below(20).into());
        }
        assert!(!simulation.clients[0].errors.is_empty(), "seed {seed}");
        assert!(
            simulation.clients[1].corrections.is_empty() && simulation.clients[1].errors.is_empty(),
            "seed {seed}"
        );
    }
}

#[test]
fn the_drop_rate_limit_applies_to_bots_and_not_to_humans() {
    let settings = RoomSettings { max_bot_pieces_per_second: 2, ..build_settings(Ruleset::Modern, 2, 1) };
    let mut simulation = Simulation::new(1, settings);
    for kind in [ClientKind::Bot(10), ClientKind::Scripted] {
        simulation.add_client(kind, NetworkProfile::zero_latency());
        simulation.run_for(500);
    }
    simulation.send_message(1, ClientMessage::Ready(true));
    simulation.run_for(13_000);
    assert!(
        (15..=22).contains(&simulation.board(0).stats().pieces)
            && take_error_codes(&mut simulation, 0).is_empty()
    );

    let before = [0, 1].map(|seat| simulation.board(seat).stats().pieces);
    for index in [0, 1, 0, 1, 0, 1, 0, 1] {
        simulation.tap_key(index, Key::HardDrop);
    }
    assert_eq!(
        (take_error_codes(&mut simulation, 0), take_error_codes(&mut simulation, 1)),
        (vec![TooFast], vec![])
    );
    assert!(
        simulation.board(0).stats().pieces <= before[0] + 4
            && simulation.board(1).stats().pieces == before[1] + 4
    );
}
