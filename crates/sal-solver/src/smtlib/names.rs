//! Symbols for users' names. A variable's has an `@`, and those of a sort end in its number, so none can clash with
//! another or with SMT-LIB's own.

use rustc_hash::FxHashMap;
use sal_ir::{Sort, SortKind, Terms, VarId, VarKind};

/// A symbol is repeated at each use.
const LONGEST: usize = 80;

fn readable(name: &str, allowed: &str) -> String {
    let start = if name.starts_with(|it: char| it.is_ascii_alphabetic()) { "" } else { "_" };
    let keep = |it: char| if it.is_ascii_alphanumeric() || allowed.contains(it) { it } else { '_' };
    start.chars().chain(name.chars().take(LONGEST).map(keep)).collect()
}

/// Which variable was the first to take each name.
#[derive(Default)]
pub(super) struct VariableNames(FxHashMap<String, VarId>);

impl VariableNames {
    pub fn symbol(&mut self, terms: &Terms, var: VarId, step: u32) -> String {
        let info = terms.info(var);
        let mut name = readable(&info.name, "[].,'!?-");
        if *self.0.entry(name.clone()).or_insert(var) != var {
            name = format!("{name}#{}", var.index());
        }
        match info.kind {
            VarKind::Rigid | VarKind::Last => format!("|{name}@always|"),
            VarKind::Bound => format!("|{name}@bound|"),
            VarKind::State | VarKind::Choice => format!("|{name}@{step}|"),
        }
    }
}

/// Never quoted, like those of constructors: cvc5 1.0.3 cannot read a quoted constructor in a test.
pub(super) fn declared_sort(name: &str, sort: Sort) -> String {
    format!("{}.{}", readable(name, ""), sort.index())
}

/// Of a datatype or an enumeration, if it has one at `index`.
pub(crate) fn constructor(terms: &Terms, sort: Sort, index: u32) -> Option<String> {
    let name = match terms.sort_kind(sort) {
        SortKind::Enum { elements, .. } => elements.get(index as usize)?,
        SortKind::Datatype { constructors, .. } => &constructors.get(index as usize)?.name,
        _ => return None,
    };
    Some(format!("{}.{index}", declared_sort(name, sort)))
}

pub(super) fn field(terms: &Terms, sort: Sort, index: u32, field: u32) -> String {
    let SortKind::Datatype { constructors, .. } = terms.sort_kind(sort) else { panic!("only datatypes have fields") };
    format!("{}.{index}.{field}", declared_sort(&constructors[index as usize].fields[field as usize].0, sort))
}
