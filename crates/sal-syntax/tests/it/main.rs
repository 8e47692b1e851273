mod formatting;
mod grammar;
mod limits;
mod recovery;
mod reparsing;

use proptest::test_runner::{Config, RngSeed};
use sal_syntax::{SyntaxKind, TextRange, tokenize};

const EVERYTHING: &str = include_str!("data/everything.sal");

fn in_context(decls: &str) -> String {
    format!("c: CONTEXT = BEGIN\n{decls}\nEND\n")
}

fn significant(text: &str) -> Vec<(SyntaxKind, TextRange)> {
    tokenize(text).filter(|(kind, _)| !kind.is_trivia()).collect()
}

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
