//! One view per node kind, and one enum per class of nodes. [`SyntaxKind`] documents the shapes.

use super::{AstNode, after, before, child, children, second};
use crate::{SyntaxKind, SyntaxNode};

macro_rules! accessor {
    ($name:ident: [$ty:ident]) => {
        pub fn $name(&self) -> impl Iterator<Item = $ty> + use<> {
            children(&self.0)
        }
    };
    ($name:ident: $ty:ident) => {
        accessor!($name: $ty = child());
    };
    ($name:ident: $ty:ident = $find:ident($($token:ident)?)) => {
        pub fn $name(&self) -> Option<$ty> {
            $find(&self.0 $(, SyntaxKind::$token)?)
        }
    };
}

/// `name: T` is the first child of type `T`, `name: [T]` all of them, and `name: T = f(..)` the one that `f` finds.
macro_rules! nodes {
    ($($node:ident { $($name:ident: $ty:tt $(= $find:ident $arguments:tt)?),* })*) => {$(
        #[doc = concat!("A view of [`SyntaxKind::", stringify!($node), "`].")]
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        pub struct $node(pub(super) SyntaxNode);

        impl AstNode for $node {
            fn can_cast(kind: SyntaxKind) -> bool {
                kind == SyntaxKind::$node
            }
            fn cast(node: SyntaxNode) -> Option<Self> {
                Self::can_cast(node.kind()).then_some(Self(node))
            }
            fn syntax(&self) -> &SyntaxNode {
                &self.0
            }
        }

        impl $node {
            $(accessor!($name: $ty $(= $find $arguments)?);)*
        }
    )*};
}

macro_rules! enums {
    ($($(#[$doc:meta])* $name:ident { $($variant:ident($ty:ident)),* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        pub enum $name {
            $($variant($ty)),*
        }

        impl AstNode for $name {
            fn can_cast(kind: SyntaxKind) -> bool {
                $($ty::can_cast(kind))||*
            }
            fn cast(node: SyntaxNode) -> Option<Self> {
                let kind = node.kind();
                $(if $ty::can_cast(kind) {
                    return $ty::cast(node).map(Self::$variant);
                })*
                None
            }
            fn syntax(&self) -> &SyntaxNode {
                match self {
                    $(Self::$variant(it) => it.syntax()),*
                }
            }
        }
    )*};
}

nodes! {
    SourceFile { context: Context }
    Context { name: Name, param_list: ParamList, decls: [Decl] }
    Name {}
    NameRef {}
    ParamList { params: [Param] }
    TypeParam { names: [Name] }
    Binding { names: [Name], ty: Type }
    BindingList { bindings: [Binding] }
    ContextRef { name_ref: NameRef, actual_list: ActualList }
    ActualList { actuals: [Actual] }
    Path { context: ContextRef, name_ref: NameRef }

    TypeDecl { name: Name, def: TypeDef }
    ConstDecl { name: Name, params: BindingList, ty: Type, value: Expr }
    ModuleDecl { name: Name, params: BindingList, body: Module }
    ContextDecl { name: Name, context: ContextRef }
    AssertionDecl {
        name: Name,
        module: Module = before(ImplementsKw),
        property: Expr,
        implements: Module = after(ImplementsKw)
    }
    ImportDecl { context: ContextRef, renames: [ImportRename] }
    ImportRename { source: NameRef, target: Name }

    EnumDef { names: [Name] }
    ScalarsetDef { size: Expr }
    DatatypeDef { constructors: [Constructor] }
    Constructor { name: Name, accessors: BindingList }

    NameType { path: Path }
    RangeType { low: Expr = before(DotDot), high: Expr = after(DotDot) }
    Subtype { binding: Binding, predicate: Expr }
    TupleType { elements: [Type] }
    FunctionType { domain: Type = before(Arrow), codomain: Type = after(Arrow) }
    RecordType { fields: [Binding] }
    ArrayType { index: Type = before(OfKw), element: Type = after(OfKw) }
    StateType { module: Module }

    NameExpr { path: Path }
    NextExpr { name_ref: NameRef }
    NumberExpr {}
    StringExpr {}
    ParenExpr { inner: Expr }
    TupleExpr { elements: [Expr] }
    UnaryExpr { operand: Expr }
    BinaryExpr { lhs: Expr, rhs: Expr = second() }
    CallExpr { callee: Expr, arg_list: ArgList }
    SelectExpr { base: Expr, step: Step }
    UpdateExpr { base: Expr, steps: [Step], value: Expr = second() }
    LambdaExpr { bindings: BindingList, body: Expr }
    QuantifiedExpr { bindings: BindingList, body: Expr }
    LetExpr { bindings: [LetBinding], body: Expr }
    LetBinding { name: Name, ty: Type, value: Expr }
    IfExpr { branches: [IfBranch], otherwise: Expr }
    IfBranch { condition: Expr = before(ThenKw), value: Expr = after(ThenKw) }
    RecordExpr { fields: [RecordField] }
    RecordField { name_ref: NameRef, value: Expr }
    ArrayExpr { binding: Binding, body: Expr }
    SetPredExpr { binding: Binding, predicate: Expr }
    SetListExpr { elements: [Expr] }
    ModulePredExpr { module: Module }
    ArgList { args: [Expr] }
    IndexStep { index: Expr }
    FieldStep { name_ref: NameRef }

    BaseModule { sections: [Section] }
    NameModule { path: Path, arg_list: ArgList }
    ParenModule { inner: Module }
    ComposedModule { lhs: Module, rhs: Module = second() }
    MultiModule { bindings: BindingList, body: Module }
    HideModule { name_refs: [NameRef], body: Module }
    RenameModule { renames: [Rename], body: Module }
    Rename { source: NameRef, target: Lhs }
    WithModule { sections: [VarSection], body: Module }
    ObserveModule { observed: Module = before(WithKw), observer: Module = after(WithKw) }

    VarSection { bindings: [Binding] }
    DefinitionSection { defs: [Def] }
    InitSection { items: [SectionItem] }
    TransitionSection { items: [SectionItem] }
    InvariantSection { formula: Expr }
    InitFormulaSection { formula: Expr }
    SimpleDef { lhs: Lhs, rhs: Expr }
    ForallDef { bindings: BindingList, defs: [Def] }
    Lhs { name_ref: NameRef, steps: [Step] }
    Choice { commands: [Command] }
    GuardedCommand { label: Name, guard: Expr, defs: [Def] }
    MultiCommand { bindings: BindingList, command: Command }
}

enums! {
    /// A declaration of a context.
    Decl {
        Type(TypeDecl), Const(ConstDecl), Module(ModuleDecl), Context(ContextDecl), Assertion(AssertionDecl),
        Import(ImportDecl)
    }
    /// A group of context parameters.
    Param { Type(TypeParam), Value(Binding) }
    /// An actual of a context.
    Actual { Expr(Expr), Type(Type) }
    /// What follows `TYPE =`.
    TypeDef { Alias(Type), Enum(EnumDef), Scalarset(ScalarsetDef), Datatype(DatatypeDef) }
    /// A type.
    Type {
        Name(NameType), Range(RangeType), Subtype(Subtype), Tuple(TupleType), Function(FunctionType),
        Record(RecordType), Array(ArrayType), State(StateType)
    }
    /// An expression.
    Expr {
        Name(NameExpr), Binary(BinaryExpr), Next(NextExpr), Number(NumberExpr), String(StringExpr), Paren(ParenExpr),
        Tuple(TupleExpr), Unary(UnaryExpr), Call(CallExpr), Select(SelectExpr), Update(UpdateExpr),
        Lambda(LambdaExpr), Quantified(QuantifiedExpr), Let(LetExpr), If(IfExpr), Record(RecordExpr),
        Array(ArrayExpr), SetPred(SetPredExpr), SetList(SetListExpr), ModulePred(ModulePredExpr)
    }
    /// One selector. `Args` occurs only in an update.
    Step { Index(IndexStep), Field(FieldStep), Args(ArgList) }
    /// A module expression.
    Module {
        Base(BaseModule), Name(NameModule), Paren(ParenModule), Composed(ComposedModule), Multi(MultiModule),
        Hide(HideModule), Rename(RenameModule), With(WithModule), Observe(ObserveModule)
    }
    /// A section of a base module.
    Section {
        Vars(VarSection), Definition(DefinitionSection), Init(InitSection), Transition(TransitionSection),
        Invariant(InvariantSection), InitFormula(InitFormulaSection)
    }
    /// An entry of `INITIALIZATION` or `TRANSITION`.
    SectionItem { Def(Def), Choice(Choice) }
    /// A definition or an assignment.
    Def { Simple(SimpleDef), Forall(ForallDef) }
    /// An alternative of a choice.
    Command { Guarded(GuardedCommand), Multi(MultiCommand) }
}
