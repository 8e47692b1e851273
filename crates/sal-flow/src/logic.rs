//! Formulas as monotone combinations of linear comparisons.

use rustc_hash::FxHashMap;
use sal_ir::{Linear, Op, Rational, Sort, Term, Terms};

use sal_math::number::is_negative;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    AtMost,
    Below,
    Equal,
}

impl Comparison {
    pub fn of(op: &Op) -> Option<Comparison> {
        match op {
            Op::Le => Some(Comparison::AtMost),
            Op::Lt => Some(Comparison::Below),
            Op::Eq => Some(Comparison::Equal),
            _ => None,
        }
    }
}

/// A comparison of a form with zero.
#[derive(Clone, Debug)]
pub struct Atom {
    pub form: Linear,
    pub comparison: Comparison,
}

impl Atom {
    pub fn of(terms: &Terms, term: Term) -> Option<Atom> {
        let comparison = Comparison::of(terms.op(term))?;
        let &[left, right] = terms.args(term) else { return None };
        terms.sort(left).is_numeric().then(|| Atom { form: Linear::difference(terms, left, right), comparison })
    }

    /// The same term for every way of writing the same comparison.
    pub fn to_term(&self, terms: &Terms) -> Term {
        let first = &self.form.parts.values().next().cloned().unwrap_or(Rational::ONE);
        let left = Linear { parts: self.form.parts.clone(), constant: Rational::ZERO }.to_term(terms);
        let (left, right) = (terms.scale(&(Rational::ONE / first), left), terms.num(-&self.form.constant / first));
        let (left, right) = if is_negative(first) { (right, left) } else { (left, right) };
        match self.comparison {
            Comparison::AtMost => terms.le(left, right),
            Comparison::Below => terms.lt(left, right),
            Comparison::Equal => terms.eq(left, right),
        }
    }

    /// The forms that are at most zero where it holds.
    pub fn sides(&self) -> Vec<Linear> {
        let negated = (self.comparison == Comparison::Equal).then(|| scaled(&self.form, &Rational::NEG_ONE));
        [self.form.clone()].into_iter().chain(negated).collect()
    }
}

/// The factor is not zero.
pub fn scaled(form: &Linear, factor: &Rational) -> Linear {
    let parts = form.parts.iter().map(|(&part, coefficient)| (part, coefficient * factor)).collect();
    Linear { parts, constant: &form.constant * factor }
}

/// Negation normal form, in which no comparison of numbers is negated and each is written in one way.
pub fn normal_form(terms: &Terms, term: Term) -> Term {
    let mut forms: FxHashMap<Term, [Term; 2]> = FxHashMap::default();
    for term in terms.post_order([term]).into_iter().filter(|&term| terms.sort(term) == Sort::BOOL) {
        let args = terms.args(term);
        let all = |side: usize| args.iter().map(|arg| forms[arg][side]).collect::<Vec<_>>();
        let choice = |condition: Term, then: Term, otherwise: Term| {
            terms.or([terms.and([forms[&condition][0], then]), terms.and([forms[&condition][1], otherwise])])
        };
        let both = match (terms.op(term), Atom::of(terms, term)) {
            (_, Some(atom)) => {
                let opposite = scaled(&atom.form, &Rational::NEG_ONE);
                let write = |form: &Linear, comparison| Atom { form: form.clone(), comparison }.to_term(terms);
                let negation = match atom.comparison {
                    Comparison::AtMost => write(&opposite, Comparison::Below),
                    Comparison::Below => write(&opposite, Comparison::AtMost),
                    Comparison::Equal => terms.or([&atom.form, &opposite].map(|form| write(form, Comparison::Below))),
                };
                [atom.to_term(terms), negation]
            }
            (Op::Not, _) => [forms[&args[0]][1], forms[&args[0]][0]],
            (Op::And, _) => [terms.and(all(0)), terms.or(all(1))],
            (Op::Or, _) => [terms.or(all(0)), terms.and(all(1))],
            (Op::Ite, _) => [0, 1].map(|side| choice(args[0], forms[&args[1]][side], forms[&args[2]][side])),
            (Op::Eq, _) if terms.sort(args[0]) == Sort::BOOL => {
                [0, 1].map(|side| choice(args[0], forms[&args[1]][side], forms[&args[1]][1 - side]))
            }
            _ => [term, terms.not(term)],
        };
        forms.insert(term, both);
    }
    forms[&term][0]
}

/// The operands of a normal form that are neither conjunctions nor disjunctions.
pub fn leaves(terms: &Terms, formula: Term) -> Vec<Term> {
    let is_leaf = |term: Term| !matches!(terms.op(term), Op::And | Op::Or);
    let junctions = terms.post_order_until([formula], is_leaf);
    let operands = junctions.iter().flat_map(|&junction| terms.args(junction)).copied().chain([formula]);
    let mut leaves: Vec<Term> = operands.filter(|&term| is_leaf(term) && !terms.is_literal(term)).collect();
    leaves.sort_unstable();
    leaves.dedup();
    leaves
}

pub fn map_leaves(terms: &Terms, formula: Term, mut replace: impl FnMut(Term) -> Term) -> Term {
    let mut replaced = leaves(terms, formula).into_iter().map(|leaf| (leaf, replace(leaf))).collect();
    terms.rewrite(formula, &mut replaced, |term| term)
}

/// Turns the conditionals inside the comparisons of a normal form into case distinctions, as far as that stays small.
pub fn split_conditionals(terms: &Terms, formula: Term) -> Term {
    split(terms, formula, true)
}

/// Likewise, but only those minima, maxima and absolute values that turn into a plain conjunction or disjunction.
pub fn split_extrema(terms: &Terms, formula: Term) -> Term {
    split(terms, formula, false)
}

fn split(terms: &Terms, mut formula: Term, any_conditional: bool) -> Term {
    const MOST_ROUNDS: usize = 5;
    for _ in 0..MOST_ROUNDS {
        formula = map_leaves(terms, formula, |leaf| {
            let Some(atom) = Atom::of(terms, leaf) else { return leaf };
            let cases = |(&part, coefficient): (&Term, &Rational)| {
                let (Op::Ite, &[condition, then, otherwise]) = (terms.op(part), terms.args(part)) else { return None };
                let case = |value: Term| terms.rewrite(leaf, &mut [(part, value)].into_iter().collect(), |term| term);
                match is_minimum(terms, condition, then, otherwise).filter(|_| atom.comparison != Comparison::Equal) {
                    Some(least) if least == is_negative(coefficient) => Some(terms.and([then, otherwise].map(case))),
                    Some(_) => Some(terms.or([then, otherwise].map(case))),
                    None => any_conditional.then(|| terms.ite(condition, case(then), case(otherwise))),
                }
            };
            atom.form.parts.iter().find_map(cases).map_or(leaf, |cases| normal_form(terms, cases))
        });
    }
    formula
}

/// Whether a conditional is the lesser or the greater of its branches, if it is either.
fn is_minimum(terms: &Terms, condition: Term, then: Term, otherwise: Term) -> Option<bool> {
    let test = Atom::of(terms, condition).filter(|atom| atom.comparison != Comparison::Equal)?.form;
    let (difference, (part, coefficient)) = (Linear::difference(terms, then, otherwise), test.parts.first_key_value()?);
    let factor = difference.parts.get(part)? / coefficient;
    (scaled(&test, &factor) == difference).then(|| !is_negative(&factor))
}

/// The comparisons of numbers anywhere in `roots`.
pub fn atoms(terms: &Terms, roots: impl IntoIterator<Item = Term>) -> Vec<Atom> {
    terms.post_order(roots).into_iter().filter_map(|term| Atom::of(terms, term)).collect()
}

/// The forms that the top-level conjuncts of a normal form keep at most zero.
pub fn faces(terms: &Terms, formula: Term) -> Vec<Linear> {
    let atoms = terms.conjuncts(formula).into_iter().filter_map(|conjunct| Atom::of(terms, conjunct));
    atoms.flat_map(|atom| atom.sides()).collect()
}
