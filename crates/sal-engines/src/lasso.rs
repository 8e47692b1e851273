//! Bounded model checking of LTL: runs that end in a loop and violate the formula.

use std::time::{Duration, Instant};

use sal_ir::{Claim, Control, Event, Options, Problem, Reason, Sort, Term, Unknown, Var, VarKind, Verdict};
use sal_solver::Answer;

use crate::evidence::{judge, report};
use crate::model::Model;
use crate::tableau::{self, Product};
use crate::unrolling::Unrolling;

const SLICE: Duration = Duration::from_millis(200);

struct Search<'a> {
    goal: usize,
    model: Model<'a>,
    paths: Unrolling<'a>,
    /// Whether the loop starts at the current state.
    starts_loop: Term,
    /// Ties each step to the bookkeeping of the loop.
    bookkeeping: Term,
    /// That the current state closes a fair loop.
    closes_loop: Term,
    /// The number of states of the lassos to try next.
    states: u32,
    booked: u32,
    spent: Duration,
}

/// Searches for each of `goals` in turn, and concludes them all.
pub(crate) fn run(problem: &Problem, goals: &[usize], options: &Options, control: &Control) {
    let mut products = Vec::new();
    for &goal in goals {
        let Claim::Formula(formula) = problem.goals[goal].claim else { continue };
        match tableau::violations(&problem.system, formula) {
            Some(product) => products.push((goal, formula, product)),
            None => report(
                control,
                goal,
                "bmc",
                Ok(Verdict::unknown(Reason::Unsupported, "a temporal operator stands inside a value")),
            ),
        }
    }
    let mut searches: Vec<Search> = products.iter().map(|product| Search::new(product, options, control)).collect();
    while let Some(search) = searches.iter_mut().filter(|it| !control.is_settled(it.goal)).min_by_key(|it| it.spent) {
        let beyond = options.depth.is_some_and(|depth| search.states > depth + 1).then_some(Reason::Depth);
        let ending = control.stop_reason().or(beyond).or_else(|| search.deepen(problem, control));
        if let Some(reason) = ending {
            let unknown =
                Unknown { reason, detail: String::new(), safe_to: search.states.checked_sub(2), witness: None };
            report(control, search.goal, "bmc", Ok(Verdict::Unknown(unknown)));
        }
    }
}

impl<'a> Search<'a> {
    fn new((goal, formula, product): &'a (usize, Term, Product), options: &Options, control: &Control) -> Search<'a> {
        let (goal, formula, model) = (*goal, *formula, Model::new(&product.system));
        let terms = model.terms;
        let mut paths = Unrolling::forward(&model, model.chosen_solver(options, control));
        let flag = || terms.declare(Var::new("loop", Sort::BOOL, VarKind::Choice));
        let spectators = product.system.spectators(terms.and(product.fairness.iter().copied().chain([formula])));
        let copy = |&var| {
            terms.eq(terms.var(var), terms.var(terms.declare(Var { kind: VarKind::Rigid, ..terms.info(var).clone() })))
        };
        let at_start = terms.and(model.vars.iter().filter(|var| !spectators.contains(var)).map(copy));
        let (starts_loop, was_in_loop) = (terms.var(flag()), flag());
        let in_loop = terms.or([starts_loop, terms.var(was_in_loop)]);
        let mut bookkeeping =
            vec![terms.implies(starts_loop, at_start), terms.implies(terms.next(was_in_loop), in_loop)];
        let mut flags = vec![terms.var(was_in_loop)];
        for &fair in &product.fairness {
            let seen = flag();
            let is_seen = terms.or([terms.var(seen), terms.and([in_loop, model.inline(fair)])]);
            bookkeeping.push(terms.implies(terms.next(seen), is_seen));
            flags.push(terms.var(seen));
        }
        paths.solver.assert(terms.not(terms.or(flags.iter().copied())));
        let (bookkeeping, closes_loop) = (terms.and(bookkeeping), terms.and(flags.into_iter().chain([at_start])));
        Search {
            goal,
            model,
            paths,
            starts_loop,
            bookkeeping,
            closes_loop,
            states: 1,
            booked: 0,
            spent: Duration::ZERO,
        }
    }

    /// Tries one length, and says why if there is no use in going on.
    fn deepen(&mut self, problem: &Problem, control: &Control) -> Option<Reason> {
        let (started, limit) = (Instant::now(), SLICE + self.spent);
        while self.booked < self.states {
            self.paths.solver.assert_at(self.bookkeeping, self.booked);
            self.booked += 1;
        }
        let query = [self.paths.path(self.states), vec![self.paths.at(self.closes_loop, self.states)]].concat();
        match self.paths.solver.check_within(&query, limit) {
            Answer::Sat => {
                let solver = &mut self.paths.solver;
                let starts = |&step: &u32| solver.value_at(self.starts_loop, step) == Some(sal_ir::Value::Bool(true));
                let loop_to = (0..self.states).find(starts).map(|step| step as usize);
                let trace = self.model.trace(solver, 0..self.states).map(|trace| sal_ir::Trace { loop_to, ..trace });
                report(
                    control,
                    self.goal,
                    "bmc",
                    judge(&problem.system, &problem.goals[self.goal].claim, trace, control),
                );
            }
            Answer::Unsat => {
                control.emit(Event::Progress { goal: self.goal, engine: "bmc".into(), safe_to: self.states - 1 });
                self.states += 1;
            }
            Answer::Unknown if started.elapsed() < limit => return control.stop_reason().or(Some(Reason::Incomplete)),
            Answer::Unknown => {}
        }
        self.spent += started.elapsed();
        None
    }
}
