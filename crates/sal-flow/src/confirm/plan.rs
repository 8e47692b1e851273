//! The linear constraints on the real values of a path, solved for the latest values first.

use rustc_hash::FxHashMap;
use sal_ir::{Evaluator, Linear, Rational, Sort, Term, VarId};

use crate::implicant::Implicant;
use crate::logic::{Atom, Comparison};
use crate::mode::Mode;
use crate::model::{Model, Path};
use sal_math::matrix::{self, Row, Span};
use sal_math::number::{abs, short};

/// Rows have a column for each real value of the path, the latest first, and then the constant.
pub struct Plan<'a> {
    pub model: &'a Model<'a>,
    pub formula: Term,
    /// Whether the trace gets samples of its flows, for plots.
    pub is_drawn: bool,
    pub path: &'a Path,
    pub columns: Vec<Term>,
    pub index: FxHashMap<Term, usize>,
    /// The path's own value for each column.
    pub guide: Row,
    /// Each row is zero, and so gives its pivot in terms of earlier values.
    pub equations: Span,
    /// Each row is below zero, and has no pivot of `equations`.
    pub inequalities: Vec<Row>,
    pub legs: Vec<Leg<'a>>,
}

/// A step that is a flow.
pub struct Leg<'a> {
    pub step: usize,
    pub mode: &'a Mode,
    pub duration: usize,
    /// The column of each flowing variable at the end.
    pub ends: Vec<usize>,
    /// The comparisons that make the invariant hold at the start, as directions and values at the start.
    pub faces: Vec<(Row, Linear)>,
}

impl<'a> Plan<'a> {
    /// With `keep_instants`, flows of duration zero stay so.
    pub fn new(model: &'a Model<'a>, formula: Term, path: &'a Path, keep_instants: bool) -> Option<Plan<'a>> {
        let terms = model.terms;
        let columns = columns(model, path);
        let index: FxHashMap<Term, usize> = columns.iter().enumerate().map(|(index, &term)| (term, index)).collect();
        let value = |&term: &Term| terms.as_var(term).map(|(var, step)| path.number(var, step as usize));
        let guide = columns.iter().map(value).collect::<Option<Row>>()?;
        let (equations, inequalities, legs) = Default::default();
        let mut plan =
            Plan { model, formula, is_drawn: true, path, columns, index, guide, equations, inequalities, legs };
        let mut evaluator = path.evaluator(terms, 0);
        for step in 0..path.steps() {
            if let Some(mode) = model.mode_of(&path.states[step]) {
                plan.add_leg(step, &model.modes[mode], keep_instants, &mut evaluator);
            }
        }
        let implicant = Implicant::of(terms, formula, &mut evaluator);
        for atom in &implicant.atoms {
            let row = plan.row(&atom.form);
            if atom.comparison == Comparison::Equal {
                plan.equations.insert(row);
            } else {
                plan.inequalities.push(row);
            }
        }
        // What the search cannot reason about keeps its value.
        for (var, step) in terms.timed_vars(implicant.opaque) {
            let column = plan.index.get(&terms.var_at(var, step)).copied();
            if let Some(column) = column.filter(|column| !plan.legs.iter().any(|leg| leg.ends.contains(column))) {
                plan.require(terms.var_at(var, step), terms.num(plan.guide[column].clone()));
            }
        }
        plan.find_pinched();
        (!plan.equations.pivots.contains(&plan.columns.len())).then_some(plan)
    }

    fn add_leg(&mut self, step: usize, mode: &'a Mode, keep_instants: bool, evaluator: &mut Evaluator<'_>) {
        let (terms, dynamics, at) = (self.model.terms, &mode.dynamics, step as u32);
        let duration = terms.var_at(self.model.duration, at);
        let value = |row: &Row, end: u32| terms.shift(dynamics.term(terms, row, end), at);
        for law in &dynamics.laws.rows {
            self.require(value(law, 1), terms.add(value(law, 0), terms.scale(&dynamics.constant_rate(law), duration)));
        }
        if keep_instants && self.path.number(self.model.duration, step).is_zero() {
            self.require(duration, terms.num(0));
            for &var in &dynamics.flowing {
                self.require(terms.var_at(var, at + 1), terms.var_at(var, at));
            }
        }
        let invariant = Implicant::of(terms, terms.shift(mode.invariant.demanded, at), evaluator);
        let face = |form: Linear| Some((dynamics.direction(terms, &form, at)?, form));
        let mut faces: Vec<_> = invariant.atoms.iter().flat_map(Atom::sides).filter_map(face).collect();
        faces.retain(|(direction, _)| !matrix::is_zero(&dynamics.laws.reduce(direction.clone())));
        let ends = dynamics.flowing.iter().map(|&var| self.index[&terms.var_at(var, at + 1)]).collect();
        self.legs.push(Leg { step, mode, duration: self.index[&duration], ends, faces });
    }

    fn require(&mut self, left: Term, right: Term) {
        let row = self.row(&Linear::difference(self.model.terms, left, right));
        self.equations.insert(row);
    }

    /// Parts that are not columns count with their value in the path.
    pub fn row(&self, form: &Linear) -> Row {
        let mut row = vec![Rational::ZERO; self.columns.len()];
        let mut constant = form.constant.clone();
        for (part, coefficient) in &form.parts {
            match (self.index.get(part), self.model.terms.as_var(*part)) {
                (Some(&column), _) => row[column] = coefficient.clone(),
                (None, Some((var, step))) => constant += coefficient * self.path.number(var, step as usize),
                (None, None) => {}
            }
        }
        row.push(constant);
        row
    }

    /// Opposite inequalities, such as those of two modes that share a face, are an equation.
    fn find_pinched(&mut self) {
        loop {
            let reduced = self.inequalities.drain(..).map(|row| self.equations.reduce(row));
            let normalise = |row: Row| {
                let size = row[..row.len() - 1].iter().map(abs).max().filter(|size| !size.is_zero())?;
                Some(matrix::scaled(&row, &(Rational::ONE / size)))
            };
            self.inequalities = reduced.filter_map(normalise).collect();
            self.inequalities.sort();
            self.inequalities.dedup();
            let opposed =
                |row: &&Row| self.inequalities.binary_search(&matrix::scaled(row, &Rational::NEG_ONE)).is_ok();
            let pinched: Vec<Row> = self.inequalities.iter().filter(opposed).cloned().collect();
            if pinched.is_empty() {
                return;
            }
            for row in pinched {
                self.equations.insert(row);
            }
        }
    }

    /// The equation that is solved for this column.
    pub fn equation(&self, column: usize) -> Option<&Row> {
        self.equations.pivots.binary_search(&column).ok().map(|place| &self.equations.rows[place])
    }

    pub fn rounded(&self, values: &[f64], digits: i32) -> Row {
        let tidy = |value: f64| if value.abs() < 1e-13 { 0.0 } else { value };
        values.iter().map(|&value| short(tidy(value), digits)).collect()
    }
}

/// The duration of a step comes before the values that flow, and those before what the step assigns.
fn columns(model: &Model, path: &Path) -> Vec<Term> {
    let (terms, system) = (model.terms, model.system);
    let at = |vars: &[VarId], step: usize| vars.iter().map(|&var| terms.var_at(var, step as u32)).collect::<Vec<_>>();
    let mut columns = [at(&system.rigid, 0), at(&system.vars, 0)].concat();
    for step in 0..path.steps() {
        let mode = model.mode_of(&path.states[step]);
        let mut flowing = mode.map_or_else(Vec::new, |mode| model.modes[mode].dynamics.flowing.clone());
        let others: Vec<VarId> = system.vars.iter().copied().filter(|var| !flowing.contains(var)).collect();
        // The pivot of a law is its first variable, which must therefore be the latest.
        flowing.reverse();
        columns.extend(at(&[model.duration], step));
        columns.extend([at(&flowing, step + 1), at(&system.choices(), step), at(&others, step + 1)].concat());
    }
    columns.retain(|&column| terms.sort(column) == Sort::REAL);
    columns.reverse();
    columns
}
