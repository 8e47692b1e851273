//! Divides the values of one number into those for which a claim holds and those for which it fails. It does not take
//! the claim to be monotonic: a proof covers an interval, and so does a counterexample.

mod interval;
mod reach;

use interval::Cut;
pub use interval::{End, Interval};
pub use reach::{bears_on_start, failing_values, reached_values};
use sal_ir::Rational;

/// What is open after so many verdicts stays so.
const MOST_VERDICTS: usize = 300;
/// No number of counterexamples that each speak of one real fills an interval.
const MOST_LONE_REALS: usize = 24;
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

    /// Reopens what holds where `starts`, in which a value fails if the module has an initial state, does not say so.
    pub fn require_start(&mut self, starts: &Division) {
        let holding: Vec<_> = self.stretches.extract_if(.., |it| it.1 == Truth::Holds).collect();
        for (interval, _) in &holding {
            for (other, truth) in &starts.stretches {
                let truth = if let Truth::Open(_) = truth { truth } else { &Truth::Holds };
                self.fill(&interval.meet(other), truth);
            }
        }
    }

    /// The gap to ask about. Among the reals, those next to a proof take turns, since a boundary lies in each.
    fn next_gap(&self, round: usize) -> Option<(Interval, [bool; 2])> {
        let mut gaps = self.gaps();
        let holding = || self.stretches.iter().filter(|it| it.1 == Truth::Holds).map(|it| &it.0);
        let is_next_to_proof = |gap: &Interval| holding().any(|it| it.to == gap.from || it.from == gap.to);
        if !self.domain.is_integer && gaps.iter().any(|(gap, _)| is_next_to_proof(gap)) {
            gaps.retain(|(gap, _)| is_next_to_proof(gap));
            return Some(gaps.swap_remove(round / 2 % gaps.len()));
        }
        // Between two failures there are few integers, but no end of reals.
        gaps.into_iter().min_by_key(|(gap, fails)| (*fails == [true; 2]) != gap.is_integer)
    }

    /// While the claim is not known to hold anywhere, a plain value that has not been tried.
    fn guess(&self) -> Option<Interval> {
        let scales = [(1, 1u8), (4, 1), (1, 4), (16, 1), (1, 16), (256, 1)];
        let scales = scales.into_iter().map(|(over, under)| Rational::from(over) / Rational::from(under));
        let ends = [self.domain.low(), self.domain.high()].into_iter().flatten().map(|end| end.value);
        let values = ends.chain([Rational::ZERO]).chain(scales.flat_map(|it| [it.clone(), -it]));
        let (gaps, mut points) = (self.gaps(), values.map(|value| Interval::point(value, false)));
        let guess = points.find(|point| gaps.iter().any(|(gap, _)| !gap.meet(point).is_empty()));
        guess.filter(|_| self.stretches.iter().all(|it| it.1 != Truth::Holds))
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
    // An answer may end here, so it should be a number that a person can read.
    let mut unit = Rational::ONE;
    while !gap.is_integer && !distance.is_zero() && unit > &distance / Rational::from(2) {
        unit /= Rational::from(10);
    }
    let rounded = |value: Rational| Some(Rational::from((value / &unit).round()) * &unit);
    let part = match fails {
        [true, false] => Interval::between(rounded(gap.low()?.value + distance), None, gap.is_integer),
        [false, true] => Interval::between(None, rounded(gap.high()?.value - distance), gap.is_integer),
        _ => return None,
    };
    Some(gap.meet(&part)).filter(|part| !part.is_empty())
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
        let Some((gap, fails)) = division.next_gap(round) else { break };
        // The whole gap ends the search at the exact boundary, and its far part gets there in few steps.
        let far = far_part(&gap, fails, &stride).filter(|_| round % 2 == 0 && round > 2);
        stride *= Rational::from(if far.is_some() && gap.width().is_none() { 4 } else { 1 });
        let guess = division.guess().filter(|_| lone_reals > 1 && round % 2 == 0);
        let asked = guess.or(far).unwrap_or(gap);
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
