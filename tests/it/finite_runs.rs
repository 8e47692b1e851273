//! Bad prefixes, and runs that end in a deadlock, on each route to a verdict.

use crate::support::{Finished, Sandbox};

/// The lift rises to floor 3 and stays there, unless its cable snags on floor 1.
fn lift(floor: &str) -> Sandbox {
    let model = format!(
        "lift: CONTEXT = BEGIN
  m: MODULE = BEGIN
    LOCAL floor: {floor}, snagged: BOOLEAN
    INITIALIZATION floor = 0; snagged = FALSE
    TRANSITION
    [ rise: floor < 3 AND NOT snagged --> floor' = floor + 1
    [] snag: floor = 1 AND NOT snagged --> snagged' = TRUE
    [] wait: floor = 3 -->
    ]
  END;
  arrives: THEOREM m |- F(floor = 3);
  settles: THEOREM m |- F(G(floor = 3 OR snagged));
  leaves: THEOREM m |- G(floor = 1 => X(floor = 2));
  starts_well: THEOREM m |- G(NOT snagged AND X(floor > 0));
  after_the_end: THEOREM m |- G(snagged => X(FALSE));
  never: THEOREM m |- FORALL (i: [1..2]): NOT F(snagged AND floor = i);
  must_arrive: THEOREM m |- AF(floor = 3);
END
"
    );
    Sandbox::with(&[("lift.sal", &model)])
}

fn check(floor: &str, assertions: &[&str], args: &[&str]) -> Finished {
    let chosen: Vec<&str> = assertions.iter().flat_map(|name| ["--assertion", name]).collect();
    lift(floor).report(&[&["lift.sal", "--no-hollow-checks"], &chosen[..], args].concat())
}

const LTL: [&str; 6] = ["arrives", "settles", "leaves", "starts_well", "after_the_end", "never"];

#[test]
fn finite_runs_refute_and_only_halting_ones_can_be_left_out() {
    for floor in ["[0..3]", "INTEGER"] {
        let rest = "settles proved, leaves refuted, starts_well refuted, after_the_end proved, never refuted";
        let run = check(floor, &LTL, &[]);
        assert_eq!(run.verdicts(), format!("arrives refuted, {rest}"));
        for (name, halts) in [("arrives", true), ("leaves", false), ("starts_well", false)] {
            let trace = &run.result(name)["trace"];
            assert!(trace["loop_to"].is_null() && (trace["ends_in_deadlock"] == true) == halts, "{name}: {trace}");
        }
        assert_eq!(check(floor, &LTL, &["--infinite-runs"]).verdicts(), format!("arrives proved, {rest}"));
    }
}

#[test]
fn ctl_takes_the_paths_that_halt() {
    let run = check("[0..3]", &["must_arrive"], &[]);
    assert_eq!(run.result("must_arrive")["trace"]["ends_in_deadlock"], true);
    assert_eq!(check("[0..3]", &["must_arrive"], &["--infinite-runs"]).verdicts(), "must_arrive proved");
}

#[test]
fn safe_to_stops_short_of_a_finite_violation() {
    for floor in ["[0..3]", "INTEGER"] {
        let search = |depth| check(floor, &["arrives", "leaves"], &["--engine", "bmc", "--depth", depth]);
        let shallow = search("1");
        assert_eq!([&shallow.result("arrives")["safe_to"], &shallow.result("leaves")["safe_to"]], [1, 1]);
        assert_eq!(search("2").verdicts(), "arrives refuted, leaves refuted");
    }
}

#[test]
fn sals_tools_count_bad_prefixes_but_not_halting_runs() {
    let says = |tool, name| lift("[0..3]").run(&["legacy", tool, "lift", name]).stdout;
    assert_eq!(says("sal-smc", "arrives"), "proved.\n");
    assert!(says("sal-bmc", "arrives").starts_with("no counterexample"));
    for tool in ["sal-smc", "sal-bmc"] {
        assert!(says(tool, "leaves").starts_with("Counterexample:"));
    }
}

#[test]
fn exports_follow_the_setting() {
    let export = |format, args: &[&str]| {
        lift("[0..3]").run(&[&["export", "lift.sal", "--assertion", "arrives", "--to", format], args].concat()).stdout
    };
    let property = |text: String, keyword| text.lines().find(|line| line.starts_with(keyword)).unwrap().to_owned();
    let all = [("smv", "LTLSPEC"), ("promela", "ltl")]
        .map(|(format, keyword)| [&[][..], &["--infinite-runs"]].map(|args| property(export(format, args), keyword)));
    insta::assert_snapshot!(all.concat().join("\n"));
}
