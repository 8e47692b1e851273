//! Induction steps for all sizes, and the evidence that they add up to.

use std::collections::BTreeMap;

use sal_ir::{Control, Evidence, FirstOrder, Induction, System, Term, Terms};
use sal_search::Board;
use sal_solver::{Answer, Quantified};

/// What one case of a query assumes, less the equations that the restater puts in.
pub(crate) type Case = (FirstOrder, Vec<Term>);

pub(crate) struct Inductor {
    terms: Terms,
    solver: Quantified,
    start: Case,
    /// One for each move.
    pub steps: Vec<Case>,
}

/// A formula, and the others that its step assumes. One with no such list is cited.
pub(crate) type Supported = BTreeMap<Term, Option<Vec<Term>>>;

impl Inductor {
    pub fn new(system: &System) -> Inductor {
        let (terms, state) = (&system.terms, system.state_formula());
        let case = |formulas: &[Term], last| {
            FirstOrder::solving(terms, formulas.iter().flat_map(|&it| terms.conjuncts(it)).collect(), last)
        };
        let steps = system.moves().into_iter().map(|it| case(&[it.relation(terms), state, terms.shift(state, 1)], 1));
        let start = case(&[system.init_formula(), state], 0);
        Inductor { terms: terms.clone(), solver: Quantified::new(terms), start, steps: steps.collect() }
    }

    /// If `holds` is true initially and after each step, the other `hypotheses` that the steps need.
    pub fn support(&mut self, holds: Term, hypotheses: &[Term], control: &Control) -> Result<Vec<Term>, Answer> {
        let terms = &self.terms;
        let mut refute = |(restater, path): &mut Case, own: &[Term], others: &[Term]| {
            let mut all = path.clone();
            all.extend(own.iter().flat_map(|&formula| terms.conjuncts(restater.of(formula))));
            if terms.and(all.iter().copied()) == Term::FALSE {
                return Ok(Vec::new());
            }
            let restated: Vec<Term> = others.iter().map(|&formula| restater.of(formula)).collect();
            match self.solver.check(&all, &restated, control) {
                Answer::Unsat => Ok(self.solver.core().iter().map(|&at| others[at]).collect()),
                other => Err(other),
            }
        };
        refute(&mut self.start, &[terms.not(holds)], &[])?;
        let mut needed = Vec::new();
        for step in &mut self.steps {
            let own = [&[holds, terms.not(terms.shift(holds, 1))], &needed[..]].concat();
            let others: Vec<Term> = hypotheses.iter().copied().filter(|it| !own.contains(it)).collect();
            needed.extend(refute(step, &own, &others)?);
        }
        Ok(needed)
    }
}

/// The invariants that evidence may cite.
pub(crate) fn citable(board: &Board) -> Vec<Term> {
    (0..board.problem.goals.len()).filter(|&goal| board.may_cite(goal)).filter_map(|it| board.invariant(it)).collect()
}

/// The proof of `root`, with all that it rests on.
pub(crate) fn evidence(root: Term, supported: &Supported) -> Evidence {
    let (mut needed, mut pending) = (BTreeMap::new(), vec![root]);
    while let Some(holds) = pending.pop() {
        if needed.insert(holds, &supported[&holds]).is_none() {
            pending.extend(supported[&holds].iter().flatten());
        }
    }
    let place = |used: &Term| needed.range(..used).count();
    let induction = |(&holds, support): (&Term, &&Option<Vec<Term>>)| match support {
        Some(support) => {
            let mut uses: Vec<usize> = support.iter().map(place).collect();
            uses.sort_unstable();
            Induction { uses, ..Induction::new(vec![holds], 1) }
        }
        None => Induction::citing(holds),
    };
    Evidence::Invariant(needed.iter().map(induction).collect())
}
