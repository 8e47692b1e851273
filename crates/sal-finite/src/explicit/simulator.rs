//! Evaluates a circuit on 64 states at once, one in each bit of a machine word.

use crate::encode::{Bit, Circuit, Gate, Lit, Model};
use crate::refusal::Refusal;

/// The most bits of choices and inputs that one move may have, since each combination is tried.
const MAX_CHOSEN_BITS: usize = 16;

/// Gates with their operands, operands first.
pub struct Program(Vec<(usize, [Lit; 3])>);

impl Program {
    pub fn new(circuit: &Circuit, gates: impl IntoIterator<Item = usize>) -> Program {
        let operands =
            |index| if let Gate::Ite(f, g, h) = circuit.gate(index) { Some((index, [f, g, h])) } else { None };
        Program(gates.into_iter().filter_map(operands).collect())
    }
}

/// The value of each gate, in each lane.
pub struct Lanes(Vec<u64>);

impl Lanes {
    pub fn new(circuit: &Circuit) -> Lanes {
        Lanes(vec![0; circuit.gate_count()])
    }

    pub fn get(&self, lit: Lit) -> u64 {
        self.0[lit.gate()] ^ u64::from(lit.is_negated()).wrapping_neg()
    }

    pub fn set(&mut self, input: Lit, lanes: u64) {
        self.0[input.gate()] = lanes;
    }

    pub fn run(&mut self, program: &Program) {
        for &(gate, [condition, then, otherwise]) in &program.0 {
            let condition = self.get(condition);
            self.0[gate] = condition & self.get(then) | !condition & self.get(otherwise);
        }
    }
}

/// A move, split by what has to be evaluated again for each combination of its choices.
pub struct CompiledMove {
    /// The conditions that read the state alone.
    pub guard: Lit,
    condition: Lit,
    chosen: Vec<Lit>,
    pub updates: Vec<(Bit, Lit)>,
    of_state: Program,
    of_condition: Program,
    of_updates: Program,
}

impl CompiledMove {
    pub fn new(model: &mut Model, index: usize) -> Result<CompiledMove, Refusal> {
        let (conditions, mut updates) = model.resolved(index);
        let (step, circuit) = (&model.moves[index], model.circuit());
        let free = step.free.iter().map(|&bit| (bit, circuit.next(bit)));
        updates.extend(free.clone());
        let chosen: Vec<Lit> =
            free.map(|(_, lit)| lit).chain(step.choices.iter().map(|&bit| circuit.current(bit))).collect();
        if chosen.len() > MAX_CHOSEN_BITS {
            return Err(Refusal::unsupported("a step has too many inputs or choices to try them all"));
        }
        let conditions = circuit.conjuncts(conditions);
        let roots = || conditions.iter().copied().chain(updates.iter().map(|&(_, value)| value));
        let mut varying: rustc_hash::FxHashSet<usize> = chosen.iter().map(|lit| lit.gate()).collect();
        for index in circuit.cone_until(roots(), |_| false) {
            if let Gate::Ite(f, g, h) = circuit.gate(index)
                && [f, g, h].iter().any(|operand| varying.contains(&operand.gate()))
            {
                varying.insert(index);
            }
        }
        let (late, early): (Vec<Lit>, Vec<Lit>) = conditions.iter().partition(|lit| varying.contains(&lit.gate()));
        let values = || updates.iter().map(|&(_, value)| value);
        let fixed = circuit.cone_until(late.iter().copied().chain(values()), |_| false);
        let of_state = Program::new(circuit, fixed.into_iter().filter(|gate| !varying.contains(gate)));
        let of_updates = Program::new(circuit, circuit.cone_until(values(), |gate| !varying.contains(&gate)));
        let mut of_condition = circuit.cone_until(late.iter().copied(), |gate| !varying.contains(&gate));
        let circuit = model.circuit_mut();
        let guard = circuit.all(early);
        let mut condition = Lit::TRUE;
        for lit in late {
            condition = circuit.and(condition, lit);
            of_condition.push(condition.gate());
        }
        let of_condition = Program::new(circuit, of_condition);
        Ok(CompiledMove { guard, condition, chosen, updates, of_state, of_condition, of_updates })
    }

    /// Calls `step` for each combination of choices, with the lanes among `live` in which it is a step.
    pub fn for_each_step(&self, lanes: &mut Lanes, live: u64, mut step: impl FnMut(&Lanes, u64)) {
        let live = live & lanes.get(self.guard);
        if live == 0 {
            return;
        }
        lanes.run(&self.of_state);
        for combination in 0..1u64 << self.chosen.len() {
            for (position, &input) in self.chosen.iter().enumerate() {
                lanes.set(input, (combination >> position & 1).wrapping_neg());
            }
            lanes.run(&self.of_condition);
            if let taken @ 1.. = live & lanes.get(self.condition) {
                lanes.run(&self.of_updates);
                step(lanes, taken);
            }
        }
    }
}
