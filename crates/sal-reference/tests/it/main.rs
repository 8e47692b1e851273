//! Holds lowering against the reference.

mod leaves;
mod lowering;
