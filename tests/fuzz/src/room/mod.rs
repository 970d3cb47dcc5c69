//! A room under an arbitrary sequence of joins, messages, disconnects, delays and crashes, decoded from the input.

mod generators;
mod harness;
mod sink;

use arbitrary::{Result, Unstructured};
use downstack_ai::AiPlayer;
use downstack_engine::{Input, Key, Random};
use downstack_protocol::{ClientMessage, ErrorCode, InputBatch, LEAD_TICKS_MAX, ServerMessage};
use downstack_rooms::room::RecoveryMode;

use self::harness::Harness;

pub fn build_examples() -> Vec<Vec<u8>> {
    let example = |seed: u64| {
        let mut random = Random::new(seed.into(), 0);
        (0..600).map(|_| random.next_below(256) as u8).collect()
    };
    (0..48).map(example).collect()
}

/// Returns whether a game with acknowledged input finished.
pub fn check_input(bytes: &[u8]) -> bool {
    let mut harness = run_actions(bytes, false);
    harness.check_shutdown();
    harness.sink.has_finished_game_with_input()
}

/// Every message that is sent or received in the first 16 examples.
pub(crate) fn record_transcript() -> (Vec<ClientMessage>, Vec<ServerMessage>) {
    let (client_messages, server_messages): (Vec<_>, Vec<_>) =
        build_examples()[..16].iter().filter_map(|bytes| run_actions(bytes, true).sink.transcript).unzip();
    (client_messages.concat(), server_messages.concat())
}

fn run_actions(bytes: &[u8], records_transcript: bool) -> Harness {
    let bytes = &mut Unstructured::new(bytes);
    let mut harness = Harness::new(generators::generate_room(bytes).expect("exhausted input yields zeroes"));
    harness.sink.transcript = records_transcript.then(Default::default);
    while !bytes.is_empty() && !harness.room().is_closed() && run_action(&mut harness, bytes).is_ok() {}
    harness
}

fn run_action(harness: &mut Harness, bytes: &mut Unstructured) -> Result<()> {
    let action = bytes.int_in_range(0..=31)?;
    if harness.sink.connections.is_empty() || action < 2 {
        let (identity, join) = generators::generate_join(bytes, &harness.list_seat_tokens())?;
        harness.join_room(identity, &join);
        return Ok(());
    }
    // Usually an open connection, but a closed one may still have messages in flight.
    let open_indexes: Vec<usize> = harness.list_open_connections();
    let index = match bytes.int_in_range(0..=15)? {
        number @ 1.. if !open_indexes.is_empty() => open_indexes[number % open_indexes.len()],
        _ => bytes.choose_index(harness.sink.connections.len())?,
    };
    match action {
        2..=4 => start_game(harness),
        5..=11 => harness.send_message(index, generators::generate_message(bytes)?),
        12..=17 => {
            let batch = generators::generate_batch(bytes, build_empty_batch(harness, index))?;
            harness.send_message(index, ClientMessage::Inputs(batch));
        }
        18..=22 => place_pieces(harness, bytes.int_in_range(1..=24)?),
        23..=25 => {
            harness.advance_time(*bytes.choose(&[1, 17, 100, 250, 999, 1001, 2500, 3000, 10_000, 61_000])?)
        }
        26 => harness.disconnect_client(index),
        27 => harness.commit_snapshot(),
        28 => harness.set_watched(bytes.arbitrary()?),
        29 if bytes.ratio(1, 3)? => {
            harness.crash_and_restore(*bytes.choose(&[RecoveryMode::Resume, RecoveryMode::Void])?)
        }
        _ => run_server_action(harness, index, bytes)?,
    }
    Ok(())
}

/// Runs one of the operations that the server itself performs on a room.
fn run_server_action(harness: &mut Harness, index: usize, bytes: &mut Unstructured) -> Result<()> {
    let identity = generators::generate_identity(bytes)?;
    match (bytes.int_in_range(0..=7)?, identity.player, harness.room().scheduled_match().cloned()) {
        (0, Some(player), _) => {
            let reason = ErrorCode::Banned.with_message("You are banned.");
            harness.update_room(|room, now| room.remove_player(now, player, &reason));
        }
        (1, ..) => harness.update_room(|room, now| room.update_identity(now, &identity)),
        (2, ..) => {
            let game_id = harness.room().games().last().map(|game| game.id.clone()).unwrap_or_default();
            harness.update_room(|room, now| room.mark_pieces_exposed(now, &game_id));
        }
        (3..=5, _, Some(scheduled_match)) => {
            let updated = generators::mutate_scheduled_match(bytes, scheduled_match)?;
            harness.update_room(|room, now| room.update_scheduled_match(now, updated));
        }
        _ => {
            let round_trip_ms = bytes.arbitrary::<u16>()?.into();
            harness.update_room(|room, _| room.set_round_trip(index as u64, round_trip_ms));
        }
    }
    Ok(())
}

/// Reconnects the disconnected clients, readies every client, and advances past the countdown.
fn start_game(harness: &mut Harness) {
    harness.reconnect_clients();
    for index in harness.list_open_connections() {
        let is_seated = harness.find_seat(index).is_some();
        harness.send_message(index, if is_seated { ClientMessage::Back } else { ClientMessage::Ready(true) });
    }
    harness.advance_time(3000);
}

/// The valid batch with no inputs that connection `index` could send now.
fn build_empty_batch(harness: &Harness, index: usize) -> InputBatch {
    let board = harness
        .find_seat(index)
        .zip(harness.room().game_session())
        .map(|(seat, game_session)| game_session.game().board(seat));
    let (epoch, first_index) =
        (harness.sink.connections[index].epoch, harness.sink.connections[index].input_count);
    InputBatch { epoch, first_index, inputs: Vec::new(), tick: board.map_or(0, |board| board.tick()) }
}

/// Each player applies its remote events and places `piece_count` pieces with the AI, because random keys clear no
/// rows.
fn place_pieces(harness: &mut Harness, piece_count: u8) {
    for _ in 0..piece_count {
        for index in harness.list_open_connections() {
            let Some((seat, game_session)) = harness.find_seat(index).zip(harness.room().game_session())
            else {
                continue;
            };
            let (mut stream, mut batch) =
                (game_session.game().stream(seat).clone(), build_empty_batch(harness, index));
            let (mut pilot, initial_piece_count) = (AiPlayer::new(4, 0.into()), stream.board.stats().pieces);
            while stream.board.stats().pieces == initial_piece_count && batch.inputs.len() < 24 {
                let inputs = match stream.can_apply_remote_event() {
                    true => vec![Input::ApplyRemoteEvent],
                    false => match pilot.next_key(&stream.board) {
                        Some(Key::HardDrop) if !stream.board.rules().hard_drop => break,
                        Some(key) => vec![Input::Press(key), Input::Release(key)],
                        None => break,
                    },
                };
                inputs.iter().for_each(|&input| stream.apply_input(input, &mut Vec::new()).unwrap());
                batch.inputs.extend(inputs.into_iter().map(|input| (batch.tick, input)));
            }
            batch.tick =
                batch.tick.max(game_session.seat_clock(seat).clock.tick_at(harness.now) + LEAD_TICKS_MAX);
            harness.send_message(index, ClientMessage::Inputs(batch));
        }
        harness.advance_time(300);
    }
}
