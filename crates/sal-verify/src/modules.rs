//! What can be asked of a file's modules. It lowers nothing.

use rustc_hash::FxHashSet;
use sal_sema::{Database, DeclId, DeclKind, File, Res};

use crate::Request;
use crate::outline::Outline;
use crate::sources::Sources;

pub struct Modules {
    /// The actuals that the file's settings give its context.
    pub instances: Vec<String>,
    /// The names of those that have no error, and an instance if they need one.
    pub usable: FxHashSet<String>,
    pub with_flows: FxHashSet<String>,
}

pub fn modules(db: &Database, file: File) -> Modules {
    let request = Request::default();
    let outline = Outline::new(&Sources::new(db, file, &request), &request.settings);
    let instances: Vec<&str> = outline.instances(&outline.file.settings).into_iter().flatten().collect();
    let is_instantiated = !outline.is_parametric || instances.iter().any(|it| db.instance(file, it).is_ok());
    let (mut usable, mut with_flows) = Default::default();
    let add = |set: &mut FxHashSet<String>, decl| set.insert(db.name_of(decl).to_owned());
    for &decl in db.decls(file).iter().filter(|&&decl| db.kind_of(decl) == DeclKind::Module) {
        if is_instantiated && db.broken_dependency(decl).is_none() {
            add(&mut usable, decl);
        }
        if has_flows(db, decl) {
            add(&mut with_flows, decl);
        }
    }
    Modules { instances: instances.into_iter().map(str::to_owned).collect(), usable, with_flows }
}

fn has_flows(db: &Database, module: DeclId) -> bool {
    let (mut seen, mut pending) = (FxHashSet::from_iter([module]), vec![module]);
    while let Some(decl) = pending.pop() {
        let checked = db.checked(decl);
        if db.body(decl).names().any(|(name, _)| matches!(checked.res(name), Res::Derivative(_))) {
            return true;
        }
        pending
            .extend(checked.uses().iter().filter(|&&used| db.kind_of(used) == DeclKind::Module && seen.insert(used)));
    }
    false
}
