//! The replay parser, verifier and viewer. The first byte selects how the rest becomes a file, because a mutated
//! file almost never passes its checksum, nor a mutated input log its recorded result.

use downstack_core::replay::ReplayCommand;
use downstack_engine::{Handling, Verdict};
use downstack_presentation::render::{Scene, Viewport};
use downstack_presentation::{Playable, ReplayViewer};
use downstack_protocol::codec::{from_bincode, to_bincode};
use downstack_protocol::{
    FinalBoardState, InputLog, REPLAY_BYTES_MAX, Recording, Replay, ReplayError, ReplayStep,
};

use crate::run_with_heap_limit;

/// The heap limit for parsing and verifying any file.
pub const MAX_HEAP_BYTES: usize = 6 * REPLAY_BYTES_MAX;

const RAW_FILE: u8 = 0;
/// The remaining bytes are compressed and given a valid checksum.
const FILE_BODY: u8 = 1;
/// The remaining bytes are a length, a recording of that length, and its input log. The result is computed.
const RAW_GAME: u8 = 2;

const FIXTURE_FILES: [&[u8]; 7] = [
    include_bytes!("../../fixtures/v1/modern.downstack"),
    include_bytes!("../../fixtures/v1/classic.downstack"),
    include_bytes!("../../fixtures/v1/cascade.downstack"),
    include_bytes!("../../fixtures/v1/colourful.downstack"),
    include_bytes!("../../fixtures/v1/nightmare.downstack"),
    include_bytes!("../../fixtures/v1/arcade.downstack"),
    include_bytes!("../../fixtures/v2/teams.downstack"),
];

pub fn build_examples() -> Vec<Vec<u8>> {
    let encode_all_forms = |file: &[u8]| {
        let (mut replay, mut body, mut header) =
            (Replay::from_file(file).unwrap(), vec![FILE_BODY], Vec::new());
        to_bincode(&replay, &mut body);
        let input_log = std::mem::take(&mut replay.recording.input_log);
        to_bincode(&replay.recording, &mut header);
        let game = [&[RAW_GAME, header.len() as u8], &header[..], input_log.bytes()].concat();
        [[&[RAW_FILE], file].concat(), body, game]
    };
    FIXTURE_FILES.into_iter().flat_map(encode_all_forms).collect()
}

/// Returns whether a game was simulated.
pub fn check_input(bytes: &[u8]) -> bool {
    let Some((&form, rest)) = bytes.split_first() else { return false };
    match form % 3 {
        RAW_FILE => read_and_verify(rest).is_some(),
        FILE_BODY => read_and_verify(&wrap_body_in_file(rest)).is_some(),
        _ => build_replay(rest)
            .map(|replay| assert_eq!(read_and_verify(&replay.to_file()), Some(Ok(()))))
            .is_some(),
    }
}

pub fn wrap_body_in_file(body: &[u8]) -> Vec<u8> {
    let mut file = [&b"DSRP\x02\0\x01\0"[..], &miniz_oxide::deflate::compress_to_vec(body, 1)].concat();
    file.extend(crc32fast::hash(&file).to_le_bytes());
    file
}

/// Returns the verification result, or `None` if `file` cannot be parsed.
fn read_and_verify(file: &[u8]) -> Option<Result<(), ReplayError>> {
    let (replay, verified) = run_with_heap_limit(MAX_HEAP_BYTES, || {
        let replay = Replay::from_file(file).ok()?;
        let verified = replay.verify_result(|_, _| {});
        Some((replay, verified))
    })?;
    if verified.is_ok() {
        let reencoded = replay.to_file();
        assert!(
            Replay::from_file(&reencoded) == Ok(replay.clone()),
            "the replay did not survive a file round trip"
        );
        check_viewer(&replay, &reencoded);
    }
    Some(verified)
}

/// Checks that the viewer opens a verified `file`, and ends on the boards that `replay` records.
fn check_viewer(replay: &Replay, file: &[u8]) {
    let mut viewer = ReplayViewer::open(file).unwrap();
    let ticks = viewer.info().ticks;
    let viewport = Viewport { width: 800.0, height: 600.0, reduces_motion: false };
    for (frame, tick) in [ticks / 8, ticks].into_iter().enumerate() {
        viewer.apply_command(ReplayCommand::Seek(tick));
        viewer.draw_frame(&mut Scene::default(), 200.0 * frame as f64, viewport);
        _ = viewer.export_fumen();
        if frame == 0 {
            viewer.create_practice_game(Handling::default()).iter_mut().for_each(|game| game.finish_tick(0));
        }
    }
    for (seat, final_state) in (0..).zip(&replay.final_states) {
        let board_view = viewer.board(seat).unwrap();
        assert_eq!(
            (&board_view.field, board_view.stats.score, board_view.end),
            (&final_state.field, final_state.score, final_state.end)
        );
    }
}

fn build_replay(bytes: &[u8]) -> Option<Replay> {
    let (&length, rest) = bytes.split_first()?;
    let (header, steps) = rest.split_at_checked(length.into())?;
    let recording = Recording { input_log: InputLog::default(), ..from_bincode(header).ok()? };
    let names = vec!["Ada".into(); recording.entrants.len()];
    let verdict = Verdict { winner: None, places: Vec::new() };
    let empty_replay = Replay { id: "0".into(), names, verdict, final_states: Vec::new(), recording };
    let mut replay = Replay::from_file(&empty_replay.to_file()).ok()?;

    let (mut game, steps) = (replay.recording.create_game(), InputLog::from_bytes(steps.into()));
    let seats = game.seats();
    let steps = steps.steps().map(|(seat, step)| (seat % seats.end, step));
    for (seat, step) in steps.chain(seats.clone().map(|seat| (seat, ReplayStep::Forfeit))) {
        if step.apply_to_game(&mut game, seat).is_ok() {
            replay.recording.input_log.push(seat, step);
        }
    }
    replay.verdict = game.compute_verdict().expect("every board has ended");
    replay.final_states = seats.map(|seat| FinalBoardState::from_board(game.board(seat))).collect();
    Some(replay)
}
