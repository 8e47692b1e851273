//! Runs engines side by side on one problem, and passes on the first verdict for each goal.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::{self, Scope, ScopedJoinHandle};
use std::time::{Duration, Instant};

use sal_ir::{Control, Event, Outcome, Problem, Reason, Role, Verdict};

const POLL: Duration = Duration::from_millis(2);

pub(crate) struct Lane<'a> {
    /// It starts after this time, or as soon as no other is running.
    pub delay: Duration,
    pub run: Box<dyn FnOnce(&Control) + Send + 'a>,
}

impl<'a> Lane<'a> {
    pub fn after(delay: Duration, run: impl FnOnce(&Control) + Send + 'a) -> Lane<'a> {
        Lane { delay, run: Box::new(run) }
    }

    pub fn new(run: impl FnOnce(&Control) + Send + 'a) -> Lane<'a> {
        Lane::after(Duration::ZERO, run)
    }
}

pub(crate) fn spawn<'s>(scope: &'s Scope<'s, '_>, body: impl FnOnce() + Send + 's) -> ScopedJoinHandle<'s, ()> {
    sal_ir::address_space::engine_thread().spawn_scoped(scope, body).expect("the engines need their threads")
}

/// Concludes every target. An `unknown` is held back until no lane can do better.
pub(crate) fn race(problem: &Problem, control: &Control, mut waiting: Vec<Lane>) {
    let targets: Vec<usize> =
        (0..problem.goals.len()).filter(|&goal| problem.goals[goal].role == Role::Target).collect();
    let mut referee = Referee { control, best: vec![None; problem.goals.len()], last_winner: None };
    let (sender, events) = mpsc::channel::<(usize, Option<Event>)>();
    let started = Instant::now();
    waiting.sort_by_key(|lane| std::cmp::Reverse(lane.delay));
    thread::scope(|scope| {
        let mut lanes: Vec<Control> = Vec::new();
        let mut running = 0;
        loop {
            let settled: Vec<usize> = targets.iter().copied().filter(|&goal| control.is_settled(goal)).collect();
            let is_over = settled.len() == targets.len();
            let is_due = |lane: &mut Lane| running == 0 || started.elapsed() >= lane.delay;
            let next = if is_over || control.should_stop() { None } else { waiting.pop_if(is_due) };
            if next.is_some() {
                let (index, sender) = (lanes.len(), sender.clone());
                lanes.push(control.child(Duration::MAX, move |event| drop(sender.send((index, Some(event))))));
            }
            for (index, lane) in lanes.iter().enumerate() {
                settled.iter().for_each(|&goal| lane.settle(goal));
                // The winner may still have remarks or statistics to add.
                if is_over && referee.last_winner != Some(index) {
                    lane.cancel();
                }
            }
            if let Some(lane) = next {
                let (index, own) = (lanes.len() - 1, lanes[lanes.len() - 1].clone());
                let ending = Ending(index, sender.clone());
                running += 1;
                spawn(scope, move || {
                    let _ending = ending;
                    (lane.run)(&own);
                });
                continue;
            }
            if running == 0 {
                break;
            }
            match events.recv_timeout(POLL) {
                Ok((lane, Some(event))) => referee.hear(lane, event),
                Ok((_, None)) => running -= 1,
                Err(RecvTimeoutError::Timeout | RecvTimeoutError::Disconnected) => {}
            }
        }
    });
    for goal in targets.into_iter().filter(|&goal| !control.is_settled(goal)) {
        let reason = control.stop_reason().unwrap_or(Reason::Incomplete);
        control.conclude(
            goal,
            referee.best[goal].take().unwrap_or_else(|| Outcome::new("auto", Verdict::unknown(reason, ""))),
        );
    }
}

/// Tells that a lane has ended, even by a panic.
struct Ending(usize, mpsc::Sender<(usize, Option<Event>)>);

impl Drop for Ending {
    fn drop(&mut self) {
        let _ = self.1.send((self.0, None));
    }
}

struct Referee<'a> {
    control: &'a Control,
    best: Vec<Option<Outcome>>,
    last_winner: Option<usize>,
}

impl Referee<'_> {
    fn hear(&mut self, lane: usize, event: Event) {
        let (goal, outcome) = match event {
            Event::Verdict { goal, outcome } => (goal, outcome),
            Event::InternalError { goal: Some(goal), .. } => {
                self.control.settle(goal);
                return self.control.emit(event);
            }
            _ => return self.control.emit(event),
        };
        let earlier = self.best[goal].as_ref();
        match (earlier.map(|it| &it.verdict), &outcome.verdict) {
            (Some(Verdict::Proved(proof)), Verdict::Refuted(_))
            | (Some(Verdict::Refuted(_)), Verdict::Proved(proof))
                if proof.assumed.is_empty() =>
            {
                let message = format!("{} and {} disagree", earlier.map_or("", |it| &it.engine), outcome.engine);
                self.control.emit(Event::InternalError { goal: Some(goal), message });
            }
            (Some(earlier), verdict) if worth(earlier) >= worth(verdict) => {}
            (_, verdict) => {
                if verdict.is_decided() && !self.control.is_settled(goal) {
                    self.last_winner = Some(lane);
                    self.control.conclude(goal, outcome.clone());
                }
                self.best[goal] = Some(outcome);
            }
        }
    }
}

/// Of several ways not to know, the one that tells the user most.
fn worth(verdict: &Verdict) -> (u8, bool, Option<u32>) {
    let Verdict::Unknown(unknown) = verdict else { return (u8::MAX, false, None) };
    let rank = match unknown.reason {
        Reason::Unsupported => 0,
        Reason::Incomplete if unknown.detail.is_empty() => 1,
        Reason::Timeout | Reason::Cancelled | Reason::Depth => 2,
        _ => 3,
    };
    (rank, unknown.witness.is_some(), unknown.safe_to)
}
