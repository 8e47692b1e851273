//! Property-directed k-induction (Jovanović and Dutertre, 2016). It strengthens a goal until it is inductive at some
//! depth, and asks the frames of PDR whether a counterexample to that induction can be reached.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;
use sal_ir::{Evaluator, Term, Trace};
use sal_search::{Board, OpenGoal, Unrolling, project};
use sal_solver::{Answer, Solver};

use super::frames::{Blocking, Frames};
use super::generalise::{Generaliser, excluding};
use super::obligation::{Obligation, follow};
use super::turns::in_slices;

/// Each query leaves atoms behind in the solver.
const QUERIES_BETWEEN_RESETS: usize = 300;

/// Each further step makes every query, and the check of the proof, much harder.
const DEEPEST: u32 = 6;

/// A formula that holds in all states up to the horizon.
#[derive(Clone, Copy)]
struct Lemma {
    holds: Term,
    purpose: Purpose,
}

#[derive(Clone, Copy)]
enum Purpose {
    Goal,
    /// It excludes this obligation.
    Excludes(usize),
    /// It only helps another lemma to be inductive, and gets no help itself.
    Supports,
}

/// The work on one goal. A round tries to push each lemma beyond the horizon.
#[derive(Default)]
struct Search {
    /// No run of so many steps breaks a lemma. `None` before the initial states have been looked at.
    horizon: Option<u32>,
    depth: u32,
    obligations: Vec<Obligation>,
    /// All that this round may assume.
    assumed: Vec<Term>,
    waiting: VecDeque<Lemma>,
    /// Each with the lemmas that its step needed.
    pushed: Vec<(Lemma, Vec<Term>)>,
    /// Obligations that cannot be entered just beyond the horizon, though their lemmas can be broken there.
    exposed: Vec<usize>,
}

enum Reach {
    /// This obligation holds the initial state that was just found.
    From(usize),
    /// With a lemma that excludes it.
    Never(Term),
}

struct Engine<'b, 'a> {
    board: &'b Board<'a>,
    frames: Frames<'b, 'a>,
    generaliser: Generaliser,
    paths: Unrolling<'a>,
    /// How many of each `paths` has seen.
    facts: usize,
    queries: usize,
}

pub fn run(board: &Board) {
    let frames = Frames::new(board);
    let generaliser = Generaliser::new(&frames, 0);
    let mut engine = Engine { board, frames, generaliser, paths: paths(board), facts: 0, queries: 0 };
    in_slices(board, |goal, search| engine.advance(goal, search));
}

fn paths<'a>(board: &Board<'a>) -> Unrolling<'a> {
    Unrolling::backward(board.model(), Solver::quick(board.model().terms, board.control))
}

impl Search {
    fn add(&mut self, lemma: Lemma) {
        if !self.assumed.contains(&lemma.holds) {
            self.assumed.push(lemma.holds);
            self.waiting.push_back(lemma);
        }
    }

    /// Removes and returns the pushed lemmas that needed only each other.
    fn take_inductive(&mut self) -> Vec<Term> {
        let mut closed: FxHashSet<Term> = self.pushed.iter().map(|(lemma, _)| lemma.holds).collect();
        loop {
            let before = closed.len();
            for (lemma, needed) in &self.pushed {
                if !needed.iter().all(|it| closed.contains(it)) {
                    closed.remove(&lemma.holds);
                }
            }
            if closed.len() == before {
                return self.pushed.extract_if(.., |it| closed.contains(&it.0.holds)).map(|it| it.0.holds).collect();
            }
        }
    }
}

impl Engine<'_, '_> {
    fn advance(&mut self, goal: &OpenGoal, search: &mut Search) -> Option<()> {
        let terms = self.frames.terms;
        self.frames.learn_facts();
        let Some(horizon) = search.horizon else {
            if self.frames.stepper.is_possible_initially(&[terms.not(goal.holds)])? {
                self.board.refute(goal.index, self.board.model().trace(&mut self.frames.stepper.initial, 0..=0));
            }
            (search.horizon, search.depth) = (Some(0), 1);
            search.add(Lemma { holds: goal.holds, purpose: Purpose::Goal });
            return Some(());
        };
        let Some(lemma) = search.waiting.pop_front() else { return self.next_round(goal, search, horizon + 1) };
        let breach = match self.step_into(search, terms.not(lemma.holds))? {
            Ok(path) => path,
            Err(needed) => {
                search.pushed.push((lemma, needed));
                return Some(());
            }
        };
        let threat = match lemma.purpose {
            Purpose::Goal => Some((breach.clone(), self.end_of(search, &breach, terms.not(lemma.holds))?)),
            Purpose::Excludes(at) => {
                let cube = terms.and(search.obligations[at].cube.iter().copied());
                self.step_into(search, cube)?.ok().map(|path| (path, at))
            }
            Purpose::Supports => None,
        };
        if let Some((path, end)) = threat {
            let start = self.start_of(search, &path, end)?;
            match self.reach(&mut search.obligations, start, horizon)? {
                Reach::From(first) => {
                    self.board.refute(goal.index, Some(follow(&mut self.frames, &search.obligations, first)?));
                }
                Reach::Never(holds) => search.add(Lemma { holds, purpose: Purpose::Excludes(start) }),
            }
            search.obligations.truncate(start + 1);
            search.waiting.push_back(lemma);
            return Some(());
        }
        let (kept, mut support) = (search.obligations.len(), None);
        if !matches!(lemma.purpose, Purpose::Supports) {
            let end = self.end_of(search, &breach, terms.not(lemma.holds))?;
            let start = self.start_of(search, &breach, end)?;
            if let Reach::Never(holds) = self.reach(&mut search.obligations, start, horizon)? {
                support = Some(Lemma { holds, purpose: Purpose::Supports });
            }
            search.obligations.truncate(kept);
        }
        match (support, lemma.purpose) {
            (Some(support), _) => {
                search.add(support);
                search.waiting.push_back(lemma);
            }
            (None, Purpose::Excludes(at)) => search.exposed.push(at),
            (None, _) => {}
        }
        Some(())
    }

    /// A path of the search's depth into `target`, before whose end all lemmas hold, or the lemmas that rule one out.
    fn step_into(&mut self, search: &Search, target: Term) -> Option<Result<Trace, Vec<Term>>> {
        let (model, terms) = (self.board.model(), self.frames.terms);
        self.queries += 1;
        if self.queries > QUERIES_BETWEEN_RESETS + search.assumed.len() {
            (self.paths, self.facts, self.queries) = (paths(self.board), 0, 0);
        }
        let facts = self.board.facts(self.facts);
        self.facts += facts.len();
        self.paths.assert_of_states(terms.and(facts));
        let hypotheses: Vec<Term> =
            search.assumed.iter().map(|&it| self.paths.throughout(it, 1..=search.depth)).collect();
        let query = [self.paths.path(search.depth), terms.conjuncts(target), hypotheses.clone()].concat();
        match self.paths.solver.check(&query) {
            Answer::Sat => model.trace(&mut self.paths.solver, (0..=search.depth).rev()).map(Ok),
            Answer::Unsat => {
                let core: FxHashSet<Term> = self.paths.solver.core().into_iter().collect();
                Some(Err(hypotheses
                    .iter()
                    .zip(&search.assumed)
                    .filter(|it| core.contains(it.0))
                    .map(|it| *it.1)
                    .collect()))
            }
            Answer::Unknown => None,
        }
    }

    /// A new obligation around the last state of `path`, in which `formula` holds.
    fn end_of(&self, search: &mut Search, path: &Trace, formula: Term) -> Option<usize> {
        let mut values = Evaluator::new(self.frames.terms, &path.rigid, &[&path.states.last()?.values]);
        let cube = project(self.frames.terms, formula, &mut values, &|_, _| false)?;
        search.obligations.push(Obligation { cube, successor: None });
        Some(search.obligations.len() - 1)
    }

    /// A new obligation around the first state of `path`, whose last state is in the obligation `end`.
    fn start_of(&mut self, search: &mut Search, path: &Trace, end: usize) -> Option<usize> {
        (0..path.states.len() - 1).rev().try_fold(end, |successor, from| {
            let cube = self.frames.predecessors_along(path, from, &search.obligations[successor].cube)?;
            search.obligations.push(Obligation { cube, successor: Some(successor) });
            Some(search.obligations.len() - 1)
        })
    }

    /// Whether a run of at most `horizon` steps enters the obligation at `root`.
    fn reach(&mut self, obligations: &mut Vec<Obligation>, root: usize, horizon: u32) -> Option<Reach> {
        if self.frames.stepper.is_possible_initially(&obligations[root].cube)? {
            return Some(Reach::From(root));
        }
        if horizon == 0 {
            let core = self.frames.stepper.initial.core();
            return Some(Reach::Never(excluding(self.frames.terms, &core)));
        }
        let mut pending = vec![(root, horizon)];
        loop {
            let &(at, level) = pending.last()?;
            if let Blocking::Blocked(needed) = self.frames.block(level, &obligations[at].cube)? {
                let (holds, _) = self.generaliser.learn(&mut self.frames, needed, level, horizon)?;
                pending.pop();
                if pending.is_empty() {
                    return Some(Reach::Never(holds));
                }
                continue;
            }
            let cube = self.frames.predecessors(&obligations[at].cube)?;
            let is_initial = self.frames.stepper.is_possible_initially(&cube)?;
            obligations.push(Obligation { cube, successor: Some(at) });
            if is_initial {
                return Some(Reach::From(obligations.len() - 1));
            }
            (level > 1).then(|| pending.push((obligations.len() - 1, level - 1)))?;
        }
    }

    /// The pushed lemmas now hold up to `horizon`. Whatever has become inductive is shared.
    fn next_round(&mut self, goal: &OpenGoal, search: &mut Search, horizon: u32) -> Option<()> {
        let inductive = search.take_inductive();
        self.board.establish(inductive, search.depth);
        if !self.board.is_unclaimed(goal.index) {
            return Some(());
        }
        self.frames.close(goal, horizon)?;
        // The base cases of a deeper induction would rest on the assumptions.
        if !self.board.has_assumptions() {
            search.depth = (search.depth + 1).min(DEEPEST);
        }
        search.horizon = Some(horizon);
        search.assumed.clear();
        for (lemma, _) in std::mem::take(&mut search.pushed) {
            self.frames.add(lemma.holds, None, horizon);
            search.add(lemma);
        }
        for at in std::mem::take(&mut search.exposed) {
            let holds = excluding(self.frames.terms, &search.obligations[at].cube);
            search.add(Lemma { holds, purpose: Purpose::Excludes(at) });
        }
        Some(())
    }
}
