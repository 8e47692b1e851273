//! The checker's own queries, kept so that another solver can be asked them too.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;
use sal_ir::Terms;
use sal_solver::Script;

use crate::queries::Conjuncts;

#[derive(Clone, Debug, Default)]
pub(crate) struct Certificate {
    queries: Vec<(&'static str, Conjuncts)>,
    known: FxHashSet<Conjuncts>,
    /// What the queries take as given, such as a rule.
    premises: BTreeSet<String>,
}

impl Certificate {
    pub fn add(&mut self, title: &'static str, query: Conjuncts) {
        if self.known.insert(query.clone()) {
            self.queries.push((title, query));
        }
    }

    pub fn take_as_given(&mut self, premise: String) {
        self.premises.insert(premise);
    }

    /// Adds the certificate of a lemma.
    pub fn include(&mut self, other: &Certificate) {
        other.queries.iter().for_each(|(title, query)| self.add(title, query.clone()));
        self.premises.extend(other.premises.iter().cloned());
    }

    pub fn print(&self, terms: &Terms, title: &str, assumed: &[String]) -> String {
        let mut script = Script::new(terms);
        script.comment(&format!("A proof of {title}. It stands if every query is unsat."));
        script.comment("A path is numbered backwards: step 0 is its last state.");
        script.comment("Taken as given: the flattened module, less the undefined values that can have no effect");
        for premise in &self.premises {
            script.comment(&format!("Taken as given: {premise}"));
        }
        for assumption in assumed {
            script.comment(&format!("Assumed: {assumption}"));
        }
        for (title, query) in &self.queries {
            script.query(title, query);
        }
        script.finish()
    }
}
