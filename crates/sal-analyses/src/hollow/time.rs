//! The checks that time can pass in a hybrid module.

use sal_ir::number_traits::Abs;
use sal_ir::{Base, Control, FindingKind, HybridOptions, Process, Rational, Sort, System, Term, Var, VarId, VarKind};
use sal_solver::{Answer, Solver};

use super::check::{Check, Stage, Test};

/// A variable that gains less than this for each unit of time does not count as a clock.
const SLOWEST: u32 = 1_000_000;

/// The system with a clock in each module that has flows, and the check that one of them can advance.
pub(super) fn clocked(system: &System, options: &HybridOptions) -> (System, Check) {
    let (terms, mut clocked) = (&system.terms, system.clone());
    let clocks = add_variables(&mut clocked.process, &mut 0, &mut |_, base| {
        let clock = terms.declare(Var::new("elapsed", Sort::REAL, VarKind::State));
        base.commands.iter_mut().flat_map(|it| &mut it.flow).for_each(|flow| flow.rates.push((clock, terms.num(1))));
        clock
    });
    clocked.vars.extend(&clocks);
    clocked.init.extend(clocks.iter().map(|&clock| terms.eq(terms.var(clock), terms.num(0))));
    let has_passed = terms.or(clocks.iter().map(|&clock| terms.lt(terms.num(0), terms.var(clock))));
    let cause = match (&options.timed, &options.min_dwell) {
        (Some(period), _) => format!(", because no flow can last as long as `timed {period}` asks"),
        (_, Some(least)) => format!(", because no flow can last as long as `min-dwell {least}` asks"),
        _ => String::new(),
    };
    let check = Check::absence(FindingKind::TimeStops, "no time passes at all", Test::Never(has_passed));
    (clocked, Check { stage: Stage::Clocked, ..check.saying(format!("time stops: none passes at all{cause}")) })
}

/// Gives each base module that has flows one more variable, which `add` makes from the module and its index.
pub(super) fn add_variables(
    process: &mut Process,
    bases: &mut usize,
    add: &mut dyn FnMut(usize, &mut Base) -> VarId,
) -> Vec<VarId> {
    match process {
        Process::Base(base) => {
            let index = std::mem::replace(bases, *bases + 1);
            let added = base.commands.iter().any(|command| command.flow.is_some()).then(|| add(index, base));
            base.controlled.extend(added);
            added.into_iter().collect()
        }
        Process::Sync(parts) => parts.iter_mut().flat_map(|part| add_variables(part, bases, add)).collect(),
        Process::Async { branches, frame } => {
            let mut all = Vec::new();
            for branch in branches {
                let added = add_variables(&mut branch.process, bases, add);
                branch.writes.extend(&added);
                all.extend(added);
            }
            frame.extend(&all);
            all
        }
    }
}

pub(super) fn bounded() -> Check {
    Check::absence(FindingKind::TimeStops, "a clock that is never reset bounds the time", Test::Apart)
}

/// Looks for a variable that moves one way with time, that no step sets back, and that no flow takes past a bound.
/// It returns the warning, or `Some(None)` if the relations that stand for the flows show no such variable.
pub(super) fn find_bound(
    system: &System,
    facts: Term,
    options: &HybridOptions,
    control: &Control,
) -> Option<Option<String>> {
    let (terms, model) = (&system.terms, sal_flow::model::Model::new(system, options).ok()?);
    let (state, duration) = (terms.and([model.state, facts]), terms.var(model.duration));
    let step = terms.and([state, model.step, model.initial_relations(options), terms.shift(state, 1)]);
    let mut solvers = [Solver::quick(terms, control), Solver::new(terms, control)];
    solvers.iter_mut().for_each(|solver| solver.assert(step));
    let mut is_impossible =
        |formula: Term| match solvers.iter_mut().map(|it| it.check(&[formula])).find(|&it| it != Answer::Unsat) {
            Some(Answer::Unknown) => None,
            answer => Some(answer.is_none()),
        };
    let numbers = terms.post_order([model.step, state]).into_iter().filter_map(|term| terms.as_num(term).cloned());
    let mut numbers: Vec<Rational> =
        numbers.map(Abs::abs).flat_map(|it| [-it.clone(), it]).chain([Rational::ZERO]).collect();
    numbers.sort();
    numbers.dedup();
    let mut flowing: Vec<VarId> =
        system.commands().flat_map(|it| &it.flow).flat_map(|it| &it.rates).map(|it| it.0).collect();
    flowing.sort_unstable();
    flowing.dedup();
    for (var, sign) in flowing.into_iter().flat_map(|var| [(var, 1), (var, -1)]) {
        let signed = |term: Term| terms.scale(&Rational::from(sign), term);
        let least = terms.add(signed(terms.var(var)), terms.div(duration, terms.num(SLOWEST)));
        if !is_impossible(terms.lt(signed(terms.next(var)), least))? {
            continue;
        }
        let constants =
            system.rigid.iter().filter(|&&it| terms.info(it).sort.is_numeric()).map(|&it| signed(terms.var(it)));
        let passes =
            |bound: Term| terms.and([terms.lt(terms.num(0), duration), terms.lt(bound, signed(terms.next(var)))]);
        let tightest = numbers.partition_point(|it| is_impossible(passes(terms.num(it.clone()))) != Some(true));
        let number = numbers.get(tightest).or(numbers.last()).map(|it| terms.num(it.clone()));
        for bound in number.into_iter().chain(constants) {
            if is_impossible(passes(bound))? {
                let (name, bound) = (&terms.info(var).name, terms.show(signed(bound)));
                return Some(Some(format!(
                    "time stops: `{name}` runs with it, is never reset, and cannot pass {bound}"
                )));
            }
        }
    }
    Some(None)
}
