//! Guesses the polynomial equations of low degree that random runs satisfy, and keeps those that are inductive.
//! A recursive function's value on a variable counts as one more variable.

mod vanishing;

use std::time::Duration;

use rustc_hash::FxHashSet;
use sal_ir::{Rational, State, Term, Trace};
use sal_search::cube::is_control;
use sal_search::{Board, Sample, Stepper, Walker};

use crate::features::formulas_and_facts;
use crate::structural::measures;
use vanishing::{equations, monomials};

const HIGHEST_DEGREE: usize = 3;
const MOST_MONOMIALS: usize = 130;
const SHORT_WALK: usize = 5;
const LONG_WALK: usize = 24;
const MOST_REFINEMENTS: usize = 40;
const TIME_FOR_A_QUERY: Duration = Duration::from_millis(1500);

struct Guesser<'b, 'a> {
    board: &'b Board<'a>,
    quantities: Vec<Term>,
    /// Their values in the states seen so far.
    points: FxHashSet<Vec<Rational>>,
    walker: Walker<'b, 'a>,
}

pub fn run(board: &Board) {
    let (model, terms) = (board.model(), board.model().terms);
    let (is_nonlinear, measures) =
        (formulas_and_facts(board).into_iter().any(|it| terms.is_nonlinear(it)), measures(board));
    if !is_nonlinear && measures.is_empty() {
        return;
    }
    let vars = model.system.rigid.iter().chain(&model.vars).copied();
    let numbers = vars.filter(|&var| terms.info(var).sort.is_numeric() && !is_control(terms, var));
    let quantities: Vec<Term> = numbers.map(|var| terms.var(var)).chain(measures).collect();
    let (count, walker) = (quantities.len(), Walker::new(model, 0, board.control));
    let mut guesser = Guesser { board, quantities, points: FxHashSet::default(), walker };
    for degree in if is_nonlinear { 2..=HIGHEST_DEGREE } else { 1..=1 } {
        let columns = monomials(count, degree);
        if columns > MOST_MONOMIALS || board.unclaimed_targets().is_empty() {
            return;
        }
        // Few starts would satisfy equations of their own, however long the walks.
        for number in 0..2 * columns {
            let Some(start) = guesser.walker.start() else { break };
            guesser.walk(start, if number % 8 == 0 { LONG_WALK } else { SHORT_WALK });
        }
        if let Some(inductive) = guesser.inductive_equations(degree) {
            guesser.establish(inductive);
        }
    }
}

impl<'b, 'a> Guesser<'b, 'a> {
    /// Includes the last state of `run` and some that follow it. Says whether that state was new.
    fn walk(&mut self, mut run: Trace, steps: usize) -> bool {
        let (terms, before) = (self.board.model().terms, self.points.len());
        for _ in 0..steps {
            let sample = Sample { rigid: run.rigid.clone(), state: run.states[run.states.len() - 1].values.clone() };
            let mut values = sample.values(terms);
            let point =
                self.quantities.iter().map(|&it| values.value(it).ok()?.as_num().cloned()).collect::<Option<_>>();
            if !point.is_some_and(|point| self.points.insert(point)) || self.walker.extend(&mut run).is_none() {
                break;
            }
        }
        self.points.len() > before
    }

    /// Z3's arithmetic does better when it has nothing left from earlier questions.
    fn stepper(&self) -> Stepper<'b, 'a> {
        let mut stepper = Stepper::without_facts(self.board);
        stepper.limit = TIME_FOR_A_QUERY;
        stepper
    }

    /// A state that breaks an equation is one more sample. An equation on which the solver gives up is dropped.
    fn inductive_equations(&mut self, degree: usize) -> Option<Vec<Term>> {
        let (model, terms, mut dropped) = (self.board.model(), self.board.model().terms, Vec::new());
        'refining: for _ in 0..MOST_REFINEMENTS {
            (!self.board.should_stop()).then_some(())?;
            let mut all = equations(terms, &self.quantities, &self.points, degree);
            all.retain(|equation| !dropped.contains(equation));
            for &equation in &all {
                let mut stepper = self.stepper();
                let step = [&all[..], &[stepper.stepping, terms.not(stepper.next(equation))]].concat();
                let breach = match stepper.is_possible_initially(&[terms.not(equation)]) {
                    Some(true) => Sample::read(model, &mut stepper.initial, 0),
                    Some(false) => match stepper.is_possible(&step) {
                        Some(true) => Sample::read(model, &mut stepper.solver, 1),
                        Some(false) => continue,
                        None => None,
                    },
                    None => None,
                };
                let start =
                    |it: Sample| Trace { rigid: it.rigid, states: vec![State::new(it.state)], ..Trace::default() };
                if !breach.is_some_and(|sample| self.walk(start(sample), LONG_WALK)) {
                    dropped.push(equation);
                }
                continue 'refining;
            }
            return Some(all);
        }
        None
    }

    /// With the goals that follow, since induction may be stuck in a question that it asked without them.
    fn establish(&self, equations: Vec<Term>) {
        let terms = self.board.model().terms;
        for goal in self.board.unclaimed_targets() {
            if self.stepper().is_possible(&[&equations[..], &[terms.not(goal.holds)]].concat()) == Some(false) {
                self.board.prove(goal.index, equations.clone());
            }
        }
        self.board.establish(equations, 1);
    }
}
