//! What each assertion says, in its author's words.

use rustc_hash::FxHashMap;
use sal_sema::hir::Node;
use sal_settings::{directive, split_outside_brackets};
use sal_syntax::ast::{self, AstNode};

use crate::outline::Outline;
use crate::sources::Sources;
use crate::{AssertionResult, Parameter, Statement};

#[derive(Default)]
pub(super) struct Statements {
    /// By the offset of the assertion's name.
    assertions: FxHashMap<u32, Statement>,
    of_deadlock: Statement,
    parameters: Vec<String>,
}

impl Statements {
    pub fn new(sources: &Sources, outline: &Outline) -> Statements {
        let (db, text) = (sources.db, sources.db.text(sources.file));
        let assertions = outline.assertions.iter().map(|assertion| {
            let (name, settings) = (assertion.location.range, &assertion.layer.settings);
            let (before, end) = (&text[..name.start().into()], db.range(assertion.declaration, Node::Decl).end());
            let statement = Statement {
                requirements: settings.requirements.clone(),
                comment: comment_above(before),
                formula: formula(&text[name.end().into()..end.max(name.end()).into()]),
                settings: settings.spelt(),
                parameters: Vec::new(),
            };
            (name.start().into(), statement)
        });
        let list = db.parse(sources.file).tree().context().and_then(|context| context.param_list());
        let names = list.iter().flat_map(ast::ParamList::params).flat_map(|param| match param {
            ast::Param::Type(it) => it.names().collect::<Vec<_>>(),
            ast::Param::Value(it) => it.names().collect(),
        });
        Statements {
            assertions: assertions.collect(),
            of_deadlock: Statement { settings: outline.file.settings.spelt(), ..Statement::default() },
            parameters: names.map(|name| name.syntax().text().to_string()).collect(),
        }
    }

    pub fn describe(&self, result: &mut AssertionResult) {
        if result.statement != Statement::default() {
            return;
        }
        let own = self.assertions.get(&result.location.range.start().into()).filter(|_| !result.deadlock);
        let actuals = split_outside_brackets(result.instance.as_deref().unwrap_or_default());
        let parameters = self.parameters.iter().zip(actuals).map(|(name, actual)| {
            let named = actual.split_once('=').filter(|(name, _)| self.parameters.iter().any(|it| it == name.trim()));
            let (name, value) = named.unwrap_or((name, actual));
            Parameter { name: name.trim().to_owned(), value: value.trim().to_owned() }
        });
        result.statement = Statement { parameters: parameters.collect(), ..own.unwrap_or(&self.of_deadlock).clone() };
    }
}

/// The lines of comment that end `before`, up to an empty line, without the directives.
fn comment_above(before: &str) -> Option<String> {
    let mut lines = before.rsplit('\n').map(str::trim);
    lines.next().filter(|own| own.is_empty())?;
    let prose = lines.take_while(|line| line.starts_with('%')).filter(|line| directive::body(line).is_none());
    let mut prose: Vec<&str> = prose.map(|line| line.trim_start_matches('%').trim()).collect();
    prose.reverse();
    Some(prose.join("\n").trim().to_owned()).filter(|text| !text.is_empty())
}

/// What follows the keyword in `: THEOREM m |- p;`, without the indentation that its later lines share.
fn formula(declaration: &str) -> Option<String> {
    let mut tokens = sal_syntax::tokenize(declaration).filter(|(kind, _)| !kind.is_trivia());
    let (_, first) = tokens.nth(2)?;
    let lines: Vec<&str> = declaration[first.start().into()..].trim_end().trim_end_matches(';').lines().collect();
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let shared = lines.iter().skip(1).filter(|line| !line.trim().is_empty()).map(|line| indent(line)).min();
    let later = lines.iter().skip(1).map(|line| format!("\n  {}", line.get(shared.unwrap_or(0)..).unwrap_or("")));
    Some((*lines.first()?).to_owned() + &later.collect::<String>())
}
