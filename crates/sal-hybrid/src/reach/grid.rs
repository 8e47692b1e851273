//! For each gate, a partition of its box into closed cells, as a binary tree that grows on demand.

use super::region::Bounds;
use sal_math::interval::Interval;

pub type CellId = u32;

/// At first, no cell near the origin is wider than this many units.
const COARSEST: f64 = 0.25;
/// Cells widen with their distance from the origin, and beyond this many units they are unbounded.
const FAR: f64 = 64.0;
const FINEST: f64 = 1e-9;
/// About 100 bytes each.
const MOST_CELLS: usize = 4_000_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    New,
    /// In the current round, at this place in the order of visits.
    Visited(u32),
    /// In an earlier round, after which it might still have led to a violation.
    Suspect,
    /// None of its states under its ceiling leads to a violation.
    Safe,
}

struct Cell {
    gate: u32,
    /// The dimension, the place of the cut, and the lower half; the upper half follows it.
    halves: Option<(u32, f64, CellId)>,
    mark: Mark,
}

pub struct Grid {
    /// The first cells are the roots, one for each gate.
    cells: Vec<Cell>,
    bounds: Vec<Interval>,
    /// For each dimension, a length that counts as 1.
    units: Vec<f64>,
}

impl Grid {
    pub fn new(roots: impl Iterator<Item = Bounds>, units: Vec<f64>) -> Grid {
        let mut grid = Grid { cells: Vec::new(), bounds: Vec::new(), units };
        for (gate, bounds) in roots.enumerate() {
            grid.cells.push(Cell { gate: gate as u32, halves: None, mark: Mark::New });
            grid.bounds.extend(bounds);
        }
        grid
    }

    pub fn len(&self) -> usize {
        self.cells.len()
    }

    pub fn is_full(&self) -> bool {
        self.len() >= MOST_CELLS
    }

    pub fn bounds(&self, cell: CellId) -> &[Interval] {
        &self.bounds[cell as usize * self.units.len()..][..self.units.len()]
    }

    /// The gate of a cell, its box, and its width in units.
    pub fn describe(&self, cell: CellId) -> (usize, &[Interval], f64) {
        let widths = self.bounds(cell).iter().zip(&self.units).map(|(range, unit)| range.width() / unit);
        let finite = widths.filter(|width| width.is_finite() && *width > 0.0).reduce(f64::max);
        (self.cells[cell as usize].gate as usize, self.bounds(cell), finite.unwrap_or(COARSEST / 16.0).min(COARSEST))
    }

    /// The widest dimension and its width, measured so that the first grid is uniform.
    fn widest(&self, cell: CellId) -> Option<(usize, f64)> {
        let width = |(range, &unit): (&Interval, &f64)| {
            let distance = range.low.max(-range.high).max(0.0) / unit;
            if distance >= FAR && range.width().is_infinite() {
                0.0
            } else {
                range.width() / unit / (distance / 4.0).powi(2).max(1.0)
            }
        };
        self.bounds(cell).iter().zip(&self.units).map(width).enumerate().max_by(|a, b| a.1.total_cmp(&b.1))
    }

    pub fn width(&self, cell: CellId) -> f64 {
        self.widest(cell).map_or(0.0, |(_, width)| width)
    }

    /// Returns whether the cell was wide enough.
    pub fn halve(&mut self, cell: CellId) -> bool {
        let Some((dimension, _)) = self.widest(cell).filter(|&(_, width)| width > FINEST) else { return false };
        let (range, unit) = (self.bounds(cell)[dimension], self.units[dimension]);
        let cut = match (range.low.is_finite(), range.high.is_finite()) {
            (true, true) => range.middle(),
            _ if range.low < 0.0 && range.high > 0.0 => 0.0,
            (true, false) => range.low + range.low.max(unit),
            _ => range.high + range.high.min(-unit),
        };
        if !(range.low < cut && cut < range.high) {
            return false;
        }
        let (lower, size) = (self.len() as CellId, self.units.len());
        for half in [Interval::new(range.low, cut), Interval::new(cut, range.high)] {
            let start = self.bounds.len();
            self.bounds.extend_from_within(cell as usize * size..(cell as usize + 1) * size);
            self.bounds[start + dimension] = half;
            self.cells.push(Cell { gate: self.cells[cell as usize].gate, halves: None, mark: Mark::New });
        }
        self.cells[cell as usize].halves = Some((dimension as u32, cut, lower));
        true
    }

    /// Adds the cells of a gate that cover a box within it.
    pub fn cover(&mut self, gate: usize, bounds: &[Interval], found: &mut Vec<CellId>) {
        let mut pending = vec![gate as CellId];
        while let Some(cell) = pending.pop() {
            let Cell { halves, mark, .. } = self.cells[cell as usize];
            let is_new = halves.is_none() && mark == Mark::New && self.len() < MOST_CELLS;
            if is_new && self.width(cell) > COARSEST {
                self.halve(cell);
            }
            match self.cells[cell as usize].halves {
                Some((dimension, cut, lower)) => {
                    let range = bounds[dimension as usize];
                    pending.extend((range.low < cut || range.high <= cut).then_some(lower));
                    pending.extend((range.high > cut).then_some(lower + 1));
                }
                None => found.push(cell),
            }
        }
    }

    pub fn mark(&self, cell: CellId) -> Mark {
        self.cells[cell as usize].mark
    }

    pub fn set_mark(&mut self, cell: CellId, mark: Mark) {
        self.cells[cell as usize].mark = mark;
    }
}
