//! The answers of `cutsets`, `bound` and `coverage`, for people.

use sal_verify::{Bound, Coverage, CutSets, Extreme, Grounds, Part, PartStatus, Trace};

use super::human::{section, section_width};
use super::{printable, table};

pub trait Shown {
    /// Whether it is settled, and on what.
    fn standing(&self) -> (bool, &Grounds);
    fn text(&self, is_quiet: bool) -> String;
}

fn line(text: impl AsRef<str>) -> String {
    printable(text.as_ref()) + "\n"
}

fn titled(name: &str, instance: &Option<String>) -> String {
    instance.as_ref().map_or(name.to_owned(), |instance| format!("{name}{{{instance}}}"))
}

fn headline(answer: &impl Shown, text: String) -> String {
    let (is_settled, grounds) = answer.standing();
    let first = line(format!("{:<11} {text}", if is_settled { "settled" } else { "not settled" }));
    first + &grounds.reservations().iter().map(|it| line(format!("  {it}"))).collect::<String>()
}

fn runs<'a>(runs: impl Iterator<Item = (String, &'a Trace)>, is_quiet: bool) -> String {
    let shown = |(title, trace): (String, &Trace)| section(&title, table::lines_within(trace, section_width(), false));
    let text: String = runs.filter(|_| !is_quiet).map(shown).collect();
    if text.is_empty() { text } else { text + "\n" }
}

impl Shown for CutSets {
    fn standing(&self) -> (bool, &Grounds) {
        (self.settled, &self.grounds)
    }

    fn text(&self, is_quiet: bool) -> String {
        let first = headline(self, format!("{}: {}", titled(&self.assertion, &self.instance), self.summary()));
        let sets: String = self.cut_sets.iter().map(|set| line(format!("  cut set {}", set.name()))).collect();
        let traces = self.cut_sets.iter().map(|set| (format!("Counterexample with {}", set.name()), &set.trace));
        first + &sets + &runs(traces, is_quiet)
    }
}

impl Shown for Bound {
    fn standing(&self) -> (bool, &Grounds) {
        (self.settled, &self.grounds)
    }

    fn text(&self, is_quiet: bool) -> String {
        let title = |value: &str| format!("Counterexample at {} = {value}", self.parameter);
        headline(self, format!("{}: {}", titled(&self.assertion, &self.instance), self.summary()))
            + &runs(self.boundaries.iter().map(|it| (title(&it.value), &it.trace)), is_quiet)
    }
}

impl Shown for Extreme {
    fn standing(&self) -> (bool, &Grounds) {
        (self.settled, &self.grounds)
    }

    fn text(&self, is_quiet: bool) -> String {
        headline(self, format!("{}: {}", titled(&self.module, &self.instance), self.summary()))
            + &runs(self.trace.iter().map(|trace| (trace.kind.title().to_owned(), trace)), is_quiet)
    }
}

impl Shown for Coverage {
    fn standing(&self) -> (bool, &Grounds) {
        (self.settled, &self.grounds)
    }

    fn text(&self, is_quiet: bool) -> String {
        let placed =
            |part: &Part| format!("{} ({}:{})", part.title(), part.location.file.display(), part.location.line);
        let why = |detail: &Option<String>| detail.as_ref().map(|why| format!(" ({why})")).unwrap_or_default();
        let mut text = String::new();
        for it in &self.assertions {
            let name = titled(&it.assertion, &it.instance);
            if !it.takes_part() {
                text += &line(format!("{name} is left out: it is {}{}", it.status.name(), why(&it.detail)));
            } else if !is_quiet {
                text += &line(format!("{name} needs{}", if it.needs.is_empty() { " no single part" } else { ":" }));
                text.extend(it.needs.iter().map(|&part| line(format!("  {}", placed(&self.parts[part])))));
            }
        }
        text += if text.is_empty() { "" } else { "\n" };
        for part in &self.parts {
            if part.status == PartStatus::Unconstrained {
                text += &line(format!("unconstrained {}", placed(part)));
            }
            for open in &part.not_settled_for {
                let name = titled(&open.assertion, &open.instance);
                text += &line(format!("not settled whether {name} needs {}{}", placed(part), why(&open.detail)));
            }
        }
        text + &headline(self, self.summary())
    }
}
