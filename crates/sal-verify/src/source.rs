//! Byte ranges become lines and columns.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use sal_syntax::{TextRange, TextSize};

use crate::{FileText, Location};

/// A file's text as it was when it was read.
pub struct Source {
    pub path: PathBuf,
    pub text: Arc<str>,
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    pub fn new(path: PathBuf, text: Arc<str>) -> Source {
        Source { path, text, line_starts: OnceLock::new() }
    }

    pub fn location(&self, range: TextRange) -> Location {
        let ((line, column), (end_line, end_column)) = (self.position(range.start()), self.position(range.end()));
        Location {
            file: self.path.clone(),
            line,
            column,
            end_line,
            end_column,
            range,
            text: FileText(Some(self.text.clone())),
        }
    }

    fn position(&self, offset: TextSize) -> (u32, u32) {
        let starts = self.line_starts.get_or_init(|| line_starts(&self.text));
        let offset = self.text.floor_char_boundary(offset.into());
        let line = starts.partition_point(|&start| start <= offset);
        let before = self.text[starts[line - 1]..offset].trim_start_matches('\u{feff}');
        (line as u32, before.chars().count() as u32 + 1)
    }
}

/// The offset of each line, whichever way it ends.
pub fn line_starts(text: &str) -> Vec<usize> {
    let ends = memchr::memchr2_iter(b'\n', b'\r', text.as_bytes()).filter(|&at| !text[at..].starts_with("\r\n"));
    [0].into_iter().chain(ends.map(|at| at + 1)).collect()
}

impl Location {
    /// For a message about a file or folder as a whole.
    pub fn whole(file: impl Into<PathBuf>) -> Location {
        Location { file: file.into(), line: 1, column: 1, end_line: 1, end_column: 1, ..Location::default() }
    }
}
