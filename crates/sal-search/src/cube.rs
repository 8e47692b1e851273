//! Conjunctions of literals that describe a state of the solver's model and its like.

use rustc_hash::{FxHashMap, FxHashSet};
use sal_ir::number_traits::{Gcd, UnsignedAbs};
use sal_ir::{Evaluator, Linear, Op, Rational, Sort, Term, Terms, UBig, VarId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    Equal,
    AtMost,
    Below,
}

/// `sum relation 0`
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Comparison {
    pub sum: Linear,
    pub relation: Relation,
}

#[derive(Default)]
pub struct Cube {
    pub comparisons: Vec<Comparison>,
    pub others: Vec<Term>,
}

/// Whether a variable has so few values that they are cases, not quantities.
pub fn is_control(terms: &Terms, var: VarId) -> bool {
    let most = if terms.info(var).sort.is_numeric() { 12 } else { 32 };
    terms.domain_size(var).is_some_and(|size| size <= most)
}

pub fn scaled(sum: &Linear, factor: &Rational) -> Linear {
    let mut product = Linear::default();
    add_multiple(&mut product, sum, factor);
    product
}

pub fn add_multiple(sum: &mut Linear, other: &Linear, factor: &Rational) {
    sum.constant += &other.constant * factor;
    for (&part, coefficient) in &other.parts {
        *sum.parts.entry(part).or_default() += coefficient * factor;
    }
    sum.parts.retain(|_, coefficient| !coefficient.is_zero());
}

pub fn is_integral(terms: &Terms, sum: &Linear) -> bool {
    sum.parts.keys().all(|&part| terms.sort(part) == Sort::INT)
}

/// The positive factor that makes the coefficients coprime integers.
pub fn primitive_factor(sum: &Linear) -> Rational {
    let denominators = sum.parts.values().fold(UBig::ONE, |all: UBig, it: &Rational| lcm(&all, it.denominator()));
    let numerators =
        sum.parts.values().map(|it| it.numerator().unsigned_abs()).reduce(|all: UBig, it: UBig| all.gcd(it));
    Rational::from(denominators) / Rational::from(numerators.unwrap_or(UBig::ONE))
}

impl Comparison {
    /// With coprime integer coefficients, and over the integers never strict.
    pub fn normal(self, terms: &Terms) -> Comparison {
        let mut sum = scaled(&self.sum, &primitive_factor(&self.sum));
        match self.relation {
            _ if !is_integral(terms, &sum) => return Comparison { sum, ..self },
            Relation::Equal => return Comparison { sum, ..self },
            Relation::AtMost => sum.constant = sum.constant.ceil().into(),
            Relation::Below => sum.constant = Rational::from(sum.constant.floor()) + Rational::ONE,
        }
        Comparison { sum, relation: Relation::AtMost }
    }

    /// Written with positive coefficients on both sides, as a person would.
    pub fn to_term(&self, terms: &Terms) -> Term {
        let (mut left, mut right) = (Linear::default(), Linear::default());
        for (&part, coefficient) in &self.sum.parts {
            if *coefficient > Rational::ZERO {
                left.parts.insert(part, coefficient.clone());
            } else {
                right.parts.insert(part, -coefficient);
            }
        }
        if left.parts.is_empty() || (!right.parts.is_empty() && self.sum.constant > Rational::ZERO) {
            left.constant = self.sum.constant.clone();
        } else {
            right.constant = -&self.sum.constant;
        }
        let (left, right) = (left.to_term(terms), right.to_term(terms));
        match self.relation {
            Relation::Equal => terms.eq(left, right),
            Relation::AtMost => terms.le(left, right),
            Relation::Below => terms.lt(left, right),
        }
    }

    /// The comparison that a literal is, unless it is a disequality or not about numbers.
    pub fn of(terms: &Terms, literal: Term) -> Option<Comparison> {
        let negated = *terms.op(literal) == Op::Not;
        let atom = if negated { terms.not(literal) } else { literal };
        let &[left, right] = terms.args(atom) else { return None };
        let (relation, low, high) = match (terms.op(atom), negated) {
            (Op::Eq, false) if terms.sort(left).is_numeric() => (Relation::Equal, left, right),
            (Op::Le, false) => (Relation::AtMost, left, right),
            (Op::Lt, false) => (Relation::Below, left, right),
            (Op::Le, true) => (Relation::Below, right, left),
            (Op::Lt, true) => (Relation::AtMost, right, left),
            _ => return None,
        };
        Some(Comparison { sum: Linear::difference(terms, low, high), relation })
    }
}

impl Cube {
    /// Literals that hold under `values` and together imply `formula`, which must hold there.
    pub fn implying(terms: &Terms, formula: Term, values: &mut Evaluator) -> Option<Cube> {
        let mut cube = Cube::default();
        let mut resolved = FxHashMap::default();
        let mut seen = FxHashSet::default();
        let mut pending = vec![formula];
        values.holds(formula).ok().filter(|&holds| holds)?;
        while let Some(term) = pending.pop() {
            if !seen.insert(term) {
                continue;
            }
            let (truth, args) = (values.holds(term).ok()?, terms.args(term));
            match terms.op(term) {
                Op::Bool(_) => {}
                Op::Not => pending.push(args[0]),
                op @ (Op::And | Op::Or) if (*op == Op::And) == truth => pending.extend(args),
                Op::And | Op::Or => {
                    let mut reasons = args.iter().copied().filter(|&arg| values.holds(arg) == Ok(truth));
                    let first = reasons.next()?;
                    pending.push(if seen.contains(&first) {
                        first
                    } else {
                        reasons.find(|it| seen.contains(it)).unwrap_or(first)
                    });
                }
                Op::Ite => pending.extend([args[0], args[if values.holds(args[0]).ok()? { 1 } else { 2 }]]),
                Op::Eq if terms.sort(args[0]) == Sort::BOOL => pending.extend(args),
                _ => {
                    let atom = without_conditionals(terms, term, values, &mut resolved, &mut pending)?;
                    if atom == term { cube.add(terms, atom, truth, values)? } else { pending.push(atom) }
                }
            }
        }
        Some(cube)
    }

    fn add(&mut self, terms: &Terms, atom: Term, truth: bool, values: &mut Evaluator) -> Option<()> {
        let is_case =
            |term| terms.is_literal(term) || terms.as_var(term).is_some_and(|(var, _)| is_control(terms, var));
        let literal = match (terms.op(atom), terms.args(atom)) {
            (Op::Eq, &[left, right]) if !truth && is_case(left) && is_case(right) => terms.not(atom),
            (Op::Eq, &[left, right]) if !truth && terms.sort(left).is_numeric() => {
                if values.holds(terms.lt(left, right)).ok()? { terms.lt(left, right) } else { terms.lt(right, left) }
            }
            _ => terms.eq(atom, terms.bool(truth)),
        };
        match Comparison::of(terms, literal) {
            Some(comparison) => self.comparisons.push(comparison),
            None => self.others.push(literal),
        }
        Some(())
    }

    /// Sorted, with equalities as two bounds and only the tightest bound on each sum.
    pub fn literals(self, terms: &Terms) -> Vec<Term> {
        let mut tightest: FxHashMap<_, (Rational, bool)> = FxHashMap::default();
        for Comparison { sum, relation } in self.comparisons.into_iter().filter(|it| !it.sum.parts.is_empty()) {
            let opposite = (relation == Relation::Equal).then(|| scaled(&sum, &Rational::NEG_ONE));
            let relation = if relation == Relation::Equal { Relation::AtMost } else { relation };
            for sum in [sum].into_iter().chain(opposite) {
                let Comparison { sum, relation } = Comparison { sum, relation }.normal(terms);
                let bound = (sum.constant, relation == Relation::Below);
                tightest
                    .entry(sum.parts)
                    .and_modify(|known| *known = bound.clone().max(known.clone()))
                    .or_insert(bound);
            }
        }
        let comparison = |(parts, (constant, strict))| {
            Comparison {
                sum: Linear { parts, constant },
                relation: if strict { Relation::Below } else { Relation::AtMost },
            }
            .to_term(terms)
        };
        let mut literals: Vec<Term> =
            tightest.into_iter().map(comparison).chain(self.others).filter(|&it| it != Term::TRUE).collect();
        literals.sort_unstable();
        literals.dedup();
        literals
    }
}

/// `root` with each conditional replaced by the branch that is taken. The conditions go to `conditions`.
fn without_conditionals(
    terms: &Terms,
    root: Term,
    values: &mut Evaluator,
    resolved: &mut FxHashMap<Term, Term>,
    conditions: &mut Vec<Term>,
) -> Option<Term> {
    let mut pending = vec![root];
    while let Some(&term) = pending.last() {
        let args = match (terms.op(term), terms.args(term)) {
            (Op::Forall(_) | Op::Exists(_) | Op::Lambda(_) | Op::Function, _) => &[][..],
            (Op::Ite, args) => std::slice::from_ref(&args[if values.holds(args[0]).ok()? { 1 } else { 2 }]),
            (_, args) => args,
        };
        let before = pending.len();
        pending.extend(args.iter().filter(|arg| !resolved.contains_key(arg)));
        if pending.len() == before {
            let done: Vec<Term> = args.iter().map(|arg| resolved[arg]).collect();
            let is_conditional = *terms.op(term) == Op::Ite;
            conditions.extend(is_conditional.then(|| terms.args(term)[0]));
            resolved.insert(
                term,
                if is_conditional {
                    done[0]
                } else if done.is_empty() {
                    term
                } else {
                    terms.rebuild(term, &done)
                },
            );
            pending.pop();
        }
    }
    Some(resolved[&root])
}

fn lcm(one: &UBig, other: &UBig) -> UBig {
    let common: UBig = one.gcd(other);
    one / common * other
}
