//! Shares a problem's goals among the methods of this crate and the portfolio.

use std::time::Duration;

use rustc_hash::FxHashSet;
use sal_ir::{Claim, Control, Engine, Options, Outcome, Problem, Reason, Role, Term, Verdict};

use crate::prover::{ENGINE, Prover, split};
use crate::race::{Method, race};
use crate::wiring::Wiring;
use crate::{any_length, implements, ownership};

/// With fewer components than this, `auto` leaves the system whole.
const WORTH_SPLITTING: usize = 4;
/// From this many on, splitting is likely to pay whatever the goals are.
const LARGE: usize = 16;
/// From this many on, the portfolio has no head start.
const HUGE: usize = 100;
/// The lead of the portfolio, in which it settles the easy goals.
const HEAD_START: Duration = Duration::from_millis(300);
/// How long the compositional engine may work alone, and how much longer for each component.
const LEAD: Duration = Duration::from_secs(3);
const LEAD_EACH: Duration = Duration::from_millis(20);

/// Gives every target of a problem without flows exactly one verdict.
pub fn run(problem: &Problem, options: &Options, control: &Control) {
    if problem.system.generic.is_some() {
        return any_length::run(problem, options, control);
    }
    let terms = &problem.system.terms;
    let targets = || (0..problem.goals.len()).filter(|&goal| problem.goals[goal].role == Role::Target);
    let (refinements, others): (Vec<usize>, Vec<usize>) =
        targets().partition(|&goal| matches!(problem.goals[goal].claim, Claim::Implements(_)));
    let is_invariant = |&goal: &usize| problem.goals[goal].claim.invariant(terms).is_some();
    let invariants: Vec<usize> = others.iter().copied().filter(is_invariant).collect();

    let is_free = options.engine == Engine::Auto && options.depth.is_none() && !invariants.is_empty();
    let may_split = is_free || options.engine == Engine::Compositional;
    let system = may_split.then(|| ownership::narrowed(&problem.system));
    let wiring = system.as_deref().map(Wiring::new);
    let components = wiring.as_ref().map_or(0, |wiring| wiring.components.len());
    let whole = |control: &Control| sal_engines::run(&implements::without_refinements(problem), options, control);
    let refine = |control: &Control| implements::run(problem, options, control);
    let compose = |control: &Control| {
        if let Some(wiring) = &wiring {
            compose(problem, &others, wiring, options, control);
        }
    };
    let first_turn = |control: &Control| {
        let outer = control.clone();
        whole(&control.child(HEAD_START, move |event| outer.emit(event)));
    };

    let lead = (LEAD + LEAD_EACH.saturating_mul(components as u32)).min(control.remaining() / 3);
    let (now, only_invariants) = (Duration::ZERO, invariants == others);
    let mut methods = if options.engine == Engine::Compositional {
        vec![Method::new(&compose, &others, now)]
    } else if components >= WORTH_SPLITTING
        && only_invariants
        && wiring.as_ref().is_some_and(|wiring| is_spread(problem, &invariants, wiring))
    {
        // The portfolio has many threads, and would leave the likelier method little of the processor.
        let (first, delay) = if components < HUGE { (&others[..], HEAD_START) } else { (&[][..], now) };
        vec![
            Method::new(&first_turn, first, now),
            Method::new(&compose, &others, delay),
            Method::new(&whole, &others, delay + lead),
        ]
    } else if components >= WORTH_SPLITTING {
        vec![Method::new(&whole, &others, now), Method::new(&compose, &invariants, HEAD_START)]
    } else if refinements.is_empty() {
        return whole(control);
    } else {
        vec![Method::new(&whole, &others, now)]
    };
    methods.push(Method::new(&refine, &refinements, now));
    methods.retain(|method| !method.goals.is_empty());
    race(&methods, control);
}

/// Whether the system is large, or some goal falls into claims about several components.
fn is_spread(problem: &Problem, invariants: &[usize], wiring: &Wiring) -> bool {
    let terms = &problem.system.terms;
    let homes = |invariant: Term| -> FxHashSet<usize> {
        split(terms, invariant).into_iter().map(|conjunct| wiring.home(&terms.free_vars([conjunct]))).collect()
    };
    let mut invariants = invariants.iter().filter_map(|&goal| problem.goals[goal].claim.invariant(terms));
    wiring.components.len() >= LARGE || invariants.any(|invariant| homes(invariant).len() >= WORTH_SPLITTING - 1)
}

fn compose(problem: &Problem, targets: &[usize], wiring: &Wiring, options: &Options, control: &Control) {
    let refuse = |goal: usize, why: String| {
        control.conclude(goal, Outcome::new(ENGINE, Verdict::unknown(Reason::Unsupported, why)))
    };
    let obstacle = wiring.obstacle();
    for &goal in targets {
        match &obstacle {
            Some(obstacle) => refuse(goal, format!("the compositional rule does not apply: {obstacle}")),
            None if problem.goals[goal].claim.invariant(&problem.system.terms).is_none() => {
                refuse(goal, "the compositional engine proves only invariants".into());
            }
            None => {}
        }
    }
    for group in lemma_groups(problem, options).into_iter().filter(|_| obstacle.is_none()) {
        Prover::run(problem, &group, wiring, options, control);
    }
}

/// The sets of goals that may be proved together.
pub(crate) fn lemma_groups(problem: &Problem, options: &Options) -> Vec<Vec<usize>> {
    let all = 0..problem.goals.len();
    if options.use_lemmas {
        return vec![all.collect()];
    }
    let with_role = |role: Role| all.clone().filter(move |&goal| problem.goals[goal].role == role);
    let group = |target: usize| {
        problem.goals[target].lemma_hints.iter().copied().chain(with_role(Role::Assumed)).chain([target]).collect()
    };
    with_role(Role::Target).map(group).collect()
}
