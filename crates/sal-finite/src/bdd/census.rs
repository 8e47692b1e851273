//! Counts and lists the reachable states that have no successor.

use sal_ir::{Control, Options, System, Trace};

use super::graph::Graph;
use super::machine::Machine;
use super::manager::{Attempt, Manager};
use super::space::Space;
use super::tuning::Tuning;
use crate::encode::{Model, Path};
use crate::order::bit_order;

pub struct Deadlocks {
    /// In decimal, since it can exceed any machine integer.
    pub count: String,
    /// Some of the states, each as a trace of no steps.
    pub examples: Vec<Trace>,
}

/// Lists at most `most` states. The error says why they could not be counted.
pub fn count_deadlocks(
    system: &System,
    most: usize,
    options: &Options,
    control: &Control,
) -> Result<Deadlocks, String> {
    let model = Model::new(system, 0, control).map_err(|refusal| refusal.detail)?;
    let (manager, watched) =
        (Manager::new(bit_order(&model), options.memory_megabytes, Tuning::USUAL), control.clone());
    manager.interrupt_when(move || watched.should_stop());
    let count = || -> Attempt<Deadlocks> {
        let machine = Machine::new(&manager, &model)?;
        let mut stuck = machine.stuck(&Space::new(Graph::new(&machine, &[])?).reachable()?)?;
        let mut deadlocks = Deadlocks { count: manager.count(&stuck, model.state_bits).to_string(), examples: vec![] };
        let bits: Vec<_> = (0..model.state_bits).collect();
        while stuck != manager.zero && deadlocks.examples.len() < most {
            let state = manager.pick(&stuck, None)?;
            stuck = manager.minus(&stuck, &manager.cube(&state, &bits)?)?;
            deadlocks.examples.push(model.trace(&Path::finite(vec![state])));
        }
        Ok(deadlocks)
    };
    count().map_err(|_| "the BDDs outgrew the time or the memory allowed".to_owned())
}
