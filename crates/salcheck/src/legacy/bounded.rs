//! sal-bmc, sal-inf-bmc and sal-path-finder, which search to a given depth.

use std::iter;

use sal_verify::{Subject, Trace};

use super::invocation::{Invocation, Verdict, no_verdict, say, warn};
use super::options::Options;
use super::target;

const INDUCTION_FAILED: &str = "k-induction rule failed, please try to increase the depth.\n";

impl Invocation {
    pub fn check_bounded(&self) -> Result<(), String> {
        let Options { from, to, induction, acyclic, .. } = self.options;
        let mut subject = target::assertion(&self.db, &self.options)?;
        if !subject.read_as_ltl() {
            return Err("bounded search needs a property in LTL, or in the CTL that reads as LTL; use sal-smc".into());
        }
        if induction && subject.is_invariant() {
            return self.induct(&subject);
        }
        if induction && !subject.is_safety() {
            warn("k-induction applies only to safety properties, so `--induction` is ignored");
        }
        let found = match from > 0 && subject.is_invariant() {
            true => subject.violation(from, to, acyclic).map_err(no_verdict)?.map(Box::new),
            // A shortest counterexample is acyclic anyway.
            false => self.search(&subject, to)?,
        };
        match found {
            Some(trace) => self.say_counterexample(&trace),
            None if induction && subject.is_safety() => self.prove_safety(&subject),
            None => say(&format!("no counterexample between depths: [{from}, {to}].\n")),
        }
    }

    fn search(&self, subject: &Subject, depth: u32) -> Result<Option<Box<Trace>>, String> {
        match self.verdict(subject.search(&self.verifier, depth))? {
            Verdict::Fails(trace) => Ok(Some(trace)),
            Verdict::Holds | Verdict::NothingFound => Ok(None),
        }
    }

    /// A step that holds at one depth holds at every greater one, so cheap depths go first.
    fn induct(&self, subject: &Subject) -> Result<(), String> {
        let Options { to, acyclic, ref lemmas, .. } = self.options;
        let mut broken = None;
        for depth in iter::successors(Some(to.min(1)), |&depth| (depth < to).then(|| to.min(depth.saturating_mul(2)))) {
            if let Some(trace) = self.search(subject, depth)? {
                return self.say_counterexample(&trace);
            }
            broken = subject.break_induction(depth, acyclic).map_err(no_verdict)?;
            if broken.is_none() {
                // With a false lemma, the rest of the base case can still fail.
                let rest = if depth < to && !lemmas.is_empty() { self.search(subject, to)? } else { None };
                return rest.map_or_else(|| self.say_proved(), |trace| self.say_counterexample(&trace));
            }
        }
        say(INDUCTION_FAILED)?;
        broken.filter(|_| self.options.show_failed_induction).map_or(Ok(()), |path| self.say_counterexample(&path))
    }

    /// SAL would induct on the product with an automaton of its own, so here any proof counts.
    fn prove_safety(&self, subject: &Subject) -> Result<(), String> {
        match self.verdict(subject.decide(&self.verifier))? {
            Verdict::Holds => self.say_proved(),
            Verdict::Fails(_) | Verdict::NothingFound => say(INDUCTION_FAILED),
        }
    }

    fn say_proved(&self) -> Result<(), String> {
        if !self.options.lemmas.is_empty() {
            warn(&format!("these lemmas were taken on trust, not checked: {}", self.options.lemmas.join(", ")));
        }
        say("proved.\n")
    }

    pub fn find_path(&self) -> Result<(), String> {
        let Options { to, acyclic, style, .. } = self.options;
        if to == 0 {
            return Err("the depth must be at least 1".to_owned());
        }
        match target::module(&self.db, &self.options)?.run_of(to, acyclic).map_err(no_verdict)? {
            Some(path) => say(&style.trace(&path)),
            None => say("no path found.\n"),
        }
    }
}
