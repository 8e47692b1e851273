//! The visited states, packed, in the order in which they were found.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};
use sal_ir::Term;

use crate::encode::{Model, State};

const EMPTY: u32 = u32::MAX;

/// A set with more states than this for each node allowed is not even tried as a term.
const STATES_PER_NODE: usize = 16;

pub struct Store {
    bits: usize,
    /// Machine words in a state.
    pub width: usize,
    words: Vec<u64>,
    /// An initial state is its own parent.
    parents: Vec<u32>,
    /// Indices of states, by open addressing.
    table: Vec<u32>,
}

impl Store {
    pub fn new(bits: usize) -> Store {
        Store { bits, width: bits / 64 + 1, words: Vec::new(), parents: Vec::new(), table: vec![EMPTY; 1 << 10] }
    }

    pub fn len(&self) -> usize {
        self.parents.len()
    }

    /// Allows for the vectors doubling.
    pub fn is_larger_than(&self, megabytes: u64) -> bool {
        let bytes = 2 * (8 * self.words.len() + 4 * (self.parents.len() + self.table.len()));
        bytes as u64 >> 20 >= megabytes || self.len() > EMPTY as usize / 2
    }

    pub fn get(&self, index: usize) -> &[u64] {
        &self.words[index * self.width..][..self.width]
    }

    fn slot(&self, state: &[u64]) -> usize {
        let mask = self.table.len() - 1;
        let mut slot = FxBuildHasher.hash_one(state) as usize & mask;
        while self.table[slot] != EMPTY && self.get(self.table[slot] as usize) != state {
            slot = (slot + 1) & mask;
        }
        slot
    }

    pub fn insert(&mut self, state: &[u64], parent: Option<usize>) {
        let slot = self.slot(state);
        if self.table[slot] != EMPTY {
            return;
        }
        self.table[slot] = self.len() as u32;
        self.parents.push(parent.unwrap_or(self.len()) as u32);
        self.words.extend(state);
        if 2 * self.len() > self.table.len() {
            self.table = vec![EMPTY; 2 * self.table.len()];
            for index in 0..self.len() {
                let slot = self.slot(self.get(index));
                self.table[slot] = index as u32;
            }
        }
    }

    /// The states as a decision diagram with one `ite` for each node, unless it has more than `limit`.
    pub fn as_term(&self, model: &Model, limit: usize) -> Option<Term> {
        if self.len() > limit * STATES_PER_NODE {
            return None;
        }
        let bits: Vec<Term> = (0..self.bits).map(|bit| model.bit_as_term(bit)).collect();
        self.diagram(model, &bits, (0..self.len()).collect(), &mut FxHashSet::default(), limit)
    }

    /// The `states` agree on all bits after the given ones.
    fn diagram(
        &self,
        model: &Model,
        bits: &[Term],
        states: Vec<usize>,
        nodes: &mut FxHashSet<Term>,
        limit: usize,
    ) -> Option<Term> {
        let Some((&is_set, rest)) = bits.split_last().filter(|_| !states.is_empty()) else {
            return Some(model.system.terms.bool(!states.is_empty()));
        };
        let (high, low) =
            states.into_iter().partition(|&at| self.get(at)[rest.len() / 64] >> (rest.len() % 64) & 1 == 1);
        let (high, low) =
            (self.diagram(model, rest, high, nodes, limit)?, self.diagram(model, rest, low, nodes, limit)?);
        let node = model.system.terms.ite(is_set, high, low);
        nodes.insert(node);
        (nodes.len() <= limit).then_some(node)
    }

    pub fn path_to(&self, end: usize) -> Vec<State> {
        let parent = |&index: &usize| Some(self.parents[index] as usize).filter(|&parent| parent != index);
        let unpack =
            |index: usize| (0..self.bits).map(|bit| self.get(index)[bit / 64] >> (bit % 64) & 1 == 1).collect();
        let mut path: Vec<State> = std::iter::successors(Some(end), parent).map(unpack).collect();
        path.reverse();
        path
    }
}
