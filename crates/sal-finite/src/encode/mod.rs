//! The Boolean encoding of a finite system, which all engines of this crate share.

mod circuit;
mod flatten;
mod terms;
mod word;

pub use circuit::{Bit, Circuit, Gate, Lit};
pub use flatten::{Alternative, flatten};
use rustc_hash::{FxHashMap, FxHashSet};
use sal_ir::{Assignment, Control, Sort, System, Term, Trace, VarId};
use terms::Encoder;
pub use terms::expand_quantifier;

use crate::refusal::Refusal;

const MOST_RANGES: u64 = 32;

/// The value of each bit of the circuit.
pub type State = Vec<bool>;

/// A sequence of states; in a lasso, the one at `loop_to` follows the last.
#[derive(Default)]
pub struct Path {
    pub states: Vec<State>,
    pub loop_to: Option<usize>,
    pub ends_in_deadlock: bool,
}

/// One way for the system to step. It leads from states to states, and keeps each bit that it does not write.
pub struct Move {
    /// Over the current state, the choices and the next values of the bits that it writes.
    pub conditions: Vec<Lit>,
    /// Each reads the next values only of earlier updates and of `free` bits.
    pub updates: Vec<(Bit, Lit)>,
    /// The written bits that only the conditions limit.
    pub free: Vec<Bit>,
    pub choices: Vec<Bit>,
    /// State bits, sorted, as are `writes`.
    pub reads: Vec<Bit>,
    pub writes: Vec<Bit>,
    /// The asynchronous components that it belongs to, innermost first.
    pub groups: Vec<usize>,
}

pub struct Model<'a> {
    pub system: &'a System,
    encoder: Encoder,
    /// The variables that have bits: rigid ones, state variables that are not defined, then choices.
    pub vars: Vec<VarId>,
    /// The index in `vars` of the variable of each bit.
    pub owner: Vec<usize>,
    /// The bits below this make up a state.
    pub state_bits: usize,
    /// Conjuncts that tell states from other bit patterns.
    pub valid: Vec<Lit>,
    /// Conjuncts; they include `valid`.
    pub init: Vec<Lit>,
    pub moves: Vec<Move>,
    tableau_bits: Vec<Bit>,
}

impl<'a> Model<'a> {
    /// See [`flatten`] for `product_limit`.
    pub fn new(system: &'a System, product_limit: usize, control: &Control) -> Result<Model<'a>, Refusal> {
        Model::of_moves(system, &|| flatten(system, product_limit), control)
    }

    pub fn for_unrolling(system: &'a System, control: &Control) -> Result<Model<'a>, Refusal> {
        Model::of_moves(system, &|| flatten::flatten_by_selectors(system), control)
    }

    fn of_moves(
        system: &'a System,
        moves: &dyn Fn() -> Vec<Alternative>,
        control: &Control,
    ) -> Result<Model<'a>, Refusal> {
        if system.has_flows() || system.generic.is_some() {
            return Err(Refusal::unsupported("the model is not finite"));
        }
        let terms = &system.terms;
        let mut encoder = Encoder::new(system, control);
        let mut vars: Vec<VarId> = system.rigid.iter().chain(&system.vars).copied().collect();
        vars.retain(|&var| !encoder.is_defined(var));
        vars.iter().try_for_each(|&var| encoder.declare(var))?;
        let state_bits = encoder.circuit.bit_count();
        let mut valid = vars.iter().map(|&var| encoder.valid(var, false)).collect::<Result<Vec<_>, _>>()?;
        let (alternatives, mut choices) = (moves(), system.choices());
        choices.extend(alternatives.iter().flat_map(|alternative| &alternative.choices));
        choices.sort_unstable();
        choices.dedup();
        for choice in choices {
            encoder.declare(choice)?;
            vars.push(choice);
        }
        let owner = (0..vars.len()).flat_map(|index| encoder.bits(vars[index]).iter().map(move |_| index)).collect();

        let mut constraints: Vec<Term> = system.axioms.iter().chain(&system.constraints).map(|it| it.holds).collect();
        for &(var, value) in &system.definitions {
            constraints.push(terms.within_bounds(var, value));
            if terms.info(var).sort == Sort::INT {
                constraints.push(terms.is_integer(value));
            }
        }
        let constraints = constraints.into_iter().map(|term| encoder.formula(term)).collect::<Result<Vec<_>, _>>()?;
        let constraints = encoder.circuit.conjuncts(constraints);
        valid.extend(&constraints);
        let init = system.init.iter().map(|&term| encoder.formula(term)).collect::<Result<Vec<_>, _>>()?;
        let init = encoder.circuit.conjuncts(init.into_iter().chain(valid.iter().copied()));

        let constraints: Vec<_> = constraints.into_iter().map(|lit| (lit, encoder.circuit.support([lit]))).collect();
        let (moves, tableau_bits) = Default::default();
        let mut model = Model { system, encoder, vars, owner, state_bits, valid, init, moves, tableau_bits };
        for alternative in alternatives {
            model.encoder.check_limits()?;
            let encoded = model.encode_move(alternative, &constraints)?;
            if !encoded.conditions.contains(&Lit::FALSE) {
                model.moves.push(encoded);
            }
        }
        Ok(model)
    }

    pub fn circuit(&self) -> &Circuit {
        &self.encoder.circuit
    }

    pub fn circuit_mut(&mut self) -> &mut Circuit {
        &mut self.encoder.circuit
    }

    pub fn bits(&self, var: VarId) -> &[Bit] {
        self.encoder.bits(var)
    }

    pub fn formula(&mut self, term: Term) -> Result<Lit, Refusal> {
        self.encoder.formula(term)
    }

    /// Whether the typical move touches only a small part of the state.
    pub fn is_loosely_coupled(&self) -> bool {
        let width = |step: &Move| step.reads.iter().chain(&step.writes).collect::<FxHashSet<_>>().len();
        3 * self.moves.iter().map(width).sum::<usize>() < self.moves.len() * self.state_bits
    }

    /// All tableaux draw on the same bits, since only one is in use at a time.
    pub fn tableau_bit(&mut self, index: usize) -> Bit {
        while self.tableau_bits.len() <= index {
            self.tableau_bits.push(self.encoder.circuit.new_bit());
        }
        self.tableau_bits[index]
    }

    pub fn tableau_bits(&self) -> &[Bit] {
        &self.tableau_bits
    }

    fn encode_move(&mut self, step: Alternative, constraints: &[(Lit, Vec<Bit>)]) -> Result<Move, Refusal> {
        let (system, encoder) = (self.system, &mut self.encoder);
        let terms = &system.terms;
        let mut conditions =
            step.conditions.iter().map(|&term| encoder.formula(term)).collect::<Result<Vec<_>, _>>()?;
        let mut assigned: Vec<(VarId, Vec<Lit>)> = Vec::new();
        for &(var, value) in &step.updates {
            if encoder.is_defined(var) {
                conditions.push(encoder.formula(terms.eq(terms.next(var), value))?);
            } else {
                let (fits, bits) = encoder.assignment(var, value)?;
                conditions.push(fits);
                assigned.push((var, bits));
            }
        }
        let mut updates = Vec::new();
        let mut functional = FxHashSet::default();
        let (ordered, cyclic) = self.order_by_dependency(assigned);
        let encoder = &mut self.encoder;
        for (var, values) in ordered {
            functional.insert(var);
            let changes = encoder.bits(var).iter().copied().zip(values);
            updates.extend(changes.filter(|&(bit, value)| value != encoder.circuit.current(bit)));
        }
        for (var, values) in cyclic {
            for (bit, value) in encoder.bits(var).to_vec().into_iter().zip(values) {
                conditions.push(encoder.circuit.iff(encoder.circuit.next(bit), value));
            }
        }
        let (mut free, mut choices) = (Vec::new(), Vec::new());
        for &var in &system.vars {
            if encoder.is_defined(var) && step.keeps(var) {
                conditions.push(encoder.formula(terms.unchanged([var]))?);
            } else if !encoder.is_defined(var) && !step.keeps(var) && !functional.contains(&var) {
                conditions.push(encoder.valid(var, true)?);
                free.extend(encoder.bits(var));
            }
        }
        for &var in &step.choices {
            conditions.push(encoder.valid(var, false)?);
            choices.extend(encoder.bits(var));
        }
        choices.sort_unstable();
        choices.dedup();

        let circuit = &mut encoder.circuit;
        let mut writes: Vec<Bit> = updates.iter().map(|&(bit, _)| bit).chain(free.iter().copied()).collect();
        writes.sort_unstable();
        let is_written = |bit: &Bit| writes.binary_search(bit).is_ok();
        let after: Vec<Lit> = (0..self.state_bits)
            .map(|bit| if is_written(&bit) { circuit.next(bit) } else { circuit.current(bit) })
            .collect();
        let mut at_risk: Vec<Lit> =
            constraints.iter().filter(|(_, support)| support.iter().any(is_written)).map(|&(lit, _)| lit).collect();
        circuit.substitute(&mut at_risk, |bit, _| Some(after[bit]));
        let mut lits: Vec<Lit> = updates.iter().map(|&(_, value)| value).chain(conditions).collect();
        circuit.substitute_next(&mut lits, |bit| after.get(bit).copied());
        lits.extend(at_risk);
        updates.iter_mut().zip(&lits).for_each(|((_, value), &new)| *value = new);
        let conditions = circuit.conjuncts(lits[updates.len()..].iter().copied());
        let mut reads = circuit.support(lits);
        reads.retain(|&bit| bit < self.state_bits);
        Ok(Move { conditions, updates, free, choices, reads, writes, groups: step.groups })
    }

    /// Puts each assignment after those whose result it reads, and sets aside enough of them to break all cycles.
    fn order_by_dependency(&self, assigned: Vec<Assigned>) -> (Vec<Assigned>, Vec<Assigned>) {
        let needs = |values: &[Lit]| -> Vec<VarId> {
            let bits = self.circuit().next_support(values.iter().copied());
            bits.into_iter().map(|bit| self.vars[self.owner[bit]]).collect()
        };
        let needs: FxHashMap<VarId, Vec<VarId>> = assigned.iter().map(|(var, values)| (*var, needs(values))).collect();
        let mut open: FxHashSet<VarId> = needs.keys().copied().collect();
        let (mut waiting, mut ordered, mut cyclic) = (assigned, Vec::new(), Vec::new());
        while !waiting.is_empty() {
            let before = ordered.len();
            ordered.extend(
                waiting.extract_if(.., |(var, _)| {
                    needs[var].iter().all(|needed| !open.contains(needed)) && open.remove(var)
                }),
            );
            if ordered.len() == before {
                open.remove(&waiting[0].0);
                cyclic.push(waiting.remove(0));
            }
        }
        (ordered, cyclic)
    }

    /// The same move with every updated bit's next value written out, so that only `free` bits are read as next.
    pub fn resolved(&mut self, index: usize) -> (Vec<Lit>, Vec<(Bit, Lit)>) {
        let (encoder, step) = (&mut self.encoder, &self.moves[index]);
        let mut values: FxHashMap<Bit, Lit> = FxHashMap::default();
        for &(bit, value) in &step.updates {
            // Only to let others have the core: the search will see that it must stop.
            let _ = encoder.check_limits();
            let mut value = [value];
            encoder.circuit.substitute_next(&mut value, |bit| values.get(&bit).copied());
            values.insert(bit, value[0]);
        }
        let mut conditions = step.conditions.clone();
        encoder.circuit.substitute_next(&mut conditions, |bit| values.get(&bit).copied());
        (conditions, step.updates.iter().map(|&(bit, _)| (bit, values[&bit])).collect())
    }

    /// Where a move can be taken, unless that depends on too many choices to write them out.
    pub fn enabled(&mut self, index: usize) -> Option<Lit> {
        let conditions = self.resolved(index).0;
        let (circuit, step) = (&mut self.encoder.circuit, &self.moves[index]);
        let mut conditions = circuit.conjuncts(conditions);
        let chosen = step.choices.iter().map(|&bit| (bit, false)).chain(step.free.iter().map(|&bit| (bit, true)));
        let limit = circuit.gate_count() + (1 << 16);
        for (bit, next) in chosen {
            let reads = |lit: &mut Lit| match next {
                true => circuit.next_support([*lit]).contains(&bit),
                false => circuit.support([*lit]).contains(&bit),
            };
            let affected: Vec<Lit> = conditions.extract_if(.., reads).collect();
            let cases = [Lit::FALSE, Lit::TRUE].map(|value| {
                let mut case = affected.clone();
                circuit.substitute(&mut case, |found, is_next| ((found, is_next) == (bit, next)).then_some(value));
                circuit.all(case)
            });
            conditions.push(circuit.any(cases));
            if circuit.gate_count() > limit {
                return None;
            }
        }
        Some(circuit.all(conditions))
    }

    fn values(&self, vars: &[VarId], state: &State) -> Assignment {
        let value = |&var: &VarId| {
            let index = self.bits(var).iter().rev().fold(0, |index, &bit| index << 1 | u64::from(state[bit]));
            (var, self.system.terms.domain_value(var, index))
        };
        vars.iter().filter(|&&var| !self.encoder.is_defined(var)).map(value).collect()
    }

    /// That a bit of the state is set. The bits of a variable spell the index of its value.
    pub fn bit_as_term(&self, bit: Bit) -> Term {
        let (terms, var) = (&self.system.terms, self.vars[self.owner[bit]]);
        let (info, value, size) = (terms.info(var), terms.var(var), terms.domain_size(var).unwrap_or(0));
        let weight = 1u64 << self.bits(var).iter().take_while(|&&lower| lower != bit).count();
        let at = |index: u64| terms.value(&terms.domain_value(var, index)).expect("a finite type has literals");
        match &info.low {
            // Solvers find a few ranges easier than a remainder.
            Some(_) if size / weight <= 2 * MOST_RANGES => {
                terms.or((weight..size).step_by(2 * weight as usize).map(|first| {
                    let last = first.saturating_add(weight - 1).min(size - 1);
                    if first == last {
                        terms.eq(value, at(first))
                    } else {
                        terms.and([terms.ge(value, at(first)), terms.le(value, at(last))])
                    }
                }))
            }
            Some(low) => {
                let digits = terms.int_div(terms.sub(value, terms.num(low.clone())), terms.num(weight));
                terms.eq(terms.modulo(digits, terms.num(2)), terms.num(1))
            }
            None if info.sort == Sort::BOOL => value,
            None => terms.or((0..size).filter(|index| index & weight != 0).map(|index| terms.eq(value, at(index)))),
        }
    }

    /// It still has to be replayed.
    pub fn trace(&self, path: &Path) -> Trace {
        Trace {
            rigid: path.states.first().map(|first| self.values(&self.system.rigid, first)).unwrap_or_default(),
            states: path.states.iter().map(|state| sal_ir::State::new(self.values(&self.system.vars, state))).collect(),
            loop_to: path.loop_to,
            ends_in_deadlock: path.ends_in_deadlock,
            ..Trace::default()
        }
    }
}

type Assigned = (VarId, Vec<Lit>);

impl Path {
    pub fn finite(states: Vec<State>) -> Path {
        Path { states, ..Path::default() }
    }

    pub fn halting(states: Vec<State>) -> Path {
        Path { states, loop_to: None, ends_in_deadlock: true }
    }

    pub fn after(self, prefix: Vec<State>) -> Path {
        let loop_to = self.loop_to.map(|index| index + prefix.len());
        Path { loop_to, states: [prefix, self.states].concat(), ..self }
    }
}
