//! Formatting changes only whitespace, and changes nothing the second time.
#![no_main]

use sal_syntax::{FormatError, format};

libfuzzer_sys::fuzz_target!(|text: &str| {
    match format(text) {
        Ok(once) => assert_eq!(format(&once).as_ref(), Ok(&once)),
        Err(error) => assert_ne!(error, FormatError::ChangedTokens),
    }
});
