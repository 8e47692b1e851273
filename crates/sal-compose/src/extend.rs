//! Turns a failure on a part into a counterexample of the whole system, where there is one of the same length.

use std::time::Duration;

use rustc_hash::FxHashSet;
use sal_ir::{Assignment, Claim, Control, Process, Replayer, State, System, Term, Terms, Trace, VarId};
use sal_search::{Model, Unrolling};
use sal_solver::{Answer, Solver, decide_closed};

use crate::wiring::Wiring;

/// About how many states of components one query computes.
const BATCH: usize = 16;

pub(crate) struct LocalFailure<'a> {
    pub components: &'a [usize],
    /// What fails in the last state.
    pub claim: Term,
    /// The variables of those components.
    pub own: &'a FxHashSet<VarId>,
    pub trace: &'a Trace,
}

pub(crate) struct Extender<'a> {
    pub whole: &'a System,
    pub wiring: &'a Wiring<'a>,
    pub control: &'a Control,
    /// For each query.
    pub budget: Duration,
}

impl Extender<'_> {
    /// A replayed run of the whole system that violates the invariant `claim`.
    pub fn refute(&self, claim: &Claim, failure: &LocalFailure) -> Option<Trace> {
        let last = u32::try_from(failure.trace.states.len().checked_sub(1)?).ok()?;
        let decide = |formula: Term| decide_closed(&self.whole.terms, formula, self.control);
        let replayed = |mut trace: Trace| {
            Replayer::new(self.whole).deciding_with(&decide).counterexample(claim, &mut trace).ok().map(|()| trace)
        };
        let in_batches = matches!(self.whole.process, Process::Sync(_));
        let downstream = in_batches.then(|| self.downstream(failure, last)).flatten();
        downstream.and_then(replayed).or_else(|| self.at_once(failure, last).and_then(replayed))
    }

    /// First looks for a run in which the part does just what it did alone, which leaves far less to choose.
    fn at_once(&self, failure: &LocalFailure, last: u32) -> Option<Trace> {
        let terms = &self.whole.terms;
        let control = self.control.child(self.budget);
        let mut solver = runs(self.whole, last, Solver::quick(terms, &control));
        solver.assert_at(terms.not(failure.claim), last);
        let as_alone = same_values(terms, failure.trace, |var| failure.own.contains(var));
        let is_found = solver.check_within(&[as_alone], control.remaining() / 2) == Answer::Sat
            || solver.check(&[]) == Answer::Sat;
        is_found.then(|| solver.trace(self.whole, last))?
    }

    /// Runs a few components at a time on the inputs that the earlier ones gave, and never goes back.
    fn downstream(&self, failure: &LocalFailure, last: u32) -> Option<Trace> {
        let terms = &self.whole.terms;
        let [before, failing, after] = self.around(failure.components);
        let unowned = self.whole.vars.iter().filter(|&&var| self.wiring.owner(var).is_none());
        let unowned: Vec<Term> = unowned.map(|&var| terms.var(var)).collect();
        let mut run = Trace { states: vec![State::default(); last as usize + 1], ..Trace::default() };
        let mut add = |components: &[usize], also: &[Term], ending: Term, hint: Term| {
            let (_, part) = self.wiring.piece(components, also);
            let mut solver = runs(&part.system, last, Solver::quick(terms, self.control));
            solver.assert_at(ending, last);
            let known = |state: &State| {
                let values = part.scope.iter().filter_map(|var| Some((*var, state.values.get(var)?.clone())));
                State::new(values.collect())
            };
            let known =
                Trace { rigid: run.rigid.clone(), states: run.states.iter().map(known).collect(), ..Trace::default() };
            solver.assert(same_values(terms, &known, |_| true));
            let found = [hint, Term::TRUE]
                .iter()
                .any(|&hint| solver.check_within(&[hint], self.budget) == Answer::Sat)
                .then(|| solver.trace(&part.system, last))??;
            run.rigid = found.rigid;
            for (state, found) in run.states.iter_mut().zip(found.states) {
                let is_ours = |var: &VarId| part.own.contains(var) || self.wiring.owner(*var).is_none();
                state.values.extend(found.values.into_iter().filter(|(var, _)| is_ours(var)));
            }
            Some(())
        };
        let size = (BATCH / failure.trace.states.len()).max(1);
        let as_alone = same_values(terms, failure.trace, |var| failure.own.contains(var));
        before.chunks(size).try_for_each(|batch| add(batch, &[], Term::TRUE, Term::TRUE))?;
        add(&failing, &[failure.claim], terms.not(failure.claim), as_alone)?;
        after.chunks(size).try_for_each(|batch| add(batch, &[], Term::TRUE, Term::TRUE))?;
        add(&[], &unowned, Term::TRUE, Term::TRUE)?;
        Some(run)
    }

    /// The components that do not depend on `part`; `part` with those between its members; and the rest.
    fn around(&self, part: &[usize]) -> [Vec<usize>; 3] {
        let needed = self.wiring.widen(part.iter().copied(), usize::MAX);
        let mut depends: Vec<bool> = Vec::new();
        let mut groups: [Vec<usize>; 3] = Default::default();
        for (index, component) in self.wiring.components.iter().enumerate() {
            depends.push(part.contains(&index) || component.upstream.iter().any(|&other| depends[other]));
            let group = if depends[index] { 1 + usize::from(needed.binary_search(&index).is_err()) } else { 0 };
            groups[group].push(index);
        }
        groups
    }
}

/// A solver whose models are the runs of `last` steps.
fn runs(system: &System, last: u32, solver: Solver) -> Solver {
    let mut paths = Unrolling::forward(&Model::plain(system), solver);
    let path = paths.path(last);
    paths.solver.assert(system.terms.and(path));
    paths.solver
}

/// That the `wanted` variables have the values that they have in `trace`.
fn same_values(terms: &Terms, trace: &Trace, wanted: impl Fn(&VarId) -> bool) -> Term {
    let pins = |(values, at): (&Assignment, u32)| {
        let values = values.iter().filter(|(var, _)| wanted(var));
        terms.and(values.filter_map(|(&var, value)| Some(terms.eq(terms.var_at(var, at), terms.value(value)?))))
    };
    terms.and(trace.states.iter().map(|state| &state.values).zip(0..).chain([(&trace.rigid, 0)]).map(pins))
}
