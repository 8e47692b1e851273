//! `cutsets`, `bound` and `coverage`, and instances by name.

use serde_json::json;

use crate::support::Sandbox;

pub const TANK: &str = "% salcheck: instance limit = 6, rate = 2
% salcheck: fault stuck, blind
tank{limit: REAL, rate: {r: REAL | r > 0}}: CONTEXT = BEGIN
  tank: MODULE = BEGIN
    INPUT stuck: BOOLEAN, blind: ARRAY [1..2] OF BOOLEAN
    OUTPUT level: REAL, lamp: BOOLEAN
    INITIALIZATION level = 0
    TRANSITION
    [ fill: (level < limit OR stuck OR blind[1] AND blind[2]) AND level < 12 --> level' = level + rate; lamp' = TRUE
    [] ELSE --> ]
  END;
  % salcheck: expect refuted
  never_full: THEOREM tank |- G(level <= 10);
  never_spills: THEOREM tank |- G(level < 15);
END";

/// The exit status and what is printed.
fn ask(text: &str, args: &[&str]) -> String {
    let name =
        format!("{}.sal", text.lines().find(|it| !it.starts_with('%')).unwrap().split([':', '{']).next().unwrap());
    let run = Sandbox::with(&[(&name, text)]).run(&[&[args[0], &name, "--quiet"], &args[1..]].concat());
    let lines = run.stdout.lines().chain(run.stderr.lines().take(1)).filter(|line| !line.contains("not checked:"));
    format!("{}\n{}", run.status, lines.collect::<Vec<_>>().join("\n"))
}

#[test]
fn cut_sets_say_up_to_which_order_they_are_complete() {
    insta::assert_snapshot!([ask(TANK, &["cutsets"]), ask(TANK, &["cutsets", "--order", "1"])].join("\n"));
}

#[test]
fn a_fault_may_be_a_constant_or_a_variable_of_the_module() {
    let text = "m: CONTEXT = BEGIN weak: BOOLEAN;
        m: MODULE = BEGIN OUTPUT worn, late: BOOLEAN, n: [0..1] INITIALIZATION worn = FALSE; late = FALSE; n = 0
          TRANSITION [ TRUE --> worn' = TRUE [] TRUE --> n' = IF worn AND weak THEN 1 ELSE 0 ENDIF ] END;
        timer: MODULE = BEGIN OUTPUT late: BOOLEAN INITIALIZATION late = FALSE TRANSITION late' = TRUE END;
        low: THEOREM m |- G(n = 0);
        wrong: THEOREM m |- G(n = 1);
        expires: THEOREM timer |- F(late);
    END";
    insta::assert_snapshot!(ask(text, &["cutsets", "--fault", "weak,worn", "--fault", "late"]));
}

const WINDOW: &str = "w{p: REAL}: CONTEXT = BEGIN
    m: MODULE = BEGIN INPUT u: {u: REAL | 1 < u AND u <= 2}, free: REAL OUTPUT x: REAL, n: INTEGER
      INITIALIZATION x = 0; n = 0
      TRANSITION [ n < 3 --> x' = x + u; n' = n + 1 [] ELSE --> ] END;
    misses: THEOREM m |- G(n = 1 => x /= p);
    passes: THEOREM m |- F(G(x > p));
END";

#[test]
fn a_bound_is_exact_and_need_not_be_one_sided() {
    let answers = [&[][..], &["--from", "-1/2", "--to", "1.5"], &["--to", "0"]];
    let answers = answers.map(|range| ask(WINDOW, &[&["bound", "--parameter", "p"], range].concat()));
    insta::assert_snapshot!(answers.join("\n"));
}

#[test]
fn a_bound_comes_with_the_run_at_its_boundary() {
    let args = ["bound", "tank.sal", "--parameter", "rate", "--assertion", "never_spills", "--from", "3"];
    let answer = Sandbox::with(&[("tank.sal", TANK)]).report(&args).json()["answers"][0].take();
    // The level stops at the first multiple of the rate that is 12 or more, and spills if that is 15 or more.
    let stretches = answer["stretches"].as_array().unwrap().iter().map(|it| format!("{} {}", it["status"], it["text"]));
    insta::assert_snapshot!(stretches.collect::<Vec<_>>().join("\n"));
    let boundary = &answer["boundaries"][0];
    assert_eq!(boundary["value"], "15/4");
    assert_eq!(boundary["trace"]["states"][4]["values"]["level"], "15");
}

#[test]
fn an_extreme_may_be_attained_approached_or_missing() {
    let questions = [("--greatest", "x"), ("--least", "u + n"), ("--least", "free"), ("--greatest", "2 * n - 1")];
    let answers = questions.map(|(way, it)| ask(WINDOW, &["bound", "--instance", "0", "--module", "m", way, it]));
    insta::assert_snapshot!(answers.join("\n"));
}

#[test]
fn a_size_is_tried_value_by_value_and_the_rest_is_not_settled() {
    let text = "s{n: nznat}: CONTEXT = BEGIN
        m: MODULE = BEGIN OUTPUT a: ARRAY [1..n] OF BOOLEAN, at: [1..n] INITIALIZATION at = 1
          TRANSITION at' = IF at < n THEN at + 1 ELSE 1 ENDIF END;
        small: THEOREM m |- G(at < 4);
    END";
    let answers = [&[][..], &["--to", "6"]].map(|it| ask(text, &[&["bound", "--parameter", "n"], it].concat()));
    insta::assert_snapshot!(answers.join("\n"));
}

#[test]
fn a_value_at_which_the_module_has_no_run_does_not_count_as_holding() {
    let text = "v{p: REAL}: CONTEXT = BEGIN
        m: MODULE = BEGIN OUTPUT x: REAL INITIALIZATION x IN {r: REAL | 5 <= r AND r <= p} END;
        small: THEOREM m |- G(x <= 8);
    END";
    let expected = "3\nnot settled small: holds when 5 <= p <= 8; fails when p > 8; not settled when p < 5 \
                    (the module has no initial state)";
    assert_eq!(ask(text, &["bound", "--parameter", "p"]), expected);
}

#[test]
fn a_boundary_that_no_projection_gives_is_narrowed_down() {
    let text = "q{p: REAL}: CONTEXT = BEGIN
        m: MODULE = BEGIN OUTPUT x: REAL INITIALIZATION x = 0 TRANSITION x' = p * p END;
        small: THEOREM m |- G(x <= 2);
    END";
    let run = Sandbox::with(&[("q.sal", text)]).report(&["bound", "q.sal", "--parameter", "p"]);
    let stretches = run.json()["answers"][0]["stretches"].take();
    let holding: Vec<_> = stretches.as_array().unwrap().iter().filter(|it| it["status"] == "holds").collect();
    let square = |end: &str| {
        let value = holding[0][end]["value"].as_str().unwrap();
        let (over, under) = value.split_once('/').unwrap_or((value, "1"));
        (over.parse::<f64>().unwrap() / under.parse::<f64>().unwrap()).powi(2)
    };
    assert_eq!((run.status, holding.len()), (3, 1), "{stretches}");
    assert!(["low", "high"].iter().all(|end| (1.0..=2.0).contains(&square(end))), "{stretches}");
}

#[test]
fn coverage_reaches_into_other_contexts_and_leaves_out_what_is_not_proved() {
    let part =
        "part: CONTEXT = BEGIN cell[i: [1..2]]: MODULE = BEGIN OUTPUT v: [0..3], w: ARRAY [1..2] OF BOOLEAN, d: BOOLEAN
        DEFINITION d = (v > 0)
        INITIALIZATION v = 0; (FORALL (j: [1..2]): w[j] = FALSE)
        TRANSITION [ ([] (j: [1..2]): up: v < 3 AND % twice
          v /= 7 --> v' = v + 1; w'[v MOD 2 + 1] = FALSE) ] END; END";
    let text = "m: CONTEXT = BEGIN
        fits: THEOREM part!cell[1] |- G(v <= 3);
        off: THEOREM part!cell[2] |- G(NOT w[1]);
        wrong: THEOREM part!cell[1] |- G(d);
    END";
    let run = Sandbox::with(&[("m.sal", text), ("part.sal", part)]).run(&["coverage", "m.sal"]);
    assert_eq!(run.status, 3);
    insta::assert_snapshot!(
        run.stdout.lines().filter(|it| !it.contains("not checked:")).collect::<Vec<_>>().join("\n")
    );
}

#[test]
fn instances_take_names_in_any_order() {
    let sandbox = Sandbox::with(&[("tank.sal", TANK)]);
    let run = sandbox.report(&["tank.sal", "--assertion", "never_spills", "--instance", "rate = 4..5, limit = 0.5"]);
    let results = run.json()["results"].take();
    assert_eq!([&results[0]["status"], &results[1]["status"]], ["proved", "refuted"]);
    assert_eq!(results[1]["instance"], "rate = 5, limit = 0.5");
    assert_eq!(results[0]["parameters"], json!([{"name": "rate", "value": "4"}, {"name": "limit", "value": "0.5"}]));
    assert_eq!(sandbox.run(&["deadlock", "tank.sal", "--module", "(tank)", "--instance", "1, rate = 1"]).status, 0);

    let typed =
        "t{T: TYPE; n: NATURAL}: CONTEXT = BEGIN m: MODULE = BEGIN INPUT x: T END; a: THEOREM m |- G(n = 2); END";
    assert_eq!(Sandbox::with(&[("t.sal", typed)]).run(&["t.sal", "--instance", "n = 2, T = [0..1]"]).status, 0);
}

#[test]
fn a_question_that_makes_no_sense_is_refused() {
    let questions: [&[&str]; 14] = [
        &["cutsets", "--fault", "stuk"],
        &["cutsets", "--fault", "level"],
        &["cutsets", "--assertion", "never_ful"],
        &["cutsets", "--instance", "limit = 1"],
        &["coverage", "--instance", "limit = 1, rat = 1"],
        &["coverage", "--instance", "1, limit = 1"],
        &["coverage", "--instance", "limit = 1, 2"],
        &["bound", "--parameter", "limt"],
        &["bound", "--parameter", "rate", "--to", "0"],
        &["bound", "--parameter", "rate", "--instance", "limit = TRUE"],
        &["bound", "--parameter", "rate", "--instance", "limit = 1..2"],
        &["bound", "--module", "tank", "--greatest", "lamp"],
        &["bound", "--module", "tank", "--least", "level'"],
        &["bound", "--module", "tnk", "--least", "level"],
    ];
    let mut refusals = questions.map(|args| ask(TANK, args)).to_vec();
    refusals.push(ask(WINDOW, &["cutsets"]));
    refusals.push(ask(&TANK.replace("% salcheck: instance", "%"), &["bound", "--parameter", "rate"]));
    refusals.push(ask(
        &WINDOW.replace("p: REAL", "p: REAL, b: BOOLEAN"),
        &["bound", "--parameter", "b", "--instance", "1"],
    ));
    assert!(refusals.iter().all(|it| it.starts_with("2\n")), "{refusals:?}");
    insta::assert_snapshot!(refusals.iter().map(|it| &it[2..]).collect::<Vec<_>>().join("\n"));
}
