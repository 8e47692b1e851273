//! Holds lowering against the reference.

mod leaves;
mod lemmas;
mod lowering;
