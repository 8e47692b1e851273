//! Exact linear algebra, and outward-rounded enclosures of what is irrational. Nothing here knows a model.

pub mod exponential;
pub mod interval;
pub mod matrix;
pub mod number;
pub mod polyhedron;
pub mod polynomial;
pub mod roots;
mod row;
pub mod spectrum;

pub use dashu_int::{IBig, UBig};
pub use dashu_ratio::RBig as Rational;
