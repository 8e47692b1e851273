//! Lowers one instance of a base module.

use rustc_hash::FxHashSet;
use sal_ir::{Base, Command, Constraint, ConstraintKind, Fired, Occasion, Term, Var, VarId, VarKind};
use sal_sema::hir::{self, BaseModule, CommandId, DefId, Section, VarClass};

use crate::assign::Assignments;
use crate::frames::Wired;
use crate::lowerer::{Lowerer, Result};
use crate::value::{Env, Scope, Shape, Slot};
use crate::wire::{Draft, Position};

/// A guarded command, with the indices of the enclosing multi-commands bound.
struct Guarded<'db> {
    env: Env<'db>,
    command: Command,
    defs: &'db [DefId],
}

/// The leaves of the variables in a DEFINITION section.
struct Defined {
    parts: Vec<VarId>,
    /// Those that no left side covers.
    remainder: FxHashSet<VarId>,
    /// Those of `parts` of which a left side covers only some elements.
    in_part: FxHashSet<VarId>,
}

impl<'db> Lowerer<'db> {
    pub fn base(
        &mut self,
        shape: &Shape<'db>,
        module: &'db BaseModule,
        env: Env<'db>,
        mut scope: Scope<'db>,
        position: &Position<'db>,
        draft: &mut Draft,
    ) -> Result<Wired> {
        let terms = self.terms.clone();
        let (mut controlled, mut private, mark) = (Vec::new(), Vec::new(), self.mark(draft));
        for var in shape.vars.iter().filter(|var| var.class != VarClass::Input) {
            let leaves = self.own_leaves(&var.name, &mut scope, draft)?;
            if var.class == VarClass::Local && !self.opening.enclosing.is_empty() {
                let is_typed = self.beyond_bounds(&var.ty, &scope[&var.name].current)?;
                self.take_for_granted(is_typed);
            }
            private.extend(leaves.iter().filter(|_| var.class != VarClass::Global));
            if leaves.first().is_some_and(|leaf| draft.names.paired.contains(leaf)) {
                let named = leaves.iter().zip(self.layout(&var.name, &var.ty)?);
                draft.names.locals.extend(named.map(|(&leaf, local)| (leaf, draft.bases, local.name)));
            }
            controlled.extend(leaves);
        }
        let env = Env { state: Some(scope.into()), ..env };
        let before = (draft.definitions.len(), draft.system.constraints.len());
        let first_equation = self.equations.len();
        let Defined { parts: mut defined, mut remainder, in_part } =
            self.definitions(&env, &module.definitions, draft)?;
        self.move_equations(first_equation, sal_ir::Section::Definition);
        let values = draft.definitions[before.0..].iter().map(|&(_, value, _)| value);
        let mentioned = terms.free_vars(values.chain(draft.system.constraints[before.1..].iter().map(|it| it.holds)));
        let own: FxHashSet<VarId> = controlled.iter().copied().collect();
        if self.branches.is_some() && draft.is_main {
            self.own_vars.clone_from(&own);
        }
        let is_defined: FxHashSet<VarId> = defined.iter().copied().collect();

        self.left_sides.clear();
        let mut init =
            module.init_formulas.iter().map(|&formula| self.scalar(&env, formula)).collect::<Result<Vec<_>>>()?;
        init.extend(module.initialization.as_ref().map(|section| self.initialization(&env, section)).transpose()?);
        if self.left_sides.iter().any(|var| in_part.contains(var)) {
            return Err(self.refuse(
                "an array that is partly defined and partly initialised, where constants do not single out the parts",
            ));
        }
        draft.system.init.extend(init.into_iter().flat_map(|formula| terms.conjuncts(formula)));
        self.collect_hazards(Term::TRUE, true, draft)?;

        let invariant =
            terms.and(module.invariants.iter().map(|&it| self.scalar(&env, it)).collect::<Result<Vec<_>>>()?);
        let afterwards = terms.substitute(invariant, |var, _| own.contains(&var).then(|| terms.next(var)));
        let mut commands = match &module.transition {
            Some(section) => self.transition(&env, section, draft)?,
            None => vec![Command::default()],
        };
        self.collect_hazards(Term::TRUE, false, draft)?;
        for command in &mut commands {
            command.guard = terms.and([command.guard, invariant, afterwards]);
            command.flow.iter_mut().for_each(|flow| flow.invariant = invariant);
            if command.writes().iter().any(|var| is_defined.contains(var) || !own.contains(var)) {
                return Err(self.refuse("an assignment to a variable that is defined, or is not the module's own"));
            }
        }
        self.left_sides.iter().for_each(|var| _ = remainder.remove(var));
        // A variable in DEFINITION has no frame, so a part of it that is no left side is free.
        let is_framed = |var: &VarId| !is_defined.contains(var) && !remainder.contains(var);
        private.retain(is_framed);
        controlled.retain(is_framed);
        defined.extend(remainder);
        defined.sort_unstable();

        if draft.is_main && commands.iter().any(|command| command.flow.is_some()) {
            for var in &shape.vars {
                let leaves = env.state.iter().flat_map(|scope| scope[&var.name].current.leaves());
                for (leaf, local) in leaves.zip(self.layout(&var.name, &var.ty)?) {
                    terms
                        .as_var(leaf)
                        .into_iter()
                        .for_each(|(leaf, _)| self.source_map.name(draft.bases, leaf, local.name.clone()));
                }
            }
        }
        draft.bases += 1;
        draft.names.paths.push(position.outer.clone());
        let name = if position.name.is_empty() { "module" } else { &position.name };
        let name = position.indices.iter().fold(name.to_owned(), |name, index| format!("{name}[{index}]"));
        let origin = Some(self.origin(&env, shape.id));
        let mut base = Base { name, origin, controlled, defined, mentioned, commands };
        if !self.opening.cells.is_empty() || !self.opening.enclosing.is_empty() {
            self.dissolve_cells(&mut base, &mut private, (draft.bases - 1, mark), draft)?;
        }
        Ok(Wired::Base(base, private))
    }

    /// The variables behind a name that the module writes. Where it is an element of an array of unknown size,
    /// they are new ones, tied to that element.
    fn own_leaves(
        &mut self,
        name: &smol_str::SmolStr,
        scope: &mut Scope<'db>,
        draft: &mut Draft,
    ) -> Result<Vec<VarId>> {
        let (terms, mut vars) = (self.terms.clone(), Vec::new());
        let current = scope[name].current.clone();
        if self.generic_indices.is_none() && current.leaves().iter().any(|&leaf| terms.as_var(leaf).is_none()) {
            if !self.opening.has_components() {
                return Err(
                    self.refuse(format_args!("`{name}`, which is renamed to a part that constants do not single out"))
                );
            }
            for leaf in current.leaves() {
                vars.push(terms.as_var(leaf).map_or_else(|| self.cell_for(leaf), |(var, _)| Ok(var))?);
            }
            let mut cells = vars.iter();
            let direct = current.map(&mut |leaf| cells.next().map_or(leaf, |&var| terms.var(var)));
            scope.insert(name.clone(), Slot::new(direct));
            return Ok(vars);
        }
        let direct = current.map(&mut |leaf| {
            let var = terms.as_var(leaf).map(|(var, _)| var).unwrap_or_else(|| {
                let proxy = terms.declare(Var::new(terms.show(leaf), terms.sort(leaf), VarKind::State));
                let holds = terms.eq(terms.var(proxy), leaf);
                draft.system.constraints.push(Constraint { holds, kind: ConstraintKind::Encoding, origin: None });
                draft.system.vars.push(proxy);
                self.generic_elements.push((proxy, leaf));
                self.per_component.insert(proxy);
                proxy
            });
            vars.push(var);
            terms.var(var)
        });
        if self.generic_indices.is_some() {
            scope.insert(name.clone(), Slot::new(direct));
        }
        Ok(vars)
    }

    /// Adds the DEFINITION section to the system, and returns the variables that it defines.
    fn definitions(&mut self, env: &Env<'db>, defs: &[DefId], draft: &mut Draft) -> Result<Defined> {
        let (mut defined, mut remainder, mut seen) = (Vec::new(), FxHashSet::default(), FxHashSet::default());
        let mut in_part = FxHashSet::default();
        for simple in self.simple_definitions(env, defs)? {
            if let Some(slot) = env.slot(env.checked.res(simple.lhs.name)).filter(|_| seen.insert(simple.id)) {
                remainder.extend(slot.current.leaves().iter().filter_map(|&leaf| Some(self.terms.as_var(leaf)?.0)));
            }
            let origin = self.origin(env, simple.id);
            let constraint = |holds: Term| Constraint { holds, kind: ConstraintKind::Definition, origin: Some(origin) };
            let define = |this: &mut Self| {
                let place = this.place(&simple)?;
                defined.extend(&place.vars);
                in_part.extend(place.vars.iter().copied().filter(|_| !place.rest.is_empty()));
                if let Some((vars, inside)) = &simple.everywhere {
                    let (terms, first) = (this.terms.clone(), this.equations.len());
                    let holds = terms.implies(*inside, this.equation(&simple)?);
                    this.restrict_equations(first, vars, *inside);
                    draft
                        .system
                        .constraints
                        .push(constraint(vars.iter().rev().fold(holds, |body, &var| terms.forall(var, body))));
                    return Ok(());
                } else if simple.is_in || !place.rest.is_empty() {
                    draft.system.constraints.push(constraint(this.equation(&simple)?));
                    return Ok(());
                }
                let right = this.eval(&simple.env, simple.rhs)?;
                this.note_equation(&simple, &place, &right)?;
                for (&var, value) in place.vars.iter().zip(this.leaves_like(&place.whole, &right)?) {
                    if this.fits(var, value) {
                        draft.definitions.push((var, value, origin));
                    } else {
                        draft.system.constraints.push(constraint(this.terms.eq(this.terms.var(var), value)));
                    }
                }
                Ok(())
            };
            self.nested(env, simple.id, |this| this.for_each_index(&simple, define))?;
        }
        self.collect_hazards(Term::TRUE, false, draft)?;
        defined.sort_unstable();
        defined.dedup();
        remainder.retain(|var| defined.binary_search(var).is_err());
        Ok(Defined { parts: defined, remainder, in_part })
    }

    fn initialization(&mut self, env: &Env<'db>, section: &'db Section) -> Result<Term> {
        let plain = self.equations(env, &section.defs)?;
        let mut cases = Vec::new();
        for Guarded { env, command, defs } in self.choice(env, &section.commands)? {
            let first = self.equations.len();
            let body = self.guarded(command.guard, |this| this.equations(&env, defs))?;
            self.restrict_equations(first, &command.choices, self.terms.and([command.guard, body]));
            cases.push(self.terms.project(&command.choices, 0, self.terms.and([command.guard, body])));
        }
        Ok(if section.commands.is_empty() { plain } else { self.terms.and([plain, self.terms.or(cases)]) })
    }

    fn transition(&mut self, env: &Env<'db>, section: &'db Section, draft: &mut Draft) -> Result<Vec<Command>> {
        let mut plain = Assignments::default();
        self.assign_all(env, &section.defs, &mut plain)?;
        self.collect_branches(Occasion::Move(draft.bases), draft.main_base());
        if section.commands.is_empty() {
            let origin =
                section.defs.first().map(|&first| self.origin(env, first)).filter(|_| plain.command.flow.is_some());
            self.note_command(draft.bases, 0, plain.equations);
            return Ok(vec![Command { origin, ..plain.command }]);
        }
        let choice = self.choice(env, &section.commands)?;
        self.collect_hazards(Term::TRUE, false, draft)?;
        let mut commands = Vec::new();
        for Guarded { env, command, defs } in choice {
            let mut all = plain.clone();
            if command.guard != Term::FALSE {
                self.assign_all(&env, defs, &mut all)?;
            } else {
                // Its left sides are framed all the same. What it cannot reach need not make sense.
                let simple = self.simple_definitions(&env, defs).unwrap_or_default();
                simple.iter().for_each(|simple| _ = self.place(simple));
            }
            self.spend(all.command.updates.len())?;
            let fired = Fired { base: draft.bases, command: commands.len() };
            self.collect_branches(Occasion::Firing(fired), draft.main_base());
            self.collect_hazards(command.guard, false, draft)?;
            self.note_command(draft.bases, commands.len(), all.equations);
            let Command { choices, updates, havoc, constraint, flow, .. } = all.command;
            if flow.is_some() && draft.is_main {
                self.source_map.set_arguments(fired, self.arguments(&env));
            }
            commands.push(Command {
                choices: [&command.choices[..], &choices].concat(),
                updates,
                havoc,
                constraint,
                flow,
                ..command
            });
        }
        Ok(commands)
    }

    /// The commands of a section with their guards, multi-commands written out and ELSE made explicit.
    fn choice(&mut self, env: &Env<'db>, ids: &[CommandId]) -> Result<Vec<Guarded<'db>>> {
        let mut all = Vec::new();
        for &id in ids {
            self.push_commands(env, id, &Command::default(), &mut all)?;
        }
        let terms = &self.terms;
        if let Some(otherwise) = all.iter().position(|it| it.command.is_else) {
            let enabled = all
                .iter()
                .filter(|it| !it.command.is_else)
                .map(|it| terms.project(&it.command.choices, 0, it.command.guard));
            all[otherwise].command.guard = terms.not(terms.or(enabled));
        }
        Ok(all)
    }

    /// `outer` has the indices, conditions and choices of the enclosing multi-commands.
    fn push_commands(
        &mut self,
        env: &Env<'db>,
        id: CommandId,
        outer: &Command,
        out: &mut Vec<Guarded<'db>>,
    ) -> Result<()> {
        let terms = self.terms.clone();
        self.nested(env, id, |this| match &env.body[id] {
            hir::Command::Guarded { label, guard, defs } => {
                let own =
                    this.guarded(outer.guard, |this| guard.map_or(Ok(Term::TRUE), |guard| this.guard(env, guard)))?;
                this.guarded(outer.guard, |this| guard.map_or(Ok(()), |guard| this.note_conditions(env, guard)))?;
                let (label, origin) = (label.map(|label| env.body[label].to_string()), Some(this.origin(env, id)));
                let command = Command {
                    label,
                    origin,
                    is_else: guard.is_none(),
                    guard: terms.and([outer.guard, own]),
                    ..outer.clone()
                };
                if command.guard != Term::FALSE || command.instance.is_empty() {
                    out.push(Guarded { env: env.clone(), command, defs });
                }
                Ok(())
            }
            hir::Command::Multi { binders, command } => {
                let mut cases = vec![(env.clone(), outer.clone())];
                for &binder in binders {
                    let (name, ty) = (env.body.binder_name(binder), this.binder_type(env, &[binder])?);
                    let domain = this.domain(&ty)?.filter(|domain| domain.values.len() * cases.len() <= EXPAND_UP_TO);
                    let mut extended = Vec::new();
                    for (inner, outer) in cases {
                        let Some(domain) = &domain else {
                            let (value, vars) = this.declare(name, &ty, VarKind::Choice, None)?;
                            let guard = terms.and([outer.guard, this.beyond_bounds(&ty, &value)?]);
                            extended.push((
                                inner.bind(binder, value),
                                Command { guard, choices: [&outer.choices[..], &vars].concat(), ..outer },
                            ));
                            continue;
                        };
                        for (value, &condition) in domain.values.iter().zip(&domain.conditions) {
                            let separator = if outer.instance.is_empty() { "" } else { ", " };
                            let instance = format!("{}{separator}{name} = {}", outer.instance, this.show(value));
                            let guard = terms.and([outer.guard, condition]);
                            extended.push((
                                inner.bind(binder, value.clone()),
                                Command { instance, guard, ..outer.clone() },
                            ));
                        }
                    }
                    cases = extended;
                }
                cases.iter().try_for_each(|(inner, outer)| this.push_commands(inner, *command, outer, out))
            }
        })
    }
}

/// A multi-command with more instances than this keeps its further indices as choices.
const EXPAND_UP_TO: usize = 1024;
