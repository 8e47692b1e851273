//! Shallow k-induction for invariants and deadlock, helped by the values that each variable never takes.

use std::collections::BTreeMap;

use sal_ir::{Control, Evidence, Induction, Term};
use sal_search::{Board, Find};

use super::prepare;
use super::unrolling::{Step, Unrolling, Wanted};
use crate::encode::{Lit, Model};

const DEPTH: u32 = 2;
/// Wider variables would take too many questions to the solver, one for each value.
const MOST_BITS: usize = 4;

pub fn run(board: &Board) {
    let _ = decide(board);
}

/// It is an error that the solver was stopped.
fn decide(board: &Board) -> Result<(), ()> {
    let (control, terms) = (board.control, &board.problem.system.terms);
    let (mut model, steps, plans) = prepare(board, false).ok_or(())?;
    let values = values(&mut model);
    let mut open = Vec::new();
    for plan in plans.iter().filter(|plan| !plan.initial_only) {
        if let [wanted @ Wanted::State(bad)] = &plan.wanted[..] {
            let cases = [&model.init, &model.valid].map(|it| Unrolling::new(&model, &steps, &[], wanted, it, control));
            open.push((plan.goal, *bad, cases));
        }
    }
    // What `unreachable` says, in the order of its proofs, of which the board has the first `shared`.
    let (mut unreachable, mut proved, mut shared) = (Vec::new(), Vec::<Induction>::new(), 0);
    for depth in 0..=DEPTH {
        open.retain(|&(goal, ..)| board.is_open(goal));
        if depth == DEPTH && !open.is_empty() {
            let never = never_true(&model, &steps, values.keys().copied().collect(), control)?;
            proved.push(Induction::new(never.iter().map(|value| terms.not(values[value])).collect(), 1));
            unreachable.extend(never);
        }
        for (goal, bad, [base, step]) in open.iter_mut().filter(|(goal, ..)| board.is_open(*goal)) {
            if depth > 0 {
                base.extend();
                step.exclude_everywhere(&[*bad]);
                step.extend();
            }
            step.exclude_everywhere(&unreachable);
            if let Some(path) = base.search()? {
                board.offer_as("bmc", Find::Evidence { goal: *goal, evidence: Evidence::Run(model.trace(&path)) });
                continue;
            }
            board.offer_as("bmc", Find::SafeTo { goal: *goal, steps: depth });
            if step.search()?.is_some() {
                continue;
            }
            if let Some(holds) = board.invariant(*goal) {
                proved.push(Induction::new(vec![holds], depth.max(1)));
                unreachable.push(*bad);
                proved[shared..].iter().for_each(|induction| board.offer(Find::Inductive(induction.clone())));
                shared = proved.len();
                board.leave(*goal);
            } else {
                let can_step = Induction::new(vec![model.system.enabled_formula()], depth.max(1));
                let with_earlier = |(at, it): (usize, &Induction)| Induction { uses: (0..at).collect(), ..it.clone() };
                let evidence =
                    Evidence::Invariant(proved.iter().chain([&can_step]).enumerate().map(with_earlier).collect());
                board.offer(Find::Evidence { goal: *goal, evidence });
            }
        }
    }
    Ok(())
}

/// That a variable has a value, for each value of each narrow state variable.
fn values(model: &mut Model) -> BTreeMap<Lit, Term> {
    let (system, mut values) = (model.system, BTreeMap::new());
    for &var in &system.vars {
        let (terms, bits) = (&system.terms, model.bits(var).to_vec());
        let circuit = model.circuit_mut();
        for value in 0..terms.domain_size(var).filter(|_| (1..=MOST_BITS).contains(&bits.len())).unwrap_or(0) {
            let digits = (0..bits.len()).map(|place| circuit.current(bits[place]).negate_if(value >> place & 1 == 0));
            let digits: Vec<Lit> = digits.collect();
            let literal = terms.value(&terms.domain_value(var, value)).expect("a finite type has literals");
            values.insert(circuit.all(digits), terms.eq(terms.var(var), literal));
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
