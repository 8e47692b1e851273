//! The server and its workers, as Linux shows them.

use std::time::{Duration, Instant};

use super::Editor;

/// The state and the parent of a process.
fn stat(id: u32) -> Option<(String, u32)> {
    let stat = std::fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
    let mut fields = stat.rsplit(") ").next()?.split(' ');
    Some((fields.next()?.to_owned(), fields.next()?.parse().ok()?))
}

pub fn workers(editor: &Editor) -> Vec<u32> {
    let ids = std::fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    ids.filter(|&id| stat(id).is_some_and(|(_, parent)| parent == editor.server.id())).collect()
}

pub fn await_end(ids: &[u32]) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while ids.iter().any(|&id| stat(id).is_some_and(|(state, _)| state != "Z")) {
        assert!(Instant::now() < deadline, "one of {ids:?} lives on");
        std::thread::sleep(Duration::from_millis(20));
    }
}

pub fn resident_megabytes(editor: &Editor) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", editor.server.id())).unwrap();
    status.split("RssAnon:").nth(1).unwrap().split_whitespace().next().unwrap().parse::<f64>().unwrap() / 1024.0
}
