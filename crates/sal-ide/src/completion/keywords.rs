//! Keywords and snippets.

use super::Site;
use crate::CompletionKind;
use sal_syntax::ast::{self, AstNode};
use sal_syntax::{SyntaxKind as K, SyntaxNode, SyntaxToken};

/// A label and what it inserts.
type Snippet = (&'static str, &'static str);

const DECLARATIONS: &[Snippet] = &[
    (
        "module",
        "${1:name}: MODULE =\nBEGIN\n\tOUTPUT ${2:x}: ${3:BOOLEAN}\n\tINITIALIZATION\n\t\t$2 = ${4:FALSE}\n\tTRANSITION\n\t[\n\t\t${5:TRUE} --> $2' = $0\n\t]\nEND;",
    ),
    ("theorem", "${1:name}: THEOREM ${2:system} |- G($0);"),
    ("lemma", "${1:name}: LEMMA ${2:system} |- G($0);"),
    ("enumeration", "${1:Name}: TYPE = {$0};"),
    ("record", "${1:Name}: TYPE = [# ${2:field}: $0 #];"),
    ("function", "${1:name}(${2:x}: ${3:INTEGER}): ${4:BOOLEAN} = $0;"),
];

const EXPRESSIONS: &[Snippet] = &[
    ("IF", "IF $1 THEN $2 ELSE $3 ENDIF"),
    ("FORALL", "FORALL (${1:i}: $2): $0"),
    ("EXISTS", "EXISTS (${1:i}: $2): $0"),
    ("LAMBDA", "LAMBDA (${1:x}: $2): $0"),
    ("LET", "LET ${1:x}: $2 = $3 IN $0"),
];

const TYPES: &[Snippet] = &[("ARRAY", "ARRAY $1 OF $0"), ("STATE_TYPE", "STATE_TYPE($0)")];

const MODULES: &[Snippet] = &[
    ("BEGIN", "BEGIN\n\t$0\nEND"),
    ("RENAME", "RENAME $1 TO $2 IN $0"),
    ("WITH", "WITH ${1:OUTPUT} $2: $3 $0"),
    ("OBSERVE", "OBSERVE $1 WITH $0"),
    ("interleave", "([] (${1:i}: $2): $0)"),
    ("synchronise", "(|| (${1:i}: $2): $0)"),
];

impl Site<'_> {
    fn keywords(&mut self, keywords: &[&str]) {
        for keyword in keywords {
            self.add(keyword, CompletionKind::Keyword, None);
        }
    }

    fn snippets(&mut self, snippets: &[Snippet]) {
        for (label, text) in snippets {
            self.add(label, CompletionKind::Snippet, None).insert = (*text).to_owned();
        }
    }

    pub(super) fn context_snippet(&mut self) {
        let stem = self.db.path(self.file).file_stem().and_then(|it| it.to_str());
        let name =
            stem.filter(|it| it.starts_with(char::is_alphabetic) && sal_syntax::is_identifier(it)).unwrap_or("name");
        self.add("context", CompletionKind::Snippet, None).insert =
            format!("${{1:{name}}}: CONTEXT =\nBEGIN\n\t$0\nEND");
    }

    pub(super) fn declaration_snippets(&mut self) {
        self.snippets(DECLARATIONS);
        self.keywords(&["IMPORTING"]);
    }

    fn section_keywords(&mut self) {
        self.keywords(&["INPUT", "OUTPUT", "GLOBAL", "LOCAL", "DEFINITION", "INITIALIZATION", "TRANSITION", "END"]);
        if self.db.is_hybrid(self.file) {
            self.keywords(&["INVARIANT", "INITFORMULA"]);
        }
    }

    /// The keywords that can start a type, module or expression in the place of `node`.
    pub(super) fn openers(&mut self, node: &SyntaxNode) {
        match (node.kind(), node.parent().map(|it| it.kind())) {
            (K::NameModule, _) => {
                self.snippets(MODULES);
                self.keywords(&["LOCAL", "OUTPUT"]);
            }
            (K::NameType, parent) => {
                self.snippets(TYPES);
                match parent {
                    Some(K::ConstDecl) => {
                        self.keywords(&["TYPE", "MODULE", "THEOREM", "LEMMA", "CLAIM", "OBLIGATION", "CONTEXT"]);
                    }
                    Some(K::TypeDecl) => self.keywords(&["DATATYPE", "SCALARSET", "RINGSET"]),
                    _ => {}
                }
            }
            (_, parent) => {
                self.snippets(EXPRESSIONS);
                self.keywords(&["NOT"]);
                if parent == Some(K::GuardedCommand) {
                    self.keywords(&["ELSE"]);
                }
            }
        }
    }

    fn previous(&self) -> Option<SyntaxToken> {
        std::iter::successors(self.word.prev_token(), SyntaxToken::prev_token).find(|it| !it.kind().is_trivia())
    }

    /// The keyword that the grammar requires in the place of the word, if any.
    pub(super) fn required_keyword(&self) -> Option<&'static str> {
        let (at, token) = self.error.as_ref()?.insertion()?;
        (at == self.previous()?.text_range().end() && token.starts_with(char::is_alphabetic)).then_some(token)
    }

    /// The keywords that can follow something complete.
    pub(super) fn continuations(&mut self) {
        let Some(previous) = self.previous() else { return };
        match self.required_keyword() {
            Some("ELSE") => self.keywords(&["ELSE", "ELSIF"]),
            Some(keyword) => self.keywords(&[keyword]),
            None => {}
        }
        let mut finished =
            previous.parent_ancestors().take_while(|it| it.text_range().end() == previous.text_range().end());
        if finished.any(|it| ast::Expr::can_cast(it.kind())) {
            self.keywords(&["AND", "OR", "XOR", "DIV", "MOD", "WITH"]);
        }
        if self.enclosing::<ast::BaseModule>().is_some() && self.enclosing::<ast::Choice>().is_none() {
            self.section_keywords();
        }
    }
}
