//! What the scalar form loses of the model's own words, and the way back to them. It has no bearing on any verdict.

mod cells;
mod lemma;
mod literal;

use serde::{Deserialize, Serialize};

use crate::{Sort, Value, VarId};

pub use lemma::Written;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Spelling {
    pub compounds: Vec<Compound>,
    /// For a leaf, or the first of a compound, whose own name does not say whose it is: `left.warm` for `warm.1`.
    pub labels: Vec<(VarId, String)>,
    /// The sorts of other contexts whose names need a prefix, such as `lib{N}!`, or for which none is known.
    pub qualifiers: Vec<(Sort, Option<String>)>,
    /// The variables whose names mean nothing in an assertion, or that may not be compared with a literal.
    pub unwritable: Vec<VarId>,
    /// For each base module, the declared modules around it, outermost first, and then its own name.
    pub paths: Vec<Vec<String>>,
}

/// A value of a datatype, or an infinite array of such, which is shown as one literal.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Compound {
    pub name: String,
    pub leaves: Vec<VarId>,
    pub layout: Layout,
}

/// How consecutive leaves make a value.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Layout {
    Leaf,
    Tuple(Vec<Layout>),
    Record(Vec<(String, Layout)>),
    /// The type of the indices, and an element for each of them.
    Table(String, Vec<(String, Layout)>),
    /// Each leaf of the element is an array.
    Arrays(Box<Layout>),
    /// A tag, and then the fields of every constructor. With each leaf's value under the other constructors, if known.
    Tagged(Vec<Vec<Layout>>, Vec<Option<Value>>),
    /// One leaf, with the fields of its constructor inside. `None` is the datatype itself.
    Recursive(Vec<Vec<Option<Layout>>>),
}

impl Layout {
    pub fn leaves(&self) -> usize {
        match self {
            Layout::Leaf | Layout::Recursive(_) => 1,
            Layout::Tuple(parts) => parts.iter().map(Layout::leaves).sum(),
            Layout::Record(parts) | Layout::Table(_, parts) => parts.iter().map(|(_, part)| part.leaves()).sum(),
            Layout::Arrays(element) => element.leaves(),
            Layout::Tagged(constructors, _) => 1 + constructors.iter().flatten().map(Layout::leaves).sum::<usize>(),
        }
    }
}
