//! Tells whether terms from a source that is not trusted make sense.

use rustc_hash::FxHashMap;

use crate::{Op, Sort, SortKind, Term, Terms, VarId, VarKind};

impl Terms {
    /// Whether `op` applies to `args`. Only the operators that cannot infer their `sort` read it.
    pub fn applies(&self, op: &Op, args: &[Term], sort: Sort) -> bool {
        if !self.has_sort(sort) {
            return false;
        }
        let sorts: Vec<Sort> = args.iter().map(|&arg| self.sort(arg)).collect();
        let fits = |given: Sort, wanted: Sort| given == wanted || (given, wanted) == (Sort::INT, Sort::REAL);
        let agree = |one: Sort, other: Sort| fits(one, other) || fits(other, one);
        let binds = |var: VarId| self.has_var(var) && self.info(var).kind == VarKind::Bound;
        let array = |sort: Sort| match *self.sort_kind(sort) {
            SortKind::Array { index, element } => Some((index, element)),
            _ => None,
        };
        let fields = |sort: Sort, constructor: u32| match self.sort_kind(sort) {
            SortKind::Datatype { constructors, .. } => Some(&constructors.get(constructor as usize)?.fields),
            _ => None,
        };
        match (op, &sorts[..]) {
            (Op::Bool(_), []) => sort == Sort::BOOL,
            (Op::Num(value), []) => sort == if value.is_int() { Sort::INT } else { Sort::REAL },
            (&Op::Enum(index), []) => {
                matches!(self.sort_kind(sort), SortKind::Enum { elements, .. } if (index as usize) < elements.len())
            }
            (&Op::Var(var, _), []) => self.has_var(var) && self.info(var).sort == sort,
            (Op::Not, [Sort::BOOL]) => true,
            (Op::And | Op::Or, _) => sorts.iter().all(|&sort| sort == Sort::BOOL),
            (Op::Ite, &[Sort::BOOL, one, other]) | (Op::Eq, &[one, other]) => agree(one, other),
            (Op::Add, _)
            | (Op::Floor | Op::Elementary(_), [_])
            | (Op::Le | Op::Lt | Op::Mul | Op::Div | Op::IntDiv | Op::Mod, [_, _]) => {
                sorts.iter().all(|sort| sort.is_numeric())
            }
            (Op::Select, &[whole, at]) => array(whole).is_some_and(|(index, _)| agree(at, index)),
            (Op::Store, &[whole, at, value]) => {
                array(whole).is_some_and(|(index, element)| agree(at, index) && fits(value, element))
            }
            (Op::ConstArray, &[value]) => array(sort).is_some_and(|(_, element)| fits(value, element)),
            (&Op::Lambda(var), &[value]) => array(sort)
                .is_some_and(|(index, element)| binds(var) && self.info(var).sort == index && fits(value, element)),
            (&Op::Construct(constructor), _) => fields(sort, constructor).is_some_and(|fields| {
                fields.len() == sorts.len()
                    && fields.iter().zip(&sorts).all(|((_, wanted), &given)| fits(given, wanted.unwrap_or(sort)))
            }),
            (&Op::Is(constructor), &[data]) => fields(data, constructor).is_some(),
            (&Op::Field(constructor, field), &[data]) => {
                fields(data, constructor).is_some_and(|fields| (field as usize) < fields.len())
            }
            (&Op::Forall(var) | &Op::Exists(var), [Sort::BOOL]) => binds(var),
            (Op::Function, _) => self.is_well_founded(args),
            (Op::Call, &[function, ref given @ ..]) => {
                let wanted = self.index_sorts(function);
                !given.is_empty()
                    && given.len() == wanted.len()
                    && given.iter().zip(wanted).all(|(&it, to)| fits(it, to))
            }
            _ => false,
        }
    }

    /// Whether `formula` is Boolean and well sorted, has no temporal operator, and reads only the variables that
    /// its own binders bind or that `may_read` allows at their step.
    pub fn is_formula(&self, formula: Term, may_read: impl Fn(VarId, u32) -> bool) -> bool {
        if formula.index() >= self.count() || self.sort(formula) != Sort::BOOL {
            return false;
        }
        let mut unbound: FxHashMap<Term, Vec<VarId>> = FxHashMap::default();
        for term in self.post_order([formula]) {
            let node = self.node(term);
            if !self.applies(&node.op, &node.args, node.sort) {
                return false;
            }
            let mut open: Vec<VarId> = node.args.iter().filter_map(|arg| unbound.get(arg)).flatten().copied().collect();
            match node.op {
                Op::Var(var, _) if self.info(var).kind == VarKind::Bound => open.push(var),
                Op::Var(var, step) if !may_read(var, step) => return false,
                Op::Forall(var) | Op::Exists(var) | Op::Lambda(var) => open.retain(|&other| other != var),
                // It has been seen to read no other bound variable.
                Op::Function => open.clear(),
                _ => {}
            }
            if !open.is_empty() {
                open.sort_unstable();
                open.dedup();
                unbound.insert(term, open);
            }
        }
        !unbound.contains_key(&formula)
    }
}
