//! `completions` and `man`.

use std::path::Path;
use std::{fs, io};

use clap::CommandFactory;

use crate::args::Cli;
use crate::door::{Door, Kind, seal};
use crate::exit::Exit;
use crate::output::print_plain;

pub fn completions(shell: clap_complete::Shell) -> io::Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "salcheck", &mut script);
    print_plain(&String::from_utf8_lossy(&script))?;
    Ok(Exit::Success)
}

pub fn man(folder: Option<&Path>, force: bool) -> io::Result<Exit> {
    let mut command = Cli::command().disable_help_subcommand(true);
    command.build();
    let Some(folder) = folder else { return print_plain(&page(&command)?.1).map(|()| Exit::Success) };
    fs::create_dir_all(folder)?;
    let (door, mut pages) = (Door::new([], force), Vec::new());
    for command in command.get_subcommands().chain([&command]) {
        let (name, text) = page(command)?;
        pages.push((door.open(&folder.join(name))?, text));
    }
    pages.into_iter().try_for_each(|(permit, text)| permit.write(text.as_bytes()))?;
    Ok(Exit::Success)
}

/// The name of its file, and its text.
fn page(command: &clap::Command) -> io::Result<(String, String)> {
    let (page, mut text) = (clap_mangen::Man::new(command.clone()), Vec::new());
    page.render(&mut text)?;
    Ok((page.get_filename(), seal(Kind::ManualPage, &String::from_utf8_lossy(&text))))
}
