//! Hover, signature help, quick fixes, and the features that describe a whole file.

use crate::fixture::Fixture;
use sal_ide::OutlineItem;
use sal_syntax::{TextRange, TextSize};

pub const MODEL: &str = "main{N: nznat}: CONTEXT =
BEGIN
  % ---------
  % The lamp's colours.
  Colour: TYPE = {red, green};
  List: TYPE = DATATYPE nil, cons(head: Colour, tail: List) END;
  Pair: TYPE = [# low: nat, high: nat #];
  period: REAL = 3 * 1.5;
  % Whether <b>x</b> lies in the pair.
  within(x: nat, p: Pair): bool = p.low <= x AND x <= p.high;
  lamp[first: Colour]: MODULE =
  BEGIN
    % Pressed by the user.
    INPUT go: bool
    OUTPUT light: Colour % What it shows.
    INITIALIZATION light = first
    TRANSITION
    [ flip: go -->
        light' = green
    ]
  END;
  system: MODULE = (RENAME light TO shown IN lamp[red]) || BEGIN INPUT shown: Colour END;
  % salcheck: depth 3
  safe: THEOREM system |- G(shown = red OR within(N, (# low := 0, high := 1 #)) OR cons?(nil));
END";

#[test]
fn hovers() {
    let mut report = String::new();
    for place in [
        "main$0{",
        "$0Colour, tail",
        "$0head",
        "$0period",
        "OR $0within",
        "p.$0low",
        "AND $0x",
        "= $0first",
        "flip: $0go",
        "$0light'",
        "IN $0lamp",
        "$0|| BEGIN",
        "$0safe",
        "$0G(",
        "G($0shown",
        "= $0red",
        "($0N,",
        "$0cons?",
    ] {
        let it = Fixture::new(&MODEL.replacen(&place.replace("$0", ""), place, 1));
        let hover = sal_ide::hover(&it.db, it.file, it.offset).expect(place);
        report += &format!("--- {place}\n{}\n", hover.code);
        report.extend(hover.notes.iter().map(|note| format!("> {note}\n")));
    }
    insta::assert_snapshot!(report);
}

#[test]
fn signatures() {
    let help = |text: &str| {
        let it = Fixture::new(&format!(
            "%- lib.sal\nlib{{T: TYPE; n: nat}}: CONTEXT = BEGIN k: T; END\n%- main.sal\n\
             f(a: nat, b: bool): nat; m[i: nat]: MODULE = BEGIN END; L: TYPE = DATATYPE box(item: nat) END;\n{text}"
        ));
        let help = sal_ide::signature_help(&it.db, it.file, it.offset)?;
        Some(format!("{} at {}", help.label, &help.label[help.parameters[help.active_parameter]]))
    };
    assert_eq!(help("k: nat = f($0").unwrap(), "f(a: NATURAL, b: BOOLEAN): NATURAL at a: NATURAL");
    assert_eq!(help("k: nat = f(min(1, 2), $0);").unwrap(), "f(a: NATURAL, b: BOOLEAN): NATURAL at b: BOOLEAN");
    assert_eq!(help("k: nat = f(min(1, $0").unwrap(), "min(a, b) at b");
    assert_eq!(help("k: L = box($0);").unwrap(), "box(item: NATURAL): L at item: NATURAL");
    assert_eq!(help("s: MODULE = m[1$0];").unwrap(), "m[i: NATURAL] at i: NATURAL");
    assert_eq!(help("IMPORTING lib{bool; $0").unwrap(), "lib{T: TYPE, n: NATURAL} at n: NATURAL");
    assert_eq!(help("k: nat = f(1, TRUE)$0;"), None);
}

#[test]
fn quick_fixes_mend_the_file() {
    let mut report = String::new();
    for text in [
        "limit: nat; k: nat = limti;",
        "k: nat = 1\nj: nat;",
        "k: nat = IF TRUE THEN 1 ELSE 2;",
        "m: MODULE = BEGIN LOCAL x: nat TRANSITION x = 1 END;",
        "m: MODULE = BEGIN LOCAL x: nat TRANSITION x' = 1; ready' = TRUE END;",
        "k: nat = lib!k;",
        "m: MODULE = BEGIN TRANSITION [ TRUE -> ] END;",
    ] {
        let with_library =
            |main: &str| format!("%- main.sal\n{main}\n%- lib.sal\nlib{{n: nat}}: CONTEXT = BEGIN k: nat; END");
        let it = Fixture::new(&with_library(text));
        let fixes = sal_ide::quick_fixes(&it.db, it.file, TextRange::up_to(TextSize::of(it.db.text(it.file))));
        let fix = fixes.first().expect(text);
        let mended = it.edited(it.file, &fix.edits);
        report += &format!("--- {}\n{mended}\n", fix.title);
        let it = Fixture::new(&with_library(&mended));
        assert!(!it.db.diagnostics(it.file).iter().any(|it| it.is_error()), "{mended}");
    }
    insta::assert_snapshot!(report);
}

#[test]
fn outline() {
    fn show(items: &[OutlineItem], depth: usize, report: &mut String) {
        for item in items {
            let detail = item.detail.as_ref().map(|it| format!(" ({it})")).unwrap_or_default();
            *report += &format!("{}{:?} {}{detail}\n", "  ".repeat(depth), item.kind, item.name);
            assert!(item.children.iter().all(|it| item.range.contains_range(it.range)));
            show(&item.children, depth + 1, report);
        }
    }
    let (it, mut report) = (Fixture::new(MODEL), String::new());
    show(&sal_ide::outline(&it.db, it.file), 0, &mut report);
    insta::assert_snapshot!(report);
}

#[test]
fn workspace_symbols_are_ranked() {
    let it = Fixture::new("%- a.sal\nlook_back: nat; unlock: nat; other: nat;\n%- b.sal\nlocked: nat; Lock: TYPE;");
    let names: Vec<_> = sal_ide::workspace_symbols(&it.db, &it.files, "lock").into_iter().map(|it| it.name).collect();
    assert_eq!(names, ["Lock", "locked", "unlock", "look_back"]);
}

#[test]
fn folds() {
    let it = Fixture::new(MODEL);
    let line = |offset| it.db.line_index(it.file).line_col(offset).line + 1;
    let folds = sal_ide::folds(&it.db, it.file);
    let lines: Vec<_> = folds.iter().map(|it| (line(it.range.start()), line(it.range.end()), it.is_comment)).collect();
    assert_eq!(lines, [(1, 25, false), (3, 4, true), (11, 21, false), (17, 20, false), (18, 19, false)]);
}

#[test]
fn selections_grow() {
    let it = Fixture::new("k: nat = 1 + (2 * $0k);");
    let texts: Vec<_> = sal_ide::selection_ranges(&it.db, it.file, it.offset)
        .iter()
        .map(|&range| &it.db.text(it.file)[range])
        .collect();
    assert_eq!(texts[..5], ["k", "2 * k", "(2 * k)", "1 + (2 * k)", "k: nat = 1 + (2 * k);"]);
}

#[test]
fn semantic_tokens_follow_meaning_not_spelling() {
    let it = Fixture::new("m: MODULE = BEGIN INPUT F: bool END; t: THEOREM m |- G(F);");
    let show = |token: &sal_ide::SemanticToken| {
        let flags =
            [(token.is_declaration, " declared"), (token.is_read_only, " read-only"), (token.is_built_in, " built-in")];
        let flags: String = flags.iter().filter(|it| it.0).map(|it| it.1).collect();
        format!("{} {:?}{flags}", &it.db.text(it.file)[token.range], token.kind)
    };
    assert_eq!(
        sal_ide::semantic_tokens(&it.db, it.file).iter().map(show).collect::<Vec<_>>(),
        [
            "main Context declared",
            "m Module declared",
            "F StateVariable declared read-only",
            "bool Type built-in",
            "t Assertion declared",
            "m Module",
            "G Function built-in",
            "F StateVariable read-only",
        ]
    );
}
