//! Each pass against brute force: it keeps the verdict, and the checker accepts what is lifted through it.

use sal_ir::oracle::Oracle;
use sal_ir::random::{Composition, Generator};
use sal_ir::{Base, Command, Control, Goal, Problem, Process, Role, Sort, System, Term, Terms, Var, VarId, VarKind};
use sal_prove::{ENGINES, Outcome, Row, Scheduler};
use sal_search::{Pass, passes};

use crate::{PATIENCE, seeds, with};

fn problem(system: &System, holds: Term) -> Problem {
    Problem { system: system.clone(), goals: vec![Goal::invariant(&system.terms, "goal", holds, Role::Target)] }
}

fn outcome(rows: Vec<Row>, problem: &Problem) -> Outcome {
    Scheduler::new(rows).decide(problem, &with("auto"), &Control::new(PATIENCE)).unwrap().outcomes.remove(0)
}

/// Returns how many claims that `all` changed the problem of were refuted and proved.
fn compare(count: u64, all: &'static [Pass], dress: fn(&mut Generator, &mut System)) -> [usize; 2] {
    let mut counts = [0, 0];
    for seed in seeds(count) {
        let mut generator = Generator::new(seed);
        let mut system = generator.system(Composition::Any);
        dress(&mut generator, &mut system);
        let problem = problem(&system, generator.predicate(&system));
        let (Some(reduced), _) = passes::apply(all, &problem) else { continue };
        let claim = &problem.goals[0].claim;
        let holds = Oracle::new(&system).holds(claim);
        assert_eq!(Oracle::new(&reduced.system).holds(claim), holds, "seed {seed}");
        let outcome = outcome(vec![Row { passes: all, ..Row::new("pdr", sal_smt::pdr) }], &problem);
        assert_eq!((outcome.proof().is_some(), outcome.counterexample().is_some()), (holds, !holds), "seed {seed}");
        counts[usize::from(holds)] += 1;
    }
    counts
}

/// Adds a variable that the first base module treats as it does its first, but now and then in one command.
fn with_twin(generator: &mut Generator, system: &mut System) {
    let (terms, first) = (system.terms.clone(), system.vars[0]);
    let twin = terms.declare(Var { name: "twin".into(), ..terms.info(first).clone() });
    let strays = generator.predicate(system).index().is_multiple_of(4);
    system.vars.push(twin);
    system.init.push(terms.eq(terms.var(twin), terms.var(first)));
    let base = system.process.bases_mut().remove(0);
    base.controlled.push(twin);
    for command in base.commands.iter_mut().skip(usize::from(strays)) {
        let copied = |value| terms.substitute(value, |var, step| (var == first && step == 0).then(|| terms.var(twin)));
        let update = command.updates.iter().find(|it| it.0 == first).map(|it| (twin, copied(it.1)));
        command.updates.extend(update);
    }
    if let Process::Async { branches, frame } = &mut system.process {
        branches[0].writes.push(twin);
        frame.push(twin);
    }
}

/// Makes the last base module read next values, of its own and of another's.
fn looking_ahead(generator: &mut Generator, system: &mut System) {
    let (terms, ahead) = (system.terms.clone(), generator.predicate(system));
    let mut bases = system.process.bases_mut();
    bases[0].commands.truncate(1);
    let command = &mut bases.pop().unwrap().commands[0];
    command.guard = terms.and([command.guard, terms.shift(ahead, 1)]);
}

/// Writes each update as a demand on a free variable.
fn by_constraints(_: &mut Generator, system: &mut System) {
    let terms = system.terms.clone();
    for command in system.process.bases_mut().into_iter().flat_map(|base| &mut base.commands) {
        for (var, value) in std::mem::take(&mut command.updates) {
            command.havoc.push(var);
            command.constraint = terms.and([command.constraint, terms.eq(terms.next(var), value)]);
        }
    }
}

#[test]
fn constants_and_equal_variables_keep_the_verdict() {
    let counts = compare(40, &[passes::constants], with_twin);
    assert!(counts.iter().all(|&count| count > 5), "{counts:?}");
}

#[test]
fn next_state_functions_keep_the_verdict() {
    let counts = compare(60, &[passes::functions], looking_ahead);
    assert!(counts.iter().all(|&count| count > 5), "{counts:?}");
}

#[test]
fn functions_that_a_constraint_gives_keep_the_verdict() {
    let counts = compare(60, &[passes::functions], by_constraints);
    assert!(counts.iter().all(|&count| count > 5), "{counts:?}");
}

#[test]
fn the_cone_keeps_the_verdict() {
    let counts = compare(60, &[passes::cone], |_, _| {});
    assert!(counts.iter().all(|&count| count > 2), "{counts:?}");
}

#[test]
fn the_passes_keep_the_verdict_together() {
    let counts = compare(20, passes::USUAL, with_twin);
    assert!(counts.iter().all(|&count| count > 3), "{counts:?}");
}

/// A variable that starts at 0 and grows by `stride` while it is below `end`.
fn counter(t: &Terms, sort: Sort, stride: i32, end: Option<i32>) -> (VarId, Process) {
    let var = t.declare(Var::new("n", sort, VarKind::State));
    let guard = end.map_or(Term::TRUE, |end| t.lt(t.var(var), t.num(end)));
    let commands =
        vec![Command { guard, updates: vec![(var, t.add(t.var(var), t.num(stride)))], ..Command::default() }];
    (var, Process::Base(Base { controlled: vec![var], commands, ..Base::default() }))
}

fn from_zero(t: &Terms, vars: &[VarId], process: Process) -> System {
    let init = vars.iter().map(|&var| t.eq(t.var(var), t.num(0))).collect();
    System { vars: vars.to_vec(), init, ..System::new(t.clone(), process) }
}

#[test]
fn the_cone_drops_a_clock_that_only_watches_and_keeps_one_that_can_stop() {
    for (end, kept) in [(None, 1), (Some(3), 2)] {
        let t = Terms::new();
        let [(count, counting), (clock, ticking)] = [counter(&t, Sort::INT, 2, None), counter(&t, Sort::REAL, 1, end)];
        let system = from_zero(&t, &[count, clock], Process::Sync(vec![counting, ticking]));
        let problem = problem(&system, t.lt(t.var(count), t.num(10)));
        assert_eq!(passes::cone(&problem).map_or(2, |(reduced, _)| reduced.system.vars.len()), kept);
        let rows = vec![
            Row::new("cone", sal_smt::cones),
            Row { takes: |it| it.problem.system.vars.len() == 1, ..Row::new("pdr", sal_smt::pdr) },
        ];
        let outcome = outcome(rows, &problem);
        let last = outcome.counterexample().map(|run| &run.states.last().unwrap().values[&clock]);
        assert_eq!(last, end.is_none().then_some(&sal_ir::Value::int(5)));
    }
}

fn narrowed(problem: &Problem) -> Outcome {
    let row = ENGINES.iter().find(|row| row.trusted && !row.passes.is_empty()).unwrap();
    outcome(vec![*row], problem)
}

#[test]
fn narrowed_integers_give_the_verdicts_of_the_same_system_with_ranges() {
    let mut counts = [0, 0];
    for seed in seeds(120) {
        let mut generator = Generator::new(seed);
        let system = generator.system(Composition::Any);
        let (t, holds, old) = (&system.terms, generator.predicate(&system), system.vars[0]);
        if t.info(old).sort != Sort::INT || !matches!(system.process, Process::Sync(_)) {
            continue;
        }
        // The range becomes a constraint.
        let new = t.declare(Var::new("wide", Sort::INT, VarKind::State));
        let renamed = |term| t.substitute(term, |var, step| (var == old).then(|| t.var_at(new, step)));
        let mut wide = system.clone();
        wide.map_terms(renamed);
        let base = wide.process.bases_mut().remove(0);
        for command in &mut base.commands {
            let written = command.updates.iter_mut().map(|it| &mut it.0).chain(&mut command.havoc);
            written.filter(|var| **var == old).for_each(|var| *var = new);
        }
        (base.controlled[0], wide.vars[0]) = (new, new);
        let (range, kind) = (t.within_bounds(old, t.var(new)), sal_ir::ConstraintKind::Type);
        wide.constraints.push(sal_ir::Constraint { holds: range, kind, origin: None });
        let wide = problem(&wide, renamed(holds));
        if passes::narrow(&wide).is_some() {
            let (outcome, shortest) = (narrowed(&wide), Oracle::new(&system).shortest_violation(holds));
            assert_eq!(outcome.counterexample().map(|run| run.states.len() - 1), shortest, "seed {seed}");
            assert_eq!(outcome.proof().is_some(), shortest.is_none(), "seed {seed}");
            counts[usize::from(shortest.is_none())] += 1;
        }
    }
    assert!(counts.iter().all(|&count| count > 2), "{counts:?}");
}

#[test]
fn an_integer_that_outgrows_its_range_is_not_taken_to_stop_there() {
    for (stride, end, is_proved) in [(1000, Some(20_000), true), (1000, None, false), (-1000, None, false)] {
        let t = Terms::new();
        let (var, process) = counter(&t, Sort::INT, stride, end);
        let outcome = narrowed(&problem(&from_zero(&t, &[var], process), t.lt(t.abs(t.var(var)), t.num(100_000))));
        assert_eq!((outcome.proof().is_some(), outcome.counterexample()), (is_proved, None));
    }
}
