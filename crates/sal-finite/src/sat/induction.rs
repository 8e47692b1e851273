//! Shallow k-induction for invariants and deadlock, helped by the values that each variable never takes.

use sal_ir::{Evidence, Induction};
use sal_search::{Board, Find};

use super::prepare;
use super::unrolling::{Unrolling, Wanted};
use super::values::Values;

const DEPTH: u32 = 2;

pub fn run(board: &Board) {
    let _ = decide(board);
}

/// It is an error that the solver was stopped.
fn decide(board: &Board) -> Result<(), ()> {
    let (control, terms) = (board.control, &board.problem.system.terms);
    let (mut model, steps, plans) = prepare(board, false).ok_or(())?;
    let values = Values::new(&mut model);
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
            let never = values.never_true(&model, &steps, control)?;
            proved.push(Induction::new(never.iter().map(|&(_, test)| terms.not(test)).collect(), 1));
            unreachable.extend(never.into_iter().map(|(test, _)| test));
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
            if step.reaches(*bad)? {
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
