//! Invariant generation: guesses from templates, filtered by simulation and weakened until they are inductive.

mod chains;
pub(crate) mod counts;
mod hull;
mod strides;
mod table;
mod walks;

use std::time::{Duration, Instant};

use sal_ir::{State, Term, Trace};

use crate::features::Features;
use chains::Chains;
use hull::Hull;
use sal_search::Board;
use sal_search::Sample;
use sal_search::Stepper;
use sal_search::Walker;
use strides::Strides;
use table::Table;
use walks::{simulate, walk};

/// Premises times conclusions. A larger table would not converge in any useful time.
const MOST_CANDIDATES: usize = 400_000;
const MOST_IN_HULL: usize = 100;
const ROUNDS_BETWEEN_RESETS: usize = 40;

/// What is tried, cheapest first. Each stage has the results of those before as facts.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Stage {
    /// Equations that count the components in some state, and the strides of integers.
    Counts,
    /// Bounds and constant values in each case.
    Bounds,
    /// Also differences and the model's own conditions.
    Relations,
    /// Relations under the model's conditions.
    Conditions,
    PairsOfCases,
}

struct Generator<'g, 'b, 'a> {
    board: &'b Board<'a>,
    table: Table<'b, 'a>,
    stepper: &'g mut Stepper<'b, 'a>,
    walker: &'g mut Walker<'b, 'a>,
}

pub fn run(board: &Board) {
    let features = Features::of(board);
    let (mut stepper, mut walker) = (Stepper::new(board), Walker::new(board.model(), 0, board.control));
    let mut reachable = Vec::new();
    for stage in [Stage::Counts, Stage::Bounds, Stage::Relations, Stage::Conditions, Stage::PairsOfCases] {
        if board.should_stop() || board.unclaimed_targets().is_empty() {
            return;
        }
        let deadline = board.control.now() + board.control.remaining() / if stage == Stage::Counts { 20 } else { 2 };
        let mut generator =
            Generator { board, table: table(board, &features, stage), stepper: &mut stepper, walker: &mut walker };
        simulate(&mut generator.table, generator.walker, &mut reachable);
        if let Some(inductive) = generator.weaken_until_inductive(deadline) {
            let essential = generator.without_redundancy(inductive);
            board.establish(essential, 1);
        }
    }
}

fn table<'b, 'a>(board: &'b Board<'a>, features: &Features, stage: Stage) -> Table<'b, 'a> {
    let (model, terms) = (board.model(), board.model().terms);
    let Features { cases, conditions, .. } = features;
    let quantities: Vec<Term> = features.quantities.concat();
    let is_own = |&term: &Term| model.inline(term) == term;
    let counted =
        cases.iter().flat_map(|cases| &cases[1..]).copied().filter(|case| stage == Stage::Counts && is_own(case));
    let counts = counted.map(|case| terms.ite(case, terms.num(1), terms.num(0)));
    let in_hull = quantities.iter().copied().filter(is_own).chain(counts).filter(|_| stage <= Stage::Relations);
    let chains = Chains::new(board, features, stage >= Stage::Relations);
    let strides = Strides::new(terms, quantities.iter().copied().filter(|it| stage == Stage::Counts && is_own(it)));
    let mut table = Table::new(model, chains, Hull::new(in_hull.take(MOST_IN_HULL)), strides, quantities);

    let singles = cases.iter().flatten().map(|&case| vec![case]).filter(|_| stage != Stage::Counts);
    let conditions =
        conditions.iter().flat_map(|&it| [vec![it], vec![terms.not(it)]]).filter(|_| stage == Stage::Conditions);
    let variables =
        (1..cases.len()).filter(|_| stage == Stage::PairsOfCases).flat_map(|gap| cases.iter().zip(&cases[gap..]));
    let pairs =
        variables.flat_map(|(ones, others)| ones.iter().flat_map(|&one| others.iter().map(move |&it| vec![one, it])));
    table.add_premises(singles.chain(conditions).chain(pairs).take(MOST_CANDIDATES / table.width().max(1)));
    table
}

impl Generator<'_, '_, '_> {
    /// Tries the implications in turn, until all have held since the last change. A state that follows one of the
    /// invariant's must be in any inductive weakening of it, as must its successors.
    fn weaken_until_inductive(&mut self, deadline: Instant) -> Option<Vec<Term>> {
        let (model, terms) = (self.board.model(), self.board.model().terms);
        let mut turn = 0;
        for round in 0.. {
            if round % ROUNDS_BETWEEN_RESETS == 0 {
                self.stepper.reset();
            }
            self.stepper.learn_facts();
            self.stepper.limit = deadline.checked_duration_since(self.board.control.now())?;
            let implications = self.table.implications();
            let row = |(premise, all): &(Term, Vec<Term>)| {
                model.inline(terms.implies(*premise, terms.and(all.iter().copied())))
            };
            let rows: Vec<Term> = implications.iter().map(row).collect();
            let Some(sample) = self.counterexample(&rows, &mut turn)? else {
                let clauses =
                    |(premise, all): (Term, Vec<Term>)| all.into_iter().map(move |it| terms.implies(premise, it));
                return Some(implications.into_iter().flat_map(clauses).collect());
            };
            let run = Trace { rigid: sample.rigid, states: vec![State::new(sample.state)], ..Trace::default() };
            (!walk(&mut self.table, self.walker, run).is_empty()).then_some(())?;
        }
        None
    }

    /// A state outside one of `rows` that follows a state inside all, or is initial. The search starts at `turn`.
    fn counterexample(&mut self, rows: &[Term], turn: &mut usize) -> Option<Option<Sample>> {
        let (model, terms) = (self.board.model(), self.board.model().terms);
        if self.stepper.is_possible_initially(&[terms.not(terms.and(rows.iter().copied()))])? {
            return Sample::read(model, &mut self.stepper.initial, 0).map(Some);
        }
        let mut query: Vec<Term> = rows.iter().copied().filter(|&row| row != Term::TRUE).collect();
        query.insert(0, self.stepper.stepping);
        for _ in 0..rows.len() {
            if rows[*turn] != Term::TRUE {
                let broken = terms.not(self.stepper.next(rows[*turn]));
                if self.stepper.is_possible(&[&query[..], &[broken]].concat())? {
                    return Sample::read(model, &mut self.stepper.solver, 1).map(Some);
                }
            }
            *turn = (*turn + 1) % rows.len();
        }
        Some(None)
    }

    /// Drops each formula that the facts and the simpler ones imply, so that the other engines are not slowed down.
    fn without_redundancy(&mut self, mut formulas: Vec<Term>) -> Vec<Term> {
        let (model, terms) = (self.board.model(), self.board.model().terms);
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
