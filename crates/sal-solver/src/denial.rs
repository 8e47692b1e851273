//! A question that denies a conjunction, as one case for each conjunct.
//!
//! Where each conjunct concerns a few of many like parts, a solver that may choose which to break keeps changing its
//! mind, and takes many times as long as for all the cases together.

use std::ops::RangeInclusive;

use rustc_hash::FxHashSet;
use sal_ir::{Op, Term, Terms};

use crate::answer::Answer;

const CASES: RangeInclusive<usize> = 4..=128;

pub(crate) struct Denial {
    denied: Term,
    others: Vec<Term>,
    /// The negated conjuncts that are still possible.
    open: Vec<Term>,
    needed: FxHashSet<Term>,
}

impl Denial {
    /// For the first assumption that denies a conjunction of a suitable length.
    pub fn among(terms: &Terms, assumptions: &[Term]) -> Option<Denial> {
        assumptions.iter().find_map(|&denied| {
            let (Op::Not, &[all]) = (terms.op(denied), terms.args(denied)) else { return None };
            (*terms.op(all) == Op::And).then_some(())?;
            let conjuncts = Some(terms.conjuncts(all)).filter(|it| CASES.contains(&it.len()))?;
            let others = assumptions.iter().copied().filter(|&it| it != denied).collect();
            let open = conjuncts.into_iter().map(|it| terms.not(it)).collect();
            Some(Denial { denied, others, open, needed: FxHashSet::default() })
        })
    }

    /// Asks the open cases in turn, until one is not unsatisfiable. `check` also gives the core.
    pub fn go_on(&mut self, mut check: impl FnMut(&[Term]) -> (Answer, Vec<Term>)) -> Answer {
        while let Some(&case) = self.open.last() {
            match check(&[&self.others[..], &[case]].concat()) {
                (Answer::Unsat, core) => self.needed.extend(core),
                (answer, _) => return answer,
            }
            self.open.pop();
        }
        Answer::Unsat
    }

    /// Once every case is closed.
    pub fn core(self) -> Vec<Term> {
        self.others.into_iter().filter(|it| self.needed.contains(it)).chain([self.denied]).collect()
    }
}

#[cfg(test)]
mod tests {
    use sal_ir::{Control, Sort, Var, VarKind};

    use super::*;
    use crate::Solver;

    #[test]
    fn the_cases_have_the_answer_of_the_whole_and_a_core_that_suffices() {
        let (terms, control) = (Terms::new(), Control::new(std::time::Duration::from_secs(3600)));
        let vars =
            ["a", "b", "c", "d"].map(|name| terms.var(terms.declare(Var::new(name, Sort::REAL, VarKind::State))));
        let (mut solver, mut answers) = (Solver::new(&terms, &control), Vec::new());
        for seed in 0..200 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut bound = |slack: i32| {
                let (from, gap) = (random.usize(..4), random.usize(1..4));
                terms.le(terms.sub(vars[from], vars[(from + gap) % 4]), terms.num(slack + random.i32(0..3)))
            };
            let mut assumptions: Vec<Term> = (0..10).map(|_| bound(0)).collect();
            assumptions.push(terms.not(terms.and((0..6).map(|_| bound(2)))));
            let Some(mut denial) = Denial::among(&terms, &assumptions) else { continue };
            let mut check = |case: &[Term]| match solver.check(case) {
                _ if random.bool() => (Answer::Unknown, Vec::new()),
                Answer::Unsat => (Answer::Unsat, solver.core()),
                answer => (answer, Vec::new()),
            };
            let answer = std::iter::repeat_with(|| denial.go_on(&mut check)).find(|it| *it != Answer::Unknown).unwrap();
            assert_eq!(answer, solver.check(&assumptions), "seed {seed}");
            assert!(answer == Answer::Sat || solver.check(&denial.core()) == Answer::Unsat, "seed {seed}");
            answers.push(answer);
        }
        assert!(answers.contains(&Answer::Sat) && answers.contains(&Answer::Unsat));
    }
}
