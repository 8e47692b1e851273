//! Takes the goals of a problem in turn, with growing budgets, so that a hard one does not hold up the rest.

use std::time::Instant;

use sal_ir::{Evidence, Exhaustion, Options, Reason, Statistics, Term};
use sal_search::{Board, Find};

use super::Stop;
use super::graph::{Direction, Graph};
use super::machine::{Machine, Translator};
use super::manager::{Attempt, Bdd, Manager};
use super::search::Search;
use super::space::Space;
use super::tuning::Tuning;
use crate::encode::{Bit, Model, Path};
use crate::formula::Formulas;
use crate::limits;
use crate::order::bit_order;
use crate::reduction::{Component, components};
use crate::refusal::{Refusal, explain_no_reduction, warn_of_deadlock};
use crate::task::Task;

/// The work spent on a shortest trace, or on counting states, once the verdict is known.
const AFTERTHOUGHT_STEPS: u64 = 1 << 24;

struct Job<'a> {
    goal: usize,
    task: &'a Task,
    /// Empty if there is to be no reduction.
    components: &'a [Component],
    reduced: Option<Space<'a>>,
    /// From the bad states, for an invariant or deadlock.
    backward: Option<Search>,
    cleared_tableaux: usize,
}

#[derive(Default)]
struct Answer {
    counterexample: Option<Path>,
    is_shortest: bool,
    /// Without a counterexample: a set that holds the initial states, is closed under steps, and has no bad state.
    safe_set: Option<Bdd>,
    can_deadlock: bool,
    reduced: bool,
}

struct Engine<'a, 'b> {
    board: &'a Board<'b>,
    options: &'a Options,
    formulas: &'a Formulas,
    machine: &'a Machine<'a>,
    full: Space<'a>,
    clock: &'a mut Clock,
    /// The size of the last sample for which no better order was found.
    sifted_in_vain: usize,
}

struct Clock {
    phases: Vec<(String, f64)>,
    phase_started: Instant,
}

/// Decides invariants, deadlock, LTL and CTL.
pub fn run(board: &Board) {
    run_tuned(board, Tuning::USUAL);
}

pub fn run_tuned(board: &Board, tuning: Tuning) {
    let Board { problem, options, control, .. } = *board;
    let started = Instant::now();
    let mut model = match Model::new(&problem.system, 0, control) {
        Ok(model) => model,
        Err(refusal) => return refusal.give_for_all(board),
    };
    let mut formulas = Formulas::default();
    let plans = plan(&mut model, &mut formulas, board);
    if plans.is_empty() {
        return;
    }
    let mut clock = Clock { phases: Vec::new(), phase_started: started };
    let (mut order, mut budget) = (Some(bit_order(&model)), tuning.first_budget);
    clock.end_phase("encode");
    while let Some(bits) = order.take() {
        let manager = Manager::new(bits, limits::megabytes(options, 2), tuning);
        let watched = control.clone();
        manager.interrupt_when(move || watched.should_stop());
        let outcome = Machine::new(&manager, &model).and_then(|machine| {
            let full = Space::new(Graph::new(&machine, &[])?);
            clock.end_phase("relation");
            let mut engine = Engine {
                board,
                options,
                formulas: &formulas,
                machine: &machine,
                full,
                clock: &mut clock,
                sifted_in_vain: 0,
            };
            let open = plans.iter().filter(|(goal, ..)| board.is_open(*goal));
            order = engine.take_turns(open.map(Job::new).collect(), &mut budget);
            Ok(())
        });
        if let Err(stop) = outcome {
            refusal(stop, board).give_for_all(board);
        }
    }
}

impl<'a> Job<'a> {
    fn new((goal, task, components): &'a (usize, Task, Vec<Component>)) -> Job<'a> {
        Job { goal: *goal, task, components, reduced: None, backward: None, cleared_tableaux: 0 }
    }
}

fn plan(model: &mut Model, formulas: &mut Formulas, board: &Board) -> Vec<(usize, Task, Vec<Component>)> {
    let (options, mut plans) = (board.options, Vec::new());
    for goal in board.open_targets() {
        match Task::new(model, formulas, &board.problem.goals[goal].claim, true) {
            Err(refusal) => refusal.give(board, goal),
            Ok(task) if options.por == Some(false) => plans.push((goal, task, Vec::new())),
            Ok(task) => {
                let found = task.observed(formulas).and_then(|observed| components(model, &observed));
                if let (Err(why), Some(true)) = (&found, options.por) {
                    explain_no_reduction(board, goal, why);
                }
                plans.push((goal, task, found.unwrap_or_default()));
            }
        }
    }
    plans.sort_by_key(|(_, task, _)| task.is_temporal());
    plans
}

fn refusal(stop: Stop, board: &Board) -> Refusal {
    match stop {
        Stop::Memory => {
            Refusal::new(Reason::Memory, format!("the BDDs outgrew {} MB", limits::megabytes(board.options, 2)))
        }
        _ => Refusal::new(board.control.stop_reason().unwrap_or(Reason::Cancelled), ""),
    }
}

impl Clock {
    fn end_phase(&mut self, name: &str) {
        let seconds = std::mem::replace(&mut self.phase_started, Instant::now()).elapsed().as_secs_f64();
        match self.phases.iter_mut().find(|(known, _)| known == name) {
            Some((_, total)) => *total += seconds,
            None => self.phases.push((name.into(), seconds)),
        }
    }
}

impl<'a> Engine<'a, '_> {
    /// Concludes the jobs, unless it finds a better order to start again with.
    fn take_turns(&mut self, mut jobs: Vec<Job<'a>>, budget: &mut u64) -> Option<Vec<Bit>> {
        let board = self.board;
        let mut is_order_final = false;
        while !jobs.is_empty() {
            let unhurried = jobs.len() == 1 && is_order_final;
            jobs.retain_mut(|job| {
                let (watched, goal) = (board.control_for(job.goal), job.goal);
                self.machine.manager.interrupt_when(move || watched.should_stop());
                let answer = self.machine.manager.poll().and_then(|()| self.attempt(job, *budget, unhurried));
                self.clock.end_phase(if job.task.is_temporal() { "temporal fixpoints" } else { "reachability" });
                match answer {
                    Ok(None) => return true,
                    Ok(Some(answer)) => self.report(job, answer),
                    Err(Stop::NoWitness) => {
                        let message = "it found no path where there must be one".into();
                        board.offer(Find::InternalError { goal: Some(goal), message });
                    }
                    Err(stop) => refusal(stop, board).give(board, goal),
                }
                false
            });
            let spent = std::mem::replace(budget, budget.saturating_mul(4));
            if !jobs.is_empty() && !is_order_final {
                if let order @ Some(_) = self.better_order(&jobs, spent) {
                    return order;
                }
                let is_reduced_explored = |job: &Job| job.reduced.as_ref().is_some_and(Space::is_explored);
                is_order_final = self.full.is_explored() || jobs.iter().all(is_reduced_explored);
            }
        }
        None
    }

    fn better_order(&mut self, jobs: &[Job], budget: u64) -> Option<Vec<Bit>> {
        let (manager, watched) = (self.machine.manager, self.board.control.clone());
        manager.interrupt_when(move || watched.should_stop());
        let spaces = jobs.iter().filter_map(|job| job.reduced.as_ref()).chain([&self.full]);
        let mut sample: Vec<Bdd> = spaces.flat_map(Space::sample).collect();
        let size = sample.iter().map(|set| manager.size_up_to(set, usize::MAX)).max().unwrap_or(0);
        if size < (manager.tuning.narrow * self.machine.model.state_bits).max(2 * self.sifted_in_vain) {
            return None;
        }
        self.sifted_in_vain = size;
        sample.extend(self.machine.clusters.iter().flat_map(|relation| &relation.parts).cloned());
        let word = |bit: Bit| self.machine.model.owner.get(bit).copied();
        let order = manager.better_order(&sample, word, budget.saturating_mul(manager.tuning.sifting_share));
        self.clock.end_phase("reordering");
        order
    }

    /// Tries each method that suits the job for about `budget` steps. If `unhurried`, nothing else waits for a turn.
    fn attempt(&self, job: &mut Job<'a>, budget: u64, unhurried: bool) -> Attempt<Option<Answer>> {
        let manager = self.machine.manager;
        let must_reduce = !job.components.is_empty() && self.options.por == Some(true);
        if !job.task.is_temporal() && !must_reduce {
            let share = if budget == self.machine.manager.tuning.first_budget { budget / 64 } else { budget / 8 };
            if manager.within_budget(share, || self.is_unreachable_backward(job))? == Some(true) {
                let safe_set = job.backward.as_ref().map(|search| manager.not(&search.reached));
                return Ok(Some(Answer { safe_set, ..Answer::default() }));
            }
        }
        let is_only_method = job.task.is_temporal() && (must_reduce || self.full.is_explored());
        let budget = if unhurried && is_only_method { u64::MAX } else { budget };
        if !must_reduce && let found @ Some(_) = self.decide(&self.full, job.task, &mut job.cleared_tableaux, budget)? {
            return Ok(found);
        }
        // Once all reachable states are known, the reduction has little left to save.
        if job.components.is_empty() || (!must_reduce && self.full.is_explored()) {
            return Ok(None);
        } else if job.reduced.is_none() {
            job.reduced = manager.within_budget(budget, || Graph::new(self.machine, job.components))?.map(Space::new);
            if must_reduce && job.reduced.as_ref().is_some_and(|space| !space.graph.is_reduced()) {
                explain_no_reduction(self.board, job.goal, "the safe commands can always go on forever");
            }
        }
        job.reduced.as_ref().map_or(Ok(None), |space| self.decide(space, job.task, &mut job.cleared_tableaux, budget))
    }

    /// The members of `set` that are counterexamples by themselves.
    fn bad(&self, task: &Task, set: &Bdd) -> Attempt<Bdd> {
        match *task {
            Task::Reach(bad) | Task::Initial(bad) => self.machine.select(set, bad),
            _ => self.machine.stuck(set),
        }
    }

    /// Settles at once what is inductive, however many states are reachable.
    fn is_unreachable_backward(&self, job: &mut Job) -> Attempt<bool> {
        let (machine, graph) = (self.machine, &self.full.graph);
        let search = match &mut job.backward {
            Some(search) => search,
            None => {
                let valid = Translator::new(machine.manager, machine.model).conjunction(&machine.model.valid)?;
                job.backward.insert(Search::new(&self.bad(job.task, &valid)?, &valid, Direction::Backward))
            }
        };
        while !machine.manager.meet(&search.reached, &machine.init)? {
            if search.is_complete(graph) {
                return Ok(true);
            }
            search.sweep(graph)?;
        }
        Ok(false)
    }

    fn decide(&self, space: &Space, task: &Task, cleared: &mut usize, budget: u64) -> Attempt<Option<Answer>> {
        let (machine, manager, reduced) = (self.machine, self.machine.manager, space.graph.is_reduced());
        let bad = |set: &Bdd| self.bad(task, set);
        let (mut safe_set, mut is_shortest) = (None, false);
        let counterexample = match task {
            Task::Initial(_) => match bad(&machine.init)? {
                failing if failing == manager.zero => None,
                failing => Some(Path::finite(vec![manager.pick(&failing, None)?])),
            },
            Task::Reach(_) | Task::Deadlock => match space.reaches(&bad, budget)? {
                None => return Ok(None),
                Some(false) => {
                    safe_set = (!reduced).then(|| space.reachable()).transpose()?;
                    None
                }
                Some(true) if reduced && self.options.por == Some(true) => Some(space.any_path(&bad)?),
                Some(true) => match manager.within_budget(AFTERTHOUGHT_STEPS, || self.full.shortest_path(&bad))? {
                    Some(states) => {
                        is_shortest = true;
                        Some(Path::finite(states))
                    }
                    None => Some(space.any_path(&bad)?),
                },
            },
            Task::Ltl(..) | Task::Ctl(_) if space.reaches(&|_| Ok(manager.zero.clone()), budget)?.is_none() => {
                return Ok(None);
            }
            Task::Ltl(..) | Task::Ctl(_) => {
                return manager.within_budget(budget, || {
                    let infinite_runs = self.options.infinite_runs;
                    let counterexample = space.temporal_counterexample(task, self.formulas, cleared, infinite_runs)?;
                    let can_deadlock = infinite_runs && counterexample.is_none() && space.deadlocks()? != manager.zero;
                    Ok(Answer { counterexample, can_deadlock, reduced, ..Answer::default() })
                });
            }
        };
        Ok(Some(Answer { counterexample, is_shortest, safe_set, can_deadlock: false, reduced }))
    }

    fn report(&mut self, job: &Job, answer: Answer) {
        let (board, goal, engine) = (self.board, job.goal, if answer.reduced { "bdd+por" } else { "bdd" });
        if answer.can_deadlock {
            warn_of_deadlock(board, goal);
        }
        if self.options.statistics && board.open_targets() == [goal] {
            let manager = self.machine.manager;
            let bdd_nodes = Some(manager.peak_nodes() as u64);
            let reachable = manager.within_budget(AFTERTHOUGHT_STEPS, || self.full.reachable()).ok().flatten();
            let reachable_states = reachable.map(|set| manager.count(&set, self.machine.model.state_bits).to_string());
            self.clock.end_phase("counting states");
            let (engine, phases) = (engine.into(), self.clock.phases.clone());
            board.offer(Find::Statistics(Statistics { engine, reachable_states, bdd_nodes, phases }));
        }
        let run = answer.counterexample.as_ref().map(|path| self.machine.model.trace(path));
        if let Some(steps) = run.as_ref().and_then(|run| run.states.len().checked_sub(2)).filter(|_| answer.is_shortest)
        {
            board.safe_to(goal, steps as u32);
        }
        let find = match run {
            Some(run) if !matches!(job.task, Task::Ctl(_)) => Find::Evidence { goal, evidence: Evidence::Run(run) },
            failure => Find::Exhausted { goal, search: Exhaustion { failure, ..self.exhaustion(job.task, &answer) } },
        };
        board.offer_as(engine, find);
        self.clock.end_phase("replay");
    }

    fn exhaustion(&self, task: &Task, answer: &Answer) -> Exhaustion {
        let mut search = Exhaustion::new(match task {
            Task::Ctl(_) if answer.counterexample.is_some() => "no one run shows that the formula fails".into(),
            Task::Ltl(..) | Task::Ctl(_) => "a temporal fixpoint leaves no certificate".into(),
            _ if answer.reduced => "a set that is found under reduction is not closed under steps".into(),
            _ => limits::too_large(self.options),
        });
        search.trusts.extend(answer.reduced.then(|| "partial-order reduction".to_owned()));
        search.reachable = match task {
            Task::Initial(_) => Some(Term::TRUE),
            _ => answer
                .safe_set
                .as_ref()
                .and_then(|set| self.machine.as_term(set, limits::certificate_nodes(self.options))),
        };
        search
    }
}
