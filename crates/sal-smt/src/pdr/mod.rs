//! Property-directed reachability with model-based projection. All goals share one sequence of frames.

mod frames;
mod generalise;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::time::Duration;

use rustc_hash::FxHashMap;
use sal_ir::{State, Trace};

use frames::{Blocking, Frames, Literals};
use generalise::Generaliser;
use sal_search::pin;
use sal_search::{Board, OpenGoal};

const SLICE: Duration = Duration::from_millis(100);

/// States from each of which a violation can be reached.
struct Obligation {
    cube: Literals,
    /// The obligation that a step from these states enters.
    successor: Option<usize>,
}

/// The work on one goal.
#[derive(Default)]
struct Search {
    /// The frames up to this one exclude every violation.
    blocked: Option<u32>,
    obligations: Vec<Obligation>,
    /// The obligations to block, by frame. The newest of the lowest frame comes first.
    queue: BinaryHeap<(Reverse<u32>, usize)>,
    spent: Duration,
    is_hopeless: bool,
}

struct Pdr<'b, 'a> {
    board: &'b Board<'a>,
    frames: Frames<'b, 'a>,
    generaliser: Generaliser,
}

pub fn run(board: &Board) {
    let frames = Frames::new(board);
    let mut pdr = Pdr { board, generaliser: Generaliser::new(&frames), frames };
    let mut searches: FxHashMap<usize, Search> = FxHashMap::default();
    while !board.should_stop() {
        let goals: Vec<OpenGoal> = board.unclaimed_targets();
        goals.iter().for_each(|goal| _ = searches.entry(goal.index).or_default());
        let hopeful = goals.iter().filter(|goal| !searches[&goal.index].is_hopeless);
        let Some(goal) = hopeful.min_by_key(|goal| searches[&goal.index].spent) else { return };
        let (search, started) = (searches.entry(goal.index).or_default(), board.control.now());
        while board.control.since(started) < SLICE && !search.is_hopeless && board.is_unclaimed(goal.index) {
            pdr.frames.learn_facts();
            search.is_hopeless = pdr.advance(goal, search).is_none();
        }
        search.spent += board.control.since(started);
    }
}

impl Pdr<'_, '_> {
    /// Does one piece of work. `None` means that the solver or the projection cannot cope.
    fn advance(&mut self, goal: &OpenGoal, search: &mut Search) -> Option<()> {
        let violated = self.frames.terms.not(goal.holds);
        let Some(top) = search.blocked.map(|level| level + 1) else {
            if self.frames.stepper.is_possible_initially(&[violated])? {
                self.board.refute(goal.index, self.board.model().trace(&mut self.frames.stepper.initial, 0..=0));
            }
            search.blocked = Some(0);
            return Some(());
        };
        let Some((Reverse(level), at)) = search.queue.pop() else {
            search.obligations.clear();
            if self.frames.admits(top, &[violated])? {
                let cube = self.frames.around_model(violated)?;
                return self.oblige(goal, search, Obligation { cube, successor: None }, top);
            }
            search.blocked = Some(top);
            return self.close_frame(goal, top);
        };
        let cube = &search.obligations[at].cube;
        let mut reached = level;
        if self.frames.admits(level, cube)? {
            let Blocking::Blocked(needed) = self.frames.block(level, cube)? else {
                let cube = self.frames.predecessors(cube)?;
                search.queue.push((Reverse(level), at));
                return self.oblige(goal, search, Obligation { cube, successor: Some(at) }, level - 1);
            };
            reached = self.generaliser.learn(&mut self.frames, needed, level, top)?;
        }
        search.queue.extend((reached < top).then_some((Reverse(reached + 1), at)));
        Some(())
    }

    fn oblige(&mut self, goal: &OpenGoal, search: &mut Search, obligation: Obligation, level: u32) -> Option<()> {
        let is_initial = self.frames.stepper.is_possible_initially(&obligation.cube)?;
        search.obligations.push(obligation);
        if is_initial {
            let trace = self.follow(&search.obligations)?;
            self.board.refute(goal.index, Some(trace));
        } else {
            (level > 0).then_some(())?;
            search.queue.push((Reverse(level), search.obligations.len() - 1));
        }
        Some(())
    }

    /// A run from the initial state that was just found in the last obligation, through its successors.
    fn follow(&mut self, obligations: &[Obligation]) -> Option<Trace> {
        let (model, stepper) = (self.board.model(), &mut self.frames.stepper);
        let mut trace = model.trace(&mut stepper.initial, 0..=0)?;
        let mut successor = obligations.last()?.successor;
        while let Some(at) = successor {
            let last = &mut trace.states.last_mut()?.values;
            let mut query = pin(model.terms, model.vars.iter().map(|var| (var, &last[var])).chain(&trace.rigid))?;
            query.push(stepper.stepping);
            query.extend(obligations[at].cube.iter().map(|&literal| stepper.next(literal)));
            stepper.is_possible(&query)?.then_some(())?;
            last.append(&mut stepper.solver.assignment(&model.choices, 0)?);
            trace.states.push(State::new(stepper.solver.assignment(&model.vars, 1)?));
            successor = obligations[at].successor;
        }
        Some(trace)
    }

    /// Frame `top` now excludes every violation of `goal`. Whatever has become inductive is shared.
    fn close_frame(&mut self, goal: &OpenGoal, top: u32) -> Option<()> {
        if !self.board.has_assumptions() {
            self.board.safe_to(goal.index, top);
        }
        self.frames.add(goal.holds, None, top);
        self.frames.propagate(top)?;
        let inductive = self.frames.take_inductive(top)?;
        self.board.establish(inductive, 1);
        Some(())
    }
}
