//! The verdicts on generated models are those of the reference, however a model is written or checked.

use std::collections::BTreeMap;

use sal_reference::generate::{self, Model, Style};
use sal_reference::{Reference, Seeds, Verdict, assertions, load};
use serde_json::Value;

use crate::support::Sandbox;

type ByName<T> = BTreeMap<String, T>;

/// The reference's verdict on each assertion, and under `system` on the absence of deadlocks.
fn expected(model: &Model, instance: Option<&str>) -> Option<ByName<Verdict>> {
    let (db, file) = load(model);
    let reference = Reference::new(&db, file, instance).ok()?;
    let verdicts = assertions(&db, file).into_iter().map(|it| (db.name_of(it).to_string(), reference.verdict(it)));
    Some(verdicts.chain([("system".into(), reference.deadlock_verdict())]).collect())
}

fn results(model: &Model, command: &str, options: &[&str]) -> ByName<Value> {
    let sandbox = Sandbox::with(&model.files.iter().map(|(name, text)| (&name[..], &text[..])).collect::<Vec<_>>());
    let mut args = [&[command, "model.sal", "--no-cache", "--no-hollow-checks", "--timeout", "2"], options].concat();
    args.extend(model.instance.iter().flat_map(|actuals| ["--instance", actuals]));
    let finished = sandbox.report(&args);
    let report = finished.json();
    assert!((0..=3).contains(&finished.status), "{args:?}: {}{:#}", finished.stderr, report["diagnostics"]);
    let results = report["results"].as_array().unwrap();
    assert!(!results.is_empty(), "{args:?}: {report:#}");
    results.iter().map(|result| (result["assertion"].as_str().unwrap().into(), result.clone())).collect()
}

fn status(result: &Value) -> &str {
    result["status"].as_str().unwrap()
}

/// Says whether any verdict was both known and settled.
fn agree(model: &Model, expected: &ByName<Verdict>, results: &ByName<Value>) -> bool {
    let mut is_compared = false;
    for (name, result) in results {
        assert_ne!(result["reason"], "crash", "{result}");
        let is_right = match (expected[name], status(result)) {
            (Verdict::Unsettled, _) | (_, "unknown") => continue,
            (Verdict::Holds, "proved") | (Verdict::Fails, "refuted") => true,
            (Verdict::NoInitialState | Verdict::HeldByType, "error") => true,
            // The reference does not find every lost state.
            (Verdict::Holds, "error") => model.may_overstep,
            _ => false,
        };
        assert!(is_right, "{name} is {:?} for the reference, but {result}", expected[name]);
        is_compared = true;
    }
    is_compared
}

#[test]
fn verdicts_are_those_of_the_reference() {
    const ENGINES: [&str; 7] = ["bmc", "kind", "pdr", "bdd", "explicit", "invgen", "compositional"];
    let generate = |seed| generate::model(seed, Style::ALL[seed as usize % Style::ALL.len()]);
    Seeds::or_first(7).run(generate, |seed, model| {
        let Some(expected) = expected(model, model.instance.as_deref()) else { return false };
        let engine = ENGINES[seed as usize % ENGINES.len()];
        let depth: &[&str] = if matches!(engine, "bmc" | "kind") { &["--depth", "6"] } else { &[] };
        agree(model, &expected, &results(model, "check", &[&["--engine", engine], depth].concat()));
        agree(model, &expected, &results(model, "deadlock", &["--module", "system"]));
        agree(model, &expected, &results(model, "check", &[]))
    });
}

#[test]
fn verdicts_survive_another_style_and_being_checked_alone() {
    let generate = |seed| generate::model(seed, Style::Plain);
    Seeds::or_first(3).run(generate, |seed, model| {
        let plain = results(model, "check", &[]);
        let survive = |other: ByName<Value>, how: &str| {
            for (name, result) in other {
                let pair = [status(&plain[&name]), status(&result)];
                assert!(pair[0] == pair[1] || pair.contains(&"unknown"), "{name} is {pair:?}, the latter {how}");
            }
        };
        for &style in &Style::ALL[1..] {
            let styled = generate::model(seed, style);
            let mut results = results(&styled, "check", &[]);
            // Two spellings of an operation outside its domain need not share their result.
            if style == Style::Respelt && model.may_overstep {
                let expected = expected(model, model.instance.as_deref()).unwrap_or_default();
                results.retain(|name, _| expected.get(name) == Some(&Verdict::Fails));
            }
            survive(results, &format!("when it is {style:?}:\n{styled}"));
        }
        for name in plain.keys().skip(seed as usize % 3).step_by(3) {
            survive(results(model, "check", &["--assertion", name]), "with `--assertion`");
        }
        plain.values().any(|result| status(result) != "unknown")
    });
}

#[test]
fn verdicts_for_every_size_agree_with_the_small_sizes() {
    Seeds::or_first(4).run(generate::chain, |_, model| {
        let (general, mut is_compared) = (results(model, "check", &[]), false);
        for size in ["1", "2", "3", "4"] {
            let sized = results(model, "check", &["--instance", size]);
            is_compared |= expected(model, Some(size)).is_some_and(|expected| agree(model, &expected, &sized));
            for (name, result) in &general {
                let (general, sized) = (status(result), status(&sized[name]));
                let is_wrong = match general {
                    "proved" => sized == "refuted",
                    "refuted" => result["instance"] == size && sized == "proved",
                    _ => false,
                };
                assert!(!is_wrong, "{name} is {sized} at size {size}, but {result}");
            }
        }
        is_compared
    });
}
