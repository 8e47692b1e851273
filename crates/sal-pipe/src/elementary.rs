//! Elementary functions of intervals, by series with a remainder: the platform's own promise no accuracy.

use std::f64::consts;

use sal_math::interval::Interval;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    Reciprocal,
    Sqrt,
    /// The root, continued below zero. It has no derivatives.
    SqrtOrZero,
    Exp,
    Ln,
    Sin,
    Cos,
}

/// The constants of the library are the nearest floats, which lie below these two.
const LN_2: Interval = Interval::new(consts::LN_2, consts::LN_2.next_up());
const HALF_PI: Interval = Interval::new(consts::FRAC_PI_2, consts::FRAC_PI_2.next_up());
const UNIT: Interval = Interval::new(-1.0, 1.0);

impl Function {
    /// `None` unless all of `x` is in the domain.
    pub fn of(self, x: Interval) -> Option<Interval> {
        Some(match self {
            Function::Reciprocal if x.low > 0.0 || x.high < 0.0 => x.reciprocal(),
            Function::Sqrt if x.low >= 0.0 => Interval::new(x.low.sqrt().next_down().max(0.0), x.high.sqrt().next_up()),
            Function::SqrtOrZero => Function::Sqrt.of(Interval::new(x.low.max(0.0), x.high.max(0.0)))?,
            Function::Ln if x.low > 0.0 => Interval::new(ln(x.low).low, ln(x.high).high),
            Function::Exp => Interval::new(exp(x.low).low, exp(x.high).high),
            Function::Sin => wave(x, 0),
            Function::Cos => wave(x, 1),
            Function::Reciprocal | Function::Sqrt | Function::Ln => return None,
        })
    }

    /// With no promise of accuracy.
    pub fn roughly(self, x: f64) -> Option<f64> {
        let value = match self {
            Function::Reciprocal => x.recip(),
            Function::Sqrt => x.sqrt(),
            Function::SqrtOrZero => x.max(0.0).sqrt(),
            Function::Exp => x.exp(),
            Function::Ln => x.ln(),
            Function::Sin => x.sin(),
            Function::Cos => x.cos(),
        };
        value.is_finite().then_some(value)
    }

    /// The derivative of this order, divided by its factorial.
    pub fn coefficient(self, order: usize, x: Interval) -> Option<Interval> {
        let over_factorial = |value: Interval| (2..=order).fold(value, |value, k| value * inverse(k));
        let falling = || Some(power(-Function::Reciprocal.of(x)?, order));
        Some(match self {
            _ if order == 0 => self.of(x)?,
            Function::Exp => over_factorial(self.of(x)?),
            Function::Sin => over_factorial(wave(x, order)),
            Function::Cos => over_factorial(wave(x, order + 1)),
            Function::Reciprocal => self.of(x)? * falling()?,
            Function::Ln if x.low > 0.0 => -falling()? * inverse(order),
            Function::Ln | Function::SqrtOrZero => return None,
            Function::Sqrt => {
                let product = (0..order).fold(self.of(x)?, |product, k| product * Interval::point(k as f64 - 0.5));
                over_factorial(product) * falling()?
            }
        })
    }
}

pub fn inverse(count: usize) -> Interval {
    Interval::point(count as f64).reciprocal()
}

pub fn square(x: Interval) -> Interval {
    let size = Interval::new(x.low.max(-x.high).max(0.0), x.magnitude());
    let product = size * size;
    Interval::new(product.low.max(0.0), product.high)
}

pub fn power(x: Interval, exponent: usize) -> Interval {
    match exponent {
        0 => Interval::ONE,
        even if even % 2 == 0 => square(power(x, even / 2)),
        odd => x * power(x, odd - 1),
    }
}

fn two_to(exponent: i64) -> Interval {
    Interval::point(f64::from_bits(((exponent + 1023) as u64) << 52))
}

fn exp(x: f64) -> Interval {
    if x.abs() > 700.0 || x.is_nan() {
        return Interval::new(if x > 0.0 { 1e300 } else { 0.0 }, if x < 0.0 { 1e-300 } else { f64::INFINITY });
    }
    let doublings = (x / consts::LN_2).round();
    let rest = Interval::point(x) - Interval::point(doublings) * LN_2;
    // The rest is below a half, so what the innermost factor stands for is between 0 and 2.
    (1..=16).rev().fold(Interval::new(0.0, 2.0), |sum, k| Interval::ONE + rest * inverse(k) * sum)
        * two_to(doublings as i64)
}

fn ln(x: f64) -> Interval {
    if !(1e-300..=1e300).contains(&x) {
        return if x < 1.0 { Interval::new(-746.0, -690.0) } else { Interval::new(690.0, f64::INFINITY) };
    }
    let doublings = ((x * consts::SQRT_2).to_bits() >> 52) as i64 - 1023;
    let near_one = Interval::point(x) * two_to(-doublings);
    let ratio = (near_one - Interval::ONE) * (near_one + Interval::ONE).reciprocal();
    let sum = (0..12).rev().fold(Interval::new(0.0, 1.0), |sum, k| inverse(2 * k + 1) + square(ratio) * sum);
    Interval::point(2.0) * ratio * sum + Interval::point(doublings as f64) * LN_2
}

/// The sine, so many quarter turns further on.
fn wave(x: Interval, quarters: usize) -> Interval {
    if !(x.magnitude() < 1e9 && x.width() < 7.0) {
        return UNIT;
    }
    let turns = x * HALF_PI.reciprocal();
    let passed = (turns.low.ceil() as i64..=turns.high.floor() as i64).map(|turn| (turn + quarters as i64) & 3);
    let peaks = passed.filter(|turn| turn % 2 == 1).map(|turn| Interval::point(2.0 - turn as f64));
    peaks.fold(wave_at(x.low, quarters).hull(wave_at(x.high, quarters)), Interval::hull).meet(UNIT)
}

fn wave_at(x: f64, quarters: usize) -> Interval {
    let turns = (x / consts::FRAC_PI_2).round();
    let rest = Interval::point(x) - Interval::point(turns) * HALF_PI;
    let quarter = (turns as i64 + quarters as i64) & 3;
    let odd = usize::from(quarter % 2 == 0);
    let term = |sum, k: usize| Interval::ONE - square(rest) * inverse((2 * k + odd) * (2 * k + odd - 1)) * sum;
    let value = (1..=10).rev().fold(UNIT, term) * power(rest, odd);
    if quarter < 2 { value } else { -value }
}
