//! `completions` and `man`.

use std::path::Path;
use std::{fs, io};

use clap::CommandFactory;

use crate::args::Cli;
use crate::exit::Exit;
use crate::output::print_plain;

pub fn completions(shell: clap_complete::Shell) -> io::Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "salcheck", &mut script);
    print_plain(&String::from_utf8_lossy(&script))?;
    Ok(Exit::Success)
}

pub fn man(folder: Option<&Path>) -> io::Result<Exit> {
    if let Some(folder) = folder {
        fs::create_dir_all(folder)?;
        clap_mangen::generate_to(Cli::command(), folder)?;
    } else {
        let mut page = Vec::new();
        clap_mangen::Man::new(Cli::command()).render(&mut page)?;
        print_plain(&String::from_utf8_lossy(&page))?;
    }
    Ok(Exit::Success)
}
