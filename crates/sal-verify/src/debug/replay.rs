//! Follows saved runs on a model, which may have been edited since, and says where each first departs.

use rustc_hash::FxHashMap;
use sal_ir::{Compound, Term};
use sal_sema::{Database, File};
use sal_step::{Ability, Demand, Expected, Followed, Obstacle, Run};
use serde::Serialize;

use super::remote::Interrupter;
use super::subject::Subject;
use crate::outline::Outline;
use crate::sources::Sources;
use crate::worker::Question;
use crate::{Diagnostic, Location, Request, RunFile, SavedCommand, SavedRun, SavedStep, Verifier};

const MOST_DIFFERENCES: usize = 8;

#[derive(Clone, Debug, Serialize)]
pub struct Replayed {
    pub name: String,
    /// Without the initial state. The step that closes a lasso counts.
    pub steps: usize,
    /// `None` if the model can take the whole run.
    pub departure: Option<Departure>,
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Departure {
    /// 0 is the initial state.
    pub step: usize,
    /// Otherwise it could not be decided whether the model can take that step.
    pub certain: bool,
    pub reason: String,
    /// The command of that step, or else the module.
    #[serde(flatten)]
    pub location: Location,
}

impl Departure {
    /// Such as `departs at step 3: ...`.
    pub fn describe(&self) -> String {
        let verb = if self.certain { "departs" } else { "is undecided" };
        let place = if self.step == 0 { "in the initial state".to_owned() } else { format!("at step {}", self.step) };
        format!("{verb} {place}: {}", self.reason)
    }
}

/// The file's instance holds unless the request gives one.
pub fn replay(
    (db, file, request): (&Database, File, &Request),
    runs: &RunFile,
    verifier: &Verifier,
) -> Result<Vec<Replayed>, Box<Diagnostic>> {
    let sources = Sources::new(db, file, request);
    let outline = Outline::new(&sources, &with_instance(request, runs));
    let module = (runs.module.as_str(), &outline.file.settings, false);
    let mut subject = Subject::new((&sources, &outline), module, verifier, &Interrupter::default())?;
    Ok(runs.runs.iter().map(|run| subject.replay(run).1).collect())
}

pub(super) fn with_instance(request: &Request, runs: &RunFile) -> crate::settings::Settings {
    let mut settings = request.settings.clone();
    if settings.instances.is_empty() {
        settings.instances.extend(runs.instance.clone());
    }
    settings
}

fn title(saved: &SavedCommand) -> String {
    let name = saved.label.clone().or(saved.guard.as_ref().map(|guard| format!("{guard} --> .."))).unwrap_or_default();
    let indices = if saved.indices.is_empty() { String::new() } else { format!(" ({})", saved.indices) };
    let module = if saved.module.is_empty() { String::new() } else { format!(" in `{}`", saved.module) };
    format!("`{name}{indices}`{module}")
}

impl Subject<'_> {
    /// With the run as far as the model takes it.
    pub(super) fn replay(&mut self, saved: &SavedRun) -> (Run, Replayed) {
        let system = &self.remote.system;
        let all = [&system.vars[..], &system.rigid].concat();
        // A value of a datatype may be given whole, or leaf by leaf.
        let leaves = all.iter().map(|&var| Compound::of_leaf(&self.terms, var));
        let vars = leaves.chain(system.entries(&all)).chain(self.sizes()).map(|entry| (entry.name.clone(), entry));
        let (vars, mut strangers): (FxHashMap<String, Compound>, _) = (vars.collect(), Vec::new());
        let sort_of = |name: &str| Some(self.terms.info(*vars.get(name)?.leaves.first()?).sort);
        let mut saved = saved.clone();
        for values in
            saved.steps.iter_mut().flat_map(|it| [&mut it.inputs, &mut it.values]).chain([&mut saved.constants])
        {
            *values = sal_step::join_cells(&self.terms, values, sort_of);
        }
        let (mut script, mut unreadable) = (Vec::new(), None);
        for (at, step) in saved.steps.iter().enumerate() {
            // A constant that the module does not read cannot bear on its runs.
            let constants = saved.constants.iter().filter(|(name, _)| at == 0 && vars.contains_key(name));
            let given: Vec<_> = constants.chain(&step.inputs).chain(&step.values).collect();
            for (name, _) in given.iter().filter(|(name, _)| !vars.contains_key(name)) {
                strangers.extend(strangers.iter().all(|(_, known)| *known != name).then_some((at, name)));
            }
            match self.demand(step, given.into_iter().filter_map(|(name, value)| Some((vars.get(name)?, value)))) {
                Ok(demand) => script.push(demand),
                Err(reason) => {
                    unreadable = Some(self.departure(at, true, reason, None));
                    break;
                }
            }
        }
        let closing = saved.loop_to.filter(|_| unreadable.is_none()).and_then(|to| script.get(to)).map(|again| {
            let spectators = system.spectators(Term::TRUE);
            let values = again.values.iter().filter(|it| !spectators.contains(&it.var)).cloned().collect();
            Demand { values, ..Demand::default() }
        });
        script.extend(closing);
        sal_step::loosen(&self.terms, &mut script);

        let Followed { run, obstacle } = self.remote.go(Run::default(), Question::Follow(script.clone()));
        let at = run.moments.len();
        let mut departure = match (obstacle, script.get(at)) {
            (Some(Obstacle::Impossible), Some(demand)) => Some(self.diagnose(&run, demand)),
            (Some(Obstacle::Unknown(why)), _) => Some(self.departure(at, false, why, script.get(at))),
            _ => unreadable,
        };
        if let Some((departure, to)) = departure.as_mut().zip(saved.loop_to).filter(|_| at == saved.steps.len()) {
            departure.reason = format!("on the way back to step {to}, {}", departure.reason);
        }
        let idle = saved.constants.iter().filter(|(name, _)| !vars.contains_key(name)).take(MOST_DIFFERENCES);
        let mut notes: Vec<String> = idle.map(|(name, _)| format!("the module reads no constant `{name}`")).collect();
        if let Some(&(first, _)) = strangers.first() {
            let names: Vec<String> =
                strangers.iter().map(|(_, name)| format!("`{name}`")).take(MOST_DIFFERENCES).collect();
            let lack = format!("the module has no variable {}", names.join(", "));
            match departure {
                Some(_) => notes.push(lack),
                None => departure = Some(self.departure(first, true, format!("{lack}; all else replays"), None)),
            }
        }
        let afresh = run.moments.iter().position(|moment| moment.starts_afresh);
        notes.extend(afresh.map(|at| format!("from step {at} on, flows were validated from a rounded state")));
        let steps = saved.steps.len() - usize::from(saved.loop_to.is_none());
        (run, Replayed { name: saved.name.clone(), steps, departure, notes })
    }

    fn demand<'a>(
        &self,
        step: &SavedStep,
        given: impl Iterator<Item = (&'a Compound, &'a String)>,
    ) -> Result<Demand, String> {
        let command = |saved: &SavedCommand| {
            // An index over a type of open size is no part of its command. The values of the step settle it.
            let closed = saved.indices.rmatch_indices(", ").map(|(at, _)| &saved.indices[..at]).chain([""]);
            let found = [&*saved.indices]
                .into_iter()
                .chain(closed.filter(|_| self.remote.system.family.is_some()))
                .map(|indices| self.commands.saved_as(&SavedCommand { indices: indices.to_owned(), ..saved.clone() }))
                .find(|found| !found.is_empty());
            found.ok_or_else(|| format!("there is no command {}", title(saved)))
        };
        let value = |(entry, text): (&Compound, &String)| {
            let values = sal_step::parse_entry(&self.terms, entry, text);
            let values = values.ok_or_else(|| format!("`{text}` is not a value of `{}`", entry.name))?;
            Ok(values.into_iter().map(|(var, value)| Expected::exactly(var, value)))
        };
        let duration =
            |text: &String| sal_settings::parse_rational(text).ok_or_else(|| format!("`{text}` is not a duration"));
        Ok(Demand {
            commands: step.commands.iter().map(command).collect::<Result<_, _>>()?,
            values: given.map(value).collect::<Result<Vec<_>, String>>()?.into_iter().flatten().collect(),
            duration: step.duration.as_ref().map(duration).transpose()?,
            is_approximate: step.approximate,
            ..Demand::default()
        })
    }

    fn departure(&self, step: usize, certain: bool, reason: String, demand: Option<&Demand>) -> Departure {
        let command = demand.and_then(|demand| self.commands.get(*demand.commands.first()?.first()?));
        Departure { step, certain, reason, location: command.map_or(&self.location, |it| &it.location).clone() }
    }

    /// Why no step after `run` meets `demand`. It gives up more and more of the demand, until one does.
    pub(super) fn diagnose(&mut self, run: &Run, demand: &Demand) -> Departure {
        let (at, tail) = (run.moments.len(), run.tail(run.moments.len()));
        let abilities = if at == 0 { None } else { self.remote.survey(tail.clone()).ok() };
        for alternatives in &demand.commands {
            let why = |it: &sal_ir::Fired| match &abilities.as_ref()?[it.base][it.command] {
                Ability::Disabled(why) => Some(format!("`{}` cannot fire: {why}", self.commands.get(*it)?.title())),
                _ => None,
            };
            if let Some(whys) = alternatives.iter().map(why).collect::<Option<Vec<String>>>() {
                let culprit = Demand { commands: vec![alternatives.clone()], ..Demand::default() };
                return self.departure(at, true, whys[..whys.len().min(MOST_DIFFERENCES)].join("; "), Some(&culprit));
            }
        }
        let system = &self.remote.system;
        let is_imposed = |it: &Expected| system.inputs.contains(&it.var) || system.rigid.contains(&it.var);
        let mut wishes = demand.values.clone();
        wishes.sort_by_key(|it| !is_imposed(it));
        let wishes = wishes.into_iter().map(|it| (it.var, it.value)).collect();
        let loose = Demand { values: Vec::new(), wishes, condition: Term::TRUE, ..demand.clone() };
        let timeless = Demand { duration: None, ..loose.clone() };
        for relaxed in [loose].into_iter().chain(demand.duration.as_ref().map(|_| timeless)) {
            let was_timed = relaxed.duration.is_some();
            let Followed { run, obstacle: None } =
                self.remote.go(tail.clone(), Question::Step { demand: relaxed, seed: 0 })
            else {
                continue;
            };
            let moment = &run.moments[run.moments.len() - 1];
            if let Some(duration) = demand.duration.as_ref().filter(|_| !was_timed) {
                let wanted = self.literal(&sal_ir::Value::Num(duration.clone()), demand.is_approximate);
                let reason = match self.duration(moment) {
                    Some(possible) => format!("the flow cannot last {wanted}; it can last {possible}"),
                    None => format!("no flow that lasts {wanted} is possible here"),
                };
                return self.departure(at, true, reason, Some(demand));
            }
            let differs = |it: &Expected| {
                let actual =
                    moment.values.get(&it.var).or(run.rigid.get(&it.var)).filter(|actual| !it.admits(actual))?;
                let (actual, wanted) =
                    (self.literal(actual, moment.is_rounded), self.literal(&it.value, !it.slack.is_zero()));
                Some(format!("`{}` is {actual}, not {wanted}", self.terms.info(it.var).name))
            };
            let differences: Vec<String> = demand.values.iter().filter_map(differs).take(MOST_DIFFERENCES).collect();
            let reason =
                if differences.is_empty() { "no such step meets the condition".into() } else { differences.join("; ") };
            return self.departure(at, true, reason, Some(demand));
        }
        let reason = match demand.commands.len() {
            _ if at == 0 => "the module has no initial state",
            0 => "the module is in a deadlock",
            1 => "the command has no such step",
            _ => "these commands cannot fire in one step",
        };
        self.departure(at, true, reason.into(), Some(demand))
    }
}
