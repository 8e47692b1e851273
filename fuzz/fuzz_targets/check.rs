//! Any text can be checked, as SAL and as HybridSAL, and the diagnostics and their fixes lie inside it.
#![no_main]

use sal_sema::Database;
use std::ops::Range;
use std::path::Path;

fn check(text: &str) {
    let mut db = Database::new();
    db.set_search_path(&[], &[]);
    for path in ["no such folder/model.sal", "no such folder/model.hsal"] {
        let file = db.set_text(Path::new(path), text.to_owned());
        for diagnostic in db.diagnostics(file) {
            let edits = diagnostic.suggestions.iter().flat_map(|it| &it.edits);
            for range in edits.map(|it| it.range).chain([diagnostic.range]) {
                assert!(text.get(Range::from(range)).is_some());
            }
        }
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(sal_syntax::STACK_SIZE).spawn_scoped(scope, || check(text)).unwrap();
    });
});
