//! `simulate --interactive` and `replay`. The extension's tests drive `salcheck dap`.

use std::fs::File;

use crate::support::{COUNTER, Finished, RING, Sandbox};

const VALVE: &str = "valve: CONTEXT = BEGIN
  Token: TYPE;
  Job: TYPE = DATATYPE none, some(size: NATURAL) END;
  pump: MODULE = BEGIN
    INPUT wanted: BOOLEAN
    OUTPUT level: [0..2], job: Job
    INITIALIZATION level = 0; job = none
    TRANSITION [
      fill: wanted --> level' = level + 1; job' = some(level)
      [] level > 0 --> level' = level - 1
      [] rest: ELSE -->
    ]
  END;
  brake: MODULE = BEGIN INPUT level: [0..2] TRANSITION [ roll: level < 1 --> ] END;
  swap: MODULE = BEGIN
    OUTPUT a, b: Token, seen: ARRAY INTEGER OF BOOLEAN, n: INTEGER
    INITIALIZATION a IN {t: Token | t /= b}; seen = [[i: INTEGER] FALSE]; n = 0
    TRANSITION a' = b; b' = a; seen'[n] = TRUE; n' = n + 1
  END;
  limit: [1..2];
  modest: THEOREM pump |- G(level < limit);
  settles: THEOREM pump |- F(G(level = 0));
END
";

const BALL: &str = "ball: CONTEXT = BEGIN
  falling: MODULE = BEGIN
    OUTPUT h, v: REAL
    INITIALIZATION h = 5; v = 0
    TRANSITION [
      fly: h >= 0 AND h' >= 0 --> hdot' = v; vdot' = -10
      [] bounce: h = 0 AND v < 0 --> v' = -v / 2
    ]
  END;
  cooling: MODULE = BEGIN
    OUTPUT x: REAL
    INITIALIZATION x = 8
    TRANSITION [ decay: x >= 1 AND x' >= 1 --> xdot' = -x [] refill: x <= 1 --> x' = 8 ]
  END;
END
";

fn session(sandbox: &Sandbox, args: &[&str], script: &str) -> Finished {
    sandbox.write("script", script.replace("; ", "\n"));
    let mut command = sandbox.command(&[&["simulate", "--interactive"], args].concat());
    command.stdin(File::open(sandbox.path("script")).unwrap()).output().unwrap().into()
}

fn transcript(sandbox: &Sandbox, args: &[&str], script: &str) -> String {
    let run = session(sandbox, args, script);
    format!("{}{}[{}]", run.stdout, run.stderr, run.status)
}

fn replay(sandbox: &Sandbox, args: &[&str]) -> String {
    let run = sandbox.run(&[&["replay"], args].concat());
    format!("{}{}[{}]", run.stdout, run.stderr, run.status)
}

#[test]
fn a_session_chooses_explains_breaks_and_searches() {
    let sandbox = Sandbox::with(&[("valve.sal", VALVE)]);
    let script = "set NOT wanted; why; set wanted; watch level * 2; step fill with wanted'; step fill with wanted'; \
        why; job; unwatch; break if level = 1; reverse; step line 10; trace; until level = 2 AND NOT wanted; until level > 2";
    insta::assert_snapshot!(transcript(&sandbox, &["valve.sal", "--module", "pump"], script));
}

#[test]
fn a_stuck_partner_is_named() {
    let sandbox = Sandbox::with(&[("valve.sal", VALVE)]);
    let run = session(
        &sandbox,
        &["valve.sal", "--module", "pump || brake"],
        "set wanted; step fill with wanted'; why fill; step",
    );
    assert!(
        run.stdout.contains("pump.fill: it must move together with `brake`, where no guard holds"),
        "{}",
        run.stdout
    );
    assert_eq!((run.stderr.as_str(), run.status), ("error: the module is in a deadlock\n", 2));
}

#[test]
fn elements_and_infinite_arrays_are_stepped_saved_and_replayed() {
    let sandbox = Sandbox::with(&[("valve.sal", VALVE)]);
    let script = "step; until n = 3; FORALL (i: INTEGER): seen[i] => i < 3; back; (a' = b, a' = a); save run.json";
    let run = session(&sandbox, &["valve.sal", "--module", "swap"], script);
    assert!(
        run.stdout.contains("i < 3\nTRUE\n") && run.stdout.contains("\n(TRUE, FALSE)\n"),
        "{}{}",
        run.stdout,
        run.stderr
    );
    assert_eq!(replay(&sandbox, &["run.json"]), "run.json: run 1 replays (3 steps)\n[0]");
}

#[test]
fn a_protocol_over_an_uninterpreted_type_is_stepped_in_a_small_universe() {
    let gossip = "gossip: CONTEXT = BEGIN
      Node: TYPE; origin: Node;
      m: MODULE = BEGIN
        OUTPUT knows: ARRAY Node OF BOOLEAN, sent: ARRAY Node OF ARRAY Node OF BOOLEAN
        INITIALIZATION knows = [[n: Node] n = origin]; sent = [[a: Node] [[b: Node] FALSE]]
        TRANSITION [ ([] (a, b: Node): tell: knows[a] AND a /= b --> sent'[a][b] = TRUE; knows'[b] = TRUE) ]
      END;
      no_echo: THEOREM m |- G(FORALL (a, b: Node): NOT (sent[a][b] AND sent[b][a]));
    END";
    let sandbox = Sandbox::with(&[("gossip.sal", gossip)]);
    let echo = "EXISTS (a, b: Node): sent[a][b] AND sent[b][a]";
    let run = session(&sandbox, &["gossip.sal", "--assertion", "no_echo"], &format!("{echo}; back; {echo}; step"));
    let answers: Vec<&str> = run.stdout.lines().filter(|line| matches!(*line, "TRUE" | "FALSE")).collect();
    assert_eq!(answers, ["TRUE", "FALSE"], "{}{}", run.stdout, run.stderr);
    assert!(!run.stdout.contains("The run ") && !run.stdout.contains("error"), "{}", run.stdout);

    session(&sandbox, &["gossip.sal", "--module", "m"], "step; step; step; save run.json");
    assert!(sandbox.read("run.json").contains(r#""last(Node)": "Node!3""#));
    assert_eq!(replay(&sandbox, &["run.json"]), "run.json: run 1 replays (3 steps)\n[0]");
    assert_eq!(sandbox.run(&["tests", "gossip.sal", "--module", "m", "--output", "tests.json"]).status, 0);
    assert_eq!(replay(&sandbox, &["tests.json"]), "tests.json: test 1 replays (1 step)\n[0]");
    let simulation = sandbox.run(&["simulate", "gossip.sal", "--module", "m", "--steps", "2"]).stdout;
    assert!(simulation.contains("3 of Node") && simulation.matches("m.tell (a = Node!").count() == 2, "{simulation}");
    let deadlock = sandbox.run(&["deadlock", "gossip.sal", "--module", "m", "--timeout", "2"]);
    assert!(!deadlock.stdout.contains("internal error") && !deadlock.stdout.contains("proved"), "{}", deadlock.stdout);
}

#[test]
fn a_lasso_is_shown_with_its_closing_step() {
    let sandbox = Sandbox::with(&[("valve.sal", VALVE)]);
    let run = session(&sandbox, &["valve.sal", "--assertion", "settles"], "");
    assert!(run.stdout.contains("again: the run loops forever"), "{}{}", run.stdout, run.stderr);
}

#[test]
fn a_counterexample_keeps_a_constant_that_only_its_property_reads() {
    let sandbox = Sandbox::with(&[("valve.sal", VALVE)]);
    let run = session(&sandbox, &["valve.sal", "--assertion", "modest"], "level < limit; save run.json");
    assert!(run.stdout.contains("> level < limit\nFALSE\n") && !run.stdout.contains("departs"), "{}", run.stdout);
    assert_eq!(sandbox.run(&["replay", "run.json"]).status, 0);
}

#[test]
fn flows_stop_at_events_and_are_exact_where_they_can_be() {
    let sandbox = Sandbox::with(&[("ball.hsal", BALL)]);
    let falling =
        transcript(&sandbox, &["ball.hsal", "--module", "falling"], "step; step bounce; step for 1/2; step for 3");
    // ln 8 = 2.0794415417, and 8 / e = 2.9430355294.
    let script = "step; duration 1; break if x <= 2; continue; save run.json; until x > 8";
    let cooling = transcript(&sandbox, &["ball.hsal", "--module", "cooling"], script);
    insta::assert_snapshot!(format!("{falling}\n\n{cooling}"));
    assert_eq!(replay(&sandbox, &["run.json"]), "run.json: run 1 replays (2 steps)\n[0]");
    sandbox.write("ball.hsal", BALL.replace("-x ", "-1.001 * x "));
    assert!(replay(&sandbox, &["run.json"]).contains("departs at step 1: `x` is ~2.94009396, not 2.94303553"));
}

#[test]
fn a_saved_run_outlives_edits_and_departs_where_the_model_differs() {
    let sandbox = Sandbox::with(&[("models/counter.sal", COUNTER), ("runs/keep", "")]);
    let saved = session(&sandbox, &["models/counter.sal", "--assertion", "never_two"], "step; step; save runs/a.json");
    assert_eq!(saved.status, 0, "{}", saved.stderr);
    let edits = [
        ("OUTPUT x: INTEGER", "\n\nOUTPUT y: BOOLEAN, x: INTEGER"),
        ("up: x < 3", "idle: TRUE --> [] up: x < 9"),
        ("up: x < 3", "up: x < 2"),
        ("x' = 0", "x' = 1"),
        ("reset:", "restart:"),
        ("x = 0", "x = 1"),
    ];
    let outcome = |(old, new)| {
        sandbox.write("models/counter.sal", COUNTER.replace(old, new));
        replay(&sandbox, &["runs/a.json"])
    };
    insta::assert_snapshot!(edits.map(outcome).join("\n"));
}

#[test]
fn a_run_may_leave_things_open_and_an_unlabelled_command_may_change_its_guard() {
    let runs = r#"{"format": "salcheck-runs", "version": 1, "module": "pump", "runs": [
        {"name": "open", "steps": [{}, {}, {}, {"values": {"level": 2, "task": "x"}}]},
        {"name": "late", "steps": [{}, {}, {"values": {"level": 2}}, {"commands": [{"guard": "level>=1"}]}]},
        {"name": "early", "steps": [{"inputs": {"wanted": false}}, {"values": {"level": 1}}]}]}"#;
    let sandbox = Sandbox::with(&[("valve.sal", VALVE), ("runs.json", runs)]);
    let run = sandbox.report(&["replay", "runs.json", "valve.sal"]);
    let outcome =
        |it: &serde_json::Value| format!("{} {} {}", it["status"], it["departure"]["step"], it["departure"]["reason"]);
    let outcomes: Vec<String> = run.json()["runs"].as_array().unwrap().iter().map(outcome).collect();
    let expected = [
        r#""departs" 3 "the module has no variable `task`; all else replays""#,
        r#""replays" null null"#,
        r#""departs" 1 "`level` is 0, not 1""#,
    ];
    assert_eq!((outcomes, run.status), (expected.map(String::from).to_vec(), 1));
}

#[test]
fn a_run_keeps_its_instance_and_saving_loses_no_file() {
    let sandbox = Sandbox::with(&[("ring.sal", RING), ("notes.json", "{}")]);
    let save = |script: &str| session(&sandbox, &["ring.sal", "--module", "m", "--instance", "2"], script).status;
    assert_eq!(
        ["save notes.json", "save --force ring.sal", "save a.json", "until x = N; step; save a.json"].map(save),
        [2, 2, 0, 0]
    );
    assert_eq!((sandbox.read("notes.json"), sandbox.read("ring.sal")), ("{}".into(), RING.into()));
    assert_eq!(replay(&sandbox, &["a.json"]), "a.json: run 1 replays (3 steps)\n[0]");
    assert!(replay(&sandbox, &["a.json", "--instance", "5"]).contains("departs at step 3: `x` is 3, not 0"));
    assert!(replay(&sandbox, &["notes.json"]).ends_with("[2]"));
}
