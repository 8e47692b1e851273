//! All that an engine sees: the problem, the open goals, the others' facts, and where to put what it finds.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use rustc_hash::FxHashSet;
use sal_ir::{Claim, Control, Evidence, Goal, GoalId, Induction, Options, Problem, Reason, Role, System, Term, Trace};
use sal_solver::Solver;

use crate::find::Find;
use crate::host::{Host, Question};
use crate::model::Model;
use crate::passes::{self, Lift};

/// What each of several goals gets at first in [`Board::in_turns`].
const FIRST_TURN: Duration = Duration::from_millis(500);

pub struct Board<'a> {
    /// As the engine's passes left it.
    pub problem: &'a Problem,
    pub options: &'a Options,
    /// Each poll of it may wait for the engine's next turn, so an engine polls often, and times itself by its clock.
    pub control: &'a Control,
    name: &'a str,
    /// In the order of the passes.
    lifts: &'a [Lift],
    /// What the lifts have told the others. They repeat it with each find.
    lifted: RefCell<FxHashSet<Vec<Term>>>,
    host: &'a dyn Host,
    model: OnceCell<Model<'a>>,
    /// What an outside solver said when it refused.
    refusal: Rc<OnceCell<String>>,
}

/// An invariant that is neither proved nor known to be false.
#[derive(Clone, Copy)]
pub struct OpenGoal {
    pub index: GoalId,
    /// Over the variables of [`Board::model`].
    pub holds: Term,
    pub is_target: bool,
    /// No counterexample has so few states.
    pub safe_states: u32,
}

/// What the engines made of one target of a question.
#[derive(Clone, Debug)]
pub struct Reply {
    pub engine: String,
    pub evidence: Result<Evidence, (Reason, String)>,
}

impl<'a> Board<'a> {
    pub fn new(
        name: &'a str,
        (problem, lifts): (&'a Problem, &'a [Lift]),
        options: &'a Options,
        control: &'a Control,
        host: &'a dyn Host,
    ) -> Board<'a> {
        let (lifted, model, refusal) = Default::default();
        Board { problem, options, control, name, lifts, lifted, host, model, refusal }
    }

    pub fn model(&self) -> &Model<'a> {
        self.model.get_or_init(|| Model::new(&self.problem.system))
    }

    /// The solver that the options choose for bounded search and k-induction. If it refuses, the engine is stopped.
    pub fn chosen_solver(&self) -> Solver {
        let (terms, refusal, control) = (&self.problem.system.terms, self.refusal.clone(), self.control.clone());
        let Some(command) = &self.options.solver else { return Solver::quick(terms, self.control) };
        Solver::outside(command, terms, self.control).on_failure(move |why| {
            refusal.get_or_init(|| why.to_owned());
            control.cancel();
        })
    }

    /// For the scheduler to call when the engine has ended.
    pub fn close(self) {
        for goal in self.open_targets() {
            self.refusal
                .get()
                .into_iter()
                .for_each(|why| self.offer(Find::InternalError { goal: Some(goal), message: why.clone() }));
        }
    }

    /// The pause: it returns at the engine's next turn.
    pub fn should_stop(&self) -> bool {
        self.control.should_stop()
    }

    /// The targets of the engine's kinds that have no verdict, and that it has neither answered nor given up.
    pub fn open_targets(&self) -> Vec<GoalId> {
        self.host.openings().into_iter().filter(|it| it.is_target).map(|it| it.goal).collect()
    }

    pub fn is_open(&self, goal: GoalId) -> bool {
        self.host.opening(goal).is_some()
    }

    /// The invariants, helpers included, for which no engine has a proof or a counterexample.
    pub fn open_goals(&self) -> Vec<OpenGoal> {
        // A pass may have set a helper aside.
        let takes_part = |goal: GoalId| self.problem.goals[goal].role != Role::Idle;
        let unclaimed = self.host.openings().into_iter().filter(|it| !it.is_claimed && takes_part(it.goal));
        let open = unclaimed.filter_map(|it| {
            let holds = self.model().inline(self.invariant(it.goal)?);
            Some(OpenGoal { index: it.goal, holds, is_target: it.is_target, safe_states: it.safe_states })
        });
        open.collect()
    }

    /// The targets among [`Board::open_goals`].
    pub fn unclaimed_targets(&self) -> Vec<OpenGoal> {
        self.open_goals().into_iter().filter(|goal| goal.is_target).collect()
    }

    pub fn is_unclaimed(&self, goal: GoalId) -> bool {
        self.host.opening(goal).is_some_and(|it| !it.is_claimed)
    }

    pub fn invariant(&self, goal: GoalId) -> Option<Term> {
        self.problem.goals[goal].claim.invariant(&self.problem.system.terms)
    }

    /// The proved and assumed invariants over the variables of [`Board::model`], from the `first`.
    pub fn facts(&self, first: usize) -> Vec<Term> {
        let kept = |holds| self.lifts.iter().all(|lift| lift.keeps(&self.problem.system.terms, holds));
        self.host
            .facts(first)
            .into_iter()
            .map(|it| if kept(it) { self.model().inline(it) } else { Term::TRUE })
            .collect()
    }

    /// Whether evidence may cite the goal's invariant, by [`Induction::citing`].
    pub fn may_cite(&self, goal: GoalId) -> bool {
        self.host.may_cite(goal)
    }

    pub fn has_assumptions(&self) -> bool {
        self.problem.goals.iter().any(|goal| goal.role == Role::Assumed)
    }

    /// How many states deep induction needs the helpers searched.
    pub fn wanted_states(&self) -> u32 {
        self.host.wanted_states()
    }

    /// A number that grows with each change, for [`Board::wait`].
    pub fn version(&self) -> u64 {
        self.host.version()
    }

    /// Rests until the board differs from `version`. Once every engine rests or has ended, all are stopped.
    pub fn wait(&self, version: u64) {
        self.host.wait(version);
    }

    /// A control that also stops when `goal` is decided.
    pub fn control_for(&self, goal: GoalId) -> Control {
        self.host.control_for(goal)
    }

    pub fn offer(&self, find: Find) {
        self.offer_as(self.name, find);
    }

    /// For a variant of the engine, or on behalf of the one that answered a question.
    pub fn offer_as(&self, engine: &str, find: Find) {
        let lifted = |evidence| passes::lift(self.lifts, evidence, self.control);
        match find {
            _ if self.lifts.is_empty() => self.host.offer(engine, find),
            Find::Evidence { goal, evidence } => match lifted(evidence) {
                Some(evidence) => self.host.offer(engine, Find::Evidence { goal, evidence }),
                None => self.give_up(goal, Reason::Incomplete, ""),
            },
            Find::Inductive(induction) => {
                if let Some(Evidence::Invariant(all)) = lifted(Evidence::Invariant(vec![induction])) {
                    let news = all.into_iter().filter(|it| self.lifted.borrow_mut().insert(it.formulas.clone()));
                    news.for_each(|induction| self.host.offer(engine, Find::Inductive(induction)));
                }
            }
            Find::Exhausted { goal, mut search } => {
                search.trusts.extend(self.lifts.iter().map(|lift| format!("the pass `{}`", lift.pass)));
                search.reachable = search.reachable.and_then(|set| match lifted(Evidence::Reachable(set))? {
                    Evidence::Reachable(set) => Some(set),
                    _ => None,
                });
                self.host.offer(engine, Find::Exhausted { goal, search });
            }
            _ => self.host.offer(engine, find),
        }
    }

    pub fn safe_to(&self, goal: GoalId, steps: u32) {
        self.offer(Find::SafeTo { goal, steps });
    }

    /// `None` stands for a counterexample whose values could not be read.
    pub fn refute(&self, goal: GoalId, run: Option<Trace>) {
        match run {
            Some(run) => self.offer(Find::Evidence { goal, evidence: Evidence::Run(run) }),
            None => self.give_up(goal, Reason::Incomplete, "a counterexample was found, but its values cannot be read"),
        }
    }

    /// Takes formulas over [`Board::model`] as inductive together, given the facts so far. Some may be open goals.
    pub fn establish(&self, formulas: Vec<Term>, depth: u32) {
        let goals: Vec<OpenGoal> = self.open_goals().into_iter().filter(|it| formulas.contains(&it.holds)).collect();
        let found = formulas.into_iter().filter(|&formula| goals.iter().all(|goal| goal.holds != formula));
        let formulas: Vec<Term> = goals.iter().filter_map(|goal| self.invariant(goal.index)).chain(found).collect();
        if !formulas.is_empty() {
            self.offer(Find::Inductive(Induction::new(formulas, depth)));
        }
    }

    /// Offers as a proof of `goal` formulas over [`Board::model`] that imply it, and are inductive without the facts.
    pub fn prove(&self, goal: GoalId, formulas: Vec<Term>) {
        self.offer(Find::Evidence { goal, evidence: Evidence::Invariant(vec![Induction::new(formulas, 1)]) });
    }

    /// This engine will not work on `goal` again.
    pub fn give_up(&self, goal: GoalId, reason: Reason, detail: impl Into<String>) {
        self.offer(Find::Doubt { goal, reason, detail: detail.into() });
        self.host.leave(goal);
    }

    /// Takes `goal` off this engine's open goals.
    pub fn leave(&self, goal: GoalId) {
        self.host.leave(goal);
    }

    /// Puts a question to the engines, at this one's expense, and hears all that they find of its targets.
    pub fn listen(&self, question: Question, hear: &mut dyn FnMut(&str, Find)) {
        self.host.ask(question, hear);
    }

    /// [`Board::listen`] for the outcome alone: a reply for each goal that is a target.
    pub fn ask(&self, question: Question) -> Vec<Option<Reply>> {
        let mut replies = vec![None; question.problem.goals.len()];
        self.listen(question, &mut |engine, find| {
            let (goal, evidence) = match find {
                Find::Evidence { goal, evidence } => (goal, Ok(evidence)),
                Find::Doubt { goal, reason, detail } => (goal, Err((reason, detail))),
                _ => return,
            };
            replies[goal] = Some(Reply { engine: engine.to_owned(), evidence });
        });
        replies
    }

    /// The problem whose one target, under the number `goal`, is `claim` about `system`. The other goals keep their
    /// numbers and may serve as lemmas, so the variables of this problem must mean the same in `system`.
    pub fn restated(&self, goal: GoalId, system: System, claim: Claim) -> Problem {
        let as_lemma = |(index, other): (GoalId, &Goal)| {
            let role = match other.role {
                Role::Target | Role::Helper if self.may_cite(index) => Role::Known,
                Role::Target => Role::Helper,
                role => role,
            };
            Goal { role, ..other.clone() }
        };
        let mut goals: Vec<Goal> = self.problem.goals.iter().enumerate().map(as_lemma).collect();
        goals[goal] = Goal { claim, role: Role::Target, ..self.problem.goals[goal].clone() };
        Problem { system, goals }
    }

    /// For work that takes one goal at a time and cannot be resumed: gives each open target ever longer attempts, so
    /// that no hard one holds up the others. An attempt that ends before its control stops it is the goal's last.
    pub fn in_turns(&self, mut attempt: impl FnMut(GoalId, &Control)) {
        let mut limit = FIRST_TURN;
        while let goals @ [_, ..] = &self.open_targets()[..] {
            for &goal in goals {
                if self.should_stop() {
                    return;
                }
                let control = self.control_for(goal).child(if goals.len() == 1 { Duration::MAX } else { limit });
                if self.is_open(goal) {
                    attempt(goal, &control);
                }
                if control.stop_reason().is_none() {
                    self.host.leave(goal);
                }
            }
            limit = limit.saturating_mul(4);
        }
    }
}
