//! Conflict-driven clause learning, with the simplex method as its theory.

use super::analysis::Analysis;
use super::arithmetic::Arithmetic;
use super::clauses::{Clauses, Reason};
use super::demands::{Cursor, Demands};
use super::literal::Lit;
use super::number::has_overflowed;
use super::order::Order;
use super::simplex::Feasibility;

/// All assumptions share this decision level.
const ASSUMED: u32 = 1;

/// Branching on integers need not end, so a query that takes more is left to Z3.
const MOST_BRANCHES: usize = 300;

const RESTART_UNIT: u64 = 100;
const FIRST_REDUCTION: u64 = 2000;
const REDUCTION_GROWTH: u64 = 300;

pub(super) enum Ending {
    Satisfied,
    /// With assumptions that suffice for it.
    Contradicted(Vec<Lit>),
    Interrupted,
    TooHard,
}

pub(super) struct Search {
    pub clauses: Clauses,
    pub arithmetic: Arithmetic,
    pub demands: Demands,
    order: Order,
    analysis: Analysis,
    /// For each literal, whether a clause may need it to be true. A bound that none needs is not enforced.
    is_needed: Vec<bool>,
    phases: Vec<bool>,
    /// For each decision level above 0, where it starts on the trail, in the simplex and among the demands.
    starts: Vec<(usize, usize, Cursor)>,
    /// How much of the trail the arithmetic has seen.
    enforced: usize,
    is_contradictory: bool,
    conflicts_to_reduction: u64,
    reductions: u64,
}

impl Search {
    pub fn new() -> Search {
        let (clauses, arithmetic, analysis, is_needed, phases, starts, enforced, is_contradictory, reductions) =
            Default::default();
        let (order, conflicts_to_reduction) = (Order::new(), FIRST_REDUCTION);
        let mut search = Search {
            clauses,
            arithmetic,
            demands: Demands::default(),
            order,
            analysis,
            is_needed,
            phases,
            starts,
            enforced,
            is_contradictory,
            conflicts_to_reduction,
            reductions,
        };
        let truth = search.new_literal();
        search.clauses.assign(truth, Reason::Decision);
        search
    }

    /// What [`Search::new_literal`] will return.
    pub fn unused_literal(&self) -> Lit {
        Lit::new(self.phases.len(), true)
    }

    pub fn new_literal(&mut self) -> Lit {
        let literal = self.unused_literal();
        self.clauses.add_variable();
        self.order.add_variable();
        self.demands.add_variable();
        self.is_needed.extend([false, false]);
        self.phases.push(false);
        literal
    }

    /// Says whether that is news.
    pub fn need(&mut self, literal: Lit) -> bool {
        if std::mem::replace(&mut self.is_needed[literal.index()], true) {
            return false;
        }
        if !self.is_needed[(!literal).index()] {
            self.phases[literal.var()] = !literal.is_positive();
        }
        if self.clauses.value(literal) == Some(true) {
            self.enforced = 0;
        }
        true
    }

    /// At level 0, of literals that are needed.
    pub fn add_clause(&mut self, literals: &mut Vec<Lit>) {
        literals.retain(|&literal| self.clauses.value(literal) != Some(false));
        literals.sort_unstable();
        literals.dedup();
        if literals.iter().any(|&it| self.clauses.value(it) == Some(true))
            || literals.windows(2).any(|it| it[0] == !it[1])
        {
            return;
        }
        match literals[..] {
            [] => self.is_contradictory = true,
            [only] => self.clauses.assign(only, Reason::Decision),
            _ => _ = self.clauses.attach(literals, 0),
        }
    }

    pub fn backtrack(&mut self, level: u32) {
        let Some(&(length, mark, cursor)) = self.starts.get(level as usize) else { return };
        self.clauses.unassign(length, |literal| {
            self.phases[literal.var()] = literal.is_positive();
            self.order.insert(literal.var());
        });
        self.demands.cursor = cursor;
        self.arithmetic.simplex.retract(mark);
        self.starts.truncate(level as usize);
        (self.clauses.level, self.enforced) = (level, self.enforced.min(length));
    }

    fn open_level(&mut self) {
        self.starts.push((self.clauses.trail.len(), self.arithmetic.simplex.mark(), self.demands.cursor));
        self.clauses.level += 1;
    }

    /// Propagates clauses and bounds. Returns a clause that is false, if it meets one.
    fn propagate(&mut self) -> Option<Vec<Lit>> {
        let mut implied = Vec::new();
        loop {
            if let Some(conflict) = self.clauses.propagate() {
                return Some(conflict);
            }
            let length = self.clauses.trail.len();
            while self.enforced < length {
                let literal = self.clauses.trail[self.enforced];
                if self.is_needed[literal.index()]
                    && let Err(opposite) = self.arithmetic.assume(literal, &mut implied)
                {
                    return Some(vec![!literal, !opposite]);
                }
                self.enforced += 1;
                for consequence in implied.drain(..) {
                    if self.clauses.value(consequence).is_none() {
                        self.clauses.assign(consequence, Reason::Unless(!literal));
                    }
                }
            }
            if self.clauses.trail.len() == length {
                return None;
            }
        }
    }

    pub fn solve(&mut self, assumptions: &[Lit], should_stop: &dyn Fn() -> bool) -> Ending {
        let (mut assumed, mut branches, mut steps) = (0, 0, 0u64);
        let (mut restarts, mut conflicts_to_restart) = (1, RESTART_UNIT);
        self.order.begin_search();
        self.demands.cursor = Cursor::default();
        while !self.is_contradictory {
            steps += 1;
            let mut conflict = self.propagate();
            if conflict.is_none() {
                match self.arithmetic.simplex.check(should_stop) {
                    Feasibility::Feasible => {}
                    Feasibility::Infeasible(basic) => {
                        conflict = Some(self.arithmetic.simplex.conflict(basic).map(|it| !it.0).collect());
                    }
                    Feasibility::Interrupted => return Ending::Interrupted,
                }
            }
            if let Some(conflict) = conflict {
                match conflict.iter().map(|literal| self.clauses.levels[literal.var()]).max().unwrap_or(0) {
                    0 => self.is_contradictory = true,
                    ASSUMED => return Ending::Contradicted(self.analysis.decisions_behind(&self.clauses, &conflict)),
                    level => self.learn(level, &conflict),
                }
                conflicts_to_restart = conflicts_to_restart.saturating_sub(1);
            } else if has_overflowed() || (steps.is_multiple_of(256) && should_stop()) {
                return Ending::Interrupted;
            } else if self.clauses.level == 0 {
                if self.conflicts_to_reduction == 0 {
                    self.clauses.reduce();
                    self.reductions += 1;
                    self.conflicts_to_reduction = FIRST_REDUCTION + REDUCTION_GROWTH * self.reductions;
                }
                self.open_level();
                assumed = 0;
            } else if let Some(&assumption) = assumptions.get(assumed) {
                assumed += 1;
                match self.clauses.value(assumption) {
                    None => self.clauses.assign(assumption, Reason::Decision),
                    Some(true) => {}
                    Some(false) => {
                        let against = self.analysis.decisions_behind(&self.clauses, &[assumption]);
                        return Ending::Contradicted([against, vec![assumption]].concat());
                    }
                }
            } else if conflicts_to_restart == 0 {
                restarts += 1;
                conflicts_to_restart = RESTART_UNIT * luby(restarts);
                self.backtrack(if self.conflicts_to_reduction == 0 { 0 } else { ASSUMED });
            } else if let Some(decision) = self.next_decision().or_else(|| self.next_branch(&mut branches)) {
                if branches > MOST_BRANCHES || self.clauses.value(decision).is_some() {
                    return Ending::TooHard;
                }
                self.open_level();
                self.clauses.assign(decision, Reason::Decision);
            } else {
                return Ending::Satisfied;
            }
        }
        Ending::Contradicted(Vec::new())
    }

    fn learn(&mut self, level: u32, conflict: &[Lit]) {
        self.backtrack(level);
        let learnt = self.analysis.learn(&mut self.clauses, &mut self.order, conflict);
        let level = |literal: &Lit| self.clauses.levels[literal.var()];
        let glue = learnt.chunk_by(|one, other| level(one) == level(other)).count() as u32;
        self.backtrack(learnt.get(1).map_or(0, level));
        let reason = if learnt.len() == 1 { Reason::Decision } else { self.clauses.attach(&learnt, glue) };
        self.clauses.assign(learnt[0], reason);
        self.order.decay();
        self.conflicts_to_reduction = self.conflicts_to_reduction.saturating_sub(1);
    }

    /// The variables of conflicts come first, and then what is demanded. An atom gets the truth that it has now if it
    /// can, which costs the simplex nothing.
    fn next_decision(&mut self) -> Option<Lit> {
        let Search { clauses, arithmetic, order, phases, demands, .. } = self;
        let preferred = |var: usize| Lit::new(var, arithmetic.truth(var).unwrap_or(phases[var]));
        if let Some(var) = std::iter::from_fn(|| order.pop()).find(|&var| clauses.value(Lit::new(var, true)).is_none())
        {
            return Some(preferred(var));
        }
        let open = demands.next_unmet(clauses)?.iter().copied().filter(|&literal| clauses.value(literal).is_none());
        let quietest =
            || open.clone().min_by(|one, other| order.activity(one.var()).total_cmp(&order.activity(other.var())));
        let choice = open.clone().find(|&literal| preferred(literal.var()) == literal).or_else(quietest);
        Some(choice.expect("a clause would be false"))
    }

    fn next_branch(&mut self, branches: &mut usize) -> Option<Lit> {
        let unused = self.unused_literal();
        let branch = self.arithmetic.branch(*branches, unused)?;
        *branches += 1;
        if branch.var() == unused.var() {
            self.new_literal();
        }
        self.need(branch);
        self.need(!branch);
        Some(branch)
    }
}

/// 1, 1, 2, 1, 1, 2, 4, ...
fn luby(index: u64) -> u64 {
    let power = 1 << (index + 1).ilog2();
    if index + 1 == power { power / 2 } else { luby(index + 1 - power) }
}
