//! Drops the steps of a counterexample that a replay does not miss.

use rustc_hash::FxHashSet;
use sal_ir::{Claim, Control, Replayer, State, System, Trace, VarId};

/// The work allowed, in values of variables that are replayed.
const EFFORT: usize = 2_000_000;

/// `run` is a counterexample to `claim` that has been replayed, and so is the result.
pub fn without_idle_steps(system: &System, claim: &Claim, mut run: Trace, control: &Control) -> Trace {
    let replayer = Replayer::new(system);
    let defined: FxHashSet<VarId> = system.definitions.iter().map(|&(var, _)| var).collect();
    let own: Vec<VarId> = system.vars.iter().copied().filter(|var| !defined.contains(var)).collect();
    // A replay does not show that the last state is stuck, so such an end stays as it is.
    let keeps_end = run.ends_in_deadlock || matches!(claim, Claim::DeadlockFree);
    let mut effort = EFFORT;
    for step in (0..run.states.len() - 1).rev() {
        let Some(left) = effort.checked_sub(run.states.len() * system.vars.len().max(1)) else { break };
        if control.should_stop() {
            break;
        }
        effort = left;
        let mut shorter = without_step(&run, step, &own, &defined);
        let end = |run: &Trace| own.iter().map(|var| run.states.last()?.values.get(var).cloned()).collect::<Vec<_>>();
        if (!keeps_end || end(&shorter) == end(&run))
            && takes_step(replayer, &shorter, step)
            && replayer.counterexample(claim, &mut shorter).is_ok()
        {
            run = shorter;
        }
    }
    run
}

/// What the step after state `step` changed keeps its old value instead, until another step changes it.
fn without_step(run: &Trace, step: usize, own: &[VarId], defined: &FxHashSet<VarId>) -> Trace {
    let differs = |at: usize, var: &VarId| run.states[at].values.get(var) != run.states[at + 1].values.get(var);
    let mut undone: Vec<VarId> = own.iter().copied().filter(|var| differs(step, var)).collect();
    let mut states = run.states[..step].to_vec();
    for at in step + 1..run.states.len() {
        undone.retain(|var| at == step + 1 || !differs(at - 1, var));
        let mut values = run.states[at].values.clone();
        values.retain(|var, _| !defined.contains(var));
        values.extend(undone.iter().filter_map(|var| Some((*var, run.states[step].values.get(var)?.clone()))));
        states.push(State::new(values));
    }
    let loop_to = run.loop_to.map(|to| if to > step { to - 1 } else { to });
    Trace { rigid: run.rigid.clone(), states, loop_to, ends_in_deadlock: run.ends_in_deadlock, ..Trace::default() }
}

/// Most attempts fail at the very next step, which is far cheaper to try than the whole run.
fn takes_step(replayer: Replayer, run: &Trace, step: usize) -> bool {
    let states = run.states[step..].iter().take(2).cloned().collect();
    replayer.path(&mut Trace { rigid: run.rigid.clone(), states, ..Trace::default() }).is_ok()
}
