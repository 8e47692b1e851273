//! Reads values out of a Z3 model.

use sal_ir::{Rational, Sort, SortKind, Term, Value};
use z3_sys::{AstKind, DeclKind, Z3_L_FALSE, Z3_L_TRUE, Z3_ast, Z3_model};

use crate::context::{Context, make, text, z3};
use crate::translate::{Encoded, Translator};

pub(crate) struct Model {
    pub raw: Z3_model,
    /// The elements of uninterpreted sorts that have been read, numbered by their place.
    pub elements: Vec<Z3_ast>,
}

impl Model {
    pub fn value(&mut self, translator: &mut Translator, term: Term, shift: u32) -> Option<Value> {
        let sort = translator.terms.sort(term);
        match translator.encode(term, shift) {
            Encoded::Native(ast) => self.read(translator, ast, sort),
            // A variable that the solver never saw has no bit set.
            Encoded::OneHot(bits) => {
                let index = bits.iter().position(|&bit| self.truth(translator, bit) == Some(true)).unwrap_or(0);
                Some(Value::Enum(sort, index as u32))
            }
        }
    }

    fn evaluate(&self, translator: &Translator, ast: Z3_ast) -> Option<Z3_ast> {
        let mut result = ast;
        z3!(translator.context, Z3_model_eval, self.raw, ast, true, &mut result)
            .then(|| translator.context.keep(Some(result)))
    }

    fn truth(&self, translator: &Translator, ast: Z3_ast) -> Option<bool> {
        let mut result = ast;
        z3!(translator.context, Z3_model_eval, self.raw, ast, true, &mut result).then_some(())?;
        match z3!(translator.context, Z3_get_bool_value, result) {
            Z3_L_TRUE => Some(true),
            Z3_L_FALSE => Some(false),
            _ => None,
        }
    }

    fn read(&mut self, translator: &mut Translator, ast: Z3_ast, sort: Sort) -> Option<Value> {
        if sort == Sort::BOOL {
            return self.truth(translator, ast).map(Value::Bool);
        }
        let (value, terms) = (self.evaluate(translator, ast)?, translator.terms.clone());
        let mut constructor_among = |count: usize| {
            (0..count as u32).find(|&index| {
                let is = translator.is(sort, index, value);
                self.truth(translator, is) == Some(true)
            })
        };
        match terms.sort_kind(sort) {
            SortKind::Enum { elements, .. } => Some(Value::Enum(sort, constructor_among(elements.len())?)),
            SortKind::Datatype { constructors, .. } => {
                let constructor = constructor_among(constructors.len())?;
                let read_field = |(field, (_, field_sort)): (usize, &(String, Option<Sort>))| {
                    let ast = translator.field(sort, constructor, field as u32, value);
                    self.read(translator, ast, field_sort.unwrap_or(sort))
                };
                let fields = constructors[constructor as usize].fields.iter().enumerate().map(read_field);
                Some(Value::Data { sort, constructor, fields: fields.collect::<Option<_>>()? })
            }
            SortKind::Uninterpreted { .. } => {
                let index = self.elements.iter().position(|&known| known == value).unwrap_or(self.elements.len());
                self.elements.extend((index == self.elements.len()).then_some(value));
                Some(Value::Element(sort, index as u32))
            }
            &SortKind::Array { index, element } => self.array(translator, value, sort, index, element),
            _ if z3!(translator.context, Z3_is_algebraic_number, value) => irrational(&translator.context, value),
            _ if z3!(translator.context, Z3_get_ast_kind, value) != AstKind::Numeral => None,
            _ => numeral(&translator.context, value).map(Value::Num),
        }
    }

    /// Z3 gives an array as stores into a constant one, or as a function. A function is sampled at the constants in
    /// its text, which is exact for a table; replay catches the rest.
    fn array(
        &mut self,
        translator: &mut Translator,
        value: Z3_ast,
        sort: Sort,
        index: Sort,
        element: Sort,
    ) -> Option<Value> {
        let context = &translator.context;
        let array_sort = z3!(context, Z3_get_sort, value)?;
        let index_sort = z3!(context, Z3_get_array_sort_domain, array_sort)?;
        let (mut keys, mut default) = (Vec::new(), None);
        let mut seen = rustc_hash::FxHashSet::default();
        let mut pending = vec![value];
        while let Some(ast) = pending.pop() {
            match z3!(context, Z3_get_ast_kind, ast) {
                _ if !seen.insert(ast) => {}
                AstKind::Quantifier => pending.push(make!(context, Z3_get_quantifier_body, ast)),
                AstKind::App | AstKind::Numeral => {
                    let (app, own_sort) = (z3!(context, Z3_to_app, ast)?, z3!(context, Z3_get_sort, ast)?);
                    let function = z3!(context, Z3_get_app_decl, app)?;
                    let count = z3!(context, Z3_get_app_num_args, app);
                    let args: Vec<Z3_ast> = (0..count).map(|at| make!(context, Z3_get_app_arg, app, at)).collect();
                    match z3!(context, Z3_get_decl_kind, function) {
                        DeclKind::ConstArray if own_sort == array_sort => default = Some(args[0]),
                        DeclKind::Store if own_sort == array_sort => keys.push(args[1]),
                        _ if own_sort == index_sort && args.is_empty() => keys.push(ast),
                        _ => {}
                    }
                    pending.extend(args);
                }
                _ => {}
            }
        }
        let default = default.unwrap_or_else(|| {
            let anywhere = context.constant(index_sort);
            make!(context, Z3_mk_select, value, anywhere)
        });
        let mut entries = Vec::new();
        for key in keys {
            let stored = make!(translator.context, Z3_mk_select, value, key);
            entries.push((self.read(translator, key, index)?, self.read(translator, stored, element)?));
        }
        Some(Value::array(sort, self.read(translator, default, element)?, entries))
    }
}

fn numeral(context: &Context, value: Z3_ast) -> Option<Rational> {
    text(z3!(context, Z3_get_numeral_string, value)).parse().ok()
}

fn irrational(context: &Context, value: Z3_ast) -> Option<Value> {
    let vector = z3!(context, Z3_algebraic_get_poly, value)?;
    z3!(context, Z3_ast_vector_inc_ref, vector);
    let coefficient = |at| numeral(context, make!(context, Z3_ast_vector_get, vector, at));
    let coefficients: Option<Vec<Rational>> = (0..z3!(context, Z3_ast_vector_size, vector)).map(coefficient).collect();
    z3!(context, Z3_ast_vector_dec_ref, vector);
    // Z3's bounds isolate the root at any precision, which `Value::root` checks.
    let low = numeral(context, make!(context, Z3_get_algebraic_number_lower, value, 3))?;
    let high = numeral(context, make!(context, Z3_get_algebraic_number_upper, value, 3))?;
    Value::root(&coefficients?, low, high)
}
