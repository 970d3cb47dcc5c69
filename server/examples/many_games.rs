//! Fills a database with a million games through the server's own writer, for `tests/bench records`.
//! Replay files are left out: no leaderboard or profile reads them.

use std::error::Error;
use std::sync::Arc;

use downstack::store::PlayerName;
use downstack::store::{GameRecord, NewGuest, RatedSet, Record, Store};
use downstack_engine::{BoardEnd, EndCause, Random, Rules, Ruleset, SoloMode};
use downstack_protocol::http::GameKind;
use downstack_protocol::{InputLog, Replay, SoloInfo};
use downstack_rooms::room::FinishedGame;

const GAMES: u32 = 1_000_000;
const PLAYERS: u32 = 50_000;
/// They cover about the last 12 days, so a good part fall in this week.
const GAME_EVERY_MS: i64 = 1000;

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let store = Store::open(&std::env::args().nth(1).ok_or("usage: many_games DATABASE_URL")?).await?;
    let mut guests = Vec::new();
    for id in 1..=PLAYERS.into() {
        let guest = NewGuest {
            id,
            name: PlayerName::new(&format!("Player {id}"))?,
            token_hash: id.to_string(),
            joined_at: 0,
        };
        guests.push(Record::Guest(Arc::new(guest)));
    }
    store.save_records(&guests).await?;

    let mut template = Replay::from_file(include_bytes!("../../tests/fixtures/v1/modern.downstack"))?;
    template.recording.input_log = InputLog::default();
    let (mut random, start) = (
        Random::new(1.into(), 0),
        downstack::platform::clock::get_unix_time_ms() - i64::from(GAMES) * GAME_EVERY_MS,
    );
    for first in (0..GAMES).step_by(10_000) {
        let games = (first..first + 10_000)
            .flat_map(|number| game(&template, &mut random, start + i64::from(number) * GAME_EVERY_MS));
        store.save_records(&games.collect::<Vec<_>>()).await?;
    }
    store.close().await;
    Ok(())
}

/// Six in ten are solo, and half of the duels are ranked. Player 1 has a seat in one game of fifty.
fn game(template: &Replay, random: &mut Random, finished_at: i64) -> Vec<Record> {
    let mut replay = Replay { id: hex_id(random), ..template.clone() };
    let players = [
        if random.next_below(50) == 0 { 1 } else { 1 + random.next_below(PLAYERS) },
        1 + random.next_below(PLAYERS),
    ]
    .map(i64::from);
    let (kind, seats) = match random.next_below(10) {
        0..6 => (GameKind::Solo, 1),
        6..8 if players[0] != players[1] => (GameKind::Ranked, 2),
        _ => (GameKind::Room, 2),
    };
    if kind == GameKind::Solo {
        let ruleset = random.choose_item(&Ruleset::ALL);
        replay.recording.rules = Rules::solo(ruleset, random.choose_item::<SoloMode>(ruleset.solo_modes()));
        replay.final_states[0].score = random.next_below(1_000_000);
        replay.final_states[0].end =
            Some(BoardEnd { tick: 1200 + random.next_below(10_000), cause: EndCause::Goal });
    }
    let (id, winner) = (replay.id.clone(), Some(random.next_below(2) as usize));
    let solo =
        (kind == GameKind::Solo).then_some(SoloInfo { challenge: None, tournament: None, unranked: None });
    let played = FinishedGame {
        replay,
        players: players[..seats].iter().copied().map(Some).collect(),
        is_public: false,
        solo,
    };
    let entry = Record::Game(Arc::new(GameRecord::new(played, kind, finished_at, 0).without_replay()));
    let set = RatedSet {
        last_game_id: id.clone(),
        id,
        ruleset: Ruleset::Modern,
        players,
        winner,
        finished_at,
        unranked: None,
    };
    [entry].into_iter().chain((kind == GameKind::Ranked).then_some(Record::RatedSet(set))).collect()
}

fn hex_id(random: &mut Random) -> String {
    format!("{:08x}{:08x}", random.next_below(u32::MAX), random.next_below(u32::MAX))
}
