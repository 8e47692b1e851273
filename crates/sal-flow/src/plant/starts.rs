//! Boxes around the initial states and the inputs. What does not fit a box is left out, so a box may hold more.

use rustc_hash::FxHashMap;
use sal_ir::{Op, Rational, Term, Terms, VarId};
use sal_math::number::is_negative;

use super::reading::{Beginning, Plant, Span, is_partial};
use crate::logic::{Atom, Comparison, normal_form};

/// Each with whether it is left out.
type Ends = [Option<(Rational, bool)>; 2];

fn atoms(terms: &Terms, formula: Term) -> Vec<Atom> {
    terms.conjuncts(normal_form(terms, formula)).into_iter().filter_map(|it| Atom::of(terms, it)).collect()
}

fn spans(terms: &Terms, atoms: &[Atom]) -> FxHashMap<VarId, Span> {
    let mut ends: FxHashMap<VarId, Ends> = FxHashMap::default();
    for atom in atoms.iter().filter(|atom| atom.form.parts.len() == 1) {
        for side in atom.sides() {
            let Some(((var, _), factor)) = side.parts.iter().find_map(|(&it, by)| Some((terms.as_var(it)?, by))) else {
                continue;
            };
            let (value, is_upper) = (-&side.constant / factor, !is_negative(factor));
            let end = &mut ends.entry(var).or_default()[usize::from(is_upper)];
            if end.as_ref().is_none_or(|(known, _)| if is_upper { value < *known } else { value > *known }) {
                *end = Some((value, atom.comparison == Comparison::Below));
            }
        }
    }
    let span = |(var, [low, high]): (VarId, Ends)| {
        let ((low, low_is_open), (high, high_is_open)) = (low?, high?);
        Some((var, Span { low, high, is_open: [low_is_open, high_is_open] }))
    };
    ends.into_iter().filter_map(span).collect()
}

impl Plant<'_> {
    pub(super) fn read_inputs(&mut self) -> Result<(), String> {
        let known = spans(self.terms, &atoms(self.terms, self.bare(self.state())));
        for &var in &self.reals[self.size..] {
            self.guarded.extend((!known.contains_key(&var)).then_some(var));
            let span = known.get(&var).cloned().or_else(|| self.guarded_span(var)).filter(|it| it.low <= it.high);
            let why = || format!("the input `{}` needs a type with two bounds", self.terms.info(var).name);
            self.inputs.push(span.ok_or_else(why)?);
        }
        Ok(())
    }

    /// What the guards allow of an input that only commands read, as they start. Each that does must bound it.
    fn guarded_span(&self, input: VarId) -> Option<Span> {
        let (terms, mut all) = (self.terms, Vec::new());
        let reads = |term: Term, step: u32| terms.timed_vars([self.bare(term)]).contains(&(input, step));
        let definitions = self.system.definitions.iter().map(|it| it.1);
        (!definitions.chain([self.system.init_formula(), self.state()]).any(|it| reads(it, 0))).then_some(())?;
        for command in self.system.commands() {
            let rates = command.flow.iter().flat_map(|flow| &flow.rates);
            let values = command.updates.iter().chain(rates).map(|it| it.1);
            let section = command.flow.as_ref().map(|flow| flow.invariant);
            let parts: Vec<Term> = values.chain(section).chain([command.guard, command.constraint]).collect();
            if parts.iter().any(|&it| reads(it, 1)) || is_partial(terms, self.bare(command.guard)) {
                return None;
            } else if parts.iter().any(|&it| reads(it, 0)) {
                all.push(spans(terms, &atoms(terms, self.bare(command.guard))).remove(&input)?);
            }
        }
        // A guard is tested anyway, so the ends may be taken in.
        let (low, high) = (all.iter().map(|it| &it.low).min()?, all.iter().map(|it| &it.high).max()?);
        Some(Span { low: low.clone(), high: high.clone(), is_open: [false; 2] })
    }

    pub(super) fn read_starts(&mut self) -> Result<(), String> {
        let terms = self.terms;
        let initial = self.kept(self.bare(terms.and([self.system.init_formula(), self.state()])));
        let literal = |conjunct: Term| match (terms.op(conjunct), terms.args(conjunct)) {
            (&Op::Var(var, _), _) => Some((var, Term::TRUE)),
            (Op::Not, &[inner]) => Some((terms.as_var(inner)?.0, Term::FALSE)),
            (Op::Eq, &[left, value]) if terms.is_literal(value) => Some((terms.as_var(left)?.0, value)),
            _ => None,
        };
        let fixed: FxHashMap<VarId, Term> = terms.conjuncts(initial).into_iter().filter_map(literal).collect();
        let open: Vec<VarId> = self.discrete.iter().copied().filter(|var| !fixed.contains_key(var)).collect();
        for chosen in self.valuations(&open)? {
            let values: Vec<Term> =
                self.discrete.iter().filter_map(|it| fixed.get(it).or(chosen.get(it))).copied().collect();
            let formula = self.given(&values, initial);
            if let Some((spans, own)) = self.initial_values(formula)? {
                let place = self.place(values)?;
                self.starts.push(Beginning { place, spans, values: own });
            }
        }
        Ok(())
    }

    /// `None` if the formula plainly has no solution.
    fn initial_values(&self, formula: Term) -> Result<Option<Values>, String> {
        let (terms, states) = (self.terms, &self.reals[..self.size]);
        let atoms = atoms(terms, formula);
        let spans = spans(terms, &atoms);
        if formula == Term::FALSE || spans.values().any(|span| span.low > span.high) {
            return Ok(None);
        }
        let mut values: FxHashMap<VarId, Term> =
            self.reals.iter().filter(|var| spans.contains_key(var)).map(|&var| (var, terms.var(var))).collect();
        let mut equations: Vec<&Atom> = atoms.iter().filter(|it| it.comparison == Comparison::Equal).collect();
        let mut solved = Vec::new();
        while values.len() < self.reals.len() {
            let solve = |(at, atom): (usize, &&Atom)| {
                let whole = atom.form.to_term(terms);
                let unknown: Vec<VarId> =
                    terms.free_vars([whole]).into_iter().filter(|it| !values.contains_key(it)).collect();
                let var = *unknown.first().filter(|it| unknown.len() == 1 && self.column(**it).is_some())?;
                let value = terms
                    .sub(terms.var(var), terms.scale(&(Rational::ONE / atom.form.parts.get(&terms.var(var))?), whole));
                (!terms.mentions(value, var)).then_some((at, var, value))
            };
            let Some((at, var, value)) = equations.iter().enumerate().find_map(solve) else { break };
            solved.push(equations.swap_remove(at).to_term(terms));
            values.insert(var, terms.substitute(value, |var, _| values.get(&var).copied()));
        }
        let state = terms.conjuncts(normal_form(terms, self.bare(self.state())));
        let is_unchecked = |it: &Term| is_partial(terms, *it) && !solved.contains(it) && !state.contains(it);
        if terms.conjuncts(normal_form(terms, formula)).iter().any(is_unchecked) {
            return Err("the initial condition compares a value that may not exist".into());
        }
        let value = |var: &VarId| {
            values.get(var).copied().ok_or_else(|| format!("`{}` needs two bounds at the start", terms.info(*var).name))
        };
        let spans = states.iter().map(|var| spans.get(var).cloned().unwrap_or_default()).collect();
        Ok(Some((spans, states.iter().map(value).collect::<Result<_, _>>()?)))
    }
}

type Values = (Vec<Span>, Vec<Term>);
