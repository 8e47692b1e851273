//! sal-bmc, sal-inf-bmc and sal-path-finder, which search to a given depth.

use sal_verify::{Report, Subject, Trace};

use super::invocation::{Invocation, Verdict, say, warn};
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
        match self.counterexample_in(subject.search(
            &self.verifier,
            if subject.is_invariant() { from } else { 0 }..=to,
            acyclic,
        ))? {
            Some(trace) => self.say_counterexample(&trace),
            None if induction && subject.is_safety() => self.prove_safety(&subject),
            None => say(&format!("no counterexample between depths: [{from}, {to}].\n")),
        }
    }

    pub fn counterexample_in(&self, report: Report) -> Result<Option<Box<Trace>>, String> {
        match self.verdict(report)? {
            Verdict::Fails(trace) => Ok(Some(trace)),
            Verdict::Holds | Verdict::NothingFound => Ok(None),
        }
    }

    fn induct(&self, subject: &Subject) -> Result<(), String> {
        let Options { to, acyclic, ref lemmas, .. } = self.options;
        let mut report = subject.induct(&self.verifier, to, acyclic);
        let broken = report.results[0].witness.take().filter(|_| self.options.show_failed_induction);
        match self.verdict(report)? {
            Verdict::Fails(trace) => self.say_counterexample(&trace),
            Verdict::Holds if lemmas.is_empty() => self.say_proved(),
            // With a false lemma, the rest of the base case can still fail.
            Verdict::Holds => match self.counterexample_in(subject.search(&self.verifier, 0..=to, false))? {
                Some(trace) => self.say_counterexample(&trace),
                None => self.say_proved(),
            },
            Verdict::NothingFound => {
                say(INDUCTION_FAILED)?;
                broken.map_or(Ok(()), |path| self.say_counterexample(&path))
            }
        }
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
        match self.counterexample_in(target::module(&self.db, &self.options)?.run_of(&self.verifier, to, acyclic))? {
            Some(path) => say(&style.trace(&path)),
            None => say("no path found.\n"),
        }
    }
}
