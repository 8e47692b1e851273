mod arithmetic;
mod export;
mod limits;
mod oracle;
mod reduction;

use std::time::Duration;

use sal_ir::{Claim, Control, Event, Goal, Options, Outcome, Problem, Role, System};

type Engine = fn(&Problem, &Options, &Control);

struct Run {
    outcomes: Vec<Outcome>,
    events: Vec<Event>,
}

fn problem(system: &System, claims: &[Claim]) -> Problem {
    let goals = claims.iter().map(|claim| Goal::new("goal", claim.clone(), Role::Target)).collect();
    Problem { system: system.clone(), goals }
}

/// Checks that each claim gets exactly one verdict, and that nothing fails internally.
fn run(engine: Engine, system: &System, claims: &[Claim], options: &Options) -> Run {
    let problem = problem(system, claims);
    let limit = Duration::from_secs(600);
    let events = Control::new(limit, |_| {}).collect(limit, |control| engine(&problem, options, control));
    let mut outcomes = vec![None; claims.len()];
    for event in &events {
        match event {
            Event::Verdict { goal, outcome } => assert!(outcomes[*goal].replace(outcome.clone()).is_none()),
            Event::InternalError { message, .. } => panic!("{message}"),
            _ => {}
        }
    }
    Run { outcomes: outcomes.into_iter().map(|outcome| outcome.expect("a verdict")).collect(), events }
}

fn with_reduction(por: bool) -> Options {
    Options { por: Some(por), statistics: true, ..Options::default() }
}

impl Run {
    fn reachable_states(&self) -> Option<usize> {
        self.events.iter().find_map(|event| match event {
            Event::Statistics(statistics) => statistics.reachable_states.as_ref()?.parse().ok(),
            _ => None,
        })
    }

    fn findings(&self, kind: sal_ir::FindingKind) -> Vec<&sal_ir::Finding> {
        let findings =
            self.events.iter().filter_map(|event| if let Event::Finding(it) = event { Some(it) } else { None });
        findings.filter(|finding| finding.kind == kind).collect()
    }
}
