//! Conversions between a room's state and its stored types. Connections, timers and rate limits are not stored.

use super::v1;
use crate::room::members::{MemberState, Members};
use crate::room::mode::RoomMode;
use crate::room::mode::scheduled::ScheduledMode;
use crate::room::mode::solo::SoloMode;
use crate::room::set::{Set, SetPhase, SetPlayer};
use crate::room::{Identity, MatchSide, ScheduledMatch, SetAttempt, SoloKind};

impl From<&RoomMode> for v1::Mode {
    fn from(mode: &RoomMode) -> Self {
        match mode {
            RoomMode::Casual => Self::Casual,
            RoomMode::Solo(mode) => Self::Solo {
                member_id: mode.member_id,
                kind: match &mode.kind {
                    SoloKind::Free => v1::SoloKind::Free,
                    SoloKind::Challenge(id, seed) => v1::SoloKind::Challenge(id.clone(), *seed),
                    SoloKind::Qualifier(id) => v1::SoloKind::Qualifier(id.clone()),
                },
                unranked_reason: mode.unranked_reason,
                pause_expired_tick: mode.pause_expired_tick,
            },
            RoomMode::Scheduled(mode) => Self::Scheduled {
                scheduled_match: mode.scheduled_match.clone().into(),
                member_ids: mode.member_ids,
                walkover: mode.walkover,
            },
        }
    }
}

impl From<v1::Mode> for RoomMode {
    fn from(stored: v1::Mode) -> Self {
        match stored {
            v1::Mode::Casual => Self::Casual,
            v1::Mode::Solo { member_id, kind, unranked_reason, pause_expired_tick } => {
                let kind = match kind {
                    v1::SoloKind::Free => SoloKind::Free,
                    v1::SoloKind::Challenge(id, seed) => SoloKind::Challenge(id, seed),
                    v1::SoloKind::Qualifier(id) => SoloKind::Qualifier(id),
                };
                Self::Solo(Box::new(SoloMode {
                    unranked_reason,
                    pause_expired_tick,
                    ..SoloMode::new(member_id, kind)
                }))
            }
            v1::Mode::Scheduled { scheduled_match, member_ids, walkover } => {
                let scheduled_match = scheduled_match.into();
                Self::Scheduled(Box::new(ScheduledMode {
                    scheduled_match,
                    member_ids,
                    ready_deadline: None,
                    walkover,
                }))
            }
        }
    }
}

impl From<ScheduledMatch> for v1::ScheduledMatch {
    fn from(source: ScheduledMatch) -> Self {
        Self {
            purpose: source.purpose,
            set_attempt: (source.set_attempt.set_id, source.set_attempt.attempt),
            sides: source.sides.map(|MatchSide { name, player, is_bot, wins }| v1::MatchSide {
                name,
                player,
                is_bot,
                wins,
            }),
            ready_timeout_ms: source.ready_timeout_ms,
            is_held: source.is_held,
            is_paused: source.is_paused,
            spectator_delay_ms: source.spectator_delay_ms,
            staff_player_ids: source.staff_player_ids,
        }
    }
}

impl From<v1::ScheduledMatch> for ScheduledMatch {
    fn from(stored: v1::ScheduledMatch) -> Self {
        Self {
            purpose: stored.purpose,
            set_attempt: SetAttempt { set_id: stored.set_attempt.0, attempt: stored.set_attempt.1 },
            sides: stored.sides.map(|v1::MatchSide { name, player, is_bot, wins }| MatchSide {
                name,
                player,
                is_bot,
                wins,
            }),
            ready_timeout_ms: stored.ready_timeout_ms,
            is_held: stored.is_held,
            is_paused: stored.is_paused,
            spectator_delay_ms: stored.spectator_delay_ms,
            staff_player_ids: stored.staff_player_ids,
        }
    }
}

impl From<&Members> for v1::Members {
    fn from(members: &Members) -> Self {
        Self {
            entries: members.iter().map(Into::into).collect(),
            host: members.host,
            last_id: members.last_id,
            has_seated_account: members.has_seated_account,
            banned_players: members.banned_players.clone(),
        }
    }
}

impl From<v1::Members> for Members {
    fn from(stored: v1::Members) -> Self {
        let v1::Members { entries, host, last_id, has_seated_account, banned_players } = stored;
        let entries = entries.into_iter().map(Into::into).collect();
        Self { entries, host, last_id, has_seated_account, banned_players }
    }
}

impl From<&MemberState> for v1::Member {
    fn from(member: &MemberState) -> Self {
        let Identity { player, name, is_muted } = member.identity.clone();
        Self {
            public: member.public.clone(),
            identity: v1::Identity { player, name, is_muted },
            seat_token: member.seat_token.clone(),
            is_reserved: member.is_reserved,
            handling: member.handling,
            bot_level: member.bot_level,
        }
    }
}

impl From<v1::Member> for MemberState {
    fn from(stored: v1::Member) -> Self {
        let v1::Member { public, identity, seat_token, is_reserved, handling, bot_level } = stored;
        let identity = Identity { player: identity.player, name: identity.name, is_muted: identity.is_muted };
        Self { is_reserved, handling, bot_level, ..Self::new(0, public, identity, seat_token) }
    }
}

impl From<&Set> for v1::Set {
    fn from(set: &Set) -> Self {
        Self {
            players: set.players.iter().cloned().map(Into::into).collect(),
            session: set.session.to_stored(),
            phase: match set.phase {
                SetPhase::Playing => v1::SetPhase::Playing,
                SetPhase::NextGameAt(time) => v1::SetPhase::NextGameAt(time),
                SetPhase::Finished(result) => v1::SetPhase::Finished(result),
            },
            consecutive_draw_count: set.consecutive_draw_count,
        }
    }
}

impl From<SetPlayer> for v1::SetPlayer {
    fn from(SetPlayer { score, player_id, pause_budget_ms, has_left, is_too_fast }: SetPlayer) -> Self {
        Self { score, player_id, pause_budget_ms, has_left, is_too_fast }
    }
}

impl From<v1::SetPlayer> for SetPlayer {
    fn from(
        v1::SetPlayer { score, player_id, pause_budget_ms, has_left, is_too_fast }: v1::SetPlayer,
    ) -> Self {
        Self { score, player_id, pause_budget_ms, has_left, is_too_fast }
    }
}
