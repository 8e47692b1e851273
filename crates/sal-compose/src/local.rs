//! Decides claims on a part with the ordinary engines, once for all parts that are the same up to renaming.

use std::rc::Rc;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use sal_ir::{Assignment, Control, Engine, Event, Fired, Goal, Options, Problem, Proof, Reason, Role, State, System};
use sal_ir::{Term, Terms, Trace, VarId, Verdict};
use sal_solver::Solver;

use crate::bounds::{self, Interval};
use crate::canonical::{Canonical, Key};
use crate::inductive;
use crate::part::Part;

pub(crate) struct Answers {
    /// One for each claim, about the canonical copy.
    pub verdicts: Vec<Verdict>,
    pub seconds: f64,
    /// Counts the distinct problems solved, so equal numbers mean one proof.
    pub number: usize,
    variables: Vec<VarId>,
    budget: Duration,
}

pub(crate) struct LocalSolver<'a> {
    options: &'a Options,
    control: &'a Control,
    /// Over the terms of the whole system.
    solver: Solver,
    answers: FxHashMap<Key, Rc<Answers>>,
    bounds: FxHashMap<(Key, Vec<usize>), Vec<Option<Interval>>>,
    solved: usize,
}

impl<'a> LocalSolver<'a> {
    pub fn new(terms: &Terms, options: &'a Options, control: &'a Control) -> LocalSolver<'a> {
        let solver = Solver::new(terms, control);
        LocalSolver { options, control, solver, answers: FxHashMap::default(), bounds: FxHashMap::default(), solved: 0 }
    }

    pub fn decide(&mut self, part: &System, claims: &[Term], budget: Duration) -> Rc<Answers> {
        let Canonical { system, claims: copies, key } = Canonical::new(part, claims);
        let is_final = |known: &&Rc<Answers>| known.budget >= budget || known.verdicts.iter().all(Verdict::is_decided);
        if let Some(known) = self.answers.get(&key).filter(is_final) {
            return known.clone();
        }
        let started = Instant::now();
        let variables = system.vars.iter().chain(&system.rigid).copied().collect();
        let proofs = inductive::prove(&mut self.solver, part, claims, budget / 2);
        let role = |proof: &Option<Proof>| if proof.is_some() { Role::Known } else { Role::Target };
        let copies: Vec<(Term, Role)> = copies.into_iter().zip(proofs.iter().map(role)).collect();
        let others = decide_invariants(system, &copies, budget, self.options, self.control);
        let verdicts =
            proofs.into_iter().zip(others).map(|(proof, other)| proof.map_or(other, Verdict::Proved)).collect();
        self.solved += 1;
        let seconds = started.elapsed().as_secs_f64();
        let answers = Rc::new(Answers { verdicts, seconds, number: self.solved, variables, budget });
        self.answers.insert(key, answers.clone());
        answers
    }

    /// Bounds on the part's own numbers, one term for each variable. They are a guess until they are proved.
    pub fn guess_bounds(&mut self, part: &Part, budget: Duration) -> Vec<Term> {
        let (terms, vars) = (&part.system.terms, &part.system.vars);
        let is_wanted = |&at: &usize| part.own.contains(&vars[at]) && terms.info(vars[at]).sort.is_numeric();
        let wanted: Vec<usize> = (0..vars.len()).filter(is_wanted).collect();
        let Canonical { system, key, .. } = Canonical::new(&part.system, &[]);
        let key = (key, wanted.clone());
        if !self.bounds.contains_key(&key) {
            let copies: Vec<VarId> = wanted.iter().map(|&at| system.vars[at]).collect();
            let Some(found) = bounds::infer(&system, &copies, &self.control.child(budget, drop)) else {
                return Vec::new();
            };
            self.bounds.insert(key.clone(), found);
        }
        let found = wanted.iter().zip(&self.bounds[&key]);
        let bounds = found.filter_map(|(&at, interval)| Some(interval.as_ref()?.contains(terms, terms.var(vars[at]))));
        bounds.filter(|&term| term != Term::TRUE).collect()
    }
}

/// The portfolio's verdict on `G(claim)` for each claim that is a target. Any that is proved may help the others.
pub(crate) fn decide_invariants(
    system: System,
    claims: &[(Term, Role)],
    budget: Duration,
    options: &Options,
    control: &Control,
) -> Vec<Verdict> {
    let terms: &Terms = &system.terms;
    let goals = claims.iter().map(|&(claim, role)| Goal::invariant(terms, "", claim, role)).collect();
    let problem = Problem { system, goals };
    let options = Options {
        engine: Engine::Auto,
        depth: None,
        timeout: budget,
        use_lemmas: true,
        por: None,
        hollow_checks: false,
        statistics: false,
        ..options.clone()
    };
    let mut verdicts = vec![Verdict::unknown(Reason::Timeout, ""); claims.len()];
    if claims.iter().all(|&(_, role)| role != Role::Target) {
        return verdicts;
    }
    for event in control.collect(budget, |control| sal_engines::run(&problem, &options, control)) {
        match event {
            Event::Verdict { goal, outcome } => verdicts[goal] = outcome.verdict,
            Event::InternalError { message, .. } => {
                control.emit(Event::InternalError { goal: None, message });
                return vec![Verdict::unknown(Reason::Crash, ""); claims.len()];
            }
            _ => {}
        }
    }
    verdicts
}

impl Answers {
    /// A trace of the canonical copy, over the variables and commands of the whole system.
    pub fn translate(&self, trace: &Trace, part: &Part) -> Trace {
        let originals = part.system.vars.iter().chain(&part.system.rigid).copied();
        let original: FxHashMap<VarId, VarId> = self.variables.iter().copied().zip(originals).collect();
        let values = |copy: &Assignment| -> Assignment {
            copy.iter().filter_map(|(var, value)| Some((*original.get(var)?, value.clone()))).collect()
        };
        let state = |copy: &State| {
            let fired = copy.fired.iter().filter_map(|fired| Some(Fired { base: part.bases[fired.base]?, ..*fired }));
            State { fired: fired.collect(), ..State::new(values(&copy.values)) }
        };
        Trace { rigid: values(&trace.rigid), states: trace.states.iter().map(state).collect(), ..Trace::default() }
    }
}
