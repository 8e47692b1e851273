//! Frame `k` is a conjunction of lemmas that hold in every state reachable within `k` steps.

use sal_ir::{Evaluator, Op, Sort, Term, Terms, Trace, Var, VarKind};

use sal_search::Sample;
use sal_search::Stepper;
use sal_search::project;
use sal_search::{Board, OpenGoal};

/// Each query leaves a clause behind in the solver.
const QUERIES_BETWEEN_RESETS: usize = 600;

/// Sorted literals, read as their conjunction.
pub(super) type Literals = Vec<Term>;

pub(super) struct Lemma {
    pub holds: Term,
    /// The states that it excludes, if it was learnt by blocking them.
    pub cube: Option<Literals>,
    /// The last frame that it belongs to.
    pub level: u32,
    /// A state of that frame from which a step breaks it.
    obstacle: Option<Sample>,
}

pub(super) struct Frames<'b, 'a> {
    pub stepper: Stepper<'b, 'a>,
    pub terms: &'a Terms,
    pub lemmas: Vec<Lemma>,
    /// Each turns on the lemmas of its level, and the next switch.
    switches: Vec<Term>,
    queries: usize,
}

pub(super) enum Blocking {
    /// These of the cube's literals cannot be reached, and hold in no initial state.
    Blocked(Literals),
    /// The solver's model is a step into the cube.
    Entered,
}

impl<'b, 'a> Frames<'b, 'a> {
    pub fn new(board: &'b Board<'a>) -> Frames<'b, 'a> {
        let (lemmas, switches, queries) = Default::default();
        let mut frames = Frames { stepper: Stepper::new(board), terms: board.model().terms, lemmas, switches, queries };
        // Many a bound that holds initially holds for good, and blocking would only approach it.
        let terms = frames.terms;
        for conjunct in terms.conjuncts(board.model().init) {
            if let (Op::Eq, &[left, right]) = (terms.op(conjunct), terms.args(conjunct))
                && terms.sort(left).is_numeric()
            {
                [terms.le(left, right), terms.ge(left, right)].into_iter().for_each(|half| frames.add(half, None, 0));
            }
        }
        frames
    }

    fn switch(&mut self, level: u32) -> Term {
        while self.switches.len() <= level as usize {
            self.switches.push(self.terms.var(self.terms.declare(Var::new("frame", Sort::BOOL, VarKind::Choice))));
            self.connect(self.switches.len() - 1);
        }
        self.switches[level as usize]
    }

    fn connect(&mut self, level: usize) {
        self.stepper.solver.assert(match level {
            0 => self.terms.implies(self.switches[0], self.stepper.board.model().init),
            _ => self.terms.implies(self.switches[level - 1], self.switches[level]),
        });
    }

    fn assert_lemma(&mut self, lemma: usize) {
        let switch = self.switch(self.lemmas[lemma].level);
        self.stepper.solver.assert(self.terms.implies(switch, self.lemmas[lemma].holds));
    }

    /// Whether `assumptions` can hold in a state of frame `level`.
    fn query(&mut self, level: u32, assumptions: &[Term]) -> Option<bool> {
        self.queries += 1;
        if self.queries > QUERIES_BETWEEN_RESETS + self.lemmas.len() {
            self.queries = 0;
            self.stepper.reset();
            (0..self.switches.len()).for_each(|level| self.connect(level));
            (0..self.lemmas.len()).for_each(|lemma| self.assert_lemma(lemma));
        }
        let mut all = vec![self.switch(level)];
        all.extend(level.checked_sub(1).map(|below| self.terms.not(self.switches[below as usize])));
        all.extend(assumptions);
        self.stepper.is_possible(&all)
    }

    pub fn admits(&mut self, level: u32, literals: &[Term]) -> Option<bool> {
        self.query(level, &[&[self.terms.not(self.stepper.stepping)], literals].concat())
    }

    /// Whether a step leads into `cube` from a state outside it, in the frame before `level`. No initial state is in it.
    pub fn block(&mut self, level: u32, cube: &[Term]) -> Option<Blocking> {
        let after: Vec<Term> = cube.iter().map(|&literal| self.stepper.next(literal)).collect();
        let outside = self.terms.not(self.terms.and(cube.iter().copied()));
        if self.query(level - 1, &[&[self.stepper.stepping, outside], &after[..]].concat())? {
            return Some(Blocking::Entered);
        }
        let core = self.stepper.solver.core();
        let mut needed: Literals = (0..cube.len()).filter(|&at| core.contains(&after[at])).map(|at| cube[at]).collect();
        if needed.len() < cube.len() && self.stepper.is_possible_initially(&needed)? {
            (!self.stepper.is_possible_initially(cube)?).then_some(())?;
            let core = self.stepper.initial.core();
            needed = cube.iter().copied().filter(|it| needed.contains(it) || core.contains(it)).collect();
        }
        Some(Blocking::Blocked(needed))
    }

    /// The literals of `cube` that no step enters from a state of `source`, whatever the frames say. If a step does
    /// enter it, that is the solver's model.
    pub fn step_from(&mut self, source: &[Term], cube: &[Term]) -> Option<Option<Literals>> {
        let after: Vec<Term> = cube.iter().map(|&literal| self.stepper.next(literal)).collect();
        let beyond = self.lemmas.iter().map(|lemma| lemma.level + 1).max().unwrap_or(1);
        if self.query(beyond, &[&[self.stepper.stepping], source, &after].concat())? {
            return Some(None);
        }
        let core = self.stepper.solver.core();
        Some(Some((0..cube.len()).filter(|&at| core.contains(&after[at])).map(|at| cube[at]).collect()))
    }

    /// What holds of each step.
    pub fn background(&mut self) -> Vec<Term> {
        let (model, facts) = (self.stepper.board.model(), self.stepper.board.facts(0));
        let after: Vec<Term> = facts.iter().map(|&fact| self.stepper.next(fact)).collect();
        [facts, after, vec![model.state, model.transition()]].concat()
    }

    /// After [`Blocking::Entered`]: states around the model's from each of which a step leads into `cube`.
    pub fn predecessors(&mut self, cube: &[Term]) -> Option<Literals> {
        let step = self.stepper.board.model().trace(&mut self.stepper.solver, 0..=1)?;
        self.predecessors_along(&step, 0, cube)
    }

    /// States around the one at `from` in `path`, from each of which a step leads into `cube` as the path's does.
    pub fn predecessors_along(&mut self, path: &Trace, from: usize, cube: &[Term]) -> Option<Literals> {
        let (model, terms) = (self.stepper.board.model(), self.terms);
        let mut values =
            Evaluator::new(terms, &path.rigid, &[&path.states[from].values, &path.states[from + 1].values]);
        let formula = terms.and([model.transition(), self.stepper.next(terms.and(cube.iter().copied()))]);
        project(terms, formula, &mut values, &|var, step| step == 1 || terms.info(var).kind == VarKind::Choice)
    }

    /// After [`Frames::admits`]: states around the model's in which `formula` holds.
    pub fn around_model(&mut self, formula: Term) -> Option<Literals> {
        let sample = Sample::read(self.stepper.board.model(), &mut self.stepper.solver, 0)?;
        project(self.terms, formula, &mut sample.values(self.terms), &|_, _| false)
    }

    pub fn add(&mut self, holds: Term, cube: Option<Literals>, level: u32) {
        let is_weaker = |old: &Lemma| match (&cube, &old.cube) {
            (Some(new), Some(old)) => new.iter().all(|literal| old.contains(literal)),
            _ => old.holds == holds,
        };
        self.lemmas.retain(|old| old.level > level || !is_weaker(old));
        if self.lemmas.iter().all(|old| old.holds != holds) {
            self.lemmas.push(Lemma { holds, cube, level, obstacle: None });
            self.assert_lemma(self.lemmas.len() - 1);
        }
    }

    /// The lemmas of frame `level`.
    pub fn frame(&self, level: u32) -> impl Iterator<Item = Term> {
        let own = self.lemmas.iter().filter(move |lemma| lemma.level >= level).map(|lemma| lemma.holds);
        own.chain((level == 0).then(|| self.stepper.board.model().init))
    }

    pub fn learn_facts(&mut self) {
        if self.stepper.learn_facts() {
            self.lemmas.iter_mut().for_each(|lemma| lemma.obstacle = None);
        }
    }

    /// Frame `top` now excludes every violation of `goal`. Whatever has become inductive is shared.
    pub fn close(&mut self, goal: &OpenGoal, top: u32) -> Option<()> {
        let board = self.stepper.board;
        if !board.has_assumptions() {
            board.safe_to(goal.index, top);
        }
        self.add(goal.holds, None, top);
        self.propagate(top)?;
        board.establish(self.take_inductive(top)?, 1);
        Some(())
    }

    /// Moves each lemma as far as it goes, up to the frame after `top`.
    fn propagate(&mut self, top: u32) -> Option<()> {
        for level in 0..=top {
            for at in 0..self.lemmas.len() {
                if self.lemmas[at].level != level || self.is_obstructed(&self.lemmas[at]) {
                    continue;
                }
                let broken = self.stepper.next(self.terms.not(self.lemmas[at].holds));
                let query = [vec![self.stepper.stepping], self.terms.conjuncts(broken)].concat();
                if self.query(level, &query)? {
                    self.lemmas[at].obstacle = Sample::read(self.stepper.board.model(), &mut self.stepper.solver, 0);
                } else {
                    (self.lemmas[at].level, self.lemmas[at].obstacle) = (level + 1, None);
                    self.assert_lemma(at);
                }
            }
        }
        Some(())
    }

    fn is_obstructed(&self, lemma: &Lemma) -> bool {
        lemma.obstacle.as_ref().is_some_and(|obstacle| {
            let mut values = obstacle.values(self.terms);
            let mut frame = self.lemmas.iter().rev().filter(|other| other.level >= lemma.level);
            frame.all(|other| values.holds(other.holds) == Ok(true))
        })
    }

    /// Removes and returns the largest inductive set among the lemmas beyond `top`.
    fn take_inductive(&mut self, top: u32) -> Option<Vec<Term>> {
        let beyond = self.lemmas.iter().filter(|lemma| lemma.level > top).map(|lemma| lemma.holds).collect();
        let inductive = self.stepper.inductive_subset(beyond)?;
        self.lemmas.retain(|lemma| !inductive.contains(&lemma.holds));
        Some(inductive)
    }
}
