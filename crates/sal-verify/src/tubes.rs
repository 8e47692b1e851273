//! What the pictures of a flowpipe show. The report only scales them and draws them.

use sal_ir::{Band, Margin};

use crate::plots::Axis;

/// Rectangles that together hold every run. Each axis has two places for each, and then one for each bound.
#[derive(Clone, Debug, PartialEq)]
pub struct Tube {
    pub across: Axis,
    pub up: Axis,
    pub rectangles: usize,
}

impl Tube {
    /// One for each quantity against time, and one for the plane of the first two.
    pub fn all(margins: &[Margin]) -> Vec<Tube> {
        let range = |margin: &Margin| {
            let bounds = margin.lower.iter().chain(&margin.upper).map(|side| side.value);
            let values: Vec<f64> = margin.bands.iter().flat_map(|it| [it.low, it.high]).chain(bounds).collect();
            Axis::new(&margin.quantity, &values)
        };
        let over_time = |margin: &Margin| {
            // What has no end is drawn a little past the rest.
            let last = margin.bands.iter().map(|it| it.to.unwrap_or(it.from)).fold(0.0, f64::max);
            let ends = |it: &Band| [it.from, it.to.unwrap_or(1.1 * last)];
            let times: Vec<f64> = margin.bands.iter().flat_map(ends).collect();
            Tube { across: Axis::new("time", &times), up: range(margin), rectangles: margin.bands.len() }
        };
        let plane =
            |[one, other]: &[Margin; 2]| Tube { across: range(one), up: range(other), rectangles: one.bands.len() };
        margins.iter().map(over_time).chain(margins.first_chunk().map(plane)).collect()
    }
}
