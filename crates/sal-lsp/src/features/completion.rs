//! Completion and signature help.

use sal_ide::{CompletionKind, SymbolKind as Kind};
use sal_settings::EngineName;
use sal_syntax::{TextRange, TextSize};
use tower_lsp::lsp_types::{
    CompletionItem, CompletionItemKind as ItemKind, Documentation, InsertTextFormat, ParameterInformation,
    ParameterLabel, SignatureHelp, SignatureInformation, TextEdit,
};

use crate::documents::Document;
use crate::view::View;

fn item_kind(kind: CompletionKind) -> ItemKind {
    match kind {
        CompletionKind::Keyword | CompletionKind::Directive => ItemKind::KEYWORD,
        CompletionKind::Snippet => ItemKind::SNIPPET,
        CompletionKind::Symbol(Kind::Context) => ItemKind::MODULE,
        CompletionKind::Symbol(Kind::Type) => ItemKind::STRUCT,
        CompletionKind::Symbol(Kind::TypeParameter) => ItemKind::TYPE_PARAMETER,
        CompletionKind::Symbol(Kind::Constant) => ItemKind::CONSTANT,
        CompletionKind::Symbol(Kind::Function) => ItemKind::FUNCTION,
        CompletionKind::Symbol(Kind::EnumMember) => ItemKind::ENUM_MEMBER,
        CompletionKind::Symbol(Kind::Module) => ItemKind::CLASS,
        CompletionKind::Symbol(Kind::Assertion) => ItemKind::REFERENCE,
        CompletionKind::Symbol(Kind::StateVariable | Kind::Parameter) => ItemKind::VARIABLE,
        CompletionKind::Symbol(Kind::Field) => ItemKind::FIELD,
        CompletionKind::Symbol(Kind::Label) => ItemKind::EVENT,
    }
}

pub fn completions(view: &View, document: &Document, offset: TextSize, snippets: bool) -> Vec<CompletionItem> {
    let proposals =
        sal_ide::completions(&view.db, document.file, offset, &sal_verify::settings::Engine::names()).into_iter();
    let proposals = proposals.filter(|it| snippets || it.kind != CompletionKind::Snippet);
    let items = proposals.enumerate().map(|(rank, it)| CompletionItem {
        label: it.label,
        kind: Some(item_kind(it.kind)),
        detail: it.detail,
        documentation: it.documentation.map(Documentation::String),
        sort_text: Some(format!("{rank:05}")),
        insert_text_format: (it.kind == CompletionKind::Snippet).then_some(InsertTextFormat::SNIPPET),
        text_edit: Some(TextEdit::new(document.lines.range(it.replace), it.insert).into()),
        ..CompletionItem::default()
    });
    items.collect()
}

pub fn signature_help(view: &View, document: &Document, offset: TextSize, offsets: bool) -> Option<SignatureHelp> {
    let help = sal_ide::signature_help(&view.db, document.file, offset)?;
    let units = |offset: TextSize| help.label[TextRange::up_to(offset)].encode_utf16().count() as u32;
    let parameters = help.parameters.iter().map(|range| ParameterInformation {
        label: match offsets {
            true => ParameterLabel::LabelOffsets([units(range.start()), units(range.end())]),
            false => ParameterLabel::Simple(help.label[*range].to_owned()),
        },
        documentation: None,
    });
    let signature = SignatureInformation {
        parameters: Some(parameters.collect()),
        label: help.label,
        documentation: help.documentation.map(Documentation::String),
        active_parameter: None,
    };
    let active_parameter = Some(help.active_parameter as u32);
    Some(SignatureHelp { signatures: vec![signature], active_signature: Some(0), active_parameter })
}
