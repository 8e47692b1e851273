//! The locations of a system, which are the values of its discrete variables, and the steps between them.

use rustc_hash::FxHashMap;
use sal_ir::{Fired, HybridOptions, Op, Rational, System, Term, Terms, VarId};

use crate::invariant::Invariant;
use crate::mode::Flows;

pub(super) const MOST_LOCATIONS: usize = 256;

/// No term in it reads a defined or a discrete variable.
pub struct Plant<'a> {
    pub system: &'a System,
    pub terms: &'a Terms,
    pub options: &'a HybridOptions,
    pub(super) flows: Flows<'a>,
    /// The real variables and constants, and then the real inputs.
    pub reals: Vec<VarId>,
    /// How many of them are not inputs.
    pub size: usize,
    pub(super) columns: FxHashMap<VarId, usize>,
    pub(super) discrete: Vec<VarId>,
    /// Reals that no flow depends on, and that could not be followed. Without the conditions on them, the plant has
    /// more runs than the system.
    pub(super) ignored: Vec<VarId>,
    /// Inputs that only guards bound. They may have other values where no command reads them.
    pub(super) guarded: Vec<VarId>,
    pub inputs: Vec<Span>,
    pub starts: Vec<Beginning>,
    pub places: Vec<Place>,
}

/// An interval whose ends may be left out.
#[derive(Clone, Debug, Default)]
pub struct Span {
    pub low: Rational,
    pub high: Rational,
    pub is_open: [bool; 2],
}

pub struct Beginning {
    pub place: usize,
    pub spans: Vec<Span>,
    /// Each state variable, or the value that it has in terms of the others.
    pub values: Vec<Term>,
}

pub struct Place {
    /// Of the discrete variables.
    pub values: Vec<Term>,
    pub steps: Vec<Step>,
}

/// The only next values that it reads are those of the inputs and of the variables that flow.
pub struct Step {
    pub fired: Vec<Fired>,
    pub guard: Term,
    /// Each variable that flows, with its rate. Empty for a jump.
    pub rates: Vec<(VarId, Term)>,
    pub(super) invariant: Invariant,
    /// The next value of each state variable, if any is assigned.
    pub updates: Option<Vec<Term>>,
    pub target: usize,
}

impl Plant<'_> {
    pub fn column(&self, var: VarId) -> Option<usize> {
        self.columns.get(&var).copied()
    }

    /// Without defined variables, and with bare divisions: a flowpipe shows that no divisor is zero.
    pub(super) fn bare(&self, term: Term) -> Term {
        let (terms, term) = (self.terms, self.flows.expand(term));
        if self.system.undefined.is_empty() {
            return term;
        }
        let unknowns = self.system.undefined_vars();
        terms.rewrite(term, &mut FxHashMap::default(), |term| match (terms.op(term), terms.args(term)) {
            (Op::Ite, &[condition, unknown, quotient])
                if terms.as_var(unknown).is_some_and(|(var, _)| unknowns.contains(&var))
                    && *terms.op(quotient) == Op::Div
                    && condition == terms.eq(terms.args(quotient)[1], terms.num(0)) =>
            {
                quotient
            }
            _ => term,
        })
    }

    /// [`Plant::bare`], with these values of the discrete variables in the current state.
    pub(super) fn given(&self, values: &[Term], term: Term) -> Term {
        let value = |var, step| Some(values[self.discrete.binary_search(&var).ok().filter(|_| step == 0)?]);
        if values.is_empty() { self.bare(term) } else { self.terms.substitute(self.bare(term), value) }
    }

    pub fn at(&self, place: usize, term: Term) -> Term {
        self.given(&self.places[place].values, term)
    }

    /// What makes a state, apart from the definitions.
    pub(super) fn state(&self) -> Term {
        self.kept(self.terms.and(self.flows.state().iter().copied()))
    }

    /// The conjuncts that read nothing that is ignored.
    pub(super) fn kept(&self, formula: Term) -> Term {
        let terms = self.terms;
        if self.ignored.is_empty() {
            return formula;
        }
        let is_kept = |&it: &Term| !terms.free_vars([it]).iter().any(|var| self.ignored.contains(var));
        terms.and(terms.conjuncts(formula).into_iter().filter(is_kept))
    }

    pub(super) fn place(&mut self, values: Vec<Term>) -> Result<usize, String> {
        if let Some(known) = self.places.iter().position(|place| place.values == values) {
            return Ok(known);
        }
        self.places.push(Place { values, steps: Vec::new() });
        (self.places.len() <= MOST_LOCATIONS).then_some(self.places.len() - 1).ok_or_else(too_many_locations)
    }

    /// Every way to give values to some discrete variables.
    pub(super) fn valuations(&self, vars: &[VarId]) -> Result<Vec<FxHashMap<VarId, Term>>, String> {
        let (terms, mut all) = (self.terms, vec![FxHashMap::default()]);
        for &var in vars {
            let size = terms.domain_size(var).filter(|&size| size <= (MOST_LOCATIONS / all.len().max(1)) as u64);
            let values =
                (0..size.ok_or_else(too_many_locations)?).filter_map(|it| terms.value(&terms.domain_value(var, it)));
            let with = |value: Term| all.iter().cloned().map(move |mut it| (it.insert(var, value), it).1);
            all = values.flat_map(with).collect();
        }
        Ok(all)
    }
}

fn too_many_locations() -> String {
    format!("the discrete variables have more than {MOST_LOCATIONS} values between them")
}

/// Whether it has an operation that is not defined everywhere.
pub(super) fn is_partial(terms: &Terms, term: Term) -> bool {
    let is_partial = |&part: &Term| match terms.op(part) {
        Op::Elementary(function) => function.is_partial(),
        op => *op == Op::Div,
    };
    terms.is_nonlinear(term) && terms.post_order([term]).iter().any(is_partial)
}
