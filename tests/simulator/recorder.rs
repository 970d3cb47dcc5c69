//! Records games for property tests. Bots clear lines, and random key events add irregular states.

use downstack_ai::{AiPlayer, run_ai_tick};
use downstack_engine::{AttackTable, Entrant, Input, Key, Random, Rules, Ruleset, Seat};
use downstack_protocol::{Recording, ReplayStep};

#[derive(Clone, Debug)]
pub struct RecordingConfig {
    pub ruleset: Ruleset,
    pub seed: u64,
    pub seat_count: usize,
    pub random_key_interval: u32,
    pub has_garbage: bool,
}

pub fn record_game(config: &RecordingConfig) -> Recording {
    let mut rules = Rules::versus(config.ruleset);
    if config.has_garbage && rules.colours {
        rules.attack = AttackTable::Plain;
    }
    let entrants = vec![Entrant { handling: AiPlayer::HANDLING, ..Entrant::default() }; config.seat_count];
    let mut recording = Recording::new(rules, config.seed.into(), entrants);
    let mut game = recording.create_game();
    let mut random = Random::new(config.seed.into(), 9);
    let mut pilots: Vec<AiPlayer> =
        game.seats().map(|_| AiPlayer::new(5 + random.next_below(6) as u8, random.next_seed())).collect();
    for _ in 0..3000 {
        run_ai_tick(&mut game, &mut pilots, |_, seat, input| {
            recording.input_log.push(seat, input.map_or(ReplayStep::FinishTick, ReplayStep::Input));
        });
        if random.next_below(config.random_key_interval) == 0 {
            let seat = random.next_below(config.seat_count as u32) as Seat;
            let input = Input::from_key(random.choose_item(&Key::ALL), random.next_below(3) == 0);
            game.apply_input(seat, input).unwrap();
            recording.input_log.push(seat, ReplayStep::Input(input));
        }
    }
    recording
}
