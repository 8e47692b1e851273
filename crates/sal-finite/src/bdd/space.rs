//! A graph with what is known of its reachable states, which the goals share.

use std::cell::{OnceCell, RefCell};

use super::Stop;
use super::ctl::Ctl;
use super::graph::{Direction, Graph};
use super::manager::{Attempt, Bdd};
use super::search::{Rings, Search, Target};
use crate::encode::{Path, State};
use crate::formula::Formulas;
use crate::task::Task;

pub struct Space<'a> {
    pub graph: Graph<'a>,
    search: RefCell<Search>,
    rings: RefCell<Rings>,
    deadlocks: OnceCell<Bdd>,
}

impl<'a> Space<'a> {
    pub fn new(graph: Graph<'a>) -> Space<'a> {
        let search = Search::new(&graph.init, &graph.manager.one, Direction::Forward);
        Space {
            rings: RefCell::new(vec![(graph.init.clone(), None)]),
            search: RefCell::new(search),
            deadlocks: OnceCell::new(),
            graph,
        }
    }

    pub fn reachable(&self) -> Attempt<Bdd> {
        self.search.borrow_mut().finish(&self.graph)
    }

    /// The reachable states that have no successor.
    pub fn deadlocks(&self) -> Attempt<Bdd> {
        if let Some(known) = self.deadlocks.get() {
            return Ok(known.clone());
        }
        let stuck = self.graph.machine.stuck(&self.reachable()?)?;
        Ok(self.deadlocks.get_or_init(|| stuck).clone())
    }

    pub fn is_explored(&self) -> bool {
        self.search.borrow().is_complete(&self.graph)
    }

    /// Sets that are typical of the search so far.
    pub fn sample(&self) -> Vec<Bdd> {
        let (search, rings) = (self.search.borrow(), self.rings.borrow());
        let swept = search.underway.as_ref().map_or(&search.reached, |(_, set)| set);
        [swept, &rings[rings.len() - 1].0].map(Bdd::clone).into()
    }

    /// Whether the target is reachable, if about `budget` steps tell. Saturation suits loosely coupled components,
    /// and breadth-first search the others; but each method gets a share, and those that can stop early come first.
    pub fn reaches(&self, target: Target, budget: u64) -> Attempt<Option<bool>> {
        let (graph, manager) = (&self.graph, self.graph.manager);
        let (sweep, widen) = (|| self.sweep_until(target), || self.widen_until(target));
        let saturate = || Ok(target(&self.reachable()?)? != manager.zero);
        let methods: &[(&dyn Fn() -> Attempt<bool>, u64)] = match () {
            () if self.is_explored() || graph.actions.len() == 1 => &[(&sweep, 1)],
            () if graph.machine.model.is_loosely_coupled() => &[(&sweep, 16), (&widen, 16), (&saturate, 1)],
            () => &[(&widen, 1), (&saturate, 4)],
        };
        for (method, divisor) in methods {
            if let found @ Some(_) = manager.within_budget(budget / divisor, method)? {
                return Ok(found);
            }
        }
        Ok(None)
    }

    fn widen_until(&self, target: Target) -> Attempt<bool> {
        let (manager, mut rings) = (self.graph.manager, self.rings.borrow_mut());
        let is_found = self.graph.shortest_path(&mut rings, &manager.one, target)?.is_some();
        if !is_found {
            let mut search = self.search.borrow_mut();
            (search.reached, search.frontier) = (rings[rings.len() - 1].0.clone(), manager.zero.clone());
        }
        Ok(is_found)
    }

    fn sweep_until(&self, target: Target) -> Attempt<bool> {
        let mut search = self.search.borrow_mut();
        let mut unchecked = search.reached.clone();
        while target(&unchecked)? == self.graph.manager.zero {
            if search.is_complete(&self.graph) {
                return Ok(false);
            }
            search.sweep(&self.graph)?;
            unchecked = search.frontier.clone();
        }
        Ok(true)
    }

    /// To a target that is known to be reachable.
    pub fn shortest_path(&self, target: Target) -> Attempt<Vec<State>> {
        self.graph.shortest_path(&mut self.rings.borrow_mut(), &self.graph.manager.one, target)?.ok_or(Stop::NoWitness)
    }

    /// To a target that is known to be reachable.
    pub fn any_path(&self, target: Target) -> Attempt<Path> {
        let graph = &self.graph;
        graph.expand(Path::finite(graph.path(&graph.init, &graph.manager.one, target)?.map_err(|_| Stop::NoWitness)?))
    }

    /// A path that refutes a temporal property, if it fails. The first `cleared` tableaux are known to accept none.
    pub fn temporal_counterexample(
        &self,
        task: &Task,
        formulas: &Formulas,
        cleared: &mut usize,
        infinite_runs: bool,
    ) -> Attempt<Option<Path>> {
        let (graph, reachable) = (&self.graph, || self.reachable());
        let deadlocks = || if infinite_runs { Ok(graph.manager.zero.clone()) } else { self.deadlocks() };
        if let &Task::Ctl(formula) = task {
            let mut ctl = Ctl::new(graph, formulas, &reachable, &deadlocks);
            if ctl.holds_in_some(&graph.init, formula)? {
                return graph.expand(ctl.explain(&graph.init, formula)?).map(Some);
            }
        } else if let Task::Ltl(_, tableaux) = task {
            for tableau in &tableaux[*cleared..] {
                if let Some(path) = graph.accepted_path(tableau, &reachable, &deadlocks)? {
                    return graph.expand(path).map(Some);
                }
                *cleared += 1;
            }
        }
        Ok(None)
    }
}
