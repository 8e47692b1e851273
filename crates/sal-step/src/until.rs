//! Runs on to a state that meets a condition. The search itself is the caller's.

use sal_ir::{Constraint, ConstraintKind, Control, System, Term, Trace, Value};

use crate::follow::loosen;
use crate::query::Query;
use crate::run::{Demand, Expected, Obstacle, Run};
use crate::stepper::Stepper;

/// A run of a system to a state that meets a condition.
pub type Found = Result<Trace, Obstacle>;

impl Stepper<'_> {
    /// `run` with steps added. `search` gets the system that starts in its last state.
    pub fn until(
        &self,
        run: &Run,
        condition: Term,
        search: impl FnOnce(System) -> Found,
        control: &Control,
    ) -> Result<Run, Obstacle> {
        let terms = self.model.terms;
        let trace = search(self.starting_in(run, control)?)?;
        let mut script: Vec<Demand> = trace.states.iter().skip(1).map(|state| self.demand_of(state)).collect();
        loosen(terms, &mut script);
        let Some(last) = script.last_mut() else { return Ok(run.clone()) };
        last.condition = terms.shift(condition, 1);
        if trace.states.last().is_some_and(|state| state.flow.is_some()) {
            // The flow is to stop where the condition comes true, which may be before its end.
            (last.duration, last.stops) = (None, vec![condition]);
            last.values.clear();
        }
        let followed = self.follow(run, &script, control);
        match followed.obstacle {
            None => Ok(followed.run),
            Some(Obstacle::Impossible) => Err(Obstacle::unknown("the run that was found cannot be followed from here")),
            Some(unknown) => Err(unknown),
        }
    }

    fn starting_in(&self, run: &Run, control: &Control) -> Result<System, Obstacle> {
        let (mut system, last) = (self.model.system.clone(), run.moments.last().ok_or(Obstacle::Impossible)?);
        let mut query = Query::new(&self.model, run, control)?;
        system.init = last.values.iter().map(|(&var, value)| query.has(var, 0, value)).collect::<Result<_, _>>()?;
        let constants: Vec<Term> = run
            .rigid
            .iter()
            .filter(|(var, _)| system.rigid.contains(var))
            .map(|(&var, value)| query.has(var, 0, value))
            .collect::<Result<_, _>>()?;
        let axioms =
            constants.into_iter().chain([query.assertions(), query.closure()]).filter(|&holds| holds != Term::TRUE);
        system.axioms.extend(axioms.map(|holds| Constraint { holds, kind: ConstraintKind::Type, origin: None }));
        system.rigid.extend(query.elements().into_keys());
        system.equations.clear();
        Ok(system)
    }

    fn demand_of(&self, state: &sal_ir::State) -> Demand {
        // The search numbers the elements of uninterpreted sorts in its own way.
        let has_literal = |value: &&Value| self.model.terms.value(value).is_some();
        let value = |var| Some(Expected::exactly(var, state.values.get(&var).filter(has_literal)?.clone()));
        Demand {
            commands: state.fired.iter().map(|&fired| vec![fired]).collect(),
            values: self.model.system.vars.iter().copied().filter_map(value).collect(),
            duration: state.flow.as_ref().map(|flow| flow.duration.clone()),
            is_approximate: state.flow.as_ref().is_some_and(|flow| flow.approximate),
            ..Demand::default()
        }
    }
}
