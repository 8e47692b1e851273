//! Relations as SAL text, with decimals, `max` and `min`, and positive terms on both sides of a comparison.

use sal_ir::{Linear, Op, Rational, Term, Terms, Var, VarId, VarKind};

use crate::relations::Fact;
use sal_math::number::{abs, is_negative, literal};

pub struct Notation<'a> {
    pub terms: &'a Terms,
    /// The text of a variable at a step.
    pub name: &'a dyn Fn(VarId, u32) -> String,
    /// Whether `min` and `max` have their usual meaning.
    pub has_extrema: bool,
}

impl Notation<'_> {
    /// One line for each abbreviation in use, and one for each case or conjunct.
    pub fn fact(&self, fact: &Fact) -> String {
        let terms = self.terms;
        let used = fact.abbreviations.iter().filter(|&&(var, _)| terms.mentions(fact.body, var));
        let lets: Vec<String> =
            used.map(|&(var, value)| format!("{}: REAL = {}", (self.name)(var, 0), self.value(value))).collect();
        let mut body = self.formula(fact.body, " ");
        if body.len() > 80 {
            body = self.formula(fact.body, "\n");
        }
        match lets.is_empty() {
            true => body,
            false => format!("LET {}\nIN {}", lets.join(",\n    "), body.replace('\n', "\n   ")),
        }
    }

    /// `gap` follows each operator of the outermost junction.
    pub fn formula(&self, term: Term, gap: &str) -> String {
        let (terms, args) = (self.terms, self.terms.args(term));
        let operand = |&arg: &Term| match terms.op(arg) {
            Op::And | Op::Or => format!("({})", self.formula(arg, " ")),
            _ => self.formula(arg, " "),
        };
        let join =
            |args: &[Term], word: &str| args.iter().map(operand).collect::<Vec<_>>().join(&format!(" {word}{gap}"));
        match terms.op(term) {
            Op::And => join(args, "AND"),
            Op::Or => match args.iter().partition::<Vec<Term>, _>(|&&arg| *terms.op(arg) == Op::Not) {
                (premises, conclusions) if premises.len() == 1 => {
                    join(&[terms.not(premises[0]), terms.or(conclusions)], "=>")
                }
                _ => join(args, "OR"),
            },
            Op::Not => format!("NOT ({})", self.formula(args[0], " ")),
            Op::Le => self.comparison(args, "<="),
            Op::Lt => self.comparison(args, "<"),
            Op::Eq if terms.sort(args[0]).is_numeric() => self.comparison(args, "="),
            _ => self.other(term),
        }
    }

    fn comparison(&self, args: &[Term], sign: &str) -> String {
        let difference = Linear::difference(self.terms, args[0], args[1]);
        let (mut left, mut right) = (Linear::default(), Linear::default());
        for (&part, coefficient) in &difference.parts {
            (if is_negative(coefficient) { &mut right } else { &mut left }).parts.insert(part, abs(coefficient));
        }
        if left.parts.is_empty() {
            left.constant = difference.constant;
        } else {
            right.constant = -difference.constant;
        }
        format!("{} {sign} {}", self.sum(&left), self.sum(&right))
    }

    pub fn value(&self, term: Term) -> String {
        self.sum(&Linear::of(self.terms, term))
    }

    fn sum(&self, form: &Linear) -> String {
        let parts = form.parts.iter().map(|(&part, coefficient)| (coefficient, Some(self.factor(part))));
        let constant = (!form.constant.is_zero() || form.parts.is_empty()).then_some((&form.constant, None));
        let mut text = String::new();
        for (coefficient, factor) in parts.chain(constant) {
            text += match (text.is_empty(), is_negative(coefficient)) {
                (true, true) => "-",
                (true, false) => "",
                (false, true) => " - ",
                (false, false) => " + ",
            };
            text += &match factor {
                Some(factor) if abs(coefficient) == Rational::ONE => factor,
                Some(factor) => format!("{} * {factor}", literal(&abs(coefficient))),
                None => literal(&abs(coefficient)),
            };
        }
        text
    }

    fn factor(&self, term: Term) -> String {
        let terms = self.terms;
        let grouped =
            |term| if terms.args(term).is_empty() { self.value(term) } else { format!("({})", self.value(term)) };
        match (terms.op(term), terms.args(term)) {
            (Op::Mul, &[left, right]) => format!("{} * {}", grouped(left), grouped(right)),
            (Op::Ite, &[_, a, b]) if self.has_extrema && terms.min(a, b) == term => {
                format!("min({}, {})", self.value(a), self.value(b))
            }
            (Op::Ite, &[_, a, b]) if self.has_extrema && terms.max(b, a) == term => {
                format!("max({}, {})", self.value(b), self.value(a))
            }
            (Op::Ite, &[condition, a, b]) => {
                format!("IF {} THEN {} ELSE {} ENDIF", self.formula(condition, " "), self.value(a), self.value(b))
            }
            _ => self.other(term),
        }
    }

    fn other(&self, term: Term) -> String {
        match self.terms.as_var(term) {
            Some((var, step)) => (self.name)(var, step),
            None => {
                // The general printer would put its own primes on the names.
                let named = |var, step| {
                    let name = Var::new((self.name)(var, step), self.terms.info(var).sort, VarKind::Rigid);
                    Some(self.terms.var(self.terms.declare(name)))
                };
                format!("({})", self.terms.show(self.terms.substitute(term, named)))
            }
        }
    }
}
