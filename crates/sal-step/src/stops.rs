//! Where a flow might end. It is worked out in floating point, so it only guesses.

use sal_flow::logic::atoms;
use sal_flow::mode::Mode;
use sal_flow::model::{Model, Path};
use sal_ir::{Assignment, Evaluator, Rational, Term, Value, VarKind};
use sal_math::interval::Interval;
use sal_math::matrix;
use sal_math::number::{approximate, short, significant};

use crate::run::{Demand, Surface};
use crate::validation::slack;

const DIGITS: i32 = 14;
/// The trajectory is sampled in windows, each sixteen times as long as the one before.
const WINDOWS: std::ops::RangeInclusive<i32> = -4..=6;
const SEGMENTS: usize = 128;
const MOST_EVENTS: usize = 24;

/// A way for a flow to end.
pub(crate) struct Stop {
    pub formula: Term,
    pub landing: Option<Surface>,
}

/// The flow meets a surface on which a comparison changes its truth.
struct Event {
    time: f64,
    surface: Surface,
}

/// A comparison along the trajectory: its value at the start, and how it depends on the flowing variables.
struct Gauge {
    first: f64,
    direction: Vec<f64>,
    surface: Surface,
}

impl Gauge {
    fn at(&self, changes: &[f64]) -> f64 {
        self.first + self.direction.iter().zip(changes).map(|(weight, change)| weight * change).sum::<f64>()
    }
}

pub(crate) struct Trajectory<'a> {
    model: &'a Model<'a>,
    mode: &'a Mode,
    rigid: &'a Assignment,
    /// With the choices of the step.
    start: &'a Assignment,
    velocities: Vec<Interval>,
}

impl<'a> Trajectory<'a> {
    /// From the first state of `path`.
    pub fn new(model: &'a Model<'a>, mode: &'a Mode, path: &'a Path) -> Trajectory<'a> {
        let mut it = Trajectory { model, mode, rigid: &path.rigid, start: &path.states[0], velocities: Vec::new() };
        let rates = mode.dynamics.rates.iter().map(|rate| it.number(mode.dynamics.term(model.terms, rate, 0)));
        it.velocities = rates.map(|rate| Interval::of(&rate.unwrap_or_default())).collect();
        it
    }

    /// Next values are read as those at the start.
    fn number(&self, term: Term) -> Option<Rational> {
        Evaluator::new(self.model.terms, self.rigid, &[self.start, self.start]).value(term).ok()?.as_num().cloned()
    }

    /// How far each flowing variable has moved by `time`.
    fn changes(&self, time: f64) -> Vec<f64> {
        let changes = self.mode.dynamics.exponential.at(Interval::point(time)).integral.apply(&self.velocities);
        changes.iter().map(|change| change.middle()).collect()
    }

    /// The time in which the flow changes noticeably.
    fn time_scale(&self) -> f64 {
        Some(self.mode.dynamics.time_scale()).filter(|scale| *scale < 1e20).unwrap_or(1.0)
    }

    pub fn instant(&self) -> Stop {
        self.after(Rational::ZERO)
    }

    /// The likeliest wanted first. With no duration given, that is where something new becomes possible, or else
    /// where the flow has to end.
    pub fn stops(&self, demand: &Demand) -> Vec<Stop> {
        let (model, terms) = (self.model, self.model.terms);
        let given = model.options.timed.as_ref().or(demand.duration.as_ref());
        if let Some(duration) =
            given.filter(|it| !demand.is_approximate || model.options.timed.is_some() || it.is_zero())
        {
            return vec![self.after(duration.clone())];
        }
        let gauges = self.gauges(demand);
        if let Some(duration) = given {
            let (time, slack) = (approximate(duration), approximate(&slack(duration)));
            let near = gauges.iter().filter_map(|gauge| self.crossing(gauge, time - slack, time + slack));
            return near.flat_map(|event| self.upon(&event)).chain([self.after(duration.clone())]).collect();
        }
        let jumps = model.system.commands().filter(|command| command.flow.is_none()).map(|command| command.guard);
        let awaited: Vec<Term> = jumps.chain(demand.stops.iter().copied()).map(|it| model.flows.expand(it)).collect();
        let (events, mut places, mut from) = (self.events(&gauges), Vec::new(), 0.0);
        for event in &events {
            places.extend((event.time > from * (1.0 + 1e-9)).then(|| (between(from, event.time), None)));
            places.push((event.time, Some(event)));
            from = event.time;
        }
        places.push((between(from, from + 2.0 * self.time_scale().max(from / 8.0)), None));
        let (mut wanted, mut others, mut is_bounded) = (Vec::new(), Vec::new(), false);
        let mut was_false: Vec<bool> = awaited.iter().map(|&it| !self.may_hold(it, self.start)).collect();
        for (time, event) in places {
            let state = self.state_at(time, event);
            if event.is_none() && !self.may_hold(self.mode.invariant.demanded, &state) {
                is_bounded = true;
                break;
            }
            let is_false: Vec<bool> = awaited.iter().map(|it| !self.may_hold(*it, &state)).collect();
            let is_news = was_false.iter().zip(&is_false).any(|(was, is)| *was && !is);
            let stops = event.map_or_else(|| vec![self.after(short(time, 6))], |event| self.upon(event));
            if is_news {
                wanted.push(stops)
            } else {
                others.push(stops)
            }
            was_false = is_false;
        }
        let usual = || (0..12).map(|halvings| self.after(short(self.time_scale() / f64::from(1 << halvings), 3)));
        let mut stops: Vec<Stop> = wanted.into_iter().flatten().collect();
        if is_bounded {
            others.reverse();
        } else {
            stops.extend(usual().take(1));
        }
        stops.extend(others.into_iter().flatten().chain(usual().skip(usize::from(!is_bounded))));
        if self.mode.dynamics.is_uniform() {
            stops.push(Stop { formula: terms.lt(terms.num(0), terms.var(model.duration)), landing: None });
        }
        stops
    }

    fn may_hold(&self, condition: Term, state: &Assignment) -> bool {
        Evaluator::new(self.model.terms, self.rigid, &[state]).holds(condition) != Ok(false)
    }

    /// At an event it lies exactly on the surface.
    fn state_at(&self, time: f64, event: Option<&Event>) -> Assignment {
        let (flowing, mut state) = (&self.mode.dynamics.flowing, self.start.clone());
        let number = |values: &Assignment, var| values.get(var).or(self.rigid.get(var))?.as_num().cloned();
        for (var, change) in flowing.iter().zip(self.changes(time)) {
            state.insert(*var, Value::Num(number(self.start, var).unwrap_or_default() + short(change, DIGITS)));
        }
        if let Some(Event { surface: Surface { parts, constant }, .. }) = event
            && let Some((var, _, weight)) = parts.iter().find(|(var, step, _)| *step == 1 && flowing.contains(var))
        {
            let value = |var, step| number(if step == 0 { self.start } else { &state }, var).unwrap_or_default();
            let miss = parts.iter().fold(constant.clone(), |sum, (var, step, by)| sum + by * value(var, *step));
            let mended = value(var, 1) - miss / weight;
            state.insert(*var, Value::Num(mended));
        }
        state
    }

    fn gauges(&self, demand: &Demand) -> Vec<Gauge> {
        let (model, terms, dynamics) = (self.model, self.model.terms, &self.mode.dynamics);
        let guards = model.system.commands().map(|command| command.guard);
        let tests = guards.chain([self.mode.invariant.demanded, demand.condition]).chain(demand.stops.iter().copied());
        // A rounded run may have ended on a round number for a reason that it does not give.
        let round = demand.values.iter().filter_map(|expected| {
            let value = expected.value.as_num().filter(|value| significant(value, 6) == **value)?;
            Some(terms.le(terms.var(expected.var), terms.num(value.clone())))
        });
        let mut gauges: Vec<Gauge> = Vec::new();
        for atom in atoms(terms, tests.chain(round).map(|test| model.flows.expand(test))) {
            let form = atom.form.to_term(terms);
            let step = u32::from(terms.has_next(form));
            let direction = dynamics.direction(terms, &atom.form, step).filter(|row| !matrix::is_zero(row));
            let part = |(&part, by): (&Term, &Rational)| {
                let (var, at) = terms.as_var(part)?;
                Some((var, if terms.info(var).kind == VarKind::State { at + 1 - step } else { 0 }, by.clone()))
            };
            let parts = atom.form.parts.iter().map(part).collect::<Option<Vec<_>>>();
            if let (Some(direction), Some(parts), Some(first)) = (direction, parts, self.number(form)) {
                let surface = Surface { parts, constant: atom.form.constant.clone() };
                if gauges.iter().all(|known| known.surface.equation(terms) != surface.equation(terms)) {
                    let direction = direction.iter().map(approximate).collect();
                    gauges.push(Gauge { first: approximate(&first), direction, surface });
                }
            }
        }
        gauges
    }

    /// In the order of time.
    fn events(&self, gauges: &[Gauge]) -> Vec<Event> {
        let (dynamics, mut events) = (&self.mode.dynamics, Vec::new());
        let origin = vec![Interval::ZERO; dynamics.size()];
        'windows: for window in WINDOWS {
            let length = self.time_scale() * 16f64.powi(window);
            let samples = dynamics.samples(&origin, &self.velocities, length, SEGMENTS);
            for pair in samples.windows(2).skip(if window == *WINDOWS.start() { 0 } else { SEGMENTS / 16 }) {
                for gauge in gauges {
                    let (before, after) = (gauge.at(&pair[0].1), gauge.at(&pair[1].1));
                    // Less than this is the noise of a flow that has settled on the surface.
                    let is_real = (before - after).abs() > 1e-11 * gauge.first.abs();
                    if before != 0.0 && before * after <= 0.0 && is_real {
                        let margin = 1e-9 * pair[1].0;
                        events.extend(self.crossing(gauge, pair[0].0 * (1.0 - 1e-9), pair[1].0 + margin));
                    }
                }
                if events.len() >= MOST_EVENTS {
                    break 'windows;
                }
            }
        }
        events.sort_by(|one, other| one.time.total_cmp(&other.time));
        events
    }

    fn crossing(&self, gauge: &Gauge, mut from: f64, mut to: f64) -> Option<Event> {
        let value = |time: f64| gauge.at(&self.changes(time.max(0.0)));
        let (mut before, mut after) = (value(from), value(to));
        (before * after <= 0.0 && before != after).then_some(())?;
        for _ in 0..20 {
            let middle = (from + to) / 2.0;
            match value(middle) {
                same if same * before > 0.0 => (from, before) = (middle, same),
                other => (to, after) = (middle, other),
            }
        }
        let time = from + (to - from) * before / (before - after);
        (time > 0.0).then(|| Event { time, surface: gauge.surface.clone() })
    }

    /// Exactly at the event if its time is a short number, and otherwise next to it.
    fn upon(&self, Event { time, surface }: &Event) -> Vec<Stop> {
        let (terms, duration) = (self.model.terms, self.model.terms.var(self.model.duration));
        let (on_surface, guess) = (surface.equation(terms), short(*time, DIGITS));
        let round = Rational::simplest_in(short(time * (1.0 - 1e-11), DIGITS), short(time * (1.0 + 1e-11), DIGITS));
        let (error, most) = (terms.sub(duration, terms.num(guess.clone())), slack(&guess));
        let close = terms.and([terms.le(terms.num(-&most), error), terms.le(error, terms.num(most))]);
        let exactly = (0..self.mode.dynamics.size()).all(|at| self.polynomial_change(at, &round).is_some());
        let exactly =
            exactly.then(|| Stop { formula: terms.and([self.after(round).formula, on_surface]), landing: None });
        let formula = terms.and([self.ends(&guess, Some(error)), close, on_surface]);
        exactly.into_iter().chain([Stop { formula, landing: Some(surface.clone()) }]).collect()
    }

    fn after(&self, duration: Rational) -> Stop {
        let terms = self.model.terms;
        let lasts = terms.eq(terms.var(self.model.duration), terms.num(duration.clone()));
        Stop { formula: terms.and([lasts, self.ends(&duration, None)]), landing: None }
    }

    fn polynomial_change(&self, index: usize, time: &Rational) -> Option<Term> {
        let dynamics = &self.mode.dynamics;
        let change = dynamics.polynomial_change(&matrix::unit(dynamics.size(), index), time)?;
        Some(dynamics.term(self.model.terms, &change, 0))
    }

    /// The flowing variables at `time`, and from there along the tangent for `longer`. The laws hold exactly.
    fn ends(&self, time: &Rational, longer: Option<Term>) -> Term {
        let (terms, dynamics) = (self.model.terms, &self.mode.dynamics);
        let advance = dynamics.exponential.at(Interval::of(time));
        let (changes, slopes) = (advance.integral.apply(&self.velocities), advance.exponential.apply(&self.velocities));
        let mut parts = Vec::new();
        for law in &dynamics.laws.rows {
            let change = terms.scale(&dynamics.constant_rate(law), terms.var(self.model.duration));
            parts.push(terms.eq(dynamics.term(terms, law, 1), terms.add(dynamics.term(terms, law, 0), change)));
        }
        for (index, &var) in dynamics.flowing.iter().enumerate().filter(|(at, _)| !dynamics.laws.pivots.contains(at)) {
            let (start, change) = (terms.var(var), changes[index].middle());
            let end = match self.polynomial_change(index, time).filter(|_| longer.is_none()) {
                Some(change) => terms.add(start, change),
                None if time.is_zero() || change.abs() < 1e-290 => start,
                None => terms.num(short(approximate(&self.number(start).unwrap_or_default()) + change, DIGITS)),
            };
            let further = terms.scale(&short(slopes[index].middle(), 6), longer.unwrap_or(terms.num(0)));
            parts.push(terms.eq(terms.next(var), terms.add(end, further)));
        }
        // The velocities were worked out for these choices.
        let chosen = dynamics.held.iter().filter(|&&var| terms.info(var).kind == VarKind::Choice);
        parts.extend(chosen.filter_map(|&var| Some(terms.eq(terms.var(var), terms.value(self.start.get(&var)?)?))));
        terms.and(parts)
    }
}

/// A short number well inside.
fn between(from: f64, to: f64) -> f64 {
    let (middle, reach) = ((from + to) / 2.0, (to - from) / 4.0);
    let rounded = (1..=6).map(|digits| approximate(&short(middle, digits)));
    rounded.into_iter().find(|it| (it - middle).abs() <= reach).unwrap_or(middle)
}
