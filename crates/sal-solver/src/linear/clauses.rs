//! Clauses, the assignment, and unit propagation with two watched literals.

use super::literal::Lit;

/// The place of a clause in the arena: its length, its glue (0 unless it was learnt), whether it was used, its literals.
pub(super) type ClauseId = u32;
const HEADER: usize = 3;
const BINARY: ClauseId = ClauseId::MAX;

/// Learnt clauses that span no more decision levels than this are kept for good.
const PERMANENT_GLUE: u32 = 2;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reason {
    Decision,
    /// The other literal of a binary clause.
    Unless(Lit),
    Clause(ClauseId),
}

#[derive(Clone, Copy)]
struct Watch {
    clause: ClauseId,
    /// Another of its literals. If that is true, the clause need not be read.
    blocker: Lit,
}

#[derive(Default)]
pub(super) struct Clauses {
    arena: Vec<Lit>,
    /// By the literal whose falsehood matters.
    watches: Vec<Vec<Watch>>,
    values: Vec<Option<bool>>,
    pub levels: Vec<u32>,
    pub reasons: Vec<Reason>,
    pub trail: Vec<Lit>,
    pub level: u32,
    propagated: usize,
}

impl Clauses {
    pub fn add_variable(&mut self) {
        self.watches.extend([Vec::new(), Vec::new()]);
        self.values.extend([None, None]);
        self.levels.push(0);
        self.reasons.push(Reason::Decision);
    }

    #[inline]
    pub fn value(&self, literal: Lit) -> Option<bool> {
        self.values[literal.index()]
    }

    #[inline]
    pub fn assign(&mut self, literal: Lit, reason: Reason) {
        (self.values[literal.index()], self.values[(!literal).index()]) = (Some(true), Some(false));
        (self.levels[literal.var()], self.reasons[literal.var()]) = (self.level, reason);
        self.trail.push(literal);
    }

    /// Takes back the trail from `length` on.
    pub fn unassign(&mut self, length: usize, mut freed: impl FnMut(Lit)) {
        for literal in self.trail.drain(length..).rev() {
            (self.values[literal.index()], self.values[(!literal).index()]) = (None, None);
            freed(literal);
        }
        self.propagated = self.propagated.min(length);
    }

    /// Watches the first two literals. Returns the reason that the clause gives for the first.
    pub fn attach(&mut self, literals: &[Lit], glue: u32) -> Reason {
        let clause = if literals.len() == 2 { BINARY } else { self.arena.len() as ClauseId };
        self.watches[literals[0].index()].push(Watch { clause, blocker: literals[1] });
        self.watches[literals[1].index()].push(Watch { clause, blocker: literals[0] });
        if clause == BINARY {
            return Reason::Unless(literals[1]);
        }
        self.arena.extend([literals.len() as u32, glue, 0].map(Lit).iter().chain(literals));
        Reason::Clause(clause)
    }

    fn literals(&self, clause: ClauseId) -> &[Lit] {
        &self.arena[clause as usize + HEADER..][..self.arena[clause as usize].index()]
    }

    /// The false literals that forced `var`.
    pub fn antecedents(&self, var: usize) -> &[Lit] {
        match &self.reasons[var] {
            Reason::Decision => &[],
            Reason::Unless(other) => std::slice::from_ref(other),
            Reason::Clause(clause) => &self.literals(*clause)[1..],
        }
    }

    pub fn note_use(&mut self, var: usize) {
        if let Reason::Clause(clause) = self.reasons[var] {
            self.arena[clause as usize + 2] = Lit(1);
        }
    }

    /// Returns a clause that has become false, if there is one.
    pub fn propagate(&mut self) -> Option<Vec<Lit>> {
        while let Some(&assigned) = self.trail.get(self.propagated) {
            self.propagated += 1;
            let mut watches = std::mem::take(&mut self.watches[(!assigned).index()]);
            let mut conflict = None;
            watches.retain_mut(|watch| {
                conflict.is_some()
                    || self.value(watch.blocker) == Some(true)
                    || self.visit(!assigned, watch, &mut conflict)
            });
            self.watches[(!assigned).index()] = watches;
            if conflict.is_some() {
                return conflict;
            }
        }
        None
    }

    /// Says whether the clause goes on watching the literal that is now false.
    #[inline]
    fn visit(&mut self, falsified: Lit, watch: &mut Watch, conflict: &mut Option<Vec<Lit>>) -> bool {
        if watch.clause != BINARY {
            let length = self.arena[watch.clause as usize].index();
            let literals = &mut self.arena[watch.clause as usize + HEADER..][..length];
            watch.blocker = Lit(literals[0].0 ^ literals[1].0 ^ falsified.0);
            if self.values[watch.blocker.index()] == Some(true) {
                return true;
            }
            (literals[0], literals[1]) = (watch.blocker, falsified);
            if let Some(at) = literals[2..].iter().position(|it| self.values[it.index()] != Some(false)) {
                literals.swap(1, at + 2);
                self.watches[literals[1].index()].push(*watch);
                return false;
            }
        }
        match (self.value(watch.blocker), watch.clause) {
            (None, BINARY) => self.assign(watch.blocker, Reason::Unless(falsified)),
            (None, clause) => self.assign(watch.blocker, Reason::Clause(clause)),
            (Some(_), BINARY) => *conflict = Some(vec![watch.blocker, falsified]),
            (Some(_), clause) => *conflict = Some(self.literals(clause).to_vec()),
        }
        true
    }

    /// At level 0, after propagation: drops satisfied clauses, and the worse half of the learnt ones that went unused.
    pub fn reduce(&mut self) {
        let old = std::mem::take(&mut self.arena);
        let after = |&at: &usize| Some(at + HEADER + old[at].index()).filter(|&next| next < old.len());
        let starts: Vec<usize> = std::iter::successors((!old.is_empty()).then_some(0), after).collect();
        let mut doubtful: Vec<usize> = starts.iter().copied().filter(|&at| old[at + 1].0 > PERMANENT_GLUE).collect();
        doubtful.sort_by_key(|&at| (std::cmp::Reverse(old[at + 2]), old[at + 1], old[at]));
        let mut dropped = doubtful.split_off(doubtful.len() / 2);
        dropped.sort_unstable();
        self.watches.iter_mut().for_each(|watches| watches.retain(|watch| watch.clause == BINARY));
        self.trail.iter().for_each(|literal| self.reasons[literal.var()] = Reason::Decision);
        let mut open = Vec::new();
        for at in starts.into_iter().filter(|at| dropped.binary_search(at).is_err()) {
            let literals = &old[at + HEADER..][..old[at].index()];
            if literals.iter().all(|&literal| self.value(literal) != Some(true)) {
                open.clear();
                open.extend(literals.iter().filter(|&&literal| self.value(literal).is_none()));
                self.attach(&open, old[at + 1].0);
            }
        }
    }
}
