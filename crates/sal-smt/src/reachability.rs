//! Decides `EF(p)`. Each run to `p` shows the way for some initial states, until all have one or some have none.

use sal_ir::{Control, Evidence, GoalId, Reason, Role, Rule, System, Term, Trace, rules};
use sal_search::{Board, Find, Question, Reply};
use sal_solver::{Answer, Solver};

const MOST_ROUTES: usize = 32;

const ONLY_SOME: &str = "it is reachable from some initial states, but `EF` asks that of all, and for all values of the \
                         constants; `expect reachable` asks for one run";

pub fn run(board: &Board) {
    let system = &board.problem.system;
    board.in_turns(|goal, control| match rules::sought(&system.terms, &board.problem.goals[goal].claim) {
        Some(target) => _ = decide(board, goal, target, control),
        None => board.give_up(goal, Reason::Unsupported, "on an infinite model, CTL must be `AG(p)` or `EF(p)`"),
    });
}

fn decide(board: &Board, goal: GoalId, target: Term, control: &Control) -> Option<()> {
    let (system, terms, model) = (&board.problem.system, &board.problem.system.terms, board.model());
    let mut solver = Solver::new(terms, control);
    solver.assert(terms.and([model.state, model.init]));
    let (mut routes, mut first, mut left) = (Vec::new(), None::<(String, Trace)>, Term::TRUE);
    while routes.len() < MOST_ROUTES {
        let start = match solver.check(&[model.inline(left)]) {
            Answer::Sat => model.trace(&mut solver, 0..=0)?,
            Answer::Unsat => {
                let (engine, witness) = first?;
                let evidence = Evidence::By(Rule::Reaches { routes, witness }, vec![Evidence::Invariant(Vec::new())]);
                board.offer_as(&engine, Find::Evidence { goal, evidence });
                return Some(());
            }
            Answer::Unknown => return None,
        };
        // Endlessly many routes may each serve a few states, so every other question is about one state alone.
        let among = if routes.len() % 2 == 1 { exactly(system, &start) } else { left };
        let (restricted, claim) = rules::out_of_reach(system, among, target);
        let mut problem = board.restated(goal, restricted, claim);
        problem.goals.iter_mut().filter(|it| it.role == Role::Assumed).for_each(|it| it.role = Role::Idle);
        let question = Question { problem: &problem, options: board.options, control, needs_certificate: true };
        let Reply { engine, evidence } = board.ask(question).swap_remove(goal)?;
        match evidence.ok()? {
            Evidence::Run(_) if !system.undefined.is_empty() => {
                board.give_up(goal, Reason::Unsupported, "a run to it may meet an operation that has no value");
                return None;
            }
            Evidence::Run(run) => {
                let route = route(system, &run);
                left = terms.and([left, terms.not(rules::leads_to(system, &route, target))]);
                routes.push(route);
                first.get_or_insert((engine, run));
                board.offer(Find::Doubt { goal, reason: Reason::Incomplete, detail: ONLY_SOME.into() });
            }
            proof => {
                let evidence = Evidence::By(Rule::OutOfReach { among, start }, vec![proof]);
                board.offer_as(&engine, Find::Evidence { goal, evidence });
                return Some(());
            }
        }
    }
    None
}

/// Holds of the first state of `run`, with its constants.
fn exactly(system: &System, run: &Trace) -> Term {
    let terms = &system.terms;
    let value = |var| terms.value(run.rigid.get(var).or(run.states[0].values.get(var))?);
    terms.and(system.vars.iter().chain(&system.rigid).filter_map(|var| Some(terms.eq(terms.var(*var), value(var)?))))
}

/// For each step of a replayed run, its commands and the inputs that follow.
fn route(system: &System, run: &Trace) -> Vec<Term> {
    let terms = &system.terms;
    let step = |state: &sal_ir::State| {
        let input = |var| Some(terms.eq(terms.next(var), terms.value(state.values.get(&var)?)?));
        terms.and(system.inputs.iter().copied().filter_map(input).chain([system.relation_of(&state.fired)]))
    };
    run.states[1..].iter().map(step).collect()
}
