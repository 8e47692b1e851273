//! The parent's end of one worker process.

use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, TryRecvError};
use std::thread;
use std::time::{Duration, Instant};

use super::protocol::{self, Order, Reply};
use super::{SUBCOMMAND, os};

/// A worker that sends not even a heartbeat for so long is taken to hang.
const SILENCE: Duration = Duration::from_secs(15);

/// Dropping it kills the process.
pub(crate) struct Worker {
    child: Option<Child>,
    orders: Sender<Vec<u8>>,
    replies: Receiver<Reply>,
    last_words: Receiver<String>,
    last_heard: Instant,
    unfinished_orders: usize,
    pub peak_megabytes: Option<u64>,
}

/// How a worker was lost.
#[derive(Clone, Debug)]
pub(crate) enum Failure {
    OutOfMemory,
    Panic(String),
    Crash(String),
}

/// A thread with enough stack to serialise the deepest composition that the parser accepts.
pub(crate) fn message_thread() -> thread::Builder {
    thread::Builder::new().stack_size(sal_ir::address_space::share(sal_syntax::STACK_SIZE / 8, 512))
}

impl Worker {
    pub fn start(program: &Path) -> io::Result<Worker> {
        let mut command = Command::new(program);
        command.arg(SUBCOMMAND).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        // Each Z3 context fills tens of megabytes with zeros, which takes half as long in huge pages.
        command.env("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1");
        // The BDD library reserves a gigabyte for a thread that our own kernel leaves idle.
        command.env("OXIDD_STACK_SIZE", (8 << 20).to_string());
        os::isolate(&mut command);
        let mut child = command.spawn()?;
        let (Some(mut input), Some(output), Some(errors)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            unreachable!("all three are piped")
        };
        let (orders, outgoing) = mpsc::channel::<Vec<u8>>();
        let (incoming, replies) = mpsc::channel();
        let (speak, last_words) = mpsc::channel();
        let worker = Worker {
            child: Some(child),
            orders,
            replies,
            last_words,
            last_heard: Instant::now(),
            unfinished_orders: 0,
            peak_megabytes: None,
        };

        // Each pipe has a thread, so that a frozen worker blocks nobody.
        thread::Builder::new().spawn(move || outgoing.iter().try_for_each(|frame| input.write_all(&frame)))?;
        message_thread().spawn(move || {
            let mut output = BufReader::new(output);
            while protocol::read(&mut output).is_ok_and(|reply| incoming.send(reply).is_ok()) {}
        })?;
        thread::Builder::new().spawn(move || {
            let lines = BufReader::new(errors).split(b'\n').map_while(Result::ok);
            let lines = lines.map(|line| String::from_utf8_lossy(&line).trim().to_owned());
            speak.send(lines.filter(|line| !line.is_empty() && !line.starts_with("note:")).last().unwrap_or_default())
        })?;
        Ok(worker)
    }

    /// If the worker is gone, the next [`Worker::receive`] says so.
    pub fn send(&mut self, order: &Order) {
        self.last_heard = Instant::now();
        self.unfinished_orders += usize::from(!matches!(order, Order::Stop));
        let _ = self.orders.send(protocol::encode(order));
    }

    /// The next reply, or `None` if there was none for `patience`.
    pub fn receive(&mut self, patience: Duration) -> Result<Option<Reply>, Failure> {
        let started = Instant::now();
        match self.replies.recv_timeout(patience) {
            Ok(Reply::OutOfMemory) => Err(Failure::OutOfMemory),
            Ok(Reply::Panicked(message)) => Err(Failure::Panic(message)),
            Ok(reply) => {
                self.last_heard = Instant::now();
                match reply {
                    Reply::Solved | Reply::Vetted | Reply::Inspected | Reply::Simulated(_) => {
                        self.unfinished_orders -= 1
                    }
                    Reply::Stepped(_) => self.unfinished_orders -= 1,
                    Reply::Advised | Reply::Covered(_) | Reply::Machine(_) => self.unfinished_orders -= 1,
                    Reply::Heartbeat { peak_megabytes } => self.peak_megabytes = peak_megabytes,
                    _ => {}
                }
                Ok(Some(reply))
            }
            Err(RecvTimeoutError::Timeout) if started.duration_since(self.last_heard) > SILENCE => {
                Err(Failure::Crash("the worker stopped responding".to_owned()))
            }
            Err(RecvTimeoutError::Timeout) => Ok(None),
            Err(RecvTimeoutError::Disconnected) => Err(self.cause_of_death()),
        }
    }

    pub fn is_idle(&self) -> bool {
        self.unfinished_orders == 0
    }

    /// For an idle worker, whose replies nobody wants.
    pub fn is_alive(&self) -> bool {
        loop {
            match self.replies.try_recv() {
                Ok(Reply::Heartbeat { .. }) => {}
                Err(TryRecvError::Empty) => return true,
                Ok(_) | Err(TryRecvError::Disconnected) => return false,
            }
        }
    }

    fn cause_of_death(&mut self) -> Failure {
        let status = self.child.take().and_then(|mut child| {
            os::kill(&mut child);
            child.wait().ok()
        });
        let words = self.last_words.recv_timeout(Duration::from_millis(500)).unwrap_or_default();
        if ["memory allocation of", "out of memory", "bad_alloc"].iter().any(|sign| words.contains(sign)) {
            return Failure::OutOfMemory;
        }
        let status = status.map(|status| format!(" ({status})")).unwrap_or_default();
        let separator = if words.is_empty() { "" } else { ": " };
        Failure::Crash(format!("the worker died{status}{separator}{words}"))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        if let Some(mut child) = self.child.take() {
            os::kill(&mut child);
            // Freeing gigabytes takes a while, which nobody should wait for.
            let _ = thread::Builder::new().spawn(move || child.wait());
        }
    }
}
