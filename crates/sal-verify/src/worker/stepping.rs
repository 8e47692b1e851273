//! A debugger's questions, and the worker's thread that answers them. That keeps the system, but no run.

use std::sync::mpsc::Receiver;

use sal_analyses::Desk;
use sal_ir::{Claim, Control, Evaluator, Goal, Options, Problem, Role, System, Temporal, Term, Value};
use sal_prove::{Event, Scheduler};
use sal_step::{Ability, Demand, Followed, Found, Obstacle, Run, Stepper};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub(crate) struct StepOrder {
    /// Sent first, and again when its arena has terms that the worker lacks.
    pub system: Option<System>,
    pub options: Options,
    pub run: Run,
    pub question: Question,
}

/// About the last state of the order's run.
#[derive(Serialize, Deserialize)]
pub(crate) enum Question {
    Step {
        demand: Demand,
        seed: u64,
    },
    Follow(Vec<Demand>),
    Until(Term),
    Survey,
    /// With the run's moments as steps 0 and 1.
    Evaluate(Vec<Term>),
}

impl Question {
    pub fn terms(&self) -> Vec<Term> {
        let of_demand = |demand: &Demand| [&demand.stops[..], &[demand.condition]].concat();
        match self {
            Question::Step { demand, .. } => of_demand(demand),
            Question::Follow(script) => script.iter().flat_map(of_demand).collect(),
            Question::Until(condition) => vec![*condition],
            Question::Survey => Vec::new(),
            Question::Evaluate(roots) => roots.clone(),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Response {
    Followed(Followed),
    Surveyed(Vec<Vec<Ability>>),
    Evaluated(Vec<Option<Value>>),
}

pub(super) type Orders = Receiver<(Box<StepOrder>, Control)>;

pub(super) fn answer_all(orders: &Orders, scheduler: &Scheduler, send: &dyn Fn(Result<Response, Obstacle>)) {
    let mut next = orders.recv().ok();
    while let Some((order, _)) = &mut next {
        let system = order.system.take().expect("the first order brings the system");
        let reading = Stepper::reading(&order.options.hybrid);
        let stepper = Stepper::new(&system, &reading).map_err(Obstacle::Unknown);
        while let Some((order, control)) = next.take_if(|(order, _)| order.system.is_none()) {
            let stepper = stepper.as_ref().map_err(Obstacle::clone);
            send(stepper.and_then(|stepper| answer(*order, (&system, stepper), scheduler, &control)));
            next = orders.recv().ok();
        }
    }
}

fn answer(
    StepOrder { options, mut run, question, .. }: StepOrder,
    (system, stepper): (&System, &Stepper),
    scheduler: &Scheduler,
    control: &Control,
) -> Result<Response, Obstacle> {
    match question {
        Question::Step { demand, seed } => stepper.step(&mut run, &demand, seed, control)?,
        Question::Until(condition) => {
            run = stepper.until(&run, condition, |it| search(it, condition, &options, scheduler, control), control)?
        }
        Question::Follow(script) => return Ok(Response::Followed(stepper.follow(&run, &script, control))),
        Question::Survey => return stepper.survey(&run, control).map(Response::Surveyed),
        Question::Evaluate(roots) => {
            let decide = |formula| sal_solver::decide_closed(&system.terms, formula, control);
            let states: Vec<_> = run.moments.iter().map(|moment| &moment.values).collect();
            let mut evaluator = Evaluator::new(&system.terms, &run.rigid, &states).deciding_with(Some(&decide));
            return Ok(Response::Evaluated(roots.into_iter().map(|root| evaluator.value(root).ok()).collect()));
        }
    }
    Ok(Response::Followed(Followed { run, obstacle: None }))
}

/// A simulation by the debugger's steps, which fix the sizes of uninterpreted types.
pub(super) fn walk(
    system: &System,
    options: &Options,
    steps: usize,
    seed: u64,
    control: &Control,
) -> Result<sal_ir::Trace, String> {
    let reading = Stepper::reading(&options.hybrid);
    Stepper::new(system, &reading)?.walk(steps, seed, control).map_err(|obstacle| match obstacle {
        Obstacle::Impossible => "it has no initial state".to_owned(),
        Obstacle::Unknown(why) => format!("no initial state was found: {why}"),
    })
}

/// Has all the engines try to refute that the condition never holds.
fn search(system: System, condition: Term, options: &Options, scheduler: &Scheduler, control: &Control) -> Found {
    let never = Claim::Formula(system.terms.temporal(Temporal::G, &[system.terms.not(condition)]));
    let problem = Problem { system, goals: vec![Goal::new("until", never, Role::Target)] };
    let Options { timeout, jobs, memory_megabytes, .. } = *options;
    let options =
        Options { timeout, jobs, memory_megabytes, hybrid: Stepper::reading(&options.hybrid), ..Options::default() };
    let found = std::cell::RefCell::new(Err(Obstacle::Unknown("no engine could tell".into())));
    let tell = &|event| {
        *found.borrow_mut() = match event {
            Event::Decided { verdict, .. } => verdict.conclusion().err().cloned().ok_or(Obstacle::Impossible),
            Event::Unknown { unknown, .. } => Err(Obstacle::Unknown(match unknown.safe_to {
                Some(steps) => format!("no run of up to {steps} steps gets there ({})", unknown.reason.name()),
                None => format!("no run was found ({})", unknown.reason.name()),
            })),
            Event::InternalError { message, .. } => Err(Obstacle::Unknown(format!("internal error: {message}"))),
            _ => return,
        }
    };
    scheduler.work(jobs, control, |control| {
        Desk { scheduler, options: &options, control, tell }.solve(
            &sal_analyses::simplified(&problem, control),
            &[],
            &|| (),
        )
    });
    found.into_inner()
}
