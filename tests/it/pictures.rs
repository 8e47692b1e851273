//! `salcheck picture`.

use serde_json::Value;

use crate::support::Sandbox;

pub const PLANT: &str = "plant: CONTEXT = BEGIN
  Phase: TYPE = {idle, busy, broken, spare};
  worker[me: [1..2]]: MODULE = BEGIN
    GLOBAL held: BOOLEAN
    INPUT go: BOOLEAN
    OUTPUT phase: Phase
    LOCAL jobs: [0..1]
    INITIALIZATION phase = idle; held = FALSE; jobs = 0
    TRANSITION [
      start: phase = idle AND go AND NOT held --> phase' = busy; held' = TRUE; jobs' = 1
      [] stop: phase = busy --> phase' = idle; held' = FALSE
      [] fail: phase = busy AND NOT held --> phase' = broken
    ]
  END;
  crew: MODULE = WITH OUTPUT phases: ARRAY [1..2] OF Phase ([] (i: [1..2]): RENAME phase TO phases[i] IN worker[i]);
  lamp: MODULE = BEGIN
    INPUT phases: ARRAY [1..2] OF Phase
    OUTPUT lit: BOOLEAN, count: NATURAL
    DEFINITION lit = (phases[1] = busy)
    INITIALIZATION count = 0
    TRANSITION count' = count + 1
  END;
  whole: MODULE = crew || lamp;
END
";

fn machine(sandbox: &Sandbox, file: &str, module: &str, more: &[&str]) -> String {
    let report = sandbox.report(&[&["picture", file, "--module", module, "--variable"], more].concat()).json();
    let machine = &report["picture"]["machine"];
    assert_eq!(machine["complete"], true, "{report:#}");
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let value = |index: &Value| text(&machine["states"][index.as_u64().unwrap() as usize]["value"]);
    let state = |it: &Value| {
        format!(
            "{}: {}\n",
            text(&it["value"]),
            if it["initial"] == true { "initial".into() } else { text(&it["status"]) }
        )
    };
    let edge = |it: &Value| {
        format!("{} -> {} by {}: {}\n", value(&it["from"]), value(&it["to"]), text(&it["title"]), text(&it["status"]))
    };
    let (states, edges) = (machine["states"].as_array().unwrap(), machine["edges"].as_array().unwrap());
    states.iter().map(state).chain(edges.iter().map(edge)).collect()
}

#[test]
fn components_are_drawn_with_the_variables_between_them() {
    let sandbox = Sandbox::with(&[("plant.sal", PLANT)]);
    let dot = sandbox.run(&["picture", "plant.sal", "--module", "whole"]).stdout;
    insta::assert_snapshot!(dot.split_once('\n').unwrap().1);
    let picture = sandbox.report(&["picture", "plant.sal", "--module", "whole"]).json()["picture"].clone();
    assert_eq!(picture["components"][2]["name"], "lamp");
    assert_eq!(picture["components"][2]["location"]["line"], 16);
}

#[test]
fn a_state_machine_tells_reachable_moves_from_those_that_no_run_makes() {
    let sandbox = Sandbox::with(&[("plant.sal", PLANT)]);
    insta::assert_snapshot!(machine(&sandbox, "plant.sal", "whole", &["phases[2]"]), @r"
    idle: initial
    busy: reachable
    broken: unreachable
    spare: unreachable
    idle -> busy by start: reachable
    busy -> idle by stop: reachable
    busy -> broken by fail: unreachable
    ");
    insta::assert_snapshot!(machine(&sandbox, "plant.sal", "whole", &["held"]), @r"
    FALSE: initial
    TRUE: reachable
    FALSE -> TRUE by worker[1].start: reachable
    FALSE -> FALSE by worker[1].stop: unreachable
    TRUE -> FALSE by worker[1].stop: reachable
    FALSE -> FALSE by worker[1].fail: unreachable
    FALSE -> TRUE by worker[2].start: reachable
    FALSE -> FALSE by worker[2].stop: unreachable
    TRUE -> FALSE by worker[2].stop: reachable
    FALSE -> FALSE by worker[2].fail: unreachable
    ");
    insta::assert_snapshot!(machine(&sandbox, "plant.sal", "whole", &["lit"]), @r"
    FALSE: initial
    TRUE: reachable
    FALSE -> TRUE by start: reachable
    TRUE -> FALSE by stop: reachable
    TRUE -> FALSE by fail: unreachable
    ");
}

#[test]
fn a_move_that_is_neither_reached_nor_ruled_out_is_only_possible() {
    // The way from a number of 400 digits down to 1 is too long to find, and nothing rules it out.
    let text = "far: CONTEXT = BEGIN m: MODULE = BEGIN
      OUTPUT n: INTEGER, seen: BOOLEAN
      INITIALIZATION n = START; seen = FALSE
      TRANSITION [ hit: n = 1 AND NOT seen --> seen' = TRUE
        [] ELSE --> n' = IF n MOD 2 = 0 THEN n DIV 2 ELSE 3 * n + 1 ENDIF ]
    END; END"
        .replace("START", &format!("{}7", "9".repeat(400)));
    let found = machine(&Sandbox::with(&[("far.sal", &text)]), "far.sal", "m", &["seen", "--timeout", "3"]);
    assert!(found.contains("TRUE: possible\nFALSE -> TRUE by hit: possible"), "{found}");
}

#[test]
fn the_moves_of_a_hybrid_model_follow_its_equations() {
    let text = "heat: CONTEXT = BEGIN m: MODULE = BEGIN
      OUTPUT x: REAL, mode: [0..2]
      INITIALIZATION x = 0; mode = 0
      TRANSITION [ rise: mode = 0 --> xdot' = 5 - x
        [] warm: mode = 0 AND x >= 4 --> mode' = 1
        [] boil: mode = 0 AND x >= 6 --> mode' = 2 ]
    END; END";
    insta::assert_snapshot!(machine(&Sandbox::with(&[("heat.hsal", text)]), "heat.hsal", "m", &["mode", "--timeout", "60"]), @r"
    0: initial
    1: reachable
    2: unreachable
    0 -> 0 by rise: reachable
    0 -> 1 by warm: reachable
    0 -> 2 by boil: unreachable
    ");
}

#[test]
fn a_variable_without_a_state_machine_is_refused_with_the_reason() {
    let sandbox = Sandbox::with(&[("plant.sal", PLANT)]);
    for (variable, reason) in [
        ("go", "is an input"),
        ("count", "with up to 32 values"),
        ("phases", "such as `phases[1]`"),
        ("hold", "did you mean `held`"),
    ] {
        let run = sandbox.run(&["picture", "plant.sal", "--module", "whole", "--variable", variable]);
        assert!(run.status == 2 && run.stderr.contains(reason), "{}", run.stderr);
    }
    let over_its_input = sandbox.run(&["picture", "plant.sal", "--module", "whole", "--output", "plant.sal"]);
    assert_eq!((over_its_input.status, sandbox.read("plant.sal").as_str()), (2, PLANT));
}
