//! Weakens quantifiers over the integers to their instances at the indices that a query reads. Z3 guesses poorly there.

use rustc_hash::FxHashMap;
use sal_ir::{Op, Sort, Term, Terms, Var, VarKind};

/// It gives up beyond so many instances.
const MOST_INSTANCES: usize = 6_000;

/// If its results cannot hold together, neither can the formulas that they came from.
pub(super) struct Instances {
    terms: Terms,
    indices: Vec<Term>,
    witnesses: Vec<Term>,
    known: FxHashMap<(Term, bool), Term>,
    count: usize,
}

impl Instances {
    /// At first it knows no indices. `None` if `formulas` quantify over no integer.
    pub fn new(terms: &Terms, formulas: &[Term]) -> Option<Instances> {
        let is_over_integers =
            |term| matches!(*terms.op(term), Op::Forall(var) | Op::Exists(var) if terms.info(var).sort == Sort::INT);
        let (indices, witnesses, known, count) = Default::default();
        let instances = Instances { terms: terms.clone(), indices, witnesses, known, count };
        terms.post_order(formulas.iter().copied()).into_iter().any(is_over_integers).then_some(instances)
    }

    /// The formulas at the indices so far, whose own indices are then known too. `None` if they are too many.
    pub fn round(&mut self, formulas: &[Term]) -> Option<Vec<Term>> {
        (self.known, self.count) = Default::default();
        let weakened: Vec<Term> = formulas.iter().map(|&formula| self.weaken(formula, true)).collect::<Option<_>>()?;
        let terms = &self.terms;
        let is_bound = |term: Term| terms.as_var(term).is_some_and(|(var, _)| terms.info(var).kind == VarKind::Bound);
        let reads = terms.post_order(weakened.iter().copied()).into_iter().filter(|&it| *terms.op(it) == Op::Select);
        self.indices.extend(reads.map(|read| terms.args(read)[1]).chain(self.witnesses.drain(..)));
        self.indices.sort_unstable();
        self.indices.dedup();
        self.indices.retain(|&it| terms.sort(it) == Sort::INT && !terms.post_order([it]).into_iter().any(is_bound));
        Some(weakened)
    }

    /// What stands for `formula`, which is to have the truth `wanted`.
    fn weaken(&mut self, formula: Term, wanted: bool) -> Option<Term> {
        let terms = self.terms.clone();
        if !terms.has_binder(formula) {
            return Some(formula);
        } else if let Some(&known) = self.known.get(&(formula, wanted)) {
            return Some(known);
        }
        let args = terms.args(formula);
        let weakened = match *terms.op(formula) {
            Op::Not => terms.not(self.weaken(args[0], !wanted)?),
            Op::And | Op::Or => {
                terms.rebuild(formula, &args.iter().map(|&arg| self.weaken(arg, wanted)).collect::<Option<Vec<_>>>()?)
            }
            Op::Ite => {
                let cases = [terms.implies(args[0], args[1]), terms.or([args[0], args[2]])];
                self.weaken(terms.and(cases), wanted)?
            }
            ref op @ (Op::Forall(var) | Op::Exists(var)) if terms.info(var).sort == Sort::INT => {
                let is_forall = matches!(op, Op::Forall(_));
                let mut values = self.indices.clone();
                if is_forall != wanted {
                    let witness = terms.helper(Var::new("witness", Sort::INT, VarKind::Rigid), formula.index());
                    values = vec![terms.var(witness)];
                    self.witnesses.extend(&values);
                }
                self.count += values.len();
                (self.count <= MOST_INSTANCES).then_some(())?;
                let case = |value: Term| {
                    let body = terms.substitute(args[0], |own, _| (own == var).then_some(value));
                    let (within, body) = (terms.within_bounds(var, value), self.weaken(body, wanted)?);
                    Some(if is_forall { terms.implies(within, body) } else { terms.and([within, body]) })
                };
                let cases: Vec<Term> = values.into_iter().map(case).collect::<Option<_>>()?;
                if is_forall { terms.and(cases) } else { terms.or(cases) }
            }
            // A quantifier within a number, such as that of `IF EXISTS .. THEN 4 ELSE 6 ENDIF`, is taken out of it.
            _ => match terms
                .post_order_until([formula], |it| !terms.has_binder(it))
                .into_iter()
                .rev()
                .find(|&it| is_binder(&terms, it))
            {
                Some(condition) if condition != formula && terms.sort(condition) == Sort::BOOL => {
                    let given =
                        |truth| terms.rewrite(formula, &mut [(condition, truth)].into_iter().collect(), |it| it);
                    self.weaken(terms.ite(condition, given(Term::TRUE), given(Term::FALSE)), wanted)?
                }
                _ => formula,
            },
        };
        self.known.insert((formula, wanted), weakened);
        Some(weakened)
    }
}

fn is_binder(terms: &Terms, term: Term) -> bool {
    matches!(terms.op(term), Op::Forall(_) | Op::Exists(_) | Op::Lambda(_) | Op::Function)
}
