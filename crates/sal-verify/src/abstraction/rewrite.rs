//! The edits that turn HybridSAL into SAL.

use rustc_hash::FxHashMap;
use sal_sema::hir::{ContextParam, Node, VarClass};
use sal_sema::{Builtin, Database, DeclId, File, Res};
use sal_settings::directive;
use sal_syntax::{SyntaxElement, SyntaxKind as Kind, SyntaxNode, SyntaxToken, TextRange, TextSize};

use super::names::Names;
use super::uses::Uses;
use super::{logarithms, relations};
use crate::sources::Sources;
use crate::{Diagnostic, Severity};

/// The names that matter here, by where they start.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Derivative,
    /// A state variable that is no input.
    Controlled,
    Builtin(Builtin),
    /// A use of the parameter, index or bound variable that is declared here.
    Local(TextSize),
}

struct Roles(FxHashMap<TextSize, Role>);

impl Roles {
    fn of(db: &Database, file: File) -> Roles {
        let mut roles = FxHashMap::default();
        for &decl in db.decls(file) {
            let (checked, ranges) = (db.checked(decl), db.ranges(decl));
            for (name, _) in db.body(decl).names() {
                let role = match checked.res(name) {
                    Res::Derivative(_) => Role::Derivative,
                    Res::StateVar(var) if checked.state_var(var).class != VarClass::Input => Role::Controlled,
                    Res::Builtin(builtin) => Role::Builtin(builtin),
                    Res::Local(binder) => Role::Local(ranges.of(db.body(decl)[binder].name).start()),
                    _ => continue,
                };
                roles.insert(ranges.of(name).start(), role);
            }
        }
        Roles(roles)
    }

    /// Whether the node starts with the name of a derivative.
    fn is_derivative(&self, node: &SyntaxNode) -> bool {
        self.0.get(&node.text_range().start()) == Some(&Role::Derivative)
    }

    fn derivatives(&self, command: &SyntaxNode) -> Vec<SyntaxNode> {
        descendants(command, Kind::SimpleDef).filter(|def| self.is_derivative(def)).collect()
    }

    fn flows(&self, root: &SyntaxNode) -> Vec<SyntaxNode> {
        descendants(root, Kind::GuardedCommand).filter(|command| !self.derivatives(command).is_empty()).collect()
    }
}

pub(super) fn flow_commands(db: &Database, file: File) -> Vec<SyntaxNode> {
    Roles::of(db, file).flows(&db.parse(file).syntax())
}

pub(super) fn line_break(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}

fn descendants(node: &SyntaxNode, kind: Kind) -> impl Iterator<Item = SyntaxNode> + use<> {
    node.descendants().filter(move |it| it.kind() == kind)
}

fn children(node: &SyntaxNode, kind: Kind) -> Vec<SyntaxNode> {
    node.children().filter(|it| it.kind() == kind).collect()
}

/// The guard of a guarded command, or its ELSE.
fn guard(command: &SyntaxNode) -> Option<SyntaxElement> {
    let before =
        command.children_with_tokens().take_while(|it| it.as_token().is_none_or(|token| token.text() != "-->"));
    before.filter(|it| !it.kind().is_trivia()).last()
}

/// The text as plain SAL, with a comment in place of each assertion that is `left_out` for the reason given.
pub(super) fn plain_sal(
    sources: &Sources,
    uses: &Uses,
    left_out: &[(DeclId, String)],
) -> Result<String, Box<Diagnostic>> {
    let (db, file) = (sources.db, sources.file);
    let mut editor =
        Editor { text: db.text(file), roles: Roles::of(db, file), renamed: FxHashMap::default(), edits: Vec::new() };
    let root = db.parse(file).syntax();
    let refusal = |range: TextRange, message: String| {
        Diagnostic::new(Severity::Error, "unsupported", sources.location(file, range), message)
    };
    editor.declare_builtins(sources, &root).map_err(|why| refusal(db.name_range(db.header(file)), why))?;
    descendants(&root, Kind::VarSection).for_each(|section| editor.undeclare_derivatives(&section));
    descendants(&root, Kind::InitFormulaSection).for_each(|section| editor.init_formula(&section));
    descendants(&root, Kind::InvariantSection).for_each(|section| _ = editor.invariant(&section));
    for flow in editor.roles.flows(&root) {
        editor
            .flow(sources, uses, &flow)
            .map_err(|why| refusal(flow.text_range(), format!("cannot abstract this flow: {why}")))?;
    }
    for (decl, why) in left_out {
        editor.leave_out(&root, db.range(*decl, Node::Decl), &format!("`{}` is left out: {why}.", db.name_of(*decl)));
    }
    Ok(editor.finish())
}

/// Whether the relations of each flow say for which values of the context's parameters they hold.
pub(super) fn names_its_instance(sources: &Sources, uses: &Uses) -> bool {
    let (db, file, renamed) = (sources.db, sources.file, FxHashMap::default());
    let values = db.context_params(file).iter().filter(|it| matches!(it, ContextParam::Value(_))).count();
    flow_commands(db, file).iter().all(|flow| {
        let names = Names::at(db, file, flow.text_range().end(), &renamed);
        uses.of_command(flow.text_range(), &names).iter().all(|it| it.context_parameters == values)
    })
}

struct Editor<'a> {
    text: &'a str,
    roles: Roles,
    /// The new names of indices, by where they are declared.
    renamed: FxHashMap<TextSize, String>,
    /// They do not overlap.
    edits: Vec<(TextRange, String)>,
}

impl Editor<'_> {
    fn finish(mut self) -> String {
        self.edits.sort_by_key(|(range, _)| (range.start(), range.end()));
        let (mut result, mut copied, line_break) = (String::new(), 0, line_break(self.text));
        for (range, new) in &self.edits {
            result += &self.text[copied..usize::from(range.start()).max(copied)];
            result += &new.replace('\n', line_break);
            copied = range.end().into();
        }
        result + &self.text[copied..]
    }

    fn insert(&mut self, offset: TextSize, text: String) {
        self.edits.push((TextRange::empty(offset), text));
    }

    fn line_before(&self, offset: TextSize) -> &str {
        self.text[..offset.into()].rsplit('\n').next().unwrap_or_default()
    }

    /// The white space with which the line of this offset starts.
    fn margin(&self, offset: TextSize) -> String {
        self.line_before(offset).chars().take_while(|c| c.is_whitespace()).collect()
    }

    /// The range with the blanks before it, and with its line if nothing else is on that.
    fn with_blanks(&self, range: TextRange) -> TextRange {
        let (before, after) = (&self.text[..range.start().into()], &self.text[range.end().into()..]);
        let kept = before.trim_end_matches([' ', '\t']);
        let is_alone = kept.ends_with('\n') && after.trim_start_matches([' ', '\t']).starts_with(['\r', '\n']);
        let kept = if is_alone { kept[..kept.len() - 1].trim_end_matches('\r') } else { kept };
        TextRange::new(TextSize::of(kept), range.end())
    }

    /// On one line, without comments.
    fn spell(&self, node: &SyntaxNode, primed: bool) -> String {
        let mut text = String::new();
        for token in node.descendants_with_tokens().filter_map(SyntaxElement::into_token) {
            match token.kind().is_trivia() {
                true if text.ends_with(' ') => {}
                true => text.push(' '),
                false => text += token.text(),
            }
            if primed && self.roles.0.get(&token.text_range().start()) == Some(&Role::Controlled) {
                text.push('\'');
            }
        }
        text
    }

    /// With the directives above it, which would otherwise pass to the next assertion.
    fn leave_out(&mut self, root: &SyntaxNode, mut range: TextRange, why: &str) {
        let tokens = |offset| root.token_at_offset(offset);
        let above = std::iter::successors(tokens(range.start()).left_biased(), SyntaxToken::prev_token);
        for comment in above.take_while(|it| it.kind().is_trivia()).filter(|it| directive::body(it.text()).is_some()) {
            self.edits.push((self.with_blanks(comment.text_range()), String::new()));
        }
        if !self.text[range].ends_with(';') {
            let mut after = std::iter::successors(tokens(range.end()).right_biased(), SyntaxToken::next_token);
            let semicolon = after.find(|it| !it.kind().is_trivia()).filter(|it| it.text() == ";");
            range = semicolon.map_or(range, |it| range.cover(it.text_range()));
        }
        self.edits.retain(|(edit, _)| edit.start() <= range.start() || edit.start() >= range.end());
        let line_end = if self.text[range.end().into()..].starts_with(['\r', '\n']) { "" } else { "\n" };
        let comment = relations::comment(&why.replace(['\r', '\n'], " "));
        self.edits.push((range, comment.replace('\n', &format!("\n{}", self.margin(range.start()))) + line_end));
    }

    fn declare_builtins(&mut self, sources: &Sources, root: &SyntaxNode) -> Result<(), String> {
        let called = |role: &Role| if let Role::Builtin(builtin) = *role { Some(builtin) } else { None };
        let declarations = logarithms::declarations(&self.roles.0.values().filter_map(called).collect::<Vec<_>>());
        let mut parts = descendants(root, Kind::Context).flat_map(|context| context.children_with_tokens());
        if let Some(begin) = parts.find(|it| it.as_token().is_some_and(|it| it.text().eq_ignore_ascii_case("BEGIN"))) {
            let indented = |text: &str| format!("\n{text}").replace('\n', "\n  ") + "\n";
            let names = Names::at(sources.db, sources.file, begin.text_range().end(), &self.renamed);
            if let Some(name) = names.redefined(&["min", "max", "REAL", "BOOLEAN"]).filter(|_| !declarations.is_empty())
            {
                return Err(format!("cannot declare the logarithms, since `{name}` has another meaning here"));
            }
            self.insert(begin.text_range().end(), declarations.into_iter().map(indented).collect());
        }
        Ok(())
    }

    fn undeclare_derivatives(&mut self, section: &SyntaxNode) {
        let bindings = children(section, Kind::Binding);
        let is_gone =
            |binding: &SyntaxNode| children(binding, Kind::Name).iter().all(|it| self.roles.is_derivative(it));
        let gone: Vec<bool> = bindings.iter().map(is_gone).collect();
        if !gone.contains(&false) {
            return self.edits.push((self.with_blanks(section.text_range()), String::new()));
        }
        self.remove_from_list(&bindings, &gone);
        for (binding, _) in bindings.iter().zip(gone).filter(|(_, gone)| !gone) {
            let names = children(binding, Kind::Name);
            self.remove_from_list(&names, &names.iter().map(|it| self.roles.is_derivative(it)).collect::<Vec<_>>());
        }
    }

    /// Each item takes one comma along. At least one item stays.
    fn remove_from_list(&mut self, items: &[SyntaxNode], gone: &[bool]) {
        let range = |index: usize| items[index].text_range();
        for index in (0..items.len()).filter(|&index| gone[index]) {
            let removed = match gone[..index].contains(&false) {
                true => TextRange::new(range(index - 1).end(), range(index).end()),
                false => TextRange::new(range(index).start(), range(index + 1).start()),
            };
            self.edits.push((removed, String::new()));
        }
    }

    fn init_formula(&mut self, section: &SyntaxNode) {
        if let Some(keyword) = section.first_token() {
            self.edits.push((keyword.text_range(), "INITIALIZATION [".into()));
            self.insert(section.text_range().end(), " --> ]".into());
        }
    }

    /// Moves an INVARIANT into every guard of its module, in both states.
    fn invariant(&mut self, section: &SyntaxNode) -> Option<()> {
        let (formula, module) = (section.first_child()?, section.parent()?);
        let both = format!("({}) AND ({})", self.spell(&formula, false), self.spell(&formula, true));
        let blocks = children(&module, Kind::TransitionSection).into_iter().flat_map(|it| children(&it, Kind::Choice));
        let commands: Vec<SyntaxNode> = blocks.flat_map(|block| block.children()).collect();
        if commands.is_empty() {
            self.edits.push((section.text_range(), format!("TRANSITION [ {both} --> ]")));
            return Some(());
        }
        let line_end = if self.text[section.text_range().end().into()..].starts_with(['\r', '\n']) { "" } else { "\n" };
        self.edits.push((section.text_range(), format!("% The invariant is part of each guard.{line_end}")));
        commands.iter().for_each(|command| self.rename_indices(command, &formula));
        let enabled: Vec<String> = commands.iter().filter_map(|command| self.enabled(command)).collect();
        let enabled = if enabled.is_empty() { "FALSE".to_owned() } else { enabled.join(" OR ") };
        for guard in commands.iter().flat_map(|it| descendants(it, Kind::GuardedCommand)).filter_map(|it| guard(&it)) {
            let range = guard.text_range();
            let rest = format!(") AND\n{}    {both}", self.margin(range.start()));
            match guard {
                // ELSE negates the guards as they were written.
                SyntaxElement::Token(_) => self.edits.push((range, format!("NOT ({enabled}{rest}"))),
                SyntaxElement::Node(_) => {
                    self.insert(range.start(), "(".into());
                    self.insert(range.end(), rest);
                }
            }
        }
        Some(())
    }

    /// Gives new names to the indices of a command that would capture a name of `formula`.
    fn rename_indices(&mut self, command: &SyntaxNode, formula: &SyntaxNode) {
        let tokens = |node: &SyntaxNode| node.descendants_with_tokens().filter_map(SyntaxElement::into_token);
        let lists = descendants(command, Kind::MultiCommand).filter_map(|multi| multi.first_child());
        for index in lists.flat_map(|list| children(&list, Kind::Binding)).flat_map(|it| children(&it, Kind::Name)) {
            let name = index.text().to_string();
            if tokens(formula).any(|token| token.text() == name) {
                let candidates = std::iter::successors(Some(format!("{name}_index")), |name| Some(format!("{name}_")));
                let unused = candidates.into_iter().find(|name| !self.text.contains(name));
                self.renamed.extend(unused.map(|name| (index.text_range().start(), name)));
            }
        }
        // The derivatives are replaced as a whole.
        let derivatives = self.roles.derivatives(command);
        let is_kept = |range| derivatives.iter().all(|def| !def.text_range().contains_range(range));
        for range in tokens(command).map(|token| token.text_range()).filter(|&range| is_kept(range)) {
            let declared = match self.roles.0.get(&range.start()) {
                Some(&Role::Local(declared)) => declared,
                _ => range.start(),
            };
            self.edits.extend(self.renamed.get(&declared).map(|name| (range, name.clone())));
        }
    }

    /// That a command other than ELSE can be taken.
    fn enabled(&self, command: &SyntaxNode) -> Option<String> {
        Some(match command.kind() {
            Kind::MultiCommand => {
                let (indices, inner) = (self.spell(&command.first_child()?, false), command.last_child()?);
                format!("(EXISTS {indices}: {})", self.enabled(&inner)?)
            }
            _ => format!("({})", self.spell(guard(command)?.as_node()?, false)),
        })
    }

    /// Each flowing variable but the last may take any value. The set of the last says how they all relate.
    fn flow(&mut self, sources: &Sources, uses: &Uses, command: &SyntaxNode) -> Result<(), String> {
        let derivatives = self.roles.derivatives(command);
        let first = derivatives[0].text_range().start();
        let names = Names::at(sources.db, sources.file, first, &self.renamed);
        if let Some(name) = names.redefined(&["REAL", "TRUE", "FALSE"]) {
            return Err(format!("`{name}` has another meaning here"));
        }
        let mut margin = self.margin(first);
        if self.line_before(first).contains("-->") {
            margin += "     ";
        }
        for (index, def) in derivatives.iter().enumerate() {
            let name = def.first_token().map(|name| name.text().to_owned()).unwrap_or_default();
            let name = name.strip_suffix("dot").unwrap_or_default();
            let set = match index + 1 == derivatives.len() {
                true => relations::end_values(name, &uses.of_command(command.text_range(), &names), &names)?,
                false => format!("{{{}: REAL | TRUE}}", names.unused(format!("{name}_new"))),
            };
            let (range, text) = match self.line_before(def.text_range().start()).trim().is_empty() {
                true => (def.text_range(), format!("{name}' IN {set}")),
                false => (self.with_blanks(def.text_range()), format!("\n{name}' IN {set}")),
            };
            self.edits.push((range, text.replace('\n', &format!("\n{margin}"))));
        }
        Ok(())
    }
}
