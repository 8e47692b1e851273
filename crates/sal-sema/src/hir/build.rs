//! From the tree of a declaration to its [`Body`]: declarations, types and expressions.

use super::store::Id;
use super::*;
use dashu_int::UBig;
use sal_syntax::ast::{self, AstNode};
use sal_syntax::{SyntaxNode, TextRange};

/// Builds the body of a declaration, or of a context node that has been cut down to its header.
pub(crate) fn build(root: &SyntaxNode, has_syntax_error: bool) -> (Body, RelativeRanges) {
    let mut builder = Builder::default();
    builder.ranges.decl = root.text_range();
    builder.body.has_syntax_error = has_syntax_error;
    if let Some(decl) = ast::Decl::cast(root.clone()) {
        builder.body.name = decl.name().map(|name| builder.name(Some(name)));
        builder.body.decl = builder.decl(&decl);
    } else if let Some(context) = ast::Context::cast(root.clone()) {
        builder.body.name = context.name().map(|name| builder.name(Some(name)));
        builder.body.decl = builder.header(&context);
    }
    builder.ranges.shrink_to_fit(&mut builder.body);
    (builder.body, builder.ranges)
}

#[derive(Default)]
pub(super) struct Builder {
    body: Body,
    ranges: RelativeRanges,
    /// The range of the latest node.
    latest: TextRange,
}

impl Builder {
    pub fn push<I: Id>(&mut self, value: I::Value, range: TextRange) -> I {
        self.latest = range;
        I::push(&mut self.body, &mut self.ranges, value, range)
    }

    pub fn missing<I: Id>(&mut self, value: I::Value) -> I {
        self.body.has_syntax_error = true;
        self.push(value, TextRange::empty(self.latest.end()))
    }

    pub fn name(&mut self, name: Option<ast::Name>) -> NameId {
        match name {
            Some(name) => self.push(SmolStr::new(name.text()), name.range()),
            None => self.missing(SmolStr::default()),
        }
    }

    pub fn name_ref(&mut self, name: Option<ast::NameRef>) -> NameId {
        match name {
            Some(name) => self.push(SmolStr::new(name.text()), name.range()),
            None => self.missing(SmolStr::default()),
        }
    }

    fn header(&mut self, context: &ast::Context) -> Decl {
        let mut params = Vec::new();
        for param in context.param_list().iter().flat_map(|it| it.params()) {
            match param {
                ast::Param::Type(it) => params.extend(it.names().map(|it| ContextParam::Type(self.name(Some(it))))),
                ast::Param::Value(it) => params.extend(self.bindings([it]).into_iter().map(ContextParam::Value)),
            }
        }
        Decl::Header { params }
    }

    fn decl(&mut self, decl: &ast::Decl) -> Decl {
        match decl {
            ast::Decl::Type(it) if it.is_defined() => Decl::Type(self.type_def(it.def())),
            ast::Decl::Type(_) => Decl::Type(TypeDef::Uninterpreted),
            ast::Decl::Const(it) => Decl::Const {
                params: self.binders(it.params()),
                ty: self.ty(it.ty()),
                value: it.is_defined().then(|| self.expr(it.value())),
            },
            ast::Decl::Module(it) => Decl::Module { params: self.binders(it.params()), body: self.module(it.body()) },
            ast::Decl::Context(it) => Decl::Alias(self.context_ref(it.context())),
            ast::Decl::Import(it) => Decl::Import {
                context: self.context_ref(it.context()),
                renames: it.renames().map(|it| (self.name_ref(it.source()), self.name(it.target()))).collect(),
            },
            ast::Decl::Assertion(it) => Decl::Assertion {
                module: self.module(it.module()),
                claim: match it.implements() {
                    Some(module) => Claim::Implements(self.module(Some(module))),
                    None => Claim::Property(self.expr(it.property())),
                },
            },
        }
    }

    fn type_def(&mut self, def: Option<ast::TypeDef>) -> TypeDef {
        match def {
            None => TypeDef::Alias(self.ty(None)),
            Some(ast::TypeDef::Alias(it)) => TypeDef::Alias(self.ty(Some(it))),
            Some(ast::TypeDef::Enum(it)) => TypeDef::Enum(it.names().map(|it| self.name(Some(it))).collect()),
            Some(ast::TypeDef::Scalarset(it)) => {
                TypeDef::Scalarset { is_ring: it.is_ring(), size: self.expr(it.size()) }
            }
            Some(ast::TypeDef::Datatype(it)) => {
                let constructor = |it: ast::Constructor| Constructor {
                    name: self.name(it.name()),
                    accessors: self.binders(it.accessors()),
                };
                TypeDef::Datatype(it.constructors().map(constructor).collect())
            }
        }
    }

    pub fn bindings(&mut self, bindings: impl IntoIterator<Item = ast::Binding>) -> Vec<BinderId> {
        let mut binders = Vec::new();
        for binding in bindings {
            let ty = self.ty(binding.ty());
            binders.extend(binding.names().map(|name| self.binder(Some(name), ty)));
        }
        binders
    }

    pub fn binders(&mut self, list: Option<ast::BindingList>) -> Vec<BinderId> {
        self.bindings(list.iter().flat_map(|it| it.bindings()))
    }

    fn binder(&mut self, name: Option<ast::Name>, ty: TypeId) -> BinderId {
        let name = self.name(name);
        self.push(Binder { name, ty }, self.latest)
    }

    pub fn sole_binder(&mut self, binding: Option<ast::Binding>) -> BinderId {
        let ty = self.ty(binding.as_ref().and_then(|it| it.ty()));
        self.binder(binding.and_then(|it| it.names().next()), ty)
    }

    pub fn path(&mut self, path: Option<ast::Path>) -> Path {
        let context = path.as_ref().and_then(|it| it.context()).map(|it| self.context_ref(Some(it)));
        Path { context, name: self.name_ref(path.and_then(|it| it.name_ref())) }
    }

    fn context_ref(&mut self, context: Option<ast::ContextRef>) -> ContextRefId {
        let name = self.name_ref(context.as_ref().and_then(|it| it.name_ref()));
        let Some(context) = context else { return self.missing(ContextRef { name, actuals: Vec::new() }) };
        let actuals = context.actual_list().iter().flat_map(|it| it.actuals()).map(|it| self.actual(it)).collect();
        self.push(ContextRef { name, actuals }, context.range())
    }

    fn actual(&mut self, actual: ast::Actual) -> Actual {
        let range = actual.range();
        match actual {
            ast::Actual::Type(ty) => Actual { expr: None, ty: Some(self.ty(Some(ty))) },
            ast::Actual::Expr(expr) => {
                let expr = self.expr(Some(expr));
                let ty = match self.body[expr] {
                    Expr::Name(path) => Some(Type::Name(path)),
                    Expr::SetPred { binder, predicate } => Some(Type::Subtype { binder, predicate }),
                    _ => None,
                };
                Actual { expr: Some(expr), ty: ty.map(|ty| self.push(ty, range)) }
            }
        }
    }

    fn ty(&mut self, ty: Option<ast::Type>) -> TypeId {
        let Some(ty) = ty else { return self.missing(Type::Missing) };
        let value = match &ty {
            ast::Type::Name(it) => Type::Name(self.path(it.path())),
            ast::Type::Range(it) => Type::Range { low: self.expr(it.low()), high: self.expr(it.high()) },
            ast::Type::Subtype(it) => {
                Type::Subtype { binder: self.sole_binder(it.binding()), predicate: self.expr(it.predicate()) }
            }
            ast::Type::Tuple(it) if it.elements().nth(1).is_none() => return self.ty(it.elements().next()),
            ast::Type::Tuple(it) => Type::Tuple(it.elements().map(|it| self.ty(Some(it))).collect()),
            ast::Type::Function(it) => {
                Type::Function { domain: self.ty(it.domain()), codomain: self.ty(it.codomain()) }
            }
            ast::Type::Record(it) => Type::Record(self.bindings(it.fields())),
            ast::Type::Array(it) => Type::Array { index: self.ty(it.index()), element: self.ty(it.element()) },
            ast::Type::State(it) => Type::State(self.module(it.module())),
        };
        self.push(value, ty.range())
    }

    pub fn exprs(&mut self, exprs: impl Iterator<Item = ast::Expr>) -> Vec<ExprId> {
        exprs.map(|it| self.expr(Some(it))).collect()
    }

    pub fn expr(&mut self, expr: Option<ast::Expr>) -> ExprId {
        let Some(expr) = expr else { return self.missing(Expr::Missing) };
        let value = match &expr {
            ast::Expr::Paren(it) => return self.expr(it.inner()),
            ast::Expr::Name(it) => Expr::Name(self.path(it.path())),
            ast::Expr::Next(it) => Expr::Next(self.name_ref(it.name_ref())),
            ast::Expr::Number(it) => number(it).unwrap_or(Expr::Missing),
            ast::Expr::String(it) => Expr::String(it.text().into()),
            ast::Expr::Tuple(it) => Expr::Tuple(self.exprs(it.elements())),
            ast::Expr::Unary(it) => Expr::Unary { op: it.op(), operand: self.expr(it.operand()) },
            ast::Expr::Binary(it) => Expr::Binary { op: it.op(), lhs: self.expr(it.lhs()), rhs: self.expr(it.rhs()) },
            ast::Expr::Call(it) => Expr::Call {
                callee: self.expr(it.callee()),
                args: self.exprs(it.arg_list().iter().flat_map(|it| it.args())),
            },
            ast::Expr::Select(it) => Expr::Select { base: self.expr(it.base()), step: self.step(it.step()) },
            ast::Expr::Update(it) => Expr::Update {
                base: self.expr(it.base()),
                steps: it.steps().map(|it| self.step(Some(it))).collect(),
                value: self.expr(it.value()),
            },
            ast::Expr::Lambda(it) => Expr::Lambda { binders: self.binders(it.bindings()), body: self.expr(it.body()) },
            ast::Expr::Quantified(it) => Expr::Quantified {
                is_forall: it.is_forall(),
                binders: self.binders(it.bindings()),
                body: self.expr(it.body()),
            },
            ast::Expr::Let(it) => {
                let binding = |it: ast::LetBinding| {
                    let ty = self.ty(it.ty());
                    (self.binder(it.name(), ty), self.expr(it.value()))
                };
                Expr::Let { bindings: it.bindings().map(binding).collect(), body: self.expr(it.body()) }
            }
            ast::Expr::If(it) => Expr::If {
                branches: it.branches().map(|it| (self.expr(it.condition()), self.expr(it.value()))).collect(),
                otherwise: self.expr(it.otherwise()),
            },
            ast::Expr::Record(it) => {
                Expr::Record(it.fields().map(|it| (self.name_ref(it.name_ref()), self.expr(it.value()))).collect())
            }
            ast::Expr::Array(it) => Expr::Array { binder: self.sole_binder(it.binding()), body: self.expr(it.body()) },
            ast::Expr::SetPred(it) => {
                Expr::SetPred { binder: self.sole_binder(it.binding()), predicate: self.expr(it.predicate()) }
            }
            ast::Expr::SetList(it) => Expr::SetList(self.exprs(it.elements())),
            ast::Expr::ModulePred(it) => Expr::ModulePred { is_init: it.is_init(), module: self.module(it.module()) },
        };
        self.push(value, expr.range())
    }

    pub fn step(&mut self, step: Option<ast::Step>) -> Step {
        match step {
            None => Step::Index(self.expr(None)),
            Some(ast::Step::Index(it)) => Step::Index(self.expr(it.index())),
            Some(ast::Step::Field(it)) => match it.numeral() {
                Some(token) => {
                    Step::Component(numeral(token.text()).and_then(|it| it.try_into().ok()).unwrap_or(u32::MAX))
                }
                None => Step::Field(self.name_ref(it.name_ref())),
            },
            Some(ast::Step::Args(it)) if it.args().nth(1).is_none() => Step::Index(self.expr(it.args().next())),
            Some(ast::Step::Args(it)) => {
                let tuple = Expr::Tuple(self.exprs(it.args()));
                Step::Index(self.push(tuple, it.range()))
            }
        }
    }
}

/// The longest numeral that is read, in digits. Arithmetic on longer ones would take more than linear time.
pub(crate) const MAX_DIGITS: usize = 10_000;

fn numeral(text: &str) -> Option<UBig> {
    let (digits, radix) = match text.get(..2) {
        Some("0x" | "0X") => (&text[2..], 16),
        Some("0b" | "0B") => (&text[2..], 2),
        _ => (text, 10),
    };
    (digits.len() <= MAX_DIGITS).then(|| UBig::from_str_radix(digits, radix).ok())?
}

fn number(number: &ast::NumberExpr) -> Option<Expr> {
    let whole = RBig::from(numeral(number.whole()?.text())?);
    let Some(digits) = number.fraction() else { return Some(Expr::Number { value: whole, is_decimal: false }) };
    let digits = Some(digits.text()).filter(|it| it.bytes().all(|it| it.is_ascii_digit()))?;
    let fraction = RBig::from_parts(numeral(digits)?.into(), UBig::from(10u8).pow(digits.len()));
    Some(Expr::Number { value: whole + fraction, is_decimal: true })
}
