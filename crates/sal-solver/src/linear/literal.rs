//! Propositional literals.

/// Twice the variable, plus one if it is negated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Lit(pub u32);

impl Lit {
    pub const TRUE: Lit = Lit(0);
    pub const FALSE: Lit = Lit(1);

    #[inline]
    pub fn new(var: usize, truth: bool) -> Lit {
        Lit(2 * var as u32 + u32::from(!truth))
    }

    #[inline]
    pub fn constant(truth: bool) -> Lit {
        Lit::new(0, truth)
    }

    #[inline]
    pub fn var(self) -> usize {
        self.0 as usize / 2
    }

    #[inline]
    pub fn is_positive(self) -> bool {
        self.0 & 1 == 0
    }

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl std::ops::Not for Lit {
    type Output = Lit;
    #[inline]
    fn not(self) -> Lit {
        Lit(self.0 ^ 1)
    }
}
