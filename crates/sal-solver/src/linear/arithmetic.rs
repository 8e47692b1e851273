//! Ties literals to bounds on linear sums.

use rustc_hash::FxHashMap;

use super::literal::Lit;
use super::number::{Fraction, Point};
use super::simplex::{Bound, Simplex};
use super::tableau::{Column, Row};

/// `column <= limit`
#[derive(Clone, Copy)]
struct Atom {
    column: Column,
    limit: Point,
}

#[derive(Default)]
pub(super) struct Arithmetic {
    pub simplex: Simplex,
    /// By propositional variable.
    atoms: Vec<Option<Atom>>,
    /// For each column, its atoms by ascending limit.
    ladders: Vec<Vec<(Point, Lit)>>,
    is_integer: Vec<bool>,
    plain_integers: Vec<Column>,
    sums: FxHashMap<Row, Column>,
}

impl Arithmetic {
    pub fn variable(&mut self, is_integer: bool) -> Column {
        let column = self.column(Row::new(), is_integer);
        self.plain_integers.extend(is_integer.then_some(column));
        column
    }

    fn column(&mut self, definition: Row, is_integer: bool) -> Column {
        self.ladders.push(Vec::new());
        self.is_integer.push(is_integer);
        self.simplex.add_variable(definition)
    }

    /// The literal for `sum <= limit`. If there is none yet it is `unused`, or its negation.
    pub fn at_most(&mut self, sum: &Row, limit: Point, unused: Lit) -> Lit {
        let measure = sum.iter().fold(Fraction::ZERO, |measure, entry| measure.common_measure(entry.1));
        let is_reversed = !sum[0].1.is_positive();
        let scale = Fraction::ONE / if is_reversed { -measure } else { measure };
        let row: Row = sum.iter().map(|&(column, factor)| (column, factor * scale)).collect();
        let column = match (&row[..], self.sums.get(&row)) {
            (&[(column, _)], _) | (_, Some(&column)) => column,
            _ => {
                let column = self.column(row.clone(), row.iter().all(|entry| self.is_integer[entry.0 as usize]));
                *self.sums.entry(row).or_insert(column)
            }
        };
        // A lower bound is the negation of the upper bound that is strict where it is not.
        let is_strict = limit.small.is_zero() == is_reversed;
        let limit = Point { main: limit.main * scale, small: if is_strict { -Fraction::ONE } else { Fraction::ZERO } };
        let literal = self.atom(column, if self.is_integer[column as usize] { limit.floor() } else { limit }, unused);
        if is_reversed { !literal } else { literal }
    }

    fn atom(&mut self, column: Column, limit: Point, unused: Lit) -> Lit {
        let ladder = &mut self.ladders[column as usize];
        match ladder.binary_search_by_key(&limit, |rung| rung.0) {
            Ok(at) => return ladder[at].1,
            Err(at) => ladder.insert(at, (limit, unused)),
        }
        self.atoms.resize(unused.var(), None);
        self.atoms.push(Some(Atom { column, limit }));
        unused
    }

    /// Whether a sum takes only integer values.
    pub fn is_whole(&self, sum: &Row) -> bool {
        sum.iter().all(|&(column, factor)| self.is_integer[column as usize] && factor.is_whole())
    }

    #[inline]
    fn meaning(&self, var: usize) -> Option<Atom> {
        self.atoms.get(var).copied().flatten()
    }

    /// Whether the present values satisfy `var`, if it is an atom.
    pub fn truth(&self, var: usize) -> Option<bool> {
        self.meaning(var).map(|atom| self.simplex.value(atom.column) <= atom.limit)
    }

    /// Adds the literals that follow to `implied`, or returns one that contradicts it.
    pub fn assume(&mut self, literal: Lit, implied: &mut Vec<Lit>) -> Result<(), Lit> {
        let Some(Atom { column, limit }) = self.meaning(literal.var()) else { return Ok(()) };
        let is_upper = literal.is_positive();
        let gap = if self.is_integer[column as usize] { Point::at(Fraction::ONE) } else { Point::INFINITESIMAL };
        let limit = if is_upper { limit } else { limit.plus(Fraction::ONE, gap) };
        let is_beyond = |other: &Bound| if is_upper { limit < other.limit } else { limit > other.limit };
        let old = self.simplex.bound(column, is_upper);
        if !old.as_ref().is_none_or(is_beyond) {
            return Ok(());
        } else if let Some(opposite) = self.simplex.bound(column, !is_upper).filter(is_beyond) {
            return Err(opposite.reason);
        }
        self.simplex.tighten(column, is_upper, Bound { limit, reason: literal });
        let ladder = &self.ladders[column as usize];
        let (below, above) = ladder.split_at(ladder.partition_point(|rung| rung.0 < limit));
        if is_upper {
            implied.extend(above.iter().take_while(|rung| old.is_none_or(|old| rung.0 < old.limit)).map(|rung| rung.1));
        } else {
            let news = below.iter().rev().take_while(|rung| old.is_none_or(|old| rung.0 >= old.limit));
            implied.extend(news.map(|rung| !rung.1));
        }
        Ok(())
    }

    /// A literal that, true or false, excludes the present value of an integer that is not whole.
    pub fn branch(&mut self, turn: usize, unused: Lit) -> Option<Lit> {
        let (earlier, later) = self.plain_integers.split_at(turn * 7 % self.plain_integers.len().max(1));
        let mut values = later.iter().chain(earlier).map(|&column| (column, self.simplex.value(column)));
        let (column, value) = values.find(|(_, value)| value.floor() != *value)?;
        let at_most = self.atom(column, value.floor(), unused);
        // Toward zero, so that the search does not wander off.
        Some(if value.main.is_positive() { at_most } else { !at_most })
    }
}
