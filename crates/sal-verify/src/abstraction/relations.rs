//! The set in which the last variable of a flow ends, as commented SAL.

use sal_flow::{Replacement, Scope};
use sal_ir::HybridOptions;
use sal_math::number::literal;

use super::names::Names;
use super::uses::Use;

const COMMENT_WIDTH: usize = 100;

/// `{last_new: REAL | ...}`, on several lines that start at the left margin.
pub(super) fn end_values(last: &str, uses: &[Use], names: &Names) -> Result<String, String> {
    let value = names.unused(format!("{last}_new"));
    // A module that is used in several ways with the same arguments needs the steps of each.
    let mut cases: Vec<(&str, Vec<String>)> = Vec::new();
    for it in uses {
        let scope = Scope {
            name: &|var| it.name(var, names),
            is_taken: &|name| names.is_declared(name),
            is_literal: &|text| names.is_literal(text),
            last_value: &value,
        };
        let relations = sal_flow::replacement(&it.lowered.problem.system, it.fired, it.options, &scope)?;
        let differ = uses.iter().any(|other| durations(other.options) != durations(it.options));
        let heading =
            durations(it.options).or(differ.then(|| "These relations are for a flow of any duration.".into()));
        let text = heading.map(|it| comment(&it) + "\n").unwrap_or_default() + &conjunction(&relations);
        match cases.iter_mut().find(|(condition, _)| *condition == it.condition) {
            Some((_, texts)) if texts.contains(&text) => {}
            Some((_, texts)) => texts.push(text),
            None => cases.push((&it.condition, vec![text])),
        }
    }
    let mut merged: Vec<(String, String)> = Vec::new();
    for (condition, texts) in cases {
        let text = join(texts, "OR");
        match merged.iter_mut().find(|(_, known)| *known == text) {
            Some((conditions, _)) => *conditions += &format!(" OR {condition}"),
            None => merged.push((condition.to_owned(), text)),
        }
    }
    let implication = |(condition, text): (String, String)| match condition.is_empty() {
        true => text,
        false => format!("{condition} => {}", bracket(&text)),
    };
    let body = match merged.is_empty() {
        true => "% No assertion or module of this file fixes the parameters of this flow, or can take it.\nTRUE".into(),
        false => join(merged.into_iter().map(implication).collect(), "AND"),
    };
    Ok(format!("{{{value}: REAL |\n{}\n}}", indent(&body, "  ")))
}

/// What the relations take a flow's duration to be, and the settings that say so.
fn durations(options: &HybridOptions) -> Option<String> {
    let period = options.timed.as_ref().map(literal);
    let period = period.map(|it| format!("For `timed {it}`: these relations are for a flow that lasts exactly {it}."));
    let least = options.min_dwell.as_ref().map(literal);
    let least = least.map(|it| format!("Assumed, by `min-dwell {it}`: the flow lasts at least {it}."));
    [period, least].into_iter().flatten().reduce(|one, other| format!("{one} {other}"))
}

fn conjunction(Replacement { facts, shared }: &Replacement) -> String {
    let mut lines: Vec<String> = facts.equations.iter().map(|equation| format!("% {equation}")).collect();
    lines.push(comment(&format!("Eigenvalues: {}.", facts.eigenvalues.join(", "))));
    if !shared.is_empty() {
        lines
            .push(comment(&format!("What depends on {} is left free: it flows in another module.", shared.join(", "))));
    }
    let relation = |relation: &sal_flow::Relation| {
        let why = comment(&format!("{}. {}", relation.heading(), relation.why));
        format!("{why}\n({})", relation.formula.replace('\n', "\n "))
    };
    let relations = facts.relations.iter().map(relation).collect::<Vec<_>>().join(" AND\n");
    lines.push(match &facts.duration {
        _ if relations.is_empty() => "TRUE".to_owned(),
        Some(duration) => format!("EXISTS ({duration}: REAL):\n{}", indent(&relations, "  ")),
        None => relations,
    });
    lines.join("\n")
}

fn join(mut operands: Vec<String>, operator: &str) -> String {
    if operands.len() == 1 {
        return operands.remove(0);
    }
    operands.iter().map(|operand| bracket(operand)).collect::<Vec<_>>().join(&format!(" {operator} "))
}

fn bracket(text: &str) -> String {
    format!("(\n{}\n)", indent(text, "  "))
}

fn indent(text: &str, margin: &str) -> String {
    format!("{margin}{}", text.replace('\n', &format!("\n{margin}")))
}

pub(super) fn comment(text: &str) -> String {
    let mut lines = vec!["%".to_owned()];
    for word in text.split(' ') {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < COMMENT_WIDTH => *line += &format!(" {word}"),
            _ => lines.push(format!("% {word}")),
        }
    }
    lines.join("\n")
}
