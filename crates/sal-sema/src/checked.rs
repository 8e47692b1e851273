//! What checking a declaration finds out.

use crate::diagnostic::Finding;
use crate::hir::{BinderId, ContextRefId, ExprId, ModuleId, NameId, TypeId};
use crate::ty::Ty;
use crate::{Builtin, BuiltinType, DeclId, File, Interface, Origin, Signature, StateVar, Symbol};
use std::sync::Arc;

/// What an occurrence of a name means. A name that is being declared means what it declares.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Res {
    /// A bound variable, a parameter of a function or module, or the index of a multi-composition or multi-command.
    Local(BinderId),
    /// A state variable of the enclosing base module, or of the module that the assertion, RENAME or hiding is about.
    /// Modules connect variables by name. Also the new variable that a RENAME introduces.
    StateVar(StateVarId),
    /// A variable of an enclosing `WITH`, as the target of a RENAME or in an expression.
    WithVar(StateVarId),
    /// HybridSAL's `xdot`, where `x` is the given variable of the enclosing base module.
    Derivative(StateVarId),
    /// Something that a context declares, and the instance of that context.
    Symbol(Symbol, Instance),
    /// A parameter of this context, by position.
    Param(u32),
    Builtin(Builtin),
    BuiltinType(BuiltinType),
    /// The context in a file. (An alias is a `Symbol`.)
    Context(File),
    /// A record field, with the name that declares it.
    Field(Origin),
    /// An unknown name, or one that means nothing, such as a label.
    #[default]
    None,
}

/// Which instance of its context a [`Symbol`] is taken from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Instance {
    /// The one that the name occurs in.
    Current,
    /// The one with the actuals of this reference in the body of this declaration, with aliases of aliases followed.
    /// The declaration is an import or alias of the current context, or else the one that the name occurs in, and
    /// then the actuals may use its binders.
    Ref(DeclId, ContextRefId),
}

/// An index into [`Checked::state_var`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StateVarId(pub(crate) u32);

/// The meaning of each name and the type of each expression of one declaration.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Checked {
    pub(crate) signature: Signature,
    pub(crate) resolutions: Vec<Res>,
    pub(crate) expr_types: Vec<Option<Ty>>,
    pub(crate) types: Vec<Option<Ty>>,
    pub(crate) interfaces: Vec<Option<Arc<Interface>>>,
    pub(crate) state_vars: Vec<StateVar>,
    pub(crate) uses: Vec<DeclId>,
    pub(crate) field_links: Vec<[Origin; 2]>,
    pub(crate) findings: Vec<Finding>,
    pub(crate) has_error: bool,
}

impl Checked {
    pub fn res(&self, name: NameId) -> Res {
        self.resolutions.get(name.index()).copied().unwrap_or_default()
    }

    /// The type of an expression, unless an error hides it.
    pub fn type_of(&self, expr: ExprId) -> Option<&Ty> {
        self.expr_types.get(expr.index())?.as_ref().filter(|ty| !ty.is_error())
    }

    /// What a written type denotes. The type of a binder is `ty(body[binder].ty)`.
    pub fn ty(&self, ty: TypeId) -> Option<&Ty> {
        self.types.get(ty.index())?.as_ref().filter(|ty| !ty.is_error())
    }

    /// The variables of a module expression. A composition that is the left operand of another has none recorded.
    pub fn interface(&self, module: ModuleId) -> Option<&Interface> {
        self.interfaces.get(module.index())?.as_deref()
    }

    pub fn state_var(&self, var: StateVarId) -> &StateVar {
        &self.state_vars[var.0 as usize]
    }

    /// What other declarations see of this one.
    pub fn signature(&self) -> &Signature {
        &self.signature
    }

    /// The other declarations that this one depends on directly.
    pub fn uses(&self) -> &[DeclId] {
        &self.uses
    }

    /// Fields of record types that are written apart, but that this declaration needs to be equal.
    pub fn field_links(&self) -> &[[Origin; 2]] {
        &self.field_links
    }

    pub fn has_error(&self) -> bool {
        self.has_error
    }
}
