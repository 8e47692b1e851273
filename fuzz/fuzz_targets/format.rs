//! Formatting changes only whitespace, and changes nothing the second time.
#![no_main]

use sal_syntax::{FormatError, format};

fn check(text: &str) {
    match format(text) {
        Ok(once) => assert_eq!(format(&once).as_ref(), Ok(&once)),
        Err(error) => assert_ne!(error, FormatError::ChangedTokens),
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(sal_syntax::STACK_SIZE).spawn_scoped(scope, || check(text)).unwrap();
    });
});
