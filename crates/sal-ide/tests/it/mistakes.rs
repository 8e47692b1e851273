//! Each mistake gives one error, and each fix that is offered for it gives a model that checks.

use crate::fixture::Fixture;
use sal_syntax::{TextRange, TextSize, tokenize};

const MODEL: &str = "main: CONTEXT = BEGIN
  IMPORTING lib;
  Phase: TYPE = {idle, busy, done};
  Job: TYPE = [# size: NATURAL, urgent: BOOLEAN #];
  List: TYPE = DATATYPE nil, cons(head: Job, tail: List) END;
  Id: TYPE = SCALARSET(2);
  job: Job = (# size := 1, urgent := FALSE #);
  most(a: INTEGER, b: INTEGER): INTEGER = IF a > b THEN a ELSIF a = b THEN 0 ELSE b ENDIF;
  twice: [INTEGER -> INTEGER] = LAMBDA (n: INTEGER): LET m: INTEGER = n IN most(m, 2);
  worker[id: [1..2]]: MODULE =
  BEGIN
    INPUT go: BOOLEAN, stop: BOOLEAN
    OUTPUT turn: [0..3], phase: Phase
    LOCAL seen: ARRAY Phase OF BOOLEAN, ready: BOOLEAN
    DEFINITION
      ready = (go AND NOT stop)
    INITIALIZATION
      turn = 0;
      phase = idle
    TRANSITION
    [ start: ready AND turn /= 3 --> turn' = turn + 1; phase' = busy
    [] phase = busy OR stop --> phase' = done
    [] ELSE -->
    ]
  END;
  system: MODULE = RENAME go TO run IN worker[1];
  safe: THEOREM system |- G(run => turn <= 3);
  some: LEMMA system |- FORALL (p: Phase): EXISTS (q: Phase): p = q;
  same: CLAIM system IMPLEMENTS system;
END
";

fn fixture(text: &str) -> Fixture {
    Fixture::new(&format!("%- main.sal\n{text}%- lib.sal\nk: nat;"))
}

fn errors(it: &Fixture) -> Vec<sal_sema::Diagnostic> {
    it.db.diagnostics(it.file).into_iter().filter(|it| it.is_error()).collect()
}

/// The error, and the text after its first fix.
#[track_caller]
fn mend(text: &str) -> (String, String) {
    let mut it = fixture(MODEL);
    let path = it.db.path(it.file).to_owned();
    it.db.set_text(&path, text.to_owned());
    let found = errors(&it);
    let [error] = &found[..] else { panic!("{text}\n{found:#?}") };
    let fixes = sal_ide::quick_fixes(&it.db, it.file, TextRange::up_to(TextSize::of(text)));
    let mended: Vec<String> = fixes.iter().map(|fix| it.edited(it.file, &fix.edits)).collect();
    assert!(!mended.is_empty(), "no fix for {error:?} in\n{text}");
    for text in &mended {
        it.db.set_text(&path, text.clone());
        assert_eq!(errors(&it), [], "{text}");
    }
    (format!("at `{}`: {} [{}]", &text[error.range], error.message, fixes[0].title), mended[0].clone())
}

fn words(text: &str) -> Vec<&str> {
    tokenize(text).filter(|it| !it.0.is_trivia()).map(|it| &text[it.1]).collect()
}

fn replaced(range: TextRange, new: &str) -> String {
    [&MODEL[..range.start().into()], new, &MODEL[range.end().into()..]].concat()
}

#[test]
fn every_keyword_can_be_misspelt() {
    for (_, range) in tokenize(MODEL).filter(|it| it.0.is_keyword()) {
        let word = &MODEL[range];
        let (head, tail) = word.split_at(word.len() - 2);
        let swapped = format!("{head}{}{}", &tail[1..], &tail[..1]);
        let mut typos = vec![format!("{word}{}", &tail[1..])];
        typos.extend((swapped != word && swapped != "FI" && swapped != "TO").then_some(swapped));
        typos.extend((word.len() > 5).then(|| format!("{head}{}", &tail[1..])));
        for typo in typos.iter().filter(|it| sal_syntax::is_identifier(it)) {
            let (error, mended) = mend(&replaced(range, typo));
            assert!(error.starts_with(&format!("at `{typo}`")), "{error}");
            assert_eq!(mended, MODEL, "{error}");
        }
    }
}

#[test]
fn every_comma_can_be_missing() {
    for (_, range) in tokenize(MODEL).filter(|it| &MODEL[it.1] == ",") {
        let (error, mended) = mend(&replaced(range, ""));
        assert_eq!(mended, MODEL, "{error}");
    }
}

#[test]
fn habits_name_the_spelling_of_sal() {
    let mut report = String::new();
    for (right, wrong) in [
        ("TRANSITION", "TRANSITON"),
        ("TRANSITION", "TRANS"),
        ("INITIALIZATION", "Initialisation"),
        ("LOCAL", "VAR"),
        ("ELSIF", "ELSEIF"),
        ("ELSIF", "elif"),
        ("ENDIF", "END IF"),
        ("ready AND turn", "ready && turn"),
        ("ready AND turn", "ready&&turn"),
        ("ready AND turn", "ready & turn"),
        ("ready AND turn", "ready And turn"),
        ("ready AND turn", "ready /\\ turn"),
        ("busy OR", "busy ||"),
        ("busy OR", "busy |"),
        ("NOT stop", "!stop"),
        ("NOT stop", "~stop"),
        ("phase = busy", "phase == busy"),
        ("/=", "!="),
        ("/=", "<>"),
        ("<= 3", "=< 3"),
        ("<= 3", "≤ 3"),
        ("run =>", "run ->"),
        ("run =>", "run ==>"),
        ("run =>", "run IMPLIES"),
        ("3 -->", "3 ->"),
        ("turn' =", "turn’ ="),
        ("turn' =", "turn' :="),
        ("system |-", "system |="),
        ("[0..3]", "[0...3]"),
        ("worker[1]", "worker(1)"),
        ("worker[id: [1..2]]", "worker(id: [1..2])"),
        ("a: INTEGER, b", "a: long, b"),
        ("a: INTEGER, b", "a: INTEGER; b"),
        ("turn = 0;", "turn = 0,"),
        ("stop: BOOLEAN", "stop: BOOLEAN;"),
        ("stop: BOOLEAN", "stop: BOOLEAN,"),
        ("busy, done", "busy done"),
        ("turn = 0;", "turn = 0; // it's \"zero"),
        ("turn = 0;", "turn = 0; -- it's zero"),
        ("phase = idle", "phase = idle -- waiting"),
        ("  safe:", "  -- The goal: THEOREM one.\n  safe:"),
        ("main:", "-- A model.\nmain:"),
        ("  safe:", "  # The goal.\n  safe:"),
        ("turn = 0;", "turn = /* at first */ 0;"),
        ("  safe:", "  /* The\n     goal. */\n  safe:"),
        ("  safe:", "  (* The goal. *)\n  safe:"),
        ("  END;\n  system", "  system"),
        ("  END;\n  system", "  ;\n  system"),
        ("List) END", "List)"),
        ("ELSE b ENDIF", "ELSE b"),
        ("\nEND\n", "\n"),
        ("\nEND\n", "\nEND;\n"),
        ("turn + 1", "trun + 1"),
    ] {
        let (error, mended) = mend(&MODEL.replacen(right, wrong, 1));
        assert_eq!(words(&mended), words(MODEL), "{error}");
        report += &format!("{wrong:?}\n    {error}\n");
    }
    insta::assert_snapshot!(report);
}

#[test]
fn a_help_leads_to_a_right_model() {
    let mut report = String::new();
    for assertion in [
        "system |- G(run => run')",
        "system |- G(run => turn' + turn' > 0)",
        "system |- AG(run => phase' = busy)",
        "system |- G(turn' >= turn AND run)",
        "system || BEGIN INPUT extra: [0..1] END IMPLEMENTS system",
        "system || BEGIN OUTPUT extra: Phase END IMPLEMENTS system",
    ] {
        let (error, mended) = mend(&MODEL.replace("system IMPLEMENTS system", assertion));
        report += &format!("{assertion}\n    {error}\n  {}\n", mended.lines().rev().nth(1).unwrap());
    }
    insta::assert_snapshot!(report);
}

#[test]
fn what_no_edit_mends_gets_no_fix() {
    for (text, advice) in [
        ("m: MODULE = BEGIN LOCAL x: REAL TRANSITION [ TRUE --> xdot' = 1 ] END;", Some("`.hsal`")),
        ("m: MODULE = BEGIN LOCAL x: REAL END; t: THEOREM m |- G(x' > x);", Some("`X(p)`")),
        ("k: nat = IF TRUE THEN 1 ENDIF;", None),
    ] {
        let it = Fixture::new(text);
        let [error] = &errors(&it)[..] else { panic!("{text}") };
        assert!(error.suggestions.iter().all(|it| it.edits.is_empty()), "{text}");
        assert_eq!(error.suggestions.len(), usize::from(advice.is_some()), "{text}");
        assert!(advice.is_none_or(|it| error.suggestions[0].message.contains(it)), "{text}");
    }
}

#[test]
fn sal_that_looks_like_a_habit_is_left_alone() {
    let it = Fixture::new(
        "&&(a, b: bool): bool = a AND b; TRANS: nat = 1 --1; var: bool = &&(TRUE, TRUE);
         r: [# f: nat #] = (# f := 1 #); m: MODULE = BEGIN END || BEGIN END; % a // b /* c",
    );
    assert_eq!(errors(&it), []);
}
