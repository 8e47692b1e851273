//! CTL: forward where the formula asks for one path (Iwashita, Nakata and Hirose), backward otherwise.

use rustc_hash::FxHashMap;
use sal_ir::normal_form::{Formula, Node, Paths};

use super::Stop;
use super::cycles::Lazy;
use super::graph::Graph;
use super::manager::{Attempt, Bdd};
use crate::encode::Path;
use crate::formula::Formulas;

pub struct Ctl<'a> {
    graph: &'a Graph<'a>,
    formulas: &'a Formulas,
    /// Gives the reachable states, within which all sets lie.
    reachable: Lazy<'a>,
    /// Gives the states in which a path may end, and is read as staying for ever.
    deadlocks: Lazy<'a>,
    known: FxHashMap<Formula, Bdd>,
}

impl<'a> Ctl<'a> {
    pub fn new(graph: &'a Graph<'a>, formulas: &'a Formulas, reachable: Lazy<'a>, deadlocks: Lazy<'a>) -> Ctl<'a> {
        Ctl { graph, formulas, reachable, deadlocks, known: FxHashMap::default() }
    }

    /// Whether a member of `set` satisfies the formula.
    pub fn holds_in_some(&mut self, set: &Bdd, formula: Formula) -> Attempt<bool> {
        let (graph, manager, formulas) = (self.graph, self.graph.manager, self.formulas);
        match *formulas.node(formula) {
            _ if *set == manager.zero => Ok(false),
            Node::Or(ref cases) => {
                cases.iter().try_fold(false, |found, &case| Ok(found || self.holds_in_some(set, case)?))
            }
            Node::And(ref operands) => {
                let (set, last) = self.all_but_one(set, operands)?;
                self.holds_in_some(&set, last)
            }
            Node::Next(Paths::Some, operand) => self.holds_in_some(&graph.post(set)?, operand),
            Node::Until(Paths::Some, hold, goal) => {
                let hold = self.superset(hold)?;
                let everything = *set == graph.init && hold == manager.one;
                self.holds_in_some(&if everything { (self.reachable)()? } else { graph.forward(set, &hold)? }, goal)
            }
            Node::Release(Paths::Some, end, hold) => {
                let (end, hold) = (self.superset(end)?, self.superset(hold)?);
                let held = manager.and(&graph.forward(&manager.and(set, &hold)?, &hold)?, &hold)?;
                Ok(manager.meet(&held, &end)?
                    || graph.fair_states(&held, &[])? != manager.zero
                    || manager.meet(&held, &(self.deadlocks)()?)?)
            }
            _ => manager.meet(set, &self.superset(formula)?),
        }
    }

    /// The operand of a conjunction that a path should show, after the members of `set` that satisfy the others.
    fn all_but_one(&mut self, set: &Bdd, operands: &[Formula]) -> Attempt<(Bdd, Formula)> {
        let rank = |&operand: &Formula| match self.formulas.node(operand) {
            Node::Atom(_) => 0,
            Node::Next(Paths::All, _) | Node::Until(Paths::All, ..) | Node::Release(Paths::All, ..) => 1,
            _ => 2,
        };
        let shown = operands.iter().copied().max_by_key(rank).ok_or(Stop::NoWitness)?;
        let mut others = operands.iter().filter(|&&operand| operand != shown);
        Ok((others.try_fold(set.clone(), |set, &other| self.graph.manager.and(&set, &self.superset(other)?))?, shown))
    }

    /// The reachable states that satisfy the formula, and perhaps unreachable ones.
    fn superset(&mut self, formula: Formula) -> Attempt<Bdd> {
        match *self.formulas.node(formula) {
            Node::Atom(atom) => self.graph.machine.predicate(self.formulas.lit(atom)),
            _ => self.states(formula),
        }
    }

    /// The reachable states that satisfy the formula.
    fn states(&mut self, formula: Formula) -> Attempt<Bdd> {
        if let Some(known) = self.known.get(&formula) {
            return Ok(known.clone());
        }
        let (graph, manager, formulas, all) = (self.graph, self.graph.manager, self.formulas, (self.reachable)()?);
        // A universal operator is the complement of its existential dual on the complements.
        let dual = |paths: Paths, set: Bdd| if paths == Paths::All { manager.minus(&all, &set) } else { Ok(set) };
        let set = match *formulas.node(formula) {
            Node::Atom(atom) => graph.machine.select(&all, formulas.lit(atom))?,
            Node::And(ref operands) => {
                operands.iter().try_fold(all.clone(), |set, &it| manager.and(&set, &self.states(it)?))?
            }
            Node::Or(ref operands) => super::graph::union(manager, operands.iter().map(|&it| self.states(it)))?,
            Node::Next(paths, operand) => {
                dual(paths, graph.pre(&graph.actions, &dual(paths, self.states(operand)?)?, &all)?)?
            }
            ref node @ (Node::Until(paths, first, second) | Node::Release(paths, first, second)) => {
                let (first, second) = (dual(paths, self.states(first)?)?, dual(paths, self.states(second)?)?);
                let set = if matches!(node, Node::Until(..)) == (paths == Paths::Some) {
                    graph.backward(&second, &first)?
                } else {
                    let ends = manager.and(&manager.or(&first, &(self.deadlocks)()?)?, &second)?;
                    manager.or(&graph.backward(&ends, &second)?, &graph.fair_states(&second, &[])?)?
                };
                dual(paths, set)?
            }
        };
        self.known.insert(formula, set.clone());
        Ok(set)
    }

    /// A path from a member of `set` that satisfies the formula. It shows why, as far as one path can.
    pub fn explain(&mut self, set: &Bdd, formula: Formula) -> Attempt<Path> {
        let (graph, manager, formulas) = (self.graph, self.graph.manager, self.formulas);
        match *formulas.node(formula) {
            Node::Or(ref cases) => {
                for &case in cases {
                    if self.holds_in_some(set, case)? {
                        return self.explain(set, case);
                    }
                }
                Err(Stop::NoWitness)
            }
            Node::And(ref operands) => {
                let (set, last) = self.all_but_one(set, operands)?;
                self.explain(&set, last)
            }
            Node::Next(Paths::Some, operand) => {
                let rest = self.explain(&graph.post(set)?, operand)?;
                let sources = graph.pre(&graph.actions, &graph.singleton(&rest.states[0])?, set)?;
                let first = manager.pick(&sources, rest.states.first())?;
                Ok(rest.after(vec![first]))
            }
            Node::Until(Paths::Some, hold, goal) => {
                let (hold, goals) = (self.superset(hold)?, self.superset(goal)?);
                self.explain_after(set, &hold, &goals, goal)
            }
            Node::Release(Paths::Some, end, hold) => {
                let hold = self.superset(hold)?;
                let held = manager.and(&graph.forward(&manager.and(set, &hold)?, &hold)?, &hold)?;
                match manager.and(&held, &self.superset(end)?)? {
                    ends if ends != manager.zero => self.explain_after(set, &hold, &ends, end),
                    _ => match graph.fair_states(&held, &[])? {
                        endless if endless != manager.zero => graph.lasso(set, &hold, &endless, &[]),
                        _ => graph.path_to(set, &hold, &manager.and(&held, &(self.deadlocks)()?)?).map(Path::halting),
                    },
                }
            }
            _ => Ok(Path::finite(vec![manager.pick(&manager.and(set, &self.superset(formula)?)?, None)?])),
        }
    }

    fn explain_after(&mut self, set: &Bdd, through: &Bdd, goals: &Bdd, formula: Formula) -> Attempt<Path> {
        let mut prefix = self.graph.path_to(set, through, goals)?;
        let end = self.graph.singleton(&prefix.pop().ok_or(Stop::NoWitness)?)?;
        Ok(self.explain(&end, formula)?.after(prefix))
    }
}
