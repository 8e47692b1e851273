//! Terms, transition systems, the interpreter, the rules, and the problems and evidence that engines exchange.
//!
//! The representation is scalar: lowering splits records, tuples and finite arrays into one variable for each leaf.
//! Nothing here holds a source position, only an [`Origin`] that the source map resolves.

mod acyclic;
pub mod address_space;
mod arithmetic;
mod blame;
mod blocked;
mod build;
mod constants;
mod control;
mod counts;
mod display;
mod enabledness;
mod eval;
mod evidence;
mod fairness;
mod family;
mod fingerprint;
mod function;
pub mod intervals;
mod job;
mod linear;
mod losses;
mod monitor;
pub mod normal_form;
pub mod oracle;
mod pipe;
mod progress;
pub mod random;
mod ranges;
mod relation;
mod replay;
mod rule;
pub mod rules;
mod site;
mod sort;
mod sorting;
mod spectators;
mod spelling;
mod start;
mod stored;
mod system;
mod term;
mod trace;
mod undefined;
mod value;
mod walk;

pub use blame::{Breach, Objection};
pub use constants::Constants;
pub use control::{Control, Interrupt, Turn};
pub use dashu_base as number_traits;
pub use dashu_int::{IBig, UBig};
pub use dashu_ratio::RBig as Rational;
pub use eval::{Decide, Evaluator, Undecided};
pub use evidence::{Evidence, Exhaustion, Flight, Induction, Landing};
pub use fairness::{Actor, Strength, depends_on_fairness, on_fair_runs};
pub use family::{Domain, Family, FirstOrder, Move, Table};
pub use function::Function;
pub use job::{
    Claim, ClaimKind, Goal, GoalId, HybridOptions, Options, Premise, PremiseKind, Problem, Role, Specification,
};
pub use linear::Linear;
pub use losses::{Lenient, Loss, Obvious, risky_equations};
pub use monitor::Monitor;
pub use pipe::{Band, Course, Lasts, Leg, Margin, Pipe, Side};
pub use progress::{Effort, Finding, FindingKind, Obligation, Reason, Statistics, Unknown, Witness, WitnessKind};
pub use replay::{ReplayError, Replayer};
pub use rule::{Abstracted, IndexInduction, Merge, Piece, Reading, Recipe, Rule, Watch};
pub use site::{Occasion, Site};
pub use sort::{Constructor, Sort, SortKind};
pub use spelling::{Compound, Layout, Spelling, Written};
pub use start::Start;
pub use system::{
    Base, Branch, Command, Constraint, ConstraintKind, Equation, Flow, Generic, Hazard, HazardKind, Process, Section,
    System, Undefined,
};
pub use term::{Elementary, Node, Op, Origin, Temporal, Term, Terms, Var, VarId, VarKind};
pub use trace::{Assignment, Fired, FlowInstant, FlowStep, Rounds, State, Trace};
pub use undefined::{Exposure, Readers};
pub use value::{Algebraic, Value};
