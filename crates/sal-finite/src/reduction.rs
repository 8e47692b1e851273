//! Finds the moves that a partial-order reduction may take ahead of all others.
//!
//! A *component* is any branch of an asynchronous composition, at any depth. One of its moves is *safe* when nothing
//! outside the component reads or writes what the move writes, nothing outside writes what it reads, and the property
//! does not see it. In a state where the component has a safe move, and each of its other moves is disabled by bits
//! that nothing outside writes, the safe moves are an ample set.

use std::collections::BTreeMap;

use crate::encode::{Lit, Model};

pub struct Component {
    pub safe: Vec<usize>,
    /// Holds where no other move of the component can become enabled before the component itself moves.
    pub undisturbed: Lit,
    /// The components nested in this one are those from this index up to its own.
    pub first_inner: usize,
}

/// The components that have safe moves, inner ones first, or why there are none.
pub fn components(model: &mut Model, observed: &[Lit]) -> Result<Vec<Component>, &'static str> {
    let mut members: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    let (mut readers, mut writers) = (vec![0; model.state_bits], vec![0; model.state_bits]);
    for (index, step) in model.moves.iter().enumerate() {
        step.groups.iter().for_each(|&group| members.entry(group).or_default().push(index));
        step.reads.iter().for_each(|&bit| readers[bit] += 1);
        step.writes.iter().for_each(|&bit| writers[bit] += 1);
    }
    members.retain(|_, moves| moves.len() < model.moves.len());
    if members.is_empty() {
        return Err("the module is not an asynchronous composition");
    }
    if model.moves.iter().all(|step| !step.free.is_empty()) {
        return Err("every step chooses new values for the inputs, so no two steps are independent");
    }
    let visible = model.circuit().support(observed.iter().copied());
    let mut is_safe_somewhere = vec![false; model.moves.len()];
    let mut hidden_by_property = false;
    let mut found: Vec<Component> = Vec::new();
    for moves in members.values() {
        let (mut outside_readers, mut outside_writers) = (readers.clone(), writers.clone());
        for step in moves.iter().map(|&index| &model.moves[index]) {
            step.reads.iter().for_each(|&bit| outside_readers[bit] -= 1);
            step.writes.iter().for_each(|&bit| outside_writers[bit] -= 1);
        }
        let is_own = |bit: &usize| outside_writers.get(*bit) == Some(&0);
        let (safe, others): (Vec<usize>, Vec<usize>) = moves.iter().partition(|&&index| {
            let step = &model.moves[index];
            let is_local = step.reads.iter().all(is_own)
                && step.writes.iter().all(|bit| is_own(bit) && outside_readers[*bit] == 0);
            let is_visible = step.writes.iter().any(|bit| visible.binary_search(bit).is_ok());
            hidden_by_property |= is_local && is_visible;
            is_local && !is_visible
        });
        if safe.iter().all(|&index| is_safe_somewhere[index]) {
            continue;
        }
        safe.iter().for_each(|&index| is_safe_somewhere[index] = true);
        let mut undisturbed = Lit::TRUE;
        for index in others {
            let circuit = model.circuit();
            let is_stable = |&&lit: &&Lit| !circuit.reads_next(lit) && circuit.support([lit]).iter().all(is_own);
            let stable: Vec<Lit> = model.moves[index].conditions.iter().filter(is_stable).copied().collect();
            let may_fire = model.circuit_mut().all(stable);
            undisturbed = model.circuit_mut().and(undisturbed, !may_fire);
        }
        if undisturbed != Lit::FALSE {
            let inner = found.iter().rev().take_while(|inner| moves.contains(&inner.safe[0])).count();
            found.push(Component { safe, undisturbed, first_inner: found.len() - inner });
        }
    }
    match found.is_empty() {
        false => Ok(found),
        true if hidden_by_property => Err("the property reads variables that the local commands change"),
        true => {
            Err("no command is safe: each shares a variable with another component, or competes with one that does")
        }
    }
}
