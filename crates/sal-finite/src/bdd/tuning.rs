//! When the search changes its ways.

#[derive(Clone, Copy)]
pub struct Tuning {
    /// The steps of each goal's first turn.
    pub first_budget: u64,
    /// Sifting may visit this many nodes for each step of the budget.
    pub sifting_share: u64,
    /// A set with fewer nodes for each bit has little to gain from another order.
    pub narrow: usize,
    /// A new order must bring the diagrams down to this share of their size, since the search starts again with it.
    pub worthwhile_percent: usize,
    /// A search that is still peeling after this much work brings in the feedback moves.
    pub plain_peeling_steps: u64,
}

impl Tuning {
    pub const USUAL: Tuning = Tuning {
        first_budget: 1 << 19,
        sifting_share: 2,
        narrow: 32,
        worthwhile_percent: 60,
        plain_peeling_steps: 1 << 15,
    };

    /// Small models take every turn that large ones do.
    pub const RESTLESS: Tuning = Tuning {
        first_budget: 1 << 7,
        sifting_share: 64,
        narrow: 0,
        worthwhile_percent: 100,
        plain_peeling_steps: 1 << 6,
    };
}
