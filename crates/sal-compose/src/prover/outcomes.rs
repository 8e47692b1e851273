//! Turns the prover's facts and failures into evidence and doubts, each with the obligations behind it.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use sal_ir::{Evidence, Obligation, Piece, Reason, Rule, Witness, WitnessKind};
use sal_search::Find;

use super::{Attempt, Failure, Prover, Source};

impl Prover<'_, '_> {
    fn is_proved(&self, goal: usize) -> bool {
        self.conjuncts[&goal].iter().all(|conjunct| self.fact_of.contains_key(conjunct))
    }

    pub(super) fn conclude_proved(&mut self) {
        for goal in self.open.clone().into_iter().filter(|&goal| self.is_proved(goal)).collect::<Vec<_>>() {
            self.open.remove(&goal);
            let (given, attempts) = self.behind(goal);
            self.board.offer(Find::Obligations { goal, obligations: self.obligations(attempts.iter().copied()) });
            self.board.offer(Find::Evidence { goal, evidence: self.evidence(given, &attempts) });
        }
    }

    /// The given goals and the attempts on which the proved conjuncts of `goal` rest.
    fn behind(&self, goal: usize) -> (BTreeSet<usize>, BTreeSet<usize>) {
        let (mut given, mut attempts) = (BTreeSet::new(), BTreeSet::new());
        let facts = self.conjuncts[&goal].iter().filter_map(|it| self.fact_of.get(it));
        let mut pending: Vec<Source> = facts.map(|&fact| self.facts[fact].source).collect();
        while let Some(source) = pending.pop() {
            match source {
                Source::Given(goal) => _ = given.insert(goal),
                Source::Attempt(at) if attempts.insert(at) => {
                    let Attempt { cut, position, .. } = self.attempts[at];
                    let siblings =
                        self.cuts[cut].answers.siblings[position].iter().map(|sibling| at - position + sibling);
                    pending.extend(siblings.filter(|&it| self.attempts[it].obligation.proved).map(Source::Attempt));
                    pending.extend(self.cuts[cut].support.iter().map(|&fact| self.facts[fact].source));
                }
                Source::Attempt(_) => {}
            }
        }
        (given, attempts)
    }

    fn evidence(&self, given: BTreeSet<usize>, attempts: &BTreeSet<usize>) -> Evidence {
        let (mut pieces, mut proofs) = (BTreeMap::new(), Vec::new());
        for &Attempt { cut, position, .. } in attempts.iter().map(|&at| &self.attempts[at]) {
            let whole = &self.cuts[cut];
            let piece = pieces.entry(cut).or_insert_with(|| Piece { claims: Vec::new(), ..whole.piece.clone() });
            piece.claims.push(whole.piece.claims[position].clone());
            proofs.extend(whole.answers.evidence[position].clone());
        }
        let given = given.into_iter().filter_map(|goal| self.board.invariant(goal)).collect();
        Evidence::By(Rule::Cut { given, pieces: pieces.into_values().collect() }, proofs)
    }

    /// One obligation for each proof, with the other components that it served.
    fn obligations(&self, attempts: impl Iterator<Item = usize>) -> Vec<Obligation> {
        let mut obligations: Vec<Obligation> = Vec::new();
        let mut place: FxHashMap<(usize, usize), usize> = FxHashMap::default();
        for Attempt { cut, position, obligation, .. } in attempts.map(|at| &self.attempts[at]) {
            let key = (self.cuts[*cut].answers.number, *position);
            match place.get(&key) {
                Some(&first) => obligations[first].also_covers.push(obligation.component.clone()),
                None => {
                    place.insert(key, obligations.len());
                    obligations.push(obligation.clone());
                }
            }
        }
        obligations
    }

    /// Says how far each open target has got, since the time may be up before there is more to say.
    pub(super) fn voice_doubts(&self) {
        for goal in self.open_targets() {
            let (failure, mut attempts) = (self.failures.get(&goal), self.behind(goal).1);
            attempts.extend(failure.map(|failure| failure.attempt));
            self.board.offer(Find::Obligations { goal, obligations: self.obligations(attempts.into_iter()) });
            failure.into_iter().for_each(|failure| self.explain(goal, failure));
        }
    }

    fn explain(&self, goal: usize, failure: &Failure) {
        let part = &self.attempts[failure.attempt].obligation.component;
        let (reason, mut detail) = if failure.is_certain {
            let why = format!("it fails on {part} alone, by a trace that could not be extended to the whole system");
            (Reason::LocalCounterexample, why)
        } else {
            (Reason::Timeout, format!("no proof was found on {part}"))
        };
        let is_most = 2 * self.wiring.components[failure.home].bases.len() > self.wiring.bases.len();
        if let Some(knot) = self.wiring.knot(failure.home).filter(|_| is_most) {
            detail += &format!("; that part cannot be split because {knot}");
        }
        let witness = failure.trace.clone().map(|trace| Witness { kind: WitnessKind::Local, trace });
        self.board.offer(Find::Witness { goal, witness });
        self.board.offer(Find::Doubt { goal, reason, detail });
    }
}
