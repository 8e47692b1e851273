//! A static variable order from the structure of the model.

mod arrangement;

use std::collections::BTreeMap;

use arrangement::{Edge, arrange, total_length};
use rustc_hash::FxHashMap;
use sal_ir::{Op, Sort, Term, VarId};

use crate::encode::{Bit, Lit, Model};

/// Numbers of this many bits that are compared, added or copied have their bits interleaved.
const INTERLEAVE_FROM: usize = 6;
/// A conditional with more says little about any one of them.
const MOST_BRANCHES: usize = 32;

/// All bits, from the root of a diagram to its leaves. Variables that a command uses together lie close together.
pub fn bit_order(model: &Model) -> Vec<Bit> {
    let classes = arithmetic_classes(model);
    let mut order = Vec::new();
    let vars = variable_order(model);
    let mut members: FxHashMap<usize, Vec<&[Bit]>> = FxHashMap::default();
    vars.iter().for_each(|&var| members.entry(classes[var]).or_default().push(model.bits(model.vars[var])));
    for words in vars.iter().filter_map(|&var| members.remove(&classes[var])) {
        for position in (0..words.iter().map(|bits| bits.len()).max().unwrap_or(0)).rev() {
            order.extend(words.iter().filter_map(|bits| bits.get(position)));
        }
    }
    order.extend(model.tableau_bits());
    order
}

/// Indices into `Model::vars`.
pub fn variable_order(model: &Model) -> Vec<usize> {
    let edges = interactions(model);
    let declared: Vec<usize> = (0..model.vars.len()).collect();
    let mut seen = vec![false; declared.len()];
    let by_use = edges.iter().flatten().chain(&declared).copied();
    let by_use: Vec<usize> = by_use.filter(|&var| !std::mem::replace(&mut seen[var], true)).collect();
    let contracted = [by_use, declared].map(|start| contract(start, &edges));
    let mut edges = weighted(edges);
    let by_commands = arrange(model.vars.len(), &edges);
    edges.extend(copies(model));
    // Keeping copies together would tear loosely coupled components apart.
    let by_copies = (!model.is_loosely_coupled()).then(|| arrange(model.vars.len(), &edges));
    let candidates = contracted.into_iter().chain([by_commands]).chain(by_copies);
    let rated = candidates.map(|order| (total_length(&order, &edges), order));
    let mut order = rated.min_by(|one, other| one.0.total_cmp(&other.0)).unwrap_or_default().1;
    hoist_selectors(model, &mut order);
    order
}

/// An edge counts for less the wider it is, and for little more when it is repeated.
fn weighted(mut interactions: Vec<Vec<usize>>) -> Vec<Edge> {
    interactions.sort_unstable();
    let edge = |same: &[Vec<usize>]| Edge {
        vertices: same[0].clone(),
        weight: (same.len() as f64).sqrt() / (same[0].len() - 1) as f64,
    };
    interactions.chunk_by(|one, other| one == other).map(edge).collect()
}

/// Pairs of variables of which one is copied to the other or compared with it, weighted by the bits that are.
fn copies(model: &Model) -> Vec<Edge> {
    let terms = &model.system.terms;
    let index_of: FxHashMap<VarId, usize> = model.vars.iter().copied().zip(0..).collect();
    let sources = |mut term: Term| {
        let (mut found, mut pending) = (Vec::new(), Vec::new());
        for _ in 0..MOST_BRANCHES {
            if let (Op::Ite, &[_, then, otherwise]) = (terms.op(term), terms.args(term)) {
                pending.extend([then, otherwise]);
            }
            found.extend(terms.as_var(term).and_then(|(var, _)| index_of.get(&var).copied()));
            let Some(next) = pending.pop() else { return found };
            term = next;
        }
        Vec::new()
    };
    let mut weights: BTreeMap<[usize; 2], f64> = BTreeMap::new();
    for term in terms.post_order(all_terms(model)) {
        if let (Op::Eq, &[left, right]) = (terms.op(term), terms.args(term)) {
            let (left, right) = (sources(left), sources(right));
            for (&one, &other) in left.iter().flat_map(|one| right.iter().map(move |other| (one, other))) {
                let bits = model.bits(model.vars[one]).len().min(model.bits(model.vars[other]).len());
                let weight = weights.entry([one.min(other), one.max(other)]).or_default();
                *weight = weight.max(bits as f64 / (left.len() * right.len()) as f64);
            }
        }
    }
    weights.retain(|[one, other], _| one != other);
    weights.into_iter().map(|(pair, weight)| Edge { vertices: pair.to_vec(), weight }).collect()
}

/// The sets of variables that one condition, one assignment or one move ties together.
fn interactions(model: &Model) -> Vec<Vec<usize>> {
    let owners = |bits: &mut dyn Iterator<Item = Bit>| {
        let mut vars: Vec<usize> = bits.map(|bit| model.owner[bit]).collect();
        vars.sort_unstable();
        vars.dedup();
        vars
    };
    let mut of_conditions: FxHashMap<Lit, Vec<usize>> = FxHashMap::default();
    let mut edges = Vec::new();
    for step in &model.moves {
        for &condition in &step.conditions {
            let vars = of_conditions.entry(condition);
            edges.push(vars.or_insert_with(|| owners(&mut model.circuit().support([condition]).into_iter())).clone());
        }
        for word in step.updates.chunk_by(|one, other| model.owner[one.0] == model.owner[other.0]) {
            let read = model.circuit().support(word.iter().map(|&(_, value)| value));
            edges.push(owners(&mut read.into_iter().chain([word[0].0])));
        }
        let updated = step.updates.iter().map(|&(bit, _)| bit);
        let read = step.reads.iter().copied().filter(|bit| !step.free.contains(bit));
        edges.push(owners(&mut read.chain(updated).chain(step.choices.iter().copied())));
    }
    edges.retain(|edge| edge.len() > 1);
    edges
}

/// Moves each variable to the centre of its edges, again and again. Returns the best order seen.
fn contract(mut order: Vec<usize>, edges: &[Vec<usize>]) -> Vec<usize> {
    let mut best = (f64::INFINITY, Vec::new());
    let mut position = vec![0.0; order.len()];
    for _ in 0..32 {
        order.iter().enumerate().for_each(|(place, &var)| position[var] = place as f64);
        let mut pull: Vec<(f64, f64)> = position.iter().map(|place| (place * 1e-6, 1e-6)).collect();
        let mut cost = 0.0;
        for edge in edges {
            let places = edge.iter().map(|&var| position[var]);
            let centre = places.clone().sum::<f64>() / edge.len() as f64;
            cost += places.clone().fold(0.0, f64::max) - places.fold(f64::INFINITY, f64::min);
            let weight = 1.0 / edge.len() as f64;
            edge.iter().for_each(|&var| pull[var] = (pull[var].0 + weight * centre, pull[var].1 + weight));
        }
        if cost < best.0 {
            best = (cost, order.clone());
        }
        let before = order.clone();
        order.sort_by(|&one, &other| (pull[one].0 / pull[one].1).total_cmp(&(pull[other].0 / pull[other].1)));
        if order == before {
            break;
        }
    }
    best.1
}

/// A diagram must read an index before the elements that it selects among, or it remembers them all. So a variable
/// that chains of conditionals compare with constants goes ahead of everything in their branches.
fn hoist_selectors(model: &Model, order: &mut Vec<usize>) {
    let terms = &model.system.terms;
    let index_of: FxHashMap<VarId, usize> = model.vars.iter().copied().zip(0..).collect();
    let definitions: FxHashMap<VarId, Term> = model.system.expanded_definitions();
    let vars_in = |roots: Vec<Term>| -> Vec<usize> {
        let vars = terms.free_vars(roots).into_iter();
        let expand = |var| definitions.get(&var).map_or_else(|| vec![var], |&value| terms.free_vars([value]));
        vars.flat_map(expand).filter_map(|var| index_of.get(&var).copied()).collect()
    };
    let mut selected: FxHashMap<Term, Vec<Term>> = FxHashMap::default();
    let mut selectors = Vec::new();
    for term in terms.post_order(all_terms(model)) {
        if let (Op::Ite, &[condition, then, otherwise]) = (terms.op(term), terms.args(term))
            && let (Op::Eq, &[left, right]) = (terms.op(condition), terms.args(condition))
            && terms.is_literal(left) != terms.is_literal(right)
        {
            let selector = if terms.is_literal(left) { right } else { left };
            let leaves = [then, otherwise].into_iter().filter(|&branch| terms.as_var(branch).is_some());
            selected.entry(selector).or_insert_with(|| (selectors.push(selector), Vec::new()).1).extend(leaves);
        }
    }
    for selector in selectors.into_iter().rev() {
        let (indices, elements) = (vars_in(vec![selector]), vars_in(selected[&selector].clone()));
        let first = order.iter().position(|var| elements.contains(var));
        if let Some(first) = first.filter(|_| elements.len() > 2 && indices.len() <= 2) {
            let hoisted: Vec<usize> = order.extract_if(first.., |var| indices.contains(var)).collect();
            order.splice(first..first, hoisted);
        }
    }
}

fn all_terms(model: &Model) -> Vec<Term> {
    let system = model.system;
    let effects = system.commands().map(|command| command.effect(&system.terms));
    effects.chain([system.state_formula()]).chain(system.init.iter().copied()).collect()
}

/// For each variable a number, which wide variables share if they meet in arithmetic.
fn arithmetic_classes(model: &Model) -> Vec<usize> {
    let terms = &model.system.terms;
    let mut classes: Vec<usize> = (0..model.vars.len()).collect();
    let wide = model.vars.iter().copied().zip(0..).filter(|&(var, _)| model.bits(var).len() >= INTERLEAVE_FROM);
    let mut of_var: FxHashMap<VarId, usize> = wide.collect();
    if of_var.len() < 2 {
        return classes;
    }
    let mut of_term: FxHashMap<Term, usize> = FxHashMap::default();
    let definitions = model.system.definitions.iter().map(|&(var, value)| (Some(var), vec![value]));
    for (defined, roots) in definitions.chain([(None, all_terms(model))]) {
        for term in terms.post_order(roots.iter().copied()) {
            let own = terms.as_var(term).and_then(|(var, _)| of_var.get(&var));
            let members: Vec<usize> =
                terms.args(term).iter().filter_map(|arg| of_term.get(arg)).chain(own).copied().collect();
            for &member in members.iter().skip(1) {
                let (old, new) = (classes[member], classes[members[0]]);
                classes.iter_mut().filter(|class| **class == old).for_each(|class| *class = new);
            }
            of_term.extend(members.first().filter(|_| terms.sort(term) != Sort::BOOL).map(|&member| (term, member)));
        }
        of_var.extend(defined.zip(roots.first().and_then(|root| of_term.get(root)).copied()));
    }
    classes
}
