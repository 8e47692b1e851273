//! Finds the lemmas that an invariant of a family needs.
//!
//! In a small instance, a solver looks for a step that breaks the invariant or a lemma that it rests on. The simplest
//! pattern that arises in the state before, and on no random run, gives a new lemma. If there is none, that state is
//! taken to be reachable, and the lemmas that fail after it are dropped. Once the lemmas are inductive there, Z3 tries
//! them for all sizes, and if that fails the instance grows.

mod atoms;
mod classes;
mod diagram;
mod pattern;
mod samples;
mod separation;
mod vocabulary;
mod workshop;

use std::time::Duration;

use sal_ir::{GoalId, Reason, System, Term};
use sal_search::{Board, Find};
use sal_solver::Answer;

use crate::alternation::Alternation;
use crate::counterexamples::report;
use crate::induction::{Inductor, Supported, citable, evidence};
use crate::instance::{Instance, Sizes, most_places};
use vocabulary::Predicate;
use workshop::{Language, LemmaId, Statement, Workshop};

/// The steps of random runs before the first lemma, and after each.
const FIRST_STEPS: usize = 3_000;
const FURTHER_STEPS: usize = 600;

/// Beyond those steps, runs get as much time as the lemmas took, up to this.
const LONGEST_EXPLORATION: Duration = Duration::from_millis(500);

/// The first instance has fewer scalars, if it can.
const COMFORTABLE_CELLS: usize = 400;

/// For one lemma at all sizes. It grows when it was too short, and no larger instance shows why.
const FIRST_PATIENCE: Duration = Duration::from_secs(2);
const MOST_PATIENCE: Duration = Duration::from_secs(30);

/// The most that a lemma may cost, at each attempt.
const COSTS: [u32; 4] = [28, 36, 46, 60];

pub fn universal_invariants(board: &Board) {
    let language = |most_cost| Language { most_cost, witnesses: Vec::new() };
    if let Some(sizes) = first_sizes(&board.problem.system) {
        Search::new(board, &sizes, false, COSTS.map(language).into()).run(sizes);
    }
}

/// It first keeps to the domains that the model asks for witnesses in, so that the queries stay decidable.
pub fn existential_invariants(board: &Board) {
    let system = &board.problem.system;
    let (Some(family), Some(sizes)) = (&system.family, first_sizes(system)) else { return };
    let (mut alternation, open) = (Alternation::new(system, family), sizes.open(system));
    let mut restater = sal_ir::FirstOrder::new(&system.terms);
    for formula in claims(board).into_iter().chain([system.state_formula(), system.step_formula()]) {
        alternation.assert(restater.of(formula), "");
    }
    let all: Vec<usize> = (0..family.domains.len()).collect();
    let before = |&domain: &usize| (domain, all.iter().copied().filter(|&it| !alternation.leads(domain, it)).collect());
    let stratified: Vec<_> = open.iter().filter(|&&domain| alternation.has_witnesses(domain)).map(before).collect();
    let any: Vec<_> = open.iter().map(|&domain| (domain, all.clone())).collect();
    let attempts = [(COSTS[1], &stratified), (COSTS[0], &any), (COSTS[2], &stratified), (COSTS[2], &any)];
    let languages = attempts.map(|(most_cost, witnesses)| Language { most_cost, witnesses: witnesses.clone() });
    Search::new(board, &sizes, true, languages.into()).run(sizes);
}

fn claims(board: &Board) -> Vec<Term> {
    board.open_goals().iter().filter_map(|goal| board.invariant(goal.index)).collect()
}

/// Three elements in each domain, or two in those that make the instance large. One that a constant orders gets four.
fn first_sizes(system: &System) -> Option<Sizes> {
    let mut sizes = Sizes::uniform(system, 2)?;
    let (mut open, ordered) = (sizes.open(system), sizes.ordered(system));
    open.sort_by_key(|&it| std::cmp::Reverse((ordered.contains(&it), most_places(system, it, &system.vars))));
    for domain in open.into_iter().chain(ordered) {
        let larger = sizes.changed(system, &[domain], 1).filter(|it| it.cells(system) <= COMFORTABLE_CELLS);
        sizes = larger.unwrap_or(sizes);
    }
    Some(sizes)
}

struct Search<'b, 'a> {
    board: &'b Board<'a>,
    predicates: Vec<Predicate>,
    /// Those that have not failed, in the order in which to try them.
    languages: Vec<Language>,
    inductor: Inductor,
    patience: Duration,
    learnt: Vec<Statement>,
}

impl<'b, 'a> Search<'b, 'a> {
    fn new(board: &'b Board<'a>, sizes: &Sizes, quantified: bool, languages: Vec<Language>) -> Search<'b, 'a> {
        let system = &board.problem.system;
        let predicates = vocabulary::predicates(system, &claims(board), &sizes.open(system), quantified);
        Search {
            board,
            predicates,
            languages,
            inductor: Inductor::new(system),
            patience: FIRST_PATIENCE,
            learnt: Vec::new(),
        }
    }

    fn run(mut self, sizes: Sizes) {
        let mut next = Some(sizes);
        while let Some(sizes) = next {
            next = self.within(&Instance::new(&self.board.problem.system, &sizes));
        }
        for goal in self.board.open_targets().into_iter().filter(|_| !self.board.should_stop()) {
            self.board.give_up(goal, Reason::Incomplete, "");
        }
    }

    /// Works in one instance. Returns the next, if a proof there did not hold for all sizes.
    fn within(&mut self, instance: &Instance) -> Option<Sizes> {
        let (board, predicates) = (self.board, std::mem::take(&mut self.predicates));
        let mut workshop = Workshop::new(instance, &predicates, board.control);
        citable(board).into_iter().for_each(|holds| _ = workshop.add(Statement::Cited(holds)));
        let mut goals = written(board, &mut workshop, &[]);
        self.learnt.drain(..).for_each(|statement| _ = workshop.add(statement));
        let (mut novelty, mut refuted) = (workshop.explore(FIRST_STEPS, Duration::ZERO), Vec::new());
        let next = 'search: loop {
            for (holds, run) in std::mem::take(&mut workshop.refuted) {
                refuted.push(holds);
                for &(goal, _) in goals.iter().filter(|it| board.invariant(it.0) == Some(holds)) {
                    run.iter()
                        .filter(|_| board.open_targets().contains(&goal))
                        .for_each(|run| report(board, goal, instance, run.clone()));
                    board.leave(goal);
                }
            }
            let open = board.open_targets();
            let roots: Vec<(GoalId, LemmaId)> =
                goals.iter().copied().filter(|it| open.contains(&it.0) && workshop.lemmas[it.1].is_alive).collect();
            if roots.is_empty() {
                self.languages.remove(0);
                if open.is_empty() || self.languages.is_empty() {
                    break None;
                }
                workshop.retract();
                goals.iter().for_each(|&(_, id)| workshop.discard(id));
                goals = written(board, &mut workshop, &refuted);
                novelty = workshop.explore(FIRST_STEPS, Duration::ZERO);
            }
            let started = board.control.now();
            for (goal, root) in roots {
                let needed = workshop.closure(root);
                let Some(&id) = needed.iter().find(|&&id| workshop.lemmas[id].support.is_none()) else {
                    workshop.shrink(root);
                    match self.for_all_sizes(&workshop, &predicates, goal, root) {
                        Ok(()) => continue,
                        Err((id, answer)) => match self.larger(instance, &workshop, &predicates, root, id) {
                            Some(sizes) => break 'search Some(sizes),
                            None if board.should_stop() => break 'search None,
                            None if answer == Answer::Unknown && self.patience < MOST_PATIENCE => {
                                self.patience *= 4;
                                continue;
                            }
                            None => {
                                let open = instance.sizes.open(instance.of);
                                break 'search instance
                                    .sizes
                                    .changed(instance.of, &open, 1)
                                    .filter(|_| !open.is_empty());
                            }
                        },
                    }
                };
                if workshop.lemmas[root].is_alive && workshop.work_on(id, &needed, &self.languages[0]).is_none() {
                    break 'search None;
                }
            }
            // Runs that find little that is new get less time.
            let share = (2.0 * novelty).clamp(0.05, 1.0);
            novelty = workshop.explore(
                (FURTHER_STEPS as f64 * share) as usize,
                board.control.since(started).mul_f64(share).min(LONGEST_EXPLORATION),
            );
        };
        let alive = workshop.alive().map(|id| workshop.lemmas[id].statement.clone());
        self.learnt = alive.filter(|statement| matches!(statement, Statement::Learnt(_))).collect();
        drop(workshop);
        self.predicates = predicates;
        next
    }

    fn formula(&self, workshop: &Workshop, predicates: &[Predicate], id: LemmaId) -> Term {
        match &workshop.lemmas[id].statement {
            Statement::Cited(holds) | Statement::Written(holds) => *holds,
            Statement::Learnt(pattern) => pattern.lemma(&self.board.problem.system, predicates),
        }
    }

    /// Offers the proof, or returns a lemma whose step Z3 did not confirm.
    fn for_all_sizes(
        &mut self,
        workshop: &Workshop,
        predicates: &[Predicate],
        goal: GoalId,
        root: LemmaId,
    ) -> Result<(), (LemmaId, Answer)> {
        let ids = workshop.closure(root);
        let formulas: Vec<Term> = ids.iter().map(|&id| self.formula(workshop, predicates, id)).collect();
        let mut supported = Supported::new();
        for (&id, &holds) in ids.iter().zip(&formulas) {
            let lemma = &workshop.lemmas[id];
            if let Statement::Cited(_) = lemma.statement {
                supported.insert(holds, None);
                continue;
            }
            let is_used = |at: &usize| lemma.support.iter().flatten().any(|&used| used == ids[*at]);
            let used: Vec<Term> = (0..ids.len()).filter(is_used).map(|at| formulas[at]).collect();
            let mut attempt =
                |hypotheses| self.inductor.support(holds, hypotheses, &self.board.control.child(self.patience));
            match attempt(&used).or_else(|answer| if answer == Answer::Sat { attempt(&formulas) } else { Err(answer) })
            {
                Ok(support) => _ = supported.insert(holds, Some(support)),
                Err(answer) => {
                    return Err((id, answer));
                }
            }
        }
        self.board.offer(Find::Evidence { goal, evidence: evidence(formulas[0], &supported) });
        Ok(())
    }

    /// Sizes at which the proof of `root` fails at the lemma `id`, if one more element shows that.
    fn larger(
        &self,
        instance: &Instance,
        workshop: &Workshop,
        predicates: &[Predicate],
        root: LemmaId,
        id: LemmaId,
    ) -> Option<Sizes> {
        let (system, open) = (instance.of, instance.sizes.open(instance.of));
        let mut candidates: Vec<Sizes> =
            open.iter().filter_map(|&domain| instance.sizes.changed(system, &[domain], 1)).collect();
        candidates.sort_by_key(|sizes| sizes.cells(system));
        let ids = workshop.closure(root);
        let fails = |sizes: &Sizes| {
            let larger = Instance::new(system, sizes);
            let mut trial = Workshop::new(&larger, predicates, self.board.control);
            let copies: Vec<LemmaId> = ids.iter().map(|&it| trial.add(workshop.lemmas[it].statement.clone())).collect();
            trial.needs(copies[ids.iter().position(|&it| it == id).unwrap_or(0)], &copies).is_err()
        };
        candidates.into_iter().find(fails).filter(|_| !self.board.should_stop())
    }
}

/// Adds the open invariants, but for those that are `refuted`.
fn written(board: &Board, workshop: &mut Workshop, refuted: &[Term]) -> Vec<(GoalId, LemmaId)> {
    let helpers = board.open_goals().into_iter().filter(|goal| !goal.is_target).map(|goal| goal.index);
    let invariants =
        board.open_targets().into_iter().chain(helpers).filter_map(|goal| Some((goal, board.invariant(goal)?)));
    invariants
        .filter(|it| !refuted.contains(&it.1))
        .map(|(goal, holds)| (goal, workshop.add(Statement::Written(holds))))
        .collect()
}
