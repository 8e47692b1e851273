//! `check`, `deadlock` and `lint`.

use std::io;
use std::sync::Arc;

use sal_verify::{Extent, Request, Verifier};

use crate::args::{Check, Deadlock, Lint};
use crate::exit::Exit;
use crate::session::Session;

pub fn check(args: &Check) -> io::Result<Exit> {
    let settings = args.flags.settings();
    let is_whole = args.assertion.is_empty() && settings.instances.is_empty() && settings.hollow_checks.is_none();
    Session {
        paths: &args.paths,
        request: Request { settings, assertions: args.assertion.clone(), shard: args.shard, ..Request::default() },
        output: &args.output,
        work: Some((Arc::new(sal_verify::plan_with_deadlocks), Verifier::new(args.flags.config()))),
        extent: if is_whole { Extent::Whole } else { Extent::Part },
        watch: args.watch,
    }
    .run()
}

pub fn deadlock(args: &Deadlock) -> io::Result<Exit> {
    let modules = args.module.clone();
    Session {
        paths: std::slice::from_ref(&args.file),
        request: Request { settings: args.flags.settings(), ..Request::default() },
        output: &args.output,
        work: Some((
            Arc::new(move |db, file, request| sal_verify::plan_deadlock(db, file, &modules, request)),
            Verifier::new(args.flags.config()),
        )),
        extent: Extent::Part,
        watch: false,
    }
    .run()
}

pub fn lint(args: &Lint) -> io::Result<Exit> {
    let request = Request { settings: args.flags.settings(), ..Request::default() };
    Session {
        paths: &args.paths,
        request,
        output: &args.output,
        work: None,
        extent: Extent::FrontEnd,
        watch: args.watch,
    }
    .run()
}
