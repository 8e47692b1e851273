//! Searches initial states and input signals for a run that breaks the claim.

use sal_ir::Course;
use sal_math::number::{approximate, short};
use sal_pipe::automaton::Automaton;
use sal_pipe::outcome::Stop;

use crate::simulation::{Outcome, Simulator, Trial};

/// How many runs that seem to fail may turn out not to be valid, in one round.
const MOST_MISSES: usize = 6;

struct Search<'a, T> {
    simulator: &'a Simulator<'a>,
    automaton: &'a Automaton,
    validated: &'a dyn Fn(Course) -> Option<T>,
    stop: Stop<'a>,
    random: fastrand::Rng,
    most_steps: usize,
    misses: usize,
    /// It judges a run by its end, on which late inputs bear even if an early peak is the highest so far.
    aims_at_end: bool,
}

/// Ends a search, with or without a find.
type End<T> = Option<T>;

/// Each round looks further ahead, with signals of more parts.
pub fn refute<T>(
    simulator: &Simulator,
    automaton: &Automaton,
    round: u32,
    validated: &dyn Fn(Course) -> Option<T>,
    stop: Stop,
) -> Option<T> {
    let random = fastrand::Rng::with_seed(round.into());
    let mut search =
        Search { simulator, automaton, validated, stop, random, most_steps: 0, misses: 0, aims_at_end: false };
    let mut horizons: Vec<(f64, usize)> = Vec::new();
    (!automaton.starts.is_empty()).then_some(())?;
    for steps in (0..5 + round.min(2)).map(|it| 16 << (2 * it)) {
        // The very centre is often at rest, and shows no time scale.
        let typical = search.trial(f64::MAX / 1e3, 1, &mut |_| 0.83);
        let time = simulator.run(&typical, steps, f64::NEG_INFINITY).time;
        let horizon = approximate(&short(if time > 0.0 { time * 1.04 } else { 1.0 }, 2));
        if horizons.last().is_none_or(|it| horizon > it.0) {
            horizons.push((horizon, steps));
        }
    }
    let parts = if automaton.inputs.is_empty() { 1 } else { 16 << round.min(2) };
    for (at, &(horizon, steps)) in horizons.iter().enumerate() {
        // The longest runs get the fewest tries.
        let tries = ((60_000 << round) / steps).clamp(12, 300 << round);
        search.most_steps = 4 * steps + 4 * parts;
        let aims = if parts > 1 { &[false, true][..] } else { &[false] };
        for &aim in aims.iter().filter(|_| at + 1 == horizons.len() || steps <= 256 << round) {
            search.aims_at_end = aim;
            if let Err(end) = search.descend(horizon, parts, tries) {
                return end;
            }
        }
    }
    None
}

impl<T> Search<'_, T> {
    /// With constant inputs.
    fn trial(&mut self, horizon: f64, parts: usize, pick: &mut dyn FnMut(&mut fastrand::Rng) -> f64) -> Trial {
        let (automaton, random) = (self.automaton, &mut self.random);
        let values = (0..automaton.size).map(|_| pick(random)).collect();
        let signal = vec![automaton.inputs.iter().map(|_| pick(random)).collect(); parts];
        let (start, is_eager, seed) = (random.usize(..automaton.starts.len()), random.bool(), random.u64(..));
        Trial { start, values, signal, horizon, is_eager, seed }
    }

    /// From the best of some corners, it changes one choice at a time.
    fn descend(&mut self, horizon: f64, parts: usize, tries: usize) -> Result<(), End<T>> {
        let mut best: Option<(Trial, f64)> = None;
        let corners = (tries / 2).min(16);
        for count in 0..corners {
            let mut pick =
                |it: &mut fastrand::Rng| if count < 2 { count as f64 } else { f64::from(u8::from(it.bool())) };
            let trial = self.trial(horizon, parts, &mut pick);
            let robustness = self.judge(&trial)?;
            best = best.filter(|it| it.1 <= robustness).or(Some((trial, robustness)));
        }
        let Some((mut best, mut least)) = best else { return Ok(()) };
        let ranges = &self.automaton.starts[best.start].ranges;
        let wide = (0..ranges.len()).filter(|&at| ranges[at].width() > 1e-9 * ranges[at].magnitude());
        let pieces = (0..parts).flat_map(|part| (0..self.automaton.inputs.len()).map(move |input| (Some(part), input)));
        let choices: Vec<(Option<usize>, usize)> = wide.map(|at| (None, at)).chain(pieces).collect();
        for (count, &(part, at)) in choices.iter().cycle().take((tries - corners).min(8 * choices.len())).enumerate() {
            let mut trial = best.clone();
            let value = part.map_or(&mut trial.values[at], |part| &mut trial.signal[part][at]);
            let tries_between = part.is_none() && count >= 2 * choices.len();
            *value = if tries_between { f64::from(self.random.u8(..=20)) / 20.0 } else { 1.0 - *value };
            let robustness = self.judge(&trial)?;
            if robustness < least {
                (best, least) = (trial, robustness);
            }
        }
        Ok(())
    }

    fn judge(&mut self, trial: &Trial) -> Result<f64, End<T>> {
        if (self.stop)() || self.misses >= MOST_MISSES {
            return Err(None);
        }
        let whole = self.simulator.run(trial, self.most_steps, f64::NEG_INFINITY);
        let validated = |outcome: &Outcome| {
            [3, 10].into_iter().find_map(|digits| (self.validated)(self.simulator.course(trial, outcome, digits)))
        };
        let robustness = whole.robustness;
        let found = match robustness < 0.0 {
            // An early violation is the easiest to validate and to read, if it is not too slight.
            true => [1e-3, 0.5].into_iter().find_map(|share| {
                let enough = (share * robustness).max(-share.powi(2));
                validated(&self.simulator.run(trial, self.most_steps, enough))
            }),
            false if whole.leaves_domain => validated(&whole).or_else(|| validated(&whole.shortened())),
            false => return Ok(if self.aims_at_end { whole.at_end } else { robustness }),
        };
        self.misses += 1;
        found.map_or(Ok(robustness), |found| Err(Some(found)))
    }
}
