//! k-induction on all open goals at once: each depth proves the largest set of them that is inductive together.

use std::time::Duration;

use sal_ir::{Induction as Inductive, Term, Witness, WitnessKind};
use sal_solver::Answer;

use sal_search::{Board, Find, OpenGoal, Unrolling};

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
    /// How many the solver has been given.
    facts: usize,
    /// The counterexample to induction at the depth that the user chose is the one to show.
    has_reached_bound: bool,
}

pub fn run(board: &Board) {
    let paths = Unrolling::backward(board.model(), board.chosen_solver());
    let mut induction = Induction { board, paths, facts: 0, has_reached_bound: false };
    let (mut levels, mut has_tried_alone) = (Vec::<Level>::new(), false);
    while !board.should_stop() {
        let version = board.version();
        let open = board.open_goals();
        induction.learn_facts();
        let candidates = |depth: u32| open.iter().copied().filter(move |goal| goal.safe_states >= depth);
        let attempt = |depth: u32| (induction.facts, candidates(depth).map(|goal| goal.index).collect::<Vec<_>>());
        let may_deepen = board.options.depth.is_none_or(|bound| (levels.len() as u32) < bound.max(1));
        if may_deepen && levels.last().is_none_or(|level| !level.spent.is_zero()) {
            levels.push(Level { spent: Duration::ZERO, limit: FIRST_LIMIT, tried: None });
            board.offer(Find::WantsStates(levels.len() as u32));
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
            board.wait(version);
            continue;
        };
        let (tried, started) = (attempt(depth), board.control.now());
        let level = &mut levels[depth as usize - 1];
        let (targets, helpers): (Vec<OpenGoal>, Vec<OpenGoal>) = candidates(depth).partition(|goal| goal.is_target);
        // A helper may cost far more than a target that does not need it.
        if depth == 1 && !targets.is_empty() && !helpers.is_empty() && !std::mem::replace(&mut has_tried_alone, true) {
            induction.establish(targets, depth, level.limit);
            continue;
        }
        let ran_out = induction.establish(candidates(depth).collect(), depth, level.limit);
        level.spent += board.control.since(started).max(Duration::from_nanos(1));
        level.tried = (!ran_out).then_some(tried);
        level.limit *= if ran_out { 3 } else { 1 };
    }
}

impl Induction<'_, '_> {
    fn learn_facts(&mut self) {
        let facts = self.board.facts(self.facts);
        self.facts += facts.len();
        self.paths.assert_of_states(self.board.model().terms.and(facts));
    }

    /// Offers the largest inductive set of `candidates`, and says whether one was dropped for lack of time.
    fn establish(&mut self, candidates: Vec<OpenGoal>, depth: u32, limit: Duration) -> bool {
        let (board, (inductive, ran_out)) = (self.board, self.largest_inductive_set(candidates, depth, limit));
        let formulas: Vec<Term> = inductive.into_iter().filter_map(|goal| board.invariant(goal)).collect();
        if !formulas.is_empty() {
            let acyclic = board.options.acyclic;
            board.offer(Find::Inductive(Inductive { acyclic, ..Inductive::new(formulas, depth) }));
        }
        ran_out
    }

    fn largest_inductive_set(&mut self, mut alive: Vec<OpenGoal>, depth: u32, limit: Duration) -> (Vec<usize>, bool) {
        let (board, terms) = (self.board, self.board.model().terms);
        // Under a bound of 0 the step has one state, and asks whether the facts alone imply the goal.
        let depth = depth.min(board.options.depth.unwrap_or(depth));
        let mut path = self.paths.path(depth);
        path.extend(board.options.acyclic.then(|| board.problem.system.all_distinct(depth)));
        let mut hypotheses: Vec<Term> = alive.iter().map(|goal| self.paths.throughout(goal.holds, 1..=depth)).collect();
        // For each candidate whose step has been shown, the hypotheses that it needed.
        let mut cores: Vec<Option<Vec<Term>>> = vec![None; alive.len()];
        let mut ran_out = false;
        while let Some(at) = cores.iter().position(Option::is_none) {
            let query = [&path[..], &[terms.not(alive[at].holds)], &hypotheses].concat();
            let started = board.control.now();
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
                    let wants_witness =
                        board.options.depth == Some(depth) || (depth <= WITNESS_UP_TO && !self.has_reached_bound);
                    self.has_reached_bound |= board.options.depth == Some(depth);
                    let targets = || failing.iter().map(|&it| alive[it]).filter(|goal| goal.is_target);
                    if wants_witness
                        && targets().next().is_some()
                        && let Some(trace) = board.model().trace(solver, (0..=depth).rev())
                    {
                        let witness = Some(Witness { kind: WitnessKind::Induction, trace });
                        targets()
                            .for_each(|goal| board.offer(Find::Witness { goal: goal.index, witness: witness.clone() }));
                    }
                }
                Answer::Unknown => ran_out |= board.control.since(started) >= limit,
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
