//! Base modules.

use sal_sema::hir::VarClass;

use super::types::{Kind, Ty};
use super::{Generator, Root};

#[derive(Clone)]
pub struct Var {
    pub name: String,
    pub class: VarClass,
    pub ty: Ty,
    /// Another module initialises it too.
    pub is_started: bool,
}

impl Var {
    pub fn new(name: &str, class: VarClass, ty: &Ty) -> Var {
        Var { name: name.into(), class, ty: ty.clone(), is_started: false }
    }

    pub fn declaration(&self) -> String {
        format!("{} {}: {}", format!("{:?}", self.class).to_uppercase(), self.name, self.ty.text)
    }
}

/// What a module may set: a variable, or a part of one that has another part in DEFINITION.
#[derive(Clone)]
struct Target {
    var: Var,
    path: String,
    ty: Ty,
}

impl Target {
    fn part(&self, (path, ty): (String, Ty)) -> Target {
        Target { var: self.var.clone(), path: self.path.clone() + &path, ty }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Definition,
    Initialization,
    Transition,
}

impl Generator {
    /// An observer defines all that it controls.
    pub(super) fn base(&mut self, vars: &[Var], is_observer: bool) -> String {
        let outer = self.roots.len();
        self.roots.extend(vars.iter().map(|var| Root::variable(&var.name, &var.ty)));
        let (mut definitions, mut targets) = (Vec::new(), Vec::new());
        for var in vars.iter().filter(|var| var.class != VarClass::Input) {
            let (whole, mut parts) =
                (Target { var: var.clone(), path: String::new(), ty: var.ty.clone() }, var.ty.parts());
            self.rng.shuffle(&mut parts);
            if is_observer || (var.class != VarClass::Global && self.chance(8)) {
                definitions.extend(self.assignments(&whole, Section::Definition));
            } else if var.class != VarClass::Global && parts.len() > 1 && self.chance(5) {
                definitions.push(self.assignment(&whole.part(parts.remove(0)), Section::Definition));
                targets.extend(self.rng.bool().then(|| whole.part(parts.remove(0))));
            } else {
                targets.push(whole);
            }
        }
        let mut sections: Vec<String> = vars.iter().map(Var::declaration).collect();
        if !definitions.is_empty() {
            sections.push(format!("DEFINITION {}", self.unordered(definitions, ";\n      ")));
        }
        if !is_observer {
            let is_started = |this: &mut Self, it: &Target| this.chance(8) == it.var.is_started;
            let started: Vec<Target> = targets.iter().filter(|it| is_started(self, it)).cloned().collect();
            sections
                .extend(self.section(vars, &started, Section::Initialization).map(|it| format!("INITIALIZATION {it}")));
            sections.extend(self.section(vars, &targets, Section::Transition).map(|it| format!("TRANSITION {it}")));
        }
        self.roots.truncate(outer);
        format!("BEGIN\n    {}\n  END", self.unordered(sections, "\n    "))
    }

    fn section(&mut self, vars: &[Var], targets: &[Target], section: Section) -> Option<String> {
        let is_step = section == Section::Transition;
        let (outer, has_commands) = (self.roots.len(), if is_step { !self.chance(3) } else { self.chance(6) });
        if is_step && self.chance(4) {
            self.roots.extend(vars.iter().map(|var| Root::variable(format!("{}'", var.name), &var.ty)));
        }
        let (plain, commanded): (Vec<Target>, _) =
            targets.iter().cloned().partition(|_| !has_commands || self.chance(4));
        let mut items: Vec<String> = plain.iter().flat_map(|target| self.assignments(target, section)).collect();
        if has_commands {
            let commands = (0..self.rng.usize(1..4)).map(|_| self.command(&commanded, section)).collect();
            let separator = self.spelt(["\n      [] ".into(), " ];\n      [ ".into()]);
            let mut commands = self.unordered(commands, &separator);
            if !self.chance(3) {
                commands += &format!("{separator}ELSE --> {}", self.body(&commanded, section));
            }
            items.push(format!("[ {commands} ]"));
        }
        self.roots.truncate(outer);
        (!items.is_empty()).then(|| self.unordered(items, ";\n      "))
    }

    fn command(&mut self, targets: &[Target], section: Section) -> String {
        if self.chance(5) {
            let ty = self.familiar_type();
            let (name, command) = self.bind(&ty, |this, _| this.command(targets, section));
            return format!("([] ({name}: {}): {command})", ty.text);
        }
        let label = if self.chance(3) { self.fresh('l') + ": " } else { String::new() };
        let depth = self.rng.usize(..2);
        let guard = if self.chance(5) { "TRUE".into() } else { self.condition(depth) };
        format!("{label}{guard} --> {}", self.body(targets, section))
    }

    fn body(&mut self, targets: &[Target], section: Section) -> String {
        let mut items = Vec::new();
        for target in targets {
            if !self.chance(4) {
                items.extend(self.assignments(target, section));
            }
        }
        self.unordered(items, "; ")
    }

    /// They do not overlap.
    fn assignments(&mut self, target: &Target, section: Section) -> Vec<String> {
        let mut parts = target.ty.parts();
        match (self.rng.usize(..6), &target.ty.kind) {
            _ if !target.path.is_empty() => vec![self.assignment(target, section)],
            (0, Kind::Array(index, element)) if !index.is_hidden() => {
                let (name, inner) = self.bind(index, |this, name| {
                    this.assignment(&target.part((format!("[{name}]"), (**element).clone())), section)
                });
                vec![format!("(FORALL ({name}: {}): {inner})", index.text)]
            }
            (1 | 2, _) if !parts.is_empty() => {
                self.rng.shuffle(&mut parts);
                parts.truncate(self.rng.usize(1..4));
                parts.into_iter().map(|part| self.assignment(&target.part(part), section)).collect()
            }
            (3 | 4, _) if section == Section::Transition => {
                let part = self.without(&format!("{}'", target.var.name), |this| this.path(&target.ty));
                vec![self.assignment(&target.part(part), section)]
            }
            _ => vec![self.assignment(target, section)],
        }
    }

    fn assignment(&mut self, Target { var, path, ty }: &Target, section: Section) -> String {
        let own = format!("{}{}", var.name, if section == Section::Transition { "'" } else { "" });
        let depth = if section == Section::Initialization { usize::from(self.chance(4)) } else { self.rng.usize(1..3) };
        self.without(&own, |this| {
            if !ty.has_ring() && this.chance(6) {
                format!("{own}{path} IN {}", this.set(ty, depth.min(1)))
            } else if this.oversteps && matches!(ty.kind, Kind::Numbers { .. }) && depth > 0 && this.rng.bool() {
                format!("{own}{path} = {}", this.number(depth))
            } else if section == Section::Initialization && this.rng.bool() {
                format!("{own}{path} = {}", this.literal(ty))
            } else {
                format!("{own}{path} = {}", this.expr(ty, depth))
            }
        })
    }

    fn without<T>(&mut self, hidden: &str, generate: impl FnOnce(&mut Self) -> T) -> T {
        let all = self.roots.clone();
        self.roots.retain(|root| root.text != hidden);
        let result = generate(self);
        self.roots = all;
        result
    }
}
