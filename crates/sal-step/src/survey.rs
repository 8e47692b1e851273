//! Which commands can fire in a state, and why the others cannot.

use sal_ir::{Base, Command, Control, Evaluator, Fired, Process, Term};
use serde::{Deserialize, Serialize};

use crate::query::Query;
use crate::run::{Demand, Moment, Obstacle, Run};
use crate::stepper::Stepper;
use crate::validation::may_start_afresh;

/// How many variables an explanation gives the values of.
const MOST_VALUES: usize = 6;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ability {
    /// It fires in some step of the whole module.
    Enabled,
    Disabled(String),
    Unknown(String),
}

impl Stepper<'_> {
    /// For each command of each base module, in the last state of `run`.
    pub fn survey(&self, run: &Run, control: &Control) -> Result<Vec<Vec<Ability>>, Obstacle> {
        let (model, bases) = (&self.model, self.model.system.process.bases());
        let last = run.moments.last().ok_or(Obstacle::Impossible)?;
        let mut state = Evaluator::new(model.terms, &run.rigid, &[&last.values]);
        let by_guard = |base: &&Base| {
            base.commands.iter().map(|it| self.false_guard(it, &mut state).map(Ability::Disabled)).collect()
        };
        let mut abilities: Vec<Vec<Option<Ability>>> = bases.iter().map(by_guard).collect();
        let is_stuck: Vec<bool> = abilities.iter().map(|commands| commands.iter().all(Option::is_some)).collect();
        let mut query = Query::new(model, run, control)?;
        query.add(1, &Demand::default())?;
        query.assert(self.relations);
        for (base, command) in (0..bases.len()).flat_map(|at| (0..bases[at].commands.len()).map(move |it| (at, it))) {
            if abilities[base][command].is_some() {
                continue;
            }
            let fired = Fired { base, command };
            match self.step_with(fired, &mut query, run, control) {
                Ok(all) => all.into_iter().for_each(|it| abilities[it.base][it.command] = Some(Ability::Enabled)),
                Err(Obstacle::Unknown(why)) => abilities[base][command] = Some(Ability::Unknown(why)),
                Err(Obstacle::Impossible) => {
                    let why = self.own_fault(bases[base], &bases[base].commands[command], run, &mut state, control)?;
                    let why = why.unwrap_or_else(|| self.partners_fault(fired, &is_stuck));
                    abilities[base][command] = Some(Ability::Disabled(why));
                }
            }
        }
        Ok(abilities.into_iter().map(|commands| commands.into_iter().flatten().collect()).collect())
    }

    /// The commands of some step in which `fired` fires.
    fn step_with(&self, fired: Fired, query: &mut Query, run: &Run, control: &Control) -> Result<Vec<Fired>, Obstacle> {
        let model = &self.model;
        if !query.decide(&[model.chooses(fired.base, fired.command + 1)], &[])? {
            return Err(Obstacle::Impossible);
        }
        if model.modes.is_empty() {
            return Ok(model.fired(&query.read(&model.selectors, 0)?));
        }
        let any = Demand { commands: vec![vec![fired]], ..Demand::default() };
        let step_after = |moments: &[Moment], demand: &Demand| {
            let mut run = Run { rigid: run.rigid.clone(), moments: moments.to_vec() };
            self.step(&mut run, demand, 0, control)?;
            Ok(run.moments.pop().map_or_else(Vec::new, |moment| moment.fired))
        };
        // Any step will do, so the cheapest goes first: a flow of no duration, after as few moments as may be.
        let is_flow = model.system.process.bases()[fired.base].commands[fired.command].flow.is_some();
        let cheapest = Demand { duration: is_flow.then(Default::default), ..any.clone() };
        let from = if may_start_afresh(&run.moments) { run.moments.len() - 1 } else { 0 };
        match (is_flow || from > 0).then(|| step_after(&run.moments[from..], &cheapest)) {
            Some(Ok(all)) => Ok(all),
            _ => step_after(&run.moments, &any),
        }
    }

    fn false_guard(&self, command: &Command, state: &mut Evaluator) -> Option<String> {
        let terms = self.model.terms;
        let part = terms.conjuncts(command.guard).into_iter().find(|&part| state.holds(part) == Ok(false));
        let part = part.or((command.guard == Term::FALSE).then_some(Term::FALSE))?;
        if command.is_else {
            return Some("another guard holds".into());
        }
        if part == Term::FALSE {
            return Some("its guard is false in every state".into());
        }
        if terms.as_var(part).or(terms.as_var(terms.not(part))).is_some() {
            return Some(format!("`{}` is false", terms.show(part)));
        }
        let value = |var| {
            let value = state.value(terms.var(var)).ok()?;
            Some(format!("{} = {}", terms.info(var).name, crate::literal::for_people(terms, &value)))
        };
        let values: Vec<String> = terms.free_vars([part]).into_iter().filter_map(value).take(MOST_VALUES).collect();
        Some(format!("`{}` is false, since {}", terms.show(part), values.join(", ")))
    }

    /// What keeps a command from firing even if its module were alone.
    fn own_fault(
        &self,
        base: &Base,
        command: &Command,
        run: &Run,
        state: &mut Evaluator,
        control: &Control,
    ) -> Result<Option<String>, Obstacle> {
        let (model, terms) = (&self.model, self.model.terms);
        let mut query = Query::new(model, run, control)?;
        query.assert(terms.shift(model.state, 1));
        if query.decide(&[command.relation(base, terms)], &[])? {
            return Ok(None);
        }
        if !query.decide(&[command.guard], &[])? {
            let why =
                if command.is_else { "another guard holds" } else { "no choice or next state makes its guard true" };
            return Ok(Some(why.into()));
        }
        for &(var, value) in &command.updates {
            if !query.decide(&[command.guard, terms.eq(terms.next(var), value)], &[])? {
                let name = &terms.info(var).name;
                let shown = state.value(value).map_or_else(|_| terms.show(value), |value| terms.show_value(&value));
                return Ok(Some(format!("it would set `{name}` to {shown}, which the types do not allow")));
            }
        }
        Ok(Some("no next state meets its guard, its assignments and the types together".into()))
    }

    fn partners_fault(&self, fired: Fired, is_stuck: &[bool]) -> String {
        let (process, mut partners) = (&self.model.system.process, Vec::new());
        push_partners(process, 0, fired.base, &mut partners);
        let bases = process.bases();
        let names = |parts: &[std::ops::Range<usize>]| {
            let names = parts.iter().flat_map(|part| part.clone()).map(|base| format!("`{}`", bases[base].name));
            names.take(MOST_VALUES).collect::<Vec<_>>().join(", ")
        };
        let stuck: Vec<_> =
            partners.iter().filter(|&part| is_stuck[part.clone()].iter().all(|&it| it)).cloned().collect();
        if !stuck.is_empty() {
            format!("it must move together with {}, where no guard holds", names(&stuck))
        } else if !partners.is_empty() {
            format!("it must move together with {}, and no step suits them all", names(&partners))
        } else if bases[fired.base].commands[fired.command].flow.is_some() {
            "no duration keeps to its guard and its invariant".into()
        } else {
            "no next state meets its guard and its assignments while the other modules stand still".into()
        }
    }
}

/// The base modules of each part that is synchronous with `base`. Those of `process` are numbered from `first`.
fn push_partners(process: &Process, mut first: usize, base: usize, out: &mut Vec<std::ops::Range<usize>>) {
    let parts: Vec<&Process> = match process {
        Process::Base(_) => Vec::new(),
        Process::Sync(parts) => parts.iter().collect(),
        Process::Async { branches, .. } => branches.iter().map(|branch| &branch.process).collect(),
    };
    for part in parts {
        let own = first..first + part.bases().len();
        first = own.end;
        if own.contains(&base) {
            push_partners(part, own.start, base, out);
        } else if matches!(process, Process::Sync(_)) && !own.is_empty() {
            out.push(own);
        }
    }
}
