//! The reachable states of a module, found by trying the values of one variable after another.

use std::collections::BTreeMap;

use crate::relation::{State, System};
use crate::value::{Truth, Type, Value};
use crate::world::World;

const MAX_STATES: usize = 150;

/// The model has more states or more values of its constants than a test has time for.
#[derive(Debug)]
pub struct TooLarge;

/// States, each with whether it surely belongs or only for some result of a partial operation.
pub type Found = Vec<(State, Truth)>;

pub struct Graph {
    /// The initial states come first.
    pub states: Vec<State>,
    pub initial: usize,
    pub successors: Vec<Vec<usize>>,
    /// No partial operation has a say in it.
    pub is_exact: bool,
}

/// The values of `types` that may pass `test`. Variables that have no value yet are unknown to it, so that it can
/// reject many candidates at once.
pub fn search(types: &[Type], test: &dyn Fn(&State) -> Truth) -> Found {
    let mut found: Found = vec![(vec![Value::Unknown; types.len()].into(), Truth::Maybe)];
    if types.is_empty() {
        found[0].1 = test(&found[0].0);
        found.retain(|(_, truth)| *truth != Truth::No);
    }
    for (var, ty) in types.iter().enumerate() {
        for (start, _) in std::mem::take(&mut found) {
            for value in ty.iter() {
                let mut values = start.to_vec();
                values[var] = value.clone();
                let state = State::from(values);
                match test(&state) {
                    Truth::No => {}
                    truth => found.push((state, truth)),
                }
            }
        }
    }
    found
}

pub fn initial_states<'db>(world: &World<'db>, system: &System<'db>) -> Found {
    search(&system.types, &|state| system.is_initial(world, state).and(|| system.is_state(world, state)))
}

pub fn successors<'db>(world: &World<'db>, system: &System<'db>, types: &[Type], from: &State) -> Found {
    search(types, &|to| system.is_step(world, from, to).and(|| system.is_state(world, to)))
}

impl Graph {
    pub(crate) fn explore<'db>(world: &World<'db>, system: &System<'db>) -> Result<Graph, TooLarge> {
        let mut graph = Graph { states: Vec::new(), initial: 0, successors: Vec::new(), is_exact: true };
        let mut numbers = BTreeMap::new();
        graph.initial = graph.number(&mut numbers, initial_states(world, system))?.len();
        while let Some(from) = graph.states.get(graph.successors.len()) {
            let found = successors(world, system, &system.types, from);
            let targets = graph.number(&mut numbers, found)?;
            graph.successors.push(targets);
        }
        Ok(graph)
    }

    fn number(&mut self, numbers: &mut BTreeMap<State, usize>, found: Found) -> Result<Vec<usize>, TooLarge> {
        let mut result = Vec::new();
        for (state, truth) in found {
            self.is_exact &= truth == Truth::Yes;
            if !numbers.contains_key(&state) {
                numbers.insert(state.clone(), self.states.len());
                self.states.push(state.clone());
            }
            result.push(numbers[&state]);
        }
        if self.states.len() > MAX_STATES { Err(TooLarge) } else { Ok(result) }
    }

    pub fn has_deadlock(&self) -> bool {
        self.successors.iter().any(Vec::is_empty)
    }
}
