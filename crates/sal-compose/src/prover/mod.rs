//! Looks for a proof by the compositional rule. Invariants are split into conjuncts, and each is tried on the last
//! component that it mentions, going downstream.

mod outcomes;
mod rounds;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Duration;

use rustc_hash::{FxHashMap, FxHashSet};
use sal_ir::rules::cut::{Canonical, Index, narrowed, split};
use sal_ir::{Control, Evidence, Obligation, Piece, Problem, Reason, Role, Term, Terms, Trace};
use sal_search::Board;

use crate::extend::{Extender, LocalFailure};
use crate::local::{Answers, LocalSolver, translate};
use crate::wiring::Wiring;
use rounds::{Outlook, Round, Rounds};

/// With fewer components than this, `auto` leaves the system whole.
pub const WORTH_SPLITTING: usize = 4;
/// From this many on, splitting is likely to pay whatever the goals are.
const LARGE: usize = 16;

struct Fact {
    holds: Term,
    source: Source,
}

#[derive(Clone, Copy, PartialEq)]
enum Source {
    /// A goal that may be cited.
    Given(usize),
    Attempt(usize),
}

/// A part, with the claims that were tried on it.
struct Cut {
    piece: Piece,
    /// The facts that it assumes.
    support: Vec<usize>,
    answers: Rc<Answers>,
}

/// One claim of a cut.
struct Attempt {
    cut: usize,
    position: usize,
    /// Otherwise the claim is of inferred bounds.
    is_for_goal: bool,
    obligation: Obligation,
}

/// The last attempt at a goal that failed.
struct Failure {
    attempt: usize,
    /// The component that the claim belongs to.
    home: usize,
    /// The last local counterexample without flows, which is an earlier attempt's if this one ended undecided.
    trace: Option<Trace>,
    /// The claim fails on the part, and the search for a trace of the whole system did not run out of time.
    is_certain: bool,
}

struct Prover<'a, 'b> {
    board: &'a Board<'b>,
    problem: &'a Problem,
    wiring: &'a Wiring<'a>,
    control: &'a Control,
    solver: LocalSolver<'a, 'b>,
    /// The conjuncts of each goal that takes part.
    conjuncts: BTreeMap<usize, Vec<Term>>,
    /// Goals that are neither proved nor refuted.
    open: BTreeSet<usize>,
    facts: Vec<Fact>,
    fact_of: FxHashMap<Term, usize>,
    fact_index: Index,
    cuts: Vec<Cut>,
    attempts: Vec<Attempt>,
    failures: FxHashMap<usize, Failure>,
    /// The most variables that a part may own.
    largest_part: usize,
}

/// For a system that is large, or has a goal that falls into claims about several components: there this engine is
/// likelier than any other to succeed. It also takes any system when it is chosen by name.
pub fn run_if_spread(board: &Board) {
    run(board, true);
}

/// For the other systems that are worth splitting.
pub fn run_if_local(board: &Board) {
    run(board, false);
}

fn run(board: &Board, wants_spread: bool) {
    let system = narrowed(&board.problem.system);
    let (wiring, terms) = (Wiring::new(&system), &system.terms);
    let homes = |invariant: Term| -> FxHashSet<usize> {
        split(terms, invariant).into_iter().map(|conjunct| wiring.home(&terms.free_vars([conjunct]))).collect()
    };
    let mut invariants = board.open_targets().into_iter().filter_map(|goal| board.invariant(goal));
    let is_spread = wiring.components.len() >= LARGE || invariants.any(|it| homes(it).len() >= WORTH_SPLITTING - 1);
    let is_chosen = board.options.engine == "compositional";
    match wiring.obstacle() {
        None if is_chosen || (wiring.components.len() >= WORTH_SPLITTING && is_spread == wants_spread) => {
            Prover::new(board, &wiring).deepen();
        }
        obstacle => {
            let why = obstacle.filter(|_| is_chosen).map(|it| format!("the compositional rule does not apply: {it}"));
            board
                .open_targets()
                .into_iter()
                .for_each(|goal| board.give_up(goal, Reason::Unsupported, why.clone().unwrap_or_default()));
        }
    }
}

impl<'a, 'b> Prover<'a, 'b> {
    fn new(board: &'a Board<'b>, wiring: &'a Wiring<'a>) -> Prover<'a, 'b> {
        let (problem, terms) = (board.problem, &board.problem.system.terms);
        let goals = (0..problem.goals.len()).filter(|&goal| problem.goals[goal].role != Role::Idle);
        let mut prover = Prover {
            board,
            problem,
            wiring,
            control: board.control,
            solver: LocalSolver::new(board),
            conjuncts: goals.filter_map(|goal| Some((goal, split(terms, board.invariant(goal)?)))).collect(),
            open: BTreeSet::new(),
            facts: Vec::new(),
            fact_of: FxHashMap::default(),
            fact_index: Index::default(),
            cuts: Vec::new(),
            attempts: Vec::new(),
            failures: FxHashMap::default(),
            // Beside the other engines, a part that is most of the system would only repeat their work.
            largest_part: wiring.writers.len() / if board.options.engine == "compositional" { 1 } else { 2 },
        };
        for (goal, conjuncts) in prover.conjuncts.clone() {
            if board.may_cite(goal) {
                conjuncts.into_iter().for_each(|holds| prover.learn(holds, Source::Given(goal)));
            } else {
                prover.open.insert(goal);
            }
        }
        prover
    }

    fn open_targets(&self) -> Vec<usize> {
        let is_wanted = |&goal: &usize| self.problem.goals[goal].role == Role::Target && self.board.is_open(goal);
        self.open.iter().copied().filter(is_wanted).collect()
    }

    fn deepen(&mut self) {
        let mut rounds = Rounds::new(self.wiring.components.len());
        while !self.open_targets().is_empty()
            && !self.control.should_stop()
            && let Some(round) = rounds.take()
        {
            let attempts = self.attempts.len();
            let can_widen = self.sweep(round);
            self.conclude_proved();
            self.voice_doubts();
            let is_stuck = |goal: &usize| self.failures.get(goal).is_some_and(|it| it.is_certain);
            let is_hopeless = !can_widen && self.open_targets().iter().all(is_stuck);
            let is_idle = self.attempts[attempts..].iter().all(|attempt| !attempt.is_for_goal);
            let ran_out = std::mem::take(&mut self.solver.ran_out);
            rounds.follow(round, Outlook { ran_out, wider_may_do: !is_hopeless && !is_idle });
        }
    }

    /// Tries every open conjunct, upstream first. Returns whether a part that failed has more upstream of it.
    fn sweep(&mut self, round: Round) -> bool {
        let system = &self.problem.system;
        let mut homes: BTreeMap<usize, Vec<(usize, Term)>> = BTreeMap::new();
        let mut target_homes = Vec::new();
        for &goal in &self.open {
            for &conjunct in self.conjuncts[&goal].iter().filter(|conjunct| !self.fact_of.contains_key(conjunct)) {
                let home = self.wiring.home(&system.state_vars([conjunct]));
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
            work.retain(|(goal, _)| live.contains(goal));
            let infer_bounds = round.infer_bounds && relevant.binary_search(&component).is_ok();
            if work.is_empty() && !infer_bounds {
                continue;
            }
            let conjuncts: Vec<Term> = work.iter().map(|&(_, conjunct)| conjunct).collect();
            let mentioned = system.state_vars(conjuncts.iter().copied());
            let owners = mentioned.iter().filter_map(|&var| self.wiring.owner(var)).filter(|_| round.width > 0);
            let components = self.wiring.widen(owners.chain([component]), round.width);
            let components = self.wiring.with_flows(components, &conjuncts);
            if self.wiring.size(&components) > self.largest_part {
                work.iter().for_each(|(goal, _)| _ = live.remove(goal));
                continue;
            }
            let failed = self.prove_on(&components, &work, Round { infer_bounds, ..round });
            // What has just been proved may bound a number that nothing else does.
            if infer_bounds && !work.is_empty() && failed.is_empty() && !homes.is_empty() {
                self.prove_on(&components, &[], round);
            }
            for goal in failed {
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
        let (mut piece, bare) = self.wiring.piece(components, &work.iter().map(|&(_, it)| it).collect::<Vec<_>>());
        let (motion, is_timed) = (self.wiring.motion.as_ref(), self.board.options.hybrid.timed.is_some());
        let mut support = self.fact_index.within(&bare.scope);
        support.retain(|&fact| motion.is_some_and(|it| it.may_assume(&piece.bases, self.facts[fact].holds, is_timed)));
        piece.assumes = support.iter().map(|&fact| self.facts[fact].holds).collect();
        let part = bare.assuming(&piece.assumes);
        // A part with nothing upstream settles its claims as it stands, so they get the time, and more of it.
        let is_closed = round.width > 0 && self.wiring.widen(components.iter().copied(), 1) == components;
        if round.infer_bounds && (work.is_empty() || !is_closed) {
            let mut bounds = self.solver.guess_bounds(&part, round.budget);
            let fits = |bound: Term| motion.is_some_and(|it| it.missing(&piece.bases, &part, &[bound]).is_empty());
            bounds.retain(|&bound| !self.fact_of.contains_key(&bound) && fits(bound));
            claims.extend((!bounds.is_empty()).then_some((None, bounds)));
        }
        if claims.is_empty() {
            return Vec::new();
        }

        let formulas: Vec<Term> = claims.iter().map(|(_, conjuncts)| terms.and(conjuncts.iter().copied())).collect();
        let copy = Canonical::new(&part.system, &formulas);
        let answers = self.solver.decide(&copy, round.budget * if is_closed { 4 } else { 1 });
        let (cut, first_attempt) = (self.cuts.len(), self.attempts.len());
        let together = support.chunk_by(|&one, &other| self.facts[one].source == self.facts[other].source);
        let assumed = together.map(|facts| terms.and(facts.iter().map(|&fact| self.facts[fact].holds)));
        let steps = part.input_steps.iter().map(|&step| show_step(terms, step));
        let assumptions: Vec<String> = assumed.map(|assumption| terms.show(assumption)).chain(steps).collect();
        let is_proved = |position: usize| answers.evidence[position].as_ref().is_some_and(Evidence::is_proof);
        for (position, (goal, conjuncts)) in claims.iter().enumerate() {
            let siblings = answers.siblings[position].iter().map(|&sibling| terms.show(formulas[sibling]));
            let obligation = Obligation {
                component: self.wiring.name(components),
                claim: terms.show(formulas[position]),
                assumptions: assumptions.iter().cloned().chain(siblings).collect(),
                proved: is_proved(position),
                seconds: answers.seconds,
                also_covers: Vec::new(),
            };
            self.attempts.push(Attempt { cut, position, is_for_goal: goal.is_some(), obligation });
            for &holds in conjuncts.iter().filter(|_| is_proved(position)) {
                self.learn(holds, Source::Attempt(first_attempt + position));
            }
        }
        piece.claims = claims.iter().map(|(_, conjuncts)| conjuncts.clone()).collect();
        self.cuts.push(Cut { piece, support, answers: answers.clone() });

        let mut failed = Vec::new();
        for (position, (goal, _)) in claims.iter().enumerate() {
            let Some(goal) = goal.filter(|_| !is_proved(position)) else { continue };
            let attempt = first_attempt + position;
            let mut trace = self.failures.remove(&goal).and_then(|earlier| earlier.trace);
            let started = self.control.now();
            if let Some(Evidence::Run(local)) = &answers.evidence[position] {
                // On a large system the search for a whole trace takes a while.
                self.conclude_proved();
                let local = translate(local, &copy, &part);
                let failure = LocalFailure { components, claim: formulas[position], own: &part.own, trace: &local };
                self.try_to_refute(goal, &failure, round.budget);
                trace = Some(local);
            }
            let is_late = self.control.since(started) >= round.budget;
            self.solver.ran_out |= is_late;
            let is_certain = answers.evidence[position].is_some() && !is_late;
            self.failures.insert(goal, Failure { attempt, home, trace, is_certain });
            failed.push(goal);
        }
        failed
    }

    fn learn(&mut self, holds: Term, source: Source) {
        if !self.fact_of.contains_key(&holds) {
            self.fact_of.insert(holds, self.facts.len());
            self.fact_index.push(self.problem.system.state_vars([holds]));
            self.facts.push(Fact { holds, source });
        }
    }

    fn try_to_refute(&mut self, goal: usize, failure: &LocalFailure, budget: Duration) {
        if self.problem.goals[goal].role != Role::Target || self.problem.system.has_flows() {
            return;
        }
        let (wiring, control) = (self.wiring, self.control);
        let extender = Extender { whole: &self.problem.system, wiring, control, budget };
        if let Some(trace) = extender.refute(&self.problem.goals[goal].claim, failure) {
            self.open.remove(&goal);
            self.board.refute(goal, Some(trace));
        }
    }
}

/// A neighbour's update has its functions written out, and may fill a page.
fn show_step(terms: &Terms, step: Term) -> String {
    const MOST_CHARACTERS: usize = 200;
    let (text, is_next) = (terms.show(step), |&part: &Term| terms.as_var(part).is_some_and(|(_, step)| step > 0));
    if text.len() <= MOST_CHARACTERS {
        return text;
    }
    let updated: Vec<String> = terms.post_order([step]).into_iter().filter(is_next).map(|it| terms.show(it)).collect();
    format!("what the model says of {}", updated.join(", "))
}
