mod arithmetic;
mod export;
mod limits;
mod oracle;
mod reduction;

use std::time::Duration;

use sal_finite::Tuning;
use sal_ir::{Claim, Control, Goal, Options, Problem, Role, System};
use sal_prove::{ENGINES, Outcome, Results, Row, Scheduler};
use sal_search::Board;

struct Run {
    outcomes: Vec<Outcome>,
    results: Results,
}

fn problem(system: &System, claims: &[Claim]) -> Problem {
    let goals = claims.iter().map(|claim| Goal::new("goal", claim.clone(), Role::Target)).collect();
    Problem { system: system.clone(), goals }
}

/// The finite engine of that name, alone and whatever the options say.
fn alone(engine: &str) -> Scheduler {
    let row = *ENGINES.iter().find(|row| row.name == engine).expect("the finite engines come first");
    let run = if engine == "bdd" { |board: &Board| sal_finite::tuned_bdd(board, Tuning::RESTLESS) } else { row.run };
    Scheduler::new(vec![Row { takes: |_| true, chosen_by: &[], run, ..row }])
}

/// Checks that each claim gets exactly one outcome, and that nothing fails internally.
fn run(engine: &str, system: &System, claims: &[Claim], options: &Options) -> Run {
    let options = Options { engine: engine.into(), ..options.clone() };
    let results =
        alone(engine).decide(&problem(system, claims), &options, &Control::new(Duration::from_secs(600))).unwrap();
    assert_eq!(results.outcomes.len(), claims.len());
    Run { outcomes: results.outcomes.clone(), results }
}

fn with_reduction(por: bool) -> Options {
    Options { por: Some(por), statistics: true, ..Options::default() }
}

impl Run {
    fn reachable_states(&self) -> Option<usize> {
        self.results.statistics.iter().find_map(|statistics| statistics.reachable_states.as_ref()?.parse().ok())
    }

    fn findings(&self, kind: sal_ir::FindingKind) -> Vec<&sal_ir::Finding> {
        self.results.findings.iter().filter(|finding| finding.kind == kind).collect()
    }
}
