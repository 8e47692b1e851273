//! Evidence about a system with flows, which `sal-flow` reads afresh.

use sal_flow::model::Model;
use sal_flow::recipes::Recipes;
use sal_flow::rule::{Discrete, View, with_view};
use sal_ir::{Abstracted, Claim, Control, Flight, Options, Reading, Reason, Recipe, System, Term, Trace};
use sal_math::number::literal;

use crate::derivation::{Derivation, Derived, are_about_a_state};
use crate::verdict::Failure;

/// The options under which a proof is only conditional.
pub(crate) fn assumptions(system: &System, options: &Options) -> Vec<String> {
    let dwell = options.hybrid.min_dwell.iter().map(|least| format!("--min-dwell {}", literal(least)));
    dwell.chain(options.hybrid.opt.then(|| "--opt".to_owned())).filter(|_| system.has_flows()).collect()
}

fn read<T>(
    system: &System,
    reading: &Reading,
    options: &Options,
    work: impl FnOnce(&View) -> Result<T, Failure>,
) -> Result<T, Failure> {
    if !system.has_flows()
        || system.generic.is_some()
        || !are_about_a_state(system, reading.watches.iter().map(|it| it.invariant))
    {
        return Err(Failure::rejected("it is no reading of this system's flows"));
    }
    let plain = Model::new(system, &options.hybrid).map_err(Failure::Rejected)?;
    with_view(&plain, reading, options, work).map_err(Failure::Rejected)?
}

pub(crate) fn fly(
    system: &System,
    claim: &Claim,
    flight: &Flight,
    options: &Options,
    control: &Control,
) -> Result<Trace, Failure> {
    read(system, &flight.reading, options, |view| {
        view.fly(claim, flight, control).ok_or_else(|| match flight.landing {
            // A solver has a say in these.
            sal_ir::Landing::Exactly { .. } => Failure::Undecided(
                Reason::AbstractCounterexample,
                "a counterexample was found, but could not be confirmed".into(),
            ),
            sal_ir::Landing::Anywhere => Failure::rejected("the run does not follow the differential equations"),
        })
    })
}

/// `None` if the stages do not amount to the claim.
pub(crate) fn derive(
    (system, claim): (&System, &Claim),
    (given, reading, stages): (&[Term], &Reading, &[Abstracted]),
    options: &Options,
    control: &Control,
) -> Result<Option<Derivation>, Failure> {
    read(system, reading, options, |view| {
        if !view.misses_no_instant(claim, control) {
            let detail = "a proof was found, but it could not be confirmed to cover every instant of the flows";
            return Err(Failure::Undecided(control.stop_reason().unwrap_or(Reason::Incomplete), detail.into()));
        }
        Ok(by_stages(view, claim, given, stages))
    })
}

fn by_stages(view: &View, claim: &Claim, given: &[Term], stages: &[Abstracted]) -> Option<Derivation> {
    let (terms, recipes, parts) = (view.model.terms, Recipes::new(view.model, &view.reading.tested), view.parts(claim));
    let (mut derivation, mut open) = (Derivation::default(), parts.clone());
    let mut facts: Vec<Term> = given.iter().map(|&holds| view.invariant(holds)).collect();
    derivation.premises.push("the linear relations that each mode starts with".to_owned());
    for stage in stages {
        let Discrete { system, claim, side_conditions } = view.discrete(stage, &recipes, &facts)?;
        let invariant = claim.invariant(terms);
        (parts.contains(&claim) || are_about_a_state(view.model.system, [invariant?])).then_some(())?;
        open.retain(|part| *part != claim);
        facts.extend(invariant);
        let shown =
            invariant.filter(|_| !parts.contains(&claim)).map(|holds| terms.conjuncts(view.between_steps(holds)));
        derivation.established.extend(shown.into_iter().flatten());
        derivation
            .premises
            .extend(stage.recipes.iter().map(|(mode, recipe)| format!("in mode {mode}, {}", describe(recipe))));
        derivation.problems.extend(side_conditions.into_iter().map(|formula| Derived::impossible(terms, formula)));
        derivation.problems.push(Derived::new((system, claim), view.instants.is_none()));
    }
    open.is_empty().then_some(derivation)
}

fn describe(recipe: &Recipe) -> String {
    match *recipe {
        Recipe::Tail(from) => format!("the bounds on flows longer than {}", f64::from_bits(from)),
        Recipe::Slice(from, to) => {
            format!("the bounds on flows that last from {} to {}", f64::from_bits(from), f64::from_bits(to))
        }
        Recipe::Costly => "all relations of the eigenforms".to_owned(),
        Recipe::SharpSample => "the relation across one period, to more digits".to_owned(),
        Recipe::SharpEigenforms => "the relations of the eigenforms, to more digits".to_owned(),
        Recipe::Interior(ref time, _) => format!("the mode's invariant at time {}", literal(time)),
    }
}
