//! Shallow k-induction for invariants and deadlock, helped by the values that each variable never takes.

use sal_ir::{Control, Options, Problem, Proof, Reason, Verdict};

use super::prepare;
use super::unrolling::{Step, Unrolling, Wanted};
use crate::encode::{Lit, Model};
use crate::report::{Refusal, Reporter};

const DEPTH: u32 = 2;
/// Wider variables would take too many questions to the solver, one for each value.
const MOST_BITS: usize = 4;

pub fn run(problem: &Problem, options: &Options, control: &Control) {
    let reporter = Reporter { engine: "kind", problem, control };
    let _ = decide(reporter, options);
    reporter.give_up_all(&Refusal::new(control.stop_reason().unwrap_or(Reason::Incomplete), ""));
}

/// It is an error that the solver was stopped.
fn decide(reporter: Reporter, options: &Options) -> Result<(), ()> {
    let control = reporter.control;
    let (mut model, steps, plans) = prepare(reporter, &Options { por: None, ..options.clone() }).ok_or(())?;
    let values = values(&mut model);
    let mut open = Vec::new();
    for plan in plans.iter().filter(|plan| !plan.initial_only) {
        if let [wanted @ Wanted::State(bad)] = &plan.wanted[..] {
            let cases = [&model.init, &model.valid].map(|it| Unrolling::new(&model, &steps, &[], wanted, it, control));
            open.push((plan.goal, *bad, cases));
        }
    }
    let (mut unreachable, mut lemmas) = (Vec::new(), Vec::new());
    for depth in 0..=DEPTH {
        open.retain(|&(goal, ..)| !control.is_settled(goal));
        if depth == DEPTH && !open.is_empty() {
            unreachable.extend(never_true(&model, &steps, values.clone(), control)?);
        }
        for (goal, bad, [base, step]) in &mut open {
            if depth > 0 {
                base.extend();
                step.exclude_everywhere(&[*bad]);
                step.extend();
            }
            step.exclude_everywhere(&unreachable);
            if let Some(path) = base.search()? {
                Reporter { engine: "bmc", ..reporter }.refute(*goal, model.trace(&path));
            } else if step.search()?.is_none() {
                let proof = Proof { depth: Some(depth), lemmas: lemmas.clone(), ..Proof::default() };
                reporter.conclude(*goal, Verdict::Proved(proof));
                if options.use_lemmas {
                    unreachable.push(*bad);
                    lemmas.push(*goal);
                }
            }
        }
    }
    Ok(())
}

/// That a variable has a value, for each value of each narrow state variable.
fn values(model: &mut Model) -> Vec<Lit> {
    let words = model.system.vars.iter().map(|&var| model.bits(var).to_vec());
    let words: Vec<_> = words.filter(|bits| (1..=MOST_BITS).contains(&bits.len())).collect();
    let circuit = model.circuit_mut();
    let mut values = Vec::new();
    for bits in words {
        for value in 0..1 << bits.len() {
            let digits = (0..bits.len()).map(|place| circuit.current(bits[place]).negate_if(value >> place & 1 == 0));
            let digits: Vec<Lit> = digits.collect();
            values.push(circuit.all(digits));
        }
    }
    values
}

/// The most of `candidates` that are all false initially, and stay so after a step from where they all are.
fn never_true(model: &Model, steps: &[Step], mut candidates: Vec<Lit>, control: &Control) -> Result<Vec<Lit>, ()> {
    let unrolling = |init| Unrolling::new(model, steps, &[], &Wanted::State(Lit::FALSE), init, control);
    let (base, mut step) = (unrolling(&model.init), unrolling(&model.valid));
    step.extend();
    for mut case in [base, step] {
        while case.drop_first_true(&mut candidates)? {}
    }
    Ok(candidates)
}
