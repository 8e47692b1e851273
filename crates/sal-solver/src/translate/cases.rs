//! Numbers that take only a few values, such as program counters and indices, as one Boolean for each value.
//!
//! Comparisons between them then need no arithmetic.

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use sal_ir::{Op, Rational, Sort, Term, VarId};
use z3::ast::{Bool, Dynamic};

use super::Translator;
use crate::formulas::{and, numeral, or};
use crate::operands::{few_values, own_step};

const MOST_VALUES: usize = 24;
const MOST_PAIRS: usize = 200;

/// Each value with its condition. Exactly one condition holds.
pub(super) type Table = Rc<[(Rational, Bool)]>;

#[derive(Default)]
pub(super) struct Cases {
    /// By term, and by the number of steps that it was shifted.
    tables: FxHashMap<(Term, u32), Table>,
    variables: FxHashMap<(VarId, u32), (Table, Dynamic)>,
}

impl Translator {
    /// Notes the table of `term`, whose operands have been encoded. Returns its encoding if the tables settle that.
    pub(super) fn by_cases(&mut self, term: Term, shift: u32) -> Option<Dynamic> {
        let terms = self.terms.clone();
        let args = terms.args(term);
        let table = match terms.op(term) {
            Op::Num(value) => Rc::from([(value.clone(), Bool::from_bool(true))]),
            &Op::Var(var, step) if terms.sort(term) == Sort::INT => {
                let (table, number) = self.small_variable(var, step + shift)?;
                self.cases.tables.insert((term, shift), table);
                return Some(number);
            }
            Op::Eq => return self.compare(args, shift, Rational::eq),
            Op::Le => return self.compare(args, shift, Rational::le),
            Op::Lt => return self.compare(args, shift, Rational::lt),
            Op::Ite => {
                let (then, otherwise) = (self.table(args[1], shift)?, self.table(args[2], shift)?);
                let condition = self.formula(args[0], shift);
                let opposite = condition.not();
                let under = |guard: &Bool, (value, own): &(Rational, Bool)| (value.clone(), Bool::and(&[guard, own]));
                Self::gather(
                    then.iter().map(|it| under(&condition, it)).chain(otherwise.iter().map(|it| under(&opposite, it))),
                )?
            }
            Op::Add | Op::Mul | Op::Mod | Op::IntDiv => {
                let op = terms.op(term);
                let operands = args.iter().map(|&arg| self.table(arg, shift)).collect::<Option<Vec<Table>>>()?;
                let apply = |left: &Rational, right: &Rational| {
                    let result =
                        terms.build(op.clone(), &[terms.num(left.clone()), terms.num(right.clone())], Sort::INT);
                    terms.as_num(result).cloned()
                };
                operands[1..].iter().try_fold(operands[0].clone(), |left, right| {
                    let rows = pairs(&left, right)?.map(|(a, b)| Some((apply(&a.0, &b.0)?, Bool::and(&[&a.1, &b.1]))));
                    Self::gather(rows.collect::<Option<Vec<_>>>()?.into_iter())
                })?
            }
            _ => return None,
        };
        self.cases.tables.insert((term, shift), table);
        None
    }

    pub(super) fn table(&self, term: Term, shift: u32) -> Option<Table> {
        self.cases.tables.get(&(term, shift)).cloned()
    }

    fn small_variable(&mut self, var: VarId, step: u32) -> Option<(Table, Dynamic)> {
        let terms = self.terms.clone();
        let size = few_values(&terms, var)?;
        let key = (var, own_step(&terms, var, step));
        if !self.cases.variables.contains_key(&key) {
            let values = (0..size).filter_map(|index| terms.domain_value(var, index).as_num().cloned());
            let table: Table = values.zip(self.exactly_one(var, key.1, size).iter().cloned()).collect();
            let least = numeral(&table[0].0, Sort::INT);
            let number = table[1..]
                .iter()
                .fold(least, |rest, (value, condition)| condition.ite(&numeral(value, Sort::INT), &rest));
            self.cases.variables.insert(key, (table, number));
        }
        self.cases.variables.get(&key).cloned()
    }

    fn gather(rows: impl Iterator<Item = (Rational, Bool)>) -> Option<Table> {
        let mut conditions: BTreeMap<Rational, Vec<Bool>> = BTreeMap::new();
        rows.for_each(|(value, condition)| conditions.entry(value).or_default().push(condition));
        (conditions.len() <= MOST_VALUES)
            .then(|| conditions.into_iter().map(|(value, ways)| (value, or(&ways))).collect())
    }

    /// For each value on the left, the values on the right that it allows, and the other way round.
    fn compare(&self, args: &[Term], shift: u32, holds: fn(&Rational, &Rational) -> bool) -> Option<Dynamic> {
        let (left, right) = (self.table(args[0], shift)?, self.table(args[1], shift)?);
        let allowed = |table: &Table, allows: &dyn Fn(&Rational) -> bool| {
            let ways: Vec<Bool> =
                table.iter().filter(|(value, _)| allows(value)).map(|(_, condition)| condition.clone()).collect();
            if ways.len() == table.len() { Bool::from_bool(true) } else { or(&ways) }
        };
        let given_left = left.iter().map(|(value, given)| given.implies(allowed(&right, &|other| holds(value, other))));
        let given_right =
            right.iter().map(|(value, given)| given.implies(allowed(&left, &|other| holds(other, value))));
        let rows: Vec<Bool> = if right.len() < left.len() { given_right.collect() } else { given_left.collect() };
        Some(and(&rows).into())
    }
}

fn pairs<'t, T>(left: &'t [T], right: &'t [T]) -> Option<impl Iterator<Item = (&'t T, &'t T)>> {
    (left.len() * right.len() <= MOST_PAIRS).then(|| left.iter().flat_map(move |a| right.iter().map(move |b| (a, b))))
}
