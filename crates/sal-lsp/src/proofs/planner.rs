//! The thread that lowers the assertions that are wanted, one module at a time, and starts their runs.

use std::sync::Arc;
use std::time::Duration;

use sal_settings::DEFAULT_TIMEOUT;
use sal_verify::settings::Settings;
use sal_verify::{Basis, Declared, Diagnostic, Plan, Request, Update};
use tower_lsp::lsp_types::Url;

use super::sources::{forget_text, places_of_result};
use super::unit::Attempt;
use super::{Claim, Stage, Unit};
use crate::analysis::Analysis;
use crate::outbox::Message;
use crate::state::{Shared, State};
use crate::view::Interruption;

/// Keystrokes that follow each other faster than this start no work.
const QUIET: Duration = Duration::from_millis(25);

/// Bounds the memory that plans take while they wait for a worker.
const MAX_ATTEMPTS: usize = 32;

/// Assertions of one unit that share a time limit.
struct Order {
    uri: Url,
    file: sal_sema::File,
    basis: Arc<Basis>,
    is_urgent: bool,
    /// With their indices in the unit.
    assertions: Vec<(usize, Declared)>,
    request: Request,
    /// What every plan repeats, and the analysis keeps current.
    settings_faults: Arc<[Diagnostic]>,
}

pub fn run(shared: &Arc<Shared>) {
    for number in 0.. {
        let mut state = shared.lock();
        let order = loop {
            let pause = QUIET.saturating_sub(state.changed_at.elapsed());
            match next_order(&state) {
                Some(order) if pause.is_zero() => break order,
                Some(_) => {
                    drop(state);
                    shared.foreground.warm();
                    std::thread::sleep(pause);
                    state = shared.lock();
                }
                None => state = shared.wait(state, Duration::MAX),
            }
        };
        let view = state.view();
        drop(state);
        match view.read(|view| sal_verify::plan(&view.db, order.file, &order.request)) {
            Ok(plan) => order.start(shared, number, Ok(plan)),
            Err(Interruption::Panicked(cause)) => order.start(shared, number, Err(cause)),
            Err(Interruption::Edited) => {}
        }
    }
}

/// The time limit to ask for, if the claim is wanted. The editor's setting yields to the file's.
fn wanted_timeout(claim: &Claim, editors: Option<Duration>) -> Option<Option<Duration>> {
    let Stage::Wanted { timeout } = claim.stage else { return None };
    Some(timeout.or(editors.filter(|_| claim.declared.timeout.is_none())))
}

fn next_order(state: &State) -> Option<Order> {
    let attempts = state.analyses.values().flat_map(|it| &it.proofs.units).map(|unit| unit.attempts.len());
    let has_room = attempts.sum::<usize>() < MAX_ATTEMPTS;
    state.documents.iter().filter(|document| state.is_analysed(&document.uri)).enumerate().find_map(
        |(rank, document)| {
            let Analysis { proofs, settings_faults, .. } = &state.analyses[&document.uri];
            let wanted = |claim| wanted_timeout(claim, state.settings.timeout);
            let is_focus = |claim: &Claim| proofs.focus.as_ref() == Some(&claim.declared.name);
            let (unit, first) = (proofs.claims().filter(|(_, claim)| matches!(claim.stage, Stage::Wanted { .. })))
                .min_by_key(|(unit, claim)| (!unit.is_urgent, !is_focus(claim)))?;
            let (is_urgent, timeout) = (unit.is_urgent && (rank == 0 || has_room), wanted(first)?);
            let assertions = unit.claims.iter().enumerate().filter(|(_, claim)| wanted(claim) == Some(timeout));
            let assertions: Vec<_> = assertions.map(|(at, claim)| (at, claim.declared.clone())).collect();
            let request = Request {
                settings: Settings { timeout, ..Settings::default() },
                assertions: assertions.iter().map(|(_, declared)| declared.name.clone()).collect(),
                whole_module: true,
                first: proofs.focus.iter().cloned().collect(),
                ..Request::default()
            };
            let (uri, file, basis) = (document.uri.clone(), document.file, unit.basis.clone());
            let settings_faults = settings_faults.clone();
            (is_urgent || has_room).then_some(Order {
                uri,
                file,
                basis,
                is_urgent,
                assertions,
                request,
                settings_faults,
            })
        },
    )
}

/// The unit that still has the meaning of `basis`. The client is due news of it.
fn touch<'a>(analysis: Option<&'a mut Analysis>, basis: &Basis) -> Option<&'a mut Unit> {
    let analysis = analysis?;
    analysis.has_news = true;
    analysis.proofs.units.iter_mut().find(|unit| unit.basis.fingerprint == basis.fingerprint)
}

impl Order {
    fn start(self, shared: &Arc<Shared>, number: u64, plan: Result<Plan, String>) {
        let mut state = shared.lock();
        shared.stirred.notify_all();
        let (editors, timeout) = (state.settings.timeout, self.request.settings.timeout);
        let Some(unit) = touch(state.analyses.get_mut(&self.uri), &self.basis) else { return };
        if self.assertions.iter().any(|(at, _)| wanted_timeout(&unit.claims[*at], editors) != Some(timeout)) {
            return;
        }
        for (at, declared) in &self.assertions {
            let claim = &mut unit.claims[*at];
            claim.tried_for = timeout.or(declared.timeout).or(Some(DEFAULT_TIMEOUT));
            claim.stage = match &plan {
                Ok(plan) => self.planned(number, plan, declared),
                Err(cause) => Stage::Failed(cause.clone()),
            };
        }
        let Ok(mut plan) = plan else { return };
        for fault in plan.diagnostics.drain(..).filter(|it| !self.settings_faults.contains(it)) {
            unit.add_finding(fault, &self.basis);
        }
        if plan.has_work() {
            let verifier = if self.is_urgent { &shared.foreground } else { &shared.background };
            let (shared, basis) = (shared.clone(), self.basis.clone());
            let run = verifier.start(plan, move |update| self.hear(&shared, number, update));
            unit.attempts.push(Attempt { number, basis, _run: run });
        }
    }

    fn planned(&self, run: u64, plan: &Plan, declared: &Declared) -> Stage {
        let is_own = |result: &&sal_verify::AssertionResult| result.location.range == declared.name_range;
        let first = plan.results.iter().take_while(|result| !is_own(result)).count();
        let mut results: Vec<_> = plan.results[first..].iter().take_while(is_own).cloned().collect();
        results.iter_mut().flat_map(places_of_result).for_each(forget_text);
        Stage::Planned { run, first, results, basis: self.basis.clone() }
    }

    fn hear(&self, shared: &Shared, number: u64, update: Update) {
        if let Update::InternalError(message) = update {
            return shared.outbox.post(Message::InternalError(format!("internal error: {message}")));
        }
        if let Some(unit) = touch(shared.lock().analyses.get_mut(&self.uri), &self.basis) {
            unit.hear(number, update);
        }
        shared.stirred.notify_all();
    }
}
