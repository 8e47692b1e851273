//! A function that recurses on a datatype cannot be written out for an unknown value. Its calls stay calls.

use sal_ir::{Op, Sort, Term, Var, VarKind};
use sal_sema::Res;
use sal_sema::hir::{BinderId, Decl, ExprId};

use crate::lowerer::{Folded, Lowerer};
use crate::value::{Env, Ty, TyKind, Val};

impl<'db> Lowerer<'db> {
    /// `None` if the call is to be written out.
    pub fn folded_call(&mut self, env: &Env<'db>, body: ExprId, arguments: &[Val<'db>]) -> Option<Term> {
        let terms = self.terms.clone();
        let Decl::Const { params, value, .. } = &env.body.decl else { return None };
        (*value == Some(body) && params.len() == arguments.len()).then_some(())?;
        let scalar = |it: &Val<'db>| if let &Val::Term(term) = it { Some(term) } else { None };
        let is_unknown_data = |term: Term| {
            matches!(terms.sort_kind(terms.sort(term)), sal_ir::SortKind::Datatype { .. })
                && !matches!(terms.op(term), Op::Construct(_))
        };
        let key = (env.instance, env.decl);
        if !self.folded.contains_key(&key) {
            arguments.iter().filter_map(scalar).any(is_unknown_data).then_some(())?;
            let folded = self.fold(env, params, body);
            self.folded.insert(key, folded.unwrap_or(Folded::Never));
        }
        let arguments: Vec<Term> = arguments.iter().map(scalar).collect::<Option<_>>()?;
        let function = match self.folded[&key] {
            Folded::Never => return None,
            Folded::Within(itself) => itself,
            Folded::As { function, shrinking, ref counters } => {
                let is_counted_down = counters.iter().any(|&at| terms.is_literal(arguments[at]));
                (is_unknown_data(arguments[shrinking]) && !is_counted_down).then_some(function)?
            }
        };
        terms
            .applies(&Op::Call, &[&[function], &arguments[..]].concat(), Sort::BOOL)
            .then(|| terms.call(function, &arguments))
    }

    fn fold(&mut self, env: &Env<'db>, params: &[BinderId], body: ExprId) -> Option<Folded> {
        let (terms, &Decl::Const { ty, .. }) = (self.terms.clone(), &env.body.decl) else { return None };
        let is_own = |res| matches!(res, Res::Symbol(symbol, _) if symbol.decl == env.decl);
        env.body.names().any(|(name, _)| is_own(env.checked.res(name))).then_some(())?;
        let bound = |name: &str, sort| terms.var(terms.declare(Var::new(name, sort, VarKind::Bound)));
        let (mut inner, mut parameters) = (env.clone(), Vec::new());
        for &binder in params {
            let ty = self.binder_type(&inner, &[binder]).ok()?;
            let parameter = bound(env.body.binder_name(binder), self.scalar_sort(&ty)?);
            inner = inner.bind(binder, Val::Term(parameter));
            parameters.push(parameter);
        }
        let result = self.ty(&inner, ty).ok()?;
        let curry = |element, &parameter: &Term| terms.array_sort(terms.sort(parameter), element);
        let itself = bound(self.db.name_of(env.decl), parameters.iter().rev().fold(self.scalar_sort(&result)?, curry));

        // What is remembered meanwhile may hold `itself`, which means nothing outside.
        let (calls, first_hazard) = (std::mem::take(&mut self.calls), self.hazards.len());
        self.folded.insert((env.instance, env.decl), Folded::Within(itself));
        let value = self.scalar(&inner, body);
        self.calls = calls;
        self.hazards.truncate(first_hazard);

        let (function, shrinking) = terms.function(itself, &parameters, value.ok()?)?;
        let (body, read) = (terms.as_function(function)?.body, terms.free_vars([function]));
        if self.undefined.iter().flat_map(|it| &it.leaves).any(|(var, _)| read.contains(var)) {
            return None;
        }
        let all = terms.post_order([body]);
        let own_calls = || all.iter().map(|&it| terms.args(it)).filter(|args| args.first() == Some(&itself));
        let is_test = |&&it: &&Term| matches!(terms.op(it), Op::Eq | Op::Le | Op::Lt);
        let is_counter = |&at: &usize| {
            own_calls().any(|args| args[at + 1] != parameters[at])
                && all.iter().filter(is_test).any(|&test| {
                    terms.args(test).contains(&parameters[at])
                        && terms.args(test).iter().any(|&it| terms.is_literal(it))
                })
        };
        Some(Folded::As { function, shrinking, counters: (0..parameters.len()).filter(is_counter).collect() })
    }

    /// That of a type whose values are one term each.
    fn scalar_sort(&self, ty: &Ty<'db>) -> Option<Sort> {
        match *ty.bare() {
            TyKind::Scalar { sort, .. } => Some(sort),
            TyKind::Data(data) if self.datatypes[data].is_recursive => self.datatypes[data].sort,
            _ => None,
        }
    }
}
