//! The order in which widths and budgets are tried.

use std::time::Duration;

const FIRST_BUDGET: Duration = Duration::from_secs(1);

/// What one pass along the wiring may use.
#[derive(Clone, Copy, Debug)]
pub(super) struct Round {
    /// How many wires upstream a part reaches.
    pub width: usize,
    pub infer_bounds: bool,
    /// For each part.
    pub budget: Duration,
}

/// What a round leaves to try.
#[derive(Clone, Copy)]
pub(super) struct Outlook {
    /// Some part was left undecided, so more time may do.
    pub ran_out: bool,
    pub wider_may_do: bool,
}

/// Widens the parts, and comes back to each width that only lacked time: a wider part is harder still.
pub(super) struct Rounds {
    components: usize,
    waiting: Vec<Round>,
    widest: usize,
}

impl Rounds {
    pub fn new(components: usize) -> Rounds {
        Rounds { components, waiting: vec![Round { width: 0, infer_bounds: false, budget: FIRST_BUDGET }], widest: 0 }
    }

    /// The cheapest, and of those the narrowest.
    pub fn take(&mut self) -> Option<Round> {
        self.waiting.sort_by_key(|round| std::cmp::Reverse((round.budget, round.width)));
        self.waiting.pop()
    }

    pub fn follow(&mut self, round: Round, outlook: Outlook) {
        if outlook.ran_out || !round.infer_bounds {
            self.waiting.push(Round { infer_bounds: true, budget: 4 * round.budget, ..round });
        }
        if round.infer_bounds && outlook.wider_may_do && round.width == self.widest && round.width < self.components {
            self.widest = (2 * round.width).clamp(1, self.components);
            self.waiting.push(Round { width: self.widest, budget: 2 * round.budget, ..round });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The widths and seconds of the first rounds, if a part of width 0 needs `seconds` and wider ones fail at once.
    fn schedule(components: usize, seconds: u64) -> Vec<(usize, u64)> {
        let mut rounds = Rounds::new(components);
        let next = || {
            let round = rounds.take()?;
            let ran_out = round.width == 0 && round.budget.as_secs() < seconds;
            rounds.follow(round, Outlook { ran_out, wider_may_do: true });
            Some((round.width, round.budget.as_secs()))
        };
        std::iter::from_fn(next).take(20).collect()
    }

    #[test]
    fn parts_that_fail_are_widened_up_to_the_whole() {
        assert_eq!(schedule(5, 0), [(0, 1), (0, 4), (1, 8), (2, 16), (4, 32), (5, 64)]);
    }

    #[test]
    fn a_part_that_lacked_time_gets_more() {
        assert_eq!(schedule(4, 20), [(0, 1), (0, 4), (1, 8), (0, 16), (2, 16), (4, 32), (0, 64)]);
    }
}
