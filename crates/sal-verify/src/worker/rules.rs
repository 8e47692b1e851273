//! Answers what `sal-ir` asks about a proof: whether the module has a run, and whether a type hides a violation.

use std::time::Duration;

use sal_ir::{Claim, Control, Event, Goal, Lenient, Options, Problem, Reason, Role, Start, System, Term, Verdict};
use sal_solver::{Answer, Solver};

use super::protocol::Standing;

pub(super) fn solve(problem: &Problem, options: &Options, control: &Control) {
    let engines = |problem: &Problem, control: &Control| match problem.system.has_flows() {
        true => sal_hybrid::run(problem, options, control),
        false => sal_compose::run(problem, options, control),
    };
    sal_engines::run_with_undefined(problem, options, control, &engines);
}

/// The verdict on each goal of a derived problem. The user's engine and depth are for the user's question only.
fn ask(problem: &Problem, options: &Options, limit: Duration, control: &Control) -> Vec<Option<Verdict>> {
    let Options { timeout, jobs, memory_megabytes, hybrid, .. } = options.clone();
    let options = Options { timeout, jobs, memory_megabytes, hybrid, ..Options::default() };
    let mut verdicts = vec![None; problem.goals.len()];
    for event in control.collect(limit, |inner| solve(problem, &options, inner)) {
        match event {
            Event::Verdict { goal, outcome } if !verdicts[goal].as_ref().is_some_and(Verdict::is_decided) => {
                verdicts[goal] = Some(outcome.verdict);
            }
            Event::InternalError { message, .. } => control.emit(Event::InternalError { goal: None, message }),
            _ => {}
        }
    }
    verdicts
}

/// Asks a solver, unless an initial state is plain to see.
pub(super) fn start(system: &System, patience: Duration, control: &Control) -> Start {
    if system.has_obvious_start() {
        return Start::Exists;
    }
    system.start(|formula| match Solver::quick(&system.terms, control).check_within(&[formula], patience) {
        Answer::Sat => Some(true),
        Answer::Unsat => (Solver::new(&system.terms, control).check(&[formula]) == Answer::Unsat).then_some(false),
        Answer::Unknown => None,
    })
}

/// Asks the finite engines too, since a proof of theirs may rest on a contradiction that the solver cannot find.
pub(super) fn start_by_all_means(system: &System, options: &Options, patience: Duration, control: &Control) -> Start {
    let goals = vec![Goal::new("", Claim::Formula(Term::FALSE), Role::Target)];
    let mut problem = Problem { system: system.clone(), goals };
    problem.system.equations.clear();
    problem.drop_idle_constants();
    match start(system, patience, control) {
        Start::Undecided if sal_finite::is_finite(&problem.system) && system.generic.is_none() => {
            match ask(&problem, options, patience, control).remove(0) {
                Some(Verdict::Proved(_)) => Start::NoState,
                Some(Verdict::Refuted(_)) if problem.system.rigid == system.rigid => Start::Exists,
                _ => Start::Undecided,
            }
        }
        settled => settled,
    }
}

/// Tells for each target, which has been proved, whether a lost state breaks it. Helpers are not taken to hold.
pub(super) fn look_at_lost_states(
    Problem { system, goals }: &Problem,
    options: &Options,
    patience: Duration,
    control: &Control,
    tell: impl Fn(usize, Standing),
) {
    let terms = &system.terms;
    let mut open: Vec<usize> = (0..goals.len()).filter(|&goal| goals[goal].role == Role::Target).collect();
    let Some(lenient) = Lenient::of(system) else { return open.iter().for_each(|&goal| tell(goal, Standing::Firm)) };
    if !lenient.has_all_lost_states() {
        return open.iter().for_each(|&goal| tell(goal, Standing::Undecided(Reason::NeedsInstance)));
    }

    let facts = goals.iter().filter(|goal| goal.role != Role::Helper).map(|goal| goal.claim.invariant_part(terms));
    let glance = control.child(if sal_finite::is_finite(system) { patience / 8 } else { patience * 2 }, drop);
    let mut solver = Solver::new(terms, &glance);
    solver.assert(terms.or(lenient.one_step(terms.and(facts))));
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
    let mut verdicts = ask(&derived, options, Duration::MAX, control);
    for goal in open {
        let standing = match verdicts[goal].take() {
            Some(Verdict::Proved(_)) => Standing::Firm,
            Some(Verdict::Refuted(trace)) => Standing::Broken(lenient.loss(&derived.goals[goal], trace)),
            _ if control.should_stop() => Standing::Undecided(Reason::Timeout),
            Some(Verdict::Unknown(unknown)) => Standing::Undecided(unknown.reason),
            None => Standing::Undecided(Reason::Incomplete),
        };
        tell(goal, standing);
    }
}
