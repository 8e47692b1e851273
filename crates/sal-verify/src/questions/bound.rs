//! The values of one parameter of a context for which an assertion holds.

use std::time::{Duration, Instant};

use sal_analyses::{Division, End, Interval, Truth, bears_on_start, divide, failing_values};
use sal_ir::{Claim, Constraint, ConstraintKind, Evaluator, Goal, Rational, Role, System, Term, Value};
use sal_lower::Variation;
use serde::Serialize;

use super::asker::{Asker, Grounds, Result, confirm_failure, holds, invalid, obstacle};
use crate::outline::{Assertion, Outline};
use crate::{AssertionResult, Location, Plan, Status, Trace};

/// So few integers are each checked as an instance of their own.
const FEW: usize = 16;
const MOST_BOUNDARIES: usize = 4;

#[derive(Clone, Debug, Serialize)]
pub struct Limit {
    pub value: String,
    pub included: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum StretchStatus {
    Holds,
    Fails,
    NotSettled,
}

#[derive(Clone, Debug, Serialize)]
pub struct Stretch {
    pub low: Option<Limit>,
    pub high: Option<Limit>,
    /// Such as `1/5 <= threshold < 13/20`, without what the type and the range say already.
    pub text: String,
    pub status: StretchStatus,
    pub detail: Option<String>,
}

/// The counterexample for a value at which the assertion starts to fail, or else for one close to that.
#[derive(Clone, Debug, Serialize)]
pub struct Boundary {
    pub value: String,
    pub trace: Trace,
}

#[derive(Clone, Debug, Serialize)]
pub struct Bound {
    #[serde(flatten)]
    pub location: Location,
    pub assertion: String,
    pub parameter: String,
    /// The other parameters.
    pub instance: Option<String>,
    /// The values that were considered, if they are not all that the type has.
    pub range: Option<String>,
    pub stretches: Vec<Stretch>,
    pub boundaries: Vec<Boundary>,
    pub settled: bool,
    #[serde(flatten)]
    pub grounds: Grounds,
}

impl Bound {
    /// The stretches that have `status`. Of many, those that are nearest to one that holds.
    fn when(&self, status: StretchStatus) -> Option<String> {
        const MOST_NAMED: usize = 4;
        let having = |status| (0..self.stretches.len()).filter(move |&at| self.stretches[at].status == status);
        let mut named: Vec<usize> = having(status).collect();
        named.sort_by_key(|at| having(StretchStatus::Holds).map(|holding| at.abs_diff(holding)).min());
        let more = named.len().checked_sub(MOST_NAMED + 1).map(|more| format!(" or in {} more places", more + 1));
        named.truncate(MOST_NAMED);
        named.sort_unstable();
        let texts: Vec<&str> = named.iter().map(|&at| &*self.stretches[at].text).collect();
        (!texts.is_empty()).then(|| texts.join(" or ") + &more.unwrap_or_default())
    }

    pub fn summary(&self) -> String {
        let when = |status: StretchStatus| self.when(status);
        let mut whys: Vec<&str> = self.stretches.iter().filter_map(|it| it.detail.as_deref()).collect();
        whys.sort_unstable();
        whys.dedup();
        let (name, why) =
            (&self.parameter, if whys.is_empty() { String::new() } else { format!(" ({})", whys.join("; ")) });
        let sentence = match [StretchStatus::Holds, StretchStatus::Fails, StretchStatus::NotSettled].map(when) {
            [None, None, None] => format!("`{name}` has no value to try"),
            [Some(_), None, None] => format!("holds for every value of {name}"),
            [None, Some(_), None] => format!("fails for every value of {name}"),
            [None, None, Some(_)] => format!("not settled for any value of {name}{why}"),
            [Some(holds), Some(_), None] => format!("holds exactly when {holds}"),
            [holds, fails, open] => {
                let is_scattered = self.stretches.iter().filter(|it| it.detail.is_some()).count() > 2;
                let (open, rest) = if is_scattered { (None, "; elsewhere not settled") } else { (open, "") };
                let parts = [("holds", holds), ("fails", fails), ("not settled", open)].into_iter();
                let parts: Vec<_> = parts.filter_map(|(verb, when)| Some(format!("{verb} when {}", when?))).collect();
                parts.join("; ") + rest + &why
            }
        };
        sentence + &self.range.as_ref().map(|range| format!(", given {range}")).unwrap_or_default()
    }
}

/// `interval` as a condition on `name`, which is known to lie within `all`.
fn condition(name: &str, interval: &Interval, all: &Interval) -> String {
    let sign = |end: &End| if end.is_included { "=" } else { "" };
    let (low, high) = (interval.low(), interval.high());
    match (low.clone().filter(|_| low != all.low()), high.clone().filter(|_| high != all.high())) {
        _ if let Some(value) = interval.only_value() => format!("{name} = {value}"),
        (None, None) => name.to_owned(),
        (Some(low), None) => format!("{name} >{} {}", sign(&low), low.value),
        (None, Some(high)) => format!("{name} <{} {}", sign(&high), high.value),
        (Some(low), Some(high)) => format!("{} <{} {name} <{} {}", low.value, sign(&low), sign(&high), high.value),
    }
}

/// One assertion, with all parameters but one given.
struct Search<'a> {
    asker: &'a Asker<'a>,
    assertion: &'a Assertion,
    parameter: &'a str,
    others: Option<String>,
    /// Its one constant is the parameter.
    typed: System,
    /// With the parameter as a constant. It has no job if the parameter is a size.
    open: Plan,
    deadline: Instant,
    grounds: Grounds,
}

fn instance(others: Option<&String>, parameter: &str, value: &Rational) -> String {
    others.into_iter().cloned().chain([format!("{parameter} = {value}")]).collect::<Vec<_>>().join(", ")
}

impl Search<'_> {
    /// Half of what is left, so that one hard interval leaves time for the others.
    fn time(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now()) / 2
    }

    fn check_value(&mut self, value: &Rational, time: Duration) -> Result<AssertionResult> {
        let actuals = instance(self.others.as_ref(), self.parameter, value);
        let plan = self.asker.plan(vec![self.assertion.name.clone()], Some(&actuals), Variation::AsWritten);
        self.asker.prover().decide(plan, time, &mut self.grounds)
    }

    fn ask_value(&mut self, value: Rational) -> Result<Truth> {
        let rigid = [(self.typed.parameters[0], Value::Num(value.clone()))].into();
        if Evaluator::new(&self.typed.terms, &rigid, &[]).holds(self.typed.rigid_formula()) == Ok(false) {
            return Ok(Truth::NoValues);
        }
        Ok(match self.check_value(&value, self.time())? {
            result if holds(&result) => Truth::Holds,
            result if result.status == Status::Refuted => Truth::Fails,
            result => Truth::Open(obstacle(&result)),
        })
    }

    fn ask(&mut self, asked: &Interval, is_one_by_one: bool) -> Result<(Interval, Truth)> {
        let lone = asked.only_value().or_else(|| Some(asked.low().filter(|_| is_one_by_one)?.value));
        if let Some(value) = lone {
            return Ok((Interval::point(value.clone(), asked.is_integer), self.ask_value(value)?));
        }
        self.ask_together(self.open.clone(), asked)
    }

    /// The first goal of `plan` is its target.
    fn ask_together(&mut self, mut plan: Plan, asked: &Interval) -> Result<(Interval, Truth)> {
        let Some(job) = plan.jobs.first() else {
            let why = "the model can be checked for only one value of it at a time";
            return Ok((asked.clone(), Truth::Open(why.to_owned())));
        };
        let problem = job.problem.clone();
        let (terms, var) = (&problem.system.terms, problem.system.parameters[0]);
        let holds_of_it = asked.contains(terms, terms.var(var));
        let within = Constraint { holds: holds_of_it, kind: ConstraintKind::Encoding, origin: None };
        plan.jobs[0].problem.system.axioms.push(within);
        let result = self.asker.prover().decide(plan, self.time(), &mut self.grounds)?;
        let claim = &problem.goals[0].claim;
        Ok(match result.run.as_ref().map(|run| failing_values(&problem.system, claim, run, var)) {
            Some(Some(failing)) => (failing, Truth::Fails),
            Some(None) => (asked.clone(), Truth::Open("it fails at an irrational value".to_owned())),
            None if holds(&result) => (asked.clone(), Truth::Holds),
            None => (asked.clone(), Truth::Open(obstacle(&result))),
        })
    }

    /// A proof for an interval says nothing of the values at which the module has no run. `FALSE` fails at the others.
    fn require_start(&mut self, division: &mut Division, domain: &Interval) -> Result<()> {
        let mut plan = self.open.clone();
        let Some(problem) = plan.jobs.first_mut().map(|job| &mut job.problem) else { return Ok(()) };
        let has_proof = division.stretches.iter().any(|it| it.1 == Truth::Holds);
        if has_proof && bears_on_start(&problem.system, problem.system.parameters[0]) {
            problem.goals[0] = Goal::new(&self.assertion.name, Claim::Formula(Term::FALSE), Role::Target);
            self.deadline = self.deadline.max(Instant::now() + self.assertion.layer.settings.options().timeout / 4);
            let starts = divide(domain.clone(), |asked| -> Result<_> {
                let (known, truth) = self.ask_together(plan.clone(), asked)?;
                let no_start = || Truth::Open("the module has no initial state".to_owned());
                Ok((known, if truth == Truth::Holds { no_start() } else { truth }))
            })?;
            division.require_start(&starts);
        }
        Ok(())
    }

    /// The failing values next to those that hold, or else some failing value.
    fn boundaries(&mut self, stretches: &[(Interval, Truth)], time: Duration) -> Result<Vec<Boundary>> {
        let near = |failing: &Interval, is_low: bool| {
            let end = if is_low { failing.low() } else { failing.high() }?;
            let scale = if end.value.is_zero() { Rational::ONE } else { (-&end.value).max(end.value.clone()) };
            let step = failing.width().map_or(scale.clone(), |width| width.min(scale)) / Rational::from(100);
            Some(if end.is_included { end.value } else { end.value + if is_low { step } else { -step } })
        };
        let failing = || stretches.iter().enumerate().filter(|(_, it)| it.1 == Truth::Fails);
        let first_holding = stretches.iter().position(|it| it.1 == Truth::Holds);
        let is_kind = |at: Option<usize>| at.and_then(|at| stretches.get(at)).is_some_and(|it| it.1 == Truth::Holds);
        let sides = failing().flat_map(|(at, (it, _))| [(at.checked_sub(1), it, true), (Some(at + 1), it, false)]);
        let mut values: Vec<Rational> = sides.filter(|it| is_kind(it.0)).filter_map(|it| near(it.1, it.2)).collect();
        if values.is_empty() {
            let nearest = failing().min_by_key(|(at, _)| at.abs_diff(first_holding.unwrap_or(0)));
            values.extend(nearest.map(|(_, (it, _))| near(it, true).or_else(|| near(it, false)).unwrap_or_default()));
        }
        values.dedup();
        let mut boundaries = Vec::new();
        for value in values.into_iter().take(MOST_BOUNDARIES) {
            let result = self.check_value(&value, time)?;
            confirm_failure(&result)?;
            let trace = result.trace.filter(|_| result.status == Status::Refuted);
            boundaries.extend(trace.map(|trace| Boundary { value: value.to_string(), trace }));
        }
        Ok(boundaries)
    }

    fn run(mut self, range: &[Option<Rational>; 2]) -> Result<Bound> {
        let all = Interval::around_type(&self.typed, self.typed.parameters[0]);
        let domain = all.meet(&Interval::between(range[0].clone(), range[1].clone(), all.is_integer));
        if domain.is_empty() {
            return Err(invalid(&self.assertion.location, format!("`{}` has no value in that range", self.parameter)));
        }
        let is_few = domain.is_integer && domain.width().is_some_and(|width| width < Rational::from(FEW));
        let time = self.time();
        let mut division = divide(domain.clone(), |asked| self.ask(asked, is_few))?;
        if !is_few {
            self.require_start(&mut division, &domain)?;
        }
        let mut stretches = division.stretches;
        stretches.retain(|(_, truth)| *truth != Truth::NoValues);
        let boundaries = self.boundaries(&stretches, time)?;
        let limit = |end: End| Limit { value: end.value.to_string(), included: end.is_included };
        let stretch = |(interval, truth): (Interval, Truth)| {
            let (status, detail) = match truth {
                Truth::Open(why) => (StretchStatus::NotSettled, Some(why)),
                Truth::Fails => (StretchStatus::Fails, None),
                Truth::Holds | Truth::NoValues => (StretchStatus::Holds, None),
            };
            let text = condition(self.parameter, &interval, &domain);
            Stretch { low: interval.low().map(limit), high: interval.high().map(limit), text, status, detail }
        };
        let stretches: Vec<Stretch> = stretches.into_iter().map(stretch).collect();
        Ok(Bound {
            location: self.assertion.location.clone(),
            assertion: self.assertion.name.clone(),
            parameter: self.parameter.to_owned(),
            instance: self.others,
            range: (domain != all).then(|| condition(self.parameter, &domain, &all)),
            settled: stretches.iter().all(|stretch| stretch.status != StretchStatus::NotSettled),
            stretches,
            boundaries,
            grounds: self.grounds,
        })
    }
}

impl Asker<'_> {
    /// `range` has the least and the greatest value to consider.
    pub fn bound(&self, parameter: &str, range: &[Option<Rational>; 2]) -> Result<Vec<Bound>> {
        let outline = self.outline();
        let position = self.db.parameter_position(self.file, parameter).map_err(|why| invalid(&outline.header, why))?;
        if !self.db.parameter_is_number(self.file, position) {
            return Err(invalid(&outline.header, format!("the parameter `{parameter}` is not a number")));
        }
        let mut bounds = Vec::new();
        for assertion in self.chosen(&outline)? {
            let others = self.other_actuals(&outline, assertion, position)?;
            let actuals = instance(others.as_ref(), parameter, &Rational::ONE);
            self.db.instance(self.file, &actuals).map_err(|fault| self.sources().diagnostic(fault))?;
            let typed = sal_lower::parameter_type(self.db, self.file, &actuals, position)
                .map_err(|it| crate::lowering::convert(&self.sources(), &it).into_error(outline.header.clone()))?;
            let mut open = self.plan(vec![assertion.name.clone()], Some(&actuals), Variation::OpenParameter(position));
            open.jobs.iter_mut().for_each(|job| job.general.clear());
            let deadline = Instant::now() + assertion.layer.settings.options().timeout;
            let grounds = Grounds::default();
            bounds
                .push(Search { asker: self, assertion, parameter, others, typed, open, deadline, grounds }.run(range)?);
        }
        Ok(bounds)
    }

    /// By name: those of the request, and for the rest those of the file's first instance.
    fn other_actuals(&self, outline: &Outline, assertion: &Assertion, open: usize) -> Result<Option<String>> {
        let of_file = Outline::new(&self.sources(), &Default::default());
        let own = of_file.assertions.iter().find(|it| it.declaration == assertion.declaration);
        let layers = [Some(&self.request.settings), own.map(|it| &it.layer.settings)].into_iter().flatten();
        let given = layers.filter_map(|it| it.instances.first()).map(|it| self.db.given_actuals(self.file, it));
        let given = given.collect::<std::result::Result<Vec<_>, _>>().map_err(|why| invalid(&outline.header, why))?;
        let others = self.db.parameter_names(self.file).into_iter().enumerate().filter(|(at, _)| *at != open);
        let named = others.map(|(at, name)| match given.iter().find_map(|actuals| actuals[at]) {
            Some(value) => Ok(format!("{name} = {value}")),
            None => Err(invalid(&outline.header, format!("`{name}` needs a value, as in `--instance '{name} = 1'`"))),
        });
        Ok(Some(named.collect::<Result<Vec<_>>>()?.join(", ")).filter(|others| !others.is_empty()))
    }
}
