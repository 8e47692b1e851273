//! The names that are in scope at the cursor, innermost first.

use super::Site;
use crate::{SymbolKind, occurrence, tree};
use sal_sema::hir::{self, ContextParam, Decl, ModuleId, TypeDef, VarClass};
use sal_sema::{Builtin, BuiltinType, DeclId, DeclKind, Namespace, Part, Res, Signature, Symbol};
use sal_syntax::ast::{self, AstNode};
use sal_syntax::{SyntaxKind as K, SyntaxNode};

/// In a larger context, only the comments of the nearest declarations are looked up.
const MAX_DOCUMENTED: usize = 200;

impl Site<'_> {
    pub(super) fn bound_variables(&mut self) {
        for inner in self.word.parent_ancestors() {
            let Some(binder) = inner.parent() else { break };
            // The variables of a list are not in scope in the list itself.
            let in_body = !matches!(inner.kind(), K::BindingList | K::Binding | K::LetBinding);
            if !in_body || matches!(binder.kind(), K::VarSection | K::RecordType) {
                continue;
            }
            for child in binder.children().take_while(|it| *it != inner) {
                match child.kind() {
                    K::BindingList => child.children().for_each(|it| self.binding(&it)),
                    K::Binding | K::LetBinding => self.binding(&child),
                    _ => {}
                }
            }
        }
    }

    fn binding(&mut self, binding: &SyntaxNode) {
        let ty = binding.children().find_map(ast::Type::cast).map(|it| tree::one_line(it.syntax()));
        for name in binding.children().filter_map(ast::Name::cast) {
            self.add_name(name.text(), SymbolKind::Parameter, ty.clone());
        }
    }

    /// The variables of the enclosing module or `WITH`, or of the module that the enclosing assertion is about.
    pub(super) fn state_variables(&mut self, wanted: impl Fn(VarClass) -> bool, suffix: &str) {
        let modules = self.word.parent_ancestors().filter(|it| matches!(it.kind(), K::BaseModule | K::WithModule));
        let sections = modules.flat_map(|it| it.children()).filter_map(ast::VarSection::cast);
        for section in sections.filter(|it| wanted(it.class())) {
            for binding in section.bindings() {
                let ty = binding.ty().map(|it| tree::one_line(it.syntax())).unwrap_or_default();
                for name in binding.names() {
                    let detail = format!("{} {ty}", tree::class_keyword(section.class()));
                    let completion = self.add_name(name.text(), SymbolKind::StateVariable, Some(detail));
                    completion.insert += suffix;
                    completion.documentation = tree::documentation(name.syntax());
                }
            }
        }
        let property = self.enclosing::<ast::AssertionDecl>().and_then(|it| it.property());
        if let Decl::Assertion { module, .. } = self.db.body(self.decl).decl
            && property.is_some_and(|it| it.range().contains_range(self.word.text_range()))
        {
            self.interface(module);
        }
    }

    /// The variables of the module that the enclosing `RENAME`, `LOCAL` or `OUTPUT` applies to.
    pub(super) fn variables_of_body(&mut self) {
        let Some(start) = self.enclosing::<ast::Module>().map(|it| it.range().start() - self.starts.1 + self.starts.0)
        else {
            return;
        };
        let ranges = self.db.ranges(self.decl);
        for (id, module) in self.db.body(self.decl).modules() {
            if let hir::Module::Rename { body, .. } | hir::Module::Hide { body, .. } = module
                && ranges.of(id).start() == start
            {
                self.interface(*body);
            }
        }
    }

    fn interface(&mut self, module: ModuleId) {
        for var in self.db.checked(self.decl).interface(module).iter().flat_map(|it| it.vars()) {
            let detail = format!("{} {}", tree::class_keyword(var.class), var.ty);
            self.add_name(&var.name, SymbolKind::StateVariable, Some(detail));
        }
    }

    pub(super) fn globals(&mut self, namespaces: &[Namespace]) {
        let db = self.db;
        let decls = db.decls(self.file);
        let position = decls.iter().position(|it| *it == self.decl);
        // A function may call itself.
        let is_function = matches!(&db.body(self.decl).decl, Decl::Const { params, .. } if !params.is_empty());
        let earlier = &decls[..position.map_or(0, |it| it + usize::from(is_function))];
        for &decl in earlier.iter().rev() {
            self.symbols(decl, namespaces, &[]);
        }
        let header = db.body(db.header(self.file));
        for (param, index) in db.context_params(self.file).iter().zip(0..) {
            let (name, namespace) = match *param {
                ContextParam::Type(name) => (name, Namespace::Type),
                ContextParam::Value(binder) => (header[binder].name, Namespace::Const),
            };
            if let Some(kind) =
                occurrence::kind_of(db, self.file, Res::Param(index)).filter(|_| namespaces.contains(&namespace))
            {
                self.add_name(&header[name], kind, Some("parameter of the context".to_owned()));
            }
        }
        for &import in earlier.iter().rev().filter(|it| db.kind_of(**it) == DeclKind::Import) {
            let body = db.body(import);
            if let (Decl::Import { renames, .. }, Signature::Context { file, .. }) =
                (&body.decl, db.checked(import).signature())
            {
                let renames: Vec<_> = renames.iter().map(|it| (body[it.0].as_str(), body[it.1].as_str())).collect();
                db.decls(*file).iter().for_each(|&decl| self.symbols(decl, namespaces, &renames));
            }
        }
    }

    /// What `decl` declares in `namespaces`, under the names that `renames` gives.
    pub(super) fn symbols(&mut self, decl: DeclId, namespaces: &[Namespace], renames: &[(&str, &str)]) {
        let db = self.db;
        let own = match db.kind_of(decl) {
            DeclKind::Type => Namespace::Type,
            DeclKind::Const => Namespace::Const,
            DeclKind::Module => Namespace::Module,
            DeclKind::Alias => Namespace::Context,
            DeclKind::Header | DeclKind::Import | DeclKind::Assertion => return,
        };
        let mut parts = Vec::from_iter(namespaces.contains(&own).then_some(Part::Whole));
        match &db.body(decl).decl {
            _ if !namespaces.contains(&Namespace::Const) => {}
            Decl::Type(TypeDef::Enum(names)) => parts.extend((0..names.len() as u32).map(Part::Element)),
            Decl::Type(TypeDef::Datatype(constructors)) => {
                for (it, constructor) in constructors.iter().zip(0..) {
                    parts.extend([Part::Constructor(constructor), Part::Recognizer(constructor)]);
                    parts.extend((0..it.accessors.len() as u32).map(|field| Part::Accessor { constructor, field }));
                }
            }
            _ => {}
        }
        parts.into_iter().for_each(|part| self.symbol(Symbol { decl, part }, renames));
    }

    pub(super) fn symbol(&mut self, symbol: Symbol, renames: &[(&str, &str)]) {
        let db = self.db;
        let Some(origin) = db.origin_of(symbol) else { return };
        let suffix = if matches!(symbol.part, Part::Recognizer(_)) { "?" } else { "" };
        let name = format!("{}{suffix}", db.body(origin.decl)[origin.name]);
        let name = renames.iter().find(|it| it.0 == name).map_or(name.as_str(), |it| it.1);
        let kind = occurrence::kind_of_symbol(db, symbol);
        let ty =
            (kind != SymbolKind::Module).then(|| db.checked(symbol.decl).signature().type_of(symbol.part)).flatten();
        let detail = ty.map(|ty| if kind == SymbolKind::Type { ty.expanded() } else { ty }.to_string());
        let documented = (self.found.len() < MAX_DOCUMENTED).then(|| tree::node_of(db, origin)).flatten();
        self.add_name(name, kind, detail).documentation = documented.and_then(|it| tree::documentation(&it));
    }

    pub(super) fn prelude(&mut self, namespaces: &[Namespace]) {
        let in_module = self.enclosing::<ast::Module>().is_some();
        let is_hybrid = self.db.is_hybrid(self.file);
        for &(name, builtin) in Builtin::ALL.iter().filter(|_| namespaces.contains(&Namespace::Const)) {
            let is_usable =
                if builtin.is_ltl() || builtin.is_ctl() { !in_module } else { is_hybrid || !builtin.is_hybrid() };
            if let Some(kind) = occurrence::kind_of(self.db, self.file, Res::Builtin(builtin)).filter(|_| is_usable) {
                self.add_name(name, kind, None).documentation = Some(builtin.doc().replace('`', ""));
            }
        }
        for &(name, ty) in BuiltinType::ALL.iter().filter(|_| namespaces.contains(&Namespace::Type)) {
            self.add_name(name, SymbolKind::Type, None).documentation = Some(ty.doc().replace('`', ""));
        }
    }

    /// Aliases, and the contexts of the known files that can be found from this one.
    pub(super) fn contexts(&mut self) {
        let Self { db, file, decl: current, .. } = *self;
        for &decl in db.decls(file).iter().take_while(|it| **it != current) {
            self.symbols(decl, &[Namespace::Context], &[]);
        }
        let directory = db.path(self.file).parent();
        let mut files = db.known_files();
        files.retain(|it| db.path(*it).parent() == directory);
        files.extend(db.files_used_by(self.file));
        let names = files.iter().filter(|it| **it != file).filter_map(|&it| db.path(it).file_stem()?.to_str());
        for name in names.filter(|it| sal_syntax::is_identifier(it)).chain(["ltllib"]) {
            self.add_name(name, SymbolKind::Context, None);
        }
    }
}
