//! The assertions about one module, with their runs and findings.

use std::sync::Arc;

use sal_syntax::TextRange;
use sal_verify::{Basis, Diagnostic, Group, Location, Run, Update};

use super::sources::{forget_text, places_of_finding, places_of_result};
use super::{Claim, Stage};

/// With the basis whose text its places are in.
pub type Finding = (Diagnostic, Arc<Basis>);

pub struct Unit {
    /// As the text is now.
    pub basis: Arc<Basis>,
    pub claims: Vec<Claim>,
    pub findings: Vec<Finding>,
    pub attempts: Vec<Attempt>,
    pub is_urgent: bool,
}

/// Dropping it cancels it.
pub struct Attempt {
    pub number: u64,
    pub basis: Arc<Basis>,
    pub _run: Run,
}

impl Unit {
    pub fn new(group: Group, stage: impl Fn(&str) -> Stage) -> Unit {
        let claims = group.assertions.into_iter();
        let claims = claims.map(|declared| Claim { stage: stage(&declared.name), declared, tried_for: None }).collect();
        Unit { basis: group.basis, claims, findings: Vec::new(), attempts: Vec::new(), is_urgent: false }
    }

    /// `group` has this unit's fingerprint.
    pub fn moved_to(mut self, group: Group) -> Unit {
        self.claims.iter_mut().zip(group.assertions).for_each(|(claim, declared)| claim.declared = declared);
        Unit { basis: group.basis, ..self }
    }

    /// What it has found, without its work.
    pub fn findings_alone(&self) -> Unit {
        let (basis, claims, findings) = (self.basis.clone(), self.claims.clone(), self.findings.clone());
        Unit { basis, claims, findings, attempts: Vec::new(), is_urgent: false }
    }

    pub fn has(&self, name: &str) -> bool {
        self.claims.iter().any(|claim| claim.declared.name == name)
    }

    /// Where a place in one of `claim`'s results is now.
    pub fn relocate(&self, claim: &Claim, place: &Location) -> Option<TextRange> {
        let Stage::Planned { basis, .. } = &claim.stage else { return None };
        basis.relocate(&self.basis, &place.file, place.range)
    }

    /// Ends the runs that work on the assertion called `name`, or on any, and queues again what else they had open.
    pub fn cancel(&mut self, name: Option<&str>) {
        let is_hit = |claim: &&Claim| claim.matches(name) && (name.is_none() || claim.is_open());
        let runs: Vec<u64> = self.claims.iter().filter(is_hit).filter_map(Claim::run).collect();
        self.attempts.retain(|attempt| !runs.contains(&attempt.number));
        for claim in self.claims.iter_mut().filter(|claim| claim.is_open()) {
            if claim.matches(name) {
                claim.stage = Stage::Cancelled;
            } else if claim.run().is_some_and(|run| runs.contains(&run)) {
                claim.stage = Stage::Wanted { timeout: claim.tried_for };
            }
        }
    }

    pub fn add_finding(&mut self, mut finding: Diagnostic, basis: &Arc<Basis>) {
        places_of_finding(&mut finding).for_each(forget_text);
        let mut same_text = self.findings.iter_mut().filter(|(_, old)| Arc::ptr_eq(old, basis));
        match same_text.find(|(known, _)| known.identity() == finding.identity()) {
            Some((known, _)) => _ = known.absorb(&finding),
            None => self.findings.push((finding, basis.clone())),
        }
    }

    /// Takes in news from one of the unit's attempts.
    pub fn hear(&mut self, number: u64, update: Update) {
        let Some(at) = self.attempts.iter().position(|attempt| attempt.number == number) else { return };
        match update {
            Update::Result { index, mut result } => {
                places_of_result(&mut result).for_each(forget_text);
                let place = self.claims.iter_mut().find_map(|claim| match &mut claim.stage {
                    Stage::Planned { run, first, results, .. } if *run == number => {
                        results.get_mut(index.checked_sub(*first)?)
                    }
                    _ => None,
                });
                if let Some(place) = place {
                    *place = *result;
                }
            }
            Update::Finding(finding) => self.add_finding(*finding, &self.attempts[at].basis.clone()),
            Update::Finished => drop(self.attempts.remove(at)),
            Update::Checks(_) | Update::Statistics(_) | Update::InternalError(_) => {}
        }
    }
}
