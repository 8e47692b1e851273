//! Hands the abstraction to the general engines, and judges what they find.

use std::time::Duration;

use sal_flow::abstraction::Abstraction;
use sal_flow::model::Path;
use sal_flow::recipes::Recipes;
use sal_ir::{Abstracted, Claim, Control, Evidence, Goal, Landing, Options, Problem, Reason, Role, Trace};
use sal_search::{Board, Find, Question};

use super::abstractions::abstractions;
use super::candidates::Candidates;
use super::ledger::{Ledger, Stage, with_ledger};
use crate::refine::Refiner;

const SHORTEST_TURN: Duration = Duration::from_secs(1);

pub fn run(board: &Board) {
    with_ledger(board, |ledger| {
        // Under these engines the bounded search does the same, and keeps its solvers as it refines.
        let is_left_to_bounded = |part: usize| {
            matches!(board.options.engine.as_str(), "bmc" | "kind")
                && ledger.properties.iter().any(|it| it.part == part && !it.may_fail_early)
        };
        let parts = (0..ledger.parts.len()).filter(|&part| ledger.is_target(part) && !is_left_to_bounded(part));
        let mut turns: Vec<(Duration, usize)> = parts.map(|part| (Duration::ZERO, part)).collect();
        if turns.is_empty() {
            return;
        }
        let (model, control) = (ledger.view.model, board.control);
        let (recipes, abstraction) =
            (Recipes::new(model, &ledger.reading.tested), abstractions(model, control).swap_remove(0));
        let general = General { ledger, abstraction: &abstraction, refiner: Refiner::new(model, &recipes) };
        let mut has_guessed = board.options.engine != "auto";
        while let Some(next) = (0..turns.len()).min_by_key(|&at| turns[at]).filter(|_| !board.should_stop()) {
            let ((spent, part), started) = (turns[next], control.now());
            if spent >= SHORTEST_TURN && !std::mem::replace(&mut has_guessed, true) {
                Candidates::default().prove(ledger, &abstraction, &control.child(4 * SHORTEST_TURN));
            }
            let turn = board.control_for(ledger.parts[part].goal).child(spent.max(SHORTEST_TURN));
            let is_worth_another = ledger.is_open(part) && general.attempt(part, &turn);
            turns[next].0 += control.since(started);
            turns.retain(|&(_, other)| other != part || is_worth_another);
        }
    });
}

struct General<'a, 'b> {
    ledger: &'a Ledger<'a, 'b>,
    abstraction: &'a Abstraction,
    refiner: Refiner<'a>,
}

/// What the general engines find of a part on one abstraction: their name, and a proof as a stage or else a run.
pub type Found = Result<(String, Result<Stage, Trace>), (Reason, String)>;

/// With `counts_steps`, a depth that is safe on the abstraction is passed on.
pub fn ask(
    ledger: &Ledger,
    part: usize,
    (abstracted, recipes): (Abstracted, &Recipes),
    counts_steps: bool,
    control: &Control,
) -> Found {
    let unsupported =
        (Reason::Unsupported, "only linear-time properties carry over from an abstraction of the flows".to_owned());
    let discrete = ledger.view.discrete(&abstracted, recipes, &ledger.facts(0));
    let discrete = discrete.filter(|_| !matches!(ledger.parts[part].claim, Claim::Implements(_))).ok_or(unsupported)?;
    let problem = Problem { system: discrete.system, goals: vec![Goal::new("", discrete.claim, Role::Target)] };
    let depth = ledger.board.options.depth.map(|depth| depth.saturating_add(ledger.parts[part].extra_steps));
    let options =
        Options { depth, use_lemmas: true, por: Some(false), statistics: false, ..ledger.board.options.clone() };
    let mut found = Err((Reason::Timeout, String::new()));
    let question = Question { problem: &problem, options: &options, control, needs_certificate: true };
    ledger.board.listen(question, &mut |engine, find| match find {
        Find::SafeTo { steps, .. } if counts_steps => ledger.safe_to(part, engine, steps),
        Find::Evidence { evidence: Evidence::Run(run), .. } => found = Ok((engine.to_owned(), Err(run))),
        Find::Evidence { evidence: proof, .. } => {
            let (abstracted, side_conditions) = (abstracted.clone(), discrete.side_conditions.len());
            found = Ok((engine.to_owned(), Ok(Stage { abstracted, side_conditions, proof })));
        }
        Find::Doubt { reason, detail, .. } => found = Err((reason, detail)),
        _ => {}
    });
    found
}

impl General<'_, '_> {
    /// One turn for one part. Returns whether another may help.
    fn attempt(&self, part: usize, control: &Control) -> bool {
        let (ledger, claim) = (self.ledger, &self.ledger.parts[part].claim);
        let formula = if let &Claim::Formula(formula) = claim { Some(formula) } else { None };
        let (merged, recipes) = (self.abstraction.merged.clone(), self.refiner.recipes());
        let mut stage = Abstracted { formula, merged, recipes, is_total: true, ..Abstracted::default() };
        let is_wary = ledger.view.fears_deadlock(claim) && !ledger.is_total();
        let mut found = ask(ledger, part, (stage.clone(), self.refiner.builder), !is_wary, control);
        // Letting the abstraction halt gives it runs that are of no use for refuting.
        if is_wary && matches!(found, Ok((_, Ok(_)))) {
            stage.is_total = false;
            found = ask(ledger, part, (stage, self.refiner.builder), true, control);
            if let Ok((_, Err(_))) = found {
                let detail = "it holds of the abstraction, but a flow may have no end where its relations have one";
                found = Err((Reason::Unsupported, detail.to_owned()));
            }
        }
        match found {
            Ok((engine, Ok(stage))) => ledger.prove(part, &engine, stage),
            Ok((engine, Err(run))) => return self.judge(part, &engine, run),
            Err((Reason::Timeout | Reason::Cancelled, _)) => return true,
            Err((reason, detail)) => ledger.doubt(part, reason, detail),
        }
        false
    }

    /// Returns whether the abstraction was refined.
    fn judge(&self, part: usize, engine: &str, run: Trace) -> bool {
        let (ledger, Trace { rigid, states, loop_to, ends_in_deadlock, .. }) = (self.ledger, run);
        let (view, claim, control) = (ledger.view, &ledger.parts[part].claim, ledger.board.control);
        let mut path = Path { rigid, states: states.into_iter().map(|state| state.values).collect() };
        path.states.extend(loop_to.map(|index| path.states[index].clone()));
        let lacks_steps = ends_in_deadlock || matches!(claim, Claim::DeadlockFree);
        if lacks_steps && (view.options.hybrid.opt || view.options.hybrid.min_dwell.is_some()) {
            ledger.doubt(
                part,
                Reason::Unsupported,
                "it fails, but perhaps only for want of flows that are assumed away",
            );
            return false;
        }
        // Any run that breaks an invariant will do. For other claims the states must be the very same.
        let landing = match claim.invariant(view.model.terms) {
            Some(_) => Landing::Anywhere,
            None => Landing::Exactly { recipes: self.refiner.recipes(), loop_to, ends_in_deadlock },
        };
        if ledger.refute(part, engine, (&path, landing), 0, control) {
            return false;
        }
        ledger.witness(part, &path, loop_to);
        self.refiner.refine(&path, control) || self.refiner.sharpen(&path)
    }
}
