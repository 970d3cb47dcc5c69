use downstack_ai::AiPlayer;
use downstack_core::replay::ReplayCommand;
use downstack_engine::{AttackTable, Entrant, Handling, Input, Key, Random, Rules, Ruleset, Seat, Tick};
use downstack_presentation::render::{Scene, Viewport};
use downstack_presentation::{Playable, ReplayViewer};
use downstack_protocol::{
    BoardView, ClientMessage, InputLog, REPLAY_BYTES_MAX, Replay, ReplayError, ReplayStep,
};
use downstack_tests::{ClientKind, NetworkProfile, Simulation};

use crate::{build_settings, start_duel};

fn read_fixture(ruleset: Ruleset) -> Vec<u8> {
    std::fs::read(format!("{}/fixtures/v1/{}.downstack", env!("CARGO_MANIFEST_DIR"), ruleset.name())).unwrap()
}

fn verify_file(file: &[u8]) -> Result<(), ReplayError> {
    Replay::from_file(file)?.verify_result(|_, _| {})
}

/// Returns the replay file of a duel between two bots of `level`.
fn record_bot_duel(rules: Rules, level: u8, networks: [NetworkProfile; 2]) -> Vec<u8> {
    let mut simulation = Simulation::new(
        11,
        downstack_protocol::RoomSettings { rules, ..build_settings(rules.ruleset, 2, 1) },
    );
    networks.into_iter().for_each(|network| _ = simulation.add_client(ClientKind::Bot(level), network));
    simulation.run_until(1_500_000, |simulation| !simulation.checker.replays.is_empty());
    simulation.checker.replays.remove(0)
}

fn build_rules_without_attacks(seconds: u16) -> Rules {
    Rules {
        attack: AttackTable::None,
        time_limit_seconds: seconds,
        gravity_percent: 25,
        ..Rules::versus(Ruleset::Modern)
    }
}

fn render_frame(viewer: &mut ReplayViewer, now: f64) -> [BoardView; 2] {
    viewer.draw_frame(
        &mut Scene::default(),
        now,
        Viewport { width: 800.0, height: 600.0, reduces_motion: false },
    );
    [0, 1].map(|seat| viewer.board(seat).unwrap().clone())
}

#[test]
fn a_version_1_replay_of_every_ruleset_verifies() {
    for ruleset in Ruleset::ALL {
        let replay = Replay::from_file(&read_fixture(ruleset)).unwrap();
        assert_eq!((replay.recording.rules.ruleset, replay.verify_result(|_, _| {})), (ruleset, Ok(())));
        assert!(
            replay.final_states.iter().all(|final_state| final_state.pieces > 20 && final_state.score > 0),
            "{ruleset:?}"
        );
    }
}

#[test]
fn a_forfeited_game_verifies() {
    let mut simulation = start_duel();
    simulation.inject_message(0, ClientMessage::Leave);
    assert_eq!(Replay::from_file(&simulation.checker.replays[0]).unwrap().verdict.winner, Some(1));
}

#[test]
fn any_truncation_or_changed_byte_is_rejected() {
    let file = read_fixture(Ruleset::Arcade);
    for offset in 0..file.len() {
        let mut changed = file.clone();
        changed[offset] ^= 1 << (offset % 8);
        assert!(verify_file(&changed).is_err() && verify_file(&file[..offset]).is_err(), "byte {offset}");
    }
    assert_eq!(verify_file(&[&file[..], b"\n"].concat()), Err(ReplayError::Corrupt));
    assert_eq!(verify_file(b"{}"), Err(ReplayError::NotAReplay));
}

#[test]
fn a_newer_or_oversized_file_returns_a_specific_error() {
    let file = read_fixture(Ruleset::Modern);
    for (offset, name) in [(4, "format"), (6, "rules")] {
        let mut newer_file = file.clone();
        newer_file[offset] = 9;
        assert_eq!(verify_file(&newer_file), Err(ReplayError::UnsupportedVersion(name, 9)));
    }
    assert_eq!(verify_file(&[file.clone(), vec![0; REPLAY_BYTES_MAX]].concat()), Err(ReplayError::TooLarge));
    let compression_bomb =
        Replay { id: "0".repeat(2 * REPLAY_BYTES_MAX), ..Replay::from_file(&file).unwrap() }.to_file();
    assert_eq!(
        (compression_bomb.len() < 50_000, verify_file(&compression_bomb)),
        (true, Err(ReplayError::TooLarge))
    );
}

#[test]
fn a_forgery_with_a_valid_checksum_fails_verification() {
    let forgeries: [fn(&mut Replay); 10] = [
        |replay| replay.names[0] = "x".repeat(1 << 20),
        |replay| replay.final_states[0].score += 1,
        |replay| replay.verdict.winner = replay.verdict.winner.map(|seat| 1 - seat),
        |replay| replay.recording.seed.0[0] ^= 1,
        |replay| replay.recording.rules.attack_percent = 300,
        |replay| replay.recording.rules.gravity_percent = 0,
        |replay| replay.recording.entrants.push(Entrant::default()),
        |replay| replay.recording.input_log = InputLog::default(),
        |replay| replay.recording.input_log.push(99, ReplayStep::FinishTick),
        |replay| (0..20_000_000).for_each(|_| replay.recording.input_log.push(0, ReplayStep::FinishTick)),
    ];
    for (index, forge) in forgeries.into_iter().enumerate() {
        let mut replay = Replay::from_file(&read_fixture(Ruleset::Modern)).unwrap();
        forge(&mut replay);
        assert!(
            matches!(
                verify_file(&replay.to_file()),
                Err(ReplayError::VerificationFailed | ReplayError::InvalidSetting(_))
            ),
            "forgery {index}"
        );
    }
}

#[test]
fn a_three_minute_duel_at_three_pieces_a_second_takes_under_16_kb() {
    let mut simulation = crate::create_lobby(
        downstack_protocol::RoomSettings {
            rules: build_rules_without_attacks(180),
            ..build_settings(Ruleset::Modern, 2, 1)
        },
        &[NetworkProfile::with_round_trip(60); 2],
    );
    for index in 0..2 {
        simulation.send_message(index, ClientMessage::Handling(AiPlayer::HANDLING));
        simulation.send_message(index, ClientMessage::Ready(true));
    }
    // Key timing and hold durations are randomized, like a human's and unlike a bot's.
    let mut players = [1, 2].map(|seed| (AiPlayer::new(5, seed.into()), None::<Key>));
    while simulation.checker.replays.is_empty() {
        let (index, delay_ms) = (simulation.random.next_below(2) as usize, simulation.random.next_below(38));
        simulation.run_for(delay_ms.into());
        let (pilot, held) = &mut players[index];
        if let Some(key) = held.take() {
            simulation.set_key(index, key, false);
        } else if simulation.update_session(index, |session, now| session.can_accept_input(now)) {
            *held = pilot.next_key(simulation.session(index).board().unwrap());
            held.iter().for_each(|&key| simulation.set_key(index, key, true));
        }
    }
    let (bytes, pieces) =
        (simulation.checker.replays[0].len(), [0, 1].map(|seat| simulation.board(seat).stats().pieces));
    println!("{bytes} bytes for {pieces:?} pieces");
    assert!(
        bytes < 16_000 && pieces.iter().all(|&count| count >= 540),
        "{bytes} bytes for {pieces:?} pieces"
    );
}

#[test]
fn any_sequence_of_viewer_commands_shows_the_servers_boards() {
    let file = record_bot_duel(
        Rules { time_limit_seconds: 300, attack_percent: 25, ..Rules::versus(Ruleset::Modern) },
        7,
        [NetworkProfile::with_round_trip(80); 2],
    );
    let mut expected = [Vec::new(), Vec::new()];
    let record_board = |game: &downstack_engine::Game, seat: Seat| {
        let views = &mut expected[usize::from(seat)];
        views.extend(
            (game.board(seat).tick() as usize > views.len()).then(|| BoardView::from_board(game.board(seat))),
        );
    };
    Replay::from_file(&file).unwrap().verify_result(record_board).unwrap();
    let ticks = expected[0].len().min(expected[1].len()) as Tick;
    assert!(ticks > 3 * 3600, "{ticks}");

    let (mut viewer, mut random, mut now) =
        (ReplayViewer::open(&file).unwrap(), Random::new(1.into(), 0), 0.0);
    for _ in 0..3000 {
        viewer.apply_command(match random.next_below(12) {
            0 => ReplayCommand::Seek(random.next_below(ticks)),
            1 => ReplayCommand::NextPiece,
            2 => ReplayCommand::PreviousPiece,
            3 => ReplayCommand::Speed(random.choose_item(&[25, 100, 800])),
            _ => ReplayCommand::Play(true),
        });
        now += f64::from(random.next_below(200));
        let (displayed, tick) = (render_frame(&mut viewer, now), viewer.position().tick);
        if (1..=ticks).contains(&tick) {
            assert_eq!(
                displayed,
                [0, 1].map(|seat| expected[seat][tick as usize - 1].clone()),
                "tick {tick}"
            );
        }
    }
}

#[test]
fn stepping_goes_one_piece_at_a_time_in_both_directions() {
    let mut viewer = ReplayViewer::open(&read_fixture(Ruleset::Modern)).unwrap();
    viewer.apply_command(ReplayCommand::Focus(1));
    let steps = [[ReplayCommand::NextPiece; 3], [ReplayCommand::PreviousPiece; 3]].concat();
    let pieces = steps.into_iter().map(|step| {
        viewer.apply_command(step);
        render_frame(&mut viewer, 0.0)[1].stats.pieces
    });
    assert_eq!(pieces.collect::<Vec<_>>(), [1, 2, 3, 2, 1, 0]);
}

#[test]
fn a_laggy_games_replay_never_shows_garbage_before_the_clear_that_sent_it() {
    let laggy = NetworkProfile {
        up_ms: 350,
        down_ms: 50,
        stall_ms: 2000,
        stall_interval_ms: 15_000,
        ..NetworkProfile::default()
    };
    let mut viewer = ReplayViewer::open(&record_bot_duel(
        Rules::versus(Ruleset::Modern),
        9,
        [NetworkProfile::zero_latency(), laggy],
    ))
    .unwrap();
    let (mut before, mut total_arrived_rows) = (render_frame(&mut viewer, 0.0), 0);
    let mut arrived = [0, 0];
    for tick in 1..viewer.info().ticks {
        viewer.apply_command(ReplayCommand::Seek(tick));
        let displayed = render_frame(&mut viewer, 0.0);
        for seat in 0..2 {
            let count_pending_rows =
                |board: &BoardView| board.garbage.iter().map(|pending| u32::from(pending.rows)).sum::<u32>();
            let rows = count_pending_rows(&displayed[seat]).saturating_sub(count_pending_rows(&before[seat]));
            (arrived[seat], total_arrived_rows) = (arrived[seat] + rows, total_arrived_rows + rows);
            assert!(arrived[seat] <= before[1 - seat].stats.attack, "tick {tick}");
        }
        before = displayed;
    }
    assert!(total_arrived_rows > 10);
}

#[test]
fn practice_continues_from_the_displayed_board_with_the_same_piece_sequence() {
    let mut viewer = ReplayViewer::open(&read_fixture(Ruleset::Modern)).unwrap();
    viewer.apply_command(ReplayCommand::Focus(1));
    viewer.apply_command(ReplayCommand::Seek(700));
    viewer.apply_command(ReplayCommand::Play(false));
    let [_, displayed] = render_frame(&mut viewer, 0.0);
    let mut game = viewer.create_practice_game(Handling::default()).unwrap();
    assert_eq!(BoardView::from_board(game.board(0)), BoardView { target: None, ..displayed.clone() });
    game.apply_input(0, Input::Press(Key::HardDrop)).unwrap();
    assert_eq!(
        (game.board(0).piece().unwrap().piece, *game.board(0).handling()),
        (displayed.previews[0], Handling::default())
    );
}
