//! The minimal sets of faults that break each assertion.

use std::sync::Mutex;
use std::time::Instant;

use sal_analyses::{Breakage, Candidates, Switches, cut_sets};
use sal_ir::{Sort, System, VarId};
use sal_lower::Variation;
use serde::Serialize;

use super::asker::{Asker, Grounds, Prover, Result, holds, invalid, obstacle};
use crate::settings::suggest;
use crate::{Location, Plan, Status, Trace};

#[derive(Clone, Debug, Serialize)]
pub struct CutSet {
    pub faults: Vec<String>,
    pub trace: Trace,
}

/// The answer for one assertion in one instance.
#[derive(Clone, Debug, Default, Serialize)]
pub struct CutSets {
    #[serde(flatten)]
    pub location: Location,
    pub assertion: String,
    pub instance: Option<String>,
    pub faults: Vec<String>,
    pub cut_sets: Vec<CutSet>,
    /// There is no other minimal set with this many faults or fewer.
    pub complete_to: Option<usize>,
    /// Whether there are larger minimal sets than that, if it is known.
    pub has_more: Option<bool>,
    /// It is complete up to the order that was asked for.
    pub settled: bool,
    pub detail: Option<String>,
    #[serde(flatten)]
    pub grounds: Grounds,
}

impl CutSet {
    pub fn name(&self) -> String {
        format!("{{{}}}", self.faults.join(", "))
    }
}

impl CutSets {
    pub fn summary(&self) -> String {
        let (found, other) = match &self.cut_sets[..] {
            [only] if only.faults.is_empty() => return "it fails with no fault at all".to_owned(),
            [] => ("no cut set".to_owned(), ""),
            [_] => ("1 minimal cut set".to_owned(), ", and no other"),
            sets => (format!("{} minimal cut sets", sets.len()), ", and no other"),
        };
        let why = self.detail.as_ref().map(|why| format!(" ({why})")).unwrap_or_default();
        match (self.complete_to, self.has_more) {
            (_, Some(false)) => format!("{found}{other} of any order"),
            (Some(order), Some(true)) => format!("{found}{other} up to order {order}; there are larger ones"),
            (Some(order), None) => format!("{found}{other} up to order {order}; larger ones are not settled{why}"),
            (None, _) => format!("it is not settled whether it holds with no fault{why}"),
        }
    }
}

/// The variables and constants that `name` stands for: itself, or its elements and fields.
fn leaves(system: &System, name: &str) -> Vec<VarId> {
    let (plain, labels) = (name.replace(' ', ""), &system.spelling.labels);
    let is_meant = |own: &String| {
        own.replace(' ', "").strip_prefix(&plain).is_some_and(|rest| rest.is_empty() || rest.starts_with(['[', '.']))
    };
    let is_named = |var: &VarId| {
        is_meant(&system.terms.info(*var).name) || labels.iter().any(|(own, label)| own == var && is_meant(label))
    };
    system.vars.iter().chain(&system.rigid).copied().filter(is_named).collect()
}

struct Search {
    plan: Plan,
    faults: Vec<VarId>,
    answer: CutSets,
}

impl Search {
    fn run(&mut self, prover: Prover, order: Option<usize>) -> Result<()> {
        let Search { plan, faults, answer } = self;
        let Some(job) = plan.jobs.first_mut() else {
            answer.detail = Some(obstacle(&plan.results[0]));
            return Ok(());
        };
        job.general.clear();
        let (deadline, system) = (Instant::now() + job.options.timeout, &mut job.problem.system);
        let are_free = faults.iter().all(|fault| system.inputs.contains(fault) || system.rigid.contains(fault));
        let (switches, terms) = (Switches::add(system, faults), system.terms.clone());
        let is_switch = |name: &String| switches.0.iter().any(|&switch| terms.info(switch).name == *name);
        let ask = |candidates: &Candidates| -> Result<Breakage<Trace>> {
            let mut plan = plan.clone();
            switches.restrict(&mut plan.jobs[0].problem.system, candidates);
            let share = if candidates.order.is_some() { 1 } else { 3 };
            let time = deadline.saturating_duration_since(Instant::now()) / share;
            let result = prover.decide(plan, time, &mut answer.grounds)?;
            Ok(match (result.status, result.trace.clone(), &result.run) {
                (Status::Refuted, Some(trace), _) if trace.ends_in_deadlock && !are_free => {
                    Breakage::Undecided("a run stops, perhaps only because its next step would be a fault".to_owned())
                }
                (Status::Refuted, Some(mut trace), Some(run)) => {
                    let is_on = |&fault: &usize| run.rigid.get(&switches.0[fault]) == Some(&sal_ir::Value::Bool(true));
                    trace.constants.retain(|(name, _)| !is_switch(name));
                    trace.relevant.retain(|name| !is_switch(name));
                    Breakage::By((0..faults.len()).filter(is_on).collect(), trace)
                }
                _ if holds(&result) => Breakage::None,
                _ => Breakage::Undecided(obstacle(&result)),
            })
        };
        let found = cut_sets(faults.len(), order, ask)?;
        let named = |(set, trace): (Vec<usize>, Trace)| CutSet {
            faults: set.into_iter().map(|fault| answer.faults[fault].clone()).collect(),
            trace,
        };
        answer.cut_sets = found.sets.into_iter().map(named).collect();
        (answer.complete_to, answer.has_more) = (found.complete_to, found.has_more);
        (answer.settled, answer.detail) = (found.obstacle.is_none(), found.obstacle);
        Ok(())
    }
}

impl Asker<'_> {
    /// The faults are those of the settings. An assertion whose module has none of them gets no answer.
    pub fn cut_sets(&self, order: Option<usize>) -> Result<Vec<CutSets>> {
        let mut searches = self.searches()?;
        let (prover, threads) = (self.prover(), self.request.settings.options().jobs.min(searches.len()));
        let waiting = Mutex::new(searches.iter_mut());
        let next = || waiting.lock().expect("nothing panics while it is held").next();
        let work = || std::iter::from_fn(next).try_for_each(|search| search.run(prover, order));
        std::thread::scope(|scope| {
            let spawn = |_| crate::worker::message_thread().spawn_scoped(scope, work).ok();
            let helpers: Vec<_> = (1..threads).filter_map(spawn).collect();
            let own = work();
            helpers.into_iter().try_for_each(|it| it.join().unwrap_or_else(|it| std::panic::resume_unwind(it))).and(own)
        })?;
        Ok(searches.into_iter().map(|search| search.answer).collect())
    }

    fn searches(&self) -> Result<Vec<Search>> {
        let (outline, mut searches) = (self.outline(), Vec::new());
        self.check_instances(&outline)?;
        let (mut wanted, mut found, mut variables) = (Vec::new(), Vec::new(), Vec::new());
        for assertion in self.chosen(&outline)? {
            let (names, location) = (&assertion.layer.settings.faults, &assertion.location);
            wanted.extend(names);
            for instance in outline.instances(&assertion.layer.settings).into_iter().filter(|_| !names.is_empty()) {
                if outline.is_parametric && instance.is_none() {
                    return Err(invalid(location, "cut sets are those of one instance: give it with `--instance`"));
                }
                let plan = self.plan(vec![assertion.name.clone()], instance, Variation::AsWritten);
                let (assertion, instance) = (assertion.name.clone(), instance.map(str::to_owned));
                let mut answer = CutSets { location: location.clone(), assertion, instance, ..CutSets::default() };
                let mut faults = Vec::new();
                if let Some(system) = plan.jobs.first().map(|job| &job.problem.system) {
                    let info = |var: VarId| system.terms.info(var);
                    variables.extend(system.vars.iter().map(|&var| info(var).name.clone()));
                    for (name, leaf) in names.iter().flat_map(|it| leaves(system, it).into_iter().map(move |v| (it, v)))
                    {
                        if info(leaf).sort != Sort::BOOL {
                            return Err(invalid(location, format!("the fault `{}` is not a BOOLEAN", info(leaf).name)));
                        }
                        found.push(name);
                        faults.extend((!faults.contains(&leaf)).then_some(leaf));
                    }
                    answer.faults = faults.iter().map(|&fault| info(fault).name.clone()).collect();
                } else {
                    found.extend(names);
                }
                if !faults.is_empty() || plan.jobs.is_empty() {
                    searches.push(Search { plan, faults, answer });
                }
            }
        }
        let (message, help) = match wanted.iter().find(|name| !found.contains(name)) {
            None if !wanted.is_empty() => return Ok(searches),
            None => {
                let help = "give `--fault NAME`, or write `% salcheck: fault NAME, NAME` above the context";
                ("no faults are named".to_owned(), Some(help.to_owned()))
            }
            Some(name) => (
                format!("no module in question has a variable or a constant `{name}`"),
                suggest(name, variables.iter().map(String::as_str)),
            ),
        };
        Err(Box::new(crate::Diagnostic { help, ..*invalid(&outline.header, message) }))
    }
}
