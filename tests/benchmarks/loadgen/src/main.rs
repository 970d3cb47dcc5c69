//! Starts a server, runs one workload against it and prints one JSON line. Run it through `tests/bench`.

mod downstack;
mod load;
mod protocol;
mod server;
mod socket;

use downstack::ClientOptions;
use load::LoadGenerator;
use protocol::ClientSpec;
use server::Server;
use std::time::{Duration, Instant};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const JOIN_TIMEOUT: Duration = Duration::from_secs(90);
const SETTLE_DURATION: Duration = Duration::from_millis(200);
const DRAIN_DURATION: Duration = Duration::from_millis(300);

fn plan_clients(workload: &str, clients: Option<usize>, batch: bool) -> Result<Vec<ClientSpec>> {
    let count = |default| clients.unwrap_or(default);
    let (rooms, players, spectators) = match workload {
        "duel" => (count(1000) / 2, 2, 0),
        "crowd" => (1, 2, count(2000)),
        "royale" => (count(400) / 100, 100, 0),
        "stall" => (1, 20, count(200)),
        "idle" => (1, 0, count(5000)),
        _ => return Err(format!("unknown workload {workload}").into()),
    };
    let size = players + spectators;
    if rooms * size == 0 {
        return Err("too few clients for this workload".into());
    }
    let spec = |i| {
        let player = i % size < players;
        let batched = batch && (!player || workload == "royale");
        ClientSpec { room: i / size, player, batched, stalls: !player && workload == "stall" }
    };
    Ok((0..rooms * size).map(spec).collect())
}

fn compute_percentile_ms(latencies_us: &mut [u32], percent: usize) -> f64 {
    match latencies_us.len() {
        0 => f64::NAN,
        count => f64::from(*latencies_us.select_nth_unstable(count * percent / 100).1) / 1e3,
    }
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let split = arguments.iter().position(|argument| argument == "--").ok_or("no server command")?;
    let [peer, protocol, workload, options @ ..] = &arguments[..split] else {
        return Err("usage: loadgen <label> <protocol> <workload> [options] -- <server command>".into());
    };
    let (mut clients, mut warmup, mut batch_ms, mut client_options) = (None, 5, 0, ClientOptions::DEFAULT);
    let mut seconds = if workload == "stall" { 30 } else { 10 };
    for option in options.chunks(2) {
        let value: usize = option.get(1).ok_or("an option needs a value")?.parse()?;
        match option[0].as_str() {
            "--clients" => clients = Some(value),
            "--seconds" => seconds = value.max(1),
            "--warmup" => warmup = value,
            "--batch" if protocol == "relay" => batch_ms = value,
            "--batch-keys" if protocol == "downstack" => client_options.batches_keys = value > 0,
            "--level" if protocol == "downstack" => client_options.level = value.try_into()?,
            "--json" if protocol == "downstack" => client_options.uses_json = value > 0,
            other => return Err(format!("{other} is not an option for {peer}").into()),
        }
    }
    let specs = plan_clients(workload, clients, batch_ms > 0)?;

    let players_per_room = specs.iter().filter(|spec| spec.room == 0 && spec.player).count();
    let server = Server::start(&arguments[split + 1..], batch_ms, players_per_room)?;
    let mut load =
        LoadGenerator::new(protocol::create_protocol(protocol, server.address, players_per_room, client_options)?)?;
    load.run(SETTLE_DURATION, false)?;
    let rss_empty = server.read_rss_kib()?;
    let join_start_time = Instant::now();
    for (joined, &spec) in specs.iter().enumerate() {
        if join_start_time.elapsed() > JOIN_TIMEOUT {
            return Err(format!("only {joined} clients joined within {JOIN_TIMEOUT:?}").into());
        }
        load.join(server.address, spec)?;
    }
    let join_s = join_start_time.elapsed().as_secs_f64();
    load.run(SETTLE_DURATION, false)?;
    load.start_playing(client_options.batches_keys);
    load.run(Duration::from_secs(warmup as u64), false)?;

    load.stall_readers();
    let others_before = server.read_other_cpu_us()?;
    let (rss_before, cpu_before, start) = (server.read_rss_kib()?, server.read_cpu_us()?, Instant::now());
    load.run(Duration::from_secs(seconds as u64), true)?;
    let (rss, cpu, elapsed) = (server.read_rss_kib()?, server.read_cpu_us()?, start.elapsed().as_secs_f64());
    let other_cpu_us = server.read_other_cpu_us()? - others_before;
    load.run(DRAIN_DURATION, false)?;

    let totals = &mut load.totals;
    let (user_us, system_us) = (cpu[0] - cpu_before[0], cpu[1] - cpu_before[1]);
    let clients = specs.len() as f64;
    let client_seconds = clients * elapsed;
    let mut all_latencies_us = totals.latencies_us.concat();
    let delivered = all_latencies_us.len() as f64 / totals.expected as f64;
    let mut statistics = vec![
        ("clients", clients),
        ("batch_ms", batch_ms as f64),
        ("cpu_us_per_client_s", (user_us + system_us) / client_seconds),
        ("user_us_per_client_s", user_us / client_seconds),
        ("rss_kib_per_client", (rss - rss_empty) / clients),
        ("p50_ms", compute_percentile_ms(&mut all_latencies_us, 50)),
        ("p99_ms", compute_percentile_ms(&mut all_latencies_us, 99)),
        ("players_p99_ms", compute_percentile_ms(&mut totals.latencies_us[1], 99)),
        ("bytes_per_client_s", totals.bytes as f64 / client_seconds),
        ("messages_per_client_s", totals.messages as f64 / client_seconds),
        (
            "inputs_per_player_s",
            totals.inputs as f64 / elapsed / specs.iter().filter(|spec| spec.player).count() as f64,
        ),
        ("delivered", delivered),
        ("lost_clients", load.lost_count as f64),
        ("server_busy", (user_us + system_us) / 1e6 / elapsed),
        ("generator_busy", totals.busy.as_secs_f64() / elapsed),
        ("others_busy", other_cpu_us.max(0.0) / 1e6 / elapsed),
        ("rss_mib", rss / 1024.0),
        ("rss_growth_mib", (rss - rss_before) / 1024.0),
        ("join_s", join_s),
    ];
    statistics.extend(load.protocol.statistics());
    if workload == "stall" {
        let (open, unsent_kib) = server.read_connection_stats()?;
        statistics.extend([("open_connections", open as f64), ("kernel_unsent_kib", unsent_kib as f64)]);
    }
    print!(r#"{{"peer":{peer:?},"workload":{workload:?},"seconds":{seconds}"#);
    for (name, value) in statistics {
        let value = if value.is_finite() { ((value * 1e3).round() / 1e3).to_string() } else { "null".into() };
        print!(r#","{name}":{value}"#);
    }
    println!("}}");
    drop(server); // Before the clients, so that their ports are not left in TIME_WAIT.
    Ok(())
}
