//! One instance, with the samples, the solver and the lemmas that the search has there.

use std::collections::BTreeSet;
use std::time::Duration;

use rustc_hash::FxHashSet;
use sal_ir::{Control, Term, Trace};
use sal_solver::{Answer, Solver};

use super::atoms::Atoms;
use super::diagram::Diagram;
use super::pattern::Pattern;
use super::samples::Samples;
use super::separation::Separation;
use super::vocabulary::Predicate;
use crate::counterexamples::{fullness, shrink_universes};
use crate::instance::{Instance, NodeId, Run, Simulator, Values};

const RUN_LENGTH: usize = 80;

/// The most bits that the samples take, and the most samples.
const MOST_BITS: usize = 1 << 29;
const MOST_SAMPLES: usize = 120_000;

/// How many runs go on from a state that is taken to be reachable.
const RUNS_ONWARD: usize = 4;

pub(super) type LemmaId = usize;

#[derive(Clone)]
pub(super) enum Statement {
    /// An invariant that has its verdict, or is assumed.
    Cited(Term),
    /// One that the user wrote.
    Written(Term),
    Learnt(Pattern),
}

pub(super) struct Lemma {
    pub statement: Statement,
    /// Over the instance: that it holds, and that it fails in the next state.
    holds: Term,
    breaks: Term,
    /// For one that was written.
    node: Option<NodeId>,
    pub is_alive: bool,
    /// If it is inductive in the instance, the lemmas that its step needs.
    pub support: Option<Vec<LemmaId>>,
}

/// Which patterns may be learnt.
#[derive(Clone)]
pub(super) struct Language {
    pub most_cost: u32,
    /// Each domain that a blanket may range over, and those that its pattern may then have variables of.
    pub witnesses: Vec<(usize, Vec<usize>)>,
}

pub(super) struct Workshop<'a> {
    instance: &'a Instance<'a>,
    predicates: &'a [Predicate],
    control: &'a Control,
    simulator: Simulator<'a>,
    atoms: Atoms,
    samples: Samples,
    /// Those of the samples that runs have really reached, once there are others.
    reached: Option<Samples>,
    /// How many samples the lemmas have been held against.
    tested: usize,
    solver: Solver,
    step: Term,
    is_initial_next: Term,
    pub lemmas: Vec<Lemma>,
    /// Written lemmas that are false, each with a run that shows it.
    pub refuted: Vec<(Term, Option<Trace>)>,
}

impl<'a> Workshop<'a> {
    pub fn new(instance: &'a Instance<'a>, predicates: &'a [Predicate], control: &'a Control) -> Workshop<'a> {
        let (system, terms) = (&instance.system, instance.terms());
        let mut simulator = Simulator::new(system, 0, control);
        let atoms = Atoms::new(instance, predicates, &mut simulator.machine);
        let mut solver = Solver::quick(terms, control);
        (0..2).for_each(|step| solver.assert_at(system.state_formula(), step));
        Workshop {
            instance,
            predicates,
            control,
            simulator,
            samples: Samples::new(&atoms),
            atoms,
            reached: None,
            tested: 0,
            solver,
            step: system.step_formula(),
            is_initial_next: terms.shift(system.init_formula(), 1),
            lemmas: Vec::new(),
            refuted: Vec::new(),
        }
    }

    pub fn add(&mut self, statement: Statement) -> LemmaId {
        let (instance, terms) = (self.instance, self.instance.terms());
        let (fails, fails_somewhere) = match &statement {
            Statement::Cited(holds) | Statement::Written(holds) => (terms.not(instance.ground(*holds)), None),
            Statement::Learnt(pattern) => {
                (self.atoms.arises(instance, pattern, false), Some(self.atoms.arises(instance, pattern, true)))
            }
        };
        let (holds, breaks) = (terms.not(fails), terms.shift(fails_somewhere.unwrap_or(fails), 1));
        let node = matches!(statement, Statement::Written(_)).then(|| self.simulator.machine.compile(holds));
        let support = matches!(statement, Statement::Cited(_)).then(Vec::new);
        self.lemmas.push(Lemma { statement, holds, breaks, node, is_alive: true, support });
        self.lemmas.len() - 1
    }

    pub fn alive(&self) -> impl Iterator<Item = LemmaId> {
        (0..self.lemmas.len()).filter(|&id| self.lemmas[id].is_alive)
    }

    pub fn discard(&mut self, id: LemmaId) {
        self.lemmas[id].is_alive = false;
        for lemma in &mut self.lemmas {
            lemma.support.take_if(|support| support.contains(&id));
        }
    }

    /// Takes random runs for at least so many `steps` and so much `time`. Returns the share of states that was new.
    pub fn explore(&mut self, steps: usize, time: Duration) -> f64 {
        let (before, wishes, mut taken) = (self.samples.count(), fullness(self.instance), 0);
        let started = self.control.now();
        while (taken < steps || self.control.since(started) < time)
            && self.samples.count() < MOST_SAMPLES.min(MOST_BITS / self.atoms.count().max(1))
            && !self.control.should_stop()
        {
            let Some(start) = self.simulator.start(&wishes) else { break };
            taken += self.run_from(start, true);
        }
        self.test_lemmas();
        (self.samples.count() - before) as f64 / taken.max(1) as f64
    }

    /// Adds the states of one run to the samples, and returns their number.
    fn run_from(&mut self, start: Values, is_reached: bool) -> usize {
        if !is_reached && self.reached.is_none() {
            self.reached = Some(self.samples.clone());
        }
        let written: Vec<(LemmaId, NodeId)> = self.alive().filter_map(|id| Some((id, self.lemmas[id].node?))).collect();
        let (mut run, mut broken) = (Run::from(start), None);
        let mut visit = |machine: &mut crate::instance::Machine| {
            let truths = self.atoms.read(machine);
            self.samples.add(&truths);
            self.reached.iter_mut().filter(|_| is_reached).for_each(|reached| _ = reached.add(&truths));
            broken = written.iter().copied().find(|&(_, node)| machine.holds(node) == Some(false));
            broken.is_none()
        };
        self.simulator.load(run.last());
        if visit(&mut self.simulator.machine) {
            self.simulator.extend(&mut run, RUN_LENGTH, &mut visit);
        }
        let length = run.states.len();
        if let Some((id, node)) = broken {
            self.discard(id);
            if let (Statement::Written(holds), true) = (&self.lemmas[id].statement, is_reached) {
                let run = self.simulator.trim(run, node);
                self.refuted.push((*holds, self.simulator.trace(&run)));
            }
        }
        length
    }

    fn test_lemmas(&mut self) {
        let first = std::mem::replace(&mut self.tested, self.samples.count());
        for id in self.alive().collect::<Vec<LemmaId>>().into_iter().filter(|_| first < self.tested).collect::<Vec<_>>()
        {
            if matches!(&self.lemmas[id].statement, Statement::Learnt(it) if self.samples.find(&self.atoms, it, first).is_some())
            {
                self.discard(id);
            }
        }
    }

    /// Forgets the states that were only taken to be reachable.
    pub fn retract(&mut self) {
        if let Some(reached) = self.reached.take() {
            (self.tested, self.samples) = (reached.count(), reached);
        }
    }

    /// `root` and all that it rests on so far, nearest first.
    pub fn closure(&self, root: LemmaId) -> Vec<LemmaId> {
        let (mut all, mut seen) = (vec![root], BTreeSet::from([root]));
        for at in 0.. {
            let Some(&id) = all.get(at) else { break };
            all.extend(self.lemmas[id].support.iter().flatten().filter(|&&used| seen.insert(used)));
        }
        all
    }

    fn assumptions(&self, id: LemmaId, hypotheses: &[LemmaId]) -> Vec<Term> {
        let own = [self.step, self.lemmas[id].breaks, self.lemmas[id].holds];
        own.into_iter().chain(hypotheses.iter().map(|&it| self.lemmas[it].holds)).collect()
    }

    /// Those of `hypotheses` that keep the lemma true over a step.
    pub fn needs(&mut self, id: LemmaId, hypotheses: &[LemmaId]) -> Result<Vec<LemmaId>, Answer> {
        match self.solver.check(&self.assumptions(id, hypotheses)) {
            Answer::Unsat => {
                let core = self.solver.core();
                Ok(hypotheses.iter().copied().filter(|&it| it != id && core.contains(&self.lemmas[it].holds)).collect())
            }
            other => Err(other),
        }
    }

    /// Shows the lemma inductive, or learns a lemma that its step needs, or finds a state that breaks it.
    /// `None` if the work must stop.
    pub fn work_on(&mut self, id: LemmaId, needed: &[LemmaId], language: &Language) -> Option<()> {
        let mut hypotheses: Vec<LemmaId> = self.alive().collect();
        hypotheses.sort_by_key(|it| !needed.contains(it));
        match self.needs(id, &hypotheses) {
            Ok(_) if self.solver.check(&[self.is_initial_next, self.lemmas[id].breaks]) == Answer::Sat => {
                let start = self.simulator.read(&mut self.solver, 1)?;
                self.run_from(start, true);
            }
            Ok(mut support) => {
                // Each lemma that is new to the proof is one more to prove.
                for spared in support.clone().into_iter().rev().filter(|it| !needed.contains(it)) {
                    let rest: Vec<LemmaId> =
                        needed.iter().chain(&support).copied().filter(|&it| it != spared).collect();
                    if support.contains(&spared)
                        && let Ok(fewer) = self.needs(id, &rest)
                    {
                        support = fewer;
                    }
                }
                support.sort_unstable();
                support.dedup();
                self.lemmas[id].support = Some(support);
                return (!self.control.should_stop()).then_some(());
            }
            Err(Answer::Sat) => {
                let assumptions = self.assumptions(id, &hypotheses);
                shrink_universes(self.instance, &mut self.solver, assumptions)?;
                let [before, after] = [0, 1].map(|step| self.simulator.read(&mut self.solver, step));
                let (before, after) = (before?, after?);
                let causes = self.simulator.causes(&mut self.solver, [&before, &after], self.lemmas[id].breaks);
                if let Some(pattern) = self.separate(&before, causes, language) {
                    self.add(Statement::Learnt(pattern));
                    return Some(());
                }
                self.run_from(before, false);
                (0..RUNS_ONWARD).for_each(|_| _ = self.run_from(after.clone(), false));
            }
            Err(_) => return None,
        }
        self.discard(id);
        self.test_lemmas();
        (!self.control.should_stop()).then_some(())
    }

    fn separate(&mut self, state: &Values, causes: Option<FxHashSet<NodeId>>, language: &Language) -> Option<Pattern> {
        self.simulator.load(state);
        let truths = self.atoms.read(&mut self.simulator.machine);
        let matters = |atom: usize| causes.as_ref().is_none_or(|causes| self.atoms.is_about(atom, causes));
        let diagram = Diagram::new(&self.atoms, self.predicates, self.instance.universes.len(), &truths, matters)?;
        let blankets = |(domain, beside): &(usize, Vec<usize>)| {
            let allowed = beside.iter().fold(0, |allowed, &other| allowed | diagram.kinds[other]);
            (diagram.blankets(&self.atoms, self.predicates, &truths, *domain, allowed), allowed)
        };
        let blankets = language.witnesses.iter().map(blankets).collect();
        let pattern = Separation::new(&self.atoms, &self.samples, &diagram, blankets, self.control)
            .cheapest(language.most_cost)?;
        // Rounding may have misread the state, and then the solver would find it again.
        let is_known =
            |id: LemmaId| matches!(&self.lemmas[id].statement, Statement::Learnt(known) if *known == pattern);
        (!self.alive().any(is_known)).then_some(pattern)
    }

    /// Drops from the proof of `root` each lemma that the others can do without, the latest first.
    pub fn shrink(&mut self, root: LemmaId) {
        let mut candidates = self.closure(root).split_off(1);
        candidates.sort_unstable();
        for spared in candidates.into_iter().rev() {
            let mut rest = self.closure(root);
            rest.retain(|&it| it != spared);
            let users: Vec<LemmaId> = rest
                .iter()
                .copied()
                .filter(|&it| self.lemmas[it].support.iter().flatten().any(|&used| used == spared))
                .collect();
            let supports: Option<Vec<_>> = users.iter().map(|&user| self.needs(user, &rest).ok()).collect();
            for (user, support) in users.into_iter().zip(supports.into_iter().flatten()) {
                self.lemmas[user].support = Some(support);
            }
        }
    }
}
