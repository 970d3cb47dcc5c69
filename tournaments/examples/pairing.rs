//! Times the largest tournaments and prints one line of JSON:
//! `cargo run --release -p downstack-tournaments --example pairing`.

use std::hint::black_box;
use std::time::Instant;

use downstack_engine::{Random, Ruleset};
use downstack_tournaments::{
    Actor, Command, ENTRANTS_MAX, Event, Format, IMPORT_BYTES_MAX, ImportOptions, MatchEvent, MatchOutcome,
    NewEntrant, ROUND_ROBIN_ENTRANTS_MAX, SWISS_ROUNDS_MAX, Settings, Status, Tournament, parse_entrant_list,
};
use serde_json::{Value, json};

/// Returns the result of `operation` and its duration in milliseconds.
fn measure_ms<T>(operation: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    let result = black_box(operation());
    (result, start.elapsed().as_nanos() as f64 / 1e6)
}

fn make_add_command(entrant_count: usize) -> Command {
    let make_entrant = |index| NewEntrant { name: format!("Player {index}"), seed: None, bot: None };
    Command::AddEntrants { entrants: (0..entrant_count).map(make_entrant).collect() }
}

/// Simulates a tournament game by game. A step decides one match event or command, and applies its events.
fn measure_full_tournament(format: Format, size: usize) -> Value {
    let settings =
        Settings { swiss_rounds: Some(SWISS_ROUNDS_MAX), ..Settings::new("Open", format, Ruleset::Modern) };
    let mut log =
        vec![Tournament::decide_creation(settings, 1, "Organiser").expect("the settings are valid")];
    let mut tournament = Tournament::from_created_event(&log[0]).expect("the first event is `Created`");
    let (mut steps_ms, mut pairings_ms) = (Vec::new(), Vec::new());
    let mut run_step = |tournament: &mut Tournament, decide: &dyn Fn(&Tournament) -> Vec<Event>| {
        let (events, elapsed_ms) = measure_ms(|| {
            let events = decide(tournament);
            events.iter().for_each(|event| tournament.apply_event(event));
            events
        });
        steps_ms.push(elapsed_ms);
        pairings_ms.extend(
            events.iter().filter(|event| matches!(event, Event::RoundPaired { .. })).map(|_| elapsed_ms),
        );
        log.extend(events);
    };
    let mut random = Random::new(1.into(), 0);
    let ((), total_ms) = measure_ms(|| {
        for command in [make_add_command(size), Command::Start] {
            run_step(&mut tournament, &|state| {
                state.decide_command(&Actor::Server, command.clone()).expect("the command is valid").events
            });
        }
        while tournament.status() == Status::Playing {
            for scheduled in tournament.list_scheduled_sets() {
                let (set, attempt, winner) =
                    (scheduled.set, scheduled.attempt, Some(random.next_below(2) as u8));
                let game = format!("{set}-{}", scheduled.sides[0].wins + scheduled.sides[1].wins);
                run_step(&mut tournament, &|state| {
                    state.decide_match_event(MatchEvent::Game { set, attempt, game: game.clone(), winner })
                });
            }
        }
    });
    let rows: Vec<_> =
        log.iter().map(|event| serde_json::to_string(event).expect("events serialize to JSON")).collect();
    let (rebuilt, replay_ms) = measure_ms(|| {
        let mut events =
            rows.iter().map(|row| serde_json::from_str(row).expect("each row is a serialized event"));
        let mut rebuilt = Tournament::from_created_event(&events.next()?)?;
        events.for_each(|event| rebuilt.apply_event(&event));
        Some(rebuilt)
    });
    assert!(rebuilt.as_ref() == Some(&tournament));
    let (view, view_ms) = measure_ms(|| tournament.build_view());
    let correction = Command::Disqualify { entrant: 1 };
    steps_ms.sort_by(f64::total_cmp);
    json!({
        "entrants": size,
        "sets": view.sets.len(),
        "whole_ms": total_ms,
        "step_ms_p99": steps_ms[steps_ms.len() * 99 / 100],
        "pairing_ms_max": pairings_ms.into_iter().reduce(f64::max),
        "correction_ms": measure_ms(|| tournament.decide_command(&Actor::Server, correction)).1,
        "replay_ms": replay_ms,
        "view_ms": view_ms,
        "view_bytes": json!(view).to_string().len(),
    })
}

/// Times the first round's expiry: one double forfeit for each scheduled set, with the queries that follow each step.
fn measure_first_round_timeout(format: Format, size: usize) -> f64 {
    let settings = Settings::new("Open", format, Ruleset::Modern);
    let created = Tournament::decide_creation(settings, 1, "Organiser").expect("the settings are valid");
    let mut tournament = Tournament::from_created_event(&created).expect("the first event is `Created`");
    for command in [make_add_command(size), Command::Start] {
        let decision = tournament.decide_command(&Actor::Server, command).expect("the command is valid");
        decision.events.iter().for_each(|event| tournament.apply_event(event));
    }
    let scheduled_sets = tournament.list_scheduled_sets();
    let ((), elapsed_ms) = measure_ms(|| {
        for scheduled in scheduled_sets {
            let (set, attempt, outcome) = (scheduled.set, scheduled.attempt, MatchOutcome::DoubleForfeit);
            let events = tournament.decide_match_event(MatchEvent::Finished { set, attempt, outcome });
            events.iter().for_each(|event| tournament.apply_event(event));
            black_box((tournament.status(), tournament.find_role(2), tournament.find_entrant_by_player(2)));
        }
    });
    elapsed_ms
}

fn main() {
    let measure_timeouts = |size| {
        json!({
            "single": measure_first_round_timeout(Format::Single, size),
            "double": measure_first_round_timeout(Format::Double, size),
            "swiss": measure_first_round_timeout(Format::Swiss, size),
        })
    };
    let note = "x".repeat(IMPORT_BYTES_MAX / ENTRANTS_MAX - 14);
    let rows = (0..ENTRANTS_MAX).map(|index| format!("Player {index:04},{note}\n"));
    let list = format!("Name,Notes\n{}", rows.collect::<String>());
    let (_, import_ms) = measure_ms(|| {
        parse_entrant_list(list.as_bytes(), ImportOptions::default()).expect("the list is within the limits")
    });
    let statistics = json!({
        "swiss": measure_full_tournament(Format::Swiss, ENTRANTS_MAX),
        "single": measure_full_tournament(Format::Single, ENTRANTS_MAX),
        "double": measure_full_tournament(Format::Double, ENTRANTS_MAX),
        "round_robin": measure_full_tournament(Format::RoundRobin, ROUND_ROBIN_ENTRANTS_MAX),
        "import_ms": import_ms,
        "first_round_timeout_ms": { "512": measure_timeouts(512), "4096": measure_timeouts(ENTRANTS_MAX) },
    });
    println!("{statistics}");
}
