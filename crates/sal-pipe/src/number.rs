//! What a program can compute with.

use sal_math::interval::Interval;

use crate::elementary::{Function, square};

pub trait Number: Clone {
    /// A constant of the same shape as this number.
    fn constant(&self, value: Interval) -> Self;
    fn add_scaled(&mut self, factor: Interval, other: &Self);
    fn times(&self, other: &Self) -> Self;
    /// `None` if it may be outside the domain.
    fn apply(&self, function: Function) -> Option<Self>;
    fn range(&self) -> Interval;

    fn squared(&self) -> Self {
        self.times(self)
    }

    /// What stands for one of two numbers, if anything does.
    fn either(&self, _other: &Self) -> Option<Self> {
        None
    }

    fn scaled(&self, factor: Interval) -> Self {
        let mut product = self.constant(Interval::ZERO);
        product.add_scaled(factor, self);
        product
    }
}

/// Only for guesses: it encloses nothing.
impl Number for f64 {
    fn constant(&self, value: Interval) -> f64 {
        value.middle()
    }

    fn add_scaled(&mut self, factor: Interval, other: &f64) {
        *self += factor.middle() * other;
    }

    fn times(&self, other: &f64) -> f64 {
        self * other
    }

    fn apply(&self, function: Function) -> Option<f64> {
        function.roughly(*self)
    }

    fn range(&self) -> Interval {
        Interval::point(*self)
    }
}

impl Number for Interval {
    fn constant(&self, value: Interval) -> Interval {
        value
    }

    fn add_scaled(&mut self, factor: Interval, other: &Interval) {
        *self = *self + factor * *other;
    }

    fn times(&self, other: &Interval) -> Interval {
        *self * *other
    }

    fn apply(&self, function: Function) -> Option<Interval> {
        function.of(*self)
    }

    fn range(&self) -> Interval {
        *self
    }

    fn squared(&self) -> Interval {
        square(*self)
    }

    fn either(&self, other: &Interval) -> Option<Interval> {
        Some(self.hull(*other))
    }
}

/// The range of a smooth function on a box, and of its partial derivatives. Those past the end of `slopes` are zero.
#[derive(Clone, Debug)]
pub struct Jet {
    pub value: Interval,
    slopes: Vec<Interval>,
}

impl Jet {
    pub fn fixed(value: Interval) -> Jet {
        Jet { value, slopes: Vec::new() }
    }

    pub fn variable(index: usize, value: Interval) -> Jet {
        Jet { value, slopes: (0..=index).map(|at| if at == index { Interval::ONE } else { Interval::ZERO }).collect() }
    }

    pub fn variables(values: &[Interval]) -> Vec<Jet> {
        values.iter().enumerate().map(|(index, &value)| Jet::variable(index, value)).collect()
    }

    pub fn slope(&self, index: usize) -> Interval {
        self.slopes.get(index).copied().unwrap_or(Interval::ZERO)
    }

    fn add_slopes(&mut self, factor: Interval, other: &Jet) {
        if self.slopes.len() < other.slopes.len() {
            self.slopes.resize(other.slopes.len(), Interval::ZERO);
        }
        for (sum, &slope) in self.slopes.iter_mut().zip(&other.slopes).filter(|(_, it)| **it != Interval::ZERO) {
            *sum = *sum + factor * slope;
        }
    }
}

impl Number for Jet {
    fn constant(&self, value: Interval) -> Jet {
        Jet::fixed(value)
    }

    fn add_scaled(&mut self, factor: Interval, other: &Jet) {
        self.value.add_scaled(factor, &other.value);
        self.add_slopes(factor, other);
    }

    fn times(&self, other: &Jet) -> Jet {
        let mut product = Jet::fixed(self.value * other.value);
        product.add_slopes(self.value, other);
        product.add_slopes(other.value, self);
        product
    }

    fn apply(&self, function: Function) -> Option<Jet> {
        let mut result = Jet::fixed(function.of(self.value)?);
        result.add_slopes(function.coefficient(1, self.value)?, self);
        Some(result)
    }

    fn range(&self) -> Interval {
        self.value
    }

    fn squared(&self) -> Jet {
        Jet { value: square(self.value), ..self.times(self) }
    }
}
