//! Induction on a system of identical components, with one question for each orbit of formulas. The candidates are
//! the goals, and then the invariants that the other engines find for a few components.

use rustc_hash::FxHashSet;
use sal_ir::{Evidence, Options, Role, Term};
use sal_search::passes::Symmetry;
use sal_search::{Board, Question, Stepper, inductive_subset};

/// An invariant about two components and a third that disturbs them usually shows at these sizes.
const SMALL_SIZES: [usize; 3] = [2, 3, 4];

/// The formulas of all the orbits that are candidates.
const MOST_CANDIDATES: usize = 60_000;

struct Orbits<'b, 'a> {
    board: &'b Board<'a>,
    symmetry: Symmetry<'a>,
    /// Each starts with its representative.
    candidates: Vec<Vec<Term>>,
    known: FxHashSet<Term>,
    /// The orbits that have been established.
    proved: Vec<Term>,
}

pub fn run(board: &Board) {
    let Some(symmetry) = Symmetry::of(&board.problem.system, board.control) else { return };
    let (candidates, known, proved) = Default::default();
    let mut orbits = Orbits { board, symmetry, candidates, known, proved };
    // Facts need not be symmetric, so they are proved again.
    let goals =
        board.problem.goals.iter().enumerate().filter(|(_, goal)| !matches!(goal.role, Role::Idle | Role::Assumed));
    goals.filter_map(|(goal, _)| board.invariant(goal)).for_each(|holds| orbits.add(holds));
    orbits.establish();
    let largest = orbits.symmetry.size() - 2;
    for size in SMALL_SIZES.into_iter().filter(|&size| size <= largest) {
        if board.unclaimed_targets().is_empty() || board.should_stop() {
            return;
        }
        orbits.guess_from_instance(size);
        orbits.establish();
    }
}

impl Orbits<'_, '_> {
    fn add(&mut self, formula: Term) {
        let model = self.board.model();
        for conjunct in model.terms.conjuncts(model.inline(formula)) {
            if self.known.len() < MOST_CANDIDATES
                && self.known.insert(conjunct)
                && let Some(orbit) = self.symmetry.orbit(conjunct)
            {
                self.known.extend(&orbit);
                self.candidates.push(orbit);
            }
        }
    }

    fn guess_from_instance(&mut self, size: usize) {
        let board = self.board;
        let mut problem = self.symmetry.instance(board.problem, size);
        for (id, goal) in problem.goals.iter_mut().enumerate() {
            goal.role = match goal.role {
                Role::Target if board.is_unclaimed(id) => Role::Target,
                Role::Idle | Role::Assumed => Role::Idle,
                _ => Role::Helper,
            };
        }
        // Its lemmas are clauses about few variables, which a set of reachable states is not.
        let options = Options { engine: "pdr".into(), ..board.options.clone() };
        let question =
            Question { problem: &problem, options: &options, control: board.control, needs_certificate: true };
        for reply in board.ask(question).into_iter().flatten() {
            if let Ok(Evidence::Invariant(inductions)) = reply.evidence {
                inductions.into_iter().flat_map(|it| it.formulas).for_each(|formula| self.add(formula));
            }
        }
    }

    /// Shares the largest set of orbits that is inductive, with the goals that consist of them.
    fn establish(&mut self) -> Option<()> {
        let (board, model, terms) = (self.board, self.board.model(), self.board.model().terms);
        let mut stepper = Stepper::without_facts(board);
        let given = terms.and(self.proved.iter().copied());
        stepper.solver.assert(given);
        let mut alive = Vec::new();
        for orbit in &self.candidates {
            alive.extend((!stepper.is_possible_initially(&[terms.not(orbit[0])])?).then_some(orbit[0]));
        }
        let orbit = |first: Term| self.candidates.iter().find(|orbit| orbit[0] == first).into_iter().flatten().copied();
        let step = |first: Term| (terms.and(orbit(first)), terms.shift(first, 1));
        inductive_subset(terms, &mut stepper.solver, &[stepper.stepping], &mut alive, step, stepper.limit)?;

        let news: Vec<Vec<Term>> = self.candidates.extract_if(.., |orbit| alive.contains(&orbit[0])).collect();
        self.proved.extend(news.iter().flatten());
        let proved: FxHashSet<Term> = self.proved.iter().copied().collect();
        let mut formulas: Vec<Term> = board.open_goals().into_iter().map(|goal| goal.holds).collect();
        formulas.retain(|&holds| terms.conjuncts(holds).iter().all(|it| proved.contains(it)));
        let stated =
            formulas.iter().copied().chain(board.facts(0)).flat_map(|holds| terms.conjuncts(model.inline(holds)));
        let stated: FxHashSet<Term> = stated.filter(|_| !board.has_assumptions()).collect();
        let unstated = news.into_iter().filter(|orbit| !orbit.iter().all(|it| stated.contains(it)));
        formulas.extend(unstated.map(|orbit| terms.and(orbit)));
        board.establish(formulas, 1);
        Some(())
    }
}
