//! How large an engine's data may grow.

use sal_ir::Options;

/// The most nodes in a set that is handed to the checker, by default and when certificates are wanted.
const CHECKED_NODES: usize = 400;
const CERTIFIED_NODES: usize = 200_000;

/// An engine has all the memory if it was chosen by name, and otherwise so many quarters.
pub fn megabytes(options: &Options, quarters: u64) -> u64 {
    if options.engine == "auto" { options.memory_megabytes.div_ceil(4) * quarters } else { options.memory_megabytes }
}

pub fn certificate_nodes(options: &Options) -> usize {
    if options.certificate { CERTIFIED_NODES } else { CHECKED_NODES }
}

pub fn too_large(options: &Options) -> String {
    let hint = if options.certificate { "" } else { " (`--certificate` raises that limit)" };
    format!("the set of states has more than {} nodes{hint}", certificate_nodes(options))
}
