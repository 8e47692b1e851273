//! Refutes LTL formulas by runs that never repeat a state. It looks for a fair round that brings no comparison nearer to
//! changing, and then for a set of states from each of which that round leads back into the set.

use std::collections::BTreeMap;
use std::time::Duration;

use sal_ir::rules::{self, Product, Recurrence};
use sal_ir::{Claim, Control, Evaluator, Evidence, GoalId, Rule, Term, Trace, Value, VarId, VarKind};
use sal_search::cube::{Comparison, Cube};
use sal_search::{Board, Find, Model, Unrolling, inductive_subset, project};
use sal_solver::{Answer, Solver};

use crate::features::{compared_with_zero, distinct};

const LONGEST_RUN: u32 = 40;
const TIME_FOR_A_QUERY: Duration = Duration::from_secs(1);

struct Search<'a> {
    product: &'a Product,
    model: Model<'a>,
    /// The numbers that need not return to their values.
    drifting: Vec<VarId>,
    control: &'a Control,
}

pub fn run(board: &Board) {
    let system = &board.problem.system;
    let mut lengths: BTreeMap<GoalId, u32> = BTreeMap::new();
    board.in_turns(|goal, control| {
        let Claim::Formula(formula) = board.problem.goals[goal].claim else { return };
        let parts = rules::temporal_parts(&system.terms, formula, true).unwrap_or_default();
        let is_for_us = system.undefined.is_empty() && parts.contains(&rules::TemporalPart::Endless);
        let Some(product) = is_for_us.then(|| rules::product(system, formula)).flatten() else { return };
        let terms = &system.terms;
        let mut drifting = system.process.controlled();
        drifting.retain(|&var| terms.info(var).sort.is_numeric() && terms.domain_size(var).is_none());
        let search = Search { product: &product, model: Model::new(&product.system), drifting, control };
        let longest = board.options.depth.unwrap_or(LONGEST_RUN);
        if let Some(mut found) = search.deepen(formula, lengths.entry(goal).or_insert(1), longest) {
            for state in &mut found.run.states {
                let added = product.system.vars[system.vars.len()..].iter();
                found.promises.push(added.map(|var| state.values.remove(var) == Some(Value::Bool(true))).collect());
            }
            board.offer(Find::Evidence { goal, evidence: Evidence::By(Rule::Recurs(Box::new(found)), Vec::new()) });
        }
    });
}

impl Search<'_> {
    fn deepen(&self, formula: Term, length: &mut u32, longest: u32) -> Option<Recurrence> {
        let (model, terms) = (&self.model, self.model.terms);
        let sums = compared_with_zero(terms, &[model.inline(formula), model.step, model.state]);
        let mut paths = Unrolling::forward(model, Solver::quick(terms, self.control));
        while *length <= longest && !self.drifting.is_empty() {
            for from in (0..*length).rev() {
                let query = [paths.path(*length), vec![self.drifts(&sums, from, *length)]].concat();
                if paths.solver.check(&query) == Answer::Sat
                    && let Some(found) = self.closed(model.trace(&mut paths.solver, 0..=*length)?, from as usize)
                {
                    return Some(found);
                }
                (!self.control.should_stop()).then_some(())?;
            }
            *length += 1;
        }
        None
    }

    /// That the steps between `from` and `to` are fair, change only numbers, and take none of `sums` towards zero.
    fn drifts(&self, sums: &[Term], from: u32, to: u32) -> Term {
        let (model, terms, zero) = (&self.model, self.model.terms, self.model.terms.num(0));
        let returns = |&var: &VarId| terms.eq(terms.var_at(var, from), terms.var_at(var, to));
        let others = model.vars.iter().filter(|var| !self.drifting.contains(var));
        let is_met = |&fair: &Term| terms.or((from..to).map(|step| terms.shift(model.inline(fair), step)));
        let recedes = |&sum: &Term| {
            let (old, new) = (terms.shift(sum, from), terms.shift(sum, to));
            let rising = |low, middle, high| terms.and([terms.lt(low, middle), terms.lt(middle, high)]);
            terms.or([terms.eq(old, new), rising(zero, old, new), rising(new, old, zero)])
        };
        let is_no_lasso = terms.not(terms.and(self.drifting.iter().map(returns)));
        let fair = self.product.fairness.iter().map(is_met);
        terms.and(others.map(returns).chain(fair).chain(sums.iter().map(recedes)).chain([is_no_lasso]))
    }

    /// The set for the round that `run` takes after the state `from`, if one is found.
    fn closed(&self, run: Trace, from: usize) -> Option<Recurrence> {
        let (model, terms) = (&self.model, self.model.terms);
        let states: Vec<_> = run.states[from..].iter().map(|state| &state.values).collect();
        let at = |step: usize| Evaluator::new(terms, &run.rigid, &states[step..]);
        let steps = 0..states.len() - 1;
        let first_met = |&fair: &Term| steps.clone().find(|&step| at(step).holds(model.inline(fair)) == Ok(true));
        let fair_at: Vec<usize> = self.product.fairness.iter().map(first_met).collect::<Option<_>>()?;
        let taken = |step: usize| {
            let met = self.product.fairness.iter().zip(&fair_at).filter(|it| *it.1 == step);
            self.same_step(terms.and(met.map(|it| model.inline(*it.0))), &mut at(step))
        };
        let round: Vec<Term> = steps.clone().map(taken).collect::<Option<_>>()?;
        let whole = terms.and(round.iter().zip(0..).map(|(&only, step)| terms.shift(only, step)));

        let length = round.len() as u32;
        let mut set = self.candidates(whole, length, &mut at(0))?;
        let mut solver = Solver::quick(terms, self.control);
        let after = |holds| (holds, terms.shift(holds, length));
        inductive_subset(terms, &mut solver, &[model.state, whole], &mut set, after, TIME_FOR_A_QUERY)?;
        let mut is_closed = |set: &[Term]| {
            let strays = rules::strays(self.product, terms.and(set.iter().copied()), &round, &fair_at);
            solver.reset();
            strays.is_some_and(|strays| solver.check_within(&[strays], TIME_FOR_A_QUERY) == Answer::Unsat)
        };
        is_closed(&set).then_some(())?;
        for at in (0..set.len()).rev() {
            if is_closed(&[&set[..at], &set[at + 1..]].concat()) {
                set.remove(at);
            }
        }
        Some(Recurrence { run, promises: Vec::new(), set: terms.and(set), round, fair_at })
    }

    /// That a step takes the same commands, inputs and choices as that of `values`.
    fn same_step(&self, also: Term, values: &mut Evaluator) -> Option<Term> {
        let (model, terms) = (&self.model, self.model.terms);
        let cube = Cube::implying(terms, terms.and([model.transition(), also]), values)?;
        let mut conjuncts: Vec<Term> = cube.comparisons.iter().map(|it| it.to_term(terms)).chain(cube.others).collect();
        let is_set = |var: VarId| model.system.commands().any(|command| command.havoc.contains(&var));
        let next = model.vars.iter().filter_map(|&var| match self.drifting.contains(&var) {
            true => is_set(var).then(|| terms.sub(terms.next(var), terms.var(var))),
            false => Some(terms.next(var)),
        });
        for fixed in next.chain(model.choices.iter().map(|&var| terms.var(var))) {
            conjuncts.push(terms.eq(fixed, terms.value(&values.value(fixed).ok()?)?));
        }
        Some(terms.and(conjuncts))
    }

    /// What holds where the round starts: that it can be taken, that it keeps this so, and the values as bounds.
    fn candidates(&self, round: Term, length: u32, values: &mut Evaluator) -> Option<Vec<Term>> {
        let (model, terms) = (&self.model, self.model.terms);
        let is_later = |var: VarId, step: u32| step > 0 || terms.info(var).kind == VarKind::Choice;
        let mut all = project(terms, round, values, &is_later)?;
        for Comparison { sum, .. } in all.clone().into_iter().filter_map(|it| Comparison::of(terms, it)) {
            let keeps = terms.le(terms.shift(sum.to_term(terms), length), sum.to_term(terms));
            all.extend(project(terms, terms.and([round, keeps]), values, &is_later).unwrap_or_default());
        }
        for var in model.vars.iter().chain(&model.system.rigid).map(|&var| terms.var(var)) {
            let value = terms.value(&values.value(var).ok()?)?;
            match terms.sort(var).is_numeric() {
                true => all.extend([terms.le(value, var), terms.le(var, value)]),
                false => all.push(terms.eq(var, value)),
            }
        }
        Some(distinct(all.into_iter()))
    }
}
