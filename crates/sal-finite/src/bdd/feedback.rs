//! Finds moves of which every cycle of the system takes one.
//!
//! A search for cycles peels off dead ends one step at a time, which is slow where many components each take a few
//! steps. With these moves it can peel off everything up to the next of them at once.

use rustc_hash::{FxHashMap, FxHashSet};

use super::machine::Machine;
use super::manager::{Attempt, Bdd};
use crate::encode::Bit;

const MAX_BITS: usize = 5;

/// For each value of one variable, the set of the values that may follow it.
type Changes = [u32; 1 << MAX_BITS];

/// For the cycles on which each move that is not `hidden` starts in `within`.
pub fn moves(machine: &Machine, within: &Bdd, hidden: &[usize]) -> Attempt<Vec<usize>> {
    let (manager, model, moves) = (machine.manager, machine.model, &machine.model.moves);
    let mut changes = Vec::new();
    for component in moves.chunk_by(|one, other| one.groups.first() == other.groups.first()) {
        let own: FxHashSet<Bit> = component.iter().flat_map(|it| it.reads.iter().chain(&it.writes)).copied().collect();
        let sources = manager.exists(within, (0..model.circuit().bit_count()).filter(|bit| !own.contains(bit)))?;
        for index in changes.len()..changes.len() + component.len() {
            changes.push(changes_from(machine, index, if hidden.contains(&index) { &manager.one } else { &sources })?);
        }
    }
    let mut open: Vec<usize> = (0..moves.len()).collect();
    let mut chosen = Vec::new();
    while !open.is_empty() {
        machine.manager.poll()?;
        let mut reachable: FxHashMap<usize, Changes> = FxHashMap::default();
        for (var, edges) in open.iter().flat_map(|&index| &changes[index]) {
            let all = reachable.entry(*var).or_default();
            all.iter_mut().zip(edges).for_each(|(all, edges)| *all |= edges);
        }
        reachable.values_mut().for_each(close_transitively);
        // A move is on no cycle of the open moves if it changes some variable for good.
        let can_be_undone = |(var, edges): &(usize, Changes)| {
            let returns = |from: usize, to: usize| edges[from] >> to & 1 == 1 && reachable[var][to] >> from & 1 == 1;
            (0..edges.len()).any(|from| edges[from] != 0 && (0..edges.len()).any(|to| returns(from, to)))
        };
        let before = open.len();
        open.retain(|&index| changes[index].iter().all(can_be_undone));
        if open.len() == before {
            let widest = (0..before).max_by_key(|&place| moves[open[place]].writes.len());
            chosen.extend(widest.map(|place| open.remove(place)));
        }
    }
    chosen.sort_unstable();
    Ok(chosen)
}

fn close_transitively(edges: &mut Changes) {
    for via in 0..edges.len() {
        let onward = edges[via];
        edges.iter_mut().filter(|targets| **targets >> via & 1 == 1).for_each(|targets| *targets |= onward);
    }
}

/// What a move can do to each narrow variable that it writes, or more.
fn changes_from(machine: &Machine, index: usize, sources: &Bdd) -> Attempt<Vec<(usize, Changes)>> {
    let (manager, model, relation) = (machine.manager, machine.model, &machine.moves[index]);
    let step = &model.moves[index];
    let mut vars: Vec<usize> = step.writes.iter().map(|&bit| model.owner[bit]).collect();
    vars.dedup();
    vars.retain(|&var| model.bits(model.vars[var]).len() <= MAX_BITS);
    let sources = manager.and(sources, &relation.parts[0])?;
    let of_variable = |var: usize| {
        let bits = model.bits(model.vars[var]);
        let others = (0..model.owner.len()).filter(|bit| !bits.contains(bit));
        let mut projection = manager.one.clone();
        for part in [&sources].into_iter().chain(&relation.parts[1..]) {
            projection = manager.and(&projection, &manager.exists(part, others.clone())?)?;
        }
        let written = bits.iter().rev().fold(0, |mask, bit| mask << 1 | usize::from(step.writes.contains(bit)));
        let size = model.system.terms.domain_size(model.vars[var]).unwrap_or(0) as usize;
        let mut edges = Changes::default();
        for (from, to) in (0..size).flat_map(|from| (0..size).map(move |to| (from, to))) {
            let value = |bit: usize, next: bool| (if next { to } else { from }) >> (bit - bits[0]) & 1 == 1;
            edges[from] |= u32::from((from ^ to) & !written == 0 && manager.evaluate(&projection, value)) << to;
        }
        Ok((var, edges))
    };
    vars.into_iter().map(of_variable).collect()
}
