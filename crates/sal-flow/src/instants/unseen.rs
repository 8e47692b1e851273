//! The flows during which an invariant could fail, although it holds in every state between steps.

use std::time::Duration;

use sal_ir::{Control, HybridOptions, Sort, Term, Var, VarId, VarKind};

use crate::mode::Mode;
use crate::model::Model;
use crate::smt::{Answer, Smt};

const LIMIT: Duration = Duration::from_secs(2);

/// Indices of modes. One for which the solver has no answer in time is among them.
pub fn unseen_modes(model: &Model, invariant: Term, control: &Control) -> Vec<usize> {
    let (terms, invariant) = (model.terms, model.flows.expand(invariant));
    let mut smt = None;
    let is_unseen = |&index: &usize| {
        let mode = &model.modes[index];
        if model.options.timed.is_some() || !mode.moving().moves(terms, invariant) {
            return false;
        }
        let (smt, instant) = (smt.get_or_insert_with(|| Smt::new(model, control)), Instant::new(model, mode));
        let step = terms.and([model.state, model.step_in(mode), terms.shift(model.state, 1)]);
        let step = model.flows.expand(terms.and([
            step,
            instant.at(model.flows.expand(model.state)),
            instant.at(mode.at_instant),
        ]));
        let mut is_impossible = |formula: Term| {
            smt.reset();
            smt.assert(terms.and([step, formula]));
            !control.should_stop() && smt.check(&[], &control.child(LIMIT)) == Answer::Unsat
        };
        let stop = instant.stop(invariant);
        let any_stop = instant.however(stop);
        !(is_impossible(terms.not(stop))
            || is_impossible(instant.fails_alone(invariant))
            || (any_stop != stop && is_impossible(terms.not(any_stop))))
    };
    (0..model.modes.len()).filter(is_unseen).collect()
}

/// A third point of a step, between its ends.
struct Instant<'a> {
    model: &'a Model<'a>,
    mode: &'a Mode,
    values: Vec<(VarId, Term)>,
}

impl<'a> Instant<'a> {
    fn new(model: &'a Model<'a>, mode: &'a Mode) -> Instant<'a> {
        let terms = model.terms;
        let value =
            |&var: &VarId| (var, terms.var(terms.declare(Var::new("instant#", terms.info(var).sort, VarKind::Rigid))));
        Instant { model, mode, values: mode.dynamics.flowing.iter().chain(&mode.drifting).map(value).collect() }
    }

    fn value(&self, var: VarId) -> Option<Term> {
        self.values.iter().find(|&&(moving, _)| moving == var).map(|&(_, value)| value)
    }

    /// With the instant in place of the start.
    fn at(&self, term: Term) -> Term {
        self.model.terms.substitute(term, |var, step| self.value(var).filter(|_| step == 0))
    }

    /// That the step can end at the instant, in a state that `invariant` cannot tell from it.
    fn stop(&self, invariant: Term) -> Term {
        let (model, terms) = (self.model, self.model.terms);
        if model.options.min_dwell.is_some() {
            return Term::FALSE;
        }
        let shown = [terms.free_vars([invariant]), self.mode.dynamics.flowing.clone()].concat();
        let step = model.flows.expand(terms.and([model.step_in(self.mode), terms.shift(model.state, 1)]));
        terms.substitute(step, |var, step| (step == 1 && shown.contains(&var)).then(|| self.at(terms.var(var))))
    }

    /// That a step is possible with some next values, and with some choices that leave the flow as it is.
    fn however(&self, step: Term) -> Term {
        let (terms, read) = (self.model.terms, self.mode.reads(self.model.terms));
        let is_free = |&(var, at): &(VarId, u32)| {
            at == 1 || (terms.info(var).kind == VarKind::Choice && var != self.model.duration && !read.contains(&var))
        };
        terms
            .timed_vars([step])
            .into_iter()
            .filter(is_free)
            .fold(step, |step, (var, at)| terms.project(&[var], at, step))
    }

    /// That `invariant` fails at the instant but at neither end, as far as the relations of the flow can tell.
    fn fails_alone(&self, invariant: Term) -> Term {
        let (model, terms) = (self.model, self.model.terms);
        let time = terms.var(terms.declare(Var::new("time#", Sort::REAL, VarKind::Rigid)));
        let relations = model.relations_of(self.mode, &HybridOptions::default());
        let half = |end: u32, duration: Term| {
            terms.substitute(relations, |var, step| {
                if var == model.duration { Some(duration) } else { self.value(var).filter(|_| step == end) }
            })
        };
        let halves = [half(1, time), half(0, terms.sub(terms.var(model.duration), time))];
        terms.and(halves.into_iter().chain([invariant, terms.shift(invariant, 1), terms.not(self.at(invariant))]))
    }
}
