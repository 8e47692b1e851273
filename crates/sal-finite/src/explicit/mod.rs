//! Breadth-first search over single states, for models with many bits and few reachable states.

mod simulator;
mod store;

use std::time::Instant;

use rustc_hash::FxHashMap;
use sal_ir::{Exhaustion, Reason, Statistics};
use sal_search::{Board, Find};
use simulator::{CompiledMove, Lanes, Program};
use store::Store;

use crate::encode::{Bit, Gate, Lit, Model, Path};
use crate::formula::Formulas;
use crate::limits;
use crate::refusal::{Refusal, explain_no_reduction};
use crate::task::Task;

const MAX_SYNCHRONOUS_MOVES: usize = 1024;
const MAX_INITIAL_STATES: usize = 1 << 17;

/// Decides invariants and deadlock.
pub fn run(board: &Board) {
    if let Err(refusal) = search(board) {
        refusal.give_for_all(board);
    }
}

fn search(board: &Board) -> Result<(), Refusal> {
    let (options, control, started) = (board.options, board.control, Instant::now());
    let megabytes = limits::megabytes(options, 1);
    let mut model = Model::new(&board.problem.system, MAX_SYNCHRONOUS_MOVES, control)?;
    let mut tasks = plan(&mut model, board);
    if tasks.is_empty() {
        return Ok(());
    }
    let moves =
        (0..model.moves.len()).map(|index| CompiledMove::new(&mut model, index)).collect::<Result<Vec<_>, _>>()?;
    let mut store = initial_states(&mut model, board)?;
    let (circuit, initial) = (model.circuit(), store.len());
    let observed = tasks
        .iter()
        .flat_map(|(_, task)| if let &(Task::Reach(bad) | Task::Initial(bad)) = task { Some(bad) } else { None });
    let first_pass =
        Program::new(circuit, circuit.cone_until(moves.iter().map(|step| step.guard).chain(observed), |_| false));
    let (mut lanes, mut successor) = (Lanes::new(circuit), vec![0; store.width]);
    let encoding = started.elapsed().as_secs_f64();

    let mut done = 0;
    while done < store.len() {
        tasks.retain(|(goal, _)| board.is_open(*goal));
        if tasks.is_empty() {
            return Ok(());
        }
        let count = (store.len() - done).min(64);
        for bit in 0..model.state_bits {
            let gather = |all: u64, lane: usize| all | (store.get(done + lane)[bit / 64] >> (bit % 64) & 1) << lane;
            lanes.set(circuit.current(bit), (0..count).fold(0, gather));
        }
        lanes.run(&first_pass);
        let live = first_lanes(count);
        let mut stuck = live;
        for step in &moves {
            step.for_each_step(&mut lanes, live, |lanes, taken| {
                stuck &= !taken;
                for lane in (0..count).filter(|lane| taken >> lane & 1 == 1) {
                    successor.copy_from_slice(store.get(done + lane));
                    for &(bit, value) in &step.updates {
                        let word = &mut successor[bit / 64];
                        *word = *word & !(1 << (bit % 64)) | (lanes.get(value) >> lane & 1) << (bit % 64);
                    }
                    store.insert(&successor, Some(done + lane));
                }
            });
            if board.should_stop() {
                return Ok(());
            } else if store.is_larger_than(megabytes) {
                return Err(Refusal::new(Reason::Memory, format!("the states outgrew {megabytes} MB")));
            }
        }
        for (goal, task) in &tasks {
            let failing = match *task {
                Task::Reach(bad) => lanes.get(bad) & live,
                Task::Initial(bad) => lanes.get(bad) & live & first_lanes(initial.saturating_sub(done)),
                _ => stuck,
            };
            if failing != 0 {
                let states = store.path_to(done + failing.trailing_zeros() as usize);
                states.len().checked_sub(2).into_iter().for_each(|steps| board.safe_to(*goal, steps as u32));
                board.refute(*goal, Some(model.trace(&Path::finite(states))));
            }
        }
        done += count;
    }
    if options.statistics {
        let phases = vec![("encode".into(), encoding), ("search".into(), started.elapsed().as_secs_f64() - encoding)];
        let (engine, reachable_states) = ("explicit".into(), Some(store.len().to_string()));
        board.offer(Find::Statistics(Statistics { engine, reachable_states, bdd_nodes: None, phases }));
    }
    let reachable = store.as_term(&model, limits::certificate_nodes(options));
    for &(goal, _) in tasks.iter().filter(|(goal, _)| board.is_open(*goal)) {
        board.offer(Find::Exhausted {
            goal,
            search: Exhaustion { reachable, ..Exhaustion::new(limits::too_large(options)) },
        });
    }
    Ok(())
}

fn first_lanes(count: usize) -> u64 {
    if count >= 64 { u64::MAX } else { (1 << count) - 1 }
}

fn plan(model: &mut Model, board: &Board) -> Vec<(usize, Task)> {
    let mut tasks = Vec::new();
    for goal in board.open_targets() {
        match Task::new(model, &mut Formulas::default(), &board.problem.goals[goal].claim, true) {
            Ok(task) => tasks.push((goal, task)),
            Err(refusal) => refusal.give(board, goal),
        }
    }
    if board.options.por == Some(true) {
        tasks.iter().for_each(|&(goal, _)| explain_no_reduction(board, goal, "explicit search does not use it"));
    }
    tasks
}

/// Splits on one bit at a time, and sets at once the bits that the conditions then fix.
fn initial_states(model: &mut Model, board: &Board) -> Result<Store, Refusal> {
    let (bits, mut store) = (model.state_bits, Store::new(model.state_bits));
    let mut pending = vec![(model.init.clone(), vec![0u64; store.width], (0..bits).collect::<Vec<Bit>>())];
    let circuit = model.circuit_mut();
    for _ in 0..8 * MAX_INITIAL_STATES {
        let Some((conditions, mut state, mut open)) = pending.pop() else { return Ok(store) };
        let mut conditions = circuit.conjuncts(conditions);
        let unit = |lit: &Lit| match circuit.gate(lit.gate()) {
            Gate::Input { bit, .. } => Some((bit as Bit, !lit.is_negated())),
            _ => None,
        };
        let fixed: FxHashMap<Bit, bool> = conditions.iter().filter_map(unit).collect();
        if conditions.contains(&Lit::FALSE) {
            continue;
        } else if !fixed.is_empty() {
            circuit.substitute(&mut conditions, |bit, _| fixed.get(&bit).map(|&value| Lit::constant(value)));
            fixed.iter().for_each(|(bit, &value)| state[bit / 64] |= u64::from(value) << (bit % 64));
            open.retain(|bit| !fixed.contains_key(bit));
            pending.push((conditions, state, open));
        } else if let Some(&bit) = open.first() {
            let cases = [circuit.current(bit), !circuit.current(bit)];
            pending.extend(cases.map(|case| ([&conditions[..], &[case]].concat(), state.clone(), open.clone())));
        } else {
            store.insert(&state, None);
        }
        if store.len() > MAX_INITIAL_STATES || circuit.gate_count() > 1 << 22 || board.should_stop() {
            break;
        }
    }
    Err(Refusal::unsupported("there are too many initial states to list them"))
}
