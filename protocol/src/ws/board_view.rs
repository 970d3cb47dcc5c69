//! The public state of a board, and the deltas that update it. Viewers do not run the simulation.

use downstack_engine::{
    Board, BoardEnd, BoardStats, Clear, Event, Field, HEIGHT, PendingGarbage, Piece, PlacedPiece, Seat,
    ShapeSwap, Tick,
};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BoardView {
    pub tick: Tick,
    pub field: Field,
    pub piece: Option<PlacedPiece>,
    pub hold: Option<Piece>,
    pub can_hold: bool,
    pub previews: Vec<Piece>,
    pub garbage: Vec<PendingGarbage>,
    pub target: Option<Seat>,
    pub swap: Option<ShapeSwap>,
    #[serde(rename = "tally")]
    pub stats: BoardStats,
    pub end: Option<BoardEnd>,
}

/// The ordered changes of one board up to `tick`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BoardDelta {
    pub seat: Seat,
    pub tick: Tick,
    pub changes: Vec<(Tick, Change)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    Move {
        x: i8,
        y: i8,
        rotation: u8,
    },
    /// The active piece locks at this position.
    Lock {
        x: i8,
        y: i8,
        rotation: u8,
        rows_dropped: u8,
    },
    /// Rows are removed and those above move down.
    Clear(Clear),
    Rise {
        rows: u16,
        holes: u16,
    },
    /// Any other change to a row.
    Row {
        y: u8,
        cells: String,
    },
    Piece(Option<PlacedPiece>),
    /// The first preview is removed, and this piece is appended.
    Preview(Piece),
    Previews(Vec<Piece>),
    Hold {
        piece: Option<Piece>,
        can_hold: bool,
    },
    Garbage(Vec<PendingGarbage>),
    /// The board sent `rows` to `target`. It does not change the view.
    Attack {
        target: Seat,
        rows: u16,
    },
    Target(Option<Seat>),
    Swap(Option<ShapeSwap>),
    /// Added to the score, in addition to the points of any clear.
    Points(u32),
    Level(u16),
    End(BoardEnd),
}

impl BoardView {
    pub fn from_board(board: &Board) -> Self {
        Self {
            tick: board.tick(),
            field: board.field().clone(),
            piece: board.piece(),
            hold: board.hold(),
            can_hold: board.can_hold(),
            previews: board.previews().collect(),
            garbage: board.garbage().pending().to_vec(),
            target: board.target(),
            swap: board.shape_swap(),
            stats: *board.stats(),
            end: board.end(),
        }
    }

    pub fn apply_delta(&mut self, delta: &BoardDelta) {
        delta.changes.iter().for_each(|(_, change)| self.apply_change(change));
        self.tick = delta.tick;
    }

    pub fn apply_change(&mut self, change: &Change) {
        match *change {
            Change::Move { x, y, rotation } => {
                self.piece = self.piece.map(|placed| placed.with_pose(x, y, rotation))
            }
            Change::Lock { x, y, rotation, .. } => {
                if let Some(placed) = self.piece.take() {
                    self.field.place_piece(placed.with_pose(x, y, rotation));
                    self.stats.record_lock(placed.piece.shape);
                }
            }
            Change::Clear(ref clear) => {
                self.field.collapse_rows(clear.removed);
                self.stats.record_clear(clear);
            }
            Change::Rise { rows, holes } => self.field.insert_garbage(rows, holes),
            // An invalid row can come only from a faulty server, so the error is ignored.
            Change::Row { y, ref cells } => self.field.set_row_from_text(y.into(), cells).unwrap_or_default(),
            Change::Piece(piece) => self.piece = piece,
            Change::Preview(piece) => {
                self.previews.push(piece);
                self.previews.remove(0);
            }
            Change::Previews(ref previews) => self.previews.clone_from(previews),
            Change::Hold { piece, can_hold } => (self.hold, self.can_hold) = (piece, can_hold),
            Change::Garbage(ref garbage) => self.garbage.clone_from(garbage),
            Change::Attack { .. } => {}
            Change::Target(target) => self.target = target,
            Change::Swap(swap) => self.swap = swap,
            Change::Points(points) => self.stats.score = self.stats.score.wrapping_add(points),
            Change::Level(level) => self.stats.level = level,
            Change::End(end) => self.end = Some(end),
        }
    }

    /// Synchronizes the view with `board` after a step that produced `events`, and appends the differences to
    /// `changes`. Differences that `events` do not cover are found by comparison, so no code here is specific to a
    /// ruleset.
    pub fn record_changes(&mut self, board: &Board, events: &[Event], changes: &mut Vec<(Tick, Change)>) {
        let mut recorder = DiffRecorder { view: self, changes };
        events.iter().filter_map(convert_event).for_each(|change| recorder.record_change(change));
        if !events.is_empty() {
            recorder.diff_remaining_fields(board);
        }
        recorder.diff_piece_and_score(board);
        self.tick = board.tick();
    }
}

fn convert_event(event: &Event) -> Option<Change> {
    Some(match *event {
        Event::Locked { placed: PlacedPiece { piece, x, y }, rows_dropped } => {
            Change::Lock { x, y, rotation: piece.rotation, rows_dropped }
        }
        Event::Cleared(clear) => Change::Clear(clear),
        Event::GarbageRose { rows, holes } => Change::Rise { rows, holes },
        Event::Attacked { target, rows, .. } => Change::Attack { target, rows },
        Event::Spawned | Event::SwapTriggered { .. } | Event::RemoteStateChanged | Event::Ended => {
            return None;
        }
    })
}

struct DiffRecorder<'a> {
    view: &'a mut BoardView,
    changes: &'a mut Vec<(Tick, Change)>,
}

impl DiffRecorder<'_> {
    fn record_change(&mut self, change: Change) {
        self.view.apply_change(&change);
        self.changes.push((self.view.tick, change));
    }

    fn diff_piece_and_score(&mut self, board: &Board) {
        match (self.view.piece, board.piece()) {
            (old, new) if old == new => {}
            (Some(old), Some(new @ PlacedPiece { piece, x, y }))
                if old.with_pose(x, y, piece.rotation) == new =>
            {
                self.record_change(Change::Move { x, y, rotation: piece.rotation });
            }
            (_, new) => self.record_change(Change::Piece(new)),
        }
        if self.view.stats.score != board.stats().score {
            self.record_change(Change::Points(board.stats().score.wrapping_sub(self.view.stats.score)));
        }
    }

    fn diff_remaining_fields(&mut self, board: &Board) {
        if self.view.field != *board.field() {
            for y in 0..HEIGHT {
                if !self.view.field.row(y).eq(board.field().row(y)) {
                    self.record_change(Change::Row { y: y as u8, cells: board.field().format_row(y) });
                }
            }
        }
        if !self.view.previews.iter().copied().eq(board.previews()) {
            let is_shifted_queue = |&last: &Piece| {
                let retained = self.view.previews.get(1..);
                retained.is_some_and(|retained| retained.iter().copied().chain([last]).eq(board.previews()))
            };
            let change = board.previews().last().filter(is_shifted_queue).map(Change::Preview);
            self.record_change(change.unwrap_or_else(|| Change::Previews(board.previews().collect())));
        }
        if (self.view.hold, self.view.can_hold) != (board.hold(), board.can_hold()) {
            self.record_change(Change::Hold { piece: board.hold(), can_hold: board.can_hold() });
        }
        if self.view.garbage != board.garbage().pending() {
            self.record_change(Change::Garbage(board.garbage().pending().to_vec()));
        }
        if self.view.target != board.target() {
            self.record_change(Change::Target(board.target()));
        }
        if self.view.swap != board.shape_swap() {
            self.record_change(Change::Swap(board.shape_swap()));
        }
        if self.view.stats.level != board.stats().level {
            self.record_change(Change::Level(board.stats().level));
        }
        if let Some(end) = board.end().filter(|_| self.view.end.is_none()) {
            self.record_change(Change::End(end));
        }
    }
}

impl BoardDelta {
    /// Returns an equivalent delta without intermediate moves or their ticks, for boards that are drawn small.
    #[must_use]
    pub fn to_coarse(&self) -> Self {
        let last_move = self.changes.iter().rposition(|(_, change)| matches!(change, Change::Move { .. }));
        let indexed = self.changes.iter().enumerate();
        let retained = indexed.filter(|&(index, (_, change))| {
            !matches!(change, Change::Move { .. }) || Some(index) == last_move
        });
        Self { changes: retained.map(|(_, (_, change))| (self.tick, change.clone())).collect(), ..*self }
    }
}
