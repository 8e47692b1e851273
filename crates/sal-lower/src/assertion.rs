//! Turns assertions and modules into problems.

use std::rc::Rc;

use sal_ir::{Claim, Generic, Goal, Problem, Role, SortKind, System, Term};
use sal_sema::hir::{self, ContextParam, Decl, ModuleId, Node};
use sal_sema::{Database, DeclId, File, Namespace, Res, Span, Symbol};

use crate::lowerer::{Lowerer, Result};
use crate::premises::Premises;
use crate::value::{Actual, Env, InstanceId, Scope, Shape, ShapeKind, TyKind};
use crate::wishes::{Variation, Wishes};
use crate::{Budget, Lowered, Lowering, Refusal, RefusalKind};

/// Lowers assertions of `file`. `instance` is the text between the braces of a parametric context. Without it, such
/// a context gives a family, or for a chain of components a generic system.
pub fn lower_assertions(
    db: &Database,
    file: File,
    instance: Option<&str>,
    assertions: &[DeclId],
    budget: Budget,
) -> Lowering {
    lower_with(db, (file, instance), assertions, budget, &Wishes::default())
}

/// [`lower_assertions`] for one module, with those of `lemmas` that are about its components. Parameters that have no
/// actuals and size nothing become constants. Where a context without actuals has both a family and a generic
/// system, `reads_otherwise` asks for the one that [`lower_assertions`] does not give.
pub fn lower_for_proof(
    db: &Database,
    (file, instance): (File, Option<&str>),
    (reads_otherwise, variation): (bool, Variation),
    assertions: &[DeclId],
    lemmas: &[DeclId],
    budget: Budget,
) -> Lowering {
    let lower = |takes_values| {
        lower_with(
            db,
            (file, instance),
            assertions,
            budget,
            &Wishes { lemmas: lemmas.to_vec(), takes_values, reads_otherwise, variation },
        )
    };
    let lowering = lower(matches!(variation, Variation::OpenParameter(_)));
    let lacks_instance = lowering.refused.iter().any(|(_, refusal)| refusal.kind == RefusalKind::NeedsInstance);
    if lowering.problems.is_empty() && lacks_instance && !reads_otherwise { lower(true) } else { lowering }
}

/// [`lower_module`], where parameters that have no actuals and size nothing become constants.
pub fn lower_for_deadlock(
    db: &Database,
    (file, instance): (File, Option<&str>),
    module: &str,
    budget: Budget,
) -> std::result::Result<Lowered, Refusal> {
    lower_module(db, file, instance, module, budget).or_else(|refusal| {
        if refusal.kind != RefusalKind::NeedsInstance || db.member(file, Namespace::Module, module).is_none() {
            return Err(refusal);
        }
        let mut lowerer = Lowerer::new(db, file, budget);
        lowerer.wishes.takes_values = true;
        lowerer.module_problem(file, None, module).map_err(|_| refusal)
    })
}

fn lower_with(
    db: &Database,
    (file, instance): (File, Option<&str>),
    assertions: &[DeclId],
    budget: Budget,
    wishes: &Wishes,
) -> Lowering {
    let mut lowering = Lowering::default();
    let mut groups: Vec<(ModuleKey, Vec<DeclId>)> = Vec::new();
    for &decl in assertions {
        match (sound(db, decl), &db.body(decl).decl) {
            (Err(refusal), _) => lowering.refused.push((decl, *refusal)),
            (Ok(()), Decl::Assertion { module, .. }) => {
                let key = module_key(db, decl, *module);
                match groups.iter_mut().find(|(known, _)| *known == key) {
                    Some((_, group)) => group.push(decl),
                    None => groups.push((key, vec![decl])),
                }
            }
            _ => {}
        }
    }
    for (_, group) in groups {
        let read = |is_generic: bool| {
            let (mut lowerer, mut refused) = (Lowerer::new(db, file, budget), Vec::new());
            lowerer.wishes = wishes.clone();
            lowerer.opening.is_allowed = !is_generic && !wishes.takes_values;
            lowerer.generic_indices = is_generic.then(Vec::new);
            let lowered = lowerer.problem(file, instance, &group, &mut refused);
            (lowered.map(|it| (it, refused)).map_err(|it| lowerer.explain(file, &it)), lowerer.opening)
        };
        let ((exact, opening), rank) = (read(false), usize::from(wishes.reads_otherwise));
        let mut readings = vec![exact];
        if !opening.parameters.is_empty() && (rank > 0 || opening.is_chain || readings[0].is_err()) {
            readings.insert(usize::from(!opening.is_chain), read(true).0);
            readings.sort_by_key(std::result::Result::is_err);
        }
        match readings.into_iter().nth(rank).unwrap_or_else(|| Err(*needs_instance(db, file))) {
            Ok((lowered, refused)) => {
                lowering.refused.extend(refused);
                lowering.problems.extend((!lowered.assertions.is_empty()).then_some(lowered));
            }
            Err(refusal) => lowering.refused.extend(group.iter().map(|&decl| (decl, refusal.clone()))),
        }
    }
    lowering
}

/// Lowers a module of `file`, given by its name or as an expression such as `process[1]`, with the one goal that it
/// cannot deadlock.
pub fn lower_module(
    db: &Database,
    file: File,
    instance: Option<&str>,
    module: &str,
    budget: Budget,
) -> std::result::Result<Lowered, Refusal> {
    let mut lowerer = Lowerer::new(db, file, budget);
    lowerer.module_problem(file, instance, module).map_err(|refusal| *refusal)
}

pub(crate) fn refusal(db: &Database, kind: RefusalKind, decl: DeclId, message: String) -> Box<Refusal> {
    Box::new(Refusal { kind, message, span: Span { file: db.file_of(decl), range: db.name_range(decl) } })
}

pub(crate) fn sound(db: &Database, decl: DeclId) -> Result<()> {
    let Some(broken) = db.broken_dependency(decl) else { return Ok(()) };
    let message = if broken == decl {
        "it has an error".into()
    } else {
        format!("it uses `{}`, which has an error", db.name_of(broken))
    };
    Err(refusal(db, RefusalKind::Error, broken, message))
}

pub(crate) fn needs_instance(db: &Database, file: File) -> Box<Refusal> {
    let message = "the context has parameters: give them with `--instance` or a `% salcheck: instance` directive";
    refusal(db, RefusalKind::NeedsInstance, db.header(file), message.into())
}

/// The tokens of a module expression, and the declarations that they mean.
type ModuleKey = (Vec<String>, Vec<(Symbol, Option<DeclId>)>);

fn module_key(db: &Database, decl: DeclId, module: ModuleId) -> ModuleKey {
    let (ranges, checked) = (db.ranges(decl), db.checked(decl));
    let range = ranges.of(module);
    let symbol = |(name, _)| match checked.res(name) {
        Res::Symbol(symbol, sal_sema::Instance::Ref(by, _)) if by != decl => Some((symbol, Some(by))),
        Res::Symbol(symbol, _) => Some((symbol, None)),
        _ => None,
    };
    let names = db.body(decl).names().filter(|&(name, _)| range.contains_range(ranges.of(name)));
    let text = &db.text(db.file_of(decl))[range];
    let tokens = sal_syntax::tokenize(text).filter(|(kind, _)| !kind.is_trivia());
    (tokens.map(|(_, token)| text[token].to_owned()).collect(), names.filter_map(symbol).collect())
}

impl<'db> Lowerer<'db> {
    /// What stands in the way of a lowering for all parameters is the missing instance.
    fn explain(&self, file: File, refusal: &Refusal) -> Refusal {
        if self.has_open_parameters || self.wishes.takes_values {
            *needs_instance(self.db, file)
        } else {
            refusal.clone()
        }
    }

    pub fn root_instance(&mut self, file: File, actuals: Option<&str>) -> Result<InstanceId> {
        let db = self.db;
        let params = db.context_params(file);
        if params.is_empty() {
            return Ok(self.instance(file, Vec::new()));
        }
        sound(db, db.header(file))?;
        if let Some(actuals) = actuals {
            let (decl, reference) = db
                .instance(file, actuals)
                .map_err(|it| refusal(db, RefusalKind::Error, db.header(file), it.message))?;
            let scratch = self.instance(db.file_of(decl), Vec::new());
            let instance = self.referenced(&self.env(scratch, decl), reference, file)?;
            return self.open_parameter(file, instance).map(|()| instance);
        }
        self.has_open_parameters = !self.wishes.takes_values;
        let instance = self.instance(file, Vec::new());
        let env = self.env(instance, db.header(file));
        for param in params {
            let binder = match *param {
                ContextParam::Value(binder) => binder,
                ContextParam::Type(name) => {
                    let name = self.new_sort_name(&env.body[name]);
                    let sort = self.uninterpreted_sort(name);
                    self.instances[instance].1.push(Actual::Type(TyKind::scalar(sort)));
                    continue;
                }
            };
            let ty = self.binder_type(&env, &[binder])?;
            let value = self.rigid_value(env.body.binder_name(binder), &ty, &env, Node::Binder(binder))?;
            let constant = self.terms.as_var(self.term(&value)?);
            let parameters = if self.wishes.takes_values { &mut self.parameters } else { &mut self.opening.parameters };
            parameters.extend(constant.map(|(var, _)| var));
            self.instances[instance].1.push(Actual::Value(value));
        }
        Ok(instance)
    }

    fn problem(
        &mut self,
        file: File,
        actuals: Option<&str>,
        group: &[DeclId],
        refused: &mut Vec<(DeclId, Refusal)>,
    ) -> Result<Lowered> {
        let instance = self.root_instance(file, actuals)?;
        let env = self.env(instance, group[0]);
        let Decl::Assertion { module, .. } = env.body.decl else { return Err(self.refuse("this assertion")) };
        let shape = self.shape(&env, module)?;
        let (system, scope) = self.system(&shape, true)?;
        let is_hopeless = self.generic_indices.as_ref().map_or_else(|| self.family().is_none(), Vec::is_empty);
        if self.has_open_parameters && (is_hopeless || system.has_flows()) {
            return Err(needs_instance(self.db, file));
        }
        self.refuse_sizes(&system)?;
        let scope = Rc::new(scope);
        let (mut goals, mut assertions) = (Vec::new(), Vec::new());
        for &decl in group {
            match self.goal(&Env { state: Some(scope.clone()), ..self.env(instance, decl) }, &scope) {
                Ok(goal) => {
                    goals.push(goal);
                    assertions.push(decl);
                }
                Err(refusal) => refused.push((decl, self.explain(file, &refusal))),
            }
        }
        // They pass through the last stages with the others, which take out the undefined values that have no effect.
        let mut lemmas = self.component_lemmas(instance, &system);
        goals.extend(lemmas.iter().map(|lemma| lemma.goal.clone()));
        let mut lowered = self.finish(system, goals, assertions);
        let finished = lowered.problem.goals.split_off(lowered.assertions.len());
        lemmas.iter_mut().zip(finished).for_each(|(lemma, goal)| lemma.goal = goal);
        Ok(Lowered { component_lemmas: lemmas, ..lowered })
    }

    /// An integer parameter may be the size of an array that could not be split into its elements.
    fn refuse_sizes(&self, system: &System) -> Result<()> {
        let kind = |&var: &sal_ir::VarId| self.terms.sort_kind(self.terms.info(var).sort);
        let has_array = system.vars.iter().any(|var| matches!(kind(var), SortKind::Array { .. }));
        match has_array && self.parameters.iter().any(|var| *kind(var) == SortKind::Int) {
            true => Err(needs_instance(self.db, self.root)),
            false => Ok(()),
        }
    }

    fn module_problem(&mut self, file: File, actuals: Option<&str>, text: &str) -> Result<Lowered> {
        let db = self.db;
        let fail = |why: String| refusal(db, RefusalKind::Error, db.header(file), why);
        let is_parametric = !db.context_params(file).is_empty();
        if is_parametric && actuals.is_none() && !self.wishes.takes_values && !text.contains('!') {
            return Err(needs_instance(db, file));
        }
        let (instance, decl) = match db.member(file, Namespace::Module, text) {
            Some(symbol) => (self.root_instance(file, actuals)?, symbol.decl),
            None => {
                if let Some(error) = sal_syntax::parse_module(text).errors().first() {
                    return Err(fail(format!("`{text}` is not a module: {error}")));
                }
                let context = db.context_name(file).unwrap_or_default();
                let import = match actuals {
                    Some(actuals) if is_parametric => {
                        format!("IMPORTING {context}{{{}\n}};", db.actuals_in_order(file, actuals).map_err(fail)?)
                    }
                    _ if is_parametric => String::new(),
                    _ => format!("IMPORTING {context};"),
                };
                let scratch =
                    db.scratch(file, format!("instance: CONTEXT = BEGIN {import} chosen: MODULE = {text}\n; END"));
                let errors = db.diagnostics(scratch);
                if let Some(error) = errors.iter().find(|it| it.severity == sal_sema::Severity::Error) {
                    return Err(fail(format!("`{text}` is not a module: {}", error.message)));
                }
                (
                    self.instance(scratch, Vec::new()),
                    *db.decls(scratch).last().ok_or_else(|| fail("no such module".into()))?,
                )
            }
        };
        sound(db, decl)?;
        let env = self.env(instance, decl);
        let body = match &env.body.decl {
            Decl::Module { params, body } if params.is_empty() => *body,
            _ => return Err(fail(format!("`{text}` has parameters: give them as in `{text}[..]`"))),
        };
        let shape = self.shape(&env, body)?;
        let vars = shape.vars.clone();
        let shape = Shape { vars, env, id: body, kind: ShapeKind::Named(text.to_owned(), shape.into()) };
        let (system, _) = self.system(&shape, true)?;
        self.refuse_sizes(&system)?;
        Ok(self.finish(system, vec![Goal::new(text, Claim::DeadlockFree, Role::Target)], vec![decl]))
    }

    pub fn finish(&mut self, mut system: System, goals: Vec<Goal>, assertions: Vec<DeclId>) -> Lowered {
        system.unused_axioms = self.add_unused_assumptions();
        (system.rigid, system.axioms) = (self.rigid.clone(), self.axioms.clone());
        system.parameters = self.parameters.clone();
        let (elements, bases) = (self.generic_elements.clone(), self.generic_bases.clone());
        system.generic = self.generic_indices.clone().map(|indices| Generic { indices, elements, bases });
        system.spelling = self.finish_spelling(&system).into();
        system.family = self.family().filter(|_| system.generic.is_none());
        let mut problem = Problem { system, goals };
        self.add_undefined(&mut problem);
        let equations = std::mem::take(&mut problem.system.equations);
        problem.system.equations = sal_ir::risky_equations(&problem.system, equations);
        Lowered { problem, assertions, source_map: self.source_map.clone(), component_lemmas: Vec::new() }
    }

    pub fn goal(&mut self, env: &Env<'db>, scope: &Scope<'db>) -> Result<Goal> {
        self.reset_steps();
        self.premises = Premises::default();
        self.hazards.clear();
        (self.place, self.place_instance) = ((env.decl, Node::Decl), env.instance);
        let Decl::Assertion { claim, .. } = env.body.decl else { return Err(self.refuse("this assertion")) };
        let mut specification = None;
        let claim = match claim {
            hir::Claim::Property(property) => {
                self.premises = Premises::of(env, property);
                Claim::Formula(self.scalar(env, property)?)
            }
            hir::Claim::Implements(module) => {
                let shape = self.shape(env, module)?;
                let (formulas, parts) = self.specification(&shape, scope)?;
                specification = Some(parts.into());
                Claim::Implements(formulas.into())
            }
        };
        let terms = self.terms.clone();
        match claim {
            _ if self.has_open_sizes() && claim.invariant(&terms).is_none() => {
                return Err(
                    self.refuse("a claim other than an invariant about a multi-composition of open or huge size")
                );
            }
            Claim::Formula(formula) if terms.has_ltl(formula) && terms.has_ctl(formula) => {
                return Err(self.refuse("a property that mixes LTL and CTL"));
            }
            _ => {}
        }
        let is_initial = matches!(claim, Claim::Formula(formula) if !terms.is_temporal(formula));
        let hazards = self.take_hazards(Term::TRUE, is_initial)?;
        let mut goal = Goal { hazards, specification, ..Goal::new(self.db.name_of(env.decl), claim, Role::Target) };
        goal.premises = std::mem::take(&mut self.premises).finish(env, &terms, |premise| self.origin(env, premise));
        Ok(goal)
    }
}
