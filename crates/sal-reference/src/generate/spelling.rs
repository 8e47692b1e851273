//! Other ways to write the same thing.

use super::types::Ty;
use super::{Generator, Style};

impl Generator {
    /// The first, or in a respelt model any.
    pub(super) fn spelt<const N: usize>(&mut self, ways: [String; N]) -> String {
        ways[if self.style == Style::Respelt { self.style_rng.usize(..N) } else { 0 }].clone()
    }

    /// The expression, now and then by a detour.
    pub(super) fn detour(&mut self, text: String, ty: &Ty) -> String {
        if self.style != Style::Respelt || self.style_rng.u8(..8) > 0 {
            return text;
        }
        let ty = &ty.text;
        self.spelt([
            format!("(LET same: {ty} = {text} IN same)"),
            format!("(LAMBDA (same: {ty}): same)({text})"),
            format!("({text}, TRUE).1"),
            format!("(# same := {text} #).same"),
            format!("dbg_expr({text})"),
        ])
    }

    /// Items whose order means nothing.
    pub(super) fn unordered(&mut self, mut items: Vec<String>, separator: &str) -> String {
        if self.style == Style::Reordered {
            self.style_rng.shuffle(&mut items);
        }
        items.join(separator)
    }

    pub(super) fn pad(&mut self) {
        if self.style != Style::Padded || self.style_rng.bool() {
            return;
        }
        let (name, other) = (self.fresh('c'), self.fresh('c'));
        let unused = [
            format!("{name}: {{n: NATURAL | n > 5 AND n < 7}}"),
            format!("{name}(n: BOOLEAN): [3..3]"),
            format!("{name}(n: NATURAL): NATURAL = 1 DIV n"),
            format!("{name}: TYPE = DATATYPE {name}, {other}(rest_{name}: {name}) END"),
            format!("{name}: MODULE = BEGIN OUTPUT {other}: REAL INITIALIZATION [ FALSE --> ] END"),
        ];
        self.declarations.extend(self.style_rng.choice(unused));
    }
}
