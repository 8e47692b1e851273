//! The right verdict on an assertion.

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
const SAMPLES: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Holds,
    Fails,
    NoInitialState,
    /// An invariant that holds only because a type throws away the step that breaks it.
    HeldByType,
    /// It depends on partial operations in a way that the samples do not settle.
    Unsettled,
}

/// The assertions of a file, which are all about the same module.
pub struct Reference<'db> {
    /// One for each value of the constants, read with [`Reading::Open`].
    pub open: Vec<Case<'db>>,
    /// The same under some [`Reading::Sample`]s, or none if partial operations play no part.
    pub sampled: Vec<Case<'db>>,
    pub assertions: Vec<DeclId>,
}

/// The module in one [`World`].
pub struct Case<'db> {
    world: World<'db>,
    instance: usize,
    system: System<'db>,
    specifications: Vec<(DeclId, System<'db>)>,
    pub graph: Graph,
}

impl<'db> Reference<'db> {
    /// `actuals` are as between the braces of a parametric context.
    pub fn new(db: &'db Database, file: File, actuals: Option<&str>) -> Result<Reference<'db>, TooLarge> {
        let assertions: Vec<DeclId> =
            db.decls(file).iter().copied().filter(|&decl| db.kind_of(decl) == DeclKind::Assertion).collect();
        let cases = |reading| {
            let (mut cases, mut script) = (Vec::new(), Some(Vec::new()));
            while let Some(current) = script {
                if cases.len() == MAX_WORLDS {
                    return Err(TooLarge);
                }
                let world = World::new(db, reading, current);
                let instance = root_instance(&world, file, actuals);
                script = world.next_script();
                if world.is_possible() {
                    let case = Case::new(world, instance, &assertions)?;
                    script = case.world.next_script();
                    cases.extend(Some(case).filter(|case| case.world.is_possible()));
                }
            }
            Ok(cases)
        };
        let (open, mut sampled) = (cases(Reading::Open)?, Vec::new());
        let is_settled = |case: &Case| assertions.iter().all(|&assertion| case.holds(assertion) != Truth::Maybe);
        if !open.iter().all(|case| case.graph.is_exact && is_settled(case)) {
            for sample in 0..SAMPLES {
                sampled.extend(cases(Reading::Sample(sample))?);
            }
        }
        Ok(Reference { open, sampled, assertions })
    }

    /// The cases all of whose behaviour the language demands.
    pub fn certain(&self) -> &[Case<'db>] {
        if self.sampled.is_empty() { &self.open } else { &self.sampled }
    }

    pub fn verdict(&self, assertion: DeclId) -> Verdict {
        let has_start = |cases: &[Case]| cases.iter().any(|case| case.graph.initial > 0);
        if !has_start(&self.open) {
            Verdict::NoInitialState
        } else if self.certain().iter().any(|case| case.holds(assertion) == Truth::No) {
            Verdict::Fails
        } else if !has_start(self.certain()) || self.open.iter().any(|case| case.holds(assertion) != Truth::Yes) {
            Verdict::Unsettled
        } else if self.certain().iter().any(|case| case.is_held_by_type(assertion)) {
            Verdict::HeldByType
        } else {
            Verdict::Holds
        }
    }

    /// The verdict on the claim that the module cannot deadlock.
    pub fn deadlock_verdict(&self) -> Verdict {
        if self.open.iter().all(|case| case.graph.initial == 0) {
            Verdict::NoInitialState
        } else if self.open.iter().any(|case| !case.graph.is_exact) {
            Verdict::Unsettled
        } else if self.open.iter().any(|case| case.graph.has_deadlock()) {
            Verdict::Fails
        } else {
            Verdict::Holds
        }
    }
}

fn root_instance(world: &World, file: File, actuals: Option<&str>) -> usize {
    let Some(actuals) = actuals else { return Eval::instantiate(world, file, Vec::new()) };
    let (decl, reference) = world.db.instance(file, actuals).expect("actuals that fit");
    let (outside, _) = world.instance(world.db.file_of(decl), Vec::new());
    Eval::of(world, outside, decl).referenced(reference).expect("constant actuals")
}

impl<'db> Case<'db> {
    fn new(world: World<'db>, instance: usize, assertions: &[DeclId]) -> Result<Case<'db>, TooLarge> {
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
        let system = system.expect("an assertion");
        let graph = Graph::explore(&world, &system)?;
        Ok(Case { world, instance, system, specifications, graph })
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

    pub fn is_state(&self, state: &State) -> Truth {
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

    fn holds(&self, assertion: DeclId) -> Truth {
        let Graph { states, initial, successors, is_exact } = &self.graph;
        let truth = match self.property(assertion) {
            Some((at, property)) if ltl::invariant(&at, property).is_some() => {
                Truth::all(states.iter().filter_map(|state| self.invariant_holds(assertion, state)))
            }
            // A step that is not certain may hide a deadlock.
            Some(_) if !is_exact => Truth::Maybe,
            Some((at, property)) if ctl::is_branching(&at, property) => ctl::holds(&at, property, &self.graph),
            Some((at, property)) => ltl::holds(&at, property, &self.graph),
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
    fn is_held_by_type(&self, assertion: DeclId) -> bool {
        for (var, ty) in self.system.types.iter().enumerate() {
            if !matches!(ty.first(), Some(Value::Num(_))) || !self.system.is_only_assigned(&self.world, var) {
                continue;
            }
            let mut types = self.system.types.clone();
            types[var] = (-3..=6).map(Value::int).filter(|value| !ty.contains(value)).collect::<Type>();
            for from in &self.graph.states {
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
