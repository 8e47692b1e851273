//! Explicit values, and truth where a value is not known.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::fmt;
use std::rc::Rc;

use dashu_ratio::RBig;
use sal_sema::DeclId;
use sal_sema::hir::{BinderId, ExprId};
use sal_sema::{Builtin, Part};
use smol_str::SmolStr;

/// All the values of a type, in order.
pub type Type = Rc<[Value]>;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value {
    /// What the language leaves open, or a variable that a search has not reached yet.
    Unknown,
    Bool(bool),
    Num(RBig),
    /// Of an enumeration. `of` numbers the declaration and its instance.
    Element {
        of: usize,
        name: SmolStr,
    },
    /// Of a scalar set or a ring set.
    Member {
        is_ring: bool,
        size: usize,
        index: usize,
    },
    Data {
        of: usize,
        constructor: SmolStr,
        fields: Rc<[(SmolStr, Value)]>,
    },
    /// A tuple, a record, or an array with the type of its elements if that is declared.
    Compound(Rc<BTreeMap<Key, Value>>, Aside<Option<Type>>),
    Function(Aside<Rc<Function>>),
}

/// Selects a part of a compound value.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Key {
    Component(u32),
    Field(SmolStr),
    Index(Value),
}

/// What has a value for any argument.
pub enum Function {
    Closure {
        binders: Vec<BinderId>,
        body: ExprId,
        scope: Scope,
    },
    Updated {
        base: Value,
        index: Value,
        value: Value,
    },
    OneOf(Vec<Value>),
    Builtin(Builtin),
    /// The naturals from the first bound up to the second, both included.
    Naturals(RBig, Option<RBig>),
    /// A constructor, a recognizer or an accessor.
    OfDatatype(Scope, Part),
}

/// A part of a variable of the whole module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub var: usize,
    pub path: Vec<Key>,
}

/// What the names in a declaration stand for.
#[derive(Clone)]
pub struct Scope {
    pub instance: usize,
    pub decl: DeclId,
    pub locals: Vec<(BinderId, Value)>,
    pub places: Rc<BTreeMap<SmolStr, Place>>,
    /// The values of the variables now and in the next state.
    pub states: [Rc<[Value]>; 2],
}

/// A field that plays no part in comparisons.
#[derive(Clone)]
pub struct Aside<T>(pub T);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Truth {
    No,
    Maybe,
    Yes,
}

impl Truth {
    pub fn all(truths: impl IntoIterator<Item = Truth>) -> Truth {
        let mut result = Truth::Yes;
        for truth in truths {
            if truth == Truth::No {
                return truth;
            }
            result = result.min(truth);
        }
        result
    }

    pub fn any(truths: impl IntoIterator<Item = Truth>) -> Truth {
        !Truth::all(truths.into_iter().map(|truth| !truth))
    }

    pub fn and(self, other: impl FnOnce() -> Truth) -> Truth {
        if self == Truth::No { self } else { self.min(other()) }
    }
}

impl std::ops::Not for Truth {
    type Output = Truth;
    fn not(self) -> Truth {
        match self {
            Truth::No => Truth::Yes,
            Truth::Maybe => Truth::Maybe,
            Truth::Yes => Truth::No,
        }
    }
}

impl From<bool> for Truth {
    fn from(holds: bool) -> Truth {
        if holds { Truth::Yes } else { Truth::No }
    }
}

impl From<Truth> for Value {
    fn from(truth: Truth) -> Value {
        if truth == Truth::Maybe { Value::Unknown } else { Value::Bool(truth == Truth::Yes) }
    }
}

impl Value {
    pub fn int(number: i64) -> Value {
        Value::Num(number.into())
    }

    pub fn compound(parts: impl IntoIterator<Item = (Key, Value)>) -> Value {
        Value::Compound(Rc::new(parts.into_iter().collect()), Aside(None))
    }

    /// One item stands for itself.
    pub fn tuple(mut items: Vec<Value>) -> Value {
        if items.len() == 1 { items.remove(0) } else { Value::compound((1..).map(Key::Component).zip(items)) }
    }

    /// The inverse of [`Value::tuple`].
    pub fn items(&self, count: usize) -> Vec<Value> {
        match self {
            _ if count == 1 => vec![self.clone()],
            Value::Compound(parts, _) => parts.values().cloned().collect(),
            _ => vec![Value::Unknown; count],
        }
    }

    pub fn truth(&self) -> Truth {
        match self {
            Value::Bool(holds) => Truth::from(*holds),
            Value::Unknown => Truth::Maybe,
            _ => panic!("{self} is no Boolean"),
        }
    }

    pub fn is_known(&self) -> bool {
        match self {
            Value::Unknown => false,
            Value::Data { fields, .. } => fields.iter().all(|(_, field)| field.is_known()),
            Value::Compound(parts, _) => parts.values().all(Value::is_known),
            _ => true,
        }
    }

    /// The part at `path`, unless an index lies outside its domain.
    pub fn at(&self, path: &[Key]) -> Option<&Value> {
        match (self, path) {
            (_, []) | (Value::Unknown, _) => Some(self),
            (_, [Key::Index(index), ..]) if !index.is_known() => Some(&Value::Unknown),
            (Value::Compound(parts, _), [key, rest @ ..]) => parts.get(key)?.at(rest),
            _ => panic!("{self} has no parts"),
        }
    }
}

/// Every way to take one value from each type.
pub fn choices(types: &[Type]) -> Vec<Vec<Value>> {
    let mut all = vec![Vec::new()];
    for ty in types {
        let mut longer = Vec::new();
        for start in &all {
            for value in ty.iter() {
                longer.push([start.as_slice(), std::slice::from_ref(value)].concat());
            }
        }
        assert!(longer.len() <= 100_000, "a type is too large");
        all = longer;
    }
    all
}

pub fn compound_type(parts: impl IntoIterator<Item = (Key, Type)>, element: Option<Type>) -> Type {
    let (keys, types): (Vec<Key>, Vec<Type>) = parts.into_iter().collect::<BTreeMap<_, _>>().into_iter().unzip();
    let value = |items| Value::Compound(Rc::new(keys.iter().cloned().zip(items).collect()), Aside(element.clone()));
    choices(&types).into_iter().map(value).collect()
}

pub fn array_type(domain: &Type, element: Type) -> Type {
    compound_type(domain.iter().map(|index| (Key::Index(index.clone()), element.clone())), Some(element.clone()))
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let list = |items: Vec<String>| items.join(", ");
        match self {
            Value::Unknown => write!(out, "?"),
            Value::Bool(holds) => write!(out, "{}", if *holds { "TRUE" } else { "FALSE" }),
            Value::Num(number) => write!(out, "{number}"),
            Value::Element { name, .. } => write!(out, "{name}"),
            Value::Member { index, .. } => write!(out, "{index}"),
            Value::Data { constructor, fields, .. } if fields.is_empty() => write!(out, "{constructor}"),
            Value::Data { constructor, fields, .. } => {
                write!(out, "{constructor}({})", list(fields.iter().map(|(_, field)| field.to_string()).collect()))
            }
            Value::Compound(parts, _) => write!(out, "({})", list(parts.values().map(Value::to_string).collect())),
            Value::Function(_) => write!(out, "a function"),
        }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Key::Component(position) => write!(out, ".{position}"),
            Key::Field(name) => write!(out, ".{name}"),
            Key::Index(index) => write!(out, "[{index}]"),
        }
    }
}

impl<T> fmt::Debug for Aside<T> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "_")
    }
}

impl<T> PartialEq for Aside<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl<T> Eq for Aside<T> {}

impl<T> PartialOrd for Aside<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> Ord for Aside<T> {
    fn cmp(&self, _: &Self) -> Ordering {
        Ordering::Equal
    }
}
