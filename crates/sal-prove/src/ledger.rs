//! What the engines of one race have found: where each goal stands, and the facts that they share.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use sal_ir::{
    ClaimKind, Control, Effort, Finding, GoalId, Induction, Obligation, Problem, Reason, Role, Term, Unknown, Witness,
};
use sal_search::{Fact, Opening};

/// An engine's place in its race.
pub(crate) type MemberId = usize;

pub(crate) struct Ledger {
    pub goals: Vec<Standing>,
    pub facts: Vec<Fact>,
    pub wanted_states: u32,
    /// The goals that each invariant is.
    claimants: FxHashMap<Term, Vec<GoalId>>,
}

pub(crate) struct Standing {
    pub kind: ClaimKind,
    pub role: Role,
    invariant: Option<Term>,
    pub decision: Option<Decision>,
    pub is_fact: bool,
    /// A counterexample has been offered.
    pub has_run: bool,
    /// A proof has gone to an engine that relays it.
    pub is_relayed: bool,
    /// The offers that have not been judged.
    pub pending_runs: usize,
    pub pending_proofs: usize,
    pub safe_states: u32,
    /// Work that ends with the decision.
    pub dependants: Vec<Control>,
    /// The members that have answered or given up.
    pub left: BTreeSet<MemberId>,
    pub notes: BTreeMap<MemberId, Note>,
}

#[derive(Clone, PartialEq)]
pub(crate) struct Decision {
    pub ruling: Ruling,
    pub engine: String,
    pub member: Option<MemberId>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ruling {
    Holds,
    /// By a proof that assumes something, so a counterexample is no contradiction.
    HoldsIfAssumed,
    Fails,
    /// There was an internal error.
    Void,
}

/// What one member has said of a goal, short of evidence.
#[derive(Default)]
pub(crate) struct Note {
    /// The engine, the reason and the detail.
    pub doubt: Option<(String, Reason, String)>,
    pub safe_to: Option<u32>,
    pub witness: Option<Witness>,
    pub obligations: Vec<Obligation>,
    pub findings: Vec<Finding>,
}

impl Ledger {
    /// Only an engine's word that a goal is known is taken: the checker will hold it to that.
    pub fn new(problem: &Problem, trusts_known: bool) -> Ledger {
        let terms = &problem.system.terms;
        let mut ledger =
            Ledger { goals: Vec::new(), facts: Vec::new(), wanted_states: 1, claimants: FxHashMap::default() };
        for (id, goal) in problem.goals.iter().enumerate() {
            let invariant = goal.claim.invariant(terms).filter(|_| goal.role != Role::Idle);
            invariant.into_iter().for_each(|holds| ledger.claimants.entry(holds).or_default().push(id));
            ledger.goals.push(Standing::new(goal.claim.kind(terms), goal.role, invariant));
            if goal.role == Role::Assumed || (goal.role == Role::Known && trusts_known) {
                ledger.cite(id);
            }
        }
        ledger
    }

    /// Makes the goal's invariant a fact that needs no proof.
    pub fn cite(&mut self, goal: GoalId) {
        let (batch, standing) = (self.next_batch(), &mut self.goals[goal]);
        if let Some(holds) = standing.invariant.filter(|_| !standing.is_fact) {
            standing.is_fact = true;
            let is_assumed = standing.role == Role::Assumed;
            self.facts.push(Fact { holds, goal: Some(goal), batch, depth: 0, acyclic: false, is_assumed });
        }
    }

    fn next_batch(&self) -> usize {
        self.facts.last().map_or(0, |fact| fact.batch + 1)
    }

    /// Adds a batch of facts. Returns the targets that they prove, each with its fact.
    pub fn establish(&mut self, induction: &Induction) -> Vec<(GoalId, usize)> {
        let (batch, mut proved) = (self.next_batch(), Vec::new());
        for &holds in &induction.formulas {
            let claimants = self.claimants.get(&holds).map_or(&[][..], Vec::as_slice);
            let new: Vec<GoalId> = claimants.iter().copied().filter(|&goal| !self.goals[goal].is_fact).collect();
            if new.is_empty() && !claimants.is_empty() {
                continue;
            }
            for &goal in &new {
                self.goals[goal].is_fact = true;
                proved.extend((self.goals[goal].role == Role::Target).then_some((goal, self.facts.len())));
            }
            let (goal, depth) = (new.first().copied(), induction.depth.max(1));
            self.facts.push(Fact { holds, goal, batch, depth, acyclic: induction.acyclic, is_assumed: false });
        }
        proved
    }

    pub fn opening(&self, goal: GoalId, member: MemberId, claims: &[ClaimKind]) -> Option<Opening> {
        let standing = &self.goals[goal];
        let is_wanted = match standing.role {
            Role::Target => true,
            Role::Helper => standing.invariant.is_some(),
            Role::Assumed | Role::Known | Role::Idle => false,
        };
        let is_open = standing.decision.is_none() && !standing.left.contains(&member);
        (is_wanted && is_open && claims.contains(&standing.kind)).then_some(Opening {
            goal,
            is_target: standing.role == Role::Target,
            is_claimed: standing.is_fact || standing.has_run,
            safe_states: standing.safe_states,
        })
    }

    pub fn open_targets(&self) -> impl Iterator<Item = (GoalId, &Standing)> {
        self.goals.iter().enumerate().filter(|(_, it)| it.role == Role::Target && it.decision.is_none())
    }

    pub fn note(&mut self, goal: GoalId, member: MemberId) -> &mut Note {
        self.goals[goal].notes.entry(member).or_default()
    }
}

impl Standing {
    fn new(kind: ClaimKind, role: Role, invariant: Option<Term>) -> Standing {
        Standing {
            kind,
            role,
            invariant,
            decision: None,
            is_fact: false,
            has_run: false,
            is_relayed: false,
            pending_runs: 0,
            pending_proofs: 0,
            safe_states: 0,
            dependants: Vec::new(),
            left: BTreeSet::new(),
            notes: BTreeMap::new(),
        }
    }

    pub fn ruling(&self) -> Option<Ruling> {
        self.decision.as_ref().map(|decision| decision.ruling)
    }

    /// Of the ways in which `members` do not know, the one that tells the user most, and its engine.
    /// One that has voiced no doubt has that of `silence`.
    pub fn unknown(&self, members: &[MemberId], silence: (String, Reason, String)) -> (String, Unknown) {
        let said = |member: &MemberId| {
            let note = self.notes.get(member);
            (note.and_then(|it| it.doubt.as_ref()).unwrap_or(&silence), note.and_then(|it| it.witness.as_ref()))
        };
        let worth = |&((_, reason, detail), witness): &(&(String, Reason, String), Option<&Witness>)| {
            let rank = match reason {
                Reason::Incomplete if detail.is_empty() => 0,
                Reason::Unsupported => 1,
                // Another engine may only have lacked the time.
                Reason::Memory if matches!(silence.1, Reason::Timeout | Reason::Cancelled) => 1,
                Reason::Timeout | Reason::Cancelled | Reason::Depth => 2,
                // It is about a part, where the others speak of the whole.
                Reason::LocalCounterexample => 3,
                _ => 4,
            };
            (rank, witness.is_some(), !detail.is_empty())
        };
        let (doubt, witness) = members.iter().rev().map(said).max_by_key(worth).unwrap_or((&silence, None));
        let (engine, reason, detail) = doubt.clone();
        // Only the race knows whether its time ran out.
        let reason = if matches!(reason, Reason::Timeout | Reason::Cancelled) { silence.1 } else { reason };
        let witness = witness.or_else(|| members.iter().find_map(|member| said(member).1)).cloned();
        (engine, Unknown { reason, detail, safe_to: self.safe_states.checked_sub(1), witness, efforts: Vec::new() })
    }

    /// What `member` made of the goal. If it has voiced no doubt, its work ended for `reason`.
    pub fn effort(&self, member: MemberId, engine: &str, reason: Reason) -> Effort {
        let note = self.notes.get(&member);
        let (reason, detail) = match note.and_then(|it| it.doubt.as_ref()) {
            Some((_, own, detail)) if !matches!(own, Reason::Timeout | Reason::Cancelled) => (*own, detail.clone()),
            Some(_) => (Reason::Timeout, String::new()),
            None => (reason, String::new()),
        };
        Effort { engine: engine.to_owned(), safe_to: note.and_then(|it| it.safe_to), reason, detail }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_engine_out_of_memory_is_not_blamed_when_another_lacked_the_time() {
        let mut standing = Standing::new(ClaimKind::Ltl, Role::Target, None);
        let doubt = Some(("bmc".to_owned(), Reason::Memory, "the formula grew too large".to_owned()));
        standing.notes.insert(0, Note { doubt, ..Note::default() });
        let reason = |ending| standing.unknown(&[0, 1], ("auto".to_owned(), ending, String::new())).1.reason;
        assert_eq!(reason(Reason::Timeout), Reason::Timeout);
        assert_eq!(reason(Reason::Cancelled), Reason::Cancelled);
        assert_eq!(reason(Reason::Incomplete), Reason::Memory);
    }
}
