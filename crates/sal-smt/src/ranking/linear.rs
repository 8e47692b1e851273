//! Linear functions that no step of a sample raises, and that some lower.

use std::time::Duration;

use rustc_hash::FxHashMap;
use sal_ir::{Control, Evaluator, Linear, Rational, Sort, System, Term, Terms, Var, VarKind};
use sal_search::cube::{add_multiple, is_control, is_integral, primitive_factor, scaled};
use sal_solver::{Answer, Solver};

use crate::features::{compared_with_zero, distinct};

const MOST_FORMS: usize = 48;
const MOST_UNKNOWNS: usize = 12;
const LARGEST_COEFFICIENTS: [i32; 3] = [1, 2, 5];
const TIME_FOR_A_QUERY: Duration = Duration::from_millis(300);

pub(super) struct Point {
    pub place: usize,
    /// Which fairness conditions hold.
    pub fair: Vec<bool>,
    pub values: FxHashMap<Term, Rational>,
}

/// From one point to another.
pub(super) type Step = (usize, usize);

pub(super) struct Fit {
    /// One for each place.
    pub functions: Vec<Term>,
    /// The steps that do not lower it.
    pub left: Vec<Step>,
}

pub(super) struct Templates {
    terms: Terms,
    /// What the model compares with zero, and its numbers, with both signs.
    forms: Vec<Linear>,
    /// What those are made of.
    parts: Vec<Term>,
    /// A real number is multiplied by this, so that the model's steps are whole.
    scale: Rational,
    largest_constant: Rational,
}

impl Templates {
    pub fn new(system: &System, formula: Term) -> Templates {
        let terms = system.terms.clone();
        let roots = [formula, system.step_formula(), system.state_formula()];
        let numbers = system.vars.iter().filter(|&&var| terms.info(var).sort.is_numeric() && !is_control(&terms, var));
        let sums = compared_with_zero(&terms, &roots).into_iter().chain(numbers.map(|&var| terms.var(var)));
        let constants = terms.post_order(roots).into_iter().filter_map(|it| Some((it, terms.as_num(it)?.clone())));
        let mut constants = Linear { parts: constants.filter(|it| !it.1.is_zero()).collect(), ..Linear::default() };
        constants.parts.insert(Term::TRUE, Rational::ONE);
        let scale = primitive_factor(&constants);
        let largest_constant = constants.parts.values().map(|it| it.clone().max(-it)).max().unwrap_or_default();
        let form = |sum: Term| {
            let sum = Linear::of(&terms, sum);
            if is_integral(&terms, &sum) { sum } else { scaled(&sum, &scale) }
        };
        let signed = distinct(sums.flat_map(|sum| [sum, terms.neg(sum)]));
        let forms: Vec<Linear> = signed.into_iter().take(MOST_FORMS).map(form).collect();
        let parts = distinct(forms.iter().flat_map(|form| form.parts.keys().copied()));
        Templates { terms, forms, parts, scale, largest_constant }
    }

    pub fn signs(&self) -> Vec<Term> {
        self.forms.iter().map(|form| self.terms.le(self.terms.num(0), form.to_term(&self.terms))).collect()
    }

    pub fn values(&self, state: &mut Evaluator) -> Option<FxHashMap<Term, Rational>> {
        self.parts.iter().map(|&part| Some((part, state.value(part).ok()?.as_num()?.clone()))).collect()
    }

    /// The form that falls most often or, if none does, such a sum of two.
    pub fn guess(&self, points: &[Point], steps: &[Step], places: &[usize]) -> Option<Fit> {
        let sum = |one: &Linear, other: &Linear| {
            let mut sum = one.clone();
            add_multiple(&mut sum, other, &Rational::ONE);
            sum
        };
        let best = |forms: &mut dyn Iterator<Item = Linear>| {
            let judged = forms.filter_map(|form| Some((left_by(steps, |at| value(&form, &points[at]))?, form)));
            judged.min_by_key(|(left, form)| (left.len(), form.parts.len(), !form.constant.is_zero()))
        };
        let pairs =
            || self.forms.iter().enumerate().flat_map(|(at, one)| self.forms[..at].iter().map(move |it| (one, it)));
        let one = Linear { constant: Rational::ONE, ..Linear::default() };
        let (left, form) = best(&mut self.forms.iter().cloned())
            .or_else(|| best(&mut pairs().map(|(one, other)| sum(one, other))))
            .or_else(|| best(&mut self.forms.iter().map(|form| sum(form, &one))))?;
        Some(Fit { functions: vec![form.to_term(&self.terms); places.len()], left })
    }

    /// Small coefficients, and a constant for each place.
    pub fn solve(&self, points: &[Point], steps: &[Step], places: &[usize], control: &Control) -> Option<Fit> {
        let terms = &self.terms;
        let unknown = |number| terms.var(terms.helper(Var::new("coefficient", Sort::INT, VarKind::Rigid), number));
        let scale = |part: Term| if terms.sort(part) == Sort::REAL { self.scale.clone() } else { Rational::ONE };
        let factors: Vec<(Term, Term)> = self.parts.iter().copied().zip((0..MOST_UNKNOWNS).map(unknown)).collect();
        let offsets: FxHashMap<usize, Term> = places.iter().copied().zip((MOST_UNKNOWNS..).map(unknown)).collect();
        let rank = |at: usize| {
            let summand =
                |&(part, factor): &(Term, Term)| terms.scale(&(&points[at].values[&part] * scale(part)), factor);
            terms.sum(factors.iter().map(summand).chain([offsets[&points[at].place]]))
        };
        let falls = |&(from, to): &Step| {
            terms.and([terms.le(terms.num(0), rank(from)), terms.le(terms.add(rank(to), terms.num(1)), rank(from))])
        };
        let mut solver = Solver::quick(terms, control);
        steps.iter().for_each(|&(from, to)| solver.assert(terms.le(rank(to), rank(from))));
        solver.assert(terms.or(steps.iter().map(falls)));
        let within =
            |unknown: Term, most: Term| terms.and([terms.le(terms.neg(most), unknown), terms.le(unknown, most)]);
        let small = |most: i32| {
            let far = (&self.largest_constant * &self.scale + Rational::from(places.len())) * Rational::from(most);
            let offsets = offsets.values().map(|&offset| within(offset, terms.num(far.ceil())));
            terms.and(factors.iter().map(|&(_, factor)| within(factor, terms.num(most))).chain(offsets))
        };
        let mut holds = |wishes: &[Term]| solver.check_within(wishes, TIME_FOR_A_QUERY) == Answer::Sat;
        let mut wishes = vec![LARGEST_COEFFICIENTS.into_iter().map(small).find(|&it| holds(&[it]))?];
        let plain = factors.iter().map(|&(_, factor)| terms.eq(factor, terms.num(0)));
        for wish in distinct(steps.iter().map(falls).chain(plain)) {
            wishes.push(wish);
            if !holds(&wishes) {
                wishes.pop();
            }
        }
        holds(&wishes).then_some(())?;
        let mut number = |unknown: Term| solver.value(unknown)?.as_num().cloned();
        let mut form = Linear::default();
        for &(part, factor) in &factors {
            form.add_term(terms, part, &(number(factor)? * scale(part)));
        }
        let offsets: FxHashMap<usize, Rational> =
            places.iter().map(|place| Some((*place, number(offsets[place])?))).collect::<Option<_>>()?;
        let left = left_by(steps, |at| value(&form, &points[at]) + &offsets[&points[at].place])?;
        let function = |place| terms.add(form.to_term(terms), terms.num(offsets[place].clone()));
        Some(Fit { functions: places.iter().map(function).collect(), left })
    }
}

fn value(form: &Linear, point: &Point) -> Rational {
    form.parts.iter().fold(form.constant.clone(), |sum, (part, factor)| sum + factor * &point.values[part])
}

/// The steps that do not lower `rank`. `None` if one raises it, or none lowers it.
fn left_by(steps: &[Step], rank: impl Fn(usize) -> Rational) -> Option<Vec<Step>> {
    let mut left = Vec::new();
    for &(from, to) in steps {
        let (before, after) = (rank(from), rank(to));
        if after > before {
            return None;
        } else if before < Rational::ZERO || after + Rational::ONE > before {
            left.push((from, to));
        }
    }
    (left.len() < steps.len()).then_some(left)
}
