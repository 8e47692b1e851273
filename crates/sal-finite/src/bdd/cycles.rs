//! Fair cycles, the lassos through them, and LTL.

use super::Stop;
use super::graph::Graph;
use super::manager::{Attempt, Bdd};
use crate::encode::{Path, State};
use crate::tableau::Tableau;

/// Gives a set that is costly to compute.
pub type Lazy<'a> = &'a dyn Fn() -> Attempt<Bdd>;

impl Graph<'_> {
    /// The states that start an infinite path within `within` that meets each set of `fairness` again and again
    /// (Emerson and Lei).
    pub fn fair_states(&self, within: &Bdd, fairness: &[Bdd]) -> Attempt<Bdd> {
        let manager = self.manager;
        let question = self.cycle_question(within, fairness);
        let earlier = self.peeled.borrow().iter().find(|it| it.0 == question).map(|it| it.1.clone());
        let mut fair = earlier.unwrap_or_else(|| within.clone());
        let mut feedback = None;
        let started = manager.steps();
        loop {
            manager.poll()?;
            let before = fair.clone();
            for goal in fairness {
                fair = self.backward(&manager.and(&fair, goal)?, &fair)?;
            }
            fair = match &feedback {
                None => self.pre(&self.actions, &fair, &fair)?,
                Some(actions) => self.backward(&self.pre(Vec::as_slice(actions), &fair, &fair)?, &fair)?,
            };
            self.peeled.borrow_mut().retain(|it| it.0 != question);
            if fair == before || fair == manager.zero {
                return Ok(fair);
            }
            self.peeled.borrow_mut().push((question.clone(), fair.clone()));
            if feedback.is_none()
                && self.actions.len() > 1
                && manager.steps() - started > manager.tuning.plain_peeling_steps
            {
                feedback = Some(self.feedback_actions(&fair)?);
            }
        }
    }

    /// A path that must exist, from `start` through `through` to `goal`.
    pub fn path_to(&self, start: &Bdd, through: &Bdd, goal: &Bdd) -> Attempt<Vec<State>> {
        self.path(start, through, &|set| self.manager.and(set, goal))?.map_err(|_| Stop::NoWitness)
    }

    /// A lasso from `start` through `through` into a fair cycle of `fair`, a result of [`Graph::fair_states`].
    pub fn lasso(&self, start: &Bdd, through: &Bdd, fair: &Bdd, fairness: &[Bdd]) -> Attempt<Path> {
        let manager = self.manager;
        let mut anchor = self.path_to(start, through, fair)?.pop().ok_or(Stop::NoWitness)?;
        loop {
            let mut cycle = vec![anchor.clone()];
            for goal in fairness {
                if !cycle.iter().any(|state| manager.contains(goal, state)) {
                    let from = self.singleton(&cycle.pop().ok_or(Stop::NoWitness)?)?;
                    cycle.extend(self.path_to(&from, fair, &manager.and(fair, goal)?)?);
                }
            }
            let onward = manager.and(&self.post(&self.singleton(&cycle[cycle.len() - 1])?)?, fair)?;
            let home = self.singleton(&anchor)?;
            match self.path(&onward, fair, &|set| manager.and(set, &home))? {
                // There is no way back, so that state lies in a later strongly connected component.
                Err(farthest) => anchor = farthest,
                Ok(back) => {
                    cycle.extend(back);
                    cycle.pop();
                    let mut states = self.path_to(start, through, &home)?;
                    states.pop();
                    return Ok(Path { loop_to: Some(0), ..Path::finite(cycle) }.after(states));
                }
            }
        }
    }

    /// A path from an initial state that the tableau describes: a bad prefix, else a lasso, else one that ends in a
    /// member of `deadlocks`.
    pub fn accepted_path(&self, tableau: &Tableau, reachable: Lazy, deadlocks: Lazy) -> Attempt<Option<Path>> {
        let (manager, machine, product) = (self.manager, self.machine, self.product(tableau)?);
        let always = machine.predicate(tableau.always)?;
        let origins = if tableau.anywhere { reachable()? } else { self.init.clone() };
        let start = machine.select(&origins, tableau.start)?;
        let live = manager.and(&product.forward(&manager.and(&start, &always)?, &always)?, &always)?;
        let leading_to = |goal: &Bdd, rest: &dyn Fn(&Bdd) -> Attempt<Path>| {
            if !tableau.anywhere {
                return rest(&start).map(Some);
            }
            // The prefix goes to the nearest state from which the rest can be done.
            let promising = manager.and(&start, &product.backward(goal, &live)?)?;
            let entries = manager.exists(&promising, tableau.bits.iter().copied())?;
            let mut prefix = self.path_to(&self.init, &manager.one, &entries)?;
            let entry = self.singleton(&prefix.pop().ok_or(Stop::NoWitness)?)?;
            Ok(Some(rest(&manager.and(&entry, &promising)?)?.after(prefix)))
        };
        let ends = machine.select(&live, tableau.may_end)?;
        if ends != manager.zero {
            return leading_to(&ends, &|start| product.path_to(start, &live, &ends).map(Path::finite));
        }
        let fairness = tableau.fairness.iter().map(|&lit| machine.predicate(lit)).collect::<Attempt<Vec<_>>>()?;
        let fair = product.fair_states(&machine.select(&live, tableau.finally)?, &fairness)?;
        if fair != manager.zero {
            return leading_to(&fair, &|start| product.lasso(start, &live, &fair, &fairness));
        }
        let stuck = manager.and(&live, &deadlocks()?)?;
        match machine.select(&stuck, tableau.may_halt)? {
            ends if ends == manager.zero => Ok(None),
            ends => leading_to(&ends, &|start| product.path_to(start, &live, &ends).map(Path::halting)),
        }
    }
}
