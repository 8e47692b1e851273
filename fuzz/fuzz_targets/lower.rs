//! Whatever the type checker accepts is flattened or refused, and its formulas can be built.
#![no_main]

use sal_sema::Database;
use std::path::Path;

fn lower(text: &str) {
    let mut db = Database::new();
    db.set_search_path(&[], &[]);
    let file = db.set_text(Path::new("no such folder/model.sal"), text.to_owned());
    for lowered in sal_lower::lower_assertions(&db, file, None, db.decls(file), sal_lower::Budget::default()).problems {
        let system = &lowered.problem.system;
        for formula in [system.state_formula(), system.init_formula()] {
            assert!(!system.terms.has_next(formula) && !system.terms.is_temporal(formula));
        }
        assert!(!system.terms.is_temporal(system.step_formula()));
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(sal_syntax::STACK_SIZE).spawn_scoped(scope, || lower(text)).unwrap();
    });
});
