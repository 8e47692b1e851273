//! The command line of salcheck, which is also its language server and its worker.

mod args;
mod commands;
mod door;
mod exit;
mod files;
mod legacy;
mod output;
mod selection;
mod session;
mod watch;

use std::ffi::OsString;

use clap::Parser;

use args::{Cli, Command};
use exit::Exit;

fn main() {
    // glibc reserves 64 MB for each thread's own heap, whatever the limit.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    if let Some(limit) = sal_ir::address_space::limit() {
        // SAFETY: the call takes no pointers.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, (limit >> 30).clamp(1, 1024) as i32) };
    }
    if let Err(why) = sal_solver::refuse_unknown_z3(sal_solver::z3_version()) {
        output::complain(&format!("error: {why}\n"));
        std::process::exit(Exit::Internal as i32);
    }
    let words: Vec<OsString> = std::env::args_os().collect();
    if words.len() == 2 && words[1] == sal_verify::worker::SUBCOMMAND {
        sal_verify::worker::serve();
    }
    // For packaging. It is no subcommand, since completions would list even a hidden one.
    if words.len() == 2 && words[1] == "internal-z3-directory" {
        return println!("{}", option_env!("SALCHECK_Z3_DIRECTORY").unwrap_or_default());
    }
    // Trees are walked recursively, and the first thread's stack cannot be sized.
    match session::front_end_thread().spawn(move || std::process::exit(run(words))) {
        Ok(thread) => drop(thread.join()),
        Err(error) => output::complain(&format!("internal error: cannot start a thread: {error}\n")),
    }
    std::process::exit(Exit::Internal as i32);
}

fn run(mut words: Vec<OsString>) -> i32 {
    if let Some(tool) = words.first().and_then(|program| legacy::tool_called(program)) {
        words[0] = tool;
        return legacy::run(&words);
    }
    if words.get(1).is_some_and(|word| word == "abstract") {
        words = words.into_iter().map(args::respell_abstractor_option).collect();
    }
    let cli = Cli::parse_from(words);
    let stray = cli.stray_command();
    let outcome = match cli.command.unwrap_or(Command::Check(cli.check)) {
        Command::Check(_) if let Some(message) = stray => Err(std::io::Error::other(message)),
        Command::Check(args) => commands::check(&args),
        Command::Lint(args) => commands::lint(&args),
        Command::Deadlock(args) => commands::deadlock(&args),
        Command::Simulate(args) if args.interactive => commands::interact(&args),
        Command::Simulate(args) => commands::simulate(&args),
        Command::Tests(args) => commands::tests(&args),
        Command::Cutsets(args) => commands::cutsets(&args),
        Command::Bound(args) => commands::bound(&args),
        Command::Coverage(args) => commands::coverage(&args),
        Command::Abstract(args) => commands::abstraction(&args),
        Command::Export(args) => commands::export(&args),
        Command::Picture(args) => commands::picture(&args),
        Command::Fmt(args) => commands::fmt(&args),
        Command::Merge(args) => commands::merge(&args),
        Command::Completions { shell } => commands::completions(shell),
        Command::Man { output, force } => commands::man(output.as_deref(), force),
        Command::Legacy { words } => return legacy::run(&words),
        Command::Replay(args) => commands::replay(&args),
        Command::Dap => commands::dap(),
        Command::Lsp { .. } => sal_lsp::serve().map(|never| match never {}),
    };
    outcome.unwrap_or_else(|error| {
        output::complain(&format!("error: {}\n", output::printable(&error.to_string())));
        Exit::BadInput
    }) as i32
}
