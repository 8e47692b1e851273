//! The automaton of a plant and an invariant. It has at least the runs of the plant.

use rustc_hash::FxHashMap;
use sal_ir::{Claim, Op, Rational, Term, Terms, VarId};
use sal_pipe::Interval;
use sal_pipe::automaton::{Automaton, Flow, Location, Move, Start};
use sal_pipe::program::{Node, Program};

use super::compile::Compiler;
use super::reading::{Beginning, Plant, Span, Step, is_partial};
use crate::claims::Parts;

/// More would cost a large system more time than they are worth.
const MOST_QUANTITIES: usize = 8;

/// What the claim says of every instant, if it says nothing else.
pub fn invariant_of(terms: &Terms, claim: &Claim) -> Option<Term> {
    let &Claim::Formula(formula) = claim else { return None };
    Some(Parts::of(terms, formula)).filter(|parts| parts.rest == Term::TRUE).map(|parts| parts.invariant)
}

/// The quantities that conjuncts of an invariant compare with a number, each with its lower and its upper bound.
pub(super) fn bounded_quantities(terms: &Terms, invariant: Term) -> Vec<(Term, [Option<Rational>; 2])> {
    let mut all: Vec<(Term, [Option<Rational>; 2])> = Vec::new();
    for conjunct in terms.conjuncts(invariant) {
        let (Op::Le | Op::Lt, &[left, right]) = (terms.op(conjunct), terms.args(conjunct)) else { continue };
        for (side, (bound, quantity)) in [(left, right), (right, left)].into_iter().enumerate() {
            let Some(bound) = terms.as_num(bound) else { continue };
            let known = all.iter().position(|it| it.0 == quantity).unwrap_or(all.len());
            all.extend((known == all.len()).then_some((quantity, [None, None])));
            let tighter = if side == 0 { Rational::max } else { Rational::min };
            all[known].1[side] = all[known].1[side].take().into_iter().chain([bound.clone()]).reduce(tighter);
        }
    }
    all.truncate(MOST_QUANTITIES);
    all
}

impl Span {
    pub fn range(&self) -> Interval {
        Interval::of(&self.low).hull(Interval::of(&self.high))
    }
}

impl Plant<'_> {
    pub fn automaton(&self, invariant: Term) -> Result<Automaton, String> {
        if let Some(&input) = self.guarded.iter().find(|&&it| self.terms.mentions(self.bare(invariant), it)) {
            return Err(format!("the input `{}` needs a type with two bounds", self.terms.info(input).name));
        }
        let start = |it: &Beginning| {
            let ranges = it.spans.iter().map(Span::range).collect();
            Ok(Start { location: it.place, ranges, values: self.compile(it.values.iter().copied())? })
        };
        let location = |place: usize| {
            let moves = self.places[place].steps.iter().map(|step| self.translate(step)).collect::<Result<_, _>>()?;
            Ok(Location { safe: self.claim(place, invariant)?, moves })
        };
        Ok(Automaton {
            size: self.size,
            inputs: self.inputs.iter().map(Span::range).collect(),
            starts: self.starts.iter().map(start).collect::<Result<_, String>>()?,
            locations: (0..self.places.len()).map(location).collect::<Result<_, String>>()?,
            period: self.options.timed.as_ref().map(Interval::of),
        })
    }

    /// The rate of each state variable.
    pub fn rates(&self, step: &Step) -> Vec<Term> {
        let rates: FxHashMap<VarId, Term> = step.rates.iter().copied().collect();
        self.reals[..self.size].iter().map(|var| rates.get(var).copied().unwrap_or(self.terms.num(0))).collect()
    }

    fn translate(&self, step: &Step) -> Result<Move, String> {
        let flow = || -> Result<Flow, String> {
            Ok(Flow { rates: self.compile(self.rates(step))?, invariant: self.compile([step.invariant.certain])? })
        };
        Ok(Move {
            guard: self.compile([step.guard])?,
            flow: (!step.rates.is_empty()).then(flow).transpose()?,
            updates: step.updates.clone().map(|updates| self.compile(updates)).transpose()?,
            target: step.target,
        })
    }

    /// The values of the defined variables, in a location.
    pub(super) fn definitions(&self, place: usize) -> Vec<(VarId, Term)> {
        let defined = self.system.vars.iter().filter(|&&var| self.flows.is_defined(var));
        defined.map(|&var| (var, self.at(place, self.terms.var(var)))).collect()
    }

    /// The invariant, and that all has a value that a flowpipe does not compute anyway.
    fn claim(&self, place: usize, invariant: Term) -> Result<Program, String> {
        let (terms, mut compiler) = (self.terms, Compiler::new(self));
        let flows = self.places[place].steps.iter().filter(|step| !step.rates.is_empty());
        let guards = flows.flat_map(|step| terms.conjuncts(step.guard));
        let mut needed: Vec<Term> = guards.map(|it| terms.substitute(it, |var, _| Some(terms.var(var)))).collect();
        needed.extend(self.definitions(place).into_iter().map(|it| it.1));
        needed.extend(terms.conjuncts(self.at(place, self.state())));
        let mut parts = vec![compiler.node(self.at(place, invariant), false)?];
        for term in needed.into_iter().filter(|&term| is_partial(terms, term)) {
            let defined = Node::Defined(compiler.node(term, false)?);
            parts.push(compiler.program.push(defined));
        }
        let mut outputs = vec![compiler.program.push(Node::All(parts))];
        for (quantity, _) in bounded_quantities(terms, invariant) {
            outputs.push(compiler.node(self.at(place, quantity), false)?);
        }
        Ok(Program { outputs, ..compiler.program })
    }
}
