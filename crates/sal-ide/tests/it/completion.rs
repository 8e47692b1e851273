use crate::fixture::Fixture;
use sal_ide::Completion;

const DECLS: &str = "
Colour: TYPE = {red, green};
Cell: TYPE = [# colour: Colour, weight: nat #];
limit: nat = 3;
m: MODULE = BEGIN INPUT go: bool OUTPUT light: Colour, cells: ARRAY bool OF Cell END;
";

fn completions(text: &str) -> Vec<Completion> {
    let it = Fixture::new(&format!("%- lib.sal\nT: TYPE; k: T; n: MODULE = BEGIN END;\n%- main.sal\n{DECLS}{text}"));
    sal_ide::completions(&it.db, it.file, it.offset, &["guess"])
}

fn inserts(text: &str) -> Vec<String> {
    completions(text).into_iter().map(|it| it.insert).collect()
}

#[track_caller]
fn starts_with(text: &str, expected: &[&str]) {
    let found = inserts(text);
    assert_eq!(&found[..expected.len().min(found.len())], expected);
}

#[track_caller]
fn offers(text: &str, present: &[&str], absent: &[&str]) {
    let labels: Vec<_> = completions(text).into_iter().map(|it| it.label).collect();
    let has = |label: &&str| labels.iter().any(|it| it == label);
    assert!(present.iter().all(has) && !absent.iter().any(has), "{labels:?}");
}

#[test]
fn variables_of_the_module_in_its_theorem() {
    starts_with("t: THEOREM m |- G($0", &["go", "light", "cells"]);
    starts_with("t: THEOREM m |- G(FORALL (i: bool): go AND $0\nu: THEOREM m |- TRUE;", &["i", "go"]);
    offers("t: THEOREM m |- $0;\nlater: nat;", &["limit", "G", "IF"], &["later", "Colour", "m"]);
}

#[test]
fn fields_after_a_dot() {
    for text in [
        "t: THEOREM m |- G(cells[go].$0",
        "t: THEOREM m |- G((cells[go]).we$0 > 0);",
        "f(c: Cell): Cell = c WITH .$0",
        "c: Cell = (# $0",
        "n: MODULE = BEGIN LOCAL a: ARRAY bool OF Cell TRANSITION a'[TRUE].$0 END;",
        "n: MODULE = BEGIN LOCAL c: Cell, w: nat TRANSITION [ TRUE -->\n w' = c.$0\n c' = c ] END;",
    ] {
        assert_eq!(inserts(text), ["colour", "weight"], "{text}");
    }
}

#[test]
fn members_after_a_bang() {
    assert_eq!(inserts("j: lib!$0"), ["T"]);
    assert_eq!(inserts("l: CONTEXT = lib; j: l!T = l!$0"), ["k"]);
    assert_eq!(inserts("s: MODULE = m || lib!$0;"), ["n"]);
    offers("t: THEOREM m |- ltllib!$0", &["responds_to"], &["go"]);
    offers("IMPORTING $0", &["lib", "ltllib", "patterns"], &["main"]);
    offers("IMPORTING lib WITH k TO j; i: T = $0", &["j"], &["k"]);
}

#[test]
fn values_of_the_expected_enumeration_come_first() {
    for text in [
        "t: THEOREM m |- G(light /= $0",
        "c: Colour = IF TRUE THEN $0",
        "f(b: bool, c: Colour): bool; g: bool = f(TRUE, $0",
        "n: MODULE = BEGIN LOCAL c: Cell TRANSITION c'.colour IN {$0 END;",
    ] {
        starts_with(text, &["red", "green"]);
    }
}

#[test]
fn assignments_get_their_prime() {
    let module = |section: &str| format!("n: MODULE = BEGIN INPUT i: bool LOCAL x: bool {section} END;");
    assert_eq!(inserts(&module("TRANSITION [ i --> $0 ]")), ["x'"]);
    starts_with(&module("INITIALIZATION $0"), &["x", "INPUT"]);
    offers(&module("TRANSITION [ $0"), &["i", "x", "ELSE"], &["G"]);
}

#[test]
fn derivatives_of_real_variables() {
    let it = Fixture::new("%- main.hsal\nm: MODULE = BEGIN LOCAL x: REAL, on: bool TRANSITION [ on --> $0");
    let found = sal_ide::completions(&it.db, it.file, it.offset, &["guess"]);
    assert_eq!(found.iter().map(|it| &it.insert).collect::<Vec<_>>(), ["x'", "on'", "xdot'"]);
}

#[test]
fn types_modules_and_renamed_variables() {
    offers("k: $0", &["Cell", "BOOLEAN", "ARRAY", "MODULE"], &["limit", "m"]);
    offers("s: MODULE = $0", &["m", "RENAME"], &["s", "Cell"]);
    assert_eq!(inserts("s: MODULE = RENAME $0 TO x IN m;"), ["go", "light", "cells"]);
    assert_eq!(inserts("s: MODULE = WITH INPUT all: bool RENAME go TO $0 IN m;"), ["all"]);
}

#[test]
fn keywords_and_snippets() {
    offers("$0", &["module", "theorem", "IMPORTING"], &["limit"]);
    offers("mod$0\nk: nat;", &["module"], &[]);
    offers("n: MODULE = BEGIN LOCAL x: bool\n  TR$0\nEND;", &["TRANSITION"], &["INVARIANT"]);
    starts_with("k: nat = IF TRUE TH$0", &["THEN", "AND"]);
    starts_with("k: nat = IF TRUE THEN 1 $0", &["ELSE", "ELSIF"]);
    assert_eq!(inserts("f($0"), [""; 0]);
    assert_eq!(inserts("k: nat = 1$0"), [""; 0]);
}

#[test]
fn directives() {
    assert_eq!(inserts("% sal$0"), ["salcheck:"]);
    offers("% salcheck: no-l$0", &["no-lemmas", "timeout"], &[]);
    assert_eq!(inserts("% salcheck: expect $0"), ["proved", "refuted", "reachable"]);
    assert_eq!(inserts("a: LEMMA m |- TRUE;\n% salcheck: lemma $0"), ["a"]);
    assert_eq!(inserts("% salcheck: engine $0"), ["guess"]);
    assert!(!inserts("% salcheck: $0").contains(&"solver".to_owned()));
    assert_eq!(inserts("% just prose $0"), [""; 0]);
}

#[test]
fn replaces_the_typed_part_of_the_word() {
    let it = Fixture::new("limit: nat; k: nat = 1 + li$0mit;");
    assert_eq!(&it.db.text(it.file)[sal_ide::completions(&it.db, it.file, it.offset, &["guess"])[0].replace], "li");
}
