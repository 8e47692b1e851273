//! Test generation: a few runs that reach the given aims, and proofs that no run reaches the rest.
//!
//! A test starts with a shortest run to any open aim, and grows by shortest extensions while there are some. What that
//! leaves open goes to all the engines. Each piece of a test is a counterexample that the checker has accepted.

mod traps;

use std::ops::RangeInclusive;
use std::time::Duration;

use rustc_hash::FxHashSet;
use sal_ir::{
    Claim, Goal, Occasion, Options, Problem, Reason, Replayer, Role, Site, Start, System, Term, Trace, VarId,
};
use sal_solver::decide_closed;
use serde::{Deserialize, Serialize};

use crate::desk::Desk;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Strategy {
    /// The most steps to the first aim of a test, if there is a limit.
    pub first: Option<u32>,
    /// How many steps may lead to each further one.
    pub further: RangeInclusive<u32>,
    /// Only the last state of each piece counts.
    pub only_ends: bool,
    /// Each piece counts for one aim.
    pub one_at_a_time: bool,
    /// Each extension starts again from the first piece, and makes a test of its own.
    pub fans_out: bool,
    /// Decide what is left open, and drop the tests and the steps that add nothing.
    pub is_thorough: bool,
}

impl Default for Strategy {
    fn default() -> Strategy {
        let (only_ends, one_at_a_time, fans_out) = Default::default();
        Strategy { first: Some(8), further: 0..=8, only_ends, one_at_a_time, fans_out, is_thorough: true }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Suite {
    pub tests: Vec<Test>,
    /// For each aim.
    pub fates: Vec<Fate>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Test {
    pub run: Trace,
    /// Each aim that it reaches, with the first state in which, or step by which, it does.
    pub reaches: Vec<(usize, usize)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Fate {
    Covered,
    /// With what the proof assumes, and what could not be checked of it.
    Unreachable {
        assumed: Vec<String>,
        unchecked: Vec<String>,
    },
    Open(Reason),
}

/// An aim is reached where any of its sites arises. `occasions` has theirs for each aim, and the goals of `problem` are
/// their conditions. One more goal, the purpose, holds at the end of each piece of a test.
pub fn cover(desk: Desk, problem: &Problem, occasions: &[Vec<Occasion>], strategy: &Strategy) -> Result<Suite, String> {
    let system = &problem.system;
    match crate::start(system, desk.control.remaining() / 4, desk.control) {
        Start::NoState => return Err("the module has no initial state".to_owned()),
        Start::NoConstants => return Err("no values satisfy the types of the constants".to_owned()),
        Start::Exists | Start::Undecided => {}
    }
    let mut conditions = problem.goals.iter().filter_map(|goal| match goal.claim {
        Claim::Formula(condition) => Some(condition),
        _ => None,
    });
    let site = |(&occasion, condition)| traps::closed(system, &Site { occasion, condition });
    let aims = occasions.iter().map(|own| own.iter().zip(&mut conditions).map(site).collect()).collect();
    let purpose = conditions.next().unwrap_or(Term::TRUE);
    let mut search =
        Search { desk, system, aims, purpose, settled: settled(problem), strategy, suite: Suite::default() };
    search.suite.fates = vec![Fate::Open(Reason::Depth); search.aims.len()];
    // Few runs with flows can be extended, and one search for all the aims shares their abstraction.
    let starts_greedily = !strategy.is_thorough || !system.has_flows();
    while starts_greedily && let Some(run) = search.piece(None, strategy.first.map(|most| 0..=most)) {
        if !search.grow(run, None) {
            break;
        }
    }
    if strategy.is_thorough {
        search.settle_the_rest();
        search.suite.trim();
    }
    Ok(search.suite)
}

struct Search<'a> {
    desk: Desk<'a>,
    system: &'a System,
    aims: Vec<Vec<Site>>,
    purpose: Term,
    /// The variables that a step fixes in the state that it leads to.
    settled: Vec<VarId>,
    strategy: &'a Strategy,
    suite: Suite,
}

impl Search<'_> {
    fn open(&self) -> Vec<usize> {
        (0..self.aims.len()).filter(|&aim| matches!(self.suite.fates[aim], Fate::Open(_))).collect()
    }

    /// A shortest run to an open aim, with so many steps: from an initial state, or from the end of `after`.
    fn piece(&mut self, after: Option<&Test>, steps: Option<RangeInclusive<u32>>) -> Option<Trace> {
        let (terms, open) = (&self.system.terms, self.open());
        let sites = open.iter().flat_map(|&aim| &self.aims[aim]).copied();
        let is_possible =
            |site: &Site| site.condition != Term::FALSE && (after.is_none() || site.occasion != Occasion::Start);
        let sites: Vec<Site> = sites.filter(is_possible).collect();
        (!sites.is_empty() && !steps.as_ref().is_some_and(RangeInclusive::is_empty)).then_some(())?;
        let mut system = self.system.clone();
        if let Some(test) = after {
            system.init = self.end_of(test)?;
        }
        let (system, sprung) = traps::set(&system, &[sites]);
        let goal = Goal::invariant(terms, "", terms.not(terms.and([sprung[0], self.purpose])), Role::Target);
        let method = steps.map_or_else(Options::default, |steps| {
            let (least_depth, most) = steps.into_inner();
            Options { engine: "bmc".to_owned(), least_depth, depth: Some(most), ..Options::default() }
        });
        // A search that finds nothing may be the hardest, and the proofs need time too.
        let limit = if self.strategy.is_thorough { self.desk.control.remaining() / 8 } else { Duration::MAX };
        match self.desk.ask_by(method, Problem { system, goals: vec![goal] }, limit).remove(0)? {
            Ok(verdict) => verdict.conclusion().err().cloned(),
            Err(unknown) => {
                let is_cut_short = unknown.reason != Reason::Depth;
                open.iter()
                    .filter(|_| is_cut_short)
                    .for_each(|&aim| self.suite.fates[aim] = Fate::Open(unknown.reason));
                None
            }
        }
    }

    /// What a state must satisfy to take the place of the last of `test`. Its inputs are mostly still to be chosen.
    fn end_of(&self, test: &Test) -> Option<Vec<Term>> {
        let (system, terms, run) = (self.system, &self.system.terms, &test.run);
        let (end, last) = (run.states.len() - 1, &run.states.last().filter(|_| is_exact(&run.states))?.values);
        let values = self.settled.iter().map(|var| Some((var, last.get(var)?))).chain(run.rigid.iter().map(Some));
        let mut demands = sal_search::pin(terms, values.collect::<Option<Vec<_>>>()?.into_iter())?;
        demands.extend(system.init.iter().filter(|_| end == 0).chain([&self.purpose]));
        let mut values = Replayer::new(system).evaluator(&run.rigid, &[last]);
        let is_of_state = |site: &&Site| match site.occasion {
            Occasion::Start => end == 0,
            occasion => occasion == Occasion::Any && !terms.has_next(site.condition),
        };
        for &(aim, _) in test.reaches.iter().filter(|&&(_, step)| step == end) {
            let conditions = self.aims[aim].iter().filter(is_of_state).map(|site| site.condition);
            let conditions: Vec<Term> = conditions.filter(|&it| values.holds(it) != Ok(false)).collect();
            demands.extend((!conditions.is_empty()).then(|| terms.or(conditions)));
        }
        Some(demands)
    }

    /// Makes tests that start with `run`, and says whether that reaches an open aim. `aim` is one that it ends in.
    fn grow(&mut self, run: Trace, aim: Option<usize>) -> bool {
        let reaches = aim.map(|aim| (aim, run.states.len() - 1)).into_iter().collect();
        let mut test = Test { run, reaches };
        if !self.credit(&mut test, 0) {
            return false;
        }
        let (stem, before) = (test.clone(), self.suite.tests.len());
        let further = self.strategy.further.clone();
        while let Some(piece) = (*further.end() > 0).then(|| self.piece(Some(&test), Some(further.clone()))).flatten() {
            let (mut longer, end) = (test.clone(), test.run.states.len() - 1);
            let mut states = piece.states.into_iter();
            // It has the inputs and the choices of the step that leaves it.
            longer.run.states[end].values.extend(states.next().into_iter().flat_map(|state| state.values));
            longer.run.states.extend(states);
            if !self.credit(&mut longer, end) {
                break;
            }
            if self.strategy.fans_out { self.suite.tests.push(longer) } else { test = longer }
        }
        if !self.strategy.fans_out || self.suite.tests.len() == before {
            self.suite.tests.push(if self.strategy.fans_out { stem } else { test });
        }
        true
    }

    /// Notes what `test` reaches from the state `from` on, and says whether any of that was open.
    fn credit(&mut self, test: &mut Test, from: usize) -> bool {
        let Strategy { only_ends, one_at_a_time, .. } = *self.strategy;
        let last = test.run.states.len() - 1;
        let is_open = |aim: usize| matches!(self.suite.fates[aim], Fate::Open(_));
        for step in if only_ends || one_at_a_time { last } else { from }..=last {
            let known: FxHashSet<usize> = test.reaches.iter().map(|it| it.0).collect();
            let mut news = self.reached(&test.run, step);
            news.retain(|&aim| !known.contains(&aim) && (!one_at_a_time || is_open(aim)));
            news.truncate(if one_at_a_time { 1 } else { usize::MAX });
            test.reaches.extend(news.into_iter().map(|aim| (aim, step)));
        }
        let is_news = test.reaches.iter().any(|&(aim, _)| is_open(aim));
        test.reaches.iter().for_each(|&(aim, _)| self.suite.fates[aim] = Fate::Covered);
        is_news
    }

    /// The aims that `run` reaches in the state `step`, or by the step that leads there.
    fn reached(&self, run: &Trace, step: usize) -> Vec<usize> {
        let (terms, state) = (&self.system.terms, &run.states[step]);
        let decide = |formula| decide_closed(terms, formula, self.desk.control);
        let replayer = Replayer::new(self.system).deciding_with(&decide);
        let mut here = replayer.evaluator(&run.rigid, &[&state.values]);
        let mut on_the_way =
            replayer.evaluator(&run.rigid, &[&run.states[step.saturating_sub(1)].values, &state.values]);
        let fired: FxHashSet<_> = state.fired.iter().copied().collect();
        let moved: FxHashSet<usize> = state.fired.iter().map(|fired| fired.base).collect();
        // Values that are only close to the true ones settle no condition.
        let is_exact = is_exact(&run.states[..=step]);
        let mut arises = |&Site { occasion, condition }: &Site| {
            let (is_due, values) = match occasion {
                Occasion::Start => (step == 0, &mut here),
                Occasion::Any if terms.has_next(condition) => (step > 0, &mut on_the_way),
                Occasion::Any => (true, &mut here),
                Occasion::Move(base) => (moved.contains(&base), &mut on_the_way),
                Occasion::Firing(command) => (fired.contains(&command), &mut on_the_way),
            };
            let is_discrete = || terms.free_vars([condition]).iter().all(|&var| terms.domain_size(var).is_some());
            is_due && (is_exact || is_discrete()) && values.holds(condition) == Ok(true)
        };
        (0..self.aims.len()).filter(|&aim| self.aims[aim].iter().any(&mut arises)).collect()
    }

    fn settle_the_rest(&mut self) {
        let (terms, open) = (&self.system.terms, self.open());
        if open.is_empty() {
            return;
        }
        let (system, sprung) =
            traps::set(self.system, &open.iter().map(|&aim| self.aims[aim].clone()).collect::<Vec<_>>());
        let goals = sprung.into_iter().map(|it| Goal::invariant(terms, "", terms.not(it), Role::Target)).collect();
        let outcomes = self.desk.ask(Problem { system, goals }, self.desk.control.remaining() / 8 * 7);
        let (mut runs, mut fates) = (Vec::new(), Vec::new());
        for (aim, outcome) in open.into_iter().zip(outcomes) {
            let fate = match &outcome {
                Some(Ok(verdict)) => match verdict.conclusion() {
                    Ok(proof) => {
                        Fate::Unreachable { assumed: proof.assumed.clone(), unchecked: verdict.unchecked().to_vec() }
                    }
                    Err(run) => {
                        runs.push((aim, run.clone()));
                        continue;
                    }
                },
                Some(Err(unknown)) if unknown.reason == Reason::Cancelled => Fate::Open(Reason::Timeout),
                Some(Err(unknown)) => Fate::Open(unknown.reason),
                None => Fate::Open(Reason::Crash),
            };
            self.suite.fates[aim] = fate.clone();
            fates.push((aim, fate));
        }
        // The longest run may reach the other aims on its way.
        runs.sort_by_key(|(_, run)| std::cmp::Reverse(run.states.len()));
        for (aim, run) in runs {
            if self.suite.fates[aim] != Fate::Covered {
                self.grow(run, Some(aim));
            }
        }
        for (aim, fate) in fates {
            if self.suite.fates[aim] != Fate::Covered {
                self.suite.fates[aim] = fate;
            } else if matches!(fate, Fate::Unreachable { ref assumed, .. } if assumed.is_empty()) {
                let message = "a test reaches a goal that was proved to be unreachable".to_owned();
                (self.desk.tell)(sal_prove::Event::InternalError { goal: None, message });
            }
        }
    }
}

/// All that are not defined, except the inputs whose next values nothing reads.
fn settled(problem: &Problem) -> Vec<VarId> {
    let (system, model) = (&problem.system, sal_search::Model::new(&problem.system));
    let conditions = problem.goals.iter().flat_map(|goal| goal.claim.terms()).map(|it| model.inline(it));
    let read: FxHashSet<(VarId, u32)> = system.terms.timed_vars(conditions.chain([model.step])).into_iter().collect();
    let inputs: FxHashSet<&VarId> = system.inputs.iter().filter(|_| !system.has_flows()).collect();
    model.vars.iter().filter(|&var| !inputs.contains(var) || read.contains(&(*var, 1))).copied().collect()
}

fn is_exact(states: &[sal_ir::State]) -> bool {
    states.iter().all(|state| state.flow.as_ref().is_none_or(|flow| !flow.approximate))
}

impl Suite {
    /// Cuts each test off after the last aim that no other reaches, and drops one that has none.
    fn trim(&mut self) {
        let mut counts = vec![0; self.fates.len()];
        self.tests.iter().flat_map(|test| &test.reaches).for_each(|&(aim, _)| counts[aim] += 1);
        self.tests.retain_mut(|test| {
            let end = test.reaches.iter().filter(|&&(aim, _)| counts[aim] == 1).map(|&(_, step)| step).max();
            test.reaches.extract_if(.., |&mut (_, step)| Some(step) > end).for_each(|(aim, _)| counts[aim] -= 1);
            test.run.states.truncate(end.map_or(0, |end| end + 1));
            end.is_some()
        });
    }
}
