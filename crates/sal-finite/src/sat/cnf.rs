//! Gives a SAT solver the gates that its constraints need, each once.

use sal_ir::Control;
use sal_solver::{Answer, Sat};

use crate::encode::{Circuit, Gate, Lit};

pub struct Cnf {
    pub circuit: Circuit,
    solver: Sat,
    /// The solver's variable for each gate, or 0.
    variables: Vec<i32>,
    count: i32,
}

impl Cnf {
    pub fn new(circuit: Circuit, control: &Control) -> Cnf {
        Cnf { circuit, solver: Sat::new(control), variables: Vec::new(), count: 0 }
    }

    /// Forgets the constraints, and keeps the circuit.
    pub fn start_again(&mut self, control: &Control) {
        (self.solver, self.count) = (Sat::new(control), 0);
        self.variables.fill(0);
    }

    pub fn fresh(&mut self) -> Lit {
        let bit = self.circuit.new_bit();
        self.circuit.current(bit)
    }

    fn known(&self, lit: Lit) -> i32 {
        if lit.is_negated() { -self.variables[lit.gate()] } else { self.variables[lit.gate()] }
    }

    fn literal(&mut self, lit: Lit) -> i32 {
        self.variables.resize(self.circuit.gate_count(), 0);
        for index in self.circuit.cone_until([lit], |gate| self.variables[gate] != 0) {
            self.count += 1;
            self.variables[index] = self.count;
            let gate = self.count;
            let clauses: &[&[i32]] = match self.circuit.gate(index) {
                Gate::False => &[&[-gate]],
                Gate::Input { .. } => &[],
                Gate::Ite(one, other, Lit::FALSE) => {
                    let (one, other) = (self.known(one), self.known(other));
                    &[&[-gate, one], &[-gate, other], &[gate, -one, -other]]
                }
                Gate::Ite(condition, then, otherwise) => {
                    let [condition, then, otherwise] = [condition, then, otherwise].map(|lit| self.known(lit));
                    &[
                        &[-gate, -condition, then],
                        &[gate, -condition, -then],
                        &[-gate, condition, otherwise],
                        &[gate, condition, -otherwise],
                    ]
                }
            };
            clauses.iter().for_each(|clause| self.solver.add_clause(clause.iter().copied()));
        }
        self.known(lit)
    }

    pub fn require_if(&mut self, premise: Lit, conclusion: Lit) {
        if premise != Lit::FALSE && conclusion != Lit::TRUE {
            let clause = [self.literal(!premise), self.literal(conclusion)];
            self.solver.add_clause(clause);
        }
    }

    pub fn solve(&mut self, assumption: Lit) -> Answer {
        let assumption = self.literal(assumption);
        self.solver.solve(&[assumption])
    }

    /// After a satisfiable call: the value of any gate, even one that the solver has not seen.
    pub fn solution(&self) -> impl Fn(Lit) -> bool + use<> {
        let mut values: Vec<bool> = Vec::with_capacity(self.circuit.gate_count());
        let value = |values: &[bool], lit: Lit| values[lit.gate()] != lit.is_negated();
        for index in 0..self.circuit.gate_count() {
            values.push(match (self.circuit.gate(index), self.variables.get(index)) {
                (Gate::Ite(condition, then, otherwise), _) => {
                    value(&values, if value(&values, condition) { then } else { otherwise })
                }
                (Gate::Input { .. }, Some(&variable @ 1..)) => self.solver.value(variable),
                _ => false,
            });
        }
        move |lit| value(&values, lit)
    }
}
