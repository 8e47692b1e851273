//! Small questions of linear arithmetic, answered without a solver, so that a flow is always read in the same way.

use sal_ir::{Linear, Op, Rational, Sort, Term, Terms, VarId};

use crate::logic::{Atom, Comparison, leaves, map_leaves, normal_form, scaled, split_conditionals};
use sal_math::number::{abs, is_negative, is_positive};

/// The comparisons that one question may look at.
const EFFORT: usize = 30_000;
const MOST_CASES: usize = 64;

/// `None` if it takes too long to tell. Integers count as reals, and what is not linear as an unknown of its own, so
/// only `Some(true)` is certain.
pub fn implies(terms: &Terms, premise: Term, conclusion: Term) -> Option<bool> {
    let formula = split_conditionals(terms, normal_form(terms, terms.and([premise, terms.not(conclusion)])));
    Search { terms, effort: EFFORT }.satisfies(vec![formula], Vec::new(), Vec::new()).map(|found| !found)
}

/// A form that is below zero, or with `false` at most zero.
type Bound = (Linear, bool);

struct Search<'a> {
    terms: &'a Terms,
    effort: usize,
}

impl Search<'_> {
    fn spend(&mut self, effort: usize) -> Option<()> {
        self.effort = self.effort.checked_sub(effort)?;
        Some(())
    }

    fn satisfies(&mut self, mut pending: Vec<Term>, mut literals: Vec<Term>, mut bounds: Vec<Bound>) -> Option<bool> {
        let (terms, mut choices) = (self.terms, Vec::new());
        while let Some(term) = pending.pop() {
            self.spend(1)?;
            match (terms.op(term), Atom::of(terms, term)) {
                (Op::And, _) => pending.extend(terms.args(term)),
                (Op::Or, _) => choices.push(term),
                (_, Some(atom)) => {
                    bounds.extend(atom.sides().into_iter().map(|side| (side, atom.comparison == Comparison::Below)))
                }
                _ if term == Term::FALSE || literals.contains(&terms.not(term)) => return Some(false),
                _ => literals.push(term),
            }
        }
        if !self.is_feasible(bounds.clone())? {
            return Some(false);
        }
        let Some(choice) = choices.pop() else { return Some(true) };
        for &case in terms.args(choice) {
            if self.satisfies([choices.as_slice(), &[case]].concat(), literals.clone(), bounds.clone())? {
                return Some(true);
            }
        }
        Some(false)
    }

    /// By Fourier-Motzkin elimination.
    fn is_feasible(&mut self, mut bounds: Vec<Bound>) -> Option<bool> {
        while let Some(&part) = bounds.iter().find_map(|(form, _)| form.parts.keys().next()) {
            let (with, without): (Vec<_>, _) = bounds.into_iter().partition(|(form, _)| form.parts.contains_key(&part));
            let (lower, upper): (Vec<_>, Vec<_>) = with.iter().partition(|(form, _)| is_negative(&form.parts[&part]));
            bounds = without;
            self.spend(with.len() + lower.len() * upper.len())?;
            for (low, strictly) in lower {
                for (high, or_strictly) in &upper {
                    let mut sum = scaled(low, &(&high.parts[&part] / abs(&low.parts[&part])));
                    sum.constant += &high.constant;
                    high.parts.iter().for_each(|(&part, coefficient)| sum.add_term(self.terms, part, coefficient));
                    bounds.push((sum, *strictly || *or_strictly));
                }
            }
        }
        Some(bounds.iter().all(|(form, strict)| is_negative(&form.constant) || (!strict && form.constant.is_zero())))
    }
}

/// The values of a variable that has only a few.
pub fn values(terms: &Terms, var: VarId) -> Option<Vec<Term>> {
    let size = terms.domain_size(var).filter(|&size| size <= MOST_CASES as u64)?;
    (0..size).map(|index| terms.value(&terms.domain_value(var, index))).collect()
}

pub fn with_value(terms: &Terms, formula: Term, var: VarId, value: Term) -> Term {
    terms.substitute(formula, |other, step| (other == var && step == 0).then_some(value))
}

/// That some value of `var` satisfies a normal form, as a normal form without it. It must have few values, or be a real
/// that occurs only linearly.
pub fn exists(terms: &Terms, var: VarId, formula: Term) -> Option<Term> {
    let (with, without): (Vec<Term>, Vec<Term>) =
        terms.conjuncts(formula).into_iter().partition(|&conjunct| terms.mentions(conjunct, var));
    let formula = terms.and(with);
    let cases = match values(terms, var) {
        Some(values) => values.into_iter().map(|value| with_value(terms, formula, var, value)).collect(),
        None if terms.info(var).sort == Sort::REAL => least_solutions(terms, var, formula)?,
        None => return None,
    };
    Some(terms.and(without.into_iter().chain([split_conditionals(terms, normal_form(terms, terms.or(cases)))])))
}

/// The formula at each place where an interval of its solutions can begin: minus infinity, a lower bound, or just
/// above a strict one.
fn least_solutions(terms: &Terms, var: VarId, formula: Term) -> Option<Vec<Term>> {
    let unknown = terms.var(var);
    let linear = |leaf: Term| {
        let atom = Atom::of(terms, leaf)?;
        let slope = atom.form.parts.get(&unknown)?.clone();
        atom.form.parts.keys().all(|&part| part == unknown || !terms.mentions(part, var)).then_some((atom, slope))
    };
    let mentioning = leaves(terms, formula).into_iter().filter(|&leaf| terms.mentions(leaf, var));
    let atoms: Vec<(Atom, Rational)> = mentioning.map(linear).collect::<Option<_>>()?;
    let below_all = |leaf| match linear(leaf) {
        Some((atom, slope)) => terms.bool(atom.comparison != Comparison::Equal && is_positive(&slope)),
        None => leaf,
    };
    let mut cases = vec![map_leaves(terms, formula, below_all)];
    for (bound, slope) in
        atoms.iter().filter(|(atom, slope)| atom.comparison == Comparison::Equal || is_negative(slope))
    {
        let root = terms.sub(unknown, scaled(&bound.form, &(Rational::ONE / slope)).to_term(terms));
        let just_above = |leaf| match linear(leaf) {
            Some((Atom { comparison: Comparison::Equal, .. }, _)) => Term::FALSE,
            Some((Atom { form, .. }, slope)) => {
                let comparison = if is_positive(&slope) { Comparison::Below } else { Comparison::AtMost };
                Atom { form, comparison }.to_term(terms)
            }
            None => leaf,
        };
        let shape =
            if bound.comparison == Comparison::Below { map_leaves(terms, formula, just_above) } else { formula };
        cases.push(with_value(terms, shape, var, root));
        if cases.len() > MOST_CASES {
            return None;
        }
    }
    Some(cases)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use sal_ir::{Control, Var, VarKind};
    use sal_solver::{Answer, Solver};

    use super::*;

    fn formula(terms: &Terms, vars: &[VarId], random: &mut fastrand::Rng, depth: u32) -> Term {
        if depth > 0 {
            let operands = [(); 2].map(|()| formula(terms, vars, random, depth - 1));
            return if random.bool() { terms.and(operands) } else { terms.not(terms.and(operands)) };
        }
        let sum = terms.sum(vars.iter().map(|&var| terms.scale(&random.i32(-1..=2).into(), terms.var(var))));
        let sum = if random.u8(..4) == 0 { terms.max(sum, terms.var(vars[1])) } else { sum };
        [Terms::le, Terms::lt, Terms::ge, Terms::eq][random.usize(..4)](terms, sum, terms.num(random.i32(-1..=1)))
    }

    #[test]
    fn implication_and_elimination_agree_with_a_solver() {
        let (terms, mut random) = (Terms::new(), fastrand::Rng::with_seed(1));
        let vars = ["x", "y"].map(|name| terms.declare(Var::new(name, Sort::REAL, VarKind::State)));
        let mut solver = Solver::new(&terms, &Control::new(Duration::from_secs(3600)));
        for _ in 0..150 {
            let [premise, conclusion] = [2, 1].map(|depth| formula(&terms, &vars, &mut random, depth));
            let follows = solver.check(&[terms.and([premise, terms.not(conclusion)])]) == Answer::Unsat;
            assert_eq!(implies(&terms, premise, conclusion), Some(follows), "{}", terms.show(premise));

            let some = exists(&terms, vars[0], split_conditionals(&terms, normal_form(&terms, premise))).unwrap();
            for half in -3..=3 {
                let at = |formula| with_value(&terms, formula, vars[1], terms.num(sal_math::number::ratio(half, 2)));
                assert_eq!(
                    at(some),
                    terms.bool(solver.check(&[at(premise)]) == Answer::Sat),
                    "{}",
                    terms.show(premise)
                );
            }
        }
    }
}
