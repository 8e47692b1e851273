//! Bad prefixes of `p` or `G(p)`, where `X` is the only temporal operator in `p`, from a record of the last few states.

use rustc_hash::FxHashMap;

use crate::normal_form::{Formula, Formulas, Node};
use crate::{Monitor, System, Term};

/// The watched system, and what holds where a bad prefix ends. `None` if `negation` has another shape.
pub(super) fn monitor(system: &System, formulas: &Formulas, negation: Formula) -> Option<(System, Term)> {
    let (terms, anywhere) = (&system.terms, formulas.eventually(negation));
    let body = anywhere.unwrap_or(negation);
    let horizon = formulas.fold(body, |node, horizons: &FxHashMap<Formula, Option<usize>>| match node {
        Node::Atom(_) => Some(0),
        Node::And(parts) | Node::Or(parts) => parts.iter().try_fold(0, |most, part| Some(horizons[part]?.max(most))),
        Node::Next(_, operand) => Some(horizons[operand]? + 1),
        Node::Until(..) | Node::Release(..) => None,
    })?;
    let (monitor, histories, known) = (Monitor::new(system), FxHashMap::default(), FxHashMap::default());
    let mut past = Past { system, formulas, monitor, histories, known };
    let may_begin = if anywhere.is_some() { Term::TRUE } else { terms.not(past.predicate(Term::TRUE, 1)) };
    let began_ago = |steps| terms.and([past.predicate(may_begin, steps), past.formula(body, steps)]);
    let is_broken = terms.or((0..=horizon).map(began_ago));
    Some((past.monitor.finish(), is_broken))
}

struct Past<'a> {
    system: &'a System,
    formulas: &'a Formulas,
    monitor: Monitor,
    /// Whether a predicate holds now, held a step ago, and so on.
    histories: FxHashMap<Term, Vec<Term>>,
    known: FxHashMap<(Formula, usize), Term>,
}

impl Past<'_> {
    fn predicate(&mut self, holds: Term, steps: usize) -> Term {
        let history = self.histories.entry(holds).or_insert_with(|| vec![holds]);
        while history.len() <= steps {
            history.push(self.monitor.after(history[history.len() - 1]));
        }
        history[steps]
    }

    /// That the last `steps` steps show that the formula held where they began.
    fn formula(&mut self, formula: Formula, steps: usize) -> Term {
        if let Some(&known) = self.known.get(&(formula, steps)) {
            return known;
        }
        let (terms, formulas) = (&self.system.terms, self.formulas);
        let held = match *formulas.node(formula) {
            Node::Atom(atom) => self.predicate(atom, steps),
            Node::And(ref operands) => terms.and(operands.iter().map(|&operand| self.formula(operand, steps))),
            Node::Or(ref operands) => terms.or(operands.iter().map(|&operand| self.formula(operand, steps))),
            Node::Next(_, operand) if steps > 0 => self.formula(operand, steps - 1),
            _ => Term::FALSE,
        };
        self.known.insert((formula, steps), held);
        held
    }
}
