//! Moves each component of a family to the place of another.

use rustc_hash::{FxHashMap, FxHashSet};
use sal_ir::{Op, System, Term, Terms, Var, VarId};

use super::family::Family;

pub(super) struct Permutation<'a> {
    terms: &'a Terms,
    vars: FxHashMap<VarId, VarId>,
    pointers: FxHashSet<VarId>,
    /// What becomes of the values of pointers.
    indices: FxHashMap<Term, Term>,
    images: FxHashMap<Term, Images>,
}

#[derive(Clone, Copy)]
struct Images {
    /// A term that has, in the moved state, the value that the original had.
    plain: Option<Term>,
    /// One that has the index to which that value is moved.
    as_index: Option<Term>,
}

impl<'a> Permutation<'a> {
    /// `None` unless it takes the variables one to one to others of the same type.
    pub fn new(system: &'a System, family: &Family, moved: impl Fn(usize) -> usize) -> Option<Permutation<'a>> {
        let terms = &system.terms;
        let all = || system.vars.iter().chain(&system.rigid).copied();
        let mut vars = matched(family, all().map(|var| (terms.info(var).name.as_str(), var)), &moved)?;
        let bases = system.process.bases();
        for (base, image) in matched(family, bases.iter().enumerate().map(|(at, it)| (it.name.as_str(), at)), &moved)? {
            let choices = |at: usize| bases[at].commands.iter().flat_map(|command| command.choices.iter().copied());
            vars.extend(choices(base).zip(choices(image)));
        }
        let kind = |var: &VarId| {
            let Var { sort, kind, low, high, .. } = terms.info(*var);
            (sort, kind, low, high, family.pointers.contains(var))
        };
        let is_alike = vars.iter().all(|(var, image)| kind(var) == kind(image));
        let vars: FxHashMap<VarId, VarId> = vars.into_iter().collect();
        let is_one_to_one = vars.values().collect::<FxHashSet<_>>() == vars.keys().collect();
        let indices = family.literals.iter().enumerate().map(|(at, &it)| (it, family.literals[moved(at)])).collect();
        let (pointers, images) = (family.pointers.clone(), FxHashMap::default());
        (is_alike && is_one_to_one).then_some(Permutation { terms, vars, pointers, indices, images })
    }

    /// The formula that says of the moved state what `formula` says of the state. There is none if it computes with a
    /// pointer.
    pub fn image(&mut self, formula: Term) -> Option<Term> {
        for term in self.terms.post_order_until([formula], |term| self.images.contains_key(&term)) {
            let images = self.node(term);
            self.images.insert(term, images);
        }
        self.images[&formula].plain
    }

    fn node(&self, term: Term) -> Images {
        let (terms, args) = (self.terms, self.terms.args(term));
        if let Some((var, step)) = terms.as_var(term) {
            let (image, points) =
                (terms.var_at(*self.vars.get(&var).unwrap_or(&var), step), self.pointers.contains(&var));
            return Images { plain: Some(image).filter(|_| !points), as_index: Some(image).filter(|_| points) };
        }
        let plain: Option<Vec<Term>> = args.iter().map(|arg| self.images[arg].plain).collect();
        let as_index = |at: usize| self.images[&args[at]].as_index;
        Images {
            plain: plain.map(|args| terms.rebuild(term, &args)).or_else(|| match terms.op(term) {
                Op::Eq => Some(terms.eq(as_index(0)?, as_index(1)?)),
                Op::Le | Op::Lt => self.range(term),
                _ => None,
            }),
            as_index: match terms.op(term) {
                Op::Ite => (|| Some(terms.ite(self.images[&args[0]].plain?, as_index(1)?, as_index(2)?)))(),
                _ => terms.is_literal(term).then(|| *self.indices.get(&term).unwrap_or(&term)),
            },
        }
    }

    /// The image of a comparison of a pointer with a number.
    fn range(&self, comparison: Term) -> Option<Term> {
        let (terms, args) = (self.terms, self.terms.args(comparison));
        let pointer = args[usize::from(terms.is_literal(args[0]))];
        let (var, image) = (terms.as_var(pointer)?.0, self.images[&pointer].as_index?);
        args.iter().any(|&arg| terms.is_literal(arg)).then_some(())?;
        let values = (0..terms.domain_size(var)?).filter_map(|index| terms.value(&terms.domain_value(var, index)));
        let (inside, outside): (Vec<Term>, Vec<Term>) =
            values.partition(|&value| terms.substitute(comparison, |_, _| Some(value)) == Term::TRUE);
        let any =
            |values: &[Term]| terms.or(values.iter().map(|it| terms.eq(image, *self.indices.get(it).unwrap_or(it))));
        Some(if inside.len() <= outside.len() { any(&inside) } else { terms.not(any(&outside)) })
    }
}

/// Pairs each item that belongs to a component with the one whose path is the moved path. Several of one path are
/// paired in order.
fn matched<'n, T: Copy>(
    family: &Family,
    items: impl Iterator<Item = (&'n str, T)>,
    moved: &dyn Fn(usize) -> usize,
) -> Option<Vec<(T, T)>> {
    let mut by_path: std::collections::BTreeMap<&str, Vec<T>> = Default::default();
    items.for_each(|(path, item)| by_path.entry(path).or_default().push(item));
    let mut pairs = Vec::new();
    for (path, own) in &by_path {
        let images = by_path.get(family.renamed(path, moved).as_str()).filter(|it| it.len() == own.len())?;
        pairs.extend(own.iter().copied().zip(images.iter().copied()));
    }
    Some(pairs)
}
