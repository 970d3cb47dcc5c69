//! Messages of the ranked queue.

use macro_rules_attribute::apply;

/// The matchmaking status that is sent to a queued player.
#[apply(api_type)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", schema(as = QueueNews))]
pub enum QueueStatus {
    /// `window` is the maximum difference between `rating` and an opponent's rating.
    Waiting {
        rating: i32,
        window: u32,
        others: u32,
    },
    /// An anonymous opponent has been found. `{"ready": true}` confirms, and `false` declines.
    Offer {
        seconds: u32,
    },
    Confirmed,
    /// Both have confirmed, so the set in this room is rated. The socket closes.
    Matched {
        code: String,
    },
    /// The offer was declined or expired. Nothing is rated, and the socket closes.
    Dropped,
}
