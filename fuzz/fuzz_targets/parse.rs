//! Any text gives a tree that prints back, with no empty node, and an error wherever tokens were skipped.
#![no_main]

use sal_syntax::SyntaxKind;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let parse = sal_syntax::parse(text);
    assert_eq!(parse.syntax().to_string(), text);
    for node in parse.syntax().descendants().skip(1) {
        assert!(!node.text_range().is_empty());
        assert!(node.kind() != SyntaxKind::Error || !parse.errors().is_empty());
    }
    for error in parse.errors() {
        assert!(text.get(std::ops::Range::from(error.range)).is_some());
    }
});
