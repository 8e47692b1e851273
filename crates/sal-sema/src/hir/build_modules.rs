//! From the tree of a declaration to its [`Body`]: modules, definitions and commands.

use super::build::Builder;
use super::*;
use sal_syntax::ast::{self, AstNode};

impl Builder {
    pub fn module(&mut self, module: Option<ast::Module>) -> ModuleId {
        let Some(module) = module else { return self.missing(Module::Missing) };
        let value = match &module {
            ast::Module::Paren(it) => return self.module(it.inner()),
            ast::Module::Base(it) => Module::Base(Box::new(self.base_module(it))),
            ast::Module::Name(it) => Module::Name {
                path: self.path(it.path()),
                args: self.exprs(it.arg_list().iter().flat_map(|it| it.args())),
            },
            ast::Module::Composed(it) => Module::Composed {
                composition: it.composition(),
                lhs: self.module(it.lhs()),
                rhs: self.module(it.rhs()),
            },
            ast::Module::Multi(it) => Module::Multi {
                composition: it.composition(),
                binder: self.sole_binder(it.bindings().and_then(|it| it.bindings().next())),
                body: self.module(it.body()),
            },
            ast::Module::Hide(it) => Module::Hide {
                class: it.class(),
                names: it.name_refs().map(|it| self.name_ref(Some(it))).collect(),
                body: self.module(it.body()),
            },
            ast::Module::Rename(it) => {
                let rename =
                    |it: ast::Rename| Rename { source: self.name_ref(it.source()), target: self.lhs(it.target()) };
                Module::Rename { renames: it.renames().map(rename).collect(), body: self.module(it.body()) }
            }
            ast::Module::With(it) => Module::With {
                vars: it.sections().flat_map(|it| self.vars(&it)).collect(),
                body: self.module(it.body()),
            },
            ast::Module::Observe(it) => {
                Module::Observe { observed: self.module(it.observed()), observer: self.module(it.observer()) }
            }
        };
        self.push(value, module.range())
    }

    fn vars(&mut self, section: &ast::VarSection) -> Vec<VarDecl> {
        let class = section.class();
        self.bindings(section.bindings()).into_iter().map(|binder| VarDecl { class, binder }).collect()
    }

    fn base_module(&mut self, module: &ast::BaseModule) -> BaseModule {
        let mut base = BaseModule::default();
        // The variables come first so that their ids, which other declarations see, survive edits to the rest.
        for section in module.sections() {
            if let ast::Section::Vars(it) = section {
                base.vars.extend(self.vars(&it));
            }
        }
        for section in module.sections() {
            match section {
                ast::Section::Vars(_) => {}
                ast::Section::Definition(it) => base.definitions.extend(self.defs(it.defs())),
                ast::Section::Init(it) => self.section(it.items(), base.initialization.get_or_insert_default()),
                ast::Section::Transition(it) => self.section(it.items(), base.transition.get_or_insert_default()),
                ast::Section::Invariant(it) => base.invariants.push(self.expr(it.formula())),
                ast::Section::InitFormula(it) => base.init_formulas.push(self.expr(it.formula())),
            }
        }
        base
    }

    fn section(&mut self, items: impl Iterator<Item = ast::SectionItem>, section: &mut Section) {
        for item in items {
            match item {
                ast::SectionItem::Def(it) => section.defs.push(self.def(&it)),
                ast::SectionItem::Choice(it) => section.commands.extend(it.commands().map(|it| self.command(Some(it)))),
            }
        }
    }

    fn defs(&mut self, defs: impl Iterator<Item = ast::Def>) -> Vec<DefId> {
        defs.map(|it| self.def(&it)).collect()
    }

    fn def(&mut self, def: &ast::Def) -> DefId {
        let value = match def {
            ast::Def::Simple(it) => {
                Def::Simple { lhs: self.lhs(it.lhs()), is_in: it.is_in(), rhs: self.expr(it.rhs()) }
            }
            ast::Def::Forall(it) => Def::Forall { binders: self.binders(it.bindings()), defs: self.defs(it.defs()) },
        };
        self.push(value, def.range())
    }

    fn lhs(&mut self, lhs: Option<ast::Lhs>) -> Lhs {
        Lhs {
            name: self.name_ref(lhs.as_ref().and_then(|it| it.name_ref())),
            is_primed: lhs.as_ref().is_some_and(|it| it.is_primed()),
            steps: lhs.iter().flat_map(|it| it.steps()).map(|it| self.step(Some(it))).collect(),
        }
    }

    fn command(&mut self, command: Option<ast::Command>) -> CommandId {
        let Some(command) = command else {
            let guard = Some(self.expr(None));
            return self.missing(Command::Guarded { label: None, guard, defs: Vec::new() });
        };
        let value = match &command {
            ast::Command::Guarded(it) => Command::Guarded {
                label: it.label().map(|it| self.name(Some(it))),
                guard: (!it.is_else()).then(|| self.expr(it.guard())),
                defs: self.defs(it.defs()),
            },
            ast::Command::Multi(it) => {
                Command::Multi { binders: self.binders(it.bindings()), command: self.command(it.command()) }
            }
        };
        self.push(value, command.range())
    }
}
