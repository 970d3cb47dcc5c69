use downstack_protocol::ErrorCode;
use downstack_tournaments::*;

use crate::harness::*;

fn get_seed_order(harness: &Harness) -> Vec<EntrantId> {
    harness.build_view().entrants.iter().map(|entrant| entrant.id).collect()
}

#[test]
fn check_in_excludes_absent_entrants_but_not_bots() {
    let mut harness = Harness::with_entrants(make_settings(Format::Single), 3);
    harness.run_command(Command::AddEntrants {
        entrants: vec![NewEntrant { name: "Bot".into(), seed: None, bot: Some(3) }],
    });
    harness.run_command(Command::OpenCheckIn);
    assert_eq!(harness.expect_error(Command::Start).message, "At least two entrants must check in.");
    harness.run_command(Command::CheckIn { entrant: 1, is_checked_in: true });
    harness.run_command(Command::CheckIn { entrant: 3, is_checked_in: true });
    assert_eq!(harness.run_command(Command::Start).effects, ["P2 has not checked in and is left out."]);
    assert_eq!(harness.list_pairs(), [[3, 4]]);
    harness.run_command(Command::Rejoin { entrant: 2 });
    assert_eq!(harness.list_pairs(), [[1, 2], [3, 4]]);
}

#[test]
fn late_entry_is_allowed_only_if_it_voids_no_result() {
    let mut harness = Harness::start_new(Format::Double, 6);
    harness.win_set(3);
    harness.win_game(2);
    assert!(harness.expect_error(make_add_command(["Late", "Later"])).message.contains("no bye left"));
    harness.run_command(make_add_command(["Late"]));
    assert_eq!(get_players(&harness.find_scheduled_set(7)), [1, 7]);

    let mut harness = Harness::start_new(Format::RoundRobin, 3);
    harness.run_command(make_add_command(["Late"]));
    assert_eq!(harness.build_view().sets.len(), 6);
    assert!(harness.expect_error(make_add_command(["Later"])).message.contains("no bye"));

    let mut harness = Harness::start_new(Format::Swiss, 3);
    harness.run_command(make_add_command(["Late"]));
    harness.play_round(pick_better_seed);
    assert_eq!(get_players(&harness.find_scheduled_set(4)), [2, 4]);
    assert!(harness.expect_error(make_add_command(["Later"])).message.contains("last round"));
}

#[test]
fn seeds_come_from_ratings_a_manual_order_or_the_best_qualifier_result() {
    let mut harness = Harness::with_entrants(make_settings(Format::Single), 4);
    harness.apply_match_event(MatchEvent::Ratings(vec![(2, -5), (3, 1500)]));
    assert_eq!(get_seed_order(&harness), [3, 2, 1, 4]);
    harness.run_command(Command::Seed { order: vec![4] });
    assert_eq!(get_seed_order(&harness), [4, 3, 2, 1]);
    let make_qualifier_result = |entrant, rank_score: i64| MatchEvent::Qualified {
        entrant,
        rank_score,
        text: rank_score.to_string(),
        game: "q".into(),
    };
    assert_eq!(harness.tournament.decide_match_event(make_qualifier_result(1, 1)), []);
    harness.run_command(Command::OpenQualifier { closes_at: 60 });
    for (entrant, rank_score) in [(1, 9), (2, 5), (1, 2)] {
        harness.apply_match_event(make_qualifier_result(entrant, rank_score));
    }
    harness.run_command(Command::Start);
    assert_eq!(get_seed_order(&harness), [1, 2, 4, 3]);
}

#[test]
fn claims_are_one_to_one() {
    let mut harness = Harness::with_entrants(Settings { sign_up: true, ..make_settings(Format::Single) }, 2);
    harness.claim_entrant(1, 10);
    assert!(
        harness.tournament.decide_claim(2, 10).is_err() && harness.tournament.decide_claim(1, 11).is_err()
    );
    assert!(harness.try_command(10, Command::SignUp).is_err());
    harness.run_command(Command::Unclaim { entrant: 1 });
    harness.claim_entrant(1, 11);
    harness.try_command(10, Command::SignUp).unwrap();
    assert_eq!([10, 11].map(|player| harness.tournament.find_entrant_by_player(player)), [Some(3), Some(1)]);
}

#[test]
fn entrant_count_above_the_limit_is_rejected() {
    for (format, max_count) in [(Format::Swiss, ENTRANTS_MAX), (Format::RoundRobin, ROUND_ROBIN_ENTRANTS_MAX)]
    {
        let error = Harness::with_entrants(make_settings(format), max_count as u32)
            .expect_error(make_add_command(["One more"]));
        assert_eq!(error.code, ErrorCode::TooLarge);
        assert!(error.message.contains(&max_count.to_string()));
    }
}

#[test]
fn removing_an_entrant_releases_its_claim() {
    let mut harness = Harness::with_entrants(make_settings(Format::Single), 2);
    harness.claim_entrant(1, 10);
    harness.run_command(Command::Remove { entrant: 1 });
    assert_eq!(harness.tournament.find_entrant_by_player(10), None);
    harness.claim_entrant(2, 10);
    assert_eq!(harness.tournament.find_entrant_by_player(10), Some(2));
}
