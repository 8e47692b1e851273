//! Which numeric variables hold the same kind of thing, as the model's comparisons and assignments tell.

use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;
use sal_ir::{Op, Sort, Term, Terms, VarId};

/// The class of what arrays are read at.
const INDICES: usize = 0;

/// Of the constants that a class meets, only so many are kept.
const MOST_CONSTANTS: usize = 6;

pub(super) struct Classes {
    members: FxHashMap<VarId, usize>,
    classes: UnionFind<usize>,
    constants: Vec<(usize, Term)>,
    /// The members that are compared by size, or added to.
    ordered: Vec<usize>,
}

impl Classes {
    /// The formulas are first-order.
    pub fn of(terms: &Terms, formulas: impl IntoIterator<Item = Term>) -> Classes {
        let (members, constants, ordered) = Default::default();
        let mut this = Classes { members, classes: UnionFind::new(1), constants, ordered };
        for term in terms.post_order(formulas) {
            match (terms.op(term), terms.args(term)) {
                (op @ (Op::Eq | Op::Le | Op::Lt), sides) if terms.sort(sides[0]).is_numeric() => {
                    let class = this.join(terms, None, sides);
                    let is_sum = |it: Term| *terms.op(it) == Op::Add;
                    let is_ordered = *op != Op::Eq
                        || terms
                            .post_order_until(sides.iter().copied(), |it| *terms.op(it) == Op::Select)
                            .into_iter()
                            .any(is_sum);
                    this.ordered.extend(class.filter(|_| is_ordered));
                }
                (Op::Select, &[_, index]) if terms.sort(index) == Sort::INT => {
                    _ = this.join(terms, Some(INDICES), &[index])
                }
                _ => {}
            }
        }
        this
    }

    fn join(&mut self, terms: &Terms, mut class: Option<usize>, roots: &[Term]) -> Option<usize> {
        let (mut pending, mut constants) = (roots.to_vec(), Vec::new());
        let mut seen = rustc_hash::FxHashSet::default();
        while let Some(term) = pending.pop() {
            let args = terms.args(term);
            match terms.op(term) {
                _ if !seen.insert(term) => {}
                Op::Num(_) => constants.push(term),
                Op::Ite => pending.extend(&args[1..]),
                Op::Var(..) | Op::Select if let Some((var, _)) = terms.as_var(terms.path(term).0) => {
                    let member = *self.members.entry(var).or_insert_with(|| self.classes.new_set());
                    self.classes.union(*class.get_or_insert(member), member);
                }
                _ => pending.extend(args.iter().filter(|&&arg| !terms.is_literal(arg))),
            }
        }
        self.constants.extend(constants.into_iter().filter_map(|constant| Some((class?, constant))));
        class
    }

    fn is_in(&self, var: VarId, class: usize) -> bool {
        self.members.get(&var).is_some_and(|&member| self.classes.equiv(member, class))
    }

    pub fn is_index(&self, var: VarId) -> bool {
        self.is_in(var, INDICES)
    }

    pub fn are_alike(&self, one: VarId, other: VarId) -> bool {
        self.members.get(&other).is_some_and(|&class| self.is_in(one, class))
    }

    pub fn is_ordered(&self, var: VarId) -> bool {
        self.ordered.iter().any(|&class| self.is_in(var, class))
    }

    pub fn constants(&self, var: VarId) -> Vec<Term> {
        let mut constants: Vec<Term> =
            self.constants.iter().filter(|it| self.is_in(var, it.0)).map(|it| it.1).collect();
        constants.sort_unstable();
        constants.dedup();
        constants.truncate(MOST_CONSTANTS);
        constants
    }
}
