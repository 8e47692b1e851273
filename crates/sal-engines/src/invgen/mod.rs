//! Invariant generation: guesses from templates, filtered by simulation and weakened until they are inductive.

mod chains;
mod hull;
mod table;

use std::time::Duration;

use sal_ir::{State, Term, Trace};

use crate::board::Board;
use crate::certificate::Checker;
use crate::features::Features;
use crate::sample::Sample;
use crate::stepper::Stepper;
use crate::walk::Walker;
use chains::Chains;
use hull::Hull;
use table::Table;

/// Premises times conclusions. A larger table would not converge in any useful time.
const MOST_CANDIDATES: usize = 400_000;
const MOST_IN_HULL: usize = 100;
const ROUNDS_BETWEEN_RESETS: usize = 8;

/// A walk ends after this many steps in a row that taught nothing.
const IDLE_STEPS: usize = 6;

/// Each stage adds premises.
#[derive(Clone, Copy)]
enum Stage {
    Unconditional,
    Cases,
    Conditions,
    PairsOfCases,
}

struct Generator<'b, 'a> {
    board: &'b Board<'a>,
    features: Features,
    table: Table<'b, 'a>,
    stepper: Stepper<'b, 'a>,
    walker: Walker<'b, 'a>,
    /// States of real runs.
    reachable: Vec<Sample>,
    checker: Option<Checker<'a>>,
}

pub(crate) fn run(board: &Board) {
    let features = Features::of(board);
    let mut generator = Generator {
        board,
        table: Table::new(&board.model, Chains::new(board, &features), hull(board, &features)),
        features,
        stepper: Stepper::new(board),
        walker: Walker::new(&board.model, 0, board.control),
        reachable: Vec::new(),
        checker: None,
    };
    for stage in [Stage::Unconditional, Stage::Cases, Stage::Conditions, Stage::PairsOfCases] {
        if board.should_stop() || board.open_targets().is_empty() {
            return;
        }
        generator.attempt(stage);
    }
}

/// Over the numeric variables, and over the cases as 0 or 1, which gives invariants that count.
fn hull(board: &Board, features: &Features) -> Hull {
    let (model, terms) = (&board.model, board.model.terms);
    let is_own = |&term: &Term| model.inline(term) == term;
    let quantities = features.quantities.iter().flatten().copied().filter(is_own);
    let cases = features.cases.iter().flat_map(|cases| &cases[1..]).copied().filter(is_own);
    let counts: Vec<Term> = cases.map(|case| terms.ite(case, terms.num(1), terms.num(0))).collect();
    let fits = quantities.clone().count() + counts.len() <= MOST_IN_HULL;
    Hull::new(quantities.chain(counts.into_iter().filter(|_| fits)).take(MOST_IN_HULL))
}

impl Generator<'_, '_> {
    fn attempt(&mut self, stage: Stage) -> Option<()> {
        let mut premises = self.premises(stage);
        premises.truncate(MOST_CANDIDATES / self.table.width().max(1));
        if premises.is_empty() && !matches!(stage, Stage::Unconditional) {
            return None;
        }
        self.table.add_premises(premises);
        self.table.restart(hull(self.board, &self.features));
        self.simulate();
        self.stepper.limit = self.board.control.remaining() / 4;
        let inductive = self.weaken_until_inductive()?;
        let essential = self.without_redundancy(inductive);
        self.board.establish_among(essential, "invgen", &mut self.checker);
        Some(())
    }

    fn premises(&self, stage: Stage) -> Vec<Vec<Term>> {
        let (terms, Features { cases, conditions, .. }) = (self.board.model.terms, &self.features);
        match stage {
            Stage::Unconditional => Vec::new(),
            Stage::Cases => cases.iter().flatten().map(|&case| vec![case]).collect(),
            Stage::Conditions => conditions.iter().flat_map(|&it| [vec![it], vec![terms.not(it)]]).collect(),
            Stage::PairsOfCases => {
                let met = |cases: &Vec<Term>| cases.iter().copied().filter(|&it| self.table.has_met(it)).collect();
                let cases: Vec<Vec<Term>> = cases.iter().map(met).collect();
                let pairs = (1..cases.len()).flat_map(|gap| cases.iter().zip(&cases[gap..]));
                pairs
                    .flat_map(|(ones, others)| ones.iter().flat_map(|&one| others.iter().map(move |&it| vec![one, it])))
                    .collect()
            }
        }
    }

    /// Includes real runs, until a new one teaches nothing.
    fn simulate(&mut self) {
        self.reachable.iter().for_each(|sample| _ = self.table.include(sample));
        while let Some(start) = self.walker.start() {
            let taught = self.walk(start);
            let is_dry = taught.len() <= 1;
            self.reachable.extend(taught);
            if is_dry {
                break;
            }
        }
    }

    /// Includes the last state of `run` and some that follow it. Returns those that changed the table.
    fn walk(&mut self, mut run: Trace) -> Vec<Sample> {
        let (mut taught, mut idle) = (Vec::new(), 0);
        loop {
            let sample = Sample { rigid: run.rigid.clone(), state: run.states[run.states.len() - 1].values.clone() };
            idle += 1;
            if self.table.include(&sample) {
                taught.push(sample);
                idle = 0;
            }
            if idle >= IDLE_STEPS || self.walker.extend(&mut run).is_none() {
                return taught;
            }
        }
    }

    /// A state that follows one of the invariant's must be in any inductive weakening of it, as must its successors.
    fn weaken_until_inductive(&mut self) -> Option<Vec<Term>> {
        let (model, terms) = (&self.board.model, self.board.model.terms);
        let mut holds_initially = false;
        for round in 0.. {
            if round % ROUNDS_BETWEEN_RESETS == 0 {
                self.stepper.reset();
            }
            self.stepper.learn_facts();
            let implications = self.table.implications();
            let row = |(premise, all): &(Term, Vec<Term>)| {
                model.inline(terms.implies(*premise, terms.and(all.iter().copied())))
            };
            let rows: Vec<Term> = implications.iter().map(row).collect();
            let broken = terms.not(terms.and(rows.iter().copied()));
            holds_initially = holds_initially || !self.stepper.is_possible_initially(&[broken])?;
            let sample = if holds_initially {
                let step = [self.stepper.stepping, self.stepper.next(broken)];
                if !self.stepper.is_possible(&[&step[..], &rows].concat())? {
                    // The table grows weaker, but what it prints of itself need not.
                    holds_initially = !self.stepper.is_possible_initially(&[broken])?;
                    if holds_initially {
                        let clauses = |(premise, all): (Term, Vec<Term>)| {
                            all.into_iter().map(move |it| terms.implies(premise, it))
                        };
                        return Some(implications.into_iter().flat_map(clauses).collect());
                    }
                    continue;
                }
                Sample::read(model, &mut self.stepper.solver, 1)?
            } else {
                Sample::read(model, &mut self.stepper.initial, 0)?
            };
            let run = Trace { rigid: sample.rigid, states: vec![State::new(sample.state)], ..Trace::default() };
            (!self.walk(run).is_empty()).then_some(())?;
        }
        None
    }

    /// Drops each formula that the facts and the simpler ones imply, so that the other engines are not slowed down.
    fn without_redundancy(&mut self, mut formulas: Vec<Term>) -> Vec<Term> {
        let (model, terms) = (&self.board.model, self.board.model.terms);
        let goals: Vec<Term> = self.board.open_goals().iter().map(|goal| goal.holds).collect();
        formulas.sort_by_cached_key(|&formula| (terms.post_order([formula]).len(), formula));
        formulas.dedup();
        let solver = &mut self.stepper.solver;
        solver.reset();
        solver.assert(terms.and(self.board.facts(0).into_iter().chain([model.state])));
        formulas.retain(|&formula| {
            let inlined = model.inline(formula);
            let answer = solver.check_within(&terms.conjuncts(terms.not(inlined)), Duration::from_millis(100));
            let is_needed = answer != sal_solver::Answer::Unsat;
            solver.assert(if is_needed { inlined } else { Term::TRUE });
            is_needed || goals.contains(&formula)
        });
        formulas
    }
}
