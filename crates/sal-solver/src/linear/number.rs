//! Rationals in two machine words. An overflow raises a flag, after which every result is to be discarded.

use std::cell::Cell;
use std::cmp::Ordering;
use std::ops::{Add, Div, Mul, Neg, Sub};

use sal_ir::Rational;

thread_local!(static OVERFLOWED: Cell<bool> = const { Cell::new(false) });

pub(super) fn has_overflowed() -> bool {
    OVERFLOWED.get()
}

pub(super) fn forget_overflow() {
    OVERFLOWED.set(false);
}

/// The least numerator that can be negated.
const LEAST: i64 = -i64::MAX;

/// In lowest terms, with a positive denominator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Fraction(i64, i64);

fn gcd(mut one: u128, mut other: u128) -> u128 {
    while (one | other) >> 64 != 0 && other != 0 {
        (one, other) = (other, one % other);
    }
    if other == 0 {
        return one;
    }
    let (mut one, mut other) = (one as u64, other as u64);
    while other != 0 {
        (one, other) = (other, one % other);
    }
    one.into()
}

impl Fraction {
    pub const ZERO: Fraction = Fraction(0, 1);
    pub const ONE: Fraction = Fraction(1, 1);

    pub fn whole(value: i64) -> Fraction {
        Fraction::exact(value.into(), 1)
    }

    #[inline]
    fn exact(numerator: i128, denominator: i128) -> Fraction {
        if numerator.abs() <= i64::MAX.into() && (1..=i64::MAX.into()).contains(&denominator) {
            return Fraction(numerator as i64, denominator as i64);
        }
        OVERFLOWED.set(true);
        Fraction::ONE
    }

    #[inline]
    fn reduced(numerator: i128, denominator: i128) -> Fraction {
        if denominator > 0 && denominator & (denominator - 1) == 0 {
            let twos = (numerator | denominator).trailing_zeros();
            return Fraction::exact(numerator >> twos, denominator >> twos);
        }
        Fraction::divided(numerator, denominator)
    }

    fn divided(numerator: i128, denominator: i128) -> Fraction {
        let common = gcd(numerator.unsigned_abs(), denominator.unsigned_abs()).max(1) as i128 * denominator.signum();
        match (i64::try_from(numerator), i64::try_from(denominator), common) {
            (.., 0 | 1) => Fraction::exact(numerator, denominator),
            (Ok(numerator), Ok(denominator), 2..) => {
                Fraction::exact((numerator / common as i64).into(), (denominator / common as i64).into())
            }
            _ => Fraction::exact(numerator / common, denominator / common),
        }
    }

    pub fn of(value: &Rational) -> Option<Fraction> {
        let (numerator, denominator) =
            (i64::try_from(value.numerator()).ok()?, i64::try_from(value.denominator()).ok()?);
        Some(Fraction::exact(numerator.into(), denominator.into()))
    }

    pub fn to_rational(self) -> Rational {
        Rational::from_parts(self.0.into(), self.1.unsigned_abs().into())
    }

    pub fn is_zero(self) -> bool {
        self.0 == 0
    }

    pub fn is_positive(self) -> bool {
        self.0 > 0
    }

    pub fn is_whole(self) -> bool {
        self.1 == 1
    }

    pub fn floor(self) -> Fraction {
        Fraction(self.0.div_euclid(self.1), 1)
    }

    /// The greatest fraction of which both are whole multiples.
    pub fn common_measure(self, other: Fraction) -> Fraction {
        let (one, other, denominator) = self.over_common_denominator(other);
        Fraction::reduced(gcd(one.unsigned_abs(), other.unsigned_abs()) as i128, denominator)
    }

    #[inline]
    fn over_common_denominator(self, other: Fraction) -> (i128, i128, i128) {
        let product = |one: i64, other: i64| i128::from(one) * i128::from(other);
        (product(self.0, other.1), product(other.0, self.1), product(self.1, other.1))
    }
}

impl Add for Fraction {
    type Output = Fraction;
    #[inline]
    fn add(self, other: Fraction) -> Fraction {
        if let (1, 1, Some(sum @ LEAST..)) = (self.1, other.1, self.0.checked_add(other.0)) {
            return Fraction(sum, 1);
        }
        let (one, another, denominator) = self.over_common_denominator(other);
        if self.1 == 1 || other.1 == 1 {
            Fraction::exact(one + another, denominator)
        } else {
            Fraction::reduced(one + another, denominator)
        }
    }
}

impl Mul for Fraction {
    type Output = Fraction;
    #[inline]
    fn mul(self, other: Fraction) -> Fraction {
        if let (1, 1, Some(product @ LEAST..)) = (self.1, other.1, self.0.checked_mul(other.0)) {
            return Fraction(product, 1);
        }
        let (numerator, denominator) =
            (i128::from(self.0) * i128::from(other.0), i128::from(self.1) * i128::from(other.1));
        if denominator == 1 { Fraction::exact(numerator, 1) } else { Fraction::reduced(numerator, denominator) }
    }
}

impl Div for Fraction {
    type Output = Fraction;
    fn div(self, other: Fraction) -> Fraction {
        let (one, other, _) = self.over_common_denominator(other);
        Fraction::reduced(one, other)
    }
}

impl Neg for Fraction {
    type Output = Fraction;
    fn neg(self) -> Fraction {
        Fraction(-self.0, self.1)
    }
}

impl Sub for Fraction {
    type Output = Fraction;
    #[inline]
    fn sub(self, other: Fraction) -> Fraction {
        self.add(-other)
    }
}

impl Ord for Fraction {
    #[inline]
    fn cmp(&self, other: &Fraction) -> Ordering {
        if self.1 == other.1 {
            return self.0.cmp(&other.0);
        }
        let (one, other, _) = self.over_common_denominator(*other);
        one.cmp(&other)
    }
}

impl PartialOrd for Fraction {
    #[inline]
    fn partial_cmp(&self, other: &Fraction) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// A fraction plus a multiple of an infinitesimal, which turns strict bounds into weak ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Point {
    pub main: Fraction,
    pub small: Fraction,
}

impl Point {
    pub const ZERO: Point = Point::at(Fraction::ZERO);
    pub const INFINITESIMAL: Point = Point { main: Fraction::ZERO, small: Fraction::ONE };

    pub const fn at(main: Fraction) -> Point {
        Point { main, small: Fraction::ZERO }
    }

    /// `self + factor * other`
    #[inline]
    pub fn plus(self, factor: Fraction, other: Point) -> Point {
        let add = |own: Fraction, other: Fraction| if other.is_zero() { own } else { own + factor * other };
        Point { main: add(self.main, other.main), small: add(self.small, other.small) }
    }

    pub fn floor(self) -> Point {
        let is_just_below = self.main.is_whole() && self.small < Fraction::ZERO;
        Point::at(if is_just_below { self.main - Fraction::ONE } else { self.main.floor() })
    }
}
