//! Scores positions with a small neural network, which `examples/train.rs` trains by self-play.

use std::sync::LazyLock;

use super::features::FEATURE_COUNT;
use super::position::{Position, SearchContext};
use crate::simd::run_with_simd;

const ACTIVE_FEATURES_MAX: usize = 64;
pub const UNIT_COUNT: usize = 32;
/// The score of one row of attack.
pub const SCORE_PER_ROW: i32 = 128;

/// One layer of rectified units. The first half add to the score, and the second half subtract from it.
pub struct Network(Box<[[i16; UNIT_COUNT]]>);

pub static TRAINED_NETWORK: LazyLock<Network> = LazyLock::new(|| Network::new(include_bytes!("weights.bin")));

impl Network {
    /// Takes a signed byte for each feature and unit.
    pub fn new(weights: &[u8]) -> Self {
        assert_eq!(
            weights.len(),
            FEATURE_COUNT * UNIT_COUNT,
            "the features have changed since these weights were trained"
        );
        Self(
            weights
                .as_chunks()
                .0
                .iter()
                .map(|row: &[u8; UNIT_COUNT]| row.map(|byte| (byte as i8).into()))
                .collect(),
        )
    }

    pub fn evaluate_position(&self, position: &Position, context: &SearchContext) -> i32 {
        run_with_simd(
            #[inline(always)]
            || self.sum_units(position, context),
        )
    }

    #[inline(always)]
    fn sum_units(&self, position: &Position, context: &SearchContext) -> i32 {
        let mut features = [0; ACTIVE_FEATURES_MAX];
        let mut count = 0;
        position.for_each_feature(
            context,
            #[inline(always)]
            |feature| {
                features[count % ACTIVE_FEATURES_MAX] = feature as u16;
                count += 1;
            },
        );
        let mut units = [0_i16; UNIT_COUNT];
        for &feature in &features[..count] {
            let row = &self.0[usize::from(feature)];
            units = std::array::from_fn(|unit| units[unit].wrapping_add(row[unit]));
        }
        let (positive, negative) = units.split_at(UNIT_COUNT / 2);
        positive
            .iter()
            .zip(negative)
            .map(|(positive, negative)| i32::from(positive.max(&0).wrapping_sub(*negative.max(&0))))
            .sum()
    }
}
