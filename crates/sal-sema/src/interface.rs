//! The variables that a module shows to those that compose it.

use crate::Origin;
use crate::hir::VarClass;
use crate::ty::{Field, Substitution, Ty};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;
use std::sync::Arc;

/// A variable of a module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StateVar {
    pub name: SmolStr,
    pub class: VarClass,
    pub ty: Ty,
    /// Every declaration of this name that composition has joined into the variable: in base modules, in `WITH`, and
    /// as the target of a RENAME. Whoever writes the variable comes first.
    pub origins: Arc<[Origin]>,
    /// The declarations, under other names, of what was renamed to it or to a part of it.
    pub renamed_from: Arc<[Origin]>,
}

/// The variables of a module, locals included.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Interface {
    pub(crate) vars: Vec<StateVar>,
    pub(crate) positions: FxHashMap<SmolStr, usize>,
    /// An error may have left variables out.
    pub(crate) is_incomplete: bool,
    /// Some part has an INITIALIZATION or a TRANSITION section.
    pub(crate) has_behaviour: bool,
    /// What depends on what within every step, for finding cycles through compositions.
    pub(crate) causes: Vec<Cause>,
}

/// In every step, the new value of `effect` is computed from the new value of `cause`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Cause {
    pub effect: SmolStr,
    pub cause: SmolStr,
    /// It comes from a DEFINITION, and so also holds while another module moves.
    pub is_definition: bool,
}

impl Interface {
    pub fn vars(&self) -> &[StateVar] {
        &self.vars
    }

    pub fn get(&self, name: &str) -> Option<&StateVar> {
        self.positions.get(name).map(|&position| &self.vars[position])
    }

    pub(crate) fn incomplete() -> Self {
        Self { is_incomplete: true, ..Self::default() }
    }

    pub(crate) fn get_mut(&mut self, name: &str) -> Option<&mut StateVar> {
        self.positions.get(name).map(|&position| &mut self.vars[position])
    }

    /// Adds a variable, in place of its namesake if there is one.
    pub(crate) fn insert(&mut self, var: StateVar) {
        match self.get_mut(&var.name) {
            Some(namesake) => *namesake = var,
            None => {
                self.positions.insert(var.name.clone(), self.vars.len());
                self.vars.push(var);
            }
        }
    }

    pub(crate) fn fields(&self) -> Vec<Field> {
        let field = |var: &StateVar| Field { name: var.name.clone(), ty: var.ty.clone(), origin: var.origins[0] };
        self.vars.iter().map(field).collect()
    }
}

impl Substitution {
    pub fn interface(&self, interface: &Arc<Interface>) -> Arc<Interface> {
        let mut interface = interface.clone();
        if !self.is_empty() && interface.vars.iter().any(|it| it.ty.is_open()) {
            for var in &mut Arc::make_mut(&mut interface).vars {
                var.ty = var.ty.substitute(self);
            }
        }
        interface
    }
}
