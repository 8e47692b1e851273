//! Takes one step.

use sal_flow::mode::Mode;
use sal_flow::model::{Model, Path};
use sal_ir::{Control, HybridOptions, Replayer, System, Term, VarId};
use sal_solver::decide_closed;

use crate::query::Query;
use crate::run::{Demand, Moment, Obstacle, Run, Surface};
use crate::stops::{Stop, Trajectory};
use crate::{random, validation};

/// How many ways to move are tried while their flows cannot be validated.
const MOST_BRANCHES: usize = 32;

pub struct Stepper<'a> {
    pub(crate) model: Model<'a>,
    /// Holds of every step. It stands in for the differential equations.
    pub(crate) relations: Term,
    open: [Vec<VarId>; 2],
}

impl<'a> Stepper<'a> {
    /// `options` must assume nothing: see [`Stepper::reading`].
    pub fn new(system: &'a System, options: &'a HybridOptions) -> Result<Stepper<'a>, String> {
        let model = Model::new(system, options)?;
        Ok(Stepper { relations: model.initial_relations(options), open: random::open_variables(&model), model })
    }

    /// Those of `options` that say how the model is read.
    pub fn reading(options: &HybridOptions) -> HybridOptions {
        HybridOptions { min_dwell: None, opt: false, ..options.clone() }
    }

    /// Adds a moment to `run`. The same `seed` gives the same one.
    pub fn step(&self, run: &mut Run, demand: &Demand, seed: u64, control: &Control) -> Result<(), Obstacle> {
        let step = u32::from(!run.moments.is_empty());
        let mut query = Query::new(&self.model, run, control)?;
        query.add(step, demand)?;
        let inexact = demand.values.iter().filter(|it| !it.slack.is_zero()).map(|it| (it.var, &it.value));
        let wished = inexact.chain(demand.wishes.iter().map(|(var, value)| (*var, value)));
        let mut wishes = wished.map(|(var, value)| query.has(var, step, value)).collect::<Result<Vec<_>, _>>()?;
        wishes.extend(self.goes_on().filter(|_| step == 0 && demand.values.is_empty()));
        wishes.extend(random::wishes(&self.model, &self.open[step as usize], run, seed));
        let mut attempt = Attempt { stepper: self, run, demand, control, query, wishes, doubt: None };
        let longer = if step == 0 { attempt.start()? } else { attempt.go_on()? };
        run.rigid = longer.rigid;
        run.moments.extend(longer.moments);
        Ok(())
    }

    /// A random run of up to `steps` steps, for a system without flows.
    pub fn walk(&self, steps: usize, seed: u64, control: &Control) -> Result<sal_ir::Trace, Obstacle> {
        let mut run = Run::default();
        let mut seeds = fastrand::Rng::with_seed(seed);
        let stopped = (0..=steps).find_map(|_| self.step(&mut run, &Demand::default(), seeds.u64(..), control).err());
        if let Some(obstacle) = stopped.clone().filter(|_| run.moments.is_empty()) {
            return Err(obstacle);
        }
        let mut states: Vec<sal_ir::State> = Vec::new();
        for Moment { values, fired, choices, .. } in run.moments {
            states.last_mut().into_iter().for_each(|before| before.values.extend(choices.clone()));
            states.push(sal_ir::State { fired, ..sal_ir::State::new(values) });
        }
        let ends_in_deadlock = matches!(stopped, Some(Obstacle::Impossible));
        Ok(sal_ir::Trace { rigid: run.rigid, states, ends_in_deadlock, ..Default::default() })
    }

    /// That a state has a step, if that is cheap to ask. A walk should not start in a deadlock by chance.
    fn goes_on(&self) -> Option<Term> {
        let (model, terms) = (&self.model, self.model.terms);
        let step = terms.and([model.step, self.relations, terms.shift(model.state, 1)]);
        (!terms.is_nonlinear(step) && !terms.has_binder(step)).then_some(step)
    }

    /// The moments that `path` adds to `run`, if they are certainly real. `condition` is of its last step.
    pub(crate) fn accept(
        &self,
        run: &Run,
        mut path: Path,
        (condition, landing): (Term, Option<Surface>),
        control: &Control,
    ) -> Result<Run, Obstacle> {
        let (model, system) = (&self.model, self.model.system);
        let decide = |formula| decide_closed(model.terms, formula, control);
        let replayer = Replayer::new(system).deciding_with(&decide);
        let unsure = || Obstacle::unknown("the interpreter cannot confirm the step that the solver found");
        let known = usize::from(!run.moments.is_empty());
        for state in &mut path.states[known..] {
            replayer.complete_state(&path.rigid, state).map_err(|_| unsure())?;
        }
        let holds = |formula: Term, from: usize| {
            let states: Vec<_> = path.states[from..].iter().take(2).collect();
            replayer.evaluator(&path.rigid, &states).holds(formula) == Ok(true)
        };
        let starts = known == 1 || (holds(model.init, 0) && holds(system.rigid_formula(), 0));
        let moves = (0..path.steps()).all(|from| holds(model.step, from));
        if !starts || !moves || !holds(condition, path.steps().saturating_sub(1)) {
            return Err(unsure());
        }
        let mut moments: Vec<Moment> = (known..path.states.len()).map(|at| self.moment(&path, at)).collect();
        moments.last_mut().into_iter().for_each(|last| last.landing = landing.clone());
        let mut added = Run { rigid: path.rigid, moments };
        validation::confirm(model, &run.moments, &mut added, condition)?;
        Ok(added)
    }

    fn moment(&self, path: &Path, at: usize) -> Moment {
        let (model, system) = (&self.model, self.model.system);
        let only = |vars: &[VarId], at: usize| vars.iter().map(|var| (*var, path.states[at][var].clone())).collect();
        let values = only(&system.vars, at);
        let Some(before) = at.checked_sub(1) else { return Moment { values, ..Moment::default() } };
        Moment {
            values,
            fired: model.fired(&path.states[before]),
            choices: only(&system.choices(), before),
            duration: model.mode_of(&path.states[before]).map(|_| path.number(model.duration, before)),
            ..Moment::default()
        }
    }
}

struct Attempt<'q> {
    stepper: &'q Stepper<'q>,
    run: &'q Run,
    demand: &'q Demand,
    control: &'q Control,
    query: Query<'q>,
    wishes: Vec<Term>,
    /// Why a step may have been missed.
    doubt: Option<Obstacle>,
}

impl Attempt<'_> {
    fn start(&mut self) -> Result<Run, Obstacle> {
        if !self.query.decide(&[], &self.wishes)? {
            return Err(Obstacle::Impossible);
        }
        self.stepper.accept(self.run, self.query.path(0)?, (self.demand.condition, None), self.control)
    }

    fn go_on(&mut self) -> Result<Run, Obstacle> {
        let (model, terms) = (&self.stepper.model, self.stepper.model.terms);
        let (mut needs, mut flows) = (vec![self.stepper.relations], Vec::new());
        while self.query.decide(&needs, &self.wishes)? {
            let path = self.query.path(1)?;
            let found = match model.mode_of(&path.states[0]).map(|mode| &model.modes[mode]) {
                None => {
                    needs.push(terms.not(model.same_commands(&path)));
                    self.accept(path, None)
                }
                Some(mode) => {
                    needs.push(terms.not(model.selected(mode)));
                    let trajectory = Trajectory::new(model, mode, &path);
                    flows.push((mode, trajectory.instant()));
                    let found = self.flow(mode, trajectory.stops(self.demand))?;
                    if found.is_none() && self.demand.duration.is_none() && !mode.dynamics.is_uniform() {
                        self.doubt.get_or_insert(Obstacle::unknown("no duration was found that suits the flow"));
                    }
                    found
                }
            };
            if let Some(found) = found {
                return Ok(found);
            }
            if needs.len() > MOST_BRANCHES {
                self.doubt.get_or_insert(Obstacle::unknown("none of the steps that were tried could be validated"));
                break;
            }
        }
        // A flow that takes no time is a step too, but the last that anybody wants.
        for (mode, instant) in flows {
            if let Some(found) = self.flow(mode, vec![instant])? {
                return Ok(found);
            }
        }
        Err(self.doubt.take().unwrap_or(Obstacle::Impossible))
    }

    fn flow(&mut self, mode: &Mode, stops: Vec<Stop>) -> Result<Option<Run>, Obstacle> {
        let exact = if mode.dynamics.is_uniform() { self.stepper.relations } else { Term::TRUE };
        for Stop { formula, landing } in stops {
            if self.query.grant(&[self.stepper.model.selected(mode), exact, formula], &self.wishes)? {
                let path = self.query.path(1)?;
                if let found @ Some(_) = self.accept(path, landing) {
                    return Ok(found);
                }
            }
        }
        Ok(None)
    }

    fn accept(&mut self, path: Path, landing: Option<Surface>) -> Option<Run> {
        let accepted = self.stepper.accept(self.run, path, (self.demand.condition, landing), self.control);
        accepted.map_err(|doubt| self.doubt = Some(doubt)).ok()
    }
}
