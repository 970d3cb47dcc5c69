//! Prometheus metrics, on their own port.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::routing::get;
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use prometheus::{Counter, Gauge, Registry, TextEncoder};
use tokio::net::TcpListener;
use tokio::time::{sleep, timeout};

use crate::services::AppState;

const SCRAPE_TIMEOUT: Duration = Duration::from_secs(2);

/// Serves one scrape at a time, so that scrapers cannot exhaust file descriptors or CPU.
pub async fn serve(listener: Arc<TcpListener>, state: Arc<AppState>) -> Infallible {
    let service =
        TowerToHyperService::new(Router::new().route("/metrics", get(get_metrics)).with_state(state));
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            sleep(SCRAPE_TIMEOUT).await;
            continue;
        };
        let connection =
            http1::Builder::new().keep_alive(false).serve_connection(TokioIo::new(stream), service.clone());
        _ = timeout(SCRAPE_TIMEOUT, connection).await;
    }
}

async fn get_metrics(State(state): State<Arc<AppState>>) -> impl IntoResponse {
    let text = encode_metrics(&state).expect("the metric names are valid and distinct");
    ([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text)
}

/// Values are sampled at each scrape, so the games' path updates no metric.
fn encode_metrics(state: &AppState) -> prometheus::Result<String> {
    let (load, writes) = (state.load.measure_node_load(), state.load.get_write_health());
    let task_count = tokio::runtime::Handle::current().metrics().num_alive_tasks();
    let to_seconds = |ms: u64| ms as f64 / 1000.0;
    let gauges = [
        ("rooms", load.rooms as f64, "Open rooms."),
        ("games", load.games as f64, "Rooms in which a set or a solo game is being played."),
        ("players", load.players as f64, "Connected members of rooms, other than built-in bots."),
        ("spectators", load.spectators as f64, "Sockets that watch a room."),
        ("bots", load.bots as f64, "Built-in bots in rooms."),
        ("tournaments", load.tournaments as f64, "Tournaments in memory."),
        ("sockets", load.connections as f64, "Open WebSockets and HTTP connections."),
        ("sockets_max", state.admission.limits.connections as f64, "The connection limit."),
        ("store_backlog", writes.pending_count as f64, "Writes that the database has not committed."),
        ("store_failing", writes.is_failing.into(), "1 if the last write to the database failed."),
        ("store_unsaved", writes.unsaved_count as f64, "Pending writes that are only in memory."),
        ("store_set_aside", writes.quarantined_count as f64, "Records that the database keeps rejecting."),
        ("tasks", task_count as f64, "Live tasks, other than those of bots."),
        ("uptime_seconds", to_seconds(load.uptime_ms), "Time since the server started."),
    ];
    let memory =
        load.memory_bytes.map(|bytes| ("process_resident_memory_bytes", bytes as f64, "Resident memory."));
    let counters = [
        ("games_stored_total", writes.stored_game_count as f64, "Finished games that have been stored."),
        (
            "store_failures_total",
            writes.failure_count as f64,
            "Database writes that failed and will be retried.",
        ),
        ("store_commits_total", writes.commit_count as f64, "Transactions of results and journal segments."),
        (
            "store_commit_seconds_total",
            writes.commit_duration.as_secs_f64(),
            "Time spent in those transactions.",
        ),
        ("task_restarts_total", state.load.count_task_restarts() as f64, "Tasks restarted after a panic."),
        (
            "stalled_seconds_total",
            to_seconds(state.load.measure_stalled_ms()),
            "Time in which the process did not run.",
        ),
        ("process_cpu_seconds_total", to_seconds(load.cpu_ms), "CPU time used, on all cores."),
    ];
    let registry = Registry::new_custom(Some("downstack".into()), None)?;
    for (name, value, help) in gauges.into_iter().chain(memory) {
        let gauge = Gauge::new(name, help)?;
        gauge.set(value);
        registry.register(Box::new(gauge))?;
    }
    for (name, value, help) in counters {
        let counter = Counter::new(name, help)?;
        counter.inc_by(value);
        registry.register(Box::new(counter))?;
    }
    TextEncoder::new().encode_to_string(&registry.gather())
}
