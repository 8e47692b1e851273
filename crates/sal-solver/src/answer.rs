//! What a solver says of a query.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Sat,
    Unsat,
    /// It was stopped, or it gave up.
    Unknown,
}
