//! `tests/released` holds settings for the first release, with the report and the cache that it wrote for them.

use std::path::Path;

use serde_json::Value;

use crate::support::{Sandbox, repository};

fn copy(from: &Path, to: &str, sandbox: &Sandbox) {
    for entry in std::fs::read_dir(from).unwrap().map(Result::unwrap) {
        let name = format!("{to}/{}", entry.file_name().display());
        match entry.path().is_dir() {
            true => copy(&entry.path(), &name, sandbox),
            false => sandbox.write(&name, std::fs::read(entry.path()).unwrap()),
        }
    }
}

fn released() -> (Sandbox, Value) {
    let sandbox = Sandbox::with(&[]);
    copy(&repository().join("tests/released"), ".", &sandbox);
    let report = serde_json::from_str(&sandbox.read("report.json")).unwrap();
    (sandbox, report)
}

/// Later releases may add fields.
fn assert_keeps(old: &Value, new: &Value, path: &str) {
    match old {
        Value::Object(fields) => {
            fields.iter().for_each(|(name, old)| assert_keeps(old, &new[name], &format!("{path}/{name}")))
        }
        Value::Array(items) => {
            assert_eq!(Some(items.len()), new.as_array().map(Vec::len), "{path}");
            items.iter().enumerate().for_each(|(at, old)| assert_keeps(old, &new[at], path));
        }
        _ => assert_eq!(old, new, "{path}"),
    }
}

#[test]
fn an_old_report_opens_whole() {
    let (sandbox, old) = released();
    let merged = sandbox.report(&["merge", "report.json", "--report", "page.html"]);
    assert_eq!(merged.status, 3);
    assert_keeps(&old, &merged.json(), "");
    assert!(sandbox.read("page.html").contains("can_open"));
}

#[test]
fn old_settings_mean_the_same_and_an_old_cache_does_no_harm() {
    let (sandbox, old) = released();
    let substance = |report: &Value| -> Vec<[Value; 5]> {
        let fields = ["assertion", "instance", "status", "expected", "reason"];
        report["results"].as_array().unwrap().iter().map(|it| fields.map(|field| it[field].clone())).collect()
    };
    let run = sandbox.report(&["models", "--cache-dir", "cache"]);
    assert_eq!((run.status, substance(&run.json())), (3, substance(&old)));
    assert!(
        run.codes().iter().all(|code| !code.contains("setting") && !code.contains("directive")),
        "{:?}",
        run.codes()
    );
}
