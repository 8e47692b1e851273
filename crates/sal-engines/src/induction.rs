//! k-induction on all open goals at once: each depth proves the largest set of them that is inductive together.

use std::time::{Duration, Instant};

use sal_ir::Term;
use sal_solver::Answer;

use crate::board::{Board, OpenGoal};
use crate::unrolling::Unrolling;

const FIRST_LIMIT: Duration = Duration::from_millis(300);

/// Deeper counterexamples to induction are too long to read.
const WITNESS_UP_TO: u32 = 3;

/// The attempts at one depth.
struct Level {
    spent: Duration,
    /// For each query.
    limit: Duration,
    /// The number of facts and the candidates of the last attempt, unless it ran out of time.
    tried: Option<(usize, Vec<usize>)>,
}

struct Induction<'b, 'a> {
    board: &'b Board<'a>,
    paths: Unrolling<'a>,
    facts: Vec<Term>,
    /// For each step, how many facts are asserted there.
    asserted: Vec<usize>,
}

pub(crate) fn run(board: &Board, rest: &dyn Fn(Duration) -> Duration) {
    let paths = Unrolling::backward(&board.model, board.chosen_solver());
    let mut induction = Induction { board, paths, facts: Vec::new(), asserted: Vec::new() };
    let mut levels: Vec<Level> = Vec::new();
    let mut checker = None;
    while !board.should_stop() {
        let version = board.version();
        let open = board.open_goals();
        induction.facts.extend(board.facts(induction.facts.len()));
        let candidates = |depth: u32| open.iter().copied().filter(move |goal| goal.safe_states >= depth);
        let attempt =
            |depth: u32| (induction.facts.len(), candidates(depth).map(|goal| goal.index).collect::<Vec<_>>());
        let may_deepen = board.options.depth.is_none_or(|bound| (levels.len() as u32) < bound.max(1));
        if may_deepen && levels.last().is_none_or(|level| !level.spent.is_zero()) {
            levels.push(Level { spent: Duration::ZERO, limit: FIRST_LIMIT, tried: None });
            board.want_states(levels.len() as u32);
        }
        let is_worthwhile = |&depth: &u32| {
            let level = &levels[depth as usize - 1];
            let now = attempt(depth);
            let is_news =
                level.tried.as_ref().is_none_or(|old| old.0 < now.0 || now.1.iter().any(|it| !old.1.contains(it)));
            is_news && !now.1.is_empty()
        };
        // A new depth is expected to cost what the one before it has.
        let cost = |&depth: &u32| {
            let spent = levels[..depth as usize].iter().rev().map(|level| level.spent).find(|spent| !spent.is_zero());
            let is_hinted = open.iter().any(|goal| board.problem.goals[goal.index].depth_hint == Some(depth));
            spent.unwrap_or_default() / if is_hinted { 4 } else { 1 }
        };
        let Some(depth) = (1..=levels.len() as u32).filter(is_worthwhile).min_by_key(cost) else {
            let is_searched = |goal: &OpenGoal| board.options.depth.is_some_and(|bound| goal.safe_states > bound);
            if open.iter().all(|goal| !goal.is_target)
                || (!may_deepen
                    && open
                        .iter()
                        .all(|it| is_searched(it) || (!it.is_target && it.safe_states >= levels.len() as u32)))
            {
                return;
            }
            board.wait(version);
            continue;
        };
        let (tried, started) = (attempt(depth), Instant::now());
        let level = &mut levels[depth as usize - 1];
        let (inductive, ran_out) = induction.largest_inductive_set(candidates(depth).collect(), depth, level.limit);
        level.spent += started.elapsed();
        level.tried = (!ran_out).then_some(tried);
        level.limit *= if ran_out { 3 } else { 1 };
        if inductive.is_empty() {
            board.pause(rest(started.elapsed()));
        } else {
            board.establish(&inductive, &[], depth, "kind", &mut checker);
        }
    }
}

impl Induction<'_, '_> {
    fn assert_facts(&mut self, depth: u32) {
        let terms = self.board.model.terms;
        self.asserted.resize(self.asserted.len().max(depth as usize + 1), 0);
        for step in 0..=depth {
            let first = std::mem::replace(&mut self.asserted[step as usize], self.facts.len());
            let facts = terms.and(self.facts[first..].iter().copied());
            if facts != Term::TRUE {
                self.paths.solver.assert_at(terms.implies(self.paths.reaches(0), facts), step);
            }
        }
    }

    /// Also says whether a candidate was dropped for lack of time.
    fn largest_inductive_set(&mut self, mut alive: Vec<OpenGoal>, depth: u32, limit: Duration) -> (Vec<usize>, bool) {
        let (board, terms) = (self.board, self.board.model.terms);
        let path = self.paths.path(depth);
        self.assert_facts(depth);
        let mut hypotheses: Vec<Term> = alive.iter().map(|goal| self.paths.throughout(goal.holds, 1..=depth)).collect();
        // For each candidate whose step has been shown, the hypotheses that it needed.
        let mut cores: Vec<Option<Vec<Term>>> = vec![None; alive.len()];
        let mut ran_out = false;
        while let Some(at) = cores.iter().position(Option::is_none) {
            let query = [&path[..], &[self.paths.reaches(0), terms.not(alive[at].holds)], &hypotheses].concat();
            let started = Instant::now();
            let mut failing = vec![at];
            match self.paths.solver.check_within(&query, limit) {
                Answer::Unsat => {
                    cores[at] = Some(self.paths.solver.core());
                    continue;
                }
                Answer::Sat => {
                    let solver = &mut self.paths.solver;
                    failing = (0..alive.len())
                        .filter(|&it| it == at || solver.holds(alive[it].holds) == Some(false))
                        .collect();
                    let wants_witness = depth <= WITNESS_UP_TO || board.options.depth == Some(depth);
                    let targets = || failing.iter().map(|&it| alive[it]).filter(|goal| goal.is_target);
                    if wants_witness
                        && targets().next().is_some()
                        && let Some(trace) = board.model.trace(solver, (0..=depth).rev())
                    {
                        targets().for_each(|goal| board.not_inductive(goal.index, trace.clone()));
                    }
                }
                Answer::Unknown => ran_out |= started.elapsed() >= limit,
            }
            for at in failing.into_iter().rev() {
                alive.remove(at);
                cores.remove(at);
                let lost = hypotheses.remove(at);
                cores.iter_mut().for_each(|core| drop(core.take_if(|core| core.contains(&lost))));
            }
        }
        (alive.into_iter().map(|goal| goal.index).collect(), ran_out)
    }
}
