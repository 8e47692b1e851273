//! Derives the problems that a rule makes of a claim, and sees that the rule applies.

use std::rc::Rc;

use rustc_hash::FxHashSet;
use sal_ir::intervals::{Intervals, stated};
use sal_ir::rules::cut::{Canonical, Cutter, Motion, narrowed, split};
use sal_ir::rules::{self, TemporalPart, any_length};
use sal_ir::{Claim, Control, IndexInduction, Options, Piece, Rule, System, Term, VarKind};

use crate::derivation::{Derivation, Derived, are_about_a_state};
use crate::verdict::Failure;
use crate::{flows, recurrence};

pub(crate) fn misapplied(rule: &Rule) -> Failure {
    Failure::rejected(format!("{} does not apply", rule.name()))
}

pub(crate) fn derive(
    rule: &Rule,
    system: &System,
    claim: &Claim,
    options: &Options,
    control: &Control,
) -> Result<Derivation, Failure> {
    let derivation = match (rule, claim, claim.invariant(&system.terms)) {
        (Rule::Flows { given, reading, stages }, ..) => {
            flows::derive((system, claim), (given, reading, stages), options, control)?
        }
        (Rule::Cut { given, pieces }, _, Some(holds)) if !system.needs_instance() => {
            cut(system, holds, (given, pieces), options, control)
        }
        _ if system.has_flows() => None,
        (Rule::AnyLength { given, confined, stages }, _, Some(holds)) => {
            for_any_length(system, holds, given, confined, stages)
        }
        _ if system.needs_instance() => None,
        (&Rule::Temporal { fair_rounds }, &Claim::Formula(formula), _) => {
            temporal(system, formula, options, &|| rules::fair_rounds_at_most(system, formula, fair_rounds))
        }
        (Rule::Ranking { ranks }, &Claim::Formula(formula), _) => ranking(system, formula, ranks, options),
        (Rule::Recurs(evidence), &Claim::Formula(formula), _) => recurrence::derive(system, formula, evidence),
        (Rule::Structural { facts }, _, Some(_)) => structural(system, claim, facts),
        (&Rule::Intervals { bounds }, _, Some(holds)) => by_intervals(system, bounds, holds),
        (Rule::Reaches { routes, .. }, ..) => reaches(system, claim, routes),
        (&Rule::OutOfReach { among, .. }, ..) => {
            let target = rules::sought(&system.terms, claim).filter(|_| are_about_a_state(system, [among]));
            let derived = target.map(|target| Derived::new(rules::out_of_reach(system, among, target), false));
            derived.map(|derived| Derivation { problems: vec![derived], ..Derivation::default() })
        }
        (Rule::Conformance, Claim::Implements(specification), _) => {
            let problems = vec![Derived::new(rules::conformance(system, specification), true)];
            Some(Derivation { problems, ..Derivation::default() })
        }
        (Rule::Cut { given, pieces }, Claim::DeadlockFree, _) => {
            cut(system, system.enabled_formula(), (given, pieces), options, control)
        }
        _ => None,
    };
    derivation.ok_or_else(|| misapplied(rule))
}

fn temporal(
    system: &System,
    formula: Term,
    options: &Options,
    endless: &dyn Fn() -> Option<(System, Claim)>,
) -> Option<Derivation> {
    let derive = |part| {
        let derived = match part {
            TemporalPart::BadPrefix => rules::no_bad_prefix(system, formula),
            TemporalPart::Halting => rules::no_halting_violation(system, formula, system.enabled_formula()),
            TemporalPart::Endless => endless(),
        };
        Some(Derived::new(derived?, false))
    };
    let parts = rules::temporal_parts(&system.terms, formula, options.infinite_runs)
        .filter(|_| !system.terms.has_ctl(formula))?;
    Some(Derivation { problems: parts.into_iter().map(derive).collect::<Option<_>>()?, ..Derivation::default() })
}

fn ranking(system: &System, formula: Term, ranks: &[Term], options: &Options) -> Option<Derivation> {
    let (terms, product) = (&system.terms, rules::product(system, formula)?);
    (ranks.iter().all(|&rank| terms.sort(rank).is_numeric())
        && are_about_a_state(&product.system, ranks.iter().map(|&rank| terms.le(terms.num(0), rank))))
    .then_some(())?;
    let derivation = temporal(system, formula, options, &|| rules::ranked(system, formula, ranks))?;
    Some(Derivation { ranks: ranks.to_vec(), ..derivation })
}

fn structural(system: &System, claim: &Claim, facts: &[(Term, Term)]) -> Option<Derivation> {
    let (terms, formulas) = (&system.terms, facts.iter().map(|&(formula, _)| formula));
    let is_free = |on: Term| terms.as_var(on).is_some_and(|(var, _)| terms.info(var).kind != VarKind::Bound);
    (are_about_a_state(system, formulas.clone()) && facts.iter().all(|&(_, on)| is_free(on))).then_some(())?;
    let mut derivation = Derivation::default();
    for (at, &(formula, on)) in facts.iter().enumerate() {
        let failure = terms.and(formulas.clone().take(at).chain([rules::least_failure(terms, formula, on)?]));
        derivation.side_conditions.push(Derived::impossible(terms, failure));
    }
    derivation.established.extend(formulas.clone());
    derivation.problems.push(Derived::new((rules::knowing(system, formulas), claim.clone()), true));
    Some(derivation)
}

fn by_intervals(system: &System, bounds: Term, holds: Term) -> Option<Derivation> {
    let (terms, intervals) = (&system.terms, Intervals::new(system).filter(|_| are_about_a_state(system, [bounds]))?);
    let bounds = stated(terms, terms.conjuncts(bounds), 0);
    (intervals.are_invariant(&bounds) && intervals.within(bounds).satisfies(holds)).then(Derivation::default)
}

fn reaches(system: &System, claim: &Claim, routes: &[Vec<Term>]) -> Option<Derivation> {
    let terms = &system.terms;
    let own: FxHashSet<_> = system.vars.iter().chain(&system.rigid).copied().chain(system.choices()).collect();
    let is_step = |&only: &Term| terms.is_formula(only, |var, step| step <= 1 && own.contains(&var));
    (system.undefined.is_empty() && routes.iter().flatten().all(is_step)).then_some(())?;
    let target = rules::sought(terms, claim)?;
    let served = Claim::Formula(terms.or(routes.iter().map(|route| rules::leads_to(system, route, target))));
    Some(Derivation { problems: vec![Derived::new((system.clone(), served), false)], ..Derivation::default() })
}

fn cut(
    system: &System,
    holds: Term,
    (given, pieces): (&[Term], &[Piece]),
    options: &Options,
    control: &Control,
) -> Option<Derivation> {
    let (terms, state, system) = (&system.terms, system.state_formula(), narrowed(system));
    let (cutter, motion, mut derivation) = (Cutter::new(&system), Motion::new(&system)?, Derivation::default());
    let mut facts: FxHashSet<Term> = given.iter().flat_map(|&lemma| split(terms, lemma)).collect();
    are_about_a_state(&system, pieces.iter().flat_map(|piece| piece.claims.iter().flatten()).copied()).then_some(())?;
    for Piece { bases, also, assumes, claims } in pieces {
        // Only to let others have the core: the queries will see that the time is up.
        control.should_stop();
        (bases.iter().all(|&base| base < cutter.bases.len()) && assumes.iter().all(|it| facts.contains(it)))
            .then_some(())?;
        let formulas: Vec<Term> = claims.iter().map(|conjuncts| terms.and(conjuncts.iter().copied())).collect();
        let part = cutter.cut(bases, also);
        let may_assume = |&fact: &Term| motion.may_assume(bases, fact, options.hybrid.timed.is_some());
        (motion.missing(bases, &part, &formulas).is_empty() && assumes.iter().all(may_assume)).then_some(())?;
        let copy = Canonical::new(&part.assuming(assumes).system, &formulas);
        let originals = Rc::new(copy.originals);
        for &claim in &copy.claims {
            let derived = Derived::new((copy.system.clone(), Claim::always(terms, claim)), true);
            derivation.problems.push(Derived { originals: Some(originals.clone()), ..derived });
        }
        facts.extend(claims.iter().flatten());
        derivation.established.extend(claims.iter().flatten());
    }
    // An engine may have spelt the claim another way, as it does that a step is possible.
    if !split(terms, holds).iter().all(|conjunct| facts.contains(conjunct)) {
        let known = given.iter().chain(&derivation.established).copied();
        let gap = terms.and(known.chain([state, terms.not(holds)]));
        derivation.side_conditions.push(Derived::impossible(terms, gap));
    }
    Some(derivation)
}

fn for_any_length(
    generic: &System,
    holds: Term,
    given: &[Term],
    confined: &[bool],
    stages: &[IndexInduction],
) -> Option<Derivation> {
    let (terms, mut derivation) = (&generic.terms, Derivation::default());
    let established: Vec<Term> = stages.iter().flat_map(|stage| stage.invariants.iter().copied()).collect();
    (generic.generic.is_some()
        && established.contains(&holds)
        && are_about_a_state(generic, established.iter().copied()))
    .then_some(())?;
    let mut impossible: Vec<Term> = any_length::overlaps(generic).into_iter().map(|(overlap, _)| overlap).collect();
    let mut confined = confined.iter().copied();
    let system = any_length::confined(generic, &mut |strays| {
        let is_confined = confined.next() == Some(true);
        impossible.extend(is_confined.then_some(strays));
        is_confined
    });
    derivation.problems.extend(impossible.into_iter().map(|formula| Derived::impossible(terms, formula)));
    let mut known = given.to_vec();
    for stage in stages {
        let step = any_length::step(&system, &known, stage);
        let derived = |&claim: &Term| Derived::new((step.system.clone(), Claim::always(terms, claim)), false);
        derivation.problems.extend(step.claims.iter().map(derived));
        known.extend(&stage.invariants);
    }
    Some(Derivation { established, ..derivation })
}
