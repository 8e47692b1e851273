//! Runs the engines of the table side by side on one problem. A question that one of them asks is a race within it.

mod judge;
mod member;
mod refutation;
mod witness;

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, Scope};
use std::time::{Duration, Instant};

use sal_check::Checker;
use sal_ir::{ClaimKind, Control, Evidence, GoalId, Interrupt, Obligation, Options, Problem, Reason, WitnessKind};

use crate::apart;
use crate::event::{Event, Stored};
use crate::ledger::{Decision, Ledger, MemberId, Ruling};
use crate::row::{Row, Situation};
use crate::turns::{Seat, Turns};

/// How long the check of stored evidence, or an engine that leads, keeps the others waiting.
const HEAD_START: Duration = Duration::from_millis(500);

/// What all the races of one problem share.
#[derive(Clone, Copy)]
pub(crate) struct Contest<'a> {
    pub table: &'a [Row],
    pub turns: &'a Arc<Turns>,
    pub checker: &'a Checker<'a>,
}

/// Who waits for a race.
#[derive(Clone, Copy)]
enum Client<'a> {
    /// Its evidence goes to the checker.
    User,
    Engine {
        seat: &'a Arc<Seat>,
        needs_certificate: bool,
        relays: bool,
    },
}

enum News {
    Event(Event),
    /// The answer to an engine's question.
    Evidence {
        goal: GoalId,
        engine: String,
        evidence: Evidence,
        obligations: Vec<Obligation>,
    },
}

/// Evidence on its way to a decision.
struct Offer {
    goal: GoalId,
    engine: String,
    evidence: Evidence,
    /// `None` for stored evidence.
    member: Option<MemberId>,
    /// How often its check has been put off.
    attempts: u32,
}

struct Entrant {
    row: Row,
    joins_after: Duration,
    seat: Arc<Seat>,
    control: Control,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Activity {
    NotStarted,
    Working,
    /// Until the version is another.
    Resting(u64),
    Ended,
}

struct Shared {
    ledger: Ledger,
    version: u64,
    activities: Vec<Activity>,
    /// The members that ended only because the race did.
    stopped: Vec<MemberId>,
    news: Vec<News>,
    /// What waits for the checker.
    offers: Vec<Offer>,
    /// The offers that have not been judged, and how many of them were stored.
    unjudged: usize,
    unjudged_stored: usize,
    is_over: bool,
}

struct Meeting {
    shared: Mutex<Shared>,
    for_members: Condvar,
    for_judge: Condvar,
    for_client: Condvar,
}

struct Race<'a> {
    contest: Contest<'a>,
    client: Client<'a>,
    problem: &'a Problem,
    options: &'a Options,
    control: Control,
    entrants: Vec<Entrant>,
    meeting: Arc<Meeting>,
}

impl Contest<'_> {
    pub fn prove(
        self,
        problem: &Problem,
        options: &Options,
        stored: Vec<Stored>,
        control: &Control,
        hear: &mut dyn FnMut(Event),
    ) {
        let race = Race::new(self, Client::User, problem, options, control);
        for Stored { goal, engine, evidence } in stored {
            race.submit(Offer { goal, engine, evidence, member: None, attempts: 0 });
        }
        race.run(&mut |news| {
            if let News::Event(event) = news {
                hear(event);
            }
        });
    }
}

impl Meeting {
    fn lock(&self) -> MutexGuard<'_, Shared> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<'a> Race<'a> {
    fn new(
        contest: Contest<'a>,
        client: Client<'a>,
        problem: &'a Problem,
        options: &'a Options,
        control: &Control,
    ) -> Race<'a> {
        let (control, situation, ledger) = (
            control.for_thread(None),
            Situation { is_nested: matches!(client, Client::Engine { .. }), ..Situation::new(problem, options) },
            Ledger::new(problem, matches!(client, Client::Engine { .. })),
        );
        let is_wanted = |row: &&Row| {
            (row.chosen_by.is_empty() || row.chosen_by.iter().any(|name| situation.is_chosen(name)))
                && ledger.open_targets().any(|(_, target)| row.claims.contains(&target.kind))
                && (row.takes)(&situation)
        };
        let rows: Vec<&Row> = match apart::is_needed(problem, options) {
            true => vec![&apart::APART],
            false => contest.table.iter().filter(is_wanted).collect(),
        };
        let payer = if let Client::Engine { seat, .. } = client { Some(seat) } else { None };
        let enter = |&row: &Row| {
            let seat = contest.turns.seat(payer, row.share);
            let control = control.for_thread(Some(seat.clone()));
            Entrant { row, joins_after: (row.joins_after)(&situation), seat, control }
        };
        let mut entrants: Vec<Entrant> = rows.into_iter().map(enter).collect();
        entrants.sort_by_key(|entrant| entrant.joins_after);
        let activities = vec![Activity::NotStarted; entrants.len()];
        let (version, stopped, news, offers, unjudged, unjudged_stored, is_over) = Default::default();
        let shared = Shared { ledger, version, activities, stopped, news, offers, unjudged, unjudged_stored, is_over };
        let (for_members, for_judge, for_client) = Default::default();
        let meeting = Arc::new(Meeting { shared: Mutex::new(shared), for_members, for_judge, for_client });
        Race { contest, client, problem, options, control, entrants, meeting }
    }

    fn lock(&self) -> MutexGuard<'_, Shared> {
        self.meeting.lock()
    }

    /// A change that resting members should hear of.
    fn change<T>(&self, change: impl FnOnce(&mut Shared) -> T) -> T {
        let mut shared = self.lock();
        let result = change(&mut shared);
        shared.version += 1;
        self.meeting.for_members.notify_all();
        self.meeting.for_client.notify_one();
        result
    }

    fn tell(&self, event: Event) {
        self.lock().news.push(News::Event(event));
        self.meeting.for_client.notify_one();
    }

    /// The calling thread starts the members when they are due, and passes the news on. It needs no turn for that.
    fn run(&self, hear: &mut dyn FnMut(News)) {
        let meeting = self.meeting.clone();
        let wake: Interrupt = Arc::new(move || {
            let _shared = meeting.lock();
            meeting.for_client.notify_one();
        });
        let judge = matches!(self.client, Client::User).then(|| self.contest.turns.seat(None, judge::SHARE));
        thread::scope(|scope| {
            let _end = Ending { race: self, judge: judge.as_deref() };
            if let Some(seat) = &judge {
                spawn(scope, || self.judge_offers(seat));
            }
            self.control.interruptible(&wake, || self.preside(scope, hear));
            self.give_up();
            let news = std::mem::take(&mut self.lock().news);
            news.into_iter().for_each(&mut *hear);
        });
        let last_words = std::mem::take(&mut self.lock().news);
        last_words.into_iter().for_each(hear);
    }

    fn preside<'s>(&'s self, scope: &'s Scope<'s, '_>, hear: &mut dyn FnMut(News)) {
        let started = Instant::now();
        let mut shared = self.lock();
        loop {
            if !shared.news.is_empty() {
                let news = std::mem::take(&mut shared.news);
                drop(shared);
                news.into_iter().for_each(&mut *hear);
                shared = self.lock();
            }
            self.dismiss_the_needless(&mut shared);
            let is_busy = |it: &Activity| {
                *it == Activity::Working || matches!(*it, Activity::Resting(at) if at != shared.version)
            };
            let is_stalled = shared.unjudged == 0 && !shared.activities.iter().any(is_busy);
            let next = shared.activities.iter().position(|&activity| activity == Activity::NotStarted);
            if self.is_finished(&shared) || self.control.stop_reason().is_some() || (is_stalled && next.is_none()) {
                return;
            }
            let is_led = self.entrants.first().is_some_and(|it| it.row.leads)
                && (shared.activities[0] == Activity::Working || (next == Some(1) && shared.unjudged > 0));
            let earliest = if shared.unjudged_stored > 0 || is_led { HEAD_START } else { Duration::ZERO };
            let due_in =
                next.map(|next| self.entrants[next].joins_after.max(earliest).saturating_sub(started.elapsed()));
            if let Some(next) = next.filter(|_| is_stalled || due_in == Some(Duration::ZERO)) {
                shared.activities[next] = Activity::Working;
                spawn(scope, move || self.take_part(next));
                continue;
            }
            if shared.news.is_empty() {
                let limit = due_in.unwrap_or(Duration::MAX).min(self.control.remaining());
                shared = self.meeting.for_client.wait_timeout(shared, limit).unwrap_or_else(PoisonError::into_inner).0;
            }
        }
    }

    /// Whether the member may yet add the statistics of a search that gave a verdict.
    fn has_afterword(&self, shared: &Shared, member: MemberId) -> bool {
        let has_won = || shared.ledger.goals.iter().flat_map(|it| &it.decision).any(|it| it.member == Some(member));
        self.options.statistics && shared.activities[member] == Activity::Working && has_won()
    }

    fn is_finished(&self, shared: &Shared) -> bool {
        shared.ledger.open_targets().next().is_none()
            && !(0..self.entrants.len()).any(|member| self.has_afterword(shared, member))
            && !shared.ledger.goals.iter().any(|it| it.ruling() == Some(Ruling::Fails) && it.pending_proofs > 0)
    }

    fn dismiss_the_needless(&self, shared: &mut Shared) {
        let mut wanted: Vec<ClaimKind> = shared.ledger.open_targets().map(|(_, target)| target.kind).collect();
        wanted.dedup();
        for (member, entrant) in self.entrants.iter().enumerate() {
            let is_needed =
                entrant.row.claims.iter().any(|kind| wanted.contains(kind)) || self.has_afterword(shared, member);
            if !is_needed && std::mem::replace(&mut shared.activities[member], Activity::Ended) != Activity::Ended {
                entrant.control.cancel();
                entrant.seat.dismiss();
                self.meeting.for_members.notify_all();
            }
        }
    }

    /// Takes a goal's first decision, and voids it if a later one contradicts it. `news` tells of the first.
    fn decide(&self, goal: GoalId, decision: Decision, news: impl FnOnce(Vec<Obligation>) -> Vec<News>) {
        let earlier = self.change(|shared| {
            let standing = &mut shared.ledger.goals[goal];
            if standing.decision.is_some() {
                return standing.decision.clone();
            }
            standing.decision = Some(decision.clone());
            standing.dependants.drain(..).for_each(|work| work.cancel());
            let note = decision.member.and_then(|member| standing.notes.remove(&member)).unwrap_or_default();
            shared.news.extend(note.findings.into_iter().map(|finding| News::Event(Event::Finding(finding))));
            shared.news.extend(news(note.obligations));
            if matches!((self.client, decision.ruling), (Client::User, Ruling::Holds | Ruling::HoldsIfAssumed)) {
                shared.ledger.cite(goal);
            }
            None
        });
        let Some(earlier) = earlier else { return };
        let (prover, refuter) = match (earlier.ruling, decision.ruling) {
            (Ruling::Holds, Ruling::Fails) => (earlier.engine, decision.engine),
            (Ruling::Fails, Ruling::Holds) => (decision.engine, earlier.engine),
            _ => return,
        };
        self.void(Some(goal), format!("`{prover}` proved it, and `{refuter}` refuted it"));
    }

    fn void(&self, goal: Option<GoalId>, message: String) {
        self.change(|shared| {
            if let Some(standing) = goal.map(|goal| &mut shared.ledger.goals[goal]) {
                standing.decision = Some(Decision { ruling: Ruling::Void, engine: String::new(), member: None });
                standing.dependants.drain(..).for_each(|work| work.cancel());
            }
            shared.news.push(News::Event(Event::InternalError { goal, message }));
        });
    }

    /// Answers `unknown` for the targets that are left.
    fn give_up(&self) {
        let mut shared = self.lock();
        shared.is_over = true;
        let Shared { ledger, news, activities, stopped, .. } = &mut *shared;
        let engine = self.options.engine.as_str();
        for (goal, standing) in ledger.open_targets().filter(|(_, it)| !it.is_relayed) {
            let takes = |member: &MemberId| self.entrants[*member].row.claims.contains(&standing.kind);
            let members: Vec<MemberId> = (0..self.entrants.len()).filter(takes).collect();
            let (reason, detail) = match self.control.stop_reason() {
                _ if members.is_empty() => (Reason::Unsupported, self.why_unsupported(standing.kind)),
                Some(reason) => (reason, String::new()),
                None if self.options.depth.is_some() => (Reason::Depth, String::new()),
                None => (Reason::Incomplete, String::new()),
            };
            let (engine, mut unknown) = standing.unknown(&members, (engine.to_owned(), reason, detail));
            let effort = |&member: &MemberId| {
                let reason = match activities[member] {
                    Activity::Resting(_) if self.options.depth.is_some() => Reason::Depth,
                    Activity::Working => Reason::Timeout,
                    _ if stopped.contains(&member) => Reason::Timeout,
                    _ => Reason::Incomplete,
                };
                standing.effort(member, self.entrants[member].row.name, reason)
            };
            unknown.efforts =
                members.iter().filter(|&&it| activities[it] != Activity::NotStarted).map(effort).collect();
            // A counterexample to induction comes straight from a solver.
            let replayer = sal_ir::Replayer::new(&self.problem.system);
            unknown.witness.take_if(|it| it.kind == WitnessKind::Induction && replayer.path(&mut it.trace).is_err());
            let mut findings: Vec<_> = standing.notes.values().flat_map(|note| note.findings.clone()).collect();
            findings.dedup();
            news.extend(findings.into_iter().map(|finding| News::Event(Event::Finding(finding))));
            let obligations = standing.notes.values().flat_map(|note| note.obligations.clone()).collect();
            news.push(News::Event(Event::Unknown { goal, engine, unknown, obligations }));
        }
    }

    fn why_unsupported(&self, kind: ClaimKind) -> String {
        let engine = self.options.engine.as_str();
        match kind {
            ClaimKind::Ctl => "CTL other than AG needs a finite model and the `auto` or `bdd` engine".to_owned(),
            _ if engine == "auto" => format!("no engine decides {} for this kind of model", kind.name()),
            _ => format!("the `{engine}` engine does not decide {} for this kind of model", kind.name()),
        }
    }
}

fn spawn<'s>(scope: &'s Scope<'s, '_>, body: impl FnOnce() + Send + 's) {
    sal_ir::address_space::engine_thread().spawn_scoped(scope, body).expect("the engines need threads");
}

/// Stops all the threads of a race, even after a panic, so that their scope can end.
struct Ending<'r, 'a> {
    race: &'r Race<'a>,
    judge: Option<&'r Seat>,
}

impl Drop for Ending<'_, '_> {
    fn drop(&mut self) {
        self.race.control.cancel();
        self.race.entrants.iter().map(|entrant| &*entrant.seat).chain(self.judge).for_each(Seat::dismiss);
        self.race.change(|shared| shared.is_over = true);
        self.race.meeting.for_judge.notify_one();
    }
}
