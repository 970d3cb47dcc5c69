//! The application's logic and state. Only this layer uses the store.

pub mod accounts;
pub mod challenges;
pub mod cluster_handle;
mod database;
pub mod disruptions;
pub mod games;
pub mod limits;
pub mod load;
pub mod match_notifications;
pub mod matchmaking;
pub mod policy;
pub mod quotas;
pub mod rate_limits;
pub mod recovery;
pub mod rooms;
pub mod tournaments;

use std::sync::Arc;

pub use self::database::DATABASE_TIMEOUT;
use crate::platform::clock::MonotonicClock;

/// The services, for the layers above. It has no logic, and no service receives it.
pub struct AppState {
    pub clock: MonotonicClock,
    pub invite_origin: Option<String>,
    pub accounts: Arc<accounts::AccountService>,
    pub admission: Arc<rate_limits::AdmissionControl>,
    pub authenticator: Arc<accounts::Authenticator>,
    pub challenges: challenges::ChallengeService,
    pub games: games::GameService,
    pub load: load::LoadMonitor,
    pub matchmaker: Arc<matchmaking::Matchmaker>,
    pub moderation: accounts::ModerationService,
    pub notifier: Arc<match_notifications::MatchNotifier>,
    pub player_events: Arc<accounts::PlayerEvents>,
    pub policy: Arc<policy::PolicyService>,
    pub recovery: Arc<recovery::RoomRecovery>,
    pub room_registry: Arc<rooms::RoomRegistry>,
    pub rooms: Arc<rooms::RoomService>,
    pub tournaments: tournaments::TournamentService,
}
