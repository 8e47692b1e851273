//! Exact arithmetic on irrational roots of polynomials, which a trace of a nonlinear model may need.

mod polynomial;

use std::cmp::Ordering;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{IBig, Rational, Term, Terms, Value};
use polynomial::{from_power_sums, power_sums, roots_between, square_free, sturm, value};

/// Beyond this degree a result is left undecided.
const MAX_DEGREE: usize = 36;

/// The one root of a polynomial between two bounds. One number can be written in several ways, so only
/// [`Value::compare`] tells whether two are equal.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Algebraic {
    /// Monic and square-free, from the constant up.
    polynomial: Vec<Rational>,
    low: Rational,
    high: Rational,
}

impl Algebraic {
    fn of(number: &Value) -> Option<Algebraic> {
        match number {
            Value::Algebraic(root) => Some((**root).clone()),
            Value::Num(it) => {
                Some(Algebraic { polynomial: vec![-it, Rational::ONE], low: it.clone(), high: it.clone() })
            }
            _ => None,
        }
    }

    /// Halves the distance between the bounds.
    fn refine(&mut self) {
        let middle = (&self.low + &self.high) / Rational::from(2);
        let sign = |at: &Rational| value(&self.polynomial, at).cmp(&Rational::ZERO);
        match sign(&middle) {
            Ordering::Equal => (self.low, self.high) = (middle.clone(), middle),
            side if side == sign(&self.low) => self.low = middle,
            _ => self.high = middle,
        }
    }

    /// The least integer that clears the denominators of the polynomial.
    fn scale(&self) -> Rational {
        self.polynomial
            .iter()
            .fold(Rational::ONE, |scale, it| Rational::from((it * &scale).denominator().clone()) * scale)
    }

    /// A rational root is a multiple of one over the scale, so there is one candidate once the bounds are close.
    fn into_value(mut self) -> Value {
        let scale = self.scale();
        while (&self.high - &self.low) * &scale >= Rational::ONE {
            self.refine();
        }
        let candidate = Rational::from((&self.low * &scale).ceil()) / scale;
        match candidate <= self.high && value(&self.polynomial, &candidate).is_zero() {
            true => Value::Num(candidate),
            false => Value::Algebraic(Box::new(self)),
        }
    }

    /// With bounds between which `floor(factor * x)` does not change. The number must be irrational.
    fn settled(&self, factor: u32) -> (Algebraic, IBig) {
        let (mut root, factor) = (self.clone(), Rational::from(factor));
        while (&root.low * &factor).floor() != (&root.high * &factor).floor() {
            root.refine();
        }
        let floor = (&root.low * &factor).floor();
        (root, floor)
    }

    /// That `unknown` is this number.
    pub(crate) fn describes(&self, terms: &Terms, unknown: Term) -> Term {
        let horner = |sum: Term, it: &Rational| terms.add(terms.mul(sum, unknown), terms.num(it.clone()));
        let is_root = terms.eq(self.polynomial.iter().rev().fold(terms.num(0), horner), terms.num(0));
        let (low, high) = (terms.num(self.low.clone()), terms.num(self.high.clone()));
        terms.and([is_root, terms.lt(low, unknown), terms.lt(unknown, high)])
    }
}

/// The sum or the product. Its polynomial has the sums, or products, of all pairs of roots as its roots.
fn combine(left: &Value, right: &Value, is_sum: bool) -> Option<Value> {
    let (mut left, mut right) = (Algebraic::of(left)?, Algebraic::of(right)?);
    let degree = Some((left.polynomial.len() - 1) * (right.polynomial.len() - 1)).filter(|&it| it <= MAX_DEGREE)?;
    let (ones, others) = (power_sums(&left.polynomial, degree), power_sums(&right.polynomial, degree));
    let binomial = |power: usize| {
        let (mut sum, mut ways) = (Rational::ZERO, Rational::ONE);
        for at in 0..=power {
            sum += &ways * &ones[at] * &others[power - at];
            ways = ways * Rational::from(power - at) / Rational::from(at + 1);
        }
        sum
    };
    let sums: Vec<Rational> =
        (0..=degree).map(|at| if is_sum { binomial(at) } else { &ones[at] * &others[at] }).collect();
    let polynomial = square_free(&from_power_sums(&sums));
    let chain = sturm(&polynomial);
    loop {
        let corner = |one: &Rational, other: &Rational| if is_sum { one + other } else { one * other };
        let mut corners = [&left.low, &left.high].map(|it| [corner(it, &right.low), corner(it, &right.high)]).concat();
        corners.sort();
        let (low, high) = (corners[0].clone(), corners[3].clone());
        if low == high || roots_between(&chain, &low, &high) == Some(1) {
            return Some(Algebraic { polynomial, low, high }.into_value());
        }
        left.refine();
        right.refine();
    }
}

/// Arithmetic on numbers of either kind.
impl Value {
    /// The root of the polynomial with these `coefficients`, from the constant up, if just one lies between the bounds.
    pub fn root(coefficients: &[Rational], low: Rational, high: Rational) -> Option<Value> {
        coefficients.last().filter(|last| !last.is_zero())?;
        let polynomial = square_free(coefficients);
        let is_alone = roots_between(&sturm(&polynomial), &low, &high) == Some(1);
        is_alone.then(|| Algebraic { polynomial, low, high }.into_value())
    }

    pub fn plus(&self, other: &Value) -> Option<Value> {
        match (self, other) {
            (Value::Num(left), Value::Num(right)) => Some(Value::Num(left + right)),
            _ => combine(self, other, true),
        }
    }

    pub fn times(&self, other: &Value) -> Option<Value> {
        match (self, other) {
            (Value::Num(left), Value::Num(right)) => Some(Value::Num(left * right)),
            _ => combine(self, other, false),
        }
    }

    /// That of zero is zero.
    pub(crate) fn inverse(&self) -> Option<Value> {
        let Value::Algebraic(root) = self else {
            return Some(Value::Num(crate::arithmetic::quotient(&Rational::ONE, self.as_num()?)));
        };
        let mut root = (**root).clone();
        while root.low <= Rational::ZERO && Rational::ZERO <= root.high {
            root.refine();
        }
        let reversed: Vec<Rational> = root.polynomial.iter().skip_while(|it| it.is_zero()).cloned().collect();
        let reversed: Vec<Rational> = reversed.into_iter().rev().collect();
        Value::root(&reversed, Rational::ONE / root.high, Rational::ONE / root.low)
    }

    pub(crate) fn floor(&self) -> Option<IBig> {
        if let Value::Algebraic(root) = self { Some(root.settled(1).1) } else { Some(self.as_num()?.floor()) }
    }

    pub fn compare(&self, other: &Value) -> Option<Ordering> {
        if let (Value::Num(left), Value::Num(right)) = (self, other) {
            return Some(left.cmp(right));
        }
        Some(match self.plus(&other.times(&Value::int(-1))?)? {
            Value::Num(difference) => difference.cmp(&Rational::ZERO),
            irrational if irrational.floor()? < IBig::ZERO => Ordering::Less,
            _ => Ordering::Greater,
        })
    }
}

/// As `-sqrt(2)`, or as `root(x^3 - 2, 1259/1000, 63/50)` with bounds between which there is no other root.
impl fmt::Display for Algebraic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (root, thousandths) = self.settled(1000);
        if let [constant, linear, _] = &self.polynomial[..]
            && linear.is_zero()
        {
            return write!(f, "{}sqrt({})", if thousandths < IBig::ZERO { "-" } else { "" }, -constant);
        }
        let (scale, mut text) = (self.scale(), String::new());
        for (power, coefficient) in self.polynomial.iter().enumerate().rev().filter(|(_, it)| !it.is_zero()) {
            let whole = coefficient * &scale;
            let (sign, size) = if whole < Rational::ZERO { (" - ", -whole) } else { (" + ", whole) };
            let factor = if size.is_one() { String::new() } else { format!("{size} * ") };
            text += if text.is_empty() { "" } else { sign };
            text += &match power {
                0 => size.to_string(),
                1 => format!("{factor}x"),
                _ => format!("{factor}x^{power}"),
            };
        }
        let round = [thousandths.clone(), thousandths + IBig::ONE].map(|it| Rational::from(it) / Rational::from(1000));
        let is_alone = roots_between(&sturm(&self.polynomial), &round[0], &round[1]) == Some(1);
        let [low, high] = if is_alone { round } else { [root.low, root.high] };
        write!(f, "root({text}, {low}, {high})")
    }
}
