//! Traces as tables of what changed and which command fired.

use std::collections::HashMap;

use sal_verify::{Command, State, Trace};

/// For text that no terminal shows. Wider tables list their changes in one column instead of one for each variable.
const WIDTH: usize = 110;
const NARROWEST: usize = 30;

const UNCHANGED: &str = ".";

/// What led to a state: its commands, and how long they flowed.
pub fn step_title(state: &State) -> String {
    let commands = commands_title(&state.commands);
    match &state.flow {
        Some(flow) => format!("{commands} for {}", number(&flow.duration, flow.approximate)).trim_start().to_owned(),
        None => commands,
    }
}

pub fn commands_title(commands: &[Command]) -> String {
    titles(commands).join(" || ")
}

/// Neighbouring instances that take the same command share a title, as in `monitor[1..8].compare`.
fn titles(commands: &[Command]) -> Vec<String> {
    fn numbered(command: &Command) -> Option<(&str, i64)> {
        let (stem, index) = command.module.strip_suffix(']')?.rsplit_once('[')?;
        Some((stem, index.parse().ok()?))
    }
    let follows = |one: &Command, other: &Command| {
        let next = numbered(one).and_then(|(stem, index)| Some((stem, index.checked_add(1)?)));
        next.is_some() && next == numbered(other) && one.location == other.location && one.indices == other.indices
    };
    let title = |run: &[Command]| match (numbered(&run[0]), numbered(&run[run.len() - 1])) {
        (Some((stem, first)), Some((_, last))) if run.len() > 2 => {
            vec![Command { module: format!("{stem}[{first}..{last}]"), ..run[0].clone() }.title()]
        }
        _ => run.iter().map(Command::title).collect(),
    };
    commands.chunk_by(follows).flat_map(title).collect()
}

/// The columns of the terminal on standard output, unless `COLUMNS` says otherwise.
pub fn terminal_width() -> Option<usize> {
    let stated = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok()).filter(|&it| it > 0);
    stated.or_else(|| console::Term::stdout().size_checked().map(|(_, columns)| columns.into()))
}

/// A value for people: a fraction that is inexact or too long to read becomes a decimal, marked with `~`.
pub fn number(literal: &str, approximate: bool) -> String {
    const READABLE: usize = 14;
    let unwieldy = literal.contains(['/', '.']) && literal.len() > if approximate { READABLE / 2 } else { READABLE };
    match sal_verify::approximate(literal).filter(|value| unwieldy && value.is_normal()) {
        Some(value) => decimal(value),
        None => literal.to_owned(),
    }
}

fn decimal(value: f64) -> String {
    if value == 0.0 || (1e-3..1e6).contains(&value.abs()) { format!("~{value:.5}") } else { format!("~{value:.5e}") }
}

/// As [`number`], but the value of a name among `rounded` is marked however short it is.
pub fn value_of(name: &str, literal: &str, rounded: &[String], approximate: bool) -> String {
    let inexact = rounded.iter().any(|it| it == name).then(|| sal_verify::approximate(literal)).flatten();
    inexact.map_or_else(|| number(literal, approximate), decimal)
}

/// For each state, each of `names` with its value and whether that is new.
pub fn changes<'a>(trace: &'a Trace, names: &[&str]) -> Vec<Vec<(&'a str, bool)>> {
    let mut rows: Vec<Vec<(&str, bool)>> = Vec::new();
    for state in &trace.states {
        let values: HashMap<&str, &str> = state.values.iter().map(|(name, value)| (&**name, &**value)).collect();
        let cell = |(column, name): (usize, &&str)| {
            let value = values.get(name).copied().unwrap_or("?");
            (value, rows.last().is_none_or(|before| before[column].0 != value))
        };
        rows.push(names.iter().enumerate().map(cell).collect());
    }
    rows
}

/// Each `name = value`. With `as_sets`, a relation between elements is the set of the tuples that it has.
fn equations<'a>(
    values: impl Iterator<Item = (&'a str, &'a str)>,
    show: impl Fn(&str, &str) -> String,
    as_sets: bool,
) -> Vec<String> {
    let cell = |(name, value): (&'a str, &'a str)| {
        let (relation, indices) = name.strip_suffix(']')?.split_once('[')?;
        (as_sets && indices.contains('!') && matches!(value, "TRUE" | "FALSE")).then_some((relation, indices))
    };
    let (values, mut items) = (values.collect::<Vec<_>>(), Vec::new());
    for run in values.chunk_by(|&one, &other| cell(one).zip(cell(other)).is_some_and(|(one, other)| one.0 == other.0)) {
        let Some((relation, _)) = cell(run[0]) else {
            items.push(format!("{} = {}", run[0].0, show(run[0].0, run[0].1)));
            continue;
        };
        let tuple = |indices: &str| {
            if indices.contains("][") { format!("({})", indices.replace("][", ", ")) } else { indices.to_owned() }
        };
        let mut members: Vec<String> =
            run.iter().filter(|it| it.1 == "TRUE").filter_map(|&it| Some(tuple(cell(it)?.1))).collect();
        members.resize(members.len().max(1), String::new());
        members[0].insert_str(0, &format!("{relation} = {{"));
        members.last_mut().into_iter().for_each(|last| last.push('}'));
        items.extend(members);
    }
    items
}

pub fn variable_names(trace: &Trace) -> Vec<&str> {
    let fullest = trace.states.iter().max_by_key(|state| state.values.len());
    fullest.iter().flat_map(|state| &state.values).map(|(name, _)| name.as_str()).collect()
}

/// The lines of a trace, without its heading.
pub fn trace_lines(trace: &Trace) -> Vec<String> {
    lines_within(trace, None, false)
}

/// No line is longer than `width`. Unless `whole`, variables that do not matter are left out.
pub fn lines_within(full: &Trace, width: Option<usize>, whole: bool) -> Vec<String> {
    let (trace, width) = (&full.for_people(whole), width.unwrap_or(WIDTH).max(NARROWEST));
    let names = variable_names(trace);
    let cells = changes(trace, &names);
    let approximate = trace.states.iter().any(|state| state.flow.as_ref().is_some_and(|flow| flow.approximate));
    let breach = trace.breach();
    let lead = |step: usize| {
        let start = trace.loop_to.map_or("", |start| if start == step { "> " } else { "  " });
        let mark = if breach.as_ref().is_some_and(|breach| breach.0 == step) { " !" } else { "" };
        let title = if step == 0 { "(start)".to_owned() } else { step_title(&trace.states[step]) };
        [format!("{start}{step}{mark}"), title]
    };

    let mut rows = vec![["step", "command"].iter().chain(&names).map(|&name| name.to_owned()).collect::<Vec<_>>()];
    for (step, values) in cells.iter().enumerate() {
        let shown = names.iter().zip(values).map(|(name, &(value, new))| match new {
            true => value_of(name, value, &trace.states[step].rounded, approximate),
            false => UNCHANGED.to_owned(),
        });
        rows.push(lead(step).into_iter().chain(shown).collect());
    }
    let columns = widths(&rows);
    if columns.iter().map(|width| width + 2).sum::<usize>() > width + 2 {
        let room = width.saturating_sub(columns[0] + 4);
        let for_titles = columns[1].min(room * 2 / 5).max("command".len());
        rows = vec![["step", "command", "changes"].map(str::to_owned).to_vec()];
        for (step, values) in cells.iter().enumerate() {
            let changed = names.iter().zip(values).filter(|(_, (_, new))| *new);
            let changed = changed.map(|(name, (value, _))| (*name, *value));
            let show = |name: &str, value: &str| value_of(name, value, &trace.states[step].rounded, approximate);
            let changed = equations(changed, show, step == 0 && !trace.universes.is_empty()).into_iter();
            let [step, title] = lead(step);
            let titles = wrap(title.split(" || ").map(str::to_owned), " ||", for_titles);
            let columns = [vec![step], titles, wrap(changed, ",", room.saturating_sub(for_titles))];
            let row = |line: usize| columns.iter().map(|it| it.get(line).cloned().unwrap_or_default()).collect();
            rows.extend((0..columns[1].len().max(columns[2].len())).map(row));
        }
    }

    let constants = trace.constants.iter().map(|(name, value)| (&**name, &**value));
    let constants =
        equations(constants, |_, value| number(value, approximate), !trace.universes.is_empty()).into_iter();
    let constants = wrap(constants, ",", width - "constants: ".len()).into_iter().filter(|line| !line.is_empty());
    let sizes = trace.universes.iter().map(|universe| format!("{} of {}", universe.size, universe.name));
    let sizes = wrap(sizes, ",", width - "elements: ".len()).into_iter().filter(|line| !line.is_empty());
    let mut lines: Vec<String> = sizes.map(|line| format!("elements: {line}")).collect();
    lines.extend(constants.map(|line| format!("constants: {line}")));
    lines.extend(align(&rows));
    let mut remarks: Vec<String> = trace.undefined.iter().map(ToString::to_string).collect();
    if let Some(step) = trace.loop_to {
        let by = Some(commands_title(&trace.loop_commands)).filter(|title| !title.is_empty());
        let by = by.map(|title| format!(" by {title}")).unwrap_or_default();
        remarks.push(format!("then back to step {step}{by}, forever"));
    }
    remarks.extend(trace.sequel());
    remarks.extend(trace.unfairness());
    remarks.extend(trace.ends_in_deadlock.then(|| "then no step is possible: the run ends in a deadlock".to_owned()));
    remarks.extend(breach.map(|(_, why)| format!("! {why}")));
    remarks.extend(match variable_names(full).len() - names.len() {
        0 => None,
        1 => Some("1 more variable plays no part; --verbose shows it".to_owned()),
        hidden => Some(format!("{hidden} more variables play no part; --verbose shows them")),
    });
    lines.extend(violation(trace).into_iter().flat_map(|parts| wrap(parts.into_iter(), ",", width)));
    lines.extend(remarks.iter().flat_map(|remark| paragraph(remark, width)));
    lines
}

/// `text`, broken at spaces.
pub fn paragraph(text: &str, width: usize) -> Vec<String> {
    wrap(text.split(' ').map(str::to_owned), "", width)
}

/// The instant of the last flow at which the assertion fails, in parts to join with commas.
pub fn violation(trace: &Trace) -> Option<Vec<String>> {
    let (instant, approximate) = (trace.violation()?, trace.states.last()?.flow.as_ref()?.approximate);
    let when = format!("it fails at time {} of step {}", number(&instant.time, approximate), trace.states.len() - 1);
    let values = instant
        .values
        .iter()
        .map(|(name, value)| format!("{name} = {}", value_of(name, value, &instant.rounded, approximate)));
    let values = values.enumerate().map(|(index, value)| if index == 0 { format!("where {value}") } else { value });
    Some([when].into_iter().chain(values).collect())
}

/// The items on at least one line, with `separator` and a space between them. One that is too long is cut up.
fn wrap(items: impl Iterator<Item = String>, separator: &str, width: usize) -> Vec<String> {
    let (mut lines, mut items) = (Vec::new(), items.peekable());
    let mut line: Vec<char> = Vec::new();
    while let Some(item) = items.next() {
        let item: Vec<char> = item.chars().chain(separator.chars().filter(|_| items.peek().is_some())).collect();
        if !line.is_empty() && line.len() + 1 + item.len() <= width {
            line.push(' ');
            line.extend(item);
            continue;
        }
        for piece in item.chunks(width.max(1)) {
            let full = std::mem::replace(&mut line, piece.to_vec());
            lines.extend((!full.is_empty()).then(|| String::from_iter(full)));
        }
    }
    lines.push(String::from_iter(line));
    lines
}

fn widths(rows: &[Vec<String>]) -> Vec<usize> {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    (0..rows[0].len()).map(width).collect()
}

/// Rows of equal length as lines of padded columns.
pub fn align(rows: &[Vec<String>]) -> Vec<String> {
    let widths = widths(rows);
    let pad = |(cell, width): (&String, &usize)| format!("{cell}{}", " ".repeat(width + 2 - cell.chars().count()));
    rows.iter().map(|row| row.iter().zip(&widths).map(pad).collect::<String>().trim_end().to_owned()).collect()
}
