//! An affine flow or map as `Ax + Bw`, in units that balance `A`.

use std::collections::{BTreeMap, BTreeSet};

use sal_math::interval::Interval;

use super::sparse::{Ball, Rows, transposed};
use crate::program::{Form, ONE};

/// What drives the system and is not driven by it: an input, an uncertain constant, or the number one.
pub struct Driver {
    pub variable: usize,
    pub range: Interval,
    pub varies: bool,
    pub column: Ball,
}

pub struct Affine {
    /// The variables that make up `x`, each with its unit.
    pub moving: Vec<(usize, f64)>,
    pub rows: Rows,
    pub drivers: Vec<Driver>,
    pub start: Vec<Interval>,
}

impl Affine {
    /// `forms` has the rate or the next value of each variable that moves. Of `ranges`, the first `size` are initial
    /// values, and the rest are inputs.
    pub fn new(forms: &BTreeMap<usize, Form>, ranges: &[Interval], size: usize) -> Affine {
        let places: BTreeMap<usize, usize> = forms.keys().copied().zip(0..).collect();
        let row = |form: &Form| form.iter().filter_map(|(it, &entry)| Some((*places.get(it)?, entry))).collect();
        let mut rows: Rows = forms.values().map(row).collect();
        let units = balance(&rows);
        for (row, entries) in rows.iter_mut().enumerate() {
            entries.iter_mut().for_each(|(at, entry)| *entry = *entry * Interval::point(units[*at] / units[row]));
        }
        let scaled = |value: Interval, at: usize| value * Interval::point(1.0 / units[at]);
        let read: BTreeSet<usize> = forms.values().flat_map(Form::keys).copied().collect();
        let driver = |&variable: &usize| {
            let entry = |(at, form): (usize, &Form)| scaled(form.get(&variable).copied().unwrap_or_default(), at);
            Driver {
                variable,
                range: if variable == ONE { Interval::ONE } else { ranges[variable] },
                varies: variable >= size && variable != ONE,
                column: Ball::around(&forms.values().enumerate().map(entry).collect::<Vec<_>>()),
            }
        };
        Affine {
            moving: forms.keys().copied().zip(units.iter().copied()).collect(),
            drivers: read.iter().filter(|it| !places.contains_key(it)).map(driver).collect(),
            start: forms.keys().enumerate().map(|(at, &variable)| scaled(ranges[variable], at)).collect(),
            rows,
        }
    }

    pub fn is_moving(&self, variable: usize) -> bool {
        self.moving.binary_search_by_key(&variable, |it| it.0).is_ok()
    }

    /// The coefficients of a form for `x`.
    pub fn direction(&self, form: &Form) -> Vec<Interval> {
        let entry = |&(variable, unit): &(usize, f64)| {
            form.get(&variable).map_or(Interval::ZERO, |&it| it * Interval::point(unit))
        };
        self.moving.iter().map(entry).collect()
    }
}

/// Powers of two that make each row about as large as its column.
fn balance(rows: &Rows) -> Vec<f64> {
    let (columns, mut units) = (transposed(rows), vec![1.0f64; rows.len()]);
    for _ in 0..20 {
        let mut has_changed = false;
        for at in 0..rows.len() {
            let others = |entries: &[(usize, Interval)], weight: &dyn Fn(usize) -> f64| -> f64 {
                entries.iter().filter(|it| it.0 != at).map(|it| it.1.magnitude() * weight(it.0)).sum()
            };
            let (row, column) =
                (others(&rows[at], &|it| units[it] / units[at]), others(&columns[at], &|it| units[at] / units[it]));
            let doublings = ((row / column).log2() / 2.0).round();
            if doublings.is_finite() && doublings != 0.0 && !(0.4..2.5).contains(&(row / column)) {
                units[at] = (units[at] * 2f64.powi(doublings.clamp(-30.0, 30.0) as i32))
                    .clamp(1.0 / LARGEST_UNIT, LARGEST_UNIT);
                has_changed = true;
            }
        }
        if !has_changed {
            break;
        }
    }
    // Whatever the library's power is, only the exponent is kept.
    units.into_iter().map(|unit| f64::from_bits(unit.to_bits() & (0x7ff << 52))).collect()
}

const LARGEST_UNIT: f64 = (1u64 << 40) as f64;
