//! The composition tree, and what stands still when one of its branches moves.

use rustc_hash::{FxHashMap, FxHashSet};
use sal_ir::{Base, Branch, Process, VarId};
use sal_sema::hir::Composition;

pub(crate) enum Wired {
    /// With the variables that stand still whenever it does not move, whoever else claims them.
    Base(Base, Vec<VarId>),
    Composed(Composition, Vec<Wired>),
    /// With further variables that are its to change, though no command does.
    Owning(Box<Wired>, Vec<VarId>),
}

pub(crate) struct Assembled {
    pub process: Process,
    owned: Vec<VarId>,
    private: Vec<VarId>,
}

impl Wired {
    pub fn compose(composition: Composition, parts: Vec<Wired>) -> Wired {
        let flatten = |part: Wired| match part {
            Wired::Composed(inner, parts) if inner == composition => parts,
            other => vec![other],
        };
        Wired::Composed(composition, parts.into_iter().flat_map(flatten).collect())
    }

    pub fn bases(&self) -> Vec<&Base> {
        match self {
            Wired::Base(base, _) => vec![base],
            Wired::Composed(_, parts) => parts.iter().flat_map(Wired::bases).collect(),
            Wired::Owning(inner, _) => inner.bases(),
        }
    }

    pub fn bases_mut(&mut self) -> Vec<&mut Base> {
        match self {
            Wired::Base(base, _) => vec![base],
            Wired::Composed(_, parts) => parts.iter_mut().flat_map(Wired::bases_mut).collect(),
            Wired::Owning(inner, _) => inner.bases_mut(),
        }
    }

    pub fn has_interleaving(&self) -> bool {
        match self {
            Wired::Base(..) => false,
            Wired::Composed(composition, parts) => {
                *composition == Composition::Async || parts.iter().any(Wired::has_interleaving)
            }
            Wired::Owning(inner, _) => inner.has_interleaving(),
        }
    }

    pub fn owned(&self) -> Vec<VarId> {
        match self {
            Wired::Base(base, _) => base.controlled.clone(),
            Wired::Composed(_, parts) => parts.iter().flat_map(Wired::owned).collect(),
            Wired::Owning(inner, more) => [&inner.owned()[..], more].concat(),
        }
    }

    /// A variable that is `defined` anywhere is in no frame.
    pub fn assemble(self, defined: &FxHashSet<VarId>) -> Assembled {
        let union = |lists: &mut dyn Iterator<Item = &Vec<VarId>>| {
            let mut vars: Vec<VarId> = lists.flatten().copied().collect();
            vars.sort_unstable();
            vars.dedup();
            vars
        };
        match self {
            Wired::Base(base, private) => {
                Assembled { owned: base.controlled.clone(), private, process: Process::Base(base) }
            }
            Wired::Owning(inner, more) => {
                let mut inner = inner.assemble(defined);
                inner.owned.extend(more.into_iter().filter(|var| !defined.contains(var)));
                inner
            }
            Wired::Composed(composition, parts) => {
                let parts: Vec<Assembled> = parts.into_iter().map(|part| part.assemble(defined)).collect();
                let (owned, private) =
                    (union(&mut parts.iter().map(|it| &it.owned)), union(&mut parts.iter().map(|it| &it.private)));
                if composition == Composition::Sync {
                    return Assembled {
                        process: Process::Sync(parts.into_iter().map(|it| it.process).collect()),
                        owned,
                        private,
                    };
                }
                let mut holders: FxHashMap<VarId, Vec<usize>> = FxHashMap::default();
                for (at, part) in parts.iter().enumerate() {
                    part.private.iter().for_each(|&var| holders.entry(var).or_default().push(at));
                }
                let branch = |(at, Assembled { process, mut owned, .. }): (usize, Assembled)| {
                    owned.retain(|var| {
                        holders.get(var).is_none_or(|holders| holders.iter().all(|&holder| holder == at))
                    });
                    Branch { process, writes: owned }
                };
                let branches = parts.into_iter().enumerate().map(branch).collect();
                Assembled { process: Process::Async { branches, frame: owned.clone() }, owned, private }
            }
        }
    }
}
