//! Restates "no lost state breaks this invariant" as an ordinary invariant of another system.
//!
//! A step or an initial state is *lost* when an `=` gives a variable a value outside its type, and all else about it
//! is allowed. The *lenient* system has the lost states too, and no step out of them.

mod equations;
mod obvious;
mod widen;

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::{Claim, Constraint, ConstraintKind, Evaluator, Fired, Goal, Op, Origin, Problem, Role, System, Temporal};
use crate::{Equation, Section, Term, Terms, Trace, VarId};
pub use equations::risky_equations;
use equations::{Predicate, path_of, predicates};
pub use obvious::Obvious;
use widen::Widening;

/// A run that ends in a lost state.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Loss {
    /// Over the variables of the system as it was given.
    pub trace: Trace,
    /// Such as "`c` would be 4".
    pub values: String,
    /// The assignment.
    pub origin: Option<Origin>,
}

pub struct Lenient<'a> {
    given: &'a System,
    widening: Widening,
    /// If it is generic it has still more runs, and cannot refute.
    pub system: System,
    /// What a lost state breaks, over the new variables. The `vars` are the old ones.
    types: Vec<Predicate>,
    /// That a state is not lost.
    fits: Term,
    /// The types of the arrays of a generic system, which [`Lenient::system`] goes without.
    array_types: Term,
}

impl<'a> Lenient<'a> {
    /// `None` if nothing can be lost.
    pub fn of(given: &'a System) -> Option<Lenient<'a>> {
        if given.equations.is_empty() {
            return None;
        }
        let (terms, widening) = (&given.terms, Widening::new(given));
        let equated: FxHashSet<VarId> = given.equations.iter().map(|equation| equation.var).collect();
        let mut types = Vec::new();
        for &var in given.vars.iter().filter(|var| widening.wider.contains_key(var)) {
            let value = terms.var(widening.var(var));
            let holds = terms.and([terms.within_bounds(var, value), terms.is_integer(value)]);
            types.push(Predicate { holds, vars: vec![var], is_local: true });
        }
        for predicate in predicates(given).into_iter().filter(|it| it.vars.iter().any(|var| equated.contains(var))) {
            types.push(Predicate { holds: widening.term(predicate.holds), ..predicate });
        }
        types.retain(|predicate| predicate.holds != Term::TRUE);

        let mut system = widening.system(given);
        let elements = given.generic.iter().flat_map(|generic| &generic.elements);
        let arrays: Vec<VarId> =
            elements.filter(|(proxy, _)| equated.contains(proxy)).filter_map(|it| path_of(terms, it.1).0).collect();
        let relaxed: FxHashSet<Term> = types.iter().map(|predicate| predicate.holds).collect();
        system.constraints.retain(|it| it.kind != ConstraintKind::Type || !relaxed.contains(&it.holds));
        let is_array_type = |it: &mut Constraint| {
            it.kind == ConstraintKind::Type && arrays.iter().any(|&array| terms.mentions(it.holds, array))
        };
        let array_types = terms.and(system.constraints.extract_if(.., is_array_type).map(|it| it.holds));

        let fits = terms.and(types.iter().map(|predicate| predicate.holds));
        let mut lenient = Lenient { given, widening, system, types, fits, array_types };
        lenient.enforce_in_states();
        lenient.enforce_in_steps();
        Some(lenient)
    }

    /// Keeps each type wherever no equation sets all that it speaks of.
    fn enforce_in_states(&mut self) {
        let terms = &self.given.terms;
        let controlled = self.given.process.controlled();
        let mut applies: FxHashMap<(VarId, Section), Vec<Term>> = FxHashMap::default();
        for equation in &self.given.equations {
            applies.entry((equation.var, equation.section)).or_default().push(self.widening.term(equation.when));
            if equation.section == Section::Initialization && equation.demand != Term::TRUE {
                self.system.init.retain(|&conjunct| conjunct != self.widening.term(equation.demand));
            }
        }
        let set_in = |var: VarId, section| terms.or(applies.get(&(var, section)).into_iter().flatten().copied());
        for predicate in &self.types {
            let unless_set = |otherwise: &dyn Fn(VarId) -> Term| {
                let each =
                    predicate.vars.iter().map(|&var| terms.or([set_in(var, Section::Definition), otherwise(var)]));
                terms.or([predicate.holds, terms.and(each)])
            };
            let always = unless_set(&|var| terms.bool(controlled.binary_search(&var).is_ok()));
            if always != Term::TRUE {
                self.system.constraints.push(Constraint { holds: always, kind: ConstraintKind::Type, origin: None });
            }
            self.system.init.extend(terms.conjuncts(unless_set(&|var| set_in(var, Section::Initialization))));
        }
    }

    /// Stops each command in a lost state, and keeps the types of what it sets by other means than `=`.
    fn enforce_in_steps(&mut self) {
        let terms = &self.given.terms;
        let mut equated = FxHashMap::default();
        for equation in &self.given.equations {
            equated.insert((equation.section, self.widening.var(equation.var)), equation.demand);
        }
        let mut types_of: FxHashMap<VarId, Vec<Term>> = FxHashMap::default();
        for predicate in &self.types {
            for &var in &predicate.vars {
                types_of.entry(self.widening.var(var)).or_default().push(predicate.holds);
            }
        }
        for (base, module) in self.system.process.bases_mut().into_iter().enumerate() {
            for (at, command) in module.commands.iter_mut().enumerate() {
                let section = Section::Transition(Fired { base, command: at });
                let (mut kept, mut demands) = (Vec::new(), Vec::new());
                for var in command.writes() {
                    match equated.get(&(section, var)) {
                        Some(&demand) => demands.extend(terms.conjuncts(self.widening.term(demand))),
                        None => kept.extend(types_of.get(&var).into_iter().flatten()),
                    }
                }
                let kept = terms.and(kept);
                let own = terms.conjuncts(command.constraint).into_iter().filter(|it| !demands.contains(it));
                command.constraint = terms.and(own);
                command.guard = terms.and([command.guard, self.fits]);
                match &mut command.flow {
                    Some(flow) => {
                        flow.invariant = terms.and([flow.invariant, kept]);
                        command.guard = terms.and([command.guard, terms.shift(kept, 1)]);
                    }
                    None => command.constraint = terms.and([command.constraint, terms.shift(kept, 1)]),
                }
            }
        }
    }

    /// The same goals in the same places, about the lenient system. A target, which must have been proved, becomes the
    /// claim that no lost state breaks it; the others speak only of states that are not lost. More goals may follow.
    pub fn problem(&self, goals: &[Goal]) -> Problem {
        let terms = &self.system.terms;
        let lost = terms.not(self.fits);
        let (mut derived, mut known) = (Vec::new(), Vec::new());
        for goal in goals {
            let holds = self.widening.term(goal.claim.invariant_part(terms));
            let invariant = |holds: Term, role: Role| Goal::invariant(terms, &goal.name, holds, role);
            derived.push(match goal.role {
                // What was proved of the instances is not known of the further runs of a generic system.
                Role::Target if self.given.generic.is_some() => invariant(holds, Role::Target),
                _ if self.given.generic.is_some() => invariant(holds, Role::Helper),
                Role::Target => {
                    known.push(invariant(terms.or([lost, holds]), Role::Known));
                    invariant(terms.or([self.fits, holds]), Role::Target)
                }
                role => invariant(terms.or([lost, holds]), role),
            });
        }
        derived.append(&mut known);
        // Often nothing is lost at all, which settles every target.
        derived.extend(self.given.generic.is_none().then(|| Goal::invariant(terms, "", self.fits, Role::Helper)));
        Problem { system: self.system.clone(), goals: derived }
    }

    /// Whether a proof about [`Lenient::system`] counts. The array of a generic system cannot hold a fraction.
    pub fn has_all_lost_states(&self) -> bool {
        let mut elements = self.system.generic.iter().flat_map(|generic| &generic.elements);
        elements.all(|&(proxy, element)| self.system.terms.info(proxy).sort == self.system.terms.sort(element))
    }

    /// For each declared variable that may leave its type, the target that it never does.
    pub fn type_goals(&self) -> Vec<Goal> {
        let terms = &self.system.terms;
        let mut declared: BTreeMap<Option<Origin>, Vec<Term>> = BTreeMap::new();
        for predicate in &self.types {
            declared.entry(terms.info(predicate.vars[0]).origin).or_default().push(predicate.holds);
        }
        declared.into_values().map(|types| Goal::invariant(terms, "", terms.and(types), Role::Target)).collect()
    }

    /// Two formulas: that the state at step 1 is lost after a state with the `facts`, and that it is a lost initial
    /// state. If neither is satisfiable together with [`Lenient::breaks`], no lost state breaks that invariant.
    pub fn one_step(&self, facts: Term) -> [Term; 2] {
        let terms = &self.system.terms;
        let before = terms.and([self.system.state_formula(), self.array_types, self.fits, self.widening.term(facts)]);
        // In a generic system the arrays keep their types, and only the variables for their elements leave them.
        let mut untied = self.system.clone();
        untied.constraints.retain(|it| untied.generic.is_none() || it.kind != ConstraintKind::Encoding);
        let is_lost = terms.or([terms.not(self.fits), terms.bool(self.types.iter().any(|it| !it.is_local))]);
        let lost = terms.shift(terms.and([untied.state_formula(), self.array_types, is_lost]), 1);
        [
            terms.and([before, self.system.step_formula(), lost]),
            terms.and([terms.shift(untied.init_formula(), 1), lost]),
        ]
    }

    /// That the state at step 1 may break `invariant`.
    pub fn breaks(&self, invariant: Term) -> Term {
        let terms = &self.system.terms;
        if self.given.generic.is_some() { Term::TRUE } else { terms.not(terms.shift(self.widening.term(invariant), 1)) }
    }

    /// Reads a replayed counterexample to `goal`, one of the derived goals.
    pub fn loss(&self, goal: &Goal, mut trace: Trace) -> Loss {
        const MOST_NAMED: usize = 4;
        let terms = &self.system.terms;
        let last = &trace.states[trace.states.len() - 1];
        let mut state = Evaluator::new(terms, &trace.rigid, &[&last.values]);
        let mut broken: Vec<&Predicate> = self.types.iter().filter(|it| state.holds(it.holds) == Ok(false)).collect();
        if broken.is_empty() {
            broken.extend(self.types.iter().filter(|it| state.holds(it.holds).is_err()));
        }
        // The goal may be about one variable of several that are lost at once.
        let asked = terms.free_vars([goal.claim.invariant_part(terms)]);
        let mut vars: Vec<VarId> = broken.iter().flat_map(|predicate| predicate.vars.iter().copied()).collect();
        vars.sort_by_key(|&var| (!asked.contains(&self.widening.var(var)), var));
        vars.dedup();
        let mut values = Vec::new();
        for &var in vars.iter().take(MOST_NAMED) {
            let value = terms.show_value(&last.values[&self.widening.var(var)]);
            values.push(format!("`{}` would be {value}", terms.info(var).name));
        }
        let has_applied = |equation: &&Equation| match equation.section {
            Section::Transition(fired) => last.fired.contains(&fired),
            Section::Initialization if trace.states.len() > 1 => false,
            _ => state.holds(self.widening.term(equation.when)) != Ok(false),
        };
        let applied: Vec<&Equation> = self.given.equations.iter().filter(has_applied).collect();
        let origin = vars.iter().find_map(|&var| applied.iter().find(|equation| equation.var == var)?.origin);

        for state in &mut trace.states {
            for (&old, new) in &self.widening.wider {
                if let Some(value) = state.values.remove(new) {
                    state.values.insert(old, value);
                }
            }
        }
        Loss { trace, values: values.join(" and "), origin }
    }
}

impl Claim {
    /// What the claim demands of every reachable state, however it is spelt. It is `TRUE` if that is nothing.
    pub fn invariant_part(&self, terms: &Terms) -> Term {
        let Claim::Formula(formula) = *self else { return Term::TRUE };
        let of_conjuncts = || terms.and(terms.conjuncts(formula).into_iter().map(|conjunct| always(terms, conjunct)));
        self.invariant(terms).unwrap_or_else(of_conjuncts)
    }
}

fn always(terms: &Terms, formula: Term) -> Term {
    let is_impossible = |&it: &Term| {
        matches!((terms.op(it), terms.args(it)), (Op::Temporal(Temporal::U | Temporal::AU), [_, Term::FALSE]))
    };
    let cases: Vec<Term> = terms.disjuncts(formula).into_iter().filter(|it| !is_impossible(it)).collect();
    let &[formula] = &cases[..] else { return Term::TRUE };
    let is_denied = *terms.op(formula) == Op::Not;
    let node = terms.node(if is_denied { terms.args(formula)[0] } else { formula });
    let body = match (is_denied, &node.op, &node.args[..]) {
        (false, Op::Temporal(Temporal::G | Temporal::AG), &[holds]) => holds,
        (true, Op::Temporal(Temporal::F | Temporal::EF), &[fails])
        | (true, Op::Temporal(Temporal::U | Temporal::EU), &[Term::TRUE, fails]) => terms.not(fails),
        _ => return Term::TRUE,
    };
    if !terms.is_temporal(body) {
        return body;
    }
    terms.and(terms.conjuncts(body).into_iter().map(|it| if terms.is_temporal(it) { always(terms, it) } else { it }))
}
