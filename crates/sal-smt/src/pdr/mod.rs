//! Property-directed reachability with model-based projection. All goals share one sequence of frames.

pub mod deep;
mod frames;
mod generalise;
mod interpolation;
mod obligation;
pub mod predicates;
mod turns;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use frames::{Blocking, Frames};
use generalise::Generaliser;
use obligation::{Obligation, follow};
use sal_search::{Board, OpenGoal};
use turns::in_slices;

/// Most proofs end before they have needed so many lemmas, and would only lose by greater care.
const EASY_LEMMAS: usize = 40;

/// The work on one goal.
#[derive(Default)]
struct Search {
    /// The frames up to this one exclude every violation.
    blocked: Option<u32>,
    obligations: Vec<Obligation>,
    /// The obligations to block, by frame. The newest of the lowest frame comes first.
    queue: BinaryHeap<(Reverse<u32>, usize)>,
}

struct Pdr<'b, 'a> {
    board: &'b Board<'a>,
    frames: Frames<'b, 'a>,
    generaliser: Generaliser,
}

pub fn run(board: &Board) {
    let frames = Frames::new(board);
    let mut pdr = Pdr { board, generaliser: Generaliser::new(&frames, EASY_LEMMAS), frames };
    in_slices(board, |goal, search| pdr.advance(goal, search));
}

impl Pdr<'_, '_> {
    fn advance(&mut self, goal: &OpenGoal, search: &mut Search) -> Option<()> {
        let violated = self.frames.terms.not(goal.holds);
        self.frames.learn_facts();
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
            return self.frames.close(goal, top);
        };
        let cube = &search.obligations[at].cube;
        let mut reached = level;
        if self.frames.admits(level, cube)? {
            let Blocking::Blocked(needed) = self.frames.block(level, cube)? else {
                let cube = self.frames.predecessors(cube)?;
                search.queue.push((Reverse(level), at));
                return self.oblige(goal, search, Obligation { cube, successor: Some(at) }, level - 1);
            };
            reached = self.generaliser.learn(&mut self.frames, needed, level, top)?.1;
        }
        search.queue.extend((reached < top).then_some((Reverse(reached + 1), at)));
        Some(())
    }

    fn oblige(&mut self, goal: &OpenGoal, search: &mut Search, obligation: Obligation, level: u32) -> Option<()> {
        let is_initial = self.frames.stepper.is_possible_initially(&obligation.cube)?;
        search.obligations.push(obligation);
        if is_initial {
            let trace = follow(&mut self.frames, &search.obligations, search.obligations.len() - 1)?;
            self.board.refute(goal.index, Some(trace));
        } else {
            (level > 0).then_some(())?;
            search.queue.push((Reverse(level), search.obligations.len() - 1));
        }
        Some(())
    }
}
