//! Looks for counterexamples in ever larger instances, and for the smallest instance that has one.

use std::time::Duration;

use sal_ir::{Claim, Control, Evidence, Goal, GoalId, Options, Problem, Reason, Replayer, Role, System, Term, Trace};
use sal_search::{Board, Find, Question};
use sal_solver::{Answer, Solver};

use crate::instance::{Instance, Run, Simulator, Sizes};

const LARGEST: usize = 6;
const RUN_LENGTH: usize = 60;

/// What each size gets in its first round: random runs, and time for bounded search. Both double with each round.
const FIRST_RUNS: usize = 100;
const FIRST_SEARCH: Duration = Duration::from_millis(50);

/// For the question whether one smaller instance fails too, or a shorter run.
const SHRINKING: Duration = Duration::from_millis(1500);

pub fn run(board: &Board) {
    let system = &board.problem.system;
    let with_longer_orders = |sizes: Sizes| [Some(sizes.clone()), sizes.changed(system, &sizes.ordered(system), 2)];
    let mut waiting: Vec<Sizes> =
        (2..=LARGEST).map_while(|size| Sizes::uniform(system, size)).flat_map(with_longer_orders).flatten().collect();
    waiting.dedup();
    waiting.sort_by_key(|sizes| std::cmp::Reverse(sizes.cells(system)));
    let mut instances = Vec::new();
    for round in 0..u32::BITS {
        // Instances that parameters give are searched in full afterwards, so here each gets only a glance.
        if system.needs_instance() {
            instances.clear();
        }
        instances.extend(waiting.pop().map(|sizes| Instance::new(system, &sizes)));
        for (at, instance) in instances.iter().enumerate() {
            let effort = if system.needs_instance() { 2 } else { 1 << (round - at as u32).min(20) };
            for goal in board.open_targets() {
                let Some(holds) = board.invariant(goal) else { continue };
                let control = board.control_for(goal);
                let found = simulate(board, instance, holds, FIRST_RUNS * effort as usize, &control)
                    .or_else(|| search(board, instance, holds, ("bmc", None), &control.child(FIRST_SEARCH * effort)));
                found.into_iter().for_each(|run| report(board, goal, instance, run));
            }
        }
        if instances.is_empty() || board.open_targets().is_empty() || board.should_stop() {
            return;
        }
    }
}

/// That each open domain has all its elements, for [`Simulator::start`].
pub(crate) fn fullness(instance: &Instance) -> Vec<Term> {
    instance.universes.iter().filter_map(|universe| universe.is_present.last().copied()).collect()
}

fn simulate(board: &Board, instance: &Instance, holds: Term, runs: usize, control: &Control) -> Option<Trace> {
    let mut simulator = Simulator::new(&instance.system, runs as u64, control);
    let (holds, wishes) = (simulator.machine.compile(instance.ground(holds)), fullness(instance));
    let length = board.options.depth.map_or(RUN_LENGTH, |depth| depth as usize);
    for _ in (0..runs).take_while(|_| !control.should_stop()) {
        let mut run = Run::from(simulator.start(&wishes)?);
        simulator.load(run.last());
        if simulator.machine.holds(holds) != Some(false) {
            simulator.extend(&mut run, length, &mut |state| state.holds(holds) != Some(false));
            simulator.load(run.last());
        }
        if simulator.machine.holds(holds) == Some(false) {
            let run = simulator.trim(run, holds);
            return simulator.trace(&run);
        }
    }
    None
}

fn search(
    board: &Board,
    instance: &Instance,
    holds: Term,
    how: (&str, Option<u32>),
    control: &Control,
) -> Option<Trace> {
    let goals = vec![Goal::invariant(instance.terms(), "", instance.ground(holds), Role::Target)];
    let problem = Problem { system: instance.system.clone(), goals };
    let (engine, depth) = (how.0.to_owned(), how.1.or(board.options.depth));
    let options = Options { engine, depth, por: Some(false), statistics: false, ..board.options.clone() };
    let question = Question { problem: &problem, options: &options, control, needs_certificate: false };
    match board.ask(question).pop()??.evidence {
        Ok(Evidence::Run(run)) => Some(run),
        _ => None,
    }
}

/// Answers for `goal`, which fails on `run` of `instance`.
pub(crate) fn report(board: &Board, goal: GoalId, instance: &Instance, run: Trace) {
    let (system, control) = (&board.problem.system, board.control_for(goal));
    let (terms, Some(holds)) = (&system.terms, board.invariant(goal)) else { return };
    let within_time = || control.child(SHRINKING.min(control.remaining() / 8));
    let (mut smaller, mut run) = (None, run);
    for domain in instance.sizes.open(system) {
        while let Some(sizes) = smaller.as_ref().unwrap_or(instance).sizes_in(&run.rigid).changed(system, &[domain], -1)
        {
            let candidate = Instance::new(system, &sizes);
            let found = simulate(board, &candidate, holds, 3 * FIRST_RUNS, &within_time())
                .or_else(|| search(board, &candidate, holds, ("auto", None), &within_time()));
            let is_smaller = |run: &Trace| candidate.sizes_in(&run.rigid).of(domain) <= sizes.of(domain);
            let Some(found) = found.filter(is_smaller) else { break };
            (smaller, run) = (Some(candidate), found);
        }
    }
    let instance = smaller.as_ref().unwrap_or(instance);
    if let parameters @ [_, ..] = &instance.family.parameters[..] {
        let given = |var| Some(format!("{} = {}", terms.info(var).name, terms.show_value(run.rigid.get(&var)?)));
        let given: Vec<String> = parameters.iter().copied().filter_map(given).collect();
        let detail = format!("it seems to fail for {}: give that with `--instance`", given.join(", "));
        return board.offer(Find::Hopeless { goal, reason: Reason::NeedsInstance, detail });
    }
    let least = Instance::new(system, &instance.sizes_in(&run.rigid));
    let shorter = (run.states.len() as u32).checked_sub(2);
    let shorter = shorter.and_then(|depth| search(board, &least, holds, ("bmc", Some(depth)), &within_time()));
    let (instance, run) = shorter.map_or((instance, run), |run| (&least, run));
    // An instance has only some of the integers, so its run need not be the family's.
    let decide = |formula| sal_solver::decide_closed(terms, formula, &control);
    let replayer = Replayer::new(system).deciding_with(&decide);
    let mut lifted = with_choices(instance, &run, &control).map(|run| instance.lift(&run));
    match lifted.as_mut().map(|run| replayer.counterexample(&Claim::always(terms, holds), run)) {
        Some(Ok(())) => board.refute(goal, lifted),
        _ => board.give_up(goal, Reason::Incomplete, "it fails in a small instance, by a run that cannot be confirmed"),
    }
}

fn with_choices(instance: &Instance, run: &Trace, control: &Control) -> Option<Trace> {
    let (system, terms, last) = (&instance.system, instance.terms(), run.states.len() as u32 - 1);
    let mut solver = Solver::quick(terms, control);
    for (step, state) in (0..).zip(&run.states) {
        let values = system.vars.iter().filter_map(|var| state.values.get_key_value(var)).chain(&run.rigid);
        let equations = values.filter_map(|(&var, value)| Some(terms.eq(terms.var(var), terms.value(value)?)));
        solver.assert_at(terms.and(equations.chain([system.state_formula()])), step);
        solver.assert_at(if step < last { system.step_formula() } else { Term::TRUE }, step);
    }
    (solver.check(&[]) == Answer::Sat).then(|| solver.trace(system, last))?
}

/// Leaves the solver, which has just met `assumptions`, with a model in which no one domain can have fewer elements.
pub(crate) fn shrink_universes(instance: &Instance, solver: &mut Solver, mut assumptions: Vec<Term>) -> Option<()> {
    let (terms, mut has_model) = (instance.terms(), true);
    for domain in instance.sizes.open(instance.of) {
        for &is_present in instance.universes[domain].is_present.iter().skip(1).filter(|&&it| it != Term::TRUE) {
            let is_absent = has_model && solver.holds(is_present) == Some(false);
            assumptions.push(terms.not(is_present));
            has_model = is_absent || solver.check(&assumptions) == Answer::Sat;
            if has_model {
                break;
            }
            assumptions.pop();
        }
    }
    (has_model || solver.check(&assumptions) == Answer::Sat).then_some(())
}

/// A step that breaks `holds` from a state that has the `hypotheses`, in as few elements as there can be.
pub(crate) fn smallest_failed_step(
    system: &System,
    holds: Term,
    hypotheses: &[Term],
    control: &Control,
) -> Option<Trace> {
    let (terms, control) = (&system.terms, control.child(SHRINKING));
    (2..LARGEST).map_while(|size| Sizes::uniform(system, size).filter(|_| !control.should_stop())).find_map(|sizes| {
        let instance = Instance::new(system, &sizes);
        let (state, mut solver) = (instance.system.state_formula(), Solver::quick(terms, &control));
        let before = hypotheses.iter().map(|&it| instance.ground(it)).chain([state, instance.system.step_formula()]);
        solver.assert(terms.and(before));
        solver.assert_at(terms.and([state, terms.not(instance.ground(holds))]), 1);
        (solver.check(&[]) == Answer::Sat).then_some(())?;
        shrink_universes(&instance, &mut solver, Vec::new())?;
        Some(instance.lift(&solver.trace(&instance.system, 1)?))
    })
}
