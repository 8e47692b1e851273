//! Reads the values that [`Terms::show_value`] writes.

mod compound;

use sal_ir::{Sort, SortKind, Terms, Value};

pub use compound::parse_entry;

/// Lists are nested as deeply as they are long.
const MAX_DEPTH: usize = 5_000;

/// A number may also be a decimal. The bounds of a variable are not looked at.
pub fn parse_value(terms: &Terms, sort: Sort, text: &str) -> Option<Value> {
    let mut reader = Reader { terms, rest: text };
    reader.value(sort, 0).filter(|_| reader.rest.trim().is_empty())
}

struct Reader<'a> {
    terms: &'a Terms,
    rest: &'a str,
}

impl<'a> Reader<'a> {
    fn eat(&mut self, word: &str) -> Option<()> {
        self.rest = self.rest.trim_start().strip_prefix(word)?;
        Some(())
    }

    fn word(&mut self) -> &'a str {
        let rest = self.rest.trim_start();
        let (word, rest) = rest.split_at(rest.find([' ', ',', '(', ')', '[', ']']).unwrap_or(rest.len()));
        self.rest = rest;
        word
    }

    fn value(&mut self, sort: Sort, depth: usize) -> Option<Value> {
        let (terms, depth) = (self.terms, Some(depth + 1).filter(|&depth| depth < MAX_DEPTH)?);
        if self.eat("(").is_some() {
            return self.value(sort, depth).filter(|_| self.eat(")").is_some());
        }
        match terms.sort_kind(sort) {
            SortKind::Bool => self.word().to_lowercase().parse().ok().map(Value::Bool),
            SortKind::Int => sal_settings::parse_rational(self.word()).filter(|it| it.is_int()).map(Value::Num),
            SortKind::Real => sal_settings::parse_rational(self.word()).map(Value::Num),
            SortKind::Enum { elements, .. } => {
                let word = self.word();
                Some(Value::Enum(sort, elements.iter().position(|element| element == word)? as u32))
            }
            SortKind::Uninterpreted { .. } => {
                self.eat(terms.show_value(&Value::Element(sort, 0)).strip_suffix('1')?)?;
                Some(Value::Element(sort, self.word().parse::<u32>().ok()?.checked_sub(1)?))
            }
            &SortKind::Array { index, element } => {
                self.eat(&format!("[[i: {}]", terms.show_sort(index)))?;
                let default = self.value(element, depth)?;
                self.eat("]")?;
                let mut entries = Vec::new();
                while self.eat("WITH [").is_some() {
                    let at = self.value(index, depth)?;
                    self.eat("] :=")?;
                    entries.push((at, self.value(element, depth)?));
                }
                Some(Value::array(sort, default, entries))
            }
            SortKind::Datatype { constructors, .. } => {
                let word = self.word();
                let constructor = constructors.iter().position(|it| it.name == word)?;
                let mut fields = Vec::new();
                for (_, field) in &constructors[constructor].fields {
                    self.eat(if fields.is_empty() { "(" } else { "," })?;
                    fields.push(self.value(field.unwrap_or(sort), depth)?);
                }
                self.eat(if fields.is_empty() { "" } else { ")" })?;
                Some(Value::Data { sort, constructor: constructor as u32, fields })
            }
        }
    }
}

/// A number that is long to write is rounded, and says so.
pub fn for_people(terms: &Terms, value: &Value) -> String {
    match (value, terms.show_value(value)) {
        (Value::Num(number), exact) if !number.is_int() && exact.len() > 12 => rounded(number),
        (_, exact) => exact,
    }
}

/// Nine digits, after a `~` unless they are all that there is.
pub fn rounded(number: &sal_ir::Rational) -> String {
    let short = sal_math::number::significant(number, 9);
    format!("{}{}", if short == *number { "" } else { "~" }, sal_math::number::literal(&short))
}
