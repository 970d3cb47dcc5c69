//! A game is stored as its initial state and its input log, and is restored by replaying the log.

use downstack_engine::{Game, GameSnapshot, Seat};
use downstack_protocol::{InputLog, Recording, ReplayStep};

/// Replaces the start of an input log that has outgrown a replay file, so that the game can still be resumed.
struct Checkpoint {
    snapshot: GameSnapshot,
    /// The steps since `snapshot`.
    input_log: InputLog,
    /// Counts from 1.
    number: u32,
}

pub struct GameLog {
    recording: Recording,
    checkpoint: Option<Box<Checkpoint>>,
}

impl GameLog {
    pub fn new(recording: Recording) -> Self {
        Self { recording, checkpoint: None }
    }

    /// `input_log` starts from `checkpoint` if there is one, and otherwise from `initial_recording`.
    pub fn restore(
        initial_recording: Recording,
        checkpoint: Option<GameSnapshot>,
        input_log: InputLog,
    ) -> Self {
        match checkpoint {
            Some(snapshot) => Self {
                recording: Recording { input_log: InputLog::overflowed(), ..initial_recording },
                checkpoint: Some(Box::new(Checkpoint { snapshot, input_log, number: 1 })),
            },
            None => Self::new(Recording { input_log, ..initial_recording }),
        }
    }

    /// Creates the game in the state that [`Self::input_log`] starts from.
    pub fn create_game(&self) -> Game {
        let mut game = self.recording.create_game();
        if let Some(snapshot) = self.checkpoint_snapshot() {
            game.restore_snapshot(snapshot.clone());
        }
        game
    }

    /// Appends `step`, which has already been applied to `game`. Takes a checkpoint if the log overflows.
    pub fn append_step(&mut self, seat: Seat, step: ReplayStep, game: &Game) {
        let input_log = self
            .checkpoint
            .as_mut()
            .map_or(&mut self.recording.input_log, |checkpoint| &mut checkpoint.input_log);
        input_log.push(seat, step);
        if input_log.has_overflowed() {
            let (snapshot, number) = (game.to_snapshot(), self.checkpoint_count() + 1);
            self.checkpoint = Some(Box::new(Checkpoint { snapshot, input_log: InputLog::default(), number }));
            self.recording.input_log = InputLog::overflowed();
        }
    }

    /// The steps since the latest checkpoint, or since the start.
    pub fn input_log(&self) -> &InputLog {
        self.checkpoint.as_ref().map_or(&self.recording.input_log, |checkpoint| &checkpoint.input_log)
    }

    pub fn checkpoint_count(&self) -> u32 {
        self.checkpoint.as_ref().map_or(0, |checkpoint| checkpoint.number)
    }

    pub fn checkpoint_snapshot(&self) -> Option<&GameSnapshot> {
        self.checkpoint.as_ref().map(|checkpoint| &checkpoint.snapshot)
    }

    pub fn recording(&self) -> &Recording {
        &self.recording
    }

    /// A copy of the recording with an empty input log.
    pub fn to_initial_recording(&self) -> Recording {
        let Recording { rules, seed, entrants, teams, .. } = &self.recording;
        Recording { teams: teams.clone(), ..Recording::new(*rules, *seed, entrants.clone()) }
    }
}
