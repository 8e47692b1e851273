//! Runs the BDD engine and, if that takes more than a moment, the other engines in turns beside it.

use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::sync::{Mutex, PoisonError};
use std::thread::Scope;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use sal_ir::{Control, Event, Finding, Options, Outcome, Problem, Reason, Unknown, Verdict};

use crate::report::Reporter;
use crate::{bdd, explicit, sat};

const HEAD_START: Duration = Duration::from_millis(15);
const FIRST_TURN: Duration = Duration::from_millis(60);
const POLL: Duration = Duration::from_millis(5);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Member {
    Bdd,
    Induction,
    Explicit,
    Bmc,
    ReducedBmc,
}

struct Team<'a> {
    problem: &'a Problem,
    options: &'a Options,
    /// Knows the settled goals, and stops the members.
    control: Control,
    /// The control of each member that is at work.
    turns: Mutex<FxHashMap<Member, Control>>,
}

pub fn run(problem: &Problem, options: &Options, control: &Control) {
    let reporter = Reporter { engine: "bdd", problem, control };
    let team = Team { problem, options, control: control.child(Duration::MAX, |_| {}), turns: Mutex::default() };
    let mut referee =
        Referee { control, findings: Vec::new(), unknown: FxHashMap::default(), safe_to: FxHashMap::default() };
    let (sender, events) = channel();
    let started = Instant::now();
    team.share_settled(control);
    std::thread::scope(|scope| {
        let (team, own) = (&team, sender.clone());
        spawn(scope, move || _ = team.take_turn(Member::Bdd, Duration::MAX, &own, &mut || {}));
        let mut reserve = Some(sender);
        while !reporter.open_targets().is_empty() {
            match events.recv_timeout(POLL) {
                Ok((member, event)) => referee.judge(member, event),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
            team.share_settled(control);
            if let Some(sender) = reserve.take_if(|_| started.elapsed() > HEAD_START) {
                spawn(scope, move || team.rotate(&sender));
            }
        }
        team.control.cancel();
    });
    reporter.open_targets().into_iter().for_each(|goal| referee.give_up(goal));
}

fn spawn<'scope>(scope: &'scope Scope<'scope, '_>, work: impl FnOnce() + Send + 'scope) {
    sal_ir::address_space::engine_thread().spawn_scoped(scope, work).expect("a thread starts");
}

impl Team<'_> {
    fn share_settled(&self, control: &Control) {
        let turns = self.turns.lock().unwrap_or_else(PoisonError::into_inner);
        for goal in (0..self.problem.goals.len()).filter(|&goal| control.is_settled(goal)) {
            turns.values().chain([&self.control]).for_each(|turn| turn.settle(goal));
        }
    }

    /// The SAT engines start each turn afresh, with more time than the last. Explicit search waits for them, and
    /// then goes on where it was.
    fn rotate(&self, sender: &Sender<(Member, Event)>) {
        let mut members = match self.options.por {
            None => vec![Member::Bmc, Member::ReducedBmc],
            Some(false) => vec![Member::Bmc],
            Some(true) => vec![Member::ReducedBmc],
        };
        let mut limit = FIRST_TURN;
        let round = |members: &mut Vec<Member>, limit: &mut Duration| {
            members.retain(|&member| self.take_turn(member, *limit, sender, &mut || {}));
            *limit = limit.saturating_mul(4);
        };
        if self.options.por != Some(true) {
            if self.take_turn(Member::Induction, limit, sender, &mut || {}) {
                members.insert(0, Member::Induction);
            }
            let mut resumed = Instant::now();
            self.take_turn(Member::Explicit, Duration::MAX, sender, &mut || {
                if resumed.elapsed() > limit {
                    round(&mut members, &mut limit);
                    resumed = Instant::now();
                }
            });
        }
        while !members.is_empty() && !self.control.should_stop() {
            limit = if members.len() == 1 { Duration::MAX } else { limit };
            round(&mut members, &mut limit);
        }
    }

    /// Whether more time could help. Explicit search calls `pause` often.
    fn take_turn(
        &self,
        member: Member,
        limit: Duration,
        sender: &Sender<(Member, Event)>,
        pause: &mut dyn FnMut(),
    ) -> bool {
        let sender = sender.clone();
        let turn = self.control.child(limit, move |event| drop(sender.send((member, event))));
        self.turns.lock().unwrap_or_else(PoisonError::into_inner).insert(member, turn.clone());
        self.share_settled(&self.control);
        let quarter = self.options.memory_megabytes.div_ceil(4);
        let options = |share: u64, por| Options { memory_megabytes: share * quarter, por, ..self.options.clone() };
        match member {
            _ if turn.should_stop() => {}
            Member::Bdd => bdd::run(self.problem, &options(2, self.options.por), &turn),
            Member::Induction => sat::induction::run(self.problem, &options(1, None), &turn),
            Member::Explicit => explicit::run(self.problem, &options(1, None), &turn, pause),
            Member::Bmc => sat::run(self.problem, &options(1, None), &turn),
            Member::ReducedBmc if self.options.por.is_none() => {
                sat::run_reduced_only(self.problem, &options(1, Some(true)), &turn)
            }
            Member::ReducedBmc => sat::run(self.problem, &options(1, Some(true)), &turn),
        }
        // The control holds a sender, and the run ends when the last of those is gone.
        self.turns.lock().unwrap_or_else(PoisonError::into_inner).remove(&member);
        turn.should_stop()
    }
}

/// Passes on the first decisive verdict for each goal, with the findings that its engine made on the way.
struct Referee<'a> {
    control: &'a Control,
    findings: Vec<(Member, Finding)>,
    /// Why the BDD engine, which alone takes every kind of goal, gave up.
    unknown: FxHashMap<usize, Unknown>,
    safe_to: FxHashMap<usize, u32>,
}

impl Referee<'_> {
    fn judge(&mut self, member: Member, event: Event) {
        match event {
            Event::Verdict { goal, .. } | Event::Progress { goal, .. } if self.control.is_settled(goal) => {}
            Event::Verdict { goal, outcome: Outcome { verdict: Verdict::Unknown(unknown), .. } } => {
                if member == Member::Bdd {
                    self.unknown.insert(goal, unknown);
                }
            }
            Event::Verdict { goal, outcome } => self.conclude(member, goal, outcome),
            Event::Progress { goal, safe_to, .. } if self.safe_to.get(&goal) >= Some(&safe_to) => {}
            Event::Progress { goal, safe_to, .. } => {
                self.safe_to.insert(goal, safe_to);
                self.control.emit(event);
            }
            Event::Finding(finding) => self.findings.push((member, finding)),
            event => self.control.emit(event),
        }
    }

    fn conclude(&mut self, member: Member, goal: usize, outcome: Outcome) {
        let own = self.findings.extract_if(.., |(author, finding)| *author == member && finding.goal == Some(goal));
        own.for_each(|(_, finding)| self.control.emit(Event::Finding(finding)));
        self.control.conclude(goal, outcome);
    }

    fn give_up(&mut self, goal: usize) {
        let reason = self.control.stop_reason().unwrap_or(Reason::Incomplete);
        let stopped = Unknown { reason, detail: String::new(), safe_to: None, witness: None };
        let unknown =
            Unknown { safe_to: self.safe_to.get(&goal).copied(), ..self.unknown.remove(&goal).unwrap_or(stopped) };
        self.conclude(Member::Bdd, goal, Outcome::new("bdd", Verdict::Unknown(unknown)));
    }
}
