//! Terms and values in SAL syntax.

use std::fmt::Write;

use crate::{Linear, Op, Rational, Sort, SortKind, Term, Terms, Value, VarId};

/// A shared subterm is written out at each use, so the text of a small term can be astronomically long.
const MAX_LENGTH: usize = 20_000;
const MAX_DEPTH: usize = 200;

/// How tightly each form binds, loosest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Binder,
    Or,
    And,
    Not,
    Comparison,
    Update,
    Sum,
    Product,
    Negation,
    Atom,
}

impl Terms {
    /// The term as SAL. A very large one is cut short with `…`.
    pub fn show(&self, term: Term) -> String {
        self.show_with(term, &|_| None)
    }

    /// [`Terms::show`], with other names for the variables for which `name` gives one.
    pub fn show_with(&self, term: Term, name: &dyn Fn(VarId) -> Option<String>) -> String {
        let mut printer = Printer { terms: self, name, text: String::new(), depth: 0 };
        printer.term(term, Level::Binder);
        printer.text
    }

    pub fn show_value(&self, value: &Value) -> String {
        match value {
            Value::Bool(value) => if *value { "TRUE" } else { "FALSE" }.into(),
            Value::Num(value) => value.to_string(),
            Value::Algebraic(root) => root.to_string(),
            Value::Enum(sort, index) => self.constructor_name(*sort, *index).into(),
            Value::Element(sort, index) => format!("{}!{}", self.show_sort(*sort), index + 1),
            Value::Array { sort, default, entries } => {
                let constant = format!("[[i: {}] {}]", self.index_sort_name(*sort), self.show_value(default));
                entries.iter().fold(constant, |text, (index, value)| {
                    let (open, close) = if matches!(value, Value::Array { .. }) { ("(", ")") } else { ("", "") };
                    format!("{text} WITH [{}] := {open}{}{close}", self.show_value(index), self.show_value(value))
                })
            }
            Value::Data { sort, constructor, fields } => {
                let name = self.constructor_name(*sort, *constructor);
                let fields: Vec<String> = fields.iter().map(|field| self.show_value(field)).collect();
                if fields.is_empty() { name.into() } else { format!("{name}({})", fields.join(", ")) }
            }
        }
    }

    pub fn show_sort(&self, sort: Sort) -> String {
        match self.sort_kind(sort) {
            SortKind::Bool => "BOOLEAN".into(),
            SortKind::Int => "INTEGER".into(),
            SortKind::Real => "REAL".into(),
            SortKind::Enum { name, .. } | SortKind::Uninterpreted { name } | SortKind::Datatype { name, .. } => {
                name.clone()
            }
            SortKind::Array { index, element } => {
                format!("[{} -> {}]", self.show_sort(*index), self.show_sort(*element))
            }
        }
    }

    fn index_sort_name(&self, array: Sort) -> String {
        match self.sort_kind(array) {
            SortKind::Array { index, .. } => self.show_sort(*index),
            _ => String::new(),
        }
    }

    fn constructor_name(&self, sort: Sort, index: u32) -> &str {
        match self.sort_kind(sort) {
            SortKind::Enum { elements, .. } => &elements[index as usize],
            SortKind::Datatype { constructors, .. } => &constructors[index as usize].name,
            _ => "",
        }
    }
}

struct Printer<'a> {
    terms: &'a Terms,
    name: &'a dyn Fn(VarId) -> Option<String>,
    text: String,
    depth: usize,
}

impl Printer<'_> {
    fn level(&self, term: Term) -> Level {
        match self.terms.op(term) {
            Op::Forall(_) | Op::Exists(_) | Op::Lambda(_) => Level::Binder,
            Op::Or => Level::Or,
            Op::And => Level::And,
            Op::Not | Op::Eq | Op::Le | Op::Lt => Level::Not,
            Op::Store => Level::Update,
            Op::Add => Level::Sum,
            Op::Mul | Op::Div | Op::IntDiv | Op::Mod => Level::Product,
            Op::Num(value) if !value.is_int() => Level::Product,
            Op::Num(value) if *value < Rational::ZERO => Level::Negation,
            _ => Level::Atom,
        }
    }

    fn term(&mut self, term: Term, context: Level) {
        if self.text.len() > MAX_LENGTH || self.depth > MAX_DEPTH {
            return self.text.push('…');
        }
        let (open, close) = if self.level(term) < context { ("(", ")") } else { ("", "") };
        self.depth += 1;
        self.text.push_str(open);
        self.bare(term);
        self.text.push_str(close);
        self.depth -= 1;
    }

    fn list(&mut self, args: &[Term], separator: &str, level: Level) {
        for (position, &arg) in args.iter().enumerate() {
            self.text.push_str(if position > 0 { separator } else { "" });
            self.term(arg, level);
        }
    }

    fn call(&mut self, name: &str, args: &[Term]) {
        self.text.push_str(name);
        if !args.is_empty() {
            self.text.push('(');
            self.list(args, ", ", Level::Binder);
            self.text.push(')');
        }
    }

    /// Writes each of `pieces` and then the operand at its place.
    fn mixfix(&mut self, pieces: &[(&str, Level)], args: &[Term], end: &str) {
        for (&(piece, level), &arg) in pieces.iter().zip(args) {
            self.text.push_str(piece);
            self.term(arg, level);
        }
        self.text.push_str(end);
    }

    fn comparison(&mut self, args: &[Term], operator: &str, mirrored: &str) {
        if self.terms.is_literal(args[0]) {
            self.list(&[args[1], args[0]], mirrored, Level::Update);
        } else {
            self.list(args, operator, Level::Update);
        }
    }

    fn bare(&mut self, term: Term) {
        let terms = self.terms;
        let (args, sort) = (terms.args(term), terms.sort(term));
        let product = |operator| [("", Level::Product), (operator, Level::Atom)];
        match *terms.op(term) {
            Op::Bool(value) => self.text.push_str(&terms.show_value(&Value::Bool(value))),
            Op::Num(ref value) => self.text.push_str(&value.to_string()),
            Op::Enum(index) | Op::Construct(index) => self.call(terms.constructor_name(sort, index), args),
            Op::Var(var, step) => self.variable(var, step),
            Op::Not => match terms.op(args[0]) {
                Op::Eq => self.comparison(terms.args(args[0]), " /= ", " /= "),
                Op::Le => self.comparison(terms.args(args[0]), " > ", " < "),
                Op::Lt => self.comparison(terms.args(args[0]), " >= ", " <= "),
                _ => self.mixfix(&[("NOT ", Level::Comparison)], args, ""),
            },
            Op::And => self.list(args, " AND ", Level::And),
            Op::Or => self.list(args, " OR ", Level::Not),
            Op::Ite => self.mixfix(&["IF ", " THEN ", " ELSE "].map(|word| (word, Level::Binder)), args, " ENDIF"),
            Op::Eq => self.comparison(args, " = ", " = "),
            Op::Le => self.comparison(args, " <= ", " >= "),
            Op::Lt => self.comparison(args, " < ", " > "),
            Op::Mul if !terms.is_literal(args[0]) => self.mixfix(&product(" * "), args, ""),
            Op::Add | Op::Mul => self.sum(&Linear::of(terms, term)),
            Op::Div => self.mixfix(&product(" / "), args, ""),
            Op::IntDiv => self.mixfix(&product(" DIV "), args, ""),
            Op::Mod => self.mixfix(&product(" MOD "), args, ""),
            Op::Elementary(function) => self.call(function.name(), args),
            Op::Floor => self.call("floor", args),
            Op::Select => self.mixfix(&[("", Level::Atom), ("[", Level::Binder)], args, "]"),
            Op::Store => {
                self.mixfix(&[("", Level::Update), (" WITH [", Level::Binder), ("] := ", Level::Sum)], args, "")
            }
            Op::ConstArray => {
                self.mixfix(&[(&format!("[[i: {}] ", terms.index_sort_name(sort)), Level::Binder)], args, "]")
            }
            Op::Is(index) => self.call(&format!("{}?", terms.constructor_name(terms.sort(args[0]), index)), args),
            Op::Field(constructor, field) => {
                if let SortKind::Datatype { constructors, .. } = terms.sort_kind(terms.sort(args[0])) {
                    self.call(&constructors[constructor as usize].fields[field as usize].0, args);
                }
            }
            Op::Forall(var) => self.binder("FORALL", var, args[0]),
            Op::Exists(var) => self.binder("EXISTS", var, args[0]),
            Op::Lambda(var) => self.binder("LAMBDA", var, args[0]),
            Op::Function => self.bare(args[0]),
            Op::Call => {
                self.bare(args[0]);
                self.call("", &args[1..]);
            }
            Op::Temporal(operator) => self.call(&format!("{operator:?}"), args),
        }
    }

    fn name(&self, var: VarId) -> String {
        (self.name)(var).unwrap_or_else(|| self.terms.info(var).name.clone())
    }

    /// The prime goes before any selector: `a'[1]`.
    fn variable(&mut self, var: VarId, step: u32) {
        let name = self.name(var);
        let (head, selectors) = name.split_at(name.find(['[', '.', '(']).unwrap_or(name.len()));
        let _ = write!(self.text, "{head}{}{selectors}", "'".repeat(step as usize));
    }

    fn binder(&mut self, word: &str, var: VarId, body: Term) {
        let (name, info) = (self.name(var), self.terms.info(var));
        let domain = match (&info.low, &info.high) {
            (Some(low), Some(high)) => format!("[{low}..{high}]"),
            (Some(low), None) => format!("{{{name}: INTEGER | {name} >= {low}}}"),
            (None, Some(high)) => format!("{{{name}: INTEGER | {name} <= {high}}}"),
            (None, None) => self.terms.show_sort(info.sort),
        };
        self.mixfix(&[(&format!("{word} ({name}: {domain}): "), Level::Binder)], &[body], "");
    }

    fn sum(&mut self, sum: &Linear) {
        let mut summands: Vec<(Option<Term>, &Rational)> =
            sum.parts.iter().map(|(&part, by)| (Some(part), by)).collect();
        summands.sort_by_key(|(_, coefficient)| **coefficient < Rational::ZERO);
        summands.extend((!sum.constant.is_zero()).then_some((None, &sum.constant)));
        for (position, (part, coefficient)) in summands.into_iter().enumerate() {
            let negative = *coefficient < Rational::ZERO;
            let size = if negative { -coefficient } else { coefficient.clone() };
            self.text.push_str(match (position, negative) {
                (0, false) => "",
                (0, true) => "-",
                (_, false) => " + ",
                (_, true) => " - ",
            });
            if part.is_none() || !size.is_one() {
                let _ = write!(self.text, "{size}{}", if part.is_some() { " * " } else { "" });
            }
            if let Some(part) = part {
                self.term(part, Level::Atom);
            }
        }
    }
}
