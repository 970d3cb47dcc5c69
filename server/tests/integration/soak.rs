//! The executable under connection churn. `SOAK_SECONDS` makes the run long enough to measure resource growth.
#![cfg(target_os = "linux")]

mod scenarios;

use std::collections::HashMap;
use std::time::Duration;

use downstack_testkit::{ServerProcess, fetch_text, wait_until};
use tokio::task::JoinSet;
use tokio::time::{Instant, interval, sleep};

use crate::harness::start_process;

const ROUND_INTERVAL: Duration = Duration::from_secs(2);
/// A room or tournament expires ten minutes after its last client, and a dead spectator times out within three.
/// Resource use reaches a steady state only after that.
const WARM_UP_DURATION: Duration = Duration::from_secs(14 * 60);

/// Each limit is far below what one leaked socket, task or room per round would add.
const MAX_GROWTH_PER_ROUND: [(&str, f64); 3] = [("descriptors", 0.1), ("tasks", 0.2), ("heap_kb", 8.0)];

/// The server's metrics and its `/proc` statistics, by name.
type Sample = HashMap<String, f64>;

async fn take_sample(process: &ServerProcess) -> Sample {
    let log = process.read_log();
    let address = log.split("metrics=").nth(1).and_then(|rest| rest.split_whitespace().next()).unwrap();
    let page = fetch_text(format!("http://{address}/metrics")).await;
    let gauges = page.lines().filter_map(|line| line.strip_prefix("downstack_")?.split_once(' '));
    let mut sample: Sample = gauges.map(|(name, value)| (name.into(), value.parse().unwrap())).collect();

    let proc_directory = format!("/proc/{}", process.pid());
    let status = std::fs::read_to_string(format!("{proc_directory}/status")).unwrap();
    let heap_kb = status.split("RssAnon:").nth(1).and_then(|rest| rest.split_whitespace().next()).unwrap();
    let descriptors = std::fs::read_dir(format!("{proc_directory}/fd")).unwrap();
    let descriptors: Vec<_> =
        descriptors.filter_map(|entry| std::fs::read_link(entry.ok()?.path()).ok()).collect();
    let sockets = descriptors.iter().filter(|target| target.to_string_lossy().starts_with("socket:")).count();
    sample.insert("heap_kb".into(), heap_kb.parse().unwrap());
    sample.insert("descriptors".into(), descriptors.len() as f64);
    sample.insert("socket_descriptors".into(), sockets as f64);
    sample
}

/// The increase per round, from the median of the first half of `samples` to the median of the second.
fn measure_growth(samples: &[Sample], name: &str) -> f64 {
    let compute_median = |half: &[Sample]| {
        let mut values: Vec<f64> = half.iter().map(|sample| sample[name]).collect();
        values.sort_by(f64::total_cmp);
        values[values.len() / 2]
    };
    let (first, second) = samples.split_at(samples.len() / 2);
    (compute_median(second) - compute_median(first)) / first.len() as f64
}

fn format_summary(sample: &Sample) -> String {
    let names = [
        "heap_kb",
        "tasks",
        "descriptors",
        "rooms",
        "tournaments",
        "games_stored_total",
        "process_cpu_seconds_total",
    ];
    names.map(|name| format!("{name} {}", sample[name])).join(", ")
}

/// With no clients, only one task for each unexpired room and tournament may remain.
fn is_idle(current: &Sample, idle: &Sample) -> bool {
    current["socket_descriptors"] <= idle["socket_descriptors"]
        && current["tasks"] <= idle["tasks"] + current["rooms"] + current["tournaments"]
        && ["sockets", "players", "spectators", "store_backlog"].iter().all(|&name| current[name] == 0.0)
}

#[tokio::test]
async fn connection_churn_leaks_no_resources() {
    let duration =
        std::env::var("SOAK_SECONDS").ok().map(|seconds| Duration::from_secs(seconds.parse().unwrap()));
    assert!(
        duration.is_none_or(|duration| duration > WARM_UP_DURATION + 60 * ROUND_INTERVAL),
        "SOAK_SECONDS must exceed the warm-up by 60 rounds"
    );
    let process = start_process(&["--metrics-listen", "127.0.0.1:0", "--bots", "2000"]).await;
    let mut idle = take_sample(&process).await;
    // A scrape or startup may hold a resource briefly, so take the minimum of several samples.
    for _ in 0..5 {
        sleep(Duration::from_millis(100)).await;
        take_sample(&process)
            .await
            .into_iter()
            .for_each(|(name, value)| _ = idle.insert(name.clone(), value.min(idle[&name])));
    }

    let count_rounds = |time: Duration| (time.as_secs() / ROUND_INTERVAL.as_secs()) as usize;
    let (count, end) =
        duration.map_or((2, Instant::now()), |duration| (count_rounds(duration), Instant::now() + duration));
    let (mut scenarios, mut samples, mut round_timer) =
        (JoinSet::new(), Vec::new(), interval(ROUND_INTERVAL));
    for round in 0..count {
        round_timer.tick().await;
        samples.push(take_sample(&process).await);
        if round % 30 == 0 {
            println!("minute {}: {}", round / 30, format_summary(&samples[round]));
        }
        scenarios::spawn_scenarios(&mut scenarios, process.server, end);
        while let Some(outcome) = scenarios.try_join_next() {
            outcome.unwrap();
        }
    }
    scenarios.join_all().await;

    let description = format!("the server to return to its idle state, {idle:?}");
    let last =
        wait_until(&description, async || take_sample(&process).await, |current| is_idle(current, &idle))
            .await;
    println!("idle: {}", format_summary(&last));
    assert!(last["games_stored_total"] >= (scenarios::GAMES_PER_ROUND * count) as f64, "{last:?}");
    let log = process.read_log();
    assert!(!log.contains("ERROR") && !log.contains("panicked"), "{log}");

    if duration.is_some() {
        let (warm_up_samples, steady_samples) = samples.split_at(count_rounds(WARM_UP_DURATION));
        let growths = MAX_GROWTH_PER_ROUND
            .map(|(name, max_growth)| (name, measure_growth(steady_samples, name), max_growth));
        println!("growth in a round, and its limit: {growths:.2?}");
        assert!(growths.iter().all(|(_, growth, max_growth)| growth < max_growth));
        // The same measurement must detect growth during warm-up, while rooms accumulate.
        assert!(
            MAX_GROWTH_PER_ROUND[1..]
                .iter()
                .all(|&(name, max_growth)| measure_growth(warm_up_samples, name) > max_growth)
        );
    }
}
