//! Complete games between bots, over many seeds. `SIMULATED_GAMES` sets the count; a failure prints its seed.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use downstack_engine::{AttackTable, Ruleset};
use downstack_protocol::{Millis, RoomStatus, StateCause};
use downstack_tests::{Cheat, ClientKind, NetworkProfile, Simulation};

use crate::build_settings;

pub fn run_seeds_in_parallel(seeds: std::ops::Range<u64>, run_seed: impl Fn(u64) + Sync) {
    let next_seed = AtomicU64::new(seeds.start);
    let take_seed = || Some(next_seed.fetch_add(1, Relaxed)).filter(|&seed| seed < seeds.end);
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().unwrap().get() {
            scope.spawn(|| std::iter::from_fn(take_seed).for_each(&run_seed));
        }
    });
}

/// Runs `run_seed` on `per_mille` thousandths of the seeds, and sums the counters that it returns.
fn sum_over_seeds<const COUNTER_COUNT: usize>(
    per_mille: u64,
    run_seed: impl Fn(u64) -> [u64; COUNTER_COUNT] + Sync,
) -> [u64; COUNTER_COUNT] {
    let games =
        std::env::var("SIMULATED_GAMES").map_or(1000, |games| games.parse().unwrap()) * per_mille / 1000;
    let totals = [const { AtomicU64::new(0) }; COUNTER_COUNT];
    run_seeds_in_parallel(0..games, |seed| {
        totals.iter().zip(run_seed(seed)).for_each(|(total, count)| _ = total.fetch_add(count, Relaxed))
    });
    totals.map(AtomicU64::into_inner)
}

/// Creates a room of 2, 3 or 8 bots on degraded networks. Attacks are scaled up for short games with much garbage.
fn create_bot_room(seed: u64, ruleset: Ruleset) -> Simulation {
    let mut settings = build_settings(ruleset, [2, 3, 8][seed as usize % 3], 1);
    let rules = &mut settings.rules;
    match ruleset {
        Ruleset::Modern if seed.is_multiple_of(2) => {
            (rules.attack, rules.attack_percent) = (AttackTable::Multiplier, 250)
        }
        Ruleset::Modern => rules.attack_percent = 250,
        Ruleset::Classic => rules.time_limit_seconds = 45,
        _ => {
            rules.attack =
                if ruleset == Ruleset::Cascade { AttackTable::GreyRows } else { AttackTable::Plain };
            (rules.attack_percent, rules.time_limit_seconds) = (300, 45);
        }
    }
    let mut simulation = Simulation::new(seed, settings.clone());
    for _ in 0..settings.seats {
        let (level, network) = (
            5 + simulation.random.next_below(6) as u8,
            NetworkProfile::generate_degraded(&mut simulation.random),
        );
        let index = simulation.add_client(ClientKind::Bot(level), network);
        simulation.clients[index].frame_ms = simulation.random.choose_item(&[7, 16, 16, 33]);
    }
    simulation
}

/// Once the network is idle, every client must have the server's verdict and every other seat's board.
fn assert_clients_converge(simulation: &mut Simulation) {
    simulation.run_to_end_of_set();
    simulation.run_for(15_000);
    assert_eq!(simulation.checker.replays.len(), simulation.room().games().len(), "one replay for each game");
    for index in 0..simulation.clients.len() {
        let (own_seat, view) = (simulation.session(index).seat(), simulation.session(index).view().clone());
        let (seed, game_session, game) =
            (simulation.checker.seed, simulation.game_session(), view.game.unwrap());
        assert_eq!(view.room, Some(simulation.room().info()), "seed {seed}");
        assert_eq!(game.verdict.as_ref(), game_session.verdict(), "seed {seed}");
        for seat in game_session.game().seats().filter(|&seat| Some(seat) != own_seat) {
            let expected = downstack_protocol::BoardView::from_board(simulation.board(seat));
            assert_eq!(game.boards[usize::from(seat)], expected, "seed {seed}");
        }
    }
}

fn run_honest_game(seed: u64, ruleset: Ruleset) -> [u64; 5] {
    let mut simulation = create_bot_room(seed, ruleset);
    let join_delay_ms = simulation.random.next_below(12_000);
    simulation.run_for(join_delay_ms.into());
    for kind in [ClientKind::Spectator, ClientKind::Scripted] {
        simulation.run_until(5000, |simulation| simulation.room().status() != RoomStatus::Waiting);
        let network = NetworkProfile::generate_degraded(&mut simulation.random);
        simulation.add_client(kind, network);
    }
    assert_clients_converge(&mut simulation);
    for client in &simulation.clients {
        assert_eq!(
            (&client.corrections[..], &client.errors[..]),
            (&[][..], &[][..]),
            "seed {seed}: {:?}",
            client.network
        );
    }
    for seat in simulation.game_session().game().seats() {
        assert_eq!(
            simulation.game_session().seat_clock(seat).pause_budget_ms,
            30_000,
            "seed {seed}: a duel paused"
        );
    }
    let checker = &simulation.checker;
    [
        checker.checked_view_count,
        checker.checked_pair_count,
        checker.crossed_row_count.into(),
        checker.risen_row_count.into(),
        checker.discarded_row_count.into(),
    ]
}

#[test]
fn honest_clients_on_degraded_networks_are_never_corrected_and_garbage_is_conserved() {
    let totals = sum_over_seeds(1000, |seed| run_honest_game(seed, Ruleset::Modern));
    println!("views and pairs checked; rows crossed, risen and dropped: {totals:?}");
    assert!(totals.iter().all(|&count| count > 0), "an invariant was never exercised: {totals:?}");
}

#[test]
fn honest_clients_are_never_corrected_in_any_other_ruleset() {
    for ruleset in Ruleset::ALL.into_iter().filter(|&ruleset| ruleset != Ruleset::Modern) {
        let [views, _, _, risen, _] = sum_over_seeds(30, |seed| run_honest_game(seed, ruleset));
        let sends_garbage = !matches!(ruleset, Ruleset::Classic | Ruleset::Nightmare);
        assert!(views > 0 && (risen > 0 || !sends_garbage), "{ruleset:?}: {views} views, {risen} rows risen");
    }
}

#[test]
fn games_survive_crashes_with_one_result_and_under_a_second_lost() {
    let [ticks_lost] = sum_over_seeds(60, |seed| {
        let mut simulation = create_bot_room(
            seed,
            if seed % 2 == 0 { Ruleset::Modern } else { Ruleset::ALL[seed as usize / 2 % 6] },
        );
        simulation.add_client(ClientKind::Spectator, NetworkProfile::with_round_trip(50));
        simulation.run_until(5000, |simulation| simulation.room().status() == RoomStatus::Playing);
        let mut ticks_lost = 0;
        for _ in 0..4 {
            let [delay_ms, downtime_ms] =
                [12_000, 100_000].map(|max_ms| simulation.random.next_below(max_ms).into());
            simulation.run_for(delay_ms);
            let (id, before) =
                (simulation.game_session().id().to_owned(), simulation.game_session().game().clone());
            simulation.crash_and_restore(downtime_ms);
            assert_eq!(simulation.game_session().id(), id, "seed {seed}");
            for seat in before.seats() {
                let lost = before.board(seat).tick() - simulation.board(seat).tick();
                assert!(lost < 60, "seed {seed}: board {seat} lost {lost} ticks");
                ticks_lost += u64::from(lost);
            }
        }
        assert_clients_converge(&mut simulation);
        assert_eq!(simulation.outcomes.len(), 1, "seed {seed}");
        assert_eq!(simulation.game_session().seat_clock(0).pause_budget_ms, 30_000, "seed {seed}");
        for client in &simulation.clients {
            assert_eq!((&client.corrections[..], &client.errors[..]), (&[][..], &[][..]), "seed {seed}");
        }
        [ticks_lost]
    });
    assert!(ticks_lost > 0, "no crash rolled back any tick");
}

#[test]
fn long_stalls_reconnects_and_cheats_converge_within_the_stated_bounds() {
    const CHEATS: [Option<Cheat>; 5] = [
        None,
        Some(Cheat::FastClock),
        Some(Cheat::WithholdInput(500)),
        Some(Cheat::WithholdInput(2500)),
        Some(Cheat::IgnoreGarbage),
    ];
    let totals = sum_over_seeds(300, |seed| {
        let ruleset = if seed < 150 { Ruleset::Modern } else { Ruleset::ALL[seed as usize / 15 % 6] };
        let mut simulation = create_bot_room(seed, ruleset);
        simulation.run_until(5000, |simulation| simulation.room().status() == RoomStatus::Playing);
        simulation.clients[0].cheat = CHEATS[seed as usize % 5];
        simulation.add_client(ClientKind::Spectator, NetworkProfile::with_round_trip(50));
        while simulation.room().status() == RoomStatus::Playing {
            let delay_ms = simulation.random.next_below(6000);
            simulation.run_for(delay_ms.into());
            let faulty_index = simulation.random.next_below(simulation.clients.len() as u32) as usize;
            let until = simulation.now + Millis::from(simulation.random.next_below(8000));
            match (simulation.random.next_below(3), simulation.clients[faulty_index].connection) {
                (0, _) => simulation.clients[faulty_index].stalled_until = until,
                (1, Some(connection)) => {
                    simulation.clients[faulty_index].drop_traffic_until(until);
                    simulation.close_connection(connection);
                }
                _ => simulation.clients[faulty_index].drop_traffic_until(until),
            }
        }
        assert_clients_converge(&mut simulation);
        for honest in simulation.clients.iter().filter(|client| client.cheat.is_none()) {
            let is_allowed =
                |cause: &StateCause| matches!(cause, StateCause::FastForwarded | StateCause::Late);
            assert!(honest.corrections.iter().all(is_allowed), "seed {seed}: {:?}", honest.corrections);
            assert_eq!(honest.errors, [], "seed {seed}");
        }
        let corrections = &simulation.clients[0].corrections;
        [StateCause::InputRejected, StateCause::FastForwarded, StateCause::Late]
            .map(|cause| corrections.iter().filter(|&&other| other == cause).count() as u64)
    });
    println!("corrections for rejected input, fast-forwarding and lateness: {totals:?}");
    assert!(totals.iter().all(|&count| count > 0), "a kind of correction never occurred: {totals:?}");
}
