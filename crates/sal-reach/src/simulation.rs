//! Runs an automaton in floating point, and measures how near the run comes to a violation.

use sal_flow::logic::atoms;
use sal_flow::plant::Plant;
use sal_ir::{Course, Lasts, Leg, Rational};
use sal_math::number::short;
use sal_pipe::Interval;
use sal_pipe::automaton::{Automaton, Flow, Move};
use sal_pipe::program::{Node, Truth};
use sal_pipe::taylor::series;

use crate::choices::all_along;

const ORDER: usize = 9;
const LOOKS_IN_A_STEP: usize = 6;

/// The choices of a run. Values are fractions of their ranges.
#[derive(Clone)]
pub struct Trial {
    pub start: usize,
    pub values: Vec<f64>,
    /// The inputs in each of some equal parts of the horizon.
    pub signal: Vec<Vec<f64>>,
    pub horizon: f64,
    /// It jumps as soon as it may, and not only when it must.
    pub is_eager: bool,
    /// Decides among the jumps.
    pub seed: u64,
}

/// A step, how long it has lasted, the level at which it has just arrived, and the part of the signal after it.
#[derive(Clone, Copy)]
struct Stage {
    step: usize,
    duration: f64,
    level: Option<usize>,
    part: usize,
}

pub struct Outcome {
    /// Below zero if the claim fails.
    pub robustness: f64,
    /// The same, of the last state alone.
    pub at_end: f64,
    pub leaves_domain: bool,
    pub time: f64,
    stages: Vec<Stage>,
}

/// A value that a guard or the claim compares a variable with.
struct Level {
    variable: usize,
    value: f64,
    exact: Rational,
}

pub struct Simulator<'a> {
    plant: &'a Plant<'a>,
    automaton: &'a Automaton,
    levels: Vec<Level>,
    is_clock: Vec<bool>,
}

struct Run<'a> {
    simulator: &'a Simulator<'a>,
    trial: &'a Trial,
    /// It ends once the robustness is below this.
    enough: f64,
    steps_left: usize,
    location: usize,
    /// With the inputs.
    state: Vec<f64>,
    part: usize,
    random: fastrand::Rng,
    outcome: Outcome,
}

fn along(ranges: &[Interval], fractions: &[f64]) -> Vec<f64> {
    ranges.iter().zip(fractions).map(|(range, fraction)| range.low + range.width() * fraction).collect()
}

impl Outcome {
    /// Just before the end, where a run that leaves a domain is still inside.
    pub fn shortened(mut self) -> Outcome {
        self.stages.last_mut().into_iter().for_each(|last| last.duration *= 1.0 - 1e-4);
        self
    }
}

impl<'a> Simulator<'a> {
    pub fn new(plant: &'a Plant<'a>, automaton: &'a Automaton, invariant: sal_ir::Term) -> Simulator<'a> {
        let (terms, steps) = (plant.terms, || plant.places.iter().flat_map(|place| &place.steps));
        let rates = || steps().flat_map(|step| &step.rates);
        let is_clock = |var: &sal_ir::VarId| {
            rates().any(|it| it.0 == *var) && rates().all(|it| it.0 != *var || terms.is_literal(it.1))
        };
        let is_clock: Vec<bool> = plant.reals.iter().map(is_clock).collect();
        let claims = (0..plant.places.len()).map(|place| plant.at(place, invariant));
        let mut levels: Vec<Level> = Vec::new();
        for (atoms, is_claim) in [(atoms(terms, steps().map(|it| it.guard)), false), (atoms(terms, claims), true)] {
            for atom in atoms.into_iter().filter(|atom| atom.form.parts.len() == 1) {
                let Some((&part, factor)) = atom.form.parts.first_key_value() else { continue };
                let Some(variable) = terms.as_var(part).and_then(|it| plant.column(it.0)) else { continue };
                let exact = -&atom.form.constant / factor;
                let is_new = levels.iter().all(|it| it.variable != variable || it.exact != exact);
                if is_new && variable < plant.size && (!is_claim || is_clock[variable]) {
                    levels.push(Level { variable, value: Interval::of(&exact).middle(), exact });
                }
            }
        }
        Simulator { plant, automaton, levels, is_clock }
    }

    pub fn run(&self, trial: &Trial, most_steps: usize, enough: f64) -> Outcome {
        let start = &self.automaton.starts[trial.start];
        let inputs = along(&self.automaton.inputs, &trial.signal[0]);
        let outcome = Outcome {
            robustness: f64::INFINITY,
            at_end: f64::INFINITY,
            leaves_domain: false,
            time: 0.0,
            stages: Vec::new(),
        };
        let Some(state) = start.values.results(&[along(&start.ranges, &trial.values), inputs.clone()].concat()) else {
            return outcome;
        };
        let (state, random) = ([state, inputs].concat(), fastrand::Rng::with_seed(trial.seed));
        let (steps_left, location) = (most_steps, start.location);
        let mut run = Run { simulator: self, trial, enough, steps_left, location, state, part: 0, random, outcome };
        while run.observe().and_then(|()| run.step()).is_some() {}
        run.outcome
    }

    /// The last duration gets so many digits, unless the flow ends at a level.
    pub fn course(&self, trial: &Trial, outcome: &Outcome, digits: i32) -> Course {
        let (plant, count) = (self.plant, outcome.stages.len());
        let leg = |(at, stage): (usize, &Stage)| {
            let lasts = match (stage.level.map(|it| &self.levels[it]), &plant.options.timed) {
                (_, Some(period)) => Lasts::For(period.clone()),
                (Some(it), _) => Lasts::Until { variable: it.variable, value: it.exact.clone(), about: stage.duration },
                (None, _) => Lasts::For(short(stage.duration, if at + 1 == count { digits } else { 10 })),
            };
            Leg { step: stage.step, lasts, inputs: all_along(&plant.inputs, &trial.signal[stage.part]) }
        };
        let values =
            [all_along(&plant.starts[trial.start].spans, &trial.values), all_along(&plant.inputs, &trial.signal[0])];
        let legs = outcome.stages.iter().enumerate().map(leg).collect();
        Course { start: trial.start, values: values.concat(), legs, leaves_domain: outcome.leaves_domain }
    }

    /// What a clock says is either so or not, since no choice of values changes it.
    fn robustness(&self, location: usize, state: &[f64]) -> Option<f64> {
        let safe = &self.automaton.locations[location].safe;
        let (values, mut margins) = (safe.values(state), Vec::<f64>::with_capacity(safe.nodes.len()));
        let is_clock = |node: usize| matches!(safe.nodes[node], Node::Variable(it) if self.is_clock[it]);
        for (node, value) in safe.nodes.iter().zip(&values) {
            let sign = if Truth::of(value) == Truth::Holds { 1.0 } else { -1.0 };
            margins.push(match node {
                Node::All(parts) => parts.iter().map(|&it| margins[it]).fold(f64::INFINITY, f64::min),
                Node::Any(parts) => parts.iter().map(|&it| margins[it]).fold(f64::NEG_INFINITY, f64::max),
                &Node::AtMost(form) | &Node::Below(form) => match &safe.nodes[form] {
                    Node::Sum(parts, _) if parts.iter().all(|it| is_clock(it.1)) => sign * 1e100,
                    _ => sign * values[form].map_or(0.0, f64::abs).max(1e-300),
                },
                _ => sign * 1e100,
            });
        }
        values[safe.outputs[0]].map(|_| margins[safe.outputs[0]])
    }
}

/// Each step returns `None` when the run is over.
impl<'a> Run<'a> {
    fn moves(&self) -> &'a [Move] {
        &self.simulator.automaton.locations[self.location].moves
    }

    fn observe(&mut self) -> Option<()> {
        let robustness = self.simulator.robustness(self.location, &self.state);
        self.outcome.leaves_domain = robustness.is_none() && self.state.iter().all(|it| it.abs() < 1e100);
        self.outcome.at_end = robustness?;
        self.outcome.robustness = self.outcome.robustness.min(self.outcome.at_end);
        (self.outcome.robustness >= self.enough).then_some(())
    }

    fn spend(&mut self) -> Option<()> {
        self.steps_left = self.steps_left.checked_sub(1)?;
        (self.outcome.time < self.trial.horizon * (1.0 - 1e-12)).then_some(())
    }

    /// When the current part of the signal ends.
    fn next_switch(&self) -> f64 {
        self.trial.horizon * (self.part + 1) as f64 / self.trial.signal.len() as f64
    }

    fn inputs_now(&mut self) -> Vec<f64> {
        while self.part + 1 < self.trial.signal.len() && self.outcome.time >= self.next_switch() * (1.0 - 1e-12) {
            self.part += 1;
        }
        along(&self.simulator.automaton.inputs, &self.trial.signal[self.part])
    }

    fn step(&mut self) -> Option<()> {
        self.spend()?;
        let flow = self.moves().iter().enumerate().find_map(|(at, it)| Some((at, it.flow.as_ref()?)));
        match flow.filter(|_| self.simulator.automaton.period.is_none()) {
            Some((at, flow)) => {
                let has_flown = self.outcome.stages.last().is_some_and(|it| it.step == at && it.duration > 0.0);
                if self.trial.is_eager && has_flown && self.jump().is_some() || self.fly(at, flow)? {
                    return Some(());
                }
                self.jump()
            }
            None => self.jump(),
        }
    }

    /// Takes a jump or a timed flow.
    fn jump(&mut self) -> Option<()> {
        let (moves, period, size) = (self.moves(), self.simulator.automaton.period, self.simulator.automaton.size);
        let first = self.random.usize(..moves.len().max(1));
        for at in (0..moves.len()).map(|it| (it + first) % moves.len()) {
            let (end, duration) = match (&moves[at].flow, period) {
                (None, _) => (Some(self.state.clone()), 0.0),
                (Some(flow), Some(period)) => (self.after(flow, period.middle()), period.middle()),
                (Some(_), None) => continue,
            };
            let (Some(end), before) = (end, (self.outcome.time, self.part)) else { continue };
            self.outcome.time += duration;
            let inputs = self.inputs_now();
            let both = [&self.state[..], &end[..size], &inputs].concat();
            let next = moves[at].updates.as_ref().map_or(Some(end[..size].to_vec()), |it| it.results(&both));
            if let Some(next) = next.filter(|_| moves[at].guard.truth(&both) == Truth::Holds) {
                (self.state, self.location) = ([next, inputs].concat(), moves[at].target);
                self.outcome.stages.push(Stage { step: at, duration: 0.0, level: None, part: self.part });
                return Some(());
            }
            (self.outcome.time, self.part) = before;
        }
        None
    }

    fn after(&self, flow: &Flow, mut left: f64) -> Option<Vec<f64>> {
        let mut state = self.state.clone();
        for _ in 0..10_000 {
            (flow.invariant.truth(&state) == Truth::Holds).then_some(())?;
            if left <= 0.0 {
                return Some(state);
            }
            let curve = Curve::new(flow, &state)?;
            (state, left) = (curve.at(curve.reach.min(left)), left - curve.reach);
        }
        None
    }

    /// One step of a free flow, up to the first level that it meets. Returns whether any time passed.
    fn fly(&mut self, step: usize, flow: &Flow) -> Option<bool> {
        let (levels, size) = (&self.simulator.levels, self.simulator.automaton.size);
        if flow.invariant.truth(&self.state) != Truth::Holds {
            return Some(false);
        }
        let Some(curve) = Curve::new(flow, &self.state).filter(|it| it.reach > 1e-7 * self.outcome.time) else {
            self.outcome.leaves_domain = true;
            return None;
        };
        let length = curve.reach.min(self.next_switch() - self.outcome.time).min(1e9);
        let mut done = 0.0;
        for look in 1..=LOOKS_IN_A_STEP {
            let mut time = length * look as f64 / LOOKS_IN_A_STEP as f64;
            let side =
                |it: &Level, state: &[f64]| (state[it.variable] - it.value) * (self.state[it.variable] - it.value);
            let has_met = |it: &Level, state: &[f64]| self.state[it.variable] != it.value && side(it, state) <= 0.0;
            let is_past = |state: &[f64]| levels.iter().any(|it| has_met(it, state));
            let mut state = curve.at(time);
            if is_past(&state) {
                let mut before = done;
                for _ in 0..50 {
                    let middle = (before + time) / 2.0;
                    *(if is_past(&curve.at(middle)) { &mut time } else { &mut before }) = middle;
                }
                state = curve.at(time);
            }
            let is_near = |it: &Level| (state[it.variable] - it.value).abs() <= 1e-11 * it.value.abs();
            let met: Vec<usize> = (0..levels.len())
                .filter(|&it| {
                    has_met(&levels[it], &state) || (is_near(&levels[it]) && side(&levels[it], &self.state) != 0.0)
                })
                .collect();
            met.iter().for_each(|&it| state[levels[it].variable] = levels[it].value);
            if flow.invariant.truth(&state) != Truth::Holds {
                return Some(done > 0.0);
            }
            self.extend(step, time - done, met.first().copied());
            (self.state, done) = (state, time);
            self.observe()?;
            if !met.is_empty() {
                break;
            }
        }
        let inputs = self.inputs_now();
        self.state[size..].copy_from_slice(&inputs);
        self.outcome.stages.last_mut()?.part = self.part;
        Some(true)
    }

    /// A flow that goes on under the same inputs is one stage.
    fn extend(&mut self, step: usize, duration: f64, level: Option<usize>) {
        let (stages, signal) = (&mut self.outcome.stages, &self.trial.signal);
        let began_in = stages.len().checked_sub(2).map_or(0, |before| stages[before].part);
        match stages.last_mut().filter(|it| it.duration > 0.0 && signal[began_in] == signal[self.part]) {
            Some(last) => (last.duration, last.level) = (last.duration + duration, level),
            None => stages.push(Stage { step, duration, level, part: self.part }),
        }
        self.outcome.time += duration;
    }
}

/// The solution from a state, for as long as its series is accurate.
struct Curve {
    coefficients: Vec<Vec<f64>>,
    inputs: Vec<f64>,
    reach: f64,
}

impl Curve {
    fn new(flow: &Flow, state: &[f64]) -> Option<Curve> {
        let coefficients = series(&flow.rates, state, ORDER)?;
        coefficients.iter().flatten().all(|it| it.is_finite()).then_some(())?;
        let largest = |order: usize| coefficients.iter().map(|it| it[order].abs()).fold(0.0, f64::max);
        let reach_by = |order: usize| {
            let against = |lower: usize| (1e-10 * largest(lower) / largest(order)).powf(1.0 / (order - lower) as f64);
            if largest(order) == 0.0 { f64::INFINITY } else { against(0).max(against(1)) }
        };
        let reach = reach_by(ORDER).min(reach_by(ORDER - 1));
        Some(Curve { inputs: state[coefficients.len()..].to_vec(), coefficients, reach })
    }

    fn at(&self, time: f64) -> Vec<f64> {
        let value = |own: &Vec<f64>| own.iter().rev().fold(0.0, |sum, coefficient| sum * time + coefficient);
        self.coefficients.iter().map(value).chain(self.inputs.iter().copied()).collect()
    }
}
