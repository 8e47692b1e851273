//! A file's assertions, each with the settings that hold for it.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;
use sal_sema::{DeclId, DeclKind, ProofScript};
use sal_syntax::ast::{self, AstNode};
use sal_syntax::{SyntaxNode, TextSize};

use crate::settings::project::Project;
use crate::settings::{Layer, Settings, directives, suggest};
use crate::sources::Sources;
use crate::{Diagnostic, Location, Severity};

pub(crate) struct Outline {
    pub is_parametric: bool,
    /// Where the context is named.
    pub header: Location,
    pub file: Layer,
    pub assertions: Vec<Assertion>,
    pub diagnostics: Vec<Diagnostic>,
    modules: Vec<(String, Location)>,
}

pub(crate) struct Assertion {
    pub name: String,
    pub location: Location,
    pub declaration: DeclId,
    /// The module expression, spelt the same however it was laid out.
    pub module: String,
    pub layer: Layer,
    /// What a proof script in a comment suggests.
    pub script_lemmas: Vec<String>,
    pub depth_hint: Option<u32>,
}

/// The node's tokens, with a space only where one is needed or usual.
pub(crate) fn spell(node: &SyntaxNode) -> String {
    let is_word = |c: char| c.is_alphanumeric() || "_?".contains(c);
    let mut text = String::new();
    for token in node.descendants_with_tokens().filter_map(|it| it.into_token()).filter(|it| !it.kind().is_trivia()) {
        match token.text() {
            operator @ ("||" | "[]") => text += &format!(" {operator} "),
            word if text.ends_with(',') || (word.starts_with(is_word) && text.ends_with(is_word)) => {
                text += &format!(" {word}")
            }
            word => text += word,
        }
    }
    text
}

impl Outline {
    pub fn new(sources: &Sources, overrides: &Settings) -> Outline {
        let (db, file) = (sources.db, sources.file);
        let (source, tree) = (&sources.get(file), db.parse(file).tree());
        let Project { file: project, assertions: in_project, mut diagnostics, .. } = Project::of(sources);
        let context = tree.context();
        let header = context.as_ref().and_then(ast::Context::name).map(|name| name.range()).unwrap_or_default();
        let declarations = context.iter().flat_map(ast::Context::decls).filter_map(|declaration| match declaration {
            ast::Decl::Assertion(assertion) => Some((assertion.name()?, assertion)),
            _ => None,
        });
        let declarations: Vec<(ast::Name, ast::AssertionDecl)> = declarations.collect();

        let subjects = declarations.iter().map(|(name, _)| name.range().start()).chain([header.start()]);
        let mut comments = directives::read(source, tree.syntax(), subjects, &mut diagnostics);
        let mut above = |offset: TextSize| comments.remove(&offset).unwrap_or_default();
        let above_header = above(header.start());
        let overrides = Layer { settings: overrides.clone(), invalid: false };

        let names: Vec<String> = declarations.iter().map(|(name, _)| name.syntax().text().to_string()).collect();
        let mut assertions = Vec::new();
        for ((token, declaration), name) in declarations.into_iter().zip(&names) {
            let location = source.location(token.range());
            let in_project = in_project.get(name).cloned().unwrap_or_default();
            let own = above(token.range().start());
            check_names(&own.over(&in_project).settings, &names, &location, &mut diagnostics);
            let layer = overrides.over(&own.over(&above_header).over(&in_project.over(&project)));
            let module = declaration.module().map(|module| spell(module.syntax())).unwrap_or_default();
            let declaration = db.decl_at(file, token.range().start());
            // Of several scripts for one assertion, the last is most likely the one that worked.
            let is_own = |script: &&ProofScript| script.is_induction && script.goal.decl == Some(declaration);
            let script = db.proof_scripts(file).iter().rfind(is_own);
            assertions.push(Assertion {
                name: name.clone(),
                location,
                declaration,
                module,
                layer,
                script_lemmas: script.iter().flat_map(|it| &it.lemmas).map(|it| it.name.to_string()).collect(),
                depth_hint: script.and_then(|script| script.depth),
            });
        }
        let header = source.location(header);
        check_names(&above_header.settings, &names, &header, &mut diagnostics);
        let modules = db.decls(file).iter().filter(|&&decl| db.kind_of(decl) == DeclKind::Module);
        let mut outline = Outline {
            modules: modules.map(|&decl| (db.name_of(decl).to_owned(), source.location(db.name_range(decl)))).collect(),
            is_parametric: context.and_then(|context| context.param_list()?.params().next()).is_some(),
            header,
            file: overrides.over(&above_header.over(&project)),
            assertions,
            diagnostics,
        };
        let layers = outline.assertions.iter().map(|assertion| &assertion.layer).chain([&outline.file]);
        let instances: BTreeSet<&str> = layers.flat_map(|layer| outline.instances(&layer.settings)).flatten().collect();
        let warnings: Vec<_> = instances.into_iter().flat_map(|actuals| db.instance_warnings(file, actuals)).collect();
        outline.diagnostics.extend(warnings.into_iter().map(|warning| sources.diagnostic(warning)));
        outline
    }

    /// The instances to check, each once; `None` stands for the context as it is written.
    pub fn instances<'a>(&self, settings: &'a Settings) -> Vec<Option<&'a str>> {
        let mut seen = FxHashSet::default();
        let instances =
            settings.instances.iter().filter(|actuals| self.is_parametric && seen.insert(actuals.replace(' ', "")));
        let instances: Vec<Option<&str>> = instances.map(|actuals| Some(actuals.as_str())).collect();
        if instances.is_empty() { vec![None] } else { instances }
    }

    /// The modules that the file's settings want checked for deadlock, each once.
    pub fn deadlocks(&self) -> Vec<String> {
        let layers = [&self.file].into_iter().chain(self.assertions.iter().map(|assertion| &assertion.layer));
        let mut seen = FxHashSet::default();
        layers.flat_map(|layer| &layer.settings.deadlocks).filter(|&module| seen.insert(module)).cloned().collect()
    }

    /// Every file that is read for any of its instances.
    pub fn files_read(&self, sources: &Sources) -> BTreeSet<std::path::PathBuf> {
        let layers = self.assertions.iter().map(|assertion| &assertion.layer).chain([&self.file]);
        let instances: BTreeSet<Option<&str>> = layers.flat_map(|layer| self.instances(&layer.settings)).collect();
        instances.into_iter().flat_map(|instance| sources.files_read(instance)).collect()
    }

    /// Where the module that `expression` starts with is declared, or else the context.
    pub fn module_location(&self, expression: &str) -> Location {
        let start = expression.split('[').next().unwrap_or_default().trim();
        self.modules.iter().find(|(name, _)| name == start).map_or(&self.header, |(_, location)| location).clone()
    }
}

/// Warns about lemmas that the file does not have.
fn check_names(settings: &Settings, names: &[String], place: &Location, diagnostics: &mut Vec<Diagnostic>) {
    for name in settings.lemmas.iter().chain(&settings.assume).filter(|name| !names.contains(name)) {
        let message = format!("the settings name `{name}` as a lemma, but this file has no such assertion");
        diagnostics.push(Diagnostic {
            help: suggest(name, names.iter().map(String::as_str)),
            ..Diagnostic::new(Severity::Warning, "unknown-lemma", place.clone(), message)
        });
    }
}
