//! Tries each way to prove or refute an invariant, with more effort in each round.

use sal_flow::plant::{Plant, follow, invariant_of};
use sal_ir::{Course, Evidence, GoalId, Pipe, Reason, Term, Trace, Witness, WitnessKind};
use sal_pipe::automaton::Automaton;
use sal_pipe::outcome::{Failure, Stop};
use sal_pipe::{linear, taylor};
use sal_search::{Board, Find};

use crate::simulation::Simulator;
use crate::{barriers, optimiser, splitting, steering};

struct Task {
    goal: GoalId,
    invariant: Term,
    automaton: Automaton,
    /// Why the latest flowpipe proved nothing.
    failure: Failure,
}

enum Outcome {
    Evidence(Evidence),
    /// A run on which this operation leaves its domain.
    Outside(Trace, Term),
}

pub fn run(board: &Board) {
    let system = &board.problem.system;
    let plant = match Plant::new(system, &board.options.hybrid) {
        Ok(plant) => plant,
        Err(why) => {
            return board.open_targets().into_iter().for_each(|it| board.give_up(it, Reason::Unsupported, &why));
        }
    };
    let mut tasks = Vec::new();
    for goal in board.open_targets() {
        let invariant = invariant_of(&system.terms, &board.problem.goals[goal].claim);
        let invariant = invariant.ok_or_else(|| "of large or nonlinear flows, only invariants are decided".to_owned());
        match invariant.and_then(|it| Ok((it, plant.automaton(it)?))) {
            Ok((invariant, automaton)) => tasks.push(Task { goal, invariant, automaton, failure: Failure::Unsuited }),
            Err(why) => board.give_up(goal, Reason::Unsupported, why),
        }
    }
    for stage in 0..2 + 2 * (taylor::MOST_FINENESS + 1) {
        for task in tasks.iter_mut().filter(|task| board.is_open(task.goal)) {
            let (goal, control) = (task.goal, board.control_for(task.goal));
            match task.attempt(&plant, stage, &|| control.should_stop()) {
                Some(Outcome::Evidence(evidence)) => board.offer(Find::Evidence { goal, evidence }),
                Some(Outcome::Outside(trace, operation)) => {
                    board.offer(Find::Witness { goal, witness: Some(Witness { kind: WitnessKind::Abstract, trace }) });
                    let detail = format!("`{}` leaves its domain at the end of this run", system.terms.show(operation));
                    board.give_up(goal, Reason::OutsideDomain, detail);
                }
                None if board.should_stop() => return,
                None => {}
            }
        }
    }
    for task in tasks.iter().filter(|task| board.is_open(task.goal)) {
        let (reason, detail) = task.doubt();
        board.give_up(task.goal, reason, detail);
    }
}

impl Task {
    fn attempt(&mut self, plant: &Plant, stage: u32, stop: Stop) -> Option<Outcome> {
        let validated = |course: Course| match follow(plant, self.invariant, &course, stop)? {
            (trace, Some(operation)) => Some(Outcome::Outside(trace, operation)),
            (_, None) => Some(Outcome::Evidence(Evidence::Course(Box::new(course)))),
        };
        let (automaton, is_small) = (&self.automaton, self.automaton.size <= taylor::MOST_VARIABLES);
        // A barrier is the first hope only where no invariant can end the flow.
        let may_end = automaton.only_flow().is_some_and(|(_, flow)| flow.invariant.nodes.len() > 1);
        let pipe = match stage {
            0 => linear::prove(automaton, stop).map(|_| Pipe::Support),
            1 if self.failure != Failure::Unsuited => return steering::refute(plant, automaton, &validated, stop),
            _ if !is_small => return None,
            1 => return None,
            _ if stage.is_multiple_of(2) => {
                let simulator = Simulator::new(plant, automaton, self.invariant);
                return optimiser::refute(&simulator, automaton, stage / 2 - 1, &validated, stop);
            }
            3 if !may_end && let Some(pipe) = barriers::find(plant, automaton, stop) => Ok(pipe),
            5 if may_end && let Some(pipe) = barriers::find(plant, automaton, stop) => Ok(pipe),
            _ => splitting::cover(automaton, stage / 2 - 1, stop),
        };
        pipe.map(|it| Outcome::Evidence(Evidence::Pipe(Box::new(it)))).map_err(|why| self.failure = why).ok()
    }

    fn doubt(&self) -> (Reason, String) {
        let why = match self.failure {
            Failure::Unsuited => {
                let most = taylor::MOST_VARIABLES;
                let detail =
                    format!("with more than {most} real variables, only one affine flow or sampled loop is followed");
                return (Reason::Unsupported, detail);
            }
            Failure::Endless => "no flowpipe was closed for all time; a clock with a mode invariant would end it",
            Failure::Coarse | Failure::Stopped => {
                "the flowpipe meets a state where it fails or an operation has no value"
            }
        };
        (Reason::Incomplete, format!("no run was found that breaks it, but {why}"))
    }
}
