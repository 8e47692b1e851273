//! Replaces each variable that starts at a literal and that every step keeps.

use rustc_hash::{FxHashMap, FxHashSet};
use sal_ir::{Constraint, ConstraintKind, Evidence, Induction, Op, Problem, Process, Term, Terms, VarId};

use super::Lift;

pub fn constants(problem: &Problem) -> Option<(Problem, Lift)> {
    let (system, terms) = (&problem.system, &problem.system.terms);
    let kept = always_kept(&system.process);
    let starts = terms.conjuncts(system.init_formula()).into_iter().filter_map(|it| as_assignment(terms, it));
    let values: FxHashMap<VarId, Term> = starts.filter(|(var, _)| kept.contains(var)).collect();
    if values.is_empty() {
        return None;
    }
    let equations = system.vars.iter().filter_map(|var| Some(terms.eq(terms.var(*var), *values.get(var)?)));
    let fixed = Induction::new(equations.collect(), 1);

    let (mut reduced, mut memo) = (problem.clone(), FxHashMap::default());
    reduced.system.map_terms(|term| terms.substitute_with(term, &mut memo, |var, _| values.get(&var).copied()));
    let holds = terms.and(fixed.formulas.iter().copied());
    reduced.system.constraints.push(Constraint { holds, kind: ConstraintKind::Encoding, origin: None });
    let lift = move |evidence| match evidence {
        Evidence::Invariant(mut inductions) => {
            for induction in &mut inductions {
                induction.uses = induction.uses.iter().map(|used| used + 1).chain([0]).collect();
            }
            inductions.insert(0, fixed.clone());
            Some(Evidence::Invariant(inductions))
        }
        Evidence::Run(run) => Some(Evidence::Run(run)),
        _ => None,
    };
    Some((reduced, Lift { pass: "constants", evidence: Box::new(lift) }))
}

fn as_assignment(terms: &Terms, formula: Term) -> Option<(VarId, Term)> {
    let (var, value) = match (terms.op(formula), terms.args(formula)) {
        (Op::Eq, &[value, var] | &[var, value]) if terms.is_literal(value) => (var, value),
        (Op::Not, &[var]) => (var, Term::FALSE),
        _ => (formula, Term::TRUE),
    };
    Some((terms.as_var(var)?.0, value))
}

fn always_kept(process: &Process) -> FxHashSet<VarId> {
    match process {
        Process::Base(base) => {
            let written: FxHashSet<VarId> = base.commands.iter().flat_map(|command| command.writes()).collect();
            base.controlled.iter().copied().filter(|var| !written.contains(var)).collect()
        }
        Process::Sync(parts) => parts.iter().flat_map(always_kept).collect(),
        Process::Async { branches, frame } => {
            let mut kept: FxHashSet<VarId> = frame.iter().copied().collect();
            for branch in branches {
                let own = always_kept(&branch.process);
                branch.writes.iter().filter(|var| !own.contains(var)).for_each(|var| _ = kept.remove(var));
            }
            kept
        }
    }
}
