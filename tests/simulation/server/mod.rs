//! The whole server, from its HTTP parser to SQLite, on simulated time and under faults. A seed decides everything,
//! and a failure names it. `tests/long seeds` runs any number.

mod client;
mod faults;
mod injector;
mod invariants;
mod network;
mod process;
mod scenarios;
mod simulation;

use std::cell::RefCell;
use std::hash::Hasher;
use std::panic::catch_unwind;
use std::sync::{Mutex, Once};

use futures_util::FutureExt;
use futures_util::future::{join, join_all};

use self::client::Client;
use self::simulation::{Counts, Simulation};
use crate::seeds::run_seeds_in_parallel;

const DEFAULT_SEED_COUNT: u64 = 60;

thread_local!(static FIRST_PANIC: RefCell<Option<String>> = const { RefCell::new(None) });

fn run_seed(seed: u64, corruption_sql: &str) -> (Counts, u64) {
    let simulation = Simulation::new(seed);
    let mut kinds = vec![seed % 4];
    kinds.extend(simulation.sample_one_in(6).then(|| (seed + 1 + simulation.sample_below(3)) % 4));
    let sizes: Vec<u64> = kinds
        .iter()
        .map(|&kind| {
            [1, 2 + simulation.sample_below(8).min(1), 2, 3 + simulation.sample_below(3)][kind as usize]
        })
        .collect();
    let clients: Vec<Client> =
        (0..sizes.iter().sum()).map(|number| Client::new(&simulation, number as u8)).collect();
    let mut unassigned = &clients[..];
    let scenarios = kinds.iter().zip(sizes).map(|(&kind, size)| {
        let group = unassigned.split_off(..size as usize).unwrap();
        async move {
            join_all(group.iter().map(Client::create_session)).await;
            match kind {
                0 => scenarios::play_solo_game(&group[0]).boxed_local(),
                1 => scenarios::play_casual_set(group).boxed_local(),
                2 => scenarios::play_ranked_set(group).boxed_local(),
                _ => scenarios::play_tournament(group).boxed_local(),
            }
            .await
        }
    });
    simulation.run(async {
        join(join_all(scenarios), simulation.inject_faults(&clients, corruption_sql)).await;
        simulation.invariants.check_acknowledged_writes(&clients[0]).await;
        simulation.shut_down().await;
    });
    let [games, reverted_count] = simulation.invariants.check_results().map(|count| count as u64);
    let mut counts = simulation.counts.take();
    counts.extend([
        ("games stored", games),
        ("provisional verdicts reverted", reverted_count),
        ("seconds", simulation.now() / 1000),
    ]);
    (counts, simulation.transcript.borrow().finish())
}

/// A panic fails the seed even if a room or a task of the server's has caught it.
fn try_seed(seed: u64, corruption_sql: &str) -> Result<(Counts, u64), String> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let default_hook = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            FIRST_PANIC.with_borrow_mut(|first| _ = first.get_or_insert_with(|| panic.to_string()));
            default_hook(panic)
        }));
    });
    let outcome = catch_unwind(|| run_seed(seed, corruption_sql));
    FIRST_PANIC.take().map_or_else(|| Ok(outcome.unwrap()), |panic| Err(format!("seed {seed}: {panic}")))
}

#[test]
fn nothing_is_lost_or_counted_twice_under_faults() {
    let setting = |name, default| std::env::var(name).map_or(default, |number| number.parse().unwrap());
    let (first, count) = (setting("FIRST_SEED", 0), setting("SEEDS", DEFAULT_SEED_COUNT));
    let (totals, failures) = (Mutex::new(Counts::new()), Mutex::new(Vec::new()));
    run_seeds_in_parallel(first..first + count, |seed| match try_seed(seed, "") {
        Ok((counts, _)) => counts
            .into_iter()
            .for_each(|(name, count)| *totals.lock().unwrap().entry(name).or_default() += count),
        Err(failure) => failures.lock().unwrap().push(failure),
    });
    let (totals, failures) = (totals.into_inner().unwrap(), failures.into_inner().unwrap());
    println!("{count} seeds from {first}: {totals:#?}");
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    for required in [
        "crashes",
        "full disks",
        "process freezes",
        "silent database connections",
        "permanently failing records",
        "task panics",
        "writes answered 202",
        "casual sets",
        "ranked sets",
        "tournaments",
    ] {
        assert!(count < DEFAULT_SEED_COUNT || totals.contains_key(required), "no seed had {required}");
    }
}

#[test]
fn each_seed_is_deterministic() {
    for seed in 0..8 {
        assert_eq!(try_seed(seed, "").unwrap(), try_seed(seed, "").unwrap(), "seed {seed}");
    }
}

#[test]
fn lost_or_corrupted_rows_fail_an_invariant() {
    for (corruption_sql, expected_message) in [
        ("DELETE FROM sessions", "an acknowledged write was lost"),
        ("DELETE FROM journal", "an acknowledged write was lost: a room"),
        ("DELETE FROM game_players; DELETE FROM replays; DELETE FROM games", "a stored result was lost"),
        ("UPDATE replays SET file = substr(file, 1, 60)", "every replay verifies"),
        ("DELETE FROM journal WHERE number = (SELECT MAX(number) FROM journal)", "one result a game"),
    ] {
        let mut failures = (0..200).filter_map(|seed| try_seed(seed, corruption_sql).err());
        assert!(
            failures.any(|failure| failure.contains(expected_message)),
            "{corruption_sql} went unnoticed"
        );
    }
}
