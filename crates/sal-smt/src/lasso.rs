//! Bounded model checking of LTL: bad prefixes, runs that end in a loop, and runs that end in a deadlock.

use std::time::Duration;

use sal_ir::rules::{self, Product};
use sal_ir::{Claim, Reason, Sort, Term, Trace, Var, VarKind};
use sal_search::{Board, Model, Unrolling};
use sal_solver::Answer;

use crate::deadlock::enabledness;

const SLICE: Duration = Duration::from_millis(200);
/// How long the search for runs that end in a deadlock lets the other go first.
const HEAD_START: Duration = Duration::from_millis(50);
/// The time for finding out, without quantifiers, where a step is possible.
const ENABLEDNESS_TIME: Duration = Duration::from_secs(1);

/// Runs that end in a deadlock have a search of their own, as "no step is possible" can be a hard question.
struct Search<'a> {
    goal: usize,
    product: &'a Product,
    model: Model<'a>,
    paths: Unrolling<'a>,
    /// `None` in the search for runs that end in a deadlock.
    cycle: Option<Loop>,
    /// The number of states of the runs to try next.
    states: u32,
    spent: Duration,
    /// Why it went no further.
    ending: Option<Reason>,
}

struct Loop {
    /// Whether the loop starts at the current state.
    starts: Term,
    /// Ties each step to the bookkeeping of the loop.
    bookkeeping: Term,
    booked: u32,
    /// That the current state closes a fair loop.
    closes: Term,
}

/// Searches for each target in turn.
pub fn run(board: &Board) {
    let Board { problem, options, control, .. } = *board;
    let mut products = Vec::new();
    for goal in board.open_targets() {
        let Claim::Formula(formula) = problem.goals[goal].claim else { continue };
        match rules::product(&problem.system, formula) {
            Some(product) => products.push((goal, formula, product)),
            None => board.give_up(goal, Reason::Unsupported, "a temporal operator stands inside a value"),
        }
    }
    let mut searches = Vec::new();
    for (goal, formula, product) in &products {
        searches.push(Search::new(*goal, product, board).for_lassos(*formula));
        if !options.infinite_runs && product.is_broken_by_halting != product.is_broken {
            searches.push(Search { spent: HEAD_START, ..Search::new(*goal, product, board) });
        }
    }
    let mut known_enabledness = None;
    let mut can_step =
        || *known_enabledness.get_or_insert_with(|| enabledness(board.model(), ENABLEDNESS_TIME, control));
    let is_open = |search: &&mut Search| search.ending.is_none() && board.is_open(search.goal);
    while let Some(search) = searches.iter_mut().filter(is_open).min_by_key(|it| it.spent) {
        let (goal, before) = (search.goal, search.states);
        let beyond = options.depth.is_some_and(|depth| search.states > depth + 1).then_some(Reason::Depth);
        search.ending = control.stop_reason().or(beyond).or_else(|| search.deepen(board, &mut can_step));
        let own = || searches.iter().filter(|it| it.goal == goal);
        let slowest = own().min_by_key(|it| it.states).expect("the goal has a search");
        if let Some(steps) = slowest.states.checked_sub(2).filter(|_| slowest.states > before) {
            board.safe_to(goal, steps);
        }
        if let Some(reason) = slowest.ending.filter(|_| own().all(|it| it.ending.is_some())) {
            board.give_up(goal, reason, "");
        }
    }
}

impl<'a> Search<'a> {
    fn new(goal: usize, product: &'a Product, board: &Board) -> Search<'a> {
        let model = Model::new(&product.system);
        let paths = Unrolling::forward(&model, board.chosen_solver());
        Search { goal, product, model, paths, cycle: None, states: 1, spent: Duration::ZERO, ending: None }
    }

    fn for_lassos(mut self, formula: Term) -> Search<'a> {
        let (product, model, terms) = (self.product, &self.model, self.model.terms);
        let flag = || terms.declare(Var::new("loop", Sort::BOOL, VarKind::Choice));
        let spectators = product.system.spectators(terms.and(product.fairness.iter().copied().chain([formula])));
        let copy = |&var| {
            terms.eq(terms.var(var), terms.var(terms.declare(Var { kind: VarKind::Rigid, ..terms.info(var).clone() })))
        };
        let at_start = terms.and(model.vars.iter().filter(|var| !spectators.contains(var)).map(copy));
        let (starts, was_in_loop) = (terms.var(flag()), flag());
        let in_loop = terms.or([starts, terms.var(was_in_loop)]);
        let mut bookkeeping = vec![terms.implies(starts, at_start), terms.implies(terms.next(was_in_loop), in_loop)];
        let mut flags = vec![terms.var(was_in_loop)];
        for &fair in &product.fairness {
            let seen = flag();
            let is_seen = terms.or([terms.var(seen), terms.and([in_loop, model.inline(fair)])]);
            bookkeeping.push(terms.implies(terms.next(seen), is_seen));
            flags.push(terms.var(seen));
        }
        self.paths.solver.assert(terms.not(terms.or(flags.iter().copied())));
        let (bookkeeping, closes) = (terms.and(bookkeeping), terms.and(flags.into_iter().chain([at_start])));
        Search { cycle: Some(Loop { starts, bookkeeping, booked: 0, closes }), ..self }
    }

    /// Tries one length, and says why if there is no use in going on.
    fn deepen(&mut self, board: &Board, can_step: &mut dyn FnMut() -> Term) -> Option<Reason> {
        let (terms, ends_in_deadlock) = (self.model.terms, self.cycle.is_none());
        let end = match ends_in_deadlock {
            true => terms.and([self.product.is_broken_by_halting, terms.not(can_step())]),
            false => self.product.is_broken,
        };
        let (control, started, limit) = (board.control, board.control.now(), SLICE + self.spent);
        let (mut answer, mut loop_to) = (Answer::Unsat, None);
        if end != Term::FALSE {
            let query = [self.paths.path(self.states - 1), vec![self.paths.at(end, self.states - 1)]].concat();
            answer = self.paths.solver.check_within(&query, limit);
        }
        if let (Answer::Unsat, Some(cycle)) = (answer, &mut self.cycle) {
            while cycle.booked < self.states {
                self.paths.solver.assert_at(cycle.bookkeeping, cycle.booked);
                cycle.booked += 1;
            }
            let query = [self.paths.path(self.states), vec![self.paths.at(cycle.closes, self.states)]].concat();
            let solver = &mut self.paths.solver;
            answer = solver.check_within(&query, limit);
            if answer == Answer::Sat {
                let starts = |&step: &u32| solver.value_at(cycle.starts, step) == Some(sal_ir::Value::Bool(true));
                loop_to = (0..self.states).find(starts).map(|step| step as usize);
            }
        }
        match answer {
            Answer::Sat => {
                let trace = self.model.trace(&mut self.paths.solver, 0..self.states);
                let trace = trace.map(|trace| Trace { loop_to, ends_in_deadlock, ..trace });
                board.refute(self.goal, trace);
            }
            // Where every state has a successor, no length needs a search.
            Answer::Unsat if ends_in_deadlock && end == Term::FALSE => {
                self.states = u32::MAX;
                return Some(Reason::Depth);
            }
            Answer::Unsat => self.states += 1,
            Answer::Unknown if control.since(started) < limit => {
                return control.stop_reason().or(Some(Reason::Incomplete));
            }
            Answer::Unknown => {}
        }
        self.spent += control.since(started);
        None
    }
}
