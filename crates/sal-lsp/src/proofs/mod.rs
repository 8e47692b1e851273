//! The one status of each assertion of a document, and the work on it.

pub mod annotations;
mod claim;
pub mod diagnostics;
pub mod explanation;
pub mod findings;
pub mod instance;
pub mod lemmas;
mod pace;
pub mod planner;
pub mod sources;
pub mod steps;
mod unit;

use rustc_hash::FxHashMap;
use sal_syntax::TextSize;
use sal_verify::Group;

pub use claim::{Claim, Stage, most_telling};
pub use unit::Unit;

#[derive(Default)]
pub struct Proofs {
    pub units: Vec<Unit>,
    /// The assertion last edited.
    focus: Option<String>,
    pace: pace::Pace,
}

impl Proofs {
    /// Keeps the verdicts and the work that the new text leaves alone, and drops the rest.
    pub fn follow(&mut self, groups: Vec<Group>, cursor: Option<TextSize>, verify: bool) {
        let mut declared = groups.iter().flat_map(|group| &group.assertions);
        let edited = declared.find(|it| cursor.is_some_and(|cursor| it.range.contains_inclusive(cursor)));
        self.focus = edited.map(|it| it.name.clone()).or(self.focus.take());

        let was_tried = self.claims().filter(|(_, claim)| !matches!(claim.stage, Stage::Untried));
        let was_tried: rustc_hash::FxHashSet<String> = was_tried.map(|(_, it)| it.declared.name.clone()).collect();
        let mut old: FxHashMap<_, Unit> = self.units.drain(..).map(|unit| (unit.basis.fingerprint, unit)).collect();
        let mut renewed = Vec::new();
        for group in groups {
            if let Some(unit) = old.remove(&group.basis.fingerprint) {
                self.units.push(unit.moved_to(group));
                continue;
            }
            renewed.push(self.units.len());
            self.units.push(Unit::new(group, |name| match (verify, was_tried.contains(name)) {
                (true, _) => Stage::Wanted { timeout: None },
                (false, true) => Stage::Outdated,
                (false, false) => Stage::Untried,
            }));
        }
        let focused = renewed.iter().find(|&&at| self.focus.as_ref().is_some_and(|name| self.units[at].has(name)));
        if let Some(&urgent) = focused.or(renewed.first()) {
            self.units.iter_mut().enumerate().for_each(|(at, unit)| unit.is_urgent = at == urgent);
        }
    }

    pub fn claims(&self) -> impl Iterator<Item = (&Unit, &Claim)> {
        self.units.iter().flat_map(|unit| unit.claims.iter().map(move |claim| (unit, claim)))
    }

    pub fn find(&self, name: &str) -> Option<(&Unit, &Claim)> {
        self.claims().find(|(_, claim)| claim.declared.name == name)
    }

    /// Queues the assertions that have no verdict for this text and are not on their way to one.
    pub fn verify_stale(&mut self) {
        for claim in self.units.iter_mut().flat_map(|unit| &mut unit.claims).filter(|claim| claim.is_stale()) {
            claim.stage = Stage::Wanted { timeout: None };
        }
    }

    /// Queues the assertion called `name`, or all.
    pub fn verify(&mut self, name: Option<&str>) {
        for unit in &mut self.units {
            unit.is_urgent = name.map_or(unit.is_urgent, |name| unit.has(name));
            for claim in unit.claims.iter_mut().filter(|claim| claim.matches(name) && !claim.is_open()) {
                claim.stage = Stage::Wanted { timeout: None };
            }
        }
    }

    pub fn cancel(&mut self, name: Option<&str>) {
        self.units.iter_mut().for_each(|unit| unit.cancel(name));
    }

    pub fn try_longer(&mut self, name: &str) {
        self.cancel(Some(name));
        self.verify(Some(name));
        for claim in self.units.iter_mut().flat_map(|unit| &mut unit.claims).filter(|it| it.matches(Some(name))) {
            claim.stage = Stage::Wanted { timeout: claim.longer_timeout() };
        }
    }
}
