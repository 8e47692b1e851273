//! The questions that other crates ask of a [`Database`].

use crate::check::{check, example_actual};
use crate::diagnostic::Span;
use crate::files;
use crate::hir::{self, Body, ContextRefId, Node, Ranges};
use crate::outline::{self, DeclKind};
use crate::scope::{Namespace, scope};
use crate::{Checked, Code, Database, DeclId, Diagnostic, File, Origin, Part, Signature, Symbol};
use line_index::LineIndex;
use rustc_hash::FxHashSet;
use sal_syntax::{Parse, TextRange, TextSize};

impl Database {
    pub fn parse(&self, file: File) -> &Parse {
        files::parse(self, file)
    }

    pub fn line_index(&self, file: File) -> &LineIndex {
        outline::line_index(self, file)
    }

    /// The name in the context's header.
    pub fn context_name(&self, file: File) -> Option<&str> {
        files::context_name(self, file).as_deref()
    }

    /// The pseudo-declaration that holds the context's name and parameters: its body is a [`hir::Decl::Header`].
    pub fn header(&self, file: File) -> DeclId {
        outline::header(self, file)
    }

    /// The parameters of the context. Their ids belong to the body of [`header`](Self::header).
    pub fn context_params(&self, file: File) -> &[hir::ContextParam] {
        match &self.body(self.header(file)).decl {
            hir::Decl::Header { params } => params,
            _ => &[],
        }
    }

    /// The declarations in the order of the text, without the header.
    pub fn decls(&self, file: File) -> &[DeclId] {
        outline::decls(self, file)
    }

    /// The last declaration that starts at or before `offset`, or else the header.
    pub fn decl_at(&self, file: File, offset: TextSize) -> DeclId {
        outline::decl_at(self, file, offset).unwrap_or_else(|| self.header(file))
    }

    /// What `context!name` would mean.
    pub fn member(&self, file: File, namespace: Namespace, name: &str) -> Option<Symbol> {
        scope(self, file).member(namespace, name)
    }

    /// Equal for versions of a declaration that differ only in comments and layout.
    pub fn token_hash(&self, decl: DeclId) -> &[u8; 32] {
        outline::token_hash(self, decl)
    }

    pub fn file_of(&self, decl: DeclId) -> File {
        decl.file(self)
    }

    pub fn kind_of(&self, decl: DeclId) -> DeclKind {
        decl.kind(self)
    }

    /// The declared name. For an import, the name of the context; for the header, nothing.
    pub fn name_of(&self, decl: DeclId) -> &str {
        decl.name(self)
    }

    pub fn body(&self, decl: DeclId) -> &Body {
        outline::body(self, decl)
    }

    pub fn checked(&self, decl: DeclId) -> &Checked {
        check(self, decl)
    }

    pub fn ranges(&self, decl: DeclId) -> Ranges<'_> {
        outline::ranges(self, decl)
    }

    /// Where a part of a declaration is in [its file](Self::file_of).
    pub fn range(&self, decl: DeclId, node: impl Into<Node>) -> TextRange {
        self.ranges(decl).of(node)
    }

    /// Where the declared name is, or the whole declaration if it has none.
    pub fn name_range(&self, decl: DeclId) -> TextRange {
        self.range(decl, self.body(decl).name.map_or(Node::Decl, Node::Name))
    }

    pub fn span_of(&self, origin: Origin) -> Span {
        Span { file: self.file_of(origin.decl), range: self.range(origin.decl, origin.name) }
    }

    /// The name that declares `symbol`. For a recognizer it is the constructor's.
    pub fn origin_of(&self, symbol: Symbol) -> Option<Origin> {
        let body = self.body(symbol.decl);
        let name = match (symbol.part, &body.decl) {
            (Part::Element(index), hir::Decl::Type(hir::TypeDef::Enum(names))) => *names.get(index as usize)?,
            (Part::Constructor(index) | Part::Recognizer(index), hir::Decl::Type(hir::TypeDef::Datatype(all))) => {
                all.get(index as usize)?.name
            }
            (Part::Accessor { constructor, field }, hir::Decl::Type(hir::TypeDef::Datatype(all))) => {
                body[*all.get(constructor as usize)?.accessors.get(field as usize)?].name
            }
            _ => body.name?,
        };
        Some(Origin { decl: symbol.decl, name })
    }

    /// A declaration with an error, among `decl` and all that it uses, directly or not. If there is none, these
    /// bodies have no `Missing` part, their names are resolved, and they are well typed.
    pub fn broken_dependency(&self, decl: DeclId) -> Option<DeclId> {
        let mut seen = FxHashSet::from_iter([decl]);
        let mut pending = vec![decl];
        while let Some(decl) = pending.pop() {
            let checked = self.checked(decl);
            if checked.has_error {
                return Some(decl);
            }
            pending.extend(checked.uses.iter().filter(|used| seen.insert(**used)));
        }
        None
    }

    /// The files of the contexts that `file` names, directly or not, each after those that it names. `file` is last.
    pub fn files_used_by(&self, file: File) -> Vec<File> {
        let mut seen = FxHashSet::from_iter([file]);
        let mut path = vec![(file, crate::resolve::named_files(self, file).iter())];
        let mut files = Vec::new();
        while let Some((current, named)) = path.last_mut() {
            match named.find(|it| seen.insert(it.0)) {
                Some(&(next, ..)) => path.push((next, crate::resolve::named_files(self, next).iter())),
                None => {
                    files.push(*current);
                    path.pop();
                }
            }
        }
        files
    }

    /// The errors and warnings in `file`, in the order of the text. Those of [other files](Self::files_used_by) are
    /// not included, but the first mention of a context that has errors gets a diagnostic.
    pub fn diagnostics(&self, file: File) -> Vec<Diagnostic> {
        crate::lint::diagnostics(self, file)
    }

    /// Of those, the syntax errors and what is wrong in `decls`. It checks only these, and what they use.
    pub fn diagnostics_within(&self, file: File, decls: &[DeclId]) -> Vec<Diagnostic> {
        crate::lint::within(self, file, decls.iter().copied())
    }

    /// Actuals to start from, as between braces, if the context has parameters.
    pub fn example_instance(&self, file: File) -> Option<String> {
        let Signature::Header { params } = self.checked(self.header(file)).signature() else { return None };
        (!params.is_empty()).then(|| params.iter().map(example_actual).collect::<Vec<_>>().join(", "))
    }

    /// Warnings about `actuals` that lie outside the types of their parameters, or name a context that hides another.
    pub fn instance_warnings(&self, file: File, actuals: &str) -> Vec<Diagnostic> {
        let Ok((decl, _)) = self.instance(file, actuals) else { return Vec::new() };
        let outside = self.checked(decl).findings.iter().filter(|it| it.code == Code::OutsideType);
        let (scratch, own) = (self.file_of(decl), self.files_used_by(file));
        let named = self.files_used_by(scratch).into_iter().filter(|used| *used != scratch && !own.contains(used));
        let shadowed = named.filter_map(|used| Some((Code::ShadowedContext, self.shadowing(used, file)?)));
        let warning = |(code, message)| {
            let message = format!("in the instance `{actuals}`, {message}");
            Diagnostic::new(code, file, self.name_range(self.header(file)), message)
        };
        outside.map(|it| (it.code, it.message.clone())).chain(shadowed).map(warning).collect()
    }

    /// The instance of a parametric context whose `actuals` are as between its braces. The result is to be read as an
    /// [`Instance::Ref`](crate::Instance::Ref); its declaration is in a scratch file without parameters.
    pub fn instance(&self, file: File, actuals: &str) -> Result<(DeclId, ContextRefId), Diagnostic> {
        let fail = |reason: &str| {
            let message = format!("cannot instantiate the context with `{actuals}`: {reason}");
            Diagnostic::new(Code::BadInstance, file, self.name_range(self.header(file)), message)
        };
        let name = self.context_name(file).ok_or_else(|| fail("it has no name"))?;
        let actuals = self.actuals_in_order(file, actuals).map_err(|reason| fail(&reason))?;
        let reference = if actuals.trim().is_empty() { name.to_owned() } else { format!("{name}{{{actuals}\n}}") };
        if let Some(error) = sal_syntax::parse_context_ref(&reference).errors().first() {
            return Err(fail(&error.to_string()));
        }
        let scratch = self.scratch(file, format!("instance: CONTEXT = BEGIN IMPORTING {reference}; END"));
        let decl = *self.decls(scratch).first().ok_or_else(|| fail("the actuals cannot be read"))?;
        let error = self.checked(decl).findings.iter().find(|it| it.code.severity() == crate::Severity::Error);
        match (error, &self.body(decl).decl) {
            (None, hir::Decl::Import { context, .. }) => Ok((decl, *context)),
            (error, _) => Err(fail(error.map_or("the actuals cannot be read", |it| &it.message))),
        }
    }
}
