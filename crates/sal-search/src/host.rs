//! The scheduler, as the board of one engine sees it.

use sal_ir::{Control, GoalId, Options, Problem, Term};

use crate::find::Find;

/// A goal that is worth work.
#[derive(Clone, Copy, Debug)]
pub struct Opening {
    pub goal: GoalId,
    /// Otherwise it could only serve as a lemma.
    pub is_target: bool,
    /// A proof or a counterexample is at hand, which the checker has not accepted, or not yet.
    pub is_claimed: bool,
    /// No counterexample has so few states.
    pub safe_states: u32,
}

/// A problem for the other engines.
#[derive(Clone, Copy)]
pub struct Question<'a> {
    pub problem: &'a Problem,
    pub options: &'a Options,
    /// The asker's control, or a child of it.
    pub control: &'a Control,
    /// A search that leaves no certificate is no answer. The checker accepts one only for the very system that a rule
    /// derives.
    pub needs_certificate: bool,
}

pub trait Host {
    /// The goals of the kinds that the engine takes, but for those that it has answered or given up.
    fn openings(&self) -> Vec<Opening>;

    fn opening(&self, goal: GoalId) -> Option<Opening>;

    /// The invariants that have been proved or assumed, from the `first`.
    fn facts(&self, first: usize) -> Vec<Term>;

    /// Whether evidence may cite the goal as a lemma: it is assumed, or it has its verdict.
    fn may_cite(&self, goal: GoalId) -> bool;

    fn wanted_states(&self) -> u32;

    fn offer(&self, engine: &str, find: Find);

    /// Takes the goal off this engine's openings.
    fn leave(&self, goal: GoalId);

    /// Runs the engines on the question, and passes on what they find of its targets. Each target gets evidence or a
    /// doubt. A run has been replayed; a proof has not been checked.
    fn ask(&self, question: Question, hear: &mut dyn FnMut(&str, Find));

    /// A child of the engine's control that stops when the goal is decided.
    fn control_for(&self, goal: GoalId) -> Control;

    fn version(&self) -> u64;

    /// Gives up the core until the version is another, or the work should stop.
    fn wait(&self, version: u64);
}
