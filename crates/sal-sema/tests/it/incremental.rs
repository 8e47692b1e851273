//! An edit recomputes what it affects, and no more.

use crate::{open, path};
use sal_sema::{Code, Database};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

fn model(modules: usize, first_step: &str) -> String {
    let module = |index, step| format!("m{index}: MODULE = BEGIN OUTPUT x: INTEGER TRANSITION x' = x + {step} END;\n");
    let others: String = (1..modules).map(|index| module(index, "1")).collect();
    format!("m: CONTEXT = BEGIN\n{}{others}END", module(0, first_step))
}

fn checks_after_edit(modules: usize) -> usize {
    let checks = Arc::new(AtomicUsize::new(0));
    let counter = checks.clone();
    let db = Database::with_observer(move |query| {
        counter.fetch_add(query.contains("check").into(), Ordering::Relaxed);
    });
    let (mut db, file) = open(db, &[("m.sal", &model(modules, "1"))]);
    assert_eq!(db.diagnostics(file), []);
    assert!(checks.swap(0, Ordering::Relaxed) >= modules);
    db.set_text(&path("m.sal"), model(modules, "1000 % moves everything below\n"));
    assert_eq!(db.diagnostics(file), []);
    checks.load(Ordering::Relaxed)
}

#[test]
fn an_edit_checks_only_its_own_declaration_again() {
    assert_eq!(checks_after_edit(50), checks_after_edit(2));
}

#[test]
fn an_edit_to_a_context_reaches_its_users() {
    let library = |ty| format!("library: CONTEXT = BEGIN T: TYPE = {ty}; END");
    let files = [("m.sal", "m: CONTEXT = BEGIN k: library!T = 1; END"), ("library.sal", &library("INTEGER"))];
    let (mut db, file) = open(Database::new(), &files);
    assert_eq!(db.diagnostics(file), []);
    db.set_text(&path("library.sal"), library("BOOLEAN"));
    assert_eq!(db.diagnostics(file).iter().map(|it| it.code).collect::<Vec<_>>(), [Code::TypeMismatch]);
}
