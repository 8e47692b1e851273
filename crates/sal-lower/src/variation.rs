//! A model that differs from its text in one respect, for the questions that compare the two.

use sal_ir::Term;
use sal_sema::hir::{BinaryOp, Body, Command, CommandId, ContextParam, Def, DefId, Expr, ExprId, Module, Node};
use sal_sema::{Database, DeclId, File, Span};

use crate::lowerer::{Lowerer, Result};
use crate::value::{Actual, Env, InstanceId};
use crate::wishes::{PartId, Variation};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PartKind {
    Guard,
    Assignment,
    Initialization,
    Definition,
}

/// Something in a module's text that restricts its runs.
#[derive(Clone, Debug)]
pub struct Part {
    pub id: PartId,
    pub kind: PartKind,
    pub span: Span,
    /// The base module that it stands in.
    pub base: Span,
    /// The declaration that it stands in.
    pub module: String,
    pub label: Option<String>,
}

fn conjuncts(body: &Body, guard: ExprId) -> Vec<ExprId> {
    let (mut found, mut pending) = (Vec::new(), vec![guard]);
    while let Some(id) = pending.pop() {
        match body[id] {
            Expr::Binary { op: BinaryOp::And, lhs, rhs } => pending.extend([rhs, lhs]),
            _ => found.push(id),
        }
    }
    found
}

/// The parts of all base modules in `file`, in the order of the text. Differential equations are none.
pub fn parts(db: &Database, file: File) -> Vec<Part> {
    let mut all = Vec::new();
    for &decl in db.decls(file).iter().filter(|&&decl| db.broken_dependency(decl).is_none()) {
        let (body, span) = (db.body(decl), |node: Node| Span { file, range: db.range(decl, node) });
        for (id, module) in body.modules() {
            let Module::Base(base) = module else { continue };
            let mut finder = Finder { db, decl, found: Vec::new() };
            finder.definitions(&base.definitions, PartKind::Definition, None);
            let sections = [(&base.initialization, PartKind::Initialization), (&base.transition, PartKind::Assignment)];
            for (section, kind) in sections.into_iter().filter_map(|(it, kind)| Some((it.as_ref()?, kind))) {
                finder.definitions(&section.defs, kind, None);
                section.commands.iter().for_each(|&command| finder.command(command, kind));
            }
            all.extend(finder.found.into_iter().map(|(node, kind, label)| Part {
                id: PartId(decl, node),
                kind,
                span: span(node),
                base: span(id.into()),
                module: db.name_of(decl).to_owned(),
                label: label.map(str::to_owned),
            }));
        }
    }
    all.sort_by_key(|part| part.span.range.start());
    all
}

struct Finder<'db> {
    db: &'db Database,
    decl: DeclId,
    found: Vec<(Node, PartKind, Option<&'db str>)>,
}

impl<'db> Finder<'db> {
    fn definitions(&mut self, defs: &[DefId], kind: PartKind, label: Option<&'db str>) {
        for &id in defs {
            match &self.db.body(self.decl)[id] {
                Def::Forall { defs, .. } => self.definitions(defs, kind, label),
                Def::Simple { lhs, .. } => match self.db.checked(self.decl).res(lhs.name) {
                    sal_sema::Res::Derivative(_) => {}
                    _ => self.found.push((id.into(), kind, label)),
                },
            }
        }
    }

    fn command(&mut self, id: CommandId, kind: PartKind) {
        let (body, checked) = (self.db.body(self.decl), self.db.checked(self.decl));
        let is_true = |id: ExprId| matches!(body[id], Expr::Name(path) if checked.res(path.name) == sal_sema::Res::Builtin(sal_sema::Builtin::True));
        match &body[id] {
            Command::Multi { command, .. } => self.command(*command, kind),
            Command::Guarded { label, guard, defs } => {
                let label = label.map(|label| body[label].as_str());
                let conditions = guard.iter().flat_map(|&guard| conjuncts(body, guard)).filter(|&it| !is_true(it));
                self.found.extend(conditions.map(|it| (it.into(), PartKind::Guard, label)));
                self.definitions(defs, kind, label);
            }
        }
    }
}

impl<'db> Lowerer<'db> {
    pub(crate) fn is_left_out(&self, env: &Env<'db>, node: impl Into<Node>) -> bool {
        self.wishes.variation == Variation::Without(PartId(env.decl, node.into()))
    }

    /// The guard, without the conjunct that is left out.
    pub(crate) fn guard(&mut self, env: &Env<'db>, guard: ExprId) -> Result<Term> {
        let mut conjuncts = conjuncts(env.body, guard);
        if conjuncts.extract_if(.., |&mut it| self.is_left_out(env, it)).count() == 0 {
            return self.scalar(env, guard);
        }
        conjuncts.into_iter().try_fold(Term::TRUE, |before, id| {
            let holds = if before == Term::FALSE { before } else { self.guarded(before, |it| it.scalar(env, id))? };
            Ok(self.terms.and([before, holds]))
        })
    }

    /// Replaces the actual of the parameter that is to be open. Nothing may have been lowered in `instance` yet.
    pub(crate) fn open_parameter(&mut self, file: File, instance: InstanceId) -> Result<()> {
        let Variation::OpenParameter(position) = self.wishes.variation else { return Ok(()) };
        let ContextParam::Value(binder) = self.db.context_params(file)[position] else {
            return Err(self.refuse("a type in the place of a number"));
        };
        let env = self.env(instance, self.db.header(file));
        let ty = self.binder_type(&env, &[binder])?;
        let value = self.rigid_value(env.body.binder_name(binder), &ty, &env, Node::Binder(binder))?;
        self.parameters.extend(self.terms.as_var(self.term(&value)?).map(|(var, _)| var));
        self.instances[instance].1[position] = Actual::Value(value);
        Ok(())
    }
}

/// The values of a context's parameter as a system without variables, whose one constant it is.
pub fn parameter_type(
    db: &Database,
    file: File,
    actuals: &str,
    position: usize,
) -> std::result::Result<sal_ir::System, crate::Refusal> {
    let mut lowerer = Lowerer::new(db, file, crate::Budget::default());
    lowerer.wishes.variation = Variation::OpenParameter(position);
    lowerer.root_instance(file, Some(actuals)).map_err(|refusal| *refusal)?;
    let empty = sal_ir::System::new(lowerer.terms.clone(), sal_ir::Process::Sync(Vec::new()));
    Ok(sal_ir::System { rigid: lowerer.rigid, axioms: lowerer.axioms, parameters: lowerer.parameters, ..empty })
}
