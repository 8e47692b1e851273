//! What a proof asks of a lowering, and what is noted for it on the way.

use std::ops::Range;
use std::rc::Rc;

use sal_sema::DeclId;

use crate::value::{InstanceId, Scope};

/// What is asked of a lowering beyond its assertions.
#[derive(Clone, Default)]
pub(crate) struct Wishes {
    /// Assertions that may be about components of the module.
    pub lemmas: Vec<DeclId>,
    /// The context's parameters are to be constants. It fails if one may be a size.
    pub takes_values: bool,
    /// Of a family and a generic system, the one that is not given first.
    pub reads_otherwise: bool,
    pub variation: Variation,
}

/// How a model is to differ from its text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Variation {
    #[default]
    AsWritten,
    /// This conjunct of a guard is `TRUE`, or this assignment gives any value of the variable's type.
    Without(PartId),
    /// The context's parameter at this position is a constant without a value, whatever its actual.
    OpenParameter(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PartId(pub(crate) DeclId, pub(crate) sal_sema::hir::Node);

/// An instance of a declared module within the system.
pub(crate) struct Component<'db> {
    pub declaration: (DeclId, InstanceId),
    /// With its actuals.
    pub name: String,
    pub scope: Rc<Scope<'db>>,
    pub bases: Range<usize>,
}
