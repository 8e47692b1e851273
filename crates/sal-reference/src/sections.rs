//! What the sections of one base module say of a state or a step.

use sal_sema::hir::{BaseModule, Command, CommandId, Def, DefId, ExprId, Lhs, Section};
use smol_str::SmolStr;

use crate::eval::Eval;
use crate::value::{Key, Truth, Value};

/// A part of a variable of the base module.
type Part = (SmolStr, Vec<Key>);

/// Visits each definition, with a copy for each value of a FORALL.
fn for_each_def(at: &Eval, defs: &[DefId], visit: &mut dyn FnMut(&Eval, &Lhs, bool, ExprId)) {
    for &def in defs {
        match &at.body[def] {
            Def::Simple { lhs, is_in, rhs } => visit(at, lhs, *is_in, *rhs),
            Def::Forall { binders, defs } => at.each(binders).iter().for_each(|copy| for_each_def(copy, defs, visit)),
        }
    }
}

/// The guard and the definitions of each command, with a copy for each value of a multi-command.
fn commands<'w, 'db>(at: &Eval<'w, 'db>, ids: &[CommandId]) -> Vec<(Eval<'w, 'db>, Option<ExprId>, &'db [DefId])> {
    let mut all = Vec::new();
    for &id in ids {
        match &at.body[id] {
            Command::Guarded { guard, defs, .. } => all.push((at.clone(), *guard, defs.as_slice())),
            Command::Multi { binders, command } => {
                all.extend(at.each(binders).iter().flat_map(|copy| commands(copy, &[*command])));
            }
        }
    }
    all
}

fn left_sides(at: &Eval, defs: &[DefId]) -> Vec<Part> {
    let mut parts = Vec::new();
    for_each_def(at, defs, &mut |at, lhs, _, _| parts.push((at.body[lhs.name].clone(), at.keys(&lhs.steps))));
    parts
}

fn is_unknown(key: &Key) -> bool {
    matches!(key, Key::Index(index) if !index.is_known())
}

/// The parts of a controlled variable that keep their value unless they are assigned. `at` has no state.
pub fn framed_parts(at: &Eval, base: &BaseModule, name: &str) -> Vec<Vec<Key>> {
    if left_sides(at, &base.definitions).iter().all(|(defined, _)| defined != name) {
        return vec![Vec::new()];
    }
    let mut written = Vec::new();
    for section in base.initialization.iter().chain(&base.transition) {
        written.extend(left_sides(at, &section.defs));
        for (at, _, defs) in commands(at, &section.commands) {
            written.extend(left_sides(&at, defs));
        }
    }
    written.retain(|(var, _)| var == name);
    written.into_iter().map(|(_, path)| path.into_iter().take_while(|key| !is_unknown(key)).collect()).collect()
}

fn part_of<'s>(at: &'s Eval, (name, path): &Part, time: usize) -> Option<&'s Value> {
    let place = &at.scope.places[name];
    at.scope.states[time][place.var].at(&place.path)?.at(path)
}

/// Whether the definitions hold. One of a part outside the domain says nothing.
pub fn definitions(at: &Eval, defs: &[DefId]) -> Truth {
    let mut result = Truth::Yes;
    for_each_def(at, defs, &mut |at, lhs, is_in, rhs| {
        result = result.and(|| {
            match part_of(at, &(at.body[lhs.name].clone(), at.keys(&lhs.steps)), usize::from(lhs.is_primed)) {
                None => Truth::Yes,
                Some(left) if is_in => at.is_in(left, &at.value(rhs)),
                Some(left) => at.equal(left, &at.value(rhs)),
            }
        });
    });
    result
}

/// Whether a section holds, with the parts in `frame` unchanged where it does not assign them.
pub fn section(at: &Eval, section: &Section, frame: &[Part]) -> Truth {
    definitions(at, &section.defs).and(|| {
        let plain = left_sides(at, &section.defs);
        if section.commands.is_empty() {
            return keeps(at, frame, &plain);
        }
        let commands = commands(at, &section.commands);
        let no_guard_holds = || !Truth::any(commands.iter().filter_map(|(at, guard, _)| Some(at.holds((*guard)?))));
        Truth::any(commands.iter().map(|(at, guard, defs)| {
            let is_enabled = guard.map_or_else(no_guard_holds, |guard| at.holds(guard));
            let is_framed = || keeps(at, frame, &[plain.clone(), left_sides(at, defs)].concat());
            is_enabled.and(is_framed).and(|| definitions(at, defs))
        }))
    })
}

/// Whether all of `frame` that is not `assigned` is unchanged.
pub fn keeps(at: &Eval, frame: &[Part], assigned: &[Part]) -> Truth {
    Truth::all(frame.iter().map(|part| {
        let (name, path) = part;
        let paths = assigned.iter().filter(|(var, _)| var == name).map(|(_, path)| path.as_slice()).collect::<Vec<_>>();
        if paths.iter().any(|assigned| path.starts_with(assigned)) {
            return Truth::Yes;
        }
        if paths.iter().any(|assigned| assigned.iter().any(is_unknown)) {
            return Truth::Maybe;
        }
        match (part_of(at, part, 0), part_of(at, part, 1)) {
            (Some(Value::Compound(parts, _)), _) if paths.iter().any(|assigned| assigned.starts_with(path)) => {
                let inner = |key: &Key| (name.clone(), [path.as_slice(), std::slice::from_ref(key)].concat());
                keeps(at, &parts.keys().map(inner).collect::<Vec<_>>(), assigned)
            }
            (Some(now), Some(next)) => at.equal(now, next),
            _ => Truth::Yes,
        }
    }))
}
