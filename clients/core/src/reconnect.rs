//! The reconnect policy of every client.

/// Limits a connection attempt, because TCP retransmissions become infrequent on a lossy network.
pub const CONNECT_TIMEOUT_MS: u32 = 4000;
/// A socket with no game traffic is pinged after this much idle time, and closed after as much again.
pub const IDLE_TIMEOUT_MS: u32 = 10_000;

const MIN_RECONNECT_DELAY_MS: u32 = 250;
const MAX_RECONNECT_DELAY_MS: u32 = 2000;

/// The exponential backoff before a connection attempt. `failure_count` is the number of consecutive failed attempts,
/// and is reset when the server accepts a connection.
pub fn get_reconnect_delay_ms(failure_count: u32) -> u32 {
    MIN_RECONNECT_DELAY_MS.saturating_mul(2_u32.saturating_pow(failure_count)).min(MAX_RECONNECT_DELAY_MS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_delay_doubles_up_to_its_limit() {
        assert_eq!([0, 1, 2, 3, 4, u32::MAX].map(get_reconnect_delay_ms), [250, 500, 1000, 2000, 2000, 2000]);
    }
}
