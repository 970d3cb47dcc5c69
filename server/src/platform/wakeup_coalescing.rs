//! Coalesces wake-ups, each of which costs as much as handling an input. Above `MIN_MESSAGES_PER_SECOND`, an idle
//! worker sleeps for up to `MAX_PARK_DELAY` before it parks, so that one wake-up handles several messages.

use std::cell::Cell;
use std::io;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use tokio::runtime::{Builder, Runtime};

const RATE_WINDOW: Duration = Duration::from_millis(50);
/// The delay is the time in which this many messages arrive, so it shortens as the load rises.
const TARGET_MESSAGES_PER_WAKEUP: f64 = 32.0;
const MAX_PARK_DELAY: Duration = Duration::from_millis(3);
/// Below this rate, a delay would seldom batch three messages.
const MIN_MESSAGES_PER_SECOND: f64 = 1500.0;

static PAUSE_GUARD_COUNT: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static MESSAGE_COUNT: Cell<u32> = const { Cell::new(0) };
    /// The start of the current window, and the delay computed from the previous one.
    static WINDOW: Cell<(Instant, Option<Duration>)> = Cell::new((Instant::now(), None));
}

pub fn build_runtime() -> io::Result<Runtime> {
    let has_one_core = std::thread::available_parallelism().is_ok_and(|core_count| core_count.get() == 1);
    let mut builder = if has_one_core { Builder::new_current_thread() } else { Builder::new_multi_thread() };
    builder.enable_all().on_thread_park(delay_park_if_busy).build()
}

pub(crate) fn count_message() {
    MESSAGE_COUNT.set(MESSAGE_COUNT.get().wrapping_add(1));
}

fn delay_park_if_busy() {
    let (window_start, mut park_delay) = WINDOW.get();
    let elapsed = window_start.elapsed();
    if elapsed > RATE_WINDOW {
        let rate = f64::from(MESSAGE_COUNT.take()) / elapsed.as_secs_f64();
        park_delay = (rate > MIN_MESSAGES_PER_SECOND)
            .then(|| Duration::from_secs_f64(TARGET_MESSAGES_PER_WAKEUP / rate).min(MAX_PARK_DELAY));
        WINDOW.set((window_start + elapsed, park_delay));
    }
    if let Some(park_delay) = park_delay.filter(|_| PAUSE_GUARD_COUNT.load(Relaxed) == 0) {
        std::thread::sleep(park_delay);
    }
}

/// Disables the delay while it exists, for work that would incur it on each database round trip.
pub(crate) struct CoalescingPauseGuard(());

impl CoalescingPauseGuard {
    pub fn acquire() -> Self {
        PAUSE_GUARD_COUNT.fetch_add(1, Relaxed);
        Self(())
    }
}

impl Drop for CoalescingPauseGuard {
    fn drop(&mut self) {
        PAUSE_GUARD_COUNT.fetch_sub(1, Relaxed);
    }
}
