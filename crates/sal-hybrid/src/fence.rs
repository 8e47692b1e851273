//! Guesses, by linear programming, a half-space that holds the initial states and that all flows head into.
//!
//! A form is a row over some reals and 1, and a set of forms is the polyhedron on which none is positive.

use microlp::{ComparisonOp, OptimizationDirection, Problem, Variable};
use sal_ir::Control;

pub type Form = Vec<f64>;

const REFINEMENTS: i32 = 8;
const ANY: (f64, f64) = (f64::NEG_INFINITY, f64::INFINITY);

pub struct Field {
    /// The derivative of each real.
    pub rates: Vec<Form>,
    pub invariant: Vec<Form>,
}

pub struct Site {
    pub fields: Vec<Field>,
    pub initial: Vec<Form>,
    /// The rates of decay to start from.
    pub decays: Vec<f64>,
}

pub struct Fence {
    pub form: Form,
    /// The greatest value of the target behind it.
    pub bound: f64,
    decay: f64,
}

/// An entry of a form that the program is to find: a sum of its unknowns, and a number.
type Entry = (Vec<(Variable, f64)>, f64);

impl Site {
    /// The fence that bounds `target` best within `known`. Flows need head into it only within `assumed`.
    pub fn fence(&self, target: &Form, known: &[Form], assumed: &[Form], control: &Control) -> Option<Fence> {
        let best = |decays: &[f64]| {
            let decays = decays.iter().take_while(|_| !control.should_stop());
            decays.filter_map(|&it| self.solve(target, known, assumed, it)).min_by(|a, b| a.bound.total_cmp(&b.bound))
        };
        let mut found = best(&self.decays)?;
        for halvings in 1..=REFINEMENTS {
            let factor = 0.5f64.powi(halvings).exp2();
            let nearby = best(&[found.decay * factor, found.decay / factor]);
            found = nearby.filter(|it| it.bound < found.bound).unwrap_or(found);
        }
        Some(found)
    }

    /// For a form `f` whose derivative is at most `-decay f` in every mode.
    fn solve(&self, target: &Form, known: &[Form], assumed: &[Form], decay: f64) -> Option<Fence> {
        let mut program = Problem::new(OptimizationDirection::Minimize);
        let form: Vec<Variable> = target.iter().map(|_| program.add_var(0.0, ANY)).collect();
        let bound = program.add_var(1.0, ANY);
        never_positive(&mut program, form.iter().map(|&it| (vec![(it, 1.0)], 0.0)).collect(), self.initial.iter());
        for field in &self.fields {
            let entry = |column: usize| {
                let factor = |row: usize| {
                    field.rates.get(row).map_or(0.0, |rate| rate[column]) + if row == column { decay } else { 0.0 }
                };
                ((0..form.len()).map(|row| (form[row], factor(row))).collect(), 0.0)
            };
            let within = field.invariant.iter().chain(known).chain(assumed);
            never_positive(&mut program, (0..form.len()).map(entry).collect(), within);
        }
        let mut excess: Vec<Entry> = form.iter().zip(target).map(|(&it, &own)| (vec![(it, -1.0)], own)).collect();
        excess.last_mut()?.0.push((bound, -1.0));
        never_positive(&mut program, excess, known.iter());
        let solution = program.solve().ok()?.into_solution().ok()?;
        Some(Fence {
            form: form.iter().map(|&it| solution.var_value(it)).collect(),
            bound: solution.objective(),
            decay,
        })
    }
}

/// By Farkas' lemma: the form is at most a sum of the faces, with weights that are not negative.
fn never_positive<'a>(program: &mut Problem, mut form: Vec<Entry>, faces: impl Iterator<Item = &'a Form>) {
    for face in faces {
        let weight = program.add_var(0.0, (0.0, f64::INFINITY));
        form.iter_mut().zip(face).for_each(|(entry, factor)| entry.0.push((weight, -factor)));
    }
    let constant = form.len() - 1;
    for (column, (mut sum, number)) in form.into_iter().enumerate() {
        sum.retain(|&(_, factor)| factor != 0.0);
        program.add_constraint(sum, if column == constant { ComparisonOp::Le } else { ComparisonOp::Eq }, -number);
    }
}
