//! Resolves the names of one declaration and checks its types.

mod base;
mod causality;
mod decls;
mod exprs;
mod fields;
mod hybrid;
mod membership;
mod modules;
mod names;
mod next_state;
mod operators;
mod statics;
mod types;

pub(crate) use names::example_actual;
pub(crate) use operators::builtin_type;

use crate::diagnostic::Finding;
use crate::files::Db;
use crate::hir::{BinderId, Body, NameId, Node};
use crate::outline::{body, header};
use crate::resolve::{Globals, globals};
use crate::{Checked, Code, DeclId, DeclKind, Logic, Origin, Res, Severity, Signature, Ty};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

#[salsa::tracked(no_eq, cycle_result = cyclic)]
pub(crate) fn check(db: &dyn Db, decl: DeclId) -> Checked {
    let mut checker = Checker::new(db, decl);
    checker.out.signature = checker.decl();
    checker.finish()
}

/// Unlike [`check`], this stays the same through most edits.
#[salsa::tracked(cycle_result = no_signature)]
fn signature(db: &dyn Db, decl: DeclId) -> Signature {
    check(db, decl).signature.clone()
}

fn cyclic(db: &dyn Db, _: salsa::Id, decl: DeclId) -> Checked {
    let node = body(db, decl).name.map_or(Node::Decl, Node::Name);
    let finding =
        Finding::new(Code::Cycle, node, "this declaration depends on itself, by way of a qualified or imported name");
    Checked { findings: vec![finding], has_error: true, ..Checked::default() }
}

fn no_signature(_: &dyn Db, _: salsa::Id, _: DeclId) -> Signature {
    Signature::None
}

/// What kind of text is being checked, which decides what it may mention.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    /// A constant, or the actuals and indices of a composition.
    Constant,
    Type,
    Property,
    Definition,
    Initialization,
    Invariant,
    Transition,
}

struct Checker<'db> {
    db: &'db dyn Db,
    decl: DeclId,
    body: &'db Body,
    globals: &'db Globals,
    out: Checked,
    /// The signatures that have been looked at, which are the declarations that this one uses.
    signatures: FxHashMap<DeclId, &'db Signature>,
    /// What a recursive function, a datatype or a header can see of itself.
    own: Signature,
    /// The binders in scope, and how to undo each binding.
    bound: FxHashMap<SmolStr, Res>,
    hidden: Vec<(SmolStr, Option<Res>)>,
    /// For each reference to a context that has been checked, a [`Signature::Context`].
    contexts: Vec<Signature>,
    place: Place,
    /// Inside the domain of a function type.
    in_domain: bool,
    /// Some variables that ought to be in scope are not, because of an error that has been reported.
    is_scope_incomplete: bool,
    /// The base module being checked.
    base: Option<base::Base>,
    logic: Logic,
}

impl<'db> Checker<'db> {
    fn new(db: &'db dyn Db, decl: DeclId) -> Self {
        let body = body(db, decl);
        let out = Checked {
            resolutions: vec![Res::None; body.names.len()],
            expr_types: vec![None; body.exprs.len()],
            types: vec![None; body.types.len()],
            interfaces: vec![None; body.modules.len()],
            has_error: body.has_syntax_error,
            ..Checked::default()
        };
        Self {
            db,
            decl,
            body,
            globals: globals(db, decl),
            out,
            signatures: FxHashMap::default(),
            own: Signature::None,
            bound: FxHashMap::default(),
            hidden: Vec::new(),
            contexts: vec![Signature::None; body.context_refs.len()],
            place: Place::Constant,
            in_domain: false,
            is_scope_incomplete: false,
            base: None,
            logic: Logic::default(),
        }
    }

    fn finish(mut self) -> Checked {
        let header = (self.decl.kind(self.db) != DeclKind::Header).then(|| self.header());
        self.out.uses.extend(header.iter().chain(&self.globals.lost_imports));
        self.out.has_error |= self.out.findings.iter().any(|it| it.code.severity() == Severity::Error);
        if self.body.has_syntax_error {
            // What the parser made of the rest is a guess, and one mistake should give one error.
            self.out.findings.clear();
        }
        self.out
    }

    fn header(&self) -> DeclId {
        header(self.db, self.host().unwrap_or(self.decl.file(self.db)))
    }

    /// Set in an [annex](crate::Database::annex).
    fn host(&self) -> Option<crate::File> {
        self.decl.file(self.db).annexed_to(self.db)
    }

    /// The signature of another declaration.
    fn signature(&mut self, decl: DeclId) -> &'db Signature {
        self.signatures.entry(decl).or_insert_with(|| {
            self.out.uses.push(decl);
            signature(self.db, decl)
        })
    }

    fn report(&mut self, code: Code, node: impl Into<Node>, message: impl Into<String>) -> &mut Finding {
        self.out.findings.push_mut(Finding::new(code, node, message))
    }

    fn origin(&self, name: NameId) -> Origin {
        Origin { decl: self.decl, name }
    }

    fn resolve(&mut self, name: NameId, res: Res) {
        self.out.resolutions[name.index()] = res;
    }

    fn bind(&mut self, name: &SmolStr, res: Res) {
        self.hidden.push((name.clone(), self.bound.insert(name.clone(), res)));
    }

    /// Runs `inner`, and then forgets the names that it bound.
    fn scoped<T>(&mut self, inner: impl FnOnce(&mut Self) -> T) -> T {
        let (depth, was_incomplete) = (self.hidden.len(), self.is_scope_incomplete);
        let result = inner(self);
        for (name, hidden) in self.hidden.drain(depth..).rev() {
            match hidden {
                Some(res) => self.bound.insert(name, res),
                None => self.bound.remove(&name),
            };
        }
        self.is_scope_incomplete = was_incomplete;
        result
    }

    fn at<T>(&mut self, place: Place, inner: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.place, place);
        let result = inner(self);
        self.place = outer;
        result
    }

    /// Checks the types of a list of binders, and then brings them all into scope.
    fn bind_all(&mut self, binders: &[BinderId]) -> Vec<Ty> {
        let body = self.body;
        let types = binders.iter().map(|it| self.ty(body[*it].ty)).collect();
        self.reject_duplicates(binders.iter().map(|it| body[*it].name), "variable");
        for &binder in binders {
            self.resolve(body[binder].name, Res::Local(binder));
            self.bind(body.binder_name(binder), Res::Local(binder));
        }
        types
    }

    fn reject_duplicates(&mut self, names: impl Iterator<Item = NameId> + Clone, what: &str) {
        if names.clone().nth(1).is_none() {
            return;
        }
        let body = self.body;
        let mut firsts = FxHashMap::default();
        for name in names {
            let first = *firsts.entry(&body[name]).or_insert(name);
            if first != name {
                let first = self.origin(first);
                self.report(Code::Redeclared, name, format!("the {what} `{}` appears twice", body[name]))
                    .label(first, "it first appears here");
            }
        }
    }
}

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
