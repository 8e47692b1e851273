//! Picks from the facts of a search those that the proof of one needs.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use rustc_hash::{FxHashMap, FxHashSet};
use sal_ir::{Control, Evidence, GoalId, Induction, System, Term};
use sal_solver::{Answer, Solver};

use crate::model::Model;
use crate::unrolling::Unrolling;

/// The work for finding what one induction step needs, in polls of the control.
const EFFORT: u32 = 20_000;

/// Z3 polls only between long slices, so its share of the effort ends by the clock.
const MOST_TIME: Duration = Duration::from_millis(400);

/// How many times that effort a step gets without hypotheses, if it was too hard with them.
const ALONE: u32 = 3;

/// Found invariants are many, and dropping them one by one pays only for a few.
const PRUNE_UP_TO: usize = 8;

/// An invariant that an engine claims to have proved, or that may be cited.
#[derive(Clone, Copy, Debug)]
pub struct Fact {
    pub holds: Term,
    /// The goal that it is, unless an engine found it.
    pub goal: Option<GoalId>,
    /// The facts of a batch are inductive together, given those of earlier batches.
    pub batch: usize,
    /// The depth of that induction, or 0 for what is cited.
    pub depth: u32,
    pub acyclic: bool,
    pub is_assumed: bool,
}

/// The facts that it is given may only grow from call to call.
pub struct Pruner<'a> {
    system: &'a System,
    control: Control,
    paths: Option<Unrolling<'a>>,
    /// Facts whose step is taken as one, and the other facts that it needs.
    groups: Vec<(Vec<usize>, Vec<usize>)>,
    group_of: FxHashMap<usize, usize>,
}

impl<'a> Pruner<'a> {
    pub fn new(system: &'a System, control: &Control) -> Pruner<'a> {
        Pruner { system, control: control.clone(), paths: None, groups: Vec::new(), group_of: FxHashMap::default() }
    }

    /// The proof of the fact at `root`, with all that it rests on.
    pub fn evidence(&mut self, facts: &[Fact], root: usize) -> Evidence {
        let (mut needed, mut seen, mut new) = (BTreeSet::new(), FxHashSet::from_iter([root]), BTreeSet::new());
        let mut pending = vec![root];
        loop {
            while let Some(fact) = pending.pop() {
                match self.group_of.get(&fact) {
                    Some(&group) if needed.insert(group) => {
                        pending.extend(self.groups[group].1.iter().filter(|&&used| seen.insert(used)));
                    }
                    Some(_) => {}
                    None => _ = new.insert(fact),
                }
            }
            let Some(&first) = new.last() else { break };
            // A goal stands alone, since its own lemmas are reported.
            let is_alike = |at: &usize| facts[*at].goal.is_none() && facts[*at].batch == facts[first].batch;
            let members: Vec<usize> =
                if is_alike(&first) { new.iter().copied().filter(is_alike).collect() } else { vec![first] };
            for &member in &members {
                new.remove(&member);
                self.group_of.insert(member, self.groups.len());
            }
            let support = self.support(facts, &members);
            self.groups.push((members, support));
            pending.push(first);
        }
        Evidence::Invariant(self.inductions(facts, needed))
    }

    fn inductions(&self, facts: &[Fact], groups: BTreeSet<usize>) -> Vec<Induction> {
        // Batches are runs of the facts, so this order puts each batch after those that it may use in full.
        let ordered: BTreeMap<usize, usize> =
            groups.into_iter().map(|group| (self.groups[group].0[0], group)).collect();
        let place: FxHashMap<usize, usize> =
            ordered.values().enumerate().map(|(place, &group)| (group, place)).collect();
        let induction = |&group: &usize| {
            let (members, support) = &self.groups[group];
            let uses: BTreeSet<usize> = support.iter().map(|used| place[&self.group_of[used]]).collect();
            let Fact { depth, acyclic, .. } = facts[members[0]];
            let formulas = members.iter().map(|&member| facts[member].holds).collect();
            Induction { uses: uses.into_iter().collect(), acyclic, ..Induction::new(formulas, depth) }
        };
        ordered.values().map(induction).collect()
    }

    /// The other facts that the induction step of `members` needs, or all that it may use if that is hard to tell.
    fn support(&mut self, facts: &[Fact], members: &[usize]) -> Vec<usize> {
        let (system, terms) = (self.system, &self.system.terms);
        let Fact { batch, depth, acyclic, .. } = facts[members[0]];
        let is_usable = |at: &usize| depth > 0 && facts[*at].batch <= batch && members.binary_search(at).is_err();
        let usable: Vec<usize> = (0..facts.len()).filter(is_usable).collect();
        if usable.is_empty() {
            return usable;
        }
        let start = || Unrolling::backward(&Model::plain(system), Solver::quick(terms, &self.control));
        let paths = self.paths.get_or_insert_with(start);
        let claim = terms.and(members.iter().map(|&member| facts[member].holds));
        let mut step = paths.path(depth);
        step.extend([paths.throughout(claim, 1..=depth), terms.not(claim)]);
        step.extend(acyclic.then(|| system.all_distinct(depth)));
        let hypothesis =
            |at: usize| (at, paths.throughout(facts[at].holds, u32::from(facts[at].batch == batch)..=depth));
        let mut hypotheses: Vec<(usize, Term)> = usable.into_iter().map(hypothesis).collect();

        // An assumption that is kept makes the result conditional, which is worth any effort to avoid.
        let bounded = self.control.with_effort(EFFORT).child(MOST_TIME);
        paths.solver.set_control(if facts.iter().any(|fact| fact.is_assumed) { &self.control } else { &bounded });
        if narrow(&mut paths.solver, &step, &mut hypotheses, None) {
            let few = hypotheses.len() <= PRUNE_UP_TO;
            let mut doubtful: Vec<usize> =
                hypotheses.iter().rev().map(|&(at, _)| at).filter(|&at| few || facts[at].goal.is_some()).collect();
            // What is assumed goes first, and then what the user did not write.
            doubtful.sort_by_key(|&at| (!facts[at].is_assumed, facts[at].goal.is_some()));
            paths.solver.set_control(&self.control.with_effort(EFFORT).child(MOST_TIME));
            for without in doubtful {
                if hypotheses.iter().any(|&(at, _)| at == without) {
                    narrow(&mut paths.solver, &step, &mut hypotheses, Some(without));
                }
            }
        } else {
            // The checker would find the hypotheses harder still, and the step may need none.
            paths.solver.set_control(&self.control.with_effort(ALONE * EFFORT).child(ALONE * MOST_TIME));
            if paths.solver.check(&step) == Answer::Unsat {
                return Vec::new();
            }
        }
        hypotheses.into_iter().map(|(at, _)| at).collect()
    }
}

/// If `query` and the hypotheses but one cannot hold together, keeps only those that show it.
fn narrow(solver: &mut Solver, query: &[Term], hypotheses: &mut Vec<(usize, Term)>, without: Option<usize>) -> bool {
    let mut assumptions = query.to_vec();
    assumptions.extend(hypotheses.iter().filter(|&&(at, _)| Some(at) != without).map(|&(_, term)| term));
    let is_impossible = solver.check(&assumptions) == Answer::Unsat;
    if is_impossible {
        let mut core: FxHashSet<Term> = solver.core().into_iter().filter(|it| !query.contains(it)).collect();
        hypotheses.retain(|(at, term)| Some(*at) != without && core.remove(term));
    }
    is_impossible
}
