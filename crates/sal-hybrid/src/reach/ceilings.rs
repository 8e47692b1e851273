//! Upper bounds, for each cell, on linear forms that some flows never raise.
//!
//! Where a run chatters between two modes, boxes alone let each short hop slip into the next cell, and so drift without
//! end. A form such as "where it would come to rest" ties the drift to the speed that it costs.

use sal_ir::Rational;

use super::automaton::{Automaton, Edge};
use super::grid::CellId;
use sal_math::interval::{Interval, dot, enclose};
use sal_math::matrix::{Row, is_zero, left_kernel, scaled, times};

/// A bit for each form.
pub type Forms = u8;
const MOST_FORMS: usize = Forms::BITS as usize;
/// A bound for each form.
pub type Ceiling = [f64; MOST_FORMS];
pub const UNBOUNDED: Ceiling = [f64::INFINITY; MOST_FORMS];

pub struct Ceilings {
    forms: Vec<Vec<Interval>>,
    /// For each edge, the forms that its steps never raise.
    kept: Vec<Forms>,
    /// Cell by cell.
    bounds: Vec<f64>,
}

impl Ceilings {
    pub fn new(automaton: &Automaton) -> Ceilings {
        let mut forms: Vec<Row> = Vec::new();
        for form in automaton.fields.iter().flat_map(|field| steady_forms(field)) {
            if forms.len() < MOST_FORMS && !forms.contains(&form) {
                forms.extend([scaled(&form, &Rational::NEG_ONE), form]);
            }
        }
        let never_raises = |edge: &Edge, form: &Row| {
            let Some(flow) = edge.flow.as_ref().filter(|_| edge.arrival.is_none()) else { return false };
            let rate = times(form, &automaton.fields[flow.field]);
            is_zero(&rate[..form.len()]) && rate[form.len()] <= Rational::ZERO
        };
        let kept = |edge: &Edge| forms.iter().rfold(0, |kept, form| kept << 1 | Forms::from(never_raises(edge, form)));
        Ceilings {
            kept: automaton.edges.iter().map(kept).collect(),
            forms: forms.iter().map(|form| enclose(form)).collect(),
            bounds: Vec::new(),
        }
    }

    pub fn kept_by(&self, edge: usize) -> Forms {
        self.kept[edge]
    }

    /// What holds after a step from the cell that raises none of `kept`.
    pub fn after(&self, cell: CellId, kept: Forms) -> Ceiling {
        let mut ceiling = UNBOUNDED;
        for (index, &bound) in self.of(cell).iter().enumerate().filter(|(index, _)| kept >> index & 1 == 1) {
            ceiling[index] = bound;
        }
        ceiling
    }

    /// The ceiling of those points of the box that lie under `ceiling`, unless there certainly are none.
    pub fn within(&self, bounds: &[Interval], mut ceiling: Ceiling) -> Option<Ceiling> {
        for (form, bound) in self.forms.iter().zip(&mut ceiling) {
            let range = dot(form, bounds);
            if range.low > *bound {
                return None;
            }
            *bound = bound.min(range.high);
        }
        Some(ceiling)
    }

    pub fn set(&mut self, cell: CellId, ceiling: &Ceiling) {
        let (start, count) = (cell as usize * self.forms.len(), self.forms.len());
        self.bounds.resize(self.bounds.len().max(start + count), f64::INFINITY);
        self.bounds[start..][..count].copy_from_slice(&ceiling[..count]);
    }

    /// Whether the cell, which must have been set, already allows all that `ceiling` does.
    pub fn covers(&self, cell: CellId, ceiling: &Ceiling) -> bool {
        self.of(cell).iter().zip(ceiling).all(|(own, other)| own >= other)
    }

    pub fn raise(&mut self, cell: CellId, mut ceiling: Ceiling) {
        ceiling.iter_mut().zip(self.of(cell)).for_each(|(bound, &own)| *bound = bound.max(own));
        self.set(cell, &ceiling);
    }

    fn of(&self, cell: CellId) -> &[f64] {
        &self.bounds[cell as usize * self.forms.len()..][..self.forms.len()]
    }
}

/// A basis of the forms that change at a constant rate, without those that a box bounds anyway. Each leads, if it can,
/// with a variable that no derivative reads, as those are the ones that drift.
fn steady_forms(field: &[Row]) -> Vec<Row> {
    let size = field.len();
    let mut order: Vec<usize> = (0..size).collect();
    order.sort_by_key(|&column| field.iter().any(|row| !row[column].is_zero()));
    let rows: Vec<Row> = order.iter().map(|&index| field[index][..size].to_vec()).collect();
    let restore = |permuted: Row| {
        let mut form = vec![Rational::ZERO; size];
        order.iter().zip(permuted).for_each(|(&index, entry)| form[index] = entry);
        form
    };
    let forms = left_kernel(&rows).rows.into_iter().map(restore);
    forms.filter(|form| form.iter().filter(|entry| !entry.is_zero()).count() > 1).collect()
}
