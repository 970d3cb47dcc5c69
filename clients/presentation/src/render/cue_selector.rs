//! Selects a frame's sound cues and music state.

use downstack_core::frame::{BoardOverlay, PlayerDisplayInfo};
use downstack_engine::{EndCause, Verdict};

use super::board_animation::BoardAnimation;
use super::scene::Scene;
use crate::audio::{MusicState, SoundCue};

/// With more boards than this, remote boards are muted.
const MAX_AUDIBLE_BOARDS: usize = 3;

#[derive(Default)]
pub struct CueSelector {
    countdown_seconds: Option<u32>,
    /// `None` before the first frame, so that joining a finished game plays no cue.
    was_over: Option<bool>,
}

impl CueSelector {
    pub fn select_cues(
        &mut self,
        scene: &mut Scene,
        boards: &[(&PlayerDisplayInfo, &BoardAnimation)],
        verdict: Option<&Verdict>,
    ) {
        let local_boards = || boards.iter().filter(|(player, _)| player.is_local);
        let Some(&(first, first_animation)) = local_boards().next().or(boards.first()) else { return };
        let is_spectator = !first.is_local;
        let mut cues = Vec::new();
        for (player, animation) in boards {
            let is_audible = |cue: &&SoundCue| match cue {
                _ if player.is_local => true,
                SoundCue::KnockOut => boards.len() <= MAX_AUDIBLE_BOARDS,
                SoundCue::Move | SoundCue::Turn | SoundCue::Hold | SoundCue::Warning => false,
                _ => is_spectator && boards.len() <= MAX_AUDIBLE_BOARDS,
            };
            cues.extend(animation.cues.iter().filter(is_audible));
        }

        let countdown_seconds = match first.overlay {
            Some(BoardOverlay::Countdown { remaining_ms, .. }) if verdict.is_none() => {
                Some(remaining_ms.div_ceil(1000))
            }
            _ => None,
        };
        if std::mem::replace(&mut self.countdown_seconds, countdown_seconds) != countdown_seconds {
            cues.extend(if countdown_seconds.is_some() {
                Some(SoundCue::Countdown)
            } else {
                first.overlay.is_none().then_some(SoundCue::Go)
            });
        }
        if self.was_over.replace(verdict.is_some()) == Some(false)
            && let Some(verdict) = verdict
        {
            let has_won = match boards {
                [_] => first_animation.view.end.is_some_and(|end| end.cause != EndCause::ToppedOut),
                _ => {
                    is_spectator
                        || local_boards()
                            .any(|(player, _)| verdict.places.get(usize::from(player.seat)) == Some(&1))
                }
            };
            cues.extend(has_won.then_some(SoundCue::Win));
        }
        for cue in cues {
            scene.cues.extend((!scene.cues.contains(&cue)).then_some(cue));
        }

        scene.music_state = match first.overlay {
            _ if verdict.is_some() => MusicState::Silent,
            Some(BoardOverlay::Countdown { .. } | BoardOverlay::Paused { .. }) => MusicState::Silent,
            _ if local_boards().any(|(_, animation)| animation.is_in_danger()) => MusicState::Tense,
            _ => MusicState::Playing,
        };
    }
}
