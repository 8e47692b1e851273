//! Terms, transition systems, the interpreter, and the jobs and verdicts that engines exchange.
//!
//! The representation is scalar: lowering splits records, tuples and finite arrays into one variable for each leaf.
//! Nothing here holds a source position, only an [`Origin`] that the source map resolves.

pub mod address_space;
mod algebraic;
mod arithmetic;
mod build;
mod constants;
mod control;
mod display;
mod eval;
mod fingerprint;
mod job;
mod linear;
mod losses;
mod monitor;
pub mod normal_form;
pub mod oracle;
pub mod random;
mod relation;
mod replay;
pub mod rules;
mod sort;
mod spectators;
mod start;
mod system;
mod term;
mod trace;
mod undefined;
mod value;
mod verdict;
mod walk;

pub use algebraic::Algebraic;
pub use constants::Constants;
pub use control::{Control, Interrupt};
pub use dashu_base as number_traits;
pub use dashu_int::{IBig, UBig};
pub use dashu_ratio::RBig as Rational;
pub use eval::{Evaluator, Undecided};
pub use job::{Claim, Engine, Goal, HybridOptions, Options, Problem, Role, Specification};
pub use linear::Linear;
pub use losses::{Lenient, Loss, risky_equations};
pub use monitor::Monitor;
pub use replay::{Decide, ReplayError, Replayer};
pub use sort::{Constructor, Sort, SortKind};
pub use start::Start;
pub use system::{
    Base, Branch, Command, Constraint, ConstraintKind, Equation, Flow, Generic, Hazard, HazardKind, Origin, Process,
    Section, System,
};
pub use term::{Node, Op, Temporal, Term, Terms, Var, VarId, VarKind};
pub use trace::{Assignment, Fired, FlowInstant, FlowStep, State, Trace};
pub use undefined::{Exposure, Readers, Undefined};
pub use value::Value;
pub use verdict::{
    Event, Finding, FindingKind, Obligation, Outcome, Proof, Reason, Statistics, Unknown, Verdict, Witness, WitnessKind,
};
