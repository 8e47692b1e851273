//! The goals as a search of the flows sees them, and the stages from which it puts their evidence together.
//!
//! An assertion may fall into two parts, since only an invariant speaks of the instants of a flow.

use std::cell::{OnceCell, RefCell};

use sal_flow::claims::Parts;
use sal_flow::confirm::unconfirmed;
use sal_flow::instants::unseen_modes;
use sal_flow::model::{Model, Path};
use sal_flow::rule::{Lookahead, View, with_view};
use sal_flow::runs::is_total;
use sal_ir::{Abstracted, Claim, Control, Evidence, Flight, GoalId, Landing, Reading, Reason, Role, Rule, Term, Terms};
use sal_ir::{Trace, Watch, Witness, WitnessKind};
use sal_search::{Board, Find};

use crate::confirm::confirm;

const UNCONFIRMED: &str =
    "the abstraction has a counterexample, which was neither confirmed on the differential equations nor refined away";

/// A part that is `G(holds)`, where `holds` looks `reach` steps ahead.
#[derive(Clone, Copy, Debug)]
pub struct Property {
    pub part: usize,
    pub holds: Term,
    pub reach: usize,
    pub may_fail_early: bool,
}

impl Property {
    pub fn at(&self, terms: &Terms, step: usize) -> Term {
        terms.shift(self.holds, step as u32)
    }
}

pub struct Part {
    pub goal: GoalId,
    /// Among the parts of its goal.
    place: usize,
    pub claim: Claim,
    /// How many more steps a counterexample may have here than in the model.
    pub extra_steps: u32,
}

/// A proof about an abstraction, which may assume the facts that were known before it.
pub struct Stage {
    pub abstracted: Abstracted,
    pub side_conditions: usize,
    pub proof: Evidence,
}

#[derive(Default)]
struct Entry {
    is_proved: bool,
    safe_to: Option<u32>,
    /// The length of the witness that the board has.
    witness_states: Option<usize>,
}

#[derive(Default)]
struct Known {
    entries: Vec<Entry>,
    facts: Vec<Term>,
    /// The goals among the facts that are cited.
    given: Vec<GoalId>,
    /// Each with its part, unless it is an invariant, on which all later ones may rest.
    stages: Vec<(Stage, Option<usize>)>,
}

pub struct Ledger<'a, 'b> {
    pub board: &'a Board<'b>,
    pub view: &'a View<'a>,
    pub parts: Vec<Part>,
    pub properties: Vec<Property>,
    /// The view's, with the properties as what is tested.
    pub reading: Reading,
    known: RefCell<Known>,
    is_total: OnceCell<bool>,
}

/// Runs `search`, unless the flows cannot be read.
pub fn with_ledger(board: &Board, search: impl FnOnce(&Ledger)) {
    let outcome = Model::new(&board.problem.system, &board.options.hybrid).and_then(|plain| {
        let reading = Reading { watches: watches(board, &plain), tested: Vec::new() };
        with_view(&plain, &reading, board.options, |view| search(&Ledger::new(board, view)))
    });
    if let Err(why) = outcome {
        // Flowpipes then have the last word, and what stops them is what the user can mend.
        let why = if board.options.engine == "auto" { String::new() } else { why };
        board.open_targets().into_iter().for_each(|goal| board.give_up(goal, Reason::Unsupported, &why));
    }
}

fn watches(board: &Board, plain: &Model) -> Vec<Watch> {
    let control = board.control.child(board.control.remaining() / 3);
    let watch = |(index, goal): (GoalId, &sal_ir::Goal)| {
        let (Claim::Formula(formula), false) = (&goal.claim, goal.role == Role::Idle) else { return None };
        let (invariant, is_given) = (Parts::of(plain.terms, *formula).invariant, board.may_cite(index));
        let modes = if is_given { Vec::new() } else { unseen_modes(plain, invariant, &control) };
        (is_given || !modes.is_empty()).then_some(Watch { invariant, modes })
    };
    board.problem.goals.iter().enumerate().filter_map(watch).collect()
}

impl<'a, 'b> Ledger<'a, 'b> {
    fn new(board: &'a Board<'b>, view: &'a View<'a>) -> Ledger<'a, 'b> {
        let (terms, mut parts) = (view.model.terms, Vec::new());
        for (goal, whole) in board.problem.goals.iter().enumerate().filter(|(_, it)| it.role != Role::Idle) {
            let is_watched =
                matches!(whole.claim, Claim::Formula(it) if view.is_watched(Parts::of(terms, it).invariant));
            let claims = view.parts(&whole.claim);
            let last = claims.len() - 1;
            let part =
                |(place, claim)| Part { goal, place, claim, extra_steps: u32::from(is_watched && place == last) };
            parts.extend(claims.into_iter().enumerate().map(part));
        }
        let property = |(part, it): (usize, &Part)| {
            let Lookahead { holds, reach, may_fail_early } = view.lookahead(&it.claim)?;
            Some(Property { part, holds, reach, may_fail_early })
        };
        let properties: Vec<Property> = parts.iter().enumerate().filter_map(property).collect();
        let reading = Reading { tested: properties.iter().map(|it| it.holds).collect(), ..view.reading.clone() };
        let known =
            RefCell::new(Known { entries: parts.iter().map(|_| Entry::default()).collect(), ..Known::default() });
        Ledger { board, view, parts, properties, reading, known, is_total: OnceCell::new() }
    }

    pub fn is_total(&self) -> bool {
        *self.is_total.get_or_init(|| is_total(self.view.plain, self.board.control))
    }

    pub fn is_target(&self, part: usize) -> bool {
        self.board.problem.goals[self.parts[part].goal].role == Role::Target
    }

    /// Whether the part is worth more work.
    pub fn is_open(&self, part: usize) -> bool {
        self.board.is_open(self.parts[part].goal) && !self.known.borrow().entries[part].is_proved
    }

    fn siblings(&self, part: usize) -> impl Iterator<Item = usize> {
        (0..self.parts.len()).filter(move |&other| self.parts[other].goal == self.parts[part].goal)
    }

    /// The invariants that a search may use, after the first `from`.
    pub fn facts(&self, from: usize) -> Vec<Term> {
        let known = &mut *self.known.borrow_mut();
        for (index, part) in self.parts.iter().enumerate() {
            if !known.entries[index].is_proved
                && self.board.may_cite(part.goal)
                && let Some(holds) = self.board.invariant(part.goal)
            {
                known.entries[index].is_proved = true;
                known.facts.push(self.view.invariant(holds));
                known.given.push(part.goal);
            }
        }
        known.facts[from..].to_vec()
    }

    /// Takes the proof of an invariant that is no goal.
    pub fn add_fact(&self, holds: Term, stage: Stage) {
        let known = &mut *self.known.borrow_mut();
        known.facts.push(holds);
        known.stages.push((stage, None));
    }

    pub fn prove(&self, part: usize, engine: &str, stage: Stage) {
        match self.parts[part].claim.invariant(self.view.model.terms) {
            Some(holds) => self.add_fact(holds, stage),
            None => self.known.borrow_mut().stages.push((stage, Some(part))),
        }
        self.known.borrow_mut().entries[part].is_proved = true;
        let (known, goal) = (self.known.borrow(), self.parts[part].goal);
        if self.siblings(part).any(|other| !known.entries[other].is_proved) {
            return;
        }
        let (mut stages, mut proofs) = (Vec::new(), Vec::new());
        for (stage, _) in known.stages.iter().filter(|(_, own)| own.is_none_or(|it| self.parts[it].goal == goal)) {
            stages.push(stage.abstracted.clone());
            proofs.extend(
                vec![Evidence::Invariant(Vec::new()); stage.side_conditions].into_iter().chain([stage.proof.clone()]),
            );
        }
        let given = known.given.iter().filter_map(|&lemma| self.board.invariant(lemma)).collect();
        let evidence = Evidence::By(Rule::Flows { given, reading: self.reading.clone(), stages }, proofs);
        self.board.offer_as(engine, Find::Evidence { goal, evidence });
    }

    /// Tries to make a run of the differential equations of an abstract counterexample. Returns whether it could.
    pub fn refute(
        &self,
        part: usize,
        engine: &str,
        (path, landing): (&Path, Landing),
        attempt: u64,
        control: &Control,
    ) -> bool {
        let (model, terms, Part { goal, place, claim, .. }) =
            (self.view.model, self.view.model.terms, &self.parts[part]);
        let formula = self.view.violation(claim, path, &landing);
        let Some(confirmed) = formula.and_then(|formula| confirm(model, formula, path, attempt, control)) else {
            return false;
        };
        let timed = (0..).zip(&path.states).chain([(0, &path.rigid)]);
        let values =
            timed.flat_map(|(step, values)| values.iter().map(move |(&var, it)| (terms.var_at(var, step), it.clone())));
        let (keeps_instants, free) = (confirmed.keeps_instants, confirmed.free);
        let steps =
            path.steps().saturating_sub(self.parts[part].extra_steps as usize + usize::from(landing.is_lasso()));
        let flight = Flight {
            reading: self.reading.clone(),
            part: *place,
            steps,
            values: values.collect(),
            keeps_instants,
            free,
            landing,
        };
        self.board.offer_as(engine, Find::Evidence { goal: *goal, evidence: Evidence::Flight(Box::new(flight)) });
        true
    }

    pub fn safe_to(&self, part: usize, engine: &str, steps: u32) {
        let (goal, steps) = (self.parts[part].goal, steps.saturating_sub(self.parts[part].extra_steps));
        let entries = &mut self.known.borrow_mut().entries;
        entries[part].safe_to = entries[part].safe_to.max(Some(steps));
        if entries[part].witness_states.take_if(|states| *states <= steps as usize + 1).is_some() {
            self.board.offer(Find::Witness { goal, witness: None });
            self.board.offer(Find::Doubt { goal, reason: Reason::Timeout, detail: String::new() });
        }
        let unproved = self.siblings(part).filter(|&other| !entries[other].is_proved);
        if let Some(Some(steps)) = unproved.map(|other| entries[other].safe_to).min() {
            self.board.offer_as(engine, Find::SafeTo { goal, steps });
        }
    }

    /// The latest abstract counterexample. In a lasso, its last state is the one at `loop_to` again.
    pub fn witness(&self, part: usize, path: &Path, loop_to: Option<usize>) {
        let (goal, mut trace) = (self.parts[part].goal, Trace { loop_to, ..unconfirmed(self.view.model, path) });
        trace.loop_fired = trace.states.pop_if(|_| loop_to.is_some()).map(|state| state.fired).unwrap_or_default();
        self.view.instants.iter().for_each(|instants| instants.restore(&mut trace));
        self.known.borrow_mut().entries[part].witness_states = Some(trace.states.len());
        self.board.offer(Find::Witness { goal, witness: Some(Witness { kind: WitnessKind::Abstract, trace }) });
        self.doubt(part, Reason::AbstractCounterexample, UNCONFIRMED);
    }

    /// Why the goal will stay open, unless it is settled after all.
    pub fn doubt(&self, part: usize, reason: Reason, detail: impl Into<String>) {
        self.board.offer_as("hybrid", Find::Doubt { goal: self.parts[part].goal, reason, detail: detail.into() });
    }
}
