//! Limits the search effort of a bot that shares a thread with others.

use std::time::Duration;

/// A frame this late indicates contention for the thread. It is below one tick, so no key is late yet.
const LATENESS_MAX: Duration = Duration::from_millis(8);

/// Halves the effort after each late frame, and increases it linearly after each punctual one.
pub struct SearchThrottle {
    /// In halves of a percent.
    level: u8,
}

impl SearchThrottle {
    pub const FULL: Self = Self { level: 200 };

    /// Records the `lateness` of a frame, and returns the percentage of its default search that the bot may run.
    pub fn update_effort_percent(&mut self, lateness: Duration) -> u8 {
        self.level =
            if lateness > LATENESS_MAX { self.level / 2 } else { (self.level + 1).min(Self::FULL.level) };
        self.level / 2
    }
}

#[test]
fn effort_halves_on_a_late_frame_and_recovers_linearly() {
    let mut throttle = SearchThrottle::FULL;
    let mut run_frames = |frame_count, late_ms| {
        (0..frame_count).map(|_| throttle.update_effort_percent(Duration::from_millis(late_ms))).last()
    };
    assert_eq!(
        [run_frames(100, 2), run_frames(1, 12), run_frames(7, 12), run_frames(20, 2), run_frames(180, 2)],
        [100, 50, 0, 10, 100].map(Some)
    );
}
