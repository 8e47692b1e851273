//! Instantiates contexts and flattens modules into transition systems.
//!
//! It is a partial evaluator: whatever constants settle is computed, and the rest becomes terms. Call it on a thread
//! with [`sal_syntax::STACK_SIZE`].

mod arrays;
mod assertion;
mod assign;
mod base;
mod bounds;
mod branches;
mod budget;
mod builtin;
mod components;
mod datatype;
mod domain;
mod equations;
mod expr;
mod family;
mod folding;
mod frames;
mod function;
mod hazards;
mod instance_names;
mod instances;
mod leaves;
mod lowerer;
mod membership;
mod names;
mod open_module;
mod opening;
mod premises;
mod recursive;
mod rigid;
mod shape;
mod small;
mod source_map;
mod spelling;
mod types;
mod undefined;
mod value;
mod variation;
mod wire;
mod wishes;
mod words;

pub use assertion::{lower_assertions, lower_for_deadlock, lower_for_proof, lower_module};
pub use budget::Budget;
pub use open_module::{Expression, ExpressionError, Layout, OpenModule, Reach, Variable};
use sal_ir::Problem;
use sal_sema::{DeclId, Span};
pub use small::small_instances;
pub use source_map::SourceMap;
pub use variation::{Part, PartKind, parameter_type, parts};
pub use wishes::{PartId, Variation};

#[derive(Debug, Default)]
pub struct Lowering {
    /// One for each module that the assertions are about.
    pub problems: Vec<Lowered>,
    pub refused: Vec<(DeclId, Refusal)>,
}

#[derive(Debug)]
pub struct Lowered {
    /// Every goal is a target.
    pub problem: Problem,
    /// The declaration behind each goal.
    pub assertions: Vec<DeclId>,
    pub source_map: SourceMap,
    pub component_lemmas: Vec<ComponentLemma>,
}

/// An assertion about a component, said of one instance of that in the system. It may be false there.
#[derive(Clone, Debug)]
pub struct ComponentLemma {
    pub declaration: DeclId,
    pub component: String,
    /// The goal is the `G(p)` of an assertion `G(p) => G(q)`, and not its `G(q)`.
    pub is_premise: bool,
    pub goal: sal_ir::Goal,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    pub kind: RefusalKind,
    pub message: String,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RefusalKind {
    /// It uses a declaration that has an error, or the instance is wrong.
    Error,
    /// An index or a divisor is outside the domain, whatever the variables are.
    NoValue,
    NeedsInstance,
    Unsupported,
    /// The budget is spent.
    Timeout,
    Memory,
}

/// One way through a conditional or a guard, in one instance of its text.
#[derive(Clone, Copy, Debug)]
pub struct Branch {
    /// The branch of the conditional, or the condition of the guard.
    pub origin: sal_ir::Origin,
    pub way: Way,
    /// The number of the base module.
    pub base: usize,
    pub site: sal_ir::Site,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    Taken,
    True,
    False,
}
