use std::collections::BTreeMap;

use downstack_ai::movegen::{Move, Movement, Stack, perft};
use downstack_ai::{Placement, Reach, RouteFollower, RouteLimits, RouteStep, find_placements};
use downstack_engine::*;
use serde_json::Value;

#[test]
fn perft_matches_the_reference_counts() {
    let vectors: Value = serde_json::from_str(include_str!("vectors/perft.json")).unwrap();
    let mut checked_count = 0;
    for case in vectors["by_depth"].as_array().unwrap() {
        let parse_shape = |letter| Shape::SRS[Shape::LETTERS.find(letter).unwrap()];
        let queue: Vec<_> = case["queue"].as_str().unwrap().chars().map(parse_shape).collect();
        for (depth, nodes) in (1..=5).zip(case["nodes_by_depth"].as_array().unwrap()) {
            assert_eq!(perft(&queue[..depth]), *nodes, "{} to depth {depth}", case["queue"]);
            checked_count += 1;
        }
    }
    assert_eq!(checked_count, 40);
}

/// Generates randomly filled cells, with many overhangs, up to a random height below the spawn row.
fn generate_random_field(random: &mut Random) -> Field {
    let (mut field, height, percent) = (Field::new(10), random.next_below(21), 25 + random.next_below(45));
    for (x, y) in (0..10).flat_map(|x| (0..height as i8).map(move |y| (x, y))) {
        field.set(x, y, (random.next_below(100) < percent).then_some(Colour::Grey));
    }
    field.collapse_rows(field.find_full_rows());
    field
}

/// Maps each set of cells in `found` to its best spin.
fn index_best_spin_by_cells(found: impl IntoIterator<Item = Placement>) -> BTreeMap<Vec<(i8, i8)>, u8> {
    let mut best = BTreeMap::new();
    for Placement { placed, spin } in found {
        let mut cells: Vec<_> = placed.cells().collect();
        cells.sort_unstable();
        best.entry(cells).and_modify(|best: &mut u8| *best = (*best).max(spin as u8)).or_insert(spin as u8);
    }
    best
}

#[test]
fn flood_fill_matches_key_search_in_placements_and_spins() {
    let mut spins = 0;
    for seed in 0..1500 {
        let mut random = Random::new(seed.into(), 0);
        let (field, kicks) =
            (generate_random_field(&mut random), random.choose_item(&[Kicks::Srs, Kicks::SrsPlus]));
        let (rules, reach) = (
            Rules { kicks, ..Rules::versus(Ruleset::Modern) },
            random.choose_item(&[Reach::Tucks, Reach::Anywhere]),
        );
        let movement =
            Movement { kicks, start: (4, 19), stops_mid_fall: reach == Reach::Anywhere, detects_spins: true };
        for shape in Shape::SRS {
            let start = Some(Piece::new(shape).place_at(4, 19)).filter(|&start| field.can_place(start));
            let by_keys = index_best_spin_by_cells(
                start
                    .into_iter()
                    .flat_map(|start| find_placements(&rules, &field, start, RouteLimits::instant(reach))),
            );
            let mut flooded = Vec::new();
            movement.for_each_move(&Stack::from_field(&field), shape, |found| flooded.push(found.into()));
            assert_eq!(flooded.len(), by_keys.len(), "seed {seed}, {shape:?}");
            assert_eq!(index_best_spin_by_cells(flooded), by_keys, "seed {seed}, {shape:?}");
            spins += by_keys.values().filter(|&&spin| spin > 0).count();
        }
    }
    assert!(spins > 500, "only {spins} spins were compared");
}

#[test]
fn a_stack_clears_rows_as_the_engines_field_does() {
    let mut field =
        Field::from_rows(10, &["#.#.......", "#########.", "####.####.", "#########.", "#########."])
            .unwrap();
    let (mut stack, upright) =
        (Stack::from_field(&field), Move { shape: Shape::I, rotation: 1, x: 9, y: 2, spin: Spin::None });
    field.place_piece(Placement::from(upright).placed);
    field.collapse_rows(field.find_full_rows());
    assert_eq!((stack.place_piece(upright), stack), (3, Stack::from_field(&field)));
}

#[test]
fn route_follower_reaches_every_placement_including_mid_fall_moves() {
    let (mut waits, rules) = (0, Rules::versus(Ruleset::Modern));
    for seed in 0..14 {
        let mut random = Random::new(seed.into(), 0);
        let entrant = Entrant { handling: downstack_ai::AiPlayer::HANDLING, ..Entrant::default() };
        let mut game = Game::new(rules, seed.into(), &[entrant]);
        while game.board(0).field().height() < 12 {
            let keys = [Key::Left, Key::Right, Key::Clockwise];
            let (key, times) = (random.choose_item(&keys), random.next_below(5));
            std::iter::repeat_n(key, times as usize)
                .chain([Key::HardDrop])
                .for_each(|key| _ = tap_key(&mut game, key));
        }
        let (board, limits) = (game.board(0), RouteLimits::instant(Reach::Anywhere));
        for goal in find_placements(&rules, board.field(), board.piece().unwrap(), limits) {
            let (mut game, mut route_follower) = (game.clone(), RouteFollower::new(goal));
            let locked = loop {
                match route_follower
                    .find_next_step(game.board(0), limits)
                    .unwrap_or_else(|| panic!("seed {seed}: no route to {goal:?}"))
                {
                    RouteStep::Wait => waits += 1,
                    RouteStep::Tap(Key::HardDrop) => break tap_key(&mut game, Key::HardDrop),
                    RouteStep::Tap(key) => _ = tap_key(&mut game, key),
                }
                game.finish_tick(0);
            };
            let spin = locked
                .iter()
                .find_map(|event| if let Event::Cleared(clear) = event { Some(clear.spin) } else { None });
            assert!(
                matches!(locked[0], Event::Locked { placed, .. } if placed == goal.placed),
                "seed {seed}"
            );
            assert_eq!(spin.unwrap_or_default(), goal.spin, "seed {seed}");
        }
    }
    assert!(waits > 0, "no placement needed a wait");
}

fn tap_key(game: &mut Game, key: Key) -> Vec<Event> {
    game.apply_input(0, Input::Press(key)).unwrap();
    let events = game.events().to_vec();
    game.apply_input(0, Input::Release(key)).unwrap();
    events
}
