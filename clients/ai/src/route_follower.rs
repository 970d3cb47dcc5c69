use downstack_engine::{Board, Key, Spin};

use crate::routes::{Placement, Reach, RouteLimits, RouteStep, apply_step, find_route_step};

/// Moves the active piece to a goal placement, holding first if the goal has another shape.
#[derive(Clone, Copy)]
pub struct RouteFollower {
    goal: Placement,
    /// The position and spin that the last step should have produced.
    expected: Option<Placement>,
}

impl RouteFollower {
    pub fn new(goal: Placement) -> Self {
        Self { goal, expected: None }
    }

    /// Recomputes the route on each call, because gravity moves the piece. Returns `None` if the goal is unreachable.
    pub fn find_next_step(&mut self, board: &Board, limits: RouteLimits) -> Option<RouteStep> {
        let (rules, field, active) = (board.rules(), board.field(), board.piece()?);
        if active.piece.shape != self.goal.placed.piece.shape {
            return board.can_hold().then_some(RouteStep::Tap(Key::Hold));
        }
        let start = self.expected.filter(|expected| expected.placed == active);
        let start = start.unwrap_or(Placement { placed: active, spin: Spin::None });
        let find_step =
            |reach| find_route_step(rules, field, start, RouteLimits { reach, ..limits }, self.goal);
        // Waiting for a row takes far longer than any number of keys.
        let step = if limits.reach == Reach::Anywhere {
            find_step(Reach::Tucks).or_else(|| find_step(limits.reach))
        } else {
            find_step(limits.reach)
        }?;
        if step != RouteStep::Tap(Key::HardDrop) {
            self.expected = apply_step(rules, field, active, field.find_landing(active), step);
        }
        Some(step)
    }
}
