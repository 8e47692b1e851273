//! Module expressions, each made to have the variables that it is given.

use sal_sema::hir::VarClass::{Global, Input, Local, Output};

use super::base::Var;
use super::types::{Kind, Ty};
use super::{Generator, Root};

/// Of the reachable and unreachable states together.
const MAX_STATES: usize = 200;

/// The index type of an array that lowering can split into elements.
fn index_of(var: &Var) -> Option<&Ty> {
    let Kind::Array(index, _) = &var.ty.kind else { return None };
    Some(&**index).filter(|index| !index.is_hidden())
}

impl Generator {
    pub(super) fn interface(&mut self) -> Vec<Var> {
        let (mut vars, mut room) = (Vec::new(), MAX_STATES);
        while room >= 2 && (vars.len() < 2 || !self.chance(5)) {
            let classes: &[_] =
                if vars.is_empty() { &[Output, Output, Local] } else { &[Output, Output, Local, Global, Input] };
            let class = self.pick(classes);
            let ty = self.ty(room.min(if class == Input { 4 } else { 27 }));
            room /= ty.size();
            vars.push(Var::new(&self.fresh('v'), class, &ty));
        }
        vars
    }

    pub(super) fn module(&mut self, vars: &[Var], depth: usize) -> String {
        for _ in 0..3 * depth {
            let module = match self.rng.usize(..14) {
                0..=2 => self.composed(vars, depth - 1),
                3..=6 => self.replicated(vars, depth - 1),
                7 => self.renamed(vars, depth - 1),
                8 => self.wrapped(vars, depth - 1),
                9 => self.hidden(vars, depth - 1),
                10 => Some(self.declared_module(vars, depth - 1)),
                11 => self.observed(vars, depth - 1),
                12 => self.beside_library(vars, depth - 1),
                _ => break,
            };
            if let Some(module) = module {
                return module;
            }
        }
        self.base(vars, false)
    }

    /// Shares out the variables. A side may read what the other controls.
    fn sides(&mut self, vars: &[Var], operator: &str, is_left: &dyn Fn(&Var) -> bool) -> [Vec<Var>; 2] {
        let mut sides = [Vec::new(), Vec::new()];
        for var in vars {
            let (own, other) = if is_left(var) { (0, 1) } else { (1, 0) };
            sides[own].push(var.clone());
            if var.class == Global && operator == "[]" && !self.chance(4) {
                sides[other].push(Var { is_started: true, ..var.clone() });
            } else if var.class != Local && !self.chance(4) {
                let mut input = Var { class: Input, ..var.clone() };
                // The type of a connected input is forgotten.
                if var.class != Input && matches!(var.ty.kind, Kind::Numbers { .. }) && self.chance(4) {
                    input.ty.text = "[0..1]".into();
                }
                sides[other].push(input);
            }
        }
        sides
    }

    fn composed(&mut self, vars: &[Var], depth: usize) -> Option<String> {
        let is_pair = |var: &Var| var.class == Local && var.ty.parts().first().is_some_and(|(step, _)| step == ".1");
        let (pairs, single): (Vec<Var>, Vec<Var>) = vars.iter().cloned().partition(is_pair);
        if pairs.is_empty() && single.iter().filter(|var| var.class != Input).count() < 2 && !self.chance(6) {
            return None;
        }
        let operator = self.pick(&["||", "[]"]);
        let on_left: Vec<&String> = single.iter().map(|var| &var.name).step_by(2).collect();
        let mut sides = self.sides(&single, operator, &|var| on_left.contains(&&var.name));
        for var in &pairs {
            for (side, (_, ty)) in sides.iter_mut().zip(var.ty.parts()) {
                side.push(Var { ty, ..var.clone() });
            }
        }
        let (parts, operator) = (sides.map(|side| self.module(&side, depth)), format!(" {operator} "));
        Some(format!(
            "({})",
            if pairs.is_empty() { self.unordered(parts.into(), &operator) } else { parts.join(&operator) }
        ))
    }

    /// A multi-composition for the arrays over one index type, beside a module for the other variables.
    fn replicated(&mut self, vars: &[Var], depth: usize) -> Option<String> {
        let is_own = |var: &&Var| matches!(var.class, Output | Local);
        let index = self.pick_any(vars.iter().filter(is_own).filter_map(index_of))?.clone();
        let is_split = |var: &Var| is_own(&var) && index_of(var) == Some(&index);
        if vars.iter().filter(is_own).all(is_split) {
            return Some(self.multi(vars, &index, depth));
        }
        let operator = self.pick(&["||", "[]"]);
        let [left, right] = self.sides(vars, operator, &is_split);
        let parts = vec![self.multi(&left, &index, depth), self.module(&right, depth)];
        Some(format!("({})", self.unordered(parts, &format!(" {operator} "))))
    }

    fn multi(&mut self, vars: &[Var], index: &Ty, depth: usize) -> String {
        let operator = if vars.iter().any(|var| var.class == Global) { "[]" } else { self.pick(&["||", "[]"]) };
        let is_element = |var: &Var| var.class != Global && index_of(var) == Some(index);
        let (name, body) = self.bind(index, |this, name| {
            let (mut inner, mut renames) = (Vec::new(), Vec::new());
            for var in vars {
                match &var.ty.kind {
                    Kind::Array(_, element) if var.class == Local => inner.push(Var::new(&var.name, Local, element)),
                    Kind::Array(_, element) if is_element(var) => {
                        let mut wires = vec![(var.class, name.to_owned())];
                        let (first, other) = (index.literal(0), this.literal(index));
                        let neighbour = format!("IF {name} = {first} THEN {other} ELSE {first} ENDIF");
                        wires.extend(this.rng.bool().then_some((Input, neighbour)));
                        for (class, at) in wires {
                            inner.push(Var::new(&this.fresh('v'), class, element));
                            renames.push(format!("{} TO {}[{at}]", inner[inner.len() - 1].name, var.name));
                        }
                    }
                    _ => inner.push(var.clone()),
                }
            }
            let body = this.module(&inner, depth);
            if renames.is_empty() { body } else { format!("RENAME {} IN {body}", this.unordered(renames, ", ")) }
        });
        let multi = format!("({operator} ({name}: {}): {body})", index.text);
        let added: Vec<String> =
            vars.iter().filter(|var| var.class != Local && is_element(var)).map(Var::declaration).collect();
        if added.is_empty() { multi } else { format!("(WITH {} {multi})", self.unordered(added, "; ")) }
    }

    /// The inner module has a new name, or two names swapped.
    fn renamed(&mut self, vars: &[Var], depth: usize) -> Option<String> {
        let (one, other) = (self.pick_any(0..vars.len())?, self.rng.usize(..vars.len()));
        let mut inner = vars.to_vec();
        inner[other].name = vars[one].name.clone();
        inner[one].name = if one == other { self.fresh('v') } else { vars[other].name.clone() };
        let changed = inner.iter().zip(vars).filter(|(source, target)| source.name != target.name);
        let renames = self.unordered(changed.map(|(from, to)| format!("{} TO {}", from.name, to.name)).collect(), ", ");
        Some(format!("(RENAME {renames} IN {})", self.module(&inner, depth)))
    }

    /// A variable of a `WITH`, which the inner module has as a whole, or in some of its parts.
    fn wrapped(&mut self, vars: &[Var], depth: usize) -> Option<String> {
        let var = self.pick_any(vars.iter().filter(|var| var.class != Local))?;
        let mut inner: Vec<Var> = vars.iter().filter(|it| it.name != var.name).cloned().collect();
        let mut parts = var.ty.parts();
        let is_whole =
            parts.is_empty() || var.class == Global || (index_of(var).is_none() && parts[0].0.starts_with('['));
        if is_whole || self.chance(4) {
            parts = vec![(String::new(), var.ty.clone())];
        } else if parts.len() > 1 && self.chance(4) {
            parts.pop();
        }
        let mut renames = Vec::new();
        for (path, ty) in parts {
            let class = match (var.class, self.rng.usize(..8)) {
                (_, 0) => Input,
                (Output, 1) if path.is_empty() => Global,
                (Global, 1) => Output,
                (class, _) => class,
            };
            let name = self.fresh('v');
            renames.push(format!("{name} TO {}{path}", var.name));
            inner.push(Var { name, class, ty, is_started: var.is_started });
        }
        let renames = self.unordered(renames, ", ");
        Some(format!("(WITH {} RENAME {renames} IN {})", var.declaration(), self.module(&inner, depth)))
    }

    fn hidden(&mut self, vars: &[Var], depth: usize) -> Option<String> {
        let at = self.pick_any((0..vars.len()).filter(|&at| matches!(vars[at].class, Local | Output)))?;
        let (mut inner, is_local) = (vars.to_vec(), vars[at].class == Local);
        inner[at].class = if is_local && self.rng.bool() { Output } else { Global };
        let keyword = if is_local { "LOCAL" } else { "OUTPUT" };
        Some(format!("({keyword} {} IN {})", vars[at].name, self.module(&inner, depth)))
    }

    /// Its parameters are the indices in scope, and one more.
    fn declared_module(&mut self, vars: &[Var], depth: usize) -> String {
        let indices = self.roots.iter().filter(|root| root.is_variable && root.text.chars().all(char::is_alphanumeric));
        let (mut params, mut args): (Vec<String>, Vec<String>) =
            indices.map(|index| (format!("{}: {}", index.text, index.ty.text), index.text.clone())).unzip();
        let (name, ty) = (self.fresh('m'), Some(self.familiar_type()).filter(Ty::is_plain).unwrap_or_else(Ty::boolean));
        let param = self.fresh('b');
        params.push(format!("{param}: {}", ty.text));
        args.push(self.literal(&ty));
        self.roots.push(Root::variable(param, &ty));
        let body = self.module(vars, depth);
        self.roots.pop();
        self.declare(format!("{name}[{}]: MODULE = {body}", params.join(", ")));
        format!("{name}[{}]", args.join(", "))
    }

    fn observed(&mut self, vars: &[Var], depth: usize) -> Option<String> {
        let output = self.pick_any(vars.iter().skip(1).filter(|var| var.class == Output))?;
        let [observer, observed] = self.sides(vars, "||", &|var| var.name == output.name);
        let (observed, observer) = (self.module(&observed, depth), self.base(&observer, true));
        Some(self.spelt([format!("(OBSERVE {observed} WITH {observer})"), format!("({observed} || {observer})")]))
    }

    fn beside_library(&mut self, vars: &[Var], depth: usize) -> Option<String> {
        self.library.as_ref()?;
        let output = self.pick_any(vars.iter().filter(|var| var.class == Output && var.ty.is_plain()))?;
        let operator = self.pick(&["||", "[]"]);
        let [_, rest] = self.sides(vars, operator, &|var| var.name == output.name);
        let parts = vec![self.library_module(output), self.module(&rest, depth)];
        Some(format!("({})", self.unordered(parts, &format!(" {operator} "))))
    }
}
