//! The parameters of what is being applied.

use crate::{SignatureHelp, occurrence, tree};
use sal_sema::{Database, File, Param, Part, Res, Signature, Ty, TyKind};
use sal_syntax::{SyntaxKind as K, SyntaxNode, TextRange, TextSize};

/// The signature for the innermost list of arguments or actuals that is open at `offset`.
pub fn signature_help(db: &Database, file: File, offset: TextSize) -> Option<SignatureHelp> {
    let token = tree::token_before(&db.parse(file).syntax(), offset)?;
    let token = std::iter::successors(Some(token), |it| it.prev_token()).find(|it| !it.kind().is_trivia())?;
    let is_open = |list: &SyntaxNode| {
        let last = list.last_child_or_token().map(|it| it.kind());
        offset < list.text_range().end() || !matches!(last, Some(K::RParen | K::RBracket | K::RBrace))
    };
    let list = token.parent_ancestors().find(|it| matches!(it.kind(), K::ArgList | K::ActualList) && is_open(it))?;
    let callee = list.prev_sibling()?.last_token().filter(|it| it.kind() == K::Ident)?;
    let name = occurrence::at(db, file, callee.text_range().start())?;

    let mut help = signature(db, &name)?;
    let separators = list.children_with_tokens().filter(|it| matches!(it.kind(), K::Comma | K::Semicolon));
    let passed = separators.filter(|it| {
        it.text_range().end() <= offset && it.prev_sibling_or_token().is_some_and(|it| it.kind() != K::LBrace)
    });
    help.active_parameter = passed.count();
    let origin = name.origins(db).first().and_then(|&it| tree::node_of(db, it));
    help.documentation = help.documentation.or_else(|| tree::documentation(&origin?));
    Some(help)
}

fn signature(db: &Database, name: &occurrence::Occurrence) -> Option<SignatureHelp> {
    let build = |open, params: Vec<String>, close: &str| Some(build(name.text, open, &params, close));
    let of_type = |ty: &Ty, params: &[Param]| {
        let TyKind::Function { domain, codomain, .. } = ty.kind() else { return None };
        let params = match domain.kind() {
            _ if !params.is_empty() => describe(params),
            TyKind::Tuple(elements) => elements.iter().map(Ty::to_string).collect(),
            _ => vec![domain.to_string()],
        };
        build("(", params, &format!("): {codomain}"))
    };
    match name.res {
        Res::Builtin(builtin) => {
            let (params, _) = builtin.doc().split_once('(')?.1.split_once(')')?;
            let help = build("(", params.split(", ").map(str::to_owned).collect(), ")")?;
            Some(SignatureHelp { documentation: Some(builtin.doc().replace('`', "")), ..help })
        }
        Res::Context(file) => match db.checked(db.header(file)).signature() {
            Signature::Header { params } => build("{", describe(params), "}"),
            _ => None,
        },
        Res::Symbol(symbol, _) => match (db.checked(symbol.decl).signature(), symbol.part) {
            (Signature::Module { params, .. }, _) => build("[", describe(params), "]"),
            (Signature::Const { params, ty, .. }, _) => of_type(ty, params),
            (signature @ Signature::Type { constructors, .. }, Part::Constructor(index)) => {
                of_type(&signature.type_of(symbol.part)?, constructors.get(index as usize)?)
            }
            (signature, part) => of_type(&signature.type_of(part)?, &[]),
        },
        Res::Local(binder) => {
            let decl = name.place?.decl;
            of_type(db.checked(decl).ty(db.body(decl)[binder].ty)?, &[])
        }
        _ => of_type(&name.state_var(db)?.ty, &[]),
    }
}

fn describe(params: &[Param]) -> Vec<String> {
    let ty = |param: &Param| param.ty.as_ref().map_or_else(|| "TYPE".to_owned(), Ty::to_string);
    params.iter().map(|it| format!("{}: {}", it.name, ty(it))).collect()
}

fn build(name: &str, open: &str, params: &[String], close: &str) -> SignatureHelp {
    let mut label = format!("{name}{open}");
    let mut parameters = Vec::new();
    for param in params {
        if !parameters.is_empty() {
            label += ", ";
        }
        parameters.push(TextRange::at(TextSize::of(&label), TextSize::of(param)));
        label += param;
    }
    SignatureHelp { label: label + close, parameters, active_parameter: 0, documentation: None }
}
