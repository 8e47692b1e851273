//! Turns sites into predicates on the states of a system that has more variables.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use sal_ir::{Monitor, Occasion, Process, Site, Sort, System, Term, Var, VarId, VarKind};

/// The condition of `site`, without the choices that no command of its occasion makes.
pub(super) fn closed(system: &System, site: &Site) -> Site {
    let terms = &system.terms;
    let mut choices = terms.free_vars([site.condition]);
    choices.retain(|&var| terms.info(var).kind == VarKind::Choice && !matches!(site.occasion, Occasion::Firing(_)));
    Site { condition: terms.project(&choices, 0, site.condition), ..*site }
}

/// A system with the same runs, and for each group a predicate that first holds where one of its sites first arises.
/// The base modules keep their numbers. A command sets its trap itself, so that no other with the same effect can.
pub(super) fn set(system: &System, groups: &[Vec<Site>]) -> (System, Vec<Term>) {
    let (mut trapped, terms) = (system.clone(), &system.terms);
    let mut flags: FxHashMap<usize, Vec<VarId>> = FxHashMap::default();
    let mut sprung: Vec<Vec<Term>> = vec![Vec::new(); groups.len()];
    let mut bases = trapped.process.bases_mut();
    for (group, sprung) in groups.iter().zip(&mut sprung) {
        let mut by_base: BTreeMap<usize, Vec<Vec<Term>>> = BTreeMap::new();
        for site in group {
            let (base, commands) = match site.occasion {
                Occasion::Move(base) => (base, 0..bases[base].commands.len()),
                Occasion::Firing(fired) => (fired.base, fired.command..fired.command + 1),
                Occasion::Start | Occasion::Any => continue,
            };
            let conditions = by_base.entry(base).or_insert_with(|| vec![Vec::new(); bases[base].commands.len()]);
            conditions[commands].iter_mut().for_each(|conditions| conditions.push(site.condition));
        }
        for (base, conditions) in by_base {
            let flag = terms.declare(Var::new("trap", Sort::BOOL, VarKind::State));
            bases[base].controlled.push(flag);
            for (command, own) in bases[base].commands.iter_mut().zip(conditions).filter(|it| !it.1.is_empty()) {
                command.updates.push((flag, terms.or(own.into_iter().chain([terms.var(flag)]))));
            }
            flags.entry(base).or_default().push(flag);
            sprung.push(terms.var(flag));
        }
    }
    for flag in frame(&mut trapped.process, &mut 0, &mut flags) {
        trapped.vars.push(flag);
        trapped.init.push(terms.not(terms.var(flag)));
    }

    let (mut monitor, mut is_watched) = (Monitor::new(&trapped), false);
    for (group, sprung) in groups.iter().zip(&mut sprung) {
        let any = |occasion, of_step| {
            let sites = group.iter().filter(|it| it.occasion == occasion && terms.has_next(it.condition) == of_step);
            terms.or(sites.map(|site| site.condition))
        };
        sprung.push(any(Occasion::Any, false));
        let (in_step, at_start) = (any(Occasion::Any, true), any(Occasion::Start, false));
        if in_step != Term::FALSE {
            sprung.push(monitor.after(in_step));
        }
        if at_start != Term::FALSE {
            sprung.push(terms.and([at_start, terms.not(monitor.after(Term::TRUE))]));
        }
        is_watched |= in_step != Term::FALSE || at_start != Term::FALSE;
    }
    (if is_watched { monitor.finish() } else { trapped }, sprung.into_iter().map(|any| terms.or(any)).collect())
}

/// Keeps the flags of each base module still while others move, and returns them all.
fn frame(process: &mut Process, next_base: &mut usize, flags: &mut FxHashMap<usize, Vec<VarId>>) -> Vec<VarId> {
    match process {
        Process::Base(_) => {
            *next_base += 1;
            flags.remove(&(*next_base - 1)).unwrap_or_default()
        }
        Process::Sync(parts) => parts.iter_mut().flat_map(|part| frame(part, next_base, flags)).collect(),
        Process::Async { branches, frame: kept } => {
            let mut all = Vec::new();
            for branch in branches {
                let own = frame(&mut branch.process, next_base, flags);
                branch.writes.extend(&own);
                branch.writes.sort_unstable();
                all.extend(own);
            }
            kept.extend(&all);
            kept.sort_unstable();
            all
        }
    }
}
