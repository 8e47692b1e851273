//! Runs whole methods side by side, each on some of the goals.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use sal_ir::{Control, Event, Outcome, Reason, Verdict};

use crate::prover::ENGINE;

const POLL: Duration = Duration::from_millis(10);

pub(crate) struct Method<'a> {
    body: &'a (dyn Fn(&Control) + Sync),
    /// The targets that it answers.
    pub goals: Vec<usize>,
    /// It starts after this long, or as soon as all before it have ended.
    delay: Duration,
}

impl<'a> Method<'a> {
    pub fn new(body: &'a (dyn Fn(&Control) + Sync), goals: &[usize], delay: Duration) -> Method<'a> {
        Method { body, goals: goals.to_vec(), delay }
    }
}

/// Passes on the first decided verdict for each goal, or else an `unknown`, for choice one about the whole system.
pub(crate) fn race(methods: &[Method], control: &Control) {
    let started = Instant::now();
    let (sender, messages) = channel::<(usize, Option<Event>)>();
    let child = |index: usize| {
        let sender = sender.clone();
        control.child(Duration::MAX, move |event| drop(sender.send((index, Some(event)))))
    };
    let children: Vec<Control> = (0..methods.len()).map(child).collect();
    let mut undecided: FxHashMap<(usize, usize), Outcome> = FxHashMap::default();
    let mut proved: FxHashMap<usize, bool> = FxHashMap::default();
    let mut waiting: Vec<usize> = (0..methods.len()).collect();
    let mut running = 0;
    thread::scope(|scope| {
        let (mut has_ended, mut winners) = (vec![false; methods.len()], FxHashMap::default());
        loop {
            for (index, (method, child)) in methods.iter().zip(&children).enumerate() {
                // A method goes on with a goal that another has proved, since it may need it as a lemma.
                let is_useless = |&&goal: &&usize| control.is_settled(goal) && proved.get(&goal) != Some(&true);
                method.goals.iter().filter(is_useless).for_each(|&goal| child.settle(goal));
                // One that has answered all its goals itself is ending, and may still have remarks to add.
                let is_beaten = method.goals.iter().any(|goal| winners.get(goal) != Some(&index));
                if is_beaten && method.goals.iter().all(|&goal| control.is_settled(goal)) {
                    child.cancel();
                }
            }
            let is_due = |&mut index: &mut usize| {
                has_ended[..index].iter().all(|&it| it) || started.elapsed() >= methods[index].delay
            };
            waiting.retain(|&index| !children[index].should_stop());
            for index in waiting.extract_if(.., is_due) {
                let (ended, child) = (Ended(index, sender.clone()), &children[index]);
                let body = move || {
                    let _ended = ended;
                    (methods[index].body)(child);
                };
                sal_ir::address_space::engine_thread().spawn_scoped(scope, body).expect("a thread starts");
                running += 1;
            }
            if running == 0 && waiting.is_empty() {
                return;
            }
            match messages.recv_timeout(POLL) {
                Ok((index, Some(Event::Verdict { goal, outcome }))) if !outcome.verdict.is_decided() => {
                    undecided.insert((goal, index), outcome);
                }
                Ok((index, Some(Event::Verdict { goal, outcome }))) => {
                    let holds = matches!(&outcome.verdict, Verdict::Proved(_));
                    let is_conditional =
                        matches!(&outcome.verdict, Verdict::Proved(proof) if !proof.assumed.is_empty());
                    if !is_conditional && proved.insert(goal, holds) == Some(!holds) {
                        let message = "the compositional engine and the portfolio disagree".into();
                        control.emit(Event::InternalError { goal: Some(goal), message });
                    } else if !control.is_settled(goal) {
                        winners.insert(goal, index);
                        control.conclude(goal, outcome);
                    }
                }
                Ok((_, Some(event))) => control.emit(event),
                Ok((index, None)) => (running, has_ended[index]) = (running - 1, true),
                Err(RecvTimeoutError::Timeout | RecvTimeoutError::Disconnected) => {}
            }
        }
    });
    for &goal in methods.iter().flat_map(|method| &method.goals).filter(|&&goal| !control.is_settled(goal)) {
        let mut outcomes: Vec<Outcome> =
            (0..methods.len()).filter_map(|index| undecided.remove(&(goal, index))).collect();
        outcomes.sort_by_key(|outcome| outcome.engine != ENGINE);
        let stopped =
            || Outcome::new("auto", Verdict::unknown(control.stop_reason().unwrap_or(Reason::Incomplete), ""));
        let mut outcome = outcomes.pop().unwrap_or_else(stopped);
        outcome.obligations.extend(outcomes.into_iter().flat_map(|other| other.obligations));
        control.conclude(goal, outcome);
    }
}

/// Reports the end of a method's thread, even one that panics.
struct Ended(usize, std::sync::mpsc::Sender<(usize, Option<Event>)>);

impl Drop for Ended {
    fn drop(&mut self) {
        drop(self.1.send((self.0, None)));
    }
}
