//! Which variables a module expression has, and where each variable of its base modules lives.

use std::collections::BTreeMap;

use sal_sema::Res;
use sal_sema::hir::{BaseModule, BinderId, Composition, Decl, Module, ModuleId, NameId, Rename, VarClass, VarDecl};
use smol_str::SmolStr;

use crate::eval::Eval;
use crate::sections::framed_parts;
use crate::value::{Key, Scope, Type, array_type, compound_type};

/// A part of a variable.
#[derive(Clone, PartialEq)]
pub struct Wire {
    pub name: SmolStr,
    pub path: Vec<Key>,
    /// The variable is one of an enclosing `WITH`, and not yet one of the module.
    is_outer: bool,
}

#[derive(Clone)]
pub struct Variable {
    pub class: VarClass,
    pub ty: Type,
}

pub enum Tree<'db> {
    Base { base: &'db BaseModule, scope: Scope, wires: BTreeMap<SmolStr, Wire> },
    Sync(Vec<Wired<'db>>),
    Async(Vec<Wired<'db>>),
}

pub struct Wired<'db> {
    pub vars: BTreeMap<SmolStr, Variable>,
    pub tree: Tree<'db>,
    /// What stays fixed while another component moves.
    pub skip: Vec<Wire>,
    pub globals: Vec<Wire>,
}

fn whole(name: &SmolStr) -> Wire {
    Wire { name: name.clone(), path: Vec::new(), is_outer: false }
}

pub fn wire<'db>(at: &Eval<'_, 'db>, module: ModuleId) -> Wired<'db> {
    match &at.body[module] {
        Module::Base(module) => base(at, module),
        Module::Name { path, args } => {
            let Res::Symbol(symbol, instance) = at.checked.res(path.name) else { unreachable!("no module") };
            let inside = at.enter(symbol, instance);
            let Decl::Module { params, body } = &inside.body.decl else { unreachable!("no module") };
            wire(&inside.with(params, at.values(args)), *body)
        }
        Module::Composed { composition, lhs, rhs } => pair(*composition, wire(at, *lhs), wire(at, *rhs)),
        Module::Observe { observed, observer } => pair(Composition::Sync, wire(at, *observed), wire(at, *observer)),
        Module::Multi { composition, binder, body } => multi(at, *composition, *binder, *body),
        Module::Hide { class, names, body } => hide(at, *class, names, wire(at, *body)),
        Module::Rename { renames, body } => rename(at, renames, wire(at, *body)),
        Module::With { vars, body } => with(at, vars, wire(at, *body)),
        Module::Missing => unreachable!("a syntax error"),
    }
}

fn declared(at: &Eval, vars: &[VarDecl]) -> BTreeMap<SmolStr, Variable> {
    let variable = |var: &VarDecl| Variable { class: var.class, ty: at.domain(&[var.binder]) };
    vars.iter().map(|var| (at.body.binder_name(var.binder).clone(), variable(var))).collect()
}

fn base<'db>(at: &Eval<'_, 'db>, base: &'db BaseModule) -> Wired<'db> {
    at.instantiate_mentioned();
    let vars = declared(at, &base.vars);
    let (mut skip, mut globals) = (Vec::new(), Vec::new());
    for (name, var) in &vars {
        match var.class {
            VarClass::Input => {}
            VarClass::Global => globals.push(whole(name)),
            VarClass::Output | VarClass::Local => {
                skip.extend(framed_parts(at, base, name).into_iter().map(|path| Wire { path, ..whole(name) }));
            }
        }
    }
    let wires = vars.keys().map(|name| (name.clone(), whole(name))).collect();
    Wired { vars, tree: Tree::Base { base, scope: at.scope.clone(), wires }, skip, globals }
}

fn join(composition: Composition, vars: BTreeMap<SmolStr, Variable>, parts: Vec<Wired>) -> Wired {
    let skip = parts.iter().flat_map(|part| part.skip.clone()).collect();
    let globals = parts.iter().flat_map(|part| part.globals.clone()).collect();
    let tree = if composition == Composition::Sync { Tree::Sync(parts) } else { Tree::Async(parts) };
    Wired { vars, tree, skip, globals }
}

fn pair<'db>(composition: Composition, mut left: Wired<'db>, mut right: Wired<'db>) -> Wired<'db> {
    let mut vars = left.vars.clone();
    for (name, var) in right.vars.clone() {
        match (vars.get(&name), var.class) {
            (Some(_), VarClass::Input) => {}
            (Some(namesake), VarClass::Local) => {
                left.nest(&name, Key::Component(1));
                right.nest(&name, Key::Component(2));
                let ty = compound_type([(Key::Component(1), namesake.ty.clone()), (Key::Component(2), var.ty)], None);
                vars.insert(name, Variable { ty, ..var });
            }
            _ => _ = vars.insert(name, var),
        }
    }
    join(composition, vars, vec![left, right])
}

fn multi<'db>(at: &Eval<'_, 'db>, composition: Composition, binder: BinderId, body: ModuleId) -> Wired<'db> {
    let indices = at.domain(&[binder]);
    let mut parts: Vec<Wired> = at.each(&[binder]).iter().map(|copy| wire(copy, body)).collect();
    let mut vars = parts[0].vars.clone();
    for (name, var) in vars.iter_mut().filter(|(_, var)| var.class == VarClass::Local) {
        let mut copies = Vec::new();
        for (part, index) in parts.iter_mut().zip(indices.iter()) {
            part.nest(name, Key::Index(index.clone()));
            copies.push((Key::Index(index.clone()), part.vars[name].ty.clone()));
        }
        let is_uniform = copies.iter().all(|(_, ty)| *ty == var.ty);
        var.ty = if is_uniform { array_type(&indices, var.ty.clone()) } else { compound_type(copies, None) };
    }
    join(composition, vars, parts)
}

fn hide<'db>(at: &Eval, class: VarClass, names: &[NameId], mut module: Wired<'db>) -> Wired<'db> {
    for &name in names {
        module.vars.get_mut(&at.body[name]).expect("a variable").class = class;
        module.claim(&at.body[name]);
    }
    module
}

fn rename<'db>(at: &Eval, renames: &[Rename], mut module: Wired<'db>) -> Wired<'db> {
    let (mut targets, mut new_vars) = (BTreeMap::new(), Vec::new());
    for Rename { source, target } in renames {
        let var = module.vars.remove(&at.body[*source]).expect("a variable");
        let is_outer = matches!(at.checked.res(target.name), Res::WithVar(_));
        let name = at.body[target.name].clone();
        if !is_outer {
            new_vars.push((name.clone(), var));
        }
        targets.insert(at.body[*source].clone(), Wire { name, path: at.keys(&target.steps), is_outer });
    }
    module.vars.extend(new_vars);
    module.rewire(&|wire| {
        if let (false, Some(target)) = (wire.is_outer, targets.get(&wire.name)) {
            *wire = Wire { path: [target.path.as_slice(), &wire.path].concat(), ..target.clone() };
        }
    });
    module
}

fn with<'db>(at: &Eval, vars: &[VarDecl], mut module: Wired<'db>) -> Wired<'db> {
    for (name, var) in declared(at, vars) {
        module.rewire(&|wire| wire.is_outer &= wire.name != name);
        match var.class {
            VarClass::Global => module.globals.push(whole(&name)),
            _ => module.claim(&name),
        }
        module.vars.insert(name, var);
    }
    module
}

impl Wired<'_> {
    /// Changes every wire in the module.
    fn rewire(&mut self, change: &dyn Fn(&mut Wire)) {
        self.skip.iter_mut().chain(&mut self.globals).for_each(change);
        match &mut self.tree {
            Tree::Base { wires, .. } => wires.values_mut().for_each(change),
            Tree::Sync(parts) | Tree::Async(parts) => parts.iter_mut().for_each(|part| part.rewire(change)),
        }
    }

    /// Makes a variable into the part `key` of a larger one.
    fn nest(&mut self, name: &str, key: Key) {
        self.rewire(&|wire| {
            if !wire.is_outer && wire.name == name {
                wire.path.insert(0, key.clone());
            }
        });
    }

    /// If the variable was GLOBAL, no other component may change it any more.
    fn claim(&mut self, name: &SmolStr) {
        if self.globals.contains(&whole(name)) {
            self.globals.retain(|wire| *wire != whole(name));
            self.skip.push(whole(name));
        }
    }
}
