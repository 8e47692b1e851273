//! Divides the values of one number into those for which a claim holds and those for which it fails. It does not take
//! the claim to be monotonic: a proof covers an interval, and so does a counterexample.

mod interval;
mod reach;

use interval::Cut;
pub use interval::{End, Interval};
pub use reach::{failing_values, reached_values};
use sal_ir::Rational;

/// What is open after so many verdicts stays so.
const MOST_VERDICTS: usize = 300;
/// No number of counterexamples that each speak of one real fills an interval.
const MOST_LONE_REALS: usize = 16;
const MOST_UNDECIDED: usize = 3;
/// So many integers are tried one by one, where they cannot be taken together.
const MOST_TRIED_ALONE: usize = 64;
/// The same, if they have no end.
const FIRST_FEW: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Truth {
    Holds,
    Fails,
    /// The parameter's type has none of these.
    NoValues,
    Open(String),
}

/// Disjoint intervals in rising order, of which no two neighbours say the same.
pub struct Division {
    domain: Interval,
    pub stretches: Vec<(Interval, Truth)>,
}

impl Division {
    /// The intervals of which nothing is said yet, each with whether the claim fails just below and just above it.
    fn gaps(&self) -> Vec<(Interval, [bool; 2])> {
        let (mut gaps, mut from, mut fails_below) = (Vec::new(), self.domain.from.clone(), false);
        for (stretch, truth) in &self.stretches {
            gaps.push((stretch.part(from, stretch.from.clone()), [fails_below, *truth == Truth::Fails]));
            (from, fails_below) = (stretch.to.clone(), *truth == Truth::Fails);
        }
        gaps.push((self.domain.part(from, self.domain.to.clone()), [fails_below, false]));
        gaps.retain(|(gap, _)| !gap.is_empty());
        gaps
    }

    /// What has been decided already stands.
    fn note(&mut self, interval: &Interval, truth: &Truth) {
        let is_open = |truth: &Truth| matches!(truth, Truth::Open(_));
        let open: Vec<_> = self.stretches.extract_if(.., |it| is_open(&it.1) && !is_open(truth)).collect();
        self.fill(interval, truth);
        open.iter().for_each(|(interval, truth)| self.fill(interval, truth));
    }

    fn fill(&mut self, interval: &Interval, truth: &Truth) {
        let new = self.gaps().into_iter().map(|(gap, _)| gap.meet(interval)).filter(|it| !it.is_empty());
        self.stretches.extend(new.map(|it| (it, truth.clone())));
        self.stretches.sort_by(|one, other| one.0.from.cmp(&other.0.from));
        self.stretches.dedup_by(|(later, truth), (earlier, same)| {
            let joins = earlier.to == later.from && truth == same;
            if joins {
                earlier.to = later.to.clone();
            }
            joins
        });
    }
}

/// The part of `gap` that is far from its one failing neighbour: half of it, or all beyond `stride`.
fn far_part(gap: &Interval, fails: [bool; 2], stride: &Rational) -> Option<Interval> {
    let distance = gap.width().map_or(stride.clone(), |width| width / Rational::from(2));
    let part = match fails {
        [true, false] => Interval::between(Some(gap.low()?.value + distance), None, gap.is_integer),
        [false, true] => Interval::between(None, Some(gap.high()?.value - distance), gap.is_integer),
        _ => return None,
    };
    Some(gap.meet(&part))
}

/// The integers of `gap` to try one by one, starting where the answer is likely to change.
fn lone_values(gap: &Interval, fails: [bool; 2]) -> Vec<Interval> {
    let is_narrow = gap.width().is_some_and(|width| width < Rational::from(MOST_TRIED_ALONE));
    let (start, direction) = match (gap.low(), gap.high()) {
        (low, Some(high)) if low.is_none() || fails == [false, true] => (high.value, -1),
        (low, _) => (low.map_or(Rational::ZERO, |low| low.value), 1),
    };
    let count = if is_narrow { MOST_TRIED_ALONE } else { FIRST_FEW } as i64;
    let points = (0..count).map(|at| Interval::point(&start + Rational::from(at * direction), true));
    points.filter(|point| gap.is_integer && !gap.meet(point).is_empty()).collect()
}

/// `ask` decides the claim for all the values of an interval. It tells what it has found, and of which values: those
/// include some that it was asked about.
pub fn divide<E>(
    domain: Interval,
    mut ask: impl FnMut(&Interval) -> Result<(Interval, Truth), E>,
) -> Result<Division, E> {
    let mut division = Division { domain, stretches: Vec::new() };
    let (mut stride, mut lone_reals, mut undecided) = (Rational::ONE, 0, 0);
    let mut left = Truth::Open(format!("{MOST_VERDICTS} verdicts did not settle it"));
    for round in 0..MOST_VERDICTS {
        // Between two failures there are few integers, but no end of reals.
        let is_later = |(gap, fails): &(Interval, [bool; 2])| (*fails == [true; 2]) != gap.is_integer;
        let Some((gap, fails)) = division.gaps().into_iter().min_by_key(is_later) else { break };
        // The whole gap ends the search at the exact boundary, and its far part gets there in few steps.
        let far = far_part(&gap, fails, &stride).filter(|_| round % 2 == 0 && round > 2);
        stride *= Rational::from(if far.is_some() && gap.width().is_none() { 4 } else { 1 });
        let asked = far.unwrap_or(gap);
        let (known, truth) = ask(&asked)?;
        if matches!(truth, Truth::Open(_)) && asked.only_value().is_none() {
            for point in lone_values(&asked, fails) {
                let (known, truth) = ask(&point)?;
                division.note(&known, &truth);
            }
            undecided += 1;
        }
        division.note(&known, &truth);
        lone_reals += usize::from(truth == Truth::Fails && !known.is_integer && known.only_value().is_some());
        if undecided == MOST_UNDECIDED {
            left = truth;
            break;
        } else if lone_reals == MOST_LONE_REALS {
            left = Truth::Open("each counterexample speaks of one value only".to_owned());
            break;
        }
    }
    division.note(&division.domain.part(Cut::First, Cut::Last), &left);
    Ok(division)
}
