//! Follows a script of demands as far as any run does.

use rustc_hash::{FxHashMap, FxHashSet};
use sal_ir::{Control, Rational, Sort, Terms, VarId};
use serde::{Deserialize, Serialize};

use crate::query::Query;
use crate::run::{Demand, Obstacle, Run};
use crate::stepper::Stepper;
use crate::validation::slack;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Followed {
    /// The run that was given, and a moment for each demand that was met.
    pub run: Run,
    /// What keeps every such run from meeting the next demand.
    pub obstacle: Option<Obstacle>,
}

/// From the first approximate step on, lets each real be off by a millionth of its largest value.
pub fn loosen(terms: &Terms, script: &mut [Demand]) {
    let mut sizes: FxHashMap<VarId, Rational> = FxHashMap::default();
    for expected in script.iter().flat_map(|demand| &demand.values) {
        if let Some(number) = expected.value.as_num().filter(|_| terms.info(expected.var).sort == Sort::REAL) {
            let size = sizes.entry(expected.var).or_default();
            *size = sal_math::number::abs(number).max(size.clone());
        }
    }
    for expected in script.iter_mut().skip_while(|it| !it.is_approximate).flat_map(|demand| &mut demand.values) {
        expected.slack = sizes.get(&expected.var).map(slack).unwrap_or_default();
    }
}

impl Stepper<'_> {
    /// What the script leaves open is chosen so that its later steps can be met.
    pub fn follow(&self, start: &Run, script: &[Demand], control: &Control) -> Followed {
        let mut run = start.clone();
        loop {
            let done = run.moments.len() - start.moments.len();
            let Some(demand) = script.get(done) else { return Followed { run, obstacle: None } };
            let Err(obstacle) = self.step(&mut run, demand, 0, control) else { continue };
            if self.settles_everything(start, &script[..done]) {
                return Followed { run, obstacle: Some(obstacle) };
            }
            // An earlier choice may be to blame.
            match self.at_once(start, script, control).or_else(|_| self.at_once(start, &script[..=done], control)) {
                Ok(longer) => run = longer,
                Err(obstacle) => return Followed { run, obstacle: Some(obstacle) },
            }
        }
    }

    /// Whether all runs that follow `script` end in the same state.
    fn settles_everything(&self, start: &Run, script: &[Demand]) -> bool {
        let (system, Some(last)) = (self.model.system, script.last()) else { return true };
        let given = last.values.iter().chain(script[0].values.iter().filter(|it| system.rigid.contains(&it.var)));
        let given: FxHashSet<VarId> = given.map(|it| it.var).chain(system.definitions.iter().map(|it| it.0)).collect();
        system.vars.iter().chain(system.rigid.iter().filter(|_| start.moments.is_empty())).all(|it| given.contains(it))
    }

    fn at_once(&self, start: &Run, script: &[Demand], control: &Control) -> Result<Run, Obstacle> {
        let (terms, first) = (self.model.terms, u32::from(!start.moments.is_empty()));
        let mut query = Query::new(&self.model, start, control)?;
        for (step, demand) in (first..).zip(script) {
            query.add(step, demand)?;
            step.checked_sub(1).into_iter().for_each(|from| query.assert(terms.shift(self.relations, from)));
        }
        if !query.decide(&[], &[])? {
            return Err(Obstacle::Impossible);
        }
        let path = query.path(first + script.len() as u32 - 1)?;
        let added = self.accept(start, path, (script[script.len() - 1].condition, None), control)?;
        Ok(Run { rigid: added.rigid, moments: [start.moments.clone(), added.moments].concat() })
    }
}
