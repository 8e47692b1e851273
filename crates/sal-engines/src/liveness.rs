//! Proves LTL formulas of infinite-state systems, by invariants of the system together with a monitor.

use sal_ir::{Control, Op, Options, Problem, Sort, System, Temporal, Term, Terms, Var, VarKind, Verdict};

use crate::monitor::Monitor;
use crate::reduction::decide_invariant;
use crate::tableau::{self, Product};

/// Concludes `goal` only if it is proved. A failure here need not be an infinite run, so refuting is left to lassos.
pub(crate) fn prove(problem: &Problem, goal: usize, formula: Term, options: &Options, control: &Control) {
    let attempt = |derived: (System, Term)| {
        let mut outcome = decide_invariant(problem, goal, derived, options, control)?;
        match &mut outcome.verdict {
            Verdict::Proved(proof) => {
                // It speaks of the monitor's variables, which mean nothing to the user.
                proof.invariant.clear();
                control.conclude(goal, outcome);
                None
            }
            Verdict::Refuted(_) => Some(()),
            Verdict::Unknown(_) => None,
        }
    };
    if looking_back(&problem.system, formula).is_some_and(|derived| attempt(derived).is_none()) {
        return;
    }
    let Some(product) = tableau::violations(&problem.system, formula) else { return };
    let mut bound = 0;
    while !control.is_settled(goal) && attempt(fair_rounds_at_most(&product, bound)).is_some() {
        bound = bound * 2 + 1;
    }
}

/// How many steps ahead `formula` looks, if X is its only temporal operator.
fn horizon(terms: &Terms, formula: Term) -> Option<u32> {
    let mut horizons = rustc_hash::FxHashMap::default();
    for term in terms.post_order_until([formula], |term| !terms.is_temporal(term)) {
        let below = terms.args(term).iter().filter_map(|arg| horizons.get(arg).copied()).max().unwrap_or(0);
        match terms.op(term) {
            Op::Temporal(Temporal::X) => horizons.insert(term, below + 1),
            Op::Temporal(_) => return None,
            _ if terms.sort(term) != Sort::BOOL
                || terms.args(term).iter().any(|&arg| terms.sort(arg) != Sort::BOOL) =>
            {
                return None;
            }
            _ => horizons.insert(term, below),
        };
    }
    Some(horizons.get(&formula).copied().unwrap_or(0))
}

/// For `G(p)` where `p` looks a few steps ahead: the invariant that `p` held that many steps ago.
fn looking_back(system: &System, formula: Term) -> Option<(System, Term)> {
    let terms = &system.terms;
    let (Op::Temporal(Temporal::G), &[body]) = (terms.op(formula), terms.args(formula)) else { return None };
    let steps = horizon(terms, body)?;
    let mut monitor = Monitor::new(system);
    let mut memo = rustc_hash::FxHashMap::default();
    let has_begun = ago(terms, &mut monitor, &mut memo, Term::TRUE, steps);
    let held = ago(terms, &mut monitor, &mut memo, body, steps);
    Some((monitor.finish(), terms.implies(has_begun, held)))
}

fn ago(
    terms: &Terms,
    monitor: &mut Monitor,
    memo: &mut rustc_hash::FxHashMap<(Term, u32), Term>,
    formula: Term,
    steps: u32,
) -> Term {
    if let Some(&known) = memo.get(&(formula, steps)) {
        return known;
    }
    let held = match terms.op(formula) {
        Op::Temporal(_) => ago(terms, monitor, memo, terms.args(formula)[0], steps - 1),
        _ if terms.is_temporal(formula) => {
            let args: Vec<Term> =
                terms.args(formula).iter().map(|&arg| ago(terms, monitor, memo, arg, steps)).collect();
            terms.rebuild(formula, &args)
        }
        _ if steps == 0 => formula,
        _ => {
            let later = ago(terms, monitor, memo, formula, steps - 1);
            monitor.after(later)
        }
    };
    memo.insert((formula, steps), held);
    held
}

/// The invariant that no run meets all fairness conditions more than `bound` times, so that none does so forever.
fn fair_rounds_at_most(product: &Product, bound: u64) -> (System, Term) {
    let terms = &product.system.terms;
    let mut monitor = Monitor::new(&product.system);
    let seen: Vec<_> = product.fairness.iter().map(|&fair| (monitor.flag(), fair)).collect();
    let met = |&(flag, fair): &(sal_ir::VarId, Term)| terms.or([terms.var(flag), fair]);
    let completes = terms.and(seen.iter().map(met));
    for condition in &seen {
        monitor.initially(terms.not(terms.var(condition.0)));
        monitor.at_each_step(terms.eq(terms.next(condition.0), terms.and([met(condition), terms.not(completes)])));
    }
    let rounds = monitor.variable(Var { low: Some(0.into()), ..Var::new("rounds", Sort::INT, VarKind::State) });
    let count = terms.var(rounds);
    monitor.initially(terms.eq(count, terms.num(0)));
    monitor.at_each_step(terms.eq(terms.next(rounds), terms.ite(completes, terms.add(count, terms.num(1)), count)));
    (monitor.finish(), terms.le(count, terms.num(bound)))
}
