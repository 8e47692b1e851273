//! The keys by which types and values are told apart.

use sal_ir::{IBig, Term, VarId};
use sal_sema::hir::ExprId;
use sal_sema::{Builtin, DeclId};

use crate::value::{Brand, InstanceId, Names};

/// One word of what identifies a type or a value, in prefix order.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Word {
    Term(Term),
    Scalar(sal_ir::Sort, Option<IBig>, Option<IBig>),
    Brand(Brand),
    Product(Names, usize),
    /// A form, and how many parts follow.
    Form(&'static str, usize),
    Builtin(Builtin),
    /// The body of a function. The values that it has captured follow.
    Code(InstanceId, DeclId, ExprId),
    /// The address of something that may read the state. Whoever keeps the words keeps that alive.
    Stateful(usize),
    /// The address of something that reads nothing.
    Address(usize),
}

/// What some words depend on.
#[derive(Default)]
pub(crate) struct Reads {
    /// Sorted, with the bound variables that are free in them.
    pub vars: Vec<VarId>,
    pub sees_state: bool,
}
