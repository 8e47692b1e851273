//! The worker's own end: it takes orders until its input closes, which it does however the parent ends.

use std::io::{self, Write};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use sal_ir::{Control, Problem, Start};

use super::protocol::{self, HEARTBEAT, Order, Reply};
use super::{os, rules};

const MEMORY_POLL: Duration = Duration::from_millis(20);

/// How long the search for an initial state may delay the engines.
const GLANCE: Duration = Duration::from_millis(100);

struct Server {
    output: Mutex<Box<dyn Write + Send>>,
    orders_in_hand: AtomicUsize,
    memory_megabytes: AtomicU64,
}

/// Runs this process as a worker, and ends it.
pub fn serve() -> ! {
    os::lower_priority();
    let Ok(output) = os::take_output() else { os::end_self() };
    let server: &'static Server = Box::leak(Box::new(Server {
        output: Mutex::new(Box::new(output)),
        orders_in_hand: AtomicUsize::new(0),
        memory_megabytes: AtomicU64::new(u64::MAX),
    }));
    std::panic::set_hook(Box::new(|panic| server.die(&Reply::Panicked(panic.to_string().replace('\n', " ")))));
    let watchdog = thread::spawn(|| server.watch()).thread().clone();
    let _ = spawn(move || server.take_orders(&watchdog)).join();
    os::end_self()
}

fn spawn(body: impl FnOnce() + Send + 'static) -> thread::JoinHandle<()> {
    sal_ir::address_space::engine_thread().spawn(body).expect("a worker needs its threads")
}

impl Server {
    fn send(&self, reply: &Reply) {
        let frame = protocol::encode(reply);
        let mut output = self.output.lock().unwrap_or_else(PoisonError::into_inner);
        if output.write_all(&frame).and_then(|()| output.flush()).is_err() {
            os::end_self();
        }
    }

    fn die(&self, last_words: &Reply) {
        self.send(last_words);
        os::end_self();
    }

    fn take_orders(&'static self, watchdog: &Thread) {
        let mut input = io::stdin().lock();
        let mut controls: Vec<Control> = Vec::new();
        while let Ok(order) = protocol::read(&mut input) {
            if self.orders_in_hand.load(Ordering::SeqCst) == 0 {
                controls.clear();
            }
            let (options, limit, wrap): (_, _, fn(_) -> _) = match &order {
                Order::Solve { options, limit, .. } | Order::Vet { options, limit, .. } => {
                    (options, *limit, Reply::Solving)
                }
                Order::Inspect { options, limit, .. } => (options, *limit, Reply::Inspecting),
                Order::Simulate { options, .. } => (options, options.timeout, Reply::Solving),
                Order::Stop => {
                    controls.iter().for_each(Control::cancel);
                    continue;
                }
            };
            // An engine's thread may outlive its order, and must not be heard during the next.
            let open = Arc::new(Mutex::new(true));
            let gate = open.clone();
            let control = Control::new(limit, move |event| {
                let open = gate.lock().unwrap_or_else(PoisonError::into_inner);
                if *open {
                    self.send(&wrap(event));
                }
            });
            controls.push(control.clone());
            self.memory_megabytes.store(options.memory_megabytes, Ordering::Relaxed);
            self.orders_in_hand.fetch_add(1, Ordering::SeqCst);
            watchdog.unpark();
            spawn(move || {
                let ending = carry_out(order, &control, |reply| self.send(&reply));
                control.cancel();
                *open.lock().unwrap_or_else(PoisonError::into_inner) = false;
                self.orders_in_hand.fetch_sub(1, Ordering::SeqCst);
                self.send(&Reply::Heartbeat { peak_megabytes: os::peak_megabytes() });
                self.send(&ending);
            });
        }
    }

    fn watch(&self) {
        let mut last_beat = Instant::now();
        loop {
            if self.orders_in_hand.load(Ordering::SeqCst) == 0 {
                thread::park();
                continue;
            }
            let peak_megabytes = os::peak_megabytes();
            if peak_megabytes.is_some_and(|peak| peak > self.memory_megabytes.load(Ordering::Relaxed)) {
                self.die(&Reply::OutOfMemory);
            }
            if last_beat.elapsed() >= HEARTBEAT {
                last_beat = Instant::now();
                self.send(&Reply::Heartbeat { peak_megabytes });
            }
            thread::sleep(MEMORY_POLL);
        }
    }
}

fn carry_out(order: Order, control: &Control, send: impl Fn(Reply)) -> Reply {
    // Tells the parent, and returns whether to go on. With no time left, the solver's doubt means nothing.
    let may_start = |start: Start| {
        let is_cut_short = start == Start::Undecided && control.should_stop();
        if !is_cut_short {
            send(Reply::Start(start));
        }
        !is_cut_short && matches!(start, Start::Exists | Start::Undecided)
    };
    let simplified = |problem: Problem| sal_engines::simplified(&problem, control).into_owned();
    match order {
        Order::Solve { mut problem, options, asks_start, .. } => {
            // They would tell components apart that are alike.
            problem.system.equations.clear();
            let mut problem = simplified(problem);
            if !asks_start || may_start(rules::start(&problem.system, GLANCE, control)) {
                problem.drop_idle_constants();
                rules::solve(&problem, &options, control);
            }
            Reply::Solved
        }
        Order::Vet { problem, options, patience, asks_start, .. } => {
            let mut problem = simplified(problem);
            if !asks_start || may_start(rules::start_by_all_means(&problem.system, &options, patience, control)) {
                problem.drop_idle_constants();
                let tell = |goal, standing| send(Reply::Standing(goal, standing));
                rules::look_at_lost_states(&problem, &options, patience, control, tell);
            }
            Reply::Vetted
        }
        Order::Inspect { problem, whole_module, options, .. } => {
            let mut problem = simplified(problem);
            problem.drop_idle_constants();
            sal_engines::inspect(&problem, whole_module, &options, control);
            Reply::Inspected
        }
        Order::Simulate { system, .. } if system.has_flows() => {
            Reply::Simulated(Err("it has flows; simulate the output of `salcheck abstract` instead".to_owned()))
        }
        Order::Simulate { system, steps, seed, .. } => {
            let system = simplified(Problem { system, goals: Vec::new() }).system;
            Reply::Simulated(sal_engines::simulate(&system, steps, seed, control))
        }
        Order::Stop => unreachable!("handled on receipt"),
    }
}
