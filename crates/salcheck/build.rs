//! Lets the binary find Z3: beside itself first, and then where the build found it.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-env-changed=SALCHECK_Z3_BESIDE");
    // A package for other machines must not look in a folder of the one that built it.
    let is_packaged = env::var_os("SALCHECK_Z3_BESIDE").is_some();
    let Ok(directory) = env::var("DEP_SAL_Z3_DIRECTORY") else { return };
    println!("cargo::rustc-env=SALCHECK_Z3_DIRECTORY={}", if is_packaged { "" } else { &directory });
    let beside = match env::var("CARGO_CFG_TARGET_OS").as_deref() {
        Ok("windows") => return,
        Ok("macos") => "@loader_path",
        _ => "$ORIGIN",
    };
    println!("cargo::rustc-link-arg=-Wl,-rpath,{beside}");
    if !is_packaged {
        println!("cargo::rustc-link-arg=-Wl,-rpath,{directory}");
    }
}
