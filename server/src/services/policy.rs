//! What the admins allow on this server: chat and public rooms.

use std::sync::Arc;

use downstack_protocol::http::ServerPolicy;
use downstack_protocol::{ApiError, ErrorCode, RoomSettings};
use parking_lot::RwLock;

use super::cluster_handle::{ClusterEvent, ClusterHandle};
use crate::error::ServiceResult;
use crate::store::{StoreError, WriteQueue};

pub struct PolicyService {
    write_queue: Arc<WriteQueue>,
    cluster: ClusterHandle,
    policy: RwLock<ServerPolicy>,
}

impl PolicyService {
    pub async fn load(write_queue: Arc<WriteQueue>, cluster: ClusterHandle) -> Result<Self, StoreError> {
        let policy = RwLock::new(write_queue.store.server_policy().load_policy().await?);
        Ok(Self { write_queue, cluster, policy })
    }

    pub fn current(&self) -> ServerPolicy {
        *self.policy.read()
    }

    pub async fn set_policy(&self, policy: ServerPolicy) -> ServiceResult<()> {
        self.write_queue.store.server_policy().save_policy(policy).await?;
        *self.policy.write() = policy;
        self.cluster.broadcast_event(ClusterEvent::PolicyChanged);
        Ok(())
    }

    pub async fn reload_policy(&self) -> ServiceResult<()> {
        let policy = self.write_queue.store.server_policy().load_policy().await?;
        *self.policy.write() = policy;
        Ok(())
    }

    pub fn check_room_settings(&self, settings: &RoomSettings) -> Result<(), ApiError> {
        if settings.public && !self.current().public_rooms {
            return Err(ErrorCode::NotAllowed.with_message("Public rooms are turned off on this server."));
        }
        Ok(())
    }

    pub fn check_chat_is_enabled(&self) -> Result<(), ApiError> {
        if !self.current().chat {
            return Err(ErrorCode::NotAllowed.with_message("Chat is turned off on this server."));
        }
        Ok(())
    }
}
