//! The ranked queue on simulated time, and rating arithmetic.

use downstack_protocol::{Millis, QueueStatus};
use downstack_rooms::matchmaking::{MatchmakingQueue, QueueOutput, QueuedPlayer};
use downstack_rooms::rating::{Skill, decay_rating, update_rating};

fn build_player(id: u64, rating: i32) -> QueuedPlayer {
    QueuedPlayer { connection: id, player: id as i64, name: format!("Player {id}"), rating }
}

fn create_queue(ratings: &[i32]) -> MatchmakingQueue {
    let mut queue = MatchmakingQueue::default();
    (0..).zip(ratings).for_each(|(id, &rating)| queue.add_player(0, build_player(id, rating)));
    queue
}

/// Runs the queue's timeout at `now`, and returns its outputs other than `Waiting` statuses.
fn advance_queue(queue: &mut MatchmakingQueue, now: Millis) -> Vec<QueueOutput> {
    queue.handle_timeout(now);
    queue
        .take_outputs()
        .into_iter()
        .filter(|output| !matches!(output, QueueOutput::SendStatus(_, QueueStatus::Waiting { .. })))
        .collect()
}

fn build_offers(pair: [u64; 2]) -> [QueueOutput; 2] {
    pair.map(|side| QueueOutput::SendStatus(side, QueueStatus::Offer { seconds: 15 }))
}

#[test]
fn the_closest_are_offered_first_and_the_window_widens_with_waiting() {
    let mut queue = create_queue(&[1500, 1590, 1600, 2000]);
    assert_eq!(advance_queue(&mut queue, 0), build_offers([1, 2]));
    [1, 2].into_iter().for_each(|side| queue.confirm_offer(side));
    assert_eq!(
        advance_queue(&mut queue, 19_000),
        [
            QueueOutput::SendStatus(1, QueueStatus::Confirmed),
            QueueOutput::StartMatch([build_player(1, 1590), build_player(2, 1600)])
        ]
    );
    assert_eq!(advance_queue(&mut queue, 20_000), build_offers([0, 3]));
}

#[test]
fn a_player_who_never_confirms_is_dropped_and_the_opponent_stays_queued() {
    let mut queue = create_queue(&[1500, 1500]);
    queue.confirm_offer(1);
    assert_eq!(advance_queue(&mut queue, 0), build_offers([0, 1]));
    queue.confirm_offer(0);
    assert_eq!(advance_queue(&mut queue, 14_000), [QueueOutput::SendStatus(0, QueueStatus::Confirmed)]);
    assert_eq!(advance_queue(&mut queue, 15_000), [QueueOutput::SendStatus(1, QueueStatus::Dropped)]);
    queue.confirm_offer(1);
    queue.add_player(15_000, build_player(2, 1500));
    assert_eq!(advance_queue(&mut queue, 16_000), build_offers([0, 2]));
    queue.confirm_offer(2);
    assert_eq!(advance_queue(&mut queue, 17_000), [QueueOutput::SendStatus(2, QueueStatus::Confirmed)]);
}

#[test]
fn a_player_in_two_tabs_is_not_paired_with_themself() {
    let mut queue = create_queue(&[1500]);
    queue.add_player(0, QueuedPlayer { connection: 1, ..build_player(0, 1500) });
    assert_eq!(advance_queue(&mut queue, 1000), [QueueOutput::SendStatus(0, QueueStatus::Dropped)]);
}

#[test]
fn ratings_reproduce_the_worked_example_of_glickmans_paper() {
    let skill = |rating, deviation| Skill { rating, deviation, volatility: 0.06 };
    let results = [
        (skill(1400.0, 30.0), Some(true)),
        (skill(1550.0, 100.0), Some(false)),
        (skill(1700.0, 300.0), Some(false)),
    ];
    let after = update_rating(skill(1500.0, 200.0), &results);
    // The paper rounds at each step, which moves its rating from 1464.051 to 1464.06.
    assert!((after.rating - 1464.06).abs() < 0.01 && (after.deviation - 151.52).abs() < 0.005, "{after:?}");
    assert!((after.volatility - 0.05999).abs() < 0.00001, "{after:?}");

    let week_ms = 7 * 86_400_000;
    assert_eq!(decay_rating(after, week_ms - 1), after);
    assert!(
        decay_rating(after, 52 * week_ms).deviation > 165.0
            && decay_rating(after, 52 * week_ms).rating == after.rating
    );
}
