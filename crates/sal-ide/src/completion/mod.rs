//! Completion.
//!
//! Half-typed code seldom has a node at the cursor, so the declaration is parsed again with a letter put there: the
//! place of that word in the new tree tells what may stand there. Types come from the analysis of the real text.

mod directives;
mod keywords;
mod scope;
mod types;

use crate::{Completion, CompletionKind, SymbolKind, tree};
use rustc_hash::FxHashSet;
use sal_sema::hir::Node;
use sal_sema::{Database, DeclId, DeclKind, File, Meaning, Namespace};
use sal_syntax::ast::{self, AstNode};
use sal_syntax::{SyntaxKind as K, SyntaxNode, SyntaxToken, TextRange, TextSize};

/// What may be written at `offset`, the likeliest first. The editor filters them by what is already typed.
/// `engines` are the names that the directive `engine` takes.
pub fn completions(db: &Database, file: File, offset: TextSize, engines: &[&str]) -> Vec<Completion> {
    let text = db.text(file);
    if !text.is_char_boundary(offset.into()) {
        return Vec::new();
    }
    let before = tree::token_before(&db.parse(file).syntax(), offset);
    if let Some(comment) = before.filter(|it| it.kind() == K::Comment && it.text_range().start() < offset) {
        return directives::completions(db, file, TextRange::new(comment.text_range().start(), offset), engines);
    }
    let Some(mut site) = Site::new(db, file, offset) else { return Vec::new() };
    site.propose();
    let mut seen = FxHashSet::default();
    site.found.retain(|it| seen.insert((it.label.clone(), it.kind == CompletionKind::Snippet)));
    // Whoever has typed a whole name most likely means that one.
    site.found.sort_by_key(|it| it.insert != text[it.replace]);
    site.found
}

/// The word being completed.
struct Site<'db> {
    db: &'db Database,
    file: File,
    decl: DeclId,
    /// The word, in the tree that was parsed again.
    word: SyntaxToken,
    /// The first error of that tree.
    error: Option<sal_syntax::SyntaxError>,
    /// The start of the declaration in the real text, and in the one that was parsed again.
    starts: (TextSize, TextSize),
    replace: TextRange,
    found: Vec<Completion>,
}

impl<'db> Site<'db> {
    fn new(db: &'db Database, file: File, offset: TextSize) -> Option<Self> {
        let text = db.text(file);
        let decl = db.decl_at(file, offset);
        let (prefix, start) = match db.kind_of(decl) {
            DeclKind::Header => ("", TextSize::new(0)),
            _ => ("c: CONTEXT = BEGIN\n", db.range(decl, Node::Decl).start()),
        };
        let next = db.decls(file).iter().skip_while(|it| !prefix.is_empty() && **it != decl).find(|it| **it != decl);
        let end = next.map_or(TextSize::of(text), |&it| db.range(it, Node::Decl).start());
        let (head, tail) = (&text[TextRange::new(start, offset)], &text[TextRange::new(offset, end)]);
        let parse = sal_syntax::parse_literally(&format!("{prefix}{head}z{tail}"));

        let cursor = TextSize::of(prefix) + TextSize::of(head);
        let word = parse.syntax().token_at_offset(cursor).right_biased().filter(|it| it.kind() == K::Ident)?;
        let follows_numeral = word.prev_token().is_some_and(|it| it.kind() == K::Numeral);
        let replace = TextRange::new(offset - (cursor - word.text_range().start()), offset);
        let (error, starts) = (parse.errors().first().cloned(), (start, TextSize::of(prefix)));
        (!follows_numeral).then_some(Self { db, file, decl, word, error, starts, replace, found: Vec::new() })
    }

    /// Where a node that ends before the cursor is in the real text.
    fn real_range(&self, node: &SyntaxNode) -> Option<TextRange> {
        let range = Some(node.text_range()).filter(|it| it.end() <= self.word.text_range().start())?;
        Some(range.checked_sub(self.starts.1)? + self.starts.0)
    }

    fn enclosing<N: AstNode>(&self) -> Option<N> {
        self.word.parent_ancestors().find_map(N::cast)
    }

    fn add(&mut self, label: &str, kind: CompletionKind, detail: Option<String>) -> &mut Completion {
        let (label, insert) = (label.to_owned(), label.to_owned());
        self.found.push(Completion { label, kind, detail, documentation: None, replace: self.replace, insert });
        self.found.last_mut().expect("just pushed")
    }

    fn add_name(&mut self, label: &str, kind: SymbolKind, detail: Option<String>) -> &mut Completion {
        self.add(label, CompletionKind::Symbol(kind), detail)
    }

    fn propose(&mut self) {
        let nodes: Vec<SyntaxNode> = self.word.parent_ancestors().take(4).collect();
        let kinds: Vec<K> = nodes.iter().map(SyntaxNode::kind).collect();
        match kinds[..] {
            _ if self.required_keyword().is_some() => self.continuations(),
            [K::NameRef, K::Path, ..] => self.path(&nodes[1], &nodes[2]),
            [K::NameRef, K::NextExpr, ..] => self.state_variables(|_| true),
            [K::NameRef, K::ContextRef, ..] => {
                self.in_scope(|it| it.namespace == Namespace::Context);
                self.context_files();
            }
            [K::NameRef, K::FieldStep, ..] => self.fields(self.type_before(&nodes[1])),
            [K::NameRef, K::RecordField, ..] => self.fields(self.expected_type(&nodes[2])),
            [K::NameRef, K::Lhs, K::SimpleDef, ..] => self.assignment(&nodes[1]),
            [K::NameRef, K::Lhs, K::Rename, ..] => self.state_variables(|_| true),
            [K::NameRef, K::Rename | K::HideModule, ..] => self.variables_of_body(),
            [K::NameRef, K::ImportRename, ..] => {
                let context = self.enclosing::<ast::ImportDecl>().and_then(|it| it.context());
                self.members(context, &[Namespace::Const, Namespace::Type, Namespace::Module]);
            }
            [K::Name, K::Context, ..] => self.context_snippet(),
            [K::Name, K::ConstDecl, ..] | [K::Error, K::Context, ..] => self.declaration_snippets(),
            [K::Error, ..] => self.continuations(),
            _ => {}
        }
    }

    fn path(&mut self, path: &SyntaxNode, owner: &SyntaxNode) {
        let namespace = match owner.kind() {
            K::NameType => Namespace::Type,
            K::NameModule => Namespace::Module,
            _ => Namespace::Const,
        };
        let is_actual = owner.parent().is_some_and(|it| it.kind() == K::ActualList);
        let namespaces: &[_] = if is_actual { &[Namespace::Const, Namespace::Type] } else { &[namespace] };
        if let Some(context) = path.children().find_map(ast::ContextRef::cast) {
            return self.members(Some(context), namespaces);
        }
        self.expected_values(owner);
        let in_module = self.enclosing::<ast::Module>().is_some();
        self.in_scope(|it| match it.meaning {
            Meaning::Builtin(builtin) if in_module && (builtin.is_ltl() || builtin.is_ctl()) => false,
            _ => namespaces.contains(&it.namespace) || it.namespace == Namespace::Context,
        });
        self.openers(owner);
        self.context_files();
    }

    fn assignment(&mut self, lhs: &SyntaxNode) {
        self.state_variables(|class| class != ast::VarClass::Input);
        if self.db.is_hybrid(self.file) && self.enclosing::<ast::TransitionSection>().is_some() {
            self.derivatives();
        }
        let is_bare = lhs.children_with_tokens().count() == 1;
        if is_bare && self.enclosing::<ast::TransitionSection>().is_some() {
            self.found.iter_mut().for_each(|it| it.insert.push('\''));
        }
        self.continuations();
    }
}
