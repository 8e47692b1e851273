//! Tells when two types, values or references to a parametric context are the same, and what they depend on.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use sal_ir::{Op, Term, Var, VarId, VarKind};
use sal_sema::{DeclId, File};

use crate::lowerer::{Lowerer, Result};
use crate::value::{Actual, Brand, Fun, InstanceId, Outside, Ty, TyKind, Val};
use crate::words::{Reads, Word};

impl<'db> Lowerer<'db> {
    /// Instances with equal actuals are one.
    pub fn instance(&mut self, file: File, actuals: Vec<Actual<'db>>) -> InstanceId {
        let mut key = Vec::new();
        for actual in &actuals {
            match actual {
                Actual::Value(value) => self.spell_value(value, &mut key),
                Actual::Type(ty) => self.spell_type(ty, &mut key),
            }
        }
        let reads = self.reads(&key);
        *self.instance_ids.entry((file, key)).or_insert_with(|| {
            self.instances.push((file, actuals));
            self.instance_reads.push(reads);
            self.instances.len() - 1
        })
    }

    pub fn is_same_type(&mut self, one: &Ty<'db>, other: &Ty<'db>) -> bool {
        Rc::ptr_eq(one, other) || self.type_words(one) == self.type_words(other)
    }

    pub fn type_words(&mut self, ty: &Ty<'db>) -> Vec<Word> {
        let mut words = Vec::new();
        self.spell_type(ty, &mut words);
        words
    }

    pub fn reads(&self, words: &[Word]) -> Reads {
        let (terms, mut reads) = (&self.terms, Reads::default());
        let mut roots = Vec::new();
        for word in words {
            match *word {
                Word::Term(term) => roots.push(term),
                Word::Code(instance, ..) | Word::Brand(Brand::Declared(instance, _)) => {
                    reads.vars.extend(&self.instance_reads[instance].vars);
                    reads.sees_state |= self.instance_reads[instance].sees_state;
                }
                Word::Stateful(_) => reads.sees_state = true,
                _ => {}
            }
        }
        let spent = self.probes.iter().filter(|&(&(position, _), _)| position >= self.probes_in_use);
        let mut closed: FxHashSet<VarId> = spent.filter_map(|(_, &probe)| Some(terms.as_var(probe)?.0)).collect();
        for term in terms.post_order(roots) {
            match *terms.op(term) {
                Op::Var(var, _) => reads.vars.push(var),
                Op::Forall(var) | Op::Exists(var) | Op::Lambda(var) => _ = closed.insert(var),
                Op::Function if let Some(function) = terms.as_function(term) => {
                    let binders = function.parameters.iter().chain([&function.itself]);
                    closed.extend(binders.filter_map(|&it| Some(terms.as_var(it)?.0)));
                }
                _ => {}
            }
        }
        reads.vars.retain(|var| !closed.contains(var));
        reads.vars.sort_unstable();
        reads.vars.dedup();
        reads
    }

    /// Whether the instance is another in another state, under a binder, or for another of infinitely many components.
    pub fn varies(&self, instance: InstanceId) -> bool {
        let Reads { vars, sees_state } = &self.instance_reads[instance];
        let is_fixed = |var: &VarId| self.terms.info(*var).kind == VarKind::Rigid && !self.per_component.contains(var);
        *sees_state || !vars.iter().all(is_fixed)
    }

    pub fn spell_type(&mut self, ty: &Ty<'db>, key: &mut Vec<Word>) {
        key.extend(ty.brand.map(Word::Brand));
        match &ty.kind {
            TyKind::Scalar { sort, low, high } => key.push(Word::Scalar(*sort, low.clone(), high.clone())),
            TyKind::Product(names, parts) => {
                key.push(Word::Product(names.clone(), parts.len()));
                parts.iter().for_each(|part| self.spell_type(part, key));
            }
            TyKind::Row(domain, parts) => {
                key.push(Word::Form("row", parts.len()));
                domain.values.iter().for_each(|index| self.spell_value(index, key));
                parts.iter().for_each(|part| self.spell_type(part, key));
            }
            TyKind::Function(domain, element) => {
                key.push(Word::Form("function type", 2));
                [domain, element].into_iter().for_each(|part| self.spell_type(part, key));
            }
            TyKind::Subtype(base, predicate) => {
                key.push(Word::Form("subtype", 2));
                self.spell_function(base, predicate, key);
            }
            &TyKind::Data(data) => key.push(Word::Form("datatype", data)),
        }
    }

    /// Functions that compute the same terms are spelt alike, however they are written.
    fn spell_value(&mut self, value: &Val<'db>, key: &mut Vec<Word>) {
        match value {
            Val::Term(term) => key.push(Word::Term(self.with_standard_binders(*term))),
            Val::Fun(fun) if let Fun::OneOf(items) = &**fun => {
                let mut items = items.to_vec();
                if items.iter().all(|item| matches!(item, Val::Term(_))) {
                    items.sort_by_key(Val::leaves);
                    items.dedup_by_key(|item| item.leaves());
                }
                self.spell_parts(&Fun::OneOf(items).value(), key, Self::spell_value);
            }
            Val::Fun(fun) if matches!(**fun, Fun::Closure { .. }) => match self.domain_type(value) {
                Ok(Some(domain)) => self.spell_function(&domain, value, key),
                _ => self.spell_as_written(value, key),
            },
            _ => self.spell_parts(value, key, Self::spell_value),
        }
    }

    /// Evaluates nothing, and so may tell apart functions that are equal.
    pub fn spell_as_written(&mut self, value: &Val<'db>, key: &mut Vec<Word>) {
        self.spell_parts(value, key, Self::spell_as_written);
    }

    fn spell_parts(&mut self, value: &Val<'db>, key: &mut Vec<Word>, spell: fn(&mut Self, &Val<'db>, &mut Vec<Word>)) {
        let term = |term: &Term| Val::Term(*term);
        let (form, parts): (&'static str, Vec<Val>) = match value {
            Val::Term(term) => return key.push(Word::Term(*term)),
            Val::Product(names, items) => {
                key.push(Word::Product(names.clone(), items.len()));
                return items.iter().for_each(|item| spell(self, item, key));
            }
            Val::Table(domain, items) => {
                let rule = if let Outside::Rule(rule) = &domain.outside { Some(rule) } else { None };
                key.push(Word::Form("domain", items.len()));
                ("table", items.iter().chain([&domain.values[0]]).chain(rule).cloned().collect())
            }
            Val::Fun(fun) => match &**fun {
                Fun::Closure { env, body, .. } => {
                    key.push(Word::Code(env.instance, env.decl, *body));
                    key.extend(env.state.iter().chain(&env.withs).map(|it| Word::Stateful(Rc::as_ptr(it) as usize)));
                    ("closure", env.captured().cloned().collect())
                }
                Fun::Literal { rule, .. } => ("literal", vec![rule.clone()]),
                Fun::Arrays { leaves, .. } => ("arrays", leaves.iter().map(term).collect()),
                Fun::Ite(condition, then, otherwise) => ("if", vec![term(condition), then.clone(), otherwise.clone()]),
                Fun::Update { base, index, value } => ("with", vec![base.clone(), index.clone(), value.clone()]),
                Fun::OneOf(items) => ("set", items.clone()),
                Fun::Between(low, high) => {
                    ("between", [low, high].map(|bound| Val::Term(bound.unwrap_or(Term::FALSE))).into())
                }
                Fun::Nonzero => ("nonzero", Vec::new()),
                Fun::Builtin(builtin) => return key.push(Word::Builtin(*builtin)),
                Fun::ModulePredicate { .. } => return key.push(Word::Stateful(Rc::as_ptr(fun) as usize)),
                // Each is made once, and kept among the constants.
                _ => return key.push(Word::Address(Rc::as_ptr(fun) as usize)),
            },
        };
        key.push(Word::Form(form, parts.len()));
        parts.iter().for_each(|part| spell(self, part, key));
    }

    /// A function is known by its result on an unknown argument, if that can be computed.
    fn spell_function(&mut self, domain: &Ty<'db>, function: &Val<'db>, key: &mut Vec<Word>) {
        key.push(Word::Form("function", 2));
        self.spell_type(domain, key);
        let (in_use, first_hazard) = (self.probes_in_use, self.hazards.len());
        match self.probe(domain).and_then(|argument| self.apply(function, &argument)) {
            Ok(result) => self.spell_value(&result, key),
            Err(_) => self.spell_as_written(function, key),
        }
        self.probes_in_use = in_use;
        self.hazards.truncate(first_hazard);
    }

    fn probe(&mut self, ty: &Ty<'db>) -> Result<Val<'db>> {
        let (terms, layout) = (self.terms.clone(), self.layout("", ty)?);
        let mut probe = |(position, leaf): (usize, &Var)| {
            let declare = || terms.var(terms.declare(Var::new("probe", leaf.sort, VarKind::Bound)));
            *self.probes.entry((position, leaf.sort)).or_insert_with(declare)
        };
        let leaves: Vec<_> = (self.probes_in_use..).zip(&layout).map(&mut probe).collect();
        self.probes_in_use += layout.len();
        self.assemble(ty, &mut leaves.into_iter())
    }

    /// The term with each bound variable replaced by the one for its type and the number of binders within.
    fn with_standard_binders(&mut self, root: Term) -> Term {
        let terms = self.terms.clone();
        if !terms.has_binder(root) {
            return root;
        }
        let binder = |term: Term| match *terms.op(term) {
            Op::Forall(var) | Op::Exists(var) | Op::Lambda(var) => Some(var),
            _ => None,
        };
        terms.rewrite(root, &mut FxHashMap::default(), |term| {
            let Some(own) = binder(term) else { return term };
            let (info, body) = (terms.info(own), terms.args(term)[0]);
            let within = terms.post_order([body]).into_iter().filter_map(binder).count();
            let key = (within, Word::Scalar(info.sort, info.low.clone(), info.high.clone()));
            let standard = *self.standard_binders.entry(key).or_insert_with(|| terms.declare(info.clone()));
            let body = terms.substitute(body, |var, _| (var == own).then(|| terms.var(standard)));
            match terms.op(term) {
                Op::Forall(_) => terms.forall(standard, body),
                Op::Exists(_) => terms.exists(standard, body),
                _ => terms.lambda(terms.sort(term), standard, body),
            }
        })
    }

    /// A name for the sort of a declared type that no other sort has, since equal names make one sort.
    pub fn sort_name(&mut self, decl: DeclId, instance: Option<InstanceId>) -> String {
        if let Some(known) = self.sort_names.get(&(decl, instance)) {
            return known.clone();
        }
        let name = self.new_sort_name(self.db.name_of(decl));
        self.sort_names.insert((decl, instance), name.clone());
        name
    }

    pub fn new_sort_name(&mut self, plain: &str) -> String {
        let mut names = std::iter::once(plain.to_owned()).chain((2..).map(|number| format!("{plain}_{number}")));
        names
            .find(|name| name != "any" && self.taken_sort_names.insert(name.clone()))
            .expect("there are names without end")
    }
}
