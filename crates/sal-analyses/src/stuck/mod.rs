//! Help with a proof that ends in a counterexample to induction: what matters in it, whether its first state is
//! reachable, and which lemmas would exclude that.

mod cause;
mod guesses;
mod step;

use std::collections::BTreeSet;
use std::time::Duration;

use sal_ir::{Evidence, Goal, GoalId, Options, Problem, Role, Term, Trace, VarId, Written};
use sal_prove::Verdict;
use sal_search::{Model, Sample};
use serde::{Deserialize, Serialize};

use crate::desk::Desk;
use cause::Cause;
use guesses::Guesser;
use step::Step;

const MOST_OFFERED: usize = 3;
/// A guess that the engines refute adds a run to the samples, and makes room for another.
const ROUNDS: usize = 4;
const TRIED_IN_A_ROUND: usize = 6;
const MOST_INFERRED: usize = 150;
const MOST_CONJUNCTS: usize = 24;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Advice {
    /// The variables and constants that matter.
    pub relevant: Vec<VarId>,
    /// A run to a state in which those are as in the first state, or else whether it is proved that there is none.
    pub reach: Reach,
    /// A counterexample to the assertion itself.
    pub refutation: Option<Trace>,
    /// Each is false in the first state, and true in all the states tried.
    pub candidates: Vec<Candidate>,
    pub states_tried: usize,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub enum Reach {
    Reachable(Trace),
    Unreachable,
    #[default]
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Candidate {
    /// In SAL.
    pub conjuncts: Vec<String>,
    /// It is an invariant.
    pub proved: bool,
    /// With it in the file, the assertion is proved under its own options.
    pub finishes: bool,
}

/// A candidate in the making.
#[derive(Clone)]
struct Lemma {
    parts: Vec<Written>,
    holds: Term,
    proved: bool,
    finishes: bool,
}

/// `path` is a counterexample to the induction for the invariant `goal`. The time may end at any moment, so `tell`
/// gets the advice each time that it has grown.
pub fn advise(desk: Desk, problem: &Problem, goal: GoalId, path: &Trace, mut tell: impl FnMut(&Advice)) {
    let (system, terms) = (&problem.system, &problem.system.terms);
    let Some(holds) = problem.goals[goal].claim.invariant(terms) else { return };
    let cause = Cause::of(system, holds, path);
    let mut advice = Advice { relevant: cause.vars.iter().copied().collect(), ..Advice::default() };
    tell(&advice);

    let model = Model::new(system);
    let unhinted = |goal: &Goal| Goal { lemma_hints: Vec::new(), ..goal.clone() };
    let given = |role| problem.goals.iter().filter(move |goal| goal.role == role).map(unhinted);
    let (known, assumed): (Vec<Goal>, Vec<Goal>) = (given(Role::Known).collect(), given(Role::Assumed).collect());
    let facts = terms.and(known.iter().chain(&assumed).filter_map(|goal| goal.claim.invariant(terms)));
    let step = Step::new(&model, facts, path.states.len() as u32 - 1, desk.control);
    let mut adviser = Adviser { desk, problem, holds, known, assumed, step };
    let first = Sample { rigid: path.rigid.clone(), state: path.states[0].values.clone() };
    let mut lemmas = Vec::new();
    match adviser.ask_other_engines() {
        Err(run) => advice.refutation = Some(run),
        Ok(inferred) => {
            let mut guesser = Guesser::new(&model, &cause, first.clone(), desk.control);
            lemmas = adviser.find_lemmas(&mut guesser, &inferred);
            advice.states_tried = guesser.samples.len();
        }
    }
    advice.relevant.extend(terms.free_vars(lemmas.iter().map(|lemma| lemma.holds)));
    advice.relevant.sort_unstable();
    advice.relevant.dedup();
    let candidate = |lemma: &Lemma| Candidate {
        conjuncts: lemma.parts.iter().map(|part| part.text.clone()).collect::<BTreeSet<_>>().into_iter().collect(),
        proved: lemma.proved,
        finishes: lemma.finishes,
    };
    advice.candidates = lemmas.iter().map(candidate).collect();
    // It is false in that state, and reads only variables that are shown.
    if lemmas.iter().any(|lemma| lemma.proved) {
        advice.reach = Reach::Unreachable;
    } else {
        tell(&advice);
        advice.reach = adviser.reach(&first, &advice.relevant);
        advice.candidates.retain(|_| !matches!(advice.reach, Reach::Reachable(_)));
    }
    tell(&advice);
}

struct Adviser<'a> {
    desk: Desk<'a>,
    problem: &'a Problem,
    /// The assertion's.
    holds: Term,
    known: Vec<Goal>,
    assumed: Vec<Goal>,
    step: Step<'a>,
}

impl Adviser<'_> {
    fn invariant(&self, holds: Term, role: Role) -> Goal {
        Goal::invariant(&self.problem.system.terms, "", holds, role)
    }

    /// A verdict for each formula, which takes nothing on trust.
    fn decide(&self, formulas: &[Term], engine: &str, limit: Duration) -> Vec<Option<Verdict>> {
        let goals = formulas.iter().map(|&holds| self.invariant(holds, Role::Target)).chain(self.known.clone());
        let problem = Problem { system: self.problem.system.clone(), goals: goals.collect() };
        let options = Options { engine: engine.to_owned(), ..Options::default() };
        let outcomes = self.desk.ask_by(options, problem, limit).into_iter().take(formulas.len());
        outcomes.map(|outcome| outcome?.ok()).collect()
    }

    fn share(&self, parts: u32) -> Duration {
        self.desk.control.remaining() / parts
    }

    /// The conjuncts of an invariant that proves the assertion, or else a counterexample to it, from the engines that
    /// the user's options have kept out.
    fn ask_other_engines(&self) -> Result<Vec<Term>, Trace> {
        let terms = &self.problem.system.terms;
        let were_all_asked = self.desk.options.engine == "auto" && self.desk.options.depth.is_none();
        for engine in ["pdr", "invgen"].into_iter().filter(|_| !were_all_asked) {
            let Some(verdict) = self.decide(&[self.holds], engine, self.share(6)).remove(0) else { continue };
            verdict.conclusion().map_err(Trace::clone)?;
            if let Evidence::Invariant(inductions) = verdict.evidence() {
                let formulas = inductions.iter().filter(|it| it.depth > 0).flat_map(|it| &it.formulas);
                return Ok(formulas.flat_map(|&formula| terms.conjuncts(formula)).take(MOST_INFERRED).collect());
            }
        }
        Ok(Vec::new())
    }

    fn find_lemmas(&mut self, guesser: &mut Guesser, inferred: &[Term]) -> Vec<Lemma> {
        let (system, terms) = (&self.problem.system, &self.problem.system.terms);
        let own = terms.conjuncts(self.holds);
        let written = |formulas: &[Term]| -> Vec<Written> {
            let news = formulas.iter().filter(|formula| !own.contains(formula));
            news.filter_map(|&formula| system.write_lemma(formula)).collect()
        };
        let inferred = written(inferred);
        let lemma = |parts: Vec<Written>| Lemma {
            holds: terms.and(parts.iter().map(|it| it.meaning)),
            parts,
            proved: false,
            finishes: false,
        };
        let mut standing = Vec::new();
        for _ in (0..ROUNDS).take_while(|_| !self.desk.control.should_stop()) {
            let all = [written(&guesser.clauses()), inferred.clone()].concat();
            let mut ranked: Vec<Lemma> = all.iter().map(|it| lemma(vec![it.clone()])).collect();
            ranked.retain(|it| guesser.excludes(it.holds));
            let is_enough = |it: &Lemma| self.step.is_inductive(&[self.holds, it.holds]);
            let (mut best, others): (Vec<Lemma>, Vec<Lemma>) = ranked.into_iter().partition(is_enough);
            if best.is_empty() {
                let together = self.step.strengthening(self.holds, all).filter(|it| it.len() <= MOST_CONJUNCTS);
                best.extend(together.map(lemma).filter(|it| guesser.excludes(it.holds)));
            }
            standing = best.into_iter().chain(others).take(TRIED_IN_A_ROUND).collect::<Vec<_>>();
            let formulas: Vec<Term> = standing.iter().map(|it| it.holds).collect();
            let mut verdicts = self.decide(&formulas, "auto", self.share(3)).into_iter();
            standing.retain_mut(|it| match verdicts.next().flatten() {
                Some(verdict) => {
                    it.proved = verdict.conclusion().map_err(|run| guesser.learn(run)).is_ok();
                    it.proved
                }
                None => true,
            });
            let is_settled = standing.iter().any(|it| it.proved && self.step.is_inductive(&[self.holds, it.holds]));
            if is_settled || standing.len() == formulas.len() {
                break;
            }
        }
        // One that a later run breaks has not stood the trial.
        standing.retain(|it| it.proved || guesser.upholds(it.holds));
        standing.sort_by_key(|it| !it.proved);
        let mut offered: Vec<Lemma> = Vec::new();
        for mut it in standing {
            let is_news = offered
                .iter()
                .all(|better| !better.proved || !self.step.implies(terms.and([self.holds, better.holds]), it.holds));
            if is_news && offered.len() < MOST_OFFERED {
                it.finishes = self.finishes(&it);
                offered.push(it);
            }
        }
        offered.sort_by_key(|it| !it.finishes);
        offered
    }

    /// Runs the user's own question again, as it would be with the lemma in the file.
    fn finishes(&mut self, lemma: &Lemma) -> bool {
        if !self.step.is_preserved(self.holds, lemma.holds) {
            return false;
        }
        let goal = Goal { lemma_hints: vec![1], ..self.invariant(self.holds, Role::Target) };
        let given = self.known.iter().chain(&self.assumed).cloned();
        let goals = [goal, self.invariant(lemma.holds, Role::Helper)].into_iter().chain(given).collect();
        let Options { engine, depth, acyclic, .. } = self.desk.options.clone();
        let options = Options { engine, depth, acyclic, ..Options::default() };
        let outcomes = self.desk.ask_by(options, Problem { system: self.problem.system.clone(), goals }, self.share(3));
        matches!(&outcomes[0], Some(Ok(verdict)) if verdict.conclusion().is_ok())
    }

    fn reach(&self, state: &Sample, shown: &[VarId]) -> Reach {
        let terms = &self.problem.system.terms;
        let values = shown.iter().filter_map(|var| Some((var, state.state.get(var).or(state.rigid.get(var))?)));
        let Some(pins) = sal_search::pin(terms, values) else { return Reach::Unknown };
        // The rest of the time is for the answer to get out.
        let limit = self.share(4) * 3;
        match self.decide(&[terms.not(terms.and(pins))], "auto", limit).remove(0) {
            Some(verdict) => {
                verdict.conclusion().map_or_else(|run| Reach::Reachable(run.clone()), |_| Reach::Unreachable)
            }
            None => Reach::Unknown,
        }
    }
}
