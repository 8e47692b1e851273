//! Interpolation: replaces the bounds of a cube that cannot be entered by the sums of them that tell why.

use sal_ir::number_traits::UnsignedAbs;
use sal_ir::{Evaluator, Linear, Rational, Term, Terms, Trace, UBig};
use sal_search::cube::{Comparison, Cube, Relation, add_multiple, is_control, scaled};
use sal_solver::farkas;

use super::frames::{Blocking, Frames, Literals};

/// An interpolant with so many more literals than its cube explains nothing.
const MOST_GROWTH: usize = 4;

/// Sums of sums grow without end, and our solver has 64 bits.
const LARGEST_NUMBER: u32 = 1 << 16;

/// A cube that holds all of `cube`, which is blocked at `level`, and is blocked there too.
pub(super) fn interpolate(frames: &mut Frames, cube: &[Term], level: u32) -> Option<Literals> {
    let (model, terms) = (frames.stepper.board.model(), frames.terms);
    let mut interpolant = Interpolant::new(terms, cube);
    while interpolant.is_promising() {
        let wider = interpolant.literals();
        let (path, known) = if frames.stepper.is_possible_initially(&wider)? {
            (model.trace(&mut frames.stepper.initial, 0..=0), vec![model.state, model.init])
        } else if let Blocking::Blocked(needed) = frames.block(level, &wider)? {
            return Some(needed);
        } else {
            let mut known = frames.background();
            known.extend(frames.frame(level - 1).chain([terms.not(terms.and(wider))]));
            (model.trace(&mut frames.stepper.solver, 0..=1), known)
        };
        if path.and_then(|path| interpolant.exclude(&path, known)).is_none() {
            break;
        }
    }
    Some(cube.to_vec())
}

/// Consequences of a cube, which are gathered until they are as impossible as the cube is.
pub(super) struct Interpolant<'a> {
    terms: &'a Terms,
    /// The literals that are not about quantities.
    cases: Vec<Term>,
    bounds: Vec<Comparison>,
    sums: Vec<Comparison>,
}

impl<'a> Interpolant<'a> {
    pub fn new(terms: &'a Terms, cube: &[Term]) -> Interpolant<'a> {
        let is_case = |part: &Term| terms.as_var(*part).is_some_and(|(var, _)| is_control(terms, var));
        let (mut cases, mut bounds) = (Vec::new(), Vec::new());
        for &literal in cube {
            match Comparison::of(terms, literal) {
                Some(bound) if bound.relation != Relation::Equal && !bound.sum.parts.keys().all(is_case) => {
                    bounds.push(bound);
                }
                _ => cases.push(literal),
            }
        }
        Interpolant { terms, cases, bounds, sums: Vec::new() }
    }

    pub fn is_promising(&self) -> bool {
        !self.bounds.is_empty() && self.sums.len() <= self.bounds.len() + MOST_GROWTH
    }

    pub fn literals(&self) -> Literals {
        Cube { comparisons: self.sums.clone(), others: self.cases.clone() }.literals(self.terms)
    }

    /// Adds a literal that is false at the end of `path`, and of all paths that satisfy `known` in the same way. The
    /// formulas of `known` that hold of `path` must contradict the cube at its end.
    pub fn exclude(&mut self, path: &Trace, mut known: Vec<Term>) -> Option<()> {
        let (terms, last) = (self.terms, path.states.len() - 1);
        let states: Vec<_> = path.states.iter().map(|state| &state.values).collect();
        let mut values = Evaluator::new(terms, &path.rigid, &states);
        known.retain(|&formula| values.holds(formula) == Ok(true));
        known.push(terms.shift(terms.and(self.cases.iter().copied()), last as u32));
        let mut rows: Vec<(Linear, bool)> = Vec::new();
        for comparison in Cube::implying(terms, terms.and(known), &mut values)?.comparisons {
            let Comparison { sum, relation } = comparison.normal(terms);
            rows.extend((relation == Relation::Equal).then(|| (scaled(&sum, &Rational::NEG_ONE), false)));
            rows.push((sum, relation == Relation::Below));
        }
        let own = rows.len();
        for Comparison { sum, relation } in &self.bounds {
            let parts = sum.parts.iter().map(|(&part, factor)| (terms.shift(part, last as u32), factor.clone()));
            rows.push((
                Linear { parts: parts.collect(), constant: sum.constant.clone() },
                *relation == Relation::Below,
            ));
        }
        let sum = farkas(&rows).map(|multipliers| {
            let (mut sum, mut constant, mut relation) = (Linear::default(), Rational::ZERO, Relation::Below);
            for (row, factor) in multipliers {
                if let Some(at) = row.checked_sub(own) {
                    add_multiple(&mut sum, &self.bounds[at].sum, &factor);
                } else {
                    constant -= &rows[row].0.constant * factor;
                    relation = if rows[row].1 { Relation::AtMost } else { relation };
                }
            }
            // The negation of what is known, whose variables cancel those of the bounds.
            Comparison { sum: Linear { constant, ..sum }, relation }.normal(terms)
        });
        // Over the integers the contradiction may not be a sum.
        let mut end = Evaluator::new(terms, &path.rigid, &states[last..]);
        let mut candidates = sum.iter().filter(|it| is_small(&it.sum)).chain(&self.bounds);
        self.sums.push(candidates.find(|it| end.holds(it.to_term(terms)) == Ok(false))?.clone());
        Some(())
    }
}

fn is_small(sum: &Linear) -> bool {
    let largest = UBig::from(LARGEST_NUMBER);
    *sum.constant.denominator() <= largest && sum.parts.values().all(|it| it.numerator().unsigned_abs() <= largest)
}
