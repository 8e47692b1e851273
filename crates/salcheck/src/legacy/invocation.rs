//! One run of a tool, and what the tools have in common.

use sal_ir::Reason;
use sal_sema::Database;
use sal_verify::{Report, Status, Trace, Verifier};

use super::layout;
use super::options::Options;
use crate::output::{complain, print_plain, printable};

pub struct Invocation {
    pub db: Database,
    pub verifier: Verifier,
    pub options: Options,
}

pub enum Verdict {
    /// Given the lemmas, if any.
    Holds,
    Fails(Box<Trace>),
    /// The search reached its depth.
    NothingFound,
}

pub fn say(text: &str) -> Result<(), String> {
    print_plain(text).map_err(|error| error.to_string())
}

pub fn warn(text: &str) {
    complain(&format!("WARNING: {}\n", printable(text)));
}

pub fn no_verdict(cause: String) -> String {
    format!("no verdict was reached: {cause}")
}

impl Invocation {
    /// Passes on the report's findings. SAL's tools have no word for `unknown`, so that is an error.
    pub fn verdict(&self, mut report: Report) -> Result<Verdict, String> {
        if let Some(fault) = report.internal_errors.first() {
            return Err(format!("internal error: {fault}"));
        }
        report.diagnostics.iter().for_each(|finding| warn(&layout::message(finding)));
        let result = report.results.remove(0);
        let explanation = result.explanation();
        result.why_unchecked().into_iter().for_each(|why| warn(&format!("the verdict was {why}")));
        if self.options.verbose {
            complain(&format!("{}: {} {explanation} ({} s)\n", result.assertion, result.status.name(), result.seconds));
        }
        match (result.status, result.trace) {
            (Status::Proved | Status::Conditional, _) => Ok(Verdict::Holds),
            (Status::Refuted, Some(trace)) => Ok(Verdict::Fails(Box::new(trace))),
            _ if result.reason == Some(Reason::Depth) => Ok(Verdict::NothingFound),
            _ => Err(no_verdict(explanation)),
        }
    }

    pub fn say_counterexample(&self, trace: &Trace) -> Result<(), String> {
        match self.options.hide_counterexamples {
            true => say("invalid.\n"),
            false => say(&format!("Counterexample:\n{}", self.options.style.trace(trace))),
        }
    }
}
