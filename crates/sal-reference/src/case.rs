//! The module that the assertions of a file are all about, in one [`World`].

use sal_sema::hir::{Claim, Decl, ExprId};
use sal_sema::{Database, DeclId, DeclKind, File};
use smol_str::SmolStr;

use crate::eval::Eval;
use crate::graph::{Found, Graph, TooLarge, initial_states, successors};
use crate::relation::{State, System};
use crate::value::{Truth, Type, Value};
use crate::world::{Reading, World};
use crate::{ctl, ltl};

const MAX_WORLDS: usize = 36;

pub struct Case<'db> {
    world: World<'db>,
    instance: usize,
    system: System<'db>,
    specifications: Vec<(DeclId, System<'db>)>,
}

pub fn assertions(db: &Database, file: File) -> Vec<DeclId> {
    db.decls(file).iter().copied().filter(|&decl| db.kind_of(decl) == DeclKind::Assertion).collect()
}

fn root_instance(world: &World, file: File, actuals: Option<&str>) -> usize {
    let Some(actuals) = actuals else { return Eval::instantiate(world, file, Vec::new()) };
    let (decl, reference) = world.db.instance(file, actuals).expect("actuals that fit");
    let (outside, _) = world.instance(world.db.file_of(decl), Vec::new());
    Eval::of(world, outside, decl).referenced(reference).expect("constant actuals")
}

impl<'db> Case<'db> {
    /// One for each value of the constants, under each reading. `actuals` are as between the braces of a context.
    pub fn all(
        db: &'db Database,
        file: File,
        actuals: Option<&str>,
        readings: &[Reading],
    ) -> Result<Vec<Case<'db>>, TooLarge> {
        let (assertions, mut cases) = (assertions(db, file), Vec::new());
        for &reading in readings {
            let mut script = Some(Vec::new());
            while let Some(current) = script {
                if cases.len() > MAX_WORLDS * readings.len() {
                    return Err(TooLarge);
                }
                let world = World::new(db, reading, current);
                let instance = root_instance(&world, file, actuals);
                script = world.next_script();
                if world.is_possible() {
                    let case = Case::new(world, instance, &assertions);
                    script = case.world.next_script();
                    cases.extend(Some(case).filter(|case| case.world.is_possible()));
                }
            }
        }
        Ok(cases)
    }

    fn new(world: World<'db>, instance: usize, assertions: &[DeclId]) -> Case<'db> {
        let (mut system, mut specifications) = (None, Vec::new());
        for &decl in assertions {
            let at = Eval::of(&world, instance, decl);
            let Decl::Assertion { module, claim } = at.body.decl else { unreachable!("no assertion") };
            system.get_or_insert_with(|| System::new(&at, module));
            if let Claim::Implements(specification) = claim {
                specifications.push((decl, System::new(&at, specification)));
            }
        }
        world.is_sealed.set(true);
        Case { world, instance, system: system.expect("an assertion"), specifications }
    }

    pub(crate) fn explore(&self) -> Result<Graph, TooLarge> {
        Graph::explore(&self.world, &self.system)
    }

    /// The variables, in the order of the values of a [`State`].
    pub fn names(&self) -> &[SmolStr] {
        &self.system.names
    }

    pub fn initial_states(&self) -> Found {
        initial_states(&self.world, &self.system)
    }

    /// Of any values, reachable or not. There are none unless they are a state here.
    pub fn successors(&self, from: &State) -> Found {
        if self.is_state(from) == Truth::No {
            return Vec::new();
        }
        successors(&self.world, &self.system, &self.system.types, from)
    }

    fn is_state(&self, state: &State) -> Truth {
        let is_typed = self.system.types.iter().zip(state.iter()).all(|(ty, value)| ty.contains(value));
        Truth::from(is_typed).and(|| self.system.is_state(&self.world, state))
    }

    fn property(&self, assertion: DeclId) -> Option<(Eval<'_, 'db>, ExprId)> {
        let mut at = Eval::of(&self.world, self.instance, assertion);
        at.scope.places = self.system.places();
        let Decl::Assertion { claim: Claim::Property(property), .. } = at.body.decl else { return None };
        Some((at, property))
    }

    /// Whether `p` holds in the state, if the assertion is `G(p)`.
    pub fn invariant_holds(&self, assertion: DeclId, state: &State) -> Option<Truth> {
        let (at, property) = self.property(assertion)?;
        let invariant = ltl::invariant(&at, property)?;
        Some(at.in_state(state).holds(invariant))
    }

    /// Whether the right side of an IMPLEMENTS has `to` as a state, and as an initial one or a successor of `from`.
    pub fn is_specified(&self, assertion: DeclId, from: Option<&State>, to: &State) -> Option<Truth> {
        let (_, specification) = self.specifications.iter().find(|(decl, _)| *decl == assertion)?;
        let seen = |state: &State| -> State {
            let value = |name| state[self.system.names.binary_search(name).expect("a shared variable")].clone();
            specification.names.iter().map(value).collect()
        };
        let to = seen(to);
        let is_typed = specification.types.iter().zip(to.iter()).all(|(ty, value)| ty.contains(value));
        Some(Truth::from(is_typed).and(|| specification.is_state(&self.world, &to)).and(|| match from {
            None => specification.is_initial(&self.world, &to),
            Some(from) => specification.is_step(&self.world, &seen(from), &to),
        }))
    }

    pub(crate) fn holds(&self, graph: &Graph, assertion: DeclId) -> Truth {
        let Graph { states, initial, successors, is_exact } = graph;
        let truth = match self.property(assertion) {
            Some((at, property)) if ltl::invariant(&at, property).is_some() => {
                Truth::all(states.iter().filter_map(|state| self.invariant_holds(assertion, state)))
            }
            // A step that is not certain may hide a deadlock.
            Some(_) if !is_exact => Truth::Maybe,
            Some((at, property)) if ctl::is_branching(&at, property) => ctl::holds(&at, property, graph),
            Some((at, property)) => ltl::holds(&at, property, graph),
            None => {
                let mut moves: Vec<(Option<&State>, &State)> = states[..*initial].iter().map(|to| (None, to)).collect();
                for (from, targets) in states.iter().zip(successors) {
                    moves.extend(targets.iter().map(|&to| (Some(from), &states[to])));
                }
                Truth::all(moves.into_iter().filter_map(|(from, to)| self.is_specified(assertion, from, to)))
            }
        };
        if *is_exact { truth } else { truth.max(Truth::Maybe) }
    }

    /// Looks only for steps that take one number a little way out of its type.
    pub(crate) fn is_held_by_type(&self, graph: &Graph, assertion: DeclId) -> bool {
        for (var, ty) in self.system.types.iter().enumerate() {
            if !matches!(ty.first(), Some(Value::Num(_))) || !self.system.is_only_assigned(&self.world, var) {
                continue;
            }
            let mut types = self.system.types.clone();
            types[var] = (-3..=6).map(Value::int).filter(|value| !ty.contains(value)).collect::<Type>();
            for from in &graph.states {
                if self.invariant_holds(assertion, from).is_none() {
                    return false;
                }
                for (lost, truth) in successors(&self.world, &self.system, &types, from) {
                    if truth == Truth::Yes && self.invariant_holds(assertion, &lost) == Some(Truth::No) {
                        return true;
                    }
                }
            }
        }
        false
    }
}
