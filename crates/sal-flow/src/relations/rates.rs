//! Relations that follow from what is known of a derivative.

use sal_ir::{HybridOptions, Rational, Term};

use super::{Fact, Relations};
use crate::dynamics::row_over;
use crate::logic::faces;
use sal_math::matrix::{self, Row, Span};
use sal_math::number::{is_positive, literal};
use sal_math::polyhedron::upper_bound;

impl Relations<'_> {
    pub(super) fn duration_bounds(&self, options: &HybridOptions) -> Fact {
        let terms = self.terms;
        let mut why = "Time does not run backwards.".to_string();
        let mut bounds = vec![self.lasts_at_least(&Rational::ZERO)];
        if let Some(least) = &options.min_dwell {
            why = format!("Assumed: every flow lasts at least {}.", literal(least));
            bounds.push(self.lasts_at_least(least));
        }
        if let Some(period) = &options.timed {
            why = format!("Every flow lasts exactly the sampling period, {}.", literal(period));
            bounds.push(terms.eq(self.duration, terms.num(period.clone())));
        }
        Fact::new("duration", why, terms.and(bounds))
    }

    pub(super) fn laws(&self) -> Vec<Fact> {
        let law = |row: &Row| {
            let rate = self.dynamics.constant_rate(row);
            let single = row.iter().filter(|entry| !entry.is_zero()).count() == 1;
            let (title, subject) =
                if single { ("constant rate", "The variable") } else { ("affine invariant", "This combination") };
            let why = format!("{subject} has the constant derivative {}.", literal(&rate));
            Fact::new(title, why, self.terms.eq(self.change(row), self.terms.scale(&rate, self.duration)))
        };
        self.dynamics.laws.rows.iter().map(law).collect()
    }

    fn unmoved(&self) -> Term {
        self.terms.unchanged(self.dynamics.flowing.iter().copied())
    }

    pub(super) fn standstill(&self) -> Fact {
        let body = self.terms.implies(self.lasts_at_most(&Rational::ZERO), self.unmoved());
        Fact::new("no time, no change", "A flow of duration zero changes nothing.", body)
    }

    fn coordinates(&self) -> impl Iterator<Item = Row> {
        (0..self.dynamics.size()).map(|index| matrix::unit(self.dynamics.width(), index))
    }

    /// For the forms whose derivative is monotone, because the second derivative is constant or one exponential.
    pub(super) fn monotone(&self, nonlinear: bool) -> Vec<Fact> {
        let (terms, dynamics) = (self.terms, self.dynamics);
        let third = |rate: &Row| dynamics.derivative(&dynamics.derivative(rate));
        let polynomial = matrix::left_kernel(&dynamics.rates.iter().map(third).collect::<Vec<_>>());
        let mut covered = Span::of(dynamics.laws.rows.iter().cloned());
        let mut facts = Vec::new();
        for row in self.coordinates().map(|row| row[..dynamics.size()].to_vec()).chain(polynomial.rows) {
            let rate = dynamics.derivative(&row);
            let second = dynamics.derivative(&rate);
            let third = dynamics.derivative(&second);
            let dependent = |rows: [&Row; 2]| Span::of(rows.map(Row::clone)).rows.len() < 2;
            // A form that is itself one exponential has a stronger relation.
            let exponential = !matrix::is_zero(&second) && dependent([&rate, &second]);
            if exponential || !dependent([&second, &third]) || !covered.insert(row.clone()) {
                continue;
            }
            let (first, last, change, zero) = (self.start(&rate), self.end(&rate), self.change(&row), self.zero());
            let rising =
                terms.implies(terms.and([terms.le(zero, first), terms.le(zero, last)]), terms.le(zero, change));
            let falling =
                terms.implies(terms.and([terms.le(first, zero), terms.le(last, zero)]), terms.le(change, zero));
            let why = "The derivative of this form is monotone, so a sign that it has at both ends holds in between.";
            facts.push(Fact::new("monotone rate", why, terms.and([rising, falling])));
            if nonlinear && matrix::is_zero(&third) {
                let body = terms.eq(terms.add(change, change), terms.mul(self.duration, terms.add(first, last)));
                facts.push(Fact::new("constant acceleration", "The derivative of this form is linear in time.", body));
            }
        }
        facts
    }

    pub(super) fn rate_bounds(&self) -> Vec<Fact> {
        let (terms, dynamics) = (self.terms, self.dynamics);
        let columns = dynamics.columns();
        let faces = faces(terms, self.mode.invariant.certain);
        let faces: Vec<Row> = faces.iter().filter_map(|face| row_over(terms, &columns, face)).collect();
        let why = "The mode invariant bounds this derivative.";
        let mut facts = Vec::new();
        for row in self.coordinates().flat_map(|row| [matrix::scaled(&row, &Rational::NEG_ONE), row]) {
            let rate = dynamics.derivative(&row);
            if let Some(bound) = upper_bound(&rate, &faces).filter(|_| !matrix::is_zero(&rate[..columns.len()])) {
                let change = self.change(&row);
                facts.push(Fact::new("bounded rate", why, terms.le(change, terms.scale(&bound, self.duration))));
                if !is_positive(&bound) && !bound.is_zero() {
                    facts.push(Fact::new("signed rate", why, terms.le(change, self.zero())));
                }
            }
        }
        facts
    }

    pub(super) fn faces(&self) -> Option<Fact> {
        let (terms, zero) = (self.terms, self.zero());
        let mut conditions = Vec::new();
        for face in faces(terms, self.mode.invariant.certain) {
            let direction = self.dynamics.direction(terms, &face, 0).filter(|direction| !matrix::is_zero(direction));
            let Some(direction) = direction else { continue };
            let (before, rate) = (face.to_term(terms), self.dynamics.derivative(&direction));
            let after = terms.add(before, self.change(&direction));
            conditions.push(terms.implies(terms.le(zero, before), terms.le(self.start(&rate), zero)));
            conditions.push(terms.implies(terms.le(zero, after), terms.le(zero, self.end(&rate))));
        }
        let why = "A flow that moves starts on a face of its invariant only inwards, and ends on one only outwards.";
        (!conditions.is_empty()).then(|| Fact::new("faces", why, terms.or([self.unmoved(), terms.and(conditions)])))
    }
}
