//! The built-in AI player. It uses only information that is visible to a human, and acts only through key events. It
//! does no I/O, so it runs in the server, the command line and the web client.

mod ai_player;
mod choice;
mod colours;
mod evaluation;
pub mod movegen;
mod route_follower;
mod routes;
mod simd;
mod skill;
mod speed_limit;
pub mod tactics;

pub use ai_player::{AiPlayer, run_ai_tick};
pub use choice::list_placement_options;
pub use route_follower::RouteFollower;
pub use routes::{Placement, Reach, RouteLimits, RouteStep, find_placements, find_spawn_position};
pub use speed_limit::SpeedLimit;
