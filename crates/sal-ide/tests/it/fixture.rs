//! Several files and a cursor in one string.

use sal_ide::{Location, TextEdit};
use sal_sema::{Database, File};
use sal_syntax::TextSize;
use std::path::Path;

/// A line `%- NAME` starts a file, and `$0` is the cursor. A text without such a line is `main.sal`.
/// Each file's text gets a context's header and `END`, unless it starts with its own.
pub struct Fixture {
    pub db: Database,
    pub files: Vec<File>,
    pub file: File,
    pub offset: TextSize,
}

impl Fixture {
    pub fn new(text: &str) -> Self {
        let text = if text.contains("%- ") { text.to_owned() } else { format!("%- main.sal\n{text}") };
        let mut db = Database::new();
        let (mut files, mut cursor) = (Vec::new(), None);
        for (name, body) in text.split("%- ").filter_map(|it| it.split_once('\n')).filter(|it| !it.0.is_empty()) {
            let context = name.split('.').next().unwrap();
            let has_header = name.ends_with(".toml")
                || body.lines().any(|it| {
                    it.trim_start().trim_start_matches("$0").starts_with(context) && it.contains("CONTEXT =")
                });
            let body = if has_header { body.to_owned() } else { format!("{context}: CONTEXT = BEGIN\n{body}\nEND") };
            let file = db.set_text(&Path::new("no such folder").join(name), body.replace("$0", ""));
            cursor = body.find("$0").map(|at| (file, TextSize::new(at as u32))).or(cursor);
            files.push(file);
        }
        let (file, offset) = cursor.unwrap_or((files[0], TextSize::new(0)));
        Self { db, files, file, offset }
    }

    /// The line of `location`, with its range between `<` and `>`.
    pub fn show(&self, location: Location) -> String {
        let text = self.db.text(location.file);
        let before = text[..location.range.start().into()].rsplit('\n').next().unwrap();
        let after = text[location.range.end().into()..].split('\n').next().unwrap();
        format!("{}<{}>{after}", before.trim_start(), &text[location.range])
    }

    pub fn edited(&self, file: File, edits: &[TextEdit]) -> String {
        let mut text = self.db.text(file).to_owned();
        for edit in edits.iter().rev() {
            text.replace_range(std::ops::Range::<usize>::from(edit.range), &edit.text);
        }
        text
    }
}
