//! Proves invariants for every instance of a parametric context, by strong induction on the index.
//!
//! A generic system has one component standing for all. To prove `FORALL j: P(j)`, fix any `j`, let that component
//! be the one at `j`, and assume that `P` is an invariant at smaller indices. The indices have a least value, so
//! the induction is well founded. Several invariants are proved in one induction, and only if all of them succeed.

use std::time::{Duration, Instant};

use sal_ir::{Control, Engine, Obligation, Options, Outcome, Problem, Proof, Reason, Role, Term, Terms};
use sal_ir::{System, VarId, VarKind, Verdict};

use crate::dispatch::lemma_groups;
use crate::induction_step::{InductionStep, at_index, below, instances, over_indices};
use crate::local::decide_invariants;
use crate::{aliasing, other_instances};

const ENGINE: &str = "any-length";
/// Whether the step takes in its neighbours, and for how long it is tried. The user may simply have forgotten the
/// instance, so the search for a general proof is kept short.
const EFFORTS: [(bool, Duration); 3] =
    [(false, Duration::from_secs(1)), (true, Duration::from_secs(2)), (true, Duration::from_secs(8))];

pub(crate) fn run(problem: &Problem, options: &Options, control: &Control) {
    let is_open = |&goal: &usize| problem.goals[goal].role == Role::Target && !control.is_settled(goal);
    let obstacle = match options.engine {
        Engine::Auto | Engine::Compositional => aliasing::obstacle(&problem.system, control),
        other => Some(format!("the engine is `{}`", other.name())),
    };
    let system = &other_instances::confined(&problem.system, control);
    for mut group in lemma_groups(problem, options).into_iter().filter(|_| obstacle.is_none()) {
        group.retain(|&goal| problem.goals[goal].claim.invariant(&problem.system.terms).is_some());
        let (given, mut pending): (Vec<usize>, Vec<usize>) =
            group.iter().partition(|&&goal| matches!(problem.goals[goal].role, Role::Assumed | Role::Known));
        let mut induction = Induction { problem, system, options, control, given, effort: 0, ran_out: false };
        while pending.iter().any(is_open) && !control.should_stop() {
            let proved = induction.prove_most(pending.clone());
            if proved.is_empty() {
                let is_hopeless = induction.effort > 0 && !induction.ran_out;
                (induction.effort, induction.ran_out) = (induction.effort + 1, false);
                if is_hopeless || induction.effort == EFFORTS.len() {
                    break;
                }
            }
            pending.retain(|goal| !proved.contains(goal));
            induction.given.extend(proved);
        }
    }
    let why = obstacle.map_or("none was found".into(), |obstacle| format!("it does not apply because {obstacle}"));
    for goal in (0..problem.goals.len()).filter(is_open) {
        let detail = format!("give the context's parameters with `--instance`; as for a proof for all of them, {why}");
        control.conclude(goal, Outcome::new(ENGINE, Verdict::unknown(Reason::NeedsInstance, detail)));
    }
}

struct Induction<'a> {
    problem: &'a Problem,
    system: &'a System,
    options: &'a Options,
    control: &'a Control,
    /// Goals that hold at every index, being assumed or proved before.
    given: Vec<usize>,
    /// An index into [`EFFORTS`].
    effort: usize,
    /// Whether any attempt with this effort has ended undecided.
    ran_out: bool,
}

impl Induction<'_> {
    /// Concludes and returns the largest subset of `goals` that one induction proves.
    fn prove_most(&mut self, mut goals: Vec<usize>) -> Vec<usize> {
        while !goals.is_empty() {
            let failed = self.prove_all(&goals);
            if failed.is_empty() {
                break;
            }
            goals.retain(|goal| !failed.contains(goal));
        }
        goals
    }

    /// Concludes all of `goals`, or none and returns those that fail.
    fn prove_all(&mut self, goals: &[usize]) -> Vec<usize> {
        let (started, problem) = (Instant::now(), self.problem);
        let terms = &problem.system.terms;
        let invariant = |goal: usize| problem.goals[goal].claim.invariant(terms).expect("only invariants are grouped");
        let (with_neighbours, budget) = EFFORTS[self.effort];
        let mut step = InductionStep::new(self.system);
        if with_neighbours {
            step.add_neighbours(self.system);
        }
        let claims: Vec<Term> = goals.iter().map(|&goal| at_index(terms, invariant(goal), step.index)).collect();
        let (index, indices) = (step.index, step.indices(&claims));
        let hypothesis = |goal: usize, earlier: Term| {
            terms.implies(terms.lt(earlier, index), instances(terms, invariant(goal), earlier))
        };
        let hypotheses = goals.iter().flat_map(|&goal| indices.iter().map(move |&earlier| hypothesis(goal, earlier)));
        let given = || self.given.iter().map(|&goal| invariant(goal));
        step.assume(hypotheses.filter(|&hypothesis| hypothesis != Term::TRUE).chain(given()));
        let assumptions = goals.iter().map(|&goal| below(terms, invariant(goal), index)).chain(given());
        let assumptions: Vec<String> = assumptions.filter(|&it| it != Term::TRUE).map(|it| show(terms, it)).collect();
        let (system, scalar_claims) = step.without_arrays(&indices, &claims);

        let targets: Vec<(Term, Role)> = scalar_claims.into_iter().map(|claim| (claim, Role::Target)).collect();
        let verdicts = decide_invariants(system, &targets, budget, self.options, self.control);
        self.ran_out |= !verdicts.iter().all(Verdict::is_decided);
        let failed = goals.iter().zip(&verdicts).filter(|(_, verdict)| !matches!(verdict, Verdict::Proved(_)));
        let failed: Vec<usize> = failed.map(|(&goal, _)| goal).collect();
        if !failed.is_empty() {
            return failed;
        }

        let names: Vec<&str> = problem.system.process.bases().iter().map(|base| base.name.as_str()).collect();
        let (assumed, known): (Vec<usize>, Vec<usize>) =
            self.given.iter().partition(|&&goal| problem.goals[goal].role == Role::Assumed);
        for ((&goal, &claim), verdict) in goals.iter().zip(&claims).zip(verdicts) {
            let (Verdict::Proved(local), false) = (verdict, self.control.is_settled(goal)) else { continue };
            let proof = Proof {
                depth: local.depth,
                lemmas: local.lemmas.iter().map(|&lemma| goals[lemma]).chain(known.iter().copied()).collect(),
                assumed: assumed.iter().map(|&goal| problem.goals[goal].name.clone()).collect(),
                invariant: Vec::new(),
            };
            let obligation = Obligation {
                component: names.join(", ") + if with_neighbours { ", with its neighbours" } else { "" },
                claim: show(terms, claim),
                assumptions: assumptions.clone(),
                proved: true,
                seconds: started.elapsed().as_secs_f64(),
                also_covers: Vec::new(),
            };
            let outcome = Outcome { obligations: vec![obligation], ..Outcome::new(ENGINE, Verdict::Proved(proof)) };
            self.control.conclude(goal, outcome);
        }
        Vec::new()
    }
}

/// `formula` in SAL, with the conditions on the indices as premises.
fn show(terms: &Terms, formula: Term) -> String {
    let guarded = |clause: Term| {
        let is_state = |var: &VarId| terms.info(*var).kind == VarKind::State;
        let (claims, exceptions): (Vec<Term>, Vec<Term>) =
            terms.disjuncts(clause).into_iter().partition(|&it| terms.free_vars([it]).iter().any(is_state));
        if claims.is_empty() || exceptions.is_empty() {
            return terms.show(clause);
        }
        let premise = terms.and(exceptions.into_iter().map(|exception| terms.not(exception)));
        format!("{} => ({})", terms.show(premise), terms.show(terms.or(claims)))
    };
    let conjunct = |conjunct: Term| match over_indices(terms, conjunct) {
        Some((bound, body)) => {
            let body = terms.implies(terms.within_bounds(bound, terms.var(bound)), body);
            format!("FORALL ({}: INTEGER): {}", terms.info(bound).name, guarded(body))
        }
        None => guarded(conjunct),
    };
    let conjuncts: Vec<String> = terms.conjuncts(formula).into_iter().map(conjunct).collect();
    if let [only] = &conjuncts[..] { only.clone() } else { format!("({})", conjuncts.join(") AND (")) }
}
