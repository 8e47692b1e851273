//! Concrete values.

mod algebraic;

use serde::{Deserialize, Serialize};

use crate::{IBig, Rational, Sort, SortKind, Term, Terms, VarId};
pub use algebraic::Algebraic;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Value {
    Bool(bool),
    Num(Rational),
    /// An irrational number.
    Algebraic(Box<Algebraic>),
    Enum(Sort, u32),
    /// An element of an uninterpreted sort; different numbers are different elements.
    Element(Sort, u32),
    /// Build it with [`Value::array`], which keeps `entries` sorted and free of the default.
    Array {
        sort: Sort,
        default: Box<Value>,
        entries: Vec<(Value, Value)>,
    },
    Data {
        sort: Sort,
        constructor: u32,
        fields: Vec<Value>,
    },
}

impl Value {
    pub fn int(value: i64) -> Value {
        Value::Num(value.into())
    }

    /// Of two entries for one index, the later counts.
    pub fn array(sort: Sort, default: Value, entries: impl IntoIterator<Item = (Value, Value)>) -> Value {
        let mut latest = std::collections::BTreeMap::new();
        for (index, value) in entries {
            latest.insert(index, value);
        }
        let entries = latest.into_iter().filter(|(_, value)| *value != default).collect();
        Value::Array { sort, default: Box::new(default), entries }
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let Value::Bool(value) = self { Some(*value) } else { None }
    }

    pub fn as_num(&self) -> Option<&Rational> {
        if let Value::Num(value) = self { Some(value) } else { None }
    }

    /// Whether it holds no irrational number, so that it equals only what is written the same way.
    pub fn is_rational(&self) -> bool {
        match self {
            Value::Algebraic(_) => false,
            Value::Array { default, entries, .. } => {
                default.is_rational() && entries.iter().all(|(index, value)| index.is_rational() && value.is_rational())
            }
            Value::Data { fields, .. } => fields.iter().all(Value::is_rational),
            _ => true,
        }
    }

    /// Whether it is a value of `sort`.
    pub fn has_sort(&self, terms: &Terms, expected: Sort) -> bool {
        match (self, terms.sort_kind(expected)) {
            (Value::Bool(_), SortKind::Bool) | (Value::Num(_) | Value::Algebraic(_), SortKind::Real) => true,
            (Value::Num(value), SortKind::Int) => value.is_int(),
            (Value::Enum(sort, index), SortKind::Enum { elements, .. }) => {
                *sort == expected && (*index as usize) < elements.len()
            }
            (Value::Element(sort, _), SortKind::Uninterpreted { .. }) => *sort == expected,
            (Value::Array { sort, default, entries }, &SortKind::Array { index, element }) => {
                let fits = |(at, value): &(Value, Value)| at.has_sort(terms, index) && value.has_sort(terms, element);
                let is_normal =
                    entries.is_sorted_by(|one, other| one.0 < other.0) && entries.iter().all(|it| it.1 != **default);
                *sort == expected && default.has_sort(terms, element) && entries.iter().all(fits) && is_normal
            }
            (Value::Data { sort, constructor, fields }, SortKind::Datatype { constructors, .. }) => {
                let fit = |wanted: &[(String, Option<Sort>)]| {
                    wanted.len() == fields.len()
                        && fields
                            .iter()
                            .zip(wanted)
                            .all(|(value, field)| value.has_sort(terms, field.1.unwrap_or(expected)))
                };
                *sort == expected && constructors.get(*constructor as usize).is_some_and(|it| fit(&it.fields))
            }
            _ => false,
        }
    }
}

impl Terms {
    /// The value at `index`, counting from 0, of a variable that has a [`Terms::domain_size`].
    pub fn domain_value(&self, var: VarId, index: u64) -> Value {
        let var = self.info(var);
        match &var.low {
            Some(low) => Value::Num((low + IBig::from(index)).into()),
            None if var.sort == Sort::BOOL => Value::Bool(index == 1),
            None => Value::Enum(var.sort, index as u32),
        }
    }

    /// Some value of `sort`.
    pub fn any_value(&self, sort: Sort) -> Option<Value> {
        Some(match self.sort_kind(sort) {
            SortKind::Bool => Value::Bool(false),
            SortKind::Int | SortKind::Real => Value::int(0),
            SortKind::Enum { .. } => Value::Enum(sort, 0),
            SortKind::Uninterpreted { .. } => Value::Element(sort, 0),
            &SortKind::Array { element, .. } => Value::array(sort, self.any_value(element)?, []),
            SortKind::Datatype { constructors, .. } => constructors.iter().zip(0..).find_map(|(it, constructor)| {
                let fields = it.fields.iter().map(|field| self.any_value(field.1?)).collect::<Option<_>>()?;
                Some(Value::Data { sort, constructor, fields })
            })?,
        })
    }

    /// The term for a value. Irrational numbers and elements of uninterpreted sorts have none.
    pub fn value(&self, value: &Value) -> Option<Term> {
        Some(match value {
            Value::Bool(value) => self.bool(*value),
            Value::Num(value) => self.num(value.clone()),
            Value::Enum(sort, index) => self.element(*sort, *index),
            Value::Element(..) | Value::Algebraic(_) => return None,
            Value::Array { sort, default, entries } => {
                let mut array = self.const_array(*sort, self.value(default)?);
                for (index, value) in entries {
                    array = self.store(array, self.value(index)?, self.value(value)?);
                }
                array
            }
            Value::Data { sort, constructor, fields } => {
                let fields: Option<Vec<Term>> = fields.iter().map(|field| self.value(field)).collect();
                self.construct(*sort, *constructor, &fields?)
            }
        })
    }
}
