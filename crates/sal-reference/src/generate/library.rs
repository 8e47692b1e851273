//! A parametric context, and its instances.

use sal_sema::hir::VarClass;

use super::base::Var;
use super::names::{fresh_parts, replace_words};
use super::types::{Kind, Ty};
use super::{Generator, Root};

#[derive(Clone)]
pub struct Library {
    /// Its names have the numbers up to this.
    pub names: usize,
    pub is_imported: bool,
    types: Vec<Ty>,
    roots: Vec<Root>,
    /// A module, and its one variable, which is an OUTPUT of the type parameter.
    module: String,
    output: String,
}

struct Instance {
    element: Ty,
    /// The actuals for `one`, `another` and `amount`.
    values: [String; 3],
    /// What stands before its names.
    prefix: String,
}

impl Instance {
    fn reference(&self) -> String {
        format!("library{{{}, {}}}", self.element.text, self.values.join(", "))
    }

    fn text(&self, text: &str) -> String {
        replace_words(text, |word| match word {
            "one" => Some(self.values[0].clone()),
            "another" => Some(self.values[1].clone()),
            _ => fresh_parts(word).filter(|&(letter, _)| letter != 'f').map(|_| format!("{}{word}", self.prefix)),
        })
    }

    fn ty(&self, ty: &Ty) -> Ty {
        let parts = |parts: &[(String, Ty)]| parts.iter().map(|(name, ty)| (self.text(name), self.ty(ty))).collect();
        let kind = match &ty.kind {
            Kind::Opaque(_) => return self.element.clone(),
            Kind::Enum(names) => Kind::Enum(names.iter().map(|name| self.text(name)).collect()),
            Kind::Data(all) => Kind::Data(all.iter().map(|(name, fields)| (self.text(name), parts(fields))).collect()),
            Kind::Product(fields) => Kind::Product(parts(fields)),
            Kind::Array(index, element) => Kind::Array(self.ty(index).into(), self.ty(element).into()),
            other => other.clone(),
        };
        Ty { text: self.text(&ty.text), kind }
    }
}

impl Generator {
    pub(super) fn library(&mut self) -> String {
        self.is_in_library = true;
        let element = Ty { text: "Element".into(), kind: Kind::Opaque(vec!["one".into(), "another".into()]) };
        self.types.extend([element.clone(), element.clone()]);
        self.roots.push(Root::constant("amount", &Ty::range(0, 2)));
        if !self.chance(3) {
            let name = self.fresh('c');
            self.declare(format!("{name}: BOOLEAN"));
            self.roots.push(Root::constant(name, &Ty::boolean()));
        }
        for _ in 0..self.rng.usize(1..3) {
            self.defined();
        }
        let (module, output) = (self.fresh('m'), self.fresh('v'));
        let body = self.module(&[Var::new(&output, VarClass::Output, &element)], 1);
        self.declare(format!("{module}: MODULE = {body}"));
        let (types, roots, is_imported) = (self.types[2..].to_vec(), self.roots[1..].to_vec(), self.chance(3));
        let text = self.context("library{Element: TYPE; one, another: Element, amount: [0..2]}");
        self.library = Some(Library { names: self.names, is_imported, types, roots, module, output });
        self.is_in_library = false;
        text
    }

    /// Brings one or two instances into scope. The second is the same as the first, or differs in just one way.
    pub(super) fn use_library(&mut self) {
        let Some(library) = self.library.clone() else { return };
        let element = if self.rng.bool() { self.record_type(vec![Ty::boolean()]) } else { self.ty(4) };
        let mut instance = self.instance(if element.is_plain() { element } else { Ty::boolean() }, "1".into());
        if library.is_imported {
            self.declare(format!("IMPORTING {}", instance.reference()));
            instance.prefix.clear();
        }
        self.bring_in(&library, &instance);
        match (self.rng.usize(..5), &instance.element.kind) {
            (0, _) => return,
            (1, _) => instance.values[2] = "2 - 1".into(),
            (2, _) => instance.values[2] = "2".into(),
            (_, Kind::Product(fields)) => {
                let twin = self.record_type(fields.iter().map(|(_, ty)| ty.clone()).collect());
                instance = self.instance(twin, "1".into());
            }
            _ => instance.values.swap(0, 1),
        }
        let alias = self.fresh('k');
        self.declare(format!("{alias}: CONTEXT = {}", instance.reference()));
        instance.prefix = self.spelt([format!("{alias}!"), format!("{}!", instance.reference())]);
        self.bring_in(&library, &instance);
    }

    fn instance(&mut self, element: Ty, amount: String) -> Instance {
        let values = [element.literal(0), element.literal(element.size() - 1), amount];
        let mut instance = Instance { element, values, prefix: String::new() };
        instance.prefix = format!("{}!", instance.reference());
        instance
    }

    fn bring_in(&mut self, library: &Library, instance: &Instance) {
        self.types.extend(library.types.iter().map(|ty| instance.ty(ty)));
        for Root { text, params, ty, .. } in &library.roots {
            let params = params.iter().map(|param| instance.ty(param)).collect();
            self.roots.push(Root { params, ..Root::constant(instance.text(text), &instance.ty(ty)) });
        }
    }

    /// The library's module with `var` as its output. The instance may depend on an index.
    pub(super) fn library_module(&mut self, var: &Var) -> String {
        let Library { module, output, .. } = self.library.clone().expect("a library");
        let amount = match self.roots.iter().rfind(|root| root.is_variable && root.ty.is_plain()) {
            Some(index) => format!("IF {} = {} THEN 1 ELSE 2 ENDIF", index.text, index.ty.literal(0)),
            None => "1".into(),
        };
        format!("(RENAME {output} TO {} IN {}{module})", var.name, self.instance(var.ty.clone(), amount).prefix)
    }
}
