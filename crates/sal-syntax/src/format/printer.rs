//! Chooses the line breaks and writes the text.

use super::block::{Block, Content, Gap, lead};
use super::rules::{Break, Indent};

const LINE_WIDTH: usize = 100;
const INDENT_WIDTH: usize = 2;
/// Deeper lines are not indented further, which keeps the output proportional to the input.
const MAX_INDENT: usize = 30;

#[derive(Default)]
struct Line<'t> {
    indent: usize,
    code: String,
    comment: &'t str,
}

impl Line<'_> {
    fn width(&self) -> usize {
        self.indent * INDENT_WIDTH + self.code.len()
    }

    fn is_blank(&self) -> bool {
        self.code.is_empty() && self.comment.is_empty()
    }

    fn has_trailing_comment(&self) -> bool {
        !self.code.is_empty() && !self.comment.is_empty()
    }
}

#[derive(Default)]
struct Printer<'t> {
    done: Vec<Line<'t>>,
    line: Line<'t>,
}

pub(super) fn print(file: &Block, line_end: &str) -> String {
    let mut printer = Printer::default();
    printer.block(file, 0, false);
    let first = printer.done.iter().position(|it| !it.is_blank()).unwrap_or(0);
    let last = printer.done.iter().rposition(|it| !it.is_blank()).unwrap_or(0);
    let mut text = String::new();
    // Comments at the ends of neighbouring lines are aligned.
    for run in printer.done[first..=last].chunk_by(|a, b| a.has_trailing_comment() && b.has_trailing_comment()) {
        let column = run.iter().map(Line::width).filter(|&it| it <= LINE_WIDTH).max().unwrap_or(0);
        for line in run {
            if !line.is_blank() {
                text.extend(std::iter::repeat_n(' ', line.indent * INDENT_WIDTH));
            }
            text += &line.code;
            if line.has_trailing_comment() {
                text.extend(std::iter::repeat_n(' ', column.saturating_sub(line.width()) + 1));
            }
            text += line.comment;
            text += line_end;
        }
    }
    text
}

impl<'t> Printer<'t> {
    fn fits(&self, width: usize) -> bool {
        self.line.width() + width <= LINE_WIDTH
    }

    /// Prints `block`, which `rest` columns will follow on its last line.
    /// `opens_chain` says that it is the first operand of a broken chain, whose operators it must not line up with.
    fn block(&mut self, block: &Block<'t>, rest: usize, opens_chain: bool) {
        let parts = match &block.content {
            Content::Parts(parts) if !self.fits(block.width + rest) => parts,
            _ => return self.flat(block),
        };
        let base = self.line.indent;
        let chain = base + usize::from(opens_chain || !self.line.code.is_empty());
        let is_chain = parts.get(1).is_some_and(|(gap, _)| gap.rule.indent == Indent::Chain);
        let is_if = matches!(parts.last(), Some((Gap { rule, .. }, _)) if rule.indent == Indent::Chain);
        let mut previous_start = self.done.len();
        for (index, (gap, part)) in parts.iter().enumerate() {
            let rest = lead(&parts[index + 1..parts.len().min(index + LINE_WIDTH)], rest);
            let indent = match gap.rule.indent {
                Indent::By(levels) => base + levels,
                Indent::Chain => chain,
                Indent::Closing => base,
            };
            let fits = self.fits(usize::from(gap.rule.space) + part.width + rest);
            let breaks = match gap.rule.when {
                Break::Never => false,
                Break::IfNeeded | Break::AsWritten => !fits,
                Break::IfItHelps => !fits && indent * INDENT_WIDTH + part.width + rest <= LINE_WIDTH,
                Break::AfterLong => self.done.len() > previous_start,
                Break::Together | Break::TogetherAsWritten | Break::Always => true,
            };
            if breaks || gap.must_break() {
                self.break_at(gap, indent);
            } else if gap.rule.space {
                self.line.code.push(' ');
            }
            previous_start = self.done.len();
            self.block(part, rest, index == 0 && is_chain && !is_if);
        }
    }

    fn flat(&mut self, block: &Block) {
        match &block.content {
            Content::Text(text) => self.line.code += text,
            Content::Parts(parts) => {
                for (gap, part) in parts {
                    if gap.rule.space {
                        self.line.code.push(' ');
                    }
                    self.flat(part);
                }
            }
        }
    }

    fn break_at(&mut self, gap: &Gap<'t>, indent: usize) {
        for &(line_breaks, comment) in &gap.comments {
            if line_breaks > 0 {
                self.new_line(indent + usize::from(gap.rule.indent == Indent::Closing), line_breaks > 1);
            }
            self.line.comment = comment;
        }
        self.new_line(indent, gap.line_breaks > 1 && gap.must_break() && gap.rule.indent != Indent::Closing);
    }

    fn new_line(&mut self, indent: usize, after_blank_line: bool) {
        let next = Line { indent: indent.min(MAX_INDENT), ..Line::default() };
        self.done.push(std::mem::replace(&mut self.line, next));
        if after_blank_line {
            self.done.push(Line::default());
        }
    }
}
