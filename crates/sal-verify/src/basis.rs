//! The source text that some verdicts rest on, so that an editor can keep them across edits that leave it alone.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use sal_sema::hir::{Decl, Node};
use sal_sema::{Database, DeclId, DeclKind, File};
use sal_syntax::{TextRange, tokenize};

/// Declarations with all that they use.
pub struct Basis {
    /// Equal for bases that differ only in comments, layout and position.
    pub fingerprint: [u8; 32],
    pieces: Vec<Arc<Piece>>,
}

struct Piece {
    path: PathBuf,
    range: TextRange,
    text: String,
}

impl Basis {
    /// Where `range` of the file at `path` is in `now`, which must have the same fingerprint.
    pub fn relocate(&self, now: &Basis, path: &Path, range: TextRange) -> Option<TextRange> {
        let mut pairs = self.pieces.iter().zip(&now.pieces);
        let (old, new) = pairs.find(|(old, _)| old.range.contains_range(range) && old.path == path)?;
        let range = range - old.range.start();
        if old.text == new.text {
            return Some(range + new.range.start());
        }
        let touched = tokens(&old.text).zip(tokens(&new.text)).filter(|(old, _)| range.contains_range(*old));
        Some(touched.map(|(_, new)| new).reduce(TextRange::cover)? + new.range.start())
    }
}

fn tokens(text: &str) -> impl Iterator<Item = TextRange> {
    tokenize(text).filter(|(kind, _)| !kind.is_trivia()).map(|(_, range)| range)
}

/// Makes bases that share their pieces.
pub(crate) struct Bases<'a> {
    db: &'a Database,
    pieces: FxHashMap<DeclId, Arc<Piece>>,
    frames: FxHashMap<File, Vec<DeclId>>,
}

impl<'a> Bases<'a> {
    pub fn new(db: &'a Database) -> Bases<'a> {
        Bases { db, pieces: FxHashMap::default(), frames: FxHashMap::default() }
    }

    /// `settings` is whatever else the verdicts depend on.
    pub fn of(&mut self, roots: &[DeclId], settings: &str) -> Basis {
        let db = self.db;
        let mut meaning = [&settings.len().to_le_bytes(), settings.as_bytes()].concat();
        let (mut decls, mut numbers, mut files) = (Vec::new(), FxHashMap::default(), FxHashMap::default());
        let mut meet = |decl: DeclId, decls: &mut Vec<DeclId>| {
            *numbers.entry(decl).or_insert_with(|| {
                decls.push(decl);
                decls.len()
            })
        };
        roots.iter().for_each(|&root| _ = meet(root, &mut decls));
        let mut pieces = Vec::new();
        while let Some(&decl) = decls.get(pieces.len()) {
            let piece = self.pieces.entry(decl).or_insert_with(|| Arc::new(Piece::new(db, decl))).clone();
            let file = db.file_of(decl);
            let (checked, file_count) = (db.checked(decl), files.len());
            let file_number = *files.entry(file).or_insert(file_count);
            let (frame, path): (&[DeclId], &[u8]) = match file_number == file_count {
                true => (self.frame(file), piece.path.as_os_str().as_encoded_bytes()),
                false => (&[], &[]),
            };
            meaning.extend(db.token_hash(decl));
            let sizes = [file_number, usize::from(checked.has_error()), path.len(), checked.uses().len() + frame.len()];
            // Which declaration a name means is not told by the tokens alone.
            let uses = checked.uses().iter().chain(frame).map(|&used| meet(used, &mut decls));
            meaning.extend(sizes.into_iter().chain(uses).flat_map(|number| (number as u32).to_le_bytes()));
            meaning.extend(path);
            pieces.push(piece);
        }
        Basis { fingerprint: blake3::hash(&meaning).into(), pieces }
    }

    /// What can bear on any declaration of `file` without being named by it.
    fn frame(&mut self, file: File) -> &[DeclId] {
        let db = self.db;
        self.frames.entry(file).or_insert_with(|| {
            // The type of an uninterpreted constant can restrict other constants.
            let bears = |&decl: &DeclId| {
                db.kind_of(decl) == DeclKind::Import || matches!(db.body(decl).decl, Decl::Const { value: None, .. })
            };
            db.decls(file).iter().copied().filter(bears).chain([db.header(file)]).collect()
        })
    }
}

impl Piece {
    fn new(db: &Database, decl: DeclId) -> Piece {
        let (file, range) = (db.file_of(decl), db.range(decl, Node::Decl));
        let (path, text) = (db.path(file).to_owned(), db.text(file)[range].to_owned());
        Piece { path, range, text }
    }
}
