//! Spares the engines the undefined values and the assumptions that have no effect, and keeps CTL from choosing them.

use std::borrow::Cow;
use std::time::Duration;

use rustc_hash::FxHashSet;
use sal_ir::{Claim, Constraint, ConstraintKind, Control, Exposure, Goal, Op, Options, Problem, Readers, Reason, Role};
use sal_ir::{Temporal, Term, Terms, Undefined, Unknown, Var, VarKind};
use sal_prove::{Event, Scheduler, Stored, Verdict};
use sal_solver::{Answer, Solver};

/// What is not settled in this time stays in the problem, which costs speed and never truth.
const ONE_QUERY: Duration = Duration::from_secs(2);
const ALL_QUERIES: Duration = Duration::from_secs(10);

/// The same problem without the undefined values that matter in no state. If the constants that nothing uses can
/// have no values, an axiom says so.
pub fn simplified<'a>(problem: &'a Problem, control: &Control) -> Cow<'a, Problem> {
    if problem.system.undefined.is_empty() && problem.system.unused_axioms.is_empty() {
        return Cow::Borrowed(problem);
    }
    let mut problem = problem.clone();
    simplify(&mut problem, control);
    Cow::Owned(problem)
}

/// [`simplified`], in place. It tells for each undefined value whether it was taken out.
pub fn simplify(problem: &mut Problem, control: &Control) -> Vec<bool> {
    let terms = &problem.system.terms.clone();
    let unused = std::mem::take(&mut problem.system.unused_axioms);
    if let Some(last) = unused.last() {
        let all = terms.and(unused.iter().map(|axiom| axiom.holds));
        if Solver::new(terms, control).check_within(&[all], ONE_QUERY) == Answer::Unsat {
            problem.system.axioms.push(Constraint { holds: Term::FALSE, ..last.clone() });
        }
    }
    if !problem.system.undefined.is_empty() {
        let unknowns = problem.system.undefined_vars();
        let is_certain = |holds: &Term| !terms.free_vars([*holds]).iter().any(|var| unknowns.contains(var));
        let state = terms.and(terms.conjuncts(problem.system.state_formula()).into_iter().filter(is_certain));
        let choices = problem.system.choices().into_iter().map(|var| terms.within_bounds(var, terms.var(var)));
        let known = terms.and(choices.chain([state]));
        // Z3 need start only if something may be dropped.
        let mut solvers = [Solver::quick(terms, control), Solver::new(terms, control)];
        solvers.iter_mut().for_each(|solver| solver.assert(known));
        let deadline = control.now() + ALL_QUERIES.min(control.remaining() / 2);
        let mut is_idle = |exposure: Exposure| {
            let limit = ONE_QUERY.min(deadline.saturating_duration_since(control.now()));
            let exposed = exposure.anywhere(terms);
            let next = if terms.has_next(exposed) { terms.shift(state, 1) } else { Term::TRUE };
            let is_impossible = |solver: &mut Solver| solver.check_within(&[exposed, next], limit) == Answer::Unsat;
            exposed == Term::FALSE || (!limit.is_zero() && solvers.iter_mut().all(is_impossible))
        };
        let idle: Vec<bool> = problem.exposures().into_iter().map(&mut is_idle).collect();
        problem.drop_undefined(&idle);
        return idle;
    }
    Vec::new()
}

/// The scheduler, its options, the evidence of earlier runs, and whom to tell that no run meets an undefined value.
type Means<'a> = (&'a Scheduler, &'a Options, &'a [Stored], &'a dyn Fn());

/// Decides the goals of a [`simplified`] problem, so that a proof holds whatever the undefined values are.
pub(crate) fn solve(means: Means, problem: &Problem, control: &Control, hear: &mut dyn FnMut(Event)) {
    let ((scheduler, options, stored, is_total), system, terms) = (means, &problem.system, &problem.system.terms);
    let prove = |problem: &Problem, control: &Control, hear: &mut dyn FnMut(Event)| {
        let stored = stored.iter().filter(|it| problem.goals[it.goal].role != Role::Idle);
        scheduler.prove(problem, options, stored.cloned().collect(), control, hear);
    };
    if system.undefined.is_empty() || system.needs_instance() || system.has_flows() {
        return prove(problem, control, hear);
    }
    let could_choose = |goal: &Goal| matches!(goal.claim, Claim::Formula(it) if asks_for_a_path(terms, it));
    let choosers: Vec<bool> = problem.goals.iter().map(could_choose).collect();
    let mut total = problem.clone();
    total.drop_undefined(&vec![true; system.undefined.len()]);
    let spoils_finiteness = sal_finite::is_finite(&total.system) && !sal_finite::is_finite(system);
    if !spoils_finiteness && !choosers.contains(&true) && options.engine != "explicit" {
        return prove(problem, control, hear);
    }
    if let Some(safety) = never_exposed(scheduler, problem, options, control) {
        is_total();
        return prove(&total, control, &mut |mut event| {
            if let Event::Decided { also_unchecked, .. } = &mut event {
                also_unchecked.extend(
                    safety.unchecked().iter().map(|why| format!("that no run meets an undefined value: {why}")),
                );
            }
            hear(event);
        });
    }
    let mut run = Run { is_settled: vec![false; problem.goals.len()], hear };

    // What one assertion leaves undefined must not cost another its verdict.
    let is_unbounded = |it: &&Undefined| it.leaves.iter().any(|&(var, _)| terms.domain_size(var).is_none());
    let of_system = Readers::of_system(system);
    let is_costly = |it: &&Undefined| is_unbounded(it) || of_system.exposure(it) == Exposure::NEVER;
    let costly: Vec<&Undefined> = system.undefined.iter().filter(is_costly).collect();
    let reads_costly = |goal: &Goal| {
        let readers = Readers::of_claim(system, &goal.claim);
        costly.iter().any(|it| readers.exposure(it) != Exposure::NEVER)
    };
    let is_left_out: Vec<bool> = problem.goals.iter().map(reads_costly).collect();
    let plain = run.only(problem, |goal| !is_left_out[goal]);
    if is_left_out.contains(&true) && has_target(&plain) {
        let control = control.child(control.remaining() / 2);
        let means: Means = (scheduler, options, stored, &|| ());
        solve(means, &simplified(&plain, &control), &control, &mut |event| run.pass_on(event, |_| true));
    }

    // Values that stay the same for ever are one choice among all, under which no path can pick its own.
    let mut constant = run.only(problem, |goal| choosers[goal]);
    if has_target(&constant) {
        for &(var, _) in system.undefined.iter().flat_map(|it| &it.leaves) {
            let twin = terms.declare(Var { kind: VarKind::Rigid, ..terms.info(var).clone() });
            let holds = terms.eq(terms.var(var), terms.var(twin));
            constant.system.rigid.push(twin);
            constant.system.constraints.push(Constraint { holds, kind: ConstraintKind::Encoding, origin: None });
        }
        let is_refutation = |verdict: &Verdict| verdict.conclusion().is_err();
        prove(&constant, &control.child(control.remaining() / 2), &mut |event| run.pass_on(event, is_refutation));
    }

    let varies = system.undefined_vars().into_iter().any(|var| terms.info(var).kind == VarKind::State);
    let rest = run.only(problem, |_| true);
    if has_target(&rest) {
        prove(&rest, control, &mut |event| match event {
            Event::Decided { goal, engine, verdict, obligations, .. }
                if choosers[goal] && varies && verdict.conclusion().is_ok() =>
            {
                let detail = "the path that it asks for may rest on an operation that has no value".to_owned();
                let unknown =
                    Unknown { reason: Reason::Incomplete, detail, safe_to: None, witness: None, efforts: Vec::new() };
                (run.hear)(Event::Unknown { goal, engine, unknown, obligations });
            }
            Event::Unknown { .. } => (run.hear)(event),
            event => run.pass_on(event, |_| true),
        });
    }
}

fn has_target(problem: &Problem) -> bool {
    problem.goals.iter().any(|goal| goal.role == Role::Target)
}

/// The proof that no run meets an undefined value that has an effect.
fn never_exposed(scheduler: &Scheduler, problem: &Problem, options: &Options, control: &Control) -> Option<Verdict> {
    let (system, terms) = (&problem.system, &problem.system.terms);
    let exposures = problem.exposures();
    let later = terms.or(exposures.iter().flat_map(|it| [it.state, it.step]));
    let (mut next, mut choices) = (Vec::new(), Vec::new());
    for (var, step) in terms.timed_vars([later]) {
        next.extend((step == 1).then_some(var));
        choices.extend((terms.info(var).kind == VarKind::Choice).then_some(var));
    }
    let later = terms.project(&choices, 0, terms.project(&next, 1, later));
    let at_first = [system.state_formula(), system.init_formula(), terms.or(exposures.iter().map(|it| it.initial))];
    let is_plain = at_first.contains(&Term::FALSE);
    (is_plain || Solver::new(terms, control).check_within(&at_first, ONE_QUERY) == Answer::Unsat).then_some(())?;
    let safety =
        Problem { system: system.clone(), goals: vec![Goal::invariant(terms, "", terms.not(later), Role::Target)] };
    let Options { jobs, solver, memory_megabytes, .. } = options.clone();
    let options = Options { jobs, solver, memory_megabytes, ..Options::default() };
    let outcome = scheduler.decide(&safety, &options, &control.child(control.remaining() / 3)).ok()?.outcomes.pop()?;
    outcome.verdict.ok().filter(|verdict| verdict.conclusion().is_ok())
}

/// Several attempts at the same goals.
struct Run<'a> {
    is_settled: Vec<bool>,
    hear: &'a mut dyn FnMut(Event),
}

impl Run<'_> {
    /// The problem with only the `wanted` goals, in their old places. Those with a verdict are targets no more.
    fn only(&self, problem: &Problem, wanted: impl Fn(usize) -> bool) -> Problem {
        let goal = |(at, goal): (usize, &Goal)| match goal.role {
            _ if !wanted(at) => Goal::new(&goal.name, Claim::Formula(Term::TRUE), Role::Idle),
            Role::Target if self.is_settled[at] => Goal { role: Role::Helper, ..goal.clone() },
            _ => goal.clone(),
        };
        Problem { system: problem.system.clone(), goals: problem.goals.iter().enumerate().map(goal).collect() }
    }

    /// Of the verdicts only a goal's first that `counts`, and no `unknown`, since another attempt follows.
    fn pass_on(&mut self, event: Event, counts: impl Fn(&Verdict) -> bool) {
        match &event {
            Event::Decided { goal, verdict, .. }
                if !counts(verdict) || std::mem::replace(&mut self.is_settled[*goal], true) => {}
            Event::Unknown { .. } => {}
            _ => (self.hear)(event),
        }
    }
}

/// Whether the formula claims that some path exists.
fn asks_for_a_path(terms: &Terms, formula: Term) -> bool {
    let (mut pending, mut seen) = (vec![(formula, true)], FxHashSet::default());
    while let Some((term, is_positive)) = pending.pop() {
        if !terms.has_ctl(term) || !seen.insert((term, is_positive)) {
            continue;
        }
        let signs = match terms.op(term) {
            Op::Temporal(operator) => {
                if matches!(operator, Temporal::EX | Temporal::EF | Temporal::EG | Temporal::EU) == is_positive {
                    return true;
                }
                vec![is_positive]
            }
            Op::And | Op::Or => vec![is_positive],
            Op::Not => vec![!is_positive],
            _ => vec![true, false],
        };
        pending.extend(terms.args(term).iter().flat_map(|&arg| signs.iter().map(move |&sign| (arg, sign))));
    }
    false
}
