//! What one lowering has met of types and multi-compositions of open size.

use rustc_hash::FxHashMap;
use sal_ir::{Family, Term, VarId};
use sal_sema::hir::Composition;

#[derive(Default)]
pub(crate) struct Opening {
    /// Whether a multi-composition may have an open size. Such a system has only invariants checked.
    pub is_allowed: bool,
    pub parameters: Vec<VarId>,
    /// Some component runs in step with the others, or is wired to a neighbour.
    pub is_chain: bool,
    pub family: Family,
    /// For the index of each such composition, what its type says beyond its bounds.
    pub ranges: FxHashMap<VarId, Term>,
    /// Those around the module that is being lowered.
    pub enclosing: Vec<(VarId, Composition)>,
    /// While a base module is lowered, the variable that stands for each array element that it writes.
    pub cells: Vec<(VarId, Term)>,
    pub owners: Vec<Owner>,
}

/// A base module's hold on an element of an array.
pub(crate) struct Owner {
    pub array: VarId,
    pub indices: Vec<Term>,
    /// The indices of the open multi-compositions around it.
    pub within: Vec<VarId>,
    /// No other module may write the element.
    pub is_alone: bool,
    /// It takes its steps by itself, and the array stands still in between.
    pub is_framed: bool,
}

impl Opening {
    pub fn has_components(&self) -> bool {
        !self.ranges.is_empty()
    }
}
