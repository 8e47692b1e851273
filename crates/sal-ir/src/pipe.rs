//! Evidence that is about the solutions of differential equations themselves, and the margins that it shows.

use serde::{Deserialize, Serialize};

use crate::{Rational, Term};

/// How to compute an enclosure of all runs, in which an invariant holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Pipe {
    /// By the support functions of one affine flow or sampled loop.
    Support,
    /// By Taylor models, from each box of a tree of cuts through the initial states.
    Taylor { fineness: u32, cuts: Vec<Option<u32>> },
    /// No solution leaves the part of this box where the function is at most zero.
    Barrier { region: Vec<[f64; 2]>, function: Option<Term> },
}

/// All the choices of one run. Starts, steps and variables are numbered as the flowpipes read the system.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Course {
    pub start: usize,
    /// Of the real variables, and then of the inputs.
    pub values: Vec<Rational>,
    pub legs: Vec<Leg>,
    /// It ends where an operation leaves its domain, and refutes nothing.
    pub leaves_domain: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Leg {
    pub step: usize,
    /// Only a flow reads it.
    pub lasts: Lasts,
    /// In the state after it.
    pub inputs: Vec<Rational>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Lasts {
    For(Rational),
    Until { variable: usize, value: Rational, about: f64 },
}

/// How near a quantity comes to the bounds that an invariant gives it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Margin {
    pub quantity: String,
    pub lower: Option<Side>,
    pub upper: Option<Side>,
    /// Together they hold every run. The margins of one proof have the same times.
    pub bands: Vec<Band>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Side {
    /// No run goes beyond this.
    pub reached: String,
    pub bound: String,
    /// The bound, for plots.
    pub value: f64,
}

/// The range of a quantity during some time, which may have no end.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Band {
    pub from: f64,
    pub to: Option<f64>,
    pub low: f64,
    pub high: f64,
}

impl std::fmt::Display for Margin {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let quantity = &self.quantity;
        match (&self.lower, &self.upper) {
            (Some(low), Some(high)) => write!(
                f,
                "{quantity} stays between {} and {}; the bounds are {} and {}",
                low.reached, high.reached, low.bound, high.bound
            ),
            (Some(it), None) => write!(f, "{quantity} stays at least {}; the bound is {}", it.reached, it.bound),
            (None, Some(it)) => write!(f, "{quantity} reaches at most {}; the bound is {}", it.reached, it.bound),
            (None, None) => write!(f, "{quantity} has no bound"),
        }
    }
}
