use macro_rules_attribute::apply;

use super::RoomListing;

/// The server's current load.
#[apply(api_type)]
#[cfg_attr(feature = "openapi", schema(as = Load))]
pub struct ServerLoad {
    /// One entry for each node that responded.
    pub nodes: Vec<NodeLoad>,
    /// The 100 rooms with the most members and spectators, including private rooms.
    pub rooms: Vec<RoomLoad>,
}

#[apply(api_type)]
pub struct NodeLoad {
    /// The node's cluster address; null for a single-node server.
    pub address: Option<String>,
    pub version: String,
    pub uptime_ms: u64,
    pub rooms: u64,
    /// Rooms in which a set or a solo game is being played.
    pub games: u64,
    /// Connected room members, excluding hosted bots.
    pub players: u64,
    pub spectators: u64,
    pub bots: u64,
    /// Tournaments that are in memory.
    pub tournaments: u64,
    /// WebSockets and HTTP connections.
    pub connections: u64,
    #[serde(rename = "writes_waiting")]
    pub pending_write_count: u64,
    /// Whether the last database write failed.
    #[serde(rename = "is_store_failing")]
    pub is_database_failing: bool,
    /// Records that the database rejected repeatedly, which are retained in the data directory.
    #[serde(default, rename = "records_set_aside")]
    pub quarantined_record_count: u64,
    /// CPU time on all cores since the process started.
    pub cpu_ms: u64,
    /// Resident set size; null except on Linux.
    pub memory_bytes: Option<u64>,
}

#[apply(api_type)]
pub struct RoomLoad {
    #[serde(flatten)]
    pub listing: RoomListing,
    pub is_public: bool,
    /// Spectators connected to the room's own node.
    pub spectators: u64,
    /// The cluster address of the room's node; null for a single-node server.
    pub node: Option<String>,
}
