//! Stored leaderboards, histories and ratings, on both databases.

use std::sync::Arc;

use downstack_engine::{BoardEnd, EndCause, Rules, Ruleset, SoloMode};
use downstack_protocol::SoloInfo;
use downstack_protocol::http::{GameKind, LeaderboardMode, LeaderboardPeriod, PlayerId};
use downstack_rooms::room::FinishedGame;

use crate::databases::run_on_both_databases;
use crate::harness::{
    GameRecord, LeaderboardKey, NewGuest, PlayerName, RatedSet, Record, Store, start_server_with_database,
};
use crate::store::build_replay;

/// The first moment of Monday 4 January 2027, in UTC.
const MONDAY_MS: i64 = 1_799_020_800_000;

pub async fn open_store_with_players(url: &str) -> Store {
    let store = Store::open(url).await.unwrap();
    let build_guest = |id: PlayerId| NewGuest {
        id,
        name: PlayerName::new(&format!("P{id}")).unwrap(),
        token_hash: id.to_string(),
        joined_at: 0,
    };
    store.save_records(&[1, 2, 3].map(|id| Record::Guest(Arc::new(build_guest(id))))).await.unwrap();
    store
}

fn build_solo_record(number: u32, player: PlayerId, rules: Rules, end: BoardEnd, finished_at: i64) -> Record {
    let mut replay = build_replay(number);
    (replay.recording.rules, replay.final_states[0].end, replay.final_states[0].score) =
        (rules, Some(end), 1200);
    let played = FinishedGame {
        replay,
        players: vec![Some(player)],
        is_public: false,
        solo: Some(SoloInfo { challenge: None, tournament: None, unranked: None }),
    };
    Record::Game(Arc::new(GameRecord::new(played, GameKind::Solo, finished_at, 0)))
}

fn build_sprint_record(number: u32, player: PlayerId, end: BoardEnd, finished_at: i64) -> Record {
    build_solo_record(number, player, Rules::solo(Ruleset::Modern, SoloMode::Sprint), end, finished_at)
}

fn build_duel_record(number: u32, kind: GameKind, finished_at: i64) -> Record {
    let played = FinishedGame {
        replay: build_replay(number),
        players: vec![Some(1), Some(2)],
        is_public: false,
        solo: None,
    };
    Record::Game(Arc::new(GameRecord::new(played, kind, finished_at, 0)))
}

#[tokio::test]
async fn sprint_leaderboard_sorts_by_time_then_date_and_the_week_starts_on_monday() {
    run_on_both_databases(async |url| {
        let store = open_store_with_players(url).await;
        let build_goal_end = |seconds: u32| BoardEnd { tick: 60 * seconds - 1, cause: EndCause::Goal };
        let games = [
            build_sprint_record(0, 2, build_goal_end(50), MONDAY_MS - 2),
            build_sprint_record(1, 1, build_goal_end(50), MONDAY_MS - 1),
            build_sprint_record(2, 1, build_goal_end(70), MONDAY_MS),
            build_sprint_record(3, 3, BoardEnd { tick: 100, cause: EndCause::ToppedOut }, MONDAY_MS),
            build_sprint_record(4, 3, build_goal_end(60), MONDAY_MS + 1),
        ];
        store.save_records(&games).await.unwrap();
        for (period, expected) in [
            (LeaderboardPeriod::AllTime, &[(2, 50_000), (1, 50_000), (3, 60_000)][..]),
            (LeaderboardPeriod::Week, &[(3, 60_000), (1, 70_000)]),
        ] {
            let leaderboard = LeaderboardKey::for_mode(
                Ruleset::Modern,
                LeaderboardMode::Sprint,
                period,
                MONDAY_MS + 6 * 86_400_000,
            );
            let rows = store.leaderboards().list_entries(&leaderboard, 0, 10).await.unwrap();
            assert_eq!(rows.iter().map(|row| (row.player, row.score)).collect::<Vec<_>>(), expected);
            for row in rows {
                assert_eq!(
                    store.leaderboards().find_entry(&leaderboard, row.player).await.unwrap(),
                    Some(row)
                );
            }
        }
    })
    .await;
}

#[tokio::test]
async fn retried_set_counts_once_and_public_history_omits_private_games() {
    run_on_both_databases(async |url| {
        let store = open_store_with_players(url).await;
        let set = RatedSet {
            id: "set".into(),
            ruleset: Ruleset::Modern,
            players: [1, 2],
            winner: None,
            last_game_id: build_replay(1).id,
            finished_at: 2,
            unranked: None,
        };
        for _ in 0..2 {
            store
                .save_records(&[
                    build_duel_record(0, GameKind::Room, 1),
                    build_duel_record(1, GameKind::Ranked, 2),
                    Record::RatedSet(set.clone()),
                ])
                .await
                .unwrap();
        }
        let rating = store.ratings().find_rating(1, Ruleset::Modern, 2).await.unwrap().unwrap();
        let head_to_head = store.head_to_head().list_records(1, None).await.unwrap().remove(0);
        assert_eq!((rating.sets, rating.rating, head_to_head.wins + head_to_head.losses), (1, 1500, 2));
        assert_eq!(store.head_to_head().list_records(1, Some(3)).await.unwrap(), []);
        for (public_at, kinds) in
            [(None, &[GameKind::Ranked, GameKind::Room][..]), (Some(9), &[GameKind::Ranked])]
        {
            let games = store.games().list_by_player(2, public_at, 0, 10).await.unwrap();
            assert_eq!(games.iter().map(|game| game.kind).collect::<Vec<_>>(), kinds);
        }
    })
    .await;
}

#[tokio::test]
async fn default_leaderboard_is_the_arcade_marathon() {
    run_on_both_databases(async |url| {
        let (rules, end) = (Rules::solo(Ruleset::Arcade, SoloMode::Marathon), BoardEnd { tick: 9, cause: EndCause::ToppedOut });
        open_store_with_players(url).await.save_records(&[build_solo_record(7, 3, rules, end, 5)]).await.unwrap();
        let row = serde_json::json!({"id": build_replay(7).id, "username": "P3", "score": 1200, "rank": 1, "player": 3, "is_guest": true, "achieved_at": 5});
        assert_eq!(start_server_with_database(url).await.get_json("leaders").await, serde_json::json!([row]));
    })
    .await;
}
