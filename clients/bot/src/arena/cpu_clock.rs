//! Measures search time as CPU time, so that machine load shortens neither side's budget.

use std::time::{Duration, Instant};

const POLL_INTERVAL_MIN: Duration = Duration::from_micros(200);
const WALL_TIME_FACTOR_MAX: u32 = 100;

#[derive(Clone, Copy, Default)]
pub struct CpuUsage {
    pub time: Duration,
    is_runnable: bool,
}

/// Sums the CPU time of the live threads of `pid`. Returns `None` except on Linux.
pub fn read_cpu_usage(pid: u32) -> Option<CpuUsage> {
    let mut usage = CpuUsage::default();
    for thread in std::fs::read_dir(format!("/proc/{pid}/task")).ok()?.flatten() {
        let read_file = |name| std::fs::read_to_string(thread.path().join(name)).ok();
        usage.time += Duration::from_nanos(read_file("schedstat")?.split(' ').next()?.parse().ok()?);
        usage.is_runnable |= read_file("stat")?.rsplit_once(") ")?.1.starts_with('R');
    }
    Some(usage)
}

/// Sleeps for `time`, then until `pid` has used that much CPU time or is no longer runnable.
pub fn wait_for_cpu_time(pid: u32, time: Duration) {
    let (before, deadline) = (read_cpu_usage(pid), Instant::now() + time * WALL_TIME_FACTOR_MAX);
    std::thread::sleep(time);
    while let Some((before, current)) = before.zip(read_cpu_usage(pid))
        && let Some(remaining) = (before.time + time).checked_sub(current.time)
        && current.is_runnable
        && Instant::now() < deadline
    {
        std::thread::sleep(remaining.max(POLL_INTERVAL_MIN));
    }
}
