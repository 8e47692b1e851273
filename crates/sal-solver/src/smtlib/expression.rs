//! The S-expressions in which solvers answer.

use sal_ir::Rational;

/// Those who read an expression recurse.
const DEEPEST: usize = 500;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Expression {
    /// Without the bars of a quoted symbol. Ours hold no spaces or brackets.
    Word(String),
    List(Vec<Expression>),
}

impl Expression {
    pub fn parse(text: &str) -> Option<Expression> {
        let mut open: Vec<Vec<Expression>> = vec![Vec::new()];
        for word in text.replace('(', " ( ").replace(')', " ) ").split_whitespace() {
            let complete = match word {
                "(" if open.len() > DEEPEST => return None,
                "(" => {
                    open.push(Vec::new());
                    continue;
                }
                ")" => Expression::List(open.pop()?),
                _ => Expression::Word(word.trim_matches('|').to_owned()),
            };
            open.last_mut()?.push(complete);
        }
        open.pop().filter(|all| open.is_empty() && all.len() == 1)?.pop()
    }

    pub fn items(&self) -> Option<&[Expression]> {
        if let Expression::List(items) = self { Some(items) } else { None }
    }

    /// A function and its arguments. A word has none, and `(as NAME SORT)` is that name.
    pub fn call(&self) -> Option<(&str, &[Expression])> {
        match self {
            Expression::Word(word) => Some((word, &[])),
            Expression::List(items) => match (items.first()?.call()?, &items[1..]) {
                (("as", []), [name, _]) => name.call(),
                ((function, []), args) => Some((function, args)),
                _ => None,
            },
        }
    }

    /// Such as `(- (/ 1.0 2.0))`.
    pub fn number(&self) -> Option<Rational> {
        match self.call()? {
            (word, []) => decimal(word),
            ("-", [size]) => Some(-size.number()?),
            ("/", [above, below]) => Some(above.number()? / below.number().filter(|it| !it.is_zero())?),
            _ => None,
        }
    }
}

pub(crate) fn decimal(word: &str) -> Option<Rational> {
    let (whole, fraction) = word.split_once('.').unwrap_or((word, ""));
    format!("{whole}{fraction}/1{}", "0".repeat(fraction.len())).parse().ok()
}
