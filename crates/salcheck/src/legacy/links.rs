//! Links to this program under the names of SAL's tools.

use std::fs;
use std::io;
use std::path::Path;

use super::invocation::say;
use super::tool::Tool;

#[cfg(unix)]
use std::os::unix::fs::symlink as link;
#[cfg(windows)]
use std::os::windows::fs::symlink_file as link;

/// Replaces only links to a salcheck, so that an installed SAL is never overwritten.
pub fn create(folder: &Path) -> Result<(), String> {
    let program = std::env::current_exe().map_err(|error| format!("cannot find this program: {error}"))?;
    let paths = Tool::ALL.map(|tool| folder.join(tool.name()).with_extension(std::env::consts::EXE_EXTENSION));
    let is_ours = |path: &Path| fs::read_link(path).is_ok_and(|target| target.file_name() == program.file_name());
    if let Some(taken) = paths.iter().find(|path| path.symlink_metadata().is_ok() && !is_ours(path)) {
        return Err(format!("{} exists and is not a link to salcheck; choose another folder", taken.display()));
    }
    for path in &paths {
        let make = || -> io::Result<()> {
            fs::create_dir_all(folder)?;
            if is_ours(path) {
                fs::remove_file(path)?;
            }
            link(&program, path)
        };
        make().map_err(|error| format!("cannot create {}: {error}", path.display()))?;
        say(&format!("{}\n", path.display()))?;
    }
    Ok(())
}
