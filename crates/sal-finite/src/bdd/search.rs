//! Reachability, forward and backward, and the paths that show it.

use super::graph::{Action, Direction, Graph};
use super::manager::{Attempt, Bdd};
use super::saturation::{Closures, Saturation};
use crate::encode::State;

/// How often an action is repeated before the next has its turn.
const REPEATS: usize = 16;
/// The work spent on making a path a shortest one, where any other would do.
const SHORTEST_PATH_STEPS: u64 = 1 << 22;

/// A search that can be interrupted and taken up again. It chains the actions: each starts from all that the earlier
/// ones found, which takes far fewer rounds than breadth-first search and keeps the diagrams regular.
pub struct Search {
    pub reached: Bdd,
    pub frontier: Bdd,
    /// Only steps that start here are taken.
    through: Bdd,
    direction: Direction,
    start: Bdd,
    closures: Closures,
    /// The next turn of an interrupted sweep, and what it has found.
    pub underway: Option<(usize, Bdd)>,
}

/// Growing sets, each within one step of the one before: by the given action, or by any.
pub type Rings = Vec<(Bdd, Option<usize>)>;

impl Search {
    pub fn new(start: &Bdd, through: &Bdd, direction: Direction) -> Search {
        let (start, through) = (start.clone(), through.clone());
        Search {
            reached: start.clone(),
            frontier: start.clone(),
            through,
            direction,
            start,
            closures: Closures::default(),
            underway: None,
        }
    }

    pub fn is_complete(&self, graph: &Graph) -> bool {
        self.frontier == graph.manager.zero
    }

    /// Gives each action a turn.
    pub fn sweep(&mut self, graph: &Graph) -> Attempt<()> {
        let manager = graph.manager;
        manager.poll()?;
        let (first, mut set) = match self.underway.clone() {
            Some(underway) => underway,
            None => (0, manager.smaller(&self.frontier, &self.reached).clone()),
        };
        if let [only] = &graph.actions[..] {
            set = graph.step(self.direction, only, &set, &self.through)?;
        } else {
            let count = graph.actions.len();
            for turn in first..count {
                let action = &graph.actions[if self.direction == Direction::Forward { turn } else { count - 1 - turn }];
                set = graph.repeat(self.direction, action, set, &self.through)?;
                self.underway = Some((turn + 1, set.clone()));
            }
        }
        (self.frontier, self.reached) = (manager.minus(&set, &self.reached)?, manager.or(&set, &self.reached)?);
        self.underway = None;
        Ok(())
    }

    pub fn finish(&mut self, graph: &Graph) -> Attempt<Bdd> {
        if !self.is_complete(graph)
            && let Some(mut saturation) = Saturation::new(graph, self.direction, &mut self.closures)
        {
            self.reached = saturation.close(&self.start, &self.through, 0)?;
            (self.frontier, self.closures) = (graph.manager.zero.clone(), Closures::default());
        }
        while !self.is_complete(graph) {
            self.sweep(graph)?;
        }
        Ok(self.reached.clone())
    }
}

/// Picks the wanted states out of a set.
pub type Target<'a> = &'a dyn Fn(&Bdd) -> Attempt<Bdd>;

impl Graph<'_> {
    fn step(&self, direction: Direction, action: &Action, set: &Bdd, through: &Bdd) -> Attempt<Bdd> {
        match direction {
            Direction::Forward => self.post_by(action, &self.manager.and(set, through)?),
            Direction::Backward => self.manager.and(&self.pre_by(action, set)?, through),
        }
    }

    /// Adds to `set` what a few steps of one action lead to, or come from.
    pub fn repeat(&self, direction: Direction, action: &Action, mut set: Bdd, through: &Bdd) -> Attempt<Bdd> {
        for _ in 0..REPEATS {
            let grown = self.manager.or(&set, &self.step(direction, action, &set, through)?)?;
            if std::mem::replace(&mut set, grown) == set {
                break;
            }
        }
        Ok(set)
    }

    /// The ends of the paths from `start` whose other states lie in `through`.
    pub fn forward(&self, start: &Bdd, through: &Bdd) -> Attempt<Bdd> {
        Search::new(start, through, Direction::Forward).finish(self)
    }

    /// `E[through U goal]`.
    pub fn backward(&self, goal: &Bdd, through: &Bdd) -> Attempt<Bdd> {
        Search::new(goal, through, Direction::Backward).finish(self)
    }

    /// A shortest path from the first ring to the target whose other states lie in `through`. The rings are those of a
    /// breadth-first search, and are extended as far as needed; if there is no path, the last two are equal.
    pub fn shortest_path(&self, rings: &mut Rings, through: &Bdd, target: Target) -> Attempt<Option<Vec<State>>> {
        let manager = self.manager;
        for depth in 0.. {
            manager.poll()?;
            let earlier = if depth == 0 { &manager.zero } else { &rings[depth - 1].0 };
            let frontier = manager.minus(&rings[depth].0, earlier)?;
            let found = target(&frontier)?;
            if found != manager.zero {
                return self.walk_back(&rings[..=depth], through, manager.pick(&found, None)?).map(Some);
            } else if frontier == manager.zero {
                break;
            } else if depth + 1 == rings.len() {
                let sources = manager.and(manager.smaller(&frontier, &rings[depth].0), through)?;
                rings.push((manager.or(&rings[depth].0, &self.post(&sources)?)?, None));
            }
        }
        Ok(None)
    }

    fn chained_path(&self, rings: &mut Rings, through: &Bdd, target: Target) -> Attempt<Option<Vec<State>>> {
        let manager = self.manager;
        let mut reached = rings[0].0.clone();
        loop {
            manager.poll()?;
            if target(&reached)? != manager.zero {
                let first = first_index(rings.len(), |index| Ok(target(&rings[index].0)? != manager.zero))?;
                return self.walk_back(rings, through, manager.pick(&target(&rings[first].0)?, None)?).map(Some);
            }
            let before = rings.len();
            for (index, action) in self.actions.iter().enumerate() {
                for _ in 0..REPEATS {
                    let grown = manager.or(&reached, &self.post_by(action, &manager.and(&reached, through)?)?)?;
                    if grown == reached {
                        break;
                    }
                    reached = grown;
                    rings.push((reached.clone(), Some(index)));
                }
            }
            if rings.len() == before {
                return Ok(None);
            }
        }
    }

    /// A path from `start` to the target, shortest if that comes cheaply; or else one of the farthest states.
    pub fn path(&self, start: &Bdd, through: &Bdd, target: Target) -> Attempt<Result<Vec<State>, State>> {
        let manager = self.manager;
        let mut rings = vec![(start.clone(), None)];
        let budget = if self.actions.len() == 1 { u64::MAX } else { SHORTEST_PATH_STEPS };
        let found = match manager.within_budget(budget, || self.shortest_path(&mut rings, through, target))? {
            Some(found) => found,
            None => {
                rings.truncate(1);
                self.chained_path(&mut rings, through, target)?
            }
        };
        if let Some(path) = found {
            return Ok(Ok(path));
        }
        let mut farthest = manager.zero.clone();
        while farthest == manager.zero
            && let Some((ring, _)) = rings.pop()
        {
            farthest =
                manager.and(&manager.minus(&ring, rings.last().map_or(&manager.zero, |last| &last.0))?, through)?;
        }
        Ok(Err(manager.pick(&farthest, None)?))
    }

    fn walk_back(&self, rings: &[(Bdd, Option<usize>)], through: &Bdd, end: State) -> Attempt<Vec<State>> {
        let manager = self.manager;
        let mut path = vec![end];
        loop {
            let state = &path[path.len() - 1];
            let ring = first_index(rings.len(), |index| Ok(manager.contains(&rings[index].0, state)))?;
            if ring == 0 {
                path.reverse();
                return Ok(path);
            }
            let here = self.singleton(state)?;
            let mut sources = manager.zero.clone();
            for action in rings[ring].1.map_or(&self.actions[..], |index| &self.actions[index..=index]) {
                if sources == manager.zero {
                    sources = manager.and(&manager.and(&self.pre_by(action, &here)?, &rings[ring - 1].0)?, through)?;
                }
            }
            if rings[ring].1.is_some() {
                let earliest = first_index(ring, |index| manager.meet(&sources, &rings[index].0))?;
                sources = manager.and(&sources, &rings[earliest].0)?;
            }
            path.push(manager.pick(&sources, Some(state))?);
        }
    }
}

/// Bisects for the first index that passes a monotone test, which the last one does.
fn first_index(length: usize, passes: impl Fn(usize) -> Attempt<bool>) -> Attempt<usize> {
    let (mut low, mut high) = (0, length - 1);
    while low < high {
        let middle = low.midpoint(high);
        (low, high) = if passes(middle)? { (low, middle) } else { (middle + 1, high) };
    }
    Ok(low)
}
