//! Teams, targeting and knock-outs.

use downstack_engine::*;

use crate::game::{create_game, force_top_out, run_ticks, tap_key};

fn apply_inbox_and_get_target(game: &mut Game, seat: Seat) -> Option<Seat> {
    run_ticks(game, seat, 1);
    while game.apply_input(seat, Input::ApplyRemoteEvent).is_ok() {}
    game.board(seat).target()
}

#[test]
fn team_survives_until_its_last_board_ends_and_shares_one_place() {
    let mut game = Game::with_teams(
        Rules::versus(Ruleset::Modern),
        9.into(),
        &[Entrant::default(); 4],
        vec![0, 0, 1, 1],
    );
    assert_eq!(
        game.seats().map(|seat| game.board(seat).target()).collect::<Vec<_>>(),
        [2, 2, 0, 0].map(Some)
    );
    for seat in [0, 2] {
        force_top_out(&mut game, seat);
    }
    assert_eq!([1, 3].map(|seat| apply_inbox_and_get_target(&mut game, seat)), [Some(3), Some(1)]);
    assert_eq!(game.compute_verdict(), None);
    force_top_out(&mut game, 3);
    run_ticks(&mut game, 1, 1);
    assert_eq!(game.compute_verdict(), Some(Verdict { winner: Some(0), places: vec![1, 1, 2, 2] }));
}

#[test]
fn where_the_score_decides_teammates_scores_add_up() {
    let rules =
        Rules { hard_drop: true, casual: true, time_limit_seconds: 2, ..Rules::versus(Ruleset::Classic) };
    let mut game = Game::with_teams(rules, 9.into(), &[Entrant::default(); 3], vec![0, 1, 1]);
    for seat in game.seats() {
        game.apply_input(seat, Input::Press(Key::HardDrop)).unwrap();
        run_ticks(&mut game, seat, 120);
    }
    let scores: Vec<u32> = game.seats().map(|seat| game.board(seat).stats().score).collect();
    assert!(scores[0] > 0 && scores == [scores[0]; 3], "{scores:?}");
    assert_eq!(game.compute_verdict(), Some(Verdict { winner: Some(1), places: vec![2, 1, 1] }));
}

#[test]
fn targeting_selects_an_attacker_or_the_highest_stack() {
    let mut game = create_game(Rules::versus(Ruleset::Modern), 6);
    game.set_targeting(0, Targeting::Attackers);
    assert_eq!(apply_inbox_and_get_target(&mut game, 0), Some(5));

    tap_key(&mut game, 3, Key::HardDrop);
    game.set_targeting(0, Targeting::NearestToLosing);
    assert_eq!(apply_inbox_and_get_target(&mut game, 0), Some(3));
    for seat in [2, 2, 2, 0] {
        tap_key(&mut game, seat, Key::HardDrop);
    }
    assert_eq!(apply_inbox_and_get_target(&mut game, 0), Some(2));
}

#[test]
fn top_out_without_an_attack_has_no_knockout_attacker() {
    let mut game = create_game(Rules::versus(Ruleset::Modern), 3);
    force_top_out(&mut game, 1);
    assert_eq!(game.find_knockout_attacker(1), None);
}
