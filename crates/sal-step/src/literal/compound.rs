//! Reads the literals that [`Compound::literal`] writes.

use sal_ir::{Compound, Layout, Sort, SortKind, Terms, Value, VarId};

use super::{MAX_DEPTH, Reader};

/// For each leaf, its value if the text settles that.
type Leaves = Vec<Option<Value>>;

/// The values that `text` gives to the leaves of one entry of a trace.
pub fn parse_entry(terms: &Terms, entry: &Compound, text: &str) -> Option<Vec<(VarId, Value)>> {
    let sorts: Vec<Sort> = entry.leaves.iter().map(|&leaf| terms.info(leaf).sort).collect();
    let mut reader = Reader { terms, rest: text };
    let values = reader.laid_out(&entry.layout, &sorts, 0).filter(|_| reader.rest.trim().is_empty())?;
    Some(entry.leaves.iter().zip(values).filter_map(|(&leaf, value)| Some((leaf, value?))).collect())
}

impl Reader<'_> {
    fn laid_out(&mut self, layout: &Layout, sorts: &[Sort], depth: usize) -> Option<Leaves> {
        let (terms, depth) = (self.terms, Some(depth + 1).filter(|&depth| depth < MAX_DEPTH)?);
        match layout {
            Layout::Leaf => Some(vec![Some(self.value(*sorts.first()?, depth)?)]),
            Layout::Tuple(parts) => self.list(["(", ")"], parts.iter().map(|part| (None, part)), sorts, depth),
            Layout::Record(fields) => {
                self.list(["(#", "#)"], fields.iter().map(|it| (Some(&*it.0), &it.1)), sorts, depth)
            }
            Layout::Table(domain, elements) => {
                let first = &elements.first()?.1;
                let sorts = sorts.get(..first.leaves())?;
                let mut values = vec![self.constant_array(domain, first, sorts, depth)?; elements.len()];
                while self.eat("WITH").is_some() {
                    let at = elements.iter().position(|(index, _)| self.eat(&format!("[{index}] :=")).is_some())?;
                    values[at] = self.element(&elements[at].1, sorts, depth)?;
                }
                Some(values.concat())
            }
            Layout::Arrays(element) => self.arrays(element, sorts, depth),
            Layout::Tagged(constructors, defaults) => {
                let tag @ Value::Enum(_, at) = self.value(*sorts.first()?, depth)? else { return None };
                let start = 1 + constructors.get(..at as usize)?.iter().flatten().map(Layout::leaves).sum::<usize>();
                let fields = constructors.get(at as usize)?.iter().map(|field| (None, field));
                let fields = self.list(["(", ")"], fields, sorts.get(start..)?, depth)?;
                let mut values = defaults.clone();
                values[0] = Some(tag);
                values.get_mut(start..start + fields.len())?.clone_from_slice(&fields);
                Some(values)
            }
            Layout::Recursive(layouts) => {
                let (sort, name) = (*sorts.first()?, self.word());
                let SortKind::Datatype { constructors, .. } = terms.sort_kind(sort) else { return None };
                let at = constructors.iter().position(|constructor| constructor.name == name)?;
                let sorts: Vec<Sort> = constructors[at].fields.iter().map(|field| field.1.unwrap_or(sort)).collect();
                let fields = layouts.get(at)?.iter().map(|field| (None, field.as_ref().unwrap_or(layout)));
                let fields: Option<Vec<Value>> = self.list(["(", ")"], fields, &sorts, depth)?.into_iter().collect();
                Some(vec![fields.map(|fields| Value::Data { sort, constructor: at as u32, fields })])
            }
        }
    }

    /// Without any parts it has no brackets either.
    fn list<'l>(
        &mut self,
        [open, close]: [&str; 2],
        parts: impl Iterator<Item = (Option<&'l str>, &'l Layout)>,
        sorts: &[Sort],
        depth: usize,
    ) -> Option<Leaves> {
        let (mut values, mut separator) = (Vec::new(), open);
        for (name, part) in parts {
            self.eat(std::mem::replace(&mut separator, ","))?;
            name.map_or(Some(()), |name| self.eat(name).and_then(|()| self.eat(":=")))?;
            values.extend(self.laid_out(part, sorts.get(values.len()..values.len() + part.leaves())?, depth)?);
        }
        (separator == open || self.eat(close).is_some()).then_some(values)
    }

    fn constant_array(&mut self, domain: &str, element: &Layout, sorts: &[Sort], depth: usize) -> Option<Leaves> {
        self.eat(&format!("[[i: {domain}]"))?;
        self.laid_out(element, sorts, depth).filter(|_| self.eat("]").is_some())
    }

    /// The right side of a `:=`, where an array is in brackets.
    fn element(&mut self, layout: &Layout, sorts: &[Sort], depth: usize) -> Option<Leaves> {
        if !matches!(layout, Layout::Table(..) | Layout::Arrays(_)) {
            return self.laid_out(layout, sorts, depth);
        }
        self.list(["(", ")"], [(None, layout)].into_iter(), sorts, depth)
    }

    fn arrays(&mut self, layout: &Layout, sorts: &[Sort], depth: usize) -> Option<Leaves> {
        let terms = self.terms;
        let split = |&sort: &Sort| match *terms.sort_kind(sort) {
            SortKind::Array { index, element } => Some((index, element)),
            _ => None,
        };
        let (indices, elements): (Vec<Sort>, Vec<Sort>) = sorts.iter().map(split).collect::<Option<_>>()?;
        let defaults = self.constant_array(&terms.show_sort(*indices.first()?), layout, &elements, depth)?;
        let mut entries = Vec::new();
        while self.eat("WITH [").is_some() {
            let index = self.value(indices[0], depth)?;
            self.eat("] :=")?;
            entries.push((index, self.element(layout, &elements, depth)?));
        }
        let array = |(leaf, default): (usize, Option<Value>)| {
            let entries = entries.iter().map(|(index, values)| Some((index.clone(), values[leaf].clone()?)));
            Some(Value::array(sorts[leaf], default?, entries.collect::<Option<Vec<_>>>()?))
        };
        Some(defaults.into_iter().enumerate().map(array).collect())
    }
}
