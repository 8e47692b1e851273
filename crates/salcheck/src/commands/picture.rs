//! `picture`: a module's components, or the state machine of one variable.

use std::io;

use sal_verify::{Config, Diagnostic, Picture, Verifier};
use serde::Serialize;

use super::one_file::{deliver, exit_for, refuse, with_file};
use crate::args::{Draw, PictureFormat};
use crate::door::{Kind, seal};
use crate::exit::Exit;
use crate::output::{json, print_plain};

#[derive(Serialize)]
struct Drawn<'a> {
    diagnostics: &'a [Diagnostic],
    picture: Option<&'a Picture>,
}

pub fn picture(args: &Draw) -> io::Result<Exit> {
    if args.format == PictureFormat::Json && args.destination.output.is_some() {
        return Err(io::Error::other("--output is for --format dot; JSON goes to standard output"));
    }
    let drawn = with_file(&args.file, args.flags.settings(), |db, file, request| {
        let plan = sal_verify::plan_picture(db, file, (&args.module, args.variable.as_deref()), request)?;
        Verifier::new(Config::default()).picture(plan)
    });
    match (args.format, drawn) {
        (PictureFormat::Dot, Ok((picture, inputs))) => {
            deliver(&seal(Kind::Dot, &picture.dot()), None, &args.destination, inputs)
        }
        (PictureFormat::Dot, Err(errors)) => Ok(refuse(&errors)),
        (PictureFormat::Json, drawn) => {
            let diagnostics = drawn.as_ref().err().map_or(&[][..], Vec::as_slice);
            print_plain(&json::render(Drawn { diagnostics, picture: drawn.as_ref().ok().map(|it| &it.0) }, None))?;
            Ok(exit_for(diagnostics))
        }
    }
}
