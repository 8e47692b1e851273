//! Keeps track of the partial operations that may be met outside their domain.

use sal_ir::{HazardKind, Term, VarId};
use sal_sema::Res;
use sal_sema::hir::{Def, Expr, ExprId, Module, Node, Step};

use crate::lowerer::{Concern, Hazard, Lowerer, Result};
use crate::value::Val;
use crate::{Refusal, RefusalKind};

impl<'db> Lowerer<'db> {
    /// Records that `operand` of the operation being evaluated is outside its domain, unless it `is_inside`.
    pub fn hazard(&mut self, kind: HazardKind, is_inside: Term, operand: &Val<'db>) {
        if is_inside != Term::TRUE {
            let is_fault = is_inside == Term::FALSE && kind != HazardKind::WrongConstructor && self.is_written(operand);
            self.hazards.push(Hazard {
                kind: Concern::Partial(kind),
                place: self.place,
                condition: self.terms.not(is_inside),
                is_fault,
            });
        }
    }

    /// Whether `operand` is the value of an index or divisor, at the place being evaluated, that names no variable.
    fn is_written(&mut self, operand: &Val<'db>) -> bool {
        let env = self.env(self.place_instance, self.place.0);
        let indices = |steps: &[Step]| -> Vec<Vec<ExprId>> {
            steps.iter().filter_map(|step| if let &Step::Index(it) = step { Some(vec![it]) } else { None }).collect()
        };
        let candidates = match self.place.1 {
            Node::Expr(id) => match &env.body[id] {
                Expr::Binary { rhs, .. } => vec![vec![*rhs]],
                Expr::Call { args, .. } => vec![args.clone()],
                Expr::Select { step, .. } => indices(&[*step]),
                Expr::Update { steps, .. } => indices(steps),
                _ => Vec::new(),
            },
            Node::Def(id) if let Def::Simple { lhs, .. } = &env.body[id] => indices(&lhs.steps),
            Node::Module(id) if let Module::Rename { renames, .. } = &env.body[id] => {
                renames.iter().flat_map(|rename| indices(&rename.target.steps)).collect()
            }
            _ => Vec::new(),
        };
        let is_variable = |res| matches!(res, Res::Local(_) | Res::StateVar(_) | Res::WithVar(_) | Res::Derivative(_));
        let ranges = self.db.ranges(env.decl);
        let is_closed = |&id: &ExprId| {
            let mut names = env.body.names().filter(|&(name, _)| is_variable(env.checked.res(name)));
            !names.any(|(name, _)| ranges.of(id).contains_range(ranges.of(name)))
        };
        let first_hazard = self.hazards.len();
        let is_written = candidates.iter().filter(|parts| parts.iter().all(is_closed)).any(|parts| {
            let values: Result<Vec<Val>> = parts.iter().map(|&part| self.eval(&env, part)).collect();
            values.is_ok_and(|values| Val::arguments(values).leaves() == operand.leaves())
        });
        self.hazards.truncate(first_hazard);
        is_written
    }

    /// Runs `body`, whose partial operations matter only when `guard` holds.
    pub fn guarded<T>(&mut self, guard: Term, body: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let first = self.hazards.len();
        let result = body(self)?;
        self.guard_hazards(first, guard);
        Ok(result)
    }

    pub fn guard_hazards(&mut self, first: usize, guard: Term) {
        // What is said of whole runs spares no state the operation.
        let guard = if self.terms.is_temporal(guard) { Term::TRUE } else { guard };
        self.hazards[first..].iter_mut().for_each(|it| it.condition = self.terms.and([guard, it.condition]));
    }

    /// The hazards from `first` on arise for some values of the `bound` variables.
    pub fn bind_hazards(&mut self, first: usize, bound: &[VarId]) {
        self.merge_hazards(first);
        self.hazards[first..].iter_mut().for_each(|it| it.condition = self.terms.project(bound, 0, it.condition));
    }

    /// Joins the hazards from `first` on that have one place, so that shared calls do not multiply them.
    pub fn merge_hazards(&mut self, first: usize) {
        for hazard in self.hazards.split_off(first) {
            let is_alike =
                |it: &&mut Hazard| (it.place, it.kind, it.is_fault) == (hazard.place, hazard.kind, hazard.is_fault);
            match self.hazards[first..].iter_mut().find(is_alike) {
                Some(known) => known.condition = self.terms.or([known.condition, hazard.condition]),
                None => self.hazards.push(hazard),
            }
        }
    }

    /// Refuses an operation among the hazards from `first` on that can never have a value.
    pub fn reject_faults(&self, first: usize) -> Result<()> {
        let Some(fault) = self.hazards[first..].iter().find(|it| it.is_fault && it.condition != Term::FALSE) else {
            return Ok(());
        };
        let message = match fault.kind {
            Concern::Partial(HazardKind::DivisionByZero) => "this divides by zero",
            _ => "this index lies outside the domain",
        };
        Err(Box::new(Refusal { kind: RefusalKind::NoValue, message: message.into(), span: self.span(fault.place) }))
    }

    /// Takes the pending hazards, under `guard`.
    pub fn take_hazards(&mut self, guard: Term, initial: bool) -> Result<Vec<sal_ir::Hazard>> {
        self.merge_hazards(0);
        self.guard_hazards(0, guard);
        self.reject_faults(0)?;
        let mut hazards = std::mem::take(&mut self.hazards);
        hazards.retain(|it| it.condition != Term::FALSE && !self.terms.is_temporal(it.condition));
        let convert = |Hazard { kind, place, condition, .. }| {
            let Concern::Partial(kind) = kind else { return None };
            Some(sal_ir::Hazard { kind, origin: Some(self.origin_at(place)), condition, initial })
        };
        Ok(hazards.into_iter().filter_map(convert).collect())
    }
}
