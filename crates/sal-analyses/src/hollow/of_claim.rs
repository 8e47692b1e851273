//! The checks that ask whether one formula is true for no good reason.

use rustc_hash::FxHashMap;
use sal_ir::{Claim, FindingKind, Goal, Op, Premise, PremiseKind, Process, System, Temporal, Term, Terms, VarKind};

use super::check::{Check, Stage, Test};

/// Adds those of the goal with the number `at`, which claims `formula`.
pub(super) fn add(checks: &mut Vec<Check>, system: &System, (at, goal): (usize, &Goal), formula: Term) {
    let (terms, name) = (&system.terms, &goal.name);
    let reads_state = !system.state_vars([formula]).is_empty();
    if reads_state || terms.is_temporal(formula) {
        let check = Check::absence(
            FindingKind::Tautology,
            format!("`{name}` is true of any module"),
            Test::Holds(goal.claim.clone()),
        );
        let message = format!("`{name}` is true of any module, so it says nothing about this one");
        checks.push(Check { stage: Stage::Anything(checks.len()), ..check.about(at).saying(message) });
    }
    let mut forgotten = None;
    if reads_state && !goal.is_about_start && is_only_about_start(system, formula) {
        let always = terms.temporal(if terms.has_ctl(formula) { Temporal::AG } else { Temporal::G }, &[formula]);
        let text = format!("`{name}` speaks only of the initial states, and is false under `G`");
        let message = format!("{text}: add the `G` if it is missing, or else `% salcheck: initially`");
        forgotten = Some(checks.len());
        checks.push(Check::fault(FindingKind::MissingAlways, text, Test::of(terms, always)).about(at).saying(message));
    }
    let first = checks.len();
    for premise in &goal.premises {
        let mut check = of_premise(terms, name, premise).about(at).at(premise.origin);
        check.question.within = premise.within.map(|outer| first + outer).or(forgotten);
        checks.push(check);
    }
}

fn of_premise(terms: &Terms, name: &str, premise: &Premise) -> Check {
    let test = premise.never.map_or(Test::Apart, |never| Test::of(terms, never));
    let is_nested = premise.within.is_some() && premise.index.is_none();
    let around = if is_nested { " together with those before it" } else { "" };
    let (kind, text) = match (&premise.kind, &test) {
        (PremiseKind::Assumed(what), _) => {
            (FindingKind::UnmetAssumption, format!("no run meets {what}, which `{name}` assumes"))
        }
        (PremiseKind::Temporal, _) => {
            (FindingKind::UnmetAssumption, format!("no run meets this premise of `{name}`{around}"))
        }
        (PremiseKind::State, Test::NotAtFirst(_)) => {
            (FindingKind::UnreachablePremise, format!("this premise of `{name}` is true in no initial state{around}"))
        }
        (PremiseKind::State, _) => {
            (FindingKind::UnreachablePremise, format!("this premise of `{name}` is never true{around}"))
        }
    };
    let mut check = Check::absence(kind, text.clone(), test);
    match &premise.index {
        // Those that are found make one warning, which lists them after this.
        Some(index) => (check.question.text, check.is_minor) = (format!("{text} for {index}"), true),
        None => check.message += ", so its conclusion is never put to the test",
    }
    check.question.index = premise.index.clone();
    check
}

/// Whether it is a formula about one state, or a response to one. `p => G(q)` is the usual way to restrict the start.
fn is_only_about_start(system: &System, formula: Term) -> bool {
    use Temporal::{AF, AU, AX, EF, EU, EX, F, U, X};
    let terms = &system.terms;
    let is_response = |conjunct: Term| {
        let (later, now): (Vec<Term>, _) = terms.disjuncts(conjunct).into_iter().partition(|&it| terms.is_temporal(it));
        let is_eventual = |&it: &Term| matches!(terms.op(it), Op::Temporal(F | U | X | AF | AU | AX | EF | EU | EX));
        later.iter().all(is_eventual) && (later.is_empty() || !system.state_vars(now).is_empty())
    };
    terms.conjuncts(formula).into_iter().all(is_response)
}

/// The module that lets the variables of `claim` do anything.
pub(super) fn anything(terms: &Terms, claim: &Claim) -> System {
    let Claim::Formula(formula) = *claim else { unreachable!("only a formula can be a tautology") };
    let of_kind = |kind| terms.free_vars([formula]).into_iter().filter(|&var| terms.info(var).kind == kind).collect();
    let empty = System::new(terms.clone(), Process::Sync(Vec::new()));
    System { vars: of_kind(VarKind::State), rigid: of_kind(VarKind::Rigid), ..empty }
}

/// The truth of `formula` on the one run that goes from step 0 to step 1, and stays there.
pub(super) fn on_two_states(terms: &Terms, formula: Term) -> Term {
    use Temporal::{AF, AG, AU, AX, EF, EG, EU, EX, F, G, U, X};
    let mut truth: FxHashMap<Term, [Term; 2]> = FxHashMap::default();
    let at = |truth: &FxHashMap<Term, [Term; 2]>, term: Term| {
        truth.get(&term).copied().unwrap_or_else(|| [term, terms.shift(term, 1)])
    };
    for term in terms.post_order_until([formula], |term| !terms.is_temporal(term)) {
        let args: Vec<[Term; 2]> = terms.args(term).iter().map(|&arg| at(&truth, arg)).collect();
        let values = match (terms.op(term), &args[..]) {
            (Op::Temporal(X | AX | EX), &[[_, then]]) => [then, then],
            (Op::Temporal(G | AG | EG), &[[now, then]]) => [terms.and([now, then]), then],
            (Op::Temporal(F | AF | EF), &[[now, then]]) => [terms.or([now, then]), then],
            (Op::Temporal(U | AU | EU), &[[holds, _], [now, then]]) => {
                [terms.or([now, terms.and([holds, then])]), then]
            }
            _ => [0, 1].map(|step| terms.rebuild(term, &args.iter().map(|arg| arg[step]).collect::<Vec<_>>())),
        };
        truth.insert(term, values);
    }
    at(&truth, formula)[0]
}
