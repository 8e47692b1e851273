//! PDR over predicates (Cimatti et al., 2014). A cube gives the truth of each predicate, so there are only finitely
//! many. A chain of cubes that no run follows yields interpolants, whose atoms become predicates.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashSet;
use sal_ir::{Op, Sort, Term, Terms};
use sal_search::cube::{Comparison, Cube};
use sal_search::{Board, OpenGoal, Sample};

use super::frames::{Blocking, Frames, Literals};
use super::generalise::Generaliser;
use super::interpolation::Interpolant;
use super::obligation::{Obligation, follow};
use super::turns::in_slices;
use crate::features::Features;

/// The conditions of a large model would make each cube a single state.
const MOST_SEEDS: usize = 120;

#[derive(Default)]
struct Search {
    /// The frames up to this one exclude every violation.
    blocked: Option<u32>,
    /// Some state of each steps into its successor, though not every one.
    obligations: Vec<Obligation>,
    queue: BinaryHeap<(Reverse<u32>, usize)>,
}

struct Engine<'b, 'a> {
    board: &'b Board<'a>,
    terms: &'a Terms,
    frames: Frames<'b, 'a>,
    generaliser: Generaliser,
    /// For each variable of a few values, that it has each of them.
    cases: Vec<Term>,
    predicates: Vec<Term>,
    known: FxHashSet<Term>,
}

pub fn run(board: &Board) {
    let (frames, terms, features) = (Frames::new(board), board.model().terms, Features::of(board));
    let cases: Vec<Term> = features.cases.concat().into_iter().map(|case| board.model().inline(case)).collect();
    let known = cases.iter().flat_map(|&case| [case, terms.not(case)]).collect();
    let generaliser = Generaliser::default();
    let mut engine = Engine { board, terms, frames, generaliser, cases, predicates: Vec::new(), known };
    features.conditions.into_iter().take(MOST_SEEDS).for_each(|it| engine.add_atoms(it));
    in_slices(board, |goal, search| engine.advance(goal, search));
}

impl Engine<'_, '_> {
    /// An equation of numbers gives two bounds.
    fn add_atoms(&mut self, formula: Term) {
        let terms = self.terms;
        let is_connective = |term: Term| {
            terms.args(term).iter().all(|&it| terms.sort(it) == Sort::BOOL)
                && matches!(terms.op(term), Op::Bool(_) | Op::Not | Op::And | Op::Or | Op::Ite | Op::Eq)
        };
        let (mut pending, mut seen) = (vec![formula], FxHashSet::default());
        while let Some(term) = pending.pop() {
            if !seen.insert(term) || self.known.contains(&term) {
                continue;
            } else if is_connective(term) {
                pending.extend(terms.args(term));
                continue;
            }
            let bounds = Comparison::of(terms, term)
                .map(|it| Cube { comparisons: vec![it], others: Vec::new() }.literals(terms));
            for atom in bounds.unwrap_or_else(|| vec![term]) {
                if self.known.insert(atom) {
                    self.known.insert(opposite(terms, atom));
                    self.predicates.push(atom);
                }
            }
        }
    }

    /// The cube of the first state of the solver's model.
    fn abstracted(&mut self) -> Option<Literals> {
        let (terms, sample) = (self.terms, Sample::read(self.board.model(), &mut self.frames.stepper.solver, 0)?);
        let (mut values, mut cube) = (sample.values(terms), Cube::default());
        cube.others.extend(self.cases.iter().copied().filter(|&case| values.holds(case) == Ok(true)));
        for &predicate in &self.predicates {
            let literal = if values.holds(predicate).ok()? { predicate } else { terms.not(predicate) };
            match Comparison::of(terms, literal) {
                Some(comparison) => cube.comparisons.push(comparison),
                None => cube.others.push(literal),
            }
        }
        Some(cube.literals(terms))
    }

    fn advance(&mut self, goal: &OpenGoal, search: &mut Search) -> Option<()> {
        let violated = self.terms.not(goal.holds);
        self.frames.learn_facts();
        let Some(top) = search.blocked.map(|level| level + 1) else {
            if self.frames.stepper.is_possible_initially(&[violated])? {
                self.board.refute(goal.index, self.board.model().trace(&mut self.frames.stepper.initial, 0..=0));
            }
            self.add_atoms(goal.holds);
            search.blocked = Some(0);
            return Some(());
        };
        let Some((Reverse(level), at)) = search.queue.pop() else {
            search.obligations.clear();
            if self.frames.admits(top, &[violated])? {
                return self.oblige(goal, search, None, top);
            }
            search.blocked = Some(top);
            return self.frames.close(goal, top);
        };
        let (cube, mut reached) = (&search.obligations[at].cube, level);
        if self.frames.admits(level, cube)? {
            let Blocking::Blocked(needed) = self.frames.block(level, cube)? else {
                search.queue.push((Reverse(level), at));
                return self.oblige(goal, search, Some(at), level - 1);
            };
            reached = self.generaliser.learn(&mut self.frames, needed, level, top)?.1;
        }
        search.queue.extend((reached < top).then_some((Reverse(reached + 1), at)));
        Some(())
    }

    /// Adds the cube of the solver's model to the obligations.
    fn oblige(&mut self, goal: &OpenGoal, search: &mut Search, successor: Option<usize>, level: u32) -> Option<()> {
        let cube = self.abstracted()?;
        if !self.frames.stepper.is_possible_initially(&cube)? {
            search.queue.push((Reverse(Some(level).filter(|&it| it > 0)?), search.obligations.len()));
            search.obligations.push(Obligation { cube, successor });
            return Some(());
        }
        let later = std::iter::successors(successor, |&at| search.obligations[at].successor);
        let chain: Vec<Literals> =
            [cube].into_iter().chain(later.map(|at| search.obligations[at].cube.clone())).collect();
        search.queue.clear();
        self.refine(goal, &chain)
    }

    /// Looks for a run through the cubes of `chain`, the last of which violates the goal. It blocks backwards as PDR
    /// does, with a frame for each cube. If there is no run, the atoms of those frames tell the cubes apart.
    fn refine(&mut self, goal: &OpenGoal, chain: &[Literals]) -> Option<()> {
        let (model, terms, before) = (self.board.model(), self.terms, self.predicates.len());
        let mut known: Vec<Vec<Term>> = chain.to_vec();
        known[0].push(model.init);
        let mut pending = vec![Obligation { cube: chain.last()?.clone(), successor: None }];
        while let Some(Obligation { cube, .. }) = pending.last() {
            let from = (chain.len() - pending.len()).checked_sub(1)?;
            let Some(needed) = self.frames.step_from(&known[from], cube)? else {
                let cube = self.frames.predecessors(cube)?;
                pending.push(Obligation { cube, successor: Some(pending.len() - 1) });
                if from == 0 {
                    self.frames.stepper.is_possible_initially(&pending.last()?.cube)?.then_some(())?;
                    self.board.refute(goal.index, Some(follow(&mut self.frames, &pending, pending.len() - 1)?));
                    return Some(());
                }
                continue;
            };
            let wider = self.interpolate(&known[from], needed)?;
            wider.iter().for_each(|&literal| self.add_atoms(literal));
            known[from + 1].push(terms.not(terms.and(wider)));
            pending.pop();
        }
        // A cube that holds an initial state may hold others, from which the chain does go on.
        if self.predicates.len() == before {
            self.add_atoms(model.init);
        }
        (self.predicates.len() > before).then_some(())
    }

    /// A cube that holds all of `cube`, and that no step from `known` enters either.
    fn interpolate(&mut self, known: &[Term], mut cube: Literals) -> Option<Literals> {
        let model = self.board.model();
        for literal in cube.clone().into_iter().filter(|it| !self.known.contains(it)) {
            let rest: Literals = cube.iter().copied().filter(|&it| it != literal).collect();
            if rest.len() < cube.len() {
                cube = self.frames.step_from(known, &rest)?.unwrap_or(cube);
            }
        }
        let mut interpolant = Interpolant::new(self.terms, &cube);
        while interpolant.is_promising() {
            if let Some(needed) = self.frames.step_from(known, &interpolant.literals())? {
                return Some(needed);
            }
            let step = model.trace(&mut self.frames.stepper.solver, 0..=1)?;
            interpolant.exclude(&step, [known, &self.frames.background()].concat())?;
        }
        Some(cube)
    }
}

/// The negation of a predicate, as [`Cube::literals`] writes it.
fn opposite(terms: &Terms, predicate: Term) -> Term {
    let negation = terms.not(predicate);
    Comparison::of(terms, negation).map_or(negation, |it| it.normal(terms).to_term(terms))
}
