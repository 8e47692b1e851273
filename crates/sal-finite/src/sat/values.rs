//! The values that each narrow variable never takes. The sets of those that it may take grow until no move leaves them,
//! and each question to the solver is about the few gates that bear on one variable.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use sal_ir::{Control, Term};
use sal_solver::Answer;

use super::cnf::Cnf;
use super::unrolling::Step;
use crate::encode::{Bit, Circuit, Lit, Model};

/// Wider variables would take too many questions, one for each value.
const MOST_BITS: usize = 5;
/// Conditions with no more gates than this are all taken, and of others only those that share an input with a variable.
const FEW_GATES: usize = 500;

/// An index into [`Model::vars`].
type Variable = usize;

/// One way in which a variable gets a value.
struct Source {
    var: Variable,
    bits: Vec<Lit>,
    conditions: Vec<Lit>,
    /// The narrow variables whose values matter, unless this is the start.
    reads: Vec<Variable>,
}

pub struct Values {
    /// That a variable has a value, for each value: as a gate and as a term.
    tests: BTreeMap<Variable, Vec<(Lit, Term)>>,
}

fn spells(circuit: &mut Circuit, bits: &[Lit], value: usize) -> Lit {
    circuit.all(bits.iter().enumerate().map(|(place, bit)| bit.negate_if(value >> place & 1 == 0)))
}

fn inputs(circuit: &Circuit, lits: &[Lit]) -> BTreeSet<(Bit, bool)> {
    let next = circuit.next_support(lits.iter().copied()).into_iter().map(|bit| (bit, true));
    circuit.support(lits.iter().copied()).into_iter().map(|bit| (bit, false)).chain(next).collect()
}

impl Values {
    pub fn new(model: &mut Model) -> Values {
        let (terms, mut tests) = (&model.system.terms, BTreeMap::new());
        for (index, var) in model.vars.clone().into_iter().enumerate() {
            let bits = model.bits(var).to_vec();
            if (1..=MOST_BITS).contains(&bits.len()) && bits[0] < model.state_bits {
                let circuit = model.circuit_mut();
                let bits: Vec<Lit> = bits.into_iter().map(|bit| circuit.current(bit)).collect();
                let test = |value: u64| {
                    let literal = terms.value(&terms.domain_value(var, value)).expect("a finite type has literals");
                    (spells(circuit, &bits, value as usize), terms.eq(terms.var(var), literal))
                };
                tests.insert(index, (0..terms.domain_size(var).unwrap_or(0)).map(test).collect());
            }
        }
        Values { tests }
    }

    /// The tests that are false initially, and stay so after a step from where they all are. It is an error that the
    /// solver was stopped.
    pub fn never_true(&self, model: &Model, steps: &[Step], control: &Control) -> Result<Vec<(Lit, Term)>, ()> {
        let mut sources = self.sources(model, &model.init, &|bit| Some(model.circuit().current(bit)), true);
        for (step, shape) in steps.iter().zip(&model.moves) {
            let free = shape.free.iter().map(|&bit| (bit, model.circuit().next(bit)));
            let written: FxHashMap<Bit, Lit> = step.updates.iter().copied().chain(free).collect();
            sources.extend(self.sources(model, &step.conditions, &|bit| written.get(&bit).copied(), false));
        }
        let mut readers: FxHashMap<Variable, Vec<usize>> = FxHashMap::default();
        for (at, source) in sources.iter().enumerate() {
            source.reads.iter().for_each(|&var| readers.entry(var).or_default().push(at));
        }
        let mut taken: FxHashMap<Variable, Vec<bool>> =
            self.tests.iter().map(|(&var, tests)| (var, vec![false; tests.len()])).collect();
        let (mut cnf, mut due) = (Cnf::new(model.circuit().clone(), control), BTreeSet::from_iter(0..sources.len()));
        while let Some(source) = due.pop_first().map(|at| &sources[at]) {
            let open: Vec<usize> = (0..taken[&source.var].len()).filter(|&it| !taken[&source.var][it]).collect();
            if open.is_empty() {
                continue;
            }
            (!control.should_stop()).then_some(()).ok_or(())?;
            cnf.start_again(control);
            source.conditions.iter().for_each(|&condition| cnf.require_if(Lit::TRUE, condition));
            for var in source.reads.iter().filter(|var| taken[var].contains(&false)) {
                let allowed = self.tests[var].iter().zip(&taken[var]).filter(|it| *it.1).map(|(test, _)| test.0);
                let allowed = cnf.circuit.any(allowed);
                cnf.require_if(Lit::TRUE, allowed);
            }
            for value in open {
                let is_given = spells(&mut cnf.circuit, &source.bits, value);
                match cnf.solve(is_given) {
                    Answer::Unknown => return Err(()),
                    Answer::Unsat => {}
                    Answer::Sat => {
                        taken.entry(source.var).or_default()[value] = true;
                        due.extend(readers.get(&source.var).into_iter().flatten());
                    }
                }
            }
        }
        let tests = self.tests.iter().flat_map(|(var, tests)| tests.iter().zip(&taken[var]));
        Ok(tests.filter(|it| !*it.1).map(|it| *it.0).collect())
    }

    /// For the variables of which `value` gives any bit.
    fn sources(
        &self,
        model: &Model,
        conditions: &[Lit],
        value: &dyn Fn(Bit) -> Option<Lit>,
        is_start: bool,
    ) -> Vec<Source> {
        let circuit = model.circuit();
        let are_few = circuit.cone_until(conditions.iter().copied(), |_| false).len() <= FEW_GATES;
        let mut about: FxHashMap<(Bit, bool), Vec<Lit>> = FxHashMap::default();
        for &condition in conditions.iter().filter(|_| !are_few) {
            inputs(circuit, &[condition]).into_iter().for_each(|input| about.entry(input).or_default().push(condition));
        }
        let source = |&var: &Variable| {
            let own = model.bits(model.vars[var]);
            own.iter().find_map(|&bit| value(bit))?;
            let bits: Vec<Lit> = own.iter().map(|&bit| value(bit).unwrap_or(circuit.current(bit))).collect();
            let near = inputs(circuit, &bits).into_iter().filter_map(|input| about.get(&input)).flatten();
            let conditions =
                if are_few { conditions.to_vec() } else { Vec::from_iter(BTreeSet::from_iter(near.copied())) };
            let read = circuit.support(bits.iter().chain(&conditions).copied()).into_iter().filter(|_| !is_start);
            let read: BTreeSet<Variable> = read.filter_map(|bit| model.owner.get(bit).copied()).collect();
            Some(Source {
                var,
                bits,
                conditions,
                reads: read.into_iter().filter(|it| self.tests.contains_key(it)).collect(),
            })
        };
        self.tests.keys().filter_map(source).collect()
    }
}
