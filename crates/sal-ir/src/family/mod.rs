//! A system that stands for many, exactly: its arrays and quantifiers range over types whose sizes are left open.

mod first_order;
mod moves;

use serde::{Deserialize, Serialize};

pub use first_order::FirstOrder;
pub use moves::Move;

use crate::{Assignment, IBig, Sort, Term, Terms, Value, VarId, VarKind};

/// What lowering knows of the open types. The meaning of a system does not depend on it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Family {
    /// The context's parameters that size a type. A counterexample is shown on an instance that gives them.
    pub parameters: Vec<VarId>,
    pub domains: Vec<Domain>,
    pub arrays: Vec<Table>,
}

/// An uninterpreted type, or the type of an index.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Domain {
    /// If the context declares it.
    pub name: Option<String>,
    /// A bound variable with the type's constant bounds.
    pub element: VarId,
    /// What else the type says of `element`.
    pub holds: Term,
    /// For an uninterpreted type, its [`VarKind::Last`].
    pub last: Option<VarId>,
}

/// A variable that is an array.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Table {
    pub var: VarId,
    /// For each of its indices, a place in [`Family::domains`].
    pub domains: Vec<usize>,
    /// The constant bounds of its elements.
    pub low: Option<IBig>,
    pub high: Option<IBig>,
}

impl Family {
    pub fn table(&self, var: VarId) -> Option<&Table> {
        self.arrays.iter().find(|table| table.var == var)
    }

    /// Whether some array has the elements of an uninterpreted type as an index.
    pub fn has_relations(&self) -> bool {
        self.arrays.iter().flat_map(|table| &table.domains).any(|&domain| self.domains[domain].last.is_some())
    }

    /// The place of an uninterpreted sort among the domains.
    pub fn domain_of(&self, terms: &Terms, sort: Sort) -> Option<usize> {
        self.domains.iter().position(|domain| domain.last.is_some() && terms.info(domain.element).sort == sort)
    }
}

impl Domain {
    /// What the type says of `value`, beyond its constant bounds.
    pub fn restricts(&self, terms: &Terms, value: Term) -> Term {
        terms.substitute(self.holds, |var, _| (var == self.element).then_some(value))
    }

    pub fn contains(&self, terms: &Terms, value: Term) -> Term {
        terms.and([terms.within_bounds(self.element, value), self.restricts(terms, value)])
    }
}

impl Terms {
    /// How many elements an uninterpreted sort has in a run with these constants, if the run says.
    pub fn universe(&self, rigid: &Assignment, sort: Sort) -> Option<u32> {
        rigid.iter().find_map(|(&var, value)| match value {
            &Value::Element(own, last) if own == sort && self.info(var).kind == VarKind::Last => Some(last + 1),
            _ => None,
        })
    }

    /// Whether every element in `value` is one of those that the run has.
    pub(crate) fn is_in_universe(&self, rigid: &Assignment, value: &Value) -> bool {
        let is_in = |part: &Value| self.is_in_universe(rigid, part);
        match value {
            &Value::Element(sort, index) => self.universe(rigid, sort).is_none_or(|size| index < size),
            Value::Array { default, entries, .. } => {
                is_in(default) && entries.iter().all(|(index, element)| is_in(index) && is_in(element))
            }
            Value::Data { fields, .. } => fields.iter().all(is_in),
            _ => true,
        }
    }
}
