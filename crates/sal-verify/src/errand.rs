//! One order to a worker about one module, which has one reply.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use sal_ir::Options;
use sal_sema::{Database, File};

use crate::lowering::{self, Lowered};
use crate::outline::Outline;
use crate::sources::Sources;
use crate::worker::{Failure, Order, Pool, Reply};
use crate::{Diagnostic, Location, Request, Severity};

const POLL: Duration = Duration::from_millis(50);

/// How long after its time limit a worker may take to say what it has found.
const LAST_WORDS: Duration = Duration::from_secs(5);

/// A module that no longer needs the database.
pub(crate) struct Errand {
    pub lowered: Lowered,
    pub options: Options,
    pub location: Location,
    is_abandoned: Arc<AtomicBool>,
}

/// Dropping it ends the work, and its worker.
pub struct Interest(Arc<AtomicBool>);

impl Drop for Interest {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl Errand {
    /// `module` is a name, or an expression such as `node[1]`. Of a sweep, the first instance is taken.
    pub fn new(db: &Database, file: File, module: &str, request: &Request) -> Result<Errand, Box<Diagnostic>> {
        let sources = Sources::new(db, file, request);
        let outline = Outline::new(&sources, &request.settings);
        let (settings, location) = (&outline.file.settings, outline.module_location(module));
        match lowering::module(&sources, outline.instances(settings)[0], module, settings) {
            Ok(lowered) => Ok(Errand { lowered, options: settings.options(), location, is_abandoned: Arc::default() }),
            Err(refusal) => Err(refusal.into_error(location)),
        }
    }

    pub fn interest(&self) -> Interest {
        Interest(self.is_abandoned.clone())
    }

    /// Blocks until the worker gives a reply that `read` accepts. A failure has `code`, and its message starts with `what`.
    pub fn run<T>(
        &self,
        pool: &Arc<Pool>,
        order: &Order,
        (code, what): (&str, &str),
        read: impl Fn(Reply) -> Option<Result<T, String>>,
    ) -> Result<T, Box<Diagnostic>> {
        let fail = |code, cause: &str| {
            Box::new(Diagnostic::new(Severity::Error, code, self.location.clone(), format!("{what}: {cause}")))
        };
        let lost = |failure| match failure {
            Failure::OutOfMemory => fail(code, "the worker ran out of memory"),
            Failure::Crash(cause) => fail(code, &cause),
            Failure::Panic(cause) => fail("internal-error", &cause),
        };
        let mut worker = pool.take(self.options.memory_megabytes).map_err(lost)?;
        let deadline = Instant::now() + self.options.timeout + LAST_WORDS;
        worker.send(order);
        while Instant::now() < deadline && !self.is_abandoned.load(Ordering::Relaxed) {
            if let Some(outcome) = worker.receive(POLL).map_err(lost)?.and_then(&read) {
                pool.give_back(worker);
                return outcome.map_err(|cause| fail(code, &cause));
            }
        }
        Err(fail(code, "the time is up"))
    }
}
