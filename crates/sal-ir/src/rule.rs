//! The names of the rules. A rule restates a claim as other problems, and is trusted. Evidence only names one, with the
//! choices that were made in applying it: the checker derives the problems again.

use serde::{Deserialize, Serialize};

use crate::rules::Recurrence;
use crate::{Rational, Term, Trace, VarId};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Rule {
    /// An LTL formula, by one problem for each kind of run that could violate it.
    Temporal { fair_rounds: u64 },
    /// The same, but these terms over the product exclude the infinite runs.
    Ranking { ranks: Vec<Term> },
    /// Refutes an LTL formula. It derives no problem that needs evidence.
    Recurs(Box<Recurrence>),
    /// An invariant, by the one problem in which each state satisfies some formulas. Each of those holds by induction on
    /// the variable beside it.
    Structural { facts: Vec<(Term, Term)> },
    /// An invariant, from bounds on single numbers. Interval arithmetic checks it, so it derives no problem.
    Intervals { bounds: Term },
    /// `EF(p)`, by the one problem that each initial state has a route to `p`. A route has a formula for each step.
    Reaches { routes: Vec<Vec<Term>>, witness: Trace },
    /// Refutes `EF(p)`, by the one problem that `p` is out of reach of some initial states, of which `start` is one.
    OutOfReach { among: Term, start: Trace },
    /// `IMPLEMENTS`, as an invariant of a monitor.
    Conformance,
    /// An invariant, conjunct by conjunct on parts of the system. One problem for each claim of each piece.
    Cut { given: Vec<Term>, pieces: Vec<Piece> },
    /// Invariants of a generic system, by induction on the index. First come the side conditions, and then one problem
    /// for each invariant of each stage.
    AnyLength {
        given: Vec<Term>,
        /// For each array that an interleaving shares, whether each component changes only its own element.
        confined: Vec<bool>,
        stages: Vec<IndexInduction>,
    },
    /// Flows replaced by relations. For each stage, its side conditions and then its own problem.
    Flows { given: Vec<Term>, reading: Reading, stages: Vec<Abstracted> },
}

/// Some base modules, taken by themselves.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Piece {
    /// Indices into [`crate::Process::bases`].
    pub bases: Vec<usize>,
    /// Variables that it has beyond those that they use.
    pub also: Vec<VarId>,
    /// Conjuncts of the given invariants, and of the claims of earlier pieces.
    pub assumes: Vec<Term>,
    /// Each a list of conjuncts.
    pub claims: Vec<Vec<Term>>,
}

/// Invariants that one induction proves together, given those of the earlier stages.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct IndexInduction {
    pub invariants: Vec<Term>,
    pub with_neighbours: bool,
}

/// How the instants of flows become states, and in which directions the flows are bounded.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    pub watches: Vec<Watch>,
    /// Formulas whose comparisons give the directions.
    pub tested: Vec<Term>,
}

/// An invariant, and the modes in whose flows to look for a violation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Watch {
    pub invariant: Term,
    pub modes: Vec<usize>,
}

/// A claim about one abstraction of the flows. One about states may assume the invariants of the earlier stages.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Abstracted {
    /// `None` claims freedom from deadlock.
    pub formula: Option<Term>,
    /// The flows lose their period, and the guards that compare their two ends.
    pub is_relaxed: bool,
    pub merged: Vec<Merge>,
    /// Further relations, each of a mode.
    pub recipes: Vec<(usize, Recipe)>,
    /// A polytope that no flow leaves.
    pub trap: Option<Term>,
    /// Every state certainly has a successor, so the abstraction hides no deadlock.
    pub is_total: bool,
}

/// That two flows in a row in a mode are one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Merge {
    pub mode: usize,
    /// Only if the second changes nothing but what flows.
    pub is_partial: bool,
}

/// How to build a relation that is true of every flow of a mode. Floats are kept as their bits.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Recipe {
    /// For flows longer than this.
    Tail(u64),
    /// For flows whose duration lies between these.
    Slice(u64, u64),
    /// The eigenform relations that a search starts without.
    Costly,
    SharpSample,
    SharpEigenforms,
    /// The mode's invariant at one time, to so many digits.
    Interior(Rational, i32),
}

impl Rule {
    /// As a certificate's header names it.
    pub fn name(&self) -> String {
        match self {
            Rule::Temporal { fair_rounds } => {
                format!("the product with a tableau of the formula, with at most {fair_rounds} fair rounds")
            }
            Rule::Ranking { .. } => "the product with a tableau of the formula, and ranks that must fall".to_owned(),
            Rule::Recurs(_) => "a round that returns to a set of states".to_owned(),
            Rule::Structural { .. } => "induction on a datatype".to_owned(),
            Rule::Intervals { .. } => "induction in interval arithmetic".to_owned(),
            Rule::Reaches { .. } => "the states from which given steps lead to the target".to_owned(),
            Rule::OutOfReach { .. } => "the restriction to some initial states".to_owned(),
            Rule::Conformance => "the monitor of IMPLEMENTS".to_owned(),
            Rule::Cut { .. } => "the cut into components".to_owned(),
            Rule::AnyLength { .. } => "induction on the index of a component".to_owned(),
            Rule::Flows { .. } => "the replacement of flows by relations".to_owned(),
        }
    }

    /// The invariants that it takes as lemmas.
    pub fn given(&self) -> &[Term] {
        match self {
            Rule::Temporal { .. } | Rule::Conformance | Rule::Reaches { .. } | Rule::OutOfReach { .. } => &[],
            Rule::Ranking { .. } | Rule::Recurs(_) | Rule::Structural { .. } | Rule::Intervals { .. } => &[],
            Rule::Cut { given, .. } | Rule::AnyLength { given, .. } | Rule::Flows { given, .. } => given,
        }
    }

    pub(crate) fn terms_mut(&mut self) -> Vec<&mut Term> {
        match self {
            Rule::Temporal { .. } | Rule::Conformance => Vec::new(),
            Rule::Ranking { ranks } => ranks.iter_mut().collect(),
            Rule::Recurs(recurrence) => recurrence.round.iter_mut().chain([&mut recurrence.set]).collect(),
            Rule::Structural { facts } => facts.iter_mut().flat_map(|(formula, on)| [formula, on]).collect(),
            Rule::Reaches { routes, .. } => routes.iter_mut().flatten().collect(),
            Rule::Intervals { bounds } => vec![bounds],
            Rule::OutOfReach { among, .. } => vec![among],
            Rule::Cut { given, pieces } => {
                let own = pieces.iter_mut().flat_map(|it| it.assumes.iter_mut().chain(it.claims.iter_mut().flatten()));
                given.iter_mut().chain(own).collect()
            }
            Rule::AnyLength { given, stages, .. } => {
                given.iter_mut().chain(stages.iter_mut().flat_map(|stage| &mut stage.invariants)).collect()
            }
            Rule::Flows { given, reading, stages } => {
                let formulas = stages.iter_mut().flat_map(|stage| &mut stage.formula);
                given.iter_mut().chain(reading.terms_mut()).chain(formulas).collect()
            }
        }
    }
}

impl Reading {
    pub(crate) fn terms_mut(&mut self) -> impl Iterator<Item = &mut Term> {
        self.watches.iter_mut().map(|watch| &mut watch.invariant).chain(&mut self.tested)
    }
}
