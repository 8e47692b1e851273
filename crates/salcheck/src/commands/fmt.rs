//! `fmt`.

use std::path::Path;
use std::{fs, io};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use sal_syntax::FormatError;
use sal_verify::{Diagnostic, Severity, Source};

use crate::args::Fmt;
use crate::door::Permit;
use crate::exit::Exit;
use crate::files;
use crate::output::human::Human;
use crate::output::{complain, print_plain, printable};

pub fn fmt(args: &Fmt) -> io::Result<Exit> {
    let (models, mut errors) = files::find_models(&args.paths);
    let mut unformatted = false;
    for path in &models {
        match formatted(path) {
            Ok(None) => {}
            Ok(Some(_)) if args.check => {
                unformatted = true;
                print_plain(&format!("{} is not formatted\n", printable(&path.to_string_lossy())))?;
            }
            Ok(Some((permit, bytes))) => {
                let failure = permit.write(&bytes).err();
                errors.extend(failure.map(|cause| files::error("unwritable", path, cause.to_string())));
            }
            Err(error) => errors.push(*error),
        }
    }
    errors.iter().for_each(|error| complain(&Human::default().diagnostic(error)));
    Ok(match errors.iter().find(|error| error.severity == Severity::Error) {
        _ if errors.iter().any(|error| error.code == "internal-error") => Exit::Internal,
        Some(_) => Exit::BadInput,
        None if unformatted => Exit::Contradicted,
        None => Exit::Success,
    })
}

/// The file's new bytes, in the encoding that it has, unless they are the same.
fn formatted(path: &Path) -> Result<Option<(Permit, Vec<u8>)>, Box<Diagnostic>> {
    let left_alone = |error| Box::new(Diagnostic { help: Some("the file was left as it is".to_owned()), ..error });
    let unreadable = |cause: String| left_alone(files::error("unreadable", path, cause));
    if fs::metadata(path).is_ok_and(|metadata| metadata.len() > sal_syntax::MAX_FILE_SIZE as u64) {
        return Err(unreadable(sal_sema::ReadError::TooLarge.to_string()));
    }
    let bytes = fs::read(path).map_err(|cause| unreadable(format!("cannot read this file: {cause}")))?;
    let (encoding, mark) = Encoding::for_bom(&bytes).unwrap_or((UTF_8, 0));
    let text = (encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark..])).ok_or_else(|| {
        unreadable(format!("this file is not valid {}, so formatting would lose characters", encoding.name()))
    })?;
    let new = sal_syntax::format(&text).map_err(|error| match &error {
        FormatError::Syntax(syntax) => {
            let location = Source::new(path.to_owned(), text.as_ref().into()).location(syntax.range);
            left_alone(Diagnostic::new(Severity::Error, "syntax", location, error.to_string()))
        }
        _ => left_alone(files::error("internal-error", path, error.to_string())),
    })?;
    // `encoding_rs` reads UTF-16 but does not write it.
    let body: Vec<u8> = match encoding {
        _ if new == text => return Ok(None),
        utf_16 if utf_16 == UTF_16LE => new.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        utf_16 if utf_16 == UTF_16BE => new.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => new.into_bytes(),
    };
    let new = [&bytes[..mark], &body].concat();
    Ok(Some((Permit::to_rewrite(path, bytes), new)))
}
