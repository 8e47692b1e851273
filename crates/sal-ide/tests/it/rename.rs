use crate::fixture::Fixture;
use sal_ide::RenameError;

fn rename(text: &str, new_name: &str) -> Result<Vec<String>, RenameError> {
    let it = Fixture::new(text);
    let (settings, models): (Vec<_>, Vec<_>) =
        it.files.iter().partition(|&&file| it.db.path(file).ends_with("salcheck.toml"));
    let settings_of = |_: &_| settings.first().map(|&file| it.db.path(file).to_owned());
    let workspace = sal_ide::Workspace { models: &models, settings_of: &settings_of };
    let edits = sal_ide::rename(&it.db, &workspace, it.file, it.offset, new_name)?.edits;
    let edits_of = |file| edits.iter().find(|it| it.0 == file).map_or(&[][..], |it| &it.1);
    Ok(it.files.iter().map(|&file| it.edited(file, edits_of(file))).collect())
}

/// `@` stands for the name that is to change, which is `x` before, from whichever occurrence the rename starts.
#[track_caller]
fn check(text: &str) {
    let expected = Fixture::new(&text.replace('@', "fresh"));
    let expected: Vec<_> = expected.files.iter().map(|&it| expected.db.text(it).to_owned()).collect();
    let models = text.split("%- salcheck.toml").next().unwrap();
    for (at, _) in models.match_indices('@') {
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
        "A: TYPE = [# @: nat, y: nat #]; B: TYPE = [# x: nat #]; f(r: [# y: nat, @: nat #]): A = r; k: A; j: nat = k.@;",
    );
    check("a: ARRAY bool OF [nat, [# @: nat #]]; b: ARRAY bool OF [nat, [# @: nat #]]; same: bool = a = b;");
    check("a: MODULE = BEGIN OUTPUT r: [# @: nat #] END || BEGIN INPUT r: [# @: nat #] END;");
    check("a: MODULE = BEGIN OUTPUT @: nat END; p: bool = INIT_PRED(a)((# @ := 1 #));");
}

#[test]
fn leaves_a_record_that_only_has_the_same_fields() {
    check("A: TYPE = [# @: nat, y: nat #]; B: TYPE = [# x: nat, y: nat #]; f(b: B): A = (# @ := b.x, y := 0 #);");
}

#[test]
fn renames_a_context_wherever_it_is_named() {
    let text = "%- x.sal
@{n: nat}: CONTEXT = BEGIN k: nat; m: MODULE = BEGIN END;
  % sal-smc models/@.sal t
  % sal-bmc --assertion='@{2}!t'
  t: THEOREM m |- TRUE; END
%- main.sal
% salcheck: instance @{1}!k
main{n: nat}: CONTEXT = BEGIN IMPORTING @{1}; x: nat = @{2}!k; END
%- salcheck.toml
[files.'@.sal']
[files.'./@.sal'.assertions.t]
[files.'other/x.sal']
";
    let expected: Vec<_> =
        text.split("%- ").skip(1).map(|it| it.split_once('\n').unwrap().1.replace('@', "y")).collect();
    for (at, _) in text.match_indices('@').take(6) {
        let text = format!("{}$0{}", &text[..at], &text[at..]).replace('@', "x");
        assert_eq!(rename(&text, "y").as_ref(), Ok(&expected), "{text}");
    }
}

#[test]
fn updates_the_settings() {
    check(
        "%- main.sal\nm: MODULE = BEGIN END; @: LEMMA m |- TRUE; goal: THEOREM m |- TRUE;
         %- other.sal\nm: MODULE = BEGIN END; x: LEMMA m |- TRUE;
         %- salcheck.toml\n# x stays
         [files.'main.sal'.assertions.@]
         timeout = 3
         [files.'main.sal'.assertions.goal]
         lemma = ['goal, @', \"@\"]
         [files.'other.sal']
         assertions.x.depth = 2\n",
    );
    check(
        "%- lib.sal\n@: nat = 1;
         %- main.sal\n% salcheck: instance lib!@ + 1, 2..3\nmain{a, b: nat}: CONTEXT = BEGIN x: nat; END
         %- salcheck.toml\ninstance = ['1, lib!@']\n",
    );
    check(
        "%- main.sal\n% salcheck: deadlock m[1], @ || m[2]\n% salcheck: waive dead-command: x is spare
         main: CONTEXT = BEGIN @: MODULE = BEGIN END; m[i: nat]: MODULE = @; END
         %- salcheck.toml\n[files.'main.sal']\ndeadlock = ['m[1]', '@']\n",
    );
    let shared = "%- a.sal\n$0x: LEMMA BEGIN END |- TRUE;\n%- b.sal\nx: LEMMA BEGIN END |- TRUE;\n%- salcheck.toml\n";
    let refusal = RenameError::SharedSetting("salcheck.toml:1".into(), "b.sal".into());
    assert_eq!(rename(&format!("{shared}lemma = 'x'"), "y"), Err(refusal));
    assert_eq!(rename(&format!("{shared}lemma = ['x'"), "y"), Err(RenameError::Unparsed("salcheck.toml:1".into())));
    let quoted = rename(&format!("{shared}[files.'a.sal'.assertions.x]"), "ok?").unwrap();
    assert_eq!(quoted[2], "[files.'a.sal'.assertions.\"ok?\"]");
}

#[test]
fn follows_fairness() {
    let sender = |name: &str, label: &str| format!("{name}: MODULE = BEGIN TRANSITION [ {label}: TRUE --> ] END;\n");
    let (a, b) = (sender("a", "@"), sender("b", "x"));
    check(&format!("{a}{b}% salcheck: fair b, a.@\n% salcheck: strongly-fair b.x\nt: THEOREM a [] b |- TRUE;"));
    check(&format!("{a}{b}% salcheck: fair @\nt: THEOREM a |- TRUE;\n% salcheck: fair x\nu: THEOREM b |- TRUE;"));
    check(&format!(
        "%- lib.sal\n{a}%- main.sal\nt: THEOREM lib!a |- TRUE;\n%- salcheck.toml\n[files.'main.sal']\nfair = ['a.@']\n"
    ));
    check(&format!("{}% salcheck: strongly-fair @[1].x, @\nt: THEOREM @[1] |- TRUE;", sender("@[i: nat]", "x")));
    check(&format!("T: TYPE = {{@, y}};{}% salcheck: fair m[@].x\nt: THEOREM m[@] |- TRUE;", sender("m[i: T]", "x")));
    check(&format!(
        "%- lib.sal\n{}%- main.sal\nIMPORTING lib WITH b TO @;\n% salcheck: fair @\nt: THEOREM @ |- TRUE;",
        sender("b", "go")
    ));

    let both = |label| format!("%- main.sal\n{}{}", sender("a", "$0x"), sender("b", label));
    let (directive, claim) = ("% salcheck: fair x\n", "t: THEOREM a [] b |- TRUE;\n");
    let shared = |it: &str| Err(RenameError::SharedFairness(it.into()));
    assert_eq!(rename(&format!("{}{directive}{claim}", both("x")), "y"), shared("main.sal:4"));
    assert_eq!(rename(&format!("{}{claim}%- salcheck.toml\nfair = 'x'", both("x")), "y"), shared("salcheck.toml:1"));
    let conflict = |it: &str| Err(RenameError::Conflict(it.into()));
    assert_eq!(rename(&format!("{}% salcheck: fair y\n{claim}", both("y")), "y"), conflict("main.sal:4"));
    assert_eq!(rename(&format!("{}{claim}%- salcheck.toml\nfair = 'y'", both("y")), "y"), conflict("salcheck.toml:1"));
}

#[test]
fn refuses_where_an_error_may_hide_a_use() {
    let (unparsed, unresolved) =
        (|it: &str| RenameError::Unparsed(it.into()), |it: &str| RenameError::Unresolved(it.into()));
    let modules = "a: MODULE = BEGIN OUTPUT $0x: nat END; b: MODULE = BEGIN INPUT x: nat END;\n";
    for (text, error) in [
        ("%- lib.sal\n$0x: nat;\n%- main.sal\nj: nat = 1 2 lib!x;".to_owned(), unparsed("main.sal:2")),
        ("%- lib.sal\n$0x: nat;\n%- main.sal\nk: nat = lib!x;\nj: nat = lbi!x;".to_owned(), unresolved("main.sal:3")),
        (format!("{modules}t: THEOREM aa |- G(x = 0);"), unresolved("main.sal:3")),
        (format!("{modules}c: MODULE = a || bb;"), unresolved("main.sal:3")),
    ] {
        assert_eq!(rename(&text, "y"), Err(error), "{text}");
    }
    check("f(@: nat): nat = @; g: nat = x +;");
    check("@: nat; g: nat = @ + unknown;");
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
    assert!(matches!(rename("%- a.sal\nk: nat = $0b!k;\n%- b.sal\nk: nat;", "a"), Err(RenameError::FileExists(_))));
    assert_eq!(rename("x: nat = $0unknown;", "y"), Err(RenameError::NoName));
    assert_eq!(rename("$0x: nat;\ny: nat = 1 2 x;", "z"), Err(RenameError::Unparsed("main.sal:3".to_owned())));
}
