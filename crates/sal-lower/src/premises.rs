//! Watches the implications that an assertion is written as, so that a proof can be checked for vacuity.

use rustc_hash::FxHashMap;
use sal_ir::{Origin, Premise, PremiseKind, Temporal, Term, Terms, VarKind};
use sal_sema::hir::{BinaryOp, BinderId, Expr, ExprId};
use sal_sema::{Builtin, DeclId, Res};

use crate::value::{Env, Val};

/// What stands around an implication.
#[derive(Clone, Copy)]
enum Frame {
    Always(Temporal),
    /// The conclusion of the implication with this number.
    Conclusion(usize),
}

struct Implication {
    premise: ExprId,
    /// From the outside in.
    frames: Vec<Frame>,
    binders: Vec<BinderId>,
    cases: Vec<Case>,
}

/// An implication for one value of each of its binders.
struct Case {
    /// Those of the implications around it, and last its own.
    premises: Vec<Term>,
    conclusion: Term,
    /// For each binder, unless its value has parts.
    values: Vec<Option<Term>>,
}

#[derive(Default)]
pub(crate) struct Premises {
    implications: Vec<Implication>,
    numbers: FxHashMap<(DeclId, ExprId), usize>,
    /// The premises whose conclusions are being evaluated.
    open: Vec<Term>,
}

impl Premises {
    pub fn of(env: &Env<'_>, property: ExprId) -> Premises {
        let mut premises = Premises::default();
        premises.watch(env, property, &[], &[]);
        premises
    }

    fn watch(&mut self, env: &Env<'_>, id: ExprId, frames: &[Frame], binders: &[BinderId]) {
        let within = |frame: Frame| [frames, &[frame]].concat();
        match &env.body[id] {
            Expr::Call { callee, args } => {
                let Expr::Name(path) = &env.body[*callee] else { return };
                let always = match env.checked.res(path.name) {
                    Res::Builtin(Builtin::Always) => Temporal::G,
                    Res::Builtin(Builtin::AG) => Temporal::AG,
                    _ => return,
                };
                self.watch(env, args[0], &within(Frame::Always(always)), binders);
            }
            Expr::Quantified { is_forall: true, binders: own, body } => {
                self.watch(env, *body, frames, &[binders, own].concat())
            }
            Expr::Let { body, .. } => self.watch(env, *body, frames, binders),
            Expr::Binary { op: BinaryOp::And, lhs, rhs } => {
                [lhs, rhs].into_iter().for_each(|&it| self.watch(env, it, frames, binders))
            }
            &Expr::Binary { op: BinaryOp::Implies, lhs: premise, rhs } => {
                let number = self.implications.len();
                self.numbers.insert((env.decl, id), number);
                let (frames, own) = (frames.to_vec(), binders.to_vec());
                self.implications.push(Implication { premise, frames, binders: own, cases: Vec::new() });
                self.watch(env, rhs, &within(Frame::Conclusion(number)), binders);
            }
            _ => {}
        }
    }

    /// Notes the left operand of the expression `id`, before the right one is evaluated.
    pub fn enter(&mut self, env: &Env<'_>, id: ExprId, premise: Term) {
        if self.numbers.contains_key(&(env.decl, id)) {
            self.open.push(premise);
        }
    }

    pub fn leave(&mut self, env: &Env<'_>, id: ExprId, conclusion: Term) {
        let Some(&number) = self.numbers.get(&(env.decl, id)) else { return };
        let implication = &mut self.implications[number];
        let value = |&binder: &BinderId| match env.local(binder)? {
            &Val::Term(term) => Some(term),
            _ => None,
        };
        let values = implication.binders.iter().map(value).collect();
        implication.cases.push(Case { premises: self.open.clone(), conclusion, values });
        self.open.pop();
    }

    /// One for each implication, and one more for each value of each binder that serves as an index.
    pub fn finish(self, env: &Env<'_>, terms: &Terms, mut origin: impl FnMut(ExprId) -> Origin) -> Vec<Premise> {
        let (mut all, mut places) = (Vec::new(), Vec::<Option<usize>>::new());
        for implication in &self.implications {
            let mut around = implication.frames.iter().rev();
            let within = around.find_map(|frame| if let Frame::Conclusion(it) = *frame { places[it] } else { None });
            // To say `p => FALSE`, as `p => i = j` does for two indices, is to claim that `p` is never true.
            let cases: Vec<&Case> = implication.cases.iter().filter(|it| it.conclusion != Term::FALSE).collect();
            if cases.iter().all(|it| it.own() == Term::TRUE) {
                places.push(within);
                continue;
            }
            let is_temporal = cases.iter().any(|it| terms.is_temporal(it.own()));
            let kind = if is_temporal { PremiseKind::Temporal } else { PremiseKind::State };
            let (origin, whole) = (Some(origin(implication.premise)), all.len());
            places.push(Some(whole));
            let premise = |cases: &[&Case], index, within| {
                let each: Option<Vec<Term>> = cases.iter().map(|case| implication.never(terms, case)).collect();
                Premise { never: each.map(|each| terms.and(each)), kind: kind.clone(), origin, index, within }
            };
            all.push(premise(&cases, None, within));
            for (at, &binder) in implication.binders.iter().enumerate() {
                for (value, cases) in by_index(terms, &cases, at) {
                    let index = format!("{} = {}", env.body.binder_name(binder), terms.show(value));
                    all.push(premise(&cases, Some(index), Some(whole)));
                }
            }
        }
        all
    }
}

impl Case {
    fn own(&self) -> Term {
        self.premises[self.premises.len() - 1]
    }
}

/// The cases for each value of a binder. There are none if it only ranges over data, which selects no variables.
fn by_index<'a>(terms: &Terms, cases: &[&'a Case], binder: usize) -> Vec<(Term, Vec<&'a Case>)> {
    let (mut groups, mut numbers) = (Vec::<(Term, Vec<&Case>)>::new(), FxHashMap::default());
    for &case in cases.iter().filter(|case| case.own() != Term::FALSE) {
        let Some(value) = case.values[binder].filter(|&value| terms.is_literal(value)) else { return Vec::new() };
        let number = *numbers.entry(value).or_insert(groups.len());
        groups.resize_with(groups.len().max(number + 1), || (value, Vec::new()));
        groups[number].1.push(case);
    }
    let reads = |case: &Case| terms.free_vars([case.own(), case.conclusion]);
    let mut reads = groups.iter().map(|(_, cases)| cases.iter().map(|case| reads(case)).collect::<Vec<_>>());
    let first = reads.next();
    if reads.all(|other| Some(&other) == first.as_ref()) {
        return Vec::new();
    }
    // Where the conclusion is true by its form, as at the edge of an array, the premise plays no part.
    groups.retain(|(_, cases)| cases.iter().any(|case| case.conclusion != Term::TRUE));
    groups
}

impl Implication {
    /// The assertion with `FALSE` for this conclusion.
    fn never(&self, terms: &Terms, case: &Case) -> Option<Term> {
        let is_bound = |&(var, _): &(sal_ir::VarId, u32)| terms.info(var).kind == VarKind::Bound;
        if case.values.contains(&None) {
            let nodes = terms.post_order(case.premises.iter().copied());
            nodes.iter().all(|&it| terms.as_var(it).filter(is_bound).is_none()).then_some(())?;
        }
        // A binder over an infinite type has no temporal operator below it.
        let mut bound =
            Vec::from_iter(case.values.iter().flatten().filter_map(|&it| terms.as_var(it).filter(is_bound)));
        let mut closed = |body: Term| bound.drain(..).fold(body, |body, (var, _)| terms.forall(var, body));
        let (mut never, mut outer) = (terms.not(case.own()), case.premises.iter().rev().skip(1));
        for &frame in self.frames.iter().rev() {
            never = match frame {
                Frame::Always(always) => terms.temporal(always, &[closed(never)]),
                Frame::Conclusion(_) => match *outer.next()? {
                    premise if terms.is_temporal(premise) => terms.implies(premise, closed(never)),
                    premise => terms.implies(premise, never),
                },
            };
        }
        Some(closed(never))
    }
}
