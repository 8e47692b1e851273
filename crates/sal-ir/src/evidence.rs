//! What engines offer for a goal. It is plain data, and worth nothing until the checker has accepted it.

use serde::{Deserialize, Serialize};

use crate::{Course, Pipe, Rational, Reading, Recipe, Rule, Term, Trace, Value};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Evidence {
    /// A path, a lasso, or a path to a stuck state.
    Run(Trace),
    /// A run that follows differential equations.
    Flight(Box<Flight>),
    /// The same, for flows that have no abstraction.
    Course(Box<Course>),
    /// An enclosure of all runs.
    Pipe(Box<Pipe>),
    /// Invariants that together imply the claim. With none, the claim follows from what a state is.
    Invariant(Vec<Induction>),
    /// A set of states that holds the initial ones, is closed under steps, and implies the claim. Nobody would read it.
    Reachable(Term),
    /// One piece for each problem that the rule derives.
    By(Rule, Vec<Evidence>),
    /// A search that only a trusted engine may vouch for.
    Exhausted(Exhaustion),
}

/// That formulas over one state hold in the first `depth` states of each run, and after any `depth` states that they
/// hold in. Depth 0 cites a lemma instead: the invariant of a goal that is assumed, or has its verdict.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Induction {
    pub formulas: Vec<Term>,
    pub depth: u32,
    /// The step may assume these others: an earlier one in all its states, and a later one in all but the last.
    pub uses: Vec<usize>,
    /// The step is only about paths that repeat no state.
    pub acyclic: bool,
    /// Instead of a step: no run has `depth` steps.
    pub ends_all_runs: bool,
}

/// A path of the abstraction, and what makes a run of the differential equations of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Flight {
    pub reading: Reading,
    /// The part of the claim that it violates.
    pub part: usize,
    /// As the user will count them.
    pub steps: usize,
    /// Each variable and choice at each step.
    pub values: Vec<(Term, Value)>,
    /// Flows of duration zero stay so.
    pub keeps_instants: bool,
    /// For each real value of the path, what it is unless an equation or a flow decides that.
    pub free: Vec<Rational>,
    pub landing: Landing,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Landing {
    /// Wherever its last states break the claim.
    Anywhere,
    /// In the very states of the path, which refute the claim on the abstraction with these relations.
    Exactly { recipes: Vec<(usize, Recipe)>, loop_to: Option<usize>, ends_in_deadlock: bool },
}

impl Landing {
    /// Then the last state of the path repeats an earlier one.
    pub fn is_lasso(&self) -> bool {
        matches!(self, Landing::Exactly { loop_to: Some(_), .. })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Exhaustion {
    /// The set of [`Evidence::Reachable`]. If the checker confirms it in good time, nothing is taken on trust.
    pub reachable: Option<Term>,
    /// Otherwise, why there is no certificate, as a clause such as "the reachable set is too large".
    pub why: String,
    /// The reductions and passes that the search relied on.
    pub trusts: Vec<String>,
    /// For a CTL formula that fails though no one path shows it, a run that starts where it fails.
    pub failure: Option<Trace>,
    /// For an `EF(p)` that holds, a run to `p`.
    pub witness: Option<Trace>,
}

impl Induction {
    pub fn new(formulas: Vec<Term>, depth: u32) -> Induction {
        Induction { formulas, depth, uses: Vec::new(), acyclic: false, ends_all_runs: false }
    }

    pub fn citing(lemma: Term) -> Induction {
        Induction::new(vec![lemma], 0)
    }
}

impl Exhaustion {
    pub fn new(why: impl Into<String>) -> Exhaustion {
        Exhaustion { reachable: None, why: why.into(), trusts: Vec::new(), failure: None, witness: None }
    }
}

impl Evidence {
    pub fn is_proof(&self) -> bool {
        !matches!(
            self,
            Evidence::Run(_)
                | Evidence::Flight(_)
                | Evidence::Course(_)
                | Evidence::By(Rule::OutOfReach { .. } | Rule::Recurs(_), _)
                | Evidence::Exhausted(Exhaustion { failure: Some(_), .. })
        )
    }

    /// The number of states, if it is a run.
    pub fn states(&self) -> Option<usize> {
        match self {
            Evidence::Run(run) => Some(run.states.len()),
            Evidence::Course(course) => Some(course.legs.len() + 1),
            Evidence::Flight(flight) => Some(flight.steps + 1),
            _ => None,
        }
    }

    /// Replaces every term that it holds, in a fixed order.
    pub fn map_terms(&mut self, map: &mut dyn FnMut(Term) -> Term) {
        match self {
            Evidence::Run(_) | Evidence::Course(_) => {}
            Evidence::Pipe(pipe) => {
                if let Pipe::Barrier { function: Some(function), .. } = &mut **pipe {
                    *function = map(*function);
                }
            }
            Evidence::Flight(flight) => {
                let vars = flight.values.iter_mut().map(|(var, _)| var);
                flight.reading.terms_mut().chain(vars).for_each(|term| *term = map(*term));
            }
            Evidence::Exhausted(search) => search.reachable = search.reachable.map(map),
            Evidence::Reachable(set) => *set = map(*set),
            Evidence::Invariant(inductions) => {
                for formula in inductions.iter_mut().flat_map(|induction| &mut induction.formulas) {
                    *formula = map(*formula);
                }
            }
            Evidence::By(rule, parts) => {
                rule.terms_mut().into_iter().for_each(|term| *term = map(*term));
                parts.iter_mut().for_each(|part| part.map_terms(map));
            }
        }
    }
}
