//! Gives a file its new content or leaves it as it was. Its links, owner and permissions are kept.

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

/// What the file must hold at the last moment, so that a save in the meantime is not lost.
pub enum Before {
    Absent,
    Exactly(Vec<u8>),
    Anything,
}

pub fn replace(path: &Path, before: &Before, content: &[u8]) -> io::Result<()> {
    let target = end_of_links(path)?;
    let changed = || io::Error::other("it has changed in the meantime, and is left as it is");
    let old = match (before, fs::metadata(&target)) {
        (Before::Absent, _) => None,
        (_, Err(_)) => return Err(changed()),
        (_, Ok(old)) if !old.is_file() => return Err(io::Error::other("it is not a plain file")),
        (_, Ok(old)) if old.permissions().readonly() => return Err(io::Error::other("the file is read-only")),
        _ => Some(File::options().write(true).open(&target)?),
    };
    let folder = target.parent().unwrap_or(&target);
    let mut new = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    let is_alike = old.as_ref().map_or(Ok(true), |old| make_alike(new.as_file(), old))?;
    new.as_file_mut().write_all(content)?;
    new.as_file().sync_all()?;
    if let Before::Exactly(expected) = before
        && fs::read(&target).ok().as_ref() != Some(expected)
    {
        return Err(changed());
    }
    match old {
        None => new.persist_noclobber(&target).map(drop).map_err(|failure| match failure.error.kind() {
            io::ErrorKind::AlreadyExists => changed(),
            _ => failure.error,
        }),
        Some(old) if is_alike => {
            drop(old);
            new.persist(&target).map(drop).map_err(|failure| failure.error)
        }
        // The new content is safe on disk by now, should this be cut short.
        Some(mut old) => overwrite(&mut old, content).or_else(|error| {
            let (_, copy) = new.keep().map_err(|failure| failure.error)?;
            Err(io::Error::new(error.kind(), format!("{error}; its new content is in {}", copy.display())))
        }),
    }
}

/// The file that `path` stands for, which need not exist yet.
fn end_of_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..64 {
        let Ok(target) = fs::read_link(&path) else { return Ok(path) };
        path.pop();
        path.push(target);
    }
    Err(io::Error::other("its links go round in a circle"))
}

fn overwrite(file: &mut File, content: &[u8]) -> io::Result<()> {
    file.rewind()?;
    file.write_all(content)?;
    file.set_len(content.len() as u64)?;
    file.sync_all()
}

/// Whether `new` could be made to stand in for `old`. Hard links and access lists do not carry over.
#[cfg(unix)]
fn make_alike(new: &File, old: &File) -> io::Result<bool> {
    use std::os::unix::fs::{MetadataExt, fchown};
    let metadata = old.metadata()?;
    let has_owner = fchown(new, Some(metadata.uid()), Some(metadata.gid())).is_ok();
    new.set_permissions(metadata.permissions())?;
    Ok(has_owner && metadata.nlink() == 1 && !has_attributes(old))
}

#[cfg(not(unix))]
fn make_alike(_: &File, _: &File) -> io::Result<bool> {
    Ok(false)
}

#[cfg(target_os = "linux")]
fn has_attributes(file: &File) -> bool {
    // SAFETY: with a size of zero, nothing is written through the pointer.
    unsafe { libc::flistxattr(std::os::fd::AsRawFd::as_raw_fd(file), std::ptr::null_mut(), 0) > 0 }
}

#[cfg(all(unix, not(target_os = "linux")))]
fn has_attributes(_: &File) -> bool {
    false
}
