//! The second pass over a module expression: hands each part its variables, and builds the composition tree.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use sal_ir::{Constraint, ConstraintKind, Occasion, Origin, Process, Specification, System, Term, VarId, VarKind};
use sal_sema::Res;
use sal_sema::hir::{Composition, VarClass};

use crate::frames::Wired;
use crate::instance_names::InstanceNames;
use crate::lowerer::{Lowerer, Result};
use crate::value::{Env, Scope, Shape, ShapeKind, Slot, Val};
use crate::wishes::Component;

/// A system being put together.
pub(crate) struct Draft {
    pub system: System,
    pub definitions: Vec<(VarId, Term, Origin)>,
    pub bases: usize,
    /// Whether the source map describes this system.
    pub is_main: bool,
    pub names: InstanceNames,
}

impl Draft {
    /// The number of the base module that is being lowered, if it is one of the main system.
    pub fn main_base(&self) -> Option<usize> {
        self.is_main.then_some(self.bases)
    }
}

/// Where a part stands in the whole.
#[derive(Clone, Default)]
pub(crate) struct Position<'db> {
    pub name: String,
    /// The names of the declared modules around that one, outermost first.
    pub outer: Vec<String>,
    /// The indices of the enclosing multi-compositions that `name` does not show.
    pub indices: Vec<String>,
    pub withs: Option<Rc<Scope<'db>>>,
}

impl<'db> Lowerer<'db> {
    /// The module as a system over new variables, which it returns by name.
    pub fn system(&mut self, shape: &Shape<'db>, is_main: bool) -> Result<(System, Scope<'db>)> {
        let mut system = System::new(self.terms.clone(), Process::Sync(Vec::new()));
        let mut scope = Scope::default();
        for var in &shape.vars {
            let (outer, origin) =
                (std::mem::replace(&mut self.place, var.declared_at), self.origin_at(var.declared_at));
            let (value, leaves) = self.declare(&var.name, &var.ty, VarKind::State, Some(origin))?;
            system.constraints.extend(self.type_constraints(&var.ty, &value, Some(origin))?);
            self.place = outer;
            system.inputs.extend(leaves.iter().filter(|_| var.class == VarClass::Input));
            system.locals.extend(leaves.iter().filter(|_| var.class == VarClass::Local));
            system.vars.extend(leaves);
            scope.insert(var.name.clone(), Slot::new(value));
        }
        let outer = std::mem::take(&mut self.equations);
        let mut system = self.system_over(shape, &scope, system, is_main)?;
        self.nested(&shape.env, shape.id, |this| this.enforce_fields(&mut system))?;
        system.equations = std::mem::replace(&mut self.equations, outer);
        Ok((system, scope))
    }

    fn system_over(&mut self, shape: &Shape<'db>, scope: &Scope<'db>, system: System, is_main: bool) -> Result<System> {
        let mut draft = Draft { system, definitions: Vec::new(), bases: 0, is_main, names: InstanceNames::default() };
        let wired = self.wire(shape, scope, &Position::default(), &mut draft)?;
        let Draft { mut system, definitions, names, .. } = draft;
        let defined: FxHashSet<VarId> = wired.bases().iter().flat_map(|base| &base.defined).copied().collect();
        system.process = wired.assemble(&defined).process;
        if is_main {
            let path =
                |(outer, base): (&Vec<String>, &sal_ir::Base)| outer.iter().chain([&base.name]).cloned().collect();
            self.spelling.paths = names.paths.iter().zip(system.process.bases()).map(path).collect();
        }
        let labels = names.apply(&mut system.process);
        self.spelling.labels.extend(labels.into_iter().filter(|_| is_main));
        order_definitions(&mut system, definitions);
        self.check_owners(&system)?;
        Ok(system)
    }

    /// The right side of IMPLEMENTS, over the variables of the left: as formulas, and in its parts.
    pub fn specification(&mut self, shape: &Shape<'db>, scope: &Scope<'db>) -> Result<(Specification, System)> {
        let mut types = Vec::new();
        for var in &shape.vars {
            let slot = scope.get(&var.name).ok_or_else(|| self.refuse("a specification with variables of its own"))?;
            let (holds, origin) = (self.member(&var.ty, &slot.current)?, Some(self.origin_at(var.declared_at)));
            types.push(Constraint { holds, kind: ConstraintKind::Type, origin });
        }
        let first_equation = self.equations.len();
        let mut system =
            self.system_over(shape, scope, System::new(self.terms.clone(), Process::Sync(Vec::new())), false)?;
        if system.has_flows() || self.generic_indices.is_some() || self.opening.has_components() {
            return Err(self.refuse("a specification with flows, or of unknown size"));
        }
        let state = self.terms.and(types.iter().map(|it| it.holds).chain([system.state_formula()]));
        let variables: Vec<Val> = shape.vars.iter().map(|var| scope[&var.name].current.clone()).collect();
        let [state, init, step] =
            self.compare_on_domains(&variables, [state, system.init_formula(), system.closed_step_formula()])?;
        system.constraints.extend(types);
        system.equations = self.equations.split_off(first_equation);
        Ok((Specification { state, init, step }, system))
    }

    /// `INIT_PRED` of a state, or `TRANS_PRED` of a pair of states. Both include the module's definitions.
    pub fn module_predicate(&mut self, shape: &Shape<'db>, is_init: bool, argument: &Val<'db>) -> Result<Term> {
        let terms = self.terms.clone();
        let (known, outer_hazards) = (self.undefined.len(), std::mem::take(&mut self.hazards));
        let left_sides = std::mem::take(&mut self.left_sides);
        let lowered = self.system(shape, false);
        (self.hazards, self.left_sides) = (outer_hazards, left_sides);
        let (system, scope) = lowered?;
        if system.has_flows() || self.generic_indices.is_some() || self.opening.has_components() {
            return Err(self.refuse("a predicate of a module with flows, or of unknown size"));
        }
        let own = crate::expr::record(scope.iter().map(|(name, slot)| (name.clone(), slot.current.clone())).collect());
        let mut given = FxHashMap::default();
        for (step, state) in (0..).zip(if is_init { std::slice::from_ref(argument) } else { argument.items() }) {
            let vars = own.leaves().into_iter().filter_map(|leaf| Some((terms.as_var(leaf)?.0, step)));
            given.extend(vars.zip(self.leaves_like(&own, state)?));
        }
        let state = system.state_formula();
        let holds = if is_init {
            system.init_formula()
        } else {
            terms.and([system.closed_step_formula(), terms.shift(state, 1)])
        };
        let [holds] = self.compare_on_domains(std::slice::from_ref(&own), [terms.and([state, holds])])?;
        // Its undefined values belong to one state of the module that applies it.
        let is_undefined = |var: VarId| self.undefined[known..].iter().flat_map(|it| &it.leaves).any(|it| it.0 == var);
        let is_bound = |term: Term| terms.as_var(term).is_some_and(|(var, _)| terms.info(var).kind == VarKind::Bound);
        let has_many_arguments = terms.post_order(argument.leaves()).into_iter().any(is_bound);
        if terms
            .timed_vars([holds])
            .into_iter()
            .any(|(var, step)| is_undefined(var) && (step > 0 || has_many_arguments))
        {
            return Err(self.refuse("this predicate of a module with an operation that may have no value"));
        }
        Ok(terms.substitute(holds, |var, step| given.get(&(var, step)).copied()))
    }

    fn wire(
        &mut self,
        shape: &Shape<'db>,
        scope: &Scope<'db>,
        position: &Position<'db>,
        draft: &mut Draft,
    ) -> Result<Wired> {
        let env = Env { withs: position.withs.clone(), ..shape.env.clone() };
        self.nested(&shape.env, shape.id, |this| match &shape.kind {
            ShapeKind::Base(base) => this.base(shape, base, env, scope.clone(), position, draft),
            ShapeKind::Named(..) if let Some(real) = this.with_state(&env, shape)? => {
                this.collect_hazards(Term::TRUE, false, draft)?;
                this.wire(&real, scope, position, draft)
            }
            ShapeKind::Named(name, body) => {
                let mut indices = position.indices.clone();
                indices.retain(|index| !name.ends_with(&format!("[{index}]")) || !body.is_single());
                let outer = position.outer.iter().chain([&position.name]).filter(|it| !it.is_empty()).cloned();
                let inner = Position { name: name.clone(), outer: outer.collect(), indices, withs: None };
                let first_base = draft.bases;
                let wired = this.wire(body, scope, &inner, draft)?;
                if draft.is_main && !this.wishes.lemmas.is_empty() {
                    let (declaration, scope) = ((body.env.decl, body.env.instance), scope.clone().into());
                    let bases = first_base..draft.bases;
                    this.components.push(Component { declaration, name: name.clone(), scope, bases });
                }
                Ok(wired)
            }
            ShapeKind::Hide(body) => this.wire(body, scope, position, draft),
            ShapeKind::Pair(composition, sides) => {
                let mut parts = Vec::new();
                for (at, side) in sides.iter().enumerate() {
                    let is_paired = |name: &str| {
                        sides.iter().all(|it| it.var(name).is_some_and(|var| var.class == VarClass::Local))
                    };
                    let slot = |name: &str| {
                        if is_paired(name) {
                            Slot::new(scope[name].current.items()[at].clone())
                        } else {
                            scope[name].clone()
                        }
                    };
                    let paired = side.vars.iter().filter(|var| is_paired(&var.name));
                    let leaves = paired.flat_map(|var| slot(&var.name).current.leaves());
                    draft.names.paired.extend(leaves.filter_map(|leaf| Some(this.terms.as_var(leaf)?.0)));
                    let scope = side.vars.iter().map(|var| (var.name.clone(), slot(&var.name))).collect();
                    parts.push(this.wire(side, &scope, position, draft)?);
                }
                Ok(Wired::compose(*composition, parts))
            }
            ShapeKind::Multi { composition, instances, is_generic } => {
                let (mut parts, first_base, mark) = (Vec::new(), draft.bases, this.mark(draft));
                let open = this.terms.as_var(instances[0].0.leaves().first().copied().unwrap_or(Term::TRUE));
                let open = open.filter(|_| *is_generic && this.generic_indices.is_none());
                this.opening.enclosing.extend(open.map(|(index, _)| (index, *composition)));
                for (index, instance) in instances {
                    let mut scope = scope.clone();
                    for local in instance.vars.iter().filter(|var| var.class == VarClass::Local) {
                        let element = this.apply(&scope[&local.name].current, index)?;
                        if *is_generic {
                            let origin = Some(this.origin_at(local.declared_at));
                            draft.system.constraints.extend(this.type_constraints(&local.ty, &element, origin)?);
                        }
                        scope.insert(local.name.clone(), Slot::new(element));
                    }
                    let indices = [&position.indices[..], &[this.show(index)]].concat();
                    parts.push(this.wire(instance, &scope, &Position { indices, ..position.clone() }, draft)?);
                }
                if let Some(open) = this.opening.enclosing.pop_if(|_| open.is_some()) {
                    this.for_all_components(open, &mut parts[0], mark, draft)?;
                    return Ok(Wired::compose(*composition, parts));
                }
                this.generic_bases.extend((first_base..draft.bases).filter(|_| *is_generic));
                if *is_generic && *composition == Composition::Async {
                    // The other instances. What this one keeps to itself stands still all the same.
                    let others = Wired::Owning(Wired::Composed(Composition::Sync, Vec::new()).into(), parts[0].owned());
                    parts.push(others);
                }
                Ok(Wired::compose(*composition, parts))
            }
            ShapeKind::Rename(renames, body) => {
                let mut inner = Scope::default();
                for var in &body.vars {
                    let slot = match renames.iter().find(|rename| env.body[rename.source] == var.name) {
                        None => scope[&var.name].clone(),
                        Some(rename) => {
                            let root = match env.checked.res(rename.target.name) {
                                with @ Res::WithVar(_) => env.slot(with),
                                _ => scope.get(&env.body[rename.target.name]),
                            };
                            let root = root.ok_or_else(|| this.refuse("this target of a RENAME"))?.clone();
                            let first_hazard = this.hazards.len();
                            let path = this.selectors(&env, &rename.target.steps)?;
                            let is_open = !this.opening.enclosing.is_empty();
                            let part = match var.class {
                                VarClass::Output | VarClass::Global if is_open => this.part(&root.current, &path)?.0,
                                _ => path.iter().try_fold(root.current.clone(), |part, it| this.select(&part, it))?,
                            };
                            this.note_wire(var.class, &path);
                            this.reject_faults(first_hazard)?;
                            if var.class != VarClass::Input
                                && this.generic_indices.is_none()
                                && !is_open
                                && this.hazards[first_hazard..].iter().any(|it| !it.is_branch())
                            {
                                return Err(this.refuse("a RENAME to an element that may lie outside its array"));
                            }
                            this.collect_hazards(Term::TRUE, false, draft)?;
                            if path.is_empty() { root } else { Slot::new(part) }
                        }
                    };
                    inner.insert(var.name.clone(), slot);
                }
                this.wire(body, &inner, position, draft)
            }
            ShapeKind::With(added, body) => {
                let added = &shape.vars[..*added];
                let mut withs = position.withs.as_deref().cloned().unwrap_or_default();
                withs.extend(added.iter().map(|var| (var.name.clone(), scope[&var.name].clone())));
                let wired =
                    this.wire(body, scope, &Position { withs: Some(withs.into()), ..position.clone() }, draft)?;
                let globals = added
                    .iter()
                    .filter(|var| var.class == VarClass::Global)
                    .flat_map(|var| scope[&var.name].current.leaves());
                let owned: FxHashSet<VarId> = wired.owned().into_iter().collect();
                let mut loose: Vec<VarId> = globals
                    .filter_map(|leaf| {
                        let whole = if this.opening.enclosing.is_empty() { leaf } else { this.terms.path(leaf).0 };
                        Some(this.terms.as_var(whole)?.0)
                    })
                    .collect();
                loose.retain(|var| !owned.contains(var));
                if !loose.is_empty() && !this.opening.enclosing.is_empty() {
                    return Err(this.refuse("a GLOBAL that nothing writes, in a multi-composition of open size"));
                }
                Ok(if loose.is_empty() { wired } else { Wired::Owning(wired.into(), loose) })
            }
        })
    }

    /// Moves the pending hazards into the system, under `guard`.
    pub fn collect_hazards(&mut self, guard: Term, initial: bool, draft: &mut Draft) -> Result<()> {
        self.collect_branches(if initial { Occasion::Start } else { Occasion::Any }, draft.main_base());
        draft.system.hazards.extend(self.take_hazards(guard, initial)?);
        Ok(())
    }
}

impl Shape<'_> {
    /// Whether it has just one base module.
    fn is_single(&self) -> bool {
        match &self.kind {
            ShapeKind::Base(_) => true,
            ShapeKind::Hide(body) | ShapeKind::Rename(_, body) | ShapeKind::With(_, body) => body.is_single(),
            _ => false,
        }
    }
}

/// Puts each definition after those that it reads. One that cannot be a function of earlier ones is a constraint.
fn order_definitions(system: &mut System, definitions: Vec<(VarId, Term, Origin)>) {
    let terms = system.terms.clone();
    let controlled = system.process.controlled();
    let mut functional: FxHashMap<VarId, usize> = FxHashMap::default();
    for (at, &(var, ..)) in
        definitions.iter().enumerate().filter(|(_, (var, ..))| controlled.binary_search(var).is_err())
    {
        functional.entry(var).or_insert(at);
    }
    let mut readers = vec![Vec::new(); definitions.len()];
    let mut waiting_for = vec![0; definitions.len()];
    for (at, &(_, value, _)) in definitions.iter().enumerate() {
        for read in terms.free_vars([value]).iter().filter_map(|var| functional.get(var)) {
            readers[*read].push(at);
            waiting_for[at] += 1;
        }
    }
    let is_functional = |at: usize| functional.get(&definitions[at].0) == Some(&at);
    let mut ready: Vec<usize> = (0..definitions.len()).rev().filter(|&at| waiting_for[at] == 0).collect();
    while let Some(at) = ready.pop() {
        if is_functional(at) {
            system.definitions.push((definitions[at].0, definitions[at].1));
        }
        for &reader in &readers[at] {
            waiting_for[reader] -= 1;
            ready.extend((waiting_for[reader] == 0).then_some(reader));
        }
    }
    for (_, &(var, value, origin)) in
        definitions.iter().enumerate().filter(|&(at, _)| waiting_for[at] > 0 || !is_functional(at))
    {
        system.constraints.push(Constraint {
            holds: terms.eq(terms.var(var), value),
            kind: ConstraintKind::Definition,
            origin: Some(origin),
        });
    }
}
