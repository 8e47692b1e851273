//! The worker of one session.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use sal_ir::{Options, System, Term, Value};
use sal_step::{Ability, Followed, Obstacle, Run};

use crate::Verifier;
use crate::worker::{Failure, Order, Question, Reply, Response, StepOrder, Worker};

/// How long an interruption may go unnoticed.
const POLL: Duration = Duration::from_millis(25);
const LAST_WORDS: Duration = Duration::from_secs(2);

/// Stops what a session is doing, from another thread.
#[derive(Clone, Default)]
pub struct Interrupter(Arc<AtomicBool>);

impl Interrupter {
    /// It holds until [`Interrupter::clear`].
    pub fn interrupt(&self) {
        self.0.store(true, Ordering::SeqCst);
    }

    pub fn clear(&self) {
        self.0.store(false, Ordering::SeqCst);
    }

    pub fn is_set(&self) -> bool {
        self.0.load(Ordering::SeqCst)
    }
}

pub(super) struct Remote {
    pub system: System,
    pub interrupter: Interrupter,
    options: Options,
    verifier: Verifier,
    /// With the number of terms that it has.
    worker: Option<(Worker, usize)>,
}

impl Remote {
    pub fn new(system: System, options: Options, verifier: &Verifier, interrupter: &Interrupter) -> Remote {
        Remote { system, interrupter: interrupter.clone(), options, verifier: verifier.clone(), worker: None }
    }

    /// For a question that makes the run longer.
    pub fn go(&mut self, run: Run, question: Question) -> Followed {
        match self.ask(run.clone(), question) {
            Ok(Response::Followed(followed)) => followed,
            other => Followed { run, obstacle: other.err() },
        }
    }

    pub fn survey(&mut self, run: Run) -> Result<Vec<Vec<Ability>>, Obstacle> {
        let Response::Surveyed(abilities) = self.ask(run, Question::Survey)? else {
            unreachable!("a survey was ordered")
        };
        Ok(abilities)
    }

    /// Over the moments of `run`. The worker is asked only what the interpreter cannot tell.
    pub fn evaluate(&mut self, run: &Run, moments: std::ops::Range<usize>, roots: &[Term]) -> Vec<Option<Value>> {
        let (terms, moments) = (self.system.terms.clone(), &run.moments[moments]);
        let states: Vec<_> = moments.iter().map(|moment| &moment.values).collect();
        let mut evaluator = sal_ir::Evaluator::new(&terms, &run.rigid, &states);
        let values: Vec<Option<Value>> = roots.iter().map(|&root| evaluator.value(root).ok()).collect();
        if roots.iter().zip(&values).all(|(&root, value)| value.is_some() || !terms.has_binder(root)) {
            return values;
        }
        let run = Run { rigid: run.rigid.clone(), moments: moments.to_vec() };
        if let Ok(Response::Evaluated(values)) = self.ask(run, Question::Evaluate(roots.to_vec())) {
            values
        } else {
            values
        }
    }

    fn ask(&mut self, run: Run, question: Question) -> Result<Response, Obstacle> {
        let lost = |failure| {
            Obstacle::Unknown(match failure {
                Failure::OutOfMemory => "the worker ran out of memory".to_owned(),
                Failure::Crash(cause) => cause,
                Failure::Panic(cause) => format!("internal error: {cause}"),
            })
        };
        let (mut worker, known) = match self.worker.take().filter(|(worker, _)| worker.is_alive()) {
            Some(kept) => kept,
            None => (self.verifier.pool.take(self.options.memory_megabytes).map_err(lost)?, 0),
        };
        let is_behind = known == 0 || question.terms().iter().any(|term| term.index() >= known);
        let terms = if is_behind { self.system.terms.count() } else { known };
        let system = is_behind.then(|| self.system.clone());
        worker.send(&Order::Step(Box::new(StepOrder { system, options: self.options.clone(), run, question })));
        let started = Instant::now();
        while started.elapsed() < self.options.timeout.saturating_add(LAST_WORDS) {
            match worker.receive(POLL).map_err(lost)? {
                Some(Reply::Stepped(response)) => {
                    self.worker = Some((worker, terms));
                    return response;
                }
                _ if self.interrupter.is_set() => return Err(Obstacle::Unknown("it was interrupted".into())),
                _ => {}
            }
        }
        Err(Obstacle::Unknown("the time is up".into()))
    }
}
