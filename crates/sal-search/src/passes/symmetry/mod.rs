//! Symmetry of identical components. What holds of some of them holds of any others, so an invariant that was found
//! for a few, or shown for one, is copied over its orbit.

mod family;
mod instance;
mod permutation;

use rustc_hash::FxHashSet;
use sal_ir::{Control, Op, Problem, System, Term, Terms};
use sal_solver::{Answer, Solver};

use family::Family;
use permutation::Permutation;

/// The checker would not get through a larger orbit.
const LARGEST_ORBIT: usize = 12_000;

/// For showing that two formulas which read differently mean the same, in polls of the control.
const EFFORT: u32 = 300;

/// A family of components that the system treats alike.
pub struct Symmetry<'a> {
    family: Family,
    /// A swap and a rotation, which generate all permutations.
    generators: [Permutation<'a>; 2],
}

impl<'a> Symmetry<'a> {
    /// Families are guessed from the indices of the variables, and confirmed on the system's formulas.
    pub fn of(system: &'a System, control: &Control) -> Option<Symmetry<'a>> {
        let terms = &system.terms;
        let mut families = super::updates::is_discrete(system).then(|| Family::guesses(system))?.into_iter();
        let definitions = system.definitions.iter().map(|&(var, value)| terms.eq(terms.var(var), value));
        let state = terms.and(system.axioms.iter().chain(&system.constraints).map(|it| it.holds).chain(definitions));
        let formulas = [system.init_formula(), state, system.step_formula()];
        families.find_map(|family| {
            let size = family.size();
            let swap = Permutation::new(system, &family, |at| if at < 2 { 1 - at } else { at })?;
            let mut generators = [swap, Permutation::new(system, &family, |at| (at + 1) % size)?];
            let mut preserves = |formula| generators.iter_mut().all(|it| is_preserved(system, it, formula, control));
            formulas.into_iter().all(&mut preserves).then_some(Symmetry { family, generators })
        })
    }

    /// The number of components.
    pub fn size(&self) -> usize {
        self.family.size()
    }

    /// `formula` and all its images, unless they are too many or cannot be written.
    pub fn orbit(&mut self, formula: Term) -> Option<Vec<Term>> {
        let (mut orbit, mut seen, mut done) = (vec![formula], FxHashSet::from_iter([formula]), 0);
        while let Some(&member) = orbit.get(done) {
            for generator in &mut self.generators {
                orbit.extend(Some(generator.image(member)?).filter(|&image| seen.insert(image)));
            }
            (orbit.len() <= LARGEST_ORBIT).then_some(())?;
            done += 1;
        }
        Some(orbit)
    }

    /// A guess at what `problem` would be with only the first `size` components. Nothing about it carries over
    /// unless it is proved again.
    pub fn instance(&self, problem: &Problem, size: usize) -> Problem {
        instance::restricted(problem, &self.family, size)
    }
}

/// A permutation returns to the start, so if a formula implies its image they are equivalent.
fn is_preserved(system: &System, permutation: &mut Permutation, formula: Term, control: &Control) -> bool {
    let terms = &system.terms;
    let Some(image) = permutation.image(formula) else { return false };
    flattened(terms, image) == flattened(terms, formula) || {
        let free = terms.timed_vars([formula, image]).into_iter();
        let bounds = terms.and(free.map(|(var, step)| terms.within_bounds(var, terms.var_at(var, step))));
        let mut solver = Solver::quick(terms, &control.with_effort(EFFORT));
        solver.check_within(&[bounds, formula, terms.not(image)], std::time::Duration::from_secs(1)) == Answer::Unsat
    }
}

/// Long conjunctions and disjunctions are nested as they happened to be built.
fn flattened(terms: &Terms, formula: Term) -> Term {
    terms.rewrite(formula, &mut Default::default(), |term| match terms.op(term) {
        op @ (Op::And | Op::Or) => {
            let operands = |arg: &Term| if terms.op(*arg) == op { terms.args(*arg).to_vec() } else { vec![*arg] };
            terms.build(op.clone(), &terms.args(term).iter().flat_map(operands).collect::<Vec<_>>(), terms.sort(term))
        }
        _ => term,
    })
}
