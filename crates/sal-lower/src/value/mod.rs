//! What expressions and types evaluate to. Structure is kept here, and only the leaves are terms.

mod env;
mod shape;

use std::cell::OnceCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use sal_ir::{IBig, Sort, Term};
use sal_sema::hir::{BinderId, ExprId};
use sal_sema::{Builtin, DeclId};
use smol_str::SmolStr;

pub(crate) use env::{Actual, Env, InstanceId, Scope, Slot};
pub(crate) use shape::{Shape, ShapeKind, Variable};

/// The field names of a record, sorted. A tuple has none.
pub(crate) type Names = Option<Rc<[SmolStr]>>;

#[derive(Clone)]
pub(crate) enum Val<'db> {
    Term(Term),
    /// A tuple or a record. A datatype that is not recursive is a tuple of its tag and each constructor's fields,
    /// with those of the other constructors at their defaults.
    Product(Names, Rc<[Val<'db>]>),
    /// A function written out for each value of a finite domain.
    Table(Rc<Domain<'db>>, Rc<[Val<'db>]>),
    Fun(Rc<Fun<'db>>),
}

pub(crate) enum Fun<'db> {
    Closure {
        env: Env<'db>,
        binders: Vec<BinderId>,
        body: ExprId,
    },
    /// An array literal that is not written out, with the type that its elements are declared with.
    Literal {
        rule: Val<'db>,
        domain: Ty<'db>,
        element: Option<Ty<'db>>,
    },
    /// A function over a large domain: one curried array for each leaf of the result.
    Arrays {
        domain: Ty<'db>,
        element: Ty<'db>,
        leaves: Vec<Term>,
    },
    Ite(Term, Val<'db>, Val<'db>),
    Update {
        base: Val<'db>,
        index: Val<'db>,
        value: Val<'db>,
    },
    OneOf(Vec<Val<'db>>),
    /// The numbers from the first to the second.
    Between(Option<Term>, Option<Term>),
    Nonzero,
    Builtin(Builtin),
    /// The successor or predecessor in a ring of this size.
    Rotate {
        size: IBig,
        by: i32,
    },
    Constructor {
        data: usize,
        constructor: u32,
    },
    Recognizer {
        data: usize,
        constructor: u32,
    },
    Accessor {
        data: usize,
        constructor: u32,
        field: u32,
    },
    ModulePredicate {
        shape: Shape<'db>,
        is_init: bool,
    },
}

pub(crate) type Ty<'db> = Rc<TyData<'db>>;

pub(crate) struct TyData<'db> {
    pub kind: TyKind<'db>,
    pub brand: Option<Brand>,
    pub domain: OnceCell<Option<Rc<Domain<'db>>>>,
}

/// What tells a type from others with the same representation.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Brand {
    Declared(InstanceId, DeclId),
    Scalarset { is_ring: bool },
}

pub(crate) enum TyKind<'db> {
    Scalar {
        sort: Sort,
        low: Option<IBig>,
        high: Option<IBig>,
    },
    Subtype(Ty<'db>, Val<'db>),
    Product(Names, Vec<Ty<'db>>),
    Function(Ty<'db>, Ty<'db>),
    /// The locals of a multi-composition, whose types may depend on the index.
    Row(Rc<Domain<'db>>, Vec<Ty<'db>>),
    /// An index into `Lowerer::datatypes`.
    Data(usize),
}

/// The indices of a table, and what it yields at others.
pub(crate) struct Domain<'db> {
    pub points: Rc<Points<'db>>,
    pub outside: Outside<'db>,
}

#[derive(Clone)]
pub(crate) enum Outside<'db> {
    /// Any value of the element type, which is one of these. A literal has none until it is declared.
    Any(Vec<Ty<'db>>),
    /// What this function yields, since the table was made from it.
    Rule(Val<'db>),
}

impl<'db> Domain<'db> {
    pub fn with(&self, outside: Outside<'db>) -> Rc<Domain<'db>> {
        Rc::new(Domain { points: self.points.clone(), outside })
    }
}

impl<'db> std::ops::Deref for Domain<'db> {
    type Target = Points<'db>;

    fn deref(&self) -> &Points<'db> {
        &self.points
    }
}

/// The values of a small finite type, in order.
pub(crate) struct Points<'db> {
    pub values: Vec<Val<'db>>,
    /// For each value, when it is a member. Only a subtype that reads variables makes one differ from `TRUE`.
    pub conditions: Vec<Term>,
    pub positions: FxHashMap<Vec<Term>, usize>,
}

#[derive(Default)]
pub(crate) struct Datatype<'db> {
    pub name: String,
    pub constructors: Vec<SmolStr>,
    /// For each constructor, a tuple of its fields, and their names.
    pub payloads: Vec<(Ty<'db>, Vec<SmolStr>)>,
    /// Of the tag, or of the whole value if it is recursive. Unset while its fields are being read.
    pub sort: Option<Sort>,
    pub is_recursive: bool,
}

impl<'db> TyKind<'db> {
    pub fn intern(self) -> Ty<'db> {
        self.branded(None)
    }

    pub fn branded(self, brand: Option<Brand>) -> Ty<'db> {
        Rc::new(TyData { kind: self, brand, domain: OnceCell::new() })
    }

    pub fn scalar(sort: Sort) -> Ty<'db> {
        TyKind::Scalar { sort, low: None, high: None }.intern()
    }

    pub fn integers(low: Option<IBig>, high: Option<IBig>) -> Ty<'db> {
        TyKind::Scalar { sort: Sort::INT, low, high }.intern()
    }
}

pub(crate) fn record_type<'db>(mut fields: Vec<(SmolStr, Ty<'db>)>) -> Ty<'db> {
    fields.sort_by(|one, other| one.0.cmp(&other.0));
    let (names, types): (Vec<SmolStr>, _) = fields.into_iter().unzip();
    TyKind::Product(Some(names.into()), types).intern()
}

impl<'db> TyData<'db> {
    /// The brand of [`TyData::bare`].
    pub fn bare_brand(&self) -> Option<Brand> {
        if let TyKind::Subtype(base, _) = &self.kind { base.bare_brand() } else { self.brand }
    }

    /// The type without its outermost subtype predicates.
    pub fn bare(&self) -> &TyKind<'db> {
        match &self.kind {
            TyKind::Subtype(base, _) => base.bare(),
            kind => kind,
        }
    }
}

impl<'db> Fun<'db> {
    pub fn value(self) -> Val<'db> {
        Val::Fun(Rc::new(self))
    }
}

impl<'db> Val<'db> {
    pub fn tuple(items: Vec<Val<'db>>) -> Val<'db> {
        Val::Product(None, items.into())
    }

    /// Several arguments are one tuple.
    pub fn arguments(mut items: Vec<Val<'db>>) -> Val<'db> {
        if items.len() == 1 { items.remove(0) } else { Val::tuple(items) }
    }

    pub fn items(&self) -> &[Val<'db>] {
        match self {
            Val::Product(_, items) | Val::Table(_, items) => items,
            _ => std::slice::from_ref(self),
        }
    }

    /// The terms that it is made of, in order. A function that is only a rule has none.
    pub fn leaves(&self) -> Vec<Term> {
        let mut leaves = Vec::new();
        self.push_leaves(&mut leaves);
        leaves
    }

    fn push_leaves(&self, out: &mut Vec<Term>) {
        match self {
            Val::Term(term) => out.push(*term),
            Val::Product(_, items) | Val::Table(_, items) => items.iter().for_each(|item| item.push_leaves(out)),
            Val::Fun(fun) => {
                if let Fun::Arrays { leaves, .. } = &**fun {
                    out.extend(leaves);
                }
            }
        }
    }

    /// The same structure over other leaves.
    pub fn map(&self, map: &mut dyn FnMut(Term) -> Term) -> Val<'db> {
        match self {
            Val::Term(term) => Val::Term(map(*term)),
            Val::Product(names, items) => Val::Product(names.clone(), items.iter().map(|it| it.map(map)).collect()),
            Val::Table(domain, items) => Val::Table(domain.clone(), items.iter().map(|it| it.map(map)).collect()),
            Val::Fun(fun) => match &**fun {
                Fun::Arrays { domain, element, leaves } => {
                    let leaves = leaves.iter().map(|&leaf| map(leaf)).collect();
                    Fun::Arrays { domain: domain.clone(), element: element.clone(), leaves }.value()
                }
                _ => self.clone(),
            },
        }
    }

    /// Appends what identifies the value. It may use addresses, so the value must outlive the key.
    pub fn push_key(&self, key: &mut Vec<usize>) {
        const BY_CONTENT_UP_TO: usize = 64;
        if let Val::Table(domain, _) = self {
            match &domain.outside {
                Outside::Rule(rule) => rule.push_key(key),
                Outside::Any(types) => key.extend(types.iter().map(|ty| Rc::as_ptr(ty) as usize | 3)),
            }
        }
        match self {
            Val::Term(term) => key.push(term.index() << 2),
            Val::Product(_, items) | Val::Table(_, items) if items.len() <= BY_CONTENT_UP_TO => {
                key.push(items.len() << 2 | 1);
                items.iter().for_each(|item| item.push_key(key));
            }
            Val::Product(_, items) | Val::Table(_, items) => key.push(items.as_ptr() as usize | 2),
            Val::Fun(fun) => key.push(Rc::as_ptr(fun) as usize | 3),
        }
    }
}
