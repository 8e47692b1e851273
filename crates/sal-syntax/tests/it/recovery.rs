use crate::{EVERYTHING, in_context, seeded, significant};
use proptest::prelude::*;
use sal_syntax::{Parse, SyntaxKind, format, parse, parse_expr, parse_module};

fn declared(parse: &Parse) -> Vec<String> {
    let decls = parse.tree().context().into_iter().flat_map(|it| it.decls());
    decls.filter_map(|it| Some(it.name()?.text().to_owned())).collect()
}

#[test]
fn each_mistake_gives_one_error_and_spares_its_neighbours() {
    let mut report = String::new();
    for broken in [
        "k: T = 1",
        "k: T = 1 +",
        "k: T = (1 + 2;",
        "k: T = 1 + 2);",
        "k: T := 1;",
        "k: T = IF a THEN 1 ELSE 2;",
        "k: T = IF a THEN 1 ENDIF;",
        "k: T = f();",
        "k: T = a ≤ b;",
        "k: T = \"open;",
        "k: T = a[i]';",
        "k: T = r.",
        "k: T = c!",
        "k: {a, b};",
        "k: {x: T |-x > 0};",
        "k: [A, B -> C];",
        "k: ARRAY [A, B] OF C;",
        "k(a: T; b: T): T;",
        "input: T;",
        "m(i: T): MODULE = n;",
        "m: MODULE = (|| (i, j: T): n);",
        "m: MODULE = RENAME a TO b' IN n;",
        "m: MODULE = WITH INPUT a: T OUTPUT b: T n;",
        "m: MODULE = BEGIN INPUT a: T; OUTPUT b: T END;",
        "m: MODULE = BEGIN INPUT a: T b: T END;",
        "m: MODULE = BEGIN LOCAL a: T",
        "m: MODULE = BEGIN TRANSITION a' = 1;",
        "m: MODULE = BEGIN TRANSITION END;",
        "m: MODULE = BEGIN TRANSITION a' = 1 b' = 2 END;",
        "m: MODULE = BEGIN TRANSITION a' = 1, b' = 2 END;",
        "m: MODULE = BEGIN TRANSITION (FORALL (i: T): a'[i] = 1;) END;",
        "m: MODULE = BEGIN TRANSITION [ p -> a' = 1 ] END;",
        "m: MODULE = BEGIN TRANSITION [ p --> a' = 1 q --> a' = 2 ] END;",
        "m: MODULE = BEGIN TRANSITION [ p --> a' = 1 END;",
        "m: MODULE = BEGIN TRANSITION [ ELSE --> [] p --> ] END;",
        "m: MODULE = BEGIN TRANSITION [ ([] (i: T): ELSE -->) ] END;",
        "m: MODULE = BEGIN TRANSITION [ l: ([] (i: T): p -->) ] END;",
        "t: THEOREM m G(p);",
        "t: THEOREM m |- G(p AND",
    ] {
        let text = in_context(&format!("before: T;\n{broken}\nafter(x: T): T = x;"));
        let parse = parse(&text);
        let [error] = parse.errors() else { panic!("{broken}: {:?}", parse.errors()) };
        let names = declared(&parse);
        assert_eq!([&names[0], &names[names.len() - 1]], ["before", "after"], "{broken}");
        report += &format!("{broken}\n    at `{}`: {error}\n", &text[error.range]);
    }
    insta::assert_snapshot!(report);
}

#[test]
fn mistakes_around_the_context() {
    let messages = |text: &str| parse(text).errors().iter().map(ToString::to_string).collect::<Vec<_>>();
    assert_eq!(messages(""), ["expected a name, found the end of the input"]);
    assert_eq!(messages("c: CONTEXT = BEGIN END"), ["expected a declaration, found the keyword `END`"]);
    assert_eq!(messages("c: CONTEXT = BEGIN k: T;"), ["expected `END`, found the end of the input"]);
    assert_eq!(messages("c: CONTEXT = BEGIN k: T; END;"), ["expected the end of the input, found `;`"]);
    assert_eq!(messages("c: CONTEXT BEGIN k: T; END"), ["expected `=`, found `BEGIN`"]);
}

#[test]
fn separate_mistakes_are_all_reported() {
    let text = in_context("a: T = ;\nm: MODULE = BEGIN\nINPUT x\nTRANSITION x' = *\nEND;\nb: T = ;");
    assert_eq!(parse(&text).errors().len(), 4);
}

#[test]
fn an_error_says_what_to_insert() {
    let mut text = in_context("k: T = IF a THEN 1 ELSE 2 % done\n;");
    let (at, token) = parse(&text).errors()[0].insertion().unwrap();
    text.insert_str(at.into(), &format!(" {token}"));
    assert_eq!(text, in_context("k: T = IF a THEN 1 ELSE 2 ENDIF % done\n;"));
}

#[test]
fn deleting_any_token_gives_at_most_one_error() {
    let text = format(EVERYTHING).unwrap();
    let count = declared(&parse(&text)).len();
    for (_, range) in significant(&text) {
        let (before, after) = (&text[..range.start().into()], &text[range.end().into()..]);
        let parse = parse(&format!("{before} {after}"));
        let place = format!("`{}` on line {}", &text[range], before.lines().count());
        assert!(parse.errors().len() <= 1, "{place}: {:?}", parse.errors());
        assert!(declared(&parse).len() + 2 >= count, "{place}");
    }
}

fn check_tree(text: &str) {
    for parse in [parse(text), parse_expr(text), parse_module(text)] {
        assert_eq!(parse.syntax().to_string(), text);
        for node in parse.syntax().descendants().skip(1) {
            let ends = [node.first_token(), node.last_token()];
            assert!(ends.iter().all(|it| it.as_ref().is_some_and(|it| !it.kind().is_trivia())), "{node:?}");
            assert!(node.kind() != SyntaxKind::Error || !parse.errors().is_empty());
        }
        assert!(parse.errors().iter().all(|it| text.get(std::ops::Range::from(it.range)).is_some()));
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn any_text_prints_back(text in "(?s).{0,80}|[ -~\n]{0,200}") {
        check_tree(&text);
    }

    #[test]
    fn any_splice_of_a_model_prints_back(pieces in prop::collection::vec((0..EVERYTHING.len(), 1..120usize), 0..12)) {
        let pieces = pieces.iter().map(|&(start, length)| &EVERYTHING[start..EVERYTHING.len().min(start + length)]);
        check_tree(&in_context(&pieces.collect::<String>()));
    }
}
