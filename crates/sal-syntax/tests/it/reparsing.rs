use proptest::prelude::*;
use sal_syntax::{Parse, Reparser, SyntaxNode, parse};

use crate::{EVERYTHING, in_context, seeded};

const SLIPS: [&str; 18] =
    ["", "/*", "*/", "==", "\r", "(", ")", "[", "]", ";", "\"", "%", "\n", " ", "é", "END", "k: T = 1;", "m: MODULE ="];

#[test]
fn an_edit_builds_only_its_own_declaration_again() {
    let decls = |parse: &Parse| parse.syntax().first_child().unwrap().children().skip(1).collect::<Vec<_>>();
    let mut reparser = Reparser::default();
    let old = reparser.parse(&in_context("a: T = 1; b: T = 2; c: TYPE = T;"));
    let new = reparser.parse(&in_context("a: T = 1; b: T = 2 +; c: TYPE = T;"));
    let is_shared = |(old, new): (SyntaxNode, SyntaxNode)| std::ptr::eq(&*old.green(), &*new.green());
    assert_eq!(decls(&old).into_iter().zip(decls(&new)).map(is_shared).collect::<Vec<_>>(), [true, false, true]);
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn every_version_parses_as_it_does_afresh(
        edits in prop::collection::vec((0..EVERYTHING.len(), 0..9usize, prop::sample::select(&SLIPS[..])), 1..6),
    ) {
        let mut versions = vec![EVERYTHING.to_owned()];
        for (start, length, slip) in edits {
            let mut text = versions[versions.len() - 1].clone();
            text.replace_range(text.floor_char_boundary(start)..text.floor_char_boundary(start + length), slip);
            versions.push(text);
        }
        let mut reparser = Reparser::default();
        for text in versions.iter().chain(versions.iter().rev()) {
            prop_assert!(reparser.parse(text) == parse(text), "{text}");
        }
    }
}
