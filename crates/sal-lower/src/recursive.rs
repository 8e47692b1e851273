//! Keeps the fields of a recursive datatype within their subtypes and ranges.
//!
//! Only a recursive function says that of an unknown value. A state variable needs none if its first value and each
//! that is assigned to it are put together from fields that fit and from parts of the state: it fits by induction.

use sal_ir::{Constraint, ConstraintKind, Op, Sort, System, Term, Var, VarId, VarKind};

use crate::lowerer::{Lowerer, Result};
use crate::value::{TyKind, Val};

/// How deep into a variable the types of the fields are spelt out, for proofs by induction to use.
const STATED_DEPTH: usize = 2;

impl<'db> Lowerer<'db> {
    pub fn has_restricted_fields(&mut self, data: usize) -> Result<bool> {
        let mut is_restricted = false;
        for (payload, _) in self.datatypes[data].payloads.clone() {
            let TyKind::Product(_, fields) = &payload.kind else { continue };
            for field in fields.iter().filter(|it| !matches!(it.kind, TyKind::Data(other) if other == data)) {
                if matches!(field.bare(), TyKind::Data(other) if *other == data) {
                    return Err(self.refuse("a datatype that recurs through a subtype of itself"));
                }
                is_restricted |= self.is_restricted(field)?;
            }
        }
        Ok(is_restricted)
    }

    /// That every field of `value` fits, given that those of the current state do.
    pub fn fields_fit(&mut self, data: usize, value: Term) -> Result<Term> {
        let terms = self.terms.clone();
        self.spend(1)?;
        match (terms.op(value), terms.args(value), terms.as_var(value)) {
            (&Op::Construct(constructor), ..) => {
                self.each_field(data, constructor, value, &mut |this, part| this.fields_fit(data, part))
            }
            (Op::Ite, &[condition, then, otherwise], _) => {
                Ok(terms.ite(condition, self.fields_fit(data, then)?, self.fields_fit(data, otherwise)?))
            }
            (Op::Field(..), &[whole], _)
                if terms.sort(whole) == terms.sort(value) && self.fields_fit(data, whole)? == Term::TRUE =>
            {
                Ok(Term::TRUE)
            }
            (.., Some((var, 0))) if terms.info(var).kind == VarKind::State => {
                self.recursive_vars.insert(var, data);
                Ok(Term::TRUE)
            }
            _ => self.all_fields_fit(data, value),
        }
    }

    fn all_fields_fit(&mut self, data: usize, value: Term) -> Result<Term> {
        let (terms, sort) = (self.terms.clone(), self.terms.sort(value));
        if !self.fitting.contains_key(&data) {
            let bound = |name: &str, sort| terms.var(terms.declare(Var::new(name, sort, VarKind::Bound)));
            let (itself, whole) = (bound("well_typed", terms.array_sort(sort, Sort::BOOL)), bound("value", sort));
            let mut body = Term::TRUE;
            for constructor in 0..self.datatypes[data].payloads.len() as u32 {
                let fit = self.each_field(data, constructor, whole, &mut |_, part| Ok(terms.call(itself, &[part])))?;
                body = terms.ite(terms.is(constructor, whole), fit, body);
            }
            let what = "an arbitrary value of a recursive datatype whose fields have quantifiers in their types";
            let (function, _) = terms.function(itself, &[whole], body).ok_or_else(|| self.refuse(what))?;
            self.fitting.insert(data, function);
        }
        Ok(terms.call(self.fitting[&data], &[value]))
    }

    /// Makes true what [`Lowerer::fields_fit`] has taken for granted about the variables of `system`.
    pub fn enforce_fields(&mut self, system: &mut System) -> Result<()> {
        let recursive = system.vars.iter().filter_map(|&var| Some((var, *self.recursive_vars.get(&var)?)));
        for (var, data) in recursive.collect::<Vec<_>>() {
            let stated = self.stated_fields(data, self.terms.var(var), STATED_DEPTH)?;
            let definition = system.definitions.iter().find(|(defined, _)| *defined == var).map(|it| it.1);
            let further = match definition {
                Some(value) => self.fields_fit(data, value)?,
                None if self.enforce_assignments(system, var, data)? => Term::TRUE,
                None => self.all_fields_fit(data, self.terms.var(var))?,
            };
            let holds = self.terms.and([stated, further]);
            system.constraints.push(Constraint {
                holds,
                kind: ConstraintKind::Type,
                origin: self.terms.info(var).origin,
            });
        }
        Ok(())
    }

    /// Returns whether they are all that gives `var` a value.
    fn enforce_assignments(&mut self, system: &mut System, var: VarId, data: usize) -> Result<bool> {
        let terms = self.terms.clone();
        let is_closed = |value: &Term| terms.free_vars([*value]).iter().all(|it| !self.recursive_vars.contains_key(it));
        let other_side = |&conjunct: &Term| match (terms.op(conjunct), terms.args(conjunct)) {
            (Op::Eq, sides) if sides.contains(&terms.var(var)) => {
                sides.iter().copied().find(|&it| it != terms.var(var))
            }
            _ => None,
        };
        let first = system.init.iter().filter_map(other_side).max_by_key(is_closed);
        let is_free =
            !system.process.controlled().contains(&var) || system.commands().any(|it| it.havoc.contains(&var));
        let is_enough = !is_free && first.as_ref().is_some_and(is_closed);
        if let Some(first) = first {
            let demand = self.fields_fit(data, first)?;
            self.note_demand(var, first, demand);
            system.init.push(demand);
        }
        for command in system.process.bases_mut().into_iter().flat_map(|base| &mut base.commands) {
            if let Some(&(_, value)) = command.updates.iter().find(|(updated, _)| *updated == var) {
                let demand = self.fields_fit(data, value)?;
                self.note_demand(var, value, demand);
                command.constraint = terms.and([command.constraint, demand]);
            }
        }
        Ok(is_enough)
    }

    /// What can be stated of the fields of `var`, if it is of such a datatype.
    pub fn stated_fields_of(&mut self, var: VarId) -> Result<Term> {
        match self.recursive_vars.get(&var) {
            Some(&data) => self.stated_fields(data, self.terms.var(var), STATED_DEPTH),
            None => Ok(Term::TRUE),
        }
    }

    fn stated_fields(&mut self, data: usize, value: Term, depth: usize) -> Result<Term> {
        let mut cases = Vec::new();
        for constructor in (0..self.datatypes[data].payloads.len() as u32).filter(|_| depth > 0) {
            let fit =
                self.each_field(data, constructor, value, &mut |this, it| this.stated_fields(data, it, depth - 1))?;
            cases.push(self.terms.implies(self.terms.is(constructor, value), fit));
        }
        Ok(self.terms.and(cases))
    }

    /// That each field lies in its type, and that `of_part` holds of those that are of the datatype itself.
    fn each_field(
        &mut self,
        data: usize,
        constructor: u32,
        value: Term,
        of_part: &mut dyn FnMut(&mut Self, Term) -> Result<Term>,
    ) -> Result<Term> {
        let (terms, payload) = (self.terms.clone(), self.datatypes[data].payloads[constructor as usize].0.clone());
        let fields = self.assemble(&payload, &mut (0..).map(|leaf| terms.field(constructor, leaf, value)))?;
        let TyKind::Product(_, types) = &payload.kind else { return Ok(Term::TRUE) };
        let fits = types.iter().zip(fields.items()).map(|(ty, field)| match (&ty.kind, field) {
            (&TyKind::Data(other), &Val::Term(part)) if other == data => of_part(self, part),
            _ => self.member(ty, field),
        });
        Ok(terms.and(fits.collect::<Result<Vec<_>>>()?))
    }
}
