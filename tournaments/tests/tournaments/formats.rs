use std::collections::BTreeSet;

use downstack_tournaments::*;

use crate::harness::*;

#[test]
fn thirty_seven_in_double_elimination_take_72_sets_or_73_with_the_reset() {
    for (has_reset, side, sets) in [(true, 0, 72), (true, 1, 73), (false, 1, 72)] {
        let mut harness = Harness::with_entrants(
            Settings { grand_final_reset: has_reset, ..make_settings(Format::Double) },
            37,
        );
        harness.run_command(Command::Start);
        harness.play_to_end(|scheduled| {
            if scheduled.label.starts_with("Grand") {
                MatchOutcome::Won(side)
            } else {
                pick_better_seed(scheduled)
            }
        });
        let view = harness.build_view();
        assert!(view.sets.iter().map(|set| set.number).eq(1..=sets));
        assert_eq!(view.standings[0].entrant, 1 + u32::from(side));
        let places: Vec<_> = view.standings.iter().map(|row| row.place).take(13).collect();
        assert_eq!(places, [1, 2, 3, 4, 5, 5, 7, 7, 9, 9, 9, 9, 13]);
    }
}

#[test]
fn byes_propagate_through_the_losers_section() {
    let mut harness = Harness::start_new(Format::Double, 7);
    harness.win_set(4);
    harness.win_set(1);
    harness.win_set(2);
    harness.win_set(3);
    harness.win_set(2);
    assert!(harness.list_pairs().contains(&[3, 5]), "5 passed a bye, and meets a loser from the other half");
    for size in 2..=130 {
        let mut harness = Harness::start_new(Format::Double, size);
        harness.play_to_end(pick_better_seed);
        assert_eq!(harness.build_view().sets.len() as u32, 2 * size - 2);
        assert_eq!(harness.list_places()[..2], [(1, 1), (2, 2)]);
    }
}

#[test]
fn nobody_meets_a_past_opponent_in_the_first_four_losers_rounds_of_32() {
    for seed in 0..20 {
        let mut harness = Harness::start_new(Format::Double, 32);
        let random = std::cell::RefCell::new(downstack_engine::Random::new(seed.into(), 0));
        harness.play_to_end(|_| MatchOutcome::Won(random.borrow_mut().next_below(2) as u8));
        let mut seen_pairs = BTreeSet::new();
        for set in harness.build_view().sets {
            let is_new = seen_pairs.insert(BTreeSet::from_iter(set.players));
            assert!(
                is_new || set.section == Section::GrandFinal || set.round > 4,
                "seed {seed}, set {}",
                set.id
            );
        }
    }
}

#[test]
fn standings_are_complete_when_everyone_forfeits() {
    for format in FORMATS {
        for size in 2..=17 {
            let mut harness = Harness::start_new(format, size);
            harness.play_to_end(|_| MatchOutcome::DoubleForfeit);
            assert_eq!(harness.list_places().len() as u32, size);
        }
    }
}

#[test]
fn view_has_slot_placeholders_and_the_critical_set() {
    let mut harness = Harness::start_new(Format::Double, 5);
    let view = harness.build_view();
    assert_eq!(view.sets[1].players, ["P1"]);
    assert_eq!(view.sets[1].slots[1].placeholder.as_deref(), Some("Winner of 1"));
    let dropped_to = harness.find_set(view.sets[0].loser_to.unwrap());
    assert_eq!(dropped_to.slots.map(|slot| slot.placeholder.unwrap()), ["Loser of 3", "Loser of 1"]);
    assert_eq!(view.critical_set, Some(harness.find_scheduled_set(5).set));
    let held = harness.find_scheduled_set(2).set;
    harness.run_command(Command::Hold { set: held, is_held: true });
    assert_eq!(harness.build_view().up_next[0], held);
    assert!(harness.find_scheduled_set(2).is_held);
}

#[test]
fn set_lengths_count_back_from_the_final_and_skip_started_sets() {
    let mut harness = Harness::start_new(Format::Single, 8);
    harness.win_game(1);
    let settings =
        Settings { first_to: 1, last_rounds_first_to: vec![5, 3], ..make_settings(Format::Single) };
    harness.run_command(Command::ChangeSettings { settings: settings.clone() });
    assert!(harness.build_view().sets.iter().map(|set| set.first_to).eq([2, 1, 1, 1, 3, 3, 5]));
    let error = harness
        .expect_error(Command::ChangeSettings { settings: Settings { format: Format::Swiss, ..settings } });
    assert_eq!(error.field.as_deref(), Some("format"));
}

#[test]
fn round_robin_set_is_scheduled_once_both_players_are_free() {
    let mut harness = Harness::start_new(Format::RoundRobin, 6);
    assert_eq!(harness.list_pairs(), [[1, 6], [2, 5], [3, 4]]);
    harness.win_set(1);
    harness.win_set(2);
    assert_eq!(harness.list_pairs(), [[3, 4], [1, 5], [6, 2]]);
}

#[test]
fn round_robin_tie_is_broken_by_head_to_head_result() {
    let mut harness = Harness::start_new(Format::RoundRobin, 4);
    let beats = [[2, 1], [1, 3], [1, 4], [2, 3], [4, 2], [3, 4]];
    harness.play_to_end(|scheduled| MatchOutcome::Won(u8::from(!beats.contains(&get_players(scheduled)))));
    assert_eq!(harness.list_places(), [(1, 2), (2, 1), (3, 3), (4, 4)]);
}

#[test]
fn swiss_pairs_equal_points_and_breaks_ties_by_opponents() {
    let mut harness = Harness::start_new(Format::Swiss, 4);
    harness.win_set(1);
    harness.win_set(3);
    assert_eq!(harness.list_pairs(), [[1, 3], [2, 4]]);
    harness.win_game(3);
    harness.win_set(1);
    harness.win_set(2);
    assert_eq!(
        downstack_tournaments::format_standings_csv(&harness.tournament.build_view()),
        "place,name,seed,wins,losses,points,buchholz,sonneborn_berger,game_difference\n\
         1,P1,1,2,0,2,1,1,3\n2,P3,3,1,1,1,3,1,1\n3,P2,2,1,1,1,1,0,0\n4,P4,4,0,2,0,3,0,-4\n"
    );
}

#[test]
fn nobody_gets_a_second_swiss_bye_and_rejoining_earns_nothing() {
    let mut harness =
        Harness::with_entrants(Settings { swiss_rounds: Some(5), ..make_settings(Format::Swiss) }, 9);
    harness.run_command(Command::Start);
    harness.run_command(Command::Withdraw { entrant: 9 });
    harness.play_round(pick_better_seed);
    harness.run_command(Command::Rejoin { entrant: 9 });
    harness.play_to_end(|scheduled| {
        if get_players(scheduled)[0] == 9 { MatchOutcome::Won(1) } else { pick_better_seed(scheduled) }
    });
    let view = harness.build_view();
    let byes: Vec<_> = view.standings.iter().map(|row| row.points - row.wins).collect();
    assert_eq!((byes.iter().sum::<u32>(), byes.iter().max()), (4, Some(&1)));
    let rejoined = view.standings.iter().find(|row| row.entrant == 9).unwrap();
    assert_eq!((rejoined.points, rejoined.losses), (1, 3));
}

#[test]
fn a_long_swiss_plays_every_round_without_a_rematch() {
    for size in [40, 41] {
        let mut harness =
            Harness::with_entrants(Settings { swiss_rounds: Some(19), ..make_settings(Format::Swiss) }, size);
        harness.run_command(Command::Start);
        harness.play_to_end(pick_better_seed);
        let pairings = harness.build_view().sets.into_iter().map(|set| BTreeSet::from_iter(set.players));
        assert_eq!(pairings.collect::<BTreeSet<_>>().len(), 19 * 20);
    }
}
