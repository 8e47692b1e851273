//! An affine system of differential equations.

use sal_ir::{Linear, Rational, Term, Terms, VarId};

use sal_math::exponential::Exponential;
use sal_math::interval::Interval;
use sal_math::matrix::{self, Row, Span};
use sal_math::number::approximate;
use sal_math::spectrum::Spectrum;

/// Exact linear algebra on more variables than this takes too long.
const MOST_VARIABLES: usize = 64;
/// So do the exact eigenvalues of more variables than this that all drive each other.
const MOST_COUPLED: usize = 24;

/// A *form* is a row over the flowing variables, the held ones and the constant 1. A *direction* is a row over the
/// flowing variables alone.
#[derive(Debug)]
pub struct Dynamics {
    pub flowing: Vec<VarId>,
    /// What the derivatives read besides, and is constant during the flow.
    pub held: Vec<VarId>,
    /// The derivative of each flowing variable, as a form.
    pub rates: Vec<Row>,
    /// The directions whose rate is a number.
    pub laws: Span,
    pub spectrum: Spectrum,
    pub exponential: Exponential,
}

impl Dynamics {
    /// The derivatives mention no defined variable.
    pub fn new(terms: &Terms, equations: &[(VarId, Term)]) -> Result<Dynamics, String> {
        let flowing: Vec<VarId> = equations.iter().map(|&(var, _)| var).collect();
        if let Some((_, &twice)) = flowing.iter().enumerate().find(|&(index, var)| flowing[..index].contains(var)) {
            return Err(format!("`{}` has two derivatives at once", terms.info(twice).name));
        }
        let mut held = terms.free_vars(equations.iter().map(|&(_, rate)| rate));
        held.retain(|var| !flowing.contains(var));
        let columns = [flowing.as_slice(), &held].concat();
        if columns.len() > MOST_VARIABLES {
            return Err(format!("a flow involves more than {MOST_VARIABLES} variables"));
        }
        let rate = |&(var, rate): &(VarId, Term)| {
            row_over(terms, &columns, &Linear::of(terms, rate))
                .ok_or_else(|| format!("the derivative of `{}` is not affine", terms.info(var).name))
        };
        let rates = equations.iter().map(rate).collect::<Result<Vec<Row>, String>>()?;
        if most_coupled(&rates) > MOST_COUPLED {
            return Err(format!("more than {MOST_COUPLED} variables of a flow drive each other"));
        }
        let mut square = rates.clone();
        square.resize(columns.len() + 1, vec![Rational::ZERO; columns.len() + 1]);
        let laws = matrix::left_kernel(&rates.iter().map(|rate| rate[..columns.len()].to_vec()).collect::<Vec<_>>());
        Ok(Dynamics {
            flowing,
            held,
            laws,
            spectrum: Spectrum::of(&square),
            exponential: Exponential::new(&rates),
            rates,
        })
    }

    pub fn size(&self) -> usize {
        self.flowing.len()
    }

    pub fn width(&self) -> usize {
        self.flowing.len() + self.held.len() + 1
    }

    pub fn columns(&self) -> Vec<VarId> {
        [self.flowing.as_slice(), &self.held].concat()
    }

    /// Whether all rates are numbers, so that the laws say everything.
    pub fn is_uniform(&self) -> bool {
        self.laws.rows.len() == self.size()
    }

    /// The derivative of a form or a direction, as a form.
    pub fn derivative(&self, row: &[Rational]) -> Row {
        matrix::times(row, &self.rates)
    }

    /// The rate of a law.
    pub fn constant_rate(&self, law: &[Rational]) -> Rational {
        self.derivative(law).pop().unwrap_or_default()
    }

    /// The change of a form or direction in this time, as a form of the start, if it is a polynomial in time.
    pub fn polynomial_change(&self, row: &[Rational], time: &Rational) -> Option<Row> {
        let (mut change, mut derivative) = (vec![Rational::ZERO; self.width()], self.derivative(row));
        let mut factor = Rational::ONE;
        for order in 1..=self.size() + 1 {
            if matrix::is_zero(&derivative) {
                return Some(change);
            }
            factor *= time / Rational::from(order);
            matrix::add_multiple(&mut change, &factor, &derivative);
            derivative = self.derivative(&derivative);
        }
        None
    }

    /// A power of two near the time in which the fastest eigenform changes by its own size.
    pub fn time_scale(&self) -> f64 {
        let roots = self.spectrum.parts.iter().flat_map(|part| &part.factor.roots);
        let fastest = roots.map(|root| approximate(&root.centre.at_most())).reduce(f64::max).unwrap_or(1.0);
        (-fastest.clamp(1e-30, 1e30).log2().round()).exp2()
    }

    /// Approximate values of the flowing variables at `count + 1` evenly spaced times.
    pub fn samples(
        &self,
        start: &[Interval],
        velocities: &[Interval],
        duration: f64,
        count: usize,
    ) -> Vec<(f64, Vec<f64>)> {
        let stride = self.exponential.at(Interval::point(duration / count as f64));
        let middles =
            |values: &[Interval]| values.iter().map(|value| Interval::point(value.middle())).collect::<Vec<_>>();
        let (mut values, mut velocities) = (middles(start), middles(velocities));
        let mut samples = Vec::new();
        for index in 0..=if duration > 0.0 { count } else { 0 } {
            if values.iter().chain(&velocities).any(|value| !value.low.is_finite()) {
                break;
            }
            samples.push((duration * index as f64 / count as f64, values.iter().map(|value| value.low).collect()));
            let changes = stride.integral.apply(&velocities);
            values = middles(&values.iter().zip(changes).map(|(&value, change)| value + change).collect::<Vec<_>>());
            velocities = middles(&stride.exponential.apply(&velocities));
        }
        samples
    }

    pub fn moves(&self, terms: &Terms, term: Term) -> bool {
        terms.free_vars([term]).iter().any(|var| self.flowing.contains(var))
    }

    /// How a form depends on the flowing variables at `step`, if it does so linearly.
    pub fn direction(&self, terms: &Terms, form: &Linear, step: u32) -> Option<Row> {
        let mut direction = vec![Rational::ZERO; self.size()];
        for (&part, coefficient) in &form.parts {
            match terms.as_var(part) {
                Some((var, at)) => {
                    if let Some(index) = self.flowing.iter().position(|&flowing| flowing == var && at == step) {
                        direction[index] = coefficient.clone();
                    }
                }
                None if self.moves(terms, part) => return None,
                None => {}
            }
        }
        Some(direction)
    }

    /// The value of a form or direction with the flowing variables at `step` and the held ones at step 0.
    pub fn term(&self, terms: &Terms, row: &[Rational], step: u32) -> Term {
        let flowing = self.flowing.iter().map(|&var| terms.var_at(var, step));
        let values = flowing.chain(self.held.iter().map(|&var| terms.var(var))).chain([terms.num(1)]);
        let mut sum = Linear::default();
        for (value, coefficient) in values.zip(row) {
            sum.add_term(terms, value, coefficient);
        }
        sum.to_term(terms)
    }
}

/// The size of the largest set of variables of which each reads every other, if only through the rest.
fn most_coupled(rates: &[Row]) -> usize {
    let all = || 0..rates.len();
    let direct = |rate: &Row| all().filter(|&at| !rate[at].is_zero()).fold(0u64, |set, at| set | 1 << at);
    let mut reads: Vec<u64> = rates.iter().map(direct).collect();
    for through in all() {
        let further = reads[through];
        reads.iter_mut().filter(|set| **set >> through & 1 == 1).for_each(|set| *set |= further);
    }
    let partners = |one: usize| all().filter(|&other| (reads[one] >> other) & (reads[other] >> one) & 1 == 1).count();
    all().map(partners).max().unwrap_or(0)
}

/// The coefficients of `columns` and then the constant, if the form has nothing else.
pub fn row_over(terms: &Terms, columns: &[VarId], form: &Linear) -> Option<Row> {
    let mut row = vec![Rational::ZERO; columns.len()];
    for (&part, coefficient) in &form.parts {
        row[columns.iter().position(|&var| terms.as_var(part) == Some((var, 0)))?] = coefficient.clone();
    }
    row.push(form.constant.clone());
    Some(row)
}
