//! Simulates every size of every format with random results, forfeits and corrections.

use std::collections::{BTreeMap, BTreeSet};

use downstack_engine::Random;
use downstack_tournaments::*;

use crate::harness::*;

fn run_random_command(harness: &mut Harness, random: &mut Random, played: &[ScheduledSet], size: u32) {
    let scheduled =
        &played[played.len() - 1 - random.next_below(played.len().min(size as usize) as u32) as usize];
    let (set, entrant, other) =
        (scheduled.set, random.choose_item(&get_players(scheduled)), 1 + random.next_below(size));
    let view = harness.build_view();
    let inactive = view
        .entrants
        .iter()
        .find(|entrant| entrant.state != EntrantState::Entered)
        .map_or(1, |inactive| inactive.id);
    let games = view.sets.iter().find(|candidate| candidate.id == set).and_then(|set| set.games.first());
    let command = match random.next_below(12) {
        0 | 1 => Command::SetResult { set, winner: entrant, wins: None },
        2 => Command::DoubleForfeit { set },
        3 => Command::SetScore { set, wins: [1, 0] },
        4 => Command::ReplayGame { set, game: games.map(|game| game.id.clone()) },
        5 => Command::Disqualify { entrant },
        6 => Command::Reinstate { entrant: inactive },
        7 => Command::Withdraw { entrant },
        8 => Command::Rejoin { entrant: inactive },
        9 => Command::Swap { first: other, second: 1 + random.next_below(size) },
        10 => make_add_command([format!("Late {}", harness.events.len())]),
        _ => Command::Undo,
    };
    let before = harness.tournament.list_scheduled_sets();
    let Ok(decision) = harness.try_command(ORGANISER, command) else { return };
    for scheduled in harness.tournament.list_scheduled_sets() {
        if let Some(previous) =
            before.iter().find(|old| (old.set, old.attempt) == (scheduled.set, scheduled.attempt))
        {
            assert_eq!(previous.sides, scheduled.sides, "a room outlived {}", decision.summary);
        }
    }
    let is_undoable = decision.events.iter().any(|event| matches!(event, Event::Corrected(_)));
    if is_undoable && view.settings.format != Format::Swiss {
        let mut undone = harness.clone();
        undone.run_command(Command::Undo);
        let summarise_sets = |view: &View| -> Vec<_> {
            view.sets
                .iter()
                .map(|set| (set.id, set.slots.clone(), set.winner_side, set.games.clone()))
                .collect()
        };
        assert!(
            summarise_sets(&undone.build_view()) == summarise_sets(&view),
            "undoing {} did not restore the sets",
            decision.summary
        );
    }
}

fn simulate_tournament(format: Format, size: u32) -> Harness {
    let mut random = Random::new(u64::from(size).into(), format as u64);
    let mut harness = Harness::start_new(format, size);
    let command_interval = if format == Format::RoundRobin { 2 + size * size / 10 } else { 2 + size / 12 };
    let mut played = Vec::new();
    loop {
        let scheduled_sets = harness.tournament.list_scheduled_sets();
        let scheduled_players: BTreeSet<_> = scheduled_sets.iter().flat_map(get_players).collect();
        assert_eq!(scheduled_players.len(), 2 * scheduled_sets.len(), "an entrant is in two scheduled sets");
        if scheduled_sets.is_empty() {
            return harness;
        }
        // A scheduled set may become stale before it is reported, as it can in a real room.
        for scheduled in scheduled_sets {
            let side = random.next_below(2) as u8;
            match random.next_below(20) {
                0..5 => continue,
                5 => harness.finish_set(&scheduled, MatchOutcome::DoubleForfeit),
                6 => harness.finish_set(&scheduled, MatchOutcome::Forfeit(side)),
                7 => _ = harness.report_game(&scheduled, None),
                8..13 => _ = harness.report_game(&scheduled, Some(side)),
                _ => harness.finish_set(&scheduled, MatchOutcome::Won(side)),
            }
            played.push(scheduled);
            if random.next_below(command_interval) == 0 {
                run_random_command(&mut harness, &mut random, &played, size);
            }
        }
    }
}

fn check_swiss_byes(events: &[Event]) {
    let mut byes: Vec<Option<EntrantId>> = Vec::new();
    for event in events {
        match *event {
            Event::RoundPaired { ref pairs, bye } => {
                let count_byes = |id| byes.iter().filter(|&&bye| bye == Some(id)).count();
                assert!(bye.is_none_or(|bye| {
                    pairs.iter().flatten().all(|&other| count_byes(bye) <= count_byes(other))
                }));
                byes.push(bye);
            }
            Event::RoundUnpaired => _ = byes.pop(),
            Event::Swapped { first, second } => {
                for bye in byes.iter_mut().flatten().filter(|bye| [first, second].contains(bye)) {
                    *bye = first + second - *bye;
                }
            }
            _ => {}
        }
    }
}

fn check_every_size(format: Format) {
    for size in 2..=130 {
        println!("size and seed {size}");
        let harness = simulate_tournament(format, size);
        let view = harness.build_view();
        assert_eq!(view.status, Status::Finished);
        assert!(view.sets.iter().all(|set| set.status == SetStatus::Finished));
        assert!(replay_events(&harness.events) == harness.tournament);

        let count = view.entrants.len();
        assert_eq!(view.standings.iter().map(|row| row.entrant).collect::<BTreeSet<_>>().len(), count);
        for row in &view.standings {
            assert_eq!(
                row.place as usize,
                1 + view.standings.iter().filter(|other| other.place < row.place).count()
            );
        }
        let mut pairing_counts = BTreeMap::new();
        for set in &view.sets {
            let [first, second] = [0, 1].map(|side| set.slots[side].entrant.unwrap());
            assert_ne!(first, second);
            *pairing_counts.entry((first.min(second), first.max(second))).or_insert(0) += 1;
        }
        let losses_max = view.standings.iter().map(|row| row.losses).max().unwrap();
        match format {
            Format::Single => assert_eq!(losses_max, 1),
            Format::Double => assert!(losses_max <= 2),
            Format::RoundRobin => assert_eq!(pairing_counts.len(), count * (count - 1) / 2),
            Format::Swiss => check_swiss_byes(&harness.events),
        }
        assert!(format == Format::Double || pairing_counts.values().all(|&times| times == 1));
    }
}

#[test]
fn single_elimination_of_any_size_reaches_complete_standings() {
    check_every_size(Format::Single);
}

#[test]
fn double_elimination_of_any_size_reaches_complete_standings() {
    check_every_size(Format::Double);
}

#[test]
fn a_round_robin_of_any_size_reaches_complete_standings() {
    check_every_size(Format::RoundRobin);
}

#[test]
fn a_swiss_of_any_size_reaches_complete_standings() {
    check_every_size(Format::Swiss);
}
