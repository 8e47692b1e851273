//! The outline of a file, and the search for declarations in the workspace.

use crate::{Location, OutlineItem, SymbolKind, WorkspaceSymbol, tree};
use sal_sema::{Database, File};
use sal_syntax::ast::{self, AstNode};
use sal_syntax::{SyntaxKind as K, SyntaxNode};

/// The file's context, holding its declarations, which hold their variables, labels, elements and fields.
pub fn outline(db: &Database, file: File) -> Vec<OutlineItem> {
    let mut items = Vec::new();
    collect(&db.parse(file).syntax(), &mut items);
    items
}

fn collect(node: &SyntaxNode, items: &mut Vec<OutlineItem>) {
    let (mut names, mut inner) = (Vec::new(), Vec::new());
    for child in node.children().filter(|it| !ast::Expr::can_cast(it.kind())) {
        match ast::Name::cast(child.clone()) {
            Some(name) => names.push(name),
            None => collect(&child, &mut inner),
        }
    }
    for name in &names {
        let kind = tree::kind_of_name(name);
        if kind == SymbolKind::Parameter && node.parent().is_some_and(|it| it.kind() != K::ParamList) {
            continue;
        }
        let stands_alone = names.len() == 1 && node.kind() != K::EnumDef;
        items.push(OutlineItem {
            name: name.text().to_owned(),
            kind,
            detail: detail(node),
            range: if stands_alone { node.text_range() } else { name.range() },
            name_range: name.range(),
            children: if stands_alone { std::mem::take(&mut inner) } else { Vec::new() },
        });
    }
    items.append(&mut inner);
}

fn detail(node: &SyntaxNode) -> Option<String> {
    if let Some(assertion) = ast::AssertionDecl::cast(node.clone()) {
        return Some(format!(
            "{} {}",
            assertion.keyword()?.kind().spelling()?,
            tree::one_line(assertion.module()?.syntax())
        ));
    }
    let ty = tree::one_line(node.children().find_map(ast::Type::cast)?.syntax());
    Some(match node.parent().and_then(ast::VarSection::cast) {
        Some(section) => format!("{} {ty}", tree::class_keyword(section.class())),
        None => ty,
    })
}

/// The declarations whose names have the letters of `query` in order, in any case. The closest matches come first.
pub fn workspace_symbols(db: &Database, workspace: &[File], query: &str) -> Vec<WorkspaceSymbol> {
    const MAX_RESULTS: usize = 500;
    let query = query.to_lowercase();
    let mut found = Vec::new();
    for &file in workspace {
        let mut pending: Vec<_> = outline(db, file).into_iter().map(|it| (None, it)).collect();
        while let Some((container, item)) = pending.pop() {
            pending.extend(item.children.into_iter().rev().map(|child| (Some(item.name.clone()), child)));
            if let Some(rank) = rank(&item.name.to_lowercase(), &query) {
                let location = Location { file, range: item.name_range };
                found.push((rank, WorkspaceSymbol { name: item.name, kind: item.kind, container, location }));
            }
        }
    }
    found.sort_by_key(|(rank, _)| *rank);
    found.into_iter().take(MAX_RESULTS).map(|(_, symbol)| symbol).collect()
}

fn rank(name: &str, query: &str) -> Option<usize> {
    let mut letters = name.chars();
    let is_scattered = query.chars().all(|wanted| letters.any(|it| it == wanted));
    [name == query, name.starts_with(query), name.contains(query), is_scattered].iter().position(|&it| it)
}
