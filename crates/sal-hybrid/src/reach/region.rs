//! Boxes, and closed polyhedra that narrow them.

use sal_math::interval::Interval;

pub type Bounds = Vec<Interval>;

/// `constant + Σ coefficient · value ≤ 0`
#[derive(Clone, Debug, PartialEq)]
pub struct HalfSpace {
    pub coefficients: Vec<(usize, Interval)>,
    pub constant: Interval,
}

impl HalfSpace {
    fn value(&self, bounds: &[Interval]) -> Interval {
        self.coefficients.iter().fold(self.constant, |sum, &(index, factor)| sum + factor * bounds[index])
    }

    /// Removes from the box only points outside the half-space. Returns whether any point may be left.
    pub fn narrow(&self, bounds: &mut [Interval]) -> bool {
        for &(index, coefficient) in &self.coefficients {
            let others = self.coefficients.iter().filter(|&&(other, _)| other != index);
            let rest = others.fold(self.constant, |sum, &(other, factor)| sum + factor * bounds[other]);
            let allowed = Interval::new(f64::NEG_INFINITY, -rest.low) * coefficient.reciprocal();
            bounds[index] = bounds[index].meet(allowed);
            if bounds[index].is_empty() {
                return false;
            }
        }
        !self.coefficients.is_empty() || self.constant.low <= 0.0
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Region {
    pub bounds: Bounds,
    /// The faces that are not parallel to an axis.
    pub oblique: Vec<HalfSpace>,
}

impl Region {
    pub fn everything(size: usize) -> Region {
        Region { bounds: vec![Interval::ALL; size], oblique: Vec::new() }
    }

    /// `None` if it is certainly empty.
    pub fn meet(&self, other: &Region) -> Option<Region> {
        let mut both =
            Region { bounds: self.bounds.clone(), oblique: [self.oblique.as_slice(), &other.oblique].concat() };
        both.bounds = both.clip(&other.bounds)?;
        Some(both)
    }

    pub fn may_meet(&self, bounds: &[Interval]) -> bool {
        let overlaps = self.bounds.iter().zip(bounds).all(|(own, &other)| !own.meet(other).is_empty());
        overlaps && (self.oblique.is_empty() || self.clip(bounds).is_some())
    }

    /// A box around the part of `bounds` that is in the region, unless there certainly is none.
    pub fn clip(&self, bounds: &[Interval]) -> Option<Bounds> {
        let mut bounds: Bounds = self.bounds.iter().zip(bounds).map(|(own, &other)| own.meet(other)).collect();
        let mut twice = self.oblique.iter().chain(&self.oblique);
        (!bounds.iter().any(|range| range.is_empty()) && twice.all(|face| face.narrow(&mut bounds))).then_some(bounds)
    }

    pub fn surrounds(&self, bounds: &[Interval]) -> bool {
        self.box_contains(bounds) && self.oblique.iter().all(|face| face.value(bounds).high <= 0.0)
    }

    pub fn certainly_contains(&self, other: &Region) -> bool {
        self.box_contains(&other.bounds) && self.oblique.iter().all(|face| other.oblique.contains(face))
    }

    fn box_contains(&self, bounds: &[Interval]) -> bool {
        self.bounds.iter().zip(bounds).all(|(own, &other)| own.meet(other) == other)
    }
}
