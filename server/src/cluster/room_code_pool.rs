//! Room codes that this node has claimed in advance. No two nodes issue the same code, opening a room needs no query,
//! and every node can find a room as soon as it exists.

use parking_lot::Mutex;
use std::convert::Infallible;

use downstack_engine::Random;
use downstack_protocol::{ApiError, ErrorCode};
use downstack_rooms::room_code::generate_room_code;
use tokio::sync::Notify;

use super::HEARTBEAT_INTERVAL;
use crate::platform::tokens;
use crate::store::{Store, StoreResult};

const MIN_POOL_SIZE: usize = 1024;

#[derive(Default)]
pub struct RoomCodePool {
    codes: Mutex<Vec<String>>,
    was_taken: Notify,
}

impl RoomCodePool {
    pub fn take_code(&self) -> Result<String, ApiError> {
        self.was_taken.notify_one();
        let make_error =
            || ErrorCode::Unavailable.with_message("No room can be opened just now. Try again shortly.");
        self.codes.lock().pop().ok_or_else(make_error)
    }

    pub async fn refill(&self, store: &Store) -> StoreResult<()> {
        while self.codes.lock().len() < MIN_POOL_SIZE {
            let mut random = Random::new(tokens::generate_seed(), 0);
            let candidates: Vec<_> = (0..MIN_POOL_SIZE).map(|_| generate_room_code(&mut random)).collect();
            let claimed = store.nodes().claim_room_codes(&candidates).await?;
            self.codes.lock().extend(claimed);
        }
        Ok(())
    }

    pub async fn run_refill_loop(&self, store: &Store) -> Infallible {
        loop {
            match self.refill(store).await {
                Ok(()) => self.was_taken.notified().await,
                Err(_) => tokio::time::sleep(HEARTBEAT_INTERVAL).await,
            }
        }
    }
}
