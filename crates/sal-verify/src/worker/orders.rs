//! What a worker does for each order.

use std::cell::OnceCell;
use std::time::Duration;

use sal_analyses::Desk;
use sal_ir::{Control, Evidence, Options, Problem, Start};
use sal_prove::{Event, Scheduler, Stored};

use super::protocol::{Checked, News, Order, Reply};

/// How long the search for an initial state may delay the engines.
const GLANCE: Duration = Duration::from_millis(100);

/// Returns the reply that ends the order.
pub(super) fn carry_out(order: Order, scheduler: &Scheduler, control: &Control, send: &dyn Fn(Reply)) -> Reply {
    // Tells the parent, and returns whether to go on. With no time left, the solver's doubt means nothing.
    let may_start = |start: Start| {
        let is_cut_short = start == Start::Undecided && control.should_stop();
        if !is_cut_short {
            send(Reply::Start(start));
        }
        !is_cut_short && matches!(start, Start::Exists | Start::Undecided)
    };
    let simplified = |problem: Problem| sal_analyses::simplified(&problem, control).into_owned();
    let simplified_as_before = |mut problem: Problem, idle: Option<Vec<bool>>| {
        let Some(idle) = idle else { return simplified(problem) };
        problem.system.unused_axioms.clear();
        problem.drop_undefined(&idle);
        problem
    };
    match order {
        Order::Solve { mut problem, options, stored, asks_start, .. } => {
            // They would tell components apart that are alike.
            problem.system.equations.clear();
            send(Reply::Idle(sal_analyses::simplify(&mut problem, control)));
            if !asks_start || may_start(sal_analyses::start(&problem.system, GLANCE, control)) {
                problem.drop_idle_constants();
                let read = |(goal, engine, bytes): (usize, String, Vec<u8>)| {
                    Some(Stored { goal, engine, evidence: Evidence::from_bytes(&bytes, &problem)? })
                };
                let stored: Vec<Stored> = stored.into_iter().filter_map(read).collect();
                let tell = &|event| send(Reply::Solving(news(event, &problem, &options)));
                Desk { scheduler, options: &options, control, tell }.solve(&problem, &stored, &|| send(Reply::Total));
            }
            Reply::Solved
        }
        Order::Vet { problem, idle, options, patience, asks_start, .. } => {
            let mut problem = simplified_as_before(problem, idle.filter(|_| !asks_start));
            let tell = &|event| aside(event).into_iter().for_each(|news| send(Reply::Solving(news)));
            let desk = Desk { scheduler, options: &options, control, tell };
            if !asks_start || may_start(sal_analyses::start_by_all_means(desk, &problem.system, patience)) {
                problem.drop_idle_constants();
                sal_analyses::look_at_lost_states(desk, &problem, patience, |goal, it| send(Reply::Standing(goal, it)));
            }
            Reply::Vetted
        }
        Order::Inspect { problem, idle, brief, options, .. } => {
            let mut problem = simplified_as_before(problem, idle);
            problem.drop_idle_constants();
            let tell = &|event| aside(event).into_iter().for_each(|news| send(Reply::Inspecting(news)));
            sal_analyses::inspect(Desk { scheduler, options: &options, control, tell }, &problem, &brief, &|it| {
                send(Reply::Checking(it))
            });
            Reply::Inspected
        }
        Order::Cover { problem, occasions, strategy, options } => {
            let mut problem = simplified(problem);
            problem.drop_idle_constants();
            let tell = &|event| aside(event).into_iter().for_each(|news| send(Reply::Inspecting(news)));
            let desk = Desk { scheduler, options: &options, control, tell };
            Reply::Covered(sal_analyses::cover(desk, &problem, &occasions, &strategy))
        }
        Order::Advise { problem, goal, path, options, .. } => {
            let mut problem = simplified(problem);
            problem.drop_idle_constants();
            let tell = &|event| aside(event).into_iter().for_each(|news| send(Reply::Inspecting(news)));
            let desk = Desk { scheduler, options: &options, control, tell };
            sal_analyses::advise(desk, &problem, goal, &path, |it| send(Reply::Advising(it.clone().into())));
            Reply::Advised
        }
        Order::Machine { mut system, options, var } => {
            system.equations.clear();
            let (system, fault) = (simplified(Problem { system, goals: Vec::new() }).system, OnceCell::new());
            let tell = &|event| {
                if let Event::InternalError { message, .. } = event {
                    fault.get_or_init(|| format!("internal error: {message}"));
                }
            };
            let machine =
                sal_analyses::state_machine(Desk { scheduler, options: &options, control, tell }, &system, var);
            Reply::Machine(fault.into_inner().map_or(Ok(machine), Err))
        }
        Order::Simulate { system, .. } if system.has_flows() => {
            Reply::Simulated(Err("it has flows; simulate the output of `salcheck abstract` instead".to_owned()))
        }
        Order::Simulate { system, steps, seed, options }
            if system.family.as_ref().is_some_and(|it| it.has_relations()) =>
        {
            Reply::Simulated(super::stepping::walk(&system, &options, steps, seed, control))
        }
        Order::Simulate { system, steps, seed, .. } => {
            let system = simplified(Problem { system, goals: Vec::new() }).system;
            Reply::Simulated(sal_search::simulate(&system, steps, seed, control))
        }
        Order::Stop | Order::Step(_) => unreachable!("handled on receipt"),
    }
}

/// What is not about a target's status.
fn aside(event: Event) -> Option<News> {
    match event {
        Event::Finding(finding) => Some(News::Finding(finding)),
        Event::Statistics(statistics) => Some(News::Statistics(statistics)),
        Event::InternalError { goal, message } => Some(News::InternalError { goal, message }),
        Event::Progress { .. } | Event::Decided { .. } | Event::Unknown { .. } => None,
    }
}

fn news(event: Event, problem: &Problem, options: &Options) -> News {
    match event {
        Event::Progress { goal, engine, safe_to } => News::Progress { goal, engine, safe_to },
        Event::Unknown { goal, engine, unknown, obligations } => News::Unknown { goal, engine, unknown, obligations },
        Event::Decided { goal, engine, verdict, obligations, was_stored, also_unchecked } => {
            let checked = Checked::new(&verdict, also_unchecked, (problem, goal), options.certificate);
            News::Checked { goal, engine, checked: Box::new(checked), obligations, was_stored }
        }
        other => aside(other).expect("nothing else is about a status"),
    }
}
