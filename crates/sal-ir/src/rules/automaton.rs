//! Bad prefixes of an LTL formula, from an automaton whose states are what remains to be shown of its negation.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use crate::normal_form::{Formula, Formulas, Node};
use crate::{Monitor, System, Term, Terms, Var, VarKind};

const MOST_MOVES: usize = 64;
const MOST_STATES: usize = 20_000;
/// With more states than this, a counter is tried first.
const FEW_STATES: usize = 16;
const MOST_FLAGS: usize = 256;

/// What must hold from the next state on. With nothing left, the bad prefix is complete.
type Duties = BTreeSet<Formula>;
type Moves = Vec<(Term, Duties)>;

struct Automaton {
    /// The first states are the initial ones. Each has whether it is an `F`, which may begin anew at any step.
    starts: Vec<bool>,
    /// For each state, the conditions under which it leads to another, or accepts.
    moves: Vec<Vec<(Term, Option<usize>)>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Target {
    Accept,
    Onward,
    State(usize),
}

/// The watched system, and what holds where a bad prefix ends. `None` if the automaton is too large.
pub(super) fn monitor(system: &System, formulas: &Formulas, negation: Formula) -> Option<(System, Term)> {
    let automaton = Automaton::new(&system.terms, formulas, negation)?;
    let counted = (automaton.moves.len() > FEW_STATES).then(|| automaton.with_counter(system)).flatten();
    counted.or_else(|| (automaton.moves.len() <= MOST_FLAGS).then(|| automaton.with_flags(system)))
}

fn either(terms: &Terms, all: impl IntoIterator<Item = (Term, Duties)>) -> Option<Moves> {
    let mut merged: BTreeMap<Duties, Vec<Term>> = BTreeMap::new();
    all.into_iter()
        .filter(|it| it.0 != Term::FALSE)
        .for_each(|(when, rest)| merged.entry(rest).or_default().push(when));
    (merged.len() <= MOST_MOVES).then(|| merged.into_iter().map(|(rest, when)| (terms.or(when), rest)).collect())
}

fn both(terms: &Terms, ours: &Moves, theirs: &Moves) -> Option<Moves> {
    let pairs = ours.iter().flat_map(|one| theirs.iter().map(move |other| (one, other)));
    either(terms, pairs.map(|(one, other)| (terms.and([one.0, other.0]), &one.1 | &other.1)))
}

impl Automaton {
    fn new(terms: &Terms, formulas: &Formulas, negation: Formula) -> Option<Automaton> {
        let mut known: FxHashMap<Formula, Moves> = FxHashMap::default();
        let all_of = |known: &FxHashMap<Formula, Moves>, parts: &mut dyn Iterator<Item = &Formula>| {
            let mut moves = vec![(Term::TRUE, Duties::new())];
            for part in parts {
                moves = both(terms, &moves, &known[part])?;
            }
            Some(moves)
        };
        for (part, node) in formulas.parts(negation) {
            let later = |duty: Formula| vec![(Term::TRUE, Duties::from([duty]))];
            let moves = match node {
                Node::Atom(atom) => either(terms, [(*atom, Duties::new())])?,
                Node::And(operands) => all_of(&known, &mut operands.iter())?,
                Node::Or(operands) => either(terms, operands.iter().flat_map(|it| known[it].clone()))?,
                Node::Next(_, operand) => later(*operand),
                Node::Until(_, hold, goal) => {
                    either(terms, [known[goal].clone(), both(terms, &known[hold], &later(part))?].concat())?
                }
                // `G` holds of no finite run.
                Node::Release(_, end, _) if known[end].is_empty() => Vec::new(),
                Node::Release(_, end, hold) => both(terms, &known[hold], &[known[end].clone(), later(part)].concat())?,
            };
            known.insert(part, moves);
        }
        let roots = if let Node::Or(cases) = formulas.node(negation) { cases.clone() } else { vec![negation] };
        let mut states: Vec<Duties> = roots.iter().map(|&root| Duties::from([root])).collect();
        let mut numbers: FxHashMap<Duties, usize> = states.iter().cloned().zip(0..).collect();
        let (mut moves, mut pending) = (vec![Vec::new(); roots.len()], Vec::from_iter((0..roots.len()).rev()));
        // Depth first, so that the states of a deadline get consecutive numbers.
        while let Some(state) = pending.pop() {
            for (when, rest) in all_of(&known, &mut states[state].iter())? {
                let target = (!rest.is_empty()).then(|| {
                    *numbers.entry(rest).or_insert_with_key(|rest| {
                        pending.push(states.len());
                        states.push(rest.clone());
                        moves.push(Vec::new());
                        states.len() - 1
                    })
                });
                moves[state].push((when, target));
            }
            (states.len() <= MOST_STATES).then_some(())?;
        }
        Some(Automaton { starts: roots.iter().map(|&root| formulas.eventually(root).is_some()).collect(), moves })
    }

    /// A flag for each state follows all runs of the automaton at once. It guesses nothing, which suits induction.
    fn with_flags(&self, system: &System) -> (System, Term) {
        let (terms, mut monitor) = (&system.terms, Monitor::new(system));
        let flag = |state| if self.starts.get(state) == Some(&true) { Term::TRUE } else { terms.var(monitor.flag()) };
        let active: Vec<Term> = (0..self.moves.len()).map(flag).collect();
        let (mut entries, mut accepts) = (vec![Vec::new(); active.len()], Vec::new());
        for (moves, &is_here) in self.moves.iter().zip(&active) {
            for &(when, target) in moves {
                target.map_or(&mut accepts, |target| &mut entries[target]).push(terms.and([is_here, when]));
            }
        }
        for (state, (&is_here, entries)) in active.iter().zip(entries).enumerate().filter(|it| *it.1.0 != Term::TRUE) {
            monitor.initially(terms.eq(is_here, terms.bool(state < self.starts.len())));
            monitor.at_each_step(terms.eq(terms.shift(is_here, 1), terms.or(entries)));
        }
        (monitor.finish(), terms.or(accepts))
    }

    /// One number follows one run of the automaton, and counts the steps of a deadline. `None` unless most states
    /// behave like the one before.
    fn with_counter(&self, system: &System) -> Option<(System, Term)> {
        let terms = &system.terms;
        // Each with the first and the last of the states that have it.
        let mut spans: Vec<(Term, Target, usize, usize)> = Vec::new();
        for (state, moves) in self.moves.iter().enumerate() {
            for &(when, target) in moves {
                let target = match target {
                    None => Target::Accept,
                    Some(next) if next == state + 1 => Target::Onward,
                    Some(other) => Target::State(other),
                };
                match spans.iter_mut().rfind(|it| (it.0, it.1, it.3 + 1) == (when, target, state)) {
                    Some(span) => span.3 = state,
                    None => spans.push((when, target, state, state)),
                }
            }
            (spans.len() <= MOST_FLAGS.min(self.moves.len() / 2)).then_some(())?;
        }
        let mut monitor = Monitor::new(system);
        let counter = monitor.variable(Var::range("monitor", 0, self.moves.len() - 1, VarKind::State));
        let (now, next, number) = (terms.var(counter), terms.next(counter), |it: usize| terms.num(it));
        let (mut accepts, mut possible, mut steps) = (Vec::new(), Vec::new(), Vec::new());
        for (when, target, first, last) in spans {
            let is_here = match first == last {
                true => terms.eq(now, number(first)),
                false => terms.and([terms.le(number(first), now), terms.le(now, number(last))]),
            };
            let applies = terms.and([is_here, when]);
            let value = match target {
                Target::Accept => {
                    accepts.push(applies);
                    continue;
                }
                Target::Onward => terms.add(now, number(1)),
                Target::State(state) => number(state),
            };
            possible.push(applies);
            steps.push(terms.and([applies, terms.eq(next, value)]));
        }
        // A wrong guess need not end the run, so random runs go deep.
        let anew = self.starts.iter().position(|&is_anywhere| is_anywhere);
        steps.extend(anew.map(|start| terms.and([terms.not(terms.or(possible)), terms.eq(next, number(start))])));
        monitor.initially(terms.or((0..self.starts.len()).map(|start| terms.eq(now, number(start)))));
        monitor.at_each_step(terms.or(steps));
        Some((monitor.finish(), terms.or(accepts)))
    }
}
