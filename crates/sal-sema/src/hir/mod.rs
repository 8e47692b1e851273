//! One declaration as plain data without positions. [`Ranges`] leads back to the text.
//!
//! Parentheses are gone, `ELSIF` is a list of branches, and `x, y: T` is two binders that share a type. What a name
//! means is in [`Checked`](crate::Checked). The `Missing` variants stand in for what a syntax error left out.

mod build;
mod build_modules;
mod store;

pub(crate) use build::{MAX_DIGITS, build};
pub use sal_syntax::ast::{BinaryOp, Composition, UnaryOp, VarClass};
pub(crate) use store::RelativeRanges;
pub use store::{BinderId, Body, CommandId, ContextRefId, DefId, ExprId, ModuleId, NameId, Node, Ranges, TypeId};

use dashu_ratio::RBig;
use smol_str::SmolStr;

/// The root of a [`Body`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Decl {
    /// The context's own name and parameters, in the order in which actuals are given.
    Header {
        params: Vec<ContextParam>,
    },
    Type(TypeDef),
    /// With `params` it is a function and `ty` is its result. Without `value` it is uninterpreted.
    Const {
        params: Vec<BinderId>,
        ty: TypeId,
        value: Option<ExprId>,
    },
    Module {
        params: Vec<BinderId>,
        body: ModuleId,
    },
    /// `k: CONTEXT = c{..}`
    Alias(ContextRefId),
    /// `IMPORTING c{..} WITH a TO b`
    Import {
        context: ContextRefId,
        renames: Vec<(NameId, NameId)>,
    },
    Assertion {
        module: ModuleId,
        claim: Claim,
    },
    #[default]
    Missing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ContextParam {
    Type(NameId),
    Value(BinderId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Claim {
    /// `|- p`
    Property(ExprId),
    Implements(ModuleId),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TypeDef {
    Uninterpreted,
    Alias(TypeId),
    Enum(Vec<NameId>),
    Scalarset { is_ring: bool, size: ExprId },
    Datatype(Vec<Constructor>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Constructor {
    pub name: NameId,
    pub accessors: Vec<BinderId>,
}

/// `name: ty`: a bound variable, parameter, state variable, record field or accessor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Binder {
    pub name: NameId,
    pub ty: TypeId,
}

/// `name` or `context!name`. Its meaning is that of `name`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Path {
    pub context: Option<ContextRefId>,
    pub name: NameId,
}

/// `name{actuals}`
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ContextRef {
    pub name: NameId,
    pub actuals: Vec<Actual>,
}

/// An actual of a context. A name or `{x: T | p}` has both readings: take the one that the parameter calls for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Actual {
    pub expr: Option<ExprId>,
    pub ty: Option<TypeId>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    Name(Path),
    Range {
        low: ExprId,
        high: ExprId,
    },
    Subtype {
        binder: BinderId,
        predicate: ExprId,
    },
    /// Two or more elements.
    Tuple(Vec<TypeId>),
    Function {
        domain: TypeId,
        codomain: TypeId,
    },
    Array {
        index: TypeId,
        element: TypeId,
    },
    /// The fields, as written.
    Record(Vec<BinderId>),
    /// `STATE_TYPE(m)`
    State(ModuleId),
    Missing,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expr {
    Name(Path),
    /// `x'`
    Next(NameId),
    /// `is_decimal` if it was written with a point.
    Number {
        value: RBig,
        is_decimal: bool,
    },
    /// As written, with its quotes.
    String(SmolStr),
    /// Two or more elements.
    Tuple(Vec<ExprId>),
    Unary {
        op: UnaryOp,
        operand: ExprId,
    },
    Binary {
        op: BinaryOp,
        lhs: ExprId,
        rhs: ExprId,
    },
    /// `f(a, b)`. Several arguments are one tuple, so `f((a, b))` and `f(pair)` mean the same.
    Call {
        callee: ExprId,
        args: Vec<ExprId>,
    },
    Select {
        base: ExprId,
        step: Step,
    },
    Update {
        base: ExprId,
        steps: Vec<Step>,
        value: ExprId,
    },
    Lambda {
        binders: Vec<BinderId>,
        body: ExprId,
    },
    Quantified {
        is_forall: bool,
        binders: Vec<BinderId>,
        body: ExprId,
    },
    /// The values see only the outer scope.
    Let {
        bindings: Vec<(BinderId, ExprId)>,
        body: ExprId,
    },
    /// Each branch is a condition and a value.
    If {
        branches: Vec<(ExprId, ExprId)>,
        otherwise: ExprId,
    },
    Record(Vec<(NameId, ExprId)>),
    /// `[[i: T] e]`
    Array {
        binder: BinderId,
        body: ExprId,
    },
    /// `{x: T | p}`
    SetPred {
        binder: BinderId,
        predicate: ExprId,
    },
    SetList(Vec<ExprId>),
    /// `INIT_PRED(m)` or `TRANS_PRED(m)`
    ModulePred {
        is_init: bool,
        module: ModuleId,
    },
    Missing,
}

/// One selector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// `[e]`, and in an update also `(e)` and `(a, b)`, whose index is a tuple.
    Index(ExprId),
    Field(NameId),
    /// `.n`, as written: the first component is 1.
    Component(u32),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Module {
    Base(Box<BaseModule>),
    Name {
        path: Path,
        args: Vec<ExprId>,
    },
    Composed {
        composition: Composition,
        lhs: ModuleId,
        rhs: ModuleId,
    },
    Multi {
        composition: Composition,
        binder: BinderId,
        body: ModuleId,
    },
    /// `LOCAL v IN m` or `OUTPUT v IN m`
    Hide {
        class: VarClass,
        names: Vec<NameId>,
        body: ModuleId,
    },
    Rename {
        renames: Vec<Rename>,
        body: ModuleId,
    },
    With {
        vars: Vec<VarDecl>,
        body: ModuleId,
    },
    Observe {
        observed: ModuleId,
        observer: ModuleId,
    },
    Missing,
}

/// `source TO target`. The target's name is a [`Res::WithVar`](crate::Res::WithVar) or else a new variable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rename {
    pub source: NameId,
    pub target: Lhs,
}

/// In HybridSAL a declared `xdot` is no state variable: its name is a [`Res::Derivative`](crate::Res::Derivative).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VarDecl {
    pub class: VarClass,
    pub binder: BinderId,
}

/// `BEGIN .. END`, with repeated sections joined.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BaseModule {
    pub vars: Vec<VarDecl>,
    pub definitions: Vec<DefId>,
    pub initialization: Option<Section>,
    pub transition: Option<Section>,
    /// HybridSAL's `INVARIANT`. More than one is an error.
    pub invariants: Vec<ExprId>,
    /// HybridSAL's `INITFORMULA`. More than one is an error.
    pub init_formulas: Vec<ExprId>,
}

/// The plain definitions of a section, and the commands of all its bracketed blocks, which form one choice.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Section {
    pub defs: Vec<DefId>,
    pub commands: Vec<CommandId>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Def {
    /// `lhs = rhs`, or `lhs IN rhs`
    Simple {
        lhs: Lhs,
        is_in: bool,
        rhs: ExprId,
    },
    Forall {
        binders: Vec<BinderId>,
        defs: Vec<DefId>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lhs {
    pub name: NameId,
    pub is_primed: bool,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Command {
    /// `ELSE` has no guard.
    Guarded {
        label: Option<NameId>,
        guard: Option<ExprId>,
        defs: Vec<DefId>,
    },
    Multi {
        binders: Vec<BinderId>,
        command: CommandId,
    },
}

impl Step {
    pub(crate) fn index(self) -> Option<ExprId> {
        match self {
            Step::Index(index) => Some(index),
            _ => None,
        }
    }
}

impl Expr {
    /// Visits the operands, but not the expressions inside types, actuals and modules.
    pub fn for_each_operand(&self, mut visit: impl FnMut(ExprId)) {
        match self {
            Expr::Tuple(items) | Expr::SetList(items) => items.iter().copied().for_each(visit),
            Expr::Binary { lhs, rhs, .. } => [*lhs, *rhs].into_iter().for_each(visit),
            Expr::Call { callee, args } => [callee].into_iter().chain(args).copied().for_each(visit),
            Expr::Select { base, step } => [*base].into_iter().chain(step.index()).for_each(visit),
            Expr::Update { base, steps, value } => {
                [*base].into_iter().chain(steps.iter().filter_map(|it| it.index())).chain([*value]).for_each(visit);
            }
            Expr::Unary { operand: body, .. }
            | Expr::Lambda { body, .. }
            | Expr::Quantified { body, .. }
            | Expr::Array { body, .. }
            | Expr::SetPred { predicate: body, .. } => visit(*body),
            Expr::Let { bindings, body } => bindings.iter().map(|it| it.1).chain([*body]).for_each(visit),
            Expr::If { branches, otherwise } => {
                branches.iter().flat_map(|it| [it.0, it.1]).chain([*otherwise]).for_each(visit);
            }
            Expr::Record(fields) => fields.iter().map(|it| it.1).for_each(visit),
            Expr::Name(_)
            | Expr::Next(_)
            | Expr::Number { .. }
            | Expr::String(_)
            | Expr::ModulePred { .. }
            | Expr::Missing => {}
        }
    }
}
