//! Hovers as Markdown, in which the user's text stays text.

use sal_sema::DeclKind;
use sal_syntax::{TextRange, TextSize};
use sal_verify::Request;
use tower_lsp::lsp_types::{self as lsp, HoverContents, MarkupContent, MarkupKind, Range};

use crate::documents::Document;
use crate::view::View;

#[derive(Default)]
pub struct Markdown {
    blocks: Vec<String>,
    /// The same for a client that shows no Markdown.
    plain: Vec<String>,
}

fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for letter in text.chars() {
        escaped.extend("\\`*_[]<>#|~&$".contains(letter).then_some('\\'));
        escaped.push(letter);
    }
    let line = |line: &str| if line.starts_with(['=', '-', '+']) { format!("\\{line}") } else { line.to_owned() };
    escaped.lines().map(str::trim).map(line).collect::<Vec<_>>().join("\n")
}

impl Markdown {
    pub fn code(&mut self, source: &str) {
        let longest = source.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
        let fence = "`".repeat((longest + 1).max(3));
        self.blocks.push(format!("{fence}sal\n{source}\n{fence}"));
        self.plain.push(source.to_owned());
    }

    pub fn text(&mut self, text: &str) {
        self.blocks.push(escape(text));
        self.plain.push(text.to_owned());
    }

    pub fn list(&mut self, items: &[String]) {
        self.blocks.push(items.iter().map(|item| format!("- {}", escape(item))).collect::<Vec<_>>().join("\n"));
        self.plain.push(items.iter().map(|item| format!("- {item}")).collect::<Vec<_>>().join("\n"));
    }

    pub fn rule(&mut self) {
        self.blocks.push("---".to_owned());
    }
}

pub struct Hover {
    pub markdown: Markdown,
    range: Range,
    /// The name in the declaration of the assertion that is hovered over, if it is in this document.
    pub assertion: Option<TextRange>,
}

impl Hover {
    pub fn render(self, is_plain: bool) -> lsp::Hover {
        let (kind, blocks) = match is_plain {
            true => (MarkupKind::PlainText, self.markdown.plain),
            false => (MarkupKind::Markdown, self.markdown.blocks),
        };
        let content = MarkupContent { kind, value: blocks.join("\n\n") };
        lsp::Hover { contents: HoverContents::Markup(content), range: Some(self.range) }
    }
}

pub fn hover(view: &View, document: &Document, offset: TextSize) -> Option<Hover> {
    let (db, file) = (&view.db, document.file);
    let hover = sal_ide::hover(db, file, offset);
    if hover.as_ref().is_none_or(|it| db.text(file)[it.range].ends_with("dot"))
        && let Some(flow) = flow(view, document, offset)
    {
        return Some(flow);
    }
    let hover = hover?;
    let mut markdown = Markdown::default();
    markdown.code(&hover.code);
    hover.notes.iter().for_each(|note| markdown.text(note));
    let mut declarations = sal_ide::definition(db, file, offset).into_iter().filter(|it| it.file == file);
    let assertion = declarations.next().map(|it| it.range).filter(|name| {
        let decl = db.decl_at(file, name.start());
        db.kind_of(decl) == DeclKind::Assertion && db.name_range(decl) == *name
    });
    Some(Hover { markdown, range: document.lines.range(hover.range), assertion })
}

fn flow(view: &View, document: &Document, offset: TextSize) -> Option<Hover> {
    let (db, file) = (&view.db, document.file);
    let root = db.parse(file).syntax();
    let token = root.token_at_offset(offset.min(root.text_range().end())).right_biased();
    let token = token.filter(|token| db.is_hybrid(file) && !token.kind().is_trivia())?;
    let flow = sal_verify::flow_at(db, file, offset, &Request::default())?;
    // It has no markup but fences, code spans and bold headings.
    let lines = flow.markdown.lines().filter(|line| !line.starts_with("```"));
    let plain = lines.map(|line| line.replace("**", "").replace('`', "")).collect::<Vec<_>>().join("\n");
    let markdown = Markdown { blocks: vec![flow.markdown], plain: vec![plain] };
    Some(Hover { markdown, range: document.lines.range(token.text_range()), assertion: None })
}
