//! Follows the run that evidence describes, and checks all of it on enclosures.

use sal_ir::{Course, Elementary, FlowStep, Lasts, Leg, Op, Term, Trace, VarId};
use sal_math::number::approximate;
use sal_pipe::Interval;
use sal_pipe::automaton::{Automaton, Move};
use sal_pipe::elementary::Function;
use sal_pipe::linear::Trajectory;
use sal_pipe::outcome::Stop;
use sal_pipe::program::Node;
use sal_pipe::taylor::{self, Set};

use super::point::{Judge, Point, rounded};
use super::reading::{Plant, Step};
use super::voyage::{Arrival, Carrier, Voyage, held};

/// About so many numbers go into the plots of a trace.
const PLOTTED: usize = 40_000;
const MOST_SAMPLES: usize = 200;

/// The trace, if the run is certainly real and ends where the invariant fails. With `course.leaves_domain`, it ends
/// where an operation is about to have no value instead, and that operation comes with it.
pub fn follow(plant: &Plant, invariant: Term, course: &Course, stop: Stop) -> Option<(Trace, Option<Term>)> {
    plant.ignored.is_empty().then_some(())?;
    let (terms, judge, automaton) = (plant.terms, Judge::new(plant), plant.automaton(invariant).ok()?);
    let start =
        plant.starts.get(course.start).filter(|_| course.values.len() == plant.reals.len() && !plant.options.opt)?;
    let (chosen, mut point) = (Point::default().with(&course.values), Point::default());
    for &value in &start.values {
        let (exact, range) = judge.value(value, &[&chosen])?;
        point.push(exact, range);
    }
    let point = point.with(&course.values[plant.size..]);
    // An equation that gave a variable its value holds, though intervals cannot show it.
    let initial = terms.substitute(plant.at(start.place, plant.system.init_formula()), |var, _| {
        start.values.get(plant.column(var)?).copied()
    });
    judge.holds(initial, &[&chosen]).then_some(())?;
    let carrier = carrier(&automaton, course, &point.ranges[..plant.size], stop)?;
    let samples =
        (PLOTTED / (plant.size * course.legs.len()).max(1)).clamp(1, MOST_SAMPLES / course.legs.len().clamp(1, 25));
    let mut run = Run { judge: &judge, place: start.place, point, carrier, trace: Trace::default(), samples, stop };
    run.record(Vec::new(), None)?;
    for leg in &course.legs {
        run.take(leg, automaton.locations[run.place].moves.get(leg.step)?)?;
    }
    let outside = match course.leaves_domain {
        true => Some(run.outside(invariant).or_else(|| run.escape(&automaton, course.legs.last()))?),
        false => judge.holds(terms.not(plant.at(run.place, invariant)), &[&run.point]).then_some(None)?,
    };
    Some((run.trace, outside))
}

fn carrier(automaton: &Automaton, course: &Course, start: &[Interval], stop: Stop) -> Option<Carrier> {
    let durations =
        course.legs.iter().map(|leg| if let Lasts::For(it) = &leg.lasts { Some(approximate(it)) } else { None });
    let ball = automaton.only_flow().filter(|it| it.0.updates.is_none()).and_then(|(_, flow)| {
        let horizon = durations.sum::<Option<f64>>()?.max(1e-9);
        Trajectory::new(&flow.rates, start, automaton.inputs.len(), horizon, stop)
    });
    let set = || (start.len() <= taylor::MOST_VARIABLES).then(|| Carrier::Set(Set::of(start, true)));
    ball.map(|it| Carrier::Ball(Box::new(it))).or_else(set)
}

struct Run<'a> {
    judge: &'a Judge<'a>,
    place: usize,
    point: Point,
    carrier: Carrier,
    trace: Trace,
    samples: usize,
    stop: Stop<'a>,
}

impl Run<'_> {
    fn record(&mut self, fired: Vec<sal_ir::Fired>, flow: Option<FlowStep>) -> Option<()> {
        let plant = self.judge.plant;
        self.judge.holds(plant.at(self.place, plant.state()), &[&self.point]).then_some(())?;
        let mut state = sal_ir::State { fired, flow, ..self.judge.state(self.place, &self.point)? };
        self.trace.rigid.extend(plant.system.rigid.iter().filter_map(|var| state.values.remove_entry(var)));
        state.rounded.retain(|var| !plant.system.rigid.contains(var));
        state.flow.iter_mut().for_each(|flow| flow.approximate |= !state.rounded.is_empty());
        self.trace.states.push(state);
        Some(())
    }

    fn take(&mut self, leg: &Leg, translated: &Move) -> Option<()> {
        let (judge, plant) = (self.judge, self.judge.plant);
        let (step, size) = (&plant.places[self.place].steps[leg.step], plant.size);
        (leg.inputs.len() == plant.inputs.len() && !(self.stop)()).then_some(())?;
        let mut end = Point { exact: self.point.exact[..size].to_vec(), ranges: self.point.ranges[..size].to_vec() };
        let mut flow = None;
        if let Some(own) = &translated.flow {
            if let (Carrier::Set(set), Some(_)) = (&mut self.carrier, &step.updates) {
                *set = set.doubled();
            }
            let voyage = Voyage::new(judge, (step, &own.rates), (&self.point, &mut self.carrier), self.stop);
            let arrival = voyage.sail(&leg.lasts, self.samples)?;
            flow = Some(self.flow_step(step, &arrival)?);
            end = arrival.point;
        }
        let end = end.with(&leg.inputs);
        judge.holds(step.guard, &[&self.point, &end]).then_some(())?;
        self.point = match (&step.updates, &translated.updates, &mut self.carrier) {
            (Some(values), Some(updates), Carrier::Set(set)) => {
                *set = set.updated(updates, [&self.point.ranges[size..], &end.ranges[size..]])?;
                let mut next = Point::default();
                for (&value, range) in values.iter().zip(set.bounds()) {
                    next.push(plant.terms.as_num(judge.instance(value, &[&self.point, &end])).cloned(), range);
                }
                next.with(&leg.inputs)
            }
            (None, ..) => end,
            _ => return None,
        };
        self.place = step.target;
        self.record(step.fired.clone(), flow)
    }

    /// `None` if the options do not allow the duration.
    fn flow_step(&self, step: &Step, arrival: &Arrival) -> Option<FlowStep> {
        let (plant, (exact, time)) = (self.judge.plant, &arrival.duration);
        let lasts_at_least = |least| exact.as_ref().map_or(time.low >= Interval::of(least).high, |it| it >= least);
        (plant.options.min_dwell.iter().all(lasts_at_least)
            && (plant.options.timed.is_none() || plant.options.timed == *exact))
            .then_some(())?;
        let flowing: Vec<VarId> = step.rates.iter().map(|it| it.0).collect();
        let mut followers = plant.definitions(self.place);
        followers.retain(|&(_, value)| {
            plant.terms.sort(value).is_numeric() && plant.terms.free_vars([value]).iter().any(|it| flowing.contains(it))
        });
        let programs: Vec<_> = followers.iter().filter_map(|&(var, it)| Some((var, self.judge.program(it)?))).collect();
        let sample = |(time, state): &(f64, Vec<f64>)| {
            let all: Vec<f64> =
                state.iter().copied().chain(self.point.ranges[plant.size..].iter().map(|it| it.middle())).collect();
            let own = flowing.iter().map(|&var| Some(all[plant.column(var)?]));
            Some((*time, own.chain(programs.iter().map(|it| Some(it.1.results(&all)?[0]))).collect::<Option<_>>()?))
        };
        Some(FlowStep {
            duration: exact.clone().or_else(|| rounded(*time))?,
            approximate: exact.is_none(),
            samples: arrival.samples.iter().filter_map(sample).collect(),
            vars: flowing.iter().copied().chain(programs.iter().map(|it| it.0)).collect(),
            violation: None,
        })
    }

    /// The roots and logarithms that are computed whatever any condition says, each with where it has no value.
    fn partial_operations(&self, roots: Vec<Term>) -> Vec<(Term, Term)> {
        let terms = self.judge.plant.terms;
        let parts = terms.post_order_until(roots, |it| matches!(terms.op(it), Op::Ite | Op::And | Op::Or));
        let outside = |term: Term| match (terms.op(term), terms.args(term)) {
            (Op::Elementary(Elementary::Sqrt), &[operand]) => Some((term, terms.lt(operand, terms.num(0)))),
            (Op::Elementary(Elementary::Ln), &[operand]) => Some((term, terms.le(operand, terms.num(0)))),
            _ => None,
        };
        parts.into_iter().filter_map(outside).collect()
    }

    /// An operation of a definition or of the invariant that has no value in the last state.
    fn outside(&self, invariant: Term) -> Option<Term> {
        let plant = self.judge.plant;
        let mut roots = plant.terms.conjuncts(plant.at(self.place, invariant));
        roots.extend(plant.definitions(self.place).into_iter().map(|it| it.1));
        self.partial_operations(roots).into_iter().find(|it| self.judge.holds(it.1, &[&self.point])).map(|it| it.0)
    }

    /// An operation in the rates that has no value if the last flow goes on a little longer, as its invariant lets it.
    /// Until then the flow is the same with roots that are zero where they have no value, and that one is enclosed.
    fn escape(&self, automaton: &Automaton, last: Option<&Leg>) -> Option<Term> {
        let (judge, plant) = (self.judge, self.judge.plant);
        let steps = &plant.places[self.place].steps;
        let (at, step) =
            steps.iter().enumerate().find(|it| !it.1.rates.is_empty()).filter(|_| automaton.period.is_none())?;
        let has_begun = last.is_some_and(|leg| leg.step == at) && self.trace.states.last()?.flow.is_some();
        (has_begun || judge.holds(step.guard, &[&self.point, &self.point])).then_some(())?;
        let operations = self.partial_operations(plant.rates(step));
        if let Some(&(operation, _)) = operations.iter().find(|it| judge.holds(it.1, &[&self.point])) {
            return Some(operation);
        }
        let mut rates = automaton.locations[self.place].moves[at].flow.as_ref()?.rates.clone();
        for node in &mut rates.nodes {
            if let Node::Apply(function @ Function::Sqrt, _) = node {
                *function = Function::SqrtOrZero;
            }
        }
        let (from, inputs) = self.point.ranges.split_at(plant.size);
        let invariant = judge.instance(step.invariant.demanded, &[&held(judge, step, &self.point)]);
        (-30..0).map(|it| 2f64.powi(it)).find_map(|time| {
            let (whole, rates) = taylor::enclosure(&rates, from, inputs, time)?;
            let after: Vec<Interval> =
                from.iter().zip(rates).map(|(&it, rate)| it + Interval::point(time) * rate).collect();
            judge.holds_on(invariant, &[&whole[..], inputs].concat()).then_some(())?;
            operations.iter().find(|it| judge.holds_on(it.1, &[&after[..], inputs].concat())).map(|it| it.0)
        })
    }
}
