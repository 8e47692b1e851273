//! A forward fixpoint over boxes, for invariants whose proof needs the actual shape of the trajectories.
//!
//! States are tracked only where one edge of the automaton hands over to another, in the cells of a grid. A round
//! finds the cells that can be reached. Those from which no violation can be reached are safe for good; the others are
//! halved for the next round. So the grid gets fine only along runs that come close to a violation.

mod automaton;
mod ceilings;
mod grid;
mod pipe;
mod region;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::ops::Range;

use sal_ir::{Control, Term};

use automaton::Automaton;
use ceilings::{Ceiling, Ceilings, Forms, UNBOUNDED};
use grid::{CellId, Grid, Mark};
use pipe::{Image, Pipes};
use sal_flow::model::Model;

const MOST_LINKS: usize = 30_000_000;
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
    ceilings: Ceilings,
    round: Round,
    rounds: usize,
    /// Cells up to this width are not halved yet.
    fineness: f64,
}

#[derive(Default)]
struct Round {
    visits: Vec<Visit>,
    /// The visits whose ceilings have not been passed on since they rose.
    pending: VecDeque<u32>,
    /// A successor, and the forms that the step to it keeps.
    links: Vec<(CellId, Forms)>,
    violating: Vec<u32>,
}

struct Visit {
    cell: CellId,
    /// `None` until the cell has been expanded.
    links: Option<Range<usize>>,
    is_pending: bool,
}

impl Reach {
    /// `None` if the model is not a small hybrid automaton. Without `at_instants`, it looks only between steps.
    pub fn new(model: &Model, invariant: Term, at_instants: bool, control: &Control) -> Option<Reach> {
        let automaton = Automaton::new(model, invariant, at_instants, control)?;
        let grid = Grid::new(automaton.gates.iter().map(|gate| gate.region.bounds.clone()), automaton.units.clone());
        let mut reach = Reach {
            pipes: Pipes::new(&automaton),
            ceilings: Ceilings::new(&automaton),
            automaton,
            grid,
            round: Round::default(),
            rounds: 0,
            fineness: f64::INFINITY,
        };
        reach.begin_round();
        Some(reach)
    }

    /// Works until `control` stops it. It can be called again after that, but not once it is exhausted.
    pub fn advance(&mut self, control: &Control) -> Progress {
        loop {
            let progress = self.step();
            if progress != Progress::Unfinished || control.should_stop() {
                return progress;
            }
        }
    }

    /// Deals with one cell, or ends a round.
    pub fn step(&mut self) -> Progress {
        if self.grid.is_full() || self.round.links.len() > MOST_LINKS {
            return Progress::Exhausted;
        } else if let Some(visit) = self.round.pending.pop_front() {
            self.pass_on(visit);
        } else if self.round.violating.is_empty() {
            return Progress::Proved;
        } else if self.rounds < MOST_ROUNDS && self.refine() {
            self.begin_round();
        } else {
            return Progress::Exhausted;
        }
        Progress::Unfinished
    }

    fn begin_round(&mut self) {
        self.rounds += 1;
        let mut found = Vec::new();
        for &gate in &self.automaton.initial {
            self.grid.cover(gate, &self.automaton.gates[gate].region.bounds, &mut found);
        }
        found.into_iter().for_each(|cell| self.enter(cell, UNBOUNDED));
    }

    /// Records that the states of a cell under a ceiling may be reached.
    fn enter(&mut self, cell: CellId, ceiling: Ceiling) {
        let mark = self.grid.mark(cell);
        let is_known =
            |ceiling: &Ceiling| matches!(mark, Mark::Visited(_) | Mark::Safe) && self.ceilings.covers(cell, ceiling);
        if is_known(&ceiling) {
            return;
        }
        let Some(ceiling) = self.ceilings.within(self.grid.bounds(cell), ceiling).filter(|it| !is_known(it)) else {
            return;
        };
        let Round { visits, pending, .. } = &mut self.round;
        if let Mark::Visited(visit) = mark {
            self.ceilings.raise(cell, ceiling);
            if !std::mem::replace(&mut visits[visit as usize].is_pending, true) {
                pending.push_back(visit);
            }
        } else {
            self.ceilings.set(cell, &ceiling);
            self.grid.set_mark(cell, Mark::Visited(visits.len() as u32));
            pending.push_back(visits.len() as u32);
            visits.push(Visit { cell, links: None, is_pending: true });
        }
    }

    fn pass_on(&mut self, visit: u32) {
        let Visit { cell, links, .. } = &self.round.visits[visit as usize];
        let (cell, links) = (*cell, links.clone());
        let links = links.unwrap_or_else(|| self.expand(visit, cell));
        self.round.visits[visit as usize] = Visit { cell, links: Some(links.clone()), is_pending: false };
        for link in links {
            let (next, kept) = self.round.links[link];
            self.enter(next, self.ceilings.after(cell, kept));
        }
    }

    /// Adds the links from a cell.
    fn expand(&mut self, visit: u32, cell: CellId) -> Range<usize> {
        let (gate, bounds, precision) = self.grid.describe(cell);
        let Some(images) = self.pipes.successors(&self.automaton, gate, bounds, precision) else {
            self.round.violating.push(visit);
            return 0..0;
        };
        let (mut found, mut links) = (Vec::new(), Vec::new());
        for Image { edge, gate, bounds } in images {
            self.grid.cover(gate, &bounds, &mut found);
            links.extend(found.drain(..).map(|next| (next, self.ceilings.kept_by(edge))));
        }
        links.sort_unstable();
        links.dedup();
        let start = self.round.links.len();
        self.round.links.extend(links);
        start..self.round.links.len()
    }

    /// For each visit, whether it may lead to a violation.
    fn suspects(&self) -> Vec<bool> {
        let mut backward = Vec::new();
        for (before, visit) in self.round.visits.iter().enumerate() {
            for &(next, _) in &self.round.links[visit.links.clone().unwrap_or_default()] {
                if let Mark::Visited(next) = self.grid.mark(next) {
                    backward.push((next, before as u32));
                }
            }
        }
        backward.sort_unstable();
        let (mut suspect, mut pending) = (vec![false; self.round.visits.len()], self.round.violating.clone());
        while let Some(visit) = pending.pop() {
            if !std::mem::replace(&mut suspect[visit as usize], true) {
                let from = backward.partition_point(|&(next, _)| next < visit);
                let before = backward[from..].iter().take_while(|&&(next, _)| next == visit).map(|&(_, before)| before);
                pending.extend(before.filter(|&before| !suspect[before as usize]));
            }
        }
        suspect
    }

    /// Halves the widest cells that lead to a violation. Returns whether any could be.
    fn refine(&mut self) -> bool {
        let suspects = self.suspects();
        let visits = std::mem::take(&mut self.round).visits;
        let cells = || visits.iter().map(|visit| visit.cell).zip(suspects.iter().copied());
        // Cells much finer than those that lead to them would only multiply.
        let widths = cells().filter(|&(_, suspect)| suspect).map(|(cell, _)| self.grid.width(cell));
        self.fineness = (widths.fold(0.0, f64::max) / 2.0).min(self.fineness * LEAST_SHRINKING);
        let mut progress = false;
        for (cell, suspect) in cells() {
            self.grid.set_mark(cell, if suspect { Mark::Suspect } else { Mark::Safe });
            progress |= suspect && self.grid.width(cell) > self.fineness && self.grid.halve(cell);
        }
        progress
    }
}
