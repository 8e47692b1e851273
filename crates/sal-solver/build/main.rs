//! Finds a Z3 that suits, or fetches the library that its makers publish as a Python wheel.

mod import_library;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// Z3 renumbers its enumerations now and then. These are the releases whose numbers our bindings have.
const OLDEST: &str = "5.3";
const TOO_NEW: &str = "5.6";
/// As in z3-requirements.txt.
const PINNED: &str = "5.5.0.0";

fn main() {
    println!("cargo::rustc-env=SALCHECK_Z3_OLDEST={OLDEST}\ncargo::rustc-env=SALCHECK_Z3_TOO_NEW={TOO_NEW}");
    println!("cargo::rerun-if-changed=z3-requirements.txt");
    println!("cargo::rerun-if-env-changed=Z3_LIBRARY_PATH_OVERRIDE");
    if env::var_os("CARGO_FEATURE_VENDORED").is_some() || env::var_os("CARGO_FEATURE_GH_RELEASE").is_some() {
        return;
    }
    let directory =
        env::var_os("Z3_LIBRARY_PATH_OVERRIDE").map(PathBuf::from).or_else(installed).unwrap_or_else(fetched);

    // Cargo searches the build directory first, ahead of an older Z3 on the system, and puts it on the library
    // path of tests.
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let is_windows = env::var_os("CARGO_CFG_WINDOWS").is_some();
    let is_msvc = env::var("CARGO_CFG_TARGET_ENV").is_ok_and(|it| it == "msvc");
    for entry in fs::read_dir(&directory).expect("the Z3 directory is readable").flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        if is_windows && name == "libz3.dll" {
            import_library::write(&entry.path(), &out, is_msvc);
        }
        // The wheels for macOS hold DLLs too. On Windows, Z3 needs the C++ runtime that comes with it.
        if name.ends_with(".dll") == is_windows && (is_windows || name.starts_with("libz3.")) {
            println!("cargo::rerun-if-changed={}", entry.path().display());
            let link = out.join(entry.file_name());
            let _ = fs::remove_file(&link);
            #[cfg(unix)]
            std::os::unix::fs::symlink(entry.path(), link).expect("the build directory is writable");
            #[cfg(not(unix))]
            fs::copy(entry.path(), link).expect("the build directory is writable");
        }
    }
    println!("cargo::rustc-link-search=native={}", out.display());
    println!("cargo::metadata=directory={}", directory.display());
}

fn installed() -> Option<PathBuf> {
    let library = pkg_config::Config::new().range_version(OLDEST..TOO_NEW).cargo_metadata(false).probe("z3").ok()?;
    library.link_paths.into_iter().next()
}

fn fetched() -> PathBuf {
    let home = dirs::data_local_dir().expect("the user has a data directory").join("salcheck");
    let package = home.join(format!("z3-{PINNED}"));
    let directory = package.join("z3").join("lib");
    if !directory.is_dir() {
        println!("cargo::warning=fetching Z3 {PINNED} with pip into {}", package.display());
        // Renamed when complete, so that an interrupted or concurrent build never sees half of it.
        let staging = home.join(format!("z3-partial-{}", std::process::id()));
        install(&staging);
        if fs::rename(&staging, &package).is_err() {
            let _ = fs::remove_dir_all(&staging);
        }
    }
    directory
}

fn install(target: &Path) {
    let python = if cfg!(windows) { "python" } else { "python3" };
    let mut pip = Command::new(python);
    pip.args(["-m", "pip", "install", "--quiet", "--no-deps", "--only-binary=:all:", "--require-hashes"]);
    pip.args(["--requirement", "z3-requirements.txt", "--target"]).arg(target);
    assert!(
        pip.status().is_ok_and(|status| status.success()),
        "could not fetch Z3 with `{python} -m pip`. Install pip, or set Z3_LIBRARY_PATH_OVERRIDE to a directory \
         that holds Z3 {PINNED}, or build with `--features vendored`."
    );
}
