//! Which files a run reads, and that it says when those may not be the ones meant.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;

use serde_json::json;

use crate::support::{COUNTER, Finished, RING, Sandbox, TANK};

fn limits(top: u32) -> String {
    format!("limits: CONTEXT = BEGIN top: INTEGER = {top}; END")
}

#[test]
fn a_context_that_hides_another_is_named() {
    let counter = COUNTER.replace("x < 3", "x < limits!top");
    let sandbox =
        Sandbox::with(&[("counter.sal", &counter), ("limits.sal", &limits(9)), ("old/limits.sal", &limits(3))]);
    let run = |line: &str| -> Finished {
        let mut command = sandbox.command(&line.split(' ').collect::<Vec<_>>());
        command.env("SALCONTEXTPATH", "old").output().unwrap().into()
    };
    let check = "counter.sal --assertion bounded --format json";
    assert_eq!(run(check).codes(), ["shadowed-context"]);
    assert_eq!(run(check).result("bounded")["files"], json!(["counter.sal", "old/limits.sal"]));
    for line in [
        "export counter.sal --assertion bounded --to chc",
        "legacy sal-inf-bmc counter bounded",
        "legacy sal-wfc limits",
    ] {
        assert!(run(line).stderr.contains("old/limits.sal, and not from"), "{line}");
    }
    sandbox.write("ring.sal", RING.replace("NATURAL", "INTEGER"));
    assert_eq!(run("lint ring.sal --instance limits!top --format json").codes(), ["shadowed-context"]);
    sandbox.write("limits.sal", limits(3));
    assert_eq!(run(check).codes(), [""; 0]);
}

#[test]
fn linked_folders_are_searched_once() {
    let sandbox = Sandbox::with(&[("elsewhere/counter.sal", COUNTER), ("m/own/tank.hsal", TANK)]);
    for (target, link) in [("../elsewhere", "m/linked"), ("own", "m/alias"), ("../m", "elsewhere/back")] {
        symlink(target, sandbox.path(link)).unwrap();
    }
    let run = sandbox.report(&["m", "--no-hollow-checks"]);
    assert_eq!((run.status, &*run.verdicts()), (1, "bounded proved, never_two refuted, low proved"));
    assert_eq!((&run.result("low")["file"], run.codes().len()), (&json!("m/own/tank.hsal"), 0));
    symlink("..", sandbox.path("m/up")).unwrap();
    symlink("unmounted", sandbox.path("m/gone")).unwrap();
    assert_eq!(sandbox.report(&["lint", "m"]).codes(), ["skipped-link"; 2]);
}

#[test]
fn settings_for_an_assertion_that_is_gone_get_a_warning() {
    for (entry, warnings) in [
        ("[files.'m/counter.sal'.assertions.gone]\nexpect = 'refuted'", 1),
        ("[files.m.assertions.gone]\nexpect = 'refuted'", 1),
        ("[files.'m/counter.sal']\nlemma = ['bounded', 'gone']", 1),
        ("[files.m.assertions.low]\ntimeout = 5", 0),
    ] {
        let sandbox = Sandbox::with(&[("m/counter.sal", COUNTER), ("m/tank.hsal", TANK), ("salcheck.toml", entry)]);
        let run = sandbox.report(&["lint", "m"]);
        assert_eq!(run.codes(), vec!["unknown-setting"; warnings], "{entry}");
        assert_eq!(run.stdout.matches("has no assertion `gone`").count(), warnings, "{entry}");
    }
}

#[test]
fn an_instance_outside_its_type_gets_a_warning() {
    let sandbox = Sandbox::with(&[("ring.sal", &RING.replace("NATURAL", "[1..3]"))]);
    assert_eq!(sandbox.report(&["lint", "ring.sal", "--instance", "3..4"]).codes(), ["outside-type"]);
}

#[test]
fn names_need_not_be_unicode() {
    let sandbox = Sandbox::with(&[]);
    let folder = sandbox.path("").join(OsStr::from_bytes(b"caf\xe9"));
    fs::create_dir(&folder).unwrap();
    for (name, text) in [(&b"z\xe4hler.sal"[..], COUNTER), (b"tank.hsal", TANK), (b"salcheck.toml", "colour = 1")] {
        fs::write(folder.join(OsStr::from_bytes(name)), text).unwrap();
    }
    // Each character of the line is one byte.
    let run = |line: &str| -> Finished {
        let words = line.split(' ').map(|word| word.chars().map(|c| c as u8).collect::<Vec<u8>>());
        sandbox.command(&[]).args(words.map(|word| OsStr::from_bytes(&word).to_owned())).output().unwrap().into()
    };
    for format in ["human", "json", "sarif", "junit", "github"] {
        let run = run(&format!("café --stats --no-hollow-checks --report café/é.html --format {format}"));
        let name = if format == "sarif" { "caf%E9/z%E4hler.sal" } else { "caf\u{fffd}/z\u{fffd}hler.sal" };
        assert!(run.status == 1 && run.stdout.contains(name), "{format}: {}{}", run.stdout, run.stderr);
    }
    for (line, status) in [
        ("lint café --format json", 0),
        ("deadlock café/zähler.sal --module m --format json", 0),
        ("simulate café/zähler.sal --module m --format json", 0),
        ("export café/zähler.sal --assertion bounded --to chc --output café/é", 0),
        ("abstract café/tank.hsal --output café/é", 0),
        ("merge café/é --format json", 2),
        ("legacy sal-inf-bmc café/zähler.sal never_two", 0),
        ("legacy hsal2hasal café/tank.hsal", 0),
        ("fmt café", 0),
    ] {
        let run = run(line);
        assert_eq!(run.status, status, "{line}: {}", run.stderr);
    }
}
