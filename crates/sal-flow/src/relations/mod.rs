//! Formulas that hold between the two ends of every trajectory of a mode.

mod boxes;
mod eigen;
mod rates;
mod slices;

pub use boxes::contracting_boxes;
use sal_ir::{HybridOptions, Rational, Sort, Term, Terms, Var, VarId, VarKind};
pub use slices::Slice;

use crate::dynamics::Dynamics;
use crate::mode::Mode;

/// The decimal places of an irrational coefficient, until refinement asks for more.
pub const DIGITS: i32 = 9;
const SPEED_LIMIT: i32 = 1000;

/// A relation as people read it: a formula over abbreviations, and the reason for it.
#[derive(Clone, Debug)]
pub struct Fact {
    pub title: String,
    pub why: String,
    /// No value mentions an abbreviation.
    pub abbreviations: Vec<(VarId, Term)>,
    pub body: Term,
    /// Its errors have so many cases that a search does without it for as long as it can.
    pub is_costly: bool,
}

impl Fact {
    pub fn new(title: impl Into<String>, why: impl Into<String>, body: Term) -> Fact {
        Fact { title: title.into(), why: why.into(), abbreviations: Vec::new(), body, is_costly: false }
    }

    fn using(self, names: Names) -> Fact {
        Fact { abbreviations: names.0, ..self }
    }

    pub fn formula(&self, terms: &Terms) -> Term {
        let value = |var, _| self.abbreviations.iter().find(|&&(name, _)| name == var).map(|&(_, value)| value);
        terms.substitute(self.body, value)
    }
}

/// The abbreviations of a fact under construction.
#[derive(Clone, Default)]
struct Names(Vec<(VarId, Term)>);

impl Names {
    fn bind(&mut self, terms: &Terms, name: &str, value: Term) -> Term {
        if terms.args(value).is_empty() {
            return value;
        }
        let var = terms.declare(Var::new(name, Sort::REAL, VarKind::Bound));
        self.0.push((var, value));
        terms.var(var)
    }
}

/// Writes the relations of one mode. The variables that a flow holds are read at the start only, since an assignment
/// or a partner may change them at the end.
#[derive(Clone, Copy)]
pub struct Relations<'a> {
    terms: &'a Terms,
    mode: &'a Mode,
    dynamics: &'a Dynamics,
    duration: Term,
    /// A number that stands for the size of each velocity in an error. The caller makes sure that it is no smaller.
    speed_limit: Option<Term>,
}

impl<'a> Relations<'a> {
    pub fn new(terms: &'a Terms, mode: &'a Mode, duration: Term) -> Relations<'a> {
        Relations { terms, mode, dynamics: &mode.dynamics, duration, speed_limit: None }
    }

    /// The abstraction before any refinement.
    pub fn initial(&self, options: &HybridOptions) -> Vec<Fact> {
        let mut facts = vec![self.duration_bounds(options)];
        facts.extend(self.laws());
        if let Some(period) = &options.timed {
            facts.extend(self.sampled(period));
        } else if !self.dynamics.is_uniform() {
            facts.push(self.standstill());
            facts.extend(self.monotone(options.nonlinear));
            facts.extend(self.rate_bounds());
            facts.extend(self.eigen(options, DIGITS));
            facts.extend(self.chains());
            facts.extend(self.boxes());
        }
        if !self.dynamics.is_uniform() {
            facts.extend(self.faces());
        }
        if options.opt {
            facts.extend(self.settled());
        }
        facts.retain(|fact| fact.body != Term::TRUE);
        facts
    }

    /// What a search starts with: the initial relations that are cheap for a solver.
    pub fn cheap(&self, options: &HybridOptions) -> Term {
        let terms = self.terms;
        let all = |relations: &Relations| {
            terms.and(relations.initial(options).iter().filter(|fact| !fact.is_costly).map(|fact| fact.formula(terms)))
        };
        if options.timed.is_none() {
            return all(self);
        }
        // A constant error spares the solver the signs of the velocities, whose cases multiply with each step.
        let limit = terms.num(SPEED_LIMIT);
        let within = terms.and(self.velocities().flat_map(|it| [terms.le(it, limit), terms.le(terms.neg(limit), it)]));
        terms.ite(within, all(&Relations { speed_limit: Some(limit), ..*self }), all(self))
    }

    fn start(&self, row: &[Rational]) -> Term {
        self.dynamics.term(self.terms, row, 0)
    }

    fn end(&self, row: &[Rational]) -> Term {
        self.dynamics.term(self.terms, row, 1)
    }

    fn change(&self, row: &[Rational]) -> Term {
        self.terms.sub(self.end(row), self.start(row))
    }

    fn zero(&self) -> Term {
        self.terms.num(0)
    }

    /// `|value|`, as one term for both signs.
    fn size(&self, value: Term) -> Term {
        let negated = self.terms.neg(value);
        self.terms.max(value.min(negated), value.max(negated))
    }

    fn lasts_at_least(&self, time: &Rational) -> Term {
        self.terms.le(self.terms.num(time.clone()), self.duration)
    }

    fn lasts_at_most(&self, time: &Rational) -> Term {
        self.terms.le(self.duration, self.terms.num(time.clone()))
    }
}
