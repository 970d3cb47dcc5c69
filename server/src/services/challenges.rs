//! Solo games that the server runs, and the challenges that are created from them.

use std::sync::Arc;

use downstack_engine::{RuleError, Rules, Seed};
use downstack_protocol::ErrorCode::{NotAllowed, NotFound};
use downstack_protocol::Replay;
use downstack_protocol::codec::WireFormat;
use downstack_protocol::http::{
    Account, Challenge, CreateChallengeRequest, CreateSoloRequest, GameKind, PlayerId,
};
use downstack_rooms::room::{Identity, Room, SoloKind};

use super::games::{get_public_game, get_replay};
use super::quotas::Owner;
use super::rooms::{CreatedRoom, RoomRegistry};
use crate::error::{ServiceError, ServiceResult};
use crate::platform::tokens;
use crate::store::{LeaderboardKey, Record, StoredChallenge, WriteQueue};

const MAX_LEADER_COUNT: i64 = 50;

pub struct ChallengeService {
    registry: Arc<RoomRegistry>,
    write_queue: Arc<WriteQueue>,
}

impl ChallengeService {
    pub fn new(registry: Arc<RoomRegistry>) -> Self {
        Self { write_queue: Arc::clone(&registry.context.write_queue), registry }
    }

    pub async fn create_solo_room(
        &self,
        account: &Account,
        owner: &Owner,
        request: CreateSoloRequest,
    ) -> ServiceResult<CreatedRoom> {
        let (rules, game_kind, solo_kind) = match request {
            CreateSoloRequest::Rules(rules) => (rules, GameKind::Solo, SoloKind::Free),
            CreateSoloRequest::Challenge(id) => {
                let challenge = self.load_challenge(&id).await?;
                if let Some(Ok(source)) =
                    challenge.room_code.as_deref().map(|code| self.registry.get_room(code))
                {
                    source.update_room(|room, now| room.mark_pieces_exposed(now, &id));
                }
                (challenge.rules, GameKind::Challenge, SoloKind::Challenge(id, challenge.seed))
            }
        };
        rules.validate()?;
        let create_room =
            |now, code, seed| Room::new_solo(now, code, rules, seed, Identity::from(account), solo_kind);
        let room = self.registry.register_room(
            RoomRegistry::create_result_handler(game_kind),
            owner,
            create_room,
        )?;
        Ok(self.registry.wait_until_journalled(&room).await)
    }

    async fn load_challenge(&self, id: &str) -> ServiceResult<Arc<StoredChallenge>> {
        let make_error =
            || NotFound.with_message("There is no challenge at this link. Check that it was copied whole.");
        let id = tokens::parse_id(id).ok_or_else(make_error)?;
        Ok(self.write_queue.find_challenge(id).await?.ok_or_else(make_error)?)
    }

    /// Returns the code of the room whose running game the challenge `id` was created from.
    pub async fn find_source_room(&self, id: &str) -> ServiceResult<Option<String>> {
        Ok(self.load_challenge(id).await?.room_code.clone())
    }

    pub async fn get_challenge(&self, id: String) -> ServiceResult<Challenge> {
        let (challenge, store) = (self.load_challenge(&id).await?, &self.write_queue.store);
        let creator_name =
            store.players().find_by_id(challenge.creator_id).await?.map(|creator| creator.account.name);
        let leaders = store
            .leaderboards()
            .list_entries(&LeaderboardKey::for_challenge(&id), 0, MAX_LEADER_COUNT)
            .await?;
        Ok(Challenge { id, rules: challenge.rules, creator_name, leaders })
    }

    /// Idempotent: the same request gives the same id.
    pub async fn create_challenge(
        &self,
        creator_id: PlayerId,
        request: CreateChallengeRequest,
    ) -> ServiceResult<Challenge> {
        let challenge = match request {
            CreateChallengeRequest::Room(code) => {
                // Every other code gets the same error, so that this route cannot be used to guess codes.
                let make_error = || NotAllowed.with_message("You have no solo game in that room.");
                let room = self.registry.get_room(&code).map_err(|_| make_error())?;
                let (id, rules, seed) =
                    room.read(|room| room.find_challenge_setup(creator_id))?.ok_or_else(make_error)?;
                StoredChallenge { id, rules, seed, creator_id, room_code: Some(room.code.clone()) }
            }
            CreateChallengeRequest::Game(id) => self.derive_from_game(creator_id, id).await?,
            CreateChallengeRequest::Pieces { rules, seed: digits } => {
                rules.validate()?;
                let mut seed = Seed([0; 32]);
                hex::decode_to_slice(digits, &mut seed.0).map_err(|_| RuleError {
                    field: "seed",
                    reason: "must be 64 hexadecimal digits".into(),
                })?;
                StoredChallenge {
                    id: derive_challenge_id(&rules, seed),
                    rules,
                    seed,
                    creator_id,
                    room_code: None,
                }
            }
        };
        self.write_queue.check_capacity()?;
        let id = challenge.id.clone();
        self.write_queue.add_batch(vec![Record::Challenge(Arc::new(challenge))]);
        self.get_challenge(id).await
    }

    async fn derive_from_game(&self, creator_id: PlayerId, id: String) -> ServiceResult<StoredChallenge> {
        let game = get_public_game(&self.write_queue, &id).await?;
        let (GameKind::Solo, [player]) = (game.kind, &game.players[..]) else {
            return Err(NotAllowed
                .with_message("Only a solo game with its own pieces can become a challenge.")
                .into());
        };
        let recording = Replay::from_file(&get_replay(&self.write_queue, &game).await?)
            .map_err(|error| ServiceError::CorruptData { subject: "replay", reason: error.to_string() })?
            .recording;
        let creator_id = player.player.unwrap_or(creator_id);
        Ok(StoredChallenge { id, rules: recording.rules, seed: recording.seed, creator_id, room_code: None })
    }
}

fn derive_challenge_id(rules: &Rules, seed: Seed) -> String {
    hex::encode(&blake3::keyed_hash(&seed.0, &WireFormat::Json.encode(rules)).as_bytes()[..8])
}
