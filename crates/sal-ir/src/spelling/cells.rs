//! An array over a type of open size, element by element, in a run that says which elements there are.

use super::{Compound, Layout};
use crate::{Assignment, Domain, Evaluator, IBig, System, Terms, Value};

/// An array with more elements is one literal.
const MOST_CELLS: usize = 4_096;

impl Domain {
    /// Those that a run with these constants has, if they can be listed.
    pub fn elements(&self, terms: &Terms, rigid: &Assignment) -> Option<Vec<Value>> {
        let info = terms.info(self.element);
        if let Some(size) = terms.universe(rigid, info.sort) {
            return Some((0..size).map(|index| Value::Element(info.sort, index)).collect());
        } else if let Some(size) = terms.domain_size(self.element).filter(|&size| size <= MOST_CELLS as u64) {
            return Some((0..size).map(|index| terms.domain_value(self.element, index)).collect());
        }
        let (low, mut elements) = (info.low.as_ref().filter(|_| self.holds != crate::Term::TRUE)?, Vec::new());
        for value in (0..MOST_CELLS).map(|offset| Value::Num((low + IBig::from(offset)).into())) {
            if !Evaluator::new(terms, rigid, &[]).holds(self.restricts(terms, terms.value(&value)?)).ok()? {
                return Some(elements);
            }
            elements.push(value);
        }
        None
    }
}

impl System {
    /// The names and literals that show `entry`. It is its own one cell unless it is such an array.
    pub fn cells(&self, entry: &Compound, rigid: &Assignment, values: &Assignment) -> Vec<(String, String)> {
        let whole = || entry.literal(&self.terms, values).map(|literal| (entry.name.clone(), literal));
        self.each_cell(entry, rigid, values).unwrap_or_else(|| whole().into_iter().collect())
    }

    fn each_cell(&self, entry: &Compound, rigid: &Assignment, values: &Assignment) -> Option<Vec<(String, String)>> {
        let (terms, family) = (&self.terms, self.family.as_ref()?);
        let leaves = entry.leaves.iter().map(|leaf| Some((*leaf, values.get(leaf)?.clone())));
        let (mut cells, mut layout) = (vec![(String::new(), leaves.collect::<Option<Assignment>>()?)], &entry.layout);
        for (level, &domain) in family.table(*entry.leaves.first()?)?.domains.iter().enumerate() {
            layout = match layout {
                Layout::Arrays(element) => element,
                Layout::Leaf => layout,
                _ if level > 0 => break,
                _ => return None,
            };
            let elements =
                family.domains[domain].elements(terms, rigid).filter(|it| it.len() * cells.len() <= MOST_CELLS)?;
            let cell = |(indices, arrays): &(String, Assignment), index: &Value| {
                let parts = arrays
                    .iter()
                    .map(|(&leaf, array)| Some((leaf, crate::eval::element_at(terms, array, index)?.clone())));
                Some((format!("{indices}[{}]", terms.show_value(index)), parts.collect::<Option<Assignment>>()?))
            };
            cells = cells
                .iter()
                .flat_map(|row| elements.iter().map(move |index| cell(row, index)))
                .collect::<Option<_>>()?;
        }
        let (head, fields) = entry.name.split_at(entry.name.find('.').unwrap_or(entry.name.len()));
        let element = Compound { layout: layout.clone(), ..entry.clone() };
        cells
            .into_iter()
            .map(|(at, parts)| Some((format!("{head}{at}{fields}"), element.literal(terms, &parts)?)))
            .collect()
    }
}
