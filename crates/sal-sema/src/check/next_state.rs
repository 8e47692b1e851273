//! How to say with `X` what a property says with a prime.

use super::Checker;
use crate::diagnostic::Fix;
use crate::hir::{Expr, ExprId, NameId, Node};
use crate::{BuiltinType, Code, Res, TyKind};

/// The state variables in a formula that has no smaller formula around them.
#[derive(Default)]
struct Atom {
    primed: Vec<(ExprId, NameId)>,
}

impl Checker<'_> {
    pub(super) fn advise_on_primes(&mut self, property: ExprId) {
        if self.out.findings.iter().any(|it| it.code == Code::MisplacedPrime) {
            self.visit_atoms(property, &mut Atom::default());
        }
    }

    fn visit_atoms(&mut self, expr: ExprId, around: &mut Atom) {
        let body = self.body;
        let is_formula = self.out.type_of(expr).is_some_and(|it| *it.kind() == TyKind::Builtin(BuiltinType::Boolean));
        let mut own = Atom::default();
        let atom = if is_formula { &mut own } else { around };
        match body[expr] {
            Expr::Next(name) if matches!(self.out.res(name), Res::StateVar(_)) => atom.primed.push((expr, name)),
            ref other => other.for_each_operand(|it| self.visit_atoms(it, atom)),
        }
        let Some(&(first, _)) = own.primed.first() else { return };
        let (advice, fix) = self.rewrite(expr, &own);
        // The one fix mends all the primes of the formula.
        self.out.findings.retain(|it| {
            it.code != Code::MisplacedPrime || !own.primed[1..].iter().any(|other| it.node == Node::from(other.0))
        });
        if let Some(finding) = self.out.findings.iter_mut().find(|it| it.node == first.into() && it.fixes.is_empty()) {
            finding.fix(advice, fix);
        }
    }

    fn reads_current(&self, expr: ExprId, atom: &Atom) -> bool {
        let mut found = match self.body[expr] {
            Expr::Name(path) => matches!(self.out.res(path.name), Res::StateVar(_)),
            Expr::Next(_) => !atom.primed.iter().any(|it| it.0 == expr),
            _ => false,
        };
        self.body[expr].for_each_operand(|it| found = found || self.reads_current(it, atom));
        found
    }

    fn rewrite(&self, formula: ExprId, atom: &Atom) -> (String, Fix) {
        let (body, next) = (self.body, if self.logic.ctl { "AX" } else { "X" });
        let wrapped = |before: String, name: &dyn Fn(&str) -> String| {
            let primes = atom.primed.iter().map(|&(expr, it)| Fix::Replace(expr.into(), name(&body[it])));
            let start = [Fix::Prepend(formula.into(), before)].into_iter();
            Fix::All(start.chain(primes).chain([Fix::Append(formula.into(), ")".into())]).collect())
        };
        if !self.reads_current(formula, atom) {
            return (
                format!("say it of the next state with `{next}(..)`"),
                wrapped(format!("{next}("), &str::to_owned),
            );
        }
        let (name, primed) = (&body[atom.primed[0].1], atom.primed[0].1);
        let value = format!("next_{name}");
        let finite_type = match self.out.res(primed) {
            Res::StateVar(var)
                if matches!(self.out.state_var(var).ty.kind(), TyKind::Range { .. } | TyKind::Declared { .. }) =>
            {
                self.written_type(self.out.state_var(var).origins[0])
            }
            _ => None,
        };
        let is_simple = atom.primed.iter().all(|it| body[it.1] == *name) && !body.names.iter().any(|it| *it == value);
        match finite_type.filter(|_| is_simple && !self.logic.ctl) {
            Some(ty) => {
                let before = format!("FORALL ({value}: {ty}): X({name} = {value}) => ");
                (
                    format!("name the next value with `X`: `{before}..`"),
                    wrapped(format!("({before}"), &|_| value.clone()),
                )
            }
            None => {
                let advice = format!(
                    "`{next}(p)` says that `p` holds in the next state; to compare two states, let the module keep \
                     the old value, as in `old_{name}' = {name}`"
                );
                (advice, Fix::Advice)
            }
        }
    }
}
