//! Base modules: their sections, commands and definitions.

use super::modules::keyword;
use super::{Checker, Place};
use crate::diagnostic::Fix;
use crate::hir::{
    BaseModule, Command, CommandId, Def, DefId, Expr, ExprId, Lhs, ModuleId, NameId, Path, Section, Step, VarClass,
};
use crate::{Code, Interface, Res, StateVarId, Ty, TyKind};
use dashu_ratio::RBig;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;
use std::ops::Range;

pub(super) struct Base {
    id: ModuleId,
    /// The ids of the module's own variables.
    vars: Range<u32>,
    /// The left sides that have a definition in the step being checked, and the order in which they got it.
    defined: FxHashMap<Target, Definition>,
    order: Vec<Target>,
    in_command: bool,
}

#[derive(Clone, Copy)]
struct Definition {
    name: NameId,
    /// It is an `IN` of DEFINITION.
    is_standing_choice: bool,
}

impl Base {
    pub fn owns(&self, var: StateVarId) -> bool {
        self.vars.contains(&var.0)
    }
}

/// A variable or a part of one, in a form that is equal for the same text.
type Target = (Res, Vec<Selector>);

#[derive(Clone, PartialEq, Eq, Hash)]
enum Selector {
    Field(SmolStr),
    Component(u32),
    Number(RBig),
    Name(Res),
}

impl Checker<'_> {
    pub(super) fn base_module(&mut self, id: ModuleId, module: &BaseModule) -> Interface {
        self.scoped(|this| {
            let mut interface = Interface {
                is_incomplete: this.body.has_syntax_error,
                has_behaviour: module.initialization.is_some()
                    || module.transition.is_some()
                    || !module.init_formulas.is_empty(),
                ..Interface::default()
            };
            let ids = this.declare_vars(&module.vars, Res::StateVar);
            let vars = ids.first().zip(ids.last()).map_or(0..0, |(first, last)| first.0..last.0 + 1);
            let outer = this.base.replace(Base {
                id,
                vars,
                defined: FxHashMap::default(),
                order: Vec::new(),
                in_command: false,
            });
            this.bind_declared_derivatives(&module.vars);
            for var in &module.vars {
                if let Res::StateVar(var) = this.out.res(this.body[var.binder].name) {
                    interface.insert(this.out.state_var(var).clone());
                }
            }
            this.at(Place::Definition, |this| this.defs(&module.definitions));
            for (place, section) in
                [(Place::Initialization, &module.initialization), (Place::Transition, &module.transition)]
            {
                section.iter().for_each(|section| this.at(place, |this| this.section(section)));
            }
            this.hybrid_sections(module);
            interface.causes = this.causes(module);
            this.base = outer;
            interface
        })
    }

    fn base(&mut self) -> &mut Base {
        self.base.as_mut().expect("definitions occur only in base modules")
    }

    /// Runs `inner`, and then forgets which left sides it defined.
    fn alternative(&mut self, inner: impl FnOnce(&mut Self)) {
        let depth = self.base().order.len();
        inner(self);
        let Base { defined, order, .. } = self.base();
        order.drain(depth..).for_each(|target| _ = defined.remove(&target));
    }

    fn section(&mut self, section: &Section) {
        self.alternative(|this| {
            this.defs(&section.defs);
            this.base().in_command = true;
            section.commands.iter().for_each(|command| this.alternative(|this| this.command(*command)));
            this.base().in_command = false;
        });
        let body = self.body;
        let mut elses = section.commands.iter().filter(|it| matches!(body[**it], Command::Guarded { guard: None, .. }));
        if let (Some(first), Some(second)) = (elses.next(), elses.next()) {
            let label = (self.decl, (*first).into(), "the first is here".into());
            self.report(
                Code::DefinedTwice,
                *second,
                "all blocks of a section form one choice, which can have only one ELSE",
            )
            .labels
            .push(label);
        }
    }

    fn command(&mut self, id: CommandId) {
        match &self.body[id] {
            Command::Guarded { guard, defs, .. } => {
                guard.inspect(|guard| self.expect(*guard, &Ty::boolean()));
                self.defs(defs);
                self.flow(*guard, defs);
            }
            Command::Multi { binders, command } => self.scoped(|this| {
                this.bind_all(binders);
                this.command(*command);
            }),
        }
    }

    fn defs(&mut self, defs: &[DefId]) {
        for &id in defs {
            match &self.body[id] {
                Def::Simple { lhs, is_in, rhs } => self.simple_def(lhs, *is_in, *rhs),
                Def::Forall { binders, defs } => self.scoped(|this| {
                    this.bind_all(binders);
                    this.defs(defs);
                }),
            }
        }
    }

    fn simple_def(&mut self, lhs: &Lhs, is_in: bool, rhs: ExprId) {
        let whole = self.assigned(lhs, is_in);
        let ty = self.select_all(lhs.name.into(), &whole, &lhs.steps);
        if is_in {
            self.expect(rhs, &Ty::function(TyKind::Like(ty).into(), Ty::boolean()));
        } else if matches!(self.out.res(lhs.name), Res::Derivative(_)) {
            // A variable that cannot be negative may still fall.
            self.expr(rhs);
            self.require_compatible(rhs, &ty);
        } else {
            self.expect(rhs, &ty);
        }
        let res = self.out.res(lhs.name);
        let selectors = lhs.steps.iter().map(|it| self.selector(*it)).collect::<Option<Vec<_>>>();
        let (Res::StateVar(_) | Res::Derivative(_), Some(selectors)) = (res, selectors) else { return };
        let (target, name) = ((res, selectors), &self.body[lhs.name]);
        let what = if lhs.steps.is_empty() { format_args!("") } else { format_args!("this part of ") };
        let is_primed = self.place == Place::Transition;
        if let Some(read) = self.find_read(rhs, &target, is_primed).filter(|_| matches!(res, Res::StateVar(_))) {
            let finding = self.report(Code::SelfDependent, read, format!("{what}`{name}` is defined by its own value"));
            if is_primed && lhs.steps.is_empty() {
                finding.fix("read the current value", Fix::Replace(read.into(), name.to_string()));
            }
        }
        let Some(first) = self.base().defined.get(&target).copied() else {
            let definition =
                Definition { name: lhs.name, is_standing_choice: is_in && self.place == Place::Definition };
            self.base().order.push(target.clone());
            self.base().defined.insert(target, definition);
            return;
        };
        // Published models narrow such a choice in the initial state, and the meaning is clear.
        let is_narrowing = first.is_standing_choice && self.place == Place::Initialization;
        let (code, first) =
            (if is_narrowing { Code::ConstrainedTwice } else { Code::DefinedTwice }, self.origin(first.name));
        self.report(code, lhs.name, format!("{what}`{name}` is defined twice"))
            .label(first, "it is first defined here");
    }

    /// Checks that the variable on the left of a definition may stand there, and gives its type.
    fn assigned(&mut self, lhs: &Lhs, is_in: bool) -> Ty {
        let (name, text) = (lhs.name, &self.body[lhs.name]);
        let derivative = self.derivative(name).filter(|_| !self.bound.contains_key(text));
        let res = derivative.unwrap_or_else(|| self.assigned_name(lhs));
        self.resolve(name, res);
        let var = match res {
            Res::StateVar(var) | Res::Derivative(var) if self.base().owns(var) => self.out.state_var(var).clone(),
            Res::None => return Ty::error(),
            _ => {
                self.report(
                    Code::NotAssignable,
                    name,
                    format!("`{text}` is not a variable of this module, so it cannot be defined here"),
                );
                return Ty::error();
            }
        };
        if matches!(res, Res::Derivative(_)) && (is_in || self.place != Place::Transition || !self.base().in_command) {
            let message = format!("the derivative `{text}` can only be set with `=`, in a command of TRANSITION");
            self.report(Code::Derivative, name, message);
        } else if var.class == VarClass::Input || (var.class == VarClass::Global && self.place == Place::Definition) {
            let writer = if var.class == VarClass::Input { "this module" } else { "DEFINITION" };
            let message = format!("`{}` is {}, so {writer} cannot set it", var.name, keyword(var.class));
            self.report(Code::NotAssignable, name, message).label(var.origins[0], "declared here");
        } else if self.place == Place::Transition && !lhs.is_primed {
            self.report(
                Code::MissingPrime,
                name,
                format!("TRANSITION sets the next value, which is written `{text}'`"),
            )
            .fix("add the prime", Fix::Append(name.into(), "'".into()));
        } else if self.place != Place::Transition && lhs.is_primed {
            self.report(
                Code::MisplacedPrime,
                name,
                format!("`{text}'` is a next value, which only TRANSITION can set"),
            )
            .fix("remove the prime", Fix::Unprime(name.into()));
        }
        var.ty
    }

    /// Resolves the name on the left, and offers to declare it if it is unknown.
    fn assigned_name(&mut self, lhs: &Lhs) -> Res {
        let reported = self.out.findings.len();
        let res = self.value_name(Path { context: None, name: lhs.name });
        if self.out.findings.len() > reported && self.out.findings[reported].code == Code::UnknownName {
            let (name, module) = (&self.body[lhs.name], self.base().id);
            let section = format!("LOCAL {name}: {}", self.guess_type(lhs));
            self.out.findings[reported].fix(format!("declare `{section}`"), Fix::AddSection(module.into(), section));
        }
        res
    }

    /// A type for an undeclared variable, from the outermost form of the value that it is given.
    fn guess_type(&self, lhs: &Lhs) -> String {
        use crate::hir::{BinaryOp::*, UnaryOp};
        let rhs = self.body.defs.iter().find_map(|it| match it {
            Def::Simple { lhs: other, rhs, .. } if other.name == lhs.name => Some(*rhs),
            _ => None,
        });
        let declared = |name: NameId| match self.bound.get(&self.body[name]) {
            Some(Res::StateVar(var)) => Some(self.out.state_var(*var).ty.to_string()),
            _ => match self.globals.get(self.body, crate::Namespace::Const, Path { context: None, name })? {
                crate::resolve::Global::Declared(symbol) => {
                    Some(super::signature(self.db, symbol.decl).type_of(symbol.part)?.to_string())
                }
                _ => None,
            },
        };
        match rhs.map(|it| &self.body[it]) {
            Some(Expr::Number { is_decimal: true, .. } | Expr::Binary { op: Divide, .. }) => "REAL".into(),
            Some(
                Expr::Number { .. }
                | Expr::Binary { op: Add | Sub | Mul | Div | Mod, .. }
                | Expr::Unary { op: UnaryOp::Neg, .. },
            ) => "INTEGER".into(),
            Some(Expr::Name(Path { name, .. }) | Expr::Next(name)) => {
                declared(*name).unwrap_or_else(|| "BOOLEAN".into())
            }
            _ => "BOOLEAN".into(),
        }
    }

    fn selector(&mut self, step: Step) -> Option<Selector> {
        Some(match step {
            Step::Field(name) => Selector::Field(self.body[name].clone()),
            Step::Component(number) => Selector::Component(number),
            Step::Index(index) => match &self.body[index] {
                Expr::Number { value, .. } => Selector::Number(value.clone()),
                Expr::Name(path) => Selector::Name(Some(self.out.res(path.name)).filter(|it| *it != Res::None)?),
                _ => return None,
            },
        })
    }

    /// A part of `expr` that is `target` itself.
    fn find_read(&mut self, expr: ExprId, target: &Target, is_primed: bool) -> Option<ExprId> {
        if self.is_read(expr, target.0, &target.1, is_primed) {
            return Some(expr);
        }
        let (mut found, body) = (None, self.body);
        body[expr].for_each_operand(|operand| found = found.or_else(|| self.find_read(operand, target, is_primed)));
        found
    }

    fn is_read(&mut self, expr: ExprId, var: Res, selectors: &[Selector], is_primed: bool) -> bool {
        match (&self.body[expr], selectors) {
            (Expr::Name(path), []) => !is_primed && self.out.res(path.name) == var,
            (Expr::Next(name), []) => is_primed && self.out.res(*name) == var,
            (Expr::Select { base, step }, [outer @ .., last]) => {
                self.is_read(*base, var, outer, is_primed) && self.selector(*step).as_ref() == Some(last)
            }
            _ => false,
        }
    }
}
