//! Follows the data back from the broken assertion to the first state of a counterexample to induction.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use sal_ir::{Assignment, ConstraintKind, Evaluator, Rational, System, Term, Terms, Trace, VarId, VarKind};
use sal_search::cube::{Comparison, Cube, Relation, is_integral};

pub(super) struct Cause {
    /// The variables and constants on which the failure depends, at any step.
    pub vars: BTreeSet<VarId>,
    /// What it takes of the first state, as literals. Empty if that could not be worked out.
    pub literals: Vec<Term>,
}

impl Cause {
    /// `holds` is false in the last state of `path`, which has been replayed.
    pub fn of(system: &System, holds: Term, path: &Trace) -> Cause {
        let (terms, bases) = (&system.terms, system.process.bases());
        let definitions: FxHashMap<VarId, Term> = system.definitions.iter().copied().collect();
        let controlled = system.process.controlled();
        let mut constraints: FxHashMap<VarId, Vec<Term>> = FxHashMap::default();
        for constraint in system.constraints.iter().filter(|it| it.kind != ConstraintKind::Type) {
            let free = terms.free_vars([constraint.holds]).into_iter();
            for var in free.filter(|var| controlled.binary_search(var).is_err()) {
                constraints.entry(var).or_default().push(constraint.holds);
            }
        }
        // What gives `var` its value at `step`.
        let reasons = |var: VarId, step: u32| {
            let equation = definitions.get(&var).map(|&value| terms.eq(terms.var(var), value));
            let in_state = equation.into_iter().chain(constraints.get(&var).into_iter().flatten().copied());
            let mut reasons: Vec<Term> = in_state.map(|holds| terms.shift(holds, step)).collect();
            if step > 0 && controlled.binary_search(&var).is_ok() {
                let mut fired = path.states[step as usize].fired.iter().map(|it| &bases[it.base].commands[it.command]);
                let effect = match fired.find(|command| command.writes().contains(&var)) {
                    Some(command) => {
                        let update = command.updates.iter().find(|update| update.0 == var);
                        let value = update.map_or(command.constraint, |it| terms.eq(terms.next(var), it.1));
                        terms.and([command.guard, value])
                    }
                    None => terms.unchanged([var]),
                };
                reasons.push(terms.shift(effect, step - 1));
            }
            reasons
        };

        let states: Vec<&Assignment> = path.states.iter().map(|state| &state.values).collect();
        let mut values = Evaluator::new(terms, &path.rigid, &states);
        let mut pending = vec![terms.shift(terms.not(holds), states.len() as u32 - 1)];
        let (mut all, mut seen) = (Vec::new(), FxHashSet::default());
        while let Some(formula) = pending.pop() {
            all.push(formula);
            let literals = Cube::implying(terms, formula, &mut values).map(|cube| cube.literals(terms));
            let read = terms.timed_vars(literals.unwrap_or_else(|| vec![formula]));
            for (var, step) in read.into_iter().filter(|&it| seen.insert(it)) {
                if terms.info(var).kind == VarKind::State {
                    pending.extend(reasons(var, step));
                }
            }
        }
        let is_choice = |var: VarId| terms.info(var).kind == VarKind::Choice;
        let is_doomed = |var, step| step > 0 || is_choice(var) || definitions.contains_key(&var);
        let literals = sal_search::project(terms, terms.and(all), &mut values, &is_doomed).unwrap_or_default();
        Cause {
            vars: seen.into_iter().map(|(var, _)| var).filter(|&var| !is_choice(var)).collect(),
            literals: literals.into_iter().map(|literal| with_smaller_constant(terms, literal)).collect(),
        }
    }
}

/// A person writes `x < 0` for `x <= -1`.
fn with_smaller_constant(terms: &Terms, literal: Term) -> Term {
    match Comparison::of(terms, literal) {
        Some(Comparison { mut sum, relation: Relation::AtMost })
            if is_integral(terms, &sum) && sum.constant > Rational::ZERO =>
        {
            sum.constant -= Rational::ONE;
            Comparison { sum, relation: Relation::Below }.to_term(terms)
        }
        _ => literal,
    }
}
