//! Help with a stuck proof, as users see it.

use sal_analyses::Candidate;
use serde::{Deserialize, Serialize};

use crate::Trace;

/// About the counterexample to induction of an `unknown` result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Advice {
    /// Whether a run comes to a state in which the relevant variables are as in its first. `None` if that is not known.
    pub reachable: Option<bool>,
    /// Such a run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run: Option<Trace>,
    /// A counterexample to the assertion, which its own options kept out of sight.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub refutation: Option<Trace>,
    /// The best first. Each is false in that first state.
    pub candidates: Vec<Candidate>,
    /// How many different reachable states every candidate was tried on.
    pub states_tried: usize,
    /// The assertion uses only the lemmas that its settings name.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub needs_naming: bool,
}

impl Advice {
    pub fn summary(&self) -> String {
        let reach = match (&self.run, self.reachable) {
            (Some(run), _) => {
                format!("Its first state is reached {}, so no lemma can exclude it.", run.length_in_words())
            }
            (None, Some(_)) => "Its first state is proved to be unreachable.".to_owned(),
            (None, None) => "It is not known whether its first state is reachable.".to_owned(),
        };
        match &self.refutation {
            Some(run) => format!("{reach} The assertion is false: another engine breaks it {}.", run.length_in_words()),
            None => reach,
        }
    }

    /// What is known of a candidate, such as `proved, and finishes the proof`.
    pub fn standing(&self, candidate: &Candidate) -> String {
        let truth = match (candidate.proved, self.states_tried) {
            (true, _) => "proved".to_owned(),
            (false, 1) => "not proved, but true in the 1 reachable state tried".to_owned(),
            (false, count) => format!("not proved, but true in all {count} reachable states tried"),
        };
        if candidate.finishes { truth + ", and finishes the proof" } else { truth }
    }
}
