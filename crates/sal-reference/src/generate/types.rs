//! Small types, and literals for all their values.

use super::{Generator, Root};

#[derive(Clone, PartialEq)]
pub struct Ty {
    pub text: String,
    pub kind: Kind,
}

#[derive(Clone, PartialEq)]
pub enum Kind {
    Bool,
    /// If `is_hidden`, no bounds can be read off the predicate, so that lowering takes the type for infinite.
    Numbers {
        values: Vec<i64>,
        is_hidden: bool,
    },
    Enum(Vec<String>),
    /// Of three elements, with a constant for one of them.
    Ring(String),
    /// A type parameter, with the parameters that are of it.
    Opaque(Vec<String>),
    /// Constructors and their accessors.
    Data(Vec<(String, Vec<(String, Ty)>)>),
    /// A record, or a tuple, whose selectors are numerals.
    Product(Vec<(String, Ty)>),
    Array(Box<Ty>, Box<Ty>),
    /// All values but the first.
    Subtype(Box<Ty>),
}

pub fn numeral(number: i64) -> String {
    if number < 0 { format!("({number})") } else { number.to_string() }
}

/// A tuple or a record.
pub fn product(parts: &[(String, Ty)], items: Vec<String>) -> String {
    if parts[0].0 == "1" {
        return format!("({})", items.join(", "));
    }
    let fields: Vec<String> = parts.iter().zip(items).map(|((name, _), item)| format!("{name} := {item}")).collect();
    format!("(# {} #)", fields.join(", "))
}

pub fn call(name: &str, args: Vec<String>) -> String {
    if args.is_empty() { name.into() } else { format!("{name}({})", args.join(", ")) }
}

fn product_size(parts: &[(String, Ty)]) -> usize {
    parts.iter().map(|(_, ty)| ty.size()).product()
}

/// The digits of `position`, one for each type.
fn literals<'t>(types: impl Iterator<Item = &'t Ty>, mut position: usize) -> Vec<String> {
    let digit = |ty: &Ty| {
        let literal = ty.literal(position % ty.size());
        position /= ty.size();
        literal
    };
    types.map(digit).collect()
}

impl Ty {
    pub fn boolean() -> Ty {
        Ty { text: "BOOLEAN".into(), kind: Kind::Bool }
    }

    pub fn range(low: i64, high: i64) -> Ty {
        Ty {
            text: format!("[{low}..{high}]"),
            kind: Kind::Numbers { values: (low..=high).collect(), is_hidden: false },
        }
    }

    pub fn size(&self) -> usize {
        match &self.kind {
            Kind::Bool => 2,
            Kind::Ring(_) => 3,
            Kind::Numbers { values, .. } => values.len(),
            Kind::Enum(names) | Kind::Opaque(names) => names.len(),
            Kind::Data(constructors) => constructors.iter().map(|(_, fields)| product_size(fields)).sum(),
            Kind::Product(parts) => product_size(parts),
            Kind::Array(index, element) => element.size().pow(index.size() as u32),
            Kind::Subtype(base) => base.size() - 1,
        }
    }

    pub fn literal(&self, mut position: usize) -> String {
        match &self.kind {
            Kind::Bool => ["FALSE", "TRUE"][position].into(),
            Kind::Ring(origin) => {
                [origin.clone(), format!("rsucc({origin})"), format!("rpred({origin})")][position].clone()
            }
            Kind::Numbers { values, .. } => numeral(values[position]),
            Kind::Enum(names) | Kind::Opaque(names) => names[position].clone(),
            Kind::Data(constructors) => {
                for (name, fields) in constructors {
                    match position.checked_sub(product_size(fields)) {
                        Some(rest) => position = rest,
                        None => return call(name, literals(fields.iter().map(|(_, ty)| ty), position)),
                    }
                }
                unreachable!("a position beyond the size")
            }
            Kind::Product(parts) => product(parts, literals(parts.iter().map(|(_, ty)| ty), position)),
            Kind::Array(index, element) => {
                let items = literals(std::iter::repeat_n(&**element, index.size()), position);
                let case = |at: usize| format!("each = {} THEN {}", index.literal(at), items[at]);
                let cases: Vec<String> = (1..items.len()).map(case).collect();
                format!("[[each: {}] IF {} ELSE {} ENDIF]", index.text, cases.join(" ELSIF "), items[0])
            }
            Kind::Subtype(base) => base.literal(position + 1),
        }
    }

    /// The types that selectors and accessors lead to, with that of an array's index.
    fn inner(&self) -> Vec<&Ty> {
        match &self.kind {
            Kind::Data(constructors) => constructors.iter().flat_map(|(_, fields)| fields).map(|(_, ty)| ty).collect(),
            Kind::Product(parts) => parts.iter().map(|(_, ty)| ty).collect(),
            Kind::Array(index, element) => vec![element, index],
            Kind::Subtype(base) => vec![base],
            _ => Vec::new(),
        }
    }

    /// Whether it or the type of one of its parts passes the test.
    pub fn has(&self, test: &dyn Fn(&Ty) -> bool) -> bool {
        let parts = if let Kind::Array(_, element) = &self.kind { vec![&**element] } else { self.inner() };
        test(self) || parts.iter().any(|part| part.has(test))
    }

    /// Whether equal types are spelt alike, and its literals are constants.
    pub fn is_plain(&self) -> bool {
        match &self.kind {
            Kind::Ring(_) | Kind::Subtype(_) => false,
            Kind::Numbers { .. } => self.text.starts_with('['),
            _ => self.inner().iter().all(|ty| ty.is_plain()),
        }
    }

    pub fn has_ring(&self) -> bool {
        matches!(self.kind, Kind::Ring(_)) || self.inner().iter().any(|ty| ty.has_ring())
    }

    pub fn is_hidden(&self) -> bool {
        matches!(self.kind, Kind::Numbers { is_hidden: true, .. })
    }

    /// The selectors that constants spell, with the types of their parts.
    pub fn parts(&self) -> Vec<(String, Ty)> {
        match &self.kind {
            Kind::Product(parts) => parts.iter().map(|(name, ty)| (format!(".{name}"), ty.clone())).collect(),
            Kind::Array(index, element) if !index.has_ring() => {
                (0..index.size()).map(|at| (format!("[{}]", index.literal(at)), (**element).clone())).collect()
            }
            _ => Vec::new(),
        }
    }

    pub fn is_within(&self, other: &Ty) -> bool {
        match (&self.kind, &other.kind) {
            (Kind::Numbers { values, .. }, Kind::Numbers { values: all, .. }) => {
                values.iter().all(|it| all.contains(it))
            }
            (own, others) => own == others,
        }
    }
}

impl Generator {
    /// A type of two to `most` values.
    pub(super) fn ty(&mut self, most: usize) -> Ty {
        let known: Vec<Ty> = self.types.iter().filter(|ty| (2..=most).contains(&ty.size())).cloned().collect();
        if !known.is_empty() && self.chance(3) {
            return self.pick(&known);
        }
        match self.rng.usize(..if most < 4 { 5 } else { 14 }) {
            0..=2 | 5 => self.index_type(most),
            3 | 6 => self.datatype(most),
            4 | 7 if !self.is_in_library => {
                let base = self.part_type(most + 1);
                if base.size() < 3 {
                    return base;
                }
                let text = format!("{{some_value: {} | some_value /= {}}}", base.text, base.literal(0));
                self.named(text, Kind::Subtype(base.into()))
            }
            8 | 9 => self.product_type(most),
            _ if most >= 4 => {
                let index = self.index_type(if most < 8 { 2 } else { 3 });
                let element =
                    self.part_type((2..=4).rfind(|it: &usize| it.pow(index.size() as u32) <= most).unwrap_or(2));
                let (from, to) = (&index.text, &element.text);
                let text = self.spelt([format!("ARRAY {from} OF {to}"), format!("[{from} -> {to}]")]);
                self.named(text, Kind::Array(index.into(), element.into()))
            }
            _ => Ty::boolean(),
        }
    }

    /// Not every place may have a ring inside it.
    pub(super) fn part_type(&mut self, most: usize) -> Ty {
        Some(self.ty(most)).filter(|ty| !ty.has_ring()).unwrap_or_else(Ty::boolean)
    }

    /// One that is written as a name or a range.
    pub(super) fn index_type(&mut self, most: usize) -> Ty {
        let (size, low) = (self.rng.usize(2..=most.min(4)), self.pick(&[0, 0, 0, 1, 1, -1]));
        match self.rng.usize(..12) {
            0 | 1 => Ty::boolean(),
            2 | 3 => {
                let elements: Vec<String> = (0..size).map(|_| self.fresh('e')).collect();
                self.declared(format!("{{{}}}", elements.join(", ")), Kind::Enum(elements))
            }
            4 => {
                let text = format!("{{n: [{low}..{}] | n /= {}}}", low + size as i64, low + 1);
                let values = (low..=low + size as i64).filter(|&n| n != low + 1).collect();
                self.declared(text, Kind::Numbers { values, is_hidden: false })
            }
            5 => {
                // No other type has a 7, so the names of a lowered array tell which of its indices are of this kind.
                let values: Vec<i64> = (low..).take(size - 1).chain([7]).collect();
                let cases: Vec<String> = values.iter().map(|&value| format!("n = {}", numeral(value))).collect();
                self.declared(
                    format!("{{n: INTEGER | {}}}", cases.join(" OR ")),
                    Kind::Numbers { values, is_hidden: true },
                )
            }
            6 if size == 3 && !self.is_in_library && !self.types.iter().any(Ty::has_ring) => {
                let origin = self.fresh('c');
                let ring = self.declared("RINGSET(3)".into(), Kind::Ring(origin.clone()));
                self.declare(format!("{origin}: {}", ring.text));
                self.roots.push(Root::constant(origin, &ring));
                ring
            }
            _ => Ty::range(low, low + size as i64 - 1),
        }
    }

    pub(super) fn product_type(&mut self, most: usize) -> Ty {
        let first = self.part_type(most / 2);
        let types = [self.part_type(most / first.size()), first];
        if self.rng.bool() {
            let text = format!("[{}, {}]", types[0].text, types[1].text);
            return self.named(text, Kind::Product(["1".into(), "2".into()].into_iter().zip(types).collect()));
        }
        self.record_type(types.into())
    }

    pub(super) fn record_type(&mut self, types: Vec<Ty>) -> Ty {
        let fields: Vec<(String, Ty)> = types.into_iter().map(|ty| (self.fresh('f'), ty)).collect();
        let text = self.unordered(fields.iter().map(|(name, ty)| format!("{name}: {}", ty.text)).collect(), ", ");
        self.named(format!("[# {text} #]"), Kind::Product(fields))
    }

    fn datatype(&mut self, most: usize) -> Ty {
        let (mut constructors, mut left) = (Vec::new(), most.min(6));
        while constructors.len() < 2 || (left > 0 && self.rng.bool()) {
            let (mut fields, room) = (Vec::new(), left - usize::from(constructors.is_empty()));
            while room / product_size(&fields) >= 2 && !self.chance(4) {
                fields.push((self.fresh('c'), self.part_type(room / product_size(&fields))));
            }
            left -= product_size(&fields);
            constructors.push((self.fresh('c'), fields));
        }
        let written = constructors.iter().map(|(name, fields)| {
            call(name, fields.iter().map(|(accessor, ty)| format!("{accessor}: {}", ty.text)).collect())
        });
        let text = self.unordered(written.collect(), ", ");
        self.declared(format!("DATATYPE {text} END"), Kind::Data(constructors))
    }

    /// Declared, or written where it is used.
    fn named(&mut self, text: String, kind: Kind) -> Ty {
        if self.is_in_library || !self.chance(4) { self.declared(text, kind) } else { Ty { text, kind } }
    }

    fn declared(&mut self, definition: String, kind: Kind) -> Ty {
        let ty = Ty { text: self.fresh('T'), kind };
        self.declare(format!("{}: TYPE = {definition}", ty.text));
        self.types.push(ty.clone());
        ty
    }
}
