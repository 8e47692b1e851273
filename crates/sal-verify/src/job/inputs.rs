//! The hint for an input that was meant to be another component's output.

use std::collections::BTreeMap;

use sal_ir::{Base, FindingKind, System, VarId};

use super::Execution;
use crate::answer::Remark;

/// One leaf for each declared name among `vars`.
fn by_name(system: &System, vars: impl Iterator<Item = VarId>) -> BTreeMap<&str, VarId> {
    let declared = |var: VarId| system.terms.info(var).name.split(['[', '.']).next().unwrap_or_default();
    vars.map(|var| (declared(var), var)).collect::<Vec<_>>().into_iter().rev().collect()
}

/// Whether they tell the members of a family apart, as `lane1` and `lane2` or `valve_a` and `valve_b` do.
fn are_siblings(one: &str, other: &str) -> bool {
    let stem = |name: &str| match name.rsplit_once('_') {
        Some((stem, mark)) if mark.len() == 1 => stem.to_owned(),
        _ => name.replace(|c: char| c.is_ascii_digit(), ""),
    };
    stem(one) == stem(other) && stem(one) != one && stem(other) != other
}

impl Execution {
    pub(super) fn hint_at_inputs(&mut self) {
        let (system, terms) = (&self.job.problem.system, &self.job.problem.system.terms);
        let bases = system.process.bases();
        if bases.len() < 2 || system.inputs.is_empty() {
            return;
        }
        let locals: rustc_hash::FxHashSet<&VarId> = system.locals.iter().collect();
        let outputs =
            by_name(system, bases.iter().flat_map(|base| base.own_vars()).filter(|var| !locals.contains(var)));
        let reads = |base: &Base, var: VarId| {
            base.mentioned.contains(&var) || base.commands.iter().any(|it| it.reads(terms).contains(&var))
        };
        let hint = |(name, input): (&str, VarId)| {
            let is_like = |(other, output): &(&&str, &VarId)| {
                terms.info(**output).sort == terms.info(input).sort && !are_siblings(name, other)
            };
            let near = sal_sema::closest_name(name, outputs.iter().filter(is_like).map(|(other, _)| *other))?;
            let owner = bases.iter().find(|base| base.own_vars().any(|var| var == outputs[near]))?;
            // A component that knows both names means two things by them.
            let mut readers = bases.iter().filter(|base| reads(base, input)).peekable();
            readers.peek()?;
            readers.all(|base| !reads(base, outputs[near]) && !std::ptr::eq(*base, *owner)).then_some(())?;
            let message =
                format!("nothing drives the input `{name}`: did you mean `{near}`, an output of `{}`?", owner.name);
            Some(Remark {
                kind: FindingKind::UndrivenInput,
                goal: None,
                origin: terms.info(input).origin,
                message,
                trace: None,
            })
        };
        let hints: Vec<Remark> = by_name(system, system.inputs.iter().copied()).into_iter().filter_map(hint).collect();
        hints.iter().for_each(|hint| self.show_remark(hint));
    }
}
