//! Checker and language server for SAL and HybridSAL.

fn main() {}
