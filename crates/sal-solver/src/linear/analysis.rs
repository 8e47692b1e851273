//! What a conflict teaches.

use super::clauses::{Clauses, Reason};
use super::literal::Lit;
use super::order::Order;

const DEEPEST_MINIMISATION: u32 = 60;

#[derive(Clone, Copy, Default, PartialEq)]
enum Mark {
    #[default]
    None,
    /// In the clause, or implied by it.
    Covered,
    Uncovered,
}

#[derive(Default)]
pub(super) struct Analysis {
    marks: Vec<Mark>,
    marked: Vec<usize>,
}

impl Analysis {
    fn begin(&mut self, clauses: &Clauses) {
        self.marks.resize(clauses.levels.len(), Mark::None);
        self.marked.drain(..).for_each(|var| self.marks[var] = Mark::None);
    }

    fn mark(&mut self, var: usize, mark: Mark) {
        self.marks[var] = mark;
        self.marked.push(var);
    }

    /// A clause whose first literal is the only one of the present level. The second is of the next highest.
    pub fn learn(&mut self, clauses: &mut Clauses, order: &mut Order, conflict: &[Lit]) -> Vec<Lit> {
        self.begin(clauses);
        let (mut learnt, mut pending, mut at) = (vec![Lit::FALSE], 0, clauses.trail.len());
        loop {
            let causes =
                if at == clauses.trail.len() { conflict } else { clauses.antecedents(clauses.trail[at].var()) };
            for &cause in causes {
                let level = clauses.levels[cause.var()];
                if level > 0 && self.marks[cause.var()] == Mark::None {
                    self.mark(cause.var(), Mark::Covered);
                    order.bump(cause.var());
                    if level == clauses.level { pending += 1 } else { learnt.push(cause) }
                }
            }
            let last = clauses.trail[..at].iter().rposition(|literal| self.marks[literal.var()] == Mark::Covered);
            at = last.expect("a conflict has a literal of the present level");
            pending -= 1;
            if pending == 0 {
                break;
            }
            clauses.note_use(clauses.trail[at].var());
        }
        learnt.retain(|literal| *literal == Lit::FALSE || !self.is_implied(clauses, literal.var(), 0));
        learnt[0] = !clauses.trail[at];
        learnt[1..].sort_unstable_by_key(|literal| std::cmp::Reverse(clauses.levels[literal.var()]));
        learnt
    }

    /// Whether the literals of the clause force `var`.
    fn is_implied(&mut self, clauses: &Clauses, var: usize, depth: u32) -> bool {
        let mut is_covered = |cause: &Lit| {
            let var = cause.var();
            if clauses.levels[var] > 0 && self.marks[var] == Mark::None {
                let is_implied = self.is_implied(clauses, var, depth + 1);
                self.mark(var, if is_implied { Mark::Covered } else { Mark::Uncovered });
            }
            self.marks[var] != Mark::Uncovered
        };
        clauses.reasons[var] != Reason::Decision
            && depth < DEEPEST_MINIMISATION
            && clauses.antecedents(var).iter().all(&mut is_covered)
    }

    /// The decisions that made all of `falsified` false.
    pub fn decisions_behind(&mut self, clauses: &Clauses, falsified: &[Lit]) -> Vec<Lit> {
        self.begin(clauses);
        let (mut decisions, mut pending) = (Vec::new(), falsified.to_vec());
        while let Some(literal) = pending.pop() {
            if clauses.levels[literal.var()] > 0 && self.marks[literal.var()] == Mark::None {
                self.mark(literal.var(), Mark::Covered);
                decisions.extend((clauses.reasons[literal.var()] == Reason::Decision).then_some(!literal));
                pending.extend(clauses.antecedents(literal.var()));
            }
        }
        decisions
    }
}
