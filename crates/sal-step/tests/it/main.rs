//! The stepper against the oracle, on random finite systems.

use std::collections::BTreeSet;
use std::time::Duration;

use sal_ir::oracle::Oracle;
use sal_ir::random::{Composition, Generator};
use sal_ir::{Assignment, Control, Fired, HybridOptions, Process, Replayer, Sort, SortKind, System, Terms, Value};
use sal_step::saved::RunFile;
use sal_step::{Ability, Demand, Expected, Obstacle, Run, Stepper, parse_value};

const SEEDS: u64 = 24;
const STEPS: u64 = 6;

fn each_system(test: impl Fn(u64, &System, &Oracle, &Stepper, &Control)) {
    for seed in 0..SEEDS {
        let mut generator = Generator::new(seed);
        let system =
            if seed % 2 == 0 { generator.system(Composition::Any) } else { generator.halting_system(Composition::Any) };
        let options = HybridOptions::default();
        let stepper = Stepper::new(&system, &options).unwrap();
        test(seed, &system, &Oracle::new(&system), &stepper, &Control::new(Duration::MAX));
    }
}

fn index(oracle: &Oracle, state: &Assignment) -> usize {
    oracle.states.iter().position(|known| known == state).expect("a reachable state")
}

fn exactly(state: &Assignment) -> Demand {
    Demand { values: state.iter().map(|(&var, it)| Expected::exactly(var, it.clone())).collect(), ..Demand::default() }
}

/// The system in which the module of `fired` must move, and only by that command.
fn forcing(system: &System, fired: Fired) -> System {
    fn force(process: &mut Process, first: usize, fired: Fired) {
        let mut next = first;
        let mut holds_it = |part: &Process| {
            let own = next..next + part.bases().len();
            next = own.end;
            own.contains(&fired.base).then_some(own.start)
        };
        match process {
            Process::Base(base) => base.commands = vec![base.commands[fired.command].clone()],
            Process::Sync(parts) => {
                parts.iter_mut().for_each(|part| holds_it(part).into_iter().for_each(|at| force(part, at, fired)))
            }
            Process::Async { branches, .. } => {
                branches.retain_mut(|it| holds_it(&it.process).map(|at| force(&mut it.process, at, fired)).is_some())
            }
        }
    }
    let mut system = system.clone();
    force(&mut system.process, 0, fired);
    system
}

#[test]
fn random_walks_and_enabled_commands_are_the_oracles() {
    let seen = std::cell::RefCell::new(BTreeSet::new());
    each_system(|seed, system, oracle, stepper, control| {
        let mut run = Run::default();
        if stepper.step(&mut run, &Demand::default(), seed, control).is_err() {
            return assert!(oracle.states.is_empty(), "seed {seed}");
        }
        assert_eq!(oracle.distance[index(oracle, &run.moments[0].values)], 0, "seed {seed}");
        let can_move = |at: usize| oracle.distance[at] == 0 && !oracle.successors[at].is_empty();
        assert_eq!(
            can_move(index(oracle, &run.moments[0].values)),
            (0..oracle.states.len()).any(can_move),
            "seed {seed}"
        );
        for step in 0..STEPS {
            let from = run.moments.last().unwrap().values.clone();
            let successors = &oracle.successors[index(oracle, &from)];
            let moves_to = |fired: Fired, to: &Assignment| {
                Replayer::new(&forcing(system, fired)).step(&Assignment::new(), &from, to).unwrap().is_some()
            };
            for (base, abilities) in stepper.survey(&run, control).unwrap().into_iter().enumerate() {
                for (command, ability) in abilities.into_iter().enumerate() {
                    let can = successors.iter().any(|&to| moves_to(Fired { base, command }, &oracle.states[to]));
                    assert!(!matches!(ability, Ability::Unknown(_)), "seed {seed}: {ability:?}");
                    assert_eq!(ability == Ability::Enabled, can, "seed {seed}, step {step}: {ability:?}");
                    seen.borrow_mut().insert(if can { "enabled" } else { "disabled" });
                }
            }
            match stepper.step(&mut run, &Demand::default(), seed * STEPS + step, control) {
                Ok(()) => {
                    let moment = run.moments.last().unwrap();
                    assert!(successors.contains(&index(oracle, &moment.values)), "seed {seed}");
                    assert!(moment.fired.iter().all(|&fired| moves_to(fired, &moment.values)), "seed {seed}");
                }
                Err(obstacle) => {
                    assert_eq!((obstacle, successors.len()), (Obstacle::Impossible, 0), "seed {seed}");
                    seen.borrow_mut().insert("stuck");
                    break;
                }
            }
        }
    });
    assert_eq!(seen.into_inner().len(), 3);
}

#[test]
fn a_partial_script_is_followed_exactly_as_far_as_some_run_goes() {
    let outcomes = std::cell::RefCell::new(BTreeSet::new());
    each_system(|seed, system, oracle, stepper, control| {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut possible: BTreeSet<usize> = (0..oracle.states.len()).filter(|&at| oracle.distance[at] == 0).collect();
        let (mut script, mut length) = (Vec::new(), 0);
        for step in 0..STEPS {
            // Mostly a state that can come next, so that scripts get far.
            let likely = random.choice(possible.iter().copied().collect::<Vec<_>>()).filter(|_| random.u8(..6) > 0);
            let Some(at) = likely.or(random.choice(0..oracle.states.len())) else { return };
            let mut given = oracle.states[at].clone();
            given.retain(|_, _| step == STEPS - 1 || random.usize(..system.vars.len()) == 0);
            possible.retain(|&at| given.iter().all(|(var, value)| oracle.states[at][var] == *value));
            length += usize::from(!possible.is_empty());
            possible = possible.iter().flat_map(|&at| &oracle.successors[at]).copied().collect();
            script.push(exactly(&given));
        }
        let followed = stepper.follow(&Run::default(), &script, control);
        assert_eq!(followed.run.moments.len(), length, "seed {seed}");
        assert_eq!(followed.obstacle, (length < script.len()).then_some(Obstacle::Impossible), "seed {seed}");
        for (moment, demand) in followed.run.moments.iter().zip(&script) {
            assert!(demand.values.iter().all(|it| it.admits(&moment.values[&it.var])), "seed {seed}");
        }
        outcomes.borrow_mut().insert(followed.obstacle.is_some());
    });
    assert_eq!(outcomes.into_inner().len(), 2);
}

#[test]
fn values_are_read_as_they_are_written() {
    let terms = Terms::new();
    let token = terms.declare_sort(SortKind::Uninterpreted { name: "Token".into() });
    let constructor = |name: &str, fields| sal_ir::Constructor { name: name.into(), fields };
    let cons = constructor("cons", vec![("head".into(), Some(token)), ("tail".into(), None)]);
    let list = terms
        .declare_sort(SortKind::Datatype { name: "List".into(), constructors: vec![constructor("nil", vec![]), cons] });
    let table = terms.array_sort(Sort::INT, terms.array_sort(Sort::BOOL, Sort::REAL));
    let nested = "[[i: INTEGER] [[i: BOOLEAN] 0]] WITH [-2] := ([[i: BOOLEAN] 1/3] WITH [TRUE] := -7)";
    for (sort, text) in [(list, "cons(Token!2, cons(Token!1, nil))"), (table, nested), (Sort::BOOL, "TRUE")] {
        assert_eq!(terms.show_value(&parse_value(&terms, sort, text).unwrap()), text);
    }
    assert_eq!(parse_value(&terms, Sort::REAL, "2.0"), Some(Value::int(2)));
    for (sort, text) in [(Sort::INT, "1/2"), (list, "cons(Token!1)"), (Sort::BOOL, "TRUE x"), (Sort::REAL, "1/0")] {
        assert_eq!(parse_value(&terms, sort, text), None, "{text}");
    }
}

#[test]
fn a_file_of_runs_has_a_version() {
    let text =
        r#"{"format": "salcheck-runs", "version": 1, "module": "m", "runs": [{"steps": [{"inputs": {"a": true}}]}]}"#;
    let file = RunFile::from_json(text).unwrap();
    assert_eq!(file.runs[0].steps[0].inputs, [("a".to_owned(), "TRUE".to_owned())]);
    assert_eq!(RunFile::from_json(&file.to_json()), Ok(file));
    assert!(RunFile::from_json(&text.replace(": 1,", ": 2,")).unwrap_err().contains("version 2"));
}
