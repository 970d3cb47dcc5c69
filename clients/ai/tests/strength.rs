use downstack_ai::{AiPlayer, run_ai_tick};
use downstack_engine::*;

fn create_game(rules: Rules, seed: u64, seat_count: usize) -> Game {
    Game::new(
        rules,
        seed.into(),
        &vec![Entrant { handling: AiPlayer::HANDLING, ..Entrant::default() }; seat_count],
    )
}

fn create_game_without_first_seat_attack(seed: u64) -> Game {
    let mut entrants = [Entrant { handling: AiPlayer::HANDLING, ..Entrant::default() }; 2];
    entrants[0].handicap.attack_percent = 0;
    Game::new(Rules::versus(Ruleset::Modern), seed.into(), &entrants)
}

/// Counts the wins of `level` against `opponent_level` over 20 seeds, alternating seats.
fn count_wins(ruleset: Ruleset, level: u8, opponent_level: u8) -> usize {
    let is_win = |&seed: &u64| {
        let seat = (seed % 2) as usize;
        let mut players = [
            AiPlayer::new(opponent_level, (seed + 100).into()),
            AiPlayer::new(opponent_level, (seed + 100).into()),
        ];
        players[seat] = AiPlayer::new(level, (seed + 200).into());
        let mut game = create_game(Rules::versus(ruleset), seed, 2);
        for _ in 0..30 * 60 * TICKS_PER_SECOND {
            run_ai_tick(&mut game, &mut players, |_, _, _| {});
            if let Some(verdict) = game.compute_verdict() {
                return verdict.winner == Some(seat as Seat);
            }
        }
        panic!("{ruleset:?} seed {seed} did not end in half an hour");
    };
    (0..20).filter(is_win).count()
}

#[test]
fn level_five_beats_level_one_in_every_ruleset() {
    for ruleset in Ruleset::ALL {
        let wins = count_wins(ruleset, 5, 1);
        println!("{ruleset:?}: {wins} of 20");
        assert!(wins >= 16, "{ruleset:?}: {wins} of 20");
    }
}

#[test]
fn a_level_beats_the_one_three_below_in_modern() {
    for level in [4, 6, 8, 10] {
        let wins = count_wins(Ruleset::Modern, level, level - 3);
        println!("level {level}: {wins} of 20");
        assert!(wins >= 16, "level {level}: {wins} of 20");
    }
}

/// Returns the board after `seconds` of solo play, or at its end.
fn run_solo_game(rules: Rules, player: AiPlayer, seed: u64, seconds: Tick) -> Board {
    let (mut game, mut players) = (create_game(rules, seed, 1), [player]);
    (0..seconds * TICKS_PER_SECOND).for_each(|_| run_ai_tick(&mut game, &mut players, |_, _, _| {}));
    game.board(0).clone()
}

fn measure_median_lines(ruleset: Ruleset, level: u8, seconds: Tick) -> u32 {
    let count_lines = |seed: u64| {
        run_solo_game(Rules::versus(ruleset), AiPlayer::new(level, seed.into()), seed, seconds).stats().lines
    };
    let mut lines: Vec<_> = (0..20).map(count_lines).collect();
    lines.sort_unstable();
    println!("{ruleset:?}, level {level}: {lines:?}");
    lines[9]
}

#[test]
fn every_level_plays_faster_than_the_last_and_lasts_a_minute_alone() {
    let count_pieces = |level: u8| {
        let board = run_solo_game(Rules::versus(Ruleset::Modern), AiPlayer::new(level, 4.into()), 3, 60);
        println!("level {level}: {} pieces and {} attack", board.stats().pieces, board.stats().attack);
        assert_eq!(board.end(), None, "level {level}");
        board.stats().pieces
    };
    assert!((1..=10).map(count_pieces).is_sorted_by(|slower, faster| slower < faster));
}

#[test]
fn level_ten_clears_two_hundred_lines_of_classic_from_level_eighteen() {
    assert!(measure_median_lines(Ruleset::Classic, 10, 900) >= 200);
}

#[test]
fn level_eight_clears_rows_in_nightmare() {
    assert!(measure_median_lines(Ruleset::Nightmare, 8, 180) >= 2);
}

#[test]
fn level_ten_plays_for_spins_and_keeps_back_to_back() {
    let (mut game, mut players) =
        (create_game(Rules::versus(Ruleset::Modern), 1, 1), [AiPlayer::new(10, 2.into())]);
    let mut longest_streak = 0;
    for _ in 0..90 * TICKS_PER_SECOND {
        run_ai_tick(&mut game, &mut players, |_, _, _| {});
        longest_streak = longest_streak.max(game.board(0).streak().difficult_count);
    }
    let BoardStats { pieces, spins, attack, .. } = *game.board(0).stats();
    assert!(
        spins * 12 > pieces && attack * 10 > pieces * 6 && longest_streak >= 8,
        "{pieces} {spins} {attack} {longest_streak}"
    );
}

#[test]
fn level_ten_clears_the_garbage_from_level_seven() {
    // Seat 0 has no attack, so it cannot cancel garbage and must clear every row.
    let (mut game, mut players) =
        (create_game_without_first_seat_attack(5), [AiPlayer::new(10, 1.into()), AiPlayer::new(7, 2.into())]);
    (0..90 * TICKS_PER_SECOND).for_each(|_| run_ai_tick(&mut game, &mut players, |_, _, _| {}));
    let board = game.board(0);
    assert!(board.end().is_none() && board.garbage().totals().risen > 60, "{:?}", board.garbage().totals());
}

#[test]
fn level_one_loses_to_a_player_who_only_survives() {
    // Level 3 neither holds nor builds, and here it drops a piece every two seconds and sends nothing.
    let beginner_wins = |&seed: &u64| {
        let mut game = create_game_without_first_seat_attack(seed);
        let mut players = [AiPlayer::new(3, (seed + 1).into()), AiPlayer::new(1, (seed + 2).into())];
        players[0].set_speed_limit(0.5);
        while game.compute_verdict().is_none() {
            run_ai_tick(&mut game, &mut players, |_, _, _| {});
        }
        game.compute_verdict().unwrap().winner == Some(0)
    };
    let wins = (0..20).filter(beginner_wins).count();
    println!("the beginner wins {wins} of 20");
    assert!(wins >= 15, "{wins} of 20");
}

#[test]
fn speed_limit_applies_in_every_low_gravity_ruleset() {
    for ruleset in [Ruleset::Modern, Ruleset::Cascade, Ruleset::Colourful, Ruleset::Arcade] {
        for (limit, expected) in [(0.5, 20..=30), (1.5, 50..=90)] {
            let mut player = AiPlayer::new(10, 1.into());
            player.set_speed_limit(limit);
            let pieces = run_solo_game(Rules::versus(ruleset), player, 1, 60).stats().pieces;
            assert!(expected.contains(&pieces), "{ruleset:?} at {limit} a second: {pieces} in a minute");
        }
    }
}

#[test]
fn zero_effort_lowers_attack_but_not_speed() {
    let [full, none] = [100, 0].map(|percent| {
        let mut player = AiPlayer::new(10, 1.into());
        player.set_effort(percent);
        *run_solo_game(Rules::versus(Ruleset::Modern), player, 1, 90).stats()
    });
    assert!(none.attack < full.attack && none.pieces * 10 >= full.pieces * 9, "{none:?} against {full:?}");
}
