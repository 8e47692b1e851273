//! The graph that a search walks: the system, perhaps reduced, perhaps in a product with a tableau.
//!
//! The reduction is the two-phase search of ImProviso. Phase one takes safe moves, one component after another, for
//! as long as they form an ample set; phase two takes one step of any kind. A step of the reduced graph is a step of
//! phase two and the whole of the phase one that follows it, so states in between are never stored. Phase one leaves
//! alone the states from which it could go on forever, which is what keeps other components from being ignored.

use std::cell::RefCell;
use std::rc::Rc;

use super::machine::{Machine, Translator, cluster};
use super::manager::{Attempt, Bdd, Manager};
use super::relation::Relation;
use super::{Stop, feedback};
use crate::encode::{Bit, Path, State};
use crate::reduction::Component;
use crate::tableau::Tableau;

/// Phase one for an outermost component and those nested in it. Different regions are independent.
struct Region {
    /// Where one of `steps` applies.
    active: Bdd,
    steps: Vec<Rc<Relation>>,
    moves: Vec<usize>,
    /// All that it reads or writes.
    bits: Vec<Bit>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Forward,
    Backward,
}

/// A part of the step relation of a graph.
#[derive(Clone)]
pub struct Action {
    relation: Rc<Relation>,
    /// Those that it may activate.
    regions: Vec<Rc<Region>>,
}

#[derive(Clone)]
pub struct Graph<'a> {
    pub machine: &'a Machine<'a>,
    pub manager: &'a Manager,
    pub init: Bdd,
    pub actions: Vec<Action>,
    regions: Vec<Rc<Region>>,
    tableau: Option<Rc<Relation>>,
    /// The bits that tell its states apart.
    bits: Vec<Bit>,
    /// How far each search for fair cycles had got when its budget ran out. The products share it.
    pub peeled: Rc<RefCell<Vec<(CycleQuestion, Bdd)>>>,
}

/// The steps and the bits of the tableau, the set to search, and the fairness sets.
pub type CycleQuestion = (Vec<Bdd>, Vec<Bit>, Bdd, Vec<Bdd>);

impl Region {
    /// `components` ends with the outermost, and `offset` is the index of its first among all components.
    fn new(machine: &Machine, components: &[Component], offset: usize) -> Attempt<Region> {
        let manager = machine.manager;
        let mut steps: Vec<Rc<Relation>> = Vec::new();
        let mut first_step = Vec::new();
        let mut active = manager.zero.clone();
        for component in components {
            first_step.push(steps.len());
            let safe = cluster(manager, component.safe.iter().map(|&index| machine.moves[index].clone()).collect())?;
            let ample = manager.and(&machine.predicate(component.undisturbed)?, &pre(manager, &safe, &manager.one)?)?;
            let inner = &steps[first_step[component.first_inner - offset]..];
            let with_inner = [&restrict(manager, &safe, &ample)?[..], inner].concat();
            let mut endless = manager.one.clone();
            while let shrunk = pre(manager, &with_inner, &endless)?
                && shrunk != endless
            {
                manager.poll()?;
                endless = shrunk;
            }
            let ample = manager.minus(&manager.minus(&ample, &endless)?, &active)?;
            active = manager.or(&active, &ample)?;
            steps.extend(restrict(manager, &safe, &ample)?);
        }
        let moves: Vec<usize> = components.iter().flat_map(|component| &component.safe).copied().collect();
        let mut bits = machine.model.circuit().support(components.iter().map(|component| component.undisturbed));
        for step in moves.iter().map(|&index| &machine.model.moves[index]) {
            bits.extend(step.reads.iter().chain(&step.writes));
        }
        bits.sort_unstable();
        bits.dedup();
        Ok(Region { active, steps: cluster(manager, steps)?, moves, bits })
    }

    /// Where phase one ends when it starts in `set`.
    fn settle(&self, manager: &Manager, mut set: Bdd) -> Attempt<Bdd> {
        let mut settled = manager.zero.clone();
        while set != manager.zero {
            settled = manager.or(&settled, &manager.minus(&set, &self.active)?)?;
            set = union(manager, self.steps.iter().map(|step| step.post(manager, &set)))?;
        }
        Ok(settled)
    }

    /// The states from which phase one can end in `set`.
    fn unsettle(&self, manager: &Manager, set: Bdd) -> Attempt<Bdd> {
        let mut frontier = manager.minus(&set, &self.active)?;
        let mut all = manager.zero.clone();
        while frontier != manager.zero {
            all = manager.or(&all, &frontier)?;
            frontier = pre(manager, &self.steps, &frontier)?;
        }
        Ok(all)
    }
}

pub fn union(manager: &Manager, mut sets: impl Iterator<Item = Attempt<Bdd>>) -> Attempt<Bdd> {
    sets.try_fold(manager.zero.clone(), |all, set| manager.or(&all, &set?))
}

fn pre(manager: &Manager, relations: &[Rc<Relation>], set: &Bdd) -> Attempt<Bdd> {
    union(manager, relations.iter().map(|relation| relation.pre(manager, set)))
}

fn restrict(manager: &Manager, relations: &[Rc<Relation>], sources: &Bdd) -> Attempt<Vec<Rc<Relation>>> {
    relations.iter().map(|relation| relation.from(manager, sources).map(Rc::new)).collect()
}

impl<'a> Graph<'a> {
    /// With no components it is the system itself.
    pub fn new(machine: &'a Machine<'a>, components: &[Component]) -> Attempt<Graph<'a>> {
        let manager = machine.manager;
        let mut regions = Vec::new();
        let mut rest = components;
        while let Some(outermost) = rest.last() {
            let (earlier, own) = rest.split_at(outermost.first_inner);
            regions.push(Rc::new(Region::new(machine, own, earlier.len())?));
            rest = earlier;
        }
        regions.retain(|region| region.active != manager.zero);
        let init = regions.iter().try_fold(machine.init.clone(), |init, region| region.settle(manager, init))?;
        let bits = (0..machine.model.state_bits).collect();
        let mut graph =
            Graph { machine, manager, init, actions: Vec::new(), regions, tableau: None, bits, peeled: Rc::default() };
        graph.actions = machine.clusters.iter().map(|relation| graph.action(relation)).collect();
        Ok(graph)
    }

    fn action(&self, relation: &Rc<Relation>) -> Action {
        let is_touched =
            |region: &&Rc<Region>| relation.writes.iter().any(|bit| region.bits.binary_search(bit).is_ok());
        Action { relation: relation.clone(), regions: self.regions.iter().filter(is_touched).cloned().collect() }
    }

    /// The first place in the order that an action reads or writes.
    pub fn top(&self, action: &Action) -> usize {
        let of_regions = action.regions.iter().flat_map(|region| &region.bits).map(|&bit| self.manager.place(bit));
        let of_tableau = self.tableau.iter().map(|tableau| tableau.top(self.manager));
        of_regions.chain(of_tableau).fold(action.relation.top(self.manager), usize::min)
    }

    pub fn is_reduced(&self) -> bool {
        !self.regions.is_empty()
    }

    pub fn product(&self, tableau: &Tableau) -> Attempt<Graph<'a>> {
        let mut product = self.clone();
        if !tableau.bits.is_empty() {
            let conjuncts = Translator::new(self.manager, self.machine.model).translate_all(&tableau.step)?;
            product.tableau = Some(Rc::new(Relation::new(self.manager, conjuncts, tableau.bits.clone(), &[])?));
            product.bits.extend(&tableau.bits);
        }
        Ok(product)
    }

    pub fn cycle_question(&self, within: &Bdd, fairness: &[Bdd]) -> CycleQuestion {
        let (steps, bits) = self.tableau.as_ref().map(|it| (it.parts.clone(), it.writes.clone())).unwrap_or_default();
        (steps, bits, within.clone(), fairness.to_vec())
    }

    /// Actions of which every cycle in `within` takes one.
    pub fn feedback_actions(&self, within: &Bdd) -> Attempt<Vec<Action>> {
        let machine = self.machine;
        let hidden: Vec<usize> = self.regions.iter().flat_map(|region| &region.moves).copied().collect();
        let moves = feedback::moves(machine, within, &hidden)?;
        let relations = cluster(self.manager, moves.iter().map(|&index| machine.moves[index].clone()).collect())?;
        let hides_one = |action: &&Action| action.regions.iter().flat_map(|it| &it.moves).any(|it| moves.contains(it));
        let hiding = self.actions.iter().filter(hides_one).cloned();
        Ok(relations.iter().map(|relation| self.action(relation)).chain(hiding).collect())
    }

    pub fn post_by(&self, action: &Action, set: &Bdd) -> Attempt<Bdd> {
        let manager = self.manager;
        let moved = action.relation.post(manager, set)?;
        let settled = action.regions.iter().try_fold(moved, |set, region| region.settle(manager, set))?;
        self.tableau.iter().try_fold(settled, |set, tableau| tableau.post(manager, &set))
    }

    /// It may include bit patterns that are not states of the graph.
    pub fn pre_by(&self, action: &Action, set: &Bdd) -> Attempt<Bdd> {
        let settled = self.tableau.iter().try_fold(set.clone(), |set, tableau| tableau.pre(self.manager, &set))?;
        action.relation.pre(self.manager, &self.unsettle(&action.regions, settled)?)
    }

    fn unsettle(&self, regions: &[Rc<Region>], set: Bdd) -> Attempt<Bdd> {
        regions.iter().try_fold(set, |set, region| region.unsettle(self.manager, set))
    }

    pub fn post(&self, set: &Bdd) -> Attempt<Bdd> {
        union(self.manager, self.actions.iter().map(|action| self.post_by(action, set)))
    }

    /// The members of `within` from which one of `actions` leads to `set`.
    pub fn pre(&self, actions: &[Action], set: &Bdd, within: &Bdd) -> Attempt<Bdd> {
        union(self.manager, actions.iter().map(|action| self.manager.and(within, &self.pre_by(action, set)?)))
    }

    pub fn singleton(&self, state: &State) -> Attempt<Bdd> {
        self.manager.cube(state, &self.bits)
    }

    /// Puts the steps of phase one back into a path from an initial state. The graph must have no tableau.
    pub fn expand(&self, path: Path) -> Attempt<Path> {
        if !self.is_reduced() {
            return Ok(path);
        }
        let mut expanded = Path { ends_in_deadlock: path.ends_in_deadlock, ..Path::default() };
        for (index, state) in path.states.iter().enumerate() {
            self.walk_to(&mut expanded.states, state)?;
            if path.loop_to == Some(index) {
                expanded.loop_to = Some(expanded.states.len() - 1);
            }
        }
        if let Some(index) = path.loop_to {
            self.walk_to(&mut expanded.states, &path.states[index])?;
            expanded.states.pop();
        }
        Ok(expanded)
    }

    fn walk_to(&self, states: &mut Vec<State>, goal: &State) -> Attempt<()> {
        let (manager, target) = (self.manager, self.singleton(goal)?);
        let (mut options, mut on_the_way, mut regions) = (manager.zero.clone(), manager.zero.clone(), &self.regions);
        if let Some(last) = states.last() {
            let source = self.singleton(last)?;
            for action in &self.actions {
                let moved = action.relation.post(manager, &source)?;
                if moved != manager.zero && options == manager.zero {
                    (on_the_way, regions) = (self.unsettle(&action.regions, target.clone())?, &action.regions);
                    options = manager.and(&moved, &on_the_way)?;
                }
            }
        } else {
            on_the_way = self.unsettle(regions, target.clone())?;
            options = manager.and(&self.machine.init, &on_the_way)?;
        }
        loop {
            let state = manager.pick(&options, Some(goal))?;
            let here = self.singleton(&state)?;
            let region = regions.iter().find(|region| manager.contains(&region.active, &state));
            states.push(state);
            if here == target {
                return Ok(());
            }
            let steps = region.ok_or(Stop::NoWitness)?.steps.iter();
            options = manager.and(&union(manager, steps.map(|step| step.post(manager, &here)))?, &on_the_way)?;
        }
    }
}
