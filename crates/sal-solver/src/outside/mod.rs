//! A solver in another process, spoken to in SMT-LIB.

mod model;
mod process;

use std::time::Instant;

use rustc_hash::{FxHashMap, FxHashSet};
use sal_ir::{Control, SortKind, Term, Terms, Value, VarId};

use crate::answer::Answer;
use crate::operands::own_step;
use crate::smtlib::expression::Expression;
use crate::smtlib::printer::{Logic, Printer};
use crate::values::{evaluate, unconstrained};
use model::Reader;
use process::Process;

/// The most characters of a solver's words that the user is shown.
const LONGEST_COMPLAINT: usize = 400;

type Report = Box<dyn FnOnce(&str)>;

pub(crate) struct Outside {
    command: String,
    terms: Terms,
    dialogue: Dialogue,
    pub failure: Option<String>,
    pub report: Option<Report>,
}

/// All that has been said in one logic.
struct Dialogue {
    printer: Printer,
    /// With the length of the text that it has been given. A check that is stopped ends it; the next starts another.
    process: Option<(Process, usize)>,
    /// How many assertions have been printed.
    given: usize,
    /// Terms that are known to be in the linear logic.
    linear: FxHashSet<Term>,
    /// The formulas that have been assumed. Each is implied by the constant `assume` with its number.
    proxies: FxHashSet<Term>,
    /// Of the last check.
    assumed: Vec<Term>,
    answer: Answer,
    model: Option<FxHashMap<(VarId, u32), Option<Value>>>,
}

impl Dialogue {
    fn new(terms: &Terms, logic: Logic) -> Dialogue {
        let mut printer = Printer::new(terms, logic);
        printer.command("(set-option :produce-models true)\n(set-option :produce-unsat-assumptions true)");
        printer.command(if logic == Logic::Linear { "(set-logic QF_LIRA)" } else { "(set-logic ALL)" });
        let (process, given, linear, proxies, assumed, model) = Default::default();
        Dialogue { printer, process, given, linear, proxies, assumed, answer: Answer::Unknown, model }
    }

    fn can_state(&mut self, terms: &Terms, formula: Term) -> bool {
        let mut is_linear = || {
            let news = terms.post_order_until([formula], |term| self.linear.contains(&term));
            self.linear.extend(&news);
            let is_plain =
                |kind: &_| matches!(kind, SortKind::Bool | SortKind::Int | SortKind::Real | SortKind::Enum { .. });
            news.into_iter().all(|term| is_plain(terms.sort_kind(terms.sort(term))))
        };
        self.printer.logic == Logic::All || (!terms.is_nonlinear(formula) && !terms.has_binder(formula) && is_linear())
    }
}

fn proxy(formula: Term) -> String {
    format!("assume{}", formula.index())
}

impl Outside {
    pub fn new(command: &str, terms: &Terms) -> Outside {
        let dialogue = Dialogue::new(terms, Logic::Linear);
        Outside { command: command.to_owned(), terms: terms.clone(), dialogue, failure: None, report: None }
    }

    pub fn reset(&mut self) {
        self.dialogue = Dialogue::new(&self.terms, Logic::Linear);
    }

    /// `assertions` has those of the earlier checks first.
    pub fn check(
        &mut self,
        assertions: &[(Term, u32)],
        assumptions: &[Term],
        control: &Control,
        deadline: Instant,
    ) -> Answer {
        let mut news = assertions[self.dialogue.given..].iter().map(|it| &it.0).chain(assumptions);
        if !news.all(|&formula| self.dialogue.can_state(&self.terms, formula)) {
            self.dialogue = Dialogue::new(&self.terms, Logic::All);
        }
        let Dialogue { printer, given, proxies, .. } = &mut self.dialogue;
        for &(formula, step) in &assertions[std::mem::replace(given, assertions.len())..] {
            let text = printer.formula(formula, step);
            printer.command(&format!("(assert {text})"));
        }
        for &formula in assumptions.iter().filter(|&&formula| proxies.insert(formula)) {
            let (name, text) = (proxy(formula), printer.formula(formula, 0));
            printer.command(&format!("(declare-fun {name} () Bool)\n(assert (=> {name} {text}))"));
        }
        let question = match assumptions.iter().map(|&formula| proxy(formula)).collect::<Vec<_>>().join(" ") {
            names if names.is_empty() => "(check-sat)".to_owned(),
            names => format!("(check-sat-assuming ({names}))"),
        };
        let answer = self.ask(&question, control, deadline, |reply| match reply.call()? {
            ("sat", []) => Some(Answer::Sat),
            ("unsat", []) => Some(Answer::Unsat),
            ("unknown", []) => Some(Answer::Unknown),
            _ => None,
        });
        let dialogue = &mut self.dialogue;
        (dialogue.assumed, dialogue.answer) = (assumptions.to_vec(), answer.unwrap_or(Answer::Unknown));
        dialogue.model = None;
        dialogue.answer
    }

    /// `None` if it was stopped, or has failed. A reply that `read` cannot read is a failure.
    fn ask<T>(
        &mut self,
        question: &str,
        control: &Control,
        deadline: Instant,
        read: impl FnOnce(&Expression) -> Option<T>,
    ) -> Option<T> {
        if self.failure.is_some() {
            return None;
        }
        let Dialogue { printer, process, .. } = &mut self.dialogue;
        let exchange = || -> Result<Option<T>, String> {
            let (running, written) = match process.take() {
                Some(running) => running,
                None => (Process::start(&self.command).map_err(|error| error.to_string())?, 0),
            };
            let text = format!("{}{question}\n", &printer.text[written..]);
            let Some(reply) = running.ask(text, control, deadline)? else { return Ok(None) };
            let understood = Expression::parse(&reply).filter(|_| !reply.trim_start().starts_with("(error"));
            let result = understood.as_ref().and_then(read).ok_or_else(|| format!("it answered {reply}"))?;
            *process = Some((running, printer.text.len()));
            Ok(Some(result))
        };
        exchange().unwrap_or_else(|why| {
            let words = why.split(|it: char| it.is_whitespace() || it.is_control()).filter(|word| !word.is_empty());
            let why: String = words.collect::<Vec<_>>().join(" ").chars().take(LONGEST_COMPLAINT).collect();
            let failure = self.failure.insert(format!("the solver `{}` failed: {why}", self.command));
            self.report.take().into_iter().for_each(|report| report(failure));
            None
        })
    }

    /// A question about the last check, which must have had this `answer`.
    fn follow_up<T>(
        &mut self,
        answer: Answer,
        question: &str,
        control: &Control,
        read: impl FnOnce(&[Expression]) -> Option<T>,
    ) -> Option<T> {
        self.dialogue.process.as_ref().filter(|_| self.dialogue.answer == answer)?;
        self.ask(question, control, control.now() + control.remaining(), |reply| read(reply.items()?))
    }

    pub fn core(&mut self, control: &Control) -> Vec<Term> {
        let assumed = self.dialogue.assumed.clone();
        if assumed.is_empty() {
            return assumed;
        }
        let by_name: FxHashMap<String, Term> = assumed.iter().map(|&formula| (proxy(formula), formula)).collect();
        let read = |names: &[Expression]| names.iter().map(|name| by_name.get(name.call()?.0).copied()).collect();
        self.follow_up(Answer::Unsat, "(get-unsat-assumptions)", control, read).unwrap_or(assumed)
    }

    pub fn value_at(&mut self, term: Term, shift: u32, control: &Control) -> Option<Value> {
        let terms = self.terms.clone();
        if self.dialogue.model.is_none() {
            let constants = self.dialogue.printer.constants.iter();
            let (keys, names): (Vec<(VarId, u32)>, Vec<&str>) = constants.map(|(&key, name)| (key, &**name)).unzip();
            let question = format!("(get-value (true {}))", names.join(" "));
            self.dialogue.model = self.follow_up(Answer::Sat, &question, control, |pairs| {
                let mut reader = Reader::new(&terms);
                let mut value = |at: usize, var| {
                    let [_, value] = pairs.get(at)?.items()? else { return None };
                    Some(reader.value(value, terms.info(var).sort, 0))
                };
                keys.iter().zip(1..).map(|(&key, at)| Some((key, value(at, key.0)?))).collect()
            });
        }
        let model = self.dialogue.model.as_ref()?;
        evaluate(&terms, term, shift, |var, step| {
            model.get(&(var, own_step(&terms, var, step))).cloned().unwrap_or_else(|| unconstrained(&terms, var))
        })
    }
}

/// Tries the solver that `command` starts on a trivial question. Running out of time is no failure.
pub fn try_outside_solver(command: &str, control: &Control) -> Result<(), String> {
    let mut solver = Outside::new(command, &Terms::new());
    let is_sat = |reply: &Expression| (reply.call()? == ("sat", &[])).then_some(());
    solver.ask("(check-sat)", control, control.now() + control.remaining(), is_sat);
    solver.failure.map_or(Ok(()), Err)
}
