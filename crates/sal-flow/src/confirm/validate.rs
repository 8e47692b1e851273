//! Follows a plan from its start in interval arithmetic, and checks the whole run on the enclosures.

use sal_ir::{Rational, Sort, Term, Trace, Value};

use super::noise::Noise;
use super::plan::{Leg, Plan};
use super::samples::{self, Curve};
use super::throughout::Trajectory;
use crate::dynamics::Dynamics;
use sal_math::exponential::Advance;
use sal_math::interval::{Enclosure, Interval, dot, enclose};
use sal_math::matrix::{self, Row};

/// A trace that is certainly real. `free` gives the values that neither the plan nor a flow determines.
pub fn validate(plan: &Plan, free: &[Rational]) -> Option<Trace> {
    let terms = plan.model.terms;
    let mut run = Run { plan, noise: Noise::new(terms), values: vec![None; plan.columns.len()] };
    for column in (0..plan.columns.len()).rev() {
        if run.values[column].is_none() {
            run.values[column] = Some(match plan.equation(column) {
                Some(equation) => terms.neg(run.sum(equation, column + 1)?),
                None => terms.num(free[column].clone()),
            });
        }
        if let Some(leg) = plan.legs.iter().find(|leg| leg.duration == column) {
            run.fly(leg)?;
        }
    }
    let formula = run.instance(plan.formula);
    if plan.path.evaluator(terms, 0).holds(run.noise.decide(formula)) != Ok(true) {
        return None;
    }
    run.trace()
}

/// Of a form: what does not flow.
fn held_part(dynamics: &Dynamics, form: &Row) -> Row {
    let mut held = form.clone();
    held[..dynamics.size()].fill(Rational::ZERO);
    held
}

struct Run<'a> {
    plan: &'a Plan<'a>,
    noise: Noise<'a>,
    /// For each column, an affine term over noise symbols.
    values: Vec<Option<Term>>,
}

impl Run<'_> {
    /// The part of a row from column `from` on.
    fn sum(&self, row: &[Rational], from: usize) -> Option<Term> {
        let terms = self.plan.model.terms;
        let used = row.iter().enumerate().skip(from).filter(|(_, coefficient)| !coefficient.is_zero());
        let part = |(column, coefficient)| {
            Some(terms.scale(coefficient, self.values.get(column).copied().unwrap_or(Some(terms.num(1)))?))
        };
        Some(terms.sum(used.map(part).collect::<Option<Vec<Term>>>()?))
    }

    /// Puts in the values of the run. The reals that the term mentions must have theirs already.
    fn instance(&self, term: Term) -> Term {
        let (plan, terms) = (self.plan, self.plan.model.terms);
        terms.substitute(term, |var, step| match plan.index.get(&terms.var_at(var, step)) {
            Some(&column) => self.values[column],
            None => terms.value(plan.path.states.get(step as usize)?.get(&var).or_else(|| plan.path.rigid.get(&var))?),
        })
    }

    fn at_start(&self, leg: &Leg, row: &[Rational]) -> Term {
        let terms = self.plan.model.terms;
        self.instance(terms.shift(leg.mode.dynamics.term(terms, row, 0), leg.step as u32))
    }

    fn velocities(&self, leg: &Leg) -> Vec<Interval> {
        let velocities: Vec<Term> = leg.mode.dynamics.rates.iter().map(|rate| self.at_start(leg, rate)).collect();
        velocities.into_iter().map(|velocity| self.noise.bounds(velocity)).collect()
    }

    fn curve<'l>(&self, leg: &'l Leg) -> Curve<'l> {
        let dynamics = &leg.mode.dynamics;
        let drive = |rate: &Row| self.noise.sharp_bounds(self.at_start(leg, &held_part(dynamics, rate)));
        Curve { dynamics, drive: dynamics.rates.iter().map(drive).collect() }
    }

    /// By two formulas. In a stiff flow the velocities magnify the width of the start, so the second does without them.
    fn changes(&self, leg: &Leg, advance: &Advance, velocities: &[Interval]) -> Vec<Interval> {
        let (dynamics, size) = (&leg.mode.dynamics, leg.mode.dynamics.size());
        let bounds = |row: &[Rational]| self.noise.bounds(self.at_start(leg, row));
        let start: Vec<Interval> = (0..size).map(|index| bounds(&matrix::unit(size, index))).collect();
        let drive: Vec<Interval> = dynamics.rates.iter().map(|rate| bounds(&held_part(dynamics, rate))).collect();
        let free = advance.exponential.zip(&Enclosure::identity(size), std::ops::Sub::sub).apply(&start);
        let (driven, direct) = (advance.integral.apply(&drive), advance.integral.apply(velocities));
        (0..size).map(|index| direct[index].meet(free[index] + driven[index])).collect()
    }

    /// Gives the flowing variables their true values at the end of a flow, whose invariant must hold throughout.
    fn fly(&mut self, leg: &Leg) -> Option<()> {
        let (plan, terms, dynamics) = (self.plan, self.plan.model.terms, &leg.mode.dynamics);
        let velocities = self.velocities(leg);
        let loose: Vec<usize> = (0..dynamics.size()).filter(|index| !dynamics.laws.pivots.contains(index)).collect();
        let mut surface = loose.iter().find_map(|&index| Some((index, plan.equation(leg.ends[index])?)));
        if plan.equation(leg.duration).is_some() {
            surface = None;
        }
        if let Some((_, equation)) = surface {
            match self.crossing(leg, equation, &velocities) {
                Some(time) => self.values[leg.duration] = Some(self.noise.symbol(time)),
                None => surface = None,
            }
        }
        let duration = self.values[leg.duration]?;
        let time = self.noise.bounds(duration);
        if time.low < 0.0 || !time.high.is_finite() {
            return None;
        }
        let advance = dynamics.exponential.at(time);
        let changes = self.changes(leg, &advance, &velocities);
        for &index in loose.iter().filter(|&&index| surface.is_none_or(|(solved, _)| solved != index)) {
            let unit = matrix::unit(dynamics.size(), index);
            let change = match terms.as_num(duration).and_then(|time| dynamics.polynomial_change(&unit, time)) {
                Some(change) => self.at_start(leg, &change),
                None => self.noise.symbol(changes[index]),
            };
            self.values[leg.ends[index]] = Some(terms.add(self.at_start(leg, &unit), change));
        }
        if let Some((index, equation)) = surface {
            self.values[leg.ends[index]] = Some(terms.neg(self.sum(equation, leg.ends[index] + 1)?));
        }
        for (law, &pivot) in dynamics.laws.rows.iter().zip(&dynamics.laws.pivots) {
            let mut value = terms.add(self.at_start(leg, law), terms.scale(&dynamics.constant_rate(law), duration));
            for &index in &loose {
                value = terms.sub(value, terms.scale(&law[index], self.values[leg.ends[index]]?));
            }
            self.values[leg.ends[pivot]] = Some(value);
        }
        let ends: Vec<Term> = leg.ends.iter().map(|&column| self.values[column]).collect::<Option<_>>()?;
        let starts: Vec<Term> =
            (0..dynamics.width() - 1).map(|i| self.at_start(leg, &matrix::unit(dynamics.width(), i))).collect();
        let start: Vec<Interval> = starts[..dynamics.size()].iter().map(|&it| self.noise.sharp_bounds(it)).collect();
        for (&end, bounds) in ends.iter().zip(self.curve(leg).after(&advance, &start)) {
            self.noise.sharpen(end, bounds);
        }
        // The invariant keeps its flowing variables, and gets the values of all others.
        let invariant = terms.substitute(leg.mode.invariant.demanded, |var, _| {
            (!dynamics.flowing.contains(&var)).then(|| self.instance(terms.var_at(var, leg.step as u32)))
        });
        let trajectory = Trajectory { terms, dynamics, noise: &self.noise, starts, ends, velocities, time };
        trajectory.satisfies(invariant).then_some(())
    }

    /// An interval in which the flow certainly meets the surface `equation`, near the duration that was guessed.
    fn crossing(&self, leg: &Leg, equation: &Row, velocities: &[Interval]) -> Option<Interval> {
        let (terms, exponential) = (self.plan.model.terms, &leg.mode.dynamics.exponential);
        let direction: Row = leg.ends.iter().map(|&column| equation[column].clone()).collect();
        let offset = terms.add(self.at_start(leg, &direction), self.sum(equation, leg.duration + 1)?);
        let (offset, drift, direction) =
            (self.noise.bounds(offset), Interval::of(&equation[leg.duration]), enclose(&direction));
        let at = |time: f64| {
            let advance = exponential.at(Interval::point(time));
            let value = offset + drift * Interval::point(time) + dot(&advance.integral.after(&direction), velocities);
            (value, (drift + dot(&advance.exponential.after(&direction), velocities)).middle())
        };
        let mut time = self.noise.bounds(self.values[leg.duration]?).middle();
        for _ in 0..8 {
            let (value, slope) = at(time);
            time = Some(time - value.middle() / slope).filter(|time| time.is_finite())?;
        }
        let (value, slope) = at(time);
        let radii =
            std::iter::successors(Some((value.magnitude() / slope.abs()).max(time.abs() * 1e-16)), |r| Some(r * 3.0));
        radii.take(8).map(|radius| Interval::new(time - radius, time + radius)).find(|times| {
            let (before, after) = (at(times.low).0, at(times.high).0);
            times.width().is_finite()
                && ((before.high <= 0.0 && after.low >= 0.0) || (before.low >= 0.0 && after.high <= 0.0))
        })
    }

    fn trace(&self) -> Option<Trace> {
        let (plan, terms) = (self.plan, self.plan.model.terms);
        let mut path = plan.path.clone();
        for (&column, value) in plan.columns.iter().zip(&self.values) {
            let ((var, step), value) = (terms.as_var(column)?, Value::Num(self.noise.shown((*value)?)?));
            let is_rigid = plan.model.system.rigid.contains(&var);
            (if is_rigid { &mut path.rigid } else { &mut path.states[step as usize] }).insert(var, value);
        }
        let mut trace = super::unconfirmed(plan.model, &path);
        for (&column, value) in plan.columns.iter().zip(&self.values) {
            let (var, step) = terms.as_var(column)?;
            if plan.model.system.vars.contains(&var) && !terms.is_literal((*value)?) {
                trace.states[step as usize].rounded.push(var);
            }
        }
        for leg in &plan.legs {
            let reals = plan.model.system.vars.iter().filter(|&&var| terms.info(var).sort == Sort::REAL);
            let after = reals.map(|&var| plan.index[&terms.var_at(var, leg.step as u32 + 1)]).chain([leg.duration]);
            let flow = trace.states[leg.step + 1].flow.as_mut()?;
            flow.approximate =
                after.map(|column| self.values[column]).any(|value| value.is_none_or(|v| !terms.is_literal(v)));
            if plan.is_drawn {
                let duration = Interval::of(&flow.duration).middle();
                (flow.vars, flow.samples) = samples::of_leg(plan.model, &path, leg, &self.curve(leg), duration);
            }
        }
        Some(trace)
    }
}
