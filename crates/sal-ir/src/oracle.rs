//! Decides claims about tiny finite systems by brute force. Tests hold the engines against it.

use std::collections::{BTreeMap, VecDeque};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::replay::pointwise;
use crate::{Assignment, Claim, Op, Replayer, System, Temporal, Term};

type Set = Vec<bool>;
/// For each subformula, whether a finite path shows that it holds, and whether it shows that it fails.
type Shown = BTreeMap<Term, [bool; 2]>;

/// The reachable states of a system, in breadth-first order.
pub struct Oracle<'a> {
    system: &'a System,
    pub states: Vec<Assignment>,
    pub successors: Vec<Vec<usize>>,
    /// The steps from an initial state to each.
    pub distance: Vec<usize>,
    /// As [`crate::Options::infinite_runs`].
    pub infinite_runs: bool,
}

impl<'a> Oracle<'a> {
    /// # Panics
    /// If the system has a rigid variable, or an infinite one that is not defined.
    pub fn new(system: &'a System) -> Oracle<'a> {
        assert!(system.rigid.is_empty(), "the oracle does not enumerate constants");
        let (terms, replayer, rigid) = (&system.terms, Replayer::new(system), Assignment::new());
        let mut all = vec![Assignment::new()];
        for &var in system.vars.iter().filter(|&&var| system.definitions.iter().all(|&(defined, _)| defined != var)) {
            let values =
                (0..terms.domain_size(var).expect("a finite variable")).map(|index| terms.domain_value(var, index));
            let extend = |value: crate::Value| {
                all.iter().map(move |state| state.clone().into_iter().chain([(var, value.clone())]).collect())
            };
            all = values.flat_map(extend).collect();
        }
        all.retain_mut(|state| replayer.complete_state(&rigid, state).is_ok());

        let is_initial = |&index: &usize| replayer.is_initial(&rigid, &all[index]).expect("a finite system");
        let mut order: Vec<usize> = (0..all.len()).filter(is_initial).collect();
        let mut distance = vec![0; order.len()];
        let mut successors: Vec<Vec<usize>> = Vec::new();
        while let Some(&from) = order.get(successors.len()) {
            let is_step = |&to: &usize| replayer.step(&rigid, &all[from], &all[to]).expect("a finite system").is_some();
            let depth = distance[successors.len()] + 1;
            let place = |to: usize| {
                order.iter().position(|&known| known == to).unwrap_or_else(|| {
                    order.push(to);
                    distance.push(depth);
                    order.len() - 1
                })
            };
            successors.push((0..all.len()).filter(is_step).map(place).collect());
        }
        let states = order.iter().map(|&index| all[index].clone()).collect();
        Oracle { system, states, successors, distance, infinite_runs: false }
    }

    pub fn holds(&self, claim: &Claim) -> bool {
        let terms = &self.system.terms;
        match (claim, claim.written_invariant(terms)) {
            (_, Some(invariant)) => self.shortest_violation(invariant).is_none(),
            (Claim::DeadlockFree, _) => self.shortest_deadlock().is_none(),
            (&Claim::Formula(formula), _) if terms.has_ltl(formula) => {
                self.shortest_finite_violation(formula).is_none() && self.holds_on_infinite_runs(formula)
            }
            (&Claim::Formula(formula), _) => {
                self.ctl(formula).iter().zip(&self.distance).all(|(&holds, &distance)| holds || distance > 0)
            }
            (Claim::Implements(specification), _) => (0..self.states.len()).all(|from| {
                self.satisfies(specification.state, &[from])
                    && (self.distance[from] > 0 || self.satisfies(specification.init, &[from]))
                    && self.successors[from].iter().all(|&to| self.satisfies(specification.step, &[from, to]))
            }),
        }
    }

    /// The steps in a shortest counterexample to `G(invariant)`.
    pub fn shortest_violation(&self, invariant: Term) -> Option<usize> {
        (0..self.states.len()).find(|&state| !self.satisfies(invariant, &[state])).map(|state| self.distance[state])
    }

    pub fn shortest_deadlock(&self) -> Option<usize> {
        self.successors.iter().position(Vec::is_empty).map(|state| self.distance[state])
    }

    /// The steps in a shortest bad prefix of an LTL formula, or run that ends in a deadlock and violates it.
    /// It walks back from each possible end, with what the rest of the path shows to be true and to be false.
    pub fn shortest_finite_violation(&self, formula: Term) -> Option<usize> {
        let terms = &self.system.terms;
        let parts = terms.post_order_until([formula], |term| !terms.is_temporal(term));
        let atoms = parts.iter().flat_map(|&part| terms.args(part)).filter(|&&arg| !terms.is_temporal(arg));
        let atoms: FxHashMap<Term, Set> = atoms.map(|&atom| (atom, self.ctl(atom))).collect();
        let shown = |state: usize, next: Option<&Shown>, stays: bool| {
            let mut now: Shown = atoms.iter().map(|(&atom, set)| (atom, [set[state], !set[state]])).collect();
            for &part in &parts {
                let args: Vec<[bool; 2]> = terms.args(part).iter().map(|arg| now[arg]).collect();
                let later = |term: Term, at_end: [bool; 2]| next.map_or(at_end, |next| next[&term]);
                let and = |one: [bool; 2], other: [bool; 2]| [one[0] && other[0], one[1] || other[1]];
                let or = |one: [bool; 2], other: [bool; 2]| [one[0] || other[0], one[1] && other[1]];
                let choose = |then: [bool; 2], otherwise: [bool; 2]| {
                    [0, 1].map(|side| (args[0][0] && then[side]) || (args[0][1] && otherwise[side]))
                };
                let value = match terms.op(part) {
                    Op::Not => [args[0][1], args[0][0]],
                    Op::And => args.iter().copied().fold([true, false], and),
                    Op::Or => args.iter().copied().fold([false, true], or),
                    Op::Eq => choose(args[1], [args[1][1], args[1][0]]),
                    Op::Ite => choose(args[1], args[2]),
                    Op::Temporal(Temporal::X) => later(terms.args(part)[0], [false, false]),
                    Op::Temporal(Temporal::G) => and(args[0], later(part, [stays, false])),
                    Op::Temporal(Temporal::F) => or(args[0], later(part, [false, stays])),
                    _ => or(args[1], and(args[0], later(part, [false, stays]))),
                };
                now.insert(part, value);
            }
            now
        };
        let states = || 0..self.states.len();
        let mut pending: VecDeque<_> = states().map(|end| (end, shown(end, None, self.halts_in(end)), 0)).collect();
        let mut seen = FxHashSet::default();
        while let Some((state, known, steps)) = pending.pop_front() {
            if self.distance[state] == 0 && known[&formula][1] {
                return Some(steps);
            } else if seen.insert((state, known.clone())) {
                let sources = states().filter(|&from| self.successors[from].contains(&state));
                pending.extend(sources.map(|from| (from, shown(from, Some(&known), false), steps + 1)));
            }
        }
        None
    }

    /// Whether a run that counts ends in this state.
    fn halts_in(&self, state: usize) -> bool {
        !self.infinite_runs && self.successors[state].is_empty()
    }

    fn satisfies(&self, term: Term, states: &[usize]) -> bool {
        let steps: Vec<&Assignment> = states.iter().map(|&state| &self.states[state]).collect();
        Replayer::new(self.system).evaluator(&Assignment::new(), &steps).holds(term).expect("a finite formula")
    }

    /// The states that satisfy a CTL formula.
    pub fn ctl(&self, formula: Term) -> Set {
        let terms = &self.system.terms;
        if !terms.is_temporal(formula) {
            return (0..self.states.len()).map(|state| self.satisfies(formula, &[state])).collect();
        }
        let args: Vec<Set> = terms.args(formula).iter().map(|&arg| self.ctl(arg)).collect();
        let Op::Temporal(operator) = *terms.op(formula) else {
            return pointwise(terms.op(formula), &args.iter().collect::<Vec<_>>()).expect("a connective");
        };
        let next = |set: &Set, state: usize| match operator {
            Temporal::AF | Temporal::AU | Temporal::EG if self.halts_in(state) => set[state],
            Temporal::AX | Temporal::AG | Temporal::AF | Temporal::AU => {
                self.successors[state].iter().all(|&to| set[to])
            }
            _ => self.successors[state].iter().any(|&to| set[to]),
        };
        let size = self.states.len();
        match operator {
            Temporal::AG | Temporal::EG => fixpoint(vec![true; size], |set, state| args[0][state] && next(set, state)),
            Temporal::AF | Temporal::EF => fixpoint(vec![false; size], |set, state| args[0][state] || next(set, state)),
            Temporal::AU | Temporal::EU => {
                fixpoint(vec![false; size], |set, state| args[1][state] || (args[0][state] && next(set, state)))
            }
            _ => (0..size).map(|state| next(&args[0], state)).collect(),
        }
    }

    /// Pairs each state with every guess of which temporal subformulas hold next, and looks for a fair path of
    /// right guesses on which the formula fails.
    fn holds_on_infinite_runs(&self, formula: Term) -> bool {
        let terms = &self.system.terms;
        let subformulas = terms.post_order_until([formula], |term| !terms.is_temporal(term));
        let guessed: Vec<Term> =
            subformulas.iter().copied().filter(|&term| matches!(terms.op(term), Op::Temporal(_))).collect();
        let width = guessed.len();
        let size = self.states.len() << width;
        let mut truth: FxHashMap<Term, Set> = FxHashMap::default();
        // For each node, the guess that its predecessors must have made.
        let mut right_guess = vec![0; size];
        let mut fairness = vec![vec![true; size]];
        for &term in &subformulas {
            for &arg in terms.args(term).iter().filter(|&&arg| !terms.is_temporal(arg)) {
                let states = self.ctl(arg);
                truth.insert(arg, (0..size).map(|node| states[node >> width]).collect());
            }
            let args: Vec<&Set> = terms.args(term).iter().map(|arg| &truth[arg]).collect();
            let holds = match (terms.op(term), guessed.iter().position(|&other| other == term)) {
                (&Op::Temporal(operator), Some(bit)) => {
                    let at = |node: usize| match (operator, node >> bit & 1 == 1) {
                        (Temporal::G, later) => args[0][node] && later,
                        (Temporal::F, later) => args[0][node] || later,
                        (Temporal::U, later) => args[1][node] || (args[0][node] && later),
                        (_, later) => later,
                    };
                    let holds: Set = (0..size).map(at).collect();
                    let promised = if operator == Temporal::X { args[0] } else { &holds };
                    right_guess.iter_mut().zip(promised).for_each(|(guess, &is)| *guess |= usize::from(is) << bit);
                    let settled = |node: usize| match operator {
                        Temporal::X => true,
                        Temporal::G => holds[node] || !args[0][node],
                        _ => !holds[node] || args[args.len() - 1][node],
                    };
                    fairness.push((0..size).map(settled).collect());
                    holds
                }
                (op, _) => pointwise(op, &args).expect("a connective"),
            };
            truth.insert(term, holds);
        }
        let mut edges = vec![Vec::new(); size];
        for (from, successors) in self.successors.iter().enumerate() {
            for to in successors.iter().flat_map(|state| state << width..(state + 1) << width) {
                edges[from << width | right_guess[to]].push(to);
            }
        }
        let fair = fair_nodes(&edges, &fairness);
        !(0..size).any(|node| fair[node] && self.distance[node >> width] == 0 && !truth[&formula][node])
    }
}

/// The nodes with a path that meets each set of `fairness` infinitely often.
fn fair_nodes(edges: &[Vec<usize>], fairness: &[Set]) -> Set {
    let mut fair = vec![true; edges.len()];
    loop {
        let before = fair.clone();
        for goal in fairness {
            fair = fixpoint(vec![false; edges.len()], |reaches, node| {
                fair[node] && edges[node].iter().any(|&to| reaches[to] || (fair[to] && goal[to]))
            });
        }
        if fair == before {
            return fair;
        }
    }
}

fn fixpoint(mut set: Set, member: impl Fn(&Set, usize) -> bool) -> Set {
    loop {
        let next: Set = (0..set.len()).map(|index| member(&set, index)).collect();
        if next == set {
            return set;
        }
        set = next;
    }
}
