//! Bit-parallel flood fill: each step shifts, drops or turns all of a piece's positions at once.

use super::geometry::{Geometry, TESTS_MAX, TURNS};
use super::plane::Plane;

/// A loop that the plane `P` may unroll.
macro_rules! repeat {
    ($index:ident < $count:expr => $body:block) => {
        P::repeat(
            $count,
            #[inline(always)]
            |$index| $body,
        )
    };
}

/// The resting positions of a piece's centre, by rotation.
#[derive(Clone, Copy)]
pub struct Landings<P> {
    /// Only in the distinct rotations, so that no cells are covered twice.
    pub all: [P; 4],
    /// The positions reached by a turn, and the subset whose kick makes any spin a full spin.
    pub turned: [P; 4],
    pub full_spin: [P; 4],
}

#[derive(Clone, Copy)]
pub struct FloodFill<P> {
    pub filled: P,
    /// The start positions of the piece, facing north.
    pub start: P,
    /// Whether the piece starts above the stack, so that it can take any rotation before it descends.
    pub is_clear: bool,
    pub stops_mid_fall: bool,
    pub has_half_turn: bool,
    pub detects_spins: bool,
}

impl<P: Plane> FloodFill<P> {
    #[inline(always)]
    pub fn find_landings(self, geometry: &Geometry) -> Landings<P> {
        let distinct_count = geometry.distinct_rotation_count;
        let empty = self.filled.with_all_cells(false);
        let [mut free, mut resting, mut reached] = [[empty; 4]; 3];
        let mut landings = Landings { all: reached, turned: reached, full_spin: reached };
        repeat!(rotation < distinct_count => {
            free[rotation] = self.find_free_positions(geometry, rotation);
            resting[rotation] = find_resting_positions(free[rotation]);
            if self.is_clear || rotation == 0 {
                reached[rotation] = self.apply_drops(self.start & free[rotation], free[rotation]);
            }
        });
        self.apply_shifts(distinct_count, &mut reached, &free);
        repeat!(rotation < distinct_count => {
            landings.all[rotation] = reached[rotation] & resting[rotation];
        });
        // An O gains nothing by turning, and most stacks have no position that only a kick can reach.
        if distinct_count == 1 || contains_all(&landings.all, &resting) && !self.detects_spins {
            return landings;
        }

        repeat!(rotation < 4 => {
            if rotation >= distinct_count {
                let (right, up) = geometry.canonical_offsets[rotation];
                free[rotation] = self.find_free_positions(geometry, rotation);
                if self.is_clear {
                    let same_cells = reached[rotation % distinct_count].shift_cells((-right, -up));
                    reached[rotation] = (self.start | same_cells) & free[rotation];
                }
            }
        });
        loop {
            let mut newly_reached = empty;
            repeat!(to < 4 => {
                let unreached = free[to].subtract_cells(reached[to]);
                if self.detects_spins || !unreached.is_empty() {
                    let turn_results =
                        self.apply_turns(geometry, &reached, to, free[to], &mut landings.full_spin[to]);
                    if self.detects_spins {
                        landings.turned[to] = landings.turned[to] | turn_results;
                    }
                    newly_reached = newly_reached | turn_results & unreached;
                    reached[to] = self.apply_drops(reached[to] | turn_results, free[to]);
                }
                let landed = reached[to] & find_resting_positions(free[to]);
                let canonical = &mut landings.all[to % distinct_count];
                *canonical = *canonical | landed.shift_cells(geometry.canonical_offsets[to]);
            });
            if newly_reached.is_empty() || contains_all(&landings.all, &resting) && !self.detects_spins {
                return landings;
            }
            self.apply_shifts(4, &mut reached, &free);
        }
    }

    /// Returns the centre positions at which the piece overlaps no filled cell, wall or floor.
    #[inline(always)]
    fn find_free_positions(self, geometry: &Geometry, rotation: usize) -> P {
        let field = self.filled.with_all_cells(true);
        let (mut inside, mut overlapping) = (field, field.with_all_cells(false));
        repeat!(cell < 4 => {
            let (right, up) = geometry.cells[rotation][cell];
            inside = inside & field.shift_cells((-right, (-up).max(0)));
            overlapping = overlapping | self.filled.shift_cells((-right, -up));
        });
        inside.subtract_cells(overlapping)
    }

    /// Returns `positions` and every position to which they can drop.
    #[inline(always)]
    fn apply_drops(self, positions: P, free: P) -> P {
        if self.stops_mid_fall {
            positions.fill_downward(free)
        } else {
            positions | positions.fill_downward(free) & find_resting_positions(free)
        }
    }

    /// Extends `reached`, for the first `rotations` rotations, by shifts and drops until it stops changing.
    #[inline(always)]
    fn apply_shifts(self, rotations: usize, reached: &mut [P; 4], free: &[P; 4]) {
        loop {
            let mut shifted_positions = *reached;
            repeat!(rotation < rotations => {
                let from = reached[rotation];
                shifted_positions[rotation] =
                    (from.shift_cells((1, 0)) | from.shift_cells((-1, 0))) & free[rotation];
            });
            if contains_all(reached, &shifted_positions) {
                return;
            }
            repeat!(rotation < rotations => {
                reached[rotation] =
                    self.apply_drops(reached[rotation] | shifted_positions[rotation], free[rotation]);
            });
        }
    }

    /// Returns the positions in rotation `to` that one turn from `reached` can produce.
    #[inline(always)]
    fn apply_turns(self, geometry: &Geometry, reached: &[P; 4], to: usize, free: P, full_spin: &mut P) -> P {
        let mut turn_results = free.with_all_cells(false);
        repeat!(turn < 2 + usize::from(self.has_half_turn) => {
            let from = (4 + to - TURNS[turn] as usize) % 4;
            let mut remaining = reached[from];
            repeat!(kick_index < TESTS_MAX => {
                if let Some((right, up)) = geometry.kick_tests[from][turn][kick_index] {
                    let kicked = remaining.shift_cells((right, up)) & free;
                    remaining = remaining.subtract_cells(free.shift_cells((-right, -up)));
                    turn_results = turn_results | kicked;
                    if self.detects_spins && TURNS[turn].is_full_spin_kick(kick_index) {
                        *full_spin = *full_spin | kicked;
                    }
                }
            });
        });
        turn_results
    }
}

#[inline(always)]
fn find_resting_positions<P: Plane>(free: P) -> P {
    free.subtract_cells(free.shift_cells((0, 1)))
}

#[inline(always)]
fn contains_all<P: Plane>(planes: &[P; 4], others: &[P; 4]) -> bool {
    let mut missing = planes[0].with_all_cells(false);
    repeat!(rotation < 4 => { missing = missing | others[rotation].subtract_cells(planes[rotation]) });
    missing.is_empty()
}
