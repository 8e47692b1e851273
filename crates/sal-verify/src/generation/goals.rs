//! The goals that a criterion makes of a module's text.

use std::collections::BTreeMap;

use sal_ir::{Fired, Occasion, Origin, Site, Term};
use sal_lower::{Branch, Way};

use super::suite::{GoalKind, GoalStatus, TestGoal};
use crate::Location;
use crate::lowering::Lowered;

const LONGEST_QUOTE: usize = 48;

pub(super) fn goal(location: Location, kind: GoalKind, text: String) -> TestGoal {
    let (test, step, reason, assumed, unchecked) = Default::default();
    TestGoal { location, kind, text, status: GoalStatus::Unknown, test, step, reason, assumed, unchecked }
}

/// A goal for each command and each of `branches`. Unless `each_instance`, any instance of the text may reach it.
pub(super) fn of_text(lowered: &Lowered, branches: &[Branch], each_instance: bool) -> Vec<(TestGoal, Vec<Site>)> {
    let (bases, mut goals) = (lowered.system.process.bases(), BTreeMap::new());
    let mut add = |origin: Origin, kind: GoalKind, name: Option<String>, base: usize, indices: &str, site: Site| {
        let Some(location) = lowered.places.location(origin) else { return };
        let instance = each_instance.then(|| (base, indices.to_owned()));
        let key = (location.file.clone(), location.range.start(), kind, location.range.end(), instance);
        let new = || {
            let mut text = match kind {
                GoalKind::Command => name.unwrap_or_else(|| format!("command `{}`", quote(&location))),
                GoalKind::True => format!("`{}` is true", quote(&location)),
                GoalKind::False => format!("`{}` is false", quote(&location)),
                GoalKind::Branch | GoalKind::Named => format!("branch `{}`", quote(&location)),
            };
            text.extend(bases.get(base).filter(|_| each_instance).map(|base| format!(" in {}", base.name)));
            text.extend((each_instance && !indices.is_empty()).then(|| format!(" with {indices}")));
            (goal(location, kind, text), Vec::new())
        };
        goals.entry(key).or_insert_with(new).1.push(site);
    };
    for (number, base) in bases.iter().enumerate() {
        for (at, command) in base.commands.iter().enumerate() {
            let site = Site { occasion: Occasion::Firing(Fired { base: number, command: at }), condition: Term::TRUE };
            let (origin, name) = match command.origin {
                Some(origin) => (Some(origin), command.label.as_ref().map(|label| format!("command `{label}`"))),
                None => (base.origin.filter(|_| !command.writes().is_empty()), Some("the transition".to_owned())),
            };
            origin.into_iter().for_each(|it| add(it, GoalKind::Command, name.clone(), number, &command.instance, site));
        }
    }
    for &Branch { origin, way, base, site } in branches {
        let kind = match way {
            Way::Taken => GoalKind::Branch,
            Way::True => GoalKind::True,
            Way::False => GoalKind::False,
        };
        add(origin, kind, None, base, "", site);
    }
    goals.into_values().collect()
}

/// The start of the text at `location`, on one line and without comments. Of a command, only the guard.
fn quote(location: &Location) -> String {
    let written = location.text.0.as_ref().map_or("", |text| &text[location.range]);
    let mut quote = String::new();
    for (kind, range) in sal_syntax::tokenize(written) {
        match &written[range] {
            "-->" => break,
            _ if quote.len() > LONGEST_QUOTE => return format!("{} ...", quote.trim_end()),
            _ if kind.is_trivia() => quote += if quote.ends_with(' ') { "" } else { " " },
            word => quote += word,
        }
    }
    quote.trim().to_owned()
}
