//! Reads the values that an outside solver gives.

use rustc_hash::FxHashMap;
use sal_ir::{Sort, SortKind, Terms, Value};

use crate::smtlib::expression::Expression;
use crate::smtlib::names;

/// Names can be defined by others, and even by themselves.
const DEEPEST: u32 = 1000;

pub(super) struct Reader<'a> {
    terms: &'a Terms,
    /// What each `let` so far has named.
    named: FxHashMap<&'a str, &'a Expression>,
    /// The elements of uninterpreted sorts, numbered by their place.
    elements: Vec<&'a str>,
}

impl<'a> Reader<'a> {
    pub fn new(terms: &'a Terms) -> Reader<'a> {
        Reader { terms, named: FxHashMap::default(), elements: Vec::new() }
    }

    pub fn value(&mut self, expression: &'a Expression, sort: Sort, depth: u32) -> Option<Value> {
        let (terms, depth) = (self.terms, Some(depth + 1).filter(|&depth| depth < DEEPEST)?);
        let constructor = |name: &str| {
            let index = name.rsplit_once('.')?.1.parse().ok()?;
            (names::constructor(terms, sort, index)? == name).then_some(index)
        };
        match (terms.sort_kind(sort), expression.call()?) {
            (_, ("let", [bindings, body])) => {
                for binding in bindings.items()? {
                    let (name, [meaning]) = binding.call()? else { return None };
                    self.named.insert(name, meaning);
                }
                self.value(body, sort, depth)
            }
            (_, (name, [])) if self.named.contains_key(name) => self.value(self.named[name], sort, depth),
            (SortKind::Bool, (word, [])) => word.parse().ok().map(Value::Bool),
            (SortKind::Int | SortKind::Real, _) => expression.number().map(Value::Num),
            (SortKind::Enum { .. }, (word, [])) => Some(Value::Enum(sort, constructor(word).or(word.parse().ok())?)),
            (SortKind::Uninterpreted { .. }, (name, [])) => {
                let index = self.elements.iter().position(|&known| known == name).unwrap_or(self.elements.len());
                self.elements.extend((index == self.elements.len()).then_some(name));
                Some(Value::Element(sort, index as u32))
            }
            (&SortKind::Array { element, .. }, ("const", [default])) => {
                Some(Value::array(sort, self.value(default, element, depth)?, []))
            }
            (&SortKind::Array { index, element }, ("store", [array, key, stored])) => {
                let Value::Array { default, mut entries, .. } = self.value(array, sort, depth)? else { return None };
                entries.push((self.value(key, index, depth)?, self.value(stored, element, depth)?));
                Some(Value::array(sort, *default, entries))
            }
            (SortKind::Datatype { constructors, .. }, (name, args)) => {
                let constructor = constructor(name)?;
                let sorts = constructors[constructor as usize].fields.iter().map(|field| field.1.unwrap_or(sort));
                let fields = sorts.enumerate().map(|(at, sort)| self.value(args.get(at)?, sort, depth));
                Some(Value::Data { sort, constructor, fields: fields.collect::<Option<_>>()? })
            }
            _ => None,
        }
        .filter(|value| value.has_sort(terms, sort))
    }
}
