//! Reads values out of a Z3 model.

use rustc_hash::FxHashSet;
use sal_ir::{IBig, Rational, Sort, SortKind, Term, Value};
use z3::ast::{Algebraic, Ast, Bool, Dynamic, Real};
use z3::{AstKind, DeclKind};

use crate::formulas::{array, rational, truth};
use crate::smtlib::expression::{Expression, decimal};
use crate::translate::{Encoded, Translator};

pub(crate) struct Model {
    z3: z3::Model,
    /// The elements of uninterpreted sorts that have been read, numbered by their place.
    elements: Vec<Dynamic>,
}

impl Model {
    pub fn new(z3: z3::Model) -> Model {
        Model { z3, elements: Vec::new() }
    }

    pub fn value(&mut self, translator: &mut Translator, term: Term, shift: u32) -> Option<Value> {
        let sort = translator.terms.sort(term);
        match translator.encode(term, shift) {
            Encoded::Native(ast) => self.read(translator, &ast, sort),
            // A variable that the solver never saw has no bit set.
            Encoded::OneHot(bits) => {
                let index = bits.iter().position(|bit| self.holds(bit) == Some(true)).unwrap_or(0);
                Some(Value::Enum(sort, index as u32))
            }
        }
    }

    fn holds(&self, formula: &Bool) -> Option<bool> {
        self.z3.eval(formula, true)?.as_bool()
    }

    fn read(&mut self, translator: &mut Translator, ast: &Dynamic, sort: Sort) -> Option<Value> {
        if sort == Sort::BOOL {
            return self.holds(&truth(ast)).map(Value::Bool);
        }
        let (value, terms) = (self.z3.eval(ast, true)?, translator.terms.clone());
        let mut constructor_among = |count: usize| {
            (0..count as u32).find(|&index| self.holds(&translator.sorts.is(sort, index, &value)) == Some(true))
        };
        match terms.sort_kind(sort) {
            SortKind::Enum { elements, .. } => Some(Value::Enum(sort, constructor_among(elements.len())?)),
            SortKind::Datatype { constructors, .. } => {
                let constructor = constructor_among(constructors.len())?;
                let read_field = |(field, (_, field_sort)): (usize, &(String, Option<Sort>))| {
                    let ast = translator.sorts.field(sort, constructor, field as u32, &value);
                    self.read(translator, &ast, field_sort.unwrap_or(sort))
                };
                let fields = constructors[constructor as usize].fields.iter().enumerate().map(read_field);
                Some(Value::Data { sort, constructor, fields: fields.collect::<Option<_>>()? })
            }
            SortKind::Uninterpreted { .. } => {
                let index = self.elements.iter().position(|known| *known == value).unwrap_or(self.elements.len());
                self.elements.extend((index == self.elements.len()).then_some(value));
                Some(Value::Element(sort, index as u32))
            }
            &SortKind::Array { index, element } => self.array(translator, &value, sort, index, element),
            _ if value.kind() == AstKind::Numeral => rational(&value).map(Value::Num),
            _ => irrational(&value.as_real().filter(Algebraic::is_value)?),
        }
    }

    /// Z3 gives an array as stores into a constant one, or as a function. A function is sampled at the constants in
    /// its text, which is exact for a table; replay catches the rest.
    fn array(
        &mut self,
        translator: &mut Translator,
        value: &Dynamic,
        sort: Sort,
        index: Sort,
        element: Sort,
    ) -> Option<Value> {
        let (array_sort, index_sort) = (value.get_sort(), translator.sorts.get(index));
        let (mut keys, mut default) = (Vec::new(), None);
        let (mut seen, mut pending) = (FxHashSet::default(), vec![value.clone()]);
        while let Some(ast) = pending.pop() {
            let own_sort = ast.get_sort();
            match ast.kind() {
                _ if !seen.insert(ast.clone()) => {}
                AstKind::Quantifier => {
                    // A lambda shows its body when it is applied.
                    let Some(domain) = own_sort.array_domain() else { continue };
                    let anywhere = Dynamic::fresh_const("any", &domain);
                    pending.push(array(&ast).select(&anywhere).simplify());
                    seen.insert(anywhere);
                }
                AstKind::App | AstKind::Numeral => {
                    let args = ast.children();
                    match ast.decl().kind() {
                        DeclKind::ConstArray if own_sort == array_sort => default = Some(args[0].clone()),
                        DeclKind::Store if own_sort == array_sort => keys.push(args[1].clone()),
                        _ if own_sort == index_sort && args.is_empty() => keys.push(ast),
                        _ => {}
                    }
                    pending.extend(args);
                }
                _ => {}
            }
        }
        let value = array(value);
        let default = default.unwrap_or_else(|| value.select(&translator.fresh(index)));
        let mut entries = Vec::new();
        for key in keys {
            entries.push((self.read(translator, &key, index)?, self.read(translator, &value.select(&key), element)?));
        }
        Some(Value::array(sort, self.read(translator, &default, element)?, entries))
    }
}

/// Z3 prints it as `(root-obj POLYNOMIAL INDEX)`. Enough of its digits tell it from the other roots.
fn irrational(value: &Real) -> Option<Value> {
    let printed = Expression::parse(&value.to_string())?;
    let ("root-obj", [polynomial, _]) = printed.call()? else { return None };
    let mut coefficients = Vec::new();
    let monomials = if let Some(("+", all)) = polynomial.call() { all } else { std::slice::from_ref(polynomial) };
    for (coefficient, degree) in monomials.iter().map(monomial).collect::<Option<Vec<_>>>()? {
        coefficients.resize(coefficients.len().max(degree + 1), Rational::ZERO);
        coefficients[degree] += coefficient;
    }
    [3, 12, 48, 192].into_iter().find_map(|digits| {
        let near = decimal(&value.approx(digits))?;
        let error = Rational::from(2) / Rational::from(IBig::from(10).pow(digits));
        Value::root(&coefficients, &near - &error, near + error)
    })
}

/// Its coefficient and its degree.
fn monomial(expression: &Expression) -> Option<(Rational, usize)> {
    match expression.call()? {
        ("x", []) => Some((Rational::ONE, 1)),
        ("^", [_, degree]) => Some((Rational::ONE, degree.call()?.0.parse().ok()?)),
        ("*", [coefficient, power]) => Some((coefficient.number()?, monomial(power)?.1)),
        _ => Some((expression.number()?, 0)),
    }
}
