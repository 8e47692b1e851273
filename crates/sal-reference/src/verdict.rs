//! The right verdict on an assertion.

use sal_sema::{Database, DeclId, File};

use crate::case::{Case, assertions};
use crate::graph::{Graph, TooLarge};
use crate::value::Truth;
use crate::world::Reading;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Holds,
    Fails,
    NoInitialState,
    /// An invariant that holds only because a type throws away the step that breaks it.
    HeldByType,
    /// It depends on partial operations in a way that the samples do not settle.
    Unsettled,
}

type Explored<'db> = (Case<'db>, Graph);

pub struct Reference<'db> {
    /// Read with [`Reading::Open`].
    open: Vec<Explored<'db>>,
    /// Read with [`Reading::SAMPLES`], or none if partial operations play no part.
    sampled: Vec<Explored<'db>>,
}

impl<'db> Reference<'db> {
    pub fn new(db: &'db Database, file: File, actuals: Option<&str>) -> Result<Reference<'db>, TooLarge> {
        let explored = |readings: &[Reading]| -> Result<Vec<Explored>, TooLarge> {
            Case::all(db, file, actuals, readings)?
                .into_iter()
                .map(|case| case.explore().map(|graph| (case, graph)))
                .collect()
        };
        let (open, assertions) = (explored(&[Reading::Open])?, assertions(db, file));
        let is_settled = |(case, graph): &Explored| {
            graph.is_exact && assertions.iter().all(|&it| case.holds(graph, it) != Truth::Maybe)
        };
        let sampled = if open.iter().all(is_settled) { Vec::new() } else { explored(&Reading::SAMPLES)? };
        Ok(Reference { open, sampled })
    }

    pub fn verdict(&self, assertion: DeclId) -> Verdict {
        let certain = if self.sampled.is_empty() { &self.open } else { &self.sampled };
        let has_start = |cases: &[Explored]| cases.iter().any(|(_, graph)| graph.initial > 0);
        let holds = |(case, graph): &Explored| case.holds(graph, assertion);
        if !has_start(&self.open) {
            Verdict::NoInitialState
        } else if certain.iter().any(|it| holds(it) == Truth::No) {
            Verdict::Fails
        } else if !has_start(certain) || self.open.iter().any(|it| holds(it) != Truth::Yes) {
            Verdict::Unsettled
        } else if certain.iter().any(|(case, graph)| case.is_held_by_type(graph, assertion)) {
            Verdict::HeldByType
        } else {
            Verdict::Holds
        }
    }

    /// The verdict on the claim that the module cannot deadlock.
    pub fn deadlock_verdict(&self) -> Verdict {
        let graphs = || self.open.iter().map(|(_, graph)| graph);
        if graphs().all(|graph| graph.initial == 0) {
            Verdict::NoInitialState
        } else if graphs().any(|graph| !graph.is_exact) {
            Verdict::Unsettled
        } else if graphs().any(Graph::has_deadlock) {
            Verdict::Fails
        } else {
            Verdict::Holds
        }
    }
}
