//! Which uninterpreted constants bear on a problem.

use std::collections::BTreeSet;

use crate::{Claim, Problem, Sort, SortKind, System, Term, Terms, VarId};

impl Claim {
    /// Every term that it holds.
    pub fn terms(&self) -> Vec<Term> {
        match self {
            Claim::Formula(formula) => vec![*formula],
            Claim::DeadlockFree => Vec::new(),
            Claim::Implements(specification) => vec![specification.state, specification.init, specification.step],
        }
    }
}

/// The rigid variables of a system, by who needs them.
pub struct Constants {
    terms: Terms,
    /// Those that the module neither reads nor has tied to it by an axiom.
    idle: BTreeSet<VarId>,
    /// Of these, the ones that each axiom reads.
    ties: Vec<Vec<VarId>>,
    is_finite: bool,
}

impl Constants {
    pub fn of(system: &System) -> Constants {
        let terms = &system.terms;
        let undefined = system.undefined_vars();
        // A counterexample names its instance, so it needs a value for each parameter.
        let rigid = system.rigid.iter().copied().filter(|var| !system.parameters.contains(var));
        let idle = rigid.filter(|var| !system.needs_instance() && !undefined.contains(var)).collect();
        let ties = system.axioms.iter().map(|axiom| terms.free_vars([axiom.holds])).collect();
        let mut constants = Constants { terms: terms.clone(), idle, ties, is_finite: false };
        if !constants.idle.is_empty() {
            // An axiom may limit the size of an uninterpreted type, which concerns all its values.
            let is_opaque = |term: Term| is_uninterpreted(terms, terms.sort(term));
            let mut read: Vec<Term> = system.axioms.iter().map(|axiom| axiom.holds).collect();
            read.retain(|&axiom| terms.post_order([axiom]).into_iter().any(is_opaque));
            System { axioms: Vec::new(), ..system.clone() }.map_terms(|term| {
                read.push(term);
                term
            });
            read.extend(system.parameters.iter().map(|&var| terms.var(var)));
            let needed = constants.behind(read);
            constants.is_finite = system.vars.iter().chain(&needed).all(|&var| terms.domain_size(var).is_some());
            constants.idle.retain(|var| !needed.contains(var));
        }
        constants.ties.retain(|tied| tied.iter().any(|var| constants.idle.contains(var)));
        constants
    }

    /// The idle constants that `roots` read, and those that axioms tie to them.
    fn behind(&self, roots: Vec<Term>) -> BTreeSet<VarId> {
        if self.idle.is_empty() {
            return BTreeSet::new();
        }
        let mut read: BTreeSet<VarId> = self.terms.free_vars(roots).into_iter().collect();
        let mut ties: Vec<&Vec<VarId>> = self.ties.iter().collect();
        loop {
            let reached: Vec<_> = ties.extract_if(.., |tied| tied.iter().any(|var| read.contains(var))).collect();
            if reached.is_empty() {
                return &read & &self.idle;
            }
            read.extend(reached.into_iter().flatten());
        }
    }

    /// The constants that `claim` brings along and that would make other claims about the module harder: those with
    /// axioms, and those that make a finite problem infinite.
    pub fn burden(&self, claim: &Claim) -> BTreeSet<VarId> {
        let mut brought = self.behind(claim.terms());
        brought.retain(|var| {
            (self.is_finite && self.terms.domain_size(*var).is_none()) || self.ties.iter().any(|it| it.contains(var))
        });
        brought
    }
}

fn is_uninterpreted(terms: &Terms, sort: Sort) -> bool {
    match *terms.sort_kind(sort) {
        SortKind::Uninterpreted { .. } => true,
        SortKind::Array { index, element } => is_uninterpreted(terms, index) || is_uninterpreted(terms, element),
        _ => false,
    }
}

impl Problem {
    /// Drops the constants that neither the module nor a goal needs. That changes no verdict, provided that some
    /// values satisfy their types.
    pub fn drop_idle_constants(&mut self) {
        let constants = Constants::of(&self.system);
        let premises = self.goals.iter().flat_map(|goal| &goal.premises).filter_map(|premise| premise.never);
        let hazards = self.goals.iter().flat_map(|goal| &goal.hazards).map(|hazard| hazard.condition);
        let claims = self.goals.iter().flat_map(|goal| goal.claim.terms()).chain(premises).chain(hazards).collect();
        let dropped = &constants.idle - &constants.behind(claims);
        let System { terms, rigid, axioms, .. } = &mut self.system;
        rigid.retain(|var| !dropped.contains(var));
        axioms.retain(|axiom| !terms.free_vars([axiom.holds]).iter().any(|var| dropped.contains(var)));
    }
}
