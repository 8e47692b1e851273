//! The interpreter for terms. It shares no rules with the simplifier, so each checks the other.

use rustc_hash::FxHashMap;

use crate::arithmetic::{remainder, truncated_quotient};
use crate::{Assignment, Function, IBig, Op, Sort, SortKind, Term, Terms, Value, Var, VarId, VarKind};

/// Quantifiers over larger domains go to the solver.
const ENUMERATE_UP_TO: u64 = 1 << 12;

/// Each call of a recursive function takes some of the stack.
const DEEPEST_CALL: usize = 200;

/// The value depends on a variable that has none, or on a binder over an infinite type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Undecided;

/// Decides a formula with no free variable, for quantifiers over infinite types.
pub type Decide<'a> = &'a dyn Fn(Term) -> Option<bool>;

/// Evaluates terms over one state or one step, remembering subterms.
pub struct Evaluator<'a> {
    terms: &'a Terms,
    rigid: &'a Assignment,
    steps: Vec<&'a Assignment>,
    /// Values that override the assignments: of bound variables, and those given to [`Evaluator::bind`].
    bound: FxHashMap<(VarId, u32), Value>,
    decide: Option<Decide<'a>>,
    memo: FxHashMap<Term, Option<Value>>,
    /// The function whose body this evaluates, and how many calls led here.
    within: Option<Function<'a>>,
    depth: usize,
}

impl<'a> Evaluator<'a> {
    /// `steps` holds the values at step 0, 1 and so on.
    pub fn new(terms: &'a Terms, rigid: &'a Assignment, steps: &[&'a Assignment]) -> Evaluator<'a> {
        let (bound, memo) = Default::default();
        Evaluator { terms, rigid, steps: steps.to_vec(), bound, decide: None, memo, within: None, depth: 0 }
    }

    pub fn deciding_with(self, decide: Option<Decide<'a>>) -> Evaluator<'a> {
        Evaluator { decide, ..self }
    }

    /// Gives a value to a variable that no evaluation has read yet.
    pub fn bind(&mut self, var: VarId, step: u32, value: Value) {
        self.bound.insert((var, step), value);
    }

    pub fn holds(&mut self, term: Term) -> Result<bool, Undecided> {
        self.value(term)?.as_bool().ok_or(Undecided)
    }

    pub fn value(&mut self, root: Term) -> Result<Value, Undecided> {
        // Each entry is a term and the number of its operands that have been looked at.
        let mut pending = vec![(root, 0)];
        while let Some((term, seen)) = pending.pop() {
            if self.memo.contains_key(&term) {
                continue;
            }
            match self.next_operand(term, seen) {
                Some(operand) => pending.extend([(term, seen + 1), (operand, 0)]),
                None => {
                    let value = self.apply(term).or_else(|| self.ask_solver(term));
                    self.memo.insert(term, value);
                }
            }
        }
        self.known(root).cloned().ok_or(Undecided)
    }

    fn known(&self, term: Term) -> Option<&Value> {
        self.memo.get(&term)?.as_ref()
    }

    fn truth(&self, term: Term) -> Option<bool> {
        self.known(term)?.as_bool()
    }

    fn next_operand(&self, term: Term, seen: usize) -> Option<Term> {
        let args = self.terms.args(term);
        match self.terms.op(term) {
            Op::Forall(_) | Op::Exists(_) | Op::Lambda(_) | Op::Function | Op::Temporal(_) => None,
            Op::And if seen > 0 && self.truth(args[seen - 1]) == Some(false) => None,
            Op::Or if seen > 0 && self.truth(args[seen - 1]) == Some(true) => None,
            Op::Ite if seen == 1 => Some(args[if self.truth(args[0])? { 1 } else { 2 }]),
            Op::Ite if seen == 2 => None,
            _ => args.get(seen).copied(),
        }
    }

    fn lookup(&self, var: VarId, step: u32) -> Option<&Value> {
        self.bound.get(&(var, step)).or_else(|| match self.terms.info(var).kind {
            VarKind::Rigid => self.rigid.get(&var),
            _ => self.steps.get(step as usize)?.get(&var),
        })
    }

    fn apply(&self, term: Term) -> Option<Value> {
        let node = self.terms.node(term);
        let (args, sort) = (&node.args, node.sort);
        let arg = |index: usize| self.known(args[index]);
        let num = |index: usize| arg(index)?.as_num();
        Some(match node.op {
            Op::Bool(value) => Value::Bool(value),
            Op::Num(ref value) => Value::Num(value.clone()),
            Op::Enum(index) => Value::Enum(sort, index),
            Op::Var(var, step) => self.lookup(var, step)?.clone(),
            Op::Not => Value::Bool(!self.truth(args[0])?),
            Op::And => Value::Bool(!any(args.iter().map(|&arg| self.truth(arg).map(|holds| !holds)))?),
            Op::Or => Value::Bool(any(args.iter().map(|&arg| self.truth(arg)))?),
            Op::Ite => arg(if self.truth(args[0])? { 1 } else { 2 })?.clone(),
            Op::Eq => Value::Bool(!self.differ(arg(0)?, arg(1)?)?),
            Op::Le => Value::Bool(arg(0)?.compare(arg(1)?)?.is_le()),
            Op::Lt => Value::Bool(arg(0)?.compare(arg(1)?)?.is_lt()),
            Op::Add => (0..args.len()).try_fold(Value::int(0), |sum, index| sum.plus(arg(index)?))?,
            Op::Mul => arg(0)?.times(arg(1)?)?,
            Op::Div => arg(0)?.times(&arg(1)?.inverse()?)?,
            Op::IntDiv => Value::Num(truncated_quotient(num(0)?, num(1)?)),
            Op::Mod => Value::Num(remainder(num(0)?, num(1)?)),
            Op::Elementary(_) => return None,
            Op::Floor => Value::Num(arg(0)?.floor()?.into()),
            Op::Select => element_at(self.terms, arg(0)?, arg(1)?)?.clone(),
            Op::Store => {
                let Value::Array { default, entries, .. } = arg(0)? else { return None };
                let index = entry_at(self.terms, entries, arg(1)?)?.map_or(arg(1)?, |(known, _)| known);
                let entry = (index.clone(), arg(2)?.clone());
                Value::array(sort, (**default).clone(), entries.iter().cloned().chain([entry]))
            }
            Op::ConstArray => Value::array(sort, arg(0)?.clone(), []),
            Op::Construct(constructor) => {
                let fields = (0..args.len()).map(|index| arg(index).cloned()).collect::<Option<_>>()?;
                Value::Data { sort, constructor, fields }
            }
            Op::Is(wanted) => Value::Bool(matches!(arg(0)?, Value::Data { constructor, .. } if *constructor == wanted)),
            Op::Field(wanted, field) => match arg(0)? {
                Value::Data { constructor, fields, .. } if *constructor == wanted => {
                    fields.get(field as usize)?.clone()
                }
                _ => return None,
            },
            Op::Forall(var) => Value::Bool(!self.some_instance_is(false, var, args[0])?),
            Op::Exists(var) => Value::Bool(self.some_instance_is(true, var, args[0])?),
            Op::Lambda(var) => {
                let entry = |index: Value| Some((index.clone(), self.value_with(var, index, args[0])?));
                let entries: Vec<_> = self.elements(self.terms.info(var).sort)?.map(entry).collect::<Option<_>>()?;
                Value::array(sort, entries[0].1.clone(), entries)
            }
            Op::Call => self.call(args[0], (1..args.len()).map(|index| arg(index).cloned()).collect::<Option<_>>()?)?,
            Op::Function | Op::Temporal(_) => return None,
        })
    }

    fn call(&self, callee: Term, arguments: Vec<Value>) -> Option<Value> {
        let own = self.within.filter(|function| function.itself == callee);
        let function = own.or_else(|| self.terms.as_function(callee)).filter(|_| self.depth < DEEPEST_CALL)?;
        let mut inner = Evaluator::new(self.terms, self.rigid, &[]);
        (inner.within, inner.depth) = (Some(function), self.depth + 1);
        for (&parameter, value) in function.parameters.iter().zip(arguments) {
            inner.bind(self.terms.as_var(parameter)?.0, 0, value);
        }
        inner.value(function.body).ok()
    }

    fn some_instance_is(&self, wanted: bool, var: VarId, body: Term) -> Option<bool> {
        let is_wanted = |value: Value| Some(self.value_with(var, value, body)?.as_bool()? == wanted);
        if let Some(elements) = self.elements(self.terms.info(var).sort) {
            return any(elements.map(is_wanted));
        }
        let size = self.terms.domain_size(var).or_else(|| self.size_within_guard(wanted, var, body));
        any((0..size.filter(|&size| size <= ENUMERATE_UP_TO)?).map(|at| is_wanted(self.terms.domain_value(var, at))))
    }

    /// How many integers from the least of `var` on can give `body` the `wanted` truth, if it has a guard `var <= top`.
    fn size_within_guard(&self, wanted: bool, var: VarId, body: Term) -> Option<u64> {
        let (terms, low) = (self.terms, self.terms.info(var).low.as_ref()?);
        terms.conjuncts(if wanted { body } else { terms.not(body) }).into_iter().find_map(|guard| {
            let (Op::Le, &[bounded, top]) = (terms.op(guard), terms.args(guard)) else { return None };
            (bounded == terms.var(var) && !terms.mentions(top, var)).then_some(())?;
            let top = self.value_with(var, Value::Num(low.clone().into()), top)?.floor()?;
            u64::try_from((top - low + IBig::ONE).max(IBig::ZERO)).ok()
        })
    }

    fn value_with(&self, var: VarId, value: Value, body: Term) -> Option<Value> {
        let mut inner = Evaluator::new(self.terms, self.rigid, &self.steps).deciding_with(self.decide);
        inner.bound = self.bound.clone();
        inner.bind(var, 0, value);
        inner.value(body).ok()
    }

    /// Those of an uninterpreted sort, if the run says how many it has.
    fn elements(&self, sort: Sort) -> Option<impl Iterator<Item = Value> + use<>> {
        matches!(self.terms.sort_kind(sort), SortKind::Uninterpreted { .. }).then_some(())?;
        Some((0..self.terms.universe(self.rigid, sort)?).map(move |index| Value::Element(sort, index)))
    }

    pub(crate) fn differ(&self, left: &Value, right: &Value) -> Option<bool> {
        if let Value::Array { sort, .. } = left
            && let &SortKind::Array { index, .. } = self.terms.sort_kind(*sort)
            && let Some(elements) = self.elements(index)
        {
            let differs_at = |at| self.differ(element_at(self.terms, left, &at)?, element_at(self.terms, right, &at)?);
            return any(elements.map(differs_at));
        }
        differ(self.terms, left, right)
    }

    /// Puts the known values into a formula with a binder, and has the closed formula decided.
    fn ask_solver(&self, term: Term) -> Option<Value> {
        let (terms, decide) = (self.terms, self.decide?);
        if terms.sort(term) != Sort::BOOL || !terms.has_binder(term) || terms.is_temporal(term) {
            return None;
        }
        let mut roots = Vec::new();
        let mut closed = terms.substitute(term, |var, step| match self.lookup(var, step)? {
            Value::Algebraic(root) => {
                let unknown = terms.declare(Var::new("root", Sort::REAL, VarKind::Bound));
                roots.push((unknown, root.describes(terms, terms.var(unknown))));
                Some(terms.var(unknown))
            }
            value => terms.value(value),
        });
        for (unknown, is_root) in roots {
            closed = terms.exists(unknown, terms.and([is_root, closed]));
        }
        match terms.op(closed) {
            Op::Bool(value) => Some(Value::Bool(*value)),
            _ if terms.free_vars([closed]).is_empty() => decide(closed).map(Value::Bool),
            _ => None,
        }
    }
}

/// Three-valued disjunction.
pub(crate) fn any(truths: impl IntoIterator<Item = Option<bool>>) -> Option<bool> {
    let mut result = Some(false);
    for truth in truths {
        match truth {
            Some(true) => return truth,
            Some(false) => {}
            None => result = None,
        }
    }
    result
}

pub(crate) fn element_at<'v>(terms: &Terms, array: &'v Value, index: &Value) -> Option<&'v Value> {
    let Value::Array { default, entries, .. } = array else { return None };
    Some(entry_at(terms, entries, index)?.map_or(&**default, |(_, element)| element))
}

/// The entry for `index`, or that there is none, if that can be told.
fn entry_at<'v>(terms: &Terms, entries: &'v [(Value, Value)], index: &Value) -> Option<Option<&'v (Value, Value)>> {
    if index.is_rational() {
        return Some(entries.binary_search_by(|(key, _)| key.cmp(index)).ok().map(|found| &entries[found]));
    }
    for entry in entries {
        if !differ(terms, &entry.0, index)? {
            return Some(Some(entry));
        }
    }
    Some(None)
}

/// Extensional inequality: over a finite index sort, arrays with different defaults can be equal.
pub(crate) fn differ(terms: &Terms, left: &Value, right: &Value) -> Option<bool> {
    match (left, right) {
        _ if left == right => Some(false),
        (Value::Algebraic(_), Value::Algebraic(_)) => Some(left.compare(right)?.is_ne()),
        (Value::Data { constructor, fields, .. }, Value::Data { constructor: other, fields: others, .. })
            if constructor == other =>
        {
            any(fields.iter().zip(others).map(|(one, other)| differ(terms, one, other)))
        }
        (Value::Array { sort, default, entries }, Value::Array { default: other, entries: others, .. }) => {
            let keys: std::collections::BTreeSet<&Value> = entries.iter().chain(others).map(|(key, _)| key).collect();
            let SortKind::Array { index, .. } = terms.sort_kind(*sort) else { return None };
            let unlisted_index = match terms.sort_kind(*index) {
                SortKind::Bool => Some(keys.len() < 2),
                SortKind::Enum { elements, .. } => Some(keys.len() < elements.len()),
                SortKind::Int | SortKind::Real => Some(true),
                _ => keys.is_empty().then_some(true),
            };
            let defaults_agree = any([unlisted_index, differ(terms, default, other)].map(|truth| truth.map(|it| !it)));
            let listed =
                keys.iter().map(|key| differ(terms, element_at(terms, left, key)?, element_at(terms, right, key)?));
            any(listed.chain([defaults_agree.map(|agree| !agree)]))
        }
        _ => Some(true),
    }
}
