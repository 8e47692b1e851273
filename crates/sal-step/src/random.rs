//! Wishes that make an open step a random one.

use fastrand::Rng;
use sal_flow::model::Model;
use sal_ir::{Assignment, Evaluator, Op, Process, Sort, Term, VarId};

use crate::run::Run;

/// How many variables get a value suggested in one step.
const NUDGES: usize = 12;

/// The variables to which no equation gives their first value, and those to which none gives their next.
pub(crate) fn open_variables(model: &Model) -> [Vec<VarId>; 2] {
    let (system, terms) = (model.system, model.terms);
    let sides = terms.conjuncts(model.init).into_iter().flat_map(|conjunct| match terms.op(conjunct) {
        Op::Eq | Op::Not => terms.args(conjunct).to_vec(),
        _ => vec![conjunct],
    });
    let mut settled = [sides.filter_map(|side| Some(terms.as_var(side)?.0)).collect(), system.process.controlled()];
    let havoc: rustc_hash::FxHashSet<VarId> = system.commands().flat_map(|it| it.havoc.iter().copied()).collect();
    settled[1].retain(|var| !havoc.contains(var));
    settled[1].extend(&system.rigid);
    settled.map(|settled| {
        let defined = system.definitions.iter().map(|&(var, _)| var);
        let settled: rustc_hash::FxHashSet<VarId> = settled.into_iter().chain(defined).collect();
        system.vars.iter().chain(&system.rigid).copied().filter(|var| !settled.contains(var)).collect()
    })
}

/// Commands first, then values for some of `open`.
pub(crate) fn wishes(model: &Model, open: &[VarId], run: &Run, seed: u64) -> Vec<Term> {
    let (mut random, mut wishes, none) = (Rng::with_seed(seed), Vec::new(), Assignment::new());
    let last = run.moments.last().map(|moment| &moment.values);
    let mut targets: Vec<(VarId, u32)> = open.iter().map(|&var| (var, u32::from(last.is_some()))).collect();
    if let Some(last) = last {
        let mut state = Evaluator::new(model.terms, &run.rigid, &[last]);
        wishes = commands(model, &model.system.process, &mut 0, &mut state, &mut random).unwrap_or_default();
        targets.extend(model.system.choices().into_iter().map(|var| (var, 0)));
    }
    random.shuffle(&mut targets);
    let nudge = |&(var, step): &(VarId, u32)| nudge(model, var, step, last.unwrap_or(&none), &mut random);
    wishes.extend(targets.iter().take(NUDGES).filter_map(nudge));
    wishes
}

/// Commands that might fire together, unless their guards rule out all.
fn commands(
    model: &Model,
    process: &Process,
    next_base: &mut usize,
    state: &mut Evaluator,
    random: &mut Rng,
) -> Option<Vec<Term>> {
    match process {
        Process::Base(base) => {
            *next_base += 1;
            let open = (0..base.commands.len()).filter(|&at| state.holds(base.commands[at].guard) != Ok(false));
            Some(vec![model.chooses(*next_base - 1, random.choice(open.collect::<Vec<_>>())? + 1)])
        }
        Process::Sync(parts) => {
            // Every part is visited, to keep the count of bases.
            let each: Vec<_> = parts.iter().map(|part| commands(model, part, next_base, state, random)).collect();
            Some(each.into_iter().collect::<Option<Vec<_>>>()?.concat())
        }
        Process::Async { branches, .. } => {
            let each = branches.iter().filter_map(|it| commands(model, &it.process, next_base, state, random));
            let each: Vec<_> = each.collect();
            random.choice(each)
        }
    }
}

/// Any value of a small type, or a number near the `current` one.
fn nudge(model: &Model, var: VarId, step: u32, current: &Assignment, random: &mut Rng) -> Option<Term> {
    let terms = model.terms;
    let (term, sort) = (terms.shift(terms.var(var), step), terms.info(var).sort);
    if let Some(size) = terms.domain_size(var).filter(|&size| size > 0) {
        return Some(terms.eq(term, terms.value(&terms.domain_value(var, random.u64(..size)))?));
    }
    let offset = terms.num(random.i32(-4..=4));
    let offset = if sort == Sort::REAL { terms.div(offset, terms.num(4)) } else { offset };
    let near = current.get(&var).and_then(|value| terms.value(value)).unwrap_or(terms.num(0));
    sort.is_numeric().then(|| terms.eq(term, terms.add(near, offset)))
}
