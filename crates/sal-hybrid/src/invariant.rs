//! Which part of a flow's guard must hold at every instant.

use rustc_hash::FxHashMap;
use sal_ir::{Op, Term, Terms, VarId};

use crate::dynamics::Dynamics;
use crate::logic::{Atom, Comparison, map_leaves, normal_form, split_conditionals};

/// Two normal forms over the current state, whose flowing variables stand for any instant of the flow.
/// Where a guard can be read in two ways they differ, so that a verdict is right on both readings.
#[derive(Clone, Copy, Debug)]
pub struct Invariant {
    /// What a proof may rely on.
    pub certain: Term,
    /// What a counterexample must keep to.
    pub demanded: Term,
}

impl Invariant {
    pub const NONE: Invariant = Invariant { certain: Term::TRUE, demanded: Term::TRUE };

    pub fn and(self, terms: &Terms, other: Invariant) -> Invariant {
        Invariant {
            certain: terms.and([self.certain, other.certain]),
            demanded: terms.and([self.demanded, other.demanded]),
        }
    }

    /// From a guard and an INVARIANT section without defined variables. The command keeps the variables `kept`.
    pub fn of(terms: &Terms, dynamics: &Dynamics, guard: Term, section: Term, kept: &[VarId]) -> Invariant {
        let guard = terms.substitute(guard, |var, _| kept.contains(&var).then(|| terms.var(var)));
        let section = normal_form(terms, section);
        let found = Reader { terms, dynamics, known: FxHashMap::default() }.conjunction(normal_form(terms, guard));
        let both = found.and(terms, Invariant { certain: section, demanded: section });
        Invariant {
            certain: split_conditionals(terms, both.certain),
            demanded: split_conditionals(terms, both.demanded),
        }
    }
}

struct Reader<'a> {
    terms: &'a Terms,
    dynamics: &'a Dynamics,
    known: FxHashMap<Term, Invariant>,
}

impl Reader<'_> {
    fn conjunction(&mut self, formula: Term) -> Invariant {
        if let Some(&known) = self.known.get(&formula) {
            return known;
        }
        let terms = self.terms;
        let mut found = Invariant::NONE;
        let (mut before, mut after) = (Vec::new(), Vec::new());
        for conjunct in terms.conjuncts(formula) {
            let vars = terms.timed_vars([conjunct]);
            let moves_at = |step| vars.iter().any(|&(var, at)| at == step && self.dynamics.flowing.contains(&var));
            match (moves_at(0), moves_at(1)) {
                (true, false) => before.push(conjunct),
                (false, true) => after.push(conjunct),
                (true, true) if *terms.op(conjunct) == Op::Or => found = found.and(terms, self.cases(conjunct)),
                _ => {}
            }
        }
        let unprimed = |term| normal_form(terms, terms.substitute(term, |var, _| Some(terms.var(var))));
        for end in after {
            let held_still = |&(var, at): &(VarId, u32)| at == 0 || self.dynamics.flowing.contains(&var);
            let (sure, end) = (terms.timed_vars([end]).iter().all(held_still), unprimed(end));
            let closed = self.closure(end);
            for &start in before.iter().filter(|&&start| self.closure(unprimed(start)) == closed) {
                let certain = match (sure && !terms.has_next(start), start == end) {
                    (false, _) => Term::TRUE,
                    (true, true) => start,
                    (true, false) => closed,
                };
                let weaker = if [start, end].contains(&closed) { closed } else { terms.or([unprimed(start), end]) };
                found = found.and(terms, Invariant { certain, demanded: weaker });
            }
        }
        self.known.insert(formula, found);
        found
    }

    /// A disjunction, in which tests of variables that stand still may select an invariant.
    fn cases(&mut self, formula: Term) -> Invariant {
        let terms = self.terms;
        let mut cases = Vec::new();
        for case in terms.disjuncts(formula) {
            let is_test = |&conjunct: &Term| !terms.has_next(conjunct) && !self.dynamics.moves(terms, conjunct);
            let tests = terms.and(terms.conjuncts(case).into_iter().filter(is_test));
            cases.push((tests, self.conjunction(case)));
        }
        // With `IF test THEN ... ELSE ...` and `test => ...` too, every case has a test.
        let selected = |&(tests, found): &(Term, Invariant)| match tests {
            Term::TRUE => Term::TRUE,
            _ => terms.and([tests, found.certain]),
        };
        let demanded = |&(tests, found): &(Term, Invariant)| terms.and([tests, found.demanded]);
        let moving = |term| if self.dynamics.moves(terms, term) { term } else { Term::TRUE };
        Invariant {
            certain: moving(terms.or(cases.iter().map(selected))),
            demanded: moving(terms.or(cases.iter().map(demanded))),
        }
    }

    fn closure(&self, formula: Term) -> Term {
        map_leaves(self.terms, formula, |leaf| match Atom::of(self.terms, leaf) {
            Some(Atom { form, comparison: Comparison::Below }) if self.dynamics.moves(self.terms, leaf) => {
                Atom { form, comparison: Comparison::AtMost }.to_term(self.terms)
            }
            _ => leaf,
        })
    }
}
