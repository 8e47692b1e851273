//! Steers an affine flow into a violation. The support function says which corner and which input do the most.

use sal_flow::plant::Plant;
use sal_ir::{Course, Lasts, Leg, Rational};
use sal_math::number::{approximate, short};
use sal_pipe::Interval;
use sal_pipe::automaton::Automaton;
use sal_pipe::linear::{Aim, Piece, Sweep};
use sal_pipe::outcome::Stop;
use sal_pipe::program::Truth;

use crate::choices::all_along;

/// An instant at which the claim fails if one form is taken as far as it can go.
#[derive(Clone, Copy)]
struct Target {
    form: usize,
    /// 1 for its upper end, and -1 for its lower.
    sign: f64,
    time: f64,
    /// A clock is exactly at a bound then.
    is_event: bool,
    /// The end, times the sign. Forms are compared with zero, so this is how badly the claim fails.
    depth: f64,
}

pub fn refute<T>(
    plant: &Plant,
    automaton: &Automaton,
    validated: &dyn Fn(Course) -> Option<T>,
    stop: Stop,
) -> Option<T> {
    let mut sweep = Sweep::new(automaton, stop).ok().filter(|_| automaton.period.is_none())?;
    let mut targets: Vec<Target> = Vec::new();
    let has_seen_enough = |sweep: &Sweep, targets: &[Target]| match targets.first() {
        Some(first) => sweep.now > 3.0 * first.time + 16.0 * sweep.stride,
        None => sweep.ever_after().is_some_and(|(rest, allowance)| allowance < 1e-6 || sweep.is_safe(&rest)),
    };
    while !(sweep.has_ended() || sweep.is_too_long() || has_seen_enough(&sweep, &targets) || stop()) {
        let (pieces, _) = sweep.advance(&|_, _| true);
        pieces.iter().filter(|it| !sweep.is_safe(it)).for_each(|piece| targets.extend(targets_in(&sweep, piece)));
    }
    let deepest = *targets.iter().max_by(|a, b| a.depth.total_cmp(&b.depth))?;
    let early = *targets.iter().find(|it| it.depth >= deepest.depth / 2.0).unwrap_or(&deepest);
    [(early, 3), (deepest, 6)].into_iter().find_map(|(target, digits)| {
        let time = short(target.time, if target.is_event { 10 } else { digits });
        let aim = sweep.aim(target.form, approximate(&time), stop)?;
        courses(plant, automaton, (&aim, target), &time).into_iter().find_map(validated)
    })
}

fn targets_in(sweep: &Sweep, piece: &Piece) -> Vec<Target> {
    let clock = |form: usize| sweep.as_clock(form).filter(|it| it.0.width() <= 1e-9 * it.0.magnitude());
    let zeros = (0..piece.ranges.len()).filter_map(clock).map(|(start, rate)| -start.middle() / rate.middle());
    let events = zeros.filter(|&it| piece.time.low <= it && it <= piece.time.high).map(|it| (it, true));
    let mut targets = Vec::new();
    for (time, is_event) in events.chain([(piece.time.middle(), false)]) {
        let mut ranges = piece.ranges.clone();
        for (form, range) in ranges.iter_mut().enumerate() {
            let Some((start, rate)) = clock(form) else { continue };
            let value = start.middle() + rate.middle() * time;
            *range = Interval::point(if value.abs() <= 1e-12 * start.magnitude() { 0.0 } else { value });
        }
        for form in (0..ranges.len()).filter(|&form| clock(form).is_none()) {
            let range = ranges[form];
            for (sign, end) in [(1.0, range.high), (-1.0, range.low)] {
                ranges[form] = Interval::point(end);
                if sweep.safe.truth(&ranges) == Truth::Fails && sweep.invariant.truth(&ranges) != Truth::Fails {
                    targets.push(Target { form, sign, time, is_event, depth: sign * end });
                }
            }
            ranges[form] = range;
        }
    }
    targets.retain(|it| it.depth > 0.0);
    targets
}

/// With inputs that switch as seldom as seems enough, and then as often as they can.
fn courses(plant: &Plant, automaton: &Automaton, (aim, target): (&Aim, Target), time: &Rational) -> Vec<Course> {
    let side = |slope: f64| if target.sign * slope > 0.0 { 1.0 } else { 0.0 };
    let slope = |variable: usize| aim.slopes.get(&variable).copied().unwrap_or(0.0);
    let count = aim.cells.values().next().map_or(1, Vec::len);
    let gain = |width: usize| -> f64 {
        let own = |cells: &Vec<f64>| cells.chunks(width).map(|it| it.iter().sum::<f64>().abs()).sum::<f64>();
        aim.cells.iter().map(|(it, cells)| own(cells) * automaton.inputs[it - plant.size].width() / 2.0).sum()
    };
    let course = |width: usize| {
        let inputs = |at: usize| -> Vec<f64> {
            let effect = |input| aim.cells.get(&input).map_or(0.0, |it| it[at * width..][..width].iter().sum());
            (plant.size..plant.reals.len()).map(|input| side(effect(input))).collect()
        };
        let cells: Vec<Vec<f64>> = (0..count / width).map(inputs).collect();
        let runs: Vec<&[Vec<f64>]> = cells.chunk_by(|a, b| a == b).collect();
        let last: Vec<f64> = (plant.size..plant.reals.len()).map(|input| side(slope(input))).collect();
        let leg = |at: usize| Leg {
            step: 0,
            lasts: Lasts::For(time * Rational::from(runs[at].len()) / Rational::from(cells.len())),
            inputs: all_along(&plant.inputs, runs.get(at + 1).map_or(&last, |next| &next[0])),
        };
        let corner: Vec<f64> = (0..plant.size).map(|variable| side(slope(variable))).collect();
        let values = [all_along(&plant.starts[0].spans, &corner), all_along(&plant.inputs, &cells[0])].concat();
        Course { start: 0, values, legs: (0..runs.len()).map(leg).collect(), leaves_domain: false }
    };
    let widths = || (0..=count.ilog2()).rev().map(|it| 1 << it);
    let mut chosen: Vec<usize> = [0.7, 0.2, 0.0]
        .iter()
        .filter_map(|loss| widths().find(|&it| gain(1) - gain(it) <= loss * target.depth))
        .collect();
    chosen.dedup();
    chosen.into_iter().map(course).collect()
}
