//! Properties that hold in any game of any ruleset.

use downstack_engine::*;
use downstack_protocol::codec::WireFormat;
use downstack_protocol::*;
use downstack_tests::recorder::{RecordingConfig, record_game};
use proptest::prelude::*;

fn generate_configs(ruleset: Ruleset) -> impl Strategy<Value = RecordingConfig> {
    (any::<u64>(), 1..5_usize, 10..2000_u32, any::<bool>()).prop_map(
        move |(seed, seat_count, random_key_interval, has_garbage)| RecordingConfig {
            ruleset,
            seed,
            seat_count,
            random_key_interval,
            has_garbage,
        },
    )
}

fn check_cell_conservation(recording: &Recording) {
    let mut game = recording.create_game();
    let width = u32::from(recording.rules.spec().width);
    let mut expected = vec![0; recording.entrants.len()];
    for (seat, step) in recording.input_log.steps() {
        step.apply_to_game(&mut game, seat).unwrap();
        let cells = &mut expected[usize::from(seat)];
        for event in game.events() {
            match *event {
                Event::Locked { placed, .. } if placed.piece.shape == Shape::Star => {}
                Event::Locked { placed, .. } => {
                    let ceiling = if recording.rules.ruleset == Ruleset::Classic { 20 } else { 40 };
                    *cells += placed.cells().filter(|&(_, y)| y < ceiling).count() as u32;
                }
                Event::Cleared(clear) => *cells -= width * u32::from(clear.row_count()),
                Event::GarbageRose { rows, holes } => {
                    *cells += u32::from(rows) * (width - holes.count_ones())
                }
                _ => {}
            }
        }
        // A board that has ended may have had cells pushed above its top row.
        if game.board(seat).end().is_none() {
            assert_eq!(game.board(seat).field().cell_count(), *cells);
        }
    }
}

fn check_snapshot_and_deltas(recording: &Recording, join_index: usize) {
    let mut game = recording.create_game();
    let steps: Vec<_> = recording.input_log.steps().collect();
    let (before, after) = steps.split_at(join_index % steps.len());
    before.iter().for_each(|&(seat, step)| step.apply_to_game(&mut game, seat).unwrap());
    let mut server_views: Vec<BoardView> =
        game.seats().map(|seat| BoardView::from_board(game.board(seat))).collect();
    let mut client_views =
        WireFormat::ALL.map(|format| format.decode::<Vec<BoardView>>(&format.encode(&server_views)).unwrap());
    for steps in after.chunks(37) {
        let mut deltas: Vec<_> =
            game.seats().map(|seat| BoardDelta { seat, tick: 0, changes: Vec::new() }).collect();
        for &(seat, step) in steps {
            step.apply_to_game(&mut game, seat).unwrap();
            server_views[usize::from(seat)].record_changes(
                game.board(seat),
                game.events(),
                &mut deltas[usize::from(seat)].changes,
            );
        }
        for mut delta in deltas {
            let board = game.board(delta.seat);
            delta.tick = board.tick();
            for ((format, views), delta) in
                WireFormat::ALL.iter().zip(&mut client_views).zip([delta.to_coarse(), delta])
            {
                let view = &mut views[usize::from(delta.seat)];
                view.apply_delta(&format.decode(&format.encode(&delta)).unwrap());
                assert_eq!(*view, BoardView::from_board(board));
            }
        }
    }
}

/// A board that is decoded from `format`, and given the same deals and remote events, stays equal to the original.
fn check_restore_and_replay(recording: &Recording, restore_index: usize, format: WireFormat) {
    let mut game = recording.create_game();
    let steps: Vec<_> = recording.input_log.steps().collect();
    let (before, after) = steps.split_at(restore_index % steps.len());
    before.iter().for_each(|&(seat, step)| step.apply_to_game(&mut game, seat).unwrap());
    let mut restored: BoardStream = format.decode(&format.encode(game.stream(0))).unwrap();
    for &(seat, step) in after {
        restored.inbox.clone_from(&game.stream(0).inbox);
        step.apply_to_game(&mut game, seat).unwrap();
        match step {
            _ if seat != 0 => continue,
            ReplayStep::Input(input) => restored.apply_input(input, &mut Vec::new()).unwrap(),
            ReplayStep::Forfeit => unreachable!("bots do not leave"),
            ReplayStep::Target(_) => {}
            ReplayStep::FinishTick => restored.board.finish_tick(&mut Vec::new()),
        }
        let original = game.board(0);
        original.deals()[restored.board.deals().len()..]
            .iter()
            .for_each(|&deal| restored.board.push_deal(deal));
        assert_eq!(restored.board.compute_checksum(), original.compute_checksum());
        assert_eq!(BoardView::from_board(&restored.board), BoardView::from_board(original));
    }
    let replayed: Recording = format.decode(&format.encode(recording)).unwrap();
    assert_eq!(
        replayed.compute_checksums().unwrap().last(),
        Some(&game.board(after[after.len() - 1].0).compute_checksum())
    );
}

macro_rules! define_property_tests {
    ($($module:ident $ruleset:ident),*) => {$(
        mod $module {
            use super::*;

            proptest! {
                #![proptest_config(ProptestConfig { cases: 32, failure_persistence: None, ..Default::default() })]

                #[test]
                fn cells_are_conserved(config in generate_configs(Ruleset::$ruleset)) {
                    check_cell_conservation(&record_game(&config));
                }

                #[test]
                fn snapshot_plus_deltas_equals_the_board(config in generate_configs(Ruleset::$ruleset), offset: usize) {
                    check_snapshot_and_deltas(&record_game(&config), offset);
                }

                #[test]
                fn restore_and_replay_agree(config in generate_configs(Ruleset::$ruleset), offset: usize, format in 0..2_usize) {
                    check_restore_and_replay(&record_game(&config), offset, WireFormat::ALL[format]);
                }
            }
        }
    )*};
}

define_property_tests!(modern Modern, classic Classic, cascade Cascade, colourful Colourful, nightmare Nightmare, arcade Arcade);

/// The fuzz targets, on their seed corpus with seeded mutations. `tests/long fuzz` runs them under libFuzzer.
mod fuzzed {
    use downstack_engine::Random;
    use downstack_fuzz::{entrants, replay, room, run_with_heap_limit, wire};
    use downstack_protocol::{InputLog, Replay, ReplayError};

    fn mutate_bytes(bytes: &mut Vec<u8>, random: &mut Random) {
        let (offset, source_offset) =
            (random.next_below(bytes.len() as u32) as usize, random.next_below(bytes.len() as u32) as usize);
        match random.next_below(8) {
            0 => bytes.insert(offset, random.next_below(256) as u8),
            1 if bytes.len() > 1 => _ = bytes.remove(offset),
            2 => {
                _ = bytes.splice(
                    offset..offset,
                    bytes[source_offset..].iter().copied().take(20).collect::<Vec<_>>(),
                )
            }
            3 => bytes[offset] = random.choose_item(&[0, 0x7f, 0x80, 0xfb, 0xfc, 0xfd, 0xff]),
            4 | 5 => bytes[offset] = bytes[source_offset],
            _ => bytes[offset] ^= 1 << random.next_below(8),
        }
    }

    /// A target that rejected every input would pass trivially, so more than 5% of `cases` must be accepted.
    fn run_target(check_input: fn(&[u8]) -> bool, build_examples: Vec<Vec<u8>>, cases: usize) {
        let is_accepted = |&seed: &usize| {
            let (mut bytes, mut random) =
                (build_examples[seed % build_examples.len()].clone(), Random::new((seed as u64).into(), 0));
            (0..1 + random.next_below(4)).for_each(|_| mutate_bytes(&mut bytes, &mut random));
            std::panic::catch_unwind(|| check_input(&bytes)).unwrap_or_else(|_| panic!("seed {seed}"))
        };
        let accepted_count = (0..cases).filter(is_accepted).count();
        println!("{accepted_count} of {cases} inputs were accepted");
        assert!(accepted_count > cases / 20, "{accepted_count} of {cases} inputs were accepted");
    }

    #[test]
    fn any_bytes_decode_to_a_message_or_an_error() {
        run_target(wire::check_input, wire::build_examples(), 10_000);
    }

    #[test]
    fn a_room_preserves_its_invariants_under_any_messages() {
        run_target(room::check_input, room::build_examples(), 96);
    }

    #[test]
    fn any_file_parses_to_a_replay_or_an_error() {
        run_target(replay::check_input, replay::build_examples(), 210);
    }

    #[test]
    fn any_entrant_list_is_imported_as_previewed_or_rejected() {
        run_target(entrants::check_input, entrants::build_examples(), 1500);
    }

    #[test]
    fn a_replay_with_millions_of_names_boards_or_rows_is_rejected_within_the_heap_limit() {
        let encode_huge_list = |item: &[u8]| {
            let count = 5_000_000 / item.len();
            [&[252][..], &(count as u32).to_le_bytes(), &item.repeat(count)].concat()
        };
        // The bytes that precede a replay's names, its final states, and the rows of its first final state.
        let (names, final_states, rows) = ([0], [0; 4], [0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0]);
        for (prefix, item) in [(&names[..], &[0][..]), (&final_states, &[0; 8]), (&rows, &[0])] {
            let file = replay::wrap_body_in_file(&[prefix, &encode_huge_list(item)].concat());
            assert!(
                run_with_heap_limit(replay::MAX_HEAP_BYTES, || Replay::from_file(&file))
                    == Err(ReplayError::Corrupt)
            );
        }
    }

    #[test]
    fn a_replay_with_unapplied_remote_events_is_rejected_within_the_heap_limit() {
        let mut forged = Replay::from_file(include_bytes!("fixtures/v2/teams.downstack")).unwrap();
        // Each of these steps selects a target again, and creates a remote event if it has changed.
        forged.recording.input_log = InputLog::from_bytes(vec![253; 4 << 20]);
        assert_eq!(
            run_with_heap_limit(replay::MAX_HEAP_BYTES, || forged.verify_result(|_, _| {})),
            Err(ReplayError::VerificationFailed)
        );
    }
}
