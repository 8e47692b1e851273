//! Finds the least box, with its corners on a grid, that holds initially and that no step leaves.
//!
//! The box starts empty and grows to take in each counterexample to induction. The grid makes that end, and keeps
//! the bounds round enough to be read.

use std::collections::BTreeSet;

use sal_ir::number_traits::Abs;
use sal_ir::{Control, Rational, Sort, System, Term, Terms, VarId};
use sal_solver::{Answer, Solver};

/// One decade of the grid's distances from its centre, in hundredths. Each is about a tenth above the last.
const DECADE: [u32; 26] = [
    100, 110, 120, 130, 140, 150, 160, 180, 200, 220, 240, 260, 280, 300, 330, 360, 400, 450, 500, 550, 600, 660, 720,
    800, 880, 950,
];
/// A bound is dropped when it is this many times the model's largest constant.
const HUGE: u32 = 100;

/// An end that is `None` is unbounded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Interval {
    low: Option<Rational>,
    high: Option<Rational>,
}

impl Interval {
    pub fn contains(&self, terms: &Terms, term: Term) -> Term {
        let low = self.low.iter().map(|low| terms.le(terms.num(low.clone()), term));
        terms.and(low.chain(self.high.iter().map(|high| terms.le(term, terms.num(high.clone())))))
    }

    /// Without the ends that the type of `var` gives already.
    fn beyond_type(self, terms: &Terms, var: VarId) -> Interval {
        let info = terms.info(var);
        Interval {
            low: self.low.filter(|low| info.low.as_ref().is_none_or(|given| *low > given.clone().into())),
            high: self.high.filter(|high| info.high.as_ref().is_none_or(|given| *high < given.clone().into())),
        }
    }
}

/// One side of the box.
struct Side {
    var: VarId,
    grid: BTreeSet<Rational>,
    /// `None` until the variable has been seen with a value.
    interval: Option<Interval>,
}

impl Side {
    /// Keeps only the ends of the interval, and the tenths of the cell inside each.
    fn refine(&mut self, sort: Sort) {
        let Some(Interval { low, high }) = &self.interval else { return };
        let above = low.iter().filter_map(|low| Some((low, self.grid.range(low..).nth(1)?)));
        let below = high.iter().filter_map(|high| Some((high, self.grid.range(..high).next_back()?)));
        let tenths = |(end, next): (&Rational, &Rational)| {
            (1..=10).map(|count| end + (next - end) * Rational::from(count) / Rational::from(10)).collect::<Vec<_>>()
        };
        let points = above.chain(below).flat_map(tenths).chain(low.iter().chain(high).cloned());
        self.grid = points.filter(|point| sort == Sort::REAL || point.is_int()).collect();
    }

    fn take_in(&mut self, value: &Rational) {
        let low = self.grid.range(..=value).next_back().cloned();
        let high = self.grid.range(value..).next().cloned();
        self.interval = Some(match self.interval.take() {
            None => Interval { low, high },
            Some(old) => Interval {
                low: old.low.zip(low).map(|(old, new)| old.min(new)),
                high: old.high.zip(high).map(|(old, new)| old.max(new)),
            },
        });
    }
}

/// An interval for each of `vars`, or `None` for all if the system has no initial state.
/// There is no answer if the solver gives up.
pub(crate) fn infer(system: &System, vars: &[VarId], control: &Control) -> Option<Vec<Option<Interval>>> {
    let terms = &system.terms;
    let (state, init, step) = (system.state_formula(), system.init_formula(), system.step_formula());
    let constants = constants(terms, [state, init, step]);
    let mut solver = Solver::quick(terms, control);
    solver.assert(state);
    solver.assert(init);
    match solver.check(&[]) {
        Answer::Sat => {}
        Answer::Unsat => return Some(vec![None; vars.len()]),
        Answer::Unknown => return None,
    }
    let first = values(&mut solver, terms, vars, 0)?;
    let side = |(&var, value): (&VarId, Rational)| {
        let mut grid = grid(&Rational::ZERO, &constants, terms.info(var).sort);
        let is_unique = solver.check(&[terms.ne(terms.var(var), terms.num(value.clone()))]) == Answer::Unsat;
        grid.extend(is_unique.then_some(value));
        Side { var, grid, interval: None }
    };
    let mut sides: Vec<Side> = vars.iter().zip(first).map(side).collect();
    grow(&mut sides, &mut solver, terms, 0)?;

    // A regulated quantity stays near where it starts, so that is where its grid should be finest.
    for side in &mut sides {
        if let Some(Interval { low: Some(low), high: Some(high) }) = &side.interval {
            side.grid = grid(&((low + high) / Rational::from(2)), &constants, terms.info(side.var).sort);
        }
    }
    solver.reset();
    solver.assert(state);
    solver.assert(step);
    solver.assert_at(state, 1);
    let start: Vec<Option<Interval>> = sides.iter().map(|side| side.interval.clone()).collect();
    grow(&mut sides, &mut solver, terms, 1)?;

    // Rounding adds up along a chain, so the box grows once more, through finer cells just inside its ends.
    for (side, start) in sides.iter_mut().zip(start) {
        side.refine(terms.info(side.var).sort);
        side.interval = start;
    }
    grow(&mut sides, &mut solver, terms, 1)?;
    Some(sides.into_iter().map(|side| Some(side.interval?.beyond_type(terms, side.var))).collect())
}

/// Grows the box until it holds at `step`, given that it held before.
fn grow(sides: &mut [Side], solver: &mut Solver, terms: &Terms, step: u32) -> Option<()> {
    let vars: Vec<VarId> = sides.iter().map(|side| side.var).collect();
    loop {
        let inside = |step: u32| {
            let contains = |side: &Side| Some(side.interval.as_ref()?.contains(terms, terms.var_at(side.var, step)));
            terms.and(sides.iter().map(|side| contains(side).unwrap_or(Term::FALSE)))
        };
        let escape: Vec<Term> = (0..step).map(inside).chain([terms.not(inside(step))]).collect();
        match solver.check(&escape) {
            Answer::Sat => {}
            Answer::Unsat => return Some(()),
            Answer::Unknown => return None,
        }
        sides.iter_mut().zip(values(solver, terms, &vars, step)?).for_each(|(side, value)| side.take_in(&value));
    }
}

fn values(solver: &mut Solver, terms: &Terms, vars: &[VarId], step: u32) -> Option<Vec<Rational>> {
    vars.iter().map(|&var| solver.value_at(terms.var(var), step)?.as_num().cloned()).collect()
}

fn constants(terms: &Terms, roots: impl IntoIterator<Item = Term>) -> BTreeSet<Rational> {
    terms.post_order(roots).into_iter().filter_map(|term| terms.as_num(term).cloned()).collect()
}

fn grid(centre: &Rational, constants: &BTreeSet<Rational>, sort: Sort) -> BTreeSet<Rational> {
    let largest = constants.iter().map(|constant| constant.clone().abs()).fold(Rational::ONE, Rational::max);
    let huge = largest * Rational::from(HUGE);
    let hundredths = Rational::ONE / Rational::from(10_000);
    let units = std::iter::successors(Some(hundredths), |unit| Some(unit * Rational::from(10)));
    let distances = units.flat_map(|unit| DECADE.map(|step| &unit * Rational::from(step)));
    let points = distances.take_while(|distance| *distance <= huge).flat_map(|far| [centre - &far, centre + &far]);
    let points = points.chain(constants.iter().flat_map(|constant| [constant.clone(), -constant]));
    points.chain([centre.clone(), Rational::ZERO]).filter(|point| sort == Sort::REAL || point.is_int()).collect()
}
