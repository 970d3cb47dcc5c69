//! The guarantees of `docs/operators/reliability.md`, checked against what clients received and what the database holds.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use downstack_engine::Verdict;
use downstack_protocol::Replay;
use sqlx::{AnyConnection, AssertSqlSafe, Connection};
use tokio::runtime::{Builder, Runtime};

use super::client::Client;

struct ShownVerdict {
    verdict: Verdict,
    /// Whether any client received it without the provisional mark.
    is_final: bool,
}

pub struct InvariantChecker {
    runtime: Runtime,
    /// Keeps the in-memory database open across restarts of the server.
    database: RefCell<AnyConnection>,
    /// A path, a token, and text that the response must contain.
    expected_responses: RefCell<Vec<[String; 3]>>,
    /// By the server's run number and the game's id.
    shown: RefCell<BTreeMap<(u32, String), ShownVerdict>>,
    stored: RefCell<BTreeMap<String, Replay>>,
    /// For each game that a score or a bracket counts, its winner's name.
    recorded_wins: RefCell<BTreeMap<String, String>>,
    /// The runs that committed every write before they ended.
    clean_runs: RefCell<Vec<u32>>,
    /// The minimum and maximum number of sets that can have been rated.
    pub rated_sets: Cell<(usize, usize)>,
}

impl InvariantChecker {
    pub fn new(database: &str) -> Self {
        sqlx::any::install_default_drivers();
        let runtime = Builder::new_current_thread().build().unwrap();
        Self {
            database: runtime.block_on(AnyConnection::connect(database)).unwrap().into(),
            runtime,
            expected_responses: RefCell::default(),
            shown: RefCell::default(),
            stored: RefCell::default(),
            recorded_wins: RefCell::default(),
            clean_runs: RefCell::default(),
            rated_sets: Cell::default(),
        }
    }

    pub fn expect_in_response(&self, path: &str, token: &str, text: &str) {
        self.expected_responses.borrow_mut().push([path, token, text].map(String::from));
    }

    pub fn record_verdict(&self, run_number: u32, game: &str, verdict: &Verdict, is_final: bool) {
        let mut shown = self.shown.borrow_mut();
        let shown = shown
            .entry((run_number, game.into()))
            .or_insert(ShownVerdict { verdict: verdict.clone(), is_final });
        assert!(shown.verdict == *verdict, "one result a game: {game} was shown two");
        shown.is_final |= is_final;
    }

    /// Call when a client sees `game` still undecided.
    pub fn record_running_game(&self, run_number: u32, game: &str) {
        let was_final =
            |earlier| self.shown.borrow().get(&(earlier, game.into())).is_some_and(|shown| shown.is_final);
        assert!(
            !(0..run_number).any(was_final),
            "one result a game: {game} is live again after its final verdict"
        );
    }

    pub fn record_win(&self, game: String, winner: &str) {
        assert_eq!(
            self.recorded_wins.borrow_mut().insert(game, winner.into()),
            None,
            "one result a game: one counts twice"
        );
    }

    pub fn execute_sql(&self, statements: &str) {
        let statements = sqlx::raw_sql(AssertSqlSafe(statements));
        self.runtime.block_on(statements.execute(&mut *self.database.borrow_mut())).unwrap();
    }

    fn select_rows<Row>(&self, query: &'static str) -> Vec<Row>
    where
        Row: for<'a> sqlx::FromRow<'a, sqlx::any::AnyRow> + Send + Unpin,
    {
        self.runtime.block_on(sqlx::query_as(query).fetch_all(&mut *self.database.borrow_mut())).unwrap()
    }

    /// Call when each run of the server ends.
    pub fn check_stored_games(&self, run_number: u32, is_clean: bool) {
        self.clean_runs.borrow_mut().extend(is_clean.then_some(run_number));
        let rows: Vec<(String, Vec<u8>)> =
            self.select_rows("SELECT id, file FROM games LEFT JOIN replays ON game_id = id");
        let mut earlier = self.stored.take();
        for (id, file) in rows {
            let replay = Replay::from_file(&file).expect("every replay verifies");
            let before = earlier.remove(&id).unwrap_or_else(|| {
                replay.verify_result(|_, _| {}).expect("every replay verifies");
                replay.clone()
            });
            assert!(before == replay, "a stored result has changed");
            self.stored.borrow_mut().insert(id, replay);
        }
        assert!(earlier.is_empty(), "a stored result was lost: {:?}", earlier.keys());
    }

    pub async fn check_acknowledged_writes(&self, reader: &Client<'_>) {
        for [path, token, text] in self.expected_responses.take() {
            let response = reader.read_json(&path, &token).await.to_string();
            assert!(
                response.contains(&text),
                "an acknowledged write was lost: {text:?} is not in {response}"
            );
        }
    }

    /// Call last. Returns how many games were stored, and how many provisional verdicts a crash reverted.
    pub fn check_results(&self) -> [usize; 2] {
        let (stored, mut reverted_count) = (self.stored.borrow(), 0);
        for ((run_number, id), ShownVerdict { verdict, is_final }) in self.shown.borrow().iter() {
            let stored_verdict = stored.get(id).map(|replay| &replay.verdict);
            if *is_final || self.clean_runs.borrow().contains(run_number) {
                assert!(stored_verdict.is_some(), "a final result was lost: {id}");
                assert_eq!(stored_verdict, Some(verdict), "one result a game: {id}");
            } else if stored_verdict != Some(verdict) {
                reverted_count += 1;
            }
        }
        for (id, winner) in self.recorded_wins.borrow().iter() {
            let replay = stored.get(id).unwrap_or_else(|| panic!("a result was lost: {id} counts, unstored"));
            let name = replay.verdict.winner.map(|seat| &replay.names[usize::from(seat)]);
            assert_eq!(name, Some(winner), "one result a game: {id}");
        }
        let sets: Vec<(i64,)> = self.select_rows("SELECT COUNT(*) FROM ratings GROUP BY set_id");
        let (min_count, max_count) = self.rated_sets.get();
        assert!(
            (min_count..=max_count).contains(&sets.len()),
            "one rating a set: {sets:?} for {min_count} to {max_count}"
        );
        assert!(sets.iter().all(|&(players,)| players == 2), "both players are rated together");
        [stored.len(), reverted_count]
    }
}
