//! The questions to Z3 that an invariant comes down to.

use std::time::Duration;

use rustc_hash::FxHashMap;
use sal_ir::{Control, Induction, Op, Sort, System, Term, Terms, Var, VarId, VarKind};
use sal_solver::{Answer, Solver};

/// How long a query is put to the solver that all share, before it gets one of its own.
const SHARED_PATIENCE: Duration = Duration::from_millis(300);

/// A system in its plainest encoding. Equal ones mean the same, since terms are shared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Formulas {
    pub state: Term,
    pub init: Term,
    /// That step 1 is a predecessor of step 0, with the choices made at step 1.
    pub step_back: Term,
}

impl Formulas {
    pub fn of(system: &System) -> Formulas {
        let terms = &system.terms;
        let step_back = reversed(terms, system.step_formula());
        Formulas { state: system.state_formula(), init: system.init_formula(), step_back }
    }
}

pub(crate) fn reversed(terms: &Terms, step: Term) -> Term {
    terms.substitute(step, |var, step| Some(terms.var_at(var, 1 - step)))
}

/// That no path of `steps` steps has each formula true so many steps before its end.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Query {
    pub system: Formulas,
    pub steps: u32,
    pub formulas: Vec<(Term, u32)>,
}

/// Formulas that cannot hold together, each shifted by its step.
pub(crate) type Conjuncts = std::sync::Arc<[(Term, u32)]>;

impl Query {
    /// With the path among the formulas.
    pub fn spelt_out(&self) -> Conjuncts {
        let states = (0..=self.steps).map(|step| (self.system.state, step));
        let steps = (0..self.steps).map(|step| (self.system.step_back, step));
        states.chain(steps).chain(self.formulas.iter().copied()).collect()
    }
}

/// For each length below its depth, that no run of that length breaks the induction's formulas.
pub(crate) fn base_cases(terms: &Terms, system: Formulas, induction: &Induction) -> impl Iterator<Item = Query> {
    let broken = terms.not(terms.and(induction.formulas.iter().copied()));
    (0..induction.depth).map(move |steps| Query { system, steps, formulas: vec![(system.init, steps), (broken, 0)] })
}

/// Take the shortest run on which any formula of `inductions` fails, and the first induction that fails there.
/// All of them hold in the states before, those before it hold in that state too, and no state repeats. So this
/// query excludes the run, unless a base case does.
pub(crate) fn step(of: &System, system: Formulas, inductions: &[Induction], index: usize) -> Query {
    let (terms, Induction { depth, uses, acyclic, ends_all_runs, .. }) = (&of.terms, &inductions[index]);
    let all = |index: usize| terms.and(inductions[index].formulas.iter().copied());
    let mut formulas = vec![if *ends_all_runs { (system.init, *depth) } else { (terms.not(all(index)), 0) }];
    for &used in uses.iter().chain([&index]) {
        let holds = all(used);
        formulas.extend((u32::from(used >= index)..=*depth).map(|step| (holds, step)));
    }
    if *acyclic {
        formulas.push((of.all_distinct(*depth), 0));
    }
    Query { system, steps: *depth, formulas }
}

/// A solver, with the paths of one system. A step binds only while it is assumed, since a path may end in a deadlock.
pub(crate) struct Paths {
    terms: Terms,
    solver: Solver,
    system: Option<Formulas>,
    link: VarId,
    length: u32,
    shifted: FxHashMap<u32, FxHashMap<Term, Term>>,
    /// The last hard query, whose check may be put off and taken up again.
    hard: Option<(Query, Solver)>,
}

impl Paths {
    pub fn new(terms: &Terms, solver: Solver) -> Paths {
        let link = terms.declare(Var::new("link", Sort::BOOL, VarKind::Choice));
        Paths { terms: terms.clone(), solver, system: None, link, length: 0, shifted: FxHashMap::default(), hard: None }
    }

    pub fn ask(&mut self, query: &Query, control: &Control) -> Answer {
        if self.hard.as_ref().is_none_or(|(hard, _)| hard != query) {
            match self.ask_shared(query, SHARED_PATIENCE.min(control.remaining())) {
                Answer::Unknown if !control.should_stop() => {}
                answer => return answer,
            }
        }
        self.ask_alone(query, control)
    }

    /// Z3 simplifies by what is asserted, and not by what is assumed. The denial is assumed, which lets it be split.
    fn ask_alone(&mut self, query: &Query, control: &Control) -> Answer {
        let is_denial = |&(formula, step): &(Term, u32)| step == 0 && *self.terms.op(formula) == Op::Not;
        let (denials, others): (Vec<_>, Vec<_>) = query.spelt_out().iter().copied().partition(is_denial);
        self.hard.take_if(|(hard, _)| hard != query);
        let (_, solver) = self.hard.get_or_insert_with(|| {
            let mut solver = Solver::new(&self.terms, control);
            others.into_iter().for_each(|(formula, step)| solver.assert_at(formula, step));
            (query.clone(), solver)
        });
        solver.set_control(control);
        solver.check(&Vec::from_iter(denials.into_iter().map(|(formula, _)| formula)))
    }

    fn ask_shared(&mut self, query: &Query, limit: Duration) -> Answer {
        let terms = &self.terms;
        if self.system.replace(query.system) != Some(query.system) {
            self.solver.reset();
            self.solver.assert(query.system.state);
            self.length = 0;
        }
        if self.length < query.steps {
            let step = terms.and([terms.var(self.link), query.system.step_back, terms.shift(query.system.state, 1)]);
            let linked = terms.implies(terms.next(self.link), step);
            (self.length..query.steps).for_each(|step| self.solver.assert_at(linked, step));
            self.length = query.steps;
        }
        let mut assumptions =
            vec![terms.var_at(self.link, query.steps), terms.not(terms.var_at(self.link, query.steps + 1))];
        for &(formula, by) in &query.formulas {
            let memo = self.shifted.entry(by).or_default();
            assumptions.push(terms.substitute_with(formula, memo, |var, step| Some(terms.var_at(var, step + by))));
        }
        if assumptions.contains(&Term::FALSE) {
            return Answer::Unsat;
        }
        self.solver.check_within(&assumptions, limit)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_solver_of_its_own_answers_each_query_as_the_shared_one_does() {
        let (terms, control) = (Terms::new(), Control::new(Duration::from_secs(3600)));
        let count = terms.declare(Var::new("count", Sort::INT, VarKind::State));
        let now = terms.var(count);
        let step = terms.eq(terms.next(count), terms.add(now, terms.num(2)));
        let (state, init) = (terms.le(now, terms.num(4)), terms.eq(now, terms.num(0)));
        let system = Formulas { state, init, step_back: reversed(&terms, step) };
        let mut paths = Paths::new(&terms, Solver::new(&terms, &control));
        for (steps, value) in (0..4).flat_map(|steps| (0..8).map(move |value| (steps, value))) {
            let other = terms.ne(now, terms.num(value));
            let is_reached = value == 2 * steps && value <= 4;
            for (last, is_possible) in [(terms.not(other), is_reached), (other, steps <= 2 && !is_reached)] {
                let query = Query { system, steps, formulas: vec![(init, steps), (last, 0)] };
                let expected = if is_possible { Answer::Sat } else { Answer::Unsat };
                assert_eq!(paths.ask(&query, &control), expected, "{steps} steps to {value}");
                assert_eq!(paths.ask_alone(&query, &control), expected, "{steps} steps to {value}, alone");
            }
        }
    }
}
