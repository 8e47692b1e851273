//! Names coloured by what they mean.

use crate::{SemanticToken, SymbolKind, occurrence, tree};
use rustc_hash::FxHashMap;
use sal_sema::{Database, File, Res};
use sal_syntax::ast::{self, AstNode, VarClass};

/// The names of a file whose meaning is known, in the order of the text.
pub fn semantic_tokens(db: &Database, file: File) -> Vec<SemanticToken> {
    let names = db.parse(file).syntax().descendants().filter_map(ast::Name::cast);
    let declared: FxHashMap<_, _> = names.map(|it| (it.range(), it)).collect();
    let tokens = occurrence::in_file(db, file, |_| true).into_iter().filter_map(|it| {
        let name = declared.get(&it.range);
        let kind = occurrence::kind_of(db, file, it.res).or_else(|| name.map(tree::kind_of_name))?;
        Some(SemanticToken {
            range: it.range,
            kind,
            is_declaration: name.is_some(),
            is_read_only: kind == SymbolKind::Constant
                || it.state_var(db).is_some_and(|it| it.class == VarClass::Input),
            is_built_in: matches!(it.res, Res::Builtin(_) | Res::BuiltinType(_)),
        })
    });
    tokens.collect()
}
