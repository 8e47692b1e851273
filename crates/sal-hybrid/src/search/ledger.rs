//! What the searches of one run know of its goals. Each target leaves here with exactly one verdict.

use std::sync::{Mutex, MutexGuard, PoisonError};

use sal_ir::{
    Claim, Control, Event, Op, Options, Outcome, Problem, Proof, Reason, Role, Temporal, Term, Terms, Trace, Unknown,
    Verdict, Witness, WitnessKind,
};

use super::goals::Goals;
use crate::claims::lookahead;
use crate::math::number::literal;

/// `G(holds)`, where `holds` looks `reach` steps ahead.
#[derive(Clone, Copy, Debug)]
pub struct Property {
    pub goal: usize,
    pub holds: Term,
    pub reach: usize,
    /// A run may break it in fewer than `reach` steps, and then stop.
    pub may_fail_early: bool,
}

impl Property {
    fn of(terms: &Terms, goal: usize, claim: &Claim, between: Term) -> Option<Property> {
        if let Some(holds) = claim.invariant(terms) {
            return Some(Property { goal, holds, reach: 0, may_fail_early: false });
        }
        let &Claim::Formula(formula) = claim else { return None };
        let body = *terms.args(formula).first().filter(|_| *terms.op(formula) == Op::Temporal(Temporal::G))?;
        let next = |term| {
            if *terms.op(term) == Op::Temporal(Temporal::X) { terms.shift(terms.args(term)[0], 1) } else { term }
        };
        let holds = terms.rewrite(body, &mut Default::default(), next);
        let (least, reach) = lookahead(terms, body);
        let holds = terms.implies(terms.shift(between, reach as u32), holds);
        (!terms.is_temporal(holds)).then_some(Property { goal, holds, reach, may_fail_early: least < reach })
    }

    pub fn at(&self, terms: &Terms, step: usize) -> Term {
        terms.shift(self.holds, step as u32)
    }
}

/// An invariant that searches may use, and the goal that it is, if any.
#[derive(Clone, Copy)]
pub struct Fact {
    pub holds: Term,
    pub goal: Option<usize>,
}

#[derive(Clone, Default)]
struct Entry {
    done: bool,
    /// Kept until the other part of the assertion has one too.
    outcome: Option<Outcome>,
    safe_to: Option<u32>,
    witness: Option<Trace>,
    gave_up: Option<(Reason, String)>,
}

pub struct Ledger<'a> {
    pub goals: &'a Goals,
    pub problem: &'a Problem,
    pub options: &'a Options,
    pub properties: Vec<Property>,
    /// For all work. It stops when the last target is settled.
    pub control: Control,
    reports: &'a Control,
    entries: Mutex<Vec<Entry>>,
    facts: Mutex<Vec<Fact>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The outcome of a conjunction, of which neither part is refuted.
fn both(mut one: Outcome, other: Outcome) -> Outcome {
    match (&mut one.verdict, &other.verdict) {
        (Verdict::Proved(proof), Verdict::Proved(more)) => {
            proof.depth = proof.depth.max(more.depth);
            unite(&mut proof.lemmas, &more.lemmas);
            unite(&mut proof.assumed, &more.assumed);
            unite(&mut proof.invariant, &more.invariant);
        }
        (Verdict::Unknown(unknown), Verdict::Unknown(more)) => unknown.safe_to = unknown.safe_to.min(more.safe_to),
        (Verdict::Proved(_), _) => return other,
        _ => {}
    }
    one
}

fn unite<T: Clone + PartialEq>(list: &mut Vec<T>, more: &[T]) {
    list.extend(more.iter().filter(|item| !list.contains(item)).cloned().collect::<Vec<_>>());
}

impl<'a> Ledger<'a> {
    pub fn new(all: &'a Goals, options: &'a Options, reports: &'a Control) -> Ledger<'a> {
        let problem = &all.problem;
        let (terms, goals) = (&problem.system.terms, problem.goals.iter().enumerate());
        let between = all.instants.as_ref().map_or(Term::TRUE, |instants| instants.between());
        let given = goals.clone().filter(|(_, goal)| matches!(goal.role, Role::Assumed | Role::Known));
        let facts =
            given.filter_map(|(index, goal)| Some(Fact { holds: goal.claim.invariant(terms)?, goal: Some(index) }));
        Ledger {
            properties: goals.filter_map(|(index, goal)| Property::of(terms, index, &goal.claim, between)).collect(),
            control: reports.child(reports.remaining(), drop),
            entries: Mutex::new(vec![Entry::default(); problem.goals.len()]),
            facts: Mutex::new(facts.collect()),
            goals: all,
            problem,
            options,
            reports,
        }
    }

    fn may_serve(&self, goal: usize) -> bool {
        let is_hinted = || self.problem.goals.iter().any(|other| other.lemma_hints.contains(&goal));
        self.goals.partners[goal].is_none() && (self.options.use_lemmas || is_hinted())
    }

    pub fn is_target(&self, goal: usize) -> bool {
        self.problem.goals[goal].role == Role::Target
    }

    /// Whether the goal is worth more work.
    pub fn is_open(&self, goal: usize) -> bool {
        let is_invariant = || self.properties.iter().any(|property| property.goal == goal && property.reach == 0);
        let is_helper = self.problem.goals[goal].role == Role::Helper && self.may_serve(goal) && is_invariant();
        let is_done = lock(&self.entries)[goal].done || self.reports.is_settled(self.goals.given(goal));
        (self.is_target(goal) || is_helper) && !is_done
    }

    pub fn open_targets(&self) -> Vec<usize> {
        (0..self.problem.goals.len()).filter(|&goal| self.is_target(goal) && self.is_open(goal)).collect()
    }

    /// The facts after the first `from`.
    pub fn facts(&self, from: usize) -> Vec<Fact> {
        lock(&self.facts)[from..].to_vec()
    }

    /// Invariants that were proved with the help of the facts so far.
    pub fn add_facts(&self, invariants: Vec<Term>) {
        lock(&self.facts).extend(invariants.into_iter().map(|holds| Fact { holds, goal: None }));
    }

    /// A proof that may have used the first `facts` facts. Each of those rests only on earlier ones.
    pub fn prove(&self, goal: usize, engine: &str, facts: usize, mut proof: Proof) {
        let (terms, hybrid) = (&self.problem.system.terms, &self.options.hybrid);
        for fact in &self.facts(0)[..facts] {
            match fact.goal.map(|index| (index, &self.problem.goals[index])) {
                Some((_, used)) if used.role == Role::Assumed => proof.assumed.push(used.name.clone()),
                Some((index, _)) => proof.lemmas.push(index),
                None => proof.invariant.push(terms.show(self.goals.plain(fact.holds))),
            }
        }
        // Names with `#` are the abstraction's own.
        proof.invariant.retain(|conjunct| !conjunct.contains('#'));
        proof.assumed.extend(hybrid.min_dwell.iter().map(|least| format!("--min-dwell {}", literal(least))));
        proof.assumed.extend(hybrid.opt.then(|| "--opt".to_string()));
        if self.conclude(goal, Outcome::new(engine, Verdict::Proved(proof))) && self.may_serve(goal) {
            let holds = self.problem.goals[goal].claim.invariant(terms);
            lock(&self.facts).extend(holds.map(|holds| Fact { holds, goal: Some(goal) }));
        }
    }

    /// Returns whether this is the goal's first verdict.
    pub fn conclude(&self, goal: usize, mut outcome: Outcome) -> bool {
        if let (Some(instants), Verdict::Refuted(trace)) = (&self.goals.instants, &mut outcome.verdict) {
            instants.restore(trace);
        }
        let mut entries = lock(&self.entries);
        let first = !std::mem::replace(&mut entries[goal].done, true);
        let whole = match self.goals.partners[goal] {
            _ if !first => None,
            None => Some(outcome),
            Some(partner) if matches!(outcome.verdict, Verdict::Refuted(_)) => {
                entries[partner].done = true;
                Some(outcome)
            }
            Some(partner) => {
                entries[goal].outcome = Some(outcome.clone());
                entries[partner].outcome.take().map(|other| both(outcome, other))
            }
        };
        drop(entries);
        whole.into_iter().for_each(|outcome| self.reports.conclude(self.goals.given(goal), outcome));
        if self.open_targets().is_empty() {
            self.control.cancel();
        }
        first
    }

    pub fn safe_to(&self, goal: usize, engine: &str, steps: u32) {
        let (mut entries, steps) = (lock(&self.entries), steps.saturating_sub(self.goals.extra_steps(goal)));
        let entry = &mut entries[goal];
        if !entry.done && entry.safe_to < Some(steps) {
            entry.safe_to = Some(steps);
            entry.witness.take_if(|trace| trace.states.len() <= steps as usize + 1);
            if let Some(other) = self.goals.partners[goal].map_or(Some(steps), |partner| entries[partner].safe_to) {
                let (goal, safe_to) = (self.goals.given(goal), steps.min(other));
                self.reports.emit(Event::Progress { goal, engine: engine.into(), safe_to });
            }
        }
    }

    /// The latest abstract counterexample.
    pub fn witness(&self, goal: usize, mut trace: Trace) {
        self.goals.instants.iter().for_each(|instants| instants.restore(&mut trace));
        lock(&self.entries)[goal].witness = Some(trace);
    }

    /// Why the goal will stay open, unless another search settles it.
    pub fn give_up(&self, goal: usize, reason: Reason, detail: impl Into<String>) {
        lock(&self.entries)[goal].gave_up = Some((reason, detail.into()));
    }

    pub fn internal_error(&self, goal: usize, message: String) {
        self.reports.emit(Event::InternalError { goal: Some(self.goals.given(goal)), message });
    }

    /// Concludes the targets that are still open.
    pub fn close(&self) {
        for goal in self.open_targets() {
            let Entry { safe_to, witness, gave_up, .. } = lock(&self.entries)[goal].clone();
            let (reason, detail) = match (&witness, self.reports.stop_reason()) {
                (_, Some(Reason::Cancelled)) => (Reason::Cancelled, String::new()),
                (Some(_), _) => {
                    let detail = "the abstraction has a counterexample, which was neither confirmed on the differential equations nor refined away";
                    (Reason::AbstractCounterexample, gave_up.map_or_else(|| detail.into(), |(_, detail)| detail))
                }
                (None, Some(reason)) => (reason, String::new()),
                (None, None) => gave_up.unwrap_or((Reason::Incomplete, String::new())),
            };
            let witness = witness.map(|trace| Witness { kind: WitnessKind::Abstract, trace });
            self.conclude(goal, Outcome::new("hybrid", Verdict::Unknown(Unknown { reason, detail, safe_to, witness })));
        }
    }
}
