//! What the pictures of a flowpipe show. The report and the editor only scale them and draw them.

use sal_ir::{Band, Margin};

use crate::plots::Axis;

/// Rectangles that together hold every run. Each axis has two places for each, and then one for each bound.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Tube {
    pub across: Axis,
    pub up: Axis,
    pub rectangles: usize,
}

/// Margins in words and in pictures.
#[derive(serde::Serialize)]
pub struct Reach {
    pub margins: Vec<String>,
    pub tubes: Vec<Tube>,
}

impl Reach {
    pub fn new(margins: &[Margin]) -> Reach {
        Reach { margins: margins.iter().map(ToString::to_string).collect(), tubes: Tube::all(margins) }
    }
}

impl Tube {
    /// One for each quantity against time, and then one for the plane of each two, those of the first two first.
    fn all(margins: &[Margin]) -> Vec<Tube> {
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
        let plane = |one: &Margin, other: &Margin| Tube {
            across: range(one),
            up: range(other),
            rectangles: one.bands.len().min(other.bands.len()),
        };
        let pairs =
            margins.iter().enumerate().flat_map(|(at, other)| margins[..at].iter().map(move |one| (one, other)));
        margins.iter().map(over_time).chain(pairs.map(|(one, other)| plane(one, other))).collect()
    }
}
