//! The documents that the editor has open, and the files that stand for them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use sal_sema::{Database, File};
use sal_syntax::{TextRange, TextSize};
use tower_lsp::lsp_types::{TextDocumentContentChangeEvent, TextDocumentItem, Url};

use crate::lines::Lines;

#[derive(Clone)]
pub struct Document {
    pub uri: Url,
    pub version: i32,
    /// How many changes it has had since it was opened.
    pub edits: u64,
    pub file: File,
    pub lines: Arc<Lines>,
    /// Where the last edit ended.
    pub cursor: Option<TextSize>,
}

impl Document {
    pub fn is_on_disk(&self) -> bool {
        path_of(&self.uri).is_some()
    }
}

pub fn path_of(uri: &Url) -> Option<PathBuf> {
    uri.to_file_path().ok().filter(|_| uri.scheme() == "file")
}

#[derive(Clone, Default)]
pub struct Documents {
    /// The one touched last comes first.
    open: Vec<Document>,
    /// For documents that are not on disk, a number that stays theirs.
    numbers: FxHashMap<Url, usize>,
}

impl Documents {
    pub fn iter(&self) -> impl Iterator<Item = &Document> {
        self.open.iter()
    }

    pub fn get(&self, uri: &Url) -> Option<&Document> {
        self.open.iter().find(|it| it.uri == *uri)
    }

    pub fn of_file(&self, file: File) -> Option<&Document> {
        self.open.iter().find(|it| it.file == file)
    }

    /// A document that is not on disk finds its contexts in `folder`.
    pub fn open(&mut self, db: &mut Database, item: TextDocumentItem, folder: &Path) {
        self.close(db, &item.uri);
        // Two spellings of one path must not overwrite each other's text.
        let path = path_of(&item.uri).filter(|path| self.of_file(db.file(path)).is_none());
        let path = path.unwrap_or_else(|| folder.join(self.stand_in(&item)));
        let file = db.set_text(&path, item.text.clone());
        let lines = Arc::new(Lines::new(item.text));
        self.open.insert(0, Document { uri: item.uri, version: item.version, edits: 0, file, lines, cursor: None });
    }

    /// A name that no context can have.
    fn stand_in(&mut self, item: &TextDocumentItem) -> String {
        let next = self.numbers.len() + 1;
        let number = self.numbers.entry(item.uri.clone()).or_insert(next);
        let is_hybrid = matches!(&*item.language_id, "hsal" | "hybridsal") || item.uri.path().ends_with(".hsal");
        format!("<untitled {number}>.{}", if is_hybrid { "hsal" } else { "sal" })
    }

    pub fn change(&mut self, db: &mut Database, uri: &Url, version: i32, changes: Vec<TextDocumentContentChangeEvent>) {
        let Some(mut document) = self.take(uri) else { return };
        for change in changes {
            let (lines, cursor) = match change.range {
                Some(range) => {
                    let start = document.lines.offsets(range).start();
                    (document.lines.edited(range, &change.text), start + TextSize::of(&change.text))
                }
                None => {
                    let (_, changed) = difference(document.lines.text(), &change.text);
                    (Lines::new(change.text), changed.end())
                }
            };
            (document.lines, document.cursor) = (Arc::new(lines), Some(cursor));
        }
        (document.version, document.edits) = (version, document.edits + 1);
        let path = db.path(document.file).to_owned();
        db.set_text(&path, document.lines.text().to_owned());
        self.open.insert(0, document);
    }

    pub fn close(&mut self, db: &mut Database, uri: &Url) {
        if let Some(path) = self.take(uri).map(|document| db.path(document.file).to_owned()) {
            db.close(&path);
        }
    }

    /// Gives the texts to another database.
    pub fn move_to(&mut self, old: &Database, new: &mut Database) {
        for document in &mut self.open {
            document.file = new.set_text(old.path(document.file), document.lines.text().to_owned());
        }
    }

    fn take(&mut self, uri: &Url) -> Option<Document> {
        Some(self.open.remove(self.open.iter().position(|it| it.uri == *uri)?))
    }
}

/// What is left of each text without the start and the end that they share. It splits no `\r\n`.
pub fn difference(old: &str, new: &str) -> (TextRange, TextRange) {
    let (ours, theirs) = (old.as_bytes(), new.as_bytes());
    let start = old.floor_char_boundary(sal_syntax::shared_head(ours, theirs));
    let start = old[..start].trim_end_matches('\r').len();
    let end = old.ceil_char_boundary(old.len() - sal_syntax::shared_tail(&ours[start..], &theirs[start..]));
    let end = old[end..].trim_start_matches('\n').len();
    let middle = |text: &str| TextRange::new(TextSize::new(start as u32), TextSize::new((text.len() - end) as u32));
    (middle(old), middle(new))
}
