//! Where in a counterexample its claim breaks, and which part of a specification refuses a step.

use crate::{Base, Claim, Command, ConstraintKind, Evaluator, Fired, Op, Origin, Process, Replayer, Section, System};
use crate::{Temporal, Term, Trace, VarId};

/// Indices of states.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Breach {
    /// The first state after which no continuation can satisfy the formula. A run that fails only by going on for
    /// ever has none.
    pub at: Option<usize>,
    /// The first state of which a `G` demands what the run does not deliver.
    pub from: Option<usize>,
}

impl Replayer<'_> {
    /// `run` is a replayed counterexample to `claim`.
    pub fn breach(&self, claim: &Claim, run: &Trace) -> Breach {
        let (terms, last) = (&self.system.terms, run.states.len().saturating_sub(1));
        let formula = match *claim {
            Claim::DeadlockFree => return Breach { at: None, from: None },
            Claim::Formula(formula) if claim.invariant(terms).is_none() => formula,
            _ => return Breach { at: Some(last), from: None },
        };
        if !terms.is_temporal(formula) {
            return Breach { at: Some(0), from: None };
        }
        let linear = crate::rules::along_one_path(terms, formula).filter(|&it| !terms.has_ctl(it));
        let linear = if terms.has_ctl(formula) { linear } else { Some(formula) };
        let Some(formula) = linear.filter(|_| !self.system.has_flows()) else { return Breach { at: None, from: None } };
        let is_bad = |length: usize| {
            let prefix = Trace { rigid: run.rigid.clone(), states: run.states[..length].to_vec(), ..Trace::default() };
            self.path_failures(formula, &prefix, false).is_ok_and(|fails| fails[0])
        };
        let lengths: Vec<usize> = (1..=run.states.len()).collect();
        let at = is_bad(last + 1).then(|| lengths.partition_point(|&length| !is_bad(length)));
        Breach { at, from: self.first_demand(formula, 0, run) }
    }

    /// `formula` fails in the state `from`.
    fn first_demand(&self, formula: Term, from: usize, run: &Trace) -> Option<usize> {
        let terms = &self.system.terms;
        let failures = |part: Term| match run.loop_to {
            Some(to) if terms.is_temporal(part) => {
                Some(self.lasso_truth(part, run, to).ok()?.into_iter().map(|holds| !holds).collect())
            }
            _ => self.path_failures(part, run, run.ends_in_deadlock).ok(),
        };
        match (terms.op(formula), terms.args(formula)) {
            (Op::Temporal(Temporal::G), &[body]) => {
                let fails: Vec<bool> = failures(body)?;
                (from..fails.len()).chain(run.loop_to.unwrap_or(from)..from).find(|&at| fails[at])
            }
            (Op::And | Op::Or, parts) => {
                let parts = parts.iter().copied().filter(|&part| terms.is_temporal(part));
                let mut failing = parts.filter(|&part| failures(part).is_some_and(|fails| fails[from]));
                failing.find_map(|part| self.first_demand(part, from, run))
            }
            _ => None,
        }
    }
}

/// A place in a specification, and what it has against the run.
pub type Objection = (Option<Origin>, String);

impl System {
    /// Why this specification, with all its equations, does not allow the end of `run`.
    pub fn objections(&self, run: &Trace) -> Vec<Objection> {
        let Some(last) = run.states.last() else { return Vec::new() };
        let judge = |steps: &[_]| Judge { system: self, values: Evaluator::new(&self.terms, &run.rigid, steps) };
        let mut objections = judge(&[&last.values]).of_state(run.states.len() == 1);
        if let ([], [.., before, _]) = (&objections[..], &run.states[..]) {
            objections = judge(&[&before.values, &last.values]).of_step(&self.process, &mut 0);
        }
        objections.dedup();
        objections
    }
}

struct Judge<'a> {
    system: &'a System,
    values: Evaluator<'a>,
}

impl Judge<'_> {
    fn fails(&mut self, formula: Term) -> bool {
        self.values.holds(formula) == Ok(false)
    }

    fn value(&mut self, term: Term) -> String {
        let terms = &self.system.terms;
        self.values.value(term).map_or_else(|_| terms.show(term), |value| terms.show_value(&value))
    }

    /// Such as `` `x'` must be 1, not 2``.
    fn mismatch(&mut self, actual: Term, expected: Term) -> String {
        format!("`{}` must be {}, not {}", self.system.terms.show(actual), self.value(expected), self.value(actual))
    }

    fn origin_of(&self, var: VarId, section: Section) -> Option<Origin> {
        self.system.equations.iter().find(|it| it.var == var && it.section == section)?.origin
    }

    fn of_state(&mut self, is_initial: bool) -> Vec<Objection> {
        let (system, terms, mut objections) = (self.system, &self.system.terms, Vec::new());
        for &(var, value) in &system.definitions {
            if self.fails(terms.eq(terms.var(var), value)) {
                let why = format!("by this definition {}", self.mismatch(terms.var(var), value));
                objections.push((self.origin_of(var, Section::Definition), why));
            }
        }
        for constraint in system.constraints.iter().filter(|it| self.fails(it.holds)) {
            let what = if constraint.kind == ConstraintKind::Definition { "definition" } else { "type" };
            objections.push((constraint.origin, format!("this {what} demands `{}`", terms.show(constraint.holds))));
        }
        for &conjunct in system.init.iter().filter(|_| is_initial) {
            if !self.fails(conjunct) {
                continue;
            }
            let read = terms.free_vars([conjunct]);
            let equations = system.equations.iter().filter(|it| it.section == Section::Initialization);
            let broken = equations.filter(|it| read.contains(&it.var)).find_map(|it| {
                let value = it.value.filter(|_| self.values.holds(it.when) == Ok(true))?;
                self.fails(terms.eq(terms.var(it.var), value)).then_some((it, value))
            });
            objections.push(match broken {
                Some((it, value)) => (it.origin, format!("initially {}", self.mismatch(terms.var(it.var), value))),
                None => {
                    let bases = system.process.bases();
                    let owner = bases.iter().find(|base| base.own_vars().any(|var| read.contains(&var)));
                    let origin = owner.or(bases.first()).and_then(|base| base.origin);
                    (origin, format!("initially `{}` must hold", terms.show(conjunct)))
                }
            });
        }
        objections
    }

    fn changed(&mut self, vars: &[VarId]) -> Option<VarId> {
        let terms = &self.system.terms;
        vars.iter().copied().find(|&var| self.fails(terms.unchanged([var])))
    }

    /// None if `process` can make the step.
    fn of_step(&mut self, process: &Process, next_base: &mut usize) -> Vec<Objection> {
        match process {
            Process::Base(base) => {
                *next_base += 1;
                self.of_base(base, *next_base - 1)
            }
            Process::Sync(parts) => parts.iter().flat_map(|part| self.of_step(part, next_base)).collect(),
            Process::Async { branches, frame } => {
                let (mut near, mut far, mut fits) = (Vec::new(), Vec::new(), false);
                for branch in branches {
                    let own = self.of_step(&branch.process, next_base);
                    let Some(var) = self.changed(&branch.kept(frame)) else {
                        fits |= own.is_empty();
                        near.extend(own);
                        continue;
                    };
                    let name = &self.system.terms.info(var).name;
                    let why = |base: &Base| format!("`{name}` cannot change in a step of `{}`", base.name);
                    far.extend(branch.process.bases().first().map(|base| (base.origin, why(base))));
                }
                match (fits, near.is_empty()) {
                    (true, _) => Vec::new(),
                    (_, true) => far,
                    _ => near,
                }
            }
        }
    }

    /// If some commands are enabled, only they are of interest.
    fn of_base(&mut self, base: &Base, number: usize) -> Vec<Objection> {
        let terms = &self.system.terms;
        let (mut enabled, mut disabled) = (Vec::new(), Vec::new());
        for (at, command) in base.commands.iter().enumerate() {
            if self.values.holds(terms.project(&command.choices, 0, command.relation(base, terms))) == Ok(true) {
                return Vec::new();
            }
            let mut name = match (&command.label, command.origin) {
                (Some(label), _) => format!("`{label}`"),
                (None, Some(_)) => "this command".to_owned(),
                (None, None) => format!("`{}`", base.name),
            };
            name.extend((!command.instance.is_empty()).then(|| format!(" ({})", command.instance)));
            let place = command.origin.or(base.origin);
            match terms.conjuncts(command.guard).into_iter().find(|&conjunct| self.fails(conjunct)) {
                Some(_) if command.is_else => disabled.push((place, "another guard holds".to_owned())),
                Some(Term::FALSE) => {}
                Some(part) => disabled.push((place, format!("{name} is disabled: `{}` is false", terms.show(part)))),
                None => {
                    let (origin, why) = self.of_effect(base, command, Fired { base: number, command: at });
                    enabled.push((origin.or(place), format!("in a step of {name}, {why}")));
                }
            }
        }
        match (enabled.is_empty(), disabled.is_empty()) {
            (true, true) => vec![(base.origin, format!("`{}` has no step", base.name))],
            (true, false) => disabled,
            _ => enabled,
        }
    }

    fn of_effect(&mut self, base: &Base, command: &Command, fired: Fired) -> Objection {
        let terms = &self.system.terms;
        if let Some(&(var, value)) = command.updates.iter().find(|it| self.fails(terms.eq(terms.next(it.0), it.1))) {
            return (self.origin_of(var, Section::Transition(fired)), self.mismatch(terms.next(var), value));
        }
        if let Some(var) = self.changed(&command.kept(base)) {
            let (name, old, new) = (&terms.info(var).name, self.value(terms.var(var)), self.value(terms.next(var)));
            return (None, format!("`{name}` must stay {old}, and not become {new}"));
        }
        match terms.conjuncts(command.constraint).into_iter().find(|&conjunct| self.fails(conjunct)) {
            Some(conjunct) => (None, format!("`{}` must hold", terms.show(conjunct))),
            None => (None, "no choice gives these values".to_owned()),
        }
    }
}
