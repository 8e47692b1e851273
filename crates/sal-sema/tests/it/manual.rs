//! `docs/diagnostics.md` is the table of codes.

use sal_sema::Code;
use std::fmt::Write;
use std::path::Path;

const UPDATE: &str = "UPDATE_DOCS=1 cargo test -p sal-sema manual";

fn page() -> String {
    let mut page = format!(
        "# Diagnostics\n\n<!-- Generated from crates/sal-sema/src/codes.rs by `{UPDATE}`. -->\n\n\
         Every error and warning has a stable code, shown as in `error[unknown-name]`. An error gives exit status 2.\n\
         A warning changes it only if it is [denied](sign-off.md#denying-warnings).\n"
    );
    for codes in Code::ALL.chunk_by(|a, b| a.topic() == b.topic()) {
        write!(page, "\n## {}\n\n| Code | Severity | Meaning |\n|---|---|---|\n", codes[0].topic()).unwrap();
        for code in codes {
            let severity = code.severity().name();
            writeln!(page, "| `{code}` | {severity} | {} |", code.explanation().replace('|', "\\|")).unwrap();
        }
    }
    page
}

#[test]
fn the_page_of_diagnostics_is_current() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/diagnostics.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&path, page()).unwrap();
    }
    assert!(std::fs::read_to_string(&path).unwrap().lines().eq(page().lines()), "out of date: run `{UPDATE}`");
}
