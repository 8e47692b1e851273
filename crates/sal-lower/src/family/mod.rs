//! Multi-compositions of open size, with nothing abstracted.
//!
//! One component is lowered, at an index that is a bound variable. In an interleaving that index becomes a choice of
//! each command, and everywhere else it is quantified.

mod cells;
mod domains;
mod ownership;

use sal_ir::{Constraint, ConstraintKind, Term, Var, VarId, VarKind};
use sal_sema::hir::{Composition, VarClass};

use crate::frames::Wired;
use crate::function::Selector;
use crate::lowerer::{Lowerer, Result};
use crate::value::{Ty, Val};
use crate::wire::Draft;

/// How much a draft held at some point.
#[derive(Clone, Copy)]
pub(crate) struct Mark {
    init: usize,
    constraints: usize,
    definitions: usize,
    hazards: usize,
    equations: usize,
}

impl<'db> Lowerer<'db> {
    /// Whether a parameter sizes a type, or a multi-composition is not written out.
    pub fn has_open_sizes(&self) -> bool {
        let has_parameters = || self.family().is_some_and(|family| !family.parameters.is_empty());
        self.generic_indices.is_some() || self.opening.has_components() || has_parameters()
    }

    pub fn mark(&self, draft: &Draft) -> Mark {
        let (system, equations) = (&draft.system, self.equations.len());
        let (init, constraints, hazards) = (system.init.len(), system.constraints.len(), system.hazards.len());
        Mark { init, constraints, definitions: draft.definitions.len(), hazards, equations }
    }

    /// The index of the one component that is lowered.
    pub fn open_index(&mut self, name: &str, ty: &Ty<'db>) -> Result<Val<'db>> {
        let (index, vars) = self.declare(name, ty, VarKind::Bound, None)?;
        let (&Val::Term(_), &[var]) = (&index, &vars[..]) else {
            return Err(self.refuse("a multi-composition of open size over a structured type"));
        };
        let range = self.beyond_bounds(ty, &index)?;
        self.require_component(var, range);
        self.take_for_granted_about(&vars, range);
        self.opening.ranges.insert(var, range);
        Ok(index)
    }

    /// Notes a RENAME of a variable of `class` to the part at `path`.
    pub fn note_wire(&mut self, class: VarClass, path: &[Selector<'db>]) {
        let is_own = |index: Term| self.opening.enclosing.iter().any(|it| self.terms.var(it.0) == index);
        let is_neighbour =
            |selector: &Selector<'db>| matches!(selector, &Selector::Index(Val::Term(it)) if !is_own(it));
        self.opening.is_chain |=
            class == VarClass::Input && !self.opening.enclosing.is_empty() && path.iter().any(is_neighbour);
    }

    /// An instance with an empty multi-composition has an error, and is no member of the family.
    fn require_component(&mut self, index: VarId, range: Term) {
        let terms = self.terms.clone();
        let least = terms.info(index).low.clone().map(|low| terms.num(low));
        let at_least = terms.substitute(range, |var, _| least.filter(|_| var == index));
        let is_dependent = self.opening.ranges.keys().any(|&outer| terms.mentions(range, outer));
        if self.in_doubt(at_least) != Term::TRUE && !is_dependent {
            let holds = terms.project(&[index], 0, range);
            self.axioms.push(Constraint { holds, kind: ConstraintKind::Type, origin: None });
        }
    }

    /// Makes what has been lowered of the component at `index`, since `mark`, speak of all of them.
    pub fn for_all_components(
        &mut self,
        (index, composition): (VarId, Composition),
        component: &mut Wired,
        mark: Mark,
        draft: &mut Draft,
    ) -> Result<()> {
        let (terms, range) = (self.terms.clone(), self.opening.ranges[&index]);
        let for_some = |holds: Term| terms.project(&[index], 0, terms.and([range, holds]));
        let for_all = |holds: Term| match terms.mentions(holds, index) {
            true => terms.forall(index, terms.implies(range, holds)),
            false => holds,
        };
        self.definitions_to_constraints(mark, draft, |_, value| terms.mentions(value, index));
        draft.system.init[mark.init..].iter_mut().for_each(|holds| *holds = for_all(*holds));
        draft.system.constraints[mark.constraints..].iter_mut().for_each(|it| it.holds = for_all(it.holds));
        draft.system.hazards[mark.hazards..].iter_mut().for_each(|it| it.condition = for_some(it.condition));
        let mover = terms.declare(Var { kind: VarKind::Choice, ..terms.info(index).clone() });
        let moving = |term: Term| terms.substitute(term, |var, _| (var == index).then(|| terms.var(mover)));
        for equation in &mut self.equations[mark.equations..] {
            equation.when = if terms.mentions(equation.when, index) { for_some(equation.when) } else { equation.when };
            equation.value = equation.value.map(moving);
        }
        if composition == Composition::Sync && component.has_interleaving() {
            return Err(self.refuse("an interleaving within a synchronous multi-composition of open size"));
        }
        for command in component.bases_mut().into_iter().flat_map(|base| &mut base.commands) {
            if command.flow.is_some() {
                return Err(self.refuse("a flow in a multi-composition of open size"));
            } else if composition == Composition::Sync {
                command.constraint = for_all(command.constraint);
            } else {
                command.guard = terms.and([range, command.guard]);
                command.map_terms(moving);
                command.choices.insert(0, mover);
            }
        }
        self.opening.is_chain |= composition == Composition::Sync;
        Ok(())
    }

    fn definitions_to_constraints(&self, mark: Mark, draft: &mut Draft, is_meant: impl Fn(VarId, Term) -> bool) {
        for (var, value, origin) in draft.definitions.extract_if(mark.definitions.., |it| is_meant(it.0, it.1)) {
            let holds = self.terms.eq(self.terms.var(var), value);
            draft.system.constraints.push(Constraint { holds, kind: ConstraintKind::Definition, origin: Some(origin) });
        }
    }
}
