//! Transition relations as conjunctions of diagrams, with early quantification.

use rustc_hash::{FxHashMap, FxHashSet};

use super::kernel::{AS_NEXT, QUANTIFY, TO_CURRENT};
use super::manager::{Attempt, Bdd, Manager, Mask};
use crate::encode::Bit;

/// Diagrams are merged, as conjuncts or as alternatives, while the result has fewer nodes than this.
const CLUSTER_NODES: usize = 2500;

/// Bits that it does not write keep their values, at no cost.
pub struct Relation {
    pub parts: Vec<Bdd>,
    /// Sorted.
    pub writes: Vec<Bit>,
    forward: Vec<Mask>,
    backward: Vec<Mask>,
    /// As `backward`, for a set of current states.
    enabling: Vec<Mask>,
    choices: Vec<Bit>,
}

impl Relation {
    /// `choices` are quantified existentially.
    pub fn new(manager: &Manager, conjuncts: Vec<Bdd>, writes: Vec<Bit>, choices: &[Bit]) -> Attempt<Relation> {
        let mut parts = merge_neighbours(conjuncts, |one, other| small(manager, || manager.and(one, other)))?;
        let mut choices = choices.to_vec();
        match &mut parts[..] {
            [] => parts.push(manager.one.clone()),
            [only] if !choices.is_empty() => {
                if let Some(closed) = small(manager, || manager.exists(only, choices.iter().copied()))? {
                    (*only, choices) = (closed, Vec::new());
                }
            }
            _ => {}
        }
        let mut last_use = FxHashMap::default();
        if parts.len() > 1 {
            let scheduled = schedule(manager, parts);
            for (index, (_, support)) in scheduled.iter().enumerate() {
                last_use.extend(support.iter().map(|&input| (input, index)));
            }
            parts = scheduled.into_iter().map(|(part, _)| part).collect();
        }
        let (mut forward, mut backward) = (vec![Vec::new(); parts.len()], vec![Vec::new(); parts.len()]);
        let last = |bit: Bit, next: bool| last_use.get(&(bit, next)).copied().unwrap_or(0);
        for &bit in &choices {
            forward[last(bit, false)].push((bit, [QUANTIFY, 0]));
            backward[last(bit, false)].push((bit, [QUANTIFY, 0]));
        }
        for &bit in &writes {
            forward[last(bit, false)].push((bit, [QUANTIFY, 0]));
            forward[parts.len() - 1].push((bit, [QUANTIFY, TO_CURRENT]));
            backward[last(bit, true)].push((bit, [0, QUANTIFY]));
        }
        let enabling = backward.clone();
        backward[0].extend(writes.iter().map(|&bit| (bit, [AS_NEXT, 0])));
        let masks = |actions: Vec<Vec<_>>| actions.into_iter().map(|actions| manager.mask(actions)).collect();
        Ok(Relation {
            parts,
            writes,
            forward: masks(forward),
            backward: masks(backward),
            enabling: masks(enabling),
            choices,
        })
    }

    fn apply(&self, manager: &Manager, set: &Bdd, masks: &[Mask]) -> Attempt<Bdd> {
        self.parts.iter().zip(masks).try_fold(set.clone(), |set, (part, mask)| manager.product(&set, part, mask))
    }

    pub fn post(&self, manager: &Manager, set: &Bdd) -> Attempt<Bdd> {
        self.apply(manager, set, &self.forward)
    }

    pub fn pre(&self, manager: &Manager, set: &Bdd) -> Attempt<Bdd> {
        self.apply(manager, set, &self.backward)
    }

    /// The members of `set` that have no successor. The set keeps the work on a relation in several parts small.
    pub fn stuck(&self, manager: &Manager, set: &Bdd) -> Attempt<Bdd> {
        let within = if self.parts.len() == 1 { &manager.one } else { set };
        manager.minus(set, &self.apply(manager, within, &self.enabling)?)
    }

    /// The first place in the order that it reads or writes.
    pub fn top(&self, manager: &Manager) -> usize {
        let written = self.writes.iter().map(|&bit| manager.place(bit));
        self.parts.iter().map(|part| manager.top(part)).chain(written).min().unwrap_or(0)
    }

    /// The same steps, from `sources` only.
    pub fn from(&self, manager: &Manager, sources: &Bdd) -> Attempt<Relation> {
        let conjuncts = [sources].into_iter().chain(&self.parts).cloned().collect();
        Relation::new(manager, conjuncts, self.writes.clone(), &self.choices)
    }

    /// The union, if it is one small diagram.
    pub fn union(&self, manager: &Manager, other: &Relation) -> Attempt<Option<Relation>> {
        if [self, other].iter().any(|relation| relation.parts.len() > 1 || !relation.choices.is_empty()) {
            return Ok(None);
        }
        let mut writes = [&self.writes[..], &other.writes].concat();
        writes.sort_unstable();
        writes.dedup();
        let framed = |relation: &Relation| {
            let mut kept: Vec<Bit> =
                writes.iter().copied().filter(|bit| relation.writes.binary_search(bit).is_err()).collect();
            kept.sort_unstable_by_key(|&bit| manager.place(bit));
            let frame = kept.into_iter().try_rfold(manager.one.clone(), |frame, bit| {
                manager.and(&frame, &manager.iff(&manager.var(bit, false)?, &manager.var(bit, true)?)?)
            })?;
            manager.and(&relation.parts[0], &frame)
        };
        let union = small(manager, || manager.or(&framed(self)?, &framed(other)?))?;
        union.map(|union| Relation::new(manager, vec![union], writes.clone(), &[])).transpose()
    }
}

fn small(manager: &Manager, build: impl FnOnce() -> Attempt<Bdd>) -> Attempt<Option<Bdd>> {
    let built = manager.within_budget(8 * CLUSTER_NODES as u64, build)?;
    Ok(built.filter(|built| manager.size_up_to(built, CLUSTER_NODES) < CLUSTER_NODES))
}

/// Merges neighbours as in a tournament, until `merge` refuses every pair that is left.
pub fn merge_neighbours<T>(items: Vec<T>, mut merge: impl FnMut(&T, &T) -> Attempt<Option<T>>) -> Attempt<Vec<T>> {
    // The flag says that the item was refused with its left neighbour.
    let mut items: Vec<(T, bool)> = items.into_iter().map(|item| (item, false)).collect();
    while items.iter().skip(1).any(|&(_, refused)| !refused) {
        let mut merged: Vec<(T, bool)> = Vec::new();
        let mut is_fresh = false;
        for (item, mut refused) in items {
            if let Some((left, _)) = merged.last_mut().filter(|_| !refused && !is_fresh) {
                if let Some(both) = merge(left, &item)? {
                    (*left, is_fresh) = (both, true);
                    continue;
                }
                refused = true;
            }
            merged.push((item, refused));
            is_fresh = false;
        }
        items = merged;
    }
    Ok(items.into_iter().map(|(item, _)| item).collect())
}

type Supported = (Bdd, FxHashSet<(Bit, bool)>);

/// Greedily takes the part that lets most current values go and brings in the fewest next values.
fn schedule(manager: &Manager, parts: Vec<Bdd>) -> Vec<Supported> {
    let mut waiting: Vec<Supported> = parts.into_iter().map(|part| (part.clone(), manager.support(&part))).collect();
    let mut users: FxHashMap<(Bit, bool), usize> = FxHashMap::default();
    waiting.iter().flat_map(|(_, support)| support).for_each(|&input| *users.entry(input).or_default() += 1);
    let mut introduced = FxHashSet::default();
    let mut scheduled = Vec::new();
    while !waiting.is_empty() {
        let gain = |input: &(Bit, bool)| match input.1 {
            true => -f64::from(!introduced.contains(input)),
            false => 1.0 / users[input] as f64,
        };
        let score = |index: usize| waiting[index].1.iter().map(gain).sum::<f64>();
        let scores: Vec<f64> = (0..waiting.len()).map(score).collect();
        let best = (0..waiting.len()).rev().max_by(|&one, &other| scores[one].total_cmp(&scores[other])).unwrap_or(0);
        let (part, support) = waiting.remove(best);
        for input in &support {
            users.entry(*input).and_modify(|count| *count -= 1);
            introduced.insert(*input);
        }
        scheduled.push((part, support));
    }
    scheduled
}
