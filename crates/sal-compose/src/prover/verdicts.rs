//! Turns the prover's facts and failures into verdicts, each with the obligations behind it.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use sal_ir::{Obligation, Outcome, Proof, Reason, Role, Term, Unknown, Verdict, Witness, WitnessKind};

use super::{Attempt, ENGINE, Failure, Prover};

impl Prover<'_> {
    fn is_proved(&self, goal: usize) -> bool {
        self.conjuncts[&goal].iter().all(|conjunct| self.fact_of.contains_key(conjunct))
    }

    pub(super) fn conclude_proved(&mut self) {
        for goal in self.open.clone().into_iter().filter(|&goal| self.is_proved(goal)).collect::<Vec<_>>() {
            self.open.remove(&goal);
            let used = self.facts_behind(goal);
            let obligations = self.obligations(used.iter().filter_map(|&fact| self.facts[fact].attempt));
            let verdict = Verdict::Proved(self.proof(goal, &used));
            self.control.conclude(goal, Outcome { engine: ENGINE.into(), verdict, obligations });
        }
    }

    /// The proved conjuncts of `goal` and all that they rest on.
    fn facts_behind(&self, goal: usize) -> BTreeSet<usize> {
        let mut used = BTreeSet::new();
        let mut pending: Vec<usize> =
            self.conjuncts[&goal].iter().filter_map(|it| self.fact_of.get(it).copied()).collect();
        while let Some(fact) = pending.pop() {
            if used.insert(fact) {
                pending.extend(&self.facts[fact].support);
            }
        }
        used
    }

    fn proof(&self, goal: usize, used: &BTreeSet<usize>) -> Proof {
        let mut unexplained: FxHashSet<Term> = used.iter().map(|&fact| self.facts[fact].holds).collect();
        self.conjuncts[&goal].iter().for_each(|conjunct| _ = unexplained.remove(conjunct));
        let mut lemmas = Vec::new();
        for (&other, conjuncts) in self.conjuncts.iter().filter(|&(&other, _)| self.is_proved(other)) {
            let explains = conjuncts.iter().filter(|conjunct| unexplained.remove(conjunct)).count() > 0;
            lemmas.extend((explains && self.problem.goals[other].role != Role::Assumed).then_some(other));
        }
        let trusted: BTreeSet<usize> = used.iter().filter_map(|&fact| self.facts[fact].trusted).collect();
        let mut invariant = Vec::new();
        for fact in used.iter().map(|&fact| &self.facts[fact]) {
            invariant.extend(unexplained.contains(&fact.holds).then(|| self.problem.system.terms.show(fact.holds)));
            invariant.extend(fact.auxiliary.iter().cloned());
        }
        let mut seen = FxHashSet::default();
        invariant.retain(|text| seen.insert(text.clone()));
        let assumed = trusted.into_iter().map(|goal| self.problem.goals[goal].name.clone()).collect();
        Proof { lemmas, assumed, invariant, ..Proof::default() }
    }

    /// One obligation for each proof, with the other components that it served.
    fn obligations(&self, attempts: impl Iterator<Item = usize>) -> Vec<Obligation> {
        let mut obligations: Vec<Obligation> = Vec::new();
        let mut place: FxHashMap<(usize, usize), usize> = FxHashMap::default();
        for Attempt { key, obligation, .. } in
            attempts.collect::<BTreeSet<_>>().into_iter().map(|at| &self.attempts[at])
        {
            match place.get(key) {
                Some(&first) => obligations[first].also_covers.push(obligation.component.clone()),
                None => {
                    place.insert(*key, obligations.len());
                    obligations.push(obligation.clone());
                }
            }
        }
        obligations
    }

    pub(super) fn give_up(&mut self) {
        let reason = self.control.stop_reason().unwrap_or(Reason::Incomplete);
        for goal in self.open_targets() {
            let failure = self.failures.remove(&goal);
            let proved = self.facts_behind(goal).into_iter().filter_map(|fact| self.facts[fact].attempt);
            let obligations = self.obligations(proved.chain(failure.as_ref().map(|failure| failure.attempt)));
            let verdict = failure.map_or(Verdict::unknown(reason, ""), |failure| self.explain(failure, reason));
            self.control.conclude(goal, Outcome { engine: ENGINE.into(), verdict, obligations });
        }
    }

    fn explain(&self, failure: Failure, stopped: Reason) -> Verdict {
        let part = &self.attempts[failure.attempt].obligation.component;
        let (reason, mut detail) = if failure.is_certain() {
            let why = format!("it fails on {part} alone, by a trace that could not be extended to the whole system");
            (Reason::LocalCounterexample, why)
        } else {
            (stopped, format!("no proof was found on {part}"))
        };
        let is_most = 2 * self.wiring.components[failure.home].bases.len() > self.wiring.bases.len();
        if let Some(knot) = self.wiring.knot(failure.home).filter(|_| is_most) {
            detail += &format!("; that part cannot be split because {knot}");
        }
        let witness = failure.trace.map(|(_, trace)| Witness { kind: WitnessKind::Local, trace });
        Verdict::Unknown(Unknown { reason, detail, safe_to: None, witness })
    }
}
