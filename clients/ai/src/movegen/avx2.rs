//! The fast path for most stacks: the bottom 16 rows in one AVX2 register, with code specialized for each shape.

use std::arch::x86_64::*;
use std::ops::{BitAnd, BitOr};

use downstack_engine::Shape;
use fearless_simd::{Avx2, Simd, SimdBase, SimdInto, kernel, u16x16, u32x8, u64x4};

use super::Movement;
use super::flood::Landings;
use super::geometry::{GEOMETRIES, Offset, get_geometry_index};
use super::plane::Plane;
use super::stack::Stack;
use crate::simd::detect_avx2;

const TOP_ROW: i8 = 15;

/// One 16-bit lane for each column; six lanes are unused.
#[derive(Clone, Copy)]
pub struct Avx2Plane(u16x16<Avx2>);

impl Movement {
    /// Returns `None` if `stack` is too high or the CPU lacks AVX2.
    #[inline(always)]
    pub(super) fn flood_with_avx2(self, stack: &Stack, shape: Shape) -> Option<Landings<Avx2Plane>> {
        type FloodFunction = fn(Movement, &Avx2Plane) -> Landings<Avx2Plane>;
        const FLOODS: [FloodFunction; 8] = [
            flood_shape::<0>,
            flood_shape::<1>,
            flood_shape::<2>,
            flood_shape::<3>,
            flood_shape::<4>,
            flood_shape::<5>,
            flood_shape::<6>,
            flood_shape::<7>,
        ];
        let (avx2, geometry_index) = (detect_avx2()?, get_geometry_index(shape, self.kicks));
        let clear_row = stack.height() + const { &GEOMETRIES }[geometry_index].headroom;
        if clear_row > TOP_ROW.min(self.start.1) {
            return None;
        }
        Some(FLOODS[geometry_index](self, &Avx2Plane::from_stack(avx2, stack)))
    }
}

fn flood_shape<const GEOMETRY_INDEX: usize>(movement: Movement, filled: &Avx2Plane) -> Landings<Avx2Plane> {
    filled.0.simd.vectorize(
        #[inline(always)]
        || {
            movement
                .create_flood_fill(*filled, GEOMETRY_INDEX, filled.with_each_column(1), true)
                .find_landings(const { &GEOMETRIES[GEOMETRY_INDEX] })
        },
    )
}

kernel!(
    #[inline(always)]
    fn shift_columns(avx2: Avx2, columns: __m256i, right: i8) -> __m256i {
        // `alignr` shifts within each 128-bit lane, so the adjacent lane is permuted into position first.
        let raised = _mm256_permute2x128_si256::<0x08>(columns, columns);
        let lowered = _mm256_permute2x128_si256::<0x81>(columns, columns);
        match right {
            3 => _mm256_alignr_epi8::<10>(columns, raised),
            2 => _mm256_alignr_epi8::<12>(columns, raised),
            1 => _mm256_alignr_epi8::<14>(columns, raised),
            0 => columns,
            -1 => _mm256_alignr_epi8::<2>(lowered, columns),
            -2 => _mm256_alignr_epi8::<4>(lowered, columns),
            -3 => _mm256_alignr_epi8::<6>(lowered, columns),
            _ => unreachable!("no kick shifts by more than 3 columns"),
        }
    }
);

kernel!(
    #[inline(always)]
    fn is_zero(avx2: Avx2, columns: __m256i) -> bool {
        _mm256_testz_si256(columns, columns) != 0
    }
);

impl Avx2Plane {
    #[inline(always)]
    fn from_stack(avx2: Avx2, stack: &Stack) -> Self {
        let [first @ .., ninth, tenth] = stack.0;
        let (first, last) =
            (u32x8::load_array(avx2, first), u32x8::load_array(avx2, [ninth, tenth, 0, 0, 0, 0, 0, 0]));
        Self(avx2.narrow_u32x8(first >> 16, last >> 16))
    }

    #[inline(always)]
    fn with_each_column(self, cells: u16) -> Self {
        const LANES: [u16; 16] = [!0, !0, !0, !0, !0, !0, !0, !0, !0, !0, 0, 0, 0, 0, 0, 0];
        Self(u16x16::load_array(self.0.simd, LANES) & cells)
    }

    /// Four columns to a word.
    #[inline(always)]
    fn to_words(self) -> [u64; 3] {
        let words: u64x4<Avx2> = __m256i::from(self.0).simd_into(self.0.simd);
        [words[0], words[1], words[2]]
    }
}

impl Plane for Avx2Plane {
    #[inline(always)]
    fn with_all_cells(self, are_set: bool) -> Self {
        self.with_each_column(if are_set { u16::MAX } else { 0 })
    }

    #[inline(always)]
    fn subtract_cells(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    #[inline(always)]
    fn shift_cells(self, (right, up): Offset) -> Self {
        let avx2 = self.0.simd;
        let moved: u16x16<Avx2> = shift_columns(avx2, self.0.into(), right).simd_into(avx2);
        Self(if up > 0 { moved >> up as u32 } else { moved << -up as u32 })
    }

    #[inline(always)]
    fn fill_downward(self, free: Self) -> Self {
        free.subtract_cells(Self(free.0 + self.0)) | self
    }

    #[inline(always)]
    fn is_empty(self) -> bool {
        is_zero(self.0.simd, self.0.into())
    }

    #[inline(always)]
    fn count_cells(self) -> u32 {
        let [left, middle, right] = self.to_words();
        left.count_ones() + middle.count_ones() + right.count_ones()
    }

    #[inline(always)]
    fn for_each_cell(self, mut visit: impl FnMut(i8, i8)) {
        for (first_column, mut word) in [0, 4, 8].into_iter().zip(self.to_words()) {
            while word != 0 {
                let bit = word.trailing_zeros() as u8;
                visit(first_column + (bit / 16) as i8, TOP_ROW - (bit % 16) as i8);
                word &= word - 1;
            }
        }
    }

    /// Unrolled so that every shift count is a constant, except in debug builds, where it would slow compilation.
    #[inline(always)]
    fn repeat(count: usize, mut step: impl FnMut(usize)) {
        macro_rules! steps {
            ($($index:literal)*) => { $(if $index < count { step($index) })* };
        }
        if cfg!(debug_assertions) {
            for index in 0..count {
                step(index);
            }
        } else {
            steps!(0 1 2 3 4 5);
        }
    }
}

impl BitAnd for Avx2Plane {
    type Output = Self;

    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for Avx2Plane {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}
