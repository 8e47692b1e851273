//! A run, a place in it, and the ways to move.

use std::collections::BTreeSet;
use std::path::PathBuf;

use sal_ir::{Fired, Process, Value};
use sal_lower::Reach;
use sal_step::{Ability, Demand, Followed, Obstacle, Run};

use super::breakpoints::{Breakpoint, Trigger};
use super::subject::Subject;
use super::values::{Role, Shown};
use crate::worker::Question;
use crate::{Command, Location, RunFile};

/// How many new steps one [`Session::run_on`] takes at most.
const MOST_STEPS: usize = 1000;

/// An error is a sentence for the user, and leaves the session as it was.
pub struct Session<'db> {
    subject: Subject<'db>,
    /// It has an initial state.
    run: Run,
    position: usize,
    /// The run and the position that it began with.
    beginning: (Run, usize),
    seed: u64,
    breakpoints: Vec<Breakpoint>,
    next_breakpoint: usize,
    /// Every file that the module was read from.
    pub inputs: BTreeSet<PathBuf>,
}

/// What the user asks of a step, as text.
#[derive(Clone, Debug, Default)]
pub struct Choice {
    /// Each names a command that fires.
    pub commands: Vec<String>,
    pub duration: Option<String>,
    /// Over `x` and `x'`.
    pub condition: Option<String>,
}

/// Why a session stopped running.
#[derive(Clone, Debug)]
pub enum Halt {
    Breakpoints(Vec<Breakpoint>),
    /// At either end of the run.
    End,
    Limit(usize),
    Interrupted,
    /// It cannot go on, for this reason.
    Stuck(String),
}

/// One step of the run.
#[derive(Clone, Debug)]
pub struct Visit {
    pub commands: Vec<Command>,
    pub duration: Option<String>,
    /// Of its first command, or else of the module.
    pub location: Location,
}

/// A command in some state.
#[derive(Clone, Debug)]
pub struct Offer {
    /// It names the command in a [`Choice`].
    pub number: usize,
    pub command: Command,
    pub is_flow: bool,
    pub ability: Ability,
}

impl Visit {
    /// Such as `tank.fill for 3/2`.
    pub fn title(&self, step: usize) -> String {
        let titles: Vec<String> = self.commands.iter().map(Command::title).collect();
        let title = if step == 0 { "the initial state".to_owned() } else { titles.join(", ") };
        self.duration.as_ref().map_or(title.clone(), |duration| format!("{title} for {duration}"))
    }
}

impl<'db> Session<'db> {
    /// With an empty `run`, it starts in a random initial state.
    pub(super) fn new(subject: Subject<'db>, run: Run, position: usize, seed: u64) -> Result<Session<'db>, String> {
        let (beginning, breakpoints, inputs) = Default::default();
        let mut session = Session { subject, run, position, beginning, seed, breakpoints, next_breakpoint: 1, inputs };
        if session.run.moments.is_empty() {
            session.take(0, Demand::default())?;
        }
        session.position = position.min(session.last());
        session.beginning = (session.run.clone(), session.position);
        Ok(session)
    }

    pub fn module(&self) -> &str {
        &self.subject.text
    }

    pub fn position(&self) -> usize {
        self.position
    }

    /// The number of the run's last step.
    pub fn last(&self) -> usize {
        self.run.moments.len() - 1
    }

    pub fn go_to(&mut self, step: usize) -> Result<(), String> {
        if step > self.last() {
            return Err(format!("the run ends at step {}", self.last()));
        }
        self.position = step;
        Ok(())
    }

    /// Returns to the run that the session began with.
    pub fn restart(&mut self) {
        (self.run, self.position) = self.beginning.clone();
    }

    /// Along the run, or at its end by a random step.
    pub fn forward(&mut self) -> Result<(), String> {
        if self.position < self.last() { self.go_to(self.position + 1) } else { self.choose(&Choice::default()) }
    }

    /// Takes a step of the user's choice. The later steps are dropped, unless it is the one that came next.
    pub fn choose(&mut self, choice: &Choice) -> Result<(), String> {
        let commands =
            choice.commands.iter().map(|name| self.subject.commands.named(name)).collect::<Result<_, _>>()?;
        let mut demand =
            Demand { commands, duration: choice.duration.as_deref().map(duration).transpose()?, ..Demand::default() };
        if let Some(text) = &choice.condition {
            demand.condition = self.subject.condition(text, Reach::Step)?;
            let terms = &self.subject.terms;
            if !terms.has_next(demand.condition) && !terms.is_literal(demand.condition) {
                return Err(format!("`{}` does not speak of the next state; write its values as `x'`", text.trim()));
            }
        }
        self.take(self.position + 1, demand)
    }

    /// Takes the last step again, so that its state meets `condition` and is otherwise the same if it can be.
    pub fn amend(&mut self, condition: &str) -> Result<(), String> {
        let condition = self.subject.condition(condition, Reach::State)?;
        let (mut demand, moment) = (self.again(), &self.run.moments[self.position]);
        demand.condition = self.subject.terms.shift(condition, u32::from(self.position > 0));
        let timed =
            Demand { duration: moment.duration.clone(), is_approximate: moment.is_duration_rounded, ..demand.clone() };
        if timed.duration.is_some() && self.take(self.position, timed).is_ok() {
            return Ok(());
        }
        let start =
            if self.position == 0 { "no initial state is like that" } else { "the last step cannot lead there" };
        self.extend(self.position, Question::Step { demand, seed: self.seed }).map_err(|obstacle| match obstacle {
            Obstacle::Impossible => format!("{start}; only what the model leaves open can be set"),
            Obstacle::Unknown(why) => format!("cannot tell whether that is possible: {why}"),
        })
    }

    /// Takes the last flow again, for another time.
    pub fn amend_duration(&mut self, text: &str) -> Result<(), String> {
        if self.run.moments[self.position].duration.is_none() {
            return Err("the last step was not a flow".into());
        }
        self.take(self.position, Demand { duration: Some(duration(text)?), ..self.again() })
    }

    fn again(&self) -> Demand {
        let (moment, system) = (&self.run.moments[self.position], &self.subject.remote.system);
        let mut wishes: Vec<_> = moment.values.clone().into_iter().chain(self.run.rigid.clone()).collect();
        wishes.sort_by_key(|(var, _)| !system.inputs.contains(var));
        Demand { commands: moment.fired.iter().map(|&fired| vec![fired]).collect(), wishes, ..Demand::default() }
    }

    /// Searches for a run from here to a state that meets `condition`, and goes to its end.
    pub fn until(&mut self, text: &str) -> Result<(), String> {
        let condition = self.subject.condition(text, Reach::State)?;
        let here = self.position..self.position + 1;
        if self.subject.remote.evaluate(&self.run, here, &[condition])[0] == Some(Value::Bool(true)) {
            return Err(format!("`{}` holds already", text.trim()));
        }
        let state =
            if self.run.moments[self.position].is_rounded { "this state, as it is rounded," } else { "this state" };
        self.extend(self.position + 1, Question::Until(condition)).map_err(|obstacle| match obstacle {
            Obstacle::Impossible => format!("it is proved that no run from {state} reaches `{}`", text.trim()),
            Obstacle::Unknown(why) => format!("cannot tell whether `{}` can be reached: {why}", text.trim()),
        })
    }

    /// Makes the moment at `step` one that meets `demand`.
    fn take(&mut self, step: usize, mut demand: Demand) -> Result<(), String> {
        demand.stops = self.breakpoints.iter().filter_map(|it| it.stop(&self.subject)).collect();
        self.seed = self.seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        match self.extend(step, Question::Step { demand: demand.clone(), seed: self.seed }) {
            Ok(()) => Ok(()),
            Err(Obstacle::Impossible) => Err(self.subject.diagnose(&self.run.tail(step), &demand).reason),
            Err(Obstacle::Unknown(why)) => Err(format!("no step was found: {why}")),
        }
    }

    /// Puts what the worker adds after the first `length` moments, and goes to its end.
    fn extend(&mut self, length: usize, question: Question) -> Result<(), Obstacle> {
        let tail = self.run.tail(length);
        let known = tail.moments.len();
        let Followed { run: Run { rigid, mut moments }, obstacle } = self.subject.remote.go(tail, question);
        obstacle.map_or(Ok(()), Err)?;
        let added = moments.split_off(known);
        self.position = (length + added.len()).saturating_sub(1);
        if rigid != self.run.rigid || !self.run.moments[length..].starts_with(&added) {
            self.run.moments.truncate(length);
            self.run.moments.extend(added);
            self.run.rigid = rigid;
        }
        Ok(())
    }

    /// To a breakpoint or the end of the run. From there, by random steps.
    pub fn run_on(&mut self) -> Halt {
        let is_recorded = self.position < self.last();
        for _ in 0..if is_recorded { self.last() - self.position } else { MOST_STEPS } {
            let moved = self.forward();
            let hits = if moved.is_ok() { self.hits() } else { Vec::new() };
            match moved {
                _ if !hits.is_empty() => return Halt::Breakpoints(hits),
                _ if self.subject.remote.interrupter.is_set() => return Halt::Interrupted,
                Err(why) => return Halt::Stuck(why),
                Ok(()) => {}
            }
        }
        if is_recorded { Halt::End } else { Halt::Limit(MOST_STEPS) }
    }

    /// To a breakpoint or the initial state.
    pub fn run_back(&mut self) -> Halt {
        while self.position > 0 {
            self.position -= 1;
            let hits = self.hits();
            if !hits.is_empty() {
                return Halt::Breakpoints(hits);
            }
        }
        Halt::End
    }

    fn hits(&mut self) -> Vec<Breakpoint> {
        self.breakpoints.iter().filter(|it| it.is_hit(&mut self.subject, &self.run, self.position)).cloned().collect()
    }

    pub fn breakpoints(&self) -> &[Breakpoint] {
        &self.breakpoints
    }

    pub fn add_breakpoint(&mut self, trigger: &Trigger, only_if: Option<&str>) -> Result<Breakpoint, String> {
        let breakpoint = Breakpoint::new(&mut self.subject, self.next_breakpoint, trigger, only_if)?;
        self.next_breakpoint += 1;
        self.breakpoints.push(breakpoint.clone());
        Ok(breakpoint)
    }

    /// Returns whether there was one.
    pub fn remove_breakpoint(&mut self, id: usize) -> bool {
        self.breakpoints.extract_if(.., |breakpoint| breakpoint.id == id).count() > 0
    }

    pub fn visit(&self, step: usize) -> Visit {
        let (subject, moment) = (&self.subject, &self.run.moments[step]);
        let commands = subject.fired(moment);
        let location = commands.first().map_or(&subject.location, |command| &command.location).clone();
        Visit { commands, duration: subject.duration(moment), location }
    }

    /// The values at `step` that differ from those at `since`, or else all.
    pub fn changes(&self, step: usize, since: Option<usize>) -> Vec<(String, String)> {
        let (moment, before) = (&self.run.moments[step], since.map(|at| &self.run.moments[at].values));
        let mut entries = self.subject.entries(&self.subject.remote.system.vars);
        entries.retain(|it| before.is_none_or(|before| it.leaves.iter().any(|var| before[var] != moment.values[var])));
        self.subject.listed(&entries, &moment.values, moment.is_rounded)
    }

    /// What the user must know to judge a step.
    pub fn caveats(&self, step: usize) -> Vec<String> {
        let (system, moments) = (&self.subject.remote.system, &self.run.moments);
        let afresh =
            moments[step].starts_afresh.then(|| "this step was validated from the rounded state before it".to_owned());
        if system.undefined.is_empty() {
            return afresh.into_iter().collect();
        }
        let mut states: Vec<_> =
            moments[step.saturating_sub(1)..=step].iter().map(|it| sal_ir::State::new(it.values.clone())).collect();
        states[0].values.extend(moments[step].choices.clone());
        let trace = sal_ir::Trace { rigid: self.run.rigid.clone(), states, ..Default::default() };
        let undefined = system.undefined_in(&trace, None).into_iter().filter_map(|(at, var)| {
            let value = system.terms.show_value(trace.states[at].values.get(&var).or(trace.rigid.get(&var))?);
            Some(format!("{} has no value and is taken to be {value}", system.terms.info(var).name))
        });
        afresh.into_iter().chain(undefined.collect::<BTreeSet<_>>()).collect()
    }

    pub fn variables(&mut self, role: Role, step: usize) -> Vec<Shown> {
        self.subject.variables(role, &self.run, step)
    }

    /// The value of an expression, and its type.
    pub fn evaluate(&mut self, text: &str, step: usize) -> Result<(Shown, String), String> {
        self.subject.evaluate(text, &self.run, step)
    }

    /// Whether an expression can be evaluated at all.
    pub fn check(&mut self, text: &str) -> Result<(), String> {
        self.subject.expression(text, Reach::Step).map(drop)
    }

    /// Whether one step may take several of the written commands.
    pub fn is_synchronous(&self) -> bool {
        fn most(process: &Process) -> usize {
            match process {
                Process::Base(base) => usize::from(base.commands.iter().any(|command| command.origin.is_some())),
                Process::Sync(parts) => parts.iter().map(most).sum(),
                Process::Async { branches, .. } => branches.iter().map(|it| most(&it.process)).max().unwrap_or(0),
            }
        }
        most(&self.subject.remote.system.process) > 1
    }

    /// Each input as a trace lists it, its value at `step`, and all its values if they are few.
    pub fn input_values(&self, step: usize) -> Vec<(String, String, Vec<String>)> {
        let (subject, terms, moment) = (&self.subject, &self.subject.terms, &self.run.moments[step]);
        let entries = subject.entries(&subject.remote.system.inputs);
        let input = |(entry, (name, value)): (&sal_ir::Compound, (String, String))| {
            let var = entry.leaves[0];
            let indices = 0..terms.domain_size(var).filter(|&size| size <= 64 && entry.leaves.len() == 1).unwrap_or(0);
            (name, value, indices.map(|index| terms.show_value(&terms.domain_value(var, index))).collect())
        };
        entries.iter().zip(subject.listed(&entries, &moment.values, moment.is_rounded)).map(input).collect()
    }

    /// Every command, or those of one name, with whether it can fire in the state at `step`.
    pub fn offers(&mut self, name: Option<&str>, step: usize) -> Result<Vec<Offer>, String> {
        let wanted: Option<Vec<Fired>> = name.map(|name| self.subject.commands.named(name)).transpose()?;
        let abilities = self.subject.remote.survey(self.run.tail(step + 1)).map_err(|obstacle| match obstacle {
            Obstacle::Unknown(why) => format!("cannot tell which commands are enabled: {why}"),
            Obstacle::Impossible => "there is no state".to_owned(),
        })?;
        let bases = self.subject.remote.system.process.bases();
        let numbered = (1..).zip(&self.subject.commands.0);
        let numbered = numbered.filter(|(_, (fired, _))| wanted.as_ref().is_none_or(|wanted| wanted.contains(fired)));
        let offer = |(number, (fired, command)): (usize, &(Fired, Command))| Offer {
            number,
            command: command.clone(),
            is_flow: bases[fired.base].commands[fired.command].flow.is_some(),
            ability: abilities[fired.base][fired.command].clone(),
        };
        Ok(numbered.map(offer).collect())
    }

    pub fn command_titles(&self) -> Vec<String> {
        self.subject.commands.0.iter().map(|(_, command)| command.title()).collect()
    }

    /// The whole run, as a file in `folder` would hold it.
    pub fn saved(&self, folder: &std::path::Path) -> RunFile {
        let (subject, runs) = (&self.subject, vec![self.subject.saved(&self.run)]);
        let model = RunFile::path_from(folder, &subject.location.file);
        RunFile { model: Some(model), module: subject.text.clone(), instance: subject.instance.clone(), runs }
    }
}

fn duration(text: &str) -> Result<sal_ir::Rational, String> {
    let number = sal_settings::parse_rational(text.trim()).filter(|number| *number >= sal_ir::Rational::ZERO);
    number.ok_or_else(|| format!("expected a duration such as 0.5 or 1/3, found `{}`", text.trim()))
}
