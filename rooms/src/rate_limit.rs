use downstack_protocol::Millis;

/// Allows `BURST` uses at once, then one every `INTERVAL_MS`. Time is a parameter, so it also runs on a simulated
/// clock.
#[derive(Clone, Copy, Default)]
pub struct RateLimit<const BURST: Millis, const INTERVAL_MS: Millis> {
    refilled_at: Millis,
}

impl<const BURST: Millis, const INTERVAL_MS: Millis> RateLimit<BURST, INTERVAL_MS> {
    pub fn try_acquire(&mut self, now: Millis) -> bool {
        let refilled_at = self.refilled_at.max(now) + INTERVAL_MS;
        let is_allowed = refilled_at <= now + BURST * INTERVAL_MS;
        if is_allowed {
            self.refilled_at = refilled_at;
        }
        is_allowed
    }

    /// Counts a use that has already happened, even past the limit.
    pub fn record_use(&mut self, now: Millis) {
        self.refilled_at = self.refilled_at.max(now) + INTERVAL_MS;
    }

    pub fn next_available_at(&self) -> Millis {
        (self.refilled_at + INTERVAL_MS).saturating_sub(BURST * INTERVAL_MS)
    }
}
