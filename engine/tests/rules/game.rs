use downstack_engine::*;

pub fn create_game(rules: Rules, seats: usize) -> Game {
    Game::new(rules, 9.into(), &vec![Entrant::default(); seats])
}

pub fn tap_key(game: &mut Game, seat: Seat, key: Key) {
    game.apply_input(seat, Input::Press(key)).unwrap();
    game.apply_input(seat, Input::Release(key)).unwrap();
}

pub fn run_ticks(game: &mut Game, seat: Seat, ticks: Tick) {
    (0..ticks).for_each(|_| game.finish_tick(seat));
}

/// Hard-drops pieces within one tick until the board at `seat` ends.
pub fn force_top_out(game: &mut Game, seat: Seat) {
    while game.board(seat).end().is_none() {
        tap_key(game, seat, Key::HardDrop);
    }
}

fn get_winner(game: &Game) -> Option<Option<Seat>> {
    game.compute_verdict().map(|verdict| verdict.winner)
}

#[test]
fn top_outs_on_one_tick_are_a_draw_whichever_is_reported_first() {
    for order in [[0, 1], [1, 0]] {
        let mut game = create_game(Rules::versus(Ruleset::Modern), 2);
        order.into_iter().for_each(|seat| run_ticks(&mut game, seat, 50));
        force_top_out(&mut game, order[0]);
        assert_eq!(get_winner(&game), None, "the other board has not finished tick 50");
        force_top_out(&mut game, order[1]);
        assert_eq!(game.compute_verdict(), Some(Verdict { winner: None, places: vec![1, 1] }));
    }
}

#[test]
fn the_later_top_out_tick_wins_regardless_of_step_order() {
    let mut game = create_game(Rules::versus(Ruleset::Modern), 2);
    run_ticks(&mut game, 0, 50);
    force_top_out(&mut game, 0);
    run_ticks(&mut game, 1, 49);
    force_top_out(&mut game, 1);
    assert_eq!(get_winner(&game), Some(Some(0)));
}

#[test]
fn places_follow_the_ticks_of_the_top_outs() {
    let mut game = create_game(Rules::versus(Ruleset::Modern), 3);
    for (seat, ticks) in [(0, 20), (2, 10)] {
        run_ticks(&mut game, seat, ticks);
        force_top_out(&mut game, seat);
    }
    run_ticks(&mut game, 1, 21);
    assert_eq!(game.compute_verdict(), Some(Verdict { winner: Some(1), places: vec![2, 1, 3] }));
}

#[test]
fn after_a_top_out_in_a_score_duel_the_other_must_strictly_pass_that_score() {
    let mut game = create_game(Rules { hard_drop: true, ..Rules::versus(Ruleset::Classic) }, 2);
    let drop_piece = |game: &mut Game, seat| {
        tap_key(game, seat, Key::HardDrop);
        run_ticks(game, seat, 20);
    };
    while game.board(0).end().is_none() {
        drop_piece(&mut game, 0);
    }
    let mut tied = game.clone();
    while tied.board(1).end().is_none() {
        assert_eq!(get_winner(&tied), None);
        drop_piece(&mut tied, 1);
    }
    assert_eq!(get_winner(&tied), Some(None), "equal scores are a draw");

    for key in [Key::Left, Key::Right].into_iter().cycle() {
        if game.compute_verdict().is_some() {
            break;
        }
        for _ in 0..3 {
            tap_key(&mut game, 1, key);
            run_ticks(&mut game, 1, 1);
        }
        drop_piece(&mut game, 1);
    }
    assert_eq!(get_winner(&game), Some(Some(1)));
    assert!(game.board(1).end().is_none(), "the game ends as soon as the score is passed");
}

#[test]
fn a_time_limit_is_a_tick_on_each_boards_own_clock() {
    let mut game = create_game(Rules { time_limit_seconds: 1, ..Rules::versus(Ruleset::Modern) }, 2);
    run_ticks(&mut game, 0, 100);
    assert_eq!(game.board(0).end(), Some(BoardEnd { tick: 59, cause: EndCause::TimeUp }));
    run_ticks(&mut game, 1, 59);
    tap_key(&mut game, 1, Key::HardDrop);
    assert_eq!(get_winner(&game), None);
    run_ticks(&mut game, 1, 1);
    assert_eq!(get_winner(&game), Some(Some(1)), "the higher score breaks the tie");
}

#[test]
fn remote_event_is_not_ready_until_the_tick_after_it_was_sent() {
    let mut stream = create_game(Rules::versus(Ruleset::Modern), 2).stream(0).clone();
    stream.inbox.push_back(RemoteEvent {
        sent_tick: 0,
        kind: RemoteEventKind::Attack { from: 1, rows: 2, holes: 8, received_rows: 0 },
    });
    let events = &mut Vec::new();
    assert_eq!(stream.apply_input(Input::ApplyRemoteEvent, events), Err(NoRemoteEventError(0)));
    stream.board.finish_tick(events);
    stream.apply_input(Input::ApplyRemoteEvent, events).unwrap();
    (0..20).for_each(|_| stream.board.finish_tick(events));
    stream.board.press_key(Key::HardDrop, events);
    assert!(stream.board.field().to_rows().ends_with(&["###.######".into(), "###.######".into()]));
}

#[test]
fn two_boards_cancel_the_same_rows_however_their_attacks_cross() {
    for seed in 0..500 {
        let mut random = Random::new(seed.into(), 0);
        let mut sides = [Garbage::new(2), Garbage::new(2)];
        let mut in_flight = [std::collections::VecDeque::new(), std::collections::VecDeque::new()];
        for turn in 0..200 {
            let (local_side, is_draining) = (random.next_below(2) as usize, turn >= 60);
            if !is_draining && random.next_below(2) == 0 {
                let rows = sides[local_side].cancel_rows(1 + random.next_below(6) as u16);
                in_flight[1 - local_side]
                    .push_back((rows, sides[local_side].record_sent_rows(1 - local_side as Seat, rows)));
            } else if let Some((rows, received_rows)) = in_flight[local_side].pop_front() {
                sides[local_side].receive_attack(
                    1 - local_side as Seat,
                    Some(received_rows),
                    PendingGarbage { rows, holes: 1, ready_tick: 0 },
                );
            }
        }
        assert!(in_flight.iter().all(|queue| queue.is_empty()));
        assert_eq!(sides[0].peers()[1].crossed, sides[1].peers()[0].crossed, "seed {seed}");
    }
}

#[test]
fn a_handicap_changes_only_its_own_board() {
    let handicap = Handicap { gravity_percent: 200, start_level: Some(3), attack_percent: 50 };
    let entrants = [Entrant::default(), Entrant { handicap, ..Entrant::default() }];
    let mut game = Game::new(Rules::versus(Ruleset::Arcade), 1.into(), &entrants);
    (0..2).for_each(|seat| run_ticks(&mut game, seat, 36));
    assert_eq!([0, 1].map(|seat| game.board(seat).piece().unwrap().y), [18, 15]);
    assert_eq!([0, 1].map(|seat| game.board(seat).rules().attack_percent), [100, 50]);
}

#[test]
fn stepping_a_board_does_not_allocate() {
    for ruleset in Ruleset::ALL {
        let mut game = create_game(Rules::solo(ruleset, SoloMode::Marathon), 1);
        let mut random = Random::new(1.into(), 0);
        let allocations = allocation_counter::measure(|| {
            while game.board(0).end().is_none() {
                tap_key(&mut game, 0, random.choose_item(&Key::ALL));
                run_ticks(&mut game, 0, 3);
            }
        });
        assert_eq!(allocations.count_total, 0, "{ruleset:?}");
    }
}
