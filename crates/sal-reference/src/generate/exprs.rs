//! Expressions. Each is an atom or has parentheses of its own.

use super::types::{Kind, Ty, call, numeral, product};
use super::{Generator, Root};

fn is_number(ty: &Ty) -> bool {
    matches!(ty.kind, Kind::Numbers { .. })
}

impl Generator {
    pub(super) fn literal(&mut self, ty: &Ty) -> String {
        ty.literal(self.rng.usize(..ty.size()))
    }

    /// Its value lies in `ty`.
    pub(super) fn expr(&mut self, ty: &Ty, depth: usize) -> String {
        let text = match self.rng.usize(..if depth == 0 { 3 } else { 12 }) {
            0 if depth == 0 => self.literal(ty),
            0..=2 => self.place(&|it| it.is_within(ty), depth).map_or_else(|| self.literal(ty), |(text, _)| text),
            3 | 4 => {
                let (test, then, otherwise) = (self.condition(depth - 1), self.expr(ty, depth - 1), self.expr(ty, 0));
                self.spelt([
                    format!("IF {test} THEN {then} ELSE {otherwise} ENDIF"),
                    format!("IF NOT {test} THEN {otherwise} ELSE {then} ENDIF"),
                    format!("IF FALSE THEN {otherwise} ELSIF {test} THEN {then} ELSE {otherwise} ENDIF"),
                ])
            }
            5 => {
                let bound = self.familiar_type();
                let value = self.expr(&bound, depth - 1);
                let (name, body) = self.bind(&bound, |this, _| this.expr(ty, depth - 1));
                let binder = format!("{name}: {}", bound.text);
                self.spelt([
                    format!("(LET {binder} = {value} IN {body})"),
                    format!("(LAMBDA ({binder}): {body})({value})"),
                ])
            }
            _ => self.built(ty, depth - 1),
        };
        self.detour(text, ty)
    }

    /// By an operation that only this kind of type has.
    fn built(&mut self, ty: &Ty, depth: usize) -> String {
        match &ty.kind {
            Kind::Bool => self.condition(depth),
            Kind::Numbers { values, .. } => {
                let (number, low, high) = (self.number(depth + 1), numeral(values[0]), values[values.len() - 1]);
                if high - values[0] >= values.len() as i64 {
                    format!("IF {number} > {low} THEN {} ELSE {low} ENDIF", self.literal(ty))
                } else if self.rng.bool() {
                    format!("({low} + {number} MOD {})", values.len())
                } else {
                    format!("max({low}, min({number}, {}))", numeral(high))
                }
            }
            Kind::Ring(_) => format!("{}({})", self.pick(&["rsucc", "rpred"]), self.expr(ty, depth)),
            Kind::Enum(_) | Kind::Opaque(_) => {
                let (old, first, last) = (self.expr(ty, depth), ty.literal(0), ty.literal(ty.size() - 1));
                format!("IF {old} = {first} THEN {last} ELSE {first} ENDIF")
            }
            Kind::Data(constructors) => {
                let (name, fields) = self.pick(constructors);
                call(&name, fields.iter().map(|(_, field)| self.expr(field, depth)).collect())
            }
            Kind::Subtype(base) => {
                let (value, excluded, other) = (self.expr(base, depth + 1), base.literal(0), self.literal(ty));
                format!("IF {value} /= {excluded} THEN {value} ELSE {other} ENDIF")
            }
            Kind::Product(parts) if self.rng.bool() => {
                product(parts, parts.iter().map(|(_, part)| self.expr(part, depth)).collect())
            }
            Kind::Array(index, element) if self.rng.bool() => {
                let (name, body) = self.bind(index, |this, _| this.expr(element, depth));
                let binder = format!("{name}: {}", index.text);
                if self.chance(3) { format!("(LAMBDA ({binder}): {body})") } else { format!("[[{binder}] {body}]") }
            }
            Kind::Product(_) | Kind::Array(..) => {
                let (old, (path, part)) = (self.expr(ty, depth), self.path(ty));
                format!("({old} WITH {path} := {})", self.expr(&part, depth))
            }
        }
    }

    /// Some selectors, at least one if the type has any, and the type of that part.
    pub(super) fn path(&mut self, ty: &Ty) -> (String, Ty) {
        let (step, part) = match &ty.kind {
            Kind::Product(_) => self.pick(&ty.parts()),
            Kind::Array(index, element) => (format!("[{}]", self.index(index, 0)), (**element).clone()),
            _ => return (String::new(), ty.clone()),
        };
        let (rest, part) = if self.rng.bool() { self.path(&part) } else { (String::new(), part) };
        (step + &rest, part)
    }

    /// In a partial model it may lie outside the type. It then has a variable, or it would be an error.
    fn index(&mut self, ty: &Ty, depth: usize) -> String {
        match self.numeric_variable() {
            Some(variable) if self.is_partial && is_number(ty) && self.rng.bool() => {
                format!("({variable} {})", self.pick(&["+ 1", "- 1", "+ 0"]))
            }
            _ => self.expr(ty, depth),
        }
    }

    fn numeric_variable(&mut self) -> Option<String> {
        let variables = self.roots.iter().filter(|root| root.is_variable && is_number(&root.ty));
        self.pick_any(variables.map(|root| root.text.clone()).collect::<Vec<_>>())
    }

    /// A variable, a constant or a call, or a part of one, of a wanted type.
    fn place(&mut self, is_wanted: &dyn Fn(&Ty) -> bool, depth: usize) -> Option<(String, Ty)> {
        let is_fit = |root: &&Root| root.ty.has(is_wanted) && (depth > 0 || root.params.is_empty());
        let mut roots: Vec<Root> = self.roots.iter().filter(is_fit).cloned().collect();
        if roots.iter().any(|root| root.is_variable) && !self.chance(3) {
            roots.retain(|root| root.is_variable);
        }
        let Root { text, params, mut ty, .. } = self.pick_any(roots)?;
        let mut text = call(&text, params.iter().map(|param| self.index(param, depth - 1)).collect());
        while !is_wanted(&ty) || (ty.parts().iter().any(|(_, part)| part.has(is_wanted)) && self.rng.bool()) {
            (text, ty) = match ty.kind {
                Kind::Subtype(base) => (text, *base),
                Kind::Array(index, element) => {
                    // Only literals end a chain of indices.
                    let has_choice = depth > 0 || self.rng.bool();
                    let at =
                        if has_choice { self.index(&index, depth.saturating_sub(1)) } else { self.literal(&index) };
                    (self.spelt([format!("{text}[{at}]"), format!("{text}({at})")]), *element)
                }
                Kind::Data(constructors) => {
                    let fields = constructors.iter().flat_map(|(name, fields)| fields.iter().map(move |it| (name, it)));
                    let (name, (accessor, field)) = self.pick_any(fields.filter(|(_, (_, it))| it.has(is_wanted)))?;
                    let (access, other) = (format!("{accessor}({text})"), self.literal(field));
                    let is_bare = self.is_partial && self.rng.bool();
                    let guarded = format!("IF {name}?({text}) THEN {access} ELSE {other} ENDIF");
                    (if is_bare { access } else { guarded }, field.clone())
                }
                _ => {
                    let (step, part) = self.pick_any(ty.parts().into_iter().filter(|(_, it)| it.has(is_wanted)))?;
                    (text + &step, part)
                }
            };
        }
        Some((text, ty))
    }

    /// One that something in scope has.
    pub(super) fn familiar_type(&mut self) -> Ty {
        let types: Vec<Ty> = self.roots.iter().map(|root| root.ty.clone()).filter(|ty| ty.size() <= 9).collect();
        self.pick_any(types.into_iter().chain([Ty::range(0, 2)])).unwrap()
    }

    /// Any integer.
    pub(super) fn number(&mut self, depth: usize) -> String {
        let choice = self.rng.usize(..if depth == 0 { 3 } else { 14 });
        if choice < 5 {
            let place = self.place(&is_number, depth).filter(|_| choice > 0);
            return place.map_or_else(|| numeral(self.rng.i64(-1..=3)), |(text, _)| text);
        }
        let (left, right) = (self.number(depth - 1), self.number(0));
        match choice {
            5 | 6 => self.spelt([format!("({left} + 1)"), format!("(1 + {left})"), format!("({left} - -1)")]),
            7 => self.spelt([format!("({left} + {right})"), format!("({right} + {left})")]),
            8 => self.spelt([format!("({left} - {right})"), format!("(-{right} + {left})")]),
            9 => format!("({left} * {right})"),
            10 => format!("{}({left}, {right})", self.pick(&["min", "max"])),
            11 => format!("IF {} THEN {left} ELSE {right} ENDIF", self.condition(depth - 1)),
            _ => format!("({left} {} {})", self.pick(&["DIV", "MOD"]), self.divisor()),
        }
    }

    fn divisor(&mut self) -> String {
        match self.numeric_variable() {
            Some(variable) if self.is_partial && self.rng.bool() => variable,
            Some(variable) if self.chance(4) => format!("(2 * {variable} - 1)"),
            _ => numeral(self.pick(&[2, 2, 3, -2])),
        }
    }

    pub(super) fn condition(&mut self, depth: usize) -> String {
        let text = match self.rng.usize(..if depth == 0 { 6 } else { 13 }) {
            0..=3 => self.test(depth),
            4 | 5 if self.roots.iter().any(|root| root.ty.has(&is_number)) => self.comparison(depth),
            4 | 5 => self.test(depth),
            6 => format!("(NOT {})", self.condition(depth - 1)),
            7 | 8 => {
                let bound = self.familiar_type();
                let (name, body) = self.bind(&bound, |this, _| this.condition(depth - 1));
                let (binder, [own, dual]) = (format!("({name}: {})", bound.text), self.pick(&QUANTIFIERS));
                self.spelt([format!("({own} {binder}: {body})"), format!("(NOT {dual} {binder}: NOT {body})")])
            }
            _ => {
                let (p, q) = (self.condition(depth - 1), self.condition(depth - 1));
                let ways = match self.rng.usize(..6) {
                    0 | 1 => [format!("({p} AND {q})"), format!("({q} AND {p})"), format!("(NOT nand({p}, {q}))")],
                    2 | 3 => [format!("({p} OR {q})"), format!("(NOT {p} => {q})"), format!("(NOT nor({q}, {p}))")],
                    4 => [format!("({p} => {q})"), format!("(NOT {p} OR {q})"), format!("implies({p}, {q})")],
                    _ => [format!("({p} XOR {q})"), format!("({p} /= {q})"), format!("(NOT ({p} <=> {q}))")],
                };
                self.spelt(ways)
            }
        };
        let is_mutated = self.mutation == Some(0);
        self.mutation = self.mutation.and_then(|count| count.checked_sub(1));
        if is_mutated { format!("(NOT {text})") } else { text }
    }

    /// On a value of any type.
    fn test(&mut self, depth: usize) -> String {
        let Some((text, ty)) = self.place(&|_| true, depth) else { return self.literal(&Ty::boolean()) };
        let depth = depth.saturating_sub(1);
        match &ty.kind {
            Kind::Bool if !self.chance(4) => text,
            Kind::Data(constructors) if self.rng.bool() => format!("{}?({text})", self.pick(constructors).0),
            _ if !ty.has_ring() && self.chance(6) => format!("{}({text})", self.set(&ty, depth)),
            _ => {
                let other = if self.rng.bool() { self.literal(&ty) } else { self.expr(&ty, depth) };
                let (own, dual) = self.pick(&[("=", "/="), ("/=", "=")]);
                self.spelt([format!("({text} {own} {other})"), format!("(NOT ({other} {dual} {text}))")])
            }
        }
    }

    fn comparison(&mut self, depth: usize) -> String {
        let (mut left, right) = (self.number(depth), self.number(0));
        match self.rng.usize(..16) {
            0 => left = format!("({left} / {})", self.divisor()),
            1 => left = format!("({left} * 0.5)"),
            2 => left = format!("exp({left}, 2)"),
            3 => return format!("{}({left} / 2)", self.pick(&["int_pred?", "nat_pred?"])),
            4 => return format!("{}(1)(max({left}, 0))", self.pick(&["below", "up_to", "above"])),
            _ => {}
        }
        let (own, mirrored) =
            self.pick(&[("<", ">"), ("<=", ">="), (">", "<"), (">=", "<="), ("=", "="), ("/=", "/=")]);
        self.spelt([format!("({left} {own} {right})"), format!("({right} {mirrored} {left})")])
    }

    /// A set of values of the type.
    pub(super) fn set(&mut self, ty: &Ty, depth: usize) -> String {
        match self.rng.usize(..7) {
            0 => format!(
                "IF {} THEN {{any_value: {} | TRUE}} ELSE {} ENDIF",
                self.condition(0),
                ty.text,
                self.predicate(ty, 0)
            ),
            1..=3 => self.predicate(ty, depth),
            _ => {
                let items = vec![self.expr(ty, depth), self.literal(ty)];
                format!("{{{}}}", self.unordered(items, ", "))
            }
        }
    }

    fn predicate(&mut self, ty: &Ty, depth: usize) -> String {
        let (name, body) =
            self.bind(ty, |this, name| format!("{name} = {} OR {}", this.literal(ty), this.condition(depth)));
        format!("{{{name}: {} | {body}}}", ty.text)
    }
}

const QUANTIFIERS: [[&str; 2]; 2] = [["FORALL", "EXISTS"], ["EXISTS", "FORALL"]];
