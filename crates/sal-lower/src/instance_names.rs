//! Tells apart the instances of one base module, and their locals.

use rustc_hash::{FxHashMap, FxHashSet};
use sal_ir::{Process, VarId};

/// What is gathered while a system is wired.
#[derive(Default)]
pub(crate) struct InstanceNames {
    /// For each base module, the declared modules around it, outermost first.
    pub paths: Vec<Vec<String>>,
    /// The leaves of the locals that composition has put into tuples, since they had the same name.
    pub paired: FxHashSet<VarId>,
    /// Each of those with its base module, and its name there.
    pub locals: Vec<(VarId, usize, String)>,
}

impl InstanceNames {
    /// Renames the base modules that share a name, and returns the labels of the paired locals.
    pub fn apply(self, process: &mut Process) -> Vec<(VarId, String)> {
        let mut bases = process.bases_mut();
        let mut names: Vec<String> = bases.iter().map(|base| base.name.clone()).collect();
        let members = count(self.paths.iter().flatten());
        for namesakes in repeated(&names) {
            let among = count(namesakes.iter().flat_map(|&at| &self.paths[at]));
            for &at in &namesakes {
                let path = &self.paths[at];
                names[at] = match path.iter().rfind(|outer| among[outer] == 1) {
                    Some(outer) if members[outer] == 1 => outer.clone(),
                    Some(outer) => format!("{outer}.{}", names[at]),
                    None => {
                        let own = path.iter().filter(|outer| among[outer] < namesakes.len());
                        own.map(|outer| format!("{outer}.")).collect::<String>() + &names[at]
                    }
                };
            }
        }
        for namesakes in repeated(&names) {
            namesakes.into_iter().zip(1..).for_each(|(at, number)| names[at] += &format!("#{number}"));
        }
        let label = |(leaf, base, local): (VarId, usize, String)| {
            let whole = local.trim_start_matches('#').strip_prefix("tag(").and_then(|rest| rest.strip_suffix(')'));
            (leaf, format!("{}.{}", names[base], whole.unwrap_or(&local)))
        };
        let labels = self.locals.into_iter().map(label).collect();
        bases.iter_mut().zip(names).for_each(|(base, name)| base.name = name);
        labels
    }
}

fn count<'a>(names: impl Iterator<Item = &'a String>) -> FxHashMap<&'a String, usize> {
    let mut counts = FxHashMap::default();
    names.for_each(|name| *counts.entry(name).or_default() += 1);
    counts
}

/// The positions of each name that occurs more than once.
fn repeated(names: &[String]) -> Vec<Vec<usize>> {
    let mut positions: FxHashMap<&String, Vec<usize>> = FxHashMap::default();
    names.iter().enumerate().for_each(|(at, name)| positions.entry(name).or_default().push(at));
    positions.into_values().filter(|positions| positions.len() > 1).collect()
}
