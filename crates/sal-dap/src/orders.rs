//! The language of the console.

use sal_verify::debug::{Choice, Trigger};

/// Each command, its operands and what it does.
pub(crate) const MANUAL: [(&str, &str, &str); 20] = [
    ("choices", "", "list the commands that can fire"),
    ("why", "[COMMAND]", "say why commands cannot fire"),
    ("step", "[COMMAND, ...] [for TIME] [with CONDITION]", "go forward; the condition is over x and x'"),
    ("back", "[N]", "go back one step, or N"),
    ("goto", "N", "go to step N of the run"),
    ("set", "CONDITION", "choose an input, or anything else that is open, in this state"),
    ("duration", "TIME", "let the last flow take another time"),
    ("until", "CONDITION", "search for a run from here to such a state"),
    ("continue", "", "run to a breakpoint or the end of the run, and from there at random"),
    ("reverse", "", "run back to a breakpoint or the initial state"),
    ("break", "[COMMAND] [if CONDITION]", "set a breakpoint, or list them"),
    ("delete", "[N]", "delete a breakpoint, or all"),
    ("print", "EXPRESSION", "evaluate; the word may be left out"),
    ("watch", "EXPRESSION", "print after each move"),
    ("unwatch", "[N]", "drop a watch, or all"),
    ("show", "", "print this state"),
    ("trace", "", "print the run"),
    ("restart", "", "return to the run that the session began with"),
    ("save", "[--force] FILE", "write the run, for `salcheck replay`"),
    ("help", "", "print this list"),
];

pub(crate) enum Order<'a> {
    Move(Move<'a>),
    Choices,
    Why(Option<&'a str>),
    Break(Trigger, Option<&'a str>),
    ListBreakpoints,
    Delete(Option<usize>),
    Print(&'a str),
    Watch(&'a str),
    Unwatch(Option<usize>),
    Show,
    Trace,
    Save { path: &'a str, force: bool },
    Help,
}

pub(crate) enum Move<'a> {
    Forward,
    Choose(Choice),
    Back(usize),
    GoTo(usize),
    Set(&'a str),
    Duration(&'a str),
    Until(&'a str),
    Continue,
    Reverse,
    Restart,
}

/// What does not start with a command is an expression. So is `step + 1`, of a variable with a command's name.
pub(crate) fn parse(line: &str) -> Result<Order<'_>, String> {
    let line = line.trim();
    let (word, rest) = line.split_once(char::is_whitespace).map_or((line, ""), |(word, rest)| (word, rest.trim()));
    let entry = MANUAL.iter().find(|entry| entry.0 == word);
    let goes_on = word != "save" && rest.starts_with(['=', '<', '>', '/', '+', '*']);
    let Some(&(_, operands, _)) = entry.filter(|entry| !goes_on && (rest.is_empty() || !entry.1.is_empty())) else {
        return Ok(Order::Print(line));
    };
    let usage = || format!("expected `{word} {operands}`");
    let given = Some(rest).filter(|rest| !rest.is_empty());
    let (text, number) =
        (|| given.ok_or_else(usage), || given.map(str::parse::<usize>).transpose().map_err(|_| usage()));
    Ok(match word {
        "step" if rest.is_empty() => Order::Move(Move::Forward),
        "step" => Order::Move(Move::Choose(choice(rest))),
        "back" => Order::Move(Move::Back(number()?.unwrap_or(1))),
        "goto" => Order::Move(Move::GoTo(number()?.ok_or_else(usage)?)),
        "set" => Order::Move(Move::Set(text()?)),
        "duration" => Order::Move(Move::Duration(text()?)),
        "until" => Order::Move(Move::Until(text()?)),
        "continue" => Order::Move(Move::Continue),
        "reverse" => Order::Move(Move::Reverse),
        "restart" => Order::Move(Move::Restart),
        "choices" => Order::Choices,
        "why" => Order::Why(given),
        "break" => match split_at_word(rest, "if") {
            ("", None) => Order::ListBreakpoints,
            ("", Some(condition)) => Order::Break(Trigger::Condition(condition.to_owned()), None),
            (name, condition) => Order::Break(Trigger::Named(name.to_owned()), condition),
        },
        "delete" => Order::Delete(number()?),
        "print" => Order::Print(text()?),
        "watch" => Order::Watch(text()?),
        "unwatch" => Order::Unwatch(number()?),
        "show" => Order::Show,
        "trace" => Order::Trace,
        "save" => match split_at_word(text()?, "--force") {
            (path, None) => Order::Save { path, force: false },
            ("", Some("")) => return Err(usage()),
            ("", Some(path)) | (path, Some("")) => Order::Save { path, force: true },
            _ => return Err(usage()),
        },
        _ => Order::Help,
    })
}

fn choice(text: &str) -> Choice {
    let (text, condition) = split_at_word(text, "with");
    let (names, duration) = split_at_word(text, "for");
    let mut depth = 0;
    let names = names.split(|c| {
        depth += i32::from(matches!(c, '(' | '[')) - i32::from(matches!(c, ')' | ']'));
        c == ',' && depth == 0
    });
    Choice {
        commands: names.map(str::trim).filter(|name| !name.is_empty()).map(str::to_owned).collect(),
        duration: duration.map(str::to_owned),
        condition: condition.map(str::to_owned),
    }
}

/// Before and after the first `word` that stands alone.
fn split_at_word<'a>(text: &'a str, word: &str) -> (&'a str, Option<&'a str>) {
    let is_gap = |c: Option<char>| c.is_none_or(char::is_whitespace);
    let mut places = text.match_indices(word).map(|(at, _)| (&text[..at], &text[at + word.len()..]));
    let found = places.find(|(before, after)| is_gap(before.chars().next_back()) && is_gap(after.chars().next()));
    found.map_or((text.trim(), None), |(before, after)| (before.trim(), Some(after.trim())))
}
