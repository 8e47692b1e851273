//! Each mistake gives one diagnostic, with the right code, at the right place.

use crate::open;
use sal_sema::Database;
use std::fmt::Write;

fn describe(files: &[(&str, &str)]) -> Vec<String> {
    let (db, file) = open(Database::new(), files);
    let describe = |it: &sal_sema::Diagnostic| {
        let help: String = it.suggestions.iter().map(|it| format!(" ({})", it.message)).collect();
        format!("{} at `{}`: {}{help}", it.code, &db.text(file)[it.range], it.message)
    };
    db.diagnostics(file).iter().map(describe).collect()
}

const NEIGHBOURS: [(&str, &str); 4] = [
    ("one.sal", "one: CONTEXT = BEGIN k: INTEGER = 1; END"),
    ("two.sal", "two: CONTEXT = BEGIN k: INTEGER = 2; back: INTEGER = m!forth; END"),
    ("ring.sal", "ring{T: TYPE; n: NATURAL}: CONTEXT = BEGIN Row: TYPE = ARRAY [0..n] OF T; END"),
    ("bad.sal", "bad: CONTEXT = BEGIN k: INTEGER = 1; j: INTEGER = TRUE; END"),
];

fn of_declarations(name: &str, declarations: &str) -> Vec<String> {
    let text = format!("m: CONTEXT = BEGIN {declarations} END");
    describe(&[&[(name, text.as_str())], &NEIGHBOURS[..]].concat())
}

fn module(sections: &str) -> String {
    format!("a: MODULE = BEGIN INPUT i: INTEGER OUTPUT x, y: INTEGER {sections} END;")
}

fn report(name: &str, cases: &[(&str, String)]) -> String {
    let mut report = String::new();
    for (code, declarations) in cases {
        let found = of_declarations(name, declarations);
        assert!(found.len() == 1 && found[0].starts_with(&format!("{code} ")), "{declarations}\n{found:#?}");
        writeln!(report, "{declarations}\n  {}", found[0]).unwrap();
    }
    report
}

#[test]
fn mistakes_in_names_and_types() {
    let cases = [
        ("syntax", "k: INTEGER = ; j: INTEGER = k;"),
        ("unknown-name", "count: INTEGER = 1; j: INTEGER = cuont;"),
        ("unknown-name", "j: INTEGER = k; k: INTEGER = 1;"),
        ("unknown-name", "T: TYPE = INTEGER; k: INTEGER = T;"),
        ("unknown-name", "k: INTEGER = one!j;"),
        ("unknown-context", "k: INTEGER = three!k;"),
        ("broken-context", "k: INTEGER = bad!k;"),
        ("redeclared", "A: TYPE = {on, off}; B: TYPE = {up, off};"),
        ("redeclared", "R: TYPE = [# f: INTEGER, f: BOOLEAN #];"),
        ("redeclared", "k: BOOLEAN = FORALL (i, i: BOOLEAN): i;"),
        ("ambiguous-import", "forth: INTEGER = 0; IMPORTING one; IMPORTING two; j: INTEGER = k;"),
        ("useless-import-rename", "IMPORTING one WITH j TO l;"),
        ("wrong-actuals", "T: TYPE = ring{BOOLEAN}!Row;"),
        ("wrong-actuals", "T: TYPE = ring!Row;"),
        ("type-mismatch", "k: INTEGER = 1 + TRUE;"),
        ("type-mismatch", "a: ARRAY [0..2] OF BOOLEAN; b: ring{BOOLEAN; 3}!Row = a;"),
        ("type-mismatch", "k: INTEGER = (1 / 2) MOD 3;"),
        ("type-mismatch", "S: TYPE = SCALARSET(3); s: S = 0;"),
        ("bad-selection", "t: [INTEGER, BOOLEAN]; k: INTEGER = t.3;"),
        ("bad-selection", "r: [# size: INTEGER #]; k: INTEGER = r.sise;"),
        ("invalid-type", "D: TYPE = DATATYPE leaf, node(f: [D -> BOOLEAN]) END;"),
        ("empty-range", "T: TYPE = [3..2];"),
        ("negative-dividend", "half(n: INTEGER): INTEGER = n DIV 2;"),
    ];
    insta::assert_snapshot!(report("m.sal", &cases.map(|(code, text)| (code, text.to_owned()))));
}

#[test]
fn mistakes_in_modules() {
    let cases = [
        ("missing-prime", module("TRANSITION x = 1")),
        ("misplaced-prime", module("INITIALIZATION x = y'")),
        ("misplaced-prime", module("INITIALIZATION [ x' = 0 --> y = 0 ]")),
        ("misplaced-prime", module("") + " p: THEOREM a |- G(x' = x);"),
        ("not-assignable", module("TRANSITION i' = 1")),
        ("defined-twice", module("DEFINITION x = 1 TRANSITION x' = 2")),
        ("defined-twice", module("TRANSITION x' IN {1, 2}; x' = 2")),
        ("defined-twice", module("TRANSITION [ x = 0 --> [] ELSE --> ]; [ x = 1 --> [] ELSE --> ]")),
        ("constrained-twice", module("DEFINITION x IN {1, 2} INITIALIZATION x = 3")),
        ("self-dependent", module("TRANSITION x' = x' + 1")),
        ("causal-cycle", module("TRANSITION x' = y'; y' = x'")),
        ("invalid-type", module("TRANSITION [ ([] (k: [0..x]): TRUE --> ) ]")),
        ("composition", module("") + " b: MODULE = BEGIN OUTPUT x: INTEGER END || a;"),
        ("composition", module("") + " b: MODULE = LOCAL i IN a;"),
        ("composition", module("") + " b: MODULE = RENAME x TO y IN a;"),
        ("temporal-in-module", module("TRANSITION [ G(x = 0) --> ]")),
        ("mixed-logics", module("") + " p: THEOREM a |- G(EF(x = 0));"),
        ("implements", module("") + " p: THEOREM a IMPLEMENTS LOCAL x IN a;"),
    ];
    insta::assert_snapshot!(report("m.sal", &cases));
}

#[test]
fn mistakes_in_flows() {
    let flow = |sections: &str| format!("a: MODULE = BEGIN LOCAL x, xdot: REAL {sections} END;");
    let cases = [
        ("derivative", flow("TRANSITION [ xdot > 0 --> x' = 0 ]")),
        ("hybrid-section", flow("INVARIANT x > 0 INVARIANT x < 1")),
        ("non-affine-flow", flow("TRANSITION [ TRUE --> xdot' = IF x > 0 THEN 1 ELSE 2 ENDIF ]")),
        ("start-only-guard", flow("TRANSITION [ x <= 5 --> xdot' = 1 ]")),
    ];
    insta::assert_snapshot!(report("m.hsal", &cases));
}

#[test]
fn contexts_may_refer_to_each_other_but_declarations_may_not() {
    assert_eq!(of_declarations("m.sal", "forth: INTEGER = two!k;"), [""; 0]);
    let found = of_declarations("m.sal", "forth: INTEGER = two!back;");
    assert!(found.iter().any(|it| it.starts_with("cycle ")), "{found:?}");
}

#[test]
fn unusual_but_legal_declarations_are_accepted() {
    for declarations in [
        "k: TYPE = INTEGER; k: k = 1; k: MODULE = BEGIN OUTPUT k: k END; k: THEOREM k |- k = k;",
        "G: INTEGER = 1; j: INTEGER = G + 1;",
        "a: ARRAY [0..1 + 2] OF BOOLEAN; b: ring{BOOLEAN; 3}!Row = a; c: BOOLEAN = b(0);",
        "r: [# f: INTEGER, g: BOOLEAN #] = (# g := TRUE, f := 1 #);",
        "f(a, b: INTEGER): INTEGER = a; t: [INTEGER, INTEGER]; k: INTEGER = f(t);",
        "L: TYPE = DATATYPE nil, cons(head: REAL, tail: L) END; n(l: L): NATURAL = IF nil?(l) THEN 0 ELSE n(tail(l)) ENDIF;",
        "IMPORTING one WITH k TO j; l: INTEGER = j;",
    ] {
        assert_eq!(of_declarations("m.sal", declarations), [""; 0], "{declarations}");
    }
}

#[test]
fn a_constant_outside_its_type_gets_a_warning() {
    let worker = "w[k: [1..2]]: MODULE = BEGIN LOCAL x: BOOLEAN END;";
    let state =
        |sections: &str| format!("a: MODULE = BEGIN OUTPUT x: [0..3], v: ARRAY [1..2] OF [0..3] {sections} END;");
    for (value, declarations) in [
        ("7", "c: [0..3] = 7;".to_owned()),
        ("k + 1", "k: INTEGER = 3; c: [0..3] = k + 1;".to_owned()),
        ("n + 1", "n: NATURAL; c: [0..n] = n + 1;".to_owned()),
        ("-1", "c: NATURAL = -1;".to_owned()),
        ("1 / 2", "c: INTEGER = 1 / 2;".to_owned()),
        ("0", "c: NZREAL = 0;".to_owned()),
        ("1", "T: TYPE = {r: REAL | 0 < r AND r < 1}; c: T = 1;".to_owned()),
        ("7", "c: [# f: [BOOLEAN, [0..3]] #] = (# f := (TRUE, 7) #);".to_owned()),
        ("7", "c: ARRAY BOOLEAN OF [0..3] = [[b: BOOLEAN] IF b THEN 0 ELSE 7 ENDIF];".to_owned()),
        ("7", "c: ARRAY BOOLEAN OF [0..3] = [[b: BOOLEAN] 0] WITH [TRUE] := 7;".to_owned()),
        ("7", "f(i: [0..3]): INTEGER = i; c: INTEGER = f(7);".to_owned()),
        ("7", "c: INTEGER = LET i: [0..3] = 7 IN i;".to_owned()),
        ("-2", "T: TYPE = ring{BOOLEAN; -2}!Row;".to_owned()),
        ("3", format!("{worker} b: MODULE = w[3];")),
        ("7", state("INITIALIZATION x = 7")),
        ("7", state("TRANSITION x' IN {1, 7}")),
        ("7", state("TRANSITION v' = v WITH [1] := 7")),
        ("3", state("TRANSITION x' = v[3]")),
    ] {
        let found = of_declarations("m.sal", &declarations);
        assert!(
            found.len() == 1 && found[0].starts_with(&format!("outside-type at `{value}`")),
            "{declarations}: {found:?}"
        );
    }
    for declarations in [
        "n: NATURAL; c: [0..n] = 7; d: [0..n] = n - 1;".to_owned(),
        "c: [0..3] = 3; b: BOOLEAN = c /= 7 AND {1, 2}(5); d: INTEGER = IF b THEN c ELSE -1 ENDIF;".to_owned(),
        "c: ARRAY BOOLEAN OF INTEGER = [[b: BOOLEAN] 0] WITH [TRUE] := -1;".to_owned(),
        state("TRANSITION x' = x + 1"),
    ] {
        assert_eq!(of_declarations("m.sal", &declarations), [""; 0], "{declarations}");
    }
    let falling = "a: MODULE = BEGIN LOCAL x: {r: REAL | r >= 0} TRANSITION [ TRUE --> xdot' = -1 ] END;";
    assert_eq!(of_declarations("m.hsal", falling), [""; 0]);
}
