//! A state of the reference as a formula over the variables of a lowered system.

use sal_ir::{SortKind, System, Term};
use sal_reference::{Key, State, Value};

pub fn state_is(system: &System, names: &[impl AsRef<str>], state: &State, step: u32) -> Term {
    let leaves = Leaves { system, step };
    system.terms.and(names.iter().zip(state.iter()).map(|(name, value)| leaves.equal(name.as_ref(), &[], value)))
}

struct Leaves<'s> {
    system: &'s System,
    step: u32,
}

impl Leaves<'_> {
    /// `indices` select from the solver's arrays, which stand for those that are not split into variables.
    fn equal(&self, name: &str, indices: &[Term], value: &Value) -> Term {
        let terms = &self.system.terms;
        match value {
            Value::Compound(parts, _) => terms.and(parts.iter().map(|(key, part)| {
                let inner = format!("{name}{key}");
                match key {
                    Key::Index(Value::Num(index))
                        if !parts.keys().all(|it| self.has_leaves_of(&format!("{name}{it}"))) =>
                    {
                        self.equal(name, &[indices, &[terms.num(index.clone())]].concat(), part)
                    }
                    _ => self.equal(&inner, indices, part),
                }
            })),
            Value::Data { constructor, fields, .. } => {
                let fields = fields.iter().map(|(field, part)| self.equal(&format!("{field}({name})"), indices, part));
                let marked = Some(format!("#tag({name})")).filter(|it| self.has_leaves_of(it));
                let tag = self.leaf(&marked.unwrap_or_else(|| format!("tag({name})")), indices);
                terms.and(fields.chain([self.is_element(tag, constructor)]))
            }
            Value::Element { name: element, .. } => self.is_element(self.leaf(name, indices), element),
            Value::Bool(holds) => terms.eq(self.leaf(name, indices), terms.bool(*holds)),
            Value::Num(number) => terms.eq(self.leaf(name, indices), terms.num(number.clone())),
            Value::Member { index, .. } => terms.eq(self.leaf(name, indices), terms.num(*index)),
            Value::Unknown | Value::Function(_) => unreachable!("{value} in a state"),
        }
    }

    fn has_leaves_of(&self, name: &str) -> bool {
        let is_undefined = |var| self.system.undefined.iter().flat_map(|it| &it.leaves).any(|&(leaf, _)| leaf == var);
        let vars = self.system.vars.iter().filter(|&&var| !is_undefined(var));
        vars.map(|&var| &self.system.terms.info(var).name)
            .any(|leaf| leaf.starts_with(name) || leaf.contains(&format!("({name}")))
    }

    fn leaf(&self, name: &str, indices: &[Term]) -> Term {
        let terms = &self.system.terms;
        let var = self.system.vars.iter().find(|&&var| terms.info(var).name == name);
        let whole = terms.var_at(*var.unwrap_or_else(|| panic!("no variable `{name}`")), self.step);
        indices.iter().fold(whole, |array, &index| terms.select(array, index))
    }

    fn is_element(&self, leaf: Term, name: &str) -> Term {
        let terms = &self.system.terms;
        let SortKind::Enum { elements, .. } = terms.sort_kind(terms.sort(leaf)) else { panic!("no enumeration") };
        let position = elements.iter().position(|element| element == name).expect("an element");
        terms.eq(leaf, terms.element(terms.sort(leaf), position as u32))
    }
}
