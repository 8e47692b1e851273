//! For each unbounded integer, the greatest number that divides the differences of all its values so far.

use sal_ir::number_traits::{Gcd, UnsignedAbs};
use sal_ir::{Evaluator, IBig, Sort, Term, Terms, UBig};

struct Stride {
    quantity: Term,
    first: Option<IBig>,
    /// Zero while it has had only one value.
    length: UBig,
}

pub(super) struct Strides(Vec<Stride>);

impl Strides {
    pub fn new(terms: &Terms, quantities: impl Iterator<Item = Term>) -> Strides {
        let is_unbounded = |&quantity: &Term| {
            let info = terms.as_var(quantity).map(|(var, _)| terms.info(var));
            info.is_some_and(|info| info.sort == Sort::INT && (info.low.is_none() || info.high.is_none()))
        };
        let stride = |quantity| Stride { quantity, first: None, length: UBig::ZERO };
        Strides(quantities.filter(is_unbounded).map(stride).collect())
    }

    /// Says whether a stride changed.
    pub fn include(&mut self, state: &mut Evaluator) -> bool {
        let mut changed = false;
        for Stride { quantity, first, length } in &mut self.0 {
            let value = state.value(*quantity).ok().and_then(|value| Some(value.as_num()?.floor()));
            let distance =
                value.map_or(UBig::ONE, |value| (&value - &*first.get_or_insert(value.clone())).unsigned_abs());
            if !distance.is_zero() {
                let shorter = distance.gcd(&*length);
                changed |= shorter != *length;
                *length = shorter;
            }
        }
        changed
    }

    pub fn formulas(&self, terms: &Terms) -> Vec<Term> {
        let congruence = |stride: &Stride| {
            let remainder = |value: Term| terms.modulo(value, terms.num(stride.length.clone()));
            Some(terms.eq(remainder(stride.quantity), remainder(terms.num(stride.first.clone()?))))
        };
        self.0.iter().filter(|stride| stride.length > UBig::ONE).filter_map(congruence).collect()
    }
}
