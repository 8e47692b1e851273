//! An incremental SMT solver.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use sal_ir::{Assignment, Control, State, System, Term, Terms, Trace, Value, VarId};

use crate::answer::Answer;
use crate::denial::Denial;
use crate::general::GeneralSolver;
use crate::linear::{LinearSolver, Refusal};
use crate::outside::Outside;

const FIRST_PATIENCE: Duration = Duration::from_millis(100);

/// For `scripts/bench-solvers`.
static IS_Z3_ONLY: LazyLock<bool> = LazyLock::new(|| std::env::var_os("SALCHECK_Z3_ONLY").is_some());

/// The bounds of a variable must be asserted: only those of a few values hold by themselves. There is no push and
/// pop: to take a formula back, assume it in [`Solver::check`] instead of asserting it.
pub struct Solver {
    terms: Terms,
    control: Control,
    /// Each with the steps by which it is shifted.
    assertions: Vec<(Term, u32)>,
    /// Each backend comes with the number of assertions that it has been given.
    linear: Option<(LinearSolver, usize)>,
    /// It starts when it is first needed.
    general: Option<(GeneralSolver, usize)>,
    /// It answers alone.
    outside: Option<Outside>,
    was_linear: bool,
    /// Z3 needs its strongest arithmetic.
    is_hard: bool,
    core_of_cases: Option<Vec<Term>>,
}

impl Solver {
    /// Z3. A check ends with [`Answer::Unknown`] as soon as `control` says to stop.
    pub fn new(terms: &Terms, control: &Control) -> Solver {
        let (assertions, linear, general, outside, was_linear, is_hard, core_of_cases) = Default::default();
        Solver {
            terms: terms.clone(),
            control: control.clone(),
            assertions,
            linear,
            general,
            outside,
            was_linear,
            is_hard,
            core_of_cases,
        }
    }

    /// Our own solver as far as it goes, and Z3 beyond. It is for searches whose results are checked afterwards.
    pub fn quick(terms: &Terms, control: &Control) -> Solver {
        Solver { linear: (!*IS_Z3_ONLY).then(|| (LinearSolver::new(terms), 0)), ..Solver::new(terms, control) }
    }

    /// The SMT-LIB solver that `command` starts. After a [`Solver::failure`] it answers only `Unknown`.
    pub fn outside(command: &str, terms: &Terms, control: &Control) -> Solver {
        Solver { outside: Some(Outside::new(command, terms)), ..Solver::new(terms, control) }
    }

    /// Why the outside solver cannot go on, in its own words. The user must be told.
    pub fn failure(&self) -> Option<&str> {
        self.outside.as_ref()?.failure.as_deref()
    }

    /// Has `report` called with the [`Solver::failure`] when it happens.
    pub fn on_failure(mut self, report: impl FnOnce(&str) + 'static) -> Solver {
        if let Some(outside) = &mut self.outside {
            outside.report = Some(Box::new(report));
        }
        self
    }

    /// Starts this thread's Z3, which its solvers share, ahead of their first check.
    pub fn warm_up() {
        z3::Context::thread_local();
    }

    /// The control of the checks from now on.
    pub fn set_control(&mut self, control: &Control) {
        self.control = control.clone();
    }

    /// Forgets the assertions, which is much cheaper than making another solver.
    pub fn reset(&mut self) {
        self.assertions.clear();
        self.outside.iter_mut().for_each(Outside::reset);
        self.linear.iter_mut().for_each(|linear| *linear = (LinearSolver::new(&self.terms), 0));
        if let Some((general, given)) = &mut self.general {
            general.reset();
            *given = 0;
        }
    }

    pub fn assert(&mut self, formula: Term) {
        self.assert_at(formula, 0);
    }

    /// Asserts `formula` shifted by `step`, without building the shifted term.
    pub fn assert_at(&mut self, formula: Term, step: u32) {
        self.assertions.extend((formula != Term::TRUE).then_some((formula, step)));
    }

    /// Whether the assertions and `assumptions`, which may be any formulas, can hold together.
    pub fn check(&mut self, assumptions: &[Term]) -> Answer {
        self.check_within(assumptions, Duration::MAX)
    }

    pub fn check_within(&mut self, assumptions: &[Term], limit: Duration) -> Answer {
        if self.control.should_stop() {
            return Answer::Unknown;
        }
        let deadline = self.control.now() + limit.min(self.control.remaining());
        if let Some(outside) = &mut self.outside {
            return outside.check(&self.assertions, assumptions, &self.control, deadline);
        }
        self.core_of_cases = None;
        match Denial::among(&self.terms, assumptions) {
            Some(denial) => self.check_by_cases(assumptions, denial, deadline),
            None => self.check_until(assumptions, deadline),
        }
    }

    /// Takes turns between the whole question and its cases, for ever longer. Cases go on as long as each is answered.
    fn check_by_cases(&mut self, assumptions: &[Term], mut denial: Denial, deadline: Instant) -> Answer {
        let mut patience = FIRST_PATIENCE;
        loop {
            let end = deadline.min(self.control.now() + patience);
            let answer = self.check_until(assumptions, end);
            if answer != Answer::Unknown || self.control.now() < end || end == deadline || self.control.should_stop() {
                return answer;
            }
            match denial.go_on(|case| {
                let answer = self.check_until(case, deadline.min(self.control.now() + patience));
                (answer, if answer == Answer::Unsat { self.core() } else { Vec::new() })
            }) {
                Answer::Unknown => patience *= 4,
                answer => {
                    self.core_of_cases = Some(denial.core());
                    return answer;
                }
            }
        }
    }

    fn check_until(&mut self, assumptions: &[Term], deadline: Instant) -> Answer {
        let answer = self.check_linear(assumptions, deadline);
        self.was_linear = answer.is_some();
        answer.unwrap_or_else(|| self.check_general(assumptions, deadline))
    }

    fn check_linear(&mut self, assumptions: &[Term], deadline: Instant) -> Option<Answer> {
        let (linear, given) = self.linear.as_mut()?;
        let should_stop = || self.control.should_stop() || self.control.now() >= deadline;
        let news = &self.assertions[std::mem::replace(given, self.assertions.len())..];
        let asserted = news.iter().try_for_each(|&(formula, step)| linear.assert(formula, step));
        match asserted.and_then(|()| linear.check(assumptions, &should_stop)) {
            Ok(answer) => return Some(answer),
            Err(Refusal::TooHard) => self.expect_the_worst(),
            Err(Refusal::Unsupported) => self.linear = None,
        }
        None
    }

    fn check_general(&mut self, assumptions: &[Term], deadline: Instant) -> Answer {
        let news = self.assertions[self.general.as_ref().map_or(0, |it| it.1)..].iter().map(|it| &it.0);
        if news.chain(assumptions).any(|&it| self.terms.is_nonlinear(it) || self.terms.has_binder(it)) {
            self.expect_the_worst();
        }
        let (general, given) = self.general.get_or_insert_with(|| (GeneralSolver::new(&self.terms, !self.is_hard), 0));
        let news = &self.assertions[std::mem::replace(given, self.assertions.len())..];
        news.iter().for_each(|&(formula, step)| general.assert_at(formula, step));
        let answer = general.check(assumptions, &self.control, deadline);
        if answer == Some(Answer::Unknown) && !self.is_hard {
            self.expect_the_worst();
            return self.check_general(assumptions, deadline);
        }
        answer.unwrap_or(Answer::Unknown)
    }

    fn expect_the_worst(&mut self) {
        if !std::mem::replace(&mut self.is_hard, true) {
            self.general = None;
        }
    }

    /// After [`Answer::Unsat`]: assumptions that suffice for it.
    pub fn core(&mut self) -> Vec<Term> {
        if let Some(outside) = &mut self.outside {
            return outside.core(&self.control);
        }
        if let Some(core) = &self.core_of_cases {
            return core.clone();
        }
        match (&self.linear, &mut self.general) {
            (Some((linear, _)), _) if self.was_linear => linear.core.clone(),
            (_, general) => general.as_mut().expect("a check comes first").0.core(),
        }
    }

    /// After [`Answer::Sat`], and before any new assertion: the value of `term` shifted by `step`.
    /// An irrational number has none.
    pub fn value_at(&mut self, term: Term, step: u32) -> Option<Value> {
        self.exact_value_at(term, step).filter(Value::is_rational)
    }

    fn exact_value_at(&mut self, term: Term, step: u32) -> Option<Value> {
        match (&self.linear, &mut self.outside) {
            (_, Some(outside)) => outside.value_at(term, step, &self.control),
            (Some((linear, _)), _) if self.was_linear => linear.value(term, step),
            _ => self.general.as_mut()?.0.value_at(term, step),
        }
    }

    pub fn value(&mut self, term: Term) -> Option<Value> {
        self.value_at(term, 0)
    }

    pub fn holds(&mut self, formula: Term) -> Option<bool> {
        self.value(formula)?.as_bool()
    }

    /// Unlike [`Solver::value_at`], it gives irrational numbers too.
    pub fn assignment(&mut self, vars: &[VarId], step: u32) -> Option<Assignment> {
        vars.iter().map(|&var| Some((var, self.exact_value_at(self.terms.var(var), step)?))).collect()
    }

    /// The states 0 to `last` of the model, not yet replayed.
    pub fn trace(&mut self, system: &System, last: u32) -> Option<Trace> {
        let vars = [system.vars.clone(), system.choices()].concat();
        let states = (0..=last).map(|step| self.assignment(&vars, step).map(State::new)).collect::<Option<_>>()?;
        Some(Trace { rigid: self.assignment(&system.rigid, 0)?, states, ..Trace::default() })
    }
}

/// The truth of a formula without free variables, for [`sal_ir::Replayer::deciding_with`].
pub fn decide_closed(terms: &Terms, formula: Term, control: &Control) -> Option<bool> {
    let mut solver = Solver::new(terms, control);
    // Over an uninterpreted sort both it and its negation can be satisfiable, so only Unsat is an answer.
    [true, false].into_iter().find(|&truth| {
        solver.reset();
        solver.assert(terms.ne(formula, terms.bool(truth)));
        solver.check_within(&[], Duration::from_secs(5)) == Answer::Unsat
    })
}
