//! Whether a system has an initial state: by trying one, and as formulas for a solver.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use crate::{Assignment, Evaluator, Op, Rational, Replayer, SortKind, State, System, Term, Trace, Value, VarId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Start {
    Exists,
    NoState,
    /// No values satisfy the types of the constants.
    NoConstants,
    Undecided,
}

impl System {
    /// Settles the question with `is_satisfiable`, which may not know. For a generic system it is about any instance.
    pub fn start(&self, mut is_satisfiable: impl FnMut(Term) -> Option<bool>) -> Start {
        let initial = self.terms.and([self.state_formula(), self.init_formula()]);
        let mut exists = is_satisfiable(initial);
        if self.generic.is_some() && exists != Some(false) {
            exists = is_satisfiable(self.at_every_index(initial));
        }
        match exists {
            Some(true) => Start::Exists,
            _ if is_satisfiable(self.rigid_formula()) == Some(false) => Start::NoConstants,
            Some(false) => Start::NoState,
            None => Start::Undecided,
        }
    }

    /// What `formula` says of the component that stands for all, said of each.
    fn at_every_index(&self, formula: Term) -> Term {
        let (terms, Some(generic)) = (&self.terms, &self.generic) else { return formula };
        let formula = terms.substitute(formula, |var, _| Some(generic.elements.iter().find(|it| it.0 == var)?.1));
        let has_index = |term: &Term| generic.indices.iter().any(|&index| terms.mentions(*term, index));
        let range = terms.and(terms.conjuncts(self.rigid_formula()).into_iter().filter(has_index));
        let (indexed, shared): (Vec<Term>, Vec<Term>) = terms.conjuncts(formula).into_iter().partition(has_index);
        let fails = terms.project(&generic.indices, 0, terms.and([range, terms.not(terms.and(indexed))]));
        terms.and(shared.into_iter().chain([terms.not(fails)]))
    }

    /// Whether the values that the initial condition spells out, and the first of each other type, are an initial state.
    pub fn has_obvious_start(&self) -> bool {
        let terms = &self.terms;
        let constraints = self.axioms.iter().chain(&self.constraints).map(|constraint| constraint.holds);
        let demands: Vec<Term> = self.init.iter().copied().chain(constraints).collect();
        let definitions = self.definitions.iter().map(|&(_, value)| value);
        if self.generic.is_some()
            || !self.unused_axioms.is_empty()
            || demands.iter().copied().chain(definitions).any(|it| terms.has_binder(it))
        {
            return false;
        }
        let defined: FxHashSet<VarId> = self.definitions.iter().map(|&(var, _)| var).collect();
        let mut values = Assignment::new();
        for vars in [&self.rigid, &self.vars] {
            // The second round sees what later demands have settled.
            for &demand in demands.iter().chain(&demands) {
                if let Some((var, value)) = self.suggestion(demand, &values) {
                    values.insert(var, value);
                }
            }
            for &var in vars {
                let Some(first) = values.get(&var).cloned().or_else(|| self.first_value(var)) else { return false };
                values.insert(var, first);
            }
        }
        values.retain(|var, _| !defined.contains(var));
        let rigid = self.rigid.iter().filter_map(|var| values.remove_entry(var)).collect();
        Replayer::new(self).run(&mut Trace { rigid, states: vec![State::new(values)], ..Trace::default() }).is_ok()
    }

    /// A value that meets `demand`, for a variable that has none yet.
    fn suggestion(&self, demand: Term, values: &Assignment) -> Option<(VarId, Value)> {
        let terms = &self.terms;
        let open = |term: Term| terms.as_var(term).map(|(var, _)| var).filter(|var| !values.contains_key(var));
        let (var, value) = match (terms.op(demand), terms.args(demand)) {
            (Op::Var(..), _) => (open(demand)?, Term::TRUE),
            (Op::Not, &[denied]) => (open(denied)?, Term::FALSE),
            (Op::Eq | Op::Le, &[left, right]) => open(right).zip(Some(left)).or(open(left).zip(Some(right)))?,
            (Op::Lt, &[left, right]) => (open(right)?, terms.add(left, terms.num(1))),
            _ => return None,
        };
        Some((var, Evaluator::new(terms, values, &[values]).value(value).ok()?))
    }

    fn first_value(&self, var: VarId) -> Option<Value> {
        let info = self.terms.info(var);
        Some(match self.terms.sort_kind(info.sort) {
            SortKind::Bool => Value::Bool(false),
            SortKind::Int | SortKind::Real => {
                Value::Num(info.low.as_ref().or(info.high.as_ref()).map_or(Rational::ZERO, |it| it.clone().into()))
            }
            SortKind::Enum { .. } => Value::Enum(info.sort, 0),
            SortKind::Uninterpreted { .. } => Value::Element(info.sort, 0),
            SortKind::Array { .. } | SortKind::Datatype { .. } => return None,
        })
    }
}
