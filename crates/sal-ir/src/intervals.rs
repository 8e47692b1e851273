//! Invariants that follow from a range for each number, by arithmetic on intervals. No solver takes part, and the work
//! is in proportion to the system.

use rustc_hash::{FxHashMap, FxHashSet};

pub use crate::ranges::Range;
use crate::ranges::{Ranges, at_most_zero};
use crate::{Command, Linear, Op, Process, Rational, System, Term, Terms, VarId};

/// The variables that are missing have the range of their type.
pub type Bounds = FxHashMap<VarId, Range>;

/// The ranges that conjuncts give to single variables at `step`.
pub fn stated(terms: &Terms, conjuncts: impl IntoIterator<Item = Term>, step: u32) -> Bounds {
    let mut bounds = Bounds::default();
    for sum in conjuncts.into_iter().flat_map(|conjunct| at_most_zero(terms, conjunct)) {
        if let Some((&part, factor)) = sum.parts.first_key_value().filter(|_| sum.parts.len() == 1)
            && let Some((var, _)) = terms.as_var(part).filter(|it| it.1 == step)
        {
            let end = Range { low: None, high: Some(-&sum.constant) }.scaled(&(Rational::ONE / factor));
            let known = bounds.entry(var).or_default();
            *known = known.meet(&end);
        }
    }
    bounds
}

pub struct Intervals<'a> {
    system: &'a System,
    terms: &'a Terms,
    /// What the types say of single variables.
    types: Bounds,
    /// The variables that change only as the commands say.
    governed: FxHashSet<VarId>,
}

/// The ranges of terms over a state within some bounds, and over any next state.
pub struct Within<'a> {
    intervals: &'a Intervals<'a>,
    bounds: Bounds,
    ranges: Ranges,
    expanded: Option<FxHashMap<VarId, Term>>,
}

impl<'a> Intervals<'a> {
    /// `None` for a system with flows or of open size.
    pub fn new(system: &'a System) -> Option<Intervals<'a>> {
        let (terms, constraints) = (&system.terms, system.constraints.iter().chain(&system.axioms));
        let types = stated(terms, constraints.flat_map(|it| terms.conjuncts(it.holds)), 0);
        (!system.has_flows() && !system.needs_instance()).then(|| Intervals {
            system,
            terms,
            types,
            governed: governed(&system.process),
        })
    }

    fn of_type(&self, var: VarId) -> Range {
        let declared = Range::declared(self.terms, var);
        self.types.get(&var).map_or_else(|| declared.clone(), |it| it.meet(&declared))
    }

    pub fn within(&self, bounds: Bounds) -> Within<'_> {
        let mut within = Within { intervals: self, bounds, ranges: Ranges::default(), expanded: None };
        for &(var, value) in self.system.definitions.iter().filter(|it| self.terms.sort(it.1).is_numeric()) {
            let range = within.range(value);
            within.bounds.insert(var, range);
        }
        within
    }

    /// Of the governed numbers, in the initial states.
    pub fn initially(&self) -> Bounds {
        let (terms, init) = (self.terms, self.terms.conjuncts(self.system.init_formula()));
        let mut within = self.within(stated(terms, init.iter().copied(), 0));
        let numbers = self.governed.iter().filter(|&&var| terms.info(var).sort.is_numeric());
        let mut bounds: Bounds = numbers.map(|&var| (var, within.range(terms.var(var)))).collect();
        for sides in init.iter().filter(|&&it| *terms.op(it) == Op::Eq).map(|&it| terms.args(it)) {
            for (side, other) in [(sides[0], sides[1]), (sides[1], sides[0])] {
                if let Some(range) = terms.as_var(side).and_then(|(var, _)| bounds.get_mut(&var)) {
                    *range = range.meet(&within.range(other));
                }
            }
        }
        bounds
    }

    /// From a state within `bounds`, the values that each command may give each of them that it writes.
    pub fn images(&self, bounds: &Bounds) -> Vec<(VarId, Range)> {
        let mut within = self.within(bounds.clone());
        self.system.commands().flat_map(|it| within.given(it)).filter(|(var, _)| bounds.contains_key(var)).collect()
    }

    /// Those of the images that leave `bounds`.
    pub fn escapes(&self, bounds: &Bounds) -> Vec<(VarId, Range)> {
        self.images(bounds).into_iter().filter(|(var, range)| !bounds[var].includes(range)).collect()
    }

    /// Whether `bounds` hold in all reachable states, by induction.
    pub fn are_invariant(&self, bounds: &Bounds) -> bool {
        let start = self.initially();
        bounds.iter().all(|(var, range)| start.get(var).is_some_and(|it| range.includes(it)))
            && self.escapes(bounds).is_empty()
    }
}

impl Within<'_> {
    fn range(&mut self, term: Term) -> Range {
        let Within { intervals, bounds, ranges, .. } = self;
        let mut of_var = |var: VarId, step: u32| match bounds.get(&var).filter(|_| step == 0) {
            Some(range) => range.meet(&intervals.of_type(var)),
            None => intervals.of_type(var),
        };
        ranges.of(intervals.terms, term, &mut of_var)
    }

    fn range_of_sum(&mut self, sum: &Linear) -> Range {
        let start = Range::point(&sum.constant);
        sum.parts.iter().fold(start, |total, (&part, factor)| total.plus(&self.range(part).scaled(factor)))
    }

    /// The values that a command may give each number that it writes.
    fn given(&mut self, command: &Command) -> Vec<(VarId, Range)> {
        let terms = self.intervals.terms;
        let conditions = terms.conjuncts(terms.and([command.guard, command.constraint]));
        let mut about: FxHashMap<Term, Vec<Linear>> = FxHashMap::default();
        for sum in conditions.into_iter().flat_map(|it| at_most_zero(terms, it)) {
            sum.parts.keys().for_each(|&part| about.entry(part).or_default().push(sum.clone()));
        }
        let values = command.updates.iter().copied().chain(command.havoc.iter().map(|&var| (var, terms.next(var))));
        let given = |(var, value): (VarId, Term)| {
            let (sum, mut range) = (Linear::of(terms, value), self.range(value));
            for fact in sum.parts.keys().filter_map(|part| about.get(part)).flatten() {
                range = range.meet(&Range::given(&sum, fact, &mut |rest| self.range_of_sum(rest)));
            }
            (var, range.meet(&self.intervals.of_type(var)))
        };
        values.filter(|&(var, _)| terms.info(var).sort.is_numeric()).map(given).collect()
    }

    /// It may miss that the formula holds.
    pub fn satisfies(&mut self, formula: Term) -> bool {
        let Intervals { system, terms, .. } = *self.intervals;
        terms.conjuncts(formula).into_iter().all(|conjunct| {
            self.has_true_case(conjunct) || {
                // Two numbers that are defined from the same one may have a difference that is bounded.
                let expanded = self.expanded.get_or_insert_with(|| system.expanded_definitions());
                let plain = terms.substitute(conjunct, |var, _| expanded.get(&var).copied());
                terms.conjuncts(plain).into_iter().all(|conjunct| self.has_true_case(conjunct))
            }
        })
    }

    fn has_true_case(&mut self, disjunction: Term) -> bool {
        let terms = self.intervals.terms;
        terms.disjuncts(disjunction).into_iter().any(|literal| {
            let is_negated = *terms.op(literal) == Op::Not;
            let atom = if is_negated { terms.args(literal)[0] } else { literal };
            let (op @ (Op::Le | Op::Lt | Op::Eq), &[left, right]) = (terms.op(atom), terms.args(atom)) else {
                return literal == Term::TRUE;
            };
            if !terms.sort(left).is_numeric() {
                return false;
            }
            let Range { low, high } = self.range_of_sum(&Linear::difference(terms, left, right));
            let [least, most] = [low, high].map(|end| end.map(|it| it.cmp(&Rational::ZERO)));
            let (is_below, is_above) = (most.is_some_and(|it| it.is_lt()), least.is_some_and(|it| it.is_gt()));
            let (is_at_most, is_at_least) = (most.is_some_and(|it| it.is_le()), least.is_some_and(|it| it.is_ge()));
            match (op, is_negated) {
                (Op::Le, false) => is_at_most,
                (Op::Le, true) => is_above,
                (Op::Lt, false) => is_below,
                (Op::Lt, true) => is_at_least,
                (_, false) => is_at_most && is_at_least,
                (_, true) => is_below || is_above,
            }
        })
    }
}

/// The variables that each step of `process` keeps, or writes by a command.
fn governed(process: &Process) -> FxHashSet<VarId> {
    match process {
        Process::Base(base) => base.controlled.iter().copied().collect(),
        Process::Sync(parts) => parts.iter().flat_map(governed).collect(),
        Process::Async { branches, frame } => {
            let mut all: FxHashSet<VarId> = frame.iter().copied().collect();
            for branch in branches {
                let own = governed(&branch.process);
                branch.writes.iter().filter(|var| !own.contains(var)).for_each(|var| _ = all.remove(var));
            }
            all
        }
    }
}
