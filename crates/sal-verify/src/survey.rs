//! What an editor needs to know of a file's assertions after each edit. It lowers nothing.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use rustc_hash::FxHashMap;
use sal_sema::hir::Node;
use sal_sema::{Database, File};
use sal_syntax::TextRange;

use crate::basis::{Bases, Basis};
use crate::outline::{Assertion, Outline};
use crate::settings::Settings;
use crate::sources::Sources;
use crate::{Diagnostic, Expectation, Extent, Gate, Request};

pub struct Survey {
    /// Those of [`crate::settings_diagnostics`].
    pub diagnostics: Vec<Diagnostic>,
    /// Those that hold for the file as a whole.
    pub settings: Settings,
    pub groups: Vec<Group>,
    pub gate: Gate,
}

/// The assertions about one module. They are each other's lemmas, so their verdicts stand and fall together.
pub struct Group {
    pub basis: Arc<Basis>,
    pub assertions: Vec<Declared>,
}

#[derive(Clone)]
pub struct Declared {
    pub name: String,
    pub name_range: TextRange,
    pub range: TextRange,
    pub expected: Expectation,
    /// If a directive or `salcheck.toml` sets it.
    pub timeout: Option<Duration>,
}

/// It has only the groups in which the name of some assertion `is_wanted`.
pub fn survey(db: &Database, file: File, is_wanted: &dyn Fn(&str) -> bool) -> Survey {
    let request = Request::default();
    let sources = Sources::new(db, file, &request);
    let outline = Outline::new(&sources, &request.settings);
    let layers = outline.assertions.iter().map(|assertion| &assertion.layer).chain([&outline.file]);
    let actuals = layers.flat_map(|layer| outline.instances(&layer.settings)).flatten();
    let instances: BTreeMap<&str, _> = actuals.map(|actuals| (actuals, db.instance(file, actuals))).collect();

    let (mut members, mut numbers) = (Vec::<Vec<&Assertion>>::new(), FxHashMap::default());
    for assertion in &outline.assertions {
        let number = *numbers.entry(&assertion.module).or_insert(members.len());
        members.resize(members.len().max(number + 1), Vec::new());
        members[number].push(assertion);
    }
    members.retain(|members| members.iter().any(|member| is_wanted(&member.name)));
    let mut bases = Bases::new(db);
    let groups = members.iter().map(|members| {
        let mut roots: Vec<_> = members.iter().map(|member| member.declaration).collect();
        let mut settings = String::new();
        for Assertion { layer, script_lemmas, depth_hint, .. } in members {
            settings += &format!("{:?}", (&layer.settings, layer.invalid, script_lemmas, depth_hint));
            for actuals in outline.instances(&layer.settings).into_iter().flatten() {
                match &instances[actuals] {
                    Ok((declaration, _)) => roots.push(*declaration),
                    Err(fault) => settings += &fault.message,
                }
            }
        }
        let assertions = members.iter().map(|member| Declared {
            name: member.name.clone(),
            name_range: member.location.range,
            range: db.range(member.declaration, Node::Decl),
            expected: member.layer.settings.expect.unwrap_or_default(),
            timeout: member.layer.settings.timeout,
        });
        Group { basis: Arc::new(bases.of(&roots, &settings)), assertions: assertions.collect() }
    });
    let groups = groups.collect();
    let faults = instances.into_values().filter_map(Result::err).map(|fault| sources.diagnostic(fault));
    let gate = Gate::new(&sources, &outline, Extent::Part, &|_| false);
    let diagnostics = outline.diagnostics.iter().chain(&gate.diagnostics).cloned().chain(faults).collect();
    Survey { diagnostics, settings: outline.file.settings.clone(), groups, gate }
}
