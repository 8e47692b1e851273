//! Semantic tokens.

use sal_ide::SymbolKind as Kind;
use tower_lsp::lsp_types::{
    Position, Range, SemanticToken, SemanticTokenModifier as Modifier, SemanticTokenType as Type, SemanticTokens,
    SemanticTokensLegend,
};

use crate::documents::Document;
use crate::view::View;

const TYPES: [(&[Kind], Type); 10] = [
    (&[Kind::Context], Type::NAMESPACE),
    (&[Kind::Type], Type::TYPE),
    (&[Kind::TypeParameter], Type::TYPE_PARAMETER),
    (&[Kind::Constant, Kind::StateVariable], Type::VARIABLE),
    (&[Kind::Function, Kind::Assertion], Type::FUNCTION),
    (&[Kind::EnumMember], Type::ENUM_MEMBER),
    (&[Kind::Module], Type::CLASS),
    (&[Kind::Parameter], Type::PARAMETER),
    (&[Kind::Field], Type::PROPERTY),
    (&[Kind::Label], Type::EVENT),
];

pub fn legend() -> SemanticTokensLegend {
    SemanticTokensLegend {
        token_types: TYPES.map(|(_, name)| name).into(),
        token_modifiers: vec![Modifier::DECLARATION, Modifier::READONLY, Modifier::DEFAULT_LIBRARY],
    }
}

pub fn semantic_tokens(view: &View, document: &Document) -> SemanticTokens {
    let mut previous = Position::default();
    let tokens = sal_ide::semantic_tokens(&view.db, document.file).into_iter().filter_map(|token| {
        let token_type = TYPES.iter().position(|(kinds, _)| kinds.contains(&token.kind))? as u32;
        let Range { start, end } = document.lines.range(token.range);
        let before = std::mem::replace(&mut previous, start);
        Some(SemanticToken {
            delta_line: start.line - before.line,
            delta_start: start.character - if start.line == before.line { before.character } else { 0 },
            length: end.character - start.character,
            token_type,
            token_modifiers_bitset: u32::from(token.is_declaration)
                | u32::from(token.is_read_only) << 1
                | u32::from(token.is_built_in) << 2,
        })
    });
    SemanticTokens { result_id: None, data: tokens.collect() }
}
