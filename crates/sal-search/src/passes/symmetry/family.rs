//! Guesses which variables belong to which of several like components, and which hold the index of one.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use sal_ir::{IBig, Op, SortKind, System, Term, Terms, VarId};

/// With fewer components there is nothing to save.
const LEAST_SIZE: usize = 3;
const MOST_FAMILIES: usize = 2;

#[derive(Clone)]
pub(super) struct Family {
    /// Of each component, as it stands between the brackets of a path.
    indices: Vec<String>,
    places: FxHashMap<String, usize>,
    /// The subscripts that range over the family: a path without its subscripts, and the number of one.
    subscripts: FxHashSet<(String, usize)>,
    /// The variables that may hold an index.
    pub pointers: FxHashSet<VarId>,
    /// The index of each component as a value, if there are pointers.
    pub literals: Vec<Term>,
}

/// The path with nothing between its brackets, and what stood there.
fn split(path: &str) -> (String, Vec<&str>) {
    let mut pieces = path.split('[');
    let (mut shape, mut subscripts) = (pieces.next().unwrap_or_default().to_owned(), Vec::new());
    for piece in pieces {
        let (subscript, rest) = piece.split_once(']').unwrap_or((piece, ""));
        subscripts.push(subscript);
        shape.extend(["[]", rest]);
    }
    (shape, subscripts)
}

impl Family {
    /// The likeliest first.
    pub fn guesses(system: &System) -> Vec<Family> {
        let terms = &system.terms;
        let paths = system.vars.iter().chain(&system.rigid).map(|&var| terms.info(var).name.as_str());
        let mut ranges: BTreeMap<(String, usize), Vec<&str>> = BTreeMap::new();
        let mut seen = FxHashSet::default();
        for (shape, subscripts) in paths.chain(system.process.bases().iter().map(|it| it.name.as_str())).map(split) {
            for (at, subscript) in subscripts.into_iter().enumerate() {
                if seen.insert((shape.clone(), at, subscript)) {
                    ranges.entry((shape.clone(), at)).or_default().push(subscript);
                }
            }
        }
        let mut by_range: BTreeMap<Vec<&str>, FxHashSet<(String, usize)>> = BTreeMap::new();
        for (subscript, range) in ranges.into_iter().filter(|it| it.1.len() >= LEAST_SIZE) {
            by_range.entry(range).or_default().insert(subscript);
        }
        let mut families: Vec<_> = by_range.into_iter().collect();
        families.sort_by_key(|(range, subscripts)| std::cmp::Reverse(range.len() * subscripts.len()));
        let family = |(range, subscripts): (Vec<&str>, _)| {
            let indices: Vec<String> = range.into_iter().map(str::to_owned).collect();
            let places = indices.iter().cloned().zip(0..).collect();
            Family { indices, places, subscripts, pointers: FxHashSet::default(), literals: Vec::new() }
        };
        families.into_iter().take(MOST_FAMILIES).map(family).flat_map(|it| it.with_pointers(system)).collect()
    }

    /// With all the variables that could be pointers, with those of them that are shared, and with none.
    fn with_pointers(self, system: &System) -> Vec<Family> {
        let terms = &system.terms;
        let mut counted = FxHashSet::default();
        let definitions = system.definitions.iter().map(|it| it.1);
        for term in terms.post_order(definitions.chain([system.step_formula()])) {
            if matches!(terms.op(term), Op::Add | Op::Mul | Op::Div | Op::IntDiv | Op::Mod) {
                counted.extend(terms.args(term).iter().filter_map(|&arg| terms.as_var(arg)).map(|it| it.0));
            }
        }
        let candidates = system.vars.iter().chain(&system.rigid).copied().chain(system.choices());
        let candidates = candidates.filter(|var| !counted.contains(var) && self.may_point(terms, *var));
        let all: Vec<VarId> = candidates.collect();
        let shared: Vec<VarId> =
            all.iter().copied().filter(|&var| self.owners(&terms.info(var).name).is_empty()).collect();
        let mut choices = vec![all, shared, Vec::new()];
        choices.dedup();
        let family = |pointers: Vec<VarId>| {
            let literals = pointers.first().and_then(|&var| self.values(terms, var)).unwrap_or_default();
            Family { pointers: pointers.into_iter().collect(), literals, ..self.clone() }
        };
        choices.into_iter().map(family).collect()
    }

    /// Besides the indices, a pointer has at most a value for "nobody" at each end.
    fn may_point(&self, terms: &Terms, var: VarId) -> bool {
        terms.domain_size(var).is_some_and(|size| size <= self.size() as u64 + 2) && self.values(terms, var).is_some()
    }

    /// The indices as values of `var`, if it can take all of them.
    fn values(&self, terms: &Terms, var: VarId) -> Option<Vec<Term>> {
        let sort = terms.info(var).sort;
        let value = |index: &String| match terms.sort_kind(sort) {
            SortKind::Enum { elements, .. } => {
                Some(terms.element(sort, elements.iter().position(|it| it == index)? as u32))
            }
            SortKind::Int => {
                Some(terms.num(index.parse::<IBig>().ok()?)).filter(|&it| terms.within_bounds(var, it) == Term::TRUE)
            }
            _ => None,
        };
        self.indices.iter().map(value).collect()
    }

    pub fn size(&self) -> usize {
        self.indices.len()
    }

    fn place(&self, shape: &str, at: usize, subscript: &str) -> Option<usize> {
        self.places.get(subscript).copied().filter(|_| self.subscripts.contains(&(shape.to_owned(), at)))
    }

    /// The components that a variable or a module with this path belongs to.
    pub fn owners(&self, path: &str) -> Vec<usize> {
        let (shape, subscripts) = split(path);
        subscripts.iter().enumerate().filter_map(|(at, subscript)| self.place(&shape, at, subscript)).collect()
    }

    /// The path with each component replaced by the one that it is `moved` to.
    pub fn renamed(&self, path: &str, moved: &dyn Fn(usize) -> usize) -> String {
        let (shape, subscripts) = split(path);
        let mut pieces = shape.split("[]");
        let mut renamed = pieces.next().unwrap_or_default().to_owned();
        for (at, (subscript, rest)) in subscripts.into_iter().zip(pieces).enumerate() {
            let subscript = self.place(&shape, at, subscript).map_or(subscript, |place| &self.indices[moved(place)]);
            renamed.extend(["[", subscript, "]", rest]);
        }
        renamed
    }
}
