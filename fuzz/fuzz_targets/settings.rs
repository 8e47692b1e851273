//! Any text can be read as `salcheck.toml` and as directives.
#![no_main]

use sal_sema::Database;
use sal_verify::{Request, settings_diagnostics};

const MODULE: &str = "m: MODULE = BEGIN OUTPUT x: BOOLEAN END;";

fn check(text: &str) {
    let folder = std::env::temp_dir().join(format!("salcheck-fuzz-{}", std::process::id()));
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join("salcheck.toml"), text).unwrap();
    let directives: String =
        text.lines().map(|line| format!("% salcheck: {}\n", line.replacen(" = ", " ", 1))).collect();
    let model =
        format!("{directives}model{{N: NATURAL}}: CONTEXT = BEGIN {MODULE}\n{directives}t: THEOREM m |- G(x); END");
    let mut db = Database::new();
    db.set_search_path(&[], &[]);
    let file = db.set_text(&folder.join("model.sal"), model);
    settings_diagnostics(&db, file, &Request::default());
    sal_verify::survey(&db, file, &|_| true);
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(sal_syntax::STACK_SIZE).spawn_scoped(scope, || check(text)).unwrap();
    });
});
