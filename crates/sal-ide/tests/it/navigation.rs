use crate::fixture::Fixture;
use sal_ide::Access;

fn definition(text: &str) -> Vec<String> {
    let it = Fixture::new(text);
    sal_ide::definition(&it.db, it.file, it.offset).into_iter().map(|location| it.show(location)).collect()
}

fn references(text: &str) -> Vec<String> {
    let it = Fixture::new(text);
    let found = sal_ide::references(&it.db, &it.files, it.file, it.offset);
    found.into_iter().map(|reference| it.show(reference.location)).collect()
}

#[test]
fn definitions_in_one_context() {
    assert_eq!(definition("x: TYPE;\nx: BOOLEAN;\ny: $0x;"), ["<x>: TYPE;"]);
    assert_eq!(definition("x: BOOLEAN;\nf(x: BOOLEAN): BOOLEAN = x$0;"), ["f(<x>: BOOLEAN): BOOLEAN = x;"]);
    assert_eq!(definition("R: TYPE = [# a: REAL #];\nf(r: R): REAL = r.$0a;"), ["R: TYPE = [# <a>: REAL #];"]);
    assert_eq!(definition("L: TYPE = DATATYPE nil END;\nb: BOOLEAN = $0nil?(nil);"), ["L: TYPE = DATATYPE <nil> END;"]);
    assert_eq!(definition("main{n: nat}: CONTEXT =\nBEGIN k: nat = $0n; END"), ["main{<n>: nat}: CONTEXT ="]);
    assert_eq!(definition("b: BOOLEAN = $0TRUE;"), [""; 0]);
}

#[test]
fn definitions_across_contexts() {
    let with_library = |text: &str| definition(&format!("%- lib.sal\nk: nat = 1;\n%- main.sal\n{text}"));
    assert_eq!(with_library("j: nat = lib!$0k;"), ["<k>: nat = 1;"]);
    assert_eq!(with_library("j: nat = $0lib!k;"), ["<lib>: CONTEXT = BEGIN"]);
    assert_eq!(with_library("l: CONTEXT = lib; j: nat = l!$0k;"), ["<k>: nat = 1;"]);
    assert_eq!(
        with_library("IMPORTING lib WITH k TO one;\nj: nat = $0one;"),
        ["IMPORTING lib WITH k TO <one>;", "<k>: nat = 1;"]
    );
}

const WIRED: &str = "
    reader: MODULE = BEGIN INPUT wire: BOOLEAN END;
    writer: MODULE = BEGIN OUTPUT out: BOOLEAN END;
    unrelated: MODULE = BEGIN OUTPUT wire, out: BOOLEAN END;
    system: MODULE = reader || RENAME out TO wire IN writer;
    t: THEOREM system |- G(wire);";

#[test]
fn definitions_of_a_connected_variable_lead_through_rename() {
    assert_eq!(
        definition(&WIRED.replace("G(", "G($0")),
        [
            "system: MODULE = reader || RENAME out TO <wire> IN writer;",
            "reader: MODULE = BEGIN INPUT <wire>: BOOLEAN END;",
            "writer: MODULE = BEGIN OUTPUT <out>: BOOLEAN END;",
        ]
    );
}

#[test]
fn references_lead_through_rename_both_ways() {
    for start in ["G(", "writer: MODULE = BEGIN OUTPUT "] {
        assert_eq!(
            references(&WIRED.replace(start, &format!("{start}$0"))),
            [
                "reader: MODULE = BEGIN INPUT <wire>: BOOLEAN END;",
                "writer: MODULE = BEGIN OUTPUT <out>: BOOLEAN END;",
                "system: MODULE = reader || RENAME <out> TO wire IN writer;",
                "system: MODULE = reader || RENAME out TO <wire> IN writer;",
                "t: THEOREM system |- G(<wire>);",
            ]
        );
    }
}

#[test]
fn references_reach_the_files_that_use_this_one() {
    let text = "%- lib.sal\n$0k: nat = 1;\n%- main.sal\nj: nat = lib!k;\n%- other.sal\nk: nat = 2;";
    assert_eq!(references(text), ["<k>: nat = 1;", "j: nat = lib!<k>;"]);
}

#[test]
fn highlights_tell_writes_from_reads() {
    let it = Fixture::new("m: MODULE = BEGIN LOCAL x: nat TRANSITION x' = $0x + 1 END;");
    let accesses: Vec<_> = sal_ide::highlights(&it.db, it.file, it.offset).iter().map(|it| it.access).collect();
    assert_eq!(accesses, [Access::Declaration, Access::Write, Access::Read]);
}

#[test]
fn definitions_from_comments() {
    for comment in ["% salcheck: lemma $0a", "% sal-inf-bmc -i -d 1 -l $0a main goal"] {
        let text = format!("m: MODULE = BEGIN END;\na: LEMMA m |- TRUE;\n{comment}\ngoal: THEOREM m |- TRUE;");
        assert_eq!(definition(&text), ["<a>: LEMMA m |- TRUE;"], "{comment}");
    }
}
