//! The first diagnostics after an edit inside a few declarations, at a cost that hardly grows with the file.
//!
//! Those declarations and their users are checked, and the rest of what was known moves with the text. The analysis
//! of the whole document follows, and has the last word.

use rustc_hash::FxHashSet;
use sal_sema::hir::{Decl, Node};
use sal_sema::{Code, Database, DeclId, DeclKind, File};
use sal_syntax::{TextRange, TextSize, tokenize};
use tower_lsp::lsp_types::{Diagnostic, Position, Range};

use crate::diagnostics::{has_code, of_sema};
use crate::documents::{Document, difference};
use crate::view::View;

/// With more declarations to check than this, the whole analysis is about as quick.
const MOST_DECLS: usize = 200;

/// What a patch needs to know of an analysed version.
pub struct Baseline {
    document: Document,
    decls: Vec<DeclId>,
    /// Each user with what it uses, in the order of the text.
    uses: Vec<(DeclId, DeclId)>,
    /// Those that can bear on declarations that do not use them.
    far_reaching: FxHashSet<DeclId>,
    of_front_end: Vec<Diagnostic>,
    of_settings: Vec<Diagnostic>,
}

pub struct Patch<'a> {
    baseline: &'a Baseline,
    edited: &'a Document,
    /// The text that differs, as it was and as it is.
    change: (TextRange, TextRange),
    /// The declarations that were checked.
    ranges: Vec<TextRange>,
    /// The assertions among them, whose verdicts no longer stand.
    pub assertions: FxHashSet<String>,
    pub found: Vec<Diagnostic>,
}

fn is_far_reaching(db: &Database, decl: DeclId) -> bool {
    match db.kind_of(decl) {
        DeclKind::Module | DeclKind::Assertion => false,
        DeclKind::Const => matches!(db.body(decl).decl, Decl::Const { value: None, .. }),
        _ => true,
    }
}

fn whole_lines(text: &str, range: TextRange) -> &str {
    let start = text[..range.start().into()].rfind(['\n', '\r']).map_or(0, |at| at + 1);
    let end = text[range.end().into()..].find(['\n', '\r']).map_or(text.len(), |at| at + usize::from(range.end()));
    &text[start..end]
}

fn code_of(text: &str) -> impl Iterator<Item = &str> {
    tokenize(text).filter(|(kind, _)| !kind.is_trivia()).map(|(_, range)| &text[range])
}

/// Whether a directive or a proof script may stand in `text`.
fn may_have_settings(text: &str) -> bool {
    text.contains("sal-") || text.to_ascii_lowercase().contains("salcheck")
}

impl Baseline {
    pub fn new(db: &Database, document: &Document, of_front_end: &[Diagnostic], of_settings: &[Diagnostic]) -> Self {
        let decls = db.decls(document.file).to_vec();
        let uses = decls.iter().flat_map(|&user| db.checked(user).uses().iter().map(move |&used| (user, used)));
        Baseline {
            document: document.clone(),
            uses: uses.collect(),
            far_reaching: decls.iter().copied().filter(|&decl| is_far_reaching(db, decl)).collect(),
            decls,
            of_front_end: of_front_end.to_vec(),
            of_settings: of_settings.to_vec(),
        }
    }

    /// `view` has the same database, in which nothing else has changed. There is none if the edit may reach far.
    pub fn patch<'a>(&'a self, view: &View, edited: &'a Document) -> Option<Patch<'a>> {
        let (db, file) = (&view.db, edited.file);
        let (old, new) = (self.document.lines.text(), edited.lines.text());
        let change = difference(old, new);
        let (was, is) = (whole_lines(old, change.0), whole_lines(new, change.1));
        if may_have_settings(was) || may_have_settings(is) || db.decls(file) != self.decls {
            return None;
        }
        let is_layout = code_of(was).eq(code_of(is));
        let mut touched = if is_layout { FxHashSet::default() } else { self.decls_in(db, file, change.1)? };
        for (user, used) in &self.uses {
            if touched.contains(used) {
                touched.insert(*user);
            }
        }
        let decls: Vec<DeclId> = self.decls.iter().copied().filter(|it| touched.contains(it)).collect();
        let found = (decls.len() <= MOST_DECLS).then(|| db.diagnostics_within(file, &decls))?;
        let assertions = decls.iter().filter(|&&it| db.kind_of(it) == DeclKind::Assertion);
        // A setting may have switched this one off.
        let is_on = |code| code != Code::StartOnlyGuard || self.of_front_end.iter().any(|it| has_code(it, code));
        Some(Patch {
            baseline: self,
            edited,
            change,
            ranges: decls.iter().map(|&decl| db.range(decl, Node::Decl)).collect(),
            assertions: assertions.map(|&it| db.name_of(it).to_owned()).collect(),
            found: found.into_iter().filter(|it| is_on(it.code)).map(|it| of_sema(view, it)).collect(),
        })
    }

    fn decls_in(&self, db: &Database, file: File, range: TextRange) -> Option<FxHashSet<DeclId>> {
        let index = |offset: TextSize| {
            let decl = db.decl_at(file, offset);
            self.decls.iter().position(|&it| it == decl)
        };
        let decls = &self.decls[index(range.start())?..=index(range.end())?];
        let is_near = |decl: &DeclId| !self.far_reaching.contains(decl) && !is_far_reaching(db, *decl);
        (decls.len() <= MOST_DECLS && decls.iter().all(is_near)).then(|| decls.iter().copied().collect())
    }
}

impl Patch<'_> {
    /// Those of the baseline that still hold, at their old places.
    pub fn kept(&self) -> impl Iterator<Item = Diagnostic> {
        let is_any = |it: &Diagnostic, codes: &[Code]| codes.iter().any(|&code| has_code(it, code));
        let holds = move |it: &&Diagnostic| {
            let start = self.offset_now(it.range.start);
            is_any(it, &[Code::BrokenContext, Code::ShadowedContext, Code::StaleProofScript])
                || !is_any(it, &[Code::Syntax]) && !self.ranges.iter().any(|range| range.contains_inclusive(start))
        };
        self.baseline.of_front_end.iter().filter(holds).chain(&self.baseline.of_settings).cloned()
    }

    /// From the text of the baseline to the edited one.
    pub fn moved(&self, mut diagnostic: Diagnostic) -> Diagnostic {
        let notes = diagnostic.related_information.iter_mut().flatten().map(|note| &mut note.location);
        let own = notes.filter(|it| it.uri == self.edited.uri).map(|it| &mut it.range);
        for range in own.chain([&mut diagnostic.range]) {
            let [start, end] = [range.start, range.end].map(|it| self.edited.lines.position(self.offset_now(it)));
            *range = Range::new(start, end);
        }
        diagnostic
    }

    fn offset_now(&self, position: Position) -> TextSize {
        let ((was, is), offset) = (self.change, self.baseline.document.lines.offset(position));
        if offset >= was.end() { offset - was.end() + is.end() } else { offset.min(is.end()) }
    }
}
