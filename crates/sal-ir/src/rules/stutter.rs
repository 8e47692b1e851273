//! A claim for checkers that know only infinite runs.

use rustc_hash::FxHashMap;

use crate::normal_form::{Formula, Formulas, Node, Paths};
use crate::{Base, Claim, Command, Monitor, Process, Sort, System, Temporal, Term, Terms, Var, VarKind};

/// A system that stays for ever where `system` is stuck, and a claim that holds of it just when the LTL or CTL
/// `formula` holds of `system`. `can_step` must be equivalent to [`System::enabled_formula`].
pub fn stutter_at_deadlock(
    system: &System,
    formula: Term,
    can_step: Term,
    infinite_runs: bool,
) -> Option<(System, Claim)> {
    let terms = &system.terms;
    let (formulas, negation) = Formulas::negating(terms, formula)?;
    let mut monitor = Monitor::new(system);
    let halted = monitor.variable(Var::new("halted", Sort::BOOL, VarKind::State));
    let running = terms.not(terms.var(halted));
    monitor.initially(running);
    monitor.at_each_step(terms.shift(running, 1));
    let mut stuttering = monitor.finish();
    let halt = Command { guard: terms.not(can_step), updates: vec![(halted, Term::TRUE)], ..Command::default() };
    let is_stored = |var: &_| system.definitions.iter().all(|(defined, _)| defined != var);
    let controlled = stuttering.vars.iter().copied().filter(is_stored).collect();
    let stay = Process::Base(Base { name: "halt".into(), controlled, commands: vec![halt], ..Base::default() });
    let branches = [stuttering.process, stay].map(|process| crate::Branch { process, writes: Vec::new() }).into();
    stuttering.process = Process::Async { branches, frame: Vec::new() };

    let is_ctl = terms.has_ctl(formula);
    let write = |endless| Writer { terms, is_ctl, running, endless }.write(&formulas, negation);
    let violation = match (infinite_runs, is_ctl) {
        (false, _) => write(Term::TRUE),
        (true, true) => write(running),
        (true, false) => {
            terms.or([terms.and([write(Term::TRUE), terms.temporal(Temporal::G, &[running])]), write(Term::FALSE)])
        }
    };
    Some((stuttering, Claim::Formula(terms.not(violation))))
}

/// Holds of the runs that have a bad prefix of an LTL formula. If it has no `X`, a run may also repeat its last state.
pub fn bad_prefix_formula(terms: &Terms, formula: Term) -> Option<Term> {
    let (formulas, negation) = Formulas::negating(terms, formula)?;
    Some(Writer { terms, is_ctl: false, running: Term::TRUE, endless: Term::FALSE }.write(&formulas, negation))
}

struct Writer<'a> {
    terms: &'a Terms,
    is_ctl: bool,
    /// Holds of the states that count as next ones.
    running: Term,
    /// Holds throughout the paths on which a release need never come.
    endless: Term,
}

impl Writer<'_> {
    fn write(&self, formulas: &Formulas, root: Formula) -> Term {
        let terms = self.terms;
        formulas.fold(root, |node, written: &FxHashMap<Formula, Term>| {
            // A universal operator is the negation of its existential dual on the negations.
            let dual = |paths: &Paths, term: Term| if *paths == Paths::All { terms.not(term) } else { term };
            match node {
                Node::Atom(atom) => *atom,
                Node::And(operands) => terms.and(operands.iter().map(|operand| written[operand])),
                Node::Or(operands) => terms.or(operands.iter().map(|operand| written[operand])),
                Node::Next(paths, operand) => {
                    let operand = terms.and([self.running, dual(paths, written[operand])]);
                    dual(paths, self.some(Temporal::X, Temporal::EX, &[operand]))
                }
                Node::Until(paths, first, second) | Node::Release(paths, first, second) => {
                    let (first, second) = (dual(paths, written[first]), dual(paths, written[second]));
                    let is_until = matches!(node, Node::Until(..)) == (*paths == Paths::Some);
                    dual(paths, if is_until { self.until(first, second) } else { self.release(first, second) })
                }
            }
        })
    }

    fn until(&self, hold: Term, goal: Term) -> Term {
        match hold {
            Term::TRUE => self.some(Temporal::F, Temporal::EF, &[goal]),
            _ => self.some(Temporal::U, Temporal::EU, &[hold, goal]),
        }
    }

    fn release(&self, end: Term, hold: Term) -> Term {
        let terms = self.terms;
        if end != Term::FALSE && self.endless == Term::TRUE {
            return terms.not(self.some(Temporal::U, Temporal::AU, &[terms.not(end), terms.not(hold)]));
        }
        let for_ever = self.some(Temporal::G, Temporal::EG, &[terms.and([hold, self.endless])]);
        terms.or([self.until(hold, terms.and([end, hold])), for_ever])
    }

    /// Each operator used here fails if its last operand always does.
    fn some(&self, linear: Temporal, branching: Temporal, args: &[Term]) -> Term {
        match args.last() {
            Some(&Term::FALSE) => Term::FALSE,
            _ => self.terms.temporal(if self.is_ctl { branching } else { linear }, args),
        }
    }
}
