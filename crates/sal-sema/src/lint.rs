//! All the diagnostics of a file, with their places and with suggestions for unknown names.

use crate::diagnostic::Finding;
use crate::hir::Node;
use crate::resolve::named_files;
use crate::unknown::{Misread, dashes_before, explain_unknown, misspelt_kind};
use crate::{Code, Database, DeclId, Diagnostic, Edit, File, ReadError};
use sal_syntax::TextRange;

/// How many unknown names of a file get a suggestion. Each one costs a pass over everything in scope.
const MAX_SUGGESTIONS: usize = 50;

pub(crate) fn diagnostics(db: &Database, file: File) -> Vec<Diagnostic> {
    if let Some(error) = db.read_error(file) {
        let code = if *error == ReadError::TooLarge { Code::Limit } else { Code::Unreadable };
        return vec![Diagnostic::new(code, file, TextRange::default(), format!("cannot read this file: {error}"))];
    }
    // In this order each declaration finds what it uses already checked, so long chains need no deep recursion.
    let faults: Vec<_> = db.files_used_by(file).into_iter().filter_map(|it| Some((it, first_error(db, it)?))).collect();

    let mut diagnostics = within(db, file, all_decls(db, file));
    diagnostics.extend(context_name(db, file));
    diagnostics.extend(crate::scripts::stale_names(db, file, MAX_SUGGESTIONS));
    diagnostics.extend(shadowed_contexts(db, file));
    for &(named, decl, reference) in named_files(db, file).iter().filter(|_| faults.iter().any(|it| it.0 != file)) {
        let used = db.files_used_by(named);
        if let Some((_, error)) = faults.iter().find(|it| it.0 != file && used.contains(&it.0)) {
            let name = db.body(decl)[reference].name;
            let verb = if error.file == named { "has" } else { "uses a context with" };
            let message = format!("the context `{}` {verb} errors", db.body(decl)[name]);
            let diagnostic = Diagnostic::new(Code::BrokenContext, file, db.range(decl, name), message);
            diagnostics.push(diagnostic.with_label(error.file, error.range, &error.message));
        }
    }
    diagnostics.sort_by_key(|it| it.range.start());
    diagnostics
}

/// The syntax errors of `file`, and what is wrong in `decls`.
pub(crate) fn within(db: &Database, file: File, decls: impl Iterator<Item = DeclId>) -> Vec<Diagnostic> {
    let mut diagnostics: Vec<_> = db.parse(file).errors().iter().map(|it| Diagnostic::of_syntax(file, it)).collect();
    let mut suggestions = 0..MAX_SUGGESTIONS;
    let mut misread = Misread::default();
    for decl in decls {
        let findings = &db.checked(decl).findings;
        if let Some(diagnostic) = misspelt_kind(db, decl, findings) {
            diagnostics.push(diagnostic);
            misread.add(db, file, db.range(decl, Node::Decl));
            continue;
        }
        // What follows `--` was read as a negative number, which makes the types around it wrong too.
        let is_comment =
            |it: &Finding| it.sought.is_some() && dashes_before(db, file, db.range(decl, it.node)).is_some();
        let has_comment = findings.iter().any(is_comment);
        for finding in findings.iter().filter(|it| !has_comment || is_comment(it)) {
            let mut diagnostic = finding.locate(db, decl);
            if finding.sought.is_some_and(|it| it.1.is_none()) && misread.may_declare(db, file, diagnostic.range) {
                continue;
            }
            if let Some((namespace, context)) = finding.sought.filter(|_| suggestions.next().is_some()) {
                explain_unknown(db, decl, finding, namespace, context, &mut diagnostic);
            }
            diagnostics.push(diagnostic);
        }
    }
    diagnostics
}

/// Also those that `file` uses only through others: a copy of one context finds its own neighbours, not the model's.
fn shadowed_contexts(db: &Database, file: File) -> Vec<Diagnostic> {
    let mut diagnostics = Vec::new();
    for used in db.files_used_by(file).into_iter().filter(|&used| used != file) {
        let Some(message) = db.shadowing(used, file) else { continue };
        let mentions = named_files(db, file);
        let direct = mentions.iter().find(|it| it.0 == used);
        let Some(&(_, decl, reference)) =
            direct.or_else(|| mentions.iter().find(|it| db.files_used_by(it.0).contains(&used)))
        else {
            continue;
        };
        diagnostics.push(Diagnostic::new(
            Code::ShadowedContext,
            file,
            db.range(decl, db.body(decl)[reference].name),
            message,
        ));
    }
    diagnostics
}

fn all_decls(db: &Database, file: File) -> impl Iterator<Item = DeclId> {
    std::iter::once(db.header(file)).chain(db.decls(file).iter().copied())
}

/// Checks all of a file, and gives its first error.
fn first_error(db: &Database, file: File) -> Option<Diagnostic> {
    if db.read_error(file).is_some() {
        return diagnostics(db, file).pop();
    }
    let mut first = db.parse(file).errors().first().map(|it| Diagnostic::of_syntax(file, it));
    for decl in all_decls(db, file) {
        let mut errors = db.checked(decl).findings.iter().filter(|it| it.code.severity() == crate::Severity::Error);
        first = first.or_else(|| errors.next().map(|it| it.locate(db, decl)));
    }
    first
}

fn context_name(db: &Database, file: File) -> Option<Diagnostic> {
    let name = db.context_name(file)?;
    let stem = db.path(file).file_name()?.to_str()?.split_once('.')?.0;
    (name != stem).then(|| {
        let range = db.name_range(db.header(file));
        let message = format!("the context `{name}` is in a file called `{stem}`, so SAL would not find it");
        let diagnostic = Diagnostic::new(Code::ContextName, file, range, message);
        if !sal_syntax::is_identifier(stem) {
            return diagnostic;
        }
        diagnostic.with_suggestion(format!("call the context `{stem}`"), [Edit { range, text: stem.into() }])
    })
}
