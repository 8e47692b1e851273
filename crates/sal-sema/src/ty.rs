//! Types, when two of them fit together, and how they change from one instance to another.

use crate::hir::BinaryOp;
use crate::{BuiltinType, DeclId, Origin, Value};
use dashu_ratio::RBig;
use smol_str::SmolStr;
use std::fmt;
use std::sync::{Arc, LazyLock};

/// The most parts that a type may have once its names are written out.
pub(crate) const MAX_TYPE_SIZE: u32 = 100_000;

/// A type. `Display` prints it in SAL's syntax, by the name that it was reached through if it has one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ty(Arc<Data>);

#[derive(Debug, PartialEq, Eq)]
struct Data {
    kind: TyKind,
    name: Option<SmolStr>,
    size: u32,
    /// It mentions a parameter, so a substitution may change it.
    is_open: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TyKind {
    /// Stands in after an error, and fits everything.
    Error,
    /// A prelude type other than `CHAR` and `STRING`.
    Builtin(BuiltinType),
    Range {
        low: Value,
        high: Value,
    },
    /// `low` is a lower bound that the predicate plainly states, and `tests` are its conjuncts such as `x < c`.
    Subtype {
        base: Ty,
        low: Value,
        tests: Vec<(BinaryOp, Value)>,
    },
    /// An enumeration, a datatype or an uninterpreted type, in the instance of its context with these actuals.
    Declared {
        decl: DeclId,
        args: Arc<[Arg]>,
    },
    /// A type parameter of the context with this header.
    Param {
        header: DeclId,
        index: u32,
    },
    Scalarset {
        is_ring: bool,
        size: Value,
    },
    Tuple(Vec<Ty>),
    /// The fields are sorted by name.
    Record(Vec<Field>),
    /// A function, an array or a set.
    Function {
        domain: Ty,
        codomain: Ty,
        is_array: bool,
    },
    /// The domain of `{a, b}`, which can be any type that is compatible with this one.
    Like(Ty),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    pub name: SmolStr,
    pub ty: Ty,
    pub origin: Origin,
}

/// An actual of a context or a module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Arg {
    Type(Ty),
    Value(Value),
}

impl Arg {
    pub(crate) fn as_type(&self) -> Option<&Ty> {
        if let Arg::Type(ty) = self { Some(ty) } else { None }
    }
}

/// How wide a numeric type is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Width {
    Natural,
    Integer,
    Real,
}

impl From<TyKind> for Ty {
    fn from(kind: TyKind) -> Self {
        Self::new(kind, None)
    }
}

impl From<Width> for Ty {
    fn from(width: Width) -> Self {
        Self::from([BuiltinType::Natural, BuiltinType::Integer, BuiltinType::Real][width as usize])
    }
}

impl From<BuiltinType> for Ty {
    fn from(builtin: BuiltinType) -> Self {
        static TYPES: LazyLock<Vec<Ty>> = LazyLock::new(|| {
            let mut builtins: Vec<BuiltinType> = BuiltinType::ALL.iter().map(|it| it.1).collect();
            builtins.dedup();
            let natural = Ty::from(TyKind::Builtin(BuiltinType::Natural));
            let char = TyKind::Range { low: RBig::ZERO.into(), high: RBig::from(255u8).into() };
            let char = Ty::from(char).named("CHAR".into());
            let ty = |builtin| match builtin {
                BuiltinType::Char => char.clone(),
                BuiltinType::String => {
                    Ty::tuple(vec![natural.clone(), Ty::array(natural.clone(), char.clone())]).named("STRING".into())
                }
                _ => TyKind::Builtin(builtin).into(),
            };
            builtins.into_iter().map(ty).collect()
        });
        TYPES[builtin as usize].clone()
    }
}

impl Ty {
    fn new(kind: TyKind, name: Option<SmolStr>) -> Self {
        let (mut size, mut is_open) = (1u32, false);
        for_each_part(&kind, |part| {
            size = size.saturating_add(part.0.size);
            is_open |= part.0.is_open;
        });
        is_open |= match &kind {
            TyKind::Range { low, high } => low.is_symbolic() || high.is_symbolic(),
            TyKind::Subtype { low, tests, .. } => low.is_symbolic() || tests.iter().any(|it| it.1.is_symbolic()),
            TyKind::Scalarset { size, .. } => size.is_symbolic(),
            TyKind::Declared { args, .. } => args.iter().any(|it| matches!(it, Arg::Value(it) if it.is_symbolic())),
            TyKind::Param { .. } => true,
            _ => false,
        };
        Self(Arc::new(Data { kind, name, size, is_open }))
    }

    pub(crate) fn error() -> Self {
        TyKind::Error.into()
    }

    pub(crate) fn boolean() -> Self {
        BuiltinType::Boolean.into()
    }

    /// A tuple, or the element itself if there is only one.
    pub(crate) fn tuple(elements: Vec<Ty>) -> Self {
        <[Ty; 1]>::try_from(elements).map_or_else(|elements| TyKind::Tuple(elements).into(), |[only]| only)
    }

    pub(crate) fn record(mut fields: Vec<Field>) -> Self {
        fields.sort_by(|a, b| a.name.cmp(&b.name));
        TyKind::Record(fields).into()
    }

    pub(crate) fn function(domain: Ty, codomain: Ty) -> Self {
        TyKind::Function { domain, codomain, is_array: false }.into()
    }

    pub(crate) fn array(domain: Ty, codomain: Ty) -> Self {
        TyKind::Function { domain, codomain, is_array: true }.into()
    }

    pub(crate) fn named(&self, name: SmolStr) -> Self {
        Self::new(self.0.kind.clone(), Some(name))
    }

    /// The same type, printed by its structure rather than its name where it has one.
    pub fn expanded(&self) -> Self {
        match self.0.kind {
            TyKind::Declared { .. } | TyKind::Param { .. } => self.clone(),
            _ => self.0.kind.clone().into(),
        }
    }

    /// In quotes for a message, with its structure too if that is short.
    pub(crate) fn described(&self) -> String {
        match (self.to_string(), self.expanded().to_string()) {
            (name, structure) if name == structure || structure.len() > 60 => format!("`{name}`"),
            (name, structure) => format!("`{name}` (`{structure}`)"),
        }
    }

    pub(crate) fn is_shared_with(&self, other: &Ty) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// The structure under any subtype predicates.
    pub fn kind(&self) -> &TyKind {
        match &self.0.kind {
            TyKind::Subtype { base, .. } | TyKind::Like(base) => base.kind(),
            kind => kind,
        }
    }

    /// The structure with its subtype predicates.
    pub(crate) fn exact_kind(&self) -> &TyKind {
        &self.0.kind
    }

    /// The fields of a record; none for another type.
    pub fn fields(&self) -> &[Field] {
        if let TyKind::Record(fields) = self.kind() { fields } else { &[] }
    }

    pub(crate) fn field(&self, name: &str) -> Option<&Field> {
        self.fields().binary_search_by(|it| it.name.as_str().cmp(name)).ok().map(|index| &self.fields()[index])
    }

    pub(crate) fn is_error(&self) -> bool {
        matches!(self.kind(), TyKind::Error)
    }

    pub(crate) fn is_too_large(&self) -> bool {
        self.0.size > MAX_TYPE_SIZE
    }

    pub(crate) fn is_open(&self) -> bool {
        self.0.is_open
    }

    pub fn is_number(&self) -> bool {
        self.width().is_some()
    }

    pub(crate) fn width(&self) -> Option<Width> {
        use BuiltinType::*;
        match self.kind() {
            TyKind::Builtin(Natural | NonzeroNatural) => Some(Width::Natural),
            TyKind::Builtin(Integer | NonzeroInteger) => Some(Width::Integer),
            TyKind::Builtin(Real | NonzeroReal | Number) => Some(Width::Real),
            TyKind::Range { low, .. } if low.as_number().is_some_and(|it| *it >= RBig::ZERO) => Some(Width::Natural),
            TyKind::Range { .. } => Some(Width::Integer),
            _ => None,
        }
    }

    /// The least and the greatest value, where they are known.
    pub(crate) fn bounds(&self) -> (Option<RBig>, Option<RBig>) {
        match &self.0.kind {
            TyKind::Builtin(BuiltinType::Natural) => (Some(RBig::ZERO), None),
            TyKind::Builtin(BuiltinType::NonzeroNatural) => (Some(RBig::ONE), None),
            TyKind::Range { low, high } => (low.as_number().cloned(), high.as_number().cloned()),
            TyKind::Subtype { base, low, .. } => {
                let (base_low, high) = base.bounds();
                (base_low.max(low.as_number().cloned()), high)
            }
            _ => (None, None),
        }
    }

    pub(crate) fn contains_scalarset(&self) -> bool {
        let mut found = matches!(self.0.kind, TyKind::Scalarset { .. });
        if !matches!(self.0.kind, TyKind::Declared { .. }) {
            for_each_part(&self.0.kind, |part| found = found || part.contains_scalarset());
        }
        found
    }

    /// Whether the two are equal once subtypes are dropped everywhere but in domains.
    pub(crate) fn is_compatible(&self, other: &Ty) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
            || (self.width().is_some() && other.width().is_some())
            || match_parts(self.kind(), other.kind(), Ty::is_compatible)
    }

    /// Whether the two can be the same type. Predicates are not compared, nor bounds that are not linear.
    fn is_same(&self, other: &Ty) -> bool {
        use BuiltinType::{Number, Real};
        Arc::ptr_eq(&self.0, &other.0)
            || match (&self.0.kind, &other.0.kind) {
                (TyKind::Like(_), _) | (_, TyKind::Like(_)) => self.is_compatible(other),
                (TyKind::Builtin(Number | Real), TyKind::Builtin(Number | Real)) => true,
                (TyKind::Range { low, high }, TyKind::Range { low: other_low, high: other_high }) => {
                    low.may_equal(other_low) && high.may_equal(other_high)
                }
                (TyKind::Subtype { base, .. }, TyKind::Subtype { base: other, .. }) => base.is_compatible(other),
                (this, other) => match_parts(this, other, Ty::is_same),
            }
    }

    /// The type of a value that comes from either of two compatible types.
    pub(crate) fn union(&self, other: &Ty) -> Ty {
        match (self.width(), other.width()) {
            (Some(this), Some(other_width)) if self != other => this.max(other_width).into(),
            _ if self.is_error() => other.clone(),
            _ => self.clone(),
        }
    }

    pub(crate) fn substitute(&self, with: &Substitution) -> Ty {
        if !self.0.is_open || with.is_empty() {
            return self.clone();
        }
        let (ty, value) = (|it: &Ty| it.substitute(with), |it: &Value| with.value(it));
        let kind = match &self.0.kind {
            TyKind::Param { header, index } => return with.ty(*header, *index).unwrap_or(self).clone(),
            TyKind::Error | TyKind::Builtin(_) => return self.clone(),
            TyKind::Range { low, high } => TyKind::Range { low: value(low), high: value(high) },
            TyKind::Subtype { base, low, tests } => {
                let tests = tests.iter().map(|(op, bound)| (*op, value(bound))).collect();
                TyKind::Subtype { base: ty(base), low: value(low), tests }
            }
            TyKind::Declared { decl, args } => {
                TyKind::Declared { decl: *decl, args: args.iter().map(|it| with.arg(it)).collect() }
            }
            TyKind::Scalarset { is_ring, size } => TyKind::Scalarset { is_ring: *is_ring, size: value(size) },
            TyKind::Tuple(elements) => TyKind::Tuple(elements.iter().map(ty).collect()),
            TyKind::Record(fields) => {
                TyKind::Record(fields.iter().map(|it| Field { ty: ty(&it.ty), ..it.clone() }).collect())
            }
            TyKind::Function { domain, codomain, is_array } => {
                TyKind::Function { domain: ty(domain), codomain: ty(codomain), is_array: *is_array }
            }
            TyKind::Like(base) => TyKind::Like(ty(base)),
        };
        Self::new(kind, self.0.name.clone())
    }
}

/// Actuals for the parameters of headers and modules, all put in at once.
#[derive(Clone, Debug, Default)]
pub(crate) struct Substitution(Vec<(DeclId, Arc<[Arg]>)>);

impl Substitution {
    pub fn and(mut self, owner: DeclId, args: Arc<[Arg]>) -> Self {
        if !args.is_empty() {
            self.0.push((owner, args));
        }
        self
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn get(&self, owner: DeclId, index: u32) -> Option<&Arg> {
        self.0.iter().find(|it| it.0 == owner)?.1.get(index as usize)
    }

    pub fn ty(&self, owner: DeclId, index: u32) -> Option<&Ty> {
        self.get(owner, index)?.as_type()
    }

    pub fn value(&self, value: &Value) -> Value {
        value.replace(|atom| match self.get(atom.owner, atom.index)? {
            Arg::Value(value) => Some(value.clone()),
            Arg::Type(_) => None,
        })
    }

    pub fn arg(&self, arg: &Arg) -> Arg {
        match arg {
            Arg::Type(ty) => Arg::Type(ty.substitute(self)),
            Arg::Value(value) => Arg::Value(self.value(value)),
        }
    }
}

fn for_each_part(kind: &TyKind, mut visit: impl FnMut(&Ty)) {
    match kind {
        TyKind::Subtype { base, .. } | TyKind::Like(base) => visit(base),
        TyKind::Declared { args, .. } => args.iter().filter_map(Arg::as_type).for_each(visit),
        TyKind::Tuple(elements) => elements.iter().for_each(visit),
        TyKind::Record(fields) => fields.iter().map(|it| &it.ty).for_each(visit),
        TyKind::Function { domain, codomain, .. } => [domain, codomain].into_iter().for_each(visit),
        _ => {}
    }
}

/// Whether the two have the same shape, the same domains, and other parts that are related.
fn match_parts(a: &TyKind, b: &TyKind, related: fn(&Ty, &Ty) -> bool) -> bool {
    use TyKind::*;
    match (a, b) {
        (Error, _) | (_, Error) => true,
        (Builtin(_), Builtin(_)) | (Param { .. }, Param { .. }) => a == b,
        (Declared { decl, args }, Declared { decl: other, args: other_args }) => {
            decl == other
                && args.iter().zip(other_args.iter()).all(|pair| match pair {
                    (Arg::Type(a), Arg::Type(b)) => a.is_same(b),
                    (Arg::Value(a), Arg::Value(b)) => a.may_equal(b),
                    _ => true,
                })
        }
        (Scalarset { is_ring, size }, Scalarset { is_ring: other, size: other_size }) => {
            is_ring == other && size.may_equal(other_size)
        }
        (Tuple(a), Tuple(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| related(a, b)),
        (Record(a), Record(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.name == b.name && related(&a.ty, &b.ty))
        }
        (Function { domain, codomain, .. }, Function { domain: other, codomain: other_codomain, .. }) => {
            domain.is_same(other) && related(codomain, other_codomain)
        }
        _ => false,
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(name) = &self.0.name {
            return f.write_str(name);
        }
        let mut list = |open: &str, items: &mut dyn Iterator<Item = String>, close: &str| {
            const SHOWN: usize = 20;
            let mut shown: Vec<String> = items.take(SHOWN).collect();
            shown.extend(items.next().map(|_| "..".to_owned()));
            write!(f, "{open}{}{close}", shown.join(", "))
        };
        match &self.0.kind {
            TyKind::Tuple(elements) => list("[", &mut elements.iter().map(Ty::to_string), "]"),
            TyKind::Record(fields) => {
                list("[# ", &mut fields.iter().map(|it| format!("{}: {}", it.name, it.ty)), " #]")
            }
            TyKind::Error | TyKind::Declared { .. } | TyKind::Param { .. } => f.write_str("_"),
            TyKind::Builtin(builtin) => f.write_str(builtin.name()),
            TyKind::Range { low, high } => write!(f, "[{low}..{high}]"),
            TyKind::Subtype { base, .. } => write!(f, "{{x: {base} | ..}}"),
            TyKind::Scalarset { is_ring: true, size } => write!(f, "RINGSET({size})"),
            TyKind::Scalarset { is_ring: false, size } => write!(f, "SCALARSET({size})"),
            TyKind::Function { domain, codomain, is_array: true } => write!(f, "ARRAY {domain} OF {codomain}"),
            TyKind::Function { domain, codomain, is_array: false } => write!(f, "[{domain} -> {codomain}]"),
            TyKind::Like(base) => base.fmt(f),
        }
    }
}
