//! A graph with what is known of its reachable states, which the goals share.

use std::cell::RefCell;

use super::Stop;
use super::ctl::Ctl;
use super::graph::Graph;
use super::manager::{Attempt, Bdd};
use super::search::{Direction, Rings, Search, Target};
use crate::encode::{Path, State};
use crate::formula::Formulas;
use crate::task::Task;

pub struct Space<'a> {
    pub graph: Graph<'a>,
    search: RefCell<Search>,
    rings: RefCell<Rings>,
}

impl<'a> Space<'a> {
    pub fn new(graph: Graph<'a>) -> Space<'a> {
        let search = Search::new(&graph.init, &graph.manager.one, Direction::Forward);
        Space { rings: RefCell::new(vec![(graph.init.clone(), None)]), search: RefCell::new(search), graph }
    }

    pub fn reachable(&self) -> Attempt<Bdd> {
        self.search.borrow_mut().finish(&self.graph)
    }

    /// Whether the target is reachable, if about `budget` steps tell. Sweeps come first, since they can stop early.
    pub fn reaches(&self, target: Target, budget: u64) -> Attempt<Option<bool>> {
        let manager = self.graph.manager;
        match manager.within_budget(budget / 8, || self.sweep_until(target))? {
            None => manager.within_budget(budget, || Ok(target(&self.reachable()?)? != manager.zero)),
            found => Ok(found),
        }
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
    ) -> Attempt<Option<Path>> {
        let (graph, reachable) = (&self.graph, || self.reachable());
        if let &Task::Ctl(formula) = task {
            let mut ctl = Ctl::new(graph, formulas, &reachable);
            if ctl.holds_in_some(&graph.init, formula)? {
                return graph.expand(ctl.explain(&graph.init, formula)?).map(Some);
            }
        } else if let Task::Ltl(_, tableaux) = task {
            for tableau in &tableaux[*cleared..] {
                if let Some(lasso) = graph.accepted_lasso(tableau, &reachable)? {
                    return graph.expand(lasso).map(Some);
                }
                *cleared += 1;
            }
        }
        Ok(None)
    }
}
