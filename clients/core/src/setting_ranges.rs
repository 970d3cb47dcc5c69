//! The ranges that clients offer for numeric settings. A test checks them against the server's validation.

use std::ops::RangeInclusive;

use downstack_protocol::{SEATS_MAX, TEAMS_MAX};

pub const DAS_RANGE: RangeInclusive<u8> = 1..=20;
pub const ARR_RANGE: RangeInclusive<u8> = 0..=5;
pub const DCD_RANGE: RangeInclusive<u8> = 0..=20;
/// The slider value for an instant soft drop, one above the highest factor.
pub const INSTANT_SOFT_DROP: u8 = 41;
pub const SOFT_DROP_RANGE: RangeInclusive<u8> = 5..=INSTANT_SOFT_DROP;
pub const VOLUME_RANGE: RangeInclusive<u8> = 0..=100;

pub const FIRST_TO_RANGE: RangeInclusive<u8> = 1..=99;
pub const SEAT_COUNT_RANGE: RangeInclusive<u8> = 2..=SEATS_MAX;
pub const TEAM_COUNT_RANGE: RangeInclusive<u8> = 2..=TEAMS_MAX;
pub const PAUSE_BUDGET_SECONDS_RANGE: RangeInclusive<u16> = 0..=600;
pub const BOT_PACE_RANGE: RangeInclusive<u8> = 0..=20;

#[cfg(test)]
mod tests {
    use downstack_engine::{Handling, Ruleset};
    use downstack_protocol::RoomSettings;

    use super::*;

    /// Asserts that `is_valid` accepts exactly the values in `range`.
    #[track_caller]
    fn assert_range(range: RangeInclusive<u8>, is_valid: impl Fn(u8) -> bool) {
        assert_eq!(
            (0..=u8::MAX).filter(|&value| is_valid(value)).collect::<Vec<_>>(),
            range.collect::<Vec<_>>()
        );
    }

    #[test]
    fn handling_ranges_match_validation() {
        let default = Handling::default();
        assert_range(DAS_RANGE, |das| Handling { das, ..default }.validate().is_ok());
        assert_range(ARR_RANGE, |arr| Handling { arr, ..default }.validate().is_ok());
        assert_range(DCD_RANGE, |dcd| Handling { dcd, ..default }.validate().is_ok());
        assert_range(SOFT_DROP_RANGE, |factor| {
            let soft_drop = (factor != INSTANT_SOFT_DROP).then_some(factor);
            Handling { soft_drop, ..default }.validate().is_ok()
        });
    }

    #[test]
    fn room_ranges_match_validation() {
        let create_settings = || RoomSettings::new("Room".into(), Ruleset::Modern);
        let is_valid = |settings: RoomSettings| settings.validate_and_normalize().is_ok();
        assert_range(FIRST_TO_RANGE, |first_to| is_valid(RoomSettings { first_to, ..create_settings() }));
        assert_range(SEAT_COUNT_RANGE, |seats| is_valid(RoomSettings { seats, ..create_settings() }));
        assert_range(TEAM_COUNT_RANGE, |teams| {
            teams > 0 && is_valid(RoomSettings { teams, ..create_settings() })
        });
        assert_range(BOT_PACE_RANGE, |pace| {
            is_valid(RoomSettings { max_bot_pieces_per_second: pace, ..create_settings() })
        });
        for seconds in 0..1000 {
            let settings = RoomSettings { pause_budget_seconds: seconds, ..create_settings() };
            assert_eq!(is_valid(settings), PAUSE_BUDGET_SECONDS_RANGE.contains(&seconds));
        }
    }
}
