//! What a proof rests on: whether the module has a run, and whether a type hides a violation.

use std::time::Duration;

use sal_ir::{Claim, Control, FirstOrder, Goal, Lenient, Loss, Problem, Reason, Replayer, Role, Start, System, Term};
use sal_solver::{Answer, Quantified, Solver};
use serde::{Deserialize, Serialize};

use crate::desk::Desk;
use crate::runs::long_run;

/// How long the engines look for a lost state before a long run does.
const MOMENT: Duration = Duration::from_millis(300);

/// Whether a proved invariant also holds of the states that types discard.
#[derive(Serialize, Deserialize)]
pub enum Standing {
    Firm,
    /// Firm, and so is any other, since no state is lost.
    NothingIsLost,
    Broken(Loss),
    Undecided(Reason),
}

/// Asks a solver, unless an initial state is plain to see.
pub fn start(system: &System, patience: Duration, control: &Control) -> Start {
    if system.has_obvious_start() {
        return Start::Exists;
    }
    // No solver can find the value of such a definition, and only what reads it could rule a start out.
    if system.definitions.iter().any(|it| system.terms.has_elementary(it.1)) {
        let (defined, mut plain) =
            (system.expanded_definitions(), System { definitions: Vec::new(), ..system.clone() });
        plain.map_terms(|term| system.terms.substitute(term, |var, _| defined.get(&var).copied()));
        return start(&plain, patience, control);
    }
    if system.family.is_some()
        && system.terms.has_binder(system.terms.and([system.state_formula(), system.init_formula()]))
    {
        return system.start(|formula| {
            let (_, formulas) = FirstOrder::solving(&system.terms, system.terms.conjuncts(formula), 0);
            let answer = Quantified::new(&system.terms).check(&formulas, &[], &control.child(patience));
            (answer != Answer::Unknown).then_some(answer == Answer::Sat)
        });
    }
    system.start(|formula| match Solver::quick(&system.terms, control).check_within(&[formula], patience) {
        Answer::Sat => Some(true),
        Answer::Unsat => (Solver::new(&system.terms, control).check(&[formula]) == Answer::Unsat).then_some(false),
        Answer::Unknown => None,
    })
}

/// Asks the finite engines too, since a proof of theirs may rest on a contradiction that the solver cannot find.
pub fn start_by_all_means(desk: Desk, system: &System, patience: Duration) -> Start {
    let goals = vec![Goal::new("", Claim::Formula(Term::FALSE), Role::Target)];
    let mut problem = Problem { system: system.clone(), goals };
    problem.system.equations.clear();
    problem.drop_idle_constants();
    match start(system, patience, desk.control) {
        Start::Undecided if sal_finite::is_finite(&problem.system) && !system.needs_instance() => {
            let has_all_constants = problem.system.rigid == system.rigid;
            match desk.ask(problem, patience).remove(0) {
                Some(Ok(verdict)) if verdict.conclusion().is_ok() => Start::NoState,
                Some(Ok(_)) if has_all_constants => Start::Exists,
                _ => Start::Undecided,
            }
        }
        settled => settled,
    }
}

/// Tells for each target, which has been proved, whether a lost state breaks it. Helpers are not taken to hold.
pub fn look_at_lost_states(
    desk: Desk,
    Problem { system, goals }: &Problem,
    patience: Duration,
    tell: impl Fn(usize, Standing),
) {
    let (terms, control) = (&system.terms, desk.control);
    let mut open: Vec<usize> = (0..goals.len()).filter(|&goal| goals[goal].role == Role::Target).collect();
    let Some(lenient) = Lenient::of(system) else { return open.iter().for_each(|&goal| tell(goal, Standing::Firm)) };
    if !lenient.has_all_lost_states() {
        return open.iter().for_each(|&goal| tell(goal, Standing::Undecided(Reason::NeedsInstance)));
    }

    let facts = goals.iter().filter(|goal| goal.role != Role::Helper).map(|goal| goal.claim.invariant_part(terms));
    let glance = control.child(match () {
        () if system.needs_instance() && system.generic.is_none() => Duration::ZERO,
        () if sal_finite::is_finite(system) => patience / 8,
        () => patience * 2,
    });
    // The proofs stand whatever it answers.
    let mut solver = Solver::quick(terms, &glance);
    solver.assert(terms.or(lenient.one_step(terms.and(facts))));
    let is_trusting = goals.iter().any(|goal| goal.role == Role::Assumed);
    if system.generic.is_none() && !is_trusting && solver.check_within(&[], glance.remaining() / 4) == Answer::Unsat {
        return open.iter().for_each(|&goal| tell(goal, Standing::NothingIsLost));
    }
    let mut goals = goals.clone();
    open.retain(|&goal| {
        let holds = goals[goal].claim.invariant_part(terms);
        let is_firm = holds == Term::TRUE || solver.check(&[lenient.breaks(holds)]) == Answer::Unsat;
        if is_firm {
            goals[goal].role = Role::Known;
            tell(goal, Standing::Firm);
        }
        !is_firm
    });
    if open.is_empty() {
        return;
    }

    let derived = lenient.problem(&goals);
    let can_be_run = !system.needs_instance() && !system.has_flows() && !sal_finite::is_finite(system) && !is_trusting;
    let mut verdicts = desk.ask(derived.clone(), if can_be_run { MOMENT } else { Duration::MAX });
    let hard: Vec<usize> = open.iter().copied().filter(|&goal| !matches!(verdicts[goal], Some(Ok(_)))).collect();
    if can_be_run && !hard.is_empty() {
        let broken: Vec<Term> =
            hard.iter().map(|&it| terms.not(derived.goals[it].claim.invariant_part(terms))).collect();
        let runs = long_run(&derived.system, &broken, false, &control.child(control.remaining() / 4));
        let mut rest = derived.clone();
        for (&goal, run) in hard.iter().zip(runs) {
            let Some(mut run) = run else { continue };
            if Replayer::new(&derived.system).counterexample(&derived.goals[goal].claim, &mut run).is_ok() {
                tell(goal, Standing::Broken(lenient.loss(&derived.goals[goal], run)));
                open.retain(|&other| other != goal);
            }
        }
        let is_left = |goal: usize| hard.contains(&goal) && open.contains(&goal);
        for (_, goal) in rest.goals.iter_mut().enumerate().filter(|(at, it)| it.role == Role::Target && !is_left(*at)) {
            goal.role = Role::Idle;
        }
        if hard.iter().any(|&goal| is_left(goal)) {
            let mut later = desk.ask(rest, Duration::MAX);
            hard.iter().for_each(|&goal| verdicts[goal] = later[goal].take());
        }
    }
    for goal in open {
        let standing = match verdicts[goal].take() {
            Some(Ok(verdict)) => match verdict.conclusion() {
                Ok(_) => Standing::Firm,
                Err(run) => Standing::Broken(lenient.loss(&derived.goals[goal], run.clone())),
            },
            _ if control.should_stop() => Standing::Undecided(Reason::Timeout),
            Some(Err(unknown)) => Standing::Undecided(unknown.reason),
            None => Standing::Undecided(Reason::Incomplete),
        };
        tell(goal, standing);
    }
}
