//! Decides claims on a part with the ordinary engines, once for all parts that are the same up to renaming.

use std::rc::Rc;
use std::time::Duration;

use rustc_hash::FxHashMap;
use sal_ir::rules::cut::{Canonical, Part};
use sal_ir::{Assignment, Evidence, Fired, Goal, Options, Problem, Role, State, System, Term, Trace, VarId};
use sal_search::{Board, Find, Question};

use crate::bounds::{self, Interval};

pub(crate) struct Answers {
    /// One for each claim, about the canonical copy.
    pub evidence: Vec<Option<Evidence>>,
    /// For each claim that is proved, the others that its proof uses.
    pub siblings: Vec<Vec<usize>>,
    pub seconds: f64,
    /// Counts the distinct problems solved, so equal numbers mean one proof.
    pub number: usize,
    budget: Duration,
    ran_out: bool,
}

/// The formulas of a canonical copy, and its claims.
type Key = Vec<Term>;

fn key(copy: &Canonical) -> Key {
    let system = &copy.system;
    let vars = system.vars.iter().map(|&var| system.terms.var(var));
    let formulas = [system.state_formula(), system.init_formula(), system.step_formula()];
    // The formulas leave out the equations of flows.
    let flows = system.commands().filter_map(|command| Some((command, command.flow.as_ref()?)));
    let flows =
        flows.flat_map(|(command, flow)| command.terms().chain(flow.rates.iter().map(|it| system.terms.var(it.0))));
    vars.chain(formulas).chain(flows).chain(copy.claims.iter().copied()).collect()
}

pub(crate) struct LocalSolver<'b, 'a> {
    board: &'b Board<'a>,
    answers: FxHashMap<Key, Rc<Answers>>,
    bounds: FxHashMap<(Key, Vec<usize>), Vec<Option<Interval>>>,
    solved: usize,
    /// The engine that settled the hardest part so far, and the time that it took. It lasts until it fails.
    favourite: Option<(String, Duration)>,
    /// In this round an answer, or a search for a trace of the whole system, has lacked time.
    pub ran_out: bool,
}

impl<'b, 'a> LocalSolver<'b, 'a> {
    pub fn new(board: &'b Board<'a>) -> LocalSolver<'b, 'a> {
        let (answers, bounds) = Default::default();
        LocalSolver { board, answers, bounds, solved: 0, favourite: None, ran_out: false }
    }

    pub fn decide(&mut self, copy: &Canonical, budget: Duration) -> Rc<Answers> {
        let key = key(copy);
        let is_final = |known: &&Rc<Answers>| known.budget >= budget || known.evidence.iter().all(Option::is_some);
        if let Some(known) = self.answers.get(&key).filter(is_final) {
            self.ran_out |= known.ran_out;
            return known.clone();
        }
        let started = self.board.control.now();
        let (evidence, ran_out) =
            self.by_favourite(copy, budget).map_or_else(|| self.by_all(copy, budget), |it| (it, false));
        self.ran_out |= ran_out;
        let siblings = |(own, evidence): (usize, &Option<Evidence>)| {
            let Some(Evidence::Invariant(inductions)) = evidence else { return Vec::new() };
            let is_used = |&other: &usize| inductions.iter().any(|it| it.formulas.contains(&copy.claims[other]));
            (0..copy.claims.len()).filter(|&other| other != own).filter(is_used).collect()
        };
        let siblings = evidence.iter().enumerate().map(siblings).collect();
        self.solved += 1;
        let seconds = self.board.control.since(started).as_secs_f64();
        let answers = Rc::new(Answers { evidence, siblings, seconds, number: self.solved, budget, ran_out });
        self.answers.insert(key, answers.clone());
        answers
    }

    /// Parts that differ only in their constants yield to the same engine, which is far quicker without its rivals.
    fn by_favourite(&mut self, copy: &Canonical, budget: Duration) -> Option<Vec<Option<Evidence>>> {
        let (engine, took) = self.favourite.take()?;
        let (found, _) = ask(self.board, &engine, copy.system.clone(), &copy.claims, (2 * took).min(budget / 2));
        found.iter().all(Option::is_some).then_some(())?;
        self.favourite = Some((engine, took));
        Some(found)
    }

    /// Also whether the time was up before all was decided.
    fn by_all(&mut self, copy: &Canonical, budget: Duration) -> (Vec<Option<Evidence>>, bool) {
        let started = self.board.control.now();
        let (found, last_engine) = ask(self.board, "auto", copy.system.clone(), &copy.claims, budget);
        let (took, is_whole) = (self.board.control.since(started), found.iter().all(Option::is_some));
        if is_whole && self.favourite.as_ref().is_none_or(|(_, most)| took > *most) {
            self.favourite = Some((last_engine, took));
        }
        (found, !is_whole && took >= budget)
    }

    /// Bounds on the part's own numbers, one term for each variable. They are a guess until they are proved.
    pub fn guess_bounds(&mut self, part: &Part, budget: Duration) -> Vec<Term> {
        let (terms, vars) = (&part.system.terms, &part.system.vars);
        let is_wanted = |&at: &usize| part.own.contains(&vars[at]) && terms.info(vars[at]).sort.is_numeric();
        let wanted: Vec<usize> = (0..vars.len()).filter(is_wanted).collect();
        let copy = Canonical::new(&part.system, &[]);
        let key = (key(&copy), wanted.clone());
        if !self.bounds.contains_key(&key) {
            let copies: Vec<VarId> = wanted.iter().map(|&at| copy.system.vars[at]).collect();
            let control = self.board.control.child(budget);
            let Some(found) = bounds::infer(&copy.system, &copies, &control) else {
                self.ran_out |= control.stop_reason().is_some();
                return Vec::new();
            };
            self.bounds.insert(key.clone(), found);
        }
        let found = wanted.iter().zip(&self.bounds[&key]);
        let bounds = found.filter_map(|(&at, interval)| Some(interval.as_ref()?.contains(terms, terms.var(vars[at]))));
        bounds.filter(|&term| term != Term::TRUE).collect()
    }
}

/// What the engines find of `G(claim)` for each claim. Any that is proved may help the others.
pub(crate) fn decide_invariants(
    board: &Board,
    system: System,
    claims: &[Term],
    budget: Duration,
) -> Vec<Option<Evidence>> {
    ask(board, "auto", system, claims, budget).0
}

/// The evidence for each claim, and the engine that gave the last.
fn ask(
    board: &Board,
    engine: &str,
    system: System,
    claims: &[Term],
    budget: Duration,
) -> (Vec<Option<Evidence>>, String) {
    let goals = claims.iter().map(|&claim| Goal::invariant(&system.terms, "", claim, Role::Target)).collect();
    let problem = Problem { system, goals };
    let (engine, timeout) = (engine.to_owned(), budget);
    let options = Options {
        engine,
        timeout,
        depth: None,
        use_lemmas: true,
        por: Some(false),
        statistics: false,
        ..board.options.clone()
    };
    let control = board.control.child(budget);
    let question = Question { problem: &problem, options: &options, control: &control, needs_certificate: true };
    let (mut found, mut last_engine) = (vec![None; claims.len()], String::new());
    board.listen(question, &mut |engine, find| {
        if let Find::Evidence { goal, evidence } = find {
            (found[goal], last_engine) = (Some(evidence), engine.to_owned());
        }
    });
    (found, last_engine)
}

/// A run of the canonical copy, over the variables and commands of the whole system.
pub(crate) fn translate(run: &Trace, copy: &Canonical, part: &Part) -> Trace {
    let values = |values: &Assignment| -> Assignment {
        let original = |(var, value): (&VarId, &sal_ir::Value)| Some((*copy.originals.get(var)?, value.clone()));
        values
            .iter()
            .filter_map(original)
            .filter(|(var, _)| part.scope.contains(var) || part.system.rigid.contains(var))
            .collect()
    };
    let state = |copy: &State| {
        let fired =
            copy.fired.iter().filter_map(|fired| Some(Fired { base: (*part.bases.get(fired.base)?)?, ..*fired }));
        State { fired: fired.collect(), ..State::new(values(&copy.values)) }
    };
    Trace { rigid: values(&run.rigid), states: run.states.iter().map(state).collect(), ..Trace::default() }
}
