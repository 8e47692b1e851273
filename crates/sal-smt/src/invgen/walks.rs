//! Weakens a table by the states of random runs.

use sal_ir::Trace;
use sal_search::{Sample, Walker};

use super::table::Table;

/// A walk ends after this many steps in a row that taught nothing.
const IDLE_STEPS: usize = 6;

/// Includes real runs, until a new one teaches nothing.
pub(super) fn simulate(table: &mut Table, walker: &mut Walker, reachable: &mut Vec<Sample>) {
    reachable.iter().for_each(|sample| _ = table.include(sample));
    while let Some(start) = walker.start() {
        let taught = walk(table, walker, start);
        let is_dry = taught.len() <= 1;
        reachable.extend(taught);
        if is_dry {
            break;
        }
    }
}

/// Includes the last state of `run` and some that follow it. Returns those that changed the table.
pub(super) fn walk(table: &mut Table, walker: &mut Walker, mut run: Trace) -> Vec<Sample> {
    let (mut taught, mut idle) = (Vec::new(), 0);
    loop {
        let sample = Sample { rigid: run.rigid.clone(), state: run.states[run.states.len() - 1].values.clone() };
        idle += 1;
        if table.include(&sample) {
            taught.push(sample);
            idle = 0;
        }
        if idle >= IDLE_STEPS || walker.extend(&mut run).is_none() {
            return taught;
        }
    }
}
