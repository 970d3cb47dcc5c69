//! Writes the replay of a long duel between two fast bots, for `tests/bench replay`.

use downstack_engine::{AttackTable, Ruleset};
use downstack_protocol::RoomSettings;
use downstack_tests::{ClientKind, NetworkProfile, Simulation};

const USAGE: &str = "usage: long-replay FILE RULESET MINUTES";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [path, ruleset, minutes] = &std::env::args().skip(1).collect::<Vec<_>>()[..] else {
        return Err(USAGE.into());
    };
    let ruleset = Ruleset::ALL.into_iter().find(|known| known.name() == ruleset).ok_or(USAGE)?;
    let minutes: u16 = minutes.parse()?;
    let mut settings = RoomSettings::new("Long".into(), ruleset);
    let rules = &mut settings.rules;
    (rules.attack, rules.gravity_percent, rules.time_limit_seconds) = (AttackTable::None, 25, minutes * 60);
    let mut simulation = Simulation::new(1, settings);
    (0..2).for_each(|_| _ = simulation.add_client(ClientKind::Bot(9), NetworkProfile::with_round_trip(60)));
    simulation
        .run_until(u64::from(minutes + 1) * 60_000, |simulation| !simulation.checker.replays.is_empty());
    Ok(std::fs::write(path, &simulation.checker.replays[0])?)
}
