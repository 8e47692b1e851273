//! The greatest or least value of an expression over all runs of a module.

use std::time::{Duration, Instant};

use sal_analyses::{End, Interval, Truth, divide, reached_values};
use sal_ir::{Goal, Rational, Role, Sort, Term};
use sal_lower::{Layout, Reach};
use serde::{Deserialize, Serialize};

use super::asker::{Asker, Grounds, Result, confirm_failure, holds, invalid, obstacle};
use crate::lowering::{self, Lowered};
use crate::{AssertionResult, Location, Plan, Trace, TraceKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    Greatest,
    Least,
}

#[derive(Clone, Debug, Serialize)]
pub struct Extreme {
    #[serde(flatten)]
    pub location: Location,
    pub module: String,
    pub instance: Option<String>,
    pub expression: String,
    pub direction: Direction,
    /// Runs come as close to this as one likes. If it is settled, none goes further, and without it there is no limit.
    pub value: Option<String>,
    /// A run has that very value.
    pub attained: bool,
    /// No run goes further than this.
    pub proved_limit: Option<String>,
    pub settled: bool,
    pub detail: Option<String>,
    /// The run that gets furthest, of those that were found.
    pub trace: Option<Trace>,
    #[serde(flatten)]
    pub grounds: Grounds,
}

impl Extreme {
    pub fn summary(&self) -> String {
        let (most, side, beyond) = match self.direction {
            Direction::Greatest => ("greatest", "upper", "above"),
            Direction::Least => ("least", "lower", "below"),
        };
        let (name, why) = (&self.expression, self.detail.as_deref().unwrap_or_default());
        let steps = self.trace.as_ref().map_or(String::new(), |trace| match trace.states.len() - 1 {
            0 => ", at the start".to_owned(),
            1 => ", after 1 step".to_owned(),
            steps => format!(", after {steps} steps"),
        });
        match &self.value {
            Some(value) if self.settled && self.attained => format!("the {most} `{name}` is {value}{steps}"),
            Some(value) if self.settled => {
                format!("`{name}` comes as close to {value} as one likes, but is never that or {beyond} it")
            }
            None if self.settled => format!("`{name}` has no {side} bound"),
            value => {
                let verb = if self.attained { "reaches" } else { "approaches" };
                let reached = value.iter().map(|value| format!("; it {verb} {value}"));
                let limit = self.proved_limit.iter().map(|limit| format!("; it is never {beyond} {limit}"));
                format!("the {most} `{name}` is not settled ({why}){}", reached.chain(limit).collect::<String>())
            }
        }
    }
}

impl Asker<'_> {
    /// `module` is a name, or an expression such as `node[1]`. Of a sweep, the first instance is taken.
    pub fn extreme(&self, module: &str, expression: &str, direction: Direction) -> Result<Extreme> {
        let outline = self.outline();
        self.check_instances(&outline)?;
        let (location, mut settings) = (outline.module_location(module), outline.file.settings.clone());
        settings.hollow_checks = Some(false);
        let instance = outline.instances(&settings)[0];
        let (lowered, number) = self.lowered_number((module, instance), expression, &settings, &location)?;
        let (terms, mut grounds) = (&lowered.system.terms, Grounds::default());
        let sign = Rational::from(if direction == Direction::Greatest { 1 } else { -1 });
        let number = terms.scale(&sign, number);
        let (is_integer, timeout) = (terms.sort(number) == Sort::INT, settings.options().timeout);
        let (assertion, module, instance) = (expression.to_owned(), module.to_owned(), instance.map(str::to_owned));
        let result = AssertionResult { location, assertion, module, instance, ..AssertionResult::default() };
        let mut check_below = |level: Option<End>, time: Duration| {
            let reaches = Interval::new(level, None, is_integer).contains(terms, number);
            let mut plan = Plan { results: vec![result.clone()], ..Plan::default() };
            let goal = Goal::invariant(terms, expression, terms.not(reaches), Role::Target);
            plan.add_job(&lowered, vec![(goal, Some(0))], &settings);
            self.prover().decide(plan, time, &mut grounds)
        };

        // The claim is that the number stays below a level, and it fails for the levels that the number reaches.
        let (deadline, mut furthest) = (Instant::now() + timeout, None);
        let division = divide(Interval::between(None, None, is_integer), |asked| -> Result<_> {
            let result = check_below(asked.low(), deadline.saturating_duration_since(Instant::now()) / 2)?;
            Ok(match result.run.as_ref().map(|run| reached_values(&lowered.system, number, run)) {
                Some(Some(reached)) if !reached.meet(asked).is_empty() => {
                    furthest = result.trace;
                    (reached, Truth::Fails)
                }
                Some(_) => (asked.clone(), Truth::Open("a run gets further, but not at a rational state".to_owned())),
                None if holds(&result) => (Interval::new(asked.low(), None, is_integer), Truth::Holds),
                None => (asked.clone(), Truth::Open(obstacle(&result))),
            })
        })?;
        let stretches = division.stretches;
        let reached = stretches.iter().rfind(|it| it.1 == Truth::Fails).map(|it| it.0.high());
        let limit = stretches.iter().find(|it| it.1 == Truth::Holds).and_then(|it| it.0.low());
        let limit = limit.map(|end| end.value - Rational::from(u8::from(is_integer)));
        let why = |it: &(Interval, Truth)| if let Truth::Open(why) = &it.1 { Some(why.clone()) } else { None };
        let detail = stretches.iter().find_map(why).or_else(|| reached.is_none().then(|| "it has no run".to_owned()));
        let reached = reached.flatten();
        if let Some(end) = reached.clone().filter(|end| end.is_included) {
            let result = check_below(Some(end), timeout / 2)?;
            confirm_failure(&result)?;
            furthest = result.trace.filter(|_| result.run.is_some()).or(furthest);
        }
        Ok(Extreme {
            location: result.location,
            module: result.module,
            instance: result.instance,
            expression: result.assertion,
            direction,
            attained: reached.as_ref().is_some_and(|end| end.is_included),
            value: reached.map(|end| (end.value * &sign).to_string()),
            proved_limit: limit.map(|limit| (limit * &sign).to_string()),
            settled: detail.is_none(),
            detail,
            trace: furthest.map(|trace| Trace { kind: TraceKind::Example, fails_at: None, fails_from: None, ..trace }),
            grounds,
        })
    }

    fn lowered_number(
        &self,
        (module, instance): (&str, Option<&str>),
        expression: &str,
        settings: &crate::settings::Settings,
        location: &Location,
    ) -> Result<(Lowered, Term)> {
        let (sources, started) = (self.sources(), Instant::now());
        let opened = lowering::open_module(&sources, instance, module, settings, &[]);
        let (mut open, _) = opened.map_err(|refusal| refusal.into_error(location.clone()))?;
        let read = open.expression(expression, Reach::State).map_err(|it| invalid(location, it.within(expression)))?;
        match read.value {
            Layout::Scalar(number) if open.terms().sort(number).is_numeric() => {
                let (lowered, numbers) = open.lowered(&[number]);
                Ok((lowering::with_places(&sources, lowered, started), numbers[0]))
            }
            _ => Err(invalid(location, format!("expected a number, but `{expression}` has the type `{}`", read.ty))),
        }
    }
}
