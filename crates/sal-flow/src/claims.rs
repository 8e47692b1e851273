//! The kinds of temporal formula that flows tell apart.

use rustc_hash::FxHashMap;
use sal_ir::{Claim, Op, Temporal, Term, Terms, VarKind};

/// A formula as `G(invariant) AND rest`. Only the invariant speaks of the instants of a flow.
#[derive(Clone, Copy)]
pub struct Parts {
    pub invariant: Term,
    pub rest: Term,
}

impl Parts {
    pub fn of(terms: &Terms, formula: Term) -> Parts {
        let part = |conjunct| Parts::within(terms, conjunct).unwrap_or(Parts { invariant: Term::TRUE, rest: conjunct });
        let parts: Vec<Parts> = terms.conjuncts(formula).into_iter().map(part).collect();
        Parts {
            invariant: terms.and(parts.iter().map(|part| part.invariant)),
            rest: terms.and(parts.iter().map(|part| part.rest)),
        }
    }

    fn within(terms: &Terms, conjunct: Term) -> Option<Parts> {
        use Temporal::{AG, EF, EU, F, G, U};
        terms.is_temporal(conjunct).then_some(())?;
        if let Some(invariant) = Claim::Formula(conjunct).invariant(terms) {
            return Some(Parts { invariant, rest: Term::TRUE });
        }
        let is_negated = *terms.op(conjunct) == Op::Not;
        let inner = if is_negated { terms.args(conjunct)[0] } else { conjunct };
        let signed = |term| if is_negated { terms.not(term) } else { term };
        match (terms.op(inner), terms.args(inner), is_negated) {
            (Op::Temporal(G | AG), &[body], false)
            | (Op::Temporal(F | EF), &[body], true)
            | (Op::Temporal(U | EU), &[Term::TRUE, body], true) => {
                let Parts { invariant, rest } = Parts::of(terms, signed(body));
                (!terms.is_temporal(rest)).then(|| Parts { invariant: terms.and([invariant, rest]), rest: Term::TRUE })
            }
            (&Op::Forall(bound), &[body], false) | (&Op::Exists(bound), &[body], true) => {
                Some(Parts::of(terms, signed(body)).map(|part| terms.forall(bound, part)))
            }
            // A condition on indices and constants, as a quantifier over a subtype has.
            (Op::Or, _, false) | (Op::And, _, true) => {
                let is_fixed = |&case: &Term| {
                    !terms.is_temporal(case)
                        && terms.free_vars([case]).iter().all(|&var| terms.info(var).kind == VarKind::Rigid)
                };
                let (fixed, others): (Vec<Term>, Vec<Term>) = terms.disjuncts(conjunct).into_iter().partition(is_fixed);
                let (fixed, [only]) = (terms.or(fixed), others.try_into().ok()?);
                Some(Parts::of(terms, only).map(|part| terms.or([fixed, part])))
            }
            _ => None,
        }
    }

    fn map(self, change: impl Fn(Term) -> Term) -> Parts {
        Parts { invariant: change(self.invariant), rest: change(self.rest) }
    }
}

/// Whether a finite run shows each violation, be it one that can go on or not. Such a formula holds of a system if it
/// holds of one with more steps.
pub fn is_safety(terms: &Terms, formula: Term) -> bool {
    use Temporal::{AG, AX, EF, EU, EX, F, G, U, X};
    // For each term, and for its negation.
    let mut safe: FxHashMap<Term, [bool; 2]> = FxHashMap::default();
    for term in terms.post_order([formula]) {
        let [holds, fails] = [0, 1].map(|side| terms.args(term).iter().all(|arg| safe[arg][side]));
        let both = match terms.op(term) {
            Op::Not => [fails, holds],
            Op::And | Op::Or | Op::Forall(_) | Op::Temporal(X) => [holds, fails],
            Op::Temporal(G | AG | AX) => [holds, false],
            Op::Temporal(F | U | EF | EU | EX) => [false, fails],
            Op::Temporal(_) => [false; 2],
            _ => [holds && fails; 2],
        };
        safe.insert(term, both);
    }
    safe[&formula][0]
}

/// For a formula whose only temporal operator is `X`: a number of steps without which no run breaks it, and the number
/// that it looks ahead.
pub fn lookahead(terms: &Terms, formula: Term) -> (usize, usize) {
    // The steps needed to see a term fail, to see it hold, and to see all of it.
    let mut needs: FxHashMap<Term, [usize; 3]> = FxHashMap::default();
    for term in terms.post_order([formula]) {
        let all = |side: usize| terms.args(term).iter().map(|arg| needs[arg][side]).collect::<Vec<_>>();
        let least = |side| all(side).into_iter().min().unwrap_or(0);
        let most = |side| all(side).into_iter().max().unwrap_or(0);
        let own = match terms.op(term) {
            Op::Temporal(_) => [0, 1, 2].map(|side| most(side) + 1),
            Op::Not => [most(1), most(0), most(2)],
            Op::And => [least(0), most(1), most(2)],
            Op::Or => [most(0), least(1), most(2)],
            _ => [least(0).min(least(1)), least(0).min(least(1)), most(2)],
        };
        needs.insert(term, own);
    }
    (needs[&formula][0], needs[&formula][2])
}
