//! Questions to a solver about the steps from one state, or from any initial one.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use sal_flow::model::{Model, Path};
use sal_ir::{Assignment, Control, Domain, Op, Sort, SortKind, Term, Value, Var, VarId, VarKind};
use sal_solver::{Answer, Solver};

use crate::run::{Demand, Expected, Obstacle, Run};

/// After so many wishes have failed, the later ones are dropped unheard.
const MOST_REFUSALS: usize = 48;

/// How many elements a type that indexes an array has in a run that does not say.
const USUAL_SIZE: u32 = 3;
const MOST_ELEMENTS: u32 = 64;

pub(crate) struct Query<'q> {
    model: &'q Model<'q>,
    control: &'q Control,
    run: &'q Run,
    /// The constants, and the variables at step 0.
    known: FxHashMap<VarId, Term>,
    substituted: FxHashMap<Term, Term>,
    /// An element of an uninterpreted sort has no literal, so a constant stands for it.
    elements: BTreeMap<(Sort, u32), VarId>,
    /// The last element of each uninterpreted sort whose size is fixed.
    universe: Assignment,
    /// Some of those sizes are our own choice.
    has_usual_size: bool,
    asserted: Vec<Term>,
    solver: Solver,
}

impl<'q> Query<'q> {
    /// Step 0 is the last state of `run`. If it has none, nothing is known of step 0.
    pub fn new(model: &'q Model<'q>, run: &'q Run, control: &'q Control) -> Result<Query<'q>, Obstacle> {
        let (known, substituted, elements, universe, has_usual_size, asserted) = Default::default();
        let solver = Solver::quick(model.terms, control);
        let mut query =
            Query { model, control, run, known, substituted, elements, universe, has_usual_size, asserted, solver };
        for (&var, value) in run.moments.last().into_iter().flat_map(|last| last.values.iter().chain(&run.rigid)) {
            let literal = query.literal(value)?;
            query.known.insert(var, literal);
        }
        for domain in model.system.family.iter().flat_map(|family| &family.domains) {
            if let Some(size) = model.terms.universe(&run.rigid, model.terms.info(domain.element).sort) {
                query.close(domain, size)?;
            }
        }
        Ok(query)
    }

    /// Gives an uninterpreted type just so many elements, so that the interpreter can go through them.
    fn close(&mut self, domain: &Domain, size: u32) -> Result<(), Obstacle> {
        let (terms, Some(last)) = (self.model.terms, domain.last) else { return Ok(()) };
        if size > MOST_ELEMENTS {
            return Err(Obstacle::unknown("a type has too many elements"));
        }
        let sort = terms.info(last).sort;
        for index in 0..size {
            self.literal(&Value::Element(sort, index))?;
        }
        self.universe.insert(last, Value::Element(sort, size - 1));
        Ok(())
    }

    /// For an initial state.
    fn choose_sizes(&mut self, demand: &Demand) -> Result<(), Obstacle> {
        let Some(family) = &self.model.system.family else { return Ok(()) };
        let given = demand.values.iter().map(|it| (it.var, &it.value));
        let given = given.chain(demand.wishes.iter().map(|(var, value)| (*var, value)));
        for (place, domain) in family.domains.iter().enumerate().filter(|(_, domain)| domain.last.is_some()) {
            if let Some((_, Value::Element(_, last))) = given.clone().find(|it| Some(it.0) == domain.last) {
                self.close(domain, last.saturating_add(1))?;
            } else if family.arrays.iter().any(|table| table.domains.contains(&place)) {
                self.has_usual_size = true;
                self.close(domain, USUAL_SIZE)?;
            }
        }
        Ok(())
    }

    pub fn literal(&mut self, value: &Value) -> Result<Term, Obstacle> {
        let terms = self.model.terms;
        Ok(match value {
            &Value::Element(sort, index) => {
                let var = terms.helper(Var::new(format!("element#{index}"), sort, VarKind::Rigid), 0);
                if self.elements.insert((sort, index), var).is_none() {
                    let others = self.elements.iter().filter(|&(key, &other)| key.0 == sort && other != var);
                    let distinct = terms.and(others.map(|(_, &other)| terms.ne(terms.var(var), terms.var(other))));
                    self.asserted.push(distinct);
                    self.solver.assert(distinct);
                }
                terms.var(var)
            }
            Value::Array { sort, default, entries } => {
                let mut array = terms.const_array(*sort, self.literal(default)?);
                for (index, value) in entries {
                    array = terms.store(array, self.literal(index)?, self.literal(value)?);
                }
                array
            }
            Value::Data { sort, constructor, fields } => {
                let fields: Result<Vec<Term>, _> = fields.iter().map(|field| self.literal(field)).collect();
                terms.construct(*sort, *constructor, &fields?)
            }
            _ => terms.value(value).ok_or_else(|| Obstacle::unknown("this state holds an irrational number"))?,
        })
    }

    /// The constants that stand for elements, and their values.
    pub fn elements(&self) -> Assignment {
        self.elements.iter().map(|(&(sort, index), &var)| (var, Value::Element(sort, index))).collect()
    }

    /// That those constants differ, if nothing else has been asserted.
    pub fn assertions(&self) -> Term {
        self.model.terms.and(self.asserted.iter().copied())
    }

    /// `term` with the values that are known.
    pub fn here(&mut self, term: Term) -> Term {
        let (terms, known) = (self.model.terms, &self.known);
        let term = terms
            .substitute_with(term, &mut self.substituted, |var, step| known.get(&var).copied().filter(|_| step == 0));
        if self.universe.is_empty() {
            return term;
        }
        terms.rewrite(term, &mut FxHashMap::default(), |part| match (terms.op(part), terms.args(part)) {
            (Op::Eq, &[left, right]) => self.cell_by_cell(left, right),
            (&Op::Forall(var), &[body]) if let Some(cases) = self.cases(var, body) => terms.and(cases),
            (&Op::Exists(var), &[body]) if let Some(cases) = self.cases(var, body) => terms.or(cases),
            _ => part,
        })
    }

    /// Those of a sort of fixed size.
    fn elements_of(&self, sort: Sort) -> Option<Vec<Term>> {
        let terms = self.model.terms;
        Some((0..terms.universe(&self.universe, sort)?).map(|at| terms.var(self.elements[&(sort, at)])).collect())
    }

    fn cases(&self, bound: VarId, body: Term) -> Option<Vec<Term>> {
        let terms = self.model.terms;
        let case = |element| terms.substitute(body, |var, _| (var == bound).then_some(element));
        Some(self.elements_of(terms.info(bound).sort)?.into_iter().map(case).collect())
    }

    /// That `term` is one of the elements that there are, or has only such in its cells.
    fn is_in_universe(&self, term: Term) -> Term {
        let (terms, sort) = (self.model.terms, self.model.terms.sort(term));
        match (self.elements_of(sort), self.indices_of(sort)) {
            (Some(elements), _) => terms.or(elements.into_iter().map(|it| terms.eq(term, it))),
            (_, Some(indices)) => terms.and(indices.into_iter().map(|at| self.is_in_universe(terms.select(term, at)))),
            _ => Term::TRUE,
        }
    }

    /// That the sorts of fixed size have no other elements. Z3 often gives up on it, so it is not asserted.
    pub fn closure(&self) -> Term {
        let (terms, domains) = (self.model.terms, self.model.system.family.iter().flat_map(|it| &it.domains));
        terms.and(domains.map(|it| terms.forall(it.element, self.is_in_universe(terms.var(it.element)))))
    }

    /// That the two are equal. Z3 would compare arrays on more elements than there are.
    fn cell_by_cell(&self, left: Term, right: Term) -> Term {
        let terms = self.model.terms;
        let Some(indices) = self.indices_of(terms.sort(left)) else { return terms.eq(left, right) };
        terms.and(indices.into_iter().map(|at| self.cell_by_cell(terms.select(left, at), terms.select(right, at))))
    }

    pub fn assert(&mut self, formula: Term) {
        let formula = self.here(formula);
        self.asserted.push(formula);
        self.solver.assert(formula);
    }

    /// That `var` has `value` in the state at `step`.
    pub fn has(&mut self, var: VarId, step: u32, value: &Value) -> Result<Term, Obstacle> {
        let terms = self.model.terms;
        Ok(terms.eq(terms.shift(terms.var(var), step), self.literal(value)?))
    }

    /// Asserts that there is a state at `step`, which is initial or follows the one before, and meets `demand`.
    pub fn add(&mut self, step: u32, demand: &Demand) -> Result<(), Obstacle> {
        let (model, terms, before) = (self.model, self.model.terms, step.saturating_sub(1));
        if step == 0 {
            self.choose_sizes(demand)?;
        }
        let mut parts = vec![if step == 0 { model.init } else { model.step }, demand.condition];
        for commands in &demand.commands {
            parts.push(terms.or(commands.iter().map(|fired| model.chooses(fired.base, fired.command + 1))));
        }
        if let Some(duration) = &demand.duration {
            parts.push(terms.or(model.modes.iter().map(|mode| model.selected(mode))));
            let slack = if demand.is_approximate { crate::validation::slack(duration) } else { Default::default() };
            parts.push(self.expects(&Expected { var: model.duration, value: Value::Num(duration.clone()), slack }, 0)?);
        }
        parts.into_iter().for_each(|part| self.assert(if before == 0 { part } else { terms.shift(part, before) }));
        self.assert(terms.shift(model.state, step));
        if !self.universe.is_empty() {
            let (system, choices) = (model.system, model.system.choices());
            for (vars, step) in [(&system.vars, step), (&choices, before), (&system.rigid, 0)] {
                self.assert(terms.and(vars.iter().map(|&var| self.is_in_universe(terms.var_at(var, step)))));
            }
        }
        for expected in &demand.values {
            let formula = self.expects(expected, step)?;
            self.assert(formula);
        }
        Ok(())
    }

    fn expects(&mut self, expected: &Expected, step: u32) -> Result<Term, Obstacle> {
        let (terms, Expected { var, value, slack }) = (self.model.terms, expected);
        let Some(number) = value.as_num().filter(|_| !slack.is_zero()) else { return self.has(*var, step, value) };
        let actual = terms.shift(terms.var(*var), step);
        Ok(terms.and([terms.le(terms.num(number - slack), actual), terms.le(actual, terms.num(number + slack))]))
    }

    fn undecided(&self) -> Obstacle {
        Obstacle::unknown(if self.control.should_stop() { "the time is up" } else { "the solver cannot tell" })
    }

    /// Finds a model of `needs` and of as many `wishes` as come easily, the earlier first. A no is only a guess.
    pub fn grant(&mut self, needs: &[Term], wishes: &[Term]) -> Result<bool, Obstacle> {
        let needs: Vec<Term> = needs.iter().map(|&need| self.here(need)).collect();
        let mut wishes: Vec<Term> = wishes.iter().map(|&wish| self.here(wish)).collect();
        wishes.retain(|&wish| wish != Term::TRUE && wish != Term::FALSE);
        for refusals in 0.. {
            match self.solver.check(&[&needs[..], &wishes].concat()) {
                Answer::Sat => return Ok(true),
                Answer::Unknown if wishes.is_empty() => break,
                Answer::Unknown => wishes.clear(),
                Answer::Unsat => {
                    let core = self.solver.core();
                    let Some(culprit) = wishes.iter().rposition(|wish| core.contains(wish)) else { return Ok(false) };
                    wishes.remove(culprit);
                    wishes.truncate(if refusals < MOST_REFUSALS { usize::MAX } else { culprit });
                }
            }
        }
        Err(self.undecided())
    }

    /// [`Query::grant`], where Z3 confirms a no.
    pub fn decide(&mut self, needs: &[Term], wishes: &[Term]) -> Result<bool, Obstacle> {
        if self.grant(needs, wishes)? {
            return Ok(true);
        }
        if self.has_usual_size {
            return Err(Obstacle::Unknown(format!(
                "there is none with {USUAL_SIZE} elements in each uninterpreted type"
            )));
        }
        let needs: Vec<Term> = needs.iter().map(|&need| self.here(need)).collect();
        let all = self.model.terms.and(needs.into_iter().chain([self.assertions()]));
        if all == Term::FALSE {
            return Ok(false);
        }
        let mut solver = Solver::new(self.model.terms, self.control);
        solver.assert(all);
        if solver.check(&[]) == Answer::Unsat { Ok(false) } else { Err(self.undecided()) }
    }

    /// After a yes.
    pub fn read(&mut self, vars: &[VarId], step: u32) -> Result<Assignment, Obstacle> {
        let terms = self.model.terms;
        let read = |&var: &VarId| match self.indices_of(terms.info(var).sort) {
            Some(_) => Some((var, self.cells(terms.var_at(var, step), terms.info(var).sort)?)),
            None => self.solver.assignment(&[var], step)?.pop_first(),
        };
        vars.iter().map(read).collect::<Option<_>>().ok_or_else(|| Obstacle::unknown("a value cannot be written down"))
    }

    /// For an array over a sort of fixed size.
    fn indices_of(&self, sort: Sort) -> Option<Vec<Term>> {
        let &SortKind::Array { index, .. } = self.model.terms.sort_kind(sort) else { return None };
        self.elements_of(index)
    }

    /// The solver may describe such an array by a formula, so it is asked for each cell.
    fn cells(&mut self, term: Term, sort: Sort) -> Option<Value> {
        let terms = self.model.terms;
        let (Some(indices), &SortKind::Array { element, .. }) = (self.indices_of(sort), terms.sort_kind(sort)) else {
            return self.solver.value(term);
        };
        let mut entries = Vec::new();
        for at in indices {
            entries.push((self.solver.value(at)?, self.cells(terms.select(term, at), element)?));
        }
        let default = match &entries[0].1 {
            number @ Value::Num(_) => number.clone(),
            _ => terms.any_value(element)?,
        };
        Some(Value::array(sort, default, entries))
    }

    /// After a yes: the states up to `last`, with the elements numbered as they were.
    pub fn path(&mut self, last: u32) -> Result<Path, Obstacle> {
        let (system, choices) = (self.model.system, self.model.choices());
        let stand_ins = self.elements();
        let found = self.read(&stand_ins.keys().copied().collect::<Vec<_>>(), 0)?;
        let mut numbering = Numbering(found.into_values().zip(stand_ins.into_values()).collect());
        let mut read = |query: &mut Self, vars: &[VarId], step: u32| -> Result<Assignment, Obstacle> {
            Ok(query.read(vars, step)?.into_iter().map(|(var, value)| (var, numbering.apply(value))).collect())
        };
        let (rigid, first) = match self.run.moments.last() {
            Some(moment) => (self.run.rigid.clone(), moment.values.clone()),
            None => (
                read(self, &system.rigid, 0)?.into_iter().chain(self.universe.clone()).collect(),
                read(self, &system.vars, 0)?,
            ),
        };
        let mut states = vec![first];
        for step in 0..last {
            states[step as usize].append(&mut read(self, &choices, step)?);
            states.push(read(self, &system.vars, step + 1)?);
        }
        Ok(Path { rigid, states })
    }
}

/// From the solver's elements to ours.
struct Numbering(BTreeMap<Value, Value>);

impl Numbering {
    fn apply(&mut self, value: Value) -> Value {
        match value {
            Value::Element(sort, _) => {
                let mut all = (0..).map(|index| Value::Element(sort, index));
                let fresh = all.find(|it| self.0.values().all(|used| used != it)).expect("few are in use");
                self.0.entry(value).or_insert(fresh).clone()
            }
            Value::Array { sort, default, entries } => {
                let entries: Vec<_> = entries.into_iter().map(|(at, it)| (self.apply(at), self.apply(it))).collect();
                Value::array(sort, self.apply(*default), entries)
            }
            Value::Data { sort, constructor, fields } => {
                Value::Data { sort, constructor, fields: fields.into_iter().map(|field| self.apply(field)).collect() }
            }
            other => other,
        }
    }
}
