//! `cutsets`, `bound` and `coverage`.

use std::io;

use sal_verify::settings::Settings;
use sal_verify::{Asker, Diagnostic, Direction, Grounds, Request, Verifier};
use serde::Serialize;

use super::one_file::{exit_for, refuse, with_file};
use crate::args::{Bound, Cutsets, Question, TraceFormat};
use crate::exit::Exit;
use crate::output::answers::Shown;
use crate::output::{json, print_plain, print_styled};

#[derive(Serialize)]
struct Document<'a, A> {
    diagnostics: &'a [Diagnostic],
    answers: &'a [A],
}

fn answer<A: Shown + Serialize>(
    args: &Question,
    settings: Settings,
    ask: impl FnOnce(Asker) -> Result<Vec<A>, Box<Diagnostic>>,
) -> io::Result<Exit> {
    let verifier = Verifier::new(args.flags.config());
    verifier.warm();
    // Each question checks the instance itself, since `bound` takes one that leaves a parameter out.
    let of_file = Settings { instances: Vec::new(), ..settings.clone() };
    let answered = with_file(&args.file, of_file, |db, file, request| {
        let request = Request { settings, assertions: args.assertion.clone(), ..request.clone() };
        ask(Asker { db, file, request: &request, verifier: &verifier, is_cancelled: &|| false })
    });
    let (answers, errors) = answered.map_or_else(|errors| (Vec::new(), errors), |(answers, _)| (answers, Vec::new()));
    if args.format == TraceFormat::Json {
        print_plain(&json::render(Document { diagnostics: &errors, answers: &answers }, None))?;
    } else if errors.is_empty() {
        print_styled(&answers.iter().map(|answer| answer.text(args.quiet)).collect::<String>())?;
    } else {
        return Ok(refuse(&errors));
    }
    let is_firm = |(settled, grounds): (bool, &Grounds)| settled && grounds.assumed.is_empty();
    Ok(if answers.iter().map(Shown::standing).all(is_firm) { exit_for(&errors) } else { Exit::Undecided })
}

pub fn cutsets(args: &Cutsets) -> io::Result<Exit> {
    let faults = args.fault.iter().flat_map(|list| sal_settings::split_outside_brackets(list)).map(str::to_owned);
    let settings = Settings { faults: faults.collect(), ..args.question.flags.settings() };
    answer(&args.question, settings, |asker| asker.cut_sets(args.order))
}

pub fn bound(args: &Bound) -> io::Result<Exit> {
    let (question, settings) = (&args.question, args.question.flags.settings());
    if settings.instances.len() > 1 {
        return Err(io::Error::other("this command takes one instance, not a sweep; --from and --to give a range"));
    }
    let extreme = [(&args.greatest, Direction::Greatest), (&args.least, Direction::Least)];
    match (&args.parameter, &args.module, extreme.into_iter().find_map(|(it, way)| Some((it.as_ref()?, way)))) {
        (Some(name), ..) => answer(question, settings, |it| it.bound(name, &[args.from.clone(), args.to.clone()])),
        (_, Some(module), Some((expression, direction))) => {
            answer(question, settings, |asker| Ok(vec![asker.extreme(module, expression, direction)?]))
        }
        _ => unreachable!("the arguments require one or the other"),
    }
}

pub fn coverage(args: &Question) -> io::Result<Exit> {
    answer(args, args.flags.settings(), |asker| Ok(vec![asker.coverage()?]))
}
