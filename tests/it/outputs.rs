//! What `--report`, `--output` and `hsal2hasal` may replace.

use std::fs;
use std::os::unix::fs::symlink;

use crate::support::{COUNTER, Finished, RING, Sandbox, TANK};

/// Each is followed by the path to write.
const WRITERS: [&str; 6] = [
    "lint counter.sal --report",
    "merge part.json --report",
    "abstract tank.hsal --output",
    "export ring.sal --instance 2 --assertion small --to smv --output",
    "export ring.sal --instance 2 --assertion small --to promela --output",
    "export ring.sal --instance 2 --assertion small --to chc --output",
];

fn sandbox() -> Sandbox {
    let part = r#"{"schema": 1, "diagnostics": [], "results": []}"#;
    Sandbox::with(&[("counter.sal", COUNTER), ("ring.sal", RING), ("tank.hsal", TANK), ("part.json", part)])
}

fn run(sandbox: &Sandbox, line: &str) -> Finished {
    sandbox.run(&line.split(' ').collect::<Vec<_>>())
}

#[track_caller]
fn assert_spares(sandbox: &Sandbox, line: &str, file: &str) {
    let before = sandbox.read(file);
    let run = run(sandbox, line);
    assert!(run.status == 2 && run.stderr.contains("left as it is"), "{line}: {} {}", run.status, run.stderr);
    assert_eq!(sandbox.read(file), before, "{line}");
}

#[test]
fn a_users_file_is_replaced_only_by_force() {
    for writer in WRITERS {
        let sandbox = sandbox();
        symlink("mine", sandbox.path("link")).unwrap();
        for mine in
            ["# Read me", RING, "<!DOCTYPE html>\n<h1>Mine</h1>", "MODULE main\nVAR\n  x : boolean;\n-- p\nLTLSPEC x\n"]
        {
            sandbox.write("mine", mine);
            assert_spares(&sandbox, &format!("{writer} mine"), "mine");
            assert_spares(&sandbox, &format!("{writer} link"), "mine");
        }
        assert_eq!(run(&sandbox, &format!("{writer} link --force")).status, 0, "{writer}");
        assert!(sandbox.path("link").is_symlink() && sandbox.read("mine").contains("Written by salcheck"), "{writer}");
    }
}

#[test]
fn earlier_output_is_replaced_unless_it_was_edited() {
    for writer in WRITERS {
        let (sandbox, line) = (sandbox(), format!("{writer} out"));
        assert_eq!(run(&sandbox, &line).status, 0, "{writer}");
        let written = sandbox.read("out");
        let unsealed: String = written.split_inclusive('\n').filter(|it| !it.contains("Written by salcheck")).collect();
        for earlier in [&written, &written.replace('\n', "\r\n"), &unsealed, &String::new()] {
            sandbox.write("out", earlier);
            assert_eq!((run(&sandbox, &line).status, &sandbox.read("out")), (0, &written), "{writer}");
        }
        sandbox.write("out", written + "a remark");
        assert_spares(&sandbox, &line, "out");
    }
}

#[test]
fn not_even_force_replaces_an_input() {
    let sandbox = sandbox();
    sandbox.write("ring.sal", RING.replace("x <= 3", "x <= limits!top"));
    sandbox.write("limits.sal", "limits: CONTEXT = BEGIN top: INTEGER = 3; END");
    sandbox.write("salcheck.toml", "timeout = 100");
    for input in ["ring.sal", "limits.sal", "salcheck.toml"] {
        symlink(input, sandbox.path("soft")).unwrap();
        fs::hard_link(sandbox.path(input), sandbox.path("hard")).unwrap();
        for link in ["soft", "hard"] {
            assert_spares(&sandbox, &format!("{} {link} --force", WRITERS[5]), input);
            assert_spares(&sandbox, &format!("lint ring.sal --force --report {link}"), input);
            fs::remove_file(sandbox.path(link)).unwrap();
        }
    }
    assert_spares(&sandbox, "merge part.json --force --report ./part.json", "part.json");
    assert_eq!((run(&sandbox, "--report counter.sal ring.sal").status, &*sandbox.read("counter.sal")), (2, COUNTER));
}

#[test]
fn a_hand_made_variable_order_stays() {
    let sandbox = sandbox();
    let line = format!("{} m.smv", WRITERS[3]);
    assert_eq!(run(&sandbox, &line).status, 0);
    sandbox.write("ring.sal", RING.replace('x', "y"));
    let order = sandbox.read("m.ord");
    assert_eq!(run(&sandbox, &line).status, 0);
    assert_ne!(sandbox.read("m.ord"), order);

    sandbox.write("m.ord", "y.1\ny.0\n");
    fs::remove_file(sandbox.path("m.smv")).unwrap();
    assert_spares(&sandbox, &line, "m.ord");
    assert!(!sandbox.path("m.smv").exists());
}

#[test]
fn manual_pages_replace_only_their_own() {
    let sandbox = sandbox();
    assert_eq!((run(&sandbox, "man --output man").status, run(&sandbox, "man --output man").status), (0, 0));
    sandbox.write("man/salcheck-fmt.1", "my notes");
    assert_spares(&sandbox, "man --output man", "man/salcheck-fmt.1");
}

#[test]
fn standard_output_and_devices_are_written_to() {
    let sandbox = sandbox();
    assert_eq!(
        run(&sandbox, "abstract tank.hsal --output /dev/stdout").stdout,
        run(&sandbox, "abstract tank.hsal").stdout
    );
    assert_eq!(run(&sandbox, "lint counter.sal --report /dev/null").status, 0);
}

#[test]
fn the_abstractor_loses_no_backup() {
    let sandbox = sandbox();
    let abstractor = |options| assert_eq!(run(&sandbox, &format!("legacy hsal2hasal {options} tank.hsal")).status, 0);
    sandbox.write("tank.sal", "% first");
    abstractor("-t 1");
    let earlier = sandbox.read("tank.sal");
    abstractor("-t 2");
    assert_eq!((&*sandbox.read("tank.sal~"), sandbox.read("tank.sal.~1~")), ("% first", earlier));
    sandbox.write("tank.sal", "% second");
    abstractor("-t 3");
    abstractor("-t 4");
    assert_eq!((&*sandbox.read("tank.sal~"), &*sandbox.read("tank.sal.~1~")), ("% first", "% second"));
}
