//! Looks for the inductions on the index that prove invariants for every instance of a parametric context.

use std::time::Duration;

use sal_ir::rules::any_length::{self, at_index, below, over_indices};
use sal_ir::{Evidence, GoalId, IndexInduction, Obligation, Reason, Role, Rule, System, Term, Terms, VarId, VarKind};
use sal_search::{Board, Find};
use sal_solver::{Answer, Solver};

use crate::local::decide_invariants;

const SIDE_CONDITION_TIME: Duration = Duration::from_secs(2);

/// Whether the step takes in its neighbours, and for how long it is tried. The user may simply have forgotten the
/// instance, so the search for a general proof is kept short.
const EFFORTS: [(bool, Duration); 3] =
    [(false, Duration::from_secs(1)), (true, Duration::from_secs(2)), (true, Duration::from_secs(8))];

pub fn run(board: &Board) {
    let generic = &board.problem.system;
    let is_impossible = |formula| {
        Solver::new(&generic.terms, board.control).check_within(&[formula], SIDE_CONDITION_TIME) == Answer::Unsat
    };
    let overlaps = any_length::overlaps(generic);
    let obstacle = match board.options.engine.as_str() {
        _ if generic.has_flows() => Some("the module has flows".to_owned()),
        "auto" | "compositional" => overlaps.iter().find(|it| !is_impossible(it.0)).map(|it| it.1.clone()),
        other => Some(format!("the engine is `{other}`")),
    };
    let why = obstacle.as_ref().map_or("none was found".into(), |it| format!("it does not apply because {it}"));
    let detail = format!("give the context's parameters with `--instance`; as for a proof for all of them, {why}");
    for goal in board.open_targets() {
        board.offer(Find::Doubt { goal, reason: Reason::NeedsInstance, detail: detail.clone() });
    }
    if obstacle.is_some() {
        return;
    }
    let mut confined = Vec::new();
    let system = any_length::confined(generic, &mut |strays| {
        confined.push(is_impossible(strays));
        confined[confined.len() - 1]
    });
    let side_conditions = overlaps.len() + confined.iter().filter(|&&it| it).count();
    let goals = (0..board.problem.goals.len()).filter(|&goal| board.problem.goals[goal].role != Role::Idle);
    let (given, pending): (Vec<GoalId>, Vec<GoalId>) =
        goals.filter(|&goal| board.invariant(goal).is_some()).partition(|&goal| board.may_cite(goal));
    let given = given.into_iter().filter_map(|goal| board.invariant(goal)).collect();
    let proofs = vec![Evidence::Invariant(Vec::new()); side_conditions];
    Search { board, system, given, confined, stages: Vec::new(), proofs, effort: 0, ran_out: false }.prove(pending);
}

struct Search<'b, 'a> {
    board: &'b Board<'a>,
    system: System,
    /// The rule so far, and the evidence for what it derives.
    given: Vec<Term>,
    confined: Vec<bool>,
    stages: Vec<IndexInduction>,
    proofs: Vec<Evidence>,
    /// An index into [`EFFORTS`].
    effort: usize,
    /// Whether any attempt with this effort has ended undecided.
    ran_out: bool,
}

impl Search<'_, '_> {
    fn prove(mut self, mut pending: Vec<GoalId>) {
        while self.board.open_targets().iter().any(|goal| pending.contains(goal)) && !self.board.should_stop() {
            let proved = self.prove_most(pending.clone());
            if proved.is_empty() {
                let is_hopeless = self.effort > 0 && !self.ran_out;
                (self.effort, self.ran_out) = (self.effort + 1, false);
                if is_hopeless || self.effort == EFFORTS.len() {
                    break;
                }
            }
            pending.retain(|goal| !proved.contains(goal));
        }
    }

    /// Proves and returns the largest subset of `goals` that one induction can.
    fn prove_most(&mut self, mut goals: Vec<GoalId>) -> Vec<GoalId> {
        while !goals.is_empty() {
            let failed = self.prove_all(&goals);
            if failed.is_empty() {
                break;
            }
            goals.retain(|goal| !failed.contains(goal));
        }
        goals
    }

    /// Proves all of `goals`, or none and returns those that fail.
    fn prove_all(&mut self, goals: &[GoalId]) -> Vec<GoalId> {
        let (board, terms, started) = (self.board, &self.system.terms, self.board.control.now());
        let (with_neighbours, budget) = EFFORTS[self.effort];
        let invariants = goals.iter().filter_map(|&goal| board.invariant(goal)).collect();
        let stage = IndexInduction { invariants, with_neighbours };
        let earlier = self.stages.iter().flat_map(|stage| &stage.invariants);
        let known: Vec<Term> = self.given.iter().chain(earlier).copied().collect();
        let step = any_length::step(&self.system, &known, &stage);
        let found = decide_invariants(board, step.system, &step.claims, budget);
        self.ran_out |= found.iter().any(Option::is_none);
        let failed =
            goals.iter().zip(&found).filter(|(_, evidence)| !evidence.as_ref().is_some_and(Evidence::is_proof));
        let failed: Vec<GoalId> = failed.map(|(&goal, _)| goal).collect();
        if !failed.is_empty() {
            return failed;
        }

        let assumptions = stage.invariants.iter().map(|&holds| below(terms, holds, step.index)).chain(known);
        let assumptions: Vec<String> = assumptions.filter(|&it| it != Term::TRUE).map(|it| show(terms, it)).collect();
        let names: Vec<&str> = board.problem.system.process.bases().iter().map(|base| base.name.as_str()).collect();
        self.stages.push(stage.clone());
        self.proofs.extend(found.into_iter().flatten());
        let rule =
            Rule::AnyLength { given: self.given.clone(), confined: self.confined.clone(), stages: self.stages.clone() };
        for (&goal, &holds) in goals.iter().zip(&stage.invariants) {
            let obligation = Obligation {
                component: names.join(", ") + if with_neighbours { ", with its neighbours" } else { "" },
                claim: show(terms, at_index(terms, holds, step.index)),
                assumptions: assumptions.clone(),
                proved: true,
                seconds: board.control.since(started).as_secs_f64(),
                also_covers: Vec::new(),
            };
            board.offer(Find::Obligations { goal, obligations: vec![obligation] });
            board.offer(Find::Evidence { goal, evidence: Evidence::By(rule.clone(), self.proofs.clone()) });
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
