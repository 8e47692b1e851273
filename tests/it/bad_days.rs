//! Faults, injected into real runs. Workers are found through /proc.

use std::io::{BufRead, BufReader};
use std::process::Child;
use std::time::{Duration, Instant};
use std::{fs, thread};

use crate::support::{COUNTER, ENDLESS, Finished, Sandbox};

fn eventually<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(120);
    while Instant::now() < deadline {
        if let Some(found) = probe() {
            return found;
        }
        thread::sleep(Duration::from_millis(10));
    }
    panic!("gave up waiting for {what}")
}

fn status_field(pid: u32, field: &str) -> Option<String> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    Some(status.lines().find_map(|line| line.strip_prefix(field))?.trim().to_owned())
}

/// The children of `parent` that have taken an order: they have threads for it, the checker and an engine.
fn busy_workers(parent: &Child) -> Vec<u32> {
    let is_busy = |pid: &u32| {
        status_field(*pid, "PPid:") == Some(parent.id().to_string())
            && status_field(*pid, "Threads:").and_then(|count| count.parse::<u32>().ok()) >= Some(6)
    };
    let processes = fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    processes.filter(is_busy).collect()
}

fn busy_worker(parent: &Child) -> u32 {
    eventually("a busy worker", || busy_workers(parent).first().copied())
}

fn signal(pid: u32, signal: i32) {
    // SAFETY: the call takes no pointers.
    assert_eq!(unsafe { libc::kill(pid as i32, signal) }, 0);
}

fn wait_until_gone(pid: u32) {
    eventually("the worker to end", || {
        status_field(pid, "State:").is_none_or(|state| state.starts_with('Z')).then_some(())
    });
}

/// A run whose only busy worker is on `endless`, since `easy` has reached the cache.
fn start_endless(sandbox: &Sandbox, timeout: &str) -> (Child, u32) {
    let args = ["endless.sal", "--no-hollow-checks", "--timeout", timeout, "--format", "json"];
    let child = sandbox.command(&args).spawn().unwrap();
    eventually("a verdict", || sandbox.cache_entries().pop());
    let worker = eventually("one busy worker", || <[u32; 1]>::try_from(busy_workers(&child)).ok());
    (child, worker[0])
}

fn finish(child: Child) -> Finished {
    child.wait_with_output().unwrap().into()
}

#[test]
fn a_crash_costs_one_result() {
    let sandbox = Sandbox::with(&[("endless.sal", ENDLESS)]);
    let (child, worker) = start_endless(&sandbox, "100");
    signal(worker, libc::SIGKILL);
    let run = finish(child);
    assert_eq!((run.status, &*run.verdicts()), (3, "endless unknown(crash), easy proved"));
    assert!(run.result("endless")["detail"].as_str().unwrap().contains("SIGKILL"));
}

#[test]
fn assertions_that_shared_a_crashed_worker_are_tried_alone() {
    let model =
        ENDLESS.replace("  easy: THEOREM rest |- G(y);", "% salcheck: engine bmc\n twin: THEOREM grow |- G(x >= -1);");
    let sandbox = Sandbox::with(&[("endless.sal", &model)]);
    let child = sandbox.command(&["endless.sal", "--timeout", "3", "--format", "json"]).spawn().unwrap();
    for _ in ["both together", "the first alone"] {
        let worker = busy_worker(&child);
        signal(worker, libc::SIGKILL);
        wait_until_gone(worker);
    }
    assert_eq!(finish(child).verdicts(), "endless unknown(crash), twin unknown(timeout)");
}

#[test]
fn a_frozen_worker_is_killed_at_its_time_limit() {
    let sandbox = Sandbox::with(&[("endless.sal", ENDLESS)]);
    let (child, worker) = start_endless(&sandbox, "3");
    signal(worker, libc::SIGSTOP);
    assert_eq!(finish(child).verdicts(), "endless unknown(timeout), easy proved");
    wait_until_gone(worker);
}

#[test]
fn running_out_of_memory_costs_one_result() {
    let model = ENDLESS.replace("  endless: THEOREM", "  % salcheck: memory 1\n  endless: THEOREM");
    let run = Sandbox::with(&[("endless.sal", &model)]).report(&["endless.sal"]);
    assert_eq!((run.status, &*run.verdicts()), (3, "endless unknown(memory), easy proved"));
}

#[test]
fn ctrl_c_reports_what_is_known_and_leaves_no_process() {
    let sandbox = Sandbox::with(&[("endless.sal", ENDLESS)]);
    let (child, worker) = start_endless(&sandbox, "100");
    signal(child.id(), libc::SIGINT);
    let run = finish(child);
    assert_eq!((run.status, &*run.verdicts()), (3, "endless unknown(cancelled), easy proved"));
    wait_until_gone(worker);
}

#[test]
fn an_interrupted_run_never_passes_when_merged() {
    let sandbox = Sandbox::with(&[("endless.sal", ENDLESS)]);
    for (shard, status) in [(&["--shard", "1/1"][..], 2), (&[], 3)] {
        let child = sandbox.command(&["endless.sal", "--format", "json"]).args(shard).spawn().unwrap();
        busy_worker(&child);
        signal(child.id(), libc::SIGINT);
        let mut report = finish(child).json();
        // As if it had been stopped between two files.
        report["results"] = serde_json::json!([]);
        sandbox.write("part.json", report.to_string());
        assert_eq!(sandbox.run(&["merge", "part.json"]).status, status);
    }
}

#[test]
fn waiting_modules_have_no_threads_and_get_a_turn() {
    let module = |n| {
        format!(
            "m{n}: MODULE = BEGIN INPUT i: NATURAL OUTPUT x: INTEGER INITIALIZATION x = {n} TRANSITION x' = x + i END; p{n}: THEOREM m{n} |- G(x >= 0);\n"
        )
    };
    let model = format!("many: CONTEXT = BEGIN {} END", (0..300).map(module).collect::<String>());
    let sandbox = Sandbox::with(&[("many.sal", &model)]);
    let child = sandbox.command(&["many.sal", "--engine", "bmc", "--jobs", "1", "--format", "json"]).spawn().unwrap();
    let first = busy_worker(&child);
    assert!(status_field(child.id(), "Threads:").unwrap().parse::<u32>().unwrap() < 20);
    wait_until_gone(first);
    signal(child.id(), libc::SIGINT);
    assert_eq!(finish(child).verdicts().matches("unknown(cancelled)").count(), 300);
}

#[test]
fn no_worker_outlives_a_killed_parent() {
    let sandbox = Sandbox::with(&[("endless.sal", ENDLESS)]);
    let (mut child, worker) = start_endless(&sandbox, "1000");
    child.kill().unwrap();
    child.wait().unwrap();
    wait_until_gone(worker);
}

#[test]
fn a_closed_pipe_is_not_a_panic() {
    let sandbox = Sandbox::with(&[("counter.sal", COUNTER)]);
    for (args, status) in
        [(&["counter.sal"][..], 1), (&["counter.sal", "--format", "json"], 1), (&["completions", "zsh"], 0)]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let run = Finished::from(sandbox.command(args).stdout(writer).output().unwrap());
        assert_eq!((run.status, &*run.stderr), (status, ""));
    }
}

#[test]
fn a_full_disk_stops_no_check_and_damages_no_file() {
    let untidy = COUNTER.replace("  bounded", "bounded");
    let sandbox = Sandbox::with(&[("counter.sal", &untidy), ("report.html", "the old report")]);
    // With a file size limit of zero every write fails, as on a full disk.
    let run = |args: &[&str]| -> Finished {
        let script = ["-c", "trap '' XFSZ; ulimit -f 0; exec \"$0\" \"$@\"", env!("CARGO_BIN_EXE_salcheck")];
        sandbox.program("sh").args(script).args(args).output().unwrap().into()
    };
    assert_eq!(run(&["counter.sal", "--assertion", "bounded"]).status, 0);
    assert_eq!(run(&["fmt", "counter.sal"]).status, 2);
    assert_eq!(run(&["counter.sal", "--assertion", "bounded", "--report", "report.html", "--force"]).status, 2);
    assert_eq!((sandbox.read("counter.sal"), &*sandbox.read("report.html")), (untidy, "the old report"));
    assert_eq!(fs::read_dir(sandbox.path("")).unwrap().count(), 3, "a temporary file was left behind");

    let full = fs::OpenOptions::new().write(true).open("/dev/full").unwrap();
    let unreported = sandbox.command(&["counter.sal", "--assertion", "bounded"]).stdout(full).output().unwrap();
    assert_eq!(unreported.status.code(), Some(2), "a report that was lost must not pass");
}

#[test]
fn watch_checks_again_when_a_used_context_changes() {
    let limits = |top: &str| format!("limits: CONTEXT = BEGIN top: INTEGER = {top}; END");
    let sandbox =
        Sandbox::with(&[("counter.sal", &COUNTER.replace("x < 3", "x < limits!top")), ("limits.sal", &limits("3"))]);
    let mut child = sandbox.command(&["counter.sal", "--assertion", "bounded", "--watch"]).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.any(|line| line == "1 proved"));
    sandbox.write("limits.sal", limits("10"));
    assert!(lines.any(|line| line.starts_with("1 refuted")));
    signal(child.id(), libc::SIGINT);
    assert_eq!(child.wait().unwrap().code(), Some(1));
}
