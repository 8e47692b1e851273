//! Shares a problem's goals among the methods of this crate and the portfolio.

use std::time::Duration;

use sal_ir::{Claim, Control, Engine, Options, Outcome, Problem, Reason, Role, Verdict};

use crate::prover::{ENGINE, Prover};
use crate::race::{Method, race};
use crate::wiring::Wiring;
use crate::{any_length, implements, ownership};

/// With fewer components than this, `auto` leaves the system whole.
const WORTH_SPLITTING: usize = 4;
/// From this many on, the compositional engine starts first.
pub(crate) const LARGE: usize = 16;
/// The lead of the portfolio on a small composition, in which it settles the easy goals.
const HEAD_START: Duration = Duration::from_millis(300);
/// The lead of the compositional engine on a large one, for each component.
const HEAD_START_EACH: Duration = Duration::from_millis(20);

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

    let mut methods = Vec::new();
    if options.engine == Engine::Compositional {
        methods.push(Method { body: &compose, goals: others.clone(), delay: Duration::ZERO });
    } else if components >= WORTH_SPLITTING {
        let is_large = components >= LARGE;
        let lead = HEAD_START_EACH.saturating_mul(components as u32).min(control.remaining() / 3);
        let whole_delay = if is_large && invariants == others { lead } else { Duration::ZERO };
        let delay = if is_large { Duration::ZERO } else { HEAD_START };
        methods.push(Method { body: &whole, goals: others.clone(), delay: whole_delay });
        methods.push(Method { body: &compose, goals: invariants, delay });
    } else if refinements.is_empty() {
        return whole(control);
    } else {
        methods.push(Method { body: &whole, goals: others.clone(), delay: Duration::ZERO });
    }
    methods.push(Method { body: &refine, goals: refinements, delay: Duration::ZERO });
    methods.retain(|method| !method.goals.is_empty());
    race(&methods, control);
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
