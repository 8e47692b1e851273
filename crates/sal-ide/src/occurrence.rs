//! Occurrences of names, in code and in comments, and the declarations that they lead to.

use crate::{Access, SymbolKind, comments, tree};
use sal_sema::hir::{self, ContextParam, NameId};
use sal_sema::{Builtin, Database, DeclId, DeclKind, File, Origin, Part, Res, Signature, StateVar, Symbol};
use sal_syntax::{SyntaxKind as K, TextRange, TextSize};

#[derive(Clone, Copy)]
pub(crate) struct Occurrence<'db> {
    pub file: File,
    pub range: TextRange,
    pub text: &'db str,
    pub res: Res,
    /// Where it is in its declaration. A name in a comment has no such place.
    pub place: Option<Origin>,
    /// The label of the command that a name in a comment stands for.
    pub label: Option<Origin>,
}

/// The header and the declarations of a file.
pub(crate) fn all_decls(db: &Database, file: File) -> impl Iterator<Item = DeclId> {
    [db.header(file)].into_iter().chain(db.decls(file).iter().copied())
}

/// The occurrences in `decl` whose text is `wanted`. If there is none, `decl` need not be checked.
pub(crate) fn in_decl<'db>(
    db: &'db Database,
    decl: DeclId,
    wanted: impl Fn(&str) -> bool,
) -> impl Iterator<Item = Occurrence<'db>> {
    let mut analysis = None;
    db.body(decl).names().filter(move |(_, text)| !text.is_empty() && wanted(text)).map(move |(name, text)| {
        let (file, ranges, checked) =
            *analysis.get_or_insert_with(|| (db.file_of(decl), db.ranges(decl), db.checked(decl)));
        Occurrence {
            file,
            range: ranges.of(name),
            text,
            res: checked.res(name),
            place: Some(Origin { decl, name }),
            label: None,
        }
    })
}

fn in_comments(db: &Database, file: File) -> Vec<Occurrence<'_>> {
    mentioned(file, db.text(file), comments::mentions(db, file))
}

/// The modules and commands that the directives of `file` are fair to. Several may share a range.
pub(crate) fn in_fairness(db: &Database, file: File) -> Vec<Occurrence<'_>> {
    mentioned(file, db.text(file), comments::in_directives(db, file, comments::takes_actors))
}

/// What `mentions` in `text`, which speaks of `file`, stand for.
pub(crate) fn mentioned(file: File, text: &str, mentions: Vec<comments::Mention>) -> Vec<Occurrence<'_>> {
    let occurrence = |comments::Mention { range, res, label }| Occurrence {
        file,
        range,
        text: &text[range],
        res,
        place: None,
        label,
    };
    mentions.into_iter().map(occurrence).collect()
}

/// The occurrences in `file` whose text is `wanted`, in the order of the text.
pub(crate) fn in_file(db: &Database, file: File, wanted: impl Fn(&str) -> bool) -> Vec<Occurrence<'_>> {
    let mut found: Vec<_> = all_decls(db, file).flat_map(|decl| in_decl(db, decl, &wanted)).collect();
    found.extend(in_comments(db, file).into_iter().filter(|it| wanted(it.text)));
    // An actual of a context is read both as a value and as a type, and only one reading has a meaning.
    found.sort_by_key(|it| (it.range.start(), it.res == Res::None));
    found.dedup_by_key(|it| (it.range, it.label));
    found
}

pub(crate) fn at(db: &Database, file: File, offset: TextSize) -> Option<Occurrence<'_>> {
    let token = tree::token_at(&db.parse(file).syntax(), offset)?;
    match token.kind() {
        K::Comment => in_comments(db, file).into_iter().find(|it| it.range.contains_inclusive(offset)),
        K::Ident => in_decl(db, db.decl_at(file, token.text_range().start()), |it| it == token.text())
            .filter(|it| it.range == token.text_range())
            .min_by_key(|it| it.res == Res::None),
        _ => None,
    }
}

impl<'db> Occurrence<'db> {
    pub fn state_var(&self, db: &'db Database) -> Option<&'db StateVar> {
        match self.res {
            Res::StateVar(var) | Res::WithVar(var) | Res::Derivative(var) => {
                Some(db.checked(self.place?.decl).state_var(var))
            }
            _ => None,
        }
    }

    /// The name without what makes `x` into `xdot`, or `cons` into `cons?`.
    pub fn stem(&self) -> (&'db str, TextRange) {
        let suffix = match self.res {
            Res::Derivative(_) => "dot",
            Res::Symbol(Symbol { part: Part::Recognizer(_), .. }, _) => "?",
            _ => "",
        };
        let stem = self.text.strip_suffix(suffix).unwrap_or(self.text);
        (stem, TextRange::at(self.range.start(), TextSize::of(stem)))
    }

    /// The names that declare this one under the same spelling. Only a state variable can have several.
    pub fn origins(&self, db: &Database) -> Vec<Origin> {
        match self.state_var(db) {
            Some(var) => var.origins.to_vec(),
            None => self.origin(db).into_iter().collect(),
        }
    }

    fn origin(&self, db: &Database) -> Option<Origin> {
        let in_header = |file, name: Option<NameId>| Some(Origin { decl: db.header(file), name: name? });
        match self.res {
            Res::Local(binder) => self.place.map(|it| Origin { name: db.body(it.decl)[binder].name, ..it }),
            Res::Symbol(symbol, _) => {
                let origin = db.origin_of(symbol)?;
                if db.body(origin.decl)[origin.name] == self.stem().0 { Some(origin) } else { self.import_rename(db) }
            }
            Res::Param(index) => in_header(
                self.file,
                db.context_params(self.file).get(index as usize).map(|it| match *it {
                    ContextParam::Type(name) => name,
                    ContextParam::Value(binder) => db.body(db.header(self.file))[binder].name,
                }),
            ),
            Res::Context(file) => in_header(file, db.body(db.header(file)).name),
            Res::Field(origin) => Some(origin),
            Res::None => self.label.or(self.place.filter(|_| self.syntax_kinds(db)[0] == K::Name)),
            _ => None,
        }
    }

    /// The `b` of the nearest `IMPORTING c WITH a TO b` that gives this name.
    fn import_rename(&self, db: &Database) -> Option<Origin> {
        let imports = db.decls(self.file).iter().rev().filter(|it| db.kind_of(**it) == DeclKind::Import);
        imports.filter(|it| db.range(**it, hir::Node::Decl).start() <= self.range.start()).find_map(|&decl| {
            let body = db.body(decl);
            let hir::Decl::Import { renames, .. } = &body.decl else { return None };
            renames.iter().find(|it| body[it.1] == self.text).map(|it| Origin { decl, name: it.1 })
        })
    }

    /// The kinds of the name's node, its parent and its grandparent.
    fn syntax_kinds(&self, db: &Database) -> [K; 3] {
        let node = tree::node_at(&db.parse(self.file).syntax(), self.range);
        let mut kinds = node.iter().flat_map(|it| it.ancestors()).map(|it| it.kind());
        std::array::from_fn(|_| kinds.next().unwrap_or(K::SourceFile))
    }

    pub fn access(&self, db: &Database) -> Access {
        match self.syntax_kinds(db) {
            [K::Name, ..] => Access::Declaration,
            [K::NameRef, K::Lhs, K::SimpleDef] => Access::Write,
            [K::NameRef, K::Lhs, K::Rename] if matches!(self.res, Res::StateVar(_)) => Access::Declaration,
            _ => Access::Read,
        }
    }
}

/// What kind of thing a name in `file` stands for.
pub(crate) fn kind_of(db: &Database, file: File, res: Res) -> Option<SymbolKind> {
    Some(match res {
        Res::Local(_) => SymbolKind::Parameter,
        Res::StateVar(_) | Res::WithVar(_) | Res::Derivative(_) => SymbolKind::StateVariable,
        Res::Symbol(symbol, _) => kind_of_symbol(db, symbol),
        Res::Param(index) => match db.context_params(file).get(index as usize)? {
            ContextParam::Type(_) => SymbolKind::TypeParameter,
            ContextParam::Value(_) => SymbolKind::Parameter,
        },
        Res::Builtin(Builtin::True | Builtin::False) => SymbolKind::EnumMember,
        Res::Builtin(_) => SymbolKind::Function,
        Res::BuiltinType(_) => SymbolKind::Type,
        Res::Context(_) => SymbolKind::Context,
        Res::Field(_) => SymbolKind::Field,
        Res::None => return None,
    })
}

pub(crate) fn kind_of_symbol(db: &Database, symbol: Symbol) -> SymbolKind {
    match (symbol.part, db.kind_of(symbol.decl)) {
        (Part::Element(_) | Part::Constructor(_), _) => SymbolKind::EnumMember,
        (Part::Recognizer(_), _) => SymbolKind::Function,
        (Part::Accessor { .. }, _) => SymbolKind::Field,
        (_, DeclKind::Header | DeclKind::Alias | DeclKind::Import) => SymbolKind::Context,
        (_, DeclKind::Type) => SymbolKind::Type,
        (_, DeclKind::Module) => SymbolKind::Module,
        (_, DeclKind::Assertion) => SymbolKind::Assertion,
        (_, DeclKind::Const) => match &db.body(symbol.decl).decl {
            hir::Decl::Const { params, .. } if !params.is_empty() => SymbolKind::Function,
            _ => SymbolKind::Constant,
        },
    }
}

/// The file of the context that an alias stands for.
pub(crate) fn context_of(db: &Database, alias: Symbol) -> Option<File> {
    match db.checked(alias.decl).signature() {
        Signature::Context { file, .. } => Some(*file),
        _ => None,
    }
}
