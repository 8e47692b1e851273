//! A whole module as tests on states and steps: Def, Init and Trans.

use std::collections::BTreeMap;
use std::rc::Rc;

use sal_sema::hir::{BaseModule, Def, ModuleId, VarClass};
use smol_str::SmolStr;

use crate::eval::Eval;
use crate::sections::{definitions, framed_parts, keeps, section};
use crate::value::{Key, Place, Scope, Truth, Type, Value};
use crate::wiring::{Tree, Wire, Wired, wire};
use crate::world::World;

/// A value for each variable of a [`System`].
pub type State = Rc<[Value]>;

pub struct System<'db> {
    /// In the order of the alphabet.
    pub names: Vec<SmolStr>,
    pub types: Vec<Type>,
    bases: Vec<Base<'db>>,
    steps: Steps,
}

struct Base<'db> {
    module: &'db BaseModule,
    scope: Scope,
    frame: Vec<(SmolStr, Vec<Key>)>,
}

enum Steps {
    Base(usize),
    All(Vec<Steps>),
    /// Each way to move, and what then stays fixed.
    Any(Vec<(Steps, Vec<Place>)>),
}

impl<'db> System<'db> {
    pub fn new(at: &Eval<'_, 'db>, module: ModuleId) -> System<'db> {
        let wired = wire(at, module);
        let (names, types) = wired.vars.iter().map(|(name, var)| (name.clone(), var.ty.clone())).unzip();
        let mut system = System { names, types, bases: Vec::new(), steps: Steps::All(Vec::new()) };
        system.steps = system.add(at.world, &wired);
        system
    }

    fn place(&self, wire: &Wire) -> Place {
        Place { var: self.names.binary_search(&wire.name).expect("a variable"), path: wire.path.clone() }
    }

    /// Where a property finds the variables.
    pub fn places(&self) -> Rc<BTreeMap<SmolStr, Place>> {
        Rc::new(self.names.iter().cloned().zip((0..).map(|var| Place { var, path: Vec::new() })).collect())
    }

    fn add(&mut self, world: &World<'db>, wired: &Wired<'db>) -> Steps {
        match &wired.tree {
            Tree::Base { base, scope, wires } => {
                let at = Eval::new(world, scope.clone());
                let mut frame = Vec::new();
                for var in base.vars.iter().filter(|var| var.class != VarClass::Input) {
                    let name = at.body.binder_name(var.binder);
                    frame.extend(framed_parts(&at, base, name).into_iter().map(|path| (name.clone(), path)));
                }
                let places = Rc::new(wires.iter().map(|(name, wire)| (name.clone(), self.place(wire))).collect());
                self.bases.push(Base { module: base, scope: Scope { places, ..scope.clone() }, frame });
                Steps::Base(self.bases.len() - 1)
            }
            Tree::Sync(parts) => Steps::All(parts.iter().map(|part| self.add(world, part)).collect()),
            Tree::Async(parts) => {
                let mut ways = Vec::new();
                for moving in parts {
                    let mut fixed = Vec::new();
                    for other in parts.iter().filter(|other| !std::ptr::eq(*other, moving)) {
                        let globals = other.globals.iter().filter(|global| !moving.globals.contains(global));
                        fixed.extend(other.skip.iter().chain(globals).map(|wire| self.place(wire)));
                    }
                    ways.push((self.add(world, moving), fixed));
                }
                Steps::Any(ways)
            }
        }
    }

    /// Whether values of the right types make a state.
    pub fn is_state(&self, world: &World<'db>, state: &State) -> Truth {
        Truth::all(self.bases.iter().map(|base| match base.module.definitions.as_slice() {
            [] => Truth::Yes,
            defs => definitions(&base.at(world, state, state), defs),
        }))
    }

    pub fn is_initial(&self, world: &World<'db>, state: &State) -> Truth {
        Truth::all(self.bases.iter().map(|base| match &base.module.initialization {
            None => Truth::Yes,
            Some(initialization) => section(&base.at(world, state, state), initialization, &[]),
        }))
    }

    pub fn is_step(&self, world: &World<'db>, from: &State, to: &State) -> Truth {
        self.moves(world, &self.steps, from, to)
    }

    fn moves(&self, world: &World<'db>, steps: &Steps, from: &State, to: &State) -> Truth {
        match steps {
            Steps::Base(position) => {
                let base = &self.bases[*position];
                match &base.module.transition {
                    None => keeps(&base.at(world, from, to), &base.frame, &[]),
                    Some(transition) => section(&base.at(world, from, to), transition, &base.frame),
                }
            }
            Steps::All(parts) => Truth::all(parts.iter().map(|part| self.moves(world, part, from, to))),
            Steps::Any(ways) => Truth::any(ways.iter().map(|(way, fixed)| {
                let is_fixed = |place: &Place| match to[place.var].at(&place.path) {
                    Some(Value::Unknown) => Truth::Maybe,
                    next => Truth::from(next == from[place.var].at(&place.path)),
                };
                Truth::all(fixed.iter().map(is_fixed)).and(|| self.moves(world, way, from, to))
            })),
        }
    }

    /// Whether an `=` in a TRANSITION or DEFINITION section is all that can change the variable. Whatever value it
    /// has after a step, it has then been given.
    pub fn is_only_assigned(&self, world: &World<'db>, var: usize) -> bool {
        let mut is_controlled = false;
        for base in &self.bases {
            let (body, _) = world.body(base.scope.decl);
            let is_var = |name: &SmolStr| base.scope.places.get(name).is_some_and(|place| place.var == var);
            for (_, def) in body.defs() {
                match def {
                    Def::Simple { lhs, is_in: true, .. } if is_var(&body[lhs.name]) => return false,
                    _ => {}
                }
            }
            let mut written = base.module.vars.iter().filter(|declared| declared.class != VarClass::Input);
            is_controlled |= written.any(|declared| is_var(body.binder_name(declared.binder)));
        }
        is_controlled
    }
}

impl<'db> Base<'db> {
    fn at<'w>(&self, world: &'w World<'db>, now: &State, next: &State) -> Eval<'w, 'db> {
        Eval::new(world, Scope { states: [now.clone(), next.clone()], ..self.scope.clone() })
    }
}
