//! The one way by which commands write files. It never replaces an input, nor, unless forced, anybody's work.

mod authorship;
mod swap;

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use same_file::{Handle, is_same_file};

pub use authorship::{Kind, seal};
use authorship::{is_order_of, is_ours, is_sealed};
use swap::Before;

/// A larger file is not read to see whose it is.
const MAX_OUTPUT_SIZE: u64 = 256 << 20;

pub struct Door {
    inputs: Vec<PathBuf>,
    force: bool,
}

/// The right to write one file. A command that writes several gets them all first.
pub struct Permit {
    path: PathBuf,
    way: Way,
}

enum Way {
    File(Before),
    /// A device or a pipe, which has nothing to lose.
    Stream,
    /// Standard output by another name.
    StandardOutput,
}

impl Door {
    pub fn new(inputs: impl IntoIterator<Item = PathBuf>, force: bool) -> Door {
        Door { inputs: inputs.into_iter().collect(), force }
    }

    /// For a text from [`seal`].
    pub fn open(&self, path: &Path) -> io::Result<Permit> {
        self.open_if(path, is_ours)
    }

    /// For the variable order of an SMV export. It has no seal, so an earlier one is known by its model.
    pub fn open_order(&self, path: &Path, order: &str, model: &Path) -> io::Result<Permit> {
        let is_of_model =
            |old: &str| read(model).is_some_and(|model| is_order_of(old, &String::from_utf8_lossy(&model)));
        self.open_if(path, |old| old == order || is_of_model(old))
    }

    /// Writes `text`, and keeps what `path` held under the first free name of `path~`, `path.~1~`, ...
    pub fn write_with_backup(&self, path: &Path, text: &str) -> io::Result<()> {
        self.refuse_input(path)?;
        if let Some(old) = read(path).filter(|old| !old.is_empty()) {
            if old == text.as_bytes() {
                return Ok(());
            }
            let names = (0..).map(|number| {
                let mut name = path.as_os_str().to_owned();
                name.push(if number == 0 { "~".to_owned() } else { format!(".~{number}~") });
                PathBuf::from(name)
            });
            let is_spare = |kept: Vec<u8>| kept == old || is_sealed(&String::from_utf8_lossy(&kept));
            let is_free = |name: &PathBuf| match name.symlink_metadata() {
                Ok(metadata) => metadata.is_file() && read(name).is_some_and(is_spare),
                Err(_) => true,
            };
            let backup = names.into_iter().find(is_free).expect("a folder has only so many files");
            if is_sealed(&String::from_utf8_lossy(&old)) {
                self.open_if(&backup, |_| true)?.write(&old)?;
            } else {
                // Moved, so that a file that it is linked to stays as it is.
                fs::rename(path, &backup).map_err(|error| cannot_write(&backup, error))?;
            }
        }
        self.open(path)?.write(text.as_bytes())
    }

    fn open_if(&self, path: &Path, is_ours: impl Fn(&str) -> bool) -> io::Result<Permit> {
        let way = match fs::metadata(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Way::File(Before::Absent),
            Err(error) => return Err(cannot_write(path, error)),
            Ok(metadata) if metadata.is_dir() => return Err(cannot_write(path, io::Error::other("it is a folder"))),
            Ok(metadata) if !metadata.is_file() => Way::Stream,
            Ok(_) => {
                self.refuse_input(path)?;
                if Handle::stdout().is_ok_and(|stdout| Handle::from_path(path).is_ok_and(|file| file == stdout)) {
                    Way::StandardOutput
                } else if self.force {
                    Way::File(Before::Anything)
                } else {
                    let old = read(path).filter(|old| old.is_empty() || is_ours(&String::from_utf8_lossy(old)));
                    let cause = "salcheck did not write it, or it was edited since; `--force` replaces it";
                    Way::File(Before::Exactly(old.ok_or_else(|| refusal(path, cause))?))
                }
            }
        };
        Ok(Permit { path: path.to_owned(), way })
    }

    fn refuse_input(&self, path: &Path) -> io::Result<()> {
        // Only plain files, since the comparison opens them, and a pipe would block.
        let is_same = |input: &&PathBuf| input.is_file() && is_same_file(input, path).unwrap_or(false);
        match self.inputs.iter().filter(|_| path.is_file()).find(is_same) {
            Some(input) => Err(refusal(path, &format!("this command reads it, as {}", input.display()))),
            None => Ok(()),
        }
    }
}

impl Permit {
    /// For `fmt`, whose job is to replace an input, if that still holds what was read.
    pub fn to_rewrite(path: &Path, read: Vec<u8>) -> Permit {
        Permit { path: path.to_owned(), way: Way::File(Before::Exactly(read)) }
    }

    /// As opposed to a device, a pipe or standard output.
    pub fn is_file(&self) -> bool {
        matches!(self.way, Way::File(_))
    }

    pub fn write(self, content: &[u8]) -> io::Result<()> {
        match &self.way {
            Way::File(before) => swap::replace(&self.path, before, content),
            Way::Stream => fs::write(&self.path, content),
            Way::StandardOutput => io::Write::write_all(&mut io::stdout(), content),
        }
        .map_err(|error| cannot_write(&self.path, error))
    }
}

fn read(path: &Path) -> Option<Vec<u8>> {
    fs::metadata(path).ok().filter(|metadata| metadata.is_file() && metadata.len() <= MAX_OUTPUT_SIZE)?;
    fs::read(path).ok()
}

fn refusal(path: &Path, cause: &str) -> io::Error {
    io::Error::other(format!("{} is left as it is: {cause}", path.display()))
}

fn cannot_write(path: &Path, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot write {}: {error}", path.display()))
}
