//! The types of expressions.

use super::{Checker, count};
use crate::diagnostic::Fix;
use crate::hir::{BinderId, Expr, ExprId, MAX_DIGITS, NameId, Node, Step};
use crate::ty::Width;
use crate::{BuiltinType, Code, Field, Res, Ty, TyKind, closest_name};

impl Checker<'_> {
    pub(super) fn expr(&mut self, id: ExprId) -> Ty {
        let ty = self.infer(id);
        let ty = self.limit_size(id.into(), ty);
        self.out.expr_types[id.index()] = Some(ty.clone());
        ty
    }

    /// Checks an expression that has to be compatible with `expected`.
    pub(super) fn expect(&mut self, id: ExprId, expected: &Ty) {
        self.expr(id);
        self.require(id, expected);
    }

    /// Like [`expect`](Self::expect), for an expression that has been checked.
    pub(super) fn require(&mut self, id: ExprId, expected: &Ty) {
        let reported = self.out.findings.len();
        self.require_compatible(id, expected);
        if self.out.findings.len() == reported {
            self.warn_outside(id, expected);
        }
    }

    /// Where `expected` is only the type of a neighbour, which the value need not lie in.
    pub(super) fn require_compatible(&mut self, id: ExprId, expected: &Ty) {
        if let Some(found) = self.out.type_of(id).filter(|it| !it.is_compatible(expected)).cloned() {
            self.mismatch(id.into(), expected, &found);
            return;
        }
        if let Some(found) = self.out.type_of(id).cloned() {
            self.link_fields(&found, expected);
        }
        if let Expr::Record(fields) = &self.body[id] {
            for &(name, value) in fields {
                if let Some(field) = expected.field(&self.body[name]) {
                    self.resolve(name, Res::Field(field.origin));
                    self.require_compatible(value, &field.ty);
                }
            }
        }
    }

    pub(super) fn mismatch(&mut self, node: Node, expected: &Ty, found: &Ty) {
        let (wanted, got) = (expected.described(), found.described());
        let note = if wanted == got { ", which is another declaration or instance" } else { "" };
        self.report(Code::TypeMismatch, node, format!("expected {wanted}, found {got}{note}"));
    }

    fn infer(&mut self, id: ExprId) -> Ty {
        let body = self.body;
        match &body[id] {
            Expr::Name(path) => self.name_expr(*path),
            Expr::Next(name) => self.next_expr(id, *name),
            Expr::Number { is_decimal, .. } => (if *is_decimal { Width::Real } else { Width::Natural }).into(),
            Expr::String(_) => {
                self.report(
                    Code::TypeMismatch,
                    id,
                    "a string can only be an argument of `dbg_print`, and not its last",
                );
                Ty::error()
            }
            Expr::Tuple(elements) => Ty::tuple(elements.iter().map(|it| self.expr(*it)).collect()),
            Expr::Unary { op, operand } => self.unary(*op, *operand),
            Expr::Binary { op, lhs, rhs } => self.binary(*op, *lhs, *rhs),
            Expr::Call { callee, args } => {
                let function = self.expr(*callee);
                self.builtin_call(id, *callee, args).unwrap_or_else(|| self.apply((*callee).into(), &function, args))
            }
            Expr::Select { base, step } => {
                let ty = self.expr(*base);
                self.select((*base).into(), &ty, *step)
            }
            Expr::Update { base, steps, value } => {
                let whole = self.expr(*base);
                let part = self.select_all((*base).into(), &whole, steps);
                self.expr(*value);
                match self.has_declared_type(*base) {
                    true => self.require(*value, &part),
                    false => self.require_compatible(*value, &part),
                }
                whole
            }
            Expr::Lambda { binders, body } => {
                self.scoped(|this| Ty::function(Ty::tuple(this.bind_all(binders)), this.expr(*body)))
            }
            Expr::Array { binder, body } => {
                self.scoped(|this| Ty::array(Ty::tuple(this.bind_all(&[*binder])), this.expr(*body)))
            }
            Expr::Quantified { binders, body, .. } => {
                self.predicate(binders, *body);
                Ty::boolean()
            }
            Expr::SetPred { binder, predicate } => Ty::function(self.predicate(&[*binder], *predicate), Ty::boolean()),
            Expr::SetList(elements) => {
                Ty::function(TyKind::Like(self.union(elements.iter().copied())).into(), Ty::boolean())
            }
            Expr::Let { bindings, body: inner } => {
                for &(binder, value) in bindings {
                    let ty = self.ty(body[binder].ty);
                    self.expect(value, &ty);
                }
                self.scoped(|this| {
                    this.bind_all(&bindings.iter().map(|it| it.0).collect::<Vec<_>>());
                    this.expr(*inner)
                })
            }
            Expr::If { branches, otherwise } => {
                branches.iter().for_each(|it| self.expect(it.0, &Ty::boolean()));
                self.union(branches.iter().map(|it| it.1).chain([*otherwise]))
            }
            Expr::Record(fields) => {
                self.reject_duplicates(fields.iter().map(|it| it.0), "field");
                for &(name, _) in fields {
                    self.resolve(name, Res::Field(self.origin(name)));
                }
                let field = |&(name, value): &(NameId, ExprId)| Field {
                    name: body[name].clone(),
                    ty: self.expr(value),
                    origin: self.origin(name),
                };
                Ty::record(fields.iter().map(field).collect())
            }
            Expr::ModulePred { is_init, module } => {
                let state = self.state_type(*module);
                Ty::function(Ty::tuple(vec![state; if *is_init { 1 } else { 2 }]), BuiltinType::Boolean.into())
            }
            // Without a syntax error, this is a numeral that could not be read.
            Expr::Missing => {
                self.report(
                    Code::Limit,
                    id,
                    format!("a numeral has at most {MAX_DIGITS} digits, decimal ones after a point"),
                );
                Ty::error()
            }
        }
    }

    /// Checks a Boolean expression under binders, and gives the type of those.
    fn predicate(&mut self, binders: &[BinderId], body: ExprId) -> Ty {
        self.scoped(|this| {
            let domain = Ty::tuple(this.bind_all(binders));
            this.expect(body, &Ty::boolean());
            domain
        })
    }

    /// Checks expressions that have to be compatible with each other.
    pub(super) fn union(&mut self, exprs: impl Iterator<Item = ExprId>) -> Ty {
        let mut union: Option<Ty> = None;
        for expr in exprs {
            let ty = self.expr(expr);
            union = Some(union.map_or(ty.clone(), |so_far| {
                self.require_compatible(expr, &so_far);
                so_far.union(&ty)
            }));
        }
        union.unwrap_or_else(Ty::error)
    }

    fn apply(&mut self, callee: Node, function: &Ty, args: &[ExprId]) -> Ty {
        let types: Vec<Ty> = args.iter().map(|it| self.expr(*it)).collect();
        let TyKind::Function { domain, codomain, .. } = function.kind() else {
            return self.bad_selection(callee, function, "a function or an array");
        };
        match (domain.kind(), args) {
            (TyKind::Error, _) => {}
            (TyKind::Tuple(params), _) if params.len() == args.len() => {
                args.iter().zip(params).for_each(|(arg, param)| self.require(*arg, param));
            }
            (TyKind::Tuple(_), [arg]) if matches!(types[0].kind(), TyKind::Tuple(_) | TyKind::Error) => {
                self.require(*arg, domain)
            }
            (TyKind::Tuple(params), _) => self.wrong_arity(callee, params.len(), args.len()),
            (_, [arg]) => self.require(*arg, domain),
            _ => self.wrong_arity(callee, 1, args.len()),
        }
        codomain.clone()
    }

    pub(super) fn wrong_arity(&mut self, callee: Node, wanted: usize, given: usize) {
        self.report(Code::WrongActuals, callee, format!("this takes {}, not {given}", count(wanted, "argument")));
    }

    pub(super) fn select_all(&mut self, base: Node, ty: &Ty, steps: &[Step]) -> Ty {
        steps.iter().fold(ty.clone(), |ty, step| self.select(base, &ty, *step))
    }

    fn select(&mut self, base: Node, ty: &Ty, step: Step) -> Ty {
        match (step, ty.kind()) {
            (Step::Index(index), _) => self.apply(base, ty, &[index]),
            (Step::Component(number), TyKind::Tuple(elements)) => {
                elements.get((number as usize).wrapping_sub(1)).cloned().unwrap_or_else(|| {
                    let message = format!("`{ty}` has the components 1 to {}", elements.len());
                    self.report(Code::BadSelection, base, message);
                    Ty::error()
                })
            }
            (Step::Component(_), _) => self.bad_selection(base, ty, "a tuple"),
            (Step::Field(name), TyKind::Record(fields)) => {
                let text = &self.body[name];
                if let Some(field) = ty.field(text) {
                    self.resolve(name, Res::Field(field.origin));
                    return field.ty.clone();
                }
                let finding = self.report(Code::BadSelection, name, format!("`{ty}` has no field `{text}`"));
                if let Some(meant) = closest_name(text, fields.iter().map(|it| it.name.as_str())) {
                    finding.fix(format!("did you mean `{meant}`?"), Fix::Replace(name.into(), meant.into()));
                }
                Ty::error()
            }
            (Step::Field(_), _) => self.bad_selection(base, ty, "a record"),
        }
    }

    fn bad_selection(&mut self, base: Node, ty: &Ty, wanted: &str) -> Ty {
        if !ty.is_error() {
            self.report(Code::BadSelection, base, format!("expected {wanted}, found `{ty}`"));
        }
        Ty::error()
    }
}
