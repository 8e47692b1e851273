//! Evaluates expressions as far as constants allow.

use sal_ir::number_traits::BitTest;
use sal_ir::{HazardKind, Sort, Term};
use sal_sema::hir::{BinaryOp, BinderId, Expr, ExprId, Step, UnaryOp};
use sal_sema::{Builtin, Res};
use smol_str::SmolStr;

use crate::Way;
use crate::function::Selector;
use crate::lowerer::{Lowerer, MAX_NUMBER_BITS, Result};
use crate::value::{Actual, Env, Fun, TyKind, Val};

impl<'db> Lowerer<'db> {
    pub fn eval(&mut self, env: &Env<'db>, id: ExprId) -> Result<Val<'db>> {
        self.nested(env, id, |this| match &env.body[id] {
            Expr::Name(path) => this.name(env, env.checked.res(path.name)),
            Expr::Binary { op, lhs, rhs } => this.binary(env, id, *op, *lhs, *rhs).map(Val::Term),
            Expr::Call { callee, args } => this.call(env, *callee, args),
            Expr::If { branches, otherwise } => this.conditional(env, branches, *otherwise),
            Expr::Array { .. } => this.array_literal(env, id).and_then(|literal| this.written_out(&literal)),
            other => this.other(env, other),
        })
    }

    pub fn scalar(&mut self, env: &Env<'db>, id: ExprId) -> Result<Term> {
        let value = self.eval(env, id)?;
        self.term(&value)
    }

    fn all(&mut self, env: &Env<'db>, ids: &[ExprId]) -> Result<Vec<Val<'db>>> {
        ids.iter().map(|&id| self.eval(env, id)).collect()
    }

    pub fn selectors(&mut self, env: &Env<'db>, steps: &[Step]) -> Result<Vec<Selector<'db>>> {
        let selector = |step: &Step| {
            Ok(match *step {
                Step::Index(index) => Selector::Index(self.eval(env, index)?),
                Step::Field(name) => Selector::Field(env.body[name].clone()),
                Step::Component(number) => Selector::Component((number as usize).wrapping_sub(1)),
            })
        };
        steps.iter().map(selector).collect()
    }

    fn other(&mut self, env: &Env<'db>, expr: &'db Expr) -> Result<Val<'db>> {
        let terms = self.terms.clone();
        let closure = |binders: &[BinderId], body: ExprId| {
            Fun::Closure { env: env.clone(), binders: binders.to_vec(), body }.value()
        };
        Ok(match expr {
            Expr::Next(name) => {
                env.slot(env.checked.res(*name)).ok_or_else(|| self.refuse("a state variable here"))?.next(&terms)
            }
            Expr::Number { value, .. } => Val::Term(terms.num(value.clone())),
            Expr::Tuple(items) => Val::tuple(self.all(env, items)?),
            Expr::Unary { op: UnaryOp::Not, operand } => Val::Term(terms.not(self.scalar(env, *operand)?)),
            Expr::Unary { op: UnaryOp::Neg, operand } => Val::Term(terms.neg(self.scalar(env, *operand)?)),
            Expr::Select { base, step } => {
                let (base, selectors) = (self.eval(env, *base)?, self.selectors(env, &[*step])?);
                self.select(&base, &selectors[0])?
            }
            Expr::Update { base, steps, value } => {
                let (base, path, value) =
                    (self.eval(env, *base)?, self.selectors(env, steps)?, self.eval(env, *value)?);
                self.update(&base, &path, &value)?
            }
            Expr::Lambda { binders, body } => closure(binders, *body),
            Expr::SetPred { binder, predicate } => closure(&[*binder], *predicate),
            Expr::SetList(items) => Fun::OneOf(self.all(env, items)?).value(),
            Expr::Quantified { is_forall, binders, body } => {
                Val::Term(self.quantified(env, env, *is_forall, binders, *body)?)
            }
            Expr::Let { bindings, body } => {
                let inner = bindings.iter().try_fold(env.clone(), |inner, &(binder, value)| {
                    let value = self.eval(env, value)?;
                    Result::Ok(inner.bind(binder, self.declared_as(env, env.body[binder].ty, value)))
                })?;
                self.eval(&inner, *body)?
            }
            Expr::Record(fields) => {
                let fields = fields.iter().map(|&(name, value)| Ok((env.body[name].clone(), self.eval(env, value)?)));
                record(fields.collect::<Result<_>>()?)
            }
            Expr::ModulePred { is_init, module } => {
                Fun::ModulePredicate { shape: self.shape(env, *module)?, is_init: *is_init }.value()
            }
            Expr::String(_) => return Err(self.refuse("a string")),
            _ => return Err(self.refuse("an incomplete expression")),
        })
    }

    fn name(&mut self, env: &Env<'db>, res: Res) -> Result<Val<'db>> {
        let value = match res {
            Res::Local(binder) => env.local(binder).cloned(),
            Res::StateVar(_) | Res::WithVar(_) => env.slot(res).map(|slot| slot.current.clone()),
            Res::Param(index)
                if let Some(Actual::Value(value)) = self.instances[env.instance].1.get(index as usize) =>
            {
                Some(value.clone())
            }
            Res::Symbol(symbol, instance) => {
                let env = self.env_of(env, symbol, instance)?;
                Some(self.constant(&env, symbol.part)?)
            }
            Res::Builtin(Builtin::True) => Some(Val::Term(Term::TRUE)),
            Res::Builtin(Builtin::False) => Some(Val::Term(Term::FALSE)),
            Res::Builtin(builtin) => Some(Fun::Builtin(builtin).value()),
            _ => None,
        };
        value.ok_or_else(|| self.refuse("this name where only constants are known"))
    }

    fn call(&mut self, env: &Env<'db>, callee: ExprId, args: &[ExprId]) -> Result<Val<'db>> {
        let mut function = self.eval(env, callee)?;
        if let Val::Fun(fun) = &function {
            match **fun {
                Fun::Builtin(Builtin::DbgExpr | Builtin::DbgPrint) => return self.eval(env, args[args.len() - 1]),
                Fun::Builtin(builtin @ (Builtin::RingSucc | Builtin::RingPred)) => {
                    let size = self.ring_size(env, args[0])?;
                    function = Fun::Rotate { size, by: if builtin == Builtin::RingSucc { 1 } else { -1 } }.value();
                }
                _ => {}
            }
        }
        let argument = Val::arguments(self.all(env, args)?);
        self.apply(&function, &argument)
    }

    /// Values do not carry their types, so the size comes from the checker.
    fn ring_size(&self, env: &Env<'db>, member: ExprId) -> Result<sal_ir::IBig> {
        let header = self.db.header(self.db.file_of(env.decl));
        let parameter = |owner, index: u32| match self.instances[env.instance].1.get(index as usize) {
            Some(Actual::Value(Val::Term(term))) if owner == header => self.terms.as_num(*term).cloned(),
            _ => None,
        };
        let size = match env.checked.type_of(member).map(sal_sema::Ty::kind) {
            Some(sal_sema::TyKind::Scalarset { size, .. }) => size.evaluate(parameter),
            _ => None,
        };
        size.map(|size| size.floor())
            .ok_or_else(|| self.refuse("a ring whose size is not linear in the context's parameters"))
    }

    /// The types of the binders are read in `outer`.
    fn quantified(
        &mut self,
        outer: &Env<'db>,
        env: &Env<'db>,
        is_forall: bool,
        binders: &[BinderId],
        body: ExprId,
    ) -> Result<Term> {
        let Some((&binder, rest)) = binders.split_first() else { return self.scalar(env, body) };
        let (ty, first_hazard) = (self.binder_type(outer, &[binder])?, self.hazards.len());
        let holds = self.quantify(is_forall, env.body.binder_name(binder), &ty, &mut |this, value| {
            this.quantified(outer, &env.bind(binder, value.clone()), is_forall, rest, body)
        })?;
        self.merge_hazards(first_hazard);
        Ok(holds)
    }

    /// Branches that a constant condition rules out are not evaluated.
    fn conditional(&mut self, env: &Env<'db>, branches: &[(ExprId, ExprId)], mut last: ExprId) -> Result<Val<'db>> {
        let mut cases = Vec::new();
        let mut reached = Term::TRUE;
        for value in branches.iter().map(|branch| branch.1).chain([last]) {
            self.note_branch(env, value, Way::Taken, Term::FALSE);
        }
        for &(condition, value) in branches {
            match self.guarded(reached, |this| this.scalar(env, condition))? {
                Term::FALSE => {}
                Term::TRUE => {
                    last = value;
                    break;
                }
                condition => {
                    let taken = self.terms.and([reached, condition]);
                    self.note_branch(env, value, Way::Taken, taken);
                    cases.push((condition, self.guarded(taken, |this| this.eval(env, value))?));
                    reached = self.terms.and([reached, self.terms.not(condition)]);
                }
            }
        }
        self.note_branch(env, last, Way::Taken, reached);
        let last = self.guarded(reached, |this| this.eval(env, last))?;
        cases.iter().rev().try_fold(last, |rest, (condition, value)| self.choose(*condition, value, &rest))
    }

    fn binary(&mut self, env: &Env<'db>, id: ExprId, op: BinaryOp, lhs: ExprId, rhs: ExprId) -> Result<Term> {
        let terms = self.terms.clone();
        if matches!(op, BinaryOp::Eq | BinaryOp::NotEq) {
            let (left, right) = (self.eval(env, lhs)?, self.eval(env, rhs)?);
            let same = self.equal(&left, &right)?;
            return Ok(if op == BinaryOp::Eq { same } else { terms.not(same) });
        }
        let first_hazard = self.hazards.len();
        let left = self.scalar(env, lhs)?;
        if !matches!(op, BinaryOp::And | BinaryOp::Or | BinaryOp::Implies) {
            let right = self.scalar(env, rhs)?;
            return self.strict(op, left, right);
        }
        self.premises.enter(env, id, left);
        // Either operand can make the other irrelevant.
        let relevant = if op == BinaryOp::Or { terms.not(left) } else { left };
        if relevant == Term::FALSE {
            self.premises.leave(env, id, Term::TRUE);
            return Ok(terms.bool(op != BinaryOp::And));
        }
        let of_left: Vec<_> = self.hazards.extract_if(first_hazard.., |it| !it.is_branch()).collect();
        let right = self.guarded(relevant, |this| this.scalar(env, rhs))?;
        self.premises.leave(env, id, right);
        let first_of_left = self.hazards.len();
        self.hazards.extend(of_left);
        if first_of_left < self.hazards.len() {
            self.guard_hazards(first_of_left, if op == BinaryOp::And { right } else { terms.not(right) });
        }
        Ok(if op == BinaryOp::And { terms.and([left, right]) } else { terms.implies(relevant, right) })
    }

    fn strict(&mut self, op: BinaryOp, left: Term, right: Term) -> Result<Term> {
        let terms = self.terms.clone();
        let result = self.bounded(match op {
            BinaryOp::Mul => terms.mul(left, right),
            BinaryOp::Divide => terms.div(left, right),
            BinaryOp::Div => terms.int_div(left, right),
            BinaryOp::Mod => terms.modulo(left, right),
            BinaryOp::Add => terms.add(left, right),
            BinaryOp::Sub => terms.sub(left, right),
            BinaryOp::Lt => terms.lt(left, right),
            BinaryOp::LtEq => terms.le(left, right),
            BinaryOp::Gt => terms.gt(left, right),
            BinaryOp::GtEq => terms.ge(left, right),
            BinaryOp::Xor => terms.ne(left, right),
            _ => terms.eq(left, right),
        })?;
        if !matches!(op, BinaryOp::Divide | BinaryOp::Div | BinaryOp::Mod) {
            return Ok(result);
        }
        let is_defined = self.in_doubt(terms.ne(right, terms.num(0)));
        self.hazard(HazardKind::DivisionByZero, is_defined, &Val::Term(right));
        if is_defined == Term::TRUE {
            return Ok(result);
        }
        let ty = TyKind::scalar(if op == BinaryOp::Divide { Sort::REAL } else { Sort::INT });
        let operands = [terms.num(op as u8), left, right].map(Val::Term);
        let result = self.or_undefined(is_defined, &Val::Term(result), &operands, &ty)?;
        self.term(&result)
    }

    /// Refuses a number, or a coefficient, that repeated squaring has blown up.
    pub fn bounded(&self, term: Term) -> Result<Term> {
        let terms = &self.terms;
        let is_huge = |&part: &Term| {
            terms
                .as_num(part)
                .is_some_and(|it| it.numerator().bit_len().max(it.denominator().bit_len()) > MAX_NUMBER_BITS)
        };
        if [term].iter().chain(terms.args(term)).any(is_huge) {
            return Err(self.refuse(format_args!("a number of more than {MAX_NUMBER_BITS} bits")));
        }
        Ok(term)
    }
}

pub(crate) fn record(mut fields: Vec<(SmolStr, Val<'_>)>) -> Val<'_> {
    fields.sort_by(|one, other| one.0.cmp(&other.0));
    let (names, items): (Vec<SmolStr>, Vec<Val>) = fields.into_iter().unzip();
    Val::Product(Some(names.into()), items.into())
}
