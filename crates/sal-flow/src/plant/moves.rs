//! Finds the locations of a system, and the steps from each.

use rustc_hash::{FxHashMap, FxHashSet};
use sal_ir::{Fired, HybridOptions, Process, Sort, System, Term, VarId};
use sal_pipe::linear::MOST_VARIABLES;

use super::bystanders::bystanders;
use super::reading::{Plant, Step};
use crate::invariant::{Invariant, Moving};
use crate::mode::Flows;

const MOST_COMBINATIONS: usize = 256;
/// How many assignments in a row may each read the next value of another.
const LONGEST_CHAIN: usize = 64;

/// Commands that fire together, and the variables that the frames of interleavings keep meanwhile.
#[derive(Clone, Default)]
struct Combination {
    fired: Vec<Fired>,
    kept: Vec<VarId>,
}

/// What they do, in any location.
struct Effect {
    fired: Vec<Fired>,
    guard: Term,
    rates: Vec<(VarId, Term)>,
    invariant: Invariant,
    next: FxHashMap<VarId, Term>,
}

fn combinations(process: &Process, bases: &mut usize) -> Option<Vec<Combination>> {
    let mut all = Vec::new();
    match process {
        Process::Base(own) => {
            let base = std::mem::replace(bases, *bases + 1);
            let alone = |command| Combination { fired: vec![Fired { base, command }], kept: Vec::new() };
            all.extend((0..own.commands.len()).map(alone));
        }
        Process::Sync(parts) => {
            all.push(Combination::default());
            for part in parts {
                let own = combinations(part, bases).filter(|own| own.len() * all.len() <= MOST_COMBINATIONS)?;
                let join = |a: &Combination, b: &Combination| Combination {
                    fired: [&a.fired[..], &b.fired].concat(),
                    kept: [&a.kept[..], &b.kept].concat(),
                };
                all = all.iter().flat_map(|first| own.iter().map(|second| join(first, second))).collect();
            }
        }
        Process::Async { branches, frame } => {
            for branch in branches {
                let mut own = combinations(&branch.process, bases)?;
                own.iter_mut().for_each(|it| it.kept.extend(branch.kept(frame)));
                all.extend(own);
            }
        }
    }
    (all.len() <= MOST_COMBINATIONS).then_some(all)
}

impl<'a> Plant<'a> {
    /// The error says why flowpipes cannot follow the system.
    pub fn new(system: &'a System, options: &'a HybridOptions) -> Result<Plant<'a>, String> {
        Plant::without(system, options, Vec::new()).or_else(|why| {
            let ignored = bystanders(system, &Flows::new(system, options));
            if ignored.is_empty() { Err(why) } else { Plant::without(system, options, ignored).map_err(|_| why) }
        })
    }

    fn without(system: &'a System, options: &'a HybridOptions, ignored: Vec<VarId>) -> Result<Plant<'a>, String> {
        let (terms, unknowns) = (&system.terms, system.undefined_vars());
        let is_real = |var: &VarId| terms.info(*var).sort == Sort::REAL;
        if system.needs_instance() {
            return Err("the module has open parameters".into());
        }
        let flows = Flows::new(system, options);
        let is_own = |var: &VarId| !flows.is_defined(*var) && !unknowns.contains(var) && !ignored.contains(var);
        let own: Vec<VarId> = system.vars.iter().chain(&system.rigid).copied().filter(is_own).collect();
        if let Some(&var) = system.process.bases().iter().flat_map(|base| &base.defined).find(|var| is_own(var)) {
            return Err(format!("`{}` is not defined by an equation", terms.info(var).name));
        }
        let set: FxHashSet<VarId> = system.process.controlled().into_iter().chain(system.rigid.clone()).collect();
        let (mut reals, inputs): (Vec<VarId>, Vec<VarId>) =
            own.iter().copied().filter(is_real).partition(|it| set.contains(it));
        let size = reals.len();
        reals.extend(inputs);
        if size == 0 || reals.len() > MOST_VARIABLES {
            return Err(format!(
                "flowpipes follow from 1 to {MOST_VARIABLES} real variables, and it has {}",
                reals.len()
            ));
        }
        let mut discrete: Vec<VarId> = own.into_iter().filter(|var| !is_real(var)).collect();
        discrete.sort_unstable();
        let (columns, (guarded, inputs, starts, places)) =
            (reals.iter().copied().zip(0..).collect(), Default::default());
        let mut plant = Plant {
            system,
            terms,
            options,
            flows,
            reals,
            size,
            columns,
            discrete,
            ignored,
            guarded,
            inputs,
            starts,
            places,
        };
        plant.read_inputs()?;
        plant.read_starts()?;
        let all = combinations(&system.process, &mut 0)
            .ok_or_else(|| format!("commands can be combined in more than {MOST_COMBINATIONS} ways"))?;
        let effects: Vec<Effect> = all.into_iter().map(|it| plant.effect(it)).collect::<Result<_, _>>()?;
        let mut next = 0;
        while next < plant.places.len() {
            effects.iter().try_for_each(|effect| plant.add_steps(next, effect))?;
            if options.timed.is_none() && plant.places[next].steps.iter().filter(|it| !it.rates.is_empty()).count() > 1
            {
                return Err("no discrete variable tells two of the flows apart".into());
            }
            next += 1;
        }
        Ok(plant)
    }

    fn effect(&self, Combination { fired, kept }: Combination) -> Result<Effect, String> {
        let (terms, bases) = (self.terms, self.system.process.bases());
        let (mut guards, mut rates, mut flows) = (Vec::new(), Vec::new(), Vec::new());
        let mut assigned: Vec<(VarId, Term)> =
            kept.iter().chain(&self.system.rigid).map(|&it| (it, terms.var(it))).collect();
        for it in &fired {
            let (base, command) = (bases[it.base], &bases[it.base].commands[it.command]);
            if !command.choices.is_empty() {
                return Err("a command chooses among many values".into());
            }
            guards.extend([self.flows.guard(base, command), command.constraint]);
            assigned.extend(command.kept(base).into_iter().map(|var| (var, terms.var(var))));
            assigned.extend(command.updates.iter().map(|&(var, value)| (var, self.bare(value))));
            if let Some(flow) = command.flow.as_ref().filter(|flow| !flow.rates.is_empty()) {
                rates.extend(flow.rates.iter().map(|&(var, rate)| (var, self.bare(rate))));
                flows.push(*it);
            }
        }
        let (mut next, mut flowing) = (FxHashMap::default(), FxHashSet::default());
        let name = |var: VarId| &terms.info(var).name;
        for (var, value) in assigned {
            if next.insert(var, value).is_some_and(|other| other != value) {
                return Err(format!("`{}` is assigned twice in one step", name(var)));
            }
        }
        for &(var, rate) in &rates {
            if !flowing.insert(var) || next.contains_key(&var) || self.column(var).is_none_or(|it| it >= self.size) {
                return Err(format!("`{}` has two derivatives at once, or is also assigned", name(var)));
            }
            if terms.has_next(rate) {
                return Err(format!("the derivative of `{}` reads a next value", name(var)));
            }
        }
        if let Some(&var) = self.reals[..self.size].iter().find(|it| !next.contains_key(it) && !flowing.contains(it)) {
            return Err(format!("a step leaves the next value of `{}` open", name(var)));
        }
        if let Some(&var) = self.reals[self.size..].iter().find(|it| next.contains_key(it)) {
            return Err(format!("the input `{}` is also assigned", name(var)));
        }
        next.retain(|&var, _| self.column(var).is_some() || self.discrete.binary_search(&var).is_ok());
        let flowing: Vec<VarId> = rates.iter().map(|it| it.0).collect();
        let invariant = self.flows.invariant(&flows, Moving { flowing: &flowing, drifting: &[] });
        let invariant = invariant.map(|holds| self.kept(holds));
        Ok(Effect { fired, guard: self.kept(self.bare(terms.and(guards))), rates, invariant, next })
    }

    /// Puts in the next values that are assigned.
    fn resolved(&self, mut term: Term, next: &FxHashMap<VarId, Term>) -> Result<Term, String> {
        for _ in 0..LONGEST_CHAIN {
            if !self.terms.has_next(term)
                || self.terms.timed_vars([term]).iter().all(|it| it.1 == 0 || !next.contains_key(&it.0))
            {
                return Ok(term);
            }
            term = self.terms.substitute(term, |var, step| next.get(&var).copied().filter(|_| step == 1));
        }
        Err("the assignments of a step read each other in a circle".into())
    }

    fn add_steps(&mut self, place: usize, effect: &Effect) -> Result<(), String> {
        let terms = self.terms;
        let here = |term: Term| self.resolved(term, &effect.next).map(|term| self.at(place, term));
        let guard = here(effect.guard)?;
        if guard == Term::FALSE {
            return Ok(());
        }
        let next: FxHashMap<VarId, Term> =
            effect.next.iter().map(|(&var, &value)| Ok((var, here(value)?))).collect::<Result<_, String>>()?;
        let is_open = |var: &VarId| next.get(var).is_none_or(|&value| !terms.is_literal(value));
        let open: Vec<VarId> = self.discrete.iter().copied().filter(is_open).collect();
        for chosen in self.valuations(&open)? {
            let then = |term: Term| terms.substitute(term, |var, step| chosen.get(&var).copied().filter(|_| step == 1));
            let agreements = open.iter().filter_map(|var| Some(terms.eq(*next.get(var)?, chosen[var])));
            let guard = then(terms.and(agreements.chain([guard])));
            let values: Vec<Term> =
                self.discrete.iter().filter_map(|it| chosen.get(it).or(next.get(it))).copied().collect();
            if guard == Term::FALSE || self.given(&values, self.state()) == Term::FALSE {
                continue;
            }
            let states = &self.reals[..self.size];
            let updates: Vec<Term> =
                states.iter().map(|it| next.get(it).map_or(terms.next(*it), |&it| then(it))).collect();
            let is_assigned = |(var, &value): (&VarId, &Term)| next.contains_key(var) && value != terms.var(*var);
            let updates = states.iter().zip(&updates).any(is_assigned).then_some(updates);
            let target = self.place(values)?;
            let is_plain = updates.is_none() && target == place;
            if !is_plain && !effect.rates.is_empty() && self.options.timed.is_none() {
                return Err("a flow that may end at any time also makes assignments".into());
            }
            // A jump that changes nothing reaches no new state.
            if is_plain && effect.rates.is_empty() && !super::reading::is_partial(terms, guard) {
                continue;
            }
            let rates = effect.rates.iter().map(|&(var, rate)| (var, self.at(place, rate))).collect();
            let invariant = effect.invariant.map(|holds| self.at(place, holds));
            self.places[place].steps.push(Step {
                fired: effect.fired.clone(),
                guard,
                rates,
                invariant,
                updates,
                target,
            });
        }
        Ok(())
    }
}
