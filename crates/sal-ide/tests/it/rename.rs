use crate::fixture::Fixture;
use sal_ide::RenameError;

fn rename(text: &str, new_name: &str) -> Result<Vec<String>, RenameError> {
    let it = Fixture::new(text);
    let edits = sal_ide::rename(&it.db, &it.files, it.file, it.offset, new_name)?;
    let edits_of = |file| edits.iter().find(|it| it.0 == file).map_or(&[][..], |it| &it.1);
    Ok(it.files.iter().map(|&file| it.edited(file, edits_of(file))).collect())
}

/// `@` stands for the name that is to change, which is `x` before, from whichever occurrence the rename starts.
#[track_caller]
fn check(text: &str) {
    let expected = Fixture::new(&text.replace('@', "fresh"));
    let expected: Vec<_> = expected.files.iter().map(|&it| expected.db.text(it).to_owned()).collect();
    for (at, _) in text.match_indices('@') {
        let text = format!("{}$0{}", &text[..at], &text[at..]).replace('@', "x");
        assert_eq!(rename(&text, "fresh").as_ref(), Ok(&expected), "{text}");
    }
}

#[test]
fn respects_scopes_and_namespaces() {
    check("x: TYPE; @: nat; f(x: nat): nat = x; g: nat = LET x: nat = @ IN x;");
    check("main{@: TYPE}: CONTEXT = BEGIN k: @; END");
    check("m: MODULE = BEGIN TRANSITION [ @: TRUE --> [] x: TRUE --> ] END;");
}

#[test]
fn crosses_contexts() {
    check("%- lib.sal\n@: nat;\n%- main.sal\nIMPORTING lib; j: nat = @ + lib!@;\n%- other.sal\nx: nat;");
    check("%- lib.sal\n@: nat;\n%- main.sal\nIMPORTING lib WITH @ TO y; j: nat = y;");
    check("%- lib.sal\nk: nat;\n%- main.sal\nIMPORTING lib WITH k TO @; j: nat = @ + lib!k;");
    check("%- lib.sal\nlib{T: TYPE; n: T}: CONTEXT = BEGIN k: T; END\n%- main.sal\n@: TYPE; v: @; j: @ = lib{@; v}!k;");
}

#[test]
fn keeps_modules_connected() {
    check(
        "a: MODULE = BEGIN OUTPUT @: nat TRANSITION @' = @ END;
         b: MODULE = BEGIN INPUT @: nat END;
         c: MODULE = BEGIN OUTPUT y: nat END;
         alone: MODULE = BEGIN OUTPUT x: nat END;
         t: THEOREM a || b |- G(@ = 0);
         u: THEOREM b || RENAME y TO @ IN c |- TRUE;",
    );
    check("a: MODULE = BEGIN OUTPUT @: nat END; b: MODULE = BEGIN OUTPUT @: nat END; t: THEOREM a IMPLEMENTS b;");
    check("a: MODULE = BEGIN OUTPUT @: nat END; f(s: STATE_TYPE(a)): nat = s.@;");
    check(
        "a: MODULE = BEGIN OUTPUT y: nat END; b: MODULE = WITH OUTPUT @: ARRAY bool OF nat RENAME y TO @[TRUE] IN a;",
    );
}

#[test]
fn takes_derived_names_along() {
    check("L: TYPE = DATATYPE @, y END; b: bool = @?(@);");
    check("%- main.hsal\nm: MODULE = BEGIN LOCAL @, @dot: REAL TRANSITION [ TRUE --> @dot' = -@ ] END;");
}

#[test]
fn keeps_equal_record_types_equal() {
    check("A: TYPE = [# @: nat #]; a: A = IF TRUE THEN (# @ := 0 #) ELSE LET k: nat = 1 IN (# @ := k #) ENDIF;");
    check(
        "A: TYPE = [# @: nat, y: nat #]; B: TYPE = [# x: nat #]; f(r: [# y: nat, @: nat #]): A = (# @ := r.@, y := 0 #);",
    );
}

#[test]
fn updates_proof_scripts_and_directives() {
    check(
        "m: MODULE = BEGIN END;
         % Prose about x stays. Run: sal-inf-bmc -i main @
         @: LEMMA m |- TRUE;
         % sal-inf-bmc -i -d 1 -l @ main.sal goal
         % salcheck: lemma other, @
         goal: THEOREM m |- TRUE;",
    );
}

#[test]
fn refuses_to_change_a_meaning() {
    for (text, new_name) in [
        ("$0x: nat; y: nat;", "y"),
        ("$0x: nat; f(y: nat): nat = x + y;", "y"),
        ("y: nat; f($0x: nat): nat = x + y;", "y"),
        ("m: MODULE = BEGIN LOCAL $0x: ARRAY bool OF bool END; t: THEOREM m |- G(TRUE);", "G"),
        ("a: MODULE = BEGIN OUTPUT $0x: nat END; b: MODULE = BEGIN INPUT y: nat END; c: MODULE = a || b;", "y"),
        ("%- main.hsal\nm: MODULE = BEGIN LOCAL $0x, ydot: REAL END;", "y"),
    ] {
        assert!(matches!(rename(text, new_name), Err(RenameError::Conflict(_))), "{text}");
    }
}

#[test]
fn refuses_what_it_cannot_do() {
    assert_eq!(rename("$0x: nat;", "input"), Err(RenameError::InvalidName("input".to_owned())));
    assert_eq!(rename("x: $0nat;", "y"), Err(RenameError::BuiltIn));
    assert_eq!(rename("x: bool = ltllib!$0always(TRUE);", "y"), Err(RenameError::BuiltIn));
    assert_eq!(rename("main$0: CONTEXT = BEGIN x: nat; END", "y"), Err(RenameError::Context));
    assert_eq!(rename("x: nat = $0unknown;", "y"), Err(RenameError::NoName));
    assert_eq!(rename("$0x: nat;\ny: nat = 1 2 x;", "z"), Err(RenameError::Unparsed("main.sal:3".to_owned())));
}
