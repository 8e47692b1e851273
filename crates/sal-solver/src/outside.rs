//! A solver in another process, spoken to in SMT-LIB. It gets linear arithmetic without quantifiers.

use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use rustc_hash::{FxHashMap, FxHashSet};
use sal_ir::{Control, Rational};
use z3_sys::{SortKind, Z3_ast, Z3_model};

use crate::Answer;
use crate::context::{Context, make, text, z3};

const PREAMBLE: &str =
    "(set-option :produce-models true)\n(set-option :produce-unsat-assumptions true)\n(set-logic QF_LIRA)\n";
const POLL: Duration = Duration::from_millis(5);

/// What makes well-known solvers read a dialogue from their input.
const USUAL_ARGUMENTS: [(&str, &str); 3] = [("yices-smt2", "--incremental"), ("cvc5", "--incremental"), ("z3", "-in")];

struct Process {
    child: Child,
    /// One S-expression each.
    replies: Receiver<String>,
    /// How much of the script it has been given.
    written: usize,
}

impl Process {
    fn start(command: &str) -> io::Result<Process> {
        let mut words: Vec<&str> =
            if Path::new(command).is_file() { vec![command] } else { command.split_whitespace().collect() };
        let program = *words.first().ok_or(io::ErrorKind::InvalidInput)?;
        let usual =
            USUAL_ARGUMENTS.iter().find(|it| words.len() == 1 && Path::new(program).file_stem() == Some(it.0.as_ref()));
        words.extend(usual.map(|it| it.1));
        let mut command = Command::new(program);
        let mut child =
            command.args(&words[1..]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let (output, (sender, replies)) = (child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?, mpsc::channel());
        std::thread::spawn(move || {
            let (mut reply, mut open) = (String::new(), 0);
            for line in BufReader::new(output).lines().map_while(Result::ok) {
                open += line.matches('(').count() as isize - line.matches(')').count() as isize;
                reply.extend([&line, " "]);
                if open <= 0 && !line.is_empty() {
                    _ = sender.send(std::mem::take(&mut reply));
                }
            }
        });
        Ok(Process { child, replies, written: 0 })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// The solver cannot be started, or refuses what it was given.
pub(crate) struct Refused(pub String);

pub(crate) struct Outside {
    command: String,
    /// A check that is interrupted ends the process. The next one starts another, with the script so far.
    process: Option<Process>,
    script: String,
    seen: FxHashSet<Z3_ast>,
    constants: Vec<Z3_ast>,
    /// The assumptions of the last check, by their words.
    assumed: FxHashMap<String, Z3_ast>,
}

impl Outside {
    pub fn new(command: &str) -> Outside {
        let (process, seen, constants, assumed) = Default::default();
        Outside { command: command.to_owned(), process, script: PREAMBLE.to_owned(), seen, constants, assumed }
    }

    pub fn reset(&mut self) {
        *self = Outside::new(&self.command);
    }

    fn declare(&mut self, context: &Context, formula: Z3_ast) {
        for constant in context.constants_in(formula, &mut self.seen) {
            let function = context.function(constant);
            self.script.extend([&text(z3!(context, Z3_func_decl_to_string, function)), "\n"]);
            self.constants.push(constant);
        }
    }

    pub fn assert(&mut self, context: &Context, formula: Z3_ast) {
        self.declare(context, formula);
        self.script.extend(["(assert ", &context.show(formula), ")\n"]);
    }

    /// `None` if it was interrupted.
    fn ask(&mut self, question: &str, should_stop: &dyn Fn() -> bool) -> Result<Option<String>, Refused> {
        let refused = |error: io::Error| Refused(error.to_string());
        let mut process = self.process.take().map_or_else(|| Process::start(&self.command), Ok).map_err(refused)?;
        let news = &self.script[std::mem::replace(&mut process.written, self.script.len())..];
        process.child.stdin.iter_mut().try_for_each(|input| writeln!(input, "{news}{question}")).map_err(refused)?;
        while !should_stop() {
            match process.replies.recv_timeout(POLL) {
                Ok(reply) if reply.starts_with("(error") => return Err(Refused(reply)),
                Ok(reply) => {
                    self.process = Some(process);
                    return Ok(Some(reply));
                }
                Err(RecvTimeoutError::Disconnected) => return Err(Refused("it ended without an answer".to_owned())),
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
        Ok(None)
    }

    pub fn check(
        &mut self,
        context: &Context,
        literals: &[Z3_ast],
        control: &Control,
        deadline: Instant,
    ) -> Result<Answer, Refused> {
        literals.iter().for_each(|&literal| self.declare(context, literal));
        let shown: Vec<String> = literals.iter().map(|&literal| context.show(literal)).collect();
        self.assumed = shown.iter().map(|it| words(it).collect()).zip(literals.iter().copied()).collect();
        let question = format!("(check-sat-assuming ({}))", shown.join(" "));
        match self.ask(&question, &|| control.should_stop() || Instant::now() >= deadline)?.as_deref().map(str::trim) {
            Some("sat") => Ok(Answer::Sat),
            Some("unsat") => Ok(Answer::Unsat),
            Some("unknown") | None => Ok(Answer::Unknown),
            Some(other) => Err(Refused(format!("it answered `{other}`"))),
        }
    }

    pub fn core(&mut self, control: &Control) -> Option<Vec<Z3_ast>> {
        let reply = self.ask("(get-unsat-assumptions)", &|| control.should_stop()).ok()??;
        items(&reply).into_iter().map(|item| self.assumed.get(&words(item).collect::<String>()).copied()).collect()
    }

    /// The solver's values as a model of Z3's, which the caller must release.
    pub fn model(&mut self, context: &Context, control: &Control) -> Option<Z3_model> {
        let names: Vec<String> = self.constants.iter().map(|&constant| context.show(constant)).collect();
        let question = format!("(get-value (true {}))", names.join(" "));
        let reply = self.ask(&question, &|| control.should_stop()).ok()??;
        let value = |(&constant, pair): (&Z3_ast, &str)| {
            let (sort, words) = (z3!(context, Z3_get_sort, constant)?, words(pair).skip(1).collect::<Vec<_>>());
            if z3!(context, Z3_get_sort_kind, sort) == SortKind::Bool {
                return Some(context.bool(words == ["true"]));
            }
            let digits = std::ffi::CString::new(number(&words)?.to_string()).ok()?;
            Some(make!(context, Z3_mk_numeral, digits.as_ptr(), sort))
        };
        let values: Vec<Z3_ast> =
            self.constants.iter().zip(items(&reply).into_iter().skip(1)).map(value).collect::<Option<_>>()?;
        let model = z3!(context, Z3_mk_model)?;
        z3!(context, Z3_model_inc_ref, model);
        for (function, value) in self.constants.iter().map(|&constant| context.function(constant)).zip(values) {
            z3!(context, Z3_add_const_interp, model, function, value);
        }
        Some(model)
    }
}

fn words(expression: &str) -> impl Iterator<Item = &str> {
    expression.split(|it: char| it.is_whitespace() || "()|".contains(it)).filter(|word| !word.is_empty())
}

/// The elements of a list.
fn items(list: &str) -> Vec<&str> {
    let (mut items, mut depth, mut start) = (Vec::new(), 0, 0);
    for (at, character) in list.char_indices() {
        depth -= i32::from(character == ')');
        if (depth == 1 && character == ' ') || (depth == 0 && character != ' ') {
            items.extend(Some(&list[start..at]).filter(|item| !item.trim().is_empty()));
            start = at + 1;
        }
        depth += i32::from(character == '(');
    }
    items
}

/// The words of a number such as `(- (/ 1.0 2.0))`.
fn number(words: &[&str]) -> Option<Rational> {
    let decimal = |word: &&str| {
        let (whole, fraction) = word.split_once('.').unwrap_or((word, ""));
        format!("{whole}{fraction}/1{}", "0".repeat(fraction.len())).parse::<Rational>().ok()
    };
    let numbers: Vec<Rational> =
        words.iter().filter(|word| !["-", "/"].contains(word)).map(decimal).collect::<Option<_>>()?;
    let size = match &numbers[..] {
        [only] => only.clone(),
        [numerator, denominator] if !denominator.is_zero() => numerator / denominator,
        _ => return None,
    };
    Some(if words.contains(&"-") { -size } else { size })
}

/// Tries the solver that `command` starts on a trivial question.
pub fn try_outside_solver(command: &str, control: &Control) -> Result<(), String> {
    let mut solver = Outside::new(command);
    match solver.ask("(check-sat)", &|| control.should_stop()) {
        Ok(Some(reply)) if reply.trim() == "sat" => Ok(()),
        Ok(Some(reply)) | Err(Refused(reply)) => Err(reply.trim().to_owned()),
        Ok(None) => Err("it gave no answer".to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_values_of_a_reply() {
        let reply = "((a 2) (|b| (- (/ 1.0 4.0)))  (c (/ (- 3) 2)) (d 0.25)) ";
        let read = |pair| number(&words(pair).skip(1).collect::<Vec<_>>()).unwrap().to_string();
        assert_eq!(items(reply).into_iter().map(read).collect::<Vec<_>>(), ["2", "-1/4", "-3/2", "1/4"]);
        assert_eq!(items("(a (not b) c)"), ["a", "(not b)", "c"]);
    }
}
