//! A file cut into declarations. This is where an edit stops spreading: only the piece that differs is built again.

use crate::File;
use crate::files::{Db, parse};
use crate::hir::{self, Body, Ranges, RelativeRanges};
use ::line_index::LineIndex;
use rustc_hash::FxHashMap;
use sal_syntax::ast::{self, AstNode};
use sal_syntax::{Expected, GreenNode, SyntaxError, SyntaxErrorKind, SyntaxKind, SyntaxNode, TextSize};
use smol_str::SmolStr;

/// A declaration. It keeps its id while its text changes or moves.
#[salsa::interned(unsafe(no_lifetime), revisions = usize::MAX, debug)]
#[derive(PartialOrd, Ord)]
pub struct DeclId {
    #[returns(copy)]
    pub(crate) file: File,
    #[returns(copy)]
    pub(crate) kind: DeclKind,
    pub(crate) name: SmolStr,
    /// How many earlier declarations have the same kind and name.
    #[returns(copy)]
    pub(crate) repeat: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DeclKind {
    /// The context's own name and parameters.
    Header,
    Type,
    Const,
    Module,
    /// `k: CONTEXT = c`
    Alias,
    Import,
    Assertion,
}

#[derive(Debug, Default, PartialEq, Eq)]
struct Outline {
    decls: Vec<DeclId>,
    places: FxHashMap<DeclId, (TextSize, Piece)>,
}

#[derive(Clone, Debug, Eq)]
struct Piece {
    green: GreenNode,
    has_syntax_error: bool,
}

impl PartialEq for Piece {
    /// An edit leaves most trees where they are, and those need not be read.
    fn eq(&self, other: &Piece) -> bool {
        self.has_syntax_error == other.has_syntax_error
            && (std::ptr::eq(&*self.green, &*other.green) || self.green == other.green)
    }
}

#[salsa::tracked]
pub(crate) fn line_index(db: &dyn Db, file: File) -> LineIndex {
    LineIndex::new(db.files().text(file))
}

pub(crate) fn header(db: &dyn Db, file: File) -> DeclId {
    DeclId::new(db, file, DeclKind::Header, SmolStr::default(), 0)
}

#[salsa::tracked(no_eq)]
fn outline(db: &dyn Db, file: File) -> Outline {
    let parse = parse(db, file);
    let mut outline = Outline::default();
    let Some(context) = parse.tree().context() else { return outline };
    let mut faults: Vec<TextSize> = parse.errors().iter().map(fault_position).collect();
    faults.sort();
    let has_fault = |after: TextSize, up_to: TextSize| {
        faults.get(faults.partition_point(|it| *it <= after)).is_some_and(|it| *it <= up_to)
    };

    let green = context.syntax().green();
    let is_in_header = |kind| kind != SyntaxKind::BeginKw && !ast::Decl::can_cast(kind);
    let length = context.syntax().children_with_tokens().take_while(|it| is_in_header(it.kind())).count();
    let green = GreenNode::new(green.kind(), green.children().take(length).map(|it| it.to_owned()));
    let start = context.range().start();
    let has_syntax_error = has_fault(start, start + green.text_len());
    outline.places.insert(header(db, file), (start, Piece { green, has_syntax_error }));

    let mut repeats = FxHashMap::default();
    let count = context.syntax().green().children().len() / 2;
    repeats.reserve(count);
    outline.places.reserve(count);
    for decl in context.decls() {
        let (kind, name) = identify(&decl);
        let repeat = repeats.entry((kind, name.clone())).and_modify(|it| *it += 1).or_insert(0);
        let id = DeclId::new(db, file, kind, name, *repeat);
        let range = decl.range();
        let green = decl.syntax().green().into_owned();
        outline
            .places
            .insert(id, (range.start(), Piece { green, has_syntax_error: has_fault(range.start(), range.end()) }));
        outline.decls.push(id);
    }
    outline
}

/// Unlike the outline, this stays the same through an edit inside a declaration.
#[salsa::tracked]
pub(crate) fn decls(db: &dyn Db, file: File) -> Vec<DeclId> {
    outline(db, file).decls.clone()
}

/// The last declaration that starts at or before `offset`.
pub(crate) fn decl_at(db: &dyn Db, file: File, offset: TextSize) -> Option<DeclId> {
    let Outline { decls, places } = outline(db, file);
    decls[..decls.partition_point(|decl| places[decl].0 <= offset)].last().copied()
}

/// A position that is after the start of the declaration at fault, and not after its end.
fn fault_position(error: &SyntaxError) -> TextSize {
    match error.kind {
        SyntaxErrorKind::Expected { expected, at, .. }
            if !matches!(expected, Expected::Declaration | Expected::EndOfInput) =>
        {
            at
        }
        _ => error.range.start() + TextSize::from(u32::from(!error.range.is_empty())),
    }
}

fn identify(decl: &ast::Decl) -> (DeclKind, SmolStr) {
    let kind = match decl {
        ast::Decl::Type(_) => DeclKind::Type,
        ast::Decl::Const(_) => DeclKind::Const,
        ast::Decl::Module(_) => DeclKind::Module,
        ast::Decl::Context(_) => DeclKind::Alias,
        ast::Decl::Assertion(_) => DeclKind::Assertion,
        ast::Decl::Import(import) => {
            let name = import.context().and_then(|it| it.name_ref());
            return (DeclKind::Import, name.map(|it| it.text().into()).unwrap_or_default());
        }
    };
    (kind, decl.name().map(|it| it.text().into()).unwrap_or_default())
}

#[salsa::tracked]
fn piece(db: &dyn Db, decl: DeclId) -> Option<Piece> {
    outline(db, decl.file(db)).places.get(&decl).map(|it| it.1.clone())
}

/// The tree of a declaration, on its own.
pub(crate) fn syntax(db: &dyn Db, decl: DeclId) -> Option<ast::Decl> {
    ast::Decl::cast(SyntaxNode::new_root(piece(db, decl).as_ref()?.green.clone()))
}

#[salsa::tracked]
fn built(db: &dyn Db, decl: DeclId) -> (Body, RelativeRanges) {
    match piece(db, decl) {
        Some(piece) => hir::build(&SyntaxNode::new_root(piece.green.clone()), piece.has_syntax_error),
        None => Default::default(),
    }
}

#[salsa::tracked]
pub(crate) fn token_hash(db: &dyn Db, decl: DeclId) -> [u8; 32] {
    let text = piece(db, decl).as_ref().map(|it| it.green.to_string()).unwrap_or_default();
    let mut hasher = blake3::Hasher::new();
    for (_, range) in sal_syntax::tokenize(&text).filter(|(kind, _)| !kind.is_trivia()) {
        // No text has this byte.
        hasher.update(text[range].as_bytes()).update(&[0xff]);
    }
    hasher.finalize().into()
}

pub(crate) fn body(db: &dyn Db, decl: DeclId) -> &Body {
    &built(db, decl).0
}

fn start(db: &dyn Db, decl: DeclId) -> TextSize {
    outline(db, decl.file(db)).places.get(&decl).map(|it| it.0).unwrap_or_default()
}

pub(crate) fn ranges(db: &dyn Db, decl: DeclId) -> Ranges<'_> {
    Ranges { start: start(db, decl), relative: &built(db, decl).1 }
}
