//! Questions about one step, and about the initial states, for the engines that search for inductive invariants.

use std::time::Duration;

use rustc_hash::FxHashMap;
use sal_ir::{Sort, Term, Var, VarKind};
use sal_solver::{Answer, Solver};

use crate::board::Board;

pub(crate) struct Stepper<'b, 'a> {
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
        let terms = board.model.terms;
        let mut stepper = Stepper {
            board,
            solver: Solver::quick(terms, board.control),
            stepping: terms.var(terms.declare(Var::new("stepping", Sort::BOOL, VarKind::Choice))),
            initial: Solver::quick(terms, board.control),
            limit: Duration::MAX,
            facts: 0,
            shifted: FxHashMap::default(),
        };
        stepper.reset();
        stepper
    }

    /// Forgets all else that was asserted or assumed.
    pub fn reset(&mut self) {
        let (model, terms) = (&self.board.model, self.board.model.terms);
        self.initial.reset();
        self.initial.assert(terms.and([model.state, model.init]));
        self.solver.reset();
        self.solver.assert(model.state);
        self.solver.assert(terms.implies(self.stepping, model.transition()));
        self.facts = 0;
        self.learn_facts();
    }

    /// Says whether there were new ones.
    pub fn learn_facts(&mut self) -> bool {
        let terms = self.board.model.terms;
        let facts = self.board.facts(self.facts);
        self.facts += facts.len();
        let all = terms.and(facts.iter().copied());
        let after = terms.implies(self.stepping, self.next(all));
        self.solver.assert(terms.and([all, after]));
        !facts.is_empty()
    }

    pub fn next(&mut self, term: Term) -> Term {
        let terms = self.board.model.terms;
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
        let terms = self.board.model.terms;
        while !candidates.is_empty() {
            let broken = terms.not(self.next(terms.and(candidates.iter().copied())));
            if !self.is_possible(&[&[self.stepping, broken], &candidates[..]].concat())? {
                break;
            }
            let before = candidates.len();
            candidates.retain(|&candidate| {
                let after = self.next(candidate);
                self.solver.holds(after) == Some(true)
            });
            (candidates.len() < before).then_some(())?;
        }
        Some(candidates)
    }
}

fn decided(answer: Answer) -> Option<bool> {
    (answer != Answer::Unknown).then_some(answer == Answer::Sat)
}
