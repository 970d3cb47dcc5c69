//! The hosted state machine: the broadcast delay, automatic start and room reconciliation.

use downstack_engine::Ruleset;
use downstack_protocol::http::Account;
use downstack_tournaments::{
    Effect, Format, Grant, Input, MatchEvent, MatchOutcome, NewEntrant, RoomAction, Settings, Status,
    Timestamp, Tournament, TournamentState,
};

fn create_timestamp(ms: i64) -> Timestamp {
    Timestamp { unix_ms: ms, publication_ms: ms }
}

/// Returns a match that both players have claimed, which starts it.
fn start_match(delay_seconds: u16) -> TournamentState {
    let settings = Settings { delay_seconds, ..Settings::new("Final", Format::Single, Ruleset::Modern) };
    let (event, now) = (Tournament::decide_creation(settings, 9, "Hazel").unwrap(), create_timestamp(0));
    let (mut state, _) = TournamentState::create(now, event, true).unwrap();
    let players = ["Maple", "Birch"].map(|name| NewEntrant { name: name.into(), seed: None, bot: None });
    state.handle_input(now, Input::AddMatchPlayers(players));
    for id in [1, 2] {
        assert_eq!(state.live().status(), Status::Waiting);
        let account = Account {
            id,
            name: "Guest".into(),
            is_guest: true,
            is_admin: false,
            is_muted: false,
            is_banned: false,
        };
        state.handle_input(now, Input::Redeem(account, Grant::Entrant(id as u32)));
    }
    assert_eq!(state.live().status(), Status::Playing);
    state
}

fn finish_match(state: &mut TournamentState, ms: i64) -> Vec<Effect> {
    let set = state.live().list_scheduled_sets().remove(0);
    let event =
        MatchEvent::Finished { set: set.set, attempt: set.attempt, outcome: MatchOutcome::Forfeit(0) };
    state.handle_input(create_timestamp(ms), Input::Match(event))
}

fn collect_room_actions(state: &mut TournamentState) -> Vec<RoomAction> {
    let effects = state.handle_input(create_timestamp(0), Input::Tick).into_iter();
    effects.filter_map(|effect| if let Effect::Room(action) = effect { Some(action) } else { None }).collect()
}

#[test]
fn room_is_requested_until_it_opens_and_closed_after_its_set() {
    let mut state = start_match(0);
    let actions = collect_room_actions(&mut state);
    let [RoomAction::Open(plan)] = &actions[..] else { panic!("{actions:?}") };
    assert_eq!(collect_room_actions(&mut state), actions);

    let set_attempt = plan.set_attempt();
    state.handle_input(
        create_timestamp(0),
        Input::RoomOpened { set_attempt, code: "123".into(), delay_ms: 0 },
    );
    assert_eq!(collect_room_actions(&mut state), [RoomAction::Update(plan.clone())]);
    assert_eq!(collect_room_actions(&mut state), []);
    assert_eq!(state.build_pages().0.rooms[0].code, "123");

    finish_match(&mut state, 0);
    assert_eq!(collect_room_actions(&mut state), [RoomAction::Close(set_attempt)]);
}

#[test]
fn result_reaches_the_public_page_only_after_the_delay() {
    let mut state = start_match(30);
    let effects = finish_match(&mut state, 40_000);
    let [Effect::StoreBatch(batch)] = &effects[..] else { panic!("{effects:?}") };
    assert_eq!(
        (batch.publish_at, batch.match_result.as_ref().map(|result| result.is_finished)),
        (70_000, Some(true))
    );

    let mut read_statuses = |ms| {
        state.handle_input(create_timestamp(ms), Input::Tick);
        let (staff_page, public_page) = state.build_pages();
        (staff_page.view.status, public_page.map(|page| page.view.status))
    };
    assert_eq!(read_statuses(69_999), (Status::Finished, Some(Status::Playing)));
    assert_eq!(read_statuses(70_000), (Status::Finished, None));
}
