//! Turns assertions into jobs: settings, cache, worker processes and events.
//!
//! [`plan`] reads a file's settings and lowers its modules. The [`Plan`] no longer needs the database, and
//! [`Verifier::start`] runs it in the background, streaming [`Update`]s. Whatever takes a database needs a stack of
//! [`sal_syntax::STACK_SIZE`].

mod abstraction;
mod advice;
mod answer;
mod basis;
mod cache;
pub mod debug;
mod errand;
mod everything;
mod export;
mod frontend;
mod generation;
mod job;
mod location;
mod lowering;
mod modules;
mod outline;
mod picture;
mod places;
mod plan;
mod plots;
mod questions;
mod queue;
mod report;
mod request;
mod review;
mod saved;
pub mod settings;
mod shard;
mod simulation;
mod source;
mod sources;
mod subject;
mod survey;
mod trace;
mod tubes;
mod verifier;
pub mod worker;

pub use abstraction::{Abstraction, FlowHover, FlowVariant, Keep, abstraction, flow_at};
pub use advice::Advice;
pub use basis::Basis;
pub use errand::Interest;
pub use everything::plan_with_deadlocks;
pub use export::{ExportFormat, Exported, export};
pub use frontend::{file_settings, files_read, front_end_diagnostics, settings_diagnostics};
pub use generation::{Aims, Criterion, GenerationPlan, GoalKind, GoalStatus, Test, TestGoal, TestSuite};
pub use generation::{plan_generation, plan_plain_generation};
pub use location::{FileText, Location};
pub use modules::{Modules, modules};
pub use picture::{Picture, PicturePlan, plan_picture};
pub use plan::{Plan, plan, plan_deadlock};
pub use plots::{Axis, Plots};
pub use questions::{Asker, Bound, Boundary, Coverage, CoveredAssertion, CutSet, CutSets, Direction, Extreme, Grounds};
pub use questions::{Limit, Need, Part, PartStatus, Question, Stretch, StretchStatus, questions_at};
pub use report::{
    AssertionResult, Diagnostic, Expectation, Fair, ModuleStatistics, Note, Report, Scope, Severity, Status, Update,
    UsedLemma,
};
pub use report::{Check, Input, Outcome, Parameter, Statement, Tool, Vacuity, Waiver, natural_key};
pub use request::Request;
pub use review::{Extent, Gate, Review, unused_waivers};
pub use sal_analyses::{Candidate, Strategy};
pub use sal_ir::Rational;
pub use sal_step::saved::{RunFile, SavedCommand, SavedRun, SavedStep};
pub use shard::Shard;
pub use simulation::{Simulation, SimulationPlan, plan_simulation};
pub use source::{Source, line_starts};
pub use subject::{Deadlocks, Subject, assertions_of};
pub use survey::{Declared, Group, Survey, survey};
pub use trace::{Command, Flow, FlowInstant, Sample, Starved, State, Trace, TraceKind, UndefinedValue, approximate};
pub use tubes::{Reach, Tube};
pub use verifier::{Canceller, Config, Run, Verifier};
