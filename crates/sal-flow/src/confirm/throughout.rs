//! Checks a mode invariant at every instant of one flow, by subdividing time.

use rustc_hash::FxHashMap;
use sal_ir::{Linear, Rational, Term, Terms};

use super::noise::{Noise, compare};
use crate::dynamics::Dynamics;
use crate::logic::{Atom, Comparison, leaves, map_leaves};
use sal_math::exponential::Advance;
use sal_math::interval::{Interval, dot, enclose};
use sal_math::matrix::Row;

const MOST_PIECES: usize = 3000;
const DEEPEST: usize = 40;

pub struct Trajectory<'a> {
    pub terms: &'a Terms,
    pub dynamics: &'a Dynamics,
    pub noise: &'a Noise<'a>,
    /// The flowing and the held variables at the start.
    pub starts: Vec<Term>,
    /// The flowing variables at the end.
    pub ends: Vec<Term>,
    pub velocities: Vec<Interval>,
    /// Encloses the duration.
    pub time: Interval,
}

/// One comparison of the invariant, as a function of time.
struct Curve {
    comparison: Comparison,
    direction: Vec<Interval>,
    start: Interval,
    end: Interval,
    /// The first derivative that is not exactly zero at the start is this row times the velocities.
    leading: Vec<Interval>,
    /// Its rate is constant, so it lies between its ends.
    straight: bool,
}

impl Trajectory<'_> {
    /// `invariant` is a normal form over the flowing variables and noise.
    pub fn satisfies(&self, invariant: Term) -> bool {
        let terms = self.terms;
        if self.time == Interval::ZERO {
            return self.noise.decide(self.at(invariant, &self.starts)) == Term::TRUE;
        }
        let settle = |leaf| if self.dynamics.moves(terms, leaf) { leaf } else { self.noise.decide(leaf) };
        let invariant = map_leaves(terms, invariant, settle);
        let curve = |leaf: Term| Some((leaf, self.curve(&Atom::of(terms, leaf)?)?));
        let curves: FxHashMap<Term, Curve> = leaves(terms, invariant).into_iter().filter_map(curve).collect();
        let mut spans: Vec<Advance> = Vec::new();
        // A piece is a depth and an index; its ends are fractions of the longest duration.
        let mut pending = vec![(0, 0u64)];
        for _ in 0..MOST_PIECES {
            let Some((depth, index)) = pending.pop() else { return true };
            let length = self.time.high / (1u64 << depth) as f64;
            if spans.len() == depth {
                spans.push(self.dynamics.exponential.up_to(length.next_up()));
            }
            let from = Interval::point(length) * Interval::point(index as f64);
            let piece = Piece {
                begin: self.dynamics.exponential.at(from),
                span: &spans[depth],
                first: index == 0,
                last: index + 1 == 1 << depth && from.high <= self.time.low,
            };
            let holds = |leaf| terms.bool(curves.get(&leaf).is_some_and(|curve| self.holds(curve, &piece)));
            if map_leaves(terms, invariant, holds) != Term::TRUE {
                let fails_at_once =
                    |curve: &Curve| compare(self.value(curve, &piece.begin), curve.comparison) == Some(false);
                let possible = |leaf| terms.bool(!curves.get(&leaf).is_none_or(fails_at_once));
                if depth == DEEPEST || map_leaves(terms, invariant, possible) == Term::FALSE {
                    return false;
                }
                pending.extend([(depth + 1, 2 * index + 1), (depth + 1, 2 * index)]);
            }
        }
        false
    }

    fn at(&self, term: Term, flowing: &[Term]) -> Term {
        self.terms.substitute(term, |var, _| Some(flowing[self.dynamics.flowing.iter().position(|&v| v == var)?]))
    }

    fn curve(&self, atom: &Atom) -> Option<Curve> {
        let (terms, dynamics) = (self.terms, self.dynamics);
        let direction = dynamics.direction(terms, &atom.form, 0)?;
        let is_zero_at_start = |form: &Row| {
            let mut sum = Linear { constant: form[form.len() - 1].clone(), ..Linear::default() };
            self.starts.iter().zip(form).for_each(|(&value, coefficient)| sum.add_term(terms, value, coefficient));
            sum == Linear::default()
        };
        let (mut leading, mut vanishing) = (direction.clone(), 0);
        while vanishing <= dynamics.size() && is_zero_at_start(&dynamics.derivative(&leading)) {
            (leading, vanishing) = (dynamics.derivative(&leading)[..dynamics.size()].to_vec(), vanishing + 1);
        }
        let value = atom.form.to_term(terms);
        let start = self.noise.bounds(self.at(value, &self.starts));
        // With this many derivatives zero at the start, all are.
        let constant = vanishing > dynamics.size();
        Some(Curve {
            comparison: atom.comparison,
            end: if constant { start } else { self.noise.bounds(self.at(value, &self.ends)) },
            straight: constant || dynamics.derivative(&dynamics.derivative(&direction)).iter().all(Rational::is_zero),
            leading: enclose(&leading),
            direction: enclose(&direction),
            start,
        })
    }

    fn value(&self, curve: &Curve, advance: &Advance) -> Interval {
        curve.start + dot(&advance.integral.after(&curve.direction), &self.velocities)
    }

    fn holds(&self, curve: &Curve, piece: &Piece) -> bool {
        let is = |value: Interval| compare(value, curve.comparison) == Some(true);
        if curve.straight && is(curve.start) && is(curve.end) {
            return true;
        }
        let velocities = piece.begin.exponential.apply(&self.velocities);
        let during = |row: &[Interval]| dot(&piece.span.exponential.after(row), &velocities);
        let anywhere = self.value(curve, &piece.begin) + dot(&piece.span.integral.after(&curve.direction), &velocities);
        // An end may lie on the face, so there the sign of a derivative has to decide.
        let monotone = curve.comparison != Comparison::Equal
            && ((piece.first && is(curve.start) && during(&curve.leading).high <= 0.0)
                || (piece.last && is(curve.end) && during(&curve.direction).low >= 0.0));
        is(anywhere) || monotone
    }
}

struct Piece<'a> {
    /// From the start of the flow to the start of the piece.
    begin: Advance,
    /// For every time up to the length of the piece.
    span: &'a Advance,
    first: bool,
    /// The flow certainly ends within this piece.
    last: bool,
}
