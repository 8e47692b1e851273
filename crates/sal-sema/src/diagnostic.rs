//! The one form that every error and warning takes, whichever crate finds it.

use crate::hir::Node;
use crate::{Code, Database, DeclId, File, Namespace, Origin, Severity};
use sal_syntax::{SyntaxError, SyntaxErrorKind, TextRange};

/// Bytes of a file's decoded text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Span {
    pub file: File,
    pub range: TextRange,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic {
    pub code: Code,
    pub severity: Severity,
    pub file: File,
    pub range: TextRange,
    pub message: String,
    /// Other places that bear on it.
    pub labels: Vec<Label>,
    /// Ways to mend it, the likeliest first.
    pub suggestions: Vec<Suggestion>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Label {
    pub file: File,
    pub range: TextRange,
    pub message: String,
}

/// Advice. With edits, which are in the diagnostic's file, it is a quick fix.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Suggestion {
    pub message: String,
    pub edits: Vec<Edit>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Edit {
    pub range: TextRange,
    pub text: String,
}

impl Diagnostic {
    /// A diagnostic with its code's usual severity.
    pub fn new(code: Code, file: File, range: TextRange, message: impl Into<String>) -> Self {
        let (severity, message) = (code.severity(), message.into());
        Self { code, severity, file, range, message, labels: Vec::new(), suggestions: Vec::new() }
    }

    pub fn with_label(mut self, file: File, range: TextRange, message: impl Into<String>) -> Self {
        self.labels.push(Label { file, range, message: message.into() });
        self
    }

    pub fn with_suggestion(mut self, message: impl Into<String>, edits: impl IntoIterator<Item = Edit>) -> Self {
        self.suggestions.push(Suggestion { message: message.into(), edits: edits.into_iter().collect() });
        self
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    pub fn of_syntax(file: File, error: &SyntaxError) -> Self {
        let code = match error.kind {
            SyntaxErrorKind::TooNested | SyntaxErrorKind::TooDeep | SyntaxErrorKind::TooLarge => Code::Limit,
            _ => Code::Syntax,
        };
        let mut diagnostic = Self::new(code, file, error.range, error.to_string());
        if let (Some((opener, keyword)), Some((_, closer))) = (error.opener, error.insertion()) {
            let message = format!("this `{keyword}` has no `{closer}`");
            diagnostic = Self::new(code, file, opener, message).with_label(file, error.range, diagnostic.message);
        }
        let Some(mend) = error.mend.clone() else { return diagnostic };
        diagnostic.with_suggestion(mend.advice, mend.edits.into_iter().map(|(range, text)| Edit { range, text }))
    }
}

/// A diagnostic without positions, which stays valid while its declaration moves.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Finding {
    pub code: Code,
    pub node: Node,
    pub message: String,
    pub labels: Vec<(DeclId, Node, String)>,
    pub fixes: Vec<(String, Fix)>,
    /// For an unknown name: where it was sought, with the context if it is qualified.
    pub sought: Option<(Namespace, Option<File>)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Fix {
    Advice,
    Replace(Node, String),
    Prepend(Node, String),
    Append(Node, String),
    /// In the order of the text.
    All(Vec<Fix>),
    /// Removes the prime that follows the node, if nothing stands between them.
    Unprime(Node),
    /// Adds a section at the start of a base module.
    AddSection(Node, String),
}

impl Finding {
    pub fn new(code: Code, node: impl Into<Node>, message: impl Into<String>) -> Self {
        Self { code, node: node.into(), message: message.into(), labels: Vec::new(), fixes: Vec::new(), sought: None }
    }

    pub fn label(&mut self, origin: Origin, message: impl Into<String>) -> &mut Self {
        self.labels.push((origin.decl, origin.name.into(), message.into()));
        self
    }

    pub fn fix(&mut self, message: impl Into<String>, fix: Fix) -> &mut Self {
        self.fixes.push((message.into(), fix));
        self
    }

    pub fn locate(&self, db: &Database, decl: DeclId) -> Diagnostic {
        let file = db.file_of(decl);
        let mut diagnostic = Diagnostic::new(self.code, file, db.range(decl, self.node), &self.message);
        for (decl, node, message) in &self.labels {
            diagnostic = diagnostic.with_label(db.file_of(*decl), db.range(*decl, *node), message);
        }
        for (message, fix) in &self.fixes {
            diagnostic = diagnostic.with_suggestion(message, fix.edits(db, decl));
        }
        diagnostic
    }
}

impl Fix {
    fn edits(&self, db: &Database, decl: DeclId) -> Vec<Edit> {
        match self {
            Fix::All(fixes) => fixes.iter().flat_map(|it| it.edits(db, decl)).collect(),
            _ => self.edit(db, decl).into_iter().collect(),
        }
    }

    fn edit(&self, db: &Database, decl: DeclId) -> Option<Edit> {
        let source = db.text(db.file_of(decl));
        let (range, text) = match self {
            Fix::Advice | Fix::All(_) => return None,
            Fix::Prepend(node, text) => (TextRange::empty(db.range(decl, *node).start()), text.clone()),
            Fix::Replace(node, text) => (db.range(decl, *node), text.clone()),
            Fix::Append(node, text) => (TextRange::empty(db.range(decl, *node).end()), text.clone()),
            Fix::Unprime(node) => {
                let end = db.range(decl, *node).end();
                source[end.into()..].starts_with('\'').then(|| (TextRange::at(end, 1.into()), String::new()))?
            }
            Fix::AddSection(node, section) => {
                let after_begin = db.range(decl, *node).start() + sal_syntax::TextSize::of("BEGIN");
                let rest = source.get(after_begin.into()..)?;
                let blanks = &rest[..rest.len() - rest.trim_start().len()];
                (TextRange::empty(after_begin), format!("{blanks}{section}"))
            }
        };
        Some(Edit { range, text })
    }
}

/// The candidate that `name` is most likely a misspelling of. Of those that are equally near, it is the first.
pub fn closest_name<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let limit = (name.len() / 3).min(3);
    let distance = |candidate: &str| {
        if candidate.eq_ignore_ascii_case(name) { 0 } else { strsim::osa_distance(name, candidate) }
    };
    let near = candidates.into_iter().filter(|it| *it != name && it.len().abs_diff(name.len()) <= limit);
    let distances = near.take_while(|_| name.len() <= 100).map(|it| (distance(it), it));
    distances.filter(|it| it.0 <= limit).min_by_key(|it| it.0).map(|it| it.1)
}
