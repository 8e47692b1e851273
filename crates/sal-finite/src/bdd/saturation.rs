//! Reachability by saturation: each subdiagram is closed under the actions that lie within it before those above
//! fire. An action then costs only the part of a diagram that it touches.

use rustc_hash::FxHashMap;

use super::graph::{Action, Direction, Graph};
use super::manager::{Attempt, Bdd};

/// Its entries keep their diagrams alive, so it starts afresh beyond this many.
const MAX_REMEMBERED: usize = 1 << 18;

/// Closures already computed, by set, constraint and first layer. They let an interrupted search catch up.
#[derive(Default)]
pub struct Closures(FxHashMap<(Bdd, Bdd, usize), Bdd>);

pub struct Saturation<'a> {
    graph: &'a Graph<'a>,
    direction: Direction,
    /// The actions by the first place in the order that they touch.
    layers: Vec<(usize, Vec<&'a Action>)>,
    closures: &'a mut Closures,
}

impl<'a> Saturation<'a> {
    /// `None` where nearly all actions start at the root, so that it would gain nothing.
    pub fn new(graph: &'a Graph<'a>, direction: Direction, closures: &'a mut Closures) -> Option<Saturation<'a>> {
        let mut actions: Vec<(usize, &Action)> =
            graph.actions.iter().map(|action| (graph.top(action), action)).collect();
        actions.sort_by_key(|&(top, _)| top);
        let layer = |same: &[(usize, &'a Action)]| (same[0].0, same.iter().map(|&(_, action)| action).collect());
        let layers: Vec<_> = actions.chunk_by(|one, other| one.0 == other.0).map(layer).collect();
        (layers.len() > 2).then_some(Saturation { graph, direction, layers, closures })
    }

    /// Closes `set` under the layers from `layer` on, by steps that start in `through`.
    pub fn close(&mut self, set: &Bdd, through: &Bdd, layer: usize) -> Attempt<Bdd> {
        let (graph, manager) = (self.graph, self.graph.manager);
        if layer == self.layers.len() || *set == manager.zero || *through == manager.zero {
            return Ok(set.clone());
        }
        let key = (set.clone(), through.clone(), layer);
        if let Some(known) = self.closures.0.get(&key) {
            return Ok(known.clone());
        }
        manager.poll()?;
        let top = manager.top(set).min(manager.top(through));
        let closed = if top < self.layers[layer].0 {
            let ([set_high, set_low], [high, low]) = (manager.split(set, top), manager.split(through, top));
            manager.join(top, &self.close(&set_high, &high, layer)?, &self.close(&set_low, &low, layer)?)?
        } else {
            let mut closed = set.clone();
            loop {
                closed = self.close(&closed, through, layer + 1)?;
                let before = closed.clone();
                for action in &self.layers[layer].1 {
                    closed = graph.repeat(self.direction, action, closed, through)?;
                }
                if closed == before {
                    break closed;
                }
            }
        };
        if self.closures.0.len() > MAX_REMEMBERED {
            self.closures.0.clear();
        }
        self.closures.0.insert((closed.clone(), through.clone(), layer), closed.clone());
        self.closures.0.insert(key, closed.clone());
        Ok(closed)
    }
}
