//! What the checker answers.

use std::sync::Arc;

use sal_ir::{Evidence, GoalId, Reason, Terms, Trace};

use serde::{Deserialize, Serialize};

use crate::certificate::Certificate;

/// A goal that is proved or refuted. Only [`crate::Session::check`] makes one:
///
/// ```compile_fail,E0423
/// fn forge(verdict: sal_check::Verdict) -> sal_check::Verdict {
///     sal_check::Verdict(unimplemented!())
/// }
/// ```
///
/// ```compile_fail,E0277
/// let verdict: sal_check::Verdict = Default::default();
/// ```
#[derive(Clone, Debug)]
pub struct Verdict(Arc<Inner>);

#[derive(Debug)]
pub(crate) struct Inner {
    pub evidence: Evidence,
    pub conclusion: Result<Proof, Trace>,
    pub unchecked: Vec<String>,
    pub certificate: Certificate,
}

/// What a proof rests on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Proof {
    /// The induction depth, where there is one.
    pub depth: Option<u32>,
    /// The proved goals that it rests on directly.
    pub lemmas: Vec<GoalId>,
    /// Everything unproved that it rests on, also through its lemmas: names of assumed goals, and options.
    /// Unless this is empty, the result is only conditional.
    pub assumed: Vec<String>,
    /// The conjuncts of the auxiliary invariant that was found, in SAL syntax.
    pub invariant: Vec<String>,
    /// How near a flowpipe comes to the bounds of the claim.
    pub margins: Vec<sal_ir::Margin>,
    /// The quantities whose fall ends every wait, the weightiest first.
    pub decreases: Vec<String>,
    /// For `EF(p)`, a replayed run to `p`.
    pub witness: Option<Trace>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    /// The evidence is wrong.
    Rejected(String),
    /// It may be right, but that could not be confirmed.
    Undecided(Reason, String),
}

impl Verdict {
    pub(crate) fn new(inner: Inner) -> Verdict {
        Verdict(Arc::new(inner))
    }

    /// The proof, or else the replayed counterexample.
    pub fn conclusion(&self) -> Result<&Proof, &Trace> {
        self.0.conclusion.as_ref()
    }

    pub fn evidence(&self) -> &Evidence {
        &self.0.evidence
    }

    /// For each search that it rests on and that left no certificate, a sentence that says why, and what it trusts.
    pub fn unchecked(&self) -> &[String] {
        &self.0.unchecked
    }

    /// A proof that was checked in full, as an SMT-LIB file whose every query is unsatisfiable.
    pub fn certificate(&self, terms: &Terms, title: &str) -> Option<String> {
        let proof = self.conclusion().ok().filter(|_| self.0.unchecked.is_empty())?;
        Some(self.0.certificate.print(terms, title, &proof.assumed))
    }

    pub(crate) fn queries(&self) -> &Certificate {
        &self.0.certificate
    }
}

impl Failure {
    pub(crate) fn rejected(why: impl Into<String>) -> Failure {
        Failure::Rejected(why.into())
    }
}
