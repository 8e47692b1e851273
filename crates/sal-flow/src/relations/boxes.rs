//! Boxes that a flow never leaves, and bounds along Jordan chains.

use sal_ir::{Rational, Term};

use super::{Fact, Names, Relations};
use crate::dynamics::Dynamics;
use sal_math::matrix::{self, Row};
use sal_math::number::{abs, decimal, is_negative, is_positive, ratio, round_up, significant};

/// Lists of forms whose largest size never grows: weighted distances from the equilibrium of a subsystem.
pub fn contracting_boxes(dynamics: &Dynamics) -> Vec<Vec<Row>> {
    let mut subsystems: Vec<Vec<usize>> = (0..dynamics.size()).map(|index| subsystem(dynamics, index)).collect();
    subsystems.retain(|members| members.len() > 1);
    subsystems.sort();
    subsystems.dedup();
    subsystems.iter().filter_map(|members| contracting_box(dynamics, members)).collect()
}

/// A flowing variable and those that it depends on, leaving out the ones that stand still.
fn subsystem(dynamics: &Dynamics, index: usize) -> Vec<usize> {
    let mut members = vec![index];
    while let Some(other) = (0..dynamics.size()).find(|other| {
        !members.contains(other)
            && !matrix::is_zero(&dynamics.rates[*other])
            && members.iter().any(|&member| !dynamics.rates[member][*other].is_zero())
    }) {
        members.push(other);
    }
    members.sort_unstable();
    members
}

fn contracting_box(dynamics: &Dynamics, members: &[usize]) -> Option<Vec<Row>> {
    let rates: Vec<Row> = members.iter().map(|&member| dynamics.rates[member].clone()).collect();
    let block: Vec<Row> =
        rates.iter().map(|rate| members.iter().map(|&member| rate[member].clone()).collect()).collect();
    let size = members.len();
    // The transpose of the matrix with the worst sign off the diagonal.
    let worst =
        |row: usize, column: usize| if row == column { block[row][row].clone() } else { abs(&block[row][column]) };
    let worst: Vec<Row> = (0..size).map(|column| (0..size).map(|row| worst(row, column)).collect()).collect();
    let works =
        |weights: &Row| weights.iter().all(is_positive) && !matrix::times(weights, &worst).iter().any(is_positive);
    let solved = matrix::inverse(&worst).map(|inverse| matrix::times(&vec![Rational::NEG_ONE; size], &inverse));
    let short = solved.iter().map(|weights| weights.iter().map(|weight| significant(weight, 2)).collect());
    let weights = [vec![Rational::ONE; size]].into_iter().chain(short).chain(solved.clone()).find(works)?;
    let offsets = matrix::inverse(&block)?.into_iter().map(|row| matrix::times(&row, &rates));
    Some(offsets.zip(&weights).map(|(offset, weight)| matrix::scaled(&offset, &(Rational::ONE / weight))).collect())
}

impl Relations<'_> {
    pub(super) fn boxes(&self) -> Vec<Fact> {
        let terms = self.terms;
        let fact = |forms: Vec<Row>| {
            let mut names = Names::default();
            let largest = forms.iter().map(|form| self.size(self.start(form))).reduce(|a, b| terms.max(a, b))?;
            let radius = names.bind(terms, "radius", largest);
            let ends = forms.iter().flat_map(|form| [self.end(form), terms.neg(self.end(form))]);
            let why = "On each side of this box around the equilibrium, the flow points inwards.";
            Some(Fact::new("box", why, terms.and(ends.map(|end| terms.le(end, radius)))).using(names))
        };
        contracting_boxes(self.dynamics).into_iter().filter_map(fact).collect()
    }

    pub(super) fn chains(&self) -> Vec<Fact> {
        let parts = self.dynamics.spectrum.parts.iter();
        let chains =
            parts.flat_map(|part| part.chains().into_iter().filter_map(|chain| Some((part.rational()?, chain))));
        chains.map(|(eigenvalue, chain)| self.chain(eigenvalue, &chain)).collect()
    }

    /// `p₀(t) = e^{λt} Σ pᵢ tⁱ/i!`. A growing chain decays when time runs backwards, with alternating signs.
    fn chain(&self, eigenvalue: &Rational, chain: &[Row]) -> Fact {
        let (terms, decays) = (self.terms, is_negative(eigenvalue));
        let mut names = Names::default();
        let (mut low, mut high): (Vec<Term>, Vec<Term>) = Default::default();
        let mut factorial = Rational::ONE;
        for (order, form) in chain.iter().enumerate() {
            factorial *= Rational::from(order.max(1));
            // The peak of `e^{-|λ|t} tⁱ/i!`, with a number below `e` in its place.
            let time = Rational::from(order) / (ratio(271_828, 100_000) * abs(eigenvalue));
            let peak = round_up(&((0..order).fold(Rational::ONE, |power, _| power * &time) / &factorial), 4);
            let peak = if decays || order % 2 == 0 { peak } else { -peak };
            let source = if decays { self.start(form) } else { self.end(form) };
            let value = terms.scale(&peak, names.bind(terms, &format!("p{order}"), source));
            low.push(terms.min(value, self.zero()));
            high.push(terms.max(value, self.zero()));
        }
        let bounded = if decays { self.end(&chain[0]) } else { self.start(&chain[0]) };
        let why = format!(
            "These forms are a Jordan chain of the eigenvalue {}; each adds a term to the first that has a known peak.",
            decimal(eigenvalue)
        );
        let body = terms.and([terms.le(terms.sum(low), bounded), terms.le(bounded, terms.sum(high))]);
        Fact::new("Jordan chain", why, body).using(names)
    }
}
