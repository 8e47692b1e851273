//! Guesses sets that no solution leaves: a box, or a level set of something like an energy.

use std::cell::Cell;
use std::collections::BTreeSet;

use sal_flow::plant::calculus::{Monomial, derivative, is_square};
use sal_flow::plant::{Plant, level};
use sal_ir::{Elementary, Op, Pipe, Rational, Term, VarId};
use sal_math::matrix::left_kernel;
use sal_math::number::short;
use sal_pipe::Interval;
use sal_pipe::automaton::Automaton;
use sal_pipe::barrier::{Barrier, Level};
use sal_pipe::outcome::Stop;

use crate::choices::along;

/// Bounds the whole search by the work done, which is the same in every run.
const MOST_POLLS: usize = 5000;
const LEVELS: i32 = 60;
const MOST_PUSHES: usize = 400;
const MOST_FUNCTIONS: usize = 12;

pub fn find(plant: &Plant, automaton: &Automaton, stop: Stop) -> Option<Pipe> {
    let polls = Cell::new(0);
    let stop: Stop = &|| polls.replace(polls.get() + 1) > MOST_POLLS || stop();
    Barrier::new(automaton, None, stop)?;
    let (terms, start) = (plant.terms, automaton.initial_box(&automaton.starts[0])?);
    let pipe = |region: Vec<Interval>, function| Pipe::Barrier {
        region: region.into_iter().map(|it| [it.low, it.high]).collect(),
        function,
    };
    let mut region = start.clone();
    if grow(automaton, None, &mut region, stop).is_ok() {
        return Some(pipe(region, None));
    }
    functions(plant).into_iter().take(MOST_FUNCTIONS).find_map(|function| {
        let program = level(plant, function)?.function;
        let corner = |bits: usize| start.iter().enumerate().map(move |(at, it)| [it.low, it.high][bits >> at & 1]);
        let corners = (0..1 << start.len()).map(|bits| corner(bits).collect::<Vec<f64>>());
        let points = corners.chain([start.iter().map(|it| it.middle()).collect()]);
        let heights: Vec<f64> = points.map(|point| Some(program.results(&point)?[0])).collect::<Option<_>>()?;
        let heights = heights.into_iter().map(Interval::point).reduce(Interval::hull)?;
        let unit = 0.02 * heights.width().max(1e-3 * heights.magnitude()).max(1e-6);
        let mut region = start.clone();
        for step in 0..LEVELS {
            let function = terms.sub(function, terms.num(short(heights.high + unit * 1.15f64.powi(step), 6)));
            match grow(automaton, Some(&level(plant, function)?), &mut region, stop) {
                Ok(()) => return Some(pipe(region, Some(function))),
                Err(Trouble::Leaks) => {}
                Err(Trouble::Unsafe) => break,
            }
        }
        None
    })
}

enum Trouble {
    /// A larger set may be closed.
    Leaks,
    Unsafe,
}

/// Pushes each face of a box outward until nothing crosses it.
fn grow(automaton: &Automaton, level: Option<&Level>, region: &mut [Interval], stop: Stop) -> Result<(), Trouble> {
    let barrier = Barrier::new(automaton, level, stop).ok_or(Trouble::Unsafe)?;
    for push in 1..=MOST_PUSHES {
        let faces = (0..region.len()).flat_map(|at| [(at, false), (at, true)]);
        let open: Vec<(usize, bool)> =
            faces.filter(|&(at, is_upper)| !barrier.is_closed_at(region, at, is_upper)).collect();
        if stop() || ((open.is_empty() || push % 16 == 0) && !barrier.is_safe(region)) {
            break;
        }
        if open.is_empty() {
            return barrier.prove(region).map_err(|_| Trouble::Leaks);
        }
        for (at, is_upper) in open {
            let range = &mut region[at];
            let stride =
                (if level.is_some() { 0.08 } else { 0.02 } * range.width()).max(1e-3 * range.magnitude()).max(1e-6);
            // Zero is where roots and logarithms end, so it is approached with care at first.
            let is_careful = !is_upper && range.low > 1e-3 * range.high;
            match is_upper {
                true => range.high += stride,
                false => range.low -= if is_careful { stride.min(0.25 * range.low) } else { stride },
            }
        }
    }
    Err(Trouble::Unsafe)
}

/// Combinations of simple terms whose derivative has nothing but squares, when the inputs are at their middles.
fn functions(plant: &Plant) -> Vec<Term> {
    let terms = plant.terms;
    let middle =
        |var: VarId, _| Some(terms.num(along(&plant.inputs[plant.column(var)?.checked_sub(plant.size)?], 0.5)));
    let rates = plant.places[0].steps[0].rates.iter();
    let rates: Vec<(VarId, Term)> = rates.map(|&(var, rate)| (var, terms.substitute(rate, middle))).collect();
    let vars: Vec<Term> = rates.iter().filter(|it| !terms.is_literal(it.1)).map(|it| terms.var(it.0)).collect();
    let mut basis = vars.clone();
    for (at, &var) in vars.iter().enumerate() {
        let square = terms.mul(var, var);
        basis.extend(vars[at..].iter().map(|&other| terms.mul(var, other)));
        basis.extend([terms.mul(square, var), terms.mul(square, square), terms.elementary(Elementary::Ln, var)]);
    }
    for term in terms.post_order(rates.iter().map(|it| it.1)) {
        match (terms.op(term), terms.args(term)) {
            (Op::Elementary(Elementary::Sin), &[angle]) => basis.push(terms.elementary(Elementary::Cos, angle)),
            (Op::Elementary(Elementary::Cos), &[angle]) => basis.push(terms.elementary(Elementary::Sin, angle)),
            (Op::Elementary(Elementary::Exp), _) => basis.push(term),
            _ => {}
        }
    }
    let changes: Vec<_> = basis.into_iter().filter_map(|it| Some((it, derivative(terms, &rates, it)?))).collect();
    let mut found = Vec::new();
    // First what is conserved, and then what may decay.
    for may_decay in [false, true] {
        let all = changes.iter().flat_map(|it| it.1.0.keys());
        let columns: BTreeSet<&Monomial> = all.filter(|it| !may_decay || !is_square(it) || it.is_empty()).collect();
        let row = |change: &sal_flow::plant::calculus::Polynomial| -> Vec<Rational> {
            columns.iter().map(|&it| change.0.get(it).cloned().unwrap_or_default()).chain([Rational::ZERO]).collect()
        };
        if changes.is_empty() {
            break;
        }
        let kernel = left_kernel(&changes.iter().map(|it| row(&it.1)).collect::<Vec<_>>());
        let combined =
            |factors: &Vec<Rational>| terms.sum(factors.iter().zip(&changes).map(|(by, it)| terms.scale(by, it.0)));
        let singles: Vec<Term> = kernel.rows.iter().map(combined).collect();
        for function in singles.iter().copied().chain([terms.sum(singles.iter().copied())]) {
            for signed in [function, terms.neg(function)] {
                let decays = derivative(terms, &rates, signed).is_some_and(|it| it.is_never_positive());
                found.extend((decays && !terms.is_literal(signed) && !found.contains(&signed)).then_some(signed));
            }
        }
    }
    found
}
