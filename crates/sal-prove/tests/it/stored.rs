//! Evidence from an earlier run is checked again, and its rejection is only a miss.

use sal_ir::{Control, Evidence, Exhaustion, Options, Problem};
use sal_prove::{ENGINES, Event, Scheduler, Stored};

use crate::{PATIENCE, decide, false_sums, true_sums};

/// Whether the goal holds, and whether the stored evidence showed that.
fn recall(problem: &Problem, evidence: Evidence) -> (bool, bool) {
    let (stored, mut answer) = (vec![Stored { goal: 0, engine: "pdr".into(), evidence }], None);
    Scheduler::default().prove(
        problem,
        &Options::default(),
        stored,
        &Control::new(PATIENCE),
        &mut |event| match event {
            Event::Decided { verdict, was_stored, .. } => answer = Some((verdict.conclusion().is_ok(), was_stored)),
            Event::InternalError { message, .. } => panic!("{message}"),
            _ => {}
        },
    );
    answer.unwrap()
}

fn bytes_of(problem: &Problem) -> Vec<u8> {
    decide(ENGINES, problem).unwrap().verdict.unwrap().evidence().to_bytes(problem)
}

#[test]
fn it_serves_in_another_arena() {
    for (make, holds) in [(true_sums as fn() -> Problem, true), (false_sums, false)] {
        let (bytes, again) = (bytes_of(&make()), make());
        assert_eq!(recall(&again, Evidence::from_bytes(&bytes, &again).unwrap()), (holds, true));
    }
}

#[test]
fn that_of_another_claim_is_a_miss() {
    let (holds, fails) = (true_sums(), false_sums());
    assert_eq!(recall(&fails, Evidence::from_bytes(&bytes_of(&holds), &fails).unwrap()), (false, false));
    assert_eq!(recall(&holds, Evidence::from_bytes(&bytes_of(&fails), &holds).unwrap()), (true, false));
    assert_eq!(recall(&fails, Evidence::Exhausted(Exhaustion::new("forged"))), (false, false));
}

#[test]
fn no_change_to_its_bytes_forges_a_verdict() {
    let (bytes, problem) = (bytes_of(&true_sums()), false_sums());
    let mut random = fastrand::Rng::with_seed(1);
    let mut readable = 0;
    for _ in 0..400 {
        let mut changed = bytes.clone();
        changed[random.usize(..bytes.len())] = random.u8(..8);
        if let Some(evidence) = Evidence::from_bytes(&changed, &problem).filter(|_| readable < 40) {
            assert!(!recall(&problem, evidence).0);
            readable += 1;
        }
    }
    assert!(readable > 10, "{readable}");
}
