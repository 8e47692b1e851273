//! Taylor models: polynomials in parameters between -1 and 1, with a bound on what they leave out.

use std::collections::BTreeMap;
use std::rc::Rc;

use sal_math::interval::Interval;

use crate::elementary::{Function, power};
use crate::number::Number;
use crate::rounding::{around, centred, gamma, up};

/// The monomials up to a degree, in rising degree: first 1, and then the parameters.
#[derive(Debug)]
pub struct Basis {
    degree: usize,
    degrees: Vec<usize>,
    is_square: Vec<bool>,
    /// For each monomial, its products with the first few, as far as the degree allows.
    products: Vec<Vec<usize>>,
}

impl Basis {
    pub fn new(parameters: usize, degree: usize) -> Rc<Basis> {
        // Each is the sorted list of its factors.
        let mut monomials: Vec<Vec<usize>> = vec![Vec::new()];
        let mut next = 0;
        while let Some(shorter) = monomials.get(next).filter(|it| it.len() < degree).cloned() {
            let factors = shorter.last().copied().unwrap_or(0)..parameters;
            monomials.extend(factors.map(|factor| [&shorter[..], &[factor]].concat()));
            next += 1;
        }
        let places: BTreeMap<&Vec<usize>, usize> = monomials.iter().zip(0..).collect();
        let products = |one: &Vec<usize>| {
            let place = |other: &Vec<usize>| {
                let mut product = [&one[..], other].concat();
                product.sort_unstable();
                places.get(&product).copied()
            };
            monomials.iter().map_while(place).collect()
        };
        Rc::new(Basis {
            degree,
            degrees: monomials.iter().map(Vec::len).collect(),
            is_square: monomials.iter().map(|it| it.chunks(2).all(|pair| pair.get(1) == Some(&pair[0]))).collect(),
            products: monomials.iter().map(products).collect(),
        })
    }
}

#[derive(Clone, Debug)]
pub struct Model {
    basis: Rc<Basis>,
    coefficients: Vec<f64>,
    pub radius: f64,
}

impl Model {
    /// All of a range: by a parameter if one is given.
    pub fn spanning(basis: &Rc<Basis>, range: Interval, parameter: Option<usize>) -> Model {
        let mut model = Model { basis: basis.clone(), coefficients: vec![0.0; basis.degrees.len()], radius: 0.0 };
        (model.coefficients[0], model.radius) = centred(range);
        if let Some(parameter) = parameter {
            model.coefficients[1 + parameter] = std::mem::take(&mut model.radius);
        }
        model
    }

    fn size(&self) -> f64 {
        self.coefficients.iter().map(|it| it.abs()).sum()
    }

    fn sizes_by_degree(&self) -> Vec<f64> {
        let mut sizes = vec![0.0; self.basis.degree + 1];
        self.coefficients.iter().zip(&self.basis.degrees).for_each(|(it, &degree)| sizes[degree] += it.abs());
        sizes
    }
}

impl Number for Model {
    fn constant(&self, value: Interval) -> Model {
        Model::spanning(&self.basis, value, None)
    }

    fn add_scaled(&mut self, factor: Interval, other: &Model) {
        let ((middle, spread), size) = (centred(factor), other.size());
        let rounding = gamma(1) * (self.size() + middle.abs() * size);
        self.coefficients.iter_mut().zip(&other.coefficients).for_each(|(sum, it)| *sum += middle * it);
        self.radius = up(self.radius + factor.magnitude() * other.radius + spread * size + rounding);
    }

    fn times(&self, other: &Model) -> Model {
        let (basis, mut product) = (&self.basis, self.constant(Interval::ZERO));
        for (&factor, places) in self.coefficients.iter().zip(&basis.products).filter(|(it, _)| **it != 0.0) {
            places.iter().zip(&other.coefficients).for_each(|(&at, it)| product.coefficients[at] += factor * it);
        }
        let (own, others) = (self.sizes_by_degree(), other.sizes_by_degree());
        let beyond = |degree: usize| own[degree] * others[basis.degree + 1 - degree..].iter().sum::<f64>();
        let truncated: f64 = (1..=basis.degree).map(beyond).sum();
        let (own, others): (f64, f64) = (own.iter().sum(), others.iter().sum());
        let carried = self.radius * (others + other.radius) + other.radius * own;
        product.radius = up(truncated + carried + gamma(basis.degrees.len()) * own * others);
        product
    }

    fn apply(&self, function: Function) -> Option<Model> {
        let (centre, degree, mut offset) = (Interval::point(self.coefficients[0]), self.basis.degree, self.clone());
        let range = self.range();
        (range != Interval::ALL).then_some(())?;
        offset.coefficients[0] = 0.0;
        let rest = function.coefficient(degree + 1, range.hull(centre))? * power(offset.range(), degree + 1);
        let mut sum = self.constant(function.coefficient(degree, centre)?);
        for order in (0..degree).rev() {
            sum = sum.times(&offset);
            sum.add_scaled(Interval::ONE, &self.constant(function.coefficient(order, centre)?));
        }
        sum.add_scaled(Interval::ONE, &self.constant(rest));
        Some(sum)
    }

    fn range(&self) -> Interval {
        let (mut below, mut above) = (self.radius, self.radius);
        for (&coefficient, &is_square) in self.coefficients.iter().zip(&self.basis.is_square).skip(1) {
            below += if is_square && coefficient > 0.0 { 0.0 } else { coefficient.abs() };
            above += if is_square && coefficient < 0.0 { 0.0 } else { coefficient.abs() };
        }
        let bound = |sum: f64| if sum == 0.0 { 0.0 } else { up(sum) };
        match (below + above).is_finite() && self.coefficients[0].is_finite() {
            true => around(self.coefficients[0], 0.0) + Interval::new(-bound(below), bound(above)),
            false => Interval::ALL,
        }
    }
}
