//! The compositional rule.
//!
//! Invariants are split into conjuncts, and each is proved on the last component that it mentions, going
//! downstream. A proof assumes only *facts*: conjuncts whose own proofs are complete. So no assumption can rest on
//! itself, within a step or across steps.

mod verdicts;

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use sal_ir::{Constraint, ConstraintKind, Control, Engine, Obligation, Options, Outcome, Problem, Role};
use sal_ir::{Term, Trace, Verdict};

use crate::canonical::restore_names;
use crate::extend::{Extender, LocalFailure};
use crate::local::LocalSolver;
use crate::part::{Cutter, Index, Part, state_vars};
use crate::wiring::Wiring;

pub(crate) const ENGINE: &str = "compositional";
const FIRST_BUDGET: Duration = Duration::from_secs(1);

/// What one pass along the wiring may use.
#[derive(Clone, Copy)]
struct Round {
    /// How many wires upstream a part reaches.
    width: usize,
    infer_bounds: bool,
    /// For each part.
    budget: Duration,
}

struct Fact {
    holds: Term,
    /// The facts that its proof assumed.
    support: Vec<usize>,
    /// Auxiliary invariants that the engines found for it.
    auxiliary: Vec<String>,
    /// The assumed goal that it is a conjunct of.
    trusted: Option<usize>,
    /// Its proof, as an index into `Prover::attempts`.
    attempt: Option<usize>,
}

/// One claim on one part. Attempts with the same `key` share a proof.
struct Attempt {
    key: (usize, usize),
    /// Otherwise the claim is of inferred bounds.
    is_for_goal: bool,
    obligation: Obligation,
}

/// The last attempt at a goal that failed.
struct Failure {
    attempt: usize,
    /// The component that the claim belongs to.
    home: usize,
    /// The last local counterexample and its attempt, which is an earlier one if this one ended undecided.
    trace: Option<(usize, Trace)>,
    /// The search for a trace of the whole system used all its time.
    ran_out: bool,
}

impl Failure {
    fn is_certain(&self) -> bool {
        !self.ran_out && self.trace.as_ref().is_some_and(|&(attempt, _)| attempt == self.attempt)
    }
}

pub(crate) struct Prover<'a> {
    problem: &'a Problem,
    wiring: &'a Wiring<'a>,
    control: &'a Control,
    cutter: Cutter<'a>,
    solver: LocalSolver<'a>,
    /// The conjuncts of each goal that takes part.
    conjuncts: BTreeMap<usize, Vec<Term>>,
    /// Goals that are neither proved nor refuted.
    open: BTreeSet<usize>,
    facts: Vec<Fact>,
    fact_of: FxHashMap<Term, usize>,
    fact_index: Index,
    attempts: Vec<Attempt>,
    failures: FxHashMap<usize, Failure>,
    /// The most variables that a part may own.
    largest_part: usize,
}

impl<'a> Prover<'a> {
    /// Gives a verdict to each target among `goals`, which are invariants and may all help each other.
    pub fn run(
        problem: &'a Problem,
        goals: &[usize],
        wiring: &'a Wiring<'a>,
        options: &'a Options,
        control: &'a Control,
    ) {
        let terms = &problem.system.terms;
        let split = |&goal: &usize| Some((goal, split(terms, problem.goals[goal].claim.invariant(terms)?)));
        let mut prover = Prover {
            problem,
            wiring,
            control,
            cutter: Cutter::new(wiring),
            solver: LocalSolver::new(terms, options, control),
            conjuncts: goals.iter().filter_map(split).collect(),
            open: BTreeSet::new(),
            facts: Vec::new(),
            fact_of: FxHashMap::default(),
            fact_index: Index::default(),
            attempts: Vec::new(),
            failures: FxHashMap::default(),
            // Beside the portfolio, a part that is most of the system would only repeat its work.
            largest_part: wiring.writers.len() / if options.engine == Engine::Compositional { 1 } else { 2 },
        };
        for (goal, conjuncts) in prover.conjuncts.clone() {
            match problem.goals[goal].role {
                Role::Target | Role::Helper => drop(prover.open.insert(goal)),
                role => conjuncts.into_iter().for_each(|holds| {
                    let trusted = (role == Role::Assumed).then_some(goal);
                    prover.learn(Fact { holds, support: Vec::new(), auxiliary: Vec::new(), trusted, attempt: None });
                }),
            }
        }
        prover.deepen();
        prover.give_up();
    }

    fn open_targets(&self) -> Vec<usize> {
        let is_wanted = |&goal: &usize| self.problem.goals[goal].role == Role::Target && !self.control.is_settled(goal);
        self.open.iter().copied().filter(is_wanted).collect()
    }

    fn deepen(&mut self) {
        let mut round = Round { width: 0, infer_bounds: false, budget: FIRST_BUDGET };
        while !self.open_targets().is_empty() && !self.control.should_stop() {
            let attempts = self.attempts.len();
            let can_widen = self.sweep(round);
            self.conclude_proved();
            let is_stuck = |goal: &usize| self.failures.get(goal).is_some_and(Failure::is_certain);
            let is_hopeless = !can_widen && self.open_targets().iter().all(is_stuck);
            let is_idle = self.attempts[attempts..].iter().all(|attempt| !attempt.is_for_goal);
            if round.infer_bounds && (is_hopeless || is_idle) {
                return;
            }
            let width = if round.infer_bounds { (2 * round.width).clamp(1, self.wiring.components.len()) } else { 0 };
            round = Round {
                width,
                infer_bounds: true,
                budget: (round.budget * if width == 0 { 4 } else { 2 }).min(self.control.remaining()),
            };
        }
    }

    /// Tries every open conjunct, upstream first. Returns whether a part that failed has more upstream of it.
    fn sweep(&mut self, round: Round) -> bool {
        let system = &self.problem.system;
        let mut homes: BTreeMap<usize, Vec<(usize, Term)>> = BTreeMap::new();
        let mut target_homes = Vec::new();
        for &goal in &self.open {
            for &conjunct in self.conjuncts[&goal].iter().filter(|conjunct| !self.fact_of.contains_key(conjunct)) {
                let home = self.wiring.home(&state_vars(system, [conjunct]));
                homes.entry(home).or_default().push((goal, conjunct));
                target_homes.extend((self.problem.goals[goal].role == Role::Target).then_some(home));
            }
        }
        // A goal that fails on one component has lost this round, and what lies behind would only lack its facts.
        let mut live = self.open.clone();
        let mut can_widen = false;
        let relevant = self.wiring.widen(target_homes, usize::MAX);
        for component in 0..self.wiring.components.len() {
            if self.control.should_stop() || !self.open_targets().iter().any(|goal| live.contains(goal)) {
                break;
            }
            let mut work = homes.remove(&component).unwrap_or_default();
            work.retain(|(goal, _)| live.contains(goal) && !self.control.is_settled(*goal));
            let infer_bounds = round.infer_bounds && relevant.binary_search(&component).is_ok();
            if work.is_empty() && !infer_bounds {
                continue;
            }
            let mentioned = state_vars(system, work.iter().map(|&(_, conjunct)| conjunct));
            let owners = mentioned.iter().filter_map(|&var| self.wiring.owner(var)).filter(|_| round.width > 0);
            let components = self.wiring.widen(owners.chain([component]), round.width);
            if self.wiring.size(&components) > self.largest_part {
                work.iter().for_each(|(goal, _)| _ = live.remove(goal));
                continue;
            }
            for goal in self.prove_on(&components, &work, Round { infer_bounds, ..round }) {
                live.remove(&goal);
                can_widen |= round.width == 0 || self.wiring.widen(components.iter().copied(), 1) != components;
            }
        }
        can_widen
    }

    /// Tries each conjunct of `work` on one part, and returns the goals that failed.
    fn prove_on(&mut self, components: &[usize], work: &[(usize, Term)], round: Round) -> Vec<usize> {
        let terms = &self.problem.system.terms;
        let home = components[components.len() - 1];
        // One claim for each goal, since the conjuncts on a component often hold only together.
        let mut claims: Vec<(Option<usize>, Vec<Term>)> = Vec::new();
        for same_goal in work.chunk_by(|one, other| one.0 == other.0) {
            claims.push((Some(same_goal[0].0), same_goal.iter().map(|&(_, conjunct)| conjunct).collect()));
        }
        let mut part = self.cutter.cut(components, &work.iter().map(|&(_, conjunct)| conjunct).collect::<Vec<_>>());
        let support = self.fact_index.within(&part.scope);
        let assume =
            |&fact: &usize| Constraint { holds: self.facts[fact].holds, kind: ConstraintKind::Type, origin: None };
        part.system.constraints.extend(support.iter().map(assume));
        // A part with nothing upstream settles its claims as it stands, so they get the time, and more of it.
        let is_closed = round.width > 0 && self.wiring.widen(components.iter().copied(), 1) == components;
        if round.infer_bounds && (work.is_empty() || !is_closed) {
            let mut bounds = self.solver.guess_bounds(&part, round.budget);
            bounds.retain(|bound| !self.fact_of.contains_key(bound));
            claims.extend((!bounds.is_empty()).then_some((None, bounds)));
        }
        if claims.is_empty() {
            return Vec::new();
        }

        let formulas: Vec<Term> = claims.iter().map(|(_, conjuncts)| terms.and(conjuncts.iter().copied())).collect();
        let answers = self.solver.decide(&part.system, &formulas, round.budget * if is_closed { 4 } else { 1 });
        let first_attempt = self.attempts.len();
        let together = support.chunk_by(|&one, &other| self.facts[one].attempt == self.facts[other].attempt);
        let assumed = together.map(|facts| terms.and(facts.iter().map(|&fact| self.facts[fact].holds)));
        let assumed = assumed.chain(part.input_steps.iter().copied());
        let assumptions: Vec<String> = assumed.map(|assumption| terms.show(assumption)).collect();
        for (position, verdict) in answers.verdicts.iter().enumerate() {
            let siblings = if let Verdict::Proved(proof) = verdict { &proof.lemmas[..] } else { &[] };
            let siblings = siblings.iter().map(|&sibling| terms.show(formulas[sibling]));
            let obligation = Obligation {
                component: self.wiring.name(components),
                claim: terms.show(formulas[position]),
                assumptions: assumptions.iter().cloned().chain(siblings).collect(),
                proved: matches!(verdict, Verdict::Proved(_)),
                seconds: answers.seconds,
                also_covers: Vec::new(),
            };
            let is_for_goal = claims[position].0.is_some();
            self.attempts.push(Attempt { key: (answers.number, position), is_for_goal, obligation });
        }
        self.learn_proved(&claims, &answers.verdicts, &support, &part, first_attempt);

        let mut failed = Vec::new();
        for (position, ((goal, _), verdict)) in claims.iter().zip(&answers.verdicts).enumerate() {
            let (Some(goal), Verdict::Refuted(_) | Verdict::Unknown(_)) = (*goal, verdict) else { continue };
            let attempt = first_attempt + position;
            let mut trace = self.failures.remove(&goal).and_then(|earlier| earlier.trace);
            let started = Instant::now();
            if let Verdict::Refuted(local) = verdict {
                // On a large system the search for a whole trace takes a while.
                self.conclude_proved();
                let local = answers.translate(local, &part);
                let failure = LocalFailure { components, claim: formulas[position], own: &part.own, trace: &local };
                self.try_to_refute(goal, &failure, round.budget);
                trace = Some((attempt, local));
            }
            self.failures.insert(goal, Failure { attempt, home, trace, ran_out: started.elapsed() >= round.budget });
            failed.push(goal);
        }
        failed
    }

    fn learn_proved(
        &mut self,
        claims: &[(Option<usize>, Vec<Term>)],
        verdicts: &[Verdict],
        support: &[usize],
        part: &Part,
        first_attempt: usize,
    ) {
        let first_fact = self.facts.len();
        let proofs = || {
            verdicts
                .iter()
                .enumerate()
                .filter_map(|(at, it)| if let Verdict::Proved(proof) = it { Some((at, proof)) } else { None })
        };
        for (position, proof) in proofs() {
            for &holds in &claims[position].1 {
                let auxiliary = proof.invariant.iter().map(|text| restore_names(text, &part.system)).collect();
                let attempt = Some(first_attempt + position);
                self.learn(Fact { holds, support: support.to_vec(), auxiliary, trusted: None, attempt });
            }
        }
        for (position, proof) in proofs() {
            let lemmas = proof.lemmas.iter().flat_map(|&lemma| &claims[lemma].1);
            let lemmas: Vec<usize> = lemmas.filter_map(|conjunct| self.fact_of.get(conjunct).copied()).collect();
            let attempt = Some(first_attempt + position);
            self.facts[first_fact..]
                .iter_mut()
                .filter(|it| it.attempt == attempt)
                .for_each(|it| it.support.extend(&lemmas));
        }
    }

    fn learn(&mut self, fact: Fact) {
        if !self.fact_of.contains_key(&fact.holds) {
            self.fact_of.insert(fact.holds, self.facts.len());
            self.fact_index.push(state_vars(&self.problem.system, [fact.holds]));
            self.facts.push(fact);
        }
    }

    fn try_to_refute(&mut self, goal: usize, failure: &LocalFailure, budget: Duration) {
        if self.problem.goals[goal].role != Role::Target {
            return;
        }
        let (wiring, cutter, control) = (self.wiring, &self.cutter, self.control);
        let extender = Extender { whole: &self.problem.system, wiring, cutter, control, budget };
        if let Some(trace) = extender.refute(&self.problem.goals[goal].claim, failure) {
            self.open.remove(&goal);
            self.control.conclude(goal, Outcome::new(ENGINE, Verdict::Refuted(trace)));
        }
    }
}

/// The conjuncts of an invariant, also under a premise: `p => q AND r` gives `p => q` and `p => r`.
pub(crate) fn split(terms: &sal_ir::Terms, invariant: Term) -> Vec<Term> {
    let distribute = |conjunct: Term| {
        let (wide, narrow): (Vec<Term>, Vec<Term>) =
            terms.disjuncts(conjunct).into_iter().partition(|&disjunct| terms.conjuncts(disjunct).len() > 1);
        let [wide] = wide[..] else { return vec![conjunct] };
        terms.conjuncts(wide).into_iter().map(|case| terms.or(narrow.iter().copied().chain([case]))).collect()
    };
    terms.conjuncts(invariant).into_iter().flat_map(distribute).collect()
}
