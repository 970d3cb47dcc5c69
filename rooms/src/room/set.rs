//! A first-to-N set: its games, its score and its end.

use downstack_engine::{Entrant, Seat, Seed};
use downstack_protocol::http::{GameRecord, PlayerId};
use downstack_protocol::{
    InputLog, MemberId, Millis, Recording, Replay, ReplayStep, SetEnd, SetResult, SetScore, SoloInfo,
    UnrankedReason,
};

use super::game_session::{GameSession, SeatSetup};
use super::snapshot::v1;
use super::state::RoomState;
use super::{FinishedGame, RecoveryMode, RoomEvent, SetOutcome};

/// How long a game's result is displayed before the next countdown.
const INTERMISSION_MS: Millis = 2500;
const MAX_CONSECUTIVE_DRAW_COUNT: u8 = 3;
/// A forfeit in the first game counts as real play only if the loser has placed at least this many pieces.
const MIN_REAL_PLAY_PIECE_COUNT: u32 = 10;
const MAX_GAME_RECORD_COUNT: usize = 1000;

pub struct Set {
    /// Fixed when the set starts.
    pub players: Vec<SetPlayer>,
    /// The running game, or else the most recent one.
    pub session: GameSession,
    pub phase: SetPhase,
    pub consecutive_draw_count: u8,
}

#[derive(Clone)]
pub struct SetPlayer {
    pub score: SetScore,
    /// `None` for any bot.
    pub player_id: Option<PlayerId>,
    pub pause_budget_ms: Millis,
    pub has_left: bool,
    /// Whether any game of the set failed the speed check.
    pub is_too_fast: bool,
}

#[derive(Clone, Copy)]
pub enum SetPhase {
    Playing,
    NextGameAt(Millis),
    Finished(SetResult),
}

impl Set {
    pub fn next_deadline(&self) -> Option<Millis> {
        match self.phase {
            SetPhase::Playing => self.session.next_deadline(),
            SetPhase::NextGameAt(time) => Some(time),
            SetPhase::Finished(_) => None,
        }
    }

    pub fn collect_scores(&self) -> Vec<SetScore> {
        self.players.iter().map(|player| player.score.clone()).collect()
    }

    pub fn result(&self) -> Option<SetResult> {
        match self.phase {
            SetPhase::Finished(result) => Some(result),
            _ => None,
        }
    }

    /// A loser's failed speed check is ignored; otherwise a script could unrank any loss.
    fn find_unranked_reason(&self, winner: Option<usize>, end: SetEnd) -> Option<UnrankedReason> {
        let is_loser = |index: usize| winner.is_some_and(|winner| winner != index);
        let indexed_players = || self.players.iter().enumerate();
        if indexed_players().any(|(index, player)| player.is_too_fast && !is_loser(index)) {
            return Some(UnrankedReason::TooFast);
        }
        let has_played = |player: &SetPlayer| {
            let board =
                self.session.find_seat(player.score.member).map(|seat| self.session.game().board(seat));
            board.is_some_and(|board| board.stats().pieces >= MIN_REAL_PLAY_PIECE_COUNT)
        };
        let won_game_count: u32 = indexed_players().map(|(_, player)| u32::from(player.score.wins)).sum();
        let has_real_play = end != SetEnd::Forfeit
            || won_game_count > 1
            || indexed_players().any(|(index, player)| is_loser(index) && has_played(player));
        (!has_real_play).then_some(UnrankedReason::NoPlay)
    }

    /// Returns the result if the set is between games and is decided.
    fn compute_result(&self, first_to: u8) -> Option<SetResult> {
        let SetPhase::NextGameAt(_) = self.phase else { return None };
        let mut remaining_players = self.players.iter().filter(|player| !player.has_left);
        let side_key = |player: &SetPlayer| player.score.team.ok_or(player.score.member);
        let has_won = |player: &&SetPlayer| player.score.wins >= first_to;
        let first_side = remaining_players.clone().next().map(side_key);
        let (winner, end) = if self.players.len() == 1 {
            (None, SetEnd::Won)
        } else if let Some(winner) = self.players.iter().find(|player| player.has_left && has_won(player)) {
            // A player whose board has ended may leave, and its final score can still win the set.
            (Some(winner), SetEnd::Won)
        } else if remaining_players.clone().all(|player| Some(side_key(player)) == first_side) {
            (remaining_players.next(), SetEnd::Forfeit)
        } else if self.consecutive_draw_count >= MAX_CONSECUTIVE_DRAW_COUNT {
            (None, SetEnd::RefereeCall)
        } else {
            (Some(remaining_players.find(has_won)?), SetEnd::Won)
        };
        Some(SetResult { winner: winner.map(|player| player.score.member), end })
    }
}

impl RoomState {
    /// `initial_wins` is in seat order, and is empty unless the set is resumed. `fixed_seed` replaces the random seed.
    pub fn start_set(&mut self, now: Millis, initial_wins: &[u8], fixed_seed: Option<Seed>) {
        let pause_budget_ms = Millis::from(self.settings.pause_budget_seconds) * 1000;
        let players = self.members.players().enumerate().map(|(index, member)| {
            let wins = initial_wins.get(index).copied().unwrap_or(0);
            SetPlayer {
                score: SetScore {
                    member: member.public.id,
                    name: member.public.name.clone(),
                    wins,
                    team: member.public.team,
                },
                player_id: member.identity.player.filter(|_| !member.public.bot),
                pause_budget_ms,
                has_left: false,
                is_too_fast: false,
            }
        });
        let players: Vec<_> = players.collect();
        let first_epoch = self.game_session().map_or(0, GameSession::next_epoch);
        let session = self.start_game(now, &players, first_epoch, fixed_seed);
        self.set = Some(Set { players, session, phase: SetPhase::Playing, consecutive_draw_count: 0 });
        self.members.clear_ready_flags();
    }

    pub fn restore_set(
        &mut self,
        now: Millis,
        stored: v1::Set,
        mut input_log: InputLog,
        pause_budgets_ms: &[Millis],
        recovery: RecoveryMode,
        fixed_seed: Option<Seed>,
    ) {
        let players: Vec<SetPlayer> = stored.players.into_iter().map(Into::into).collect();
        let phase = match stored.phase {
            v1::SetPhase::Playing => SetPhase::Playing,
            v1::SetPhase::NextGameAt(_) => SetPhase::NextGameAt(now + INTERMISSION_MS),
            v1::SetPhase::Finished(result) => SetPhase::Finished(result),
        };
        let is_running = matches!(phase, SetPhase::Playing);
        // Release 0.1 stored no checkpoint, so its overflowed input log contains only the start of the game.
        let is_void = input_log.has_overflowed() || (is_running && recovery == RecoveryMode::Void);
        if is_void {
            input_log = InputLog::default();
            (0..pause_budgets_ms.len() as Seat).for_each(|seat| input_log.push(seat, ReplayStep::Forfeit));
        }
        let mut session =
            GameSession::restore(now, stored.session, input_log, pause_budgets_ms, &mut self.broadcast);
        if is_running && is_void {
            self.games.pop();
            session = self.start_game(now, &players, session.next_epoch(), fixed_seed);
        }
        self.set =
            Some(Set { players, session, phase, consecutive_draw_count: stored.consecutive_draw_count });
    }

    pub fn start_next_game_if_due(&mut self, now: Millis, fixed_seed: Option<Seed>) {
        if let Some(mut set) =
            self.set.take_if(|set| matches!(set.phase, SetPhase::NextGameAt(time) if time <= now))
        {
            set.session = self.start_game(now, &set.players, set.session.next_epoch(), fixed_seed);
            set.phase = SetPhase::Playing;
            self.set = Some(set);
        }
    }

    fn start_game(
        &mut self,
        now: Millis,
        players: &[SetPlayer],
        first_epoch: u32,
        fixed_seed: Option<Seed>,
    ) -> GameSession {
        let remaining_players =
            players.iter().filter_map(|player| Some((player, self.members.find_by_id(player.score.member)?)));
        let (entrants, setups): (Vec<_>, Vec<_>) = remaining_players
            .map(|(player, member)| {
                let setup = SeatSetup {
                    score: player.score.clone(),
                    connection: member.connection(),
                    pause_budget_ms: player.pause_budget_ms,
                    round_trip_ms: member.round_trip_ms,
                };
                (Entrant { handling: member.handling, handicap: member.public.handicap }, setup)
            })
            .unzip();
        let id = hex::encode(&self.random.next_seed().0[..8]);
        self.games.drain(..self.games.len().saturating_sub(MAX_GAME_RECORD_COUNT - 1));
        self.has_new_game = true;
        self.games.push(GameRecord { id: id.clone(), winner: None });
        let seed = fixed_seed.unwrap_or_else(|| self.random.next_seed());
        let teams = setups.iter().filter_map(|setup| setup.score.team).collect();
        let recording = Recording { teams, ..Recording::new(self.settings.rules, seed, entrants) };
        GameSession::start(now, id, recording, setups, first_epoch, &mut self.broadcast)
    }

    /// Records the current game if it has a verdict, and ends the set if that verdict or a withdrawal decides it.
    pub fn conclude_game(&mut self, now: Millis, build_solo_info: impl FnOnce(&Replay) -> Option<SoloInfo>) {
        let Some(set) = &mut self.set else { return };
        let mut finished_game = None;
        if let Some(replay) = set.session.take_replay() {
            let winner = replay.verdict.winner;
            set.consecutive_draw_count = if winner.is_none() { set.consecutive_draw_count + 1 } else { 0 };
            let mut player_ids = Vec::new();
            for player in &mut set.players {
                let Some(seat) = set.session.find_seat(player.score.member) else { continue };
                player_ids.push(player.player_id);
                player.is_too_fast |= set.session.is_too_fast(seat);
                player.pause_budget_ms = set.session.seat_clock(seat).pause_budget_ms;
                player.score.wins += u8::from(replay.verdict.is_won_by(seat));
            }
            if let Some(record) = self.games.last_mut() {
                record.winner = winner.map(|seat| replay.names[usize::from(seat)].clone());
            }
            set.phase = SetPhase::NextGameAt(now + INTERMISSION_MS);
            finished_game = Some((replay, player_ids));
        }
        let result = set.compute_result(self.settings.first_to);
        if finished_game.is_none() && result.is_none() {
            return;
        }
        let outcome = result.map(|result| {
            set.phase = SetPhase::Finished(result);
            let winner = set.players.iter().position(|player| Some(player.score.member) == result.winner);
            SetOutcome { winner, end: result.end, unranked: set.find_unranked_reason(winner, result.end) }
        });
        let game = finished_game.map(|(replay, players)| FinishedGame {
            solo: build_solo_info(&replay),
            is_public: self.settings.public,
            replay,
            players,
        });
        self.emit_event(RoomEvent::Concluded { game, outcome });
        self.mark_changed();
    }

    pub fn withdraw_from_set(&mut self, now: Millis, member_id: MemberId) {
        let players = self.set.iter_mut().flat_map(|set| &mut set.players);
        players.filter(|player| player.score.member == member_id).for_each(|player| player.has_left = true);
        if let Some((session, seat, broadcast)) = self.find_game_seat(member_id) {
            session.forfeit_seat(now, seat, broadcast);
        }
    }
}
