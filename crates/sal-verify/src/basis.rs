//! The source text that some verdicts rest on, so that an editor can keep them across edits that leave it alone.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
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
    fingerprint: [u8; 32],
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
        let mut hasher = blake3::Hasher::new();
        hasher.update(blake3::hash(settings.as_bytes()).as_bytes());
        let (mut decls, mut numbers, mut files) = (Vec::new(), FxHashMap::default(), FxHashSet::default());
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
            let frame: &[DeclId] = if files.insert(file) { self.frame(file) } else { &[] };
            // Which declaration a name means is not told by the tokens alone.
            let mut shape = piece.fingerprint.to_vec();
            for &used in db.checked(decl).uses().iter().chain(frame) {
                shape.extend(meet(used, &mut decls).to_le_bytes());
            }
            hasher.update(&shape.len().to_le_bytes()).update(&shape);
            pieces.push(piece);
        }
        Basis { fingerprint: hasher.finalize().into(), pieces }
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
        let mut meaning = path.as_os_str().as_encoded_bytes().to_vec();
        meaning.extend([0, u8::from(db.checked(decl).has_error())]);
        for token in tokens(&text) {
            meaning.extend(text[token].bytes());
            // No text has this byte.
            meaning.push(0xff);
        }
        Piece { fingerprint: blake3::hash(&meaning).into(), path, range, text }
    }
}
