//! The instances of a family up to some sizes, as one system of scalars. Its constants say which elements there are.

mod machine;
mod simulator;
mod sizes;

use std::cell::RefCell;

pub(crate) use machine::{Machine, NodeId};
use rustc_hash::{FxHashMap, FxHashSet};
use sal_ir::{Assignment, Base, Command, Constraint, ConstraintKind, Family, FirstOrder, Move, Op, Process, Sort};
use sal_ir::{SortKind, State, System, Term, Terms, Trace, Value, Var, VarId, VarKind};
pub(crate) use simulator::{Run, Simulator, Values};
pub(crate) use sizes::{Sizes, most_places};

/// The values of the bound variables on the way to a subterm.
pub(crate) type Scope = Vec<(VarId, Term)>;

/// The elements that a domain may have. Those of an uninterpreted type are numbered from 0.
#[derive(Clone, Default)]
pub(crate) struct Universe {
    pub values: Vec<Term>,
    /// For each, when the instance has it.
    pub is_present: Vec<Term>,
    /// The variable that numbers the last element of an uninterpreted type.
    last: Option<VarId>,
}

pub(crate) struct Instance<'a> {
    pub of: &'a System,
    pub family: &'a Family,
    pub sizes: Sizes,
    /// For each domain.
    pub universes: Vec<Universe>,
    /// It has one command for each move.
    pub system: System,
    /// The scalars of each variable, with its last index running fastest.
    cells: FxHashMap<VarId, Vec<VarId>>,
    restater: RefCell<FirstOrder>,
    grounded: RefCell<FxHashMap<(Term, Scope), Term>>,
}

/// Every way to take one number below each of `sizes`, with the last running fastest.
pub(crate) fn tuples(sizes: &[usize]) -> impl Iterator<Item = Vec<usize>> + use<> {
    let sizes = sizes.to_vec();
    (0..sizes.iter().product()).map(move |mut rest: usize| {
        let mut tuple = vec![0; sizes.len()];
        for (place, size) in tuple.iter_mut().zip(&sizes).rev() {
            (*place, rest) = (rest % size, rest / size);
        }
        tuple
    })
}

impl<'a> Instance<'a> {
    pub fn new(of: &'a System, sizes: &Sizes) -> Instance<'a> {
        let (terms, family) = (&of.terms, of.family.as_ref().expect("only a family has sizes"));
        let mut instance = Instance {
            of,
            family,
            sizes: sizes.clone(),
            universes: Vec::new(),
            system: System::new(terms.clone(), Process::Sync(Vec::new())),
            cells: FxHashMap::default(),
            restater: RefCell::new(FirstOrder::new(terms)),
            grounded: RefCell::default(),
        };
        instance.add_universes();
        for var in of.rigid.iter().chain(&of.vars).copied().chain(of.choices()) {
            instance.add_cells(var);
        }
        instance.add_formulas();
        instance
    }

    pub fn terms(&self) -> &'a Terms {
        &self.of.terms
    }

    fn add_universes(&mut self) {
        let terms = self.terms();
        for (at, domain) in self.family.domains.iter().enumerate() {
            let size = self.sizes.of(at);
            let mut universe = Universe { values: self.sizes.values(self.of, at), ..Universe::default() };
            if domain.last.is_some() {
                let last = terms.declare(Var::range("last", 0, size - 1, VarKind::Rigid));
                universe.is_present = universe.values.iter().map(|&it| terms.le(it, terms.var(last))).collect();
                universe.is_present[0] = Term::TRUE;
                universe.last = Some(last);
                self.system.rigid.push(last);
            } else if let Some(&last) = universe.values.last() {
                universe.is_present = universe.values.iter().map(|&it| domain.contains(terms, it)).collect();
                let beyond = terms.sort(last).is_numeric().then(|| terms.add(last, terms.num(1)));
                let is_larger = beyond.map(|it| domain.contains(terms, it)).filter(|&it| !terms.is_literal(it));
                self.system.axioms.extend(is_larger.map(|is_larger| encoding(terms.not(is_larger))));
            }
            self.universes.push(universe);
        }
    }

    fn domains_of(&self, var: VarId) -> &'a [usize] {
        self.family.table(var).map_or(&[], |table| &table.domains)
    }

    pub fn shape(&self, domains: &[usize]) -> Vec<usize> {
        domains.iter().map(|&domain| self.universes[domain].values.len()).collect()
    }

    /// The domain of a variable's values, or of its elements', if that is an uninterpreted type.
    fn range_of(&self, var: VarId) -> Option<usize> {
        self.family.domain_of(self.terms(), self.terms().element_sort(self.terms().info(var).sort))
    }

    fn add_cells(&mut self, var: VarId) {
        let (terms, info) = (self.terms(), self.terms().info(var));
        let mut cell = Var { sort: terms.element_sort(info.sort), ..info.clone() };
        if let Some(range) = self.range_of(var) {
            cell = Var::range(&info.name, 0, self.sizes.of(range) - 1, info.kind);
        } else if let Some(table) = self.family.table(var) {
            (cell.low, cell.high) = (table.low.clone(), table.high.clone());
        } else {
            self.cells.insert(var, vec![var]);
            return;
        }
        let declare =
            |place: Vec<usize>| terms.declare(Var { name: format!("{}{place:?}", info.name), ..cell.clone() });
        self.cells.insert(var, tuples(&self.shape(self.domains_of(var))).map(declare).collect());
    }

    fn cells_of(&self, vars: &[VarId]) -> Vec<VarId> {
        vars.iter().flat_map(|var| &self.cells[var]).copied().collect()
    }

    /// That the values of `vars` are elements that there are.
    fn are_present(&self, vars: &[VarId]) -> Term {
        let terms = self.terms();
        let ranged = vars.iter().filter_map(|&var| Some((var, self.universes[self.range_of(var)?].last?)));
        let cells = ranged.flat_map(|(var, last)| self.cells[&var].iter().map(move |&cell| (cell, last)));
        terms.and(cells.map(|(cell, last)| terms.le(terms.var(cell), terms.var(last))))
    }

    /// Each scalar of `var` with its part of `value`.
    fn spread(&self, var: VarId, value: Term) -> Vec<(VarId, Term)> {
        let (terms, domains) = (self.terms(), self.domains_of(var));
        let index = |(at, &domain): (usize, &usize)| {
            let sort = terms.info(self.family.domains[domain].element).sort;
            terms.helper(Var::new("cell", sort, VarKind::Bound), at + (1 << 16))
        };
        let indices: Vec<VarId> = domains.iter().enumerate().map(index).collect();
        let element =
            self.restater.borrow_mut().at(value, &indices.iter().map(|&it| terms.var(it)).collect::<Vec<_>>());
        let parts = tuples(&self.shape(domains)).map(|place| self.ground_at(element, &indices, domains, &place));
        self.cells[&var].iter().copied().zip(parts).collect()
    }

    fn add_formulas(&mut self) {
        let (of, terms) = (self.of, self.terms());
        let grounded = |all: &[Constraint], vars: &[VarId]| -> Vec<Constraint> {
            let all = all.iter().map(|it| self.ground(it.holds)).chain([self.are_present(vars)]);
            all.flat_map(|holds| terms.conjuncts(holds)).map(encoding).collect()
        };
        let mut system = self.system.clone();
        system.rigid.extend(self.cells_of(&of.rigid));
        system.axioms.extend(grounded(&of.axioms, &of.rigid));
        system.vars = self.cells_of(&of.vars);
        system.constraints = grounded(&of.constraints, &of.vars);
        system.definitions = of.definitions.iter().flat_map(|&(var, value)| self.spread(var, value)).collect();
        system.init = terms.conjuncts(self.ground(of.init_formula()));
        let mut settable = of.vars.clone();
        settable.retain(|var| of.definitions.iter().all(|(defined, _)| defined != var));
        let commands = of.moves().iter().map(|it| self.command(it, &settable)).collect();
        system.process = Process::Base(Base { controlled: self.cells_of(&settable), commands, ..Base::default() });
        system.process.bases_mut()[0].controlled.sort_unstable();
        self.system = system;
    }

    fn command(&self, Move { command, kept, .. }: &Move, settable: &[VarId]) -> Command {
        let terms = self.terms();
        let (mut settled, mut updates): (FxHashSet<VarId>, _) = (kept.iter().copied().collect(), Vec::new());
        let mut constraints = vec![self.ground(command.constraint)];
        for &(var, value) in &command.updates {
            match settled.insert(var) {
                true => updates.extend(self.spread(var, value)),
                false => constraints.push(self.ground(terms.eq(terms.next(var), value))),
            }
        }
        let free: Vec<VarId> = settable.iter().copied().filter(|var| !settled.contains(var)).collect();
        Command {
            choices: self.cells_of(&command.choices),
            guard: terms.and([self.are_present(&command.choices), self.ground(command.guard)]),
            updates,
            havoc: self.cells_of(&free),
            constraint: terms.and(constraints),
            ..Command::default()
        }
    }

    /// What a formula of the family says of these instances.
    pub fn ground(&self, formula: Term) -> Term {
        let restated = self.restater.borrow_mut().of(formula);
        self.ground_under(restated, &Scope::new())
    }

    /// A first-order term, with each of `vars` at its `place` in its domain.
    pub fn ground_at(&self, term: Term, vars: &[VarId], domains: &[usize], place: &[usize]) -> Term {
        let values = domains.iter().zip(place).map(|(&domain, &at)| self.universes[domain].values[at]);
        self.ground_under(term, &vars.iter().copied().zip(values).collect())
    }

    fn ground_under(&self, term: Term, scope: &Scope) -> Term {
        let terms = self.terms();
        let args = terms.args(term);
        match *terms.op(term) {
            Op::Bool(_) | Op::Num(_) | Op::Enum(_) => return term,
            Op::Var(var, step) => {
                let bound = scope.iter().rfind(|it| it.0 == var).map(|it| it.1);
                return bound.or_else(|| Some(terms.var_at(self.cells.get(&var)?[0], step))).unwrap_or(term);
            }
            _ => {}
        }
        let key = (term, scope.clone());
        if let Some(&known) = self.grounded.borrow().get(&key) {
            return known;
        }
        let grounded = match *terms.op(term) {
            Op::Select => {
                let (array, indices) = terms.path(term);
                let (var, step) = terms.as_var(array).expect("a first-order term reads only variables");
                let indices: Vec<Term> = indices.into_iter().map(|index| self.ground_under(index, scope)).collect();
                self.read(&self.cells[&var], step, self.domains_of(var), &indices)
            }
            ref op @ (Op::Forall(var) | Op::Exists(var)) if let Some(range) = self.range_of_bound(var) => {
                let is_forall = matches!(op, Op::Forall(_));
                let cases = range.into_iter().map(|(value, is_present)| {
                    let body = self.ground_under(args[0], &[&scope[..], &[(var, value)]].concat());
                    if is_forall { terms.implies(is_present, body) } else { terms.and([is_present, body]) }
                });
                if is_forall { terms.and(cases) } else { terms.or(cases) }
            }
            Op::Ite if let condition @ (Term::TRUE | Term::FALSE) = self.ground_under(args[0], scope) => {
                self.ground_under(args[if condition == Term::TRUE { 1 } else { 2 }], scope)
            }
            _ => terms.rebuild(term, &args.iter().map(|&arg| self.ground_under(arg, scope)).collect::<Vec<_>>()),
        };
        self.grounded.borrow_mut().insert(key, grounded);
        grounded
    }

    /// The values of a bound variable, each with when there is one. An integer takes those of all the indices.
    fn range_of_bound(&self, var: VarId) -> Option<Vec<(Term, Term)>> {
        const FEW: u64 = 16;
        let (terms, sort) = (self.terms(), self.terms().info(var).sort);
        if let Some(domain) = self.family.domain_of(terms, sort) {
            let Universe { values, is_present, .. } = &self.universes[domain];
            return Some(values.iter().copied().zip(is_present.iter().copied()).collect());
        }
        let mut values: Vec<Term> = match terms.domain_size(var) {
            Some(size) if size <= FEW => (0..size).filter_map(|at| terms.value(&terms.domain_value(var, at))).collect(),
            _ if sort == Sort::INT => {
                let of_integers = self.universes.iter().filter(|it| it.last.is_none()).flat_map(|it| &it.values);
                of_integers.copied().filter(|&value| terms.sort(value) == Sort::INT).collect()
            }
            _ => return None,
        };
        values.sort_unstable();
        values.dedup();
        (!values.is_empty()).then(|| values.into_iter().map(|it| (it, terms.within_bounds(var, it))).collect())
    }

    /// Outside its domain an array repeats its last element.
    fn read(&self, cells: &[VarId], step: u32, domains: &[usize], indices: &[Term]) -> Term {
        let terms = self.terms();
        let Some((&domain, deeper)) = domains.split_first() else { return terms.var_at(cells[0], step) };
        let values = &self.universes[domain].values;
        let row = |at: usize| {
            let width = cells.len() / values.len();
            self.read(&cells[at * width..][..width], step, deeper, &indices[1..])
        };
        if let Some(at) = values.iter().position(|&value| value == indices[0]) {
            return row(at);
        }
        let last = values.len() - 1;
        (0..last).rev().fold(row(last), |rest, at| terms.ite(terms.eq(indices[0], values[at]), row(at), rest))
    }

    /// How many elements each domain has with these constants.
    pub fn sizes_in(&self, rigid: &Assignment) -> Sizes {
        let mut constants = sal_ir::Evaluator::new(self.terms(), rigid, &[]);
        let count = |it: &Universe| it.is_present.iter().filter(|&&holds| constants.holds(holds) == Ok(true)).count();
        Sizes::exactly(self.universes.iter().map(count).collect()).at_least_one(&self.sizes)
    }

    /// The family's own path, for a path of these instances.
    pub fn lift(&self, path: &Trace) -> Trace {
        let (terms, sizes) = (self.terms(), self.sizes_in(&path.rigid));
        let lift = |vars: &[VarId], ground: &Assignment| -> Assignment {
            let value = |var: VarId| {
                self.value(terms.info(var).sort, &self.cells[&var], self.domains_of(var), (ground, &sizes))
            };
            vars.iter().filter_map(|&var| Some((var, value(var)?))).collect()
        };
        let mut rigid = lift(&self.of.rigid, &path.rigid);
        for (at, domain) in self.family.domains.iter().enumerate() {
            let last = |var: VarId| (var, Value::Element(terms.info(var).sort, sizes.of(at) as u32 - 1));
            rigid.extend(domain.last.map(last));
        }
        let vars = [self.of.vars.clone(), self.of.choices()].concat();
        let states = path.states.iter().map(|state| State::new(lift(&vars, &state.values))).collect();
        Trace { rigid, states, ..Trace::default() }
    }

    fn value(&self, sort: Sort, cells: &[VarId], domains: &[usize], from: (&Assignment, &Sizes)) -> Option<Value> {
        let (terms, (ground, sizes)) = (self.terms(), from);
        let (&SortKind::Array { index, element }, [domain, deeper @ ..]) = (terms.sort_kind(sort), domains) else {
            let value = ground.get(&cells[0])?;
            let Some(range) = self.family.domain_of(terms, sort) else { return Some(value.clone()) };
            // The choices of a command that does not fire are arbitrary.
            let number = u32::try_from(value.as_num()?.numerator()).ok()?;
            return Some(Value::Element(sort, number.min(sizes.of(range) as u32 - 1)));
        };
        let Universe { values, last, .. } = &self.universes[*domain];
        let rows = cells.chunks(cells.len() / values.len()).zip(0..);
        let rows = rows.take(if last.is_some() { sizes.of(*domain) } else { values.len() });
        let entry = |(row, at): (&[VarId], u32)| {
            let key = match last {
                Some(_) => Value::Element(index, at),
                None => sal_ir::Evaluator::new(terms, ground, &[]).value(values[at as usize]).ok()?,
            };
            Some((key, self.value(element, row, deeper, from)?))
        };
        let entries: Vec<(Value, Value)> = rows.map(entry).collect::<Option<_>>()?;
        let default = if last.is_some() { entries[0].1.clone() } else { terms.any_value(element)? };
        Some(Value::array(sort, default, entries))
    }
}

fn encoding(holds: Term) -> Constraint {
    Constraint { holds, kind: ConstraintKind::Encoding, origin: None }
}
