//! What the engines that work on the invariants of one system share: the state of each goal, and the proved facts.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use sal_ir::{
    Control, Event, Options, Outcome, Problem, Proof, Reason, Role, Term, Trace, Unknown, Verdict, Witness, WitnessKind,
};
use sal_solver::Solver;

use crate::certificate::{Checker, Fact, Failure};
use crate::evidence::{judge, report, with_replayer};
use crate::model::Model;

/// The control wakes nobody, so whoever waits looks at it this often.
const POLL: Duration = Duration::from_millis(3);

/// How long a counterexample that may not be the shortest waits for one that is.
const PATIENCE: Duration = Duration::from_millis(1500);

#[derive(Clone, Default)]
struct Standing {
    /// Its formula over the model's variables, while it is worth working on.
    open: Option<Term>,
    /// No counterexample has fewer states than this, plus one.
    safe_states: u32,
    /// A counterexample that may not be the shortest, its engine, and when it was found.
    reserve: Option<(Trace, &'static str, Instant)>,
    not_inductive: Option<Trace>,
}

#[derive(Default)]
struct Shared {
    goals: Vec<Standing>,
    facts: Vec<Fact>,
    /// How many states deep induction needs the helpers searched.
    wanted_states: u32,
    changes: u64,
}

pub(crate) struct Board<'a> {
    pub problem: &'a Problem,
    pub options: &'a Options,
    pub model: Model<'a>,
    pub control: &'a Control,
    shared: Mutex<Shared>,
    changed: Condvar,
}

/// A goal that is neither proved nor known to be false.
#[derive(Clone, Copy)]
pub(crate) struct OpenGoal {
    pub index: usize,
    pub holds: Term,
    pub is_target: bool,
    pub safe_states: u32,
}

impl<'a> Board<'a> {
    pub fn new(problem: &'a Problem, options: &'a Options, control: &'a Control) -> Board<'a> {
        let model = Model::new(&problem.system);
        let mut shared = Shared { wanted_states: 1, ..Shared::default() };
        for (index, goal) in problem.goals.iter().enumerate() {
            let invariant = goal.claim.invariant(model.terms);
            let is_given = matches!(goal.role, Role::Assumed | Role::Known);
            let given = invariant.filter(|_| is_given);
            shared.facts.extend(given.map(|holds| Fact { holds, goal: Some(index), batch: 0, depth: 0 }));
            let open = invariant.filter(|_| !is_given).map(|holds| model.inline(holds));
            shared.goals.push(Standing { open, ..Standing::default() });
        }
        Board { problem, options, model, control, shared: Mutex::new(shared), changed: Condvar::new() }
    }

    fn lock(&self) -> MutexGuard<'_, Shared> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn change<T>(&self, change: impl FnOnce(&mut Shared) -> T) -> T {
        let mut shared = self.lock();
        shared.changes += 1;
        self.changed.notify_all();
        change(&mut shared)
    }

    pub fn chosen_solver(&self) -> Solver {
        self.model.chosen_solver(self.options, self.control)
    }

    fn is_target(&self, goal: usize) -> bool {
        self.problem.goals[goal].role == Role::Target
    }

    fn select(&self, wanted: impl Fn(&Standing) -> bool) -> Vec<OpenGoal> {
        let shared = self.lock();
        let open = |(index, goal): (usize, &Standing)| {
            let holds = goal.open.filter(|_| wanted(goal))?;
            Some(OpenGoal { index, holds, is_target: self.is_target(index), safe_states: goal.safe_states })
        };
        shared.goals.iter().enumerate().filter_map(open).collect()
    }

    /// The goals to prove. One that another engine has settled stays as a helper, since it may be a useful lemma.
    pub fn open_goals(&self) -> Vec<OpenGoal> {
        self.demote_settled(self.select(|goal| goal.reserve.is_none()))
    }

    /// The goals to search deeper: all open targets, and the helpers as far as induction needs.
    pub fn goals_to_search(&self) -> Vec<OpenGoal> {
        let wanted = self.lock().wanted_states;
        let mut goals = self.demote_settled(self.select(|_| true));
        goals.retain(|goal| goal.is_target || goal.safe_states < wanted);
        goals
    }

    fn demote_settled(&self, mut goals: Vec<OpenGoal>) -> Vec<OpenGoal> {
        goals.iter_mut().for_each(|goal| goal.is_target &= !self.control.is_settled(goal.index));
        goals
    }

    pub fn open_targets(&self) -> Vec<OpenGoal> {
        self.open_goals().into_iter().filter(|goal| goal.is_target).collect()
    }

    pub fn is_open(&self, goal: usize) -> bool {
        let standing = &self.lock().goals[goal];
        standing.open.is_some() && standing.reserve.is_none() && !self.control.is_settled(goal)
    }

    /// The proved invariants over the model's variables, from the `first`.
    pub fn facts(&self, first: usize) -> Vec<Term> {
        let facts: Vec<Term> = self.lock().facts[first..].iter().map(|fact| fact.holds).collect();
        facts.into_iter().map(|holds| self.model.inline(holds)).collect()
    }

    pub fn should_stop(&self) -> bool {
        self.control.should_stop()
    }

    /// A number that grows with each change, for [`Board::wait`].
    pub fn version(&self) -> u64 {
        self.lock().changes
    }

    /// Waits a moment for the board to differ from `version`.
    pub fn wait(&self, version: u64) {
        drop(self.changed.wait_timeout_while(self.lock(), POLL, |shared| shared.changes == version));
    }

    /// Sleeps, and says whether there is still reason to go on.
    pub fn pause(&self, time: Duration) -> bool {
        let end = Instant::now() + time;
        while !self.should_stop() && Instant::now() < end {
            std::thread::sleep(POLL.min(end.saturating_duration_since(Instant::now())));
        }
        !self.should_stop()
    }

    pub fn want_states(&self, states: u32) {
        if self.lock().wanted_states < states {
            self.change(|shared| shared.wanted_states = states.max(shared.wanted_states));
        }
    }

    /// No counterexample to `goal` has `steps` steps or fewer.
    pub fn safe_to(&self, goal: usize, steps: u32, engine: &str) {
        let is_news = self.change(|shared| {
            let known = &mut shared.goals[goal].safe_states;
            std::mem::replace(known, (steps + 1).max(*known)) <= steps
        });
        if is_news && self.is_target(goal) {
            self.control.emit(Event::Progress { goal, engine: engine.into(), safe_to: steps });
        }
    }

    pub fn not_inductive(&self, goal: usize, trace: Trace) {
        self.lock().goals[goal].not_inductive = Some(trace);
    }

    /// Takes a shortest counterexample, or `None` for one that could not be read.
    pub fn refute(&self, goal: usize, trace: Option<Trace>, engine: &str) {
        if self.change(|shared| shared.goals[goal].open.take()).is_some() && self.is_target(goal) {
            let verdict = judge(&self.problem.system, &self.problem.goals[goal].claim, trace, self.control);
            report(self.control, goal, engine, verdict);
        }
    }

    /// Takes a counterexample that a shorter one may yet replace.
    pub fn refute_in_time(&self, goal: usize, trace: Trace, engine: &'static str) {
        self.change(|shared| match &mut shared.goals[goal] {
            standing if !self.is_target(goal) => standing.open = None,
            standing => drop(standing.reserve.get_or_insert((trace, engine, Instant::now()))),
        });
    }

    /// Reports the counterexamples that have waited long enough, or `all` of them.
    pub fn release_reserves(&self, all: bool) {
        let all = all || self.control.remaining() < PATIENCE / 4;
        for goal in 0..self.problem.goals.len() {
            let is_due = |standing: &Standing| {
                let due = |(trace, _, found): &(Trace, _, Instant)| {
                    all || found.elapsed() > PATIENCE || trace.states.len() <= standing.safe_states as usize + 1
                };
                standing
                    .reserve
                    .clone()
                    .filter(|_| standing.open.is_some() && standing.reserve.as_ref().is_some_and(due))
            };
            let due = is_due(&self.lock().goals[goal]);
            if let Some((trace, engine, _)) = due {
                self.refute(goal, Some(trace), engine);
            }
        }
    }

    /// Takes `goals` and `found` as together inductive at `depth`, given the facts so far, and as true up to it.
    pub fn establish(
        &self,
        goals: &[usize],
        found: &[Term],
        depth: u32,
        engine: &str,
        checker: &mut Option<Checker<'a>>,
    ) {
        let (facts, targets) = self.change(|shared| {
            let batch = shared.facts.last().map_or(1, |fact| fact.batch + 1);
            let mut targets = Vec::new();
            for &goal in goals {
                let holds =
                    self.problem.goals[goal].claim.invariant(self.model.terms).expect("only invariants are open");
                if shared.goals[goal].open.take().is_some() && self.is_target(goal) {
                    targets.push((goal, shared.facts.len()));
                }
                shared.facts.push(Fact { holds, goal: Some(goal), batch, depth });
            }
            shared.facts.extend(found.iter().map(|&holds| Fact { holds, goal: None, batch, depth }));
            (shared.facts.clone(), targets)
        });
        for (goal, fact) in targets.into_iter().filter(|&(goal, _)| !self.control.is_settled(goal)) {
            let checker = checker.get_or_insert_with(|| Checker::new(&self.problem.system, self.control));
            let verdict = match checker.check(&facts, fact) {
                Ok(()) => Ok(Verdict::Proved(self.proof(checker, &facts, fact))),
                Err(Failure::Rejected(why)) => Err(format!("a proof failed its check: {why}")),
                Err(Failure::Undecided) => {
                    let reason = self.control.stop_reason().unwrap_or(Reason::Incomplete);
                    Ok(Verdict::unknown(reason, "a proof was found, but its check did not finish"))
                }
            };
            report(self.control, goal, engine, verdict);
        }
    }

    /// Takes `formulas` as together inductive, given the facts so far, and as true initially. Some may be goals.
    pub fn establish_among(&self, mut formulas: Vec<Term>, engine: &str, checker: &mut Option<Checker<'a>>) {
        let goals: Vec<OpenGoal> = self.open_goals().into_iter().filter(|it| formulas.contains(&it.holds)).collect();
        formulas.retain(|&formula| goals.iter().all(|goal| goal.holds != formula));
        if !goals.is_empty() || !formulas.is_empty() {
            self.establish(&goals.iter().map(|goal| goal.index).collect::<Vec<_>>(), &formulas, 1, engine, checker);
        }
    }

    pub fn has_assumptions(&self) -> bool {
        self.problem.goals.iter().any(|goal| goal.role == Role::Assumed)
    }

    fn proof(&self, checker: &Checker, facts: &[Fact], root: usize) -> Proof {
        let direct = checker.reach(root, |fact| facts[fact].goal.is_none());
        let all = checker.reach(root, |_| true).into_iter().filter_map(|fact| facts[fact].goal);
        let is_assumed = |goal: &usize| self.problem.goals[*goal].role == Role::Assumed;
        let mut lemmas: Vec<usize> =
            direct.iter().filter_map(|&fact| facts[fact].goal).filter(|it| !is_assumed(it)).collect();
        lemmas.retain(|&lemma| Some(lemma) != facts[root].goal);
        lemmas.sort_unstable();
        lemmas.dedup();
        let found = direct.iter().map(|&fact| facts[fact]).filter(|fact| fact.goal.is_none());
        Proof {
            depth: Some(facts[root].depth),
            lemmas,
            assumed: all.filter(is_assumed).map(|goal| self.problem.goals[goal].name.clone()).collect(),
            invariant: found.map(|fact| self.model.terms.show(fact.holds)).collect(),
        }
    }

    /// Whether each invariant that is a target has its verdict.
    pub fn is_finished(&self) -> bool {
        self.unsettled_targets().next().is_none()
    }

    fn unsettled_targets(&self) -> impl Iterator<Item = usize> {
        let is_invariant = |goal: usize| self.problem.goals[goal].claim.invariant(self.model.terms).is_some();
        (0..self.problem.goals.len())
            .filter(move |&goal| self.is_target(goal) && is_invariant(goal) && !self.control.is_settled(goal))
    }

    /// Answers `unknown` for the targets that are left.
    pub fn give_up(&self, engine: &str) {
        self.release_reserves(true);
        for goal in self.unsettled_targets() {
            let Standing { safe_states, not_inductive, .. } = self.lock().goals[goal].clone();
            let is_path =
                |trace: &mut Trace| with_replayer(&self.problem.system, self.control, |it| it.path(trace)).is_ok();
            let witness = not_inductive.and_then(|mut trace| is_path(&mut trace).then_some(trace));
            let exhausted = if self.options.depth.is_some() { Reason::Depth } else { Reason::Incomplete };
            let unknown = Unknown {
                reason: self.control.stop_reason().unwrap_or(exhausted),
                detail: String::new(),
                safe_to: safe_states.checked_sub(1),
                witness: witness.map(|trace| Witness { kind: WitnessKind::Induction, trace }),
            };
            self.control.conclude(goal, Outcome::new(engine, Verdict::Unknown(unknown)));
        }
    }
}
