use downstack_protocol::ErrorCode;
use downstack_tournaments::*;

use crate::harness::*;

const REFEREE: PlayerId = 900_002;
const CASTER: PlayerId = 900_003;
const OWNER: PlayerId = 900_004;
const OTHER_ENTRANT: PlayerId = 900_005;
const UNRELATED_PLAYER: PlayerId = 900_006;
const EVERYONE: [PlayerId; 6] = [ORGANISER, REFEREE, CASTER, OWNER, OTHER_ENTRANT, UNRELATED_PLAYER];

fn create_staffed_harness() -> Harness {
    let mut harness = Harness::with_entrants(make_settings(Format::Double), 4);
    for (player, role) in [(REFEREE, Role::Referee), (CASTER, Role::Caster)] {
        harness.apply_events(harness.tournament.decide_join_staff(player, "Helper", role).unwrap());
    }
    harness.claim_entrant(1, OWNER);
    harness.claim_entrant(2, OTHER_ENTRANT);
    harness
}

#[test]
fn each_command_requires_its_role_and_staff_actions_are_logged() {
    use Command::*;
    let (organiser, referees, casters) = (&EVERYONE[..1], &EVERYONE[..2], &EVERYONE[..3]);
    let owner_and_referees = &[ORGANISER, REFEREE, OWNER][..];
    let script = [
        (ChangeSettings { settings: make_settings(Format::Double) }, organiser),
        (make_add_command(["Fifth"]), organiser),
        (Rename { entrant: 1, name: "First".into() }, organiser),
        (Remove { entrant: 5 }, organiser),
        (OpenQualifier { closes_at: 1 }, organiser),
        (Swap { first: 3, second: 4 }, organiser),
        (Seed { order: vec![1, 2, 3] }, organiser),
        (Withdraw { entrant: 1 }, owner_and_referees),
        (Rejoin { entrant: 1 }, owner_and_referees),
        (OpenCheckIn, organiser),
        (CheckIn { entrant: 1, is_checked_in: true }, owner_and_referees),
        (CheckIn { entrant: 3, is_checked_in: true }, referees),
        (Start, organiser),
        (Swap { first: 1, second: 3 }, referees),
        (Feature { sets: vec![1] }, casters),
        (Hold { set: 1, is_held: true }, casters),
        (Pause { set: 1, is_paused: true }, referees),
        (SetScore { set: 1, wins: [1, 0] }, referees),
        (ReplayGame { set: 1, game: None }, referees),
        (DoubleForfeit { set: 1 }, referees),
        (SetResult { set: 1, winner: 3, wins: Some([2, 1]) }, referees),
        (Disqualify { entrant: 1 }, referees),
        (Reinstate { entrant: 1 }, referees),
        (Undo, referees),
        (Cancel { is_cancelled: true }, organiser),
        (Cancel { is_cancelled: false }, organiser),
        (Unclaim { entrant: 1 }, organiser),
        (RevokeRole { player: REFEREE }, organiser),
        (Undo, organiser),
    ];
    let mut harness = create_staffed_harness();
    for (command, allowed) in script {
        for id in EVERYONE {
            let error = harness
                .tournament
                .decide_command(&make_actor(id), command.clone())
                .err()
                .map(|error| error.code);
            assert_eq!(error, (!allowed.contains(&id)).then_some(ErrorCode::NotAllowed), "{id}: {command:?}");
        }
        assert!(harness.tournament.decide_command(&Actor::Server, command.clone()).is_ok());
        let summary = harness.run_command(command).summary;
        assert_eq!(harness.build_view().log.last(), Some(&LogLine { actor_name: "Olive".into(), summary }));
    }
}

#[test]
fn nobody_signs_up_unless_sign_up_is_on() {
    let mut harness = create_staffed_harness();
    for id in EVERYONE {
        assert_eq!(harness.try_command(id, Command::SignUp).unwrap_err().code, ErrorCode::NotAllowed);
    }
}

#[test]
fn view_contains_no_account_id() {
    let mut harness = create_staffed_harness();
    harness.run_command(Command::Start);
    harness.run_command(Command::RevokeRole { player: CASTER });
    assert!(!serde_json::to_string(&harness.build_view()).unwrap().contains("90000"));
}

#[test]
fn command_with_an_unknown_id_or_field_is_rejected() {
    let mut harness = create_staffed_harness();
    harness.run_command(Command::Start);
    for id in [0, u32::MAX] {
        for command in [
            Command::SetResult { set: id, winner: 1, wins: None },
            Command::SetResult { set: 1, winner: id, wins: None },
            Command::Feature { sets: vec![id] },
            Command::Swap { first: 1, second: id },
            Command::Disqualify { entrant: id },
        ] {
            assert_eq!(harness.expect_error(command).code, ErrorCode::NotFound);
        }
    }
    let parse = serde_json::from_str::<Command>;
    assert_eq!(
        parse(r#"{"set_result":{"set":1,"winner":4}}"#).unwrap(),
        Command::SetResult { set: 1, winner: 4, wins: None }
    );
    assert!(parse(r#"{"set_result":{"set":1,"winner":4,"loser":1}}"#).is_err());
}
