//! Lets the binary find Z3: beside itself first, and then where the build found it.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let Ok(directory) = env::var("DEP_SAL_Z3_DIRECTORY") else { return };
    let beside = match env::var("CARGO_CFG_TARGET_OS").as_deref() {
        Ok("windows") => return,
        Ok("macos") => "@loader_path",
        _ => "$ORIGIN",
    };
    println!("cargo::rustc-link-arg=-Wl,-rpath,{beside}");
    println!("cargo::rustc-link-arg=-Wl,-rpath,{directory}");
    println!("cargo::rustc-env=SALCHECK_Z3_DIRECTORY={directory}");
}
