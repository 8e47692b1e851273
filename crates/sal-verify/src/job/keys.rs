//! What a job keeps in the cache, and under which keys. A key covers meaning, never positions.

use sal_ir::{Claim, Problem, Role};
use serde::{Deserialize, Serialize};

use super::{Execution, Job};
use crate::answer::{Answer, Conclusion, Remark};
use crate::cache::Key;

pub(super) struct Keys {
    goals: Vec<Key>,
    inspection: Key,
}

/// A decided goal. Goals come and go, so it names its lemmas by their keys.
#[derive(Serialize, Deserialize)]
struct Entry {
    answer: Answer,
    lemmas: Vec<Key>,
    remarks: Vec<Remark>,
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
        let shared = hash(&(env!("SALCHECK_BUILD"), system.fingerprint(), assumed, job.options.question()));
        let use_lemmas = job.options.use_lemmas;

        let targets = goals.iter().zip(&claims).enumerate().filter(|(_, (goal, _))| goal.role == Role::Target);
        let targets = targets.map(|(index, (goal, claim))| {
            let premises =
                goal.premises.iter().map(|&(term, origin)| (Claim::Formula(term).fingerprint(terms), origin));
            let hazards = goal.hazards.iter().map(|it| (Claim::Formula(it.condition).fingerprint(terms), it.origin));
            (index, &goal.name, claim, premises.chain(hazards).collect::<Vec<_>>())
        });
        let declarations: Vec<_> = system.vars.iter().chain(&system.rigid).map(|&var| terms.info(var).origin).collect();
        let inspection = hash(&("inspection", job.whole_module, shared, targets.collect::<Vec<_>>(), declarations));

        // Without lemmas in general, those that are named are part of the question.
        let named = |hints: &[usize]| hints.iter().filter(|_| !use_lemmas).map(|&at| claims[at]).collect::<Vec<_>>();
        let keys = goals.iter().zip(&claims).map(|(goal, claim)| hash(&(shared, claim, named(&goal.lemma_hints))));
        Keys { goals: keys.collect(), inspection }
    }
}

impl Execution {
    pub(super) fn recall_answers(&mut self) {
        for goal in 0..self.answers.len() {
            let Some((answer, remarks)) = self.recall(goal) else { continue };
            self.answers[goal] = Some(answer);
            self.publish(goal, true);
            for remark in remarks {
                self.show_remark(&Remark { goal: remark.goal.and(Some(goal)), ..remark });
            }
        }
    }

    /// A proof whose lemma is no longer in the file counts as a miss, since it could not be explained.
    fn recall(&self, goal: usize) -> Option<(Answer, Vec<Remark>)> {
        let (cache, keys) = self.cache.as_ref().filter(|_| self.job.problem.goals[goal].role != Role::Assumed)?;
        let Entry { mut answer, lemmas, remarks } = cache.load(&keys.goals[goal])?;
        if let Conclusion::Proved(proof) = &mut answer.conclusion {
            let position = |lemma| (0..keys.goals.len()).find(|&other| other != goal && keys.goals[other] == lemma);
            proof.lemmas = lemmas.into_iter().map(position).collect::<Option<_>>()?;
        }
        Some((answer, remarks))
    }

    pub(super) fn remember_answer(&self, goal: usize) {
        let (Some((cache, keys)), Some(answer)) = (&self.cache, &self.answers[goal]) else { return };
        let lemmas: Vec<Key> =
            answer.proof().iter().flat_map(|proof| &proof.lemmas).map(|&at| keys.goals[at]).collect();
        let is_unvetted = self.job.results[goal].is_none() && self.needs_vetting(goal);
        // A goal that only repeats its lemma has the same key, and leaves the entry to it.
        if answer.is_decided()
            && !is_unvetted
            && self.job.problem.goals[goal].role != Role::Assumed
            && !lemmas.contains(&keys.goals[goal])
        {
            let remarks = self.remarks.iter().filter(|remark| remark.goal.is_none_or(|about| about == goal));
            let entry = Entry { answer: answer.clone(), lemmas, remarks: remarks.cloned().collect() };
            // A full disk or a read-only home only costs the next run some time.
            let _ = cache.store(&keys.goals[goal], &entry);
        }
    }

    pub(super) fn forget_answer(&self, goal: usize) {
        if let Some((cache, keys)) = &self.cache {
            cache.remove(&keys.goals[goal]);
        }
    }

    pub(super) fn recall_inspection(&mut self) -> bool {
        let remarks: Option<Vec<Remark>> = self.cache.as_ref().and_then(|(cache, keys)| cache.load(&keys.inspection));
        remarks.iter().flatten().for_each(|remark| self.show_remark(remark));
        remarks.is_some()
    }

    pub(super) fn remember_inspection(&self, remarks: &[Remark]) {
        if let Some((cache, keys)) = &self.cache {
            let _ = cache.store(&keys.inspection, &remarks);
        }
    }
}
