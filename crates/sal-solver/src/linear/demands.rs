//! The disjunctions that a true literal asks for. Once all of them hold, the variables that are left need no value.
//! Most of a model is about commands that do not fire, and most atoms are left over from earlier questions.

use super::clauses::Clauses;
use super::literal::Lit;

/// Where the literals of a disjunction start and end.
#[derive(Clone, Copy)]
pub(super) struct Demand(u32, u32);

/// The demands before this place are met: a place on the trail, and one among the demands of its literal.
#[derive(Clone, Copy, Default)]
pub(super) struct Cursor(usize, usize);

#[derive(Default)]
pub(super) struct Demands {
    literals: Vec<Lit>,
    /// By literal.
    asked: Vec<Vec<Demand>>,
    pub cursor: Cursor,
}

impl Demands {
    pub fn add_variable(&mut self) {
        self.asked.extend([Vec::new(), Vec::new()]);
    }

    pub fn any_of(&mut self, literals: &[Lit]) -> Demand {
        let start = self.literals.len() as u32;
        self.literals.extend(literals);
        Demand(start, self.literals.len() as u32)
    }

    /// The clauses must see to it that the literals of `demand` cannot all be false while `trigger` is true.
    pub fn add(&mut self, trigger: Lit, demand: Demand) {
        self.asked[trigger.index()].push(demand);
    }

    /// The next disjunction that is asked for and has no true literal.
    pub fn next_unmet(&mut self, clauses: &Clauses) -> Option<&[Lit]> {
        loop {
            let Cursor(place, at) = self.cursor;
            let Some(&Demand(start, end)) = self.asked[clauses.trail.get(place)?.index()].get(at) else {
                self.cursor = Cursor(place + 1, 0);
                continue;
            };
            let literals = &self.literals[start as usize..end as usize];
            if literals.iter().all(|&literal| clauses.value(literal) != Some(true)) {
                return Some(literals);
            }
            self.cursor = Cursor(place, at + 1);
        }
    }
}
