//! What a job keeps in the cache, and under which keys. A key covers meaning, never positions.

use sal_ir::{Claim, Finding, Obligation, Problem, Role};
use serde::{Deserialize, Serialize};

use super::{Execution, Job};
use crate::cache::Key;

pub(super) struct Keys {
    goals: Vec<Key>,
    inspection: Key,
}

/// What is kept of a decided goal. A worker checks the evidence again; the rest only decorates its verdict.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Entry {
    pub engine: String,
    pub evidence: Vec<u8>,
    pub obligations: Vec<Obligation>,
    pub findings: Vec<Finding>,
}

fn hash(value: &impl Serialize) -> Key {
    blake3::hash(&postcard::to_stdvec(value).expect("keys are plain data")).into()
}

impl Keys {
    pub fn new(job: &Job) -> Keys {
        let Problem { system, goals } = &job.problem;
        let terms = &system.terms;
        let claims: Vec<Key> = goals.iter().map(|goal| goal.claim.fingerprint(terms)).collect();
        let assumed = goals.iter().zip(&claims).filter(|(goal, _)| goal.role == Role::Assumed);
        let mut assumed: Vec<(&str, &Key)> = assumed.map(|(goal, claim)| (goal.name.as_str(), claim)).collect();
        assumed.sort();
        let shared = hash(&(
            env!("SALCHECK_BUILD"),
            sal_solver::z3_version(),
            system.fingerprint(),
            assumed,
            job.options.question(),
        ));
        let use_lemmas = job.options.use_lemmas;

        let targets = goals.iter().zip(&claims).enumerate().filter(|(_, (goal, _))| goal.role == Role::Target);
        let targets = targets.map(|(index, (goal, claim))| {
            let print = |term| Claim::Formula(term).fingerprint(terms);
            let premises: Vec<_> = goal.premises.iter().map(|it| (it.never.map(print), it.origin, &it.index)).collect();
            let hazards = goal.hazards.iter().map(|it| (Claim::Formula(it.condition).fingerprint(terms), it.origin));
            (index, &goal.name, claim, goal.is_about_start, premises, hazards.collect::<Vec<_>>())
        });
        let declarations: Vec<_> = system.vars.iter().chain(&system.rigid).map(|&var| terms.info(var).origin).collect();
        let commands: Vec<_> = system.commands().map(|command| (&command.label, command.origin)).collect();
        let inspection = hash(&("inspection", shared, targets.collect::<Vec<_>>(), declarations, commands));

        // Without lemmas in general, those that are named are part of the question.
        let named = |hints: &[usize]| hints.iter().filter(|_| !use_lemmas).map(|&at| claims[at]).collect::<Vec<_>>();
        let keys = goals.iter().zip(&claims).map(|(goal, claim)| hash(&(shared, claim, named(&goal.lemma_hints))));
        Keys { goals: keys.collect(), inspection }
    }
}

impl Execution {
    pub(super) fn recall_evidence(&mut self) {
        let Some((cache, keys)) = &self.cache else { return };
        let recall = |(goal, key): (&sal_ir::Goal, &Key)| {
            postcard::from_bytes(&cache.load(key).filter(|_| goal.role != Role::Assumed)?).ok()
        };
        self.entries = self.job.problem.goals.iter().zip(&keys.goals).map(recall).collect();
    }

    pub(super) fn remember_evidence(&mut self, goal: usize, entry: Entry) {
        if let Some((cache, keys)) = &self.cache {
            // A full disk or a read-only home only costs the next run some time.
            let _ = cache.store(&keys.goals[goal], &postcard::to_stdvec(&entry).expect("entries are plain data"));
        }
        self.entries[goal] = Some(entry);
    }

    pub(super) fn forget_evidence(&mut self, goal: usize) {
        if let (Some(_), Some((cache, keys))) = (self.entries[goal].take(), &self.cache) {
            cache.remove(&keys.goals[goal]);
        }
    }

    pub(super) fn recall_inspection<T: serde::de::DeserializeOwned>(&self) -> Option<T> {
        let (cache, keys) = self.cache.as_ref()?;
        serde_json::from_slice(&cache.load(&keys.inspection)?).ok()
    }

    pub(super) fn remember_inspection(&self, inspection: &impl Serialize) {
        if let Some((cache, keys)) = &self.cache {
            let _ = cache.store(&keys.inspection, &serde_json::to_vec(inspection).expect("findings are plain data"));
        }
    }
}
