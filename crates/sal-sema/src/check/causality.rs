//! Variables that depend on each other within one state or step.
//!
//! Only definitions of whole variables count: the elements of two arrays can depend on each other without a cycle.

use super::Checker;
use crate::diagnostic::Fix;
use crate::hir::{BaseModule, Command, CommandId, Def, DefId, Expr, ExprId, ModuleId, Node, Section};
use crate::interface::Cause;
use crate::{Code, Interface, Res};
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;
use std::sync::Arc;

/// How many dependencies an interface carries into compositions.
const MAX_CAUSES: usize = 2000;

impl Cause {
    pub(super) fn renamed(&self, new_name: impl Fn(&SmolStr) -> Option<SmolStr>) -> Option<Self> {
        Some(Self { effect: new_name(&self.effect)?, cause: new_name(&self.cause)?, is_definition: self.is_definition })
    }
}

/// From each variable to those that it is computed from.
#[derive(Default)]
struct Graph<'a>(FxHashMap<&'a SmolStr, Vec<&'a SmolStr>>);

impl<'a> Graph<'a> {
    fn new(causes: impl IntoIterator<Item = &'a Cause>) -> Self {
        let mut graph = Self::default();
        causes.into_iter().for_each(|it| graph.0.entry(&it.effect).or_default().push(&it.cause));
        graph
    }

    /// A cycle that can be reached from the effects of `roots`, with those as further edges.
    fn cycle(&self, roots: &'a [Cause]) -> Option<Vec<&'a SmolStr>> {
        let extra = Self::new(roots);
        let successors = |name| [self, &extra].into_iter().filter_map(move |it| it.0.get(name)).flatten().copied();
        let mut is_open = FxHashMap::default();
        for root in roots.iter().map(|it| &it.effect) {
            if is_open.contains_key(root) {
                continue;
            }
            is_open.insert(root, true);
            let mut path = vec![(root, successors(root))];
            while let Some((name, rest)) = path.last_mut() {
                match rest.next().map(|next| (next, is_open.get(next).copied())) {
                    Some((next, Some(true))) => {
                        return Some(path.iter().map(|it| it.0).skip_while(|it| *it != next).collect());
                    }
                    Some((_, Some(false))) => {}
                    Some((next, None)) => {
                        is_open.insert(next, true);
                        path.push((next, successors(next)));
                    }
                    None => {
                        is_open.insert(*name, false);
                        path.pop();
                    }
                }
            }
        }
        None
    }
}

impl Checker<'_> {
    /// Warns of cycles inside a base module, and gives the dependencies that all its steps have.
    pub(super) fn causes(&mut self, module: &BaseModule) -> Vec<Cause> {
        let mut always = Vec::new();
        self.collect_causes(&module.definitions, false, &mut always);
        always.iter_mut().for_each(|it| it.is_definition = true);
        if self.warn_of_cycle(&Graph::default(), &always, &module.definitions) {
            return Vec::new();
        }
        if let Some(section) = &module.initialization {
            self.section_causes(section, false, &always);
        }
        let in_steps = module.transition.as_ref().map(|section| self.section_causes(section, true, &always));
        always.extend(in_steps.into_iter().flatten());
        always.truncate(MAX_CAUSES);
        always
    }

    fn section_causes(&mut self, section: &Section, is_primed: bool, always: &[Cause]) -> Vec<Cause> {
        let mut plain = Vec::new();
        self.collect_causes(&section.defs, is_primed, &mut plain);
        if self.warn_of_cycle(&Graph::new(always), &plain, &section.defs) {
            return Vec::new();
        }
        let graph = Graph::new(always.iter().chain(&plain));
        let mut common: Option<Vec<Cause>> = None;
        for &command in &section.commands {
            let (mut causes, defs) = (Vec::new(), defs_of(self.body, command));
            self.collect_causes(defs, is_primed, &mut causes);
            if self.warn_of_cycle(&graph, &causes, defs) {
                causes.clear();
            }
            if let Some(common) = common {
                let common: FxHashSet<_> = common.iter().map(|it| (&it.effect, &it.cause)).collect();
                causes.retain(|it| common.contains(&(&it.effect, &it.cause)));
            }
            common = Some(causes);
        }
        plain.extend(common.into_iter().flatten());
        plain
    }

    fn collect_causes(&self, defs: &[DefId], is_primed: bool, causes: &mut Vec<Cause>) {
        for &def in defs {
            if let Def::Simple { lhs, rhs, .. } = &self.body[def]
                && lhs.steps.is_empty()
                && matches!(self.out.res(lhs.name), Res::StateVar(_))
            {
                self.collect_reads(&self.body[lhs.name], *rhs, is_primed, causes);
            }
        }
    }

    fn collect_reads(&self, effect: &SmolStr, expr: ExprId, is_primed: bool, causes: &mut Vec<Cause>) {
        let name = match &self.body[expr] {
            Expr::Name(path) if !is_primed => path.name,
            Expr::Next(name) if is_primed => *name,
            other => return other.for_each_operand(|it| self.collect_reads(effect, it, is_primed, causes)),
        };
        if matches!(self.out.res(name), Res::StateVar(_) | Res::WithVar(_)) && self.body[name] != *effect {
            causes.push(Cause { effect: effect.clone(), cause: self.body[name].clone(), is_definition: false });
        }
    }

    fn warn_of_cycle<'a>(&mut self, graph: &Graph<'a>, causes: &'a [Cause], defs: &[DefId]) -> bool {
        let Some(cycle) = (!causes.is_empty()).then(|| graph.cycle(causes)).flatten() else { return false };
        let members: FxHashSet<_> = cycle.iter().copied().collect();
        let on_cycle = defs.iter().find_map(|it| match &self.body[*it] {
            Def::Simple { lhs, .. } => members.contains(&self.body[lhs.name]).then_some(lhs.name),
            Def::Forall { .. } => None,
        });
        self.report_cycle(on_cycle.map_or(Node::Decl, Node::Name), &cycle);
        true
    }

    /// Warns of a cycle that a composition closes.
    pub(super) fn composed_cycle(&mut self, module: ModuleId, interface: &mut Arc<Interface>) {
        // Locals of the same name are different variables, and are now a tuple.
        let is_paired = |name: &SmolStr| {
            interface.get(name).is_some_and(|it| it.class == crate::hir::VarClass::Local && it.origins.len() > 1)
        };
        let mut causes = interface.causes.clone();
        causes.retain(|it| !is_paired(&it.effect) && !is_paired(&it.cause));
        if let Some(cycle) = Graph::default().cycle(&causes) {
            self.report_cycle(module.into(), &cycle);
            causes.clear();
        }
        causes.truncate(MAX_CAUSES);
        if causes.len() != interface.causes.len() {
            Arc::make_mut(interface).causes = causes;
        }
    }

    fn report_cycle(&mut self, node: Node, cycle: &[&SmolStr]) {
        let mut names: Vec<String> = cycle[1..].iter().take(8).map(|it| format!("`{it}`")).collect();
        names.extend((cycle.len() > 9).then(|| format!("{} more", cycle.len() - 9)));
        let through = if names.is_empty() { String::new() } else { format!(", through {}", names.join(", ")) };
        self.report(Code::CausalCycle, node, format!("`{}` depends on itself in the same instant{through}", cycle[0]))
            .fix("these are read as simultaneous equations, which may have no solution or several", Fix::Advice);
    }
}

fn defs_of(body: &crate::hir::Body, command: CommandId) -> &[DefId] {
    match &body[command] {
        Command::Guarded { defs, .. } => defs,
        Command::Multi { command, .. } => defs_of(body, *command),
    }
}
