//! Proofs by component, proofs for every length, and IMPLEMENTS.

use serde_json::Value;

use crate::support::{Finished, Sandbox, repository};

const COMPOSITIONAL: [&str; 2] = ["--engine", "compositional"];

/// Each stage copies the one before, so what the source never exceeds, none does.
const PIPE: &str = "pipe{N: {n: NATURAL | n >= 2}}: CONTEXT = BEGIN
  source: MODULE = BEGIN
    OUTPUT own: INTEGER
    INITIALIZATION own = 0
    TRANSITION own' = IF own < 3 THEN own + 1 ELSE 0 ENDIF
  END;
  stage: MODULE = BEGIN
    INPUT front: INTEGER
    OUTPUT own: INTEGER
    INITIALIZATION own = 0
    TRANSITION own' = front
  END;
  line: MODULE = WITH OUTPUT x: ARRAY [1..N] OF INTEGER
    (RENAME own TO x[1] IN source) || (|| (i: [2..N]): RENAME front TO x[i - 1], own TO x[i] IN stage);
  bounded: THEOREM line |- G(FORALL (i: [1..N]): x[i] <= 3);
  last_bounded: THEOREM line |- G(x[N] <= 3);
  last_small: THEOREM line |- G(x[N] <= 2);
END
";

/// Each side keeps its bound if the other does in the same state, and yet both can take any value.
const CIRCLE: &str = "circle: CONTEXT = BEGIN
  left: MODULE = BEGIN INPUT y: INTEGER OUTPUT x: INTEGER DEFINITION x IN {v: INTEGER | v <= y} END;
  right: MODULE = BEGIN INPUT x: INTEGER OUTPUT y: INTEGER DEFINITION y IN {v: INTEGER | v <= x} END;
  x_small: LEMMA left || right |- G(x <= 0);
  y_small: LEMMA left || right |- G(y <= 0);
END
";

/// The leader would stay at 0 if the follower did not push it.
const PUSH: &str = "push{N: {n: NATURAL | n >= 2}}: CONTEXT = BEGIN
  Places: TYPE = ARRAY [1..N] OF INTEGER;
  leader: MODULE = BEGIN GLOBAL x: Places INITIALIZATION x[1] = 0 TRANSITION x'[1] = 2 * x[1] END;
  follower[i: [2..N]]: MODULE = BEGIN
    GLOBAL x: Places
    TRANSITION x'[i - 1] = x[i - 1] + 1; x'[i] = 0
  END;
  line: MODULE = leader [] ([] (i: [2..N]): follower[i]);
  at_rest: THEOREM line |- G(x[1] = 0);
END
";

const REFINEMENT: &str = "refinement: CONTEXT = BEGIN
  rising: MODULE = BEGIN
    OUTPUT x: INTEGER
    INITIALIZATION x IN {v: INTEGER | v >= 0}
    TRANSITION x' IN {v: INTEGER | x < v AND v <= x + 2}
  END;
  stepper[first: INTEGER, most: INTEGER]: MODULE = BEGIN
    OUTPUT x: INTEGER
    LOCAL stride: INTEGER
    INITIALIZATION x = first; stride = 1
    TRANSITION x' = x + stride; stride' = IF stride < most THEN stride + 1 ELSE 1 ENDIF
  END;
  conforms: THEOREM stepper[0, 2] IMPLEMENTS rising;
  leaps: THEOREM stepper[0, 3] IMPLEMENTS rising;
  starts_low: THEOREM stepper[-1, 2] IMPLEMENTS rising;
END
";

fn check(model: &str, args: &[&[&str]]) -> Finished {
    let header = model.lines().find(|line| line.contains("CONTEXT")).unwrap();
    let name = format!("{}.sal", header.split([':', '{']).next().unwrap());
    Sandbox::with(&[(&name, model)]).report(&[&[&name, "--no-hollow-checks"], &args.concat()[..]].concat())
}

fn example(name: &str) -> String {
    std::fs::read_to_string(repository().join("examples").join(name)).unwrap()
}

fn items<'a>(result: &'a Value, field: &str) -> &'a [Value] {
    result[field].as_array().unwrap()
}

fn detail(run: &Finished, assertion: &str) -> String {
    run.result(assertion)["detail"].as_str().unwrap().to_owned()
}

#[test]
fn components_that_are_alike_share_a_proof_under_both_compositions() {
    for model in [PIPE.to_owned(), PIPE.replace("||", "[]")] {
        let run = check(&model, &[&COMPOSITIONAL, &["--instance", "30", "--assertion", "bounded", "--no-lemmas"]]);
        assert_eq!(run.verdicts(), "bounded{30} proved");
        let result = run.result("bounded");
        let obligations = items(&result, "obligations");
        let covered: usize = obligations.iter().map(|it| 1 + items(it, "also_covers").len()).sum();
        assert!(covered == 30 && obligations.len() <= 4, "{result:#}");
        assert!(
            items(obligations.last().unwrap(), "assumptions").iter().any(|it| it.as_str().unwrap().ends_with("<= 3"))
        );
    }
}

#[test]
fn a_local_failure_becomes_a_trace_of_the_whole_system() {
    let run = check(PIPE, &[&COMPOSITIONAL, &["--instance", "4", "--no-lemmas"]]);
    assert_eq!(run.verdicts(), "bounded{4} proved, last_bounded{4} proved, last_small{4} refuted");
}

#[test]
fn a_failure_in_the_middle_of_a_long_chain_is_extended_both_ways() {
    let model = example("platoon_any.sal").replace("acceleration[N]", "acceleration[20]");
    let run = check(&model, &[&COMPOSITIONAL, &["--instance", "40", "--assertion", "never_brakes"]]);
    assert_eq!(run.verdicts(), "never_brakes{40} refuted");
    let states = items(&run.result("never_brakes")["trace"], "states").to_vec();
    let last = states.last().unwrap()["values"].as_object().unwrap();
    assert!(last["acceleration[20]"].as_str().unwrap().starts_with('-') && last.contains_key("gap[40]"), "{last:?}");
}

#[test]
fn a_chain_is_proved_for_every_length_or_refuted_at_a_small_one() {
    for model in [PIPE.to_owned(), PIPE.replace("||", "[]")] {
        assert_eq!(check(&model, &[]).verdicts(), "bounded proved, last_bounded proved, last_small{2} refuted");
    }
}

#[test]
fn a_bound_that_only_short_chains_keep_is_not_proved_for_every_length() {
    let model = PIPE.replace("own' = front", "own' = front + 1").replace("<= 3", "<= 50");
    assert_eq!(check(&model, &[&["--assertion", "bounded", "--instance", "3"]]).verdicts(), "bounded{3} proved");
    assert_eq!(check(&model, &[&["--assertion", "bounded"]]).verdicts(), "bounded unknown(needs-instance)");
}

#[test]
fn circular_assumptions_prove_nothing() {
    let run = check(CIRCLE, &[&COMPOSITIONAL]);
    assert_eq!(run.verdicts(), "x_small unknown(unsupported), y_small unknown(unsupported)");
    assert!(detail(&run, "x_small").ends_with("cycle: left reads `y`, right reads `x`"), "{}", run.stdout);
    assert_eq!(check(CIRCLE, &[]).verdicts(), "x_small refuted, y_small refuted");
}

#[test]
fn a_follower_that_writes_to_its_leader_stops_the_rule() {
    let run = check(PUSH, &[&COMPOSITIONAL, &["--instance", "4"]]);
    assert_eq!(run.verdicts(), "at_rest{4} unknown(unsupported)");
    assert!(detail(&run, "at_rest").contains("`x[1]` is written by both leader and follower[2]"), "{}", run.stdout);
    assert_eq!(check(PUSH, &[&["--instance", "4"]]).verdicts(), "at_rest{4} refuted");

    assert_eq!(check(PUSH, &[]).verdicts(), "at_rest{2} refuted");

    let harmless = PUSH.replace("x'[i - 1] = x[i - 1] + 1; ", "");
    assert_eq!(check(&harmless, &[&COMPOSITIONAL, &["--instance", "4"]]).verdicts(), "at_rest{4} proved");
    assert_eq!(check(&harmless, &[]).verdicts(), "at_rest proved");
}

#[test]
fn chains_of_other_shapes_are_decided_at_one_length_and_proved_at_every_length() {
    let chains = [
        (include_str!("chains/convoy.sal"), "apart proved, far_apart refuted"),
        (include_str!("chains/relay.sal"), "in_order proved, level refuted"),
        (include_str!("chains/tree.sal"), "behind_parent proved, behind_root proved, third_waits refuted"),
        (include_str!("chains/wires.sal"), "never_empty proved, short refuted"),
    ];
    for (model, verdicts) in chains {
        assert_eq!(check(model, &[&COMPOSITIONAL, &["--instance", "12"]]).verdicts().replace("{12}", ""), verdicts);
        let general = check(model, &[]).verdicts();
        assert_eq!(general.replace(|it: char| it.is_ascii_digit() || "{}".contains(it), ""), verdicts);
    }
}

#[test]
fn bounds_are_inferred_along_wires_that_fork_and_join() {
    let run = check(include_str!("chains/filters.sal"), &[&COMPOSITIONAL]);
    assert_eq!(run.verdicts(), "in_range proved, small refuted");
    assert!(items(&run.result("in_range"), "invariant").contains(&"e >= -2 AND e <= 2".into()), "{}", run.stdout);
}

#[test]
fn a_proof_from_an_assumed_lemma_is_conditional() {
    let model = PIPE.replace("x[i] <= 3", "x[i] <= 2");
    let args = ["--assertion", "last_small", "--assume", "bounded"];
    assert_eq!(check(&model, &[&args, &COMPOSITIONAL, &["--instance", "4"]]).verdicts(), "last_small{4} conditional");
    assert_eq!(check(&model, &[&args]).verdicts(), "last_small conditional");
}

#[test]
fn the_bounds_inferred_for_five_vehicles_are_a_lemma_that_holds() {
    let model = example("platoon.sal");
    let sandbox = Sandbox::with(&[("platoon.sal", &model)]);
    let options =
        [&["platoon.sal", "--no-lemmas", "--no-hollow-checks", "--timeout", "600"][..], &COMPOSITIONAL].concat();
    let run = sandbox.run(&[&options[..], &["--assertion", "no_collision"]].concat());
    assert!(run.status == 0 && run.stdout.contains("Obligations"), "{}", run.stdout);

    let lemma = &run.stdout[run.stdout.find("no_collision_bounds: LEMMA").expect(&run.stdout)..];
    let body = model.trim_end().strip_suffix("END").unwrap();
    sandbox.write("platoon.sal", format!("{body}{}\nEND\n", &lemma[..=lemma.find(';').unwrap()]));
    let run = sandbox.report(&[&options[..], &["--assertion", "no_collision_bounds"]].concat());
    assert_eq!(run.verdicts(), "no_collision_bounds{5} proved");
}

#[test]
fn implements_is_proved_or_refuted_with_a_trace() {
    let run = check(REFINEMENT, &[]);
    assert_eq!(run.verdicts(), "conforms proved, leaps refuted, starts_low refuted");
    let steps = |assertion: &str| items(&run.result(assertion)["trace"], "states").len();
    assert_eq!([steps("leaps"), steps("starts_low")], [4, 1]);
    assert!(!run.stdout.contains('⟨'), "{}", run.stdout);
}
