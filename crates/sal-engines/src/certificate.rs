//! Re-checks inductive proofs in a fresh solver, on the system as it was given, and finds what they really need.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use rustc_hash::{FxHashMap, FxHashSet};
use sal_ir::{Control, Term};
use sal_solver::{Answer, Solver};

use crate::model::Model;
use crate::unrolling::Unrolling;

/// The most time spent on dropping lemmas from one step of a proof.
const PRUNING_TIME: Duration = Duration::from_millis(250);

/// Found invariants are many, and dropping them one by one pays only for a few.
const PRUNE_UP_TO: usize = 8;

/// An invariant that an engine claims to have proved.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fact {
    pub holds: Term,
    /// The goal that it is, unless an engine found it.
    pub goal: Option<usize>,
    /// The facts of a batch are inductive together, given those of earlier batches.
    pub batch: usize,
    /// The depth of that induction, or 0 for what is known or assumed.
    pub depth: u32,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Failure {
    Rejected(&'static str),
    Undecided,
}

pub(crate) struct Checker<'a> {
    model: Model<'a>,
    /// In the quick solver, which only finds out what a proof needs.
    draft: Unrolling<'a>,
    /// In Z3, which has the last word.
    paths: Unrolling<'a>,
    /// For each fact that has been checked, the others that its proof uses.
    support: FxHashMap<usize, Vec<usize>>,
}

impl<'a> Checker<'a> {
    pub fn new(system: &'a sal_ir::System, control: &Control) -> Checker<'a> {
        let model = Model::plain(system);
        let [draft, paths] =
            [Solver::quick, Solver::new].map(|new| Unrolling::backward(&model, new(model.terms, control)));
        Checker { draft, paths, model, support: FxHashMap::default() }
    }

    /// Checks the fact at `root` and all that it rests on. `facts` may only grow between calls.
    pub fn check(&mut self, facts: &[Fact], root: usize) -> Result<(), Failure> {
        loop {
            let needed = self.reach(root, |_| true).into_iter().chain([root]);
            let open: Vec<usize> = needed.filter(|at| facts[*at].depth > 0 && !self.support.contains_key(at)).collect();
            let Some(&first) = open.first() else { return Ok(()) };
            // A goal is checked alone, since its own lemmas are reported.
            let alike = |at: &usize| facts[*at].goal.is_none() && facts[*at].batch == facts[first].batch;
            let group = if alike(&first) { open.into_iter().filter(alike).collect() } else { vec![first] };
            let support = self.check_group(facts, &group)?;
            self.support.extend(group.into_iter().map(|member| (member, support.clone())));
        }
    }

    /// The facts that the checked `root` rests on, looking behind those that are `transparent`.
    pub fn reach(&self, root: usize, transparent: impl Fn(usize) -> bool) -> BTreeSet<usize> {
        let mut reached = BTreeSet::from([root]);
        let mut pending = vec![root];
        while let Some(fact) = pending.pop() {
            let used = self.support.get(&fact).into_iter().flatten().copied();
            pending.extend(used.filter(|&used| reached.insert(used) && transparent(used)));
        }
        reached.remove(&root);
        reached
    }

    fn check_group(&mut self, facts: &[Fact], group: &[usize]) -> Result<Vec<usize>, Failure> {
        let terms = self.model.terms;
        let Fact { batch, depth, .. } = facts[group[0]];
        let claim = terms.and(group.iter().map(|&member| facts[member].holds));
        for length in 0..depth {
            let mut base = self.paths.path(length);
            base.extend([self.paths.at(self.model.init, length), terms.not(claim)]);
            expect_unsat(self.paths.solver.check(&base), "an invariant fails in its base case")?;
        }
        let usable = (0..facts.len()).filter(|at| facts[*at].batch <= batch && !group.contains(at));
        let hypothesis =
            |at: usize| (at, self.paths.throughout(facts[at].holds, u32::from(facts[at].batch == batch)..=depth));
        let mut hypotheses: Vec<(usize, Term)> = usable.map(hypothesis).collect();
        let step = [self.paths.throughout(claim, 1..=depth), terms.not(claim)];
        if !hypotheses.is_empty() {
            self.prune(facts, &step, depth, &mut hypotheses);
        }
        expect_unsat(
            narrow(&mut self.paths, &step, depth, &mut hypotheses, None, Duration::MAX),
            "an invariant is not inductive",
        )?;
        Ok(hypotheses.into_iter().map(|(at, _)| at).collect())
    }

    /// Drops the hypotheses that `step` does not need, as far as time allows.
    fn prune(&mut self, facts: &[Fact], step: &[Term], depth: u32, hypotheses: &mut Vec<(usize, Term)>) {
        let deadline = Instant::now() + PRUNING_TIME;
        if narrow(&mut self.draft, step, depth, hypotheses, None, PRUNING_TIME) != Answer::Unsat {
            return;
        }
        let few = hypotheses.len() <= PRUNE_UP_TO;
        let mut doubtful: Vec<usize> =
            hypotheses.iter().rev().map(|&(at, _)| at).filter(|&at| few || facts[at].goal.is_some()).collect();
        // What is taken on trust goes first, since it makes the result conditional, and then what the user did not write.
        doubtful.sort_by_key(|&at| (facts[at].depth > 0, facts[at].goal.is_some()));
        for without in doubtful {
            let limit = deadline.saturating_duration_since(Instant::now());
            if !limit.is_zero() && hypotheses.iter().any(|&(at, _)| at == without) {
                narrow(&mut self.draft, step, depth, hypotheses, Some(without), limit);
            }
        }
    }
}

/// If no path of `depth` steps satisfies `query` and the hypotheses but one, keeps only those that show it.
fn narrow(
    paths: &mut Unrolling,
    query: &[Term],
    depth: u32,
    hypotheses: &mut Vec<(usize, Term)>,
    without: Option<usize>,
    limit: Duration,
) -> Answer {
    let mut assumptions = [&paths.path(depth), query].concat();
    assumptions.extend(hypotheses.iter().filter(|&&(at, _)| Some(at) != without).map(|&(_, term)| term));
    let answer = paths.solver.check_within(&assumptions, limit);
    if answer == Answer::Unsat {
        let mut core: FxHashSet<Term> = paths.solver.core().into_iter().filter(|it| !query.contains(it)).collect();
        hypotheses.retain(|(at, term)| Some(*at) != without && core.remove(term));
    }
    answer
}

fn expect_unsat(answer: Answer, otherwise: &'static str) -> Result<(), Failure> {
    match answer {
        Answer::Unsat => Ok(()),
        Answer::Sat => Err(Failure::Rejected(otherwise)),
        Answer::Unknown => Err(Failure::Undecided),
    }
}
