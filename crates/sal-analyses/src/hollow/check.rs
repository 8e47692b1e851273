//! One question about whether a proof is hollow, and how it is settled.

use sal_ir::{Claim, Finding, FindingKind, Origin, Term, Terms};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Question {
    pub kind: FindingKind,
    pub goal: Option<usize>,
    pub origin: Option<Origin>,
    /// What would be wrong, as a clause.
    pub text: String,
    /// The one index that it is about, such as `i = 3`.
    pub index: Option<String>,
    /// An earlier question, whose finding would make this one's needless.
    pub within: Option<usize>,
}

/// The questions come first. One that gets no answer is not settled.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Inspected {
    Posed(Vec<Question>),
    Excluded(usize),
    Found(usize, Finding),
}

/// The system that a test is about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    Given,
    /// With its lost states.
    Lenient,
    /// With a clock for the time that has passed.
    Clocked,
    /// Any module with the variables of this check's claim.
    Anything(usize),
}

/// A statement about the system, which is true or false.
#[derive(Clone)]
pub(super) enum Test {
    /// No reachable state or step meets the condition. Choice variables stand for any value.
    Never(Term),
    /// No initial state does.
    NotAtFirst(Term),
    Holds(Claim),
    /// It holds at the instants that `timed` does not observe.
    BetweenSamples(Term),
    /// A function of its own settles it, or nothing does.
    Apart,
}

impl Test {
    pub fn of(terms: &Terms, formula: Term) -> Test {
        match Claim::Formula(formula).invariant(terms) {
            Some(holds) => Test::Never(terms.not(holds)),
            None if terms.is_temporal(formula) => Test::Holds(Claim::Formula(formula)),
            None => Test::NotAtFirst(terms.not(formula)),
        }
    }
}

#[derive(Clone)]
pub(super) struct Check {
    pub question: Question,
    /// The warning.
    pub message: String,
    pub stage: Stage,
    pub test: Test,
    /// The warning is due if the test is true. Otherwise it is due if a run shows it to be false.
    pub is_found_by_proof: bool,
    /// It is worth no more than a moment, unless the user has set the time.
    pub is_minor: bool,
}

impl Check {
    /// Something that should happen. The `test` says that it does not.
    pub fn absence(kind: FindingKind, text: impl Into<String>, test: Test) -> Check {
        let question = Question { kind, goal: None, origin: None, text: text.into(), index: None, within: None };
        let message = question.text.clone();
        Check { question, message, stage: Stage::Given, test, is_found_by_proof: true, is_minor: false }
    }

    /// Something that should not happen. The `test` says that it does not.
    pub fn fault(kind: FindingKind, text: impl Into<String>, test: Test) -> Check {
        Check { is_found_by_proof: false, ..Check::absence(kind, text, test) }
    }

    pub fn about(mut self, goal: usize) -> Check {
        self.question.goal = Some(goal);
        self
    }

    pub fn at(mut self, origin: Option<Origin>) -> Check {
        self.question.origin = origin;
        self
    }

    pub fn saying(self, message: impl Into<String>) -> Check {
        Check { message: message.into(), ..self }
    }
}
