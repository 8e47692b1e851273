//! Takes evidence to a decision: through the checker for the user, and as it is for an engine that asked.

use std::sync::{Arc, PoisonError};
use std::time::Duration;

use sal_check::{Failure, Session};
use sal_ir::{Claim, Control, Evidence, Reason, Role, Rule};
use sal_solver::Solver;

use super::{Client, News, Offer, Race, Shared};
use crate::event::Event;
use crate::ledger::{Decision, Ruling};
use crate::turns::Seat;

/// The checker goes before any engine, unless a check takes very long.
pub(super) const SHARE: u32 = 24;

/// After this long a check lets the other offers go first. Each further attempt is four times as long.
const FIRST_ATTEMPT: Duration = Duration::from_secs(1);

impl Race<'_> {
    /// Leaves the offer to the checker's thread, which keeps one Z3 for all proofs.
    pub(super) fn submit(&self, offer: Offer) {
        let mut shared = self.lock();
        shared.unjudged += 1;
        shared.unjudged_stored += usize::from(offer.member.is_none());
        shared.ledger.goals[offer.goal].pending_proofs += usize::from(offer.member.is_some());
        shared.offers.push(offer);
        self.meeting.for_judge.notify_one();
    }

    pub(super) fn judge_offers(&self, seat: &Arc<Seat>) {
        let control = self.control.for_thread(Some(seat.clone()));
        let mut session = self.contest.checker.session(&control);
        seat.take_turn();
        // While the engines search, so that the first proof does not wait for it.
        if self.expects_z3() && !control.should_stop() {
            Solver::warm_up();
        }
        while let Some(offer) = seat.rest(|| self.next_offer()) {
            let (goal, was_stored) = (offer.goal, offer.member.is_none());
            // It falls back on the search itself when its certificate is slow.
            let limit = match offer.evidence {
                Evidence::Exhausted(_) => Duration::MAX,
                _ => FIRST_ATTEMPT.saturating_mul(4u32.saturating_pow(offer.attempts)),
            };
            self.judge(offer, &mut session, &control.child(limit));
            self.change(|shared| {
                shared.unjudged -= 1;
                shared.unjudged_stored -= usize::from(was_stored);
                shared.ledger.goals[goal].pending_proofs -= usize::from(!was_stored);
            });
        }
        seat.end_turn();
    }

    fn expects_z3(&self) -> bool {
        !sal_finite::is_finite(&self.problem.system)
    }

    fn next_offer(&self) -> Option<Offer> {
        // A counterexample that is being shortened has the first word.
        let next = |shared: &Shared| {
            let is_due = |&at: &usize| shared.ledger.goals[shared.offers[at].goal].pending_runs == 0;
            (0..shared.offers.len()).filter(is_due).min_by_key(|&at| shared.offers[at].attempts)
        };
        let idle = self.meeting.for_judge.wait_while(self.lock(), |shared| next(shared).is_none() && !shared.is_over);
        let mut shared = idle.unwrap_or_else(PoisonError::into_inner);
        let next = next(&shared).filter(|_| !shared.is_over)?;
        Some(shared.offers.remove(next))
    }

    pub(super) fn judge(&self, offer: Offer, session: &mut Session, control: &Control) {
        let opposite = if offer.evidence.is_proof() { Ruling::Fails } else { Ruling::Holds };
        if self.lock().ledger.goals[offer.goal].ruling().is_some_and(|it| it != opposite || offer.member.is_none()) {
            return;
        }
        let Offer { goal, member, attempts, .. } = offer;
        let judged = match self.client {
            Client::User => self.check(&offer, session, control),
            Client::Engine { needs_certificate, .. } => self.pass_on(&offer, needs_certificate, control),
        };
        match (judged, member) {
            (Ok(()), _) => {}
            (Err(Failure::Undecided(Reason::Timeout, _)), _)
                if matches!(self.client, Client::User)
                    && self.control.stop_reason().is_none()
                    && control.remaining().is_zero() =>
            {
                self.submit(Offer { attempts: attempts + 1, ..offer });
            }
            // A lemma that it cites may have come after it.
            (Err(Failure::Rejected(_)), None) if attempts == 0 => self.submit(Offer { attempts: 1, ..offer }),
            (Err(_), None) => {}
            (Err(Failure::Rejected(why)), Some(_)) => {
                self.void(Some(goal), format!("the evidence of `{}` was rejected: {why}", offer.engine));
            }
            (Err(Failure::Undecided(reason, detail)), Some(member)) => {
                self.lock().ledger.note(goal, member).doubt = Some((offer.engine, reason, detail));
            }
        }
    }

    fn check(&self, offer: &Offer, session: &mut Session, control: &Control) -> Result<(), Failure> {
        let (goal, engine, member) = (offer.goal, offer.engine.clone(), offer.member);
        let verdict = session.check(goal, offer.evidence.clone(), control)?;
        let ruling = match verdict.conclusion() {
            Ok(proof) if proof.assumed.is_empty() => Ruling::Holds,
            Ok(_) => Ruling::HoldsIfAssumed,
            Err(_) => Ruling::Fails,
        };
        let is_stuck = matches!(self.problem.goals[goal].claim, Claim::DeadlockFree);
        let blocked =
            verdict.conclusion().err().filter(|_| is_stuck).map(|run| self.problem.system.blocked_commands(goal, run));
        self.decide(goal, Decision { ruling, engine: engine.clone(), member }, |obligations| {
            let decided = Event::Decided {
                goal,
                engine,
                verdict,
                obligations,
                was_stored: member.is_none(),
                also_unchecked: Vec::new(),
            };
            blocked.into_iter().flatten().map(Event::Finding).chain([decided]).map(News::Event).collect()
        });
        Ok(())
    }

    /// A proof is checked once, as a part of the asker's own.
    fn pass_on(&self, offer: &Offer, needs_certificate: bool, control: &Control) -> Result<(), Failure> {
        let (goal, engine, member) = (offer.goal, offer.engine.clone(), offer.member);
        let (system, claim) = (&self.problem.system, &self.problem.goals[goal].claim);
        let evidence = match offer.evidence.clone() {
            Evidence::Run(run) => Evidence::Run(sal_check::replay(system, claim, run, self.options, control)?),
            Evidence::Exhausted(search) if needs_certificate => {
                Evidence::Reachable(search.reachable.ok_or(Failure::Undecided(Reason::Incomplete, String::new()))?)
            }
            // An asker would not know how to make a run of its own system of it.
            Evidence::By(Rule::Recurs(_), _) => return Err(Failure::Undecided(Reason::Incomplete, String::new())),
            proof => proof,
        };
        if evidence.is_proof() && matches!(self.client, Client::Engine { relays: true, .. }) {
            self.change(|Shared { ledger, news, .. }| {
                ledger.goals[goal].is_relayed = true;
                let note = member.and_then(|member| ledger.goals[goal].notes.remove(&member)).unwrap_or_default();
                news.extend(note.findings.into_iter().map(|finding| News::Event(Event::Finding(finding))));
                news.push(News::Evidence { goal, engine, evidence, obligations: note.obligations });
            });
            return Ok(());
        }
        let is_given = |goal: &sal_ir::Goal| matches!(goal.role, Role::Assumed | Role::Known);
        let ruling = match evidence.is_proof() {
            true if self.problem.goals.iter().any(is_given) => Ruling::HoldsIfAssumed,
            true => Ruling::Holds,
            false => Ruling::Fails,
        };
        let decision = Decision { ruling, engine: engine.clone(), member };
        self.decide(goal, decision, |obligations| vec![News::Evidence { goal, engine, evidence, obligations }]);
        Ok(())
    }
}
