//! Relations of the forms that a flow scales or turns.

use std::cmp::Ordering;
use std::f64::consts::FRAC_PI_2;

use sal_ir::{HybridOptions, Rational, Term};

use super::{DIGITS, Fact, Names, Relations};
use sal_math::exponential::exp;
use sal_math::interval::Interval;
use sal_math::matrix::{self, Row};
use sal_math::number::{abs, approximate, decimal, exact, ratio, round_down, round_up, short, significant};
use sal_math::roots::Root;
use sal_math::spectrum::{Eigenform, Part};

/// An eigenform in one state: the true `p + iq` is within `error` of this.
#[derive(Clone, Copy)]
struct Point {
    p: Term,
    q: Term,
    error: Term,
}

/// An eigenform at both ends of a flow.
#[derive(Clone)]
struct Ends {
    root: Root,
    start: Point,
    end: Point,
    /// The error of the difference, which vanishes when nothing moves.
    drift: Term,
    names: Names,
    is_costly: bool,
}

impl Ends {
    /// First the end at which the form is larger.
    fn by_size(&self) -> (Point, Point) {
        if self.root.growth() == Ordering::Greater { (self.end, self.start) } else { (self.start, self.end) }
    }

    /// Outward bounds of `e^{-|a|·time}`, for the real part `a` of the eigenvalue.
    fn shrinking(&self, time: &Rational) -> (Rational, Rational) {
        if self.root.growth() == Ordering::Equal {
            return (Rational::ONE, Rational::ONE);
        }
        let rate = Interval::of(&abs(&self.root.centre.re)) + Interval::within(Interval::of(&self.root.radius).high);
        let factor = exp(-(rate * Interval::of(time)));
        let low = exact(factor.low).filter(|_| factor.low > 1e-12).unwrap_or_default();
        (round_down(&low, 5), round_up(&exact(factor.high.clamp(1e-12, 1.0)).unwrap_or(Rational::ONE), 5))
    }

    fn fact(&self, title: &str, why: String, body: Term) -> Fact {
        let inexact =
            if self.root.radius.is_zero() { "" } else { " The errors cover the rounding of its coefficients." };
        Fact { is_costly: self.is_costly, ..Fact::new(title, why + inexact, body).using(self.names.clone()) }
    }
}

impl Relations<'_> {
    fn ends(&self, part: &Part, form: &Eigenform) -> Ends {
        let terms = self.terms;
        let mut names = Names::default();
        let (re, im) = (matrix::times(&form.re, &part.space.rows), matrix::times(&form.im, &part.space.rows));
        let error = |value: &dyn Fn(&Row) -> Term| {
            terms.scale(&form.error, terms.sum(part.space.rows.iter().map(|row| self.size(value(row)))))
        };
        let mut point = |suffix: &str, value: &dyn Fn(&Row) -> Term| Point {
            p: names.bind(terms, &format!("p{suffix}"), value(&re)),
            q: names.bind(terms, &format!("q{suffix}"), value(&im)),
            error: names.bind(terms, &format!("error{suffix}"), error(value)),
        };
        let (start, end) = (point("0", &|row| self.start(row)), point("1", &|row| self.end(row)));
        let drift = names.bind(terms, "drift", error(&|row| self.change(row)));
        let is_costly = !form.error.is_zero() && part.space.rows.len() > 2;
        Ends { root: form.root.clone(), start, end, drift, names, is_costly }
    }

    fn all_ends(&self, digits: i32) -> Vec<Ends> {
        let of_part =
            |part: &Part| part.eigenforms(digits).iter().map(|form| self.ends(part, form)).collect::<Vec<_>>();
        self.dynamics.spectrum.parts.iter().flat_map(of_part).collect()
    }

    pub fn eigen(&self, options: &HybridOptions, digits: i32) -> Vec<Fact> {
        let mut facts = Vec::new();
        for ends in self.all_ends(digits) {
            facts.push(if ends.root.is_real() { self.real(&ends) } else { self.complex(&ends, options.nonlinear) });
            let turning = ends.root.growth() == Ordering::Equal;
            if let Some(least) = options.min_dwell.as_ref().filter(|_| !turning) {
                let why = "The assumed dwell time makes this form change by at least this factor.".to_string();
                facts.push(ends.fact("dwell time", why, self.shrinks_by(&ends, &ends.shrinking(least).1)));
            }
            if options.time_aware {
                facts.extend((!turning).then(|| self.ladder(&ends)));
                facts.extend((!ends.root.is_real()).then(|| self.quadrants(&ends)));
            }
        }
        facts
    }

    fn real(&self, ends: &Ends) -> Fact {
        let (terms, zero) = (self.terms, self.zero());
        let (large, small) = ends.by_size();
        let on_side = |sign: Rational| {
            let (outer, inner) = (terms.scale(&sign, large.p), terms.scale(&sign, small.p));
            let mut bounds =
                vec![terms.lt(terms.neg(small.error), inner), terms.le(inner, terms.add(outer, ends.drift))];
            bounds.extend((large.error != zero).then(|| terms.lt(terms.neg(large.error), outer)));
            terms.and(bounds)
        };
        let vanishes = |value: Term, error: Term| match error == zero {
            true => terms.eq(value, zero),
            false => terms.and([terms.le(value, error), terms.le(terms.neg(error), value)]),
        };
        let mut at_rest = vec![vanishes(large.p, large.error), vanishes(small.p, small.error)];
        at_rest.extend((ends.drift != zero).then(|| vanishes(terms.sub(large.p, small.p), ends.drift)));
        let trend = if ends.root.growth() == Ordering::Less { "shrinks" } else { "grows" };
        let eigenvalue = decimal(&ends.root.centre.re);
        let why =
            format!("The derivative of this form is {eigenvalue} times itself, so it keeps its sign and {trend}.");
        let body = terms.or([on_side(Rational::ONE), on_side(Rational::NEG_ONE), terms.and(at_rest)]);
        ends.fact("real eigenvalue", why, body)
    }

    /// That the radius of `small` is at most `factor` times that of `large`: an octagon around the circle bounds
    /// the first from below, and an octagon inside it the second from above. Both are exact on the axes.
    fn within(&self, small: Point, factor: &Rational, large: Point) -> Term {
        let terms = self.terms;
        let (p, q, slope) = (self.size(large.p), self.size(large.q), ratio(41_422, 100_000));
        let radius = match large.q == self.zero() {
            true => p,
            false => terms.max(terms.add(p, terms.scale(&slope, q)), terms.add(q, terms.scale(&slope, p))),
        };
        let bound = terms.add(terms.scale(factor, terms.add(radius, large.error)), small.error);
        let mut sides = vec![self.size(small.p)];
        if small.q != self.zero() {
            sides.push(self.size(small.q));
            sides.push(terms.scale(&ratio(7071, 10_000), terms.add(sides[0], sides[1])));
        }
        terms.and(sides.into_iter().map(|side| terms.le(side, bound)))
    }

    fn shrinks_by(&self, ends: &Ends, factor: &Rational) -> Term {
        let (large, small) = ends.by_size();
        self.within(small, factor, large)
    }

    fn complex(&self, ends: &Ends, nonlinear: bool) -> Fact {
        let (terms, root) = (self.terms, &ends.root);
        let (large, small) = ends.by_size();
        let mut orders = vec![(small, large)];
        orders.extend((root.growth() == Ordering::Equal).then_some((large, small)));
        let mut bounds = Vec::new();
        for (small, large) in orders {
            bounds.push(self.within(small, &Rational::ONE, large));
            let errors = terms.add(small.error, large.error);
            if nonlinear {
                let square = |point: Point| terms.add(terms.mul(point.p, point.p), terms.mul(point.q, point.q));
                let radii = terms.sum([small.p, small.q, large.p, large.q].map(|part| self.size(part)));
                bounds.push(terms.le(square(small), terms.add(square(large), terms.mul(errors, radii))));
            }
            // With this much damping the flow crosses a square inwards, and that relation is transitive.
            if abs(&root.centre.re) >= &root.centre.im + &root.radius + &root.radius {
                let side = |point: Point| terms.max(self.size(point.p), self.size(point.q));
                bounds.push(terms.le(side(small), terms.add(side(large), errors)));
            }
        }
        let trend = match root.growth() {
            Ordering::Less => "shrinks",
            Ordering::Equal => "stays the same",
            Ordering::Greater => "grows",
        };
        let (re, im) = (decimal(&root.centre.re), decimal(&root.centre.im));
        let why = format!(
            "The eigenvalues {re} ± {im}i turn this pair of forms around the origin, at a distance that {trend}."
        );
        ends.fact("complex eigenvalues", why, terms.and(bounds))
    }

    /// Ties the size of a form to the duration, and thereby to every other form.
    fn ladder(&self, ends: &Ends) -> Fact {
        let terms = self.terms;
        let (large, small) = ends.by_size();
        let mut rungs = Vec::new();
        for quarters in [1, 2, 4, 8, 16] {
            let time = significant(&(ratio(quarters, 4) / abs(&ends.root.centre.re)), 2);
            let (low, high) = ends.shrinking(&time);
            rungs.push(terms.implies(self.lasts_at_least(&time), self.within(small, &high, large)));
            if !low.is_zero() {
                let factor = round_up(&(Rational::ONE / low), 5);
                rungs.push(terms.implies(self.lasts_at_most(&time), self.within(large, &factor, small)));
            }
        }
        let why = "The size of this form changes exponentially with the duration.".to_string();
        ends.fact("time and size", why, terms.and(rungs))
    }

    /// A point that ends two or three quadrants further on has turned by at least one or two right angles.
    fn quadrants(&self, ends: &Ends) -> Fact {
        let terms = self.terms;
        let inside = |point: Point, quadrant: usize| {
            let p = if matches!(quadrant % 4, 0 | 3) { point.p } else { terms.neg(point.p) };
            let q = if quadrant % 4 < 2 { point.q } else { terms.neg(point.q) };
            terms.and([terms.lt(point.error, p), terms.lt(point.error, q)])
        };
        let speed = &ends.root.centre.im + &ends.root.radius;
        let right_angle = exact(FRAC_PI_2.next_down()).unwrap_or_default() / speed;
        let turned = |count: usize| {
            let cases = (0..4).map(|from| terms.and([inside(ends.start, from), inside(ends.end, from + count)]));
            terms.implies(
                terms.or(cases),
                self.lasts_at_least(&round_down(&(&right_angle * Rational::from(count - 1)), 5)),
            )
        };
        let why = "This pair of forms turns anticlockwise at a constant speed.".to_string();
        ends.fact("time and angle", why, terms.and([turned(2), turned(3)]))
    }

    /// What a flow of at least this duration does to each eigenform.
    pub(super) fn eigen_tail(&self, time: &Rational) -> Term {
        let all = self.all_ends(DIGITS).into_iter().filter(|ends| ends.root.growth() != Ordering::Equal);
        let bound = |ends: Ends| ends.fact("", String::new(), self.shrinks_by(&ends, &ends.shrinking(time).1));
        self.terms.and(all.map(|ends| bound(ends).formula(self.terms)))
    }

    /// The assumption of `--opt`.
    pub(super) fn settled(&self) -> Vec<Fact> {
        let terms = self.terms;
        let mut facts = Vec::new();
        for part in &self.dynamics.spectrum.parts {
            let decaying = |form: &Eigenform| !form.root.is_real() && form.root.growth() == Ordering::Less;
            for form in part.eigenforms(DIGITS).into_iter().filter(decaying) {
                let rows = [&form.re, &form.im].map(|row| matrix::times(row, &part.space.rows));
                let entries = rows.iter().flat_map(|row| &row[..self.dynamics.size()]);
                let length = entries.map(|entry| approximate(entry).powi(2)).sum::<f64>().sqrt();
                let bound = terms.num(short(length / 10.0, 3));
                let body = terms.and(rows.iter().map(|row| terms.le(self.size(self.end(row)), bound)));
                facts.push(Fact::new(
                    "oscillation over",
                    "Assumed: this oscillation has died out when the flow ends.",
                    body,
                ));
            }
        }
        facts
    }
}
