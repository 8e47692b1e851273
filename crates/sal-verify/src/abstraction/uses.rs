//! The flattened systems in which the flow commands of a file occur.
//!
//! A flow cannot be read alone: its parameters come from its users, and an input may be defined by a partner in terms
//! of what flows.

use std::time::Duration;

use sal_ir::{Control, Fired, HybridOptions, VarId, VarKind};
use sal_lower::Lowered;
use sal_sema::{DeclId, DeclKind, File};
use sal_syntax::{SyntaxNode, TextRange};

use super::names::Names;
use crate::outline::Outline;
use crate::sources::Sources;

/// For finding out which assertions about one module carry over. Those still in doubt by then do not.
const PATIENCE: Duration = Duration::from_secs(60);

pub(super) struct Uses {
    file: File,
    systems: Vec<(Lowered, HybridOptions)>,
    /// The assertions that could not be lowered, and why.
    refused: Vec<(DeclId, String)>,
}

/// One instance of a flow command.
pub(super) struct Use<'a> {
    pub lowered: &'a Lowered,
    pub options: &'a HybridOptions,
    pub fired: Fired,
    /// The values of the parameters and indices, such as `i = 2 AND gain = 3`. It may be empty.
    pub condition: String,
    /// How many parameters of the context it mentions.
    pub context_parameters: usize,
}

impl Uses {
    /// Those by the file's assertions, and for a flow that no assertion is about, those by its modules.
    pub fn of(sources: &Sources, outline: &Outline, flows: &[SyntaxNode]) -> Uses {
        let (db, file) = (sources.db, sources.file);
        let mut groups: Vec<(Option<&str>, HybridOptions, Vec<DeclId>)> = Vec::new();
        for assertion in outline.assertions.iter().filter(|_| !flows.is_empty()) {
            let options = assertion.layer.settings.hybrid_options();
            for instance in outline.instances(&assertion.layer.settings) {
                match groups.iter_mut().find(|group| (group.0, &group.1) == (instance, &options)) {
                    Some((.., members)) => members.push(assertion.declaration),
                    None => groups.push((instance, options.clone(), vec![assertion.declaration])),
                }
            }
        }
        let mut uses = Uses { file, systems: Vec::new(), refused: Vec::new() };
        for (instance, options, members) in groups {
            let lowering = sal_lower::lower_assertions(db, file, instance, &members, sal_lower::Budget::default());
            uses.systems.extend(lowering.problems.into_iter().map(|lowered| (lowered, options.clone())));
            uses.refused.extend(lowering.refused.into_iter().map(|(decl, refusal)| (decl, refusal.message)));
        }
        // Later modules are composed of earlier ones, and so know more of them.
        for &module in db.decls(file).iter().rev().filter(|&&decl| db.kind_of(decl) == DeclKind::Module) {
            let unused: Vec<TextRange> =
                flows.iter().map(SyntaxNode::text_range).filter(|&flow| uses.commands(flow).is_empty()).collect();
            for instance in outline.instances(&outline.file.settings).into_iter().filter(|_| !unused.is_empty()) {
                let lowered =
                    sal_lower::lower_module(db, file, instance, db.name_of(module), sal_lower::Budget::default()).ok();
                let lowered = lowered.filter(|it| unused.iter().any(|&flow| !commands(it, file, flow).is_empty()));
                uses.systems.extend(lowered.map(|lowered| (lowered, outline.file.settings.hybrid_options())));
            }
        }
        uses.systems.iter_mut().for_each(|(it, _)| it.problem = crate::lowering::simplified(&it.problem));
        uses
    }

    pub fn options(&self) -> Vec<&HybridOptions> {
        let hybrid = self.systems.iter().filter(|(lowered, _)| lowered.problem.system.has_flows());
        hybrid.map(|(_, options)| options).collect()
    }

    /// The assertions that may hold of the relations and yet fail of the flows, each with the reason.
    pub fn doubts(&self, outline: &Outline) -> Vec<(DeclId, String)> {
        let mut doubts = self.refused.clone();
        let infinite_runs = |decl: &DeclId| {
            outline.assertions.iter().any(|it| it.declaration == *decl && it.layer.settings.options().infinite_runs)
        };
        for (Lowered { problem, assertions, .. }, options) in &self.systems {
            let is_assertion = |decl: &DeclId| outline.assertions.iter().any(|it| it.declaration == *decl);
            if problem.system.has_flows() && assertions.iter().all(is_assertion) {
                let claims: Vec<_> =
                    problem.goals.iter().map(|goal| &goal.claim).zip(assertions.iter().map(infinite_runs)).collect();
                let found = sal_flow::doubts(&problem.system, options, &claims, &Control::new(PATIENCE));
                doubts.extend(assertions.iter().zip(found).filter_map(|(&decl, why)| Some((decl, why?))));
            }
        }
        doubts
    }

    fn commands(&self, flow: TextRange) -> Vec<(&(Lowered, HybridOptions), Fired)> {
        let of_system = |system| {
            let (lowered, _): &(Lowered, HybridOptions) = system;
            commands(lowered, self.file, flow).into_iter().map(move |fired| (system, fired))
        };
        self.systems.iter().flat_map(of_system).collect()
    }

    /// Conditions that differ exclude each other.
    pub fn of_command(&self, flow: TextRange, names: &Names) -> Vec<Use<'_>> {
        let all = self.commands(flow);
        let arguments = |&((lowered, _), fired): &(&(Lowered, HybridOptions), Fired)| {
            let mut arguments = lowered.source_map.arguments(fired).to_vec();
            arguments.retain(|(name, value)| names.parameter(name).is_some() && names.is_literal(value));
            arguments
        };
        let arguments: Vec<Vec<(String, String)>> = all.iter().map(arguments).collect();
        let is_common = |name: &str| arguments.iter().all(|others| others.iter().any(|(other, _)| other == name));
        let of_use = |(&(system, fired), own): (_, &Vec<(String, String)>)| {
            let (lowered, options): &(Lowered, HybridOptions) = system;
            let common = own.iter().filter(|(name, _)| is_common(name));
            let equations =
                common.clone().filter_map(|(name, value)| Some(format!("{} = {value}", names.parameter(name)?)));
            let context_parameters = common.filter(|(name, _)| names.is_context_parameter(name)).count();
            Use { lowered, options, fired, condition: equations.collect::<Vec<_>>().join(" AND "), context_parameters }
        };
        all.iter().zip(&arguments).map(of_use).collect()
    }
}

impl Use<'_> {
    /// What the command's own text calls a variable, if it can speak of it.
    pub fn name(&self, var: VarId, names: &Names) -> Option<String> {
        let (info, map) = (self.lowered.problem.system.terms.info(var), &self.lowered.source_map);
        match info.kind {
            VarKind::Choice => names.parameter(&info.name),
            VarKind::Rigid => names.is_constant(&info.name, map.span(info.origin?)).then(|| info.name.clone()),
            _ => map.local_name(self.fired.base, var).filter(|name| names.is_state(name)).map(str::to_owned),
        }
    }
}

fn commands(lowered: &Lowered, file: File, flow: TextRange) -> Vec<Fired> {
    let mut found = Vec::new();
    for (base, module) in lowered.problem.system.process.bases().into_iter().enumerate() {
        for (command, it) in module.commands.iter().enumerate().filter(|(_, it)| it.flow.is_some()) {
            let span = it.origin.map(|origin| lowered.source_map.span(origin));
            found.extend(
                span.filter(|span| span.file == file && flow.contains_range(span.range))
                    .map(|_| Fired { base, command }),
            );
        }
    }
    found
}
