//! What a name is: its declaration or type, its value or interface, and its comment.

use crate::occurrence::{self, Occurrence};
use crate::{Hover, tree};
use sal_sema::hir::VarClass;
use sal_sema::{Database, File, Interface, Origin, Part, Res, Signature, StateVar, Symbol, Ty};
use sal_syntax::ast::{self, AstNode};
use sal_syntax::{SyntaxKind as K, SyntaxNode, TextRange, TextSize};

const MAX_SOURCE_LINES: usize = 12;
const MAX_LISTED: usize = 40;

/// What to show for the name, or the `||` or `[]` of a composition, at `offset`.
pub fn hover(db: &Database, file: File, offset: TextSize) -> Option<Hover> {
    let Some(name) = occurrence::at(db, file, offset) else { return composition(db, file, offset) };
    let (code, mut notes) = describe(db, &name)?;
    let mut origins = name.origins(db);
    origins.extend(name.state_var(db).iter().flat_map(|it| it.renamed_from.iter()));
    notes.extend(origins.iter().find_map(|&it| tree::documentation(&tree::node_of(db, it)?)));
    Some(Hover { range: name.range, code, notes })
}

fn describe(db: &Database, name: &Occurrence) -> Option<(String, Vec<String>)> {
    let code = match name.res {
        Res::Builtin(builtin) => return Some((name.text.to_owned(), vec![builtin.doc().replace('`', "")])),
        Res::BuiltinType(ty) => return Some((format!("{}: TYPE", name.text), vec![ty.doc().replace('`', "")])),
        Res::Derivative(_) => {
            return Some((format!("{}: REAL", name.text), vec![format!("The time derivative of {}.", name.stem().0)]));
        }
        Res::StateVar(_) | Res::WithVar(_) => return Some(state_var(db, name.state_var(db)?)),
        Res::Symbol(symbol, _) => symbol_code(db, symbol, name.text)?,
        _ => {
            let owner = tree::node_of(db, *name.origins(db).first()?)?.parent()?;
            match owner.kind() {
                K::Context => format!("{}: CONTEXT", head(&owner)),
                K::TypeParam => format!("{}: TYPE", name.text),
                K::RecordField => tree::one_line(&owner),
                K::LetBinding => source(db, name.file, &owner),
                _ => format!("{}: {}", name.text, tree::one_line(owner.children().find_map(ast::Type::cast)?.syntax())),
            }
        }
    };
    Some((code, Vec::new()))
}

fn state_var(db: &Database, var: &StateVar) -> (String, Vec<String>) {
    let mut code = format!("{} {}: {}", tree::class_keyword(var.class), var.name, var.ty);
    let expanded = var.ty.expanded().to_string();
    if expanded != var.ty.to_string() {
        code += &format!(" % {expanded}");
    }
    let list = |origins: &[Origin], describe: &dyn Fn(&Origin) -> String| {
        let mut items: Vec<_> = origins.iter().take(MAX_LISTED).map(describe).collect();
        items.dedup();
        items.join(", ")
    };
    let mut notes = Vec::new();
    if var.origins.len() > 1 {
        notes.push(format!("Declared in {}.", list(&var.origins, &|it| db.name_of(it.decl).to_owned())));
    }
    if !var.renamed_from.is_empty() {
        let source = |it: &Origin| format!("{} of {}", db.body(it.decl)[it.name], db.name_of(it.decl));
        notes.push(format!("Renamed from {}.", list(&var.renamed_from, &source)));
    }
    (code, notes)
}

fn symbol_code(db: &Database, symbol: Symbol, name: &str) -> Option<String> {
    let signature = db.checked(symbol.decl).signature();
    if symbol.part != Part::Whole {
        return signature.type_of(symbol.part).map(|ty: Ty| format!("{name}: {ty}"));
    }
    let decl = tree::node_of(db, db.origin_of(symbol)?)?.parent()?;
    if let Signature::Module { interface, .. } = signature {
        return Some(format!("{}: MODULE\n{}", head(&decl), variables(interface)).trim_end().to_owned());
    }
    let mut code = source(db, db.file_of(symbol.decl), &decl);
    if let Signature::Const { value, .. } = signature
        && value.as_number().is_some()
        && !code.ends_with(&format!(" {value}"))
    {
        code += &format!(" % = {value}");
    }
    Some(code)
}

/// The name of a declaration and its parameters.
fn head(decl: &SyntaxNode) -> String {
    let parts = decl.children().filter(|it| matches!(it.kind(), K::Name | K::BindingList | K::ParamList));
    parts.map(|it| tree::one_line(&it)).collect()
}

/// The first lines of `node` as written, moved to the left margin.
fn source(db: &Database, file: File, node: &SyntaxNode) -> String {
    let before = &db.text(file)[TextRange::up_to(node.text_range().start())];
    let margin = &before[before.trim_end_matches([' ', '\t']).len()..];
    let mut lines = db.text(file)[node.text_range()].trim_end_matches(';').lines();
    let shortened = |line: &str| format!("{:.200}", line.strip_prefix(margin).unwrap_or(line).trim_end());
    let mut shown: Vec<String> = lines.by_ref().take(MAX_SOURCE_LINES).map(shortened).collect();
    shown.extend(lines.next().map(|_| "  % …".to_owned()));
    shown.join("\n")
}

fn variables(interface: &Interface) -> String {
    let classes = [VarClass::Input, VarClass::Output, VarClass::Global, VarClass::Local];
    let vars = classes.iter().flat_map(|class| interface.vars().iter().filter(move |it| it.class == *class));
    let line = |var: &StateVar| format!("  {} {}: {}", tree::class_keyword(var.class), var.name, var.ty);
    let mut lines: Vec<String> = vars.take(MAX_LISTED).map(line).collect();
    if interface.vars().len() > MAX_LISTED {
        lines.push(format!("  % and {} more", interface.vars().len() - MAX_LISTED));
    }
    lines.join("\n")
}

fn composition(db: &Database, file: File, offset: TextSize) -> Option<Hover> {
    let token =
        tree::token_at(&db.parse(file).syntax(), offset).filter(|it| matches!(it.kind(), K::Sync | K::Async))?;
    let decl = db.decl_at(file, offset);
    let (ranges, checked) = (db.ranges(decl), db.checked(decl));
    // Of a chain `a || b || c`, only the whole has an interface.
    let modules = token.parent_ancestors().take_while(|it| matches!(it.kind(), K::ComposedModule | K::MultiModule));
    let interfaces = db.body(decl).modules().filter_map(|(id, _)| Some((ranges.of(id), checked.interface(id)?)));
    let interfaces: rustc_hash::FxHashMap<_, _> = interfaces.collect();
    let interface = modules.into_iter().find_map(|it| interfaces.get(&it.text_range()))?;
    let meaning = match token.kind() {
        K::Sync => "Synchronous composition: in each step, all parts move.",
        _ => "Asynchronous composition: in each step, one part moves.",
    };
    Some(Hover {
        range: token.text_range(),
        code: format!("MODULE\n{}", variables(interface)),
        notes: vec![meaning.to_owned()],
    })
}
