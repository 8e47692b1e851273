//! `--shard` and `merge`.

use serde_json::Value;

use crate::support::{COUNTER, Finished, RING, Sandbox};

fn substance(run: &Finished) -> Value {
    let mut report = run.json();
    report["runs"].take();
    for result in report["results"].as_array_mut().unwrap() {
        result.as_object_mut().unwrap().retain(|field, _| !["seconds", "safe_to"].contains(&field.as_str()));
    }
    report
}

#[test]
fn three_merged_shards_equal_one_run() {
    let sandbox = Sandbox::with(&[
        ("m/counter.sal", &format!("% salcheck: colour red\n{COUNTER}")),
        ("m/ring.sal", &format!("% salcheck: instance 0..11\n{RING}")),
        ("m/salcheck.toml", "engine = 'kind'\nno-cache = true"),
    ]);
    let whole = sandbox.report(&["m"]);
    for index in 1..=3 {
        let shard = sandbox.report(&["m", "--shard", &format!("{index}/3")]);
        let verdicts = shard.verdicts();
        assert!(!verdicts.is_empty() && verdicts.contains("bounded") == verdicts.contains("never_two"), "{verdicts}");
        sandbox.write(&format!("{index}.json"), shard.stdout);
    }
    let merged = sandbox.report(&["merge", "3.json", "1.json", "2.json"]);
    assert_eq!((merged.status, substance(&merged)), (whole.status, substance(&whole)));
    assert!(sandbox.run(&["merge", "1.json", "2.json", "3.json"]).stdout.contains("5 proved, 9 refuted, 2 warnings"));

    sandbox.write("cut.json", &sandbox.read("3.json")[..50]);
    for (last, code) in [("2.json", "incomplete-shards"), ("cut.json", "unreadable-report")] {
        let run = sandbox.report(&["merge", "1.json", "2.json", last]);
        assert!(run.status == 2 && run.codes().contains(&code.to_owned()), "{}", run.stdout);
    }
    assert_eq!(sandbox.run(&["merge", "1.json", "2.json"]).status, 2);
}
