//! The values of a state as SAL literals.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Compound, Layout};
use crate::{Assignment, SortKind, System, Terms, Value, VarId};

impl System {
    /// `vars` as a trace lists them: the name and the leaves of each entry. The leaves of a datatype's value make one.
    pub fn entries(&self, vars: &[VarId]) -> Vec<Compound> {
        let compounds = &self.spelling.compounds;
        let owners: FxHashMap<VarId, usize> =
            compounds.iter().enumerate().flat_map(|(at, it)| it.leaves.iter().map(move |&leaf| (leaf, at))).collect();
        let mut listed = FxHashSet::default();
        let entry = |&var: &VarId| match owners.get(&var) {
            Some(&at) => listed.insert(at).then(|| compounds[at].clone()),
            None => Some(Compound::of_leaf(&self.terms, var)),
        };
        vars.iter().filter_map(entry).collect()
    }
}

impl Compound {
    pub fn of_leaf(terms: &Terms, var: VarId) -> Compound {
        Compound { name: terms.info(var).name.clone(), leaves: vec![var], layout: Layout::Leaf }
    }

    /// `None` if a leaf that it needs has no value.
    pub fn literal(&self, terms: &Terms, values: &Assignment) -> Option<String> {
        literal(terms, &self.layout, &self.leaves.iter().map(|leaf| values.get(leaf)).collect::<Vec<_>>())
    }
}

/// The literals of consecutive parts.
fn each<'l>(terms: &Terms, parts: impl Iterator<Item = &'l Layout>, leaves: &[Option<&Value>]) -> Option<Vec<String>> {
    let mut rest = leaves;
    let shown = |part: &Layout| {
        let own;
        (own, rest) = rest.split_at_checked(part.leaves())?;
        literal(terms, part, own)
    };
    parts.map(shown).collect()
}

fn literal(terms: &Terms, layout: &Layout, leaves: &[Option<&Value>]) -> Option<String> {
    let applied = |name: &str, fields: Vec<String>| match fields.is_empty() {
        true => name.to_owned(),
        false => format!("{name}({})", fields.join(", ")),
    };
    Some(match layout {
        Layout::Leaf => terms.show_value((*leaves.first()?)?),
        Layout::Tuple(parts) => format!("({})", each(terms, parts.iter(), leaves)?.join(", ")),
        Layout::Record(fields) => {
            let values = each(terms, fields.iter().map(|(_, field)| field), leaves)?;
            let fields = fields.iter().zip(values).map(|((name, _), value)| format!("{name} := {value}"));
            format!("(# {} #)", fields.collect::<Vec<_>>().join(", "))
        }
        Layout::Table(domain, elements) => {
            let values = each(terms, elements.iter().map(|(_, element)| element), leaves)?;
            array(domain, values.first()?.clone(), elements.iter().map(|(index, _)| index.clone()).zip(values))
        }
        Layout::Arrays(element) => arrays(terms, element, leaves)?,
        Layout::Tagged(constructors, _) => {
            let tag @ &Value::Enum(_, at) = (*leaves.first()?)? else { return None };
            let before: usize = constructors.get(..at as usize)?.iter().flatten().map(Layout::leaves).sum();
            let fields = each(terms, constructors.get(at as usize)?.iter(), leaves.get(1 + before..)?)?;
            applied(&terms.show_value(tag), fields)
        }
        Layout::Recursive(layouts) => {
            let Value::Data { sort, constructor, fields } = (*leaves.first()?)? else { return None };
            let SortKind::Datatype { constructors, .. } = terms.sort_kind(*sort) else { return None };
            let parts = layouts.get(*constructor as usize)?.iter().map(|field| field.as_ref().unwrap_or(layout));
            let fields = each(terms, parts, &fields.iter().map(Some).collect::<Vec<_>>())?;
            applied(&constructors[*constructor as usize].name, fields)
        }
    })
}

fn arrays(terms: &Terms, element: &Layout, leaves: &[Option<&Value>]) -> Option<String> {
    let (mut tables, mut domain) = (Vec::new(), None);
    for leaf in leaves {
        let Value::Array { sort, default, entries } = (*leaf)? else { return None };
        let SortKind::Array { index, .. } = terms.sort_kind(*sort) else { return None };
        domain = Some(*index);
        tables.push((&**default, entries));
    }
    let at = |index: Option<&Value>| {
        let found = tables.iter().map(|&(default, entries)| {
            Some(entries.iter().find(|entry| Some(&entry.0) == index).map_or(default, |entry| &entry.1))
        });
        literal(terms, element, &found.collect::<Vec<_>>())
    };
    let indices: BTreeSet<&Value> = tables.iter().flat_map(|(_, entries)| entries.iter().map(|it| &it.0)).collect();
    let entries = indices.into_iter().map(|index| Some((terms.show_value(index), at(Some(index))?)));
    Some(array(&terms.show_sort(domain?), at(None)?, entries.collect::<Option<Vec<_>>>()?.into_iter()))
}

fn array(domain: &str, default: String, entries: impl Iterator<Item = (String, String)>) -> String {
    let update = |(index, value): (String, String)| match value.starts_with('[') {
        true => format!(" WITH [{index}] := ({value})"),
        false => format!(" WITH [{index}] := {value}"),
    };
    let updates: String = entries.filter(|(_, value)| *value != default).map(update).collect();
    format!("[[i: {domain}] {default}]{updates}")
}
