//! Verdicts that need several files, several runs or a look at the report: identity, assumptions, missing values.

use crate::support::Sandbox;

const PICK: (&str, &str) = ("pick.sal", "pick{T: TYPE}: CONTEXT = BEGIN k: INTEGER; END");
const TUNE: (&str, &str) = ("tune.sal", "tune{n: INTEGER}: CONTEXT = BEGIN k: INTEGER; Kind: TYPE = {x, y}; END");
const WITH_SET: (&str, &str) = ("among.sal", "among{s: [BOOLEAN -> BOOLEAN]}: CONTEXT = BEGIN k: INTEGER; END");
const WITH_MAP: (&str, &str) = ("along.sal", "along{f: [INTEGER -> INTEGER]}: CONTEXT = BEGIN k: INTEGER; END");

fn verdicts(model: &str, args: &[&str]) -> String {
    let sandbox = Sandbox::with(&[("m.sal", model), PICK, TUNE, WITH_SET, WITH_MAP]);
    sandbox.report(&[&["m.sal", "--no-hollow-checks", "--no-lemmas"], args].concat()).verdicts()
}

#[test]
fn instances_are_one_exactly_when_their_actuals_are() {
    let even = "pick{{n: INTEGER | EXISTS (h: INTEGER): n = 2 * h}}";
    let successor = "along{LAMBDA (n: INTEGER): n + 1}";
    let cases = [
        ("pick{[# a: BOOLEAN #]}", "pick{[# b: BOOLEAN #]}", "refuted"),
        ("pick{[# a: BOOLEAN, b: BOOLEAN #]}", "pick{[BOOLEAN, BOOLEAN]}", "refuted"),
        ("pick{tune{1}!Kind}", "pick{tune{2}!Kind}", "refuted"),
        ("pick{Kind}", "pick{tune{1}!Kind}", "refuted"),
        ("pick{Ring}", "pick{[0..2]}", "refuted"),
        ("pick{Ring}", "pick{Set}", "refuted"),
        ("among{{FALSE, TRUE}}", "among{[[b: BOOLEAN] b]}", "refuted"),
        ("pick{[# a: BOOLEAN, b: Kind #]}", "pick{[# b: Kind, a: BOOLEAN #]}", "proved"),
        ("pick{tune{2}!Kind}", "pick{tune{1 + 1}!Kind}", "proved"),
        ("among{{FALSE, TRUE}}", "among{{TRUE, FALSE, TRUE}}", "proved"),
        (even, even, "proved"),
        (successor, "along{LAMBDA (other: INTEGER): 1 + other}", "proved"),
    ];
    let (mut assertions, mut expected) = (String::new(), Vec::new());
    for (at, (one, other, verdict)) in cases.into_iter().enumerate() {
        assertions += &format!("t{at}: THEOREM idle |- {one}!k = {other}!k;\n");
        expected.push(format!("t{at} {verdict}"));
    }
    let model = format!(
        "m: CONTEXT = BEGIN Kind: TYPE = {{x, y}}; Ring: TYPE = RINGSET(3); Set: TYPE = SCALARSET(3);
           idle: MODULE = BEGIN END; {assertions} END"
    );
    assert_eq!(verdicts(&model, &[]), expected.join(", "));
}

#[test]
fn what_belongs_to_one_component_proves_nothing_of_its_neighbour() {
    let values = ["tune{i}!k", "pick{[0..i]}!k", "along{LAMBDA (n: INTEGER): n + i}!k", "rank[i + N]", "i DIV (i - i)"];
    for value in values {
        let model = format!(
            "m{{N: nznat}}: CONTEXT = BEGIN
               Place: TYPE = [1..N];
               rank: ARRAY Place OF INTEGER = [[p: Place] 0];
               cell[i: Place]: MODULE = BEGIN OUTPUT v: INTEGER INITIALIZATION v = {value} END;
               row: MODULE = WITH OUTPUT vs: ARRAY Place OF INTEGER (|| (i: Place): RENAME v TO vs[i] IN cell[i]);
               level: THEOREM row |- G(FORALL (p: Place): p > 1 => vs[p] = vs[p - 1]);
             END"
        );
        assert_ne!(verdicts(&model, &[]), "level proved", "{value}");
        assert_eq!(verdicts(&model, &["--instance", "2"]), "level{2} refuted", "{value}");
    }
}

#[test]
fn an_accessor_named_tag_does_not_hide_the_constructor_in_a_trace() {
    let model = "m: CONTEXT = BEGIN
      Parcel: TYPE = DATATYPE labelled(tag: [0..2]), blank END;
      s: MODULE = BEGIN OUTPUT p: Parcel INITIALIZATION p = labelled(2) TRANSITION p' = blank END;
      kept: THEOREM s |- G(labelled?(p));
    END";
    let states = Sandbox::with(&[("m.sal", model)]).report(&["m.sal"]).result("kept")["trace"]["states"].clone();
    assert_eq!([&states[0]["values"]["p"], &states[1]["values"]["p"]], ["labelled(2)", "blank"]);
}

#[test]
fn assumptions_hold_whatever_is_checked() {
    let declarations = [
        "gap(b: BOOLEAN): {n: INTEGER | low < n AND n < high};",
        "gap: [# at: {n: INTEGER | low < n AND n < high} #];",
        "gap: ARRAY INTEGER OF [low + 1..high];",
        "IMPORTING apart{low, high};",
        "other: THEOREM BEGIN END |- apart{low, high}!gap > low;",
    ];
    let apart = "apart{a, b: INTEGER}: CONTEXT = BEGIN gap: {n: INTEGER | a < n AND n < b}; END";
    for declaration in declarations {
        let model = format!(
            "m: CONTEXT = BEGIN low: INTEGER; high: INTEGER; {declaration}
               ordered: THEOREM BEGIN END |- low < high; END"
        );
        let sandbox = Sandbox::with(&[("m.sal", &model), ("apart.sal", apart)]);
        assert_eq!(sandbox.report(&["m.sal", "--assertion", "ordered"]).verdicts(), "ordered proved", "{declaration}");
    }
    let single = "m: CONTEXT = BEGIN T: TYPE; only: {t: T | FORALL (u: T): u = t};
      alike: THEOREM BEGIN INPUT a, b: T END |- a = b; END";
    assert_eq!(verdicts(single, &[]), "alike proved");
}

#[test]
fn constants_that_nothing_uses_must_have_values_and_keep_a_model_finite() {
    let model = |constant: &str| {
        format!("m: CONTEXT = BEGIN c: {constant}; free: THEOREM BEGIN INPUT b: BOOLEAN END |- AG(EF(b)); END")
    };
    assert_eq!(verdicts(&model("{r: REAL | r > 0}"), &["--engine", "bdd"]), "free proved");
    let run = Sandbox::with(&[("m.sal", &model("{r: REAL | r > 0 AND r < 0}"))]).run(&["m.sal"]);
    assert!(run.status == 2 && run.stdout.contains("contradictory-constants"), "{}", run.stdout);
}

#[test]
fn an_index_or_divisor_that_is_written_outside_the_domain_is_an_error() {
    let model = "m: CONTEXT = BEGIN
      pair: ARRAY [1..2] OF BOOLEAN = [[k: [1..2]] TRUE];
      third: BOOLEAN = pair[3];
      plain: MODULE = BEGIN OUTPUT a: ARRAY [1..2] OF BOOLEAN, big: ARRAY NATURAL OF BOOLEAN, n: [0..3] END;
      read: THEOREM plain |- n = 7 => a[1 + 2];
      large: THEOREM plain |- big[-1];
      update: THEOREM plain |- (a WITH [0] := TRUE) = a;
      divisor: THEOREM plain |- n MOD 0 = n;
      constant: THEOREM plain |- third;
      again: THEOREM plain |- third;
      assigned: THEOREM BEGIN OUTPUT a: ARRAY [1..2] OF BOOLEAN TRANSITION a'[3] = TRUE END |- TRUE;
      bound: THEOREM plain |- FORALL (k: [1..2]): pair[k + 1];
    END";
    let errors =
        ["read", "large", "update", "divisor", "constant", "again", "assigned"].map(|it| format!("{it} error"));
    assert_eq!(verdicts(model, &[]), errors.join(", ") + ", bound refuted");
}

#[test]
fn a_trace_names_the_values_that_it_chose_and_a_proof_warns_of_them() {
    let model = "m: CONTEXT = BEGIN
      lamps: MODULE = BEGIN OUTPUT on: ARRAY [1..2] OF BOOLEAN, at: [1..3]
        INITIALIZATION on = [[k: [1..2]] FALSE]; at = 2 TRANSITION at' = 3 END;
      dark: THEOREM lamps |- G(NOT on[at]);
      either: THEOREM lamps |- G(6 DIV (3 - at) > 0 OR 6 DIV (3 - at) < 1);
    END";
    let run = Sandbox::with(&[("m.sal", model)]).run(&["m.sal"]);
    let chosen: Vec<&str> = run.stdout.lines().filter(|line| line.contains("is taken to be")).map(str::trim).collect();
    assert_eq!(chosen.len(), 1, "{}", run.stdout);
    assert!(chosen[0].ends_with("at step 1, (on[at] on line 4) has no value and is taken to be TRUE"), "{chosen:?}");
    assert!(run.stdout.contains("division-by-zero"), "{}", run.stdout);
}
