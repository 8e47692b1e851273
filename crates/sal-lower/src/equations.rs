//! Notes each `=`, since only an `=` can give a variable a value outside its type.

use sal_ir::{Equation, Fired, Op, Section, Term, VarId};

use crate::assign::{Place, Simple};
use crate::function::Selector;
use crate::lowerer::{Lowerer, Result};
use crate::value::{Fun, TyKind, Val};

impl<'db> Lowerer<'db> {
    pub fn new_equation(&mut self, simple: &Simple<'db>, var: VarId, value: Option<Term>, when: Term) -> Equation {
        let origin = Some(self.origin(&simple.env, simple.id));
        Equation { var, value, section: Section::Initialization, when, demand: Term::TRUE, origin }
    }

    /// Notes that `place = right` holds initially. [`Lowerer::move_equations`] can make it a definition.
    pub fn note_equation(&mut self, simple: &Simple<'db>, place: &Place<'db>, right: &Val<'db>) -> Result<()> {
        let terms = self.terms.clone();
        if let (Val::Fun(fun), [Selector::Index(_), deeper @ ..]) = (&place.whole, &place.rest[..]) {
            let Fun::Arrays { element, .. } = &**fun else { return Ok(()) };
            let mut ty = element.clone();
            for selector in deeper {
                ty = match (ty.bare(), selector) {
                    (TyKind::Function(_, element), _) => element.clone(),
                    (TyKind::Product(_, parts), _) => {
                        let template = self.default(&ty)?;
                        let Some(at) = self.position(&template, selector) else { return Ok(()) };
                        parts[at].clone()
                    }
                    _ => return Ok(()),
                };
            }
            let outside = terms.not(self.member(&ty, right)?);
            for &var in place.vars.iter().filter(|_| outside != Term::FALSE) {
                let equation = self.new_equation(simple, var, None, outside);
                self.equations.push(equation);
            }
            return Ok(());
        }
        let updated = self.update(&place.whole, &place.rest, right)?;
        for (&var, value) in place.vars.iter().zip(self.leaves_like(&place.whole, &updated)?) {
            let (when, value) = match (terms.op(value), terms.args(value)) {
                _ if place.rest.is_empty() => (Term::TRUE, value),
                (Op::Ite, &[is_meant, new, old]) if old == terms.var(var) => (is_meant, new),
                (Op::Ite, &[is_other, old, new]) if old == terms.var(var) => (terms.not(is_other), new),
                _ => continue,
            };
            let equation = self.new_equation(simple, var, Some(value), when);
            self.equations.push(equation);
        }
        Ok(())
    }

    /// The equations from `first` on apply only if `condition` holds, for some values of the bound or chosen `vars`.
    pub fn restrict_equations(&mut self, first: usize, vars: &[VarId], condition: Term) {
        for equation in &mut self.equations[first..] {
            equation.when = self.terms.project(vars, 0, self.terms.and([condition, equation.when]));
        }
    }

    pub fn move_equations(&mut self, first: usize, section: Section) {
        self.equations[first..].iter_mut().for_each(|equation| equation.section = section);
    }

    pub fn note_command(&mut self, base: usize, command: usize, equations: Vec<Equation>) {
        let section = Section::Transition(Fired { base, command });
        self.equations.extend(equations.into_iter().map(|equation| Equation { section, ..equation }));
    }

    /// `demand` enforces the recursive datatype of `var` where it is given `value`.
    pub fn note_demand(&mut self, var: VarId, value: Term, demand: Term) {
        for equation in self.equations.iter_mut().filter(|it| it.var == var && it.value == Some(value)) {
            equation.demand = demand;
        }
    }
}
