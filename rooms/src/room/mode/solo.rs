//! A single-player room, in which the server verifies the score.

use downstack_engine::{Rules, Seed, Tick};
use downstack_protocol::ErrorCode::TooFast;
use downstack_protocol::http::PlayerId;
use downstack_protocol::{ApiError, MemberId, Millis, RoomSettings, SoloInfo, UnrankedReason};

use crate::rate_limit::RateLimit;
use crate::room::state::RoomState;

/// A game that continues after more pause time than this is unranked.
const RANKED_PAUSE_BUDGET_SECONDS: u16 = 60;

pub enum SoloKind {
    Free,
    /// The challenge's id, and the seed of its piece sequence.
    Challenge(String, Seed),
    /// The tournament's id.
    Qualifier(String),
}

impl SoloKind {
    pub(in crate::room) fn build_room_settings(&self, rules: Rules) -> RoomSettings {
        let name = match self {
            Self::Free => "Solo",
            Self::Challenge(..) => "Challenge",
            Self::Qualifier(_) => "Qualifier",
        };
        RoomSettings {
            name: name.into(),
            public: false,
            seats: 1,
            teams: 0,
            first_to: 1,
            pause_budget_seconds: RANKED_PAUSE_BUDGET_SECONDS,
            rules,
            max_bot_pieces_per_second: 0,
        }
    }
}

pub struct SoloMode {
    pub member_id: MemberId,
    pub kind: SoloKind,
    /// Why the current game is unranked, other than an exhausted pause budget.
    pub unranked_reason: Option<UnrankedReason>,
    /// The board's tick when the pause budget was exhausted.
    pub pause_expired_tick: Option<Tick>,
    pub restart_rate_limit: RateLimit<10, 500>,
}

impl SoloMode {
    pub fn new(member_id: MemberId, kind: SoloKind) -> Self {
        Self {
            member_id,
            kind,
            unranked_reason: None,
            pause_expired_tick: None,
            restart_rate_limit: RateLimit::default(),
        }
    }

    pub fn to_info(&self) -> SoloInfo {
        SoloInfo {
            challenge: if let SoloKind::Challenge(id, _) = &self.kind { Some(id.clone()) } else { None },
            tournament: if let SoloKind::Qualifier(id) = &self.kind { Some(id.clone()) } else { None },
            unranked: match self.unranked_reason {
                Some(UnrankedReason::TooFast) => self.unranked_reason,
                reason => self.pause_expired_tick.map(|_| UnrankedReason::LongPause).or(reason),
            },
        }
    }

    pub fn fixed_seed(&self) -> Option<Seed> {
        if let SoloKind::Challenge(_, seed) = self.kind { Some(seed) } else { None }
    }

    pub fn start_game(&mut self, now: Millis, state: &mut RoomState) {
        let reasons = [
            (state.members.get_mut(self.member_id).public.bot, UnrankedReason::Bot),
            (matches!(self.kind, SoloKind::Challenge(..)), UnrankedReason::KnownPieces),
            (state.settings.rules.find_solo_mode().is_none(), UnrankedReason::ChangedRules),
        ];
        self.unranked_reason = reasons.into_iter().find_map(|(applies, reason)| applies.then_some(reason));
        self.pause_expired_tick = None;
        state.start_set(now, &[], self.fixed_seed());
    }

    pub fn restart_game(&mut self, now: Millis, state: &mut RoomState) -> Result<(), ApiError> {
        if !self.restart_rate_limit.try_acquire(now) {
            return Err(TooFast.with_message("Restarts are limited to ten at once, then two a second."));
        }
        self.abandon_game(now, state);
        self.start_game(now, state);
        Ok(())
    }

    /// Ends a running game at its current tick, so that its score is recorded.
    pub fn abandon_game(&mut self, now: Millis, state: &mut RoomState) {
        state.withdraw_from_set(now, self.member_id);
        self.conclude_game(now, state);
    }

    pub fn conclude_game(&mut self, now: Millis, state: &mut RoomState) {
        state.conclude_game(now, |replay| {
            // A game that did not continue after its pause budget was exhausted stays ranked.
            self.pause_expired_tick.take_if(|expired_tick| replay.final_states[0].tick <= *expired_tick);
            Some(self.to_info())
        });
    }

    /// Unranks the game if it has exhausted its pause budget or failed the speed check.
    pub fn update_ranking_eligibility(&mut self, state: &mut RoomState) {
        let Some(session) = state.game_session() else { return };
        let is_too_fast = session.is_too_fast(0);
        if self.pause_expired_tick.is_none()
            && state.is_playing()
            && session.seat_clock(0).pause_budget_ms == 0
        {
            self.pause_expired_tick = Some(session.game().board(0).tick());
            state.mark_changed();
        }
        if is_too_fast && !self.is_automated() {
            self.unranked_reason = Some(UnrankedReason::TooFast);
            state.mark_changed();
        }
    }

    /// These two reasons also exclude a game from challenges, so no other reason replaces them.
    fn is_automated(&self) -> bool {
        matches!(self.unranked_reason, Some(UnrankedReason::Bot | UnrankedReason::TooFast))
    }

    pub fn mark_pieces_exposed(&mut self, state: &mut RoomState) {
        if !self.is_automated() {
            self.unranked_reason = Some(UnrankedReason::KnownPieces);
        }
        state.mark_changed();
    }

    /// Returns `None` unless `player` owns the room's game.
    pub fn find_challenge_setup(&self, player: PlayerId, state: &RoomState) -> Option<(String, Rules, Seed)> {
        state.members.find_by_id(self.member_id).filter(|member| member.identity.player == Some(player))?;
        let session = state.game_session()?;
        let challenge_id = self.to_info().challenge.unwrap_or_else(|| session.id().into());
        Some((challenge_id, state.settings.rules, session.game().seed()))
    }
}
