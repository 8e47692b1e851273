//! Questions about one step, and about the initial states, for the engines that search for inductive invariants.

use std::time::Duration;

use rustc_hash::FxHashMap;
use sal_ir::{Sort, Term, Terms, Var, VarKind};
use sal_solver::{Answer, Solver};

use crate::board::Board;

pub struct Stepper<'b, 'a> {
    pub board: &'b Board<'a>,
    /// Knows that step 0 is a state with all proved facts, and under `stepping` that step 1 follows it.
    pub solver: Solver,
    pub stepping: Term,
    /// Knows only that step 0 is an initial state: a fact may be assumed, and base cases must not rest on those.
    pub initial: Solver,
    /// For each query.
    pub limit: Duration,
    facts: usize,
    shifted: FxHashMap<Term, Term>,
}

impl<'b, 'a> Stepper<'b, 'a> {
    pub fn new(board: &'b Board<'a>) -> Stepper<'b, 'a> {
        let mut stepper = Stepper::without_facts(board);
        stepper.learn_facts();
        stepper
    }

    /// One that knows no fact until it is told to learn them.
    pub fn without_facts(board: &'b Board<'a>) -> Stepper<'b, 'a> {
        let terms = board.model().terms;
        let mut stepper = Stepper {
            board,
            solver: Solver::quick(terms, board.control),
            stepping: terms.var(terms.declare(Var::new("stepping", Sort::BOOL, VarKind::Choice))),
            initial: Solver::quick(terms, board.control),
            limit: Duration::MAX,
            facts: 0,
            shifted: FxHashMap::default(),
        };
        stepper.forget();
        stepper
    }

    /// Forgets all else that was asserted or assumed.
    pub fn reset(&mut self) {
        self.forget();
        self.learn_facts();
    }

    fn forget(&mut self) {
        let (model, terms) = (self.board.model(), self.board.model().terms);
        self.initial.reset();
        self.initial.assert(terms.and([model.state, model.init]));
        self.solver.reset();
        self.solver.assert(model.state);
        self.solver.assert(terms.implies(self.stepping, model.transition()));
        self.facts = 0;
    }

    /// Says whether there were new ones.
    pub fn learn_facts(&mut self) -> bool {
        let terms = self.board.model().terms;
        let facts = self.board.facts(self.facts);
        self.facts += facts.len();
        let all = terms.and(facts.iter().copied());
        let after = terms.implies(self.stepping, self.next(all));
        self.solver.assert(terms.and([all, after]));
        !facts.is_empty()
    }

    pub fn next(&mut self, term: Term) -> Term {
        let terms = self.board.model().terms;
        terms.substitute_with(term, &mut self.shifted, |var, step| Some(terms.var_at(var, step + 1)))
    }

    /// Whether `assumptions` can hold, if the solver can tell.
    pub fn is_possible(&mut self, assumptions: &[Term]) -> Option<bool> {
        decided(self.solver.check_within(assumptions, self.limit))
    }

    pub fn is_possible_initially(&mut self, assumptions: &[Term]) -> Option<bool> {
        decided(self.initial.check_within(assumptions, self.limit))
    }

    /// The largest subset of `candidates` that every step preserves.
    pub fn inductive_subset(&mut self, mut candidates: Vec<Term>) -> Option<Vec<Term>> {
        let (terms, shifted) = (self.board.model().terms, &mut self.shifted);
        let step =
            |holds| (holds, terms.substitute_with(holds, shifted, |var, step| Some(terms.var_at(var, step + 1))));
        inductive_subset(terms, &mut self.solver, &[self.stepping], &mut candidates, step, self.limit)?;
        Some(candidates)
    }
}

/// The Houdini loop: drops candidates until none can be broken while all are assumed. `step` gives for each what it
/// lets us assume, and what it must then show. `None` if a query takes longer than `limit`.
pub fn inductive_subset(
    terms: &Terms,
    solver: &mut Solver,
    given: &[Term],
    candidates: &mut Vec<Term>,
    mut step: impl FnMut(Term) -> (Term, Term),
    limit: Duration,
) -> Option<()> {
    let steps: FxHashMap<Term, (Term, Term)> = candidates.iter().map(|&holds| (holds, step(holds))).collect();
    while !candidates.is_empty() {
        let broken = terms.not(terms.and(candidates.iter().map(|holds| steps[holds].1)));
        let assumed = candidates.iter().map(|holds| steps[holds].0).filter(|&it| it != Term::TRUE);
        if !decided(
            solver.check_within(&given.iter().copied().chain([broken]).chain(assumed).collect::<Vec<_>>(), limit),
        )? {
            break;
        }
        let before = candidates.len();
        candidates.retain(|holds| solver.holds(steps[holds].1) == Some(true));
        (candidates.len() < before).then_some(())?;
    }
    Some(())
}

fn decided(answer: Answer) -> Option<bool> {
    (answer != Answer::Unknown).then_some(answer == Answer::Sat)
}
