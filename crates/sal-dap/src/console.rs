//! Carries out the console's commands, and words the answers.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use sal_verify::debug::{Ability, Halt, Offer, Role, Session};

use crate::orders::{MANUAL, Move, Order, parse};

/// Writes a text to a path, unless that is one of the inputs, or is somebody's work and it is not forced.
pub type Saver<'a> = &'a dyn Fn(&Path, &str, &BTreeSet<PathBuf>, bool) -> io::Result<()>;

/// How many changed variables one step lists.
const MOST_CHANGES: usize = 24;

pub struct Console<'a> {
    pub session: Session<'a>,
    saver: Saver<'a>,
    /// What a relative path starts from.
    folder: PathBuf,
    watches: Vec<String>,
}

#[derive(Default)]
pub struct Reply {
    pub text: String,
    /// Set if the session ran on.
    pub halt: Option<Halt>,
}

impl<'a> Console<'a> {
    pub fn new(session: Session<'a>, saver: Saver<'a>, folder: PathBuf) -> Console<'a> {
        Console { session, saver, folder, watches: Vec::new() }
    }

    pub fn execute(&mut self, line: &str) -> Result<Reply, String> {
        self.carry_out(parse(line)?, self.session.position())
    }

    /// As if the session were at step `at`.
    pub(crate) fn carry_out(&mut self, order: Order, at: usize) -> Result<Reply, String> {
        let session = &mut self.session;
        let lines: Vec<String> = match order {
            Order::Move(motion) => {
                // Any other move leaves the state at `at` in the run, so that the new one can be compared with it.
                let replaces = matches!(motion, Move::Set(_) | Move::Duration(_) | Move::Restart);
                let halt = self.move_from(at, motion)?;
                let since = if replaces { self.session.position().checked_sub(1) } else { Some(at) };
                let since = since.filter(|&since| since != self.session.position());
                let text = [self.arrival(since)].into_iter().chain(halt.as_ref().and_then(|halt| self.explain(halt)));
                return Ok(Reply { text: text.collect::<Vec<_>>().join("\n"), halt });
            }
            Order::Choices => {
                let (disabled, others): (Vec<Offer>, Vec<Offer>) =
                    session.offers(None, at)?.into_iter().partition(|it| matches!(it.ability, Ability::Disabled(_)));
                let rest = match (others.len(), disabled.len()) {
                    (_, 0) => None,
                    (0, _) => Some("No command can fire; `why` gives the reasons.".to_owned()),
                    (_, count) => Some(format!("{count} more cannot fire; `why` gives the reasons.")),
                };
                others.iter().map(offer_line).chain(rest).collect()
            }
            Order::Why(name) => {
                let mut offers = session.offers(name, at)?;
                offers.retain(|offer| name.is_some() || offer.ability != Ability::Enabled);
                let line = |offer: &Offer| {
                    offer_line(offer) + if offer.ability == Ability::Enabled { ": it can fire" } else { "" }
                };
                or_else(offers.iter().map(line), "Every command can fire.")
            }
            Order::Break(trigger, only_if) => {
                let breakpoint = session.add_breakpoint(&trigger, only_if)?;
                vec![format!("Breakpoint {}: {}", breakpoint.id, breakpoint.description)]
            }
            Order::ListBreakpoints => {
                let lines = session.breakpoints().iter().map(|it| format!("Breakpoint {}: {}", it.id, it.description));
                or_else(lines, "There are no breakpoints.")
            }
            Order::Delete(id) => {
                let ids: Vec<usize> =
                    id.map_or_else(|| session.breakpoints().iter().map(|it| it.id).collect(), |id| vec![id]);
                let mut delete = |id| session.remove_breakpoint(id).then(|| format!("Deleted breakpoint {id}."));
                ids.into_iter()
                    .map(|id| delete(id).ok_or(format!("there is no breakpoint {id}")))
                    .collect::<Result<_, _>>()?
            }
            Order::Print(text) => vec![session.evaluate(text, at)?.0.text],
            Order::Watch(text) => {
                session.check(text)?;
                self.watches.push(text.to_owned());
                vec![self.watch_line(self.watches.len() - 1, at)]
            }
            Order::Unwatch(None) => self.watches.drain(..).map(|text| format!("Dropped {text}.")).collect(),
            Order::Unwatch(Some(number)) => {
                let index = number.checked_sub(1).filter(|&index| index < self.watches.len());
                vec![format!("Dropped {}.", self.watches.remove(index.ok_or(format!("there is no watch {number}"))?))]
            }
            Order::Show => {
                let all =
                    [Role::Constant, Role::Input, Role::State].into_iter().flat_map(|role| session.variables(role, at));
                let lines: Vec<String> = all.map(|it| format!("  {} = {}", it.name, it.text)).collect();
                [self.heading(at)].into_iter().chain(lines).collect()
            }
            Order::Trace => {
                let mark = |step| if step == at { "  <- here" } else { "" };
                (0..=session.last())
                    .flat_map(|step| {
                        [self.heading(step) + mark(step)].into_iter().chain(self.changes(step, step.checked_sub(1)))
                    })
                    .collect()
            }
            Order::Save { path, force } => {
                let path = self.folder.join(path);
                let text = session.saved(path.parent().unwrap_or(&self.folder)).to_json();
                (self.saver)(&path, &text, &session.inputs, force).map_err(|error| error.to_string())?;
                vec![format!("Saved steps 0 to {} in {}.", session.last(), path.display())]
            }
            Order::Help => MANUAL
                .iter()
                .map(|(word, operands, job)| format!("{:<48} {job}", format!("{word} {operands}")))
                .collect(),
        };
        Ok(Reply { text: lines.join("\n"), halt: None })
    }

    /// After an error the session is where it was.
    pub(crate) fn move_from(&mut self, at: usize, motion: Move) -> Result<Option<Halt>, String> {
        let (before, session) = (self.session.position(), &mut self.session);
        session.go_to(at)?;
        let moved = match motion {
            Move::Continue => return Ok(Some(session.run_on())),
            Move::Reverse => return Ok(Some(session.run_back())),
            Move::Forward => session.forward(),
            Move::Choose(choice) => session.choose(&choice),
            Move::Back(_) if at == 0 => Err("this is the initial state".to_owned()),
            Move::Back(steps) => session.go_to(at.saturating_sub(steps)),
            Move::GoTo(step) => session.go_to(step),
            Move::Set(condition) => session.amend(condition),
            Move::Duration(time) => session.amend_duration(time),
            Move::Until(condition) => session.until(condition),
            Move::Restart => {
                session.restart();
                Ok(())
            }
        };
        moved.map(|()| None).or_else(|why| session.go_to(before).and(Err(why)))
    }

    /// The present step, the watches, and the values that differ from those of step `since`, or else all.
    pub fn arrival(&mut self, since: Option<usize>) -> String {
        let at = self.session.position();
        let mut lines = [vec![self.heading(at)], self.changes(at, since)].concat();
        lines.extend((0..self.watches.len()).map(|index| self.watch_line(index, at)));
        lines.join("\n")
    }

    pub(crate) fn explain(&self, halt: &Halt) -> Option<String> {
        Some(match halt {
            Halt::Breakpoints(hits) => {
                let hits: Vec<String> =
                    hits.iter().map(|it| format!("Breakpoint {}: {}", it.id, it.description)).collect();
                hits.join("\n")
            }
            Halt::End if self.session.position() == 0 => return None,
            Halt::End => "The run ends here. Going on takes new steps.".to_owned(),
            Halt::Limit(steps) => format!("Stopped after {steps} random steps. `until` searches for a state."),
            Halt::Interrupted => "Paused.".to_owned(),
            Halt::Stuck(why) => format!("Stopped: {why}."),
        })
    }

    pub(crate) fn heading(&self, step: usize) -> String {
        let of = if step < self.session.last() { format!(" of {}", self.session.last()) } else { String::new() };
        format!("Step {step}{of}: {}", self.session.visit(step).title(step))
    }

    fn changes(&self, step: usize, since: Option<usize>) -> Vec<String> {
        let changes = self.session.changes(step, since);
        let more = changes.len().checked_sub(MOST_CHANGES).filter(|&more| more > 0);
        let lines = changes.iter().take(MOST_CHANGES).map(|(name, value)| format!("  {name} = {value}"));
        let lines = lines.chain(more.map(|more| format!("  and {more} more; `show` prints all")));
        lines.chain(self.session.caveats(step).iter().map(|caveat| format!("  note: {caveat}"))).collect()
    }

    fn watch_line(&mut self, index: usize, at: usize) -> String {
        let text = &self.watches[index];
        let value = self.session.evaluate(text, at).map_or_else(|why| format!("({why})"), |(shown, _)| shown.text);
        format!("  watch {}: {text} is {value}", index + 1)
    }
}

fn offer_line(Offer { number, command, ability, .. }: &Offer) -> String {
    let line = format!("{number:>3}  {}", command.title());
    match ability {
        Ability::Enabled => line,
        Ability::Disabled(why) => format!("{line}: {why}"),
        Ability::Unknown(why) => format!("{line}: perhaps ({why})"),
    }
}

fn or_else(lines: impl Iterator<Item = String>, otherwise: &str) -> Vec<String> {
    Some(lines.collect::<Vec<_>>()).filter(|lines| !lines.is_empty()).unwrap_or_else(|| vec![otherwise.to_owned()])
}
