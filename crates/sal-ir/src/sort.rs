//! The sorts of terms.

use serde::{Deserialize, Serialize};

/// A sort of one [`crate::Terms`] arena.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Sort(pub(crate) u32);

impl Sort {
    pub const BOOL: Sort = Sort(0);
    /// Integers may stand wherever reals may; a solver inserts the coercions.
    pub const INT: Sort = Sort(1);
    pub const REAL: Sort = Sort(2);

    pub fn is_numeric(self) -> bool {
        self == Sort::INT || self == Sort::REAL
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Equal kinds are one sort, so the `name` of a declared type must tell it from every other.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum SortKind {
    Bool,
    Int,
    Real,
    Enum {
        name: String,
        elements: Vec<String>,
    },
    Uninterpreted {
        name: String,
    },
    /// A total function. Functions of several arguments are curried.
    Array {
        index: Sort,
        element: Sort,
    },
    Datatype {
        name: String,
        constructors: Vec<Constructor>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Constructor {
    pub name: String,
    /// Accessors and their sorts; `None` is the datatype itself.
    pub fields: Vec<(String, Option<Sort>)>,
}

impl SortKind {
    /// The other sorts that it is made of.
    pub(crate) fn parts(&self) -> Vec<Sort> {
        match self {
            SortKind::Array { index, element } => vec![*index, *element],
            SortKind::Datatype { constructors, .. } => {
                constructors.iter().flat_map(|constructor| &constructor.fields).filter_map(|field| field.1).collect()
            }
            _ => Vec::new(),
        }
    }
}
