//! One engine's thread, and the scheduler as its board sees it.

use std::cell::RefCell;
use std::sync::PoisonError;

use sal_ir::{Control, Evidence, Finding, GoalId, Induction, Role, Term};
use sal_search::{Board, Find, Host, Opening, Pruner, Question, passes};

use super::{Activity, Client, Entrant, News, Offer, Race, Shared};
use crate::event::Event;
use crate::ledger::{MemberId, Ruling};

struct Member<'r, 'a> {
    race: &'r Race<'a>,
    id: MemberId,
    entrant: &'r Entrant,
    pruner: RefCell<Pruner<'a>>,
}

impl Race<'_> {
    pub(super) fn take_part(&self, id: MemberId) {
        let entrant @ Entrant { row, seat, control, .. } = &self.entrants[id];
        let member =
            Member { race: self, id, entrant, pruner: RefCell::new(Pruner::new(&self.problem.system, control)) };
        seat.take_turn();
        if member.openings().iter().any(|it| it.is_target) && !control.should_stop() {
            let (reduced, lifts) = passes::apply(row.passes, self.problem);
            let problem = reduced.as_ref().unwrap_or(self.problem);
            let board = Board::new(row.name, (problem, &lifts), self.options, control, &member);
            (row.run)(&board);
            board.close();
        }
    }

    /// Runs the table on a question, at the expense of the member that asks it.
    pub(super) fn answer(&self, asker: MemberId, question: Question, hear: &mut dyn FnMut(&str, Find)) {
        let Question { problem, options, control, needs_certificate } = question;
        let Entrant { seat, row, .. } = &self.entrants[asker];
        let client = Client::Engine { seat, needs_certificate, relays: row.relays };
        let race = Race::new(self.contest, client, problem, options, control);
        seat.delegate(|| {
            race.run(&mut |news| match news {
                News::Event(Event::InternalError { message, .. }) => self.void(None, message),
                news => {
                    let (engine, finds) = as_finds(news);
                    seat.take_turn();
                    finds.into_iter().for_each(|find| hear(&engine, find));
                    seat.end_turn();
                }
            });
        });
    }
}

fn as_finds(news: News) -> (String, Vec<Find>) {
    match news {
        News::Evidence { goal, engine, evidence, obligations } => {
            (engine, vec![Find::Obligations { goal, obligations }, Find::Evidence { goal, evidence }])
        }
        News::Event(Event::Progress { goal, engine, safe_to }) => (engine, vec![Find::SafeTo { goal, steps: safe_to }]),
        News::Event(Event::Unknown { goal, engine, unknown, obligations }) => {
            let doubt = Find::Doubt { goal, reason: unknown.reason, detail: unknown.detail };
            (
                engine,
                vec![Find::Obligations { goal, obligations }, Find::Witness { goal, witness: unknown.witness }, doubt],
            )
        }
        News::Event(Event::Finding(finding)) => (String::new(), vec![Find::Finding(finding)]),
        News::Event(Event::Statistics(statistics)) => (String::new(), vec![Find::Statistics(statistics)]),
        News::Event(Event::Decided { .. } | Event::InternalError { .. }) => Default::default(),
    }
}

/// Also after a panic, so that nobody waits for it.
impl Drop for Member<'_, '_> {
    fn drop(&mut self) {
        self.entrant.seat.end_turn();
        let was_stopped = self.race.control.stop_reason().is_some();
        let mut shared = self.race.lock();
        shared.activities[self.id] = Activity::Ended;
        shared.stopped.extend(was_stopped.then_some(self.id));
        drop(shared);
        self.race.meeting.for_client.notify_one();
    }
}

impl Member<'_, '_> {
    fn offer_evidence(&self, engine: &str, goal: GoalId, evidence: Evidence) {
        let (race, control) = (self.race, &self.entrant.control);
        if !(self.entrant.row.relays && evidence.is_proof()) {
            self.leave(goal);
        }
        let offer = |evidence| Offer { goal, engine: engine.to_owned(), evidence, member: Some(self.id), attempts: 0 };
        match (evidence, race.client) {
            (run @ (Evidence::Run(_) | Evidence::Flight(_) | Evidence::Course(_)), _) => {
                race.lock().ledger.goals[goal].pending_runs += 1;
                // A replay does not wait for the checker's thread.
                if let Some(run) = race.counterexample(self.id, goal, run, &self.control_for(goal)) {
                    race.judge(offer(run), &mut race.contest.checker.session(control), control);
                }
                race.lock().ledger.goals[goal].pending_runs -= 1;
                race.meeting.for_judge.notify_one();
            }
            (proof, Client::User) => race.submit(offer(proof)),
            (_, Client::Engine { .. }) if race.problem.goals[goal].role != Role::Target => {}
            (proof, Client::Engine { .. }) => {
                race.judge(offer(proof), &mut race.contest.checker.session(control), control)
            }
        }
    }

    fn establish(&self, engine: &str, induction: &Induction) {
        let (proved, facts) = self.race.change(|shared| {
            let mut proved = shared.ledger.establish(induction);
            let is_proved = |goal: GoalId| shared.ledger.goals[goal].ruling().is_some_and(|it| it != Ruling::Fails);
            proved.retain(|&(goal, _)| !is_proved(goal));
            let facts = if proved.is_empty() { Vec::new() } else { shared.ledger.facts.clone() };
            (proved, facts)
        });
        for (goal, root) in proved {
            let evidence = self.pruner.borrow_mut().evidence(&facts, root);
            self.offer_evidence(engine, goal, evidence);
        }
    }

    fn remark(&self, finding: Finding) {
        let mut shared = self.race.lock();
        match finding.goal.map(|goal| (goal, &shared.ledger.goals[goal].decision)) {
            Some((goal, None)) => shared.ledger.note(goal, self.id).findings.push(finding),
            Some((_, Some(decision))) if decision.member != Some(self.id) => {}
            _ => shared.news.push(News::Event(Event::Finding(finding))),
        }
        self.race.meeting.for_client.notify_one();
    }

    fn safe_to(&self, engine: &str, goal: GoalId, steps: u32) {
        let mut shared = self.race.lock();
        let note = shared.ledger.note(goal, self.id);
        note.safe_to = note.safe_to.max(Some(steps));
        if shared.ledger.goals[goal].safe_states > steps {
            return;
        }
        drop(shared);
        self.race.change(|shared| {
            let standing = &mut shared.ledger.goals[goal];
            standing.safe_states = standing.safe_states.max(steps.saturating_add(1));
            if standing.role == Role::Target && standing.decision.is_none() && !shared.is_over {
                // Easy depths come faster than anyone can hear of them.
                shared.news.retain(|it| !matches!(it, News::Event(Event::Progress { goal: old, .. }) if *old == goal));
                shared.news.push(News::Event(Event::Progress { goal, engine: engine.to_owned(), safe_to: steps }));
            }
        });
    }
}

impl Host for Member<'_, '_> {
    fn openings(&self) -> Vec<Opening> {
        let ledger = &self.race.lock().ledger;
        (0..ledger.goals.len()).filter_map(|goal| ledger.opening(goal, self.id, self.entrant.row.claims)).collect()
    }

    fn opening(&self, goal: GoalId) -> Option<Opening> {
        self.race.lock().ledger.opening(goal, self.id, self.entrant.row.claims)
    }

    fn facts(&self, first: usize) -> Vec<Term> {
        self.race.lock().ledger.facts[first..].iter().map(|fact| fact.holds).collect()
    }

    fn may_cite(&self, goal: GoalId) -> bool {
        let standing = &self.race.lock().ledger.goals[goal];
        let holds = matches!(standing.ruling(), Some(Ruling::Holds | Ruling::HoldsIfAssumed));
        let has_verdict = holds && matches!(self.race.client, Client::User);
        standing.is_fact && (has_verdict || matches!(standing.role, Role::Assumed | Role::Known))
    }

    fn wanted_states(&self) -> u32 {
        self.race.lock().ledger.wanted_states
    }

    fn offer(&self, engine: &str, find: Find) {
        let (race, id) = (self.race, self.id);
        match find {
            Find::Evidence { goal, evidence } => self.offer_evidence(engine, goal, evidence),
            Find::Inductive(induction) => self.establish(engine, &induction),
            Find::Exhausted { goal, mut search } if self.entrant.row.trusted => {
                search.trusts.insert(0, format!("the `{}` engine", self.entrant.row.name));
                search.witness =
                    search.failure.is_none().then(|| race.witness(id, goal, &self.entrant.control)).flatten();
                let claim = &race.problem.goals[goal].claim;
                race.contest.checker.admit(&race.problem.system, claim, search.failure.is_none());
                self.offer_evidence(engine, goal, Evidence::Exhausted(search));
            }
            Find::Exhausted { goal, .. } => {
                race.void(Some(goal), format!("`{engine}` is not trusted to report a search as exhausted"));
            }
            Find::SafeTo { goal, steps } => self.safe_to(engine, goal, steps),
            Find::WantsStates(states) if states > self.wanted_states() => {
                race.change(|shared| shared.ledger.wanted_states = shared.ledger.wanted_states.max(states));
            }
            Find::WantsStates(_) => {}
            Find::Doubt { goal, reason, detail } => {
                race.lock().ledger.note(goal, id).doubt = Some((engine.to_owned(), reason, detail));
            }
            Find::Hopeless { goal, reason, detail } => race.change(|shared| {
                let standing = &mut shared.ledger.goals[goal];
                standing.notes.clear();
                standing.left.extend(0..race.entrants.len());
                standing.dependants.drain(..).for_each(|work| work.cancel());
                shared.ledger.note(goal, id).doubt = Some((engine.to_owned(), reason, detail));
            }),
            Find::Witness { goal, witness } => race.lock().ledger.note(goal, id).witness = witness,
            Find::Obligations { goal, obligations } => race.lock().ledger.note(goal, id).obligations = obligations,
            Find::Finding(finding) => self.remark(finding),
            Find::Statistics(statistics) => race.tell(Event::Statistics(statistics)),
            Find::InternalError { goal, message } => race.void(goal, format!("{engine}: {message}")),
        }
    }

    fn leave(&self, goal: GoalId) {
        self.race.lock().ledger.goals[goal].left.insert(self.id);
    }

    fn ask(&self, question: Question, hear: &mut dyn FnMut(&str, Find)) {
        self.race.answer(self.id, question, hear);
    }

    fn control_for(&self, goal: GoalId) -> Control {
        let control = self.entrant.control.child(std::time::Duration::MAX);
        match &mut self.race.lock().ledger.goals[goal] {
            standing if standing.decision.is_some() => control.cancel(),
            standing => standing.dependants.push(control.clone()),
        }
        control
    }

    fn version(&self) -> u64 {
        self.race.lock().version
    }

    fn wait(&self, version: u64) {
        let (race, resting) = (self.race, Activity::Resting(version));
        let set = |shared: &mut Shared, from: Activity, to: Activity| {
            if shared.activities[self.id] == from {
                shared.activities[self.id] = to;
            }
        };
        self.entrant.seat.rest(|| {
            let mut shared = race.lock();
            set(&mut shared, Activity::Working, resting);
            race.meeting.for_client.notify_one();
            let rests = |it: &mut Shared| it.version == version && !it.is_over && it.activities[self.id] == resting;
            let mut shared = race.meeting.for_members.wait_while(shared, rests).unwrap_or_else(PoisonError::into_inner);
            set(&mut shared, resting, Activity::Working);
        });
    }
}
