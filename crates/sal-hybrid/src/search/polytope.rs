//! Proves bounds by a polytope that is common to all modes, so that it does not matter how a run switches among them.

use sal_flow::abstraction::Abstraction;
use sal_flow::dynamics::row_over;
use sal_flow::logic::{faces, normal_form};
use sal_flow::model::Model;
use sal_flow::trap::Trap;
use sal_ir::{Abstracted, Claim, Control, Evidence, Induction, Linear, Rational, Term, VarId};
use sal_math::matrix::{self, Row};
use sal_math::number::{approximate, exact, significant};
use sal_search::Board;
use sal_solver::{Answer, Solver};

use super::ledger::{Ledger, Property, Stage, with_ledger};
use super::unrolling::Paths;
use crate::fence::{Field, Form, Site};

const MOST_REALS: usize = 12;
const MOST_MODES: usize = 32;
const MOST_ROUNDS: usize = 3;
const DIGITS: i32 = 12;
/// A fence is moved out by this share of its distance, so that flows still head into it once it is rounded.
const SLACK: f64 = 1e-4;

/// The reals that some flow moves or reads.
struct Space<'a> {
    model: &'a Model<'a>,
    reals: Vec<VarId>,
}

pub fn run(board: &Board) {
    with_ledger(board, |ledger| {
        let model = ledger.view.plain;
        let mut reals: Vec<VarId> = model.modes.iter().flat_map(|mode| mode.dynamics.columns()).collect();
        reals.sort_unstable();
        reals.dedup();
        let are_states = reals.iter().all(|var| model.system.vars.contains(var) || model.system.rigid.contains(var));
        if !are_states || reals.len() > MOST_REALS || model.modes.len() > MOST_MODES || model.options.timed.is_some() {
            return;
        }
        let space = Space { model, reals };
        for property in ledger.properties.iter().filter(|it| it.reach == 0 && ledger.is_target(it.part)) {
            space.prove(ledger, *property, &board.control_for(ledger.parts[property.part].goal));
        }
    });
}

fn floats(rows: &[Row]) -> Vec<Form> {
    rows.iter().map(|row| row.iter().map(approximate).collect()).collect()
}

impl Space<'_> {
    fn faces(&self, formula: Term) -> Vec<Row> {
        let terms = self.model.terms;
        let faces = faces(terms, normal_form(terms, self.model.flows.expand(formula)));
        faces.iter().filter_map(|face| row_over(terms, &self.reals, face)).collect()
    }

    fn polytope<'r>(&self, faces: impl Iterator<Item = &'r Row>) -> Term {
        let terms = self.model.terms;
        terms.and(faces.map(|face| {
            let values = self.reals.iter().map(|&var| terms.var(var)).chain([terms.num(1)]);
            terms.le(terms.sum(values.zip(face).map(|(value, factor)| terms.scale(factor, value))), terms.num(0))
        }))
    }

    fn flows(&self, at: usize) -> bool {
        self.model.modes.iter().any(|mode| mode.dynamics.flowing.contains(&self.reals[at]))
    }

    fn site(&self, initial: &[Row]) -> Option<Site> {
        let (terms, mut fields, mut decays) = (self.model.terms, Vec::new(), Vec::new());
        for mode in &self.model.modes {
            let dynamics = &mode.dynamics;
            let rate = |var: &VarId| {
                let own = dynamics.flowing.iter().position(|it| it == var);
                let rate = own.map_or(terms.num(0), |at| dynamics.term(terms, &dynamics.rates[at], 0));
                row_over(terms, &self.reals, &Linear::of(terms, rate))
            };
            let rates: Vec<Row> = self.reals.iter().map(rate).collect::<Option<_>>()?;
            fields.push(Field { rates: floats(&rates), invariant: floats(&self.faces(mode.invariant.certain)) });
            let roots = dynamics.spectrum.parts.iter().flat_map(|part| &part.factor.roots);
            decays.extend(roots.map(|root| approximate(&root.centre.at_most()).log2().clamp(-30.0, 30.0) as i32));
        }
        let decays = (decays.iter().min()? - 3..=decays.iter().max()? + 2).map(|it| 2f64.powi(it)).collect();
        Some(Site { fields, initial: floats(initial), decays })
    }

    fn prove(&self, ledger: &Ledger, property: Property, control: &Control) -> Option<()> {
        let (model, size) = (self.model, self.reals.len());
        let claimed = self.faces(ledger.view.between_steps(property.holds));
        let initial = self.faces(model.terms.and([model.init, model.state]));
        let site = self.site(&initial).filter(|_| !claimed.is_empty())?;
        let mut shared = self.faces(model.modes.first()?.invariant.certain);
        for mode in &model.modes {
            let own = self.faces(mode.invariant.certain);
            shared.retain(|face| own.contains(face));
        }
        let is_still = |face: &&Row| (0..size).all(|at| face[at].is_zero() || !self.flows(at));
        let mut fences: Vec<Row> = initial.iter().filter(is_still).cloned().collect();
        // The variables that the claim leaves open come first, as its own bounds may depend on theirs.
        let units = (0..size).filter(|&at| self.flows(at)).map(|at| matrix::unit(size + 1, at));
        let mut targets: Vec<Row> = units.flat_map(|it| [matrix::scaled(&it, &Rational::NEG_ONE), it]).collect();
        let is_along = |face: &Row, unit: &Row| (0..size).all(|at| face[at].signum() == unit[at]);
        targets.retain(|unit| !claimed.iter().chain(&shared).any(|face| is_along(face, unit)));
        let (targets, assumed) = (floats(&[targets, claimed.clone()].concat()), floats(&claimed));
        let mut bounds = vec![f64::INFINITY; targets.len()];
        for _ in 0..MOST_ROUNDS {
            let before = fences.len();
            for (target, bound) in targets.iter().zip(&mut bounds) {
                let known = floats(&[&shared[..], &fences].concat());
                if let Some(mut fence) = site.fence(target, &known, &assumed, control) {
                    let slack = SLACK * fence.form[size].abs().max(SLACK);
                    if fence.bound + slack < *bound {
                        (*bound, fence.form[size]) = (fence.bound, fence.form[size] - slack);
                        let round = |&entry: &f64| Some(significant(&exact(entry)?, DIGITS));
                        fences.push(fence.form.iter().map(round).collect::<Option<Row>>()?);
                    }
                }
            }
            let is_bounded = bounds[targets.len() - claimed.len()..].iter().all(|&bound| bound <= 0.0);
            if is_bounded {
                let trap = self.polytope(fences.iter().chain(claimed.iter().filter(|it| !shared.contains(it))));
                return conclude(ledger, property, trap, self.polytope(shared.iter()), control);
            }
            (fences.len() > before).then_some(())?;
        }
        None
    }
}

/// Offers the proof, if the trap has no leak and is inductive together with `shared` and the property.
fn conclude(ledger: &Ledger, property: Property, polytope: Term, shared: Term, control: &Control) -> Option<()> {
    let (model, terms) = (ledger.view.model, ledger.view.model.terms);
    let &Claim::Formula(formula) = &ledger.parts[property.part].claim else { return None };
    let trap = Trap::new(model, polytope)?;
    (Solver::new(terms, control).check(&[trap.leak]) == Answer::Unsat).then_some(())?;
    let (abstraction, formulas) = (Abstraction::new(model, false, Vec::new()), vec![property.holds, polytope, shared]);
    let holds = terms.and(formulas.iter().copied());
    for (steps, before) in [(0, Term::TRUE), (1, holds)] {
        let mut paths = Paths::new(model, &abstraction, steps == 0, control);
        paths.learn(vec![trap.lemma], Vec::new());
        let fails = [before, terms.not(terms.shift(holds, steps as u32))];
        matches!(paths.find(steps, true, &fails, control), Err(Answer::Unsat)).then_some(())?;
    }
    let abstracted = Abstracted { formula: Some(formula), trap: Some(polytope), ..Abstracted::default() };
    let proof = Evidence::Invariant(vec![Induction::new(formulas, 1)]);
    ledger.prove(property.part, "polytope", Stage { abstracted, side_conditions: 1, proof });
    Some(())
}
