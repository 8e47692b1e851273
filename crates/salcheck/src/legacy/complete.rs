//! sal-smc, sal-wmc and sal-deadlock-checker, which search until they know.

use std::path::Path;

use sal_verify::{Subject, Trace};

use super::invocation::{Invocation, Verdict, no_verdict, say, warn};
use super::{layout, target};

impl Invocation {
    pub fn check_ltl(&self) -> Result<(), String> {
        if let (None, [context]) = (&self.options.qualified, &self.options.operands[..]) {
            return self.check_context(context);
        }
        match self.counterexample(&target::assertion(&self.db, &self.options)?)? {
            None => say("proved.\n"),
            Some(trace) => self.say_counterexample(&trace),
        }
    }

    pub fn check_ctl(&self) -> Result<(), String> {
        let Some(trace) = self.counterexample(&target::assertion(&self.db, &self.options)?)? else {
            return say("The formula is VALID. \nVALID.\n");
        };
        say("The formula is INVALID\nINVALID.\n")?;
        if self.options.hide_counterexamples { Ok(()) } else { self.say_counterexample(&trace) }
    }

    fn check_context(&self, context: &Path) -> Result<(), String> {
        let (db, options) = (&self.db, &self.options);
        let file = target::plain_context(db, context, "--assertion")?;
        let (mut summary, mut undecided) = (String::from("\nSummary:\n"), Vec::new());
        for (name, location) in sal_verify::assertions_of(db, file) {
            let subject = match Subject::assertion(db, file, None, &name, &[], &options.limits) {
                Ok(subject) if options.only_invariants && !subject.is_invariant() => continue,
                Ok(subject) => subject,
                Err(refusal) => {
                    warn(&format!("skipping `{name}`: {}", layout::message(&refusal)));
                    continue;
                }
            };
            let title = format!("'{name}' located at {}", layout::place(&location));
            match self.counterexample(&subject) {
                Ok(None) => summary += &format!("The assertion {title} is valid.\n"),
                Ok(Some(trace)) => {
                    if !options.hide_counterexamples {
                        say(&format!("\nCounterexample for {title}:\n{}", options.style.trace(&trace)))?;
                    }
                    summary += &format!("The assertion {title} is invalid.\n");
                }
                Err(cause) => undecided.push(format!("`{name}`: {cause}")),
            }
        }
        say(&summary)?;
        undecided.into_iter().next().map_or(Ok(()), Err)
    }

    fn counterexample(&self, subject: &Subject) -> Result<Option<Box<Trace>>, String> {
        match self.verdict(subject.decide(&self.verifier))? {
            Verdict::Holds => Ok(None),
            Verdict::NothingFound => Err(no_verdict("the search ended early".to_owned())),
            Verdict::Fails(trace) => Ok(Some(trace)),
        }
    }

    pub fn check_deadlock(&self) -> Result<(), String> {
        let subject = target::module(&self.db, &self.options)?;
        if self.counterexample_in(subject.run_of(&self.verifier, 0, false))?.is_none() {
            return Err("the module has no initial state".to_owned());
        }
        if self.counterexample(&subject)?.is_none() {
            return say("ok (module does NOT contain deadlock states).\n");
        }
        let deadlocks = subject.deadlocks(self.options.max_deadlocks).map_err(|cause| {
            format!("the module can deadlock, but the states cannot be counted: {cause}; `salcheck deadlock` shows one")
        })?;
        let (count, shown) = (deadlocks.count, deadlocks.examples.len());
        let mut text = format!("Total number of deadlock states: {count}\nDeadlock states:\n");
        for (index, trace) in deadlocks.examples.iter().enumerate() {
            let variables = self.options.style.variables(trace, &trace.states[0], None);
            text += &format!("State {}\n{variables}{}\n", index + 1, "-".repeat(29));
        }
        if count != shown.to_string() {
            text += &format!("Only {shown} of {count} states were displayed.\n");
        }
        say(&text)
    }
}
