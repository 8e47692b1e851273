//! The components of a module, and the variables between them.

use rustc_hash::{FxHashMap, FxHashSet};
use sal_ir::{Process, System, VarId};
use serde::Serialize;

use crate::Location;
use crate::places::Places;

#[derive(Default, Serialize)]
pub struct Structure {
    /// Each comes after the one that it is in.
    pub compositions: Vec<Composition>,
    pub components: Vec<Component>,
    pub wires: Vec<Wire>,
}

#[derive(Serialize)]
pub struct Composition {
    pub synchronous: bool,
    /// The composition that it is a part of.
    pub within: Option<usize>,
}

/// An instance of a base module.
#[derive(Serialize)]
pub struct Component {
    pub name: String,
    pub location: Location,
    pub within: Option<usize>,
    /// Its LOCAL variables that no other component uses.
    pub locals: Vec<Variable>,
}

/// The variables that the same components set and read. With no writer, they are inputs of the module.
#[derive(Serialize)]
pub struct Wire {
    pub variables: Vec<Variable>,
    pub writers: Vec<usize>,
    /// Without a sole writer that reads what it wrote.
    pub readers: Vec<usize>,
}

/// A whole variable, or one leaf if the others go elsewhere.
#[derive(Serialize)]
pub struct Variable {
    pub name: String,
    pub location: Location,
}

/// Indices of components, in order.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Users {
    writers: Vec<usize>,
    readers: Vec<usize>,
    is_private: bool,
}

fn users(system: &System) -> FxHashMap<VarId, Users> {
    let (bases, mut users) = (system.process.bases(), FxHashMap::<VarId, Users>::default());
    for (index, base) in bases.iter().enumerate() {
        let written = base.commands.iter().flat_map(|command| command.writes()).chain(base.defined.iter().copied());
        FxHashSet::from_iter(written).into_iter().for_each(|var| users.entry(var).or_default().writers.push(index));
        let read = system.state_vars(base.commands.iter().flat_map(|command| command.terms()));
        let read = FxHashSet::from_iter(read.into_iter().chain(base.mentioned.iter().copied()));
        read.into_iter().for_each(|var| users.entry(var).or_default().readers.push(index));
    }
    // What no command changes still belongs to those that initialise and keep it.
    let changed: FxHashSet<VarId> = users.iter().filter(|(_, it)| !it.writers.is_empty()).map(|it| *it.0).collect();
    for (index, base) in bases.iter().enumerate() {
        let kept = base.controlled.iter().filter(|var| !changed.contains(var));
        kept.for_each(|&var| users.entry(var).or_default().writers.push(index));
    }
    for users in users.values_mut() {
        if let [writer] = users.writers[..] {
            users.readers.retain(|&reader| reader != writer);
        }
    }
    for var in &system.locals {
        users.entry(*var).and_modify(|it| it.is_private = it.writers.len() == 1 && it.readers.is_empty());
    }
    users
}

/// `a`, `a[1]` and `a[1].b` for `a[1].b`.
fn prefixes(leaf: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let cuts = leaf.char_indices().filter(move |&(_, character)| {
        let is_cut = depth == 0 && "[.".contains(character);
        depth += i32::from("[(".contains(character)) - i32::from("])".contains(character));
        is_cut
    });
    cuts.map(|(at, _)| &leaf[..at]).chain([leaf])
}

impl Structure {
    /// What has no place of its own gets that of the `module`.
    pub(super) fn new(system: &System, places: &Places, module: &Location) -> Structure {
        let locate = |origin: Option<_>| origin.and_then(|it| places.location(it)).unwrap_or_else(|| module.clone());
        let (mut structure, mut pending) = (Structure::default(), vec![(&system.process, None)]);
        while let Some((process, within)) = pending.pop() {
            let (synchronous, parts): (bool, Vec<&Process>) = match process {
                Process::Base(base) => {
                    let (name, location) = (base.name.clone(), locate(base.origin));
                    structure.components.push(Component { name, location, within, locals: Vec::new() });
                    continue;
                }
                Process::Sync(parts) => (true, parts.iter().collect()),
                Process::Async { branches, .. } => (false, branches.iter().map(|branch| &branch.process).collect()),
            };
            let is_merged = parts.len() < 2
                || within.is_some_and(|outer: usize| structure.compositions[outer].synchronous == synchronous);
            let inner = if is_merged { within } else { Some(structure.compositions.len()) };
            structure.compositions.extend((!is_merged).then_some(Composition { synchronous, within }));
            pending.extend(parts.into_iter().rev().map(|part| (part, inner)));
        }

        let (mut users, unknowns) = (users(system), system.undefined_vars());
        let shown: Vec<VarId> = system.vars.iter().copied().filter(|var| !unknowns.contains(var)).collect();
        let entries = system.entries(&shown).into_iter();
        let parts = entries.flat_map(|entry| entry.leaves.into_iter().map(move |var| (entry.name.clone(), var)));
        let leaf = |(name, var)| {
            (Variable { name, location: locate(system.terms.info(var).origin) }, users.remove(&var).unwrap_or_default())
        };
        let leaves: Vec<(Variable, Users)> = parts.map(leaf).collect();
        // For each path, the users of all its leaves, if they are the same.
        let mut common: FxHashMap<&str, Option<&Users>> = FxHashMap::default();
        for (leaf, users) in &leaves {
            for prefix in prefixes(&leaf.name) {
                let known = common.entry(prefix).or_insert(Some(users));
                *known = known.filter(|known| *known == users);
            }
        }
        let (mut named, mut wires) = (FxHashSet::default(), FxHashMap::default());
        for (leaf, users) in &leaves {
            let name = prefixes(&leaf.name).find(|prefix| common[prefix].is_some()).unwrap_or(&leaf.name);
            if !named.insert((name, users)) {
                continue;
            }
            let variable = Variable { name: name.to_owned(), location: leaf.location.clone() };
            if users.is_private {
                structure.components[users.writers[0]].locals.push(variable);
                continue;
            }
            let wire = *wires.entry(users).or_insert_with(|| {
                let Users { writers, readers, .. } = users.clone();
                structure.wires.push(Wire { variables: Vec::new(), writers, readers });
                structure.wires.len() - 1
            });
            structure.wires[wire].variables.push(variable);
        }
        structure
    }

    pub(super) fn locations_mut(&mut self) -> impl Iterator<Item = &mut Location> {
        let wired = self.wires.iter_mut().flat_map(|wire| &mut wire.variables).map(|variable| &mut variable.location);
        let components = self.components.iter_mut().flat_map(|component| {
            component.locals.iter_mut().map(|variable| &mut variable.location).chain([&mut component.location])
        });
        wired.chain(components)
    }
}
