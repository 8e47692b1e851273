//! Checks evidence, and works out what a proof rests on.

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use rustc_hash::{FxHashMap, FxHashSet};
use sal_ir::rules::cut::split;
use sal_ir::{
    Claim, ClaimKind, Control, Evidence, Exhaustion, GoalId, Induction, Options, Problem, Reason, Role, Rule,
};
use sal_ir::{Op, System, Term, Terms, VarId, VarKind};
use sal_solver::{Answer, Solver};

use crate::certificate::Certificate;
use crate::derivation::{Derived, are_about_a_state};
use crate::families::{self, Cases};
use crate::queries::{self, Conjuncts, Formulas, Paths, Query};
use crate::verdict::{Failure, Inner, Proof, Verdict};
use crate::{flows, pipes, recurrence, rules, runs};

/// How long the set that a trusted search reached is checked, unless certificates are wanted.
const PATIENCE: Duration = Duration::from_millis(150);

const DEEPEST: u32 = 1 << 16;

/// Nobody would read a formula with more subterms.
const LARGEST_SHOWN: usize = 400;

/// What the checks of one problem share. Each thread checks through a [`Session`].
pub struct Checker<'a> {
    problem: &'a Problem,
    options: &'a Options,
    formulas: OnceLock<Formulas>,
    /// The goals that each invariant is.
    goals: FxHashMap<Term, Vec<GoalId>>,
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    /// Each with whether that was only a second opinion.
    unsatisfiable: FxHashSet<(Query, bool)>,
    /// For a query with counts or with quantifiers over open types, the cases that showed it unsatisfiable.
    cases: FxHashMap<Query, Vec<Conjuncts>>,
    /// The invariants that have their verdict.
    lemmas: FxHashMap<Term, (GoalId, Verdict)>,
    exhausted: FxHashSet<Search>,
    /// The reachable sets whose check ran out of time.
    slow_sets: FxHashSet<Term>,
}

/// A claim about a system, and whether a search found that it holds.
type Search = (Formulas, Claim, bool);

/// One thread's Z3, which keeps what it learns from one check to the next.
pub struct Session<'c> {
    checker: &'c Checker<'c>,
    control: Control,
    paths: Option<Paths>,
    second_opinion: Option<Paths>,
    cases: Option<Cases>,
}

/// What a proof rests on, so far.
#[derive(Default)]
struct Basis {
    depth: Option<u32>,
    lemmas: BTreeSet<GoalId>,
    assumed: BTreeSet<String>,
    invariant: Vec<Term>,
    margins: Vec<sal_ir::Margin>,
    ranks: Vec<Term>,
    unchecked: BTreeSet<String>,
    certificate: Certificate,
}

/// One claim that evidence must show, on the way to a goal.
#[derive(Clone, Copy)]
struct Task<'t> {
    goal: GoalId,
    system: &'t System,
    claim: &'t Claim,
    /// Every run of the problem's system is one of this system, so what holds here is a lemma there.
    has_all_runs: bool,
    /// The problem's own variables, where this system has copies of them.
    originals: Option<&'t FxHashMap<VarId, VarId>>,
    /// A trusted search has found that the claim holds, with no solver. Ours starts much sooner than Z3, and a wrong
    /// verdict would need a fault in both.
    is_vouched_for: bool,
    control: &'t Control,
}

impl<'a> Checker<'a> {
    pub fn new(problem: &'a Problem, options: &'a Options) -> Checker<'a> {
        let mut goals: FxHashMap<Term, Vec<GoalId>> = FxHashMap::default();
        for (id, goal) in problem.goals.iter().enumerate() {
            if let Some(holds) = goal.claim.invariant(&problem.system.terms) {
                goals.entry(holds).or_default().push(id);
            }
        }
        Checker { problem, options, formulas: OnceLock::new(), goals, known: Mutex::default() }
    }

    pub fn session(&self, control: &Control) -> Session<'_> {
        Session { checker: self, control: control.clone(), paths: None, second_opinion: None, cases: None }
    }

    /// Records that a trusted engine searched `system` in full. Only then is [`Evidence::Exhausted`] accepted.
    pub fn admit(&self, system: &System, claim: &Claim, holds: bool) {
        if system.terms.is_same_arena(self.terms()) {
            let search = (self.formulas(system), claim.clone(), holds);
            self.known().exhausted.insert(search);
        }
    }

    fn is_exhausted(&self, task: Task, search: &Exhaustion) -> bool {
        let key = (self.formulas(task.system), task.claim.clone(), search.failure.is_none());
        self.known().exhausted.contains(&key)
    }

    fn is_own(&self, system: &System) -> bool {
        std::ptr::eq(system, &self.problem.system)
    }

    fn formulas(&self, system: &System) -> Formulas {
        if self.is_own(system) { *self.formulas.get_or_init(|| Formulas::of(system)) } else { Formulas::of(system) }
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn terms(&self) -> &Terms {
        &self.problem.system.terms
    }

    fn has_verdict(&self, invariant: Term) -> bool {
        self.known().lemmas.contains_key(&invariant)
    }

    fn goals_of(&self, holds: Term) -> impl Iterator<Item = GoalId> {
        self.goals.get(&holds).into_iter().flatten().copied()
    }
}

impl Session<'_> {
    /// It gives up when `control`, a child of the session's own, says so.
    pub fn check(&mut self, goal: GoalId, mut evidence: Evidence, control: &Control) -> Result<Verdict, Failure> {
        let Checker { problem, options, .. } = self.checker;
        let (system, claim) = (&problem.system, &problem.goals[goal].claim);
        let task = Task { goal, system, claim, has_all_runs: true, originals: None, is_vouched_for: false, control };
        let mut basis = Basis::default();
        let is_enclosure = matches!(evidence, Evidence::Pipe(_));
        let conclusion = match &mut evidence {
            Evidence::Course(course) => Err(pipes::follow(system, claim, course, options, control)?),
            _ if !is_enclosure && pipes::needs_enclosures(system, claim) => return Err(pipes::only_enclosures()),
            Evidence::Run(trace) => Err(runs::replay(system, claim, trace.clone(), options, control)?),
            Evidence::Flight(flight) => Err(flows::fly(system, claim, flight, options, control)?),
            Evidence::Exhausted(Exhaustion { failure: Some(run), .. })
                if let Ok(shown) = runs::replay(system, claim, run.clone(), options, control) =>
            {
                evidence = Evidence::Run(shown.clone());
                Err(shown)
            }
            Evidence::Exhausted(search) if let Some(run) = &search.failure => {
                self.trust(task, search, &search.why, &mut basis)?;
                Err(runs::run(system, run.clone(), control)?)
            }
            Evidence::By(rule @ Rule::OutOfReach { .. }, parts) => {
                self.by_rule(task, rule, parts, &mut basis)?;
                if !basis.assumed.is_empty() {
                    return Err(Failure::Undecided(Reason::Incomplete, "it fails if what is assumed holds".into()));
                }
                Err(runs::stranded(system, rule, control)?)
            }
            Evidence::By(rule @ Rule::Recurs(_), parts) => {
                self.by_rule(task, rule, parts, &mut basis)?;
                let Rule::Recurs(evidence) = rule else { unreachable!("it was matched") };
                Err(recurrence::first_round(system, claim, evidence, control)?)
            }
            proof => {
                let witness = runs::witness(system, claim, proof, options, control)?;
                self.prove(task, proof, &mut basis)?;
                basis.assumed.extend(flows::assumptions(system, options));
                Ok(Proof { witness, ..summary(system, &basis) })
            }
        };
        let (unchecked, certificate) = (basis.unchecked.into_iter().collect(), basis.certificate);
        let verdict = Verdict::new(Inner { evidence, conclusion, unchecked, certificate });
        if let (Ok(_), Some(holds)) = (verdict.conclusion(), claim.invariant(&system.terms)) {
            self.checker.known().lemmas.entry(holds).or_insert((goal, verdict.clone()));
        }
        Ok(verdict)
    }

    /// A search whose reachable set is confirmed is replaced by that set.
    fn prove(&mut self, task: Task, evidence: &mut Evidence, basis: &mut Basis) -> Result<(), Failure> {
        match evidence {
            _ if !evidence.is_proof() => Err(Failure::rejected("a counterexample stands where a proof should")),
            Evidence::By(rule, parts) => self.by_rule(task, rule, parts, basis),
            Evidence::Pipe(pipe) => {
                let margins = pipes::prove(task.system, task.claim, pipe, self.checker.options, task.control)?;
                basis.certificate.take_as_given("the flowpipe, which is computed in interval arithmetic".to_owned());
                basis.margins.extend(margins.into_iter().filter(|_| self.checker.is_own(task.system)));
                if let sal_ir::Pipe::Barrier { function: Some(function), .. } = **pipe {
                    let terms = &task.system.terms;
                    basis.invariant.extend(self.checker.is_own(task.system).then(|| terms.le(function, terms.num(0))));
                }
                Ok(())
            }
            Evidence::Exhausted(search) => {
                if let Some(set) = self.exhausted(task, search, basis)? {
                    *evidence = Evidence::Reachable(set);
                }
                Ok(())
            }
            _ if task.system.has_flows() || task.system.generic.is_some() => {
                Err(Failure::rejected("a system with flows or open sizes is proved only by a rule"))
            }
            _ if let (&Claim::Formula(holds), ClaimKind::Initial) =
                (task.claim, task.claim.kind(&task.system.terms)) =>
            {
                let system = self.checker.formulas(task.system);
                let query =
                    Query { system, steps: 0, formulas: vec![(system.init, 0), (task.system.terms.not(holds), 0)] };
                self.refute(query, ("the claim holds initially", "the claim fails initially"), task, basis)
            }
            Evidence::Invariant(inductions) => {
                let (root, claimed) = self.invariant(task, inductions, basis)?;
                self.explain(task, inductions, (root, claimed), basis)
            }
            Evidence::Reachable(set) => self.invariant(task, &[Induction::new(vec![*set], 1)], basis).map(drop),
            Evidence::Run(_) | Evidence::Flight(_) | Evidence::Course(_) => unreachable!("a run is no proof"),
        }
    }

    /// The reachable set, if it proves the claim with nothing taken on trust.
    fn exhausted(&mut self, task: Task, search: &Exhaustion, basis: &mut Basis) -> Result<Option<Term>, Failure> {
        let Some(set) = search.reachable else { return self.trust(task, search, &search.why, basis).map(|()| None) };
        let options = self.checker.options;
        let patience = if options.certificate { options.timeout.min(task.control.remaining()) / 2 } else { PATIENCE };
        if !self.checker.known().slow_sets.contains(&set) {
            let is_vouched_for = !options.certificate && self.checker.is_exhausted(task, search);
            let task = Task { control: &task.control.child(patience), is_vouched_for, ..task };
            match self.prove(task, &mut Evidence::Reachable(set), basis) {
                Ok(()) => return Ok(Some(set)),
                Err(Failure::Undecided(..)) => _ = self.checker.known().slow_sets.insert(set),
                Err(rejected) => return Err(rejected),
            }
        }
        self.trust(task, search, "the check of the reachable set took too long", basis).map(|()| None)
    }

    fn trust(&self, task: Task, search: &Exhaustion, why: &str, basis: &mut Basis) -> Result<(), Failure> {
        if !self.checker.is_exhausted(task, search) {
            return Err(Failure::rejected("no trusted engine exhausted this problem"));
        }
        basis.unchecked.insert(format!("{why}; it trusts {}", search.trusts.join(", ")));
        Ok(())
    }

    fn by_rule(&mut self, task: Task, rule: &Rule, parts: &mut [Evidence], basis: &mut Basis) -> Result<(), Failure> {
        let derivation = rules::derive(rule, task.system, task.claim, self.checker.options, task.control)?;
        if derivation.problems.len() != parts.len() {
            return Err(rules::misapplied(rule));
        }
        for premise in derivation.premises.into_iter().chain([rule.name()]) {
            basis.certificate.take_as_given(premise);
        }
        for &lemma in rule.given() {
            let cited = self.cite(lemma, basis)?;
            basis.lemmas.extend(cited.filter(|&goal| goal != task.goal));
        }
        basis.ranks.extend(&derivation.ranks);
        self.explain_steps(task, &derivation.established, basis);
        for (Derived { system, claim, has_all_runs, originals }, part) in derivation.problems.iter().zip(parts) {
            let (has_all_runs, originals) =
                (task.has_all_runs && *has_all_runs, originals.as_deref().or(task.originals));
            self.prove(Task { system, claim, has_all_runs, originals, ..task }, part, basis)?;
        }
        for Derived { system, claim, .. } in &derivation.side_conditions {
            let task = Task { system, claim, has_all_runs: false, originals: None, ..task };
            self.prove(task, &mut Evidence::Invariant(Vec::new()), basis)?;
        }
        Ok(())
    }

    /// Notes the invariants that a rule has proved on the way, as lemmas where they belong to other goals.
    fn explain_steps(&self, task: Task, established: &[Term], basis: &mut Basis) {
        let terms = self.checker.terms();
        let conjuncts: Vec<Term> = established.iter().flat_map(|&holds| split(terms, holds)).collect();
        if conjuncts.is_empty() || !task.has_all_runs {
            return;
        }
        let proved: FxHashSet<Term> = conjuncts.iter().copied().collect();
        let mut unexplained = proved.clone();
        task.claim
            .invariant(terms)
            .into_iter()
            .flat_map(|own| split(terms, own))
            .for_each(|it| _ = unexplained.remove(&it));
        for (goal, other) in self.checker.problem.goals.iter().enumerate().filter(|(_, it)| it.role != Role::Idle) {
            let Some(holds) = other.claim.invariant(terms).filter(|_| goal != task.goal) else { continue };
            let own = split(terms, holds);
            let is_proved = self.checker.has_verdict(holds) || own.iter().all(|it| proved.contains(it));
            if is_proved && own.iter().filter(|it| unexplained.remove(it)).count() > 0 {
                basis.lemmas.insert(goal);
            }
        }
        let whole = established.iter().flat_map(|&holds| match split(terms, holds) {
            parts if parts.iter().all(|it| unexplained.contains(it)) => vec![holds],
            parts => parts.into_iter().filter(|it| unexplained.contains(it)).collect(),
        });
        basis.invariant.extend(whole);
    }

    /// Returns what the claim requires of each state, after the induction that has it among its formulas, if one does.
    fn invariant(
        &mut self,
        task: Task,
        inductions: &[Induction],
        basis: &mut Basis,
    ) -> Result<(Option<usize>, Term), Failure> {
        let terms = self.checker.terms();
        let claimed = match task.claim {
            Claim::DeadlockFree => Some(task.system.enabled_formula()),
            claim => claim.invariant(terms),
        };
        let claimed = claimed.ok_or_else(|| Failure::rejected("no invariant implies this kind of claim"))?;
        let system = self.checker.formulas(task.system);
        // The claim itself came from lowering or from a rule, and may be read as it is.
        let found =
            inductions.iter().filter(|it| it.depth > 0).flat_map(|it| &it.formulas).filter(|&&it| it != claimed);
        if !are_about_a_state(task.system, found.copied())
            || inductions.iter().flat_map(|it| &it.uses).any(|&it| it >= inductions.len())
        {
            return Err(Failure::rejected("an invariant is not a formula about one state"));
        }
        for (index, induction) in inductions.iter().enumerate() {
            if induction.depth == 0 {
                induction.formulas.iter().try_for_each(|&lemma| self.cite(lemma, basis).map(drop))?;
                continue;
            }
            if induction.depth > DEEPEST {
                return Err(Failure::Undecided(Reason::Depth, "a proof was found, but it is too deep to check".into()));
            }
            for query in queries::base_cases(terms, system, induction) {
                self.refute(query, ("a base case", "an invariant fails in its base case"), task, basis)?;
            }
            let step = queries::step(task.system, system, inductions, index);
            self.refute(step, ("an induction step", "an invariant is not inductive"), task, basis)?;
        }
        let root = inductions.iter().position(|induction| induction.formulas.contains(&claimed));
        if root.is_none() {
            let all = inductions.iter().flat_map(|induction| &induction.formulas).copied();
            let formulas = all.chain([terms.not(claimed)]).map(|formula| (formula, 0)).collect();
            let titles = ("the invariants imply the claim", "the invariants do not imply the claim");
            self.refute(Query { system, steps: 0, formulas }, titles, task, basis)?;
        }
        Ok((root, claimed))
    }

    /// The goal that a cited lemma is, unless it is only assumed.
    fn cite(&self, lemma: Term, basis: &mut Basis) -> Result<Option<GoalId>, Failure> {
        let goals = &self.checker.problem.goals;
        if let Some(goal) = self.checker.goals_of(lemma).find(|&goal| goals[goal].role == Role::Assumed) {
            basis.assumed.insert(goals[goal].name.clone());
            return Ok(None);
        }
        let known = self.checker.known().lemmas.get(&lemma).cloned();
        let (goal, verdict) = known.ok_or_else(|| Failure::rejected("a lemma is neither proved nor assumed"))?;
        basis.assumed.extend(verdict.conclusion().iter().flat_map(|proof| &proof.assumed).cloned());
        let through = |why: &String| format!("lemma `{}`: {why}", goals[goal].name);
        basis.unchecked.extend(verdict.unchecked().iter().map(through));
        basis.certificate.include(verdict.queries());
        Ok(Some(goal))
    }

    fn refute(
        &mut self,
        query: Query,
        titles: (&'static str, &str),
        task: Task,
        basis: &mut Basis,
    ) -> Result<(), Failure> {
        let (terms, answered) = (self.checker.terms(), (query.clone(), task.is_vouched_for));
        let failure = |answer: Answer| match answer {
            Answer::Sat => Failure::rejected(titles.1),
            _ => {
                let reason = task.control.stop_reason().unwrap_or(Reason::Incomplete);
                Failure::Undecided(reason, "a proof was found, but its check did not finish".into())
            }
        };
        if families::needs_cases(task.system, &query) {
            let known = self.checker.known().cases.get(&query).cloned();
            let cases = self.cases.get_or_insert_with(|| Cases::new(terms));
            match known.map_or_else(|| cases.refute(task.system, &query, task.control), Ok) {
                Ok(cases) => {
                    cases.iter().for_each(|case| basis.certificate.add(titles.0, case.clone()));
                    basis.certificate.take_as_given(families::RESTATEMENT.to_owned());
                    self.checker.known().cases.insert(query, cases);
                    return Ok(());
                }
                // Only the solver below unfolds recursive functions.
                Err(Answer::Unknown) if !terms.calls(query.spelt_out().iter().map(|it| it.0)).is_empty() => {}
                Err(_) if families::is_polynomial(terms, &query) => {}
                Err(answer) => return Err(failure(answer)),
            }
        }
        if !self.checker.known().unsatisfiable.contains(&answered) {
            let paths = match task.is_vouched_for {
                true => {
                    self.second_opinion.get_or_insert_with(|| Paths::new(terms, Solver::quick(terms, &self.control)))
                }
                false => self.paths.get_or_insert_with(|| Paths::new(terms, Solver::new(terms, &self.control))),
            };
            match paths.ask(&query, task.control) {
                Answer::Unsat => self.checker.known().unsatisfiable.insert(answered),
                other => return Err(failure(other)),
            };
        }
        basis.certificate.add(titles.0, query.spelt_out());
        Ok(())
    }

    /// Notes the lemmas that the claim uses directly, and the other formulas on the way to them.
    fn explain(
        &self,
        task: Task,
        inductions: &[Induction],
        (root, claimed): (Option<usize>, Term),
        basis: &mut Basis,
    ) -> Result<(), Failure> {
        let mut pending: Vec<usize> = root.map_or_else(|| (0..inductions.len()).collect(), |root| vec![root]);
        let depth = pending.iter().map(|&index| inductions[index].depth).max();
        basis.depth = basis.depth.max(depth.filter(|&depth| depth > 0));
        let mut reached: BTreeSet<usize> = pending.iter().copied().collect();
        let mut auxiliary = BTreeSet::new();
        while let Some(index) = pending.pop() {
            let Induction { formulas, depth, uses, .. } = &inductions[index];
            let mut is_transparent = false;
            for (place, &formula) in formulas.iter().enumerate() {
                let is_lemma =
                    |&goal: &GoalId| goal != task.goal && (task.has_all_runs || self.checker.has_verdict(formula));
                let lemma = self.checker.goals_of(formula).find(is_lemma);
                if *depth == 0 {
                    let cited = self.cite(formula, basis)?;
                    basis.lemmas.extend(cited.filter(|&goal| goal != task.goal));
                } else if formula == claimed {
                    is_transparent = true;
                } else if let Some(lemma) = lemma {
                    basis.lemmas.insert(lemma);
                } else {
                    is_transparent = true;
                    auxiliary.insert((index, place));
                }
            }
            if is_transparent {
                pending.extend(uses.iter().filter(|&&used| reached.insert(used)));
            }
        }
        let terms = self.checker.terms();
        let restored = |formula: Term| {
            terms.substitute(formula, |var, _| {
                let original = *task.originals?.get(&var)?;
                (terms.info(original).kind != VarKind::Bound).then(|| terms.var(original))
            })
        };
        let found = auxiliary.into_iter().map(|(index, place)| restored(inductions[index].formulas[place]));
        basis.invariant.extend(found.filter(|_| task.has_all_runs));
        Ok(())
    }
}

/// The quantities that the ranks are in some case or other.
fn falling(terms: &Terms, ranks: &[Term]) -> Vec<Term> {
    let (mut pending, mut quantities) = (Vec::from_iter(ranks.iter().rev().copied()), Vec::new());
    while let Some(rank) = pending.pop() {
        if *terms.op(rank) == Op::Ite {
            pending.extend(&terms.args(rank)[1..]);
        } else if !terms.is_literal(rank) && !quantities.contains(&rank) {
            quantities.push(rank);
        }
    }
    quantities
}

fn summary(system: &System, basis: &Basis) -> Proof {
    let terms = &system.terms;
    let shown = system.vars.iter().filter(|var| !system.watchers.contains(var));
    let own: FxHashSet<VarId> = shown.chain(&system.rigid).copied().collect();
    let mut seen = FxHashSet::default();
    // The variables that a rule adds mean nothing to the user.
    let is_shown = |&formula: &Term| {
        terms.conjuncts(formula).into_iter().filter(|&it| seen.insert(it)).count() > 0
            && terms.post_order([formula]).len() <= LARGEST_SHOWN
            && terms.free_vars([formula]).iter().all(|it| own.contains(it))
    };
    let written = |formula: Term| {
        let lemma = terms.has_binder(formula).then(|| system.write_lemma(formula)).flatten();
        lemma.map_or_else(|| terms.show(formula), |lemma| lemma.text)
    };
    Proof {
        witness: None,
        decreases: falling(terms, &basis.ranks).into_iter().map(|rank| terms.show(rank)).collect(),
        depth: basis.depth,
        margins: basis.margins.clone(),
        lemmas: basis.lemmas.iter().copied().collect(),
        assumed: basis.assumed.iter().cloned().collect(),
        invariant: basis.invariant.iter().copied().filter(is_shown).map(written).collect(),
    }
}
