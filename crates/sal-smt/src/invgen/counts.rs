//! Invariants about how many like components are in each state. Each question is about one move, so that the summands
//! which it leaves alone cancel.

use std::collections::BTreeMap;

use sal_ir::{FirstOrder, State, Term, Trace, VarId};
use sal_search::cube::is_control;
use sal_search::{Board, Model, Sample, Walker};
use sal_solver::{Answer, Solver};

use super::chains::Chains;
use super::hull::Hull;
use super::strides::Strides;
use super::table::Table;
use super::walks::{simulate, walk};
use crate::features::Features;

/// The other engines count fewer components.
const LEAST_COMPONENTS: usize = 6;
const MOST_QUANTITIES: usize = 40;
const MOST_CASES: usize = 12;

/// The initial states or the steps of one move, less the equations that `restater` puts in.
struct Case {
    restater: FirstOrder,
    path: Vec<Term>,
    /// Of the state that is reached.
    step: u32,
}

struct Cases<'b, 'a> {
    board: &'b Board<'a>,
    all: Vec<Case>,
    /// The one that was last at fault.
    turn: usize,
}

pub fn run(board: &Board) {
    let (model, terms) = (board.model(), board.model().terms);
    let Some(mut table) = table(board) else { return };
    let (mut walker, mut cases) = (Walker::new(model, 0, board.control), Cases::new(board));
    simulate(&mut table, &mut walker, &mut Vec::new());
    let mut invariant = loop {
        let clauses = |(premise, all): (Term, Vec<Term>)| all.into_iter().map(move |it| terms.implies(premise, it));
        let invariant = essential(board, table.implications().into_iter().flat_map(clauses).collect());
        match cases.breach(&invariant, &invariant) {
            Some(Some(Sample { rigid, state })) => {
                let run = Trace { rigid, states: vec![State::new(state)], ..Trace::default() };
                if walk(&mut table, &mut walker, run).is_empty() {
                    return;
                }
            }
            Some(None) => break invariant,
            None => return,
        }
    };
    for goal in board.unclaimed_targets() {
        if !implies(board, &invariant, goal.holds) {
            let with_goal = [&invariant[..], &[goal.holds]].concat();
            if !matches!(cases.breach(&with_goal, &[goal.holds]), Some(None)) {
                continue;
            }
            invariant = with_goal;
        }
        board.prove(goal.index, invariant.clone());
    }
}

/// `None` unless there are both like components and a shared number that may count them.
fn table<'b, 'a>(board: &'b Board<'a>) -> Option<Table<'b, 'a>> {
    let (model, terms) = (board.model(), board.model().terms);
    let (groups, shared) = like_variables(model);
    let cases_of = |var: VarId| {
        let values =
            (0..terms.domain_size(var).unwrap_or(0)).filter_map(|at| terms.value(&terms.domain_value(var, at)));
        values.map(|value| terms.eq(terms.var(var), value)).collect::<Vec<Term>>()
    };
    let one_if = |case: Term| terms.ite(case, terms.num(1), terms.num(0));
    let counts_of = |group: &Vec<VarId>| {
        let cases: Vec<Vec<Term>> = group.iter().map(|&var| cases_of(var)).collect();
        (0..cases[0].len()).map(|at| terms.sum(cases.iter().map(|own| one_if(own[at])))).collect()
    };
    let counts: Vec<Vec<Term>> = groups.iter().map(counts_of).collect();
    let (numbers, flags): (Vec<VarId>, _) = shared.into_iter().partition(|&var| terms.info(var).sort.is_numeric());
    let numbers: Vec<Term> = numbers.into_iter().map(|var| terms.var(var)).collect();
    let quantities = [numbers.clone(), counts.concat()].concat();
    (!counts.is_empty() && !numbers.is_empty() && quantities.len() <= MOST_QUANTITIES).then_some(())?;

    let cases: Vec<Vec<Term>> =
        flags.into_iter().filter(|&var| is_control(terms, var)).take(MOST_CASES).map(cases_of).collect();
    // The first count of a group follows from the others.
    let free_counts = counts.iter().flat_map(|all| all[1..].iter().copied());
    let flags = cases.iter().flat_map(|all| all[1..].iter().copied().map(one_if));
    let hull = Hull::new(numbers.into_iter().chain(flags).chain(free_counts));
    let premises: Vec<Vec<Term>> = cases.iter().flatten().map(|&case| vec![case]).collect();
    let (conditions, claims, sums) = Default::default();
    let features = Features { cases, conditions, claims, quantities: vec![quantities.clone()], sums };
    let strides = Strides::new(terms, std::iter::empty());
    let mut table = Table::new(model, Chains::new(board, &features, false), hull, strides, quantities);
    table.add_premises(premises);
    Some(table)
}

/// The control variables whose paths differ only in their subscripts, and the variables that have no such likes.
fn like_variables(model: &Model) -> (Vec<Vec<VarId>>, Vec<VarId>) {
    let (terms, mut groups) = (model.terms, BTreeMap::<_, Vec<VarId>>::new());
    for &var in model.vars.iter().chain(&model.system.rigid) {
        let info = terms.info(var);
        let shape: Vec<&str> = info.name.split(['[', ']']).step_by(2).collect();
        groups.entry((shape, info.sort, &info.low, &info.high)).or_default().push(var);
    }
    let (mut many, few): (Vec<_>, Vec<_>) = groups.into_values().partition(|all| all.len() >= LEAST_COMPONENTS);
    many.retain(|all| is_control(terms, all[0]) && terms.domain_size(all[0]) > Some(1));
    (many, few.concat())
}

fn solved(board: &Board, formulas: Vec<Term>) -> (Answer, Solver) {
    let terms = board.model().terms;
    let mut solver = Solver::quick(terms, board.control);
    terms.with_bounded_counts(formulas).into_iter().for_each(|formula| solver.assert(formula));
    (solver.check(&[]), solver)
}

fn implies(board: &Board, premises: &[Term], conclusion: Term) -> bool {
    let model = board.model();
    solved(board, [premises, &[model.state, model.terms.not(conclusion)]].concat()).0 == Answer::Unsat
}

/// Without those that the shorter ones and the equations imply.
fn essential(board: &Board, mut formulas: Vec<Term>) -> Vec<Term> {
    let terms = board.model().terms;
    formulas.sort_by_cached_key(|&it| (*terms.op(it) != sal_ir::Op::Eq, terms.post_order([it]).len(), it));
    let mut kept = Vec::new();
    for formula in formulas {
        if !implies(board, &kept, formula) {
            kept.push(formula);
        }
    }
    kept
}

impl<'b, 'a> Cases<'b, 'a> {
    fn new(board: &'b Board<'a>) -> Cases<'b, 'a> {
        let (model, terms) = (board.model(), board.model().terms);
        let case = |formulas: [Term; 3], step: u32| {
            let (restater, path) = FirstOrder::solving(terms, terms.conjuncts(terms.and(formulas)), step);
            Case { restater, path, step }
        };
        let next_state = terms.shift(model.state, 1);
        let moves = model.system.moves().into_iter().take_while(|_| !board.should_stop());
        let moves = moves.map(|it| case([model.inline(it.relation(terms)), model.state, next_state], 1));
        Cases {
            board,
            all: [case([model.init, model.state, Term::TRUE], 0)].into_iter().chain(moves).collect(),
            turn: 0,
        }
    }

    /// A state that breaks `wanted`, and that is initial or follows one that satisfies `given`.
    fn breach(&mut self, given: &[Term], wanted: &[Term]) -> Option<Option<Sample>> {
        let (model, terms) = (self.board.model(), self.board.model().terms);
        let broken = terms.not(terms.and(wanted.iter().copied()));
        let after_a_step = terms.and(given.iter().copied().chain([terms.shift(broken, 1)]));
        for _ in 0..self.all.len() {
            let Case { restater, path, step } = &mut self.all[self.turn];
            let own = restater.of(if *step == 0 { broken } else { after_a_step });
            match solved(self.board, [&path[..], &[own]].concat()) {
                (Answer::Unsat, _) => self.turn = (self.turn + 1) % self.all.len(),
                (Answer::Unknown, _) => return None,
                (Answer::Sat, mut solver) => {
                    let value = |&var: &VarId| Some((var, solver.value(restater.of(terms.var_at(var, *step)))?));
                    let state = model.vars.iter().map(value).collect::<Option<_>>()?;
                    return Some(Some(Sample { rigid: model.rigid_values(&mut solver)?, state }));
                }
            }
        }
        (!self.board.should_stop()).then_some(None)
    }
}
