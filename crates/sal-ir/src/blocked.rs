//! Why no command can fire at the end of a run to a deadlock.

use crate::{
    Assignment, Base, Branch, Command, ConstraintKind, Evaluator, Finding, FindingKind, GoalId, Process, Sort, System,
    Term, Trace, Value, VarId,
};

/// What the interpreter can tell of one command, whatever its partners do.
enum Outlook {
    Blocked(String),
    Enabled,
    /// It depends on a choice, or on a next value that the command does not give.
    Open,
}

struct Inquiry<'a> {
    system: &'a System,
    rigid: &'a Assignment,
    state: &'a Assignment,
    now: Evaluator<'a>,
    /// The asynchronous compositions around the module in hand, each with its frame.
    frames: Vec<(&'a Branch, &'a [VarId])>,
    /// For each base module so far.
    outlooks: Vec<Vec<Outlook>>,
    partners: Vec<Partners>,
}

#[derive(Clone, Copy, PartialEq)]
enum Partners {
    None,
    Some,
    /// None of the commands of this base module can fire, nor of any that could move in its place.
    Stuck(usize),
}

impl System {
    /// One finding for each written command. `run` has been replayed, and its last state has no successor.
    pub fn blocked_commands(&self, goal: GoalId, run: &Trace) -> Vec<Finding> {
        let Some(last) = run.states.last() else { return Vec::new() };
        let choices = self.choices();
        let mut state = last.values.clone();
        state.retain(|var, _| choices.binary_search(var).is_err());
        let (rigid, state, frames, outlooks, partners) = (&run.rigid, &state, Vec::new(), Vec::new(), Vec::new());
        let now = Evaluator::new(&self.terms, rigid, &[state]);
        let mut inquiry = Inquiry { system: self, rigid, state, now, frames, outlooks, partners };
        inquiry.visit(&self.process);

        let (bases, mut findings) = (self.process.bases(), Vec::new());
        for ((base, outlooks), partners) in bases.iter().zip(inquiry.outlooks).zip(inquiry.partners) {
            let written =
                base.commands.iter().zip(outlooks).filter(|(it, _)| it.origin.is_some() || it.label.is_some());
            for (command, outlook) in written {
                let why = match (outlook, partners) {
                    (Outlook::Blocked(why), _) => why,
                    (_, Partners::Stuck(partner)) => {
                        format!("it must move together with `{}`, which is blocked", bases[partner].name)
                    }
                    (Outlook::Enabled, Partners::Some) => {
                        "its guard holds, but no next state suits both it and its synchronous partners".into()
                    }
                    (Outlook::Open, Partners::Some) => {
                        "no choice or next state satisfies it and its synchronous partners".into()
                    }
                    (Outlook::Enabled, Partners::None) => "its guard holds, but it leads to no state".into(),
                    (Outlook::Open, Partners::None) => {
                        "no choice or next state satisfies its guard and its assignments".into()
                    }
                };
                let label = command.label.as_ref().map_or("this command".into(), |label| format!("`{label}`"));
                let instance =
                    if command.instance.is_empty() { String::new() } else { format!(" ({})", command.instance) };
                let message = format!("{label}{instance} of `{}` is blocked: {why}", base.name);
                let (kind, goal) = (FindingKind::BlockedGuard, Some(goal));
                findings.push(Finding { kind, goal, origin: command.origin, message, trace: None });
            }
        }
        findings
    }
}

impl<'a> Inquiry<'a> {
    /// Gives a base module to blame, if `process` certainly cannot move.
    fn visit(&mut self, process: &'a Process) -> Option<usize> {
        match process {
            Process::Base(base) => {
                let outlooks: Vec<Outlook> = base.commands.iter().map(|it| self.outlook(base, it)).collect();
                let is_stuck = outlooks.iter().all(|outlook| matches!(outlook, Outlook::Blocked(_)));
                self.outlooks.push(outlooks);
                self.partners.push(Partners::None);
                is_stuck.then(|| self.outlooks.len() - 1)
            }
            Process::Async { branches, frame } => {
                let mut culprits = Vec::new();
                for branch in branches {
                    self.frames.push((branch, frame));
                    culprits.push(self.visit(&branch.process));
                    self.frames.pop();
                }
                culprits.into_iter().collect::<Option<Vec<_>>>()?.first().copied()
            }
            Process::Sync(parts) => {
                let mut visited = Vec::new();
                for part in parts {
                    let (first, culprit) = (self.partners.len(), self.visit(part));
                    visited.push((first..self.partners.len(), culprit));
                }
                let culprits: Vec<usize> = visited.iter().filter_map(|(_, culprit)| *culprit).take(2).collect();
                for (own, _) in visited.into_iter().filter(|_| parts.len() > 1) {
                    let other = culprits.iter().find(|culprit| !own.contains(culprit));
                    for partners in self.partners[own].iter_mut().filter(|it| !matches!(it, Partners::Stuck(_))) {
                        *partners = other.map_or(Partners::Some, |&other| Partners::Stuck(other));
                    }
                }
                culprits.first().copied()
            }
        }
    }

    fn outlook(&mut self, base: &Base, command: &Command) -> Outlook {
        let terms = &self.system.terms;
        match terms.conjuncts(command.guard).into_iter().find(|&part| self.now.holds(part) == Ok(false)) {
            Some(_) if command.is_else => Outlook::Blocked("another guard holds".into()),
            Some(Term::FALSE) => Outlook::Blocked("its guard holds in no state".into()),
            Some(part) => Outlook::Blocked(format!("`{}` is false", terms.show(part))),
            None => self.step(base, command).unwrap_or_else(Outlook::Blocked),
        }
    }

    /// Works out as much of the next state as the command settles, and looks for what is wrong with it.
    fn step(&self, base: &Base, command: &Command) -> Result<Outlook, String> {
        let (system, terms) = (self.system, &self.system.terms);
        let kept = self.frames.iter().flat_map(|(branch, frame)| branch.kept(frame)).chain(command.kept(base));
        let mut next: Assignment = kept.filter_map(|var| Some((var, self.state.get(&var)?.clone()))).collect();
        let defined = system.definitions.iter().map(|&(var, value)| (var, terms.shift(value, 1)));
        let mut open: Vec<(VarId, Term)> = command.updates.iter().copied().chain(defined).collect();
        loop {
            let (mut step, mut settled) = (Evaluator::new(terms, self.rigid, &[self.state, &next]), Vec::new());
            open.retain(|&(var, value)| {
                let Ok(value) = step.value(value) else { return true };
                step.bind(var, 1, value.clone());
                settled.push((var, value));
                false
            });
            if settled.is_empty() {
                break;
            }
            for (var, value) in settled {
                self.fit(var, &value)?;
                next.insert(var, value);
            }
        }
        let mut step = Evaluator::new(terms, self.rigid, &[self.state, &next]);
        let demands = terms.and([command.guard, command.constraint]);
        match terms.conjuncts(demands).into_iter().find(|&part| step.holds(part) == Ok(false)) {
            Some(Term::FALSE) => return Err("no value of the right type satisfies its assignments".into()),
            Some(part) if terms.has_next(part) => {
                return Err(format!("`{}` would be false after its assignments", terms.show(part)));
            }
            Some(part) => return Err(format!("its assignments need `{}`, which is false", terms.show(part))),
            None => {}
        }
        let mut then = Evaluator::new(terms, self.rigid, &[&next]);
        if let Some(broken) = system.constraints.iter().find(|it| then.holds(it.holds) == Ok(false)) {
            let what = if broken.kind == ConstraintKind::Definition { "a definition" } else { "a type" };
            return Err(format!("the next state would break {what}, which demands `{}`", terms.show(broken.holds)));
        }
        let is_settled = step.holds(demands) == Ok(true) && command.updates.iter().all(|it| next.contains_key(&it.0));
        Ok(if is_settled { Outlook::Enabled } else { Outlook::Open })
    }

    fn fit(&self, var: VarId, value: &Value) -> Result<(), String> {
        let (terms, info) = (&self.system.terms, self.system.terms.info(var));
        let Some(number) = value.as_num().filter(|_| info.sort == Sort::INT) else { return Ok(()) };
        let fault = match (&info.low, &info.high) {
            _ if !number.denominator().is_one() => "which is no integer".to_owned(),
            _ if terms.within_bounds(var, terms.num(number.clone())) != Term::FALSE => return Ok(()),
            (Some(low), Some(high)) => format!("outside its range [{low}..{high}]"),
            (Some(low), None) => format!("below its least value, {low}"),
            (None, high) => format!("above its greatest value, {}", high.clone().unwrap_or_default()),
        };
        Err(format!("`{}` would become {number}, {fault}", info.name))
    }
}
