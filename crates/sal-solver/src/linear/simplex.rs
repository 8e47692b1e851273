//! The simplex method for bounds that come and go (Dutertre and de Moura, 2006).
//!
//! Most sums of a model belong to commands that do not fire, so a sum has a row only while it has a bound.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use sal_ir::Rational;

use super::literal::Lit;
use super::number::{Fraction, Point, has_overflowed};
use super::tableau::{Column, Row, Tableau};

/// After this many pivots in one check, Bland's rule makes sure that it ends.
const GREEDY_PIVOTS: usize = 400;

#[derive(Clone, Copy)]
pub(super) struct Bound {
    pub limit: Point,
    pub reason: Lit,
}

struct Variable {
    value: Point,
    /// The lower and the upper.
    bounds: [Option<Bound>; 2],
    /// The sum of plain variables that it stands for, or nothing if it is one.
    definition: Row,
    /// It is in no equation, and its `value` is out of date.
    is_dormant: bool,
    is_suspect: bool,
}

impl Variable {
    fn is_idle(&self) -> bool {
        !self.definition.is_empty() && self.bounds.iter().all(Option::is_none)
    }

    /// The bound that its value is beyond, and whether that is the upper one.
    fn violation(&self) -> Option<(Bound, bool)> {
        let below = self.bounds[0].filter(|bound| self.value < bound.limit).map(|bound| (bound, false));
        below.or_else(|| self.bounds[1].filter(|bound| self.value > bound.limit).map(|bound| (bound, true)))
    }
}

#[derive(Default)]
pub(super) struct Simplex {
    variables: Vec<Variable>,
    tableau: Tableau,
    /// The basic variables that may be out of bounds.
    suspects: BinaryHeap<Reverse<Column>>,
    replaced: Vec<(Column, bool, Option<Bound>)>,
    /// The basic variables that the last shift moved, each with its coefficient.
    moved: Vec<(Column, Fraction)>,
}

pub(super) enum Feasibility {
    Feasible,
    /// With the basic variable that cannot be brought within its bounds.
    Infeasible(Column),
    Interrupted,
}

impl Simplex {
    pub fn add_variable(&mut self, definition: Row) -> Column {
        let is_dormant = !definition.is_empty();
        self.variables.push(Variable {
            value: Point::ZERO,
            bounds: [None; 2],
            definition,
            is_dormant,
            is_suspect: false,
        });
        self.tableau.add_column();
        self.variables.len() as Column - 1
    }

    pub fn value(&self, column: Column) -> Point {
        let variable = &self.variables[column as usize];
        if !variable.is_dormant {
            return variable.value;
        }
        let parts = variable.definition.iter();
        parts.fold(Point::ZERO, |sum, &(part, factor)| sum.plus(factor, self.variables[part as usize].value))
    }

    pub fn bound(&self, column: Column, is_upper: bool) -> Option<Bound> {
        self.variables[column as usize].bounds[usize::from(is_upper)]
    }

    /// A point in time, for [`Simplex::retract`].
    pub fn mark(&self) -> usize {
        self.replaced.len()
    }

    pub fn retract(&mut self, mark: usize) {
        for (column, is_upper, old) in self.replaced.drain(mark..).rev() {
            self.variables[column as usize].bounds[usize::from(is_upper)] = old;
        }
    }

    /// The bound must be tighter than the one it replaces, and must not cross the opposite one.
    pub fn tighten(&mut self, column: Column, is_upper: bool, bound: Bound) {
        let value = self.value(column);
        let variable = &mut self.variables[column as usize];
        if std::mem::take(&mut variable.is_dormant) {
            variable.value = value;
            self.tableau.insert(column, &variable.definition);
        }
        self.replaced.push((column, is_upper, variable.bounds[usize::from(is_upper)].replace(bound)));
        if !self.tableau.row(column).is_empty() {
            self.suspect(column);
        } else if variable.violation().is_some() {
            self.shift(column, bound.limit.plus(-Fraction::ONE, value));
        }
    }

    fn suspect(&mut self, basic: Column) {
        let variable = &mut self.variables[basic as usize];
        if !variable.is_suspect && variable.violation().is_some() {
            variable.is_suspect = true;
            self.suspects.push(Reverse(basic));
        }
    }

    /// Moves a variable that is not basic, and with it those that are.
    fn shift(&mut self, column: Column, distance: Point) {
        let own = &mut self.variables[column as usize].value;
        *own = own.plus(Fraction::ONE, distance);
        let mut users = std::mem::take(&mut self.moved);
        self.tableau.find_users(column, &mut users);
        users.retain(|&(user, factor)| {
            let variable = &mut self.variables[user as usize];
            if variable.is_idle() {
                variable.is_dormant = true;
                self.tableau.remove(user);
                return false;
            }
            variable.value = variable.value.plus(factor, distance);
            self.suspect(user);
            true
        });
        self.moved = users;
    }

    pub fn check(&mut self, should_stop: &dyn Fn() -> bool) -> Feasibility {
        let mut pivots = 0;
        while let Some(Reverse(basic)) = self.suspects.pop() {
            self.variables[basic as usize].is_suspect = false;
            let Some((bound, is_upper)) = self.variables[basic as usize].violation() else { continue };
            let obstacle = |&(column, factor): &(Column, Fraction)| {
                let variable = &self.variables[column as usize];
                variable.bounds[usize::from(factor.is_positive() != is_upper)].filter(|it| it.limit == variable.value)
            };
            let row = self.tableau.row(basic);
            let cost = |entry: &&(Column, Fraction)| {
                if pivots < GREEDY_PIVOTS { self.tableau.user_count(entry.0) } else { 0 }
            };
            let Some(&(entering, factor)) = row.iter().filter(|entry| obstacle(entry).is_none()).min_by_key(cost)
            else {
                self.suspect(basic);
                return Feasibility::Infeasible(basic);
            };
            let gap = bound.limit.plus(-Fraction::ONE, self.variables[basic as usize].value);
            self.shift(entering, Point::ZERO.plus(Fraction::ONE / factor, gap));
            self.tableau.pivot(basic, entering, &self.moved);
            self.suspect(entering);
            pivots += 1;
            if has_overflowed() || (pivots % 64 == 0 && should_stop()) {
                return Feasibility::Interrupted;
            }
        }
        Feasibility::Feasible
    }

    /// After [`Feasibility::Infeasible`]: the reasons of bounds that contradict each other, with their multipliers.
    pub fn conflict(&self, basic: Column) -> impl Iterator<Item = (Lit, Fraction)> {
        let (own, is_upper) = self.variables[basic as usize].violation().expect("it is out of bounds");
        let obstacles = self.tableau.row(basic).iter().filter_map(move |&(column, factor)| {
            Some((self.bound(column, factor.is_positive() != is_upper)?.reason, factor.max(-factor)))
        });
        obstacles.chain([(own.reason, Fraction::ONE)])
    }

    /// A power of two that is small enough to stand for the infinitesimal.
    pub fn infinitesimal(&self) -> Rational {
        let mut size = Rational::ONE;
        for variable in self.variables.iter().filter(|variable| !variable.is_dormant) {
            let [lower, upper] = variable.bounds.map(|bound| bound.map(|bound| bound.limit));
            let pairs = lower.map(|it| (it, variable.value)).into_iter().chain(upper.map(|it| (variable.value, it)));
            for (low, high) in pairs.filter(|(low, high)| low.main < high.main && low.small > high.small) {
                let room = high.main.to_rational() - low.main.to_rational();
                let rate = low.small.to_rational() - high.small.to_rational();
                while &size * &rate > room {
                    size /= Rational::from(2);
                }
            }
        }
        size
    }
}
