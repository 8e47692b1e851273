//! The checks for a module that comes to a stop without its proof showing it.

use rustc_hash::FxHashMap;
use sal_ir::{Base, Command, Control, FindingKind, Process, Specification, System, Term, Terms, Var, VarId, VarKind};
use sal_search::Model;
use sal_solver::{Answer, Solver};

use super::Effort;
use super::check::{Check, Test};

/// It is enabled in the states from which some choices and next values satisfy `step`.
fn taking(terms: &Terms, step: Term) -> System {
    let commands = vec![Command { constraint: step, ..Command::default() }];
    System::new(terms.clone(), Process::Base(Base { commands, ..Base::default() }))
}

pub(super) fn halting(system: &System, name: &str, specification: &Specification) -> Check {
    let terms = &system.terms;
    let goes_on = taking(terms, terms.and([specification.step, terms.shift(specification.state, 1)])).enabled_formula();
    let halts = terms.and([terms.not(system.enabled_formula()), goes_on]);
    let text = format!("the implementation in `{name}` can stop where its specification can go on");
    Check::fault(FindingKind::ImplementationHalts, text, Test::Never(halts))
}

/// A component that can always move is an idler, and the others are workers. The condition is that no step changes a
/// worker's variable, whatever the other variables hold, so it lasts for ever. `None` if nothing can idle.
pub(super) fn hidden_deadlock(system: &System, effort: Effort, control: &Control) -> Option<Check> {
    let (terms, model) = (&system.terms, Model::new(system));
    let mut solver = Solver::quick(terms, control);
    let mut can_always_move = |base: &&Base| {
        let guards = terms.or(base.commands.iter().filter(|it| !is_idle(terms, it)).map(|command| command.guard));
        let bounds = || terms.and(base.controlled.iter().map(|&var| terms.within_bounds(var, terms.var(var))));
        guards == Term::TRUE || (guards != Term::FALSE && solver.check(&[bounds(), terms.not(guards)]) == Answer::Unsat)
    };
    let bases = system.process.bases();
    let (idlers, workers): (Vec<&Base>, Vec<&Base>) = bases.iter().copied().partition(&mut can_always_move);
    let workers: Vec<&Base> = workers.into_iter().filter(|base| !base.controlled.is_empty()).collect();
    if workers.is_empty() || (idlers.is_empty() && !system.commands().any(|command| is_idle(terms, command))) {
        return None;
    }
    let mut work: Vec<VarId> = workers.iter().flat_map(|base| base.controlled.iter().copied()).collect();
    work.sort_unstable();
    let step = model.inline(progress(terms, &system.process, &work));
    let mut any_value = FxHashMap::default();
    let step = terms.substitute(terms.and([model.state, step, terms.shift(model.state, 1)]), |var, at| {
        let is_other = at == 0 && terms.info(var).kind == VarKind::State && work.binary_search(&var).is_err();
        let choice = || terms.var(terms.declare(Var { kind: VarKind::Choice, ..terms.info(var).clone() }));
        is_other.then(|| *any_value.entry(var).or_insert_with(choice))
    });
    let (who, verb) = (names(&workers), if workers.len() == 1 { "moves" } else { "move" });
    let text = format!("a deadlock is hidden by steps that only idle: {who} never {verb} again");
    let working = taking(terms, step);
    // The moment that a minor check gets would not do for a condition of many cases.
    let goes_on = if effort == Effort::All { Some(working.enabled_formula()) } else { working.easy_enabled_formula() };
    let test = goes_on.map_or(Test::Apart, |goes_on| Test::Never(terms.not(goes_on)));
    Some(Check { is_minor: true, ..Check::fault(FindingKind::HiddenDeadlock, text, test) })
}

fn is_idle(terms: &Terms, command: &Command) -> bool {
    command.havoc.is_empty() && command.updates.iter().all(|&(var, value)| value == terms.var(var))
}

/// The steps of a process that change one of `work`, which is sorted.
fn progress(terms: &Terms, process: &Process, work: &[VarId]) -> Term {
    let changes =
        |vars: Vec<VarId>| terms.not(terms.unchanged(vars.into_iter().filter(|it| work.binary_search(it).is_ok())));
    match process {
        Process::Base(base) => {
            terms.or(base.commands.iter().map(|it| terms.and([it.relation(base, terms), changes(it.writes())])))
        }
        Process::Sync(_) => {
            terms.and([process.relation(terms, &|base, it| it.relation(base, terms)), changes(process.controlled())])
        }
        Process::Async { branches, frame } => terms.or(branches
            .iter()
            .map(|branch| terms.and([progress(terms, &branch.process, work), terms.unchanged(branch.kept(frame))]))),
    }
}

fn names(bases: &[&Base]) -> String {
    const MOST_NAMED: usize = 6;
    let name = |base: &&Base| if base.name.is_empty() { "the module".to_owned() } else { format!("`{}`", base.name) };
    let mut names: Vec<String> = bases.iter().take(MOST_NAMED).map(name).collect();
    names.extend((bases.len() > MOST_NAMED).then(|| format!("{} more", bases.len() - MOST_NAMED)));
    let last = names.pop().unwrap_or_default();
    if names.is_empty() { last } else { format!("{} and {last}", names.join(", ")) }
}
