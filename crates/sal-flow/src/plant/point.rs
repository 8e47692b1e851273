//! One state of a run, whose values are exact or enclosed, and what is certain of it.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use sal_ir::number_traits::BitTest;
use sal_ir::{Rational, Sort, State, Term, Value};
use sal_math::number::{exact, significant};
use sal_pipe::Interval;
use sal_pipe::program::{Program, Truth};

use super::reading::Plant;

const SHOWN_DIGITS: i32 = 9;
/// A fraction with a longer denominator is kept only as an interval.
const MOST_BITS: usize = 400;

/// The state variables and then the inputs.
#[derive(Clone, Default)]
pub(super) struct Point {
    pub exact: Vec<Option<Rational>>,
    pub ranges: Vec<Interval>,
}

impl Point {
    pub fn push(&mut self, exact: Option<Rational>, range: Interval) {
        self.ranges.push(exact.as_ref().map_or(range, Interval::of));
        self.exact.push(exact.filter(|it| it.denominator().bit_len() <= MOST_BITS));
    }

    pub fn with(mut self, values: &[Rational]) -> Point {
        values.iter().for_each(|value| self.push(Some(value.clone()), Interval::ALL));
        self
    }
}

pub(super) fn rounded(range: Interval) -> Option<Rational> {
    // Digits that the enclosure does not vouch for are left out.
    let digits = (range.magnitude() / range.width()).log10().clamp(1.0, SHOWN_DIGITS.into());
    let is_about_zero = range.low <= 0.0 && range.high >= 0.0;
    Some(if is_about_zero { Rational::ZERO } else { significant(&exact(range.middle())?, digits as i32) })
}

pub(super) struct Judge<'a> {
    pub plant: &'a Plant<'a>,
    programs: RefCell<FxHashMap<Term, Option<Rc<Program>>>>,
}

impl<'a> Judge<'a> {
    pub fn new(plant: &'a Plant<'a>) -> Judge<'a> {
        Judge { plant, programs: RefCell::default() }
    }

    /// With the exact values of a state, and of the next if there is one, put in.
    pub fn instance(&self, term: Term, points: &[&Point]) -> Term {
        let (plant, terms) = (self.plant, self.plant.terms);
        terms.substitute(term, |var, step| {
            Some(terms.num(points.get(step as usize)?.exact[plant.column(var)?].clone()?))
        })
    }

    pub fn program(&self, term: Term) -> Option<Rc<Program>> {
        let compile = || self.plant.compile([term]).ok().map(Rc::new);
        self.programs.borrow_mut().entry(term).or_insert_with(compile).clone()
    }

    pub fn holds_on(&self, formula: Term, ranges: &[Interval]) -> bool {
        formula == Term::TRUE || self.program(formula).is_some_and(|it| it.truth(ranges) == Truth::Holds)
    }

    pub fn holds(&self, formula: Term, points: &[&Point]) -> bool {
        let ranges: Vec<Interval> = points.iter().flat_map(|it| &it.ranges).copied().collect();
        self.holds_on(self.instance(formula, points), &ranges)
    }

    /// The value of a numeric term, if it has one.
    pub fn value(&self, term: Term, points: &[&Point]) -> Option<(Option<Rational>, Interval)> {
        let term = self.instance(term, points);
        match self.plant.terms.as_num(term) {
            Some(value) => Some((Some(value.clone()), Interval::of(value))),
            None => {
                let ranges: Vec<Interval> = points.iter().flat_map(|it| &it.ranges).copied().collect();
                Some((None, self.program(term)?.results(&ranges)?[0]))
            }
        }
    }

    /// With the constants among its values. A definition that cannot be told is left out.
    pub fn state(&self, place: usize, point: &Point) -> Option<State> {
        let (plant, terms, mut state) = (self.plant, self.plant.terms, State::default());
        let nothing = sal_ir::Assignment::new();
        let literal = |term: Term| sal_ir::Evaluator::new(terms, &nothing, &[]).value(term).ok();
        let mut numbers: Vec<_> = plant
            .reals
            .iter()
            .zip(&point.exact)
            .zip(&point.ranges)
            .map(|((&var, exact), &range)| (var, (exact.clone(), range)))
            .collect();
        let discrete = plant.discrete.iter().copied().zip(plant.places[place].values.iter().copied());
        for (var, term) in discrete.chain(plant.definitions(place)) {
            let truth = || [true, false].into_iter().find(|&it| self.holds(terms.eq(term, terms.bool(it)), &[point]));
            match terms.info(var).sort {
                Sort::BOOL => state.values.extend(truth().map(|it| (var, Value::Bool(it)))),
                sort if sort.is_numeric() => numbers.extend(self.value(term, &[point]).map(|it| (var, it))),
                _ => state.values.extend(literal(self.instance(term, &[point])).map(|it| (var, it))),
            }
        }
        for (var, (exact, range)) in numbers {
            state.rounded.extend(exact.is_none().then_some(var));
            state.values.insert(var, Value::Num(exact.or_else(|| rounded(range))?));
        }
        Some(state)
    }
}
