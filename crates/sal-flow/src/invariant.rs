//! Which part of a flow's guard must hold at every instant.

use rustc_hash::FxHashMap;
use sal_ir::{Op, Sort, Term, Terms, VarId};

use crate::arithmetic::{exists, implies};
use crate::logic::{Atom, Comparison, leaves, map_leaves, normal_form, split_conditionals, split_extrema};

/// Two normal forms over the current state, whose flowing variables stand for any instant of the flow.
/// Where a guard can be read in two ways they differ, so that a verdict is right on both readings.
#[derive(Clone, Copy, Debug)]
pub struct Invariant {
    /// What a proof may rely on.
    pub certain: Term,
    /// What a counterexample must keep to.
    pub demanded: Term,
}

/// The variables that change during a flow.
#[derive(Clone, Copy)]
pub struct Moving<'a> {
    pub flowing: &'a [VarId],
    /// Defined in terms of flowing ones, but not as a function of them.
    pub drifting: &'a [VarId],
}

impl Moving<'_> {
    pub fn contains(&self, var: VarId) -> bool {
        self.flowing.contains(&var) || self.drifting.contains(&var)
    }

    pub fn moves(&self, terms: &Terms, term: Term) -> bool {
        terms.free_vars([term]).into_iter().any(|var| self.contains(var))
    }
}

impl Invariant {
    pub const NONE: Invariant = Invariant::sure(Term::TRUE);

    pub const fn sure(holds: Term) -> Invariant {
        Invariant { certain: holds, demanded: holds }
    }

    fn possible(holds: Term) -> Invariant {
        Invariant { certain: Term::TRUE, demanded: holds }
    }

    pub fn and(self, terms: &Terms, other: Invariant) -> Invariant {
        Invariant {
            certain: terms.and([self.certain, other.certain]),
            demanded: terms.and([self.demanded, other.demanded]),
        }
    }

    pub fn map(self, change: impl Fn(Term) -> Term) -> Invariant {
        Invariant { certain: change(self.certain), demanded: change(self.demanded) }
    }

    /// From a guard and an INVARIANT section without defined variables. The command keeps the variables `kept`.
    pub fn of(terms: &Terms, moving: Moving, guard: Term, section: Term, kept: &[VarId]) -> Invariant {
        let guard = terms.substitute(guard, |var, _| kept.contains(&var).then(|| terms.var(var)));
        let guard = split_extrema(terms, normal_form(terms, guard));
        let found = Reader { terms, moving, known: FxHashMap::default() }.conjunction(guard);
        found.and(terms, Invariant::sure(normal_form(terms, section))).map(|holds| split_conditionals(terms, holds))
    }

    /// For some value of a drifting variable. Failing that, a proof ignores it, and a counterexample keeps it still.
    pub fn without(self, terms: &Terms, var: VarId) -> Invariant {
        let others = || terms.and(terms.conjuncts(self.certain).into_iter().filter(|&it| !terms.mentions(it, var)));
        Invariant {
            certain: exists(terms, var, self.certain).unwrap_or_else(others),
            demanded: exists(terms, var, self.demanded).unwrap_or(self.demanded),
        }
    }
}

struct Reader<'a> {
    terms: &'a Terms,
    moving: Moving<'a>,
    known: FxHashMap<Term, Invariant>,
}

/// A conjunct about one end of a flow.
#[derive(Clone, Copy)]
struct Condition {
    /// Without primes.
    holds: Term,
    /// It reads no next value of a variable that stands still.
    is_sure: bool,
    has_twin: bool,
}

impl Reader<'_> {
    fn conjunction(&mut self, formula: Term) -> Invariant {
        if let Some(&known) = self.known.get(&formula) {
            return known;
        }
        let terms = self.terms;
        let (mut tests, mut starts, mut ends, mut mixed) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for conjunct in terms.conjuncts(formula) {
            let vars = terms.timed_vars([conjunct]);
            let moves_at = |step| vars.iter().any(|&(var, at)| at == step && self.moving.contains(var));
            match (moves_at(0), moves_at(1)) {
                (true, false) => starts.push(self.condition(conjunct)),
                (false, true) => ends.push(self.condition(conjunct)),
                (true, true) => mixed.push(conjunct),
                (false, false) => tests.extend((!terms.has_next(conjunct)).then_some(conjunct)),
            }
        }
        let tests = terms.and(tests);
        let mut found = self.twins(&mut starts, &mut ends);
        if [&starts, &ends].iter().all(|side| side.iter().any(|condition| !condition.has_twin)) {
            found = found.and(terms, self.by_meaning(tests, &starts, &ends));
        }
        for conjunct in mixed {
            let cases = if *terms.op(conjunct) == Op::Or { self.cases(conjunct) } else { Invariant::NONE };
            let is_read = cases.certain != Term::TRUE && cases.certain == cases.demanded;
            let both = if is_read { Invariant::NONE } else { self.of_both_ends(tests, conjunct) };
            found = found.and(terms, if both.certain == Term::TRUE { cases.and(terms, both) } else { both });
        }
        self.known.insert(formula, found);
        found
    }

    fn condition(&self, conjunct: Term) -> Condition {
        let terms = self.terms;
        Condition {
            holds: normal_form(terms, terms.substitute(conjunct, |var, _| Some(terms.var(var)))),
            is_sure: terms.timed_vars([conjunct]).iter().all(|&(var, at)| at == 0 || self.moving.contains(var)),
            has_twin: false,
        }
    }

    /// The conditions that are written alike for both ends, or as a half-open pair.
    fn twins(&self, starts: &mut [Condition], ends: &mut [Condition]) -> Invariant {
        let (terms, mut found) = (self.terms, Invariant::NONE);
        for end in ends {
            let closed = self.closure(end.holds);
            for start in starts.iter_mut().filter(|start| self.closure(start.holds) == closed) {
                let pair = [start.holds, end.holds];
                let certain = match (start.is_sure && end.is_sure, start.holds == end.holds) {
                    (false, _) => Term::TRUE,
                    (true, true) => start.holds,
                    (true, false) => closed,
                };
                let demanded = if pair.contains(&closed) { closed } else { terms.or(pair) };
                found = found.and(terms, Invariant { certain, demanded });
                (start.has_twin, end.has_twin) = (true, true);
            }
        }
        found
    }

    /// The conditions on the start that together mean the same as some on the end.
    fn by_meaning(&self, tests: Term, starts: &[Condition], ends: &[Condition]) -> Invariant {
        let (terms, mut found) = (self.terms, Invariant::NONE);
        let mut is_settled = true;
        for (only_sure, closed) in [(true, false), (true, true), (false, false), (false, true)] {
            let shaped = |side: &[Condition]| {
                let side = side.iter().filter(|condition| condition.is_sure || !only_sure);
                side.map(|it| if closed { self.closure(it.holds) } else { it.holds }).collect()
            };
            match self.shared(tests, [starts, ends].map(shaped)) {
                Some(holds) if only_sure => found = found.and(terms, Invariant::sure(holds)),
                Some(holds) => found = found.and(terms, Invariant::possible(holds)),
                None => is_settled = false,
            }
        }
        // Two conditions that cannot be compared may mean the same.
        let single = |side: &[Condition]| {
            let holds = side.iter().filter(|it| !it.has_twin).map(|it| it.holds);
            holds.filter(|it| !terms.conjuncts(found.certain).contains(it)).collect::<Vec<_>>()
        };
        let comparable = |side: &[Condition], other: &[Condition]| {
            let known = terms.free_vars(other.iter().map(|it| it.holds).chain([tests]));
            single(side).into_iter().filter(|&it| !self.needs_more(it, &known)).collect::<Vec<_>>()
        };
        let (starts, ends) = (comparable(starts, ends), comparable(ends, starts));
        for pair in starts.iter().flat_map(|&start| ends.iter().map(move |&end| [start, end])) {
            let [first, second] = pair.map(|holds| terms.free_vars([holds]));
            let overlap = first.iter().any(|&var| self.moving.contains(var) && second.contains(&var))
                || first.iter().chain(&second).any(|var| self.moving.drifting.contains(var));
            if overlap && !(is_settled && pair.iter().all(|&holds| self.is_linear(holds))) {
                found = found.and(terms, Invariant::possible(terms.or(pair)));
            }
        }
        found
    }

    /// Whether it is a comparison that a real beyond the `known` variables can make false, so that it follows from
    /// nothing about them.
    fn needs_more(&self, formula: Term, known: &[VarId]) -> bool {
        let (terms, Some(Atom { form, .. })) = (self.terms, Atom::of(self.terms, formula)) else { return false };
        let is_free = |&part: &Term| {
            let is_other = |var: VarId| !known.contains(&var) && !self.moving.contains(var);
            terms.sort(part) == Sort::REAL && terms.as_var(part).is_some_and(|(var, _)| is_other(var))
        };
        form.parts.keys().all(|&part| terms.as_var(part).is_some()) && form.parts.keys().any(is_free)
    }

    /// The most formulas of the first list that are together equivalent to some of the second.
    fn shared(&self, tests: Term, [mut kept, mut others]: [Vec<Term>; 2]) -> Option<Term> {
        let terms = self.terms;
        let following = |premises: &[Term], candidates: &[Term]| {
            let premise = terms.and(premises.iter().copied().chain([tests]));
            let follows = |&candidate| Some(implies(terms, premise, candidate)?.then_some(candidate));
            Some(candidates.iter().map(follows).collect::<Option<Vec<_>>>()?.into_iter().flatten().collect::<Vec<_>>())
        };
        loop {
            let count = others.len();
            kept = following(&others, &kept)?;
            others = following(&kept, &others)?;
            if others.len() == count {
                return Some(terms.and(kept));
            }
        }
    }

    /// Whether comparing its meaning is linear arithmetic.
    fn is_linear(&self, formula: Term) -> bool {
        let terms = self.terms;
        let is_plain = |&part: &Term| match terms.as_var(part) {
            Some((var, _)) => !self.moving.drifting.contains(&var),
            None => !self.moving.moves(terms, part),
        };
        leaves(terms, split_conditionals(terms, formula)).into_iter().all(|leaf| match Atom::of(terms, leaf) {
            Some(atom) => atom.form.parts.keys().all(is_plain),
            None => !self.moving.moves(terms, leaf),
        })
    }

    /// A conjunct that reads both ends may only be asking the same of each: what it asks of a flow that stays put.
    fn of_both_ends(&self, tests: Term, conjunct: Term) -> Invariant {
        let (terms, Condition { holds, is_sure, .. }) = (self.terms, self.condition(conjunct));
        if !self.moving.moves(terms, holds) {
            return Invariant::NONE;
        }
        let twice =
            terms.and([holds, terms.substitute(holds, |var, _| self.moving.contains(var).then(|| terms.next(var)))]);
        let conjunct = terms.substitute(conjunct, |var, _| (!self.moving.contains(var)).then(|| terms.var(var)));
        let follows = |premise, conclusion| implies(terms, terms.and([tests, premise]), conclusion);
        match follows(conjunct, twice) {
            Some(false) => Invariant::NONE,
            Some(true) if is_sure && follows(twice, conjunct) == Some(true) => Invariant::sure(holds),
            _ => Invariant::possible(holds),
        }
    }

    /// A disjunction, in which tests of variables that stand still may select an invariant.
    fn cases(&mut self, formula: Term) -> Invariant {
        let terms = self.terms;
        let mut cases = Vec::new();
        for case in terms.disjuncts(formula) {
            let is_test = |&conjunct: &Term| !terms.has_next(conjunct) && !self.moving.moves(terms, conjunct);
            let tests = terms.and(terms.conjuncts(case).into_iter().filter(is_test));
            cases.push((tests, self.conjunction(case)));
        }
        // With `IF test THEN ... ELSE ...` and `test => ...` too, every case has a test.
        let selected = |&(tests, found): &(Term, Invariant)| match tests {
            Term::TRUE => Term::TRUE,
            _ => terms.and([tests, found.certain]),
        };
        let demanded = |&(tests, found): &(Term, Invariant)| terms.and([tests, found.demanded]);
        let found =
            Invariant { certain: terms.or(cases.iter().map(selected)), demanded: terms.or(cases.iter().map(demanded)) };
        found.map(|holds| if self.moving.moves(terms, holds) { holds } else { Term::TRUE })
    }

    fn closure(&self, formula: Term) -> Term {
        map_leaves(self.terms, formula, |leaf| match Atom::of(self.terms, leaf) {
            Some(Atom { form, comparison: Comparison::Below }) if self.moving.moves(self.terms, leaf) => {
                Atom { form, comparison: Comparison::AtMost }.to_term(self.terms)
            }
            _ => leaf,
        })
    }
}
