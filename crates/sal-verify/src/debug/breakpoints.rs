//! What stops a session that runs on.

use std::path::PathBuf;

use sal_ir::{Fired, Term, Value};
use sal_lower::Reach;
use sal_step::Run;

use super::subject::Subject;
use crate::Location;

#[derive(Clone, Debug)]
pub enum Trigger {
    /// The commands that are written on this line fire.
    Line(PathBuf, u32),
    /// A command of this name fires; or, if there is none, this condition comes true.
    Named(String),
    /// This condition comes true.
    Condition(String),
    /// This expression changes its value.
    Change(String),
}

#[derive(Clone, Debug)]
pub struct Breakpoint {
    pub id: usize,
    pub description: String,
    /// Of its first command.
    pub location: Option<Location>,
    /// One of them must fire, unless there are none.
    commands: Vec<Fired>,
    /// Over the step if it has next values, and otherwise over the state after it.
    condition: Term,
}

impl Breakpoint {
    pub(super) fn new(
        subject: &mut Subject,
        id: usize,
        trigger: &Trigger,
        only_if: Option<&str>,
    ) -> Result<Breakpoint, String> {
        let (mut description, commands, condition) = match trigger {
            Trigger::Line(file, line) => {
                let commands = Some(subject.commands.on_line(file, *line)).filter(|found| !found.is_empty());
                let lack = || format!("`{}` has no command on this line", subject.text);
                (format!("line {line}"), commands.ok_or_else(lack)?, Term::TRUE)
            }
            Trigger::Named(text) => match subject.commands.named(text) {
                Ok(commands) => (text.trim().to_owned(), commands, Term::TRUE),
                Err(unknown) => {
                    let is_name = sal_syntax::is_identifier(text.trim());
                    let condition = Breakpoint::new(subject, id, &Trigger::Condition(text.clone()), only_if);
                    return condition.map_err(|error| if is_name { unknown } else { error });
                }
            },
            Trigger::Condition(text) => (text.trim().to_owned(), Vec::new(), subject.condition(text, Reach::Step)?),
            Trigger::Change(text) => (format!("a change of {}", text.trim()), Vec::new(), subject.change_of(text)?),
        };
        let mut parts = vec![condition];
        if let Some(text) = only_if.map(str::trim).filter(|text| !text.is_empty()) {
            parts.push(subject.condition(text, Reach::Step)?);
            description += &format!(" if {text}");
        }
        let terms = &subject.terms;
        let is_of_step = parts.iter().any(|&part| terms.has_next(part));
        let aligned = |part: Term| if is_of_step && !terms.has_next(part) { terms.shift(part, 1) } else { part };
        let location = commands.first().and_then(|&it| subject.commands.get(it)).map(|it| it.location.clone());
        Ok(Breakpoint { id, description, location, commands, condition: terms.and(parts.into_iter().map(aligned)) })
    }

    /// Where a flow has to stop so as not to pass it by.
    pub(super) fn stop(&self, subject: &Subject) -> Option<Term> {
        Some(self.condition).filter(|&it| it != Term::TRUE && !subject.terms.has_next(it))
    }

    /// By the step that leads to `step`.
    pub(super) fn is_hit(&self, subject: &mut Subject, run: &Run, step: usize) -> bool {
        if !self.commands.is_empty() && !run.moments[step].fired.iter().any(|fired| self.commands.contains(fired)) {
            return false;
        }
        let is_of_step = subject.terms.has_next(self.condition);
        let mut holds =
            |moments| subject.remote.evaluate(run, moments, &[self.condition])[0] == Some(Value::Bool(true));
        if is_of_step {
            return step > 0 && holds(step - 1..step + 1);
        }
        holds(step..step + 1) && (!self.commands.is_empty() || step == 0 || !holds(step - 1..step))
    }
}
