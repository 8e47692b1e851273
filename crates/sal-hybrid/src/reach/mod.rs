//! A forward fixpoint over boxes, for invariants whose proof needs the actual shape of the trajectories.
//!
//! States are tracked only where one edge of the automaton hands over to another, in the cells of a grid. A round
//! finds the cells that can be reached. Those from which no violation can be reached are safe for good; the others are
//! halved for the next round. So the grid gets fine only along runs that come close to a violation.

mod automaton;
mod grid;
mod pipe;
mod region;

use sal_ir::{Control, Term};

use crate::model::Model;
use automaton::Automaton;
use grid::{CellId, Grid};
use pipe::{Image, Pipes};

const MOST_LINKS: usize = 40_000_000;
const MOST_ROUNDS: usize = 150;
/// Halves the fineness in four rounds, so that a few wide cells do not hold up the rest.
const LEAST_SHRINKING: f64 = 0.84;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    Proved,
    Unfinished,
    Exhausted,
}

pub struct Reach {
    automaton: Automaton,
    pipes: Pipes,
    grid: Grid,
    round: Round,
    rounds: usize,
    /// Cells up to this width are not halved yet.
    fineness: f64,
}

#[derive(Default)]
struct Round {
    pending: Vec<CellId>,
    visited: Vec<CellId>,
    /// From a successor to its predecessor.
    links: Vec<(CellId, CellId)>,
    violating: Vec<CellId>,
}

impl Reach {
    /// `None` if the model is not a small hybrid automaton.
    pub fn new(model: &Model, invariant: Term, control: &Control) -> Option<Reach> {
        let automaton = Automaton::new(model, invariant, control)?;
        let grid = Grid::new(automaton.gates.iter().map(|gate| gate.region.bounds.clone()), automaton.units.clone());
        let mut reach = Reach {
            pipes: Pipes::new(&automaton),
            automaton,
            grid,
            round: Round::default(),
            rounds: 0,
            fineness: f64::INFINITY,
        };
        reach.begin_round();
        Some(reach)
    }

    /// Works until `control` stops it. It can be called again after that.
    pub fn advance(&mut self, control: &Control) -> Progress {
        let mut found = Vec::new();
        loop {
            while let Some(cell) = self.round.pending.pop() {
                self.expand(cell, &mut found);
                if self.grid.is_full() || self.round.links.len() > MOST_LINKS {
                    return Progress::Exhausted;
                } else if control.should_stop() {
                    return Progress::Unfinished;
                }
            }
            if self.round.violating.is_empty() {
                return Progress::Proved;
            } else if !self.refine() || self.rounds == MOST_ROUNDS {
                return Progress::Exhausted;
            }
            self.begin_round();
        }
    }

    fn begin_round(&mut self) {
        self.rounds += 1;
        let mut found = Vec::new();
        for &gate in &self.automaton.initial {
            self.grid.cover(gate, &self.automaton.gates[gate].region.bounds, &mut found);
        }
        found.into_iter().for_each(|cell| self.visit(cell));
    }

    fn visit(&mut self, cell: CellId) {
        if self.grid.mark(cell, self.rounds) {
            self.round.pending.push(cell);
            self.round.visited.push(cell);
        }
    }

    fn expand(&mut self, cell: CellId, found: &mut Vec<CellId>) {
        let (gate, bounds, precision) = self.grid.describe(cell);
        let Some(images) = self.pipes.successors(&self.automaton, gate, bounds, precision) else {
            return self.round.violating.push(cell);
        };
        for Image { gate, bounds } in images {
            self.grid.cover(gate, &bounds, found);
        }
        found.sort_unstable();
        found.dedup();
        for next in found.drain(..) {
            self.round.links.push((next, cell));
            self.visit(next);
        }
    }

    /// Halves the widest cells that lead to a violation. Returns whether any could be.
    fn refine(&mut self) -> bool {
        let Round { visited, mut links, violating: mut pending, .. } = std::mem::take(&mut self.round);
        links.sort_unstable();
        let mut suspect = vec![false; self.grid.len()];
        while let Some(cell) = pending.pop() {
            if !std::mem::replace(&mut suspect[cell as usize], true) {
                let from = links.partition_point(|&(next, _)| next < cell);
                let before = links[from..].iter().take_while(|&&(next, _)| next == cell).map(|&(_, before)| before);
                pending.extend(before.filter(|&before| !suspect[before as usize]));
            }
        }
        // Cells much finer than those that lead to them would only multiply.
        let widths = visited.iter().filter(|&&cell| suspect[cell as usize]).map(|&cell| self.grid.width(cell));
        self.fineness = (widths.fold(0.0, f64::max) / 2.0).min(self.fineness * LEAST_SHRINKING);
        let mut progress = false;
        for cell in visited {
            match suspect[cell as usize] {
                true => progress |= self.grid.width(cell) > self.fineness && self.grid.halve(cell),
                false => self.grid.set_safe(cell),
            }
        }
        progress
    }
}
