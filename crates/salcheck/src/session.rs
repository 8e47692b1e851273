//! Passes over some files: a thread plans them one by one, while this one runs the plans and prints.

use std::collections::BTreeSet;
use std::io;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use sal_sema::{Database, File};
use sal_settings::Deny;
use sal_verify::settings::{PROJECT_FILE, stale_entries};
use sal_verify::{Diagnostic, Extent, Location, Plan, Report, Request, Review, Run, Severity, Tool, Update, Verifier};

use crate::args::Output;
use crate::exit::Exit;
use crate::output::{Printer, complain};
use crate::watch::Watcher;
use crate::{files, selection::Selection};

/// Bounds the memory that plans take while they wait for a worker.
const FILES_IN_HAND: usize = 64;

const REFRESH: Duration = Duration::from_millis(100);

/// What a command wants done about one file, besides the front end's diagnostics.
pub type Planner = Arc<dyn Fn(&Database, File, &Request) -> Plan + Send + Sync>;

pub struct Session<'a> {
    pub paths: &'a [PathBuf],
    pub request: Request,
    pub output: &'a Output,
    /// Lint has neither.
    pub work: Option<(Planner, Verifier)>,
    pub extent: Extent,
    pub watch: bool,
}

enum Message {
    Planned {
        plan: Plan,
        review: Box<Review>,
        inputs: BTreeSet<PathBuf>,
    },
    /// What is left to say after the last file.
    AllPlanned(Report),
    Update {
        part: usize,
        update: Update,
    },
}

/// The state of one pass.
#[derive(Default)]
struct Pass {
    parts: Vec<Report>,
    /// For the parts that are about a file, which come first.
    reviews: Vec<Review>,
    /// The parts that have changed since their review.
    changed: BTreeSet<usize>,
    runs: Vec<Run>,
    running: usize,
    all_planned: bool,
}

/// A thread that may walk trees.
pub fn front_end_thread() -> thread::Builder {
    thread::Builder::new().stack_size(sal_ir::address_space::share(sal_syntax::STACK_SIZE, 8))
}

impl Session<'_> {
    pub fn run(&self) -> io::Result<Exit> {
        // Otherwise glibc grows a thread's heap by one system call a page, which takes an eighth of a large lint.
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        // SAFETY: the call takes no pointers.
        unsafe {
            libc::mallopt(libc::M_TOP_PAD, 64 << 20);
        }
        let (interrupt, interrupts) = mpsc::channel();
        if self.work.is_some() {
            let mut again = false;
            // Without a handler Ctrl-C still ends everything, only without a report.
            let _ = ctrlc::set_handler(move || {
                if std::mem::replace(&mut again, true) || interrupt.send(()).is_err() {
                    std::process::exit(130);
                }
            });
        }
        let mut exit = Exit::Undecided;
        loop {
            let mut watcher = self.watch.then(|| Watcher::new(self.paths));
            let finished = self.pass(&interrupts, watcher.as_mut())?;
            if let Some((report, interrupted)) = &finished {
                exit = Exit::of(report);
                if *interrupted {
                    return Ok(exit);
                }
            }
            let Some(mut watcher) = watcher else { return Ok(exit) };
            if finished.is_some() {
                complain("\nWatching for changes; Ctrl-C ends.\n");
                while !watcher.has_changed() {
                    thread::sleep(REFRESH);
                    if interrupts.try_recv().is_ok() {
                        return Ok(exit);
                    }
                }
            }
            complain("\nA file has changed.\n\n");
        }
    }

    /// The report and whether Ctrl-C cut it short, or `None` if a file changed first.
    fn pass(&self, interrupts: &Receiver<()>, mut watcher: Option<&mut Watcher>) -> io::Result<Option<(Report, bool)>> {
        let mut printer = Printer::new(self.output, self.paths)?;
        let (sender, messages) = mpsc::channel();
        // The planning thread takes a place for each file, which is freed when the file is done.
        let (places, taken) = mpsc::sync_channel(FILES_IN_HAND);
        let planning = Planning {
            paths: self.paths.to_vec(),
            request: self.request.clone(),
            extent: self.extent,
            planner: self.work.as_ref().map(|(planner, _)| planner.clone()),
        };
        let planned = sender.clone();
        front_end_thread().spawn(move || planning.run(&places, &planned))?;
        self.work.iter().for_each(|(_, verifier)| verifier.warm());

        let mut pass = Pass::default();
        let (mut interrupted, mut refreshed) = (false, Instant::now());
        while pass.running > 0 || !pass.all_planned {
            match messages.recv_timeout(REFRESH) {
                Ok(Message::Planned { plan, review, inputs }) if !interrupted => {
                    watcher.iter_mut().for_each(|watcher| watcher.add(inputs.iter().cloned()));
                    printer.inputs.extend(inputs);
                    pass.changed.insert(pass.parts.len());
                    pass.reviews.push(*review);
                    if !self.start(&mut pass, plan, &sender) {
                        let _ = taken.try_recv();
                    }
                }
                Ok(Message::AllPlanned(rest)) if !interrupted => {
                    pass.parts.push(rest);
                    pass.all_planned = true;
                }
                Ok(Message::Update { update: Update::Finished, .. }) => {
                    pass.running -= 1;
                    let _ = taken.try_recv();
                }
                Ok(Message::Update { part, update }) => {
                    pass.parts[part].apply(&update);
                    pass.changed.insert(part);
                }
                _ => {}
            }
            if interrupts.try_recv().is_ok() {
                interrupted = true;
                pass.interrupt(&self.paths[0]);
            }
            if refreshed.elapsed() >= REFRESH {
                refreshed = Instant::now();
                pass.review();
                printer.refresh(&pass.parts)?;
                if !interrupted && watcher.as_mut().is_some_and(|watcher| watcher.has_changed()) {
                    return Ok(None);
                }
            }
        }
        pass.review();
        pass.parts.extend(self.work.is_some().then(|| Report { runs: vec![Tool::this_run()], ..Report::default() }));
        Ok(Some((
            printer.finish(pass.parts, self.request.shard, self.request.settings.certificate.as_deref())?,
            interrupted,
        )))
    }

    /// Returns whether a run has started.
    fn start(&self, pass: &mut Pass, plan: Plan, sender: &Sender<Message>) -> bool {
        let (part, sender) = (pass.parts.len(), sender.clone());
        pass.parts.push(Report {
            diagnostics: plan.diagnostics.clone(),
            results: plan.results.clone(),
            ..Report::default()
        });
        let Some((_, verifier)) = self.work.as_ref().filter(|_| plan.has_work()) else { return false };
        pass.runs.push(verifier.start(plan, move |update| drop(sender.send(Message::Update { part, update }))));
        pass.running += 1;
        true
    }
}

impl Pass {
    fn review(&mut self) {
        for part in std::mem::take(&mut self.changed) {
            self.reviews[part].complete(&mut self.parts[part]);
        }
    }

    fn interrupt(&mut self, root: &Path) {
        self.runs.iter().for_each(Run::cancel);
        let message = match std::mem::replace(&mut self.all_planned, true) {
            true => "interrupted before every check had ended",
            false => "interrupted before every model had been read",
        };
        let diagnostics = vec![Diagnostic::new(Severity::Warning, "interrupted", Location::whole(root), message)];
        self.parts.push(Report { diagnostics, ..Report::default() });
    }
}

struct Planning {
    paths: Vec<PathBuf>,
    request: Request,
    extent: Extent,
    planner: Option<Planner>,
}

impl Planning {
    fn run(self, places: &SyncSender<()>, sender: &Sender<Message>) {
        let (models, diagnostics) = files::find_models(&self.paths);
        let mut rest = Report { diagnostics, ..Report::default() };
        let mut selection = Selection::default();
        let mut denies = self.request.settings.deny >= Some(Deny::Warnings);
        let (db, mut projects) = (Database::new(), BTreeSet::new());
        for path in &models {
            let request = Request { shown_as: Some(path.clone()), ..self.request.clone() };
            let Ok(()) = places.send(()) else { return };
            match panic::catch_unwind(AssertUnwindSafe(|| self.plan(&db, path, &request))) {
                Ok((plan, review, inputs)) => {
                    selection.note(&plan);
                    denies |= review.gate.denies_warnings();
                    projects.extend(inputs.iter().filter(|input| input.ends_with(PROJECT_FILE)).cloned());
                    let Ok(()) = sender.send(Message::Planned { plan, review, inputs }) else { return };
                }
                Err(_) => rest.internal_errors.push(format!("{}: the front end panicked", path.display())),
            }
        }
        for project in projects.iter().filter(|_| rest.internal_errors.is_empty()) {
            rest.diagnostics.extend(stale_entries(&db, project, |path| files::find_models(&[path.to_owned()]).0));
        }
        if self.planner.is_some() && rest.internal_errors.is_empty() && !models.is_empty() {
            rest.diagnostics.extend(selection.complaints(&self.request, &self.paths[0]));
        }
        rest.diagnostics.iter_mut().for_each(|it| it.denied = denies && it.severity == Severity::Warning);
        let _ = sender.send(Message::AllPlanned(rest));
    }

    fn plan(&self, db: &Database, path: &Path, request: &Request) -> (Plan, Box<Review>, BTreeSet<PathBuf>) {
        let file = db.file(path);
        let mut plan = match &self.planner {
            Some(planner) => planner(db, file, request),
            None => Plan::from(sal_verify::settings_diagnostics(db, file, request)),
        };
        plan.diagnostics.splice(0..0, sal_verify::front_end_diagnostics(db, file, request));
        let is_in_run = |target: &Path| {
            let mut roots = self.paths.iter().filter_map(|root| root.canonicalize().ok());
            target.canonicalize().is_ok_and(|target| roots.any(|root| target.starts_with(root)))
        };
        let review = Review::new(db, file, request, self.extent, &is_in_run);
        plan.diagnostics.extend(review.gate.diagnostics.iter().cloned());
        (plan, Box::new(review), sal_verify::files_read(db, file, request))
    }
}
