//! Every relation holds along trajectories that are computed to fifty digits, without the crate's exponential.

use proptest::prelude::*;
use sal_ir::{Assignment, Evaluator, HybridOptions, Rational, Sort, Term, Terms, Value, Var, VarId, VarKind};

use super::seeded;
use crate::dynamics::Dynamics;
use crate::logic::{Atom, map_leaves, normal_form};
use crate::mode::Mode;
use crate::relations::{DIGITS, Fact, Relations, Slice};
use sal_math::matrix::{self, Row};
use sal_math::number::{abs, approximate, is_negative, power, ratio, round};

const PIECES: u64 = 16;

/// Diagonal blocks of every kind of spectrum.
fn block() -> impl Strategy<Value = Vec<Vec<i64>>> {
    prop_oneof![
        (-3..=2i64).prop_map(|a| vec![vec![a]]),
        (-2..=1i64).prop_map(|a| vec![vec![a, 1], vec![0, a]]),
        (-2..=1i64).prop_map(|a| vec![vec![a, 1, 0], vec![0, a, 1], vec![0, 0, a]]),
        (-2..=1i64, 1..=3i64).prop_map(|(a, w)| vec![vec![a, -w], vec![w, a]]),
        (-1..=1i64).prop_map(|a| vec![vec![a, -1, 1, 0], vec![1, a, 0, 1], vec![0, 0, a, -1], vec![0, 0, 1, a]]),
        prop::collection::vec(prop::collection::vec(-3..=2i64, 2), 2),
        prop::collection::vec(prop::collection::vec(-2..=1i64, 3), 3),
    ]
}

/// The blocks on a diagonal, in a sheared basis.
fn matrix_of(blocks: &[Vec<Vec<i64>>], shears: &[(usize, usize, i64)]) -> Vec<Row> {
    let size = blocks.iter().map(Vec::len).sum();
    let mut rows: Vec<Row> = Vec::new();
    for block in blocks {
        let offset = rows.len();
        for entries in block {
            let entry = |column: usize| column.checked_sub(offset).and_then(|at| entries.get(at)).copied();
            rows.push((0..size).map(|column| entry(column).unwrap_or(0).into()).collect());
        }
    }
    for (to, from, halves) in shears.iter().map(|&(to, from, halves)| (to % size, from % size, halves)) {
        let (factor, source) = (ratio(if to == from { 0 } else { halves }, 2), rows[from].clone());
        matrix::add_multiple(&mut rows[to], &factor, &source);
        rows.iter_mut().for_each(|row| row[from] = &row[from] - &factor * &row[to]);
    }
    rows
}

/// `rates` applied to a state, which ends with the held variable and the constant.
fn velocity(rates: &[Row], state: &[Rational]) -> Row {
    let dot = |rate: &Row| rate.iter().zip(state).fold(Rational::ZERO, |sum, (a, b)| sum + a * b);
    rates.iter().map(dot).chain([Rational::ZERO, Rational::ZERO]).collect()
}

fn advance(rates: &[Row], start: &Row, time: &Rational) -> Row {
    let (mut sum, mut term, unit) = (start.clone(), start.clone(), power(2, -170));
    for order in 1u32.. {
        let factor = time / Rational::from(order);
        term = velocity(rates, &term).iter().map(|entry| round(&(entry * &factor), &unit)).collect();
        if matrix::is_zero(&term) {
            break;
        }
        matrix::add_multiple(&mut sum, &Rational::ONE, &term);
    }
    sum
}

/// Bounds that the trajectory keeps to. Those of a monotone coordinate are its two ends, so that faces matter.
fn invariant(terms: &Terms, vars: &[VarId], rates: &[Row], states: &[Row]) -> Term {
    let bounds = |(index, &var): (usize, &VarId)| {
        let speeds: Vec<Rational> = states.iter().map(|state| velocity(rates, state)[index].clone()).collect();
        let fastest = speeds.iter().map(abs).max().unwrap();
        let clear =
            |speed: &Rational| is_negative(speed) == is_negative(&speeds[0]) && abs(speed) * ratio(8, 1) > fastest;
        let margin = if speeds.iter().all(clear) { Rational::ZERO } else { fastest + Rational::ONE };
        let values = || states.iter().map(|state| &state[index]);
        let (low, high) = (values().min().unwrap() - &margin, values().max().unwrap() + &margin);
        [terms.le(terms.num(low), terms.var(var)), terms.le(terms.var(var), terms.num(high))]
    };
    normal_form(terms, terms.and(vars.iter().enumerate().flat_map(bounds)))
}

/// All that the abstraction and its refinement may ever say of a flow of this duration.
fn everything(terms: &Terms, relations: Relations, size: usize, time: &Rational) -> Vec<(String, Term)> {
    let positive = Some(time.clone()).filter(|time| !time.is_zero());
    let strongest =
        HybridOptions { nonlinear: true, time_aware: true, min_dwell: positive.clone(), ..Default::default() };
    let mut facts: Vec<Fact> = relations.initial(&strongest);
    facts.extend(relations.eigen(&HybridOptions::default(), 2 * DIGITS));
    facts.extend(relations.sampled_with(time, 2 * DIGITS));
    let sampled = HybridOptions { timed: positive, ..Default::default() };
    facts.extend(relations.initial(&sampled));
    let mut all: Vec<_> = facts.iter().map(|fact| (fact.title.clone(), fact.formula(terms))).collect();
    all.push(("cheap".into(), relations.cheap(&sampled)));
    let directions: Vec<Row> = (0..size).map(|index| matrix::unit(size, index)).collect();
    for width in [1.0, 1.0 / 16.0, 1.0 / 4096.0] {
        let from = (approximate(time) / width).floor() * width;
        all.extend(relations.slice(Slice { from, to: from + width }, &directions).map(|it| ("slice".into(), it)));
        all.extend(relations.tail(from).map(|it| ("tail".into(), it)));
    }
    all.push(("interior".into(), relations.interior(&(time / ratio(3, 1)), 8)));
    all
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn relations_hold_along_trajectories(
        blocks in prop::collection::vec(block(), 1..=2),
        shears in prop::collection::vec((0..8usize, 0..8usize, -2..=2i64), 0..4),
        inputs in prop::collection::vec((-1..=1i64, -2..=2i64), 8),
        start in prop::collection::vec(-30..=30i64, 9),
        tenths in 1..=30i64,
    ) {
        let mut rates = matrix_of(&blocks, &shears);
        let size = rates.len();
        rates.iter_mut().zip(&inputs).for_each(|(rate, &(held, constant))| rate.extend([held.into(), constant.into()]));
        rates[0][size] = Rational::ONE;
        let terms = Terms::new();
        let declare = |name: String| terms.declare(Var::new(name, Sort::REAL, VarKind::State));
        let vars: Vec<VarId> = (0..=size).map(|index| declare(format!("x{index}"))).collect();
        let duration = declare("t".into());
        let rate = |row: &Row| {
            let values = vars.iter().map(|&var| terms.var(var)).chain([terms.num(1)]);
            terms.sum(values.zip(row).map(|(value, factor)| terms.scale(factor, value)))
        };
        let equations: Vec<(VarId, Term)> = vars.iter().copied().zip(rates.iter().map(rate)).collect();
        let dynamics = Dynamics::new(&terms, &equations).unwrap();

        let start: Row = start[..=size].iter().map(|&value| ratio(value, 10)).chain([Rational::ONE]).collect();
        let mut cases = [Rational::ZERO, power(10, -12), ratio(tenths, 10)].map(|time| (start.clone(), time)).to_vec();
        // Where an eigenform almost vanishes, rounding its coefficients decides its sign.
        if let Some(part) = dynamics.spectrum.parts.last() {
            let form = matrix::times(&part.eigenforms(12)[0].re, &part.space.rows);
            let (pivot, mut near) = (form.iter().position(|entry| !entry.is_zero()).unwrap(), start.clone());
            near[pivot] -= &velocity(std::slice::from_ref(&form), &start)[0] / &form[pivot];
            cases.extend([Rational::ZERO, ratio(tenths, 10)].map(|time| (near.clone(), time)));
        }
        let mut mode = Mode::unbounded(Vec::new(), dynamics);
        for (start, time) in cases {
            let stride = &time / Rational::from(PIECES);
            let states = std::iter::successors(Some(start), |state| Some(advance(&rates, state, &stride)));
            let states: Vec<Row> = states.take(PIECES as usize + 1).collect();
            mode.invariant.certain = invariant(&terms, &vars[..size], &rates, &states);
            let [before, after] = [&states[0], &states[PIECES as usize]].map(|state| {
                let values = vars.iter().zip(state).chain([(&duration, &time)]);
                values.map(|(&var, value)| (var, Value::Num(value.clone()))).collect::<Assignment>()
            });
            let rigid = Assignment::default();
            let mut step = Evaluator::new(&terms, &rigid, &[&before, &after]);
            let within_precision = |leaf| match Atom::of(&terms, leaf).filter(|_| !time.is_zero()) {
                Some(atom) => terms.and(atom.sides().iter().map(|side| terms.le(side.to_term(&terms), terms.num(power(10, -36))))),
                None => leaf,
            };
            for (title, formula) in everything(&terms, Relations::new(&terms, &mode, terms.var(duration)), size, &time) {
                let formula = map_leaves(&terms, normal_form(&terms, formula), within_precision);
                prop_assert!(step.holds(formula) == Ok(true), "{title} fails after {time} from {:?}", states[0]);
            }
        }
    }
}
