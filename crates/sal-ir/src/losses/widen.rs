//! Replaces variables by ones that can hold whatever their equations give them.

use rustc_hash::{FxHashMap, FxHashSet};

use super::equations::{is_fractional, spread};
use crate::ranges::{Range, Ranges};
use crate::{Equation, Op, Process, Sort, System, Term, Terms, Var, VarId};

pub(super) struct Widening {
    terms: Terms,
    /// For each integer variable that has an equation, the one that takes its place.
    pub wider: FxHashMap<VarId, VarId>,
}

impl Widening {
    pub fn new(system: &System) -> Widening {
        let (terms, equations) = (&system.terms, &system.equations);
        let mut fractional = FxHashSet::default();
        let mut search = Search { terms, equations: FxHashMap::default(), found: FxHashMap::default() };
        for equation in equations {
            search.equations.entry(equation.var).or_default().push(equation);
            if equation.value.is_some_and(|value| is_fractional(terms, equation.var, value)) {
                fractional.insert(equation.var);
            }
        }
        spread(terms, equations, &mut fractional, |_| Vec::new());
        let mut wider = FxHashMap::default();
        for &Equation { var, .. } in equations.iter().filter(|it| terms.info(it.var).sort == Sort::INT) {
            wider.entry(var).or_insert_with(|| {
                let (sort, Range { low, high }) = match fractional.contains(&var) {
                    true => (Sort::REAL, Range::default()),
                    false => (Sort::INT, search.range(var)),
                };
                let (low, high) = (low.map(|low| low.floor()), high.map(|high| high.ceil()));
                terms.declare(Var { sort, low, high, ..terms.info(var).clone() })
            });
        }
        Widening { terms: terms.clone(), wider }
    }

    pub fn var(&self, var: VarId) -> VarId {
        self.wider.get(&var).copied().unwrap_or(var)
    }

    pub fn term(&self, root: Term) -> Term {
        self.term_with(root, &mut FxHashMap::default())
    }

    fn term_with(&self, root: Term, memo: &mut FxHashMap<Term, Term>) -> Term {
        let terms = &self.terms;
        for term in terms.post_order_until([root], |term| memo.contains_key(&term)) {
            // Arrays and datatypes keep their sorts, so what goes into one is rounded.
            let is_strict = !matches!(
                terms.op(term),
                Op::Eq
                    | Op::Le
                    | Op::Lt
                    | Op::Ite
                    | Op::Add
                    | Op::Mul
                    | Op::Div
                    | Op::IntDiv
                    | Op::Mod
                    | Op::Floor
                    | Op::Elementary(_)
            );
            let operand = |&arg: &Term| match is_strict && terms.sort(arg) == Sort::INT {
                true => terms.floor(memo[&arg]),
                false => memo[&arg],
            };
            let new = match terms.as_var(term) {
                Some((var, step)) => terms.var_at(self.var(var), step),
                None => terms.rebuild(term, &terms.args(term).iter().map(operand).collect::<Vec<_>>()),
            };
            memo.insert(term, new);
        }
        memo[&root]
    }

    /// The system over the new variables, without the bounds of the old.
    pub fn system(&self, system: &System) -> System {
        let terms = &self.terms;
        let mut system = System { hazards: Vec::new(), equations: Vec::new(), ..system.clone() };
        let mut memo = FxHashMap::default();
        system.map_terms(|term| self.term_with(term, &mut memo));
        let elements = system.generic.iter_mut().flat_map(|generic| &mut generic.elements);
        let paired = system.definitions.iter_mut().chain(elements).map(|(var, _)| var);
        self.rename(system.vars.iter_mut().chain(&mut system.inputs).chain(&mut system.locals).chain(paired));
        self.process(&mut system.process);
        // A step starts only where each value has its type, so rounding changes nothing but the sort.
        for command in system.process.bases_mut().into_iter().flat_map(|base| &mut base.commands) {
            for (var, value) in &mut command.updates {
                if is_fractional(terms, *var, *value) {
                    *value = terms.floor(*value);
                }
            }
        }
        system
    }

    fn rename<'a>(&self, vars: impl IntoIterator<Item = &'a mut VarId>) {
        vars.into_iter().for_each(|var| *var = self.var(*var));
    }

    fn rename_sorted(&self, vars: &mut [VarId]) {
        self.rename(vars.iter_mut());
        vars.sort_unstable();
    }

    fn process(&self, process: &mut Process) {
        match process {
            Process::Base(base) => {
                for vars in [&mut base.controlled, &mut base.defined, &mut base.mentioned] {
                    self.rename_sorted(vars);
                }
                for command in &mut base.commands {
                    let rates = command.flow.iter_mut().flat_map(|flow| &mut flow.rates);
                    self.rename(command.updates.iter_mut().chain(rates).map(|(var, _)| var).chain(&mut command.havoc));
                }
            }
            Process::Sync(parts) => parts.iter_mut().for_each(|part| self.process(part)),
            Process::Async { branches, frame } => {
                self.rename_sorted(frame);
                for branch in branches {
                    self.rename_sorted(&mut branch.writes);
                    self.process(&mut branch.process);
                }
            }
        }
    }
}

/// Finds bounds for the new variables, so that a finite system stays finite.
struct Search<'a> {
    terms: &'a Terms,
    equations: FxHashMap<VarId, Vec<&'a Equation>>,
    found: FxHashMap<VarId, Range>,
}

impl Search<'_> {
    fn range(&mut self, var: VarId) -> Range {
        let terms = self.terms;
        let mut range = Range::declared(terms, var);
        let Some(equations) = self.equations.get(&var).cloned() else { return range };
        if let Some(found) = self.found.get(&var) {
            return found.clone();
        }
        // One that depends on itself gets no bounds.
        self.found.insert(var, Range::default());
        for equation in equations {
            let mut of_var = |read, step| match step == equation.step() {
                true => self.range(read),
                false => Range::declared(terms, read),
            };
            let given = equation.value.map(|value| Ranges::default().of(terms, value, &mut of_var));
            range = range.hull(&given.unwrap_or_default());
        }
        self.found.insert(var, range.clone());
        range
    }
}
