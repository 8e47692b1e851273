//! The engines. Of two that are due at once, the earlier starts first.

use std::time::Duration;

use sal_ir::ClaimKind::{self, Ctl, Deadlock, Implements, Initial, Invariant, Ltl};
use sal_ir::{Claim, Problem, rules};
use sal_protocols::FamilyKind;
use sal_search::{Board, passes};

use crate::row::{Row, Situation};

/// How long the finite engines work alone on a finite model.
const FINITE_HEAD_START: Duration = Duration::from_millis(500);

/// How long the engines for families work alone on one.
const FAMILY_HEAD_START: Duration = Duration::from_secs(5);

/// From this many base modules on, the compositional engine does not let the others go first.
const HUGE: usize = 100;

const MANY_TERMS: usize = 1000;

/// An engine for finite models, which gives the BDDs a moment to settle what is easy.
const fn finite(name: &'static str, run: fn(&Board)) -> Row {
    let joins_after = |it: &Situation| Duration::from_millis(if it.is_chosen("auto") { 15 } else { 0 });
    Row { claims: &[Invariant, Deadlock], takes: |it| it.is_finite, joins_after, ..Row::new(name, run) }
}

/// An engine for systems with flows. Most of them are settled by the first before the others would have got going.
const fn flows(name: &'static str, run: fn(&Board)) -> Row {
    let joins_after = |_: &Situation| Duration::from_millis(150);
    Row { claims: &ClaimKind::ALL, takes: has_flows, joins_after, ..Row::new(name, run) }
}

fn has_flows(situation: &Situation) -> bool {
    let system = &situation.problem.system;
    system.has_flows() && system.generic.is_none() && !system.has_elementary()
}

fn needs_flowpipes(situation: &Situation) -> bool {
    situation.problem.system.has_flows() || situation.problem.system.has_elementary()
}

fn may_split(situation: &Situation) -> bool {
    let is_worthwhile = situation.bases >= sal_compose::WORTH_SPLITTING && situation.options.depth.is_none();
    (situation.is_discrete || has_flows(situation)) && (is_worthwhile || situation.is_chosen("compositional"))
}

fn before_splitting(situation: &Situation) -> Duration {
    Duration::from_millis(if situation.bases >= HUGE || situation.is_chosen("compositional") { 0 } else { 300 })
}

/// An engine for quantifiers over types of open size. Over the integers the others settle most.
const fn families(name: &'static str, run: fn(&Board)) -> Row {
    Row { takes: |it| it.family.is_some(), joins_after: |it| in_family(it, 0), ..Row::new(name, run) }
}

const fn inference(run: fn(&Board)) -> Row {
    Row {
        chosen_by: &["auto", "inference"],
        takes: |it| it.family.is_some() && it.options.depth.is_none(),
        joins_after: |it| in_family(it, 200),
        share: 48,
        ..Row::new("inference", run)
    }
}

fn in_family(situation: &Situation, milliseconds: u64) -> Duration {
    let is_behind = situation.family == Some(FamilyKind::Integers) && situation.is_chosen("auto");
    Duration::from_millis(milliseconds + if is_behind { 500 } else { 0 })
}

/// An engine for any discrete system, which works through an SMT solver.
const fn smt(name: &'static str, run: fn(&Board)) -> Row {
    Row { takes: |it| it.is_discrete, joins_after: |it| behind_finite(it, 0), ..Row::new(name, run) }
}

/// One that `auto` leaves out when it is given a depth, which asks for the engines that have one.
const fn unbounded(name: &'static str, run: fn(&Board)) -> Row {
    let takes = |it: &Situation| {
        let is_of_use = it.options.depth.is_none() && it.family != Some(FamilyKind::Open);
        it.is_discrete && (is_of_use || !it.is_chosen("auto"))
    };
    Row { takes, ..smt(name, run) }
}

/// An engine that is chosen by name starts at once. Only those of SMT can use an assumption.
fn behind_finite(situation: &Situation, milliseconds: u64) -> Duration {
    match (situation.is_chosen("auto"), situation.is_finite && !situation.has_assumptions) {
        _ if situation.is_chosen("bmc") && is_for_sat(situation) => Duration::MAX,
        (false, _) => Duration::ZERO,
        _ if situation.family == Some(FamilyKind::Open) => FAMILY_HEAD_START,
        (true, true) => FINITE_HEAD_START + Duration::from_millis(milliseconds),
        (true, false) => Duration::from_millis(milliseconds),
    }
}

/// For what the finite engines do better: it waits until they have given up.
fn after_finite(situation: &Situation, milliseconds: u64) -> Duration {
    let has_rival =
        (situation.is_chosen("auto") && situation.is_finite) || (situation.is_chosen("bmc") && is_for_sat(situation));
    if has_rival { Duration::MAX } else { Duration::from_millis(milliseconds) }
}

/// A tableau has a variable for each step of a deadline, where a monitor has one counter.
fn has_deadline(situation: &Situation) -> bool {
    let Problem { system, goals } = situation.problem;
    goals.iter().any(|goal| matches!(goal.claim, Claim::Formula(it) if rules::has_deadline(&system.terms, it)))
}

/// Whether bounded search is for the SAT solver, and for the SMT solver only if the encoding refuses the model.
fn is_for_sat(situation: &Situation) -> bool {
    let Situation { is_finite, options, .. } = *situation;
    is_finite && options.least_depth == 0 && (options.solver.is_none() || situation.is_chosen("auto"))
}

/// A smaller model loses no time by a solver, whose proofs are checked by another and have certificates.
fn suits_intervals(situation: &Situation) -> bool {
    let Situation { problem, options, .. } = situation;
    let is_worthwhile = problem.system.terms.count() >= MANY_TERMS && options.depth.is_none() && !options.certificate;
    situation.is_discrete && (situation.is_chosen("intervals") || (is_worthwhile && !situation.is_nested))
}

/// It keeps quiet about a system that stays infinite, which was not meant for it.
fn explicit_if_narrowed(board: &Board) {
    if sal_finite::is_finite(&board.problem.system) {
        sal_finite::explicit(board);
    }
}

const EVERY_SMT: &[&str] = &["auto", "bmc", "kind", "pdr", "invgen", "spacer", "symmetry", "pdkind", "predicates"];
const SMT_PROVERS: &[&str] = &["auto", "kind", "pdr", "invgen", "spacer", "symmetry", "pdkind", "predicates"];

pub const ENGINES: &[Row] = &[
    Row {
        chosen_by: &["auto", "intervals"],
        takes: suits_intervals,
        leads: true,
        ..Row::new("intervals", sal_smt::intervals)
    },
    Row {
        chosen_by: &["auto", "bdd"],
        claims: &[Invariant, Initial, Deadlock, Ltl, Ctl],
        takes: |it| it.is_finite || (it.is_discrete && it.is_chosen("bdd")),
        share: 32,
        trusted: true,
        ..Row::new("bdd", sal_finite::bdd)
    },
    Row {
        takes: |it| it.is_finite && it.options.por != Some(true),
        share: 12,
        ..finite("kind", sal_finite::induction)
    },
    Row {
        chosen_by: &["auto", "explicit"],
        claims: &[Invariant, Initial, Deadlock],
        takes: |it| if it.is_chosen("auto") { it.is_finite && it.options.por != Some(true) } else { it.is_discrete },
        share: 6,
        trusted: true,
        ..finite("explicit", sal_finite::explicit)
    },
    Row {
        chosen_by: &["auto", "bmc"],
        claims: &[Invariant, Initial, Deadlock, Ltl],
        takes: is_for_sat,
        ..finite("bmc", sal_finite::bmc)
    },
    Row {
        claims: &[Invariant, Deadlock, Ltl],
        takes: |it| it.is_finite && it.options.por.is_none(),
        ..finite("bmc+por", sal_finite::reduced_bmc)
    },
    // Spacer only says that there is a counterexample, and the others need their base cases.
    Row { chosen_by: &["auto", "bmc", "kind", "invgen", "spacer", "symmetry"], ..smt("bmc", sal_smt::bmc) },
    Row { chosen_by: &["auto", "kind", "invgen"], ..smt("kind", sal_smt::induction) },
    Row {
        chosen_by: &["auto", "pdr"],
        passes: passes::USUAL,
        joins_after: |it| behind_finite(it, 60),
        share: 6,
        ..unbounded("pdr", sal_smt::pdr)
    },
    Row {
        chosen_by: &["auto", "invgen"],
        joins_after: |it| behind_finite(it, 200),
        share: 4,
        ..unbounded("invgen", sal_smt::invgen)
    },
    Row {
        chosen_by: &["auto", "invgen"],
        joins_after: |it| behind_finite(it, 200),
        share: 8,
        ..unbounded("counts", sal_smt::counts)
    },
    Row {
        chosen_by: &["auto", "invgen"],
        joins_after: |it| behind_finite(it, 200),
        share: 8,
        ..unbounded("algebra", sal_smt::algebra)
    },
    Row { joins_after: |it| behind_finite(it, 200), share: 8, ..unbounded("structural", sal_smt::structural) },
    Row { joins_after: |it| behind_finite(it, 400), share: 1, ..unbounded("simulation", sal_smt::simulation) },
    Row {
        chosen_by: &["auto", "spacer"],
        passes: passes::USUAL,
        joins_after: |it| behind_finite(it, 1000),
        ..unbounded("spacer", sal_smt::spacer)
    },
    Row { joins_after: |it| behind_finite(it, 250), share: 8, ..unbounded("cone", sal_smt::cones) },
    Row {
        chosen_by: &["auto", "symmetry"],
        joins_after: |it| behind_finite(it, 300),
        share: 8,
        ..unbounded("symmetry", sal_smt::symmetric)
    },
    Row {
        chosen_by: &["auto", "pdkind"],
        passes: passes::USUAL,
        joins_after: |it| behind_finite(it, 1000),
        share: 4,
        ..unbounded("pdkind", sal_smt::pdkind)
    },
    Row {
        chosen_by: &["auto", "predicates"],
        passes: passes::USUAL,
        joins_after: |it| behind_finite(it, 2000),
        share: 2,
        ..unbounded("predicates", sal_smt::predicates)
    },
    Row {
        takes: |it| it.is_discrete && !it.is_finite && it.options.depth.is_none(),
        passes: &[passes::narrow],
        joins_after: |_| Duration::from_millis(1500),
        share: 4,
        trusted: true,
        ..Row::new("explicit", explicit_if_narrowed)
    },
    Row { chosen_by: EVERY_SMT, claims: &[Initial], ..smt("bmc", sal_smt::initially) },
    Row {
        chosen_by: EVERY_SMT,
        claims: &[Ltl],
        joins_after: |it| after_finite(it, 0),
        share: 6,
        ..smt("bmc", sal_smt::lassos)
    },
    Row {
        chosen_by: SMT_PROVERS,
        claims: &[Ltl],
        joins_after: |it| if has_deadline(it) { Duration::ZERO } else { after_finite(it, 10) },
        share: 24,
        ..smt("auto", sal_smt::liveness)
    },
    Row {
        claims: &[Ltl],
        joins_after: |it| after_finite(it, 200),
        share: 12,
        ..unbounded("ranking", sal_smt::ranking)
    },
    Row { claims: &[Ltl], joins_after: |it| after_finite(it, 500), ..unbounded("recurrence", sal_smt::recurrence) },
    Row {
        chosen_by: EVERY_SMT,
        claims: &[Ctl],
        joins_after: |it| after_finite(it, 0),
        share: 12,
        ..smt("auto", sal_smt::reachability)
    },
    Row {
        takes: |it| it.is_discrete && it.problem.goals.iter().any(|goal| !goal.component.is_empty()),
        joins_after: |it| behind_finite(it, 100),
        share: 12,
        ..Row::new("compositional", sal_compose::component_lemmas)
    },
    Row {
        chosen_by: EVERY_SMT,
        claims: &[Deadlock],
        joins_after: |it| after_finite(it, 0),
        share: 12,
        ..smt("auto", sal_smt::deadlock)
    },
    Row {
        chosen_by: &[],
        claims: &[Implements],
        takes: |it| it.is_discrete,
        share: 12,
        ..Row::new("auto", sal_compose::implements)
    },
    Row {
        chosen_by: &["auto", "compositional"],
        takes: may_split,
        joins_after: before_splitting,
        share: 48,
        ..Row::new("compositional", sal_compose::run_if_spread)
    },
    Row {
        takes: may_split,
        joins_after: before_splitting,
        share: 4,
        ..Row::new("compositional", sal_compose::run_if_local)
    },
    Row { chosen_by: &["auto", "kind", "inference"], share: 48, ..families("mutual-induction", sal_protocols::lemmas) },
    Row {
        chosen_by: &["auto", "bmc", "kind", "inference"],
        joins_after: |it| in_family(it, 100),
        share: 12,
        ..families("instances", sal_protocols::counterexamples)
    },
    inference(sal_protocols::universal_invariants),
    inference(sal_protocols::existential_invariants),
    Row {
        chosen_by: &[],
        claims: &ClaimKind::ALL,
        takes: |it| it.problem.system.generic.is_some(),
        ..Row::new("any-length", sal_compose::any_length)
    },
    Row {
        chosen_by: &["auto", "bmc", "kind"],
        joins_after: |_| Duration::ZERO,
        share: 16,
        ..flows("hybrid", sal_hybrid::bounded)
    },
    // The relations go first where they apply, and end at once where they do not.
    Row { chosen_by: &["auto", "flowpipe"], takes: needs_flowpipes, share: 16, ..flows("flowpipe", sal_reach::run) },
    Row { share: 12, trusted: true, ..flows("boxes", sal_hybrid::boxes) },
    Row { joins_after: |_| Duration::from_millis(500), share: 8, ..flows("polytope", sal_hybrid::polytope) },
    Row { chosen_by: &[], share: 2, ..flows("hybrid", sal_hybrid::general) },
    Row {
        takes: |it| has_flows(it) && !it.options.hybrid.opt && it.problem.system.rigid.is_empty(),
        share: 8,
        ..flows("simulation", sal_hybrid::simulation)
    },
];
