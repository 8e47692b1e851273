//! Byte offsets and the protocol's positions, whose columns count UTF-16 units.

use sal_syntax::{TextRange, TextSize};
use tower_lsp::lsp_types::{Position, Range};

pub struct Lines {
    text: String,
    starts: Vec<usize>,
    /// After each character beyond ASCII: the offset in bytes, and in UTF-16 units.
    wide: Vec<(usize, usize)>,
}

impl Lines {
    pub fn new(text: String) -> Lines {
        let (mut wide, mut surplus) = (Vec::new(), 0);
        if !text.is_ascii() {
            for (at, letter) in text.char_indices().filter(|it| !it.1.is_ascii()) {
                surplus += letter.len_utf8() - letter.len_utf16();
                wide.push((at + letter.len_utf8(), at + letter.len_utf8() - surplus));
            }
        }
        Lines { starts: sal_verify::line_starts(&text), text, wide }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// What to end a new line with.
    pub fn line_end(&self) -> &'static str {
        if self.text.contains("\r\n") { "\r\n" } else { "\n" }
    }

    fn units_before(&self, offset: usize) -> usize {
        let known = self.wide[..self.wide.partition_point(|it| it.0 <= offset)].last();
        known.map_or(offset, |(bytes, units)| units + (offset - bytes))
    }

    pub fn position(&self, offset: TextSize) -> Position {
        let offset = self.text.floor_char_boundary(offset.into());
        let line = self.starts.partition_point(|&start| start <= offset) - 1;
        Position::new(line as u32, (self.units_before(offset) - self.units_before(self.starts[line])) as u32)
    }

    pub fn range(&self, range: TextRange) -> Range {
        Range::new(self.position(range.start()), self.position(range.end()))
    }

    /// A position beyond the end of its line, or of the text, means that end.
    pub fn offset(&self, position: Position) -> TextSize {
        let line = position.line as usize;
        let Some(&start) = self.starts.get(line) else { return TextSize::of(&self.text) };
        let next = self.starts.get(line + 1).copied().unwrap_or(self.text.len());
        let mut units = 0;
        let letters = self.text[start..next].trim_end_matches(['\r', '\n']).chars().take_while(|letter| {
            units += letter.len_utf16();
            units <= position.character as usize
        });
        TextSize::new((start + letters.map(char::len_utf8).sum::<usize>()) as u32)
    }

    pub fn offsets(&self, range: Range) -> TextRange {
        TextRange::empty(self.offset(range.start)).cover_offset(self.offset(range.end))
    }

    fn splits_pair(&self, position: Position) -> bool {
        let offset = self.offset(position);
        self.position(offset).character + 1 == position.character
            && self.text[offset.into()..].starts_with(|it: char| it.len_utf16() == 2)
    }

    /// The text with `range` replaced. Half a surrogate pair that it leaves becomes U+FFFD.
    pub fn edited(&self, range: Range, new: &str) -> Lines {
        let half = |position| if self.splits_pair(position) { "\u{FFFD}" } else { "" };
        let (left, right) = (half(range.start.min(range.end)), half(range.start.max(range.end)));
        let range = self.offsets(range);
        let end = usize::from(range.end()) + if right.is_empty() { 0 } else { char::MAX.len_utf8() };
        Lines::new([&self.text[..range.start().into()], left, new, right, &self.text[end..]].concat())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_utf16_units_after_any_line_end() {
        let lines = Lines::new("é\r\n𝔸x\ry\n".to_owned());
        for (offset, line, column) in [(2, 0, 1), (4, 1, 0), (8, 1, 2), (9, 1, 3), (10, 2, 0), (12, 3, 0)] {
            assert_eq!(lines.position(offset.into()), Position::new(line, column));
            assert_eq!(lines.offset(Position::new(line, column)), offset.into());
        }
    }

    #[test]
    fn positions_outside_the_text_are_clamped() {
        let lines = Lines::new("𝔸\r\nb".to_owned());
        assert_eq!(lines.offset(Position::new(0, 1)), 0.into());
        assert_eq!(lines.offset(Position::new(0, 99)), 4.into());
        assert_eq!(lines.offset(Position::new(99, 0)), 7.into());
    }
}
