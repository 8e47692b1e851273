//! Guesses at invariants of a sampled system, from the affine maps that lead from one sample to the next.

use std::f64::consts::{PI, TAU};

use sal_ir::{Control, Linear, Rational, Term, VarId};

use sal_flow::implicant::Implicant;
use sal_flow::logic::Comparison;
use sal_flow::mode::Mode;
use sal_flow::model::Model;
use sal_flow::smt::{Answer, Smt};
use sal_math::interval::Interval;
use sal_math::matrix::{self, Row, Span};
use sal_math::number::{approximate, short, significant};
use sal_math::spectrum::Spectrum;

const MOST_MAPS: usize = 4;
const MOST_REALS: usize = 8;
const DIGITS: i32 = 8;
const SIDES: [u32; 5] = [4, 8, 16, 32, 64];

/// Sets of rows over the reals and 1, the largest of which one of the maps does not increase.
pub fn contracting_shapes(model: &Model, control: &Control) -> Vec<Vec<Row>> {
    let mut shapes = Vec::new();
    for map in maps(model, control).unwrap_or_default() {
        let segment = |form: Row| vec![matrix::scaled(&form, &Rational::NEG_ONE), form];
        shapes.extend(matrix::left_kernel(&map).rows.into_iter().map(segment));
        for part in Spectrum::of(&map).parts {
            for form in part.eigenforms(DIGITS) {
                let [re, im] = [&form.re, &form.im].map(|row| matrix::times(row, &part.space.rows));
                let factor = approximate(&form.root.centre.squared_norm()).sqrt();
                if !form.root.is_real() {
                    let sides = SIDES.into_iter().find(|&sides| factor < (PI / f64::from(sides)).cos());
                    shapes.extend(sides.map(|sides| polygon(&re, &im, sides)));
                } else if factor < 1.0 {
                    shapes.push(segment(re));
                }
            }
        }
    }
    let shorten = |side: &Row| side.iter().map(|entry| significant(entry, DIGITS)).collect();
    shapes.iter().map(|sides| sides.iter().map(shorten).collect()).collect()
}

fn polygon(re: &Row, im: &Row, sides: u32) -> Vec<Row> {
    let side = |index: u32| {
        let (sine, cosine) = (TAU * f64::from(index) / f64::from(sides)).sin_cos();
        matrix::times(
            &[cosine, sine].map(|weight| short((weight * 1e6).round() / 1e6, DIGITS)),
            &[re.clone(), im.clone()],
        )
    };
    (0..sides).map(side).collect()
}

/// Square matrices over the reals and 1, one for each of the first few sets of equations that a step can obey.
fn maps(model: &Model, control: &Control) -> Option<Vec<Vec<Row>>> {
    let (terms, reals) = (model.terms, model.reals());
    let period = model.options.timed.as_ref().filter(|_| reals.len() <= MOST_REALS)?;
    let step = terms.and([model.state, model.step, terms.shift(model.state, 1)]);
    let mut smt = Smt::quick(model, control);
    smt.assert(terms.and([step, terms.or(model.modes.iter().map(|mode| model.selected(mode)))]));
    let mut maps = Vec::new();
    while maps.len() < MOST_MAPS && smt.check(&[], control) == Answer::Sat {
        let path = smt.path(1)?;
        let mode = &model.modes[model.mode_of(&path.states[0])?];
        let mut atoms = Implicant::of(terms, step, &mut path.evaluator(terms, 0)).atoms;
        atoms.retain(|atom| atom.comparison == Comparison::Equal);
        let same = atoms.iter().map(|atom| atom.to_term(terms)).chain([model.selected(mode)]);
        smt.assert(terms.not(terms.and(same)));
        let forms = atoms.into_iter().map(|atom| atom.form).chain(sampled(model, mode, period));
        maps.push(solve(model, &reals, forms));
    }
    Some(maps)
}

/// Forms that are nearly zero across one period.
fn sampled(model: &Model, mode: &Mode, period: &Rational) -> Vec<Linear> {
    let (terms, dynamics) = (model.terms, &mode.dynamics);
    let integral = dynamics.exponential.at(Interval::of(period)).integral;
    let form = |(index, &var): (usize, &VarId)| {
        let weights: Row = integral.row(index).iter().map(|entry| short(entry.middle(), DIGITS)).collect();
        let change = dynamics.term(terms, &dynamics.derivative(&weights), 0);
        Linear::difference(terms, terms.next(var), terms.add(terms.var(var), change))
    };
    dynamics.flowing.iter().enumerate().map(form).collect()
}

/// A value that the equations leave open counts as zero.
fn solve(model: &Model, reals: &[VarId], forms: impl Iterator<Item = Linear>) -> Vec<Row> {
    let (terms, size) = (model.terms, reals.len());
    let columns: Vec<Term> =
        [1, 0].into_iter().flat_map(|step| reals.iter().map(move |&var| terms.var_at(var, step))).collect();
    let row = |form: Linear| {
        let entries = columns.iter().map(|column| form.parts.get(column).cloned().unwrap_or_default());
        form.parts.keys().all(|part| columns.contains(part)).then(|| entries.chain([form.constant.clone()]).collect())
    };
    let equations = Span::of(forms.filter_map(row));
    let next = |index| equations.reduce(matrix::unit(2 * size + 1, index)).split_off(size);
    (0..size).map(next).chain([matrix::unit(size + 1, size)]).collect()
}
