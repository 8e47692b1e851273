//! The worker's own end: it takes orders until its input closes, which it does however the parent ends.

use std::io::{self, Write};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use sal_ir::Control;
use sal_prove::Scheduler;

use super::protocol::{self, HEARTBEAT, Order, Reply};
use super::{orders, os, stepping};

const MEMORY_POLL: Duration = Duration::from_millis(20);

struct Server {
    output: Mutex<Box<dyn Write + Send>>,
    scheduler: Scheduler,
    orders_in_hand: AtomicUsize,
    memory_megabytes: AtomicU64,
}

/// Runs this process as a worker, and ends it.
pub fn serve() -> ! {
    os::lower_priority();
    let Ok(output) = os::take_output() else { os::end_self() };
    let server: &'static Server = Box::leak(Box::new(Server {
        output: Mutex::new(Box::new(output)),
        scheduler: Scheduler::default(),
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
        let mut steps = None;
        while let Ok(order) = protocol::read(&mut input) {
            if self.orders_in_hand.load(Ordering::SeqCst) == 0 {
                controls.clear();
            }
            let (options, limit) = match &order {
                Order::Solve { options, limit, .. }
                | Order::Advise { options, limit, .. }
                | Order::Vet { options, limit, .. }
                | Order::Inspect { options, limit, .. } => (options, *limit),
                Order::Step(order) => (&order.options, order.options.timeout),
                Order::Cover { options, .. } => (options, options.timeout),
                Order::Simulate { options, .. } | Order::Machine { options, .. } => (options, options.timeout),
                Order::Stop => {
                    controls.iter().for_each(Control::cancel);
                    continue;
                }
            };
            let (control, cores) = (Control::new(limit), options.jobs);
            controls.push(control.clone());
            self.memory_megabytes.store(options.memory_megabytes, Ordering::Relaxed);
            self.orders_in_hand.fetch_add(1, Ordering::SeqCst);
            watchdog.unpark();
            if let Order::Step(order) = order {
                let _ = steps.get_or_insert_with(|| self.start_stepping()).send((order, control));
                continue;
            }
            spawn(move || {
                let carry_out =
                    |control: &Control| orders::carry_out(order, &self.scheduler, control, &|it| self.send(&it));
                let ending = self.scheduler.work(cores, &control, carry_out);
                self.orders_in_hand.fetch_sub(1, Ordering::SeqCst);
                self.send(&Reply::Heartbeat { peak_megabytes: os::peak_megabytes() });
                self.send(&ending);
            });
        }
    }

    /// One thread answers a debugger, so that its formulas and its Z3 are set up once.
    fn start_stepping(&'static self) -> std::sync::mpsc::Sender<(Box<stepping::StepOrder>, Control)> {
        let (sender, orders) = std::sync::mpsc::channel();
        spawn(move || {
            stepping::answer_all(&orders, &self.scheduler, &|response| {
                self.orders_in_hand.fetch_sub(1, Ordering::SeqCst);
                self.send(&Reply::Stepped(response));
            })
        });
        sender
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
