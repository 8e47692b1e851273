//! Turns a blocked cube into a lemma that excludes as much as it can.

use rustc_hash::FxHashMap;
use sal_ir::{Linear, Rational, Term, Terms};

use super::frames::{Blocking, Frames, Literals};
use super::interpolation::interpolate;
use crate::features::thresholds;
use sal_search::cube::{Comparison, Relation, add_multiple, is_control, scaled};

/// After this many literals in a row could not be dropped, the rest probably cannot be either.
const FAILURES_IN_A_ROW: usize = 6;

/// A cube without the constants of its bounds.
type Shape = Vec<Term>;

/// By default it only drops literals, and so brings in no new atom.
#[derive(Default)]
pub(super) struct Generaliser {
    /// How often each literal has ended up in a lemma. Rare ones are dropped first.
    activity: FxHashMap<Term, u32>,
    /// The last lemma of each shape. A shape that recurs is the sign of a series that never ends.
    last_of_shape: FxHashMap<Shape, FxHashMap<Term, Rational>>,
    thresholds: Vec<Rational>,
    /// If it may bring in atoms: the lemmas still to be learnt before it interpolates and blocks obstacles.
    hasty_lemmas: Option<usize>,
}

impl Generaliser {
    pub fn new(frames: &Frames, hasty_lemmas: usize) -> Generaliser {
        let (thresholds, hasty_lemmas) = (thresholds(frames.stepper.board), Some(hasty_lemmas));
        Generaliser { thresholds, hasty_lemmas, ..Generaliser::default() }
    }

    /// Learns a lemma from a `cube` that is blocked at `level`, and returns it with the level that it reaches.
    pub fn learn(&mut self, frames: &mut Frames, cube: Literals, level: u32, top: u32) -> Option<(Term, u32)> {
        self.generalise(frames, cube, (level, top), self.hasty_lemmas == Some(0))
    }

    fn generalise(
        &mut self,
        frames: &mut Frames,
        cube: Literals,
        (mut level, top): (u32, u32),
        blocks_obstacles: bool,
    ) -> Option<(Term, u32)> {
        let mut cube = self.drop_literals(frames, cube, level, blocks_obstacles)?;
        if self.hasty_lemmas == Some(0) {
            let wider = interpolate(frames, &cube, level)?;
            if wider != cube {
                cube = self.drop_literals(frames, wider, level, blocks_obstacles)?;
            }
        }
        while level < top {
            let Blocking::Blocked(smaller) = frames.block(level + 1, &cube)? else { break };
            (cube, level) = (smaller, level + 1);
        }
        if let Some(left) = &mut self.hasty_lemmas {
            *left = left.saturating_sub(1);
            cube = self.widen(frames, cube, level)?;
        }
        cube.iter().for_each(|&literal| *self.activity.entry(literal).or_default() += 1);
        let holds = excluding(frames.terms, &cube);
        frames.add(holds, Some(cube), level);
        Some((holds, level))
    }

    fn drop_literals(
        &mut self,
        frames: &mut Frames,
        mut cube: Literals,
        level: u32,
        blocks_obstacles: bool,
    ) -> Option<Literals> {
        let mut order = cube.clone();
        order.sort_by_key(|literal| self.activity.get(literal));
        let mut failures = 0;
        for literal in order {
            if failures < FAILURES_IN_A_ROW && cube.len() > 1 && cube.contains(&literal) {
                let mut dropped = replace(frames, &mut cube, &[literal], None, level)?;
                if !dropped && blocks_obstacles && level > 1 && self.block_obstacle(frames, &cube, literal, level)? {
                    dropped = replace(frames, &mut cube, &[literal], None, level)?;
                }
                failures = if dropped { 0 } else { failures + 1 };
            }
        }
        Some(cube)
    }

    /// Just after `literal` could not be dropped: excludes the state that stood in the way, if one lemma can.
    fn block_obstacle(&mut self, frames: &mut Frames, cube: &[Term], literal: Term, level: u32) -> Option<bool> {
        let rest: Literals = cube.iter().copied().filter(|&it| it != literal).collect();
        if frames.stepper.is_possible_initially(&rest)? {
            return Some(false);
        }
        let obstacle = frames.predecessors(&rest)?;
        if frames.stepper.is_possible_initially(&obstacle)? {
            return Some(false);
        }
        let Blocking::Blocked(needed) = frames.block(level - 1, &obstacle)? else { return Some(false) };
        self.generalise(frames, needed, (level - 1, level), false).map(|_| true)
    }

    /// Guesses the limit of a series of lemmas that differ only in their constants.
    fn widen(&mut self, frames: &mut Frames, mut cube: Literals, level: u32) -> Option<Literals> {
        let terms = frames.terms;
        let is_control = |part: &Term| terms.as_var(*part).is_some_and(|(var, _)| is_control(terms, var));
        let bound = |&literal: &Term| {
            let comparison = Comparison::of(terms, literal).filter(|it| it.relation != Relation::Equal)?;
            let form = Linear { constant: Rational::ZERO, ..comparison.sum.clone() }.to_term(terms);
            (!comparison.sum.parts.keys().all(is_control)).then_some((literal, form, comparison))
        };
        let bounds: Vec<(Term, Term, Comparison)> = cube.iter().filter_map(bound).collect();
        let form = |literal: &Term| bounds.iter().find(|it| it.0 == *literal).map_or(*literal, |it| it.1);
        let mut shape: Shape = cube.iter().map(form).collect();
        shape.sort_unstable();
        let constants = bounds.iter().map(|(_, form, comparison)| (*form, comparison.sum.constant.clone())).collect();
        let Some(earlier) = self.last_of_shape.insert(shape, constants) else { return Some(cube) };
        let drift = |(literal, form, comparison): (Term, Term, Comparison)| {
            let drift = &comparison.sum.constant - earlier.get(&form)?;
            (!drift.is_zero()).then_some((literal, comparison, drift))
        };
        let moving: Vec<(Term, Comparison, Rational)> = bounds.into_iter().filter_map(drift).collect();

        // Two bounds that move against each other have a sum that stands still.
        for (one, rising, up) in moving.iter().filter(|it| it.2 > Rational::ZERO) {
            for (other, falling, down) in moving.iter().filter(|it| it.2 < Rational::ZERO) {
                let mut sum = scaled(&rising.sum, &-down);
                add_multiple(&mut sum, &falling.sum, up);
                let is_strict = [rising.relation, falling.relation].contains(&Relation::Below);
                let relation = if is_strict { Relation::Below } else { Relation::AtMost };
                if cube.contains(one) && cube.contains(other) && !sum.parts.is_empty() {
                    let merged = Comparison { sum, relation }.normal(terms).to_term(terms);
                    replace(frames, &mut cube, &[*one, *other], Some(merged), level)?;
                }
            }
        }
        for (literal, comparison, _) in moving {
            if cube.contains(&literal) {
                self.loosen(frames, &mut cube, (literal, comparison), level)?;
            }
        }
        Some(cube)
    }

    /// Moves one bound out to the farthest constant of the model at which the cube is still blocked.
    fn loosen(&self, frames: &mut Frames, cube: &mut Literals, bound: (Term, Comparison), level: u32) -> Option<()> {
        let (terms, (mut literal, Comparison { sum, .. })) = (frames.terms, bound);
        let at = |constant: &Rational, relation| {
            let sum = Linear { constant: constant.clone(), ..sum.clone() };
            Comparison { sum, relation }.normal(terms).to_term(terms)
        };
        let looser = self.thresholds.iter().rev().filter(|&constant| *constant < sum.constant);
        let rungs: Vec<Term> = looser.flat_map(|it| [at(it, Relation::Below), at(it, Relation::AtMost)]).collect();
        let mut rungs = &rungs[..];
        while !rungs.is_empty() && cube.contains(&literal) {
            let middle = rungs.len() / 2;
            if replace(frames, cube, &[literal], Some(rungs[middle]), level)? {
                (literal, rungs) = (rungs[middle], &rungs[middle + 1..]);
            } else {
                rungs = &rungs[..middle];
            }
        }
        Some(())
    }
}

/// The negation of `cube` as the user will read it, with `x /= 1` for `x < 1 OR x > 1`.
pub(super) fn excluding(terms: &Terms, cube: &[Term]) -> Term {
    let weak =
        |literal: Term| Comparison::of(terms, literal).filter(|it| it.relation == Relation::AtMost).map(|it| it.sum);
    let joined = |&literal: &Term| {
        let sum = weak(literal)?;
        let opposite = scaled(&sum, &Rational::NEG_ONE);
        cube.iter().find(|&&other| weak(other).as_ref() == Some(&opposite))?;
        let sum = if *sum.parts.values().next()? > Rational::ZERO { sum } else { opposite };
        Some(Comparison { sum, relation: Relation::Equal }.to_term(terms))
    };
    terms.or(cube.iter().map(|literal| terms.not(joined(literal).unwrap_or(*literal))))
}

/// Puts `new` in the place of the `old` literals, which imply it, if the cube is then still blocked.
fn replace(frames: &mut Frames, cube: &mut Literals, old: &[Term], new: Option<Term>, level: u32) -> Option<bool> {
    let mut wider: Literals = cube.iter().copied().filter(|literal| !old.contains(literal)).chain(new).collect();
    wider.sort_unstable();
    wider.dedup();
    if frames.stepper.is_possible_initially(&wider)? {
        return Some(false);
    }
    let Blocking::Blocked(needed) = frames.block(level, &wider)? else { return Some(false) };
    *cube = needed;
    Some(true)
}
