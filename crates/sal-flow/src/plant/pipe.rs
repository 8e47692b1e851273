//! Computes the flowpipe that evidence describes.

use sal_ir::{Band, Margin, Pipe, Rational, Term};
use sal_math::number::{approximate, exact, literal, round_down, round_up};
use sal_pipe::barrier::{Barrier, Level};
use sal_pipe::outcome::{Failure, Slice, Stop, Tube};
use sal_pipe::{Interval, linear, taylor};

use super::calculus::derivative;
use super::reading::Plant;
use super::translation::bounded_quantities;

const MARGIN_DIGITS: i32 = 4;

/// Shows that the invariant holds at every instant, and says by how much.
pub fn prove(plant: &Plant, invariant: Term, pipe: &Pipe, stop: Stop) -> Result<Vec<Margin>, Failure> {
    let automaton = plant.automaton(invariant).map_err(|_| Failure::Unsuited)?;
    let tube = match pipe {
        Pipe::Support => linear::prove(&automaton, stop)?,
        Pipe::Taylor { fineness, cuts } => taylor::cover(&automaton, *fineness, cuts, stop)?,
        Pipe::Barrier { region, function } => {
            let level = function.map(|it| level(plant, it).ok_or(Failure::Unsuited)).transpose()?;
            let region: Vec<Interval> = region.iter().map(|&[low, high]| Interval::new(low, high)).collect();
            Barrier::new(&automaton, level.as_ref(), stop).ok_or(Failure::Unsuited)?.prove(&region)?;
            Tube::default()
        }
    };
    let quantities = bounded_quantities(plant.terms, invariant).into_iter().enumerate();
    Ok(quantities
        .filter_map(|(at, (quantity, bounds))| margin(&tube, at, plant.terms.show(quantity), bounds))
        .collect())
}

/// For a function of the state variables of a plant with one flow.
pub fn level(plant: &Plant, function: Term) -> Option<Level> {
    let (terms, [step]) = (plant.terms, &plant.places.first()?.steps[..]) else { return None };
    let is_state = |&(var, step): &(_, u32)| step == 0 && plant.column(var).is_some_and(|it| it < plant.size);
    (terms.sort(function).is_numeric() && terms.timed_vars([function]).iter().all(is_state)).then_some(())?;
    let never_grows = derivative(terms, &step.rates, function).is_some_and(|it| it.is_never_positive());
    Some(Level { function: plant.compile([function]).ok()?, never_grows })
}

fn margin(tube: &Tube, at: usize, quantity: String, [lower, upper]: [Option<Rational>; 2]) -> Option<Margin> {
    let range = tube.range(at)?;
    let (least, most) = (round_down(&exact(range.low)?, MARGIN_DIGITS), round_up(&exact(range.high)?, MARGIN_DIGITS));
    // The quantity is proved to keep to its bounds, however coarse its enclosure is.
    let (least, most) =
        (lower.iter().cloned().fold(least, Rational::max), upper.iter().cloned().fold(most, Rational::min));
    let band = |slice: &Slice| Band {
        from: slice.time.low.max(0.0),
        to: Some(slice.time.high).filter(|it| it.is_finite()),
        low: slice.ranges[at].low,
        high: slice.ranges[at].high,
    };
    let side = |reached: &Rational, bound: Option<Rational>| {
        bound.map(|it| sal_ir::Side { reached: literal(reached), bound: literal(&it), value: approximate(&it) })
    };
    let bands = tube.slices.iter().map(band).collect();
    Some(Margin { quantity, lower: side(&least, lower), upper: side(&most, upper), bands })
}
