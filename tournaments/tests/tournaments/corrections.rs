use downstack_tournaments::*;

use crate::harness::*;

#[test]
fn changing_a_winner_voids_only_what_depends_on_it_and_can_be_undone() {
    let mut harness = Harness::start_new(Format::Double, 8);
    let [corrected_set, _, unrelated, _] = [1, 4, 2, 3].map(|entrant| harness.win_set(entrant));
    let finished = harness.win_set(1);
    let live_game = harness.win_game(5);
    let (live, other_room) = (harness.find_scheduled_set(5), harness.find_scheduled_set(2));
    let before = harness.build_view();

    let decision = harness.run_command(Command::SetResult { set: corrected_set, winner: 8, wins: None });
    for effect in [
        "Set 5 (P1 v P4) depends on this. Its result is voided.",
        "Set 7 (P8 v P5) depends on this. It is stopped, and its games are voided.",
        "P8 replaces P1 in set 5.",
    ] {
        assert!(decision.effects.contains(&effect.into()), "{:?}", decision.effects);
    }
    assert_eq!(decision.voided_games.len(), 3);
    assert!(decision.voided_games.contains(&live_game));
    assert_eq!(harness.find_set(finished).players, ["P8", "P4"]);
    assert_eq!(harness.find_set(unrelated).winner.as_deref(), Some("P2"));
    assert_eq!(harness.find_scheduled_set(2), other_room);
    assert_eq!(harness.build_view().log.last().unwrap().summary, "Gave set 1 (P1 v P8) to P8");
    harness.finish_set(&live, MatchOutcome::Won(0));
    assert_eq!(harness.find_set(live.set).status, SetStatus::Ready, "the old room no longer counts");

    assert_eq!(harness.run_command(Command::Undo).restored_games, decision.voided_games);
    assert_eq!(harness.build_view().standings, before.standings);
    assert_eq!(harness.find_scheduled_set(5).sides, live.sides);
    assert_eq!(harness.expect_error(Command::Undo).message, "There is no correction to undo.");
}

#[test]
fn double_forfeit_propagates_a_bye() {
    let mut harness = Harness::start_new(Format::Double, 4);
    harness.finish_set(&harness.find_scheduled_set(1), MatchOutcome::DoubleForfeit);
    harness.win_set(2);
    assert_eq!(
        (harness.find_scheduled_set(2).label.as_str(), harness.list_pairs()),
        ("Grand final", vec![[2, 3]])
    );
    harness.win_set(2);
    assert_eq!(harness.list_places(), [(1, 2), (2, 3), (3, 1), (3, 4)]);
}

#[test]
fn disqualification_applies_to_both_bracket_sections_and_can_be_undone() {
    for reverting_command in [Command::Undo, Command::Reinstate { entrant: 1 }] {
        let mut harness = Harness::start_new(Format::Double, 4);
        harness.win_game(1);
        harness.run_command(Command::Disqualify { entrant: 1 });
        let unrelated = harness.win_set(2);
        let sets = harness.build_view().sets;
        assert_eq!(sets.iter().filter(|set| set.ending == Some(Ending::Walkover)).count(), 2);
        assert_eq!((harness.list_pairs(), harness.list_places()[3]), (vec![[4, 2]], (4, 1)));

        harness.run_command(reverting_command);
        assert_eq!((harness.list_pairs(), harness.find_scheduled_set(1).sides[0].wins), (vec![[1, 4]], 1));
        assert_eq!(harness.find_set(unrelated).winner.as_deref(), Some("P2"));
    }
}

#[test]
fn swapping_two_who_have_not_played_keeps_finished_results() {
    let mut harness = Harness::start_new(Format::Single, 7);
    let finished = harness.win_set(4);
    harness.run_command(Command::Swap { first: 1, second: 7 });
    assert_eq!(harness.find_set(finished).winner.as_deref(), Some("P4"));
    assert_eq!(harness.list_pairs(), [[2, 1], [3, 6], [7, 4]]);
    assert!(
        harness
            .expect_error(Command::Swap { first: 4, second: 2 })
            .message
            .starts_with("P4 has already played")
    );
}

#[test]
fn replaying_the_deciding_game_reopens_the_set_from_the_score_before_it() {
    let mut harness = Harness::start_new(Format::Single, 2);
    let set = harness.find_scheduled_set(1).set;
    let [_, _, deciding] = [1, 2, 1].map(|entrant| harness.win_game(entrant));
    assert_eq!(harness.tournament.status(), Status::Finished);
    assert_eq!(
        harness.run_command(Command::ReplayGame { set, game: Some(deciding.clone()) }).voided_games,
        [deciding]
    );
    assert_eq!(harness.find_scheduled_set(1).sides.map(|side| side.wins), [1, 1]);
    assert!(harness.expect_error(Command::SetScore { set, wins: [2, 0] }).message.contains("below 2"));
    harness.run_command(Command::SetScore { set, wins: [0, 1] });
    harness.win_game(2);
    assert_eq!(harness.list_places(), [(1, 2), (2, 1)]);
}

#[test]
fn a_restart_keeps_finished_games_and_ignores_the_old_room() {
    let mut harness = Harness::start_new(Format::Single, 2);
    let old = harness.find_scheduled_set(1);
    let game = harness.win_game(1);
    let duplicate = MatchEvent::Game { set: old.set, attempt: old.attempt, game, winner: Some(0) };
    assert_eq!(harness.tournament.decide_match_event(duplicate), []);
    assert_eq!(harness.find_set(old.set).status, SetStatus::Playing);
    harness.apply_match_event(MatchEvent::Restarted);
    harness.report_game(&old, Some(0));
    let set = harness.find_set(old.set);
    assert_eq!((set.status, set.slots[0].wins, set.attempt), (SetStatus::Ready, 1, old.attempt + 1));
}

#[test]
fn a_swiss_correction_pairs_the_next_round_again_only_until_it_begins() {
    let mut harness = Harness::start_new(Format::Swiss, 4);
    let [set, _] = [1, 2].map(|entrant| harness.win_set(entrant));
    harness.run_command(Command::SetResult { set, winner: 4, wins: None });
    assert_eq!(harness.list_pairs(), [[2, 4], [1, 3]]);
    harness.win_game(2);
    harness.run_command(Command::Undo);
    assert_eq!(harness.list_pairs(), [[2, 4], [1, 3]]);
    assert_eq!(harness.find_set(set).winner.as_deref(), Some("P1"));
}

#[test]
fn an_undo_keeps_a_later_set_that_has_the_same_players_either_way() {
    let mut harness = Harness::start_new(Format::Single, 8);
    let [_, set, ..] = [1, 4, 2, 3, 1, 2].map(|entrant| harness.win_set(entrant));
    harness.run_command(Command::DoubleForfeit { set });
    harness.win_set(2);
    assert!(harness.run_command(Command::Undo).voided_games.is_empty());
    assert_eq!(harness.list_places()[..3], [(1, 2), (2, 1), (3, 3)]);
}

#[test]
fn a_paused_or_stalled_set_keeps_its_room() {
    let mut harness = Harness::start_new(Format::Single, 2);
    let scheduled = harness.find_scheduled_set(1);
    harness.run_command(Command::Pause { set: scheduled.set, is_paused: true });
    harness.finish_set(&scheduled, MatchOutcome::RefereeCall);
    assert_eq!(
        harness.find_scheduled_set(1),
        ScheduledSet { is_paused: true, needs_referee: true, ..scheduled.clone() }
    );
    harness.run_command(Command::Pause { set: scheduled.set, is_paused: false });
    harness.run_command(Command::ReplayGame { set: scheduled.set, game: None });
    assert_eq!(harness.find_scheduled_set(1), ScheduledSet { attempt: scheduled.attempt + 1, ..scheduled });
}
