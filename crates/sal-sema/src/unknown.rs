//! What an unknown name was meant to be, and when it only follows from another mistake.

use crate::diagnostic::Finding;
use crate::hir::{Decl, Node};
use crate::{Code, Database, DeclId, Diagnostic, Edit, File, Namespace, Suggestion, closest_name};
use rustc_hash::FxHashMap;
use sal_syntax::{SyntaxKind, TextRange, TextSize, tokenize};

/// What other languages call SAL's types and operators.
const HABITS: &[(Namespace, &str, &str)] = &[
    (Namespace::Type, "long", "INTEGER"),
    (Namespace::Type, "uint", "NATURAL"),
    (Namespace::Type, "unsigned", "NATURAL"),
    (Namespace::Type, "float", "REAL"),
    (Namespace::Type, "double", "REAL"),
    (Namespace::Const, "~", "NOT"),
    (Namespace::Const, "always", "G"),
    (Namespace::Const, "globally", "G"),
    (Namespace::Const, "eventually", "F"),
    (Namespace::Const, "until", "U"),
];

/// The words of text that could not be read, any of which may have been meant to declare a name.
#[derive(Default)]
pub(crate) struct Misread<'db> {
    first_seen: FxHashMap<&'db str, TextSize>,
    has_syntax_errors: bool,
}

impl<'db> Misread<'db> {
    pub fn add(&mut self, db: &'db Database, file: File, range: TextRange) {
        let text = &db.text(file)[range];
        for (_, word) in tokenize(text).filter(|it| it.0 == SyntaxKind::Ident) {
            let seen = self.first_seen.entry(&text[word]).or_insert(range.start());
            *seen = range.start().min(*seen);
        }
    }

    pub fn may_declare(&mut self, db: &'db Database, file: File, name: TextRange) -> bool {
        if !db.parse(file).errors().is_empty() && !std::mem::replace(&mut self.has_syntax_errors, true) {
            let root = db.parse(file).syntax();
            let skipped = root.children().flat_map(|it| it.children()).filter(|it| it.kind() == SyntaxKind::Error);
            skipped.for_each(|it| self.add(db, file, it.text_range()));
            let broken = db.decls(file).iter().filter(|it| db.body(**it).has_syntax_error);
            broken.for_each(|&it| self.add(db, file, db.range(it, Node::Decl)));
        }
        self.first_seen.get(&db.text(file)[name]).is_some_and(|it| *it < name.start())
    }
}

/// `T: TPYE = {a, b}` is a constant to the parser, and all that is then wrong with it is the one mistake.
pub(crate) fn misspelt_kind(db: &Database, decl: DeclId, findings: &[Finding]) -> Option<Diagnostic> {
    let unknown = findings.iter().find(|it| it.sought == Some((Namespace::Type, None)))?;
    let Decl::Const { ty, .. } = db.body(decl).decl else { return None };
    let (file, range) = (db.file_of(decl), db.range(decl, unknown.node));
    let (word, visible) = (&db.text(file)[range], || db.visible_at(file, range.start()));
    let keyword = closest_name(&word.to_ascii_uppercase(), ["TYPE", "MODULE", "CONTEXT"])?;
    let is_type = |it: &crate::Visible| it.namespace == Namespace::Type && closest_name(word, [&*it.name]).is_some();
    (range == db.range(decl, ty) && db.member(file, Namespace::Type, word).is_none() && !visible().iter().any(is_type))
        .then(|| {
            Diagnostic::new(Code::UnknownName, file, range, format!("`{word}` is a misspelt keyword"))
                .with_suggestion(format!("did you mean `{keyword}`?"), [Edit { range, text: keyword.into() }])
        })
}

pub(crate) fn dashes_before(db: &Database, file: File, name: TextRange) -> Option<TextRange> {
    let code = db.text(file)[..name.start().into()].trim_end_matches([' ', '\t']).strip_suffix("--")?;
    Some(TextRange::at(TextSize::of(code), TextSize::of("--")))
}

pub(crate) fn explain_unknown(
    db: &Database,
    decl: DeclId,
    finding: &Finding,
    namespace: Namespace,
    context: Option<File>,
    diagnostic: &mut Diagnostic,
) {
    let Node::Name(name) = finding.node else { return };
    let (name, range) = (db.body(decl)[name].as_str(), diagnostic.range);
    let text = db.text(diagnostic.file);
    let after = &text[range.end().into()..];
    // The user's own names come first, the innermost of them before all.
    let visible = context.map_or_else(|| db.visible_at(diagnostic.file, range.start()), |it| db.members(it));
    let names = visible.iter().filter(|it| it.namespace == namespace).map(|it| it.name.as_str());
    let keywords = [("NOT", "("), ("ELSE", "-->")].into_iter().filter(|it| after.trim_start().starts_with(it.1));
    let keywords = keywords.filter(|_| namespace == Namespace::Const && context.is_none()).map(|it| it.0);
    let habit = HABITS.iter().find(|it| it.0 == namespace && context.is_none() && it.1.eq_ignore_ascii_case(name));
    let later = db.member(diagnostic.file, namespace, name).filter(|_| context.is_none());
    let mut suggest = |message, range, text: &str| {
        diagnostic.suggestions.insert(0, Suggestion { message, edits: vec![Edit { range, text: text.into() }] });
    };
    if let Some(dashes) = dashes_before(db, diagnostic.file, range) {
        suggest("a comment starts with `%`, not with `--`".into(), dashes, "%");
    } else if let Some(later) = later.and_then(|it| db.origin_of(it)) {
        let message = match later.decl == decl {
            true => "it cannot be used in its own declaration",
            false => "it is declared here, but a declaration has to come before its uses",
        };
        *diagnostic = diagnostic.clone().with_label(diagnostic.file, db.span_of(later).range, message);
    } else if let Some(meant) = closest_name(name, names.chain(keywords)).or(habit.map(|it| it.2)) {
        suggest(format!("did you mean `{meant}`?"), range, meant);
    } else if let Some(other) = visible.iter().find(|it| it.name == name && it.namespace != namespace) {
        let noun = if other.namespace == Namespace::Const { "value" } else { other.namespace.noun() };
        diagnostic.message += &format!("; there is only the {noun} of that name");
    }
}
