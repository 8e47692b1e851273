//! The strongest invariant of the form "under each premise, these conclusions" that the states seen so far satisfy.

use rustc_hash::FxHashMap;
use sal_ir::{Term, Value};

use super::chains::{Chains, Rung};
use super::hull::Hull;
use super::strides::Strides;
use sal_search::Model;
use sal_search::Sample;

/// A bound that has given way in this many rounds is given up.
const MOST_RETREATS: u8 = 5;

struct Row {
    premise: Term,
    inlined: Term,
    /// The rows with weaker premises. What they conclude is not repeated.
    parents: Vec<usize>,
    /// Empty until a state satisfies the premise.
    rungs: Vec<Rung>,
    /// The rungs when the formulas were last made.
    published: Vec<Rung>,
    retreats: Vec<u8>,
    /// For each quantity, its value if it has had only one.
    constants: Vec<Option<Value>>,
    conclusions: Option<Vec<Term>>,
}

pub(super) struct Table<'m, 'a> {
    model: &'m Model<'a>,
    chains: Chains<'m, 'a>,
    hull: Hull,
    strides: Strides,
    quantities: Vec<Term>,
    /// The first has the premise `TRUE`.
    rows: Vec<Row>,
    places: FxHashMap<Term, usize>,
}

impl<'m, 'a> Table<'m, 'a> {
    pub fn new(
        model: &'m Model<'a>,
        chains: Chains<'m, 'a>,
        hull: Hull,
        strides: Strides,
        quantities: Vec<Term>,
    ) -> Table<'m, 'a> {
        let (rows, places) = Default::default();
        let mut table = Table { model, chains, hull, strides, quantities, rows, places };
        table.add_premises([Vec::new()]);
        table
    }

    pub fn width(&self) -> usize {
        self.chains.count()
    }

    /// Each is a conjunction.
    pub fn add_premises(&mut self, premises: impl IntoIterator<Item = Vec<Term>>) {
        for parts in premises {
            let premise = self.model.terms.and(parts.iter().copied());
            if premise == Term::FALSE || self.places.contains_key(&premise) {
                continue;
            }
            let parents = parts.iter().chain([&Term::TRUE]).filter_map(|part| self.places.get(part).copied()).collect();
            self.places.insert(premise, self.rows.len());
            let (inlined, (rungs, published, retreats, constants, conclusions)) =
                (self.model.inline(premise), Default::default());
            self.rows.push(Row { premise, inlined, parents, rungs, published, retreats, constants, conclusions });
        }
    }

    /// Weakens the invariant until it holds of `sample`, and says whether that took anything.
    pub fn include(&mut self, sample: &Sample) -> bool {
        let mut state = sample.values(self.model.terms);
        let rungs = self.chains.rungs(&mut state);
        let mut changed = self.hull.include(&mut state) | self.strides.include(&mut state);
        let values: Vec<Option<Value>> =
            self.quantities.iter().map(|&it| state.value(self.model.inline(it)).ok()).collect();
        for row in self.rows.iter_mut().filter(|row| state.holds(row.inlined) != Ok(false)) {
            if row.rungs.is_empty() {
                row.constants.clone_from(&values);
            }
            for (constant, value) in row.constants.iter_mut().zip(&values) {
                if constant.is_some() && constant != value {
                    (*constant, row.conclusions, changed) = (None, None, true);
                }
            }
            if row.rungs.is_empty() || row.rungs.iter().zip(&rungs).any(|(own, new)| own < new) {
                row.rungs.resize(rungs.len(), 0);
                row.rungs.iter_mut().zip(&rungs).for_each(|(own, &new)| *own = new.max(*own));
                changed = true;
            }
        }
        changed
    }

    /// The invariant, as each premise with its conclusions.
    pub fn implications(&mut self) -> Vec<(Term, Vec<Term>)> {
        let mut moved = vec![false; self.rows.len()];
        for at in 0..self.rows.len() {
            moved[at] = self.retreat(at) || self.rows[at].conclusions.is_none();
            if moved[at] || self.rows[at].parents.iter().any(|&it| moved[it]) {
                self.rows[at].conclusions = Some(self.conclusions(at));
            }
        }
        let own = self.rows.iter().filter_map(|row| Some((row.premise, row.conclusions.clone()?)));
        let terms = self.model.terms;
        own.chain([(Term::TRUE, [self.hull.formulas(terms), self.strides.formulas(terms)].concat())]).collect()
    }

    /// Counts the chains of a row that have given way since the last round, and says whether any has.
    fn retreat(&mut self, row: usize) -> bool {
        let row = &mut self.rows[row];
        if row.rungs == row.published {
            return false;
        }
        row.retreats.resize(row.rungs.len(), 0);
        for chain in
            (0..row.published.len()).filter(|&chain| row.published[chain] != row.rungs[chain]).collect::<Vec<_>>()
        {
            row.retreats[chain] += 1;
            if row.retreats[chain] >= MOST_RETREATS {
                row.rungs[chain] = self.chains.length(chain);
            }
        }
        row.published.clone_from(&row.rungs);
        true
    }

    fn conclusions(&mut self, row: usize) -> Vec<Term> {
        let row = &self.rows[row];
        let parents: Vec<&Vec<Rung>> = row.parents.iter().map(|&parent| &self.rows[parent].rungs).collect();
        if parents.iter().any(|rungs| rungs.is_empty()) {
            return Vec::new();
        } else if row.rungs.is_empty() {
            return vec![Term::FALSE];
        }
        let stronger = (0..row.rungs.len()).filter(|&chain| parents.iter().all(|it| row.rungs[chain] < it[chain]));
        let terms = self.model.terms;
        let own =
            (0..row.constants.len()).filter(|&at| row.parents.iter().all(|&it| self.rows[it].constants[at].is_none()));
        let equations =
            own.filter_map(|at| Some(terms.eq(self.quantities[at], terms.value(row.constants[at].as_ref()?)?)));
        stronger.filter_map(|chain| self.chains.formula(chain, &row.rungs)).chain(equations).collect()
    }
}
