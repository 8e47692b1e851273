//! NuSMV and Spin compute with 32 bits, and wrap around in silence.

use rustc_hash::FxHashMap;
use sal_ir::{Claim, IBig, Op, System, Term};

/// The least and the greatest value.
type Span = (IBig, IBig);

/// Refuses a system or a claim in which some values of the variables make an integer too large.
pub fn refuse_overflow(system: &System, claim: &Claim) -> Result<(), String> {
    let terms = &system.terms;
    let mut roots: Vec<Term> = system.definitions.iter().map(|&(_, value)| value).collect();
    roots.extend([system.init_formula(), system.state_formula(), system.step_formula()]);
    roots.extend(if let &Claim::Formula(formula) = claim { Some(super::syntax::expand(terms, formula)) } else { None });
    let definitions: FxHashMap<_, _> = system.definitions.iter().copied().collect();
    let mut spans: FxHashMap<Term, Option<Span>> = FxHashMap::default();
    for root in roots {
        for term in terms.post_order_until([root], |term| spans.contains_key(&term)) {
            let args: Vec<Option<&Span>> = terms.args(term).iter().map(|arg| spans[arg].as_ref()).collect();
            let span = match *terms.op(term) {
                Op::Num(ref value) => Some((value.floor(), value.ceil())),
                Op::Var(var, _) => {
                    let declared = terms.info(var).low.clone().zip(terms.info(var).high.clone());
                    declared.or_else(|| spans.get(definitions.get(&var)?)?.clone())
                }
                ref op => of_operation(op, &args),
            };
            if span.iter().any(|(low, high)| i32::try_from(low).is_err() || i32::try_from(high).is_err()) {
                let shown: String = terms.show(term).chars().take(80).collect();
                return Err(format!("`{shown}` may not fit in the 32 bits that the other checker computes with"));
            }
            spans.insert(term, span);
        }
    }
    Ok(())
}

/// It also holds the partial results, in the order in which the operation is printed.
fn of_operation(op: &Op, args: &[Option<&Span>]) -> Option<Span> {
    let size = |(low, high): &Span| (-low).max(high.clone());
    let fold = |step: fn(&Span, &Span) -> Span| {
        let mut so_far = args[0]?.clone();
        for arg in &args[1..] {
            so_far = step(&so_far, (*arg)?);
            if i32::try_from(size(&so_far)).is_err() {
                break;
            }
        }
        Some(so_far)
    };
    match op {
        Op::Add => fold(|one, other| (&one.0 + &other.0, &one.1 + &other.1)),
        Op::Mul => fold(|one, other| {
            let mut corners = [&one.0 * &other.0, &one.0 * &other.1, &one.1 * &other.0, &one.1 * &other.1];
            corners.sort();
            let [low, .., high] = corners;
            (low, high)
        }),
        Op::Ite => args[1].zip(args[2]).map(|(a, b)| (a.0.clone().min(b.0.clone()), a.1.clone().max(b.1.clone()))),
        Op::IntDiv => args[0].map(size).map(|most| (-&most, most)),
        // The divisor is added to a remainder, to make that positive. A divisor of 0 leaves the dividend.
        Op::Mod => {
            let (dividend, divisor) = args[0].zip(args[1])?;
            let twice = 2 * size(divisor);
            Some(match divisor.0 <= IBig::ZERO && divisor.1 >= IBig::ZERO {
                true => (dividend.0.clone().min(IBig::ZERO), dividend.1.clone().max(twice)),
                false => (IBig::ZERO, if i32::try_from(&twice).is_ok() { size(divisor) } else { twice }),
            })
        }
        _ => None,
    }
}
