//! Makes one report of the parts of a run, in an order that depends on neither timing nor sharding.

use std::collections::HashMap;

use sal_sema::Code;
use sal_verify::{Diagnostic, Location, Report, Waiver, natural_key, unused_waivers};

fn position(location: &Location) -> (std::path::PathBuf, u32, u32) {
    (location.file.clone(), location.line, location.column)
}

/// Only a run that `is_whole`, and not one shard, can tell that a waiver is unused.
pub fn combine(parts: Vec<Report>, is_whole: bool) -> Report {
    let mut whole = Report::default();
    for part in parts {
        whole.diagnostics.extend(part.diagnostics.into_iter().filter(|it| it.code != Code::UnusedWaiver.name()));
        whole.results.extend(part.results);
        whole.statistics.extend(part.statistics);
        whole.internal_errors.extend(part.internal_errors);
        whole.checks.extend(part.checks);
        whole.waivers.extend(part.waivers);
        whole.inputs.extend(part.inputs);
        whole.runs.extend(part.runs);
    }
    whole.diagnostics = each_once(whole.diagnostics);
    join_waivers(&mut whole.waivers);
    let was_cut_short =
        |it: &Diagnostic| [Code::Interrupted.name(), Code::IncompleteShards.name()].contains(&&*it.code);
    if is_whole && !whole.diagnostics.iter().any(was_cut_short) {
        whole.diagnostics.extend(unused_waivers(&whole.waivers));
    }
    let instance = |actuals: &Option<String>| actuals.as_deref().map(natural_key);
    whole.diagnostics.sort_by_cached_key(|it| (position(&it.location), it.message.clone(), it.help.clone()));
    whole.results.sort_by_cached_key(|it| (position(&it.location), instance(&it.instance)));
    whole.statistics.sort_by_cached_key(|it| (it.file.clone(), it.module.clone(), instance(&it.instance)));
    whole.checks.sort_by_cached_key(|it| {
        let question = (it.assertion.clone(), it.code.clone(), it.question.clone());
        (position(&it.location), it.module.clone(), instance(&it.instance), question, it.outcome)
    });
    // Assertions with different options each have their module checked.
    whole.checks.dedup();
    whole.inputs.sort();
    whole.inputs.dedup();
    whole.runs.sort();
    whole
}

/// A context that several files use is reported by each of them, and the instances of a sweep may lie in many shards.
fn each_once(diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let mut numbers = HashMap::new();
    let mut number = |identity| {
        let next = numbers.len();
        *numbers.entry(identity).or_insert(next)
    };
    let numbers: Vec<usize> = diagnostics.iter().map(|diagnostic| number(diagnostic.identity())).collect();
    let mut all: Vec<Diagnostic> = Vec::new();
    for (diagnostic, number) in diagnostics.into_iter().zip(numbers) {
        match all.get_mut(number) {
            Some(known) => _ = known.absorb(&diagnostic),
            None => all.push(diagnostic),
        }
    }
    all
}

fn join_waivers(waivers: &mut Vec<Waiver>) {
    let identity = |waiver: &Waiver| (position(&waiver.location), waiver.code.clone());
    waivers.sort_by_cached_key(identity);
    waivers.dedup_by(|later, first| {
        let is_same = identity(later) == identity(first);
        if is_same {
            first.used |= later.used;
            first.due |= later.due;
            first.denied |= later.denied;
        }
        is_same
    });
}
