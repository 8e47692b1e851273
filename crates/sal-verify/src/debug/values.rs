//! Values of any type, as a tree of texts.

use rustc_hash::FxHashMap;
use sal_ir::{Term, Terms, Value};
use sal_lower::Layout;

/// A longer text is cut short; its parts are there to be opened.
const MOST_CHARACTERS: usize = 400;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Input,
    /// OUTPUT, GLOBAL or LOCAL.
    State,
    /// An uninterpreted constant.
    Constant,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shown {
    /// The expression that it is the value of.
    pub path: String,
    /// The last piece of that.
    pub name: String,
    pub text: String,
    pub parts: Vec<Shown>,
}

pub(super) struct Painter<'a> {
    pub terms: &'a Terms,
    pub values: FxHashMap<Term, Value>,
    /// Long fractions are shown as decimals.
    pub is_rounded: bool,
}

impl Painter<'_> {
    pub fn show(&self, path: &str, name: &str, layout: &Layout) -> Shown {
        let part = |name: String, layout| self.show(&format!("{path}{name}"), name.trim_start_matches('.'), layout);
        let list =
            |parts: &[Shown], entry: &dyn Fn(&Shown) -> String| parts.iter().map(entry).collect::<Vec<_>>().join(", ");
        let (mut text, parts) = match layout {
            Layout::Scalar(term) => (self.scalar(*term), Vec::new()),
            Layout::Tuple(items) => {
                let parts: Vec<Shown> = (1..).zip(items).map(|(at, item)| part(format!(".{at}"), item)).collect();
                (format!("({})", list(&parts, &|it| it.text.clone())), parts)
            }
            Layout::Record(fields) => {
                let parts: Vec<Shown> = fields.iter().map(|(name, field)| part(format!(".{name}"), field)).collect();
                (format!("(# {} #)", list(&parts, &|it| format!("{} := {}", it.name, it.text))), parts)
            }
            Layout::Array(items) => {
                let parts: Vec<Shown> = items.iter().map(|(index, item)| part(format!("[{index}]"), item)).collect();
                (format!("[{}]", list(&parts, &|it| it.text.clone())), parts)
            }
            Layout::Data(tag, constructors) => {
                let fields = match self.values.get(tag) {
                    Some(&Value::Enum(_, at)) => constructors.get(at as usize).map_or(&[][..], Vec::as_slice),
                    _ => &[],
                };
                let fields: Vec<Shown> = fields.iter().map(|field| self.show(path, name, field)).collect();
                let fields = if fields.is_empty() {
                    String::new()
                } else {
                    format!("({})", list(&fields, &|it| it.text.clone()))
                };
                (self.scalar(*tag) + &fields, Vec::new())
            }
        };
        if !parts.is_empty() && text.len() > MOST_CHARACTERS {
            text = format!("{}…", &text[..text.floor_char_boundary(MOST_CHARACTERS)]);
        }
        Shown { path: path.to_owned(), name: name.to_owned(), text, parts }
    }

    fn scalar(&self, term: Term) -> String {
        match self.values.get(&term) {
            Some(Value::Num(number)) if self.is_rounded && !number.is_int() => sal_step::rounded(number),
            Some(value) => self.terms.show_value(value),
            None => "?".to_owned(),
        }
    }
}
