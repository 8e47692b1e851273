//! A lemma is proved under the options of the assertion that uses it, which need not be its own.

use crate::settings::Settings;

pub(super) fn is_among(actuals: &str, instances: &[Option<&str>]) -> bool {
    instances.iter().flatten().any(|other| other.replace(' ', "") == actuals.replace(' ', ""))
}

/// The options of `user` that make a lemma with the settings `own` another claim, such as `timed 1, no copyguard`.
/// `instance` is the user's, if the lemma does not have it.
pub(super) fn difference(user: &Settings, own: &Settings, instance: Option<&str>, has_flows: bool) -> Option<String> {
    let readings = |settings: &Settings| {
        let flows = settings.options().hybrid;
        let switch = |is_on: bool| is_on.then(String::new);
        [
            ("timed", flows.timed.map(|period| format!(" {period}"))),
            ("min-dwell", flows.min_dwell.map(|least| format!(" {least}"))),
            ("copyguard", switch(flows.copyguard)),
            ("opt", switch(flows.opt)),
        ]
    };
    let changed = readings(user).into_iter().zip(readings(own)).filter(|(ours, theirs)| has_flows && ours != theirs);
    let changed = changed.map(|((name, value), _)| value.map_or(format!("no {name}"), |it| format!("{name}{it}")));
    let words: Vec<String> = instance.map(|actuals| format!("instance {actuals}")).into_iter().chain(changed).collect();
    (!words.is_empty()).then(|| words.join(", "))
}
