//! The names that can be used at the cursor.

use super::Site;
use crate::{SymbolKind, occurrence, tree};
use sal_sema::hir::{self, VarClass};
use sal_sema::{BuiltinType, Instance, Meaning, Namespace, Res, StateVar, TyKind, Visible};
use sal_syntax::ast::{self, AstNode};

/// In a larger scope, only the comments of the nearest declarations are looked up.
const MAX_DOCUMENTED: usize = 200;

impl Site<'_> {
    /// The names in scope that are `wanted`, innermost first.
    pub(super) fn in_scope(&mut self, wanted: impl Fn(&Visible) -> bool) {
        for name in self.db.visible_at(self.file, self.replace.end()).into_iter().filter(wanted) {
            self.add_visible(&name);
        }
    }

    pub(super) fn state_variables(&mut self, wanted: impl Fn(VarClass) -> bool) {
        self.in_scope(|it| matches!(&it.meaning, Meaning::StateVar(var) if wanted(var.class)));
    }

    /// HybridSAL's `xdot`, for each real variable `x` that the module controls.
    pub(super) fn derivatives(&mut self) {
        for name in self.db.visible_at(self.file, self.replace.end()) {
            if let Meaning::StateVar(var) = name.meaning
                && var.class != VarClass::Input
                && *var.ty.kind() == TyKind::Builtin(BuiltinType::Real)
            {
                let detail = format!("derivative of {}", var.name);
                self.add_name(&format!("{}dot", var.name), SymbolKind::StateVariable, Some(detail));
            }
        }
    }

    /// The variables of the module that the enclosing `RENAME`, `LOCAL` or `OUTPUT` applies to.
    pub(super) fn variables_of_body(&mut self) {
        let Some(module) = self.enclosing::<ast::Module>() else { return };
        let start = module.range().start() - self.starts.1 + self.starts.0;
        let ranges = self.db.ranges(self.decl);
        for (id, module) in self.db.body(self.decl).modules() {
            if let hir::Module::Rename { body, .. } | hir::Module::Hide { body, .. } = module
                && ranges.of(id).start() == start
                && let Some(interface) = self.db.checked(self.decl).interface(*body)
            {
                interface.vars().iter().for_each(|it| self.add_state_var(it));
            }
        }
    }

    pub(super) fn members(&mut self, context: Option<ast::ContextRef>, namespaces: &[Namespace]) {
        let Some(name) = context.and_then(|it| it.name_ref()) else { return };
        let db = self.db;
        let file = match db.member(self.file, Namespace::Context, name.text()) {
            Some(alias) => occurrence::context_of(db, alias),
            None => db.find_context(self.file, name.text()),
        };
        for member in file.iter().flat_map(|&it| db.members(it)).filter(|it| namespaces.contains(&it.namespace)) {
            self.add_visible(&member);
        }
    }

    /// The contexts that this file can find, on disk or in an editor.
    pub(super) fn context_files(&mut self) {
        let Self { db, file, .. } = *self;
        let folders = db.context_folders(file);
        let on_disk = folders.iter().flat_map(std::fs::read_dir).flatten().flatten().map(|it| it.path());
        let mut paths: Vec<_> = on_disk.chain(db.known_files().into_iter().map(|it| db.path(it).to_owned())).collect();
        paths.retain(|path| {
            let is_model = path.extension().is_some_and(|it| it == "sal" || it == "hsal" && db.is_hybrid(file));
            is_model && path != db.path(file) && path.parent().is_some_and(|it| folders.contains(&it))
        });
        paths.sort_by_cached_key(|path| (path.parent() != db.path(file).parent(), path.clone()));
        let names = paths.iter().filter_map(|it| it.file_stem()?.to_str());
        for name in names.filter(|it| sal_syntax::is_identifier(it)).chain(["ltllib", "patterns"]) {
            self.add_name(name, SymbolKind::Context, None);
        }
    }

    fn add_state_var(&mut self, var: &StateVar) {
        let detail = format!("{} {}", tree::class_keyword(var.class), var.ty);
        let documentation = var.origins.first().and_then(|&it| self.documentation(it));
        self.add_name(&var.name, SymbolKind::StateVariable, Some(detail)).documentation = documentation;
    }

    fn add_visible(&mut self, name: &Visible) {
        let db = self.db;
        let (res, ty, documentation) = match name.meaning {
            Meaning::StateVar(ref var) => return self.add_state_var(var),
            Meaning::Local { ref ty, .. } => {
                self.add_name(&name.name, SymbolKind::Parameter, ty.as_ref().map(ToString::to_string));
                return;
            }
            Meaning::Symbol(symbol) => {
                let documentation = db.origin_of(symbol).and_then(|it| self.documentation(it));
                let ty = db
                    .type_of_symbol(symbol)
                    .map(|it| if name.namespace == Namespace::Type { it.expanded() } else { it });
                (Res::Symbol(symbol, Instance::Current), ty, documentation)
            }
            Meaning::Param(index) => (Res::Param(index), None, None),
            Meaning::Builtin(builtin) => (Res::Builtin(builtin), builtin.ty(), Some(builtin.doc().replace('`', ""))),
            Meaning::BuiltinType(ty) => (Res::BuiltinType(ty), None, Some(ty.doc().replace('`', ""))),
        };
        if let Some(kind) = occurrence::kind_of(db, self.file, res) {
            self.add_name(&name.name, kind, ty.map(|it| it.to_string())).documentation = documentation;
        }
    }

    pub(super) fn documentation(&self, origin: sal_sema::Origin) -> Option<String> {
        (self.found.len() < MAX_DOCUMENTED).then(|| tree::documentation(&tree::node_of(self.db, origin)?))?
    }
}
