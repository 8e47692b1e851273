//! sal-atg, which finds tests for the goals of a file.

use std::path::Path;

use sal_ir::Reason;
use sal_verify::{Aims, GoalStatus, Strategy, TestSuite};

use super::invocation::{Invocation, no_verdict, say};
use super::layout::{Style, message};
use super::options::Generation;
use super::{goals_file, target};

impl Invocation {
    pub fn generate_tests(&self) -> Result<(), String> {
        let Generation { ref goals_file, uses_purposes, shows_all, .. } = self.options.generation;
        let path = goals_file.as_deref().ok_or("expected a goals file, whose name ends in .scm")?;
        let goals_file::Goals { goals, purposes } = read(path)?;
        let purposes = match (uses_purposes, purposes) {
            (true, None) => return Err(format!("{} does not define `purpose-list`", path.display())),
            (_, purposes) => purposes.filter(|_| uses_purposes).unwrap_or_default(),
        };
        let (named, strategy) =
            (goals.iter().map(|goal| condition(goal)).collect(), self.options.generation.strategy());
        let aims = Aims { named, purposes: purposes.concat(), strategy, ..Aims::default() };
        let (file, module) = target::module_expression(&self.db, &self.options)?;
        let plan = sal_verify::plan_plain_generation(&self.db, file, &module, &aims, &self.options.limits);
        let suite =
            plan.and_then(|plan| self.verifier.generate(plan, &|| false)).map_err(|error| match &*error.code {
                "invalid-goal" => format!("{}: {}", path.display(), error.message),
                _ => message(&error),
            })?;
        if let Some(reason) = suite.goals.iter().find_map(|goal| goal.reason.filter(|&it| it != Reason::Depth)) {
            return Err(no_verdict(reason.name().to_owned()));
        }
        let style = Style { hide_commands: true, only_inputs: !shows_all, ..self.options.style };
        let tests: String = suite.tests.iter().map(|test| style.trace(&test.trace)).collect();
        say(&(totals(&suite, &goals) + &tests))
    }
}

fn read(path: &Path) -> Result<goals_file::Goals, String> {
    let text = sal_sema::read_text(path).map_err(|error| format!("{}: {error}", path.display()))?;
    goals_file::read(&text).map_err(|(place, why)| format!("[{}, {place}] {why}", path.display()))
}

fn condition(conjuncts: &[String]) -> String {
    match conjuncts {
        [only] => only.clone(),
        _ => conjuncts.iter().map(|conjunct| format!("({conjunct})")).collect::<Vec<_>>().join(" AND "),
    }
}

fn totals(suite: &TestSuite, goals: &[Vec<String>]) -> String {
    let generated = match suite.tests.len() {
        0 => "No tests generated".to_owned(),
        count => format!("{count} tests generated; total length {}", suite.steps()),
    };
    let shown =
        |goal: &Vec<String>| if let [only] = &goal[..] { only.clone() } else { format!("({})", goal.join(" AND ")) };
    let open = goals.iter().zip(&suite.goals).filter(|(_, goal)| goal.status != GoalStatus::Covered);
    let open: Vec<String> = open.map(|(goal, _)| crate::output::printable(&shown(goal))).collect();
    match open.len() {
        0 => format!("{generated}\nAll test goals discharged.\n"),
        count => format!("{generated}\n{count} undischarged test goals:({})\n", open.join(" ")),
    }
}

impl Generation {
    fn strategy(&self) -> Strategy {
        Strategy {
            first: Some(self.first_depth).filter(|&depth| depth > 0 || !self.may_be_unbounded),
            further: self.least_extension.max(self.one_at_a_time.into())..=self.most_extension,
            only_ends: self.only_ends,
            one_at_a_time: self.one_at_a_time,
            fans_out: self.fans_out,
            is_thorough: false,
        }
    }
}
