//! Traces as tables of what changed and which command fired.

use std::collections::HashMap;

use sal_verify::{Command, State, Trace};

/// Wider tables list their changes in one column instead of one for each variable.
const WIDTH: usize = 110;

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
    const SHOWN: usize = 4;
    let mut titles: Vec<String> = commands.iter().take(SHOWN).map(Command::title).collect();
    titles.extend((commands.len() > SHOWN).then(|| format!("{} more", commands.len() - SHOWN)));
    titles.join(" || ")
}

/// A value for people: a fraction that is inexact or too long to read becomes a decimal, marked with `~`.
pub fn number(literal: &str, approximate: bool) -> String {
    const READABLE: usize = 14;
    let unwieldy = literal.contains(['/', '.']) && literal.len() > if approximate { READABLE / 2 } else { READABLE };
    match sal_verify::approximate(literal).filter(|value| unwieldy && value.is_normal()) {
        Some(value) if (1e-3..1e6).contains(&value.abs()) => format!("~{value:.5}"),
        Some(value) => format!("~{value:.5e}"),
        None => literal.to_owned(),
    }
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

pub fn variable_names(trace: &Trace) -> Vec<&str> {
    let fullest = trace.states.iter().max_by_key(|state| state.values.len());
    fullest.iter().flat_map(|state| &state.values).map(|(name, _)| name.as_str()).collect()
}

/// The lines of a trace, without its heading.
pub fn trace_lines(trace: &Trace) -> Vec<String> {
    let names = variable_names(trace);
    let cells = changes(trace, &names);
    let approximate = trace.states.iter().any(|state| state.flow.as_ref().is_some_and(|flow| flow.approximate));
    let lead = |step: usize| {
        let marker = trace.loop_to.map_or("", |start| if start == step { "> " } else { "  " });
        let title = if step == 0 { "(start)".to_owned() } else { step_title(&trace.states[step]) };
        vec![format!("{marker}{step}"), title]
    };

    let mut rows = vec![["step", "command"].iter().chain(&names).map(|&name| name.to_owned()).collect::<Vec<_>>()];
    for (step, values) in cells.iter().enumerate() {
        let shown =
            values.iter().map(|&(value, new)| if new { number(value, approximate) } else { UNCHANGED.to_owned() });
        rows.push(lead(step).into_iter().chain(shown).collect());
    }
    if widths(&rows).iter().map(|width| width + 2).sum::<usize>() > WIDTH {
        let room = WIDTH.saturating_sub(widths(&rows)[1] + 8).max(40);
        rows = vec![["step", "command", "changes"].map(str::to_owned).to_vec()];
        for (step, values) in cells.iter().enumerate() {
            let changed = names.iter().zip(values).filter(|(_, (_, new))| *new);
            let changed = changed.map(|(name, (value, _))| format!("{name} = {}", number(value, approximate)));
            for (index, line) in wrap(changed, room).into_iter().enumerate() {
                let lead = if index == 0 { lead(step) } else { vec![String::new(); 2] };
                rows.push(lead.into_iter().chain([line]).collect());
            }
        }
    }

    let constants = trace.constants.iter().map(|(name, value)| format!("{name} = {}", number(value, approximate)));
    let constants = wrap(constants, WIDTH).into_iter().filter(|line| !line.is_empty());
    let mut lines: Vec<String> = constants.map(|line| format!("constants: {line}")).collect();
    lines.extend(align(&rows));
    lines.extend(trace.undefined.iter().map(ToString::to_string));
    if let Some(step) = trace.loop_to {
        let by = Some(commands_title(&trace.loop_commands)).filter(|title| !title.is_empty());
        lines.push(format!(
            "then back to step {step}{}, forever",
            by.map(|title| format!(" by {title}")).unwrap_or_default()
        ));
    }
    lines.extend(violation(trace).into_iter().flat_map(|parts| wrap(parts.into_iter(), WIDTH)));
    if trace.ends_in_deadlock {
        lines.push("then no step is possible: the run ends in a deadlock".to_owned());
    }
    lines
}

/// The instant of the last flow at which the assertion fails, in parts to join with commas.
pub fn violation(trace: &Trace) -> Option<Vec<String>> {
    let (instant, approximate) = (trace.violation()?, trace.states.last()?.flow.as_ref()?.approximate);
    let when = format!("it fails at time {} of step {}", number(&instant.time, approximate), trace.states.len() - 1);
    let values = instant.values.iter().map(|(name, value)| format!("{name} = {}", number(value, approximate)));
    let values = values.enumerate().map(|(index, value)| if index == 0 { format!("where {value}") } else { value });
    Some([when].into_iter().chain(values).collect())
}

/// The items, separated by commas, on at least one line.
fn wrap(items: impl Iterator<Item = String>, width: usize) -> Vec<String> {
    let mut lines = Vec::new();
    let mut line = String::new();
    for item in items {
        if !line.is_empty() && line.len() + item.len() + 2 > width {
            lines.push(std::mem::take(&mut line) + ",");
        } else if !line.is_empty() {
            line += ", ";
        }
        line += &item;
    }
    lines.push(line);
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
