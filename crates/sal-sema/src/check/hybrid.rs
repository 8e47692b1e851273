//! What HybridSAL adds to a base module.

use super::{Checker, Place};
use crate::diagnostic::Fix;
use crate::hir::{BaseModule, BinaryOp, Def, DefId, Expr, ExprId, NameId, UnaryOp, VarDecl};
use crate::ty::Width;
use crate::{Code, Res, StateVarId, Ty};
use rustc_hash::FxHashSet;

/// The state variables that an expression reads.
#[derive(Default)]
struct Reads {
    current: FxHashSet<StateVarId>,
    next: FxHashSet<StateVarId>,
}

impl Checker<'_> {
    /// What `name` means if it is `xdot`, for a REAL variable `x` of the base module.
    pub(super) fn derivative(&self, name: NameId) -> Option<Res> {
        self.derivative_if_hybrid(name).filter(|_| self.is_hybrid())
    }

    pub(super) fn derivative_if_hybrid(&self, name: NameId) -> Option<Res> {
        let Res::StateVar(var) = *self.bound.get(self.body[name].strip_suffix("dot")?)? else { return None };
        let is_real = self.base.as_ref()?.owns(var) && self.out.state_var(var).ty.width() == Some(Width::Real);
        is_real.then_some(Res::Derivative(var))
    }

    pub(super) fn is_hybrid(&self) -> bool {
        self.db.files().is_hybrid(self.decl.file(self.db))
    }

    pub(super) fn bind_declared_derivatives(&mut self, vars: &[VarDecl]) {
        let body = self.body;
        let mut names: Vec<NameId> =
            vars.iter().map(|it| body[it.binder].name).filter(|it| body[*it].ends_with("dot")).collect();
        // Once `xdot` is a derivative, `xdotdot` is an ordinary name.
        names.sort_by_key(|it| body[*it].len());
        for name in names {
            if let Some(res) = self.derivative(name) {
                self.resolve(name, res);
                self.bind(&body[name], res);
            }
        }
    }

    pub(super) fn read_derivative(&mut self, name: NameId) -> Ty {
        let message =
            format!("`{}` is a derivative, which is not part of the state and cannot be read", self.body[name]);
        self.report(Code::Derivative, name, message);
        Width::Real.into()
    }

    pub(super) fn hybrid_sections(&mut self, module: &BaseModule) {
        for (keyword, formulas, place) in [
            ("INVARIANT", &module.invariants, Place::Invariant),
            ("INITFORMULA", &module.init_formulas, Place::Initialization),
        ] {
            formulas.iter().for_each(|it| self.at(place, |this| this.expect(*it, &Ty::boolean())));
            let (formula, message) = match formulas.as_slice() {
                [first, ..] if !self.is_hybrid() => {
                    (first, format!("{keyword} is HybridSAL, so the file has to end in `.hsal`"))
                }
                [_, second, ..] => (second, format!("a module has at most one {keyword}; join the two with AND")),
                [only] if place == Place::Initialization && module.initialization.is_some() => {
                    (only, "INITFORMULA takes the place of INITIALIZATION, so a module cannot have both".into())
                }
                _ => continue,
            };
            self.report(Code::HybridSection, *formula, message);
        }
    }

    /// Warns of what is doubtful in a command that sets derivatives.
    pub(super) fn flow(&mut self, guard: Option<ExprId>, defs: &[DefId]) {
        let (mut moving, mut rates) = (FxHashSet::default(), Vec::new());
        for &def in defs {
            let Def::Simple { lhs, rhs, is_in: false } = &self.body[def] else { continue };
            let Res::Derivative(var) = self.out.res(lhs.name) else { continue };
            rates.push((lhs.name, *rhs));
            if self.value(*rhs).as_number().is_none_or(|rate| !rate.is_zero()) {
                moving.insert(var);
            }
        }
        for (name, rate) in rates {
            if let Some((expr, why)) = self.kink(rate, &moving) {
                let message = format!("the derivative `{}` is not smooth: {why}", self.body[name]);
                self.report(Code::NonAffineFlow, expr, message);
            }
        }
        let Some(guard) = guard.filter(|_| !moving.is_empty()) else { return };
        let mut conjuncts = Vec::new();
        self.conjuncts(guard, &mut conjuncts);
        let whole = self.reads(guard);
        for conjunct in conjuncts {
            let is_bound = matches!(
                self.body[conjunct],
                Expr::Binary { op: BinaryOp::Lt | BinaryOp::LtEq | BinaryOp::Gt | BinaryOp::GtEq, .. }
            );
            let reads = self.reads(conjunct);
            let mut bounded = reads.current.iter().filter(|it| moving.contains(it)).peekable();
            if is_bound
                && reads.next.is_empty()
                && bounded.peek().is_some()
                && bounded.all(|it| !whole.next.contains(it))
            {
                self.report(
                    Code::StartOnlyGuard,
                    conjunct,
                    "this looks like a mode invariant, but binds only the start of the flow",
                )
                .fix(
                    "to make it hold throughout, repeat it with primes, or use INVARIANT or `--copyguard`",
                    Fix::Advice,
                );
            }
        }
    }

    fn conjuncts(&self, expr: ExprId, conjuncts: &mut Vec<ExprId>) {
        match self.body[expr] {
            Expr::Binary { op: BinaryOp::And, lhs, rhs } => {
                [lhs, rhs].into_iter().for_each(|it| self.conjuncts(it, conjuncts))
            }
            _ => conjuncts.push(expr),
        }
    }

    fn reads(&self, expr: ExprId) -> Reads {
        let (mut reads, mut pending) = (Reads::default(), vec![expr]);
        while let Some(expr) = pending.pop() {
            let (name, set) = match &self.body[expr] {
                Expr::Name(path) => (path.name, &mut reads.current),
                Expr::Next(name) => (*name, &mut reads.next),
                other => {
                    other.for_each_operand(|it| pending.push(it));
                    continue;
                }
            };
            if let Res::StateVar(var) | Res::WithVar(var) = self.out.res(name) {
                set.insert(var);
            }
        }
        reads
    }

    /// The part of a rate that keeps it from being smooth during a flow of these variables, and why.
    fn kink(&self, expr: ExprId, flowing: &FxHashSet<StateVarId>) -> Option<(ExprId, &'static str)> {
        let flows = |expr| !self.reads(expr).current.is_disjoint(flowing);
        match self.body[expr] {
            Expr::Next(_) => Some((expr, "it reads a next value")),
            Expr::Unary { op: UnaryOp::Neg, operand } => self.kink(operand, flowing),
            Expr::Binary { op: BinaryOp::Div | BinaryOp::Mod, .. } if flows(expr) => {
                Some((expr, "it rounds a variable"))
            }
            Expr::Binary { lhs, rhs, .. } => self.kink(lhs, flowing).or_else(|| self.kink(rhs, flowing)),
            Expr::If { ref branches, .. } if branches.iter().any(|it| flows(it.0)) => {
                Some((expr, "it has a condition on a variable that flows; give each case its own command"))
            }
            _ => None,
        }
    }
}
