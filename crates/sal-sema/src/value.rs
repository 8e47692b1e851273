//! Numbers as far as the type checker knows them, for comparing the bounds of ranges.

use crate::DeclId;
use dashu_base::{Abs, BitTest, UnsignedAbs};
use dashu_ratio::RBig;
use smol_str::SmolStr;
use std::fmt;
use std::sync::Arc;

/// Beyond these sizes a value counts as unknown, so that repeated squaring stays cheap.
const MAX_BITS: usize = 4096;
const MAX_TERMS: usize = 16;

/// A number, a linear term over parameters and uninterpreted constants, or unknown.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Value(Option<Arc<Linear>>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Linear {
    constant: RBig,
    terms: Vec<(Atom, RBig)>,
}

/// A parameter of the header or module `owner`, or the uninterpreted constant `owner`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Atom {
    pub owner: DeclId,
    pub index: u32,
    pub name: SmolStr,
}

impl From<RBig> for Value {
    fn from(constant: RBig) -> Self {
        Self::new(Linear { constant, terms: Vec::new() })
    }
}

impl From<Atom> for Value {
    fn from(atom: Atom) -> Self {
        Self::new(Linear { constant: RBig::ZERO, terms: vec![(atom, RBig::ONE)] })
    }
}

impl Value {
    pub(crate) const UNKNOWN: Self = Self(None);

    fn new(mut linear: Linear) -> Self {
        linear.terms.retain(|it| !it.1.is_zero());
        let is_small = |it: &RBig| it.numerator().unsigned_abs().bit_len() + it.denominator().bit_len() <= MAX_BITS;
        let fits = is_small(&linear.constant) && linear.terms.iter().all(|it| is_small(&it.1));
        Self((fits && linear.terms.len() <= MAX_TERMS).then(|| Arc::new(linear)))
    }

    pub fn is_known(&self) -> bool {
        self.0.is_some()
    }

    pub fn as_number(&self) -> Option<&RBig> {
        self.0.as_ref().filter(|it| it.terms.is_empty()).map(|it| &it.constant)
    }

    /// The number, given that of each parameter by its owner and index.
    pub fn evaluate(&self, parameter: impl Fn(DeclId, u32) -> Option<RBig>) -> Option<RBig> {
        self.replace(|atom| parameter(atom.owner, atom.index).map(Value::from)).as_number().cloned()
    }

    pub(crate) fn is_symbolic(&self) -> bool {
        self.0.as_ref().is_some_and(|it| !it.terms.is_empty())
    }

    /// `self + factor * other`
    pub(crate) fn plus(&self, factor: &RBig, other: &Self) -> Self {
        let (Some(this), Some(other)) = (&self.0, &other.0) else { return Self::UNKNOWN };
        let mut sum = Linear { constant: &this.constant + factor * &other.constant, terms: this.terms.clone() };
        for (atom, coefficient) in &other.terms {
            match sum.terms.iter_mut().find(|it| it.0 == *atom) {
                Some(term) => term.1 += factor * coefficient,
                None => sum.terms.push((atom.clone(), factor * coefficient)),
            }
        }
        Self::new(sum)
    }

    pub(crate) fn times(&self, factor: &RBig) -> Self {
        Self::from(RBig::ZERO).plus(factor, self)
    }

    /// False only if the two are known to be different terms.
    pub(crate) fn may_equal(&self, other: &Self) -> bool {
        self == other
            || self.plus(&RBig::NEG_ONE, other).0.is_none_or(|it| it.terms.is_empty() && it.constant.is_zero())
    }

    pub(crate) fn replace(&self, replacement: impl Fn(&Atom) -> Option<Value>) -> Self {
        let Some(linear) = self.0.as_ref().filter(|it| !it.terms.is_empty()) else { return self.clone() };
        linear.terms.iter().fold(linear.constant.clone().into(), |sum: Self, (atom, coefficient)| {
            sum.plus(coefficient, &replacement(atom).unwrap_or_else(|| atom.clone().into()))
        })
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Some(linear) = &self.0 else { return f.write_str("_") };
        let terms = linear.terms.iter().map(|(atom, coefficient)| (coefficient, Some(&atom.name)));
        let constant = (linear.terms.is_empty() || !linear.constant.is_zero()).then_some((&linear.constant, None));
        for (index, (number, name)) in terms.chain(constant).enumerate() {
            f.write_str(match (index, *number < RBig::ZERO) {
                (0, true) => "-",
                (0, false) => "",
                (_, true) => " - ",
                (_, false) => " + ",
            })?;
            match (number.clone().abs(), name) {
                (size, Some(name)) if size.is_one() => f.write_str(name)?,
                (size, Some(name)) => write!(f, "{size} * {name}")?,
                (size, None) => write!(f, "{size}")?,
            }
        }
        Ok(())
    }
}
