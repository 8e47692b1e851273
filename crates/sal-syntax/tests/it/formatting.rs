use crate::{EVERYTHING, in_context, seeded, significant};
use proptest::prelude::*;
use sal_syntax::{FormatError, format};

#[test]
fn lays_out_every_form() {
    insta::assert_snapshot!(format(EVERYTHING).unwrap());
}

#[test]
fn keeps_the_byte_order_mark_and_line_ends() {
    let saved = |text: &str| format!("\u{FEFF}{}", text.replace('\n', "\r\n"));
    assert_eq!(format(&saved(EVERYTHING)).unwrap(), saved(&format(EVERYTHING).unwrap()));
}

#[test]
fn refuses_a_file_with_a_syntax_error() {
    assert!(matches!(format(&in_context("k: T = ;")), Err(FormatError::Syntax(_))));
}

#[test]
fn does_not_glue_tokens_together() {
    assert_eq!(format(&in_context("k:T=& ' ;")).unwrap(), "c: CONTEXT =\nBEGIN\n  k: T = & ';\nEND\n");
}

proptest! {
    #![proptest_config(seeded(100))]

    /// `format` itself refuses to change a token or a comment.
    #[test]
    fn is_idempotent_wherever_the_comments_and_breaks_are(
        odds in 6..200u8,
        choices in prop::collection::vec(any::<u8>(), 200),
    ) {
        let gaps = ["\n", "\n\n\n", " % behind\n", "\n% above\n", "\n\n% apart\n\n"];
        let mut text = String::new();
        for ((_, range), choice) in significant(EVERYTHING).into_iter().zip(choices.iter().cycle()) {
            text += gaps.get(usize::from(choice % odds)).unwrap_or(&" ");
            text += &EVERYTHING[range];
        }
        let once = format(&text).unwrap();
        prop_assert_eq!(format(&once).unwrap(), once);
    }
}
