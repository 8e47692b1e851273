//! The flattened systems in which the flow commands of a file occur.
//!
//! A flow cannot be read alone: its parameters come from its users, and an input may be defined by a partner in terms
//! of what flows.

use sal_ir::{Fired, HybridOptions, VarId, VarKind};
use sal_lower::Lowered;
use sal_sema::{DeclId, DeclKind, File, Meaning, Namespace, Visible};
use sal_syntax::{SyntaxNode, TextRange};

use crate::frontend::Sources;
use crate::outline::Outline;

pub(super) struct Uses {
    file: File,
    systems: Vec<(Lowered, HybridOptions)>,
}

/// One instance of a flow command.
pub(super) struct Use<'a> {
    pub lowered: &'a Lowered,
    pub options: &'a HybridOptions,
    pub fired: Fired,
    /// The values of the parameters and indices, such as `i = 2 AND gain = 3`. It may be empty.
    pub condition: String,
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
        let mut uses = Uses { file, systems: Vec::new() };
        for (instance, options, members) in groups {
            let problems = sal_lower::lower_assertions(db, file, instance, &members).problems;
            uses.systems.extend(problems.into_iter().map(|lowered| (lowered, options.clone())));
        }
        // Later modules are composed of earlier ones, and so know more of them.
        for &module in db.decls(file).iter().rev().filter(|&&decl| db.kind_of(decl) == DeclKind::Module) {
            let unused: Vec<TextRange> =
                flows.iter().map(SyntaxNode::text_range).filter(|&flow| uses.commands(flow).is_empty()).collect();
            for instance in outline.instances(&outline.file.settings).into_iter().filter(|_| !unused.is_empty()) {
                let lowered = sal_lower::lower_module(db, file, instance, db.name_of(module)).ok();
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

    fn commands(&self, flow: TextRange) -> Vec<(&(Lowered, HybridOptions), Fired)> {
        let of_system = |system| {
            let (lowered, _): &(Lowered, HybridOptions) = system;
            commands(lowered, self.file, flow).into_iter().map(move |fired| (system, fired))
        };
        self.systems.iter().flat_map(of_system).collect()
    }

    /// Conditions that differ exclude each other. `visible` are the names in scope at the command.
    pub fn of_command(&self, flow: TextRange, visible: &[Visible]) -> Vec<Use<'_>> {
        let all = self.commands(flow);
        let arguments = |&((lowered, _), fired): &(&(Lowered, HybridOptions), Fired)| {
            let mut arguments = lowered.source_map.arguments(fired).to_vec();
            arguments.retain(|(name, value)| {
                let is_parameter = matches!(meaning(visible, name), Some(Meaning::Local { .. } | Meaning::Param(_)));
                let is_word = value.starts_with(char::is_alphabetic) && !["TRUE", "FALSE"].contains(&value.as_str());
                is_parameter && (!is_word || matches!(meaning(visible, value), Some(Meaning::Symbol(_))))
            });
            arguments
        };
        let arguments: Vec<Vec<(String, String)>> = all.iter().map(arguments).collect();
        let is_common = |name: &str| arguments.iter().all(|others| others.iter().any(|(other, _)| other == name));
        let condition = |own: &Vec<(String, String)>| {
            let common = own.iter().filter(|(name, _)| is_common(name));
            common.map(|(name, value)| format!("{name} = {value}")).collect::<Vec<_>>().join(" AND ")
        };
        let conditions = arguments.iter().map(condition);
        let uses = all.into_iter().zip(conditions);
        uses.map(|(((lowered, options), fired), condition)| Use { lowered, options, fired, condition }).collect()
    }
}

impl Use<'_> {
    /// What the command's own text calls a variable, if it can speak of it.
    pub fn name(&self, var: VarId, visible: &[Visible]) -> Option<String> {
        let info = self.lowered.problem.system.terms.info(var);
        match (info.kind, meaning(visible, &info.name)) {
            (VarKind::Choice, Some(Meaning::Local { .. })) | (VarKind::Rigid, Some(Meaning::Symbol(_))) => {
                Some(info.name.to_string())
            }
            _ => self.lowered.source_map.local_name(self.fired.base, var).map(str::to_owned),
        }
    }
}

pub(super) fn meaning<'a>(visible: &'a [Visible], name: &str) -> Option<&'a Meaning> {
    visible.iter().find(|it| it.name == name && it.namespace == Namespace::Const).map(|it| &it.meaning)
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
