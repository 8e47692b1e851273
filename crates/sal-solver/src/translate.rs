//! Turns our terms into Z3's.
//!
//! A term of a small enumeration becomes one Boolean for each element, which Z3 propagates far faster than a
//! datatype. It is converted only where it meets an array, a datatype or a quantifier.

use std::ffi::CString;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use sal_ir::{Constructor, Op, Rational, Sort, SortKind, Term, Terms, VarId, VarKind};
use z3_sys::{Z3_ast, Z3_func_decl, Z3_sort};

use crate::cases::Cases;
use crate::context::{Context, make, z3};
use crate::eliminate::{eliminate, is_eliminable};
use crate::operands::operand_sorts;

const ONE_HOT_UP_TO: usize = 24;

#[derive(Clone)]
pub(crate) enum Encoded {
    Native(Z3_ast),
    OneHot(Rc<[Z3_ast]>),
}

pub(crate) struct Translator {
    pub context: Context,
    pub terms: Terms,
    /// What the encoding needs to hold.
    pub side_conditions: Vec<Z3_ast>,
    sorts: FxHashMap<Sort, Z3_sort>,
    /// By term, and by the number of steps that it was shifted.
    encoded: FxHashMap<(Term, u32), Encoded>,
    variables: FxHashMap<(VarId, u32), Encoded>,
    pub cases: Cases,
    /// The names that have been given, if constants are to have readable ones.
    names: Option<FxHashSet<String>>,
}

/// That a variable of a few values has the one at `index`.
fn case(terms: &Terms, var: VarId, index: u64) -> Term {
    terms.eq(terms.var(var), terms.value(&terms.domain_value(var, index)).expect("a literal"))
}

impl Translator {
    pub fn new(terms: &Terms) -> Translator {
        let (side_conditions, sorts, encoded, variables, cases, names) = Default::default();
        let (context, terms) = (Context::new(), terms.clone());
        Translator { context, terms, side_conditions, sorts, encoded, variables, cases, names }
    }

    pub fn with_names(terms: &Terms) -> Translator {
        Translator { names: Some(FxHashSet::default()), ..Translator::new(terms) }
    }

    /// A new constant for `meaning` at `step`. Its name has a mark that SMT-LIB's own names lack.
    fn constant(&mut self, meaning: impl FnOnce(&Terms) -> Term, step: u32, sort: Sort) -> Z3_ast {
        let sort = self.sort(sort);
        let Some(names) = &mut self.names else { return self.context.constant(sort) };
        let plain = self.terms.show(meaning(&self.terms)).replace(['|', '\\', '\0', ' '], "");
        let mut name = format!("{plain}@{step}");
        while !names.insert(name.clone()) {
            name.push('_');
        }
        let name = self.context.symbol(&name);
        make!(self.context, Z3_mk_const, name, sort)
    }

    /// The constants that encode `var` at `step`, each with what it stands for.
    pub fn constants(&mut self, var: VarId, step: u32) -> Vec<(Z3_ast, Term)> {
        let term = self.terms.var(var);
        let bits: Vec<Z3_ast> = match (self.encode(term, step), self.table(term, step)) {
            (Encoded::OneHot(bits), _) => bits.to_vec(),
            (_, Some(table)) => table.iter().map(|&(_, bit)| bit).collect(),
            (Encoded::Native(constant), None) => return vec![(constant, term)],
        };
        bits.into_iter().zip(0..).map(|(bit, index)| (bit, case(&self.terms, var, index))).collect()
    }

    pub fn formula(&mut self, term: Term, shift: u32) -> Z3_ast {
        let encoded = self.encode(term, shift);
        self.native(encoded, self.terms.sort(term))
    }

    pub fn encode(&mut self, root: Term, shift: u32) -> Encoded {
        if let Some(known) = self.encoded.get(&(root, shift)) {
            return known.clone();
        }
        for term in self.terms.post_order_until([root], |term| self.encoded.contains_key(&(term, shift))) {
            let encoded = self.by_cases(term, shift).map_or_else(|| self.node(term, shift), Encoded::Native);
            self.encoded.insert((term, shift), encoded);
        }
        self.encoded[&(root, shift)].clone()
    }

    fn one_hot_width(&self, sort: Sort) -> Option<usize> {
        match self.terms.sort_kind(sort) {
            SortKind::Enum { elements, .. } if elements.len() <= ONE_HOT_UP_TO => Some(elements.len()),
            _ => None,
        }
    }

    fn node(&mut self, term: Term, shift: u32) -> Encoded {
        let terms = self.terms.clone();
        let node = terms.node(term);
        let args = &node.args;
        match (&node.op, self.one_hot_width(node.sort)) {
            (&Op::Var(var, step), _) => self.variable(var, step + shift),
            (&Op::Enum(index), Some(width)) => {
                Encoded::OneHot((0..width).map(|at| self.context.bool(at == index as usize)).collect())
            }
            (Op::Ite, Some(_)) => {
                let condition = self.formula(args[0], shift);
                let (then, otherwise) = (self.one_hot(args[1], shift), self.one_hot(args[2], shift));
                let choose = |(&a, &b)| if a == b { a } else { make!(self.context, Z3_mk_ite, condition, a, b) };
                Encoded::OneHot(then.iter().zip(otherwise.iter()).map(choose).collect())
            }
            (Op::Eq, _) if self.one_hot_width(terms.sort(args[0])).is_some() => {
                let left = self.one_hot(args[0], shift);
                Encoded::Native(if let Op::Enum(index) = terms.op(args[1]) {
                    left[*index as usize]
                } else {
                    let right = self.one_hot(args[1], shift);
                    let same = |(&a, &b)| make!(self.context, Z3_mk_eq, a, b);
                    self.context.and(&left.iter().zip(right.iter()).map(same).collect::<Vec<_>>())
                })
            }
            _ => Encoded::Native(self.operator(term, shift)),
        }
    }

    fn variable(&mut self, var: VarId, step: u32) -> Encoded {
        let (sort, kind) = (self.terms.info(var).sort, self.terms.info(var).kind);
        let step = if matches!(kind, VarKind::Rigid | VarKind::Bound) { 0 } else { step };
        if let Some(known) = self.variables.get(&(var, step)) {
            return known.clone();
        }
        let encoded = match self.one_hot_width(sort).filter(|_| kind != VarKind::Bound) {
            Some(width) => Encoded::OneHot(self.exactly_one(var, step, width as u64)),
            None => Encoded::Native(self.constant(|terms| terms.var(var), step, sort)),
        };
        self.variables.insert((var, step), encoded.clone());
        encoded
    }

    /// A new Boolean for each value of `var`, of which exactly one holds.
    pub fn exactly_one(&mut self, var: VarId, step: u32, width: u64) -> Rc<[Z3_ast]> {
        let bits: Rc<[Z3_ast]> =
            (0..width).map(|at| self.constant(|terms| case(terms, var, at), step, Sort::BOOL)).collect();
        let negated: Vec<Z3_ast> = bits.iter().map(|&bit| make!(self.context, Z3_mk_not, bit)).collect();
        self.side_conditions.push(self.context.or(&bits));
        for (at, &one) in negated.iter().enumerate() {
            self.side_conditions.extend(negated[..at].iter().map(|&other| self.context.or(&[one, other])));
        }
        bits
    }

    fn one_hot(&mut self, term: Term, shift: u32) -> Rc<[Z3_ast]> {
        let sort = self.terms.sort(term);
        match self.encode(term, shift) {
            Encoded::OneHot(bits) => bits,
            Encoded::Native(value) => {
                let width = self.one_hot_width(sort).expect("a small enumeration") as u32;
                (0..width).map(|index| self.is(sort, index, value)).collect()
            }
        }
    }

    fn native(&mut self, encoded: Encoded, sort: Sort) -> Z3_ast {
        match encoded {
            Encoded::Native(ast) => ast,
            Encoded::OneHot(bits) => (1..bits.len()).fold(self.construct(sort, 0, &[]), |rest, index| {
                let element = self.construct(sort, index as u32, &[]);
                make!(self.context, Z3_mk_ite, bits[index], element, rest)
            }),
        }
    }

    /// The term as a value of `sort`: an integer becomes a real where one is expected.
    fn operand(&mut self, term: Term, shift: u32, sort: Sort) -> Z3_ast {
        if sort != Sort::REAL || self.terms.sort(term) != Sort::INT {
            return self.formula(term, shift);
        }
        match self.terms.as_num(term).cloned() {
            Some(value) => self.numeral(&value, Sort::REAL),
            None => {
                let integer = self.formula(term, shift);
                make!(self.context, Z3_mk_int2real, integer)
            }
        }
    }

    pub fn numeral(&mut self, value: &Rational, sort: Sort) -> Z3_ast {
        let (digits, sort) = (CString::new(value.to_string()).expect("digits"), self.sort(sort));
        make!(self.context, Z3_mk_numeral, digits.as_ptr(), sort)
    }

    fn operator(&mut self, term: Term, shift: u32) -> Z3_ast {
        let terms = self.terms.clone();
        let node = terms.node(term);
        let sorts = operand_sorts(&terms, term);
        let args: Vec<Z3_ast> =
            node.args.iter().zip(sorts).map(|(&arg, sort)| self.operand(arg, shift, sort)).collect();
        let (count, list) = (args.len() as u32, args.as_ptr());
        match node.op {
            Op::Bool(value) => self.context.bool(value),
            Op::Num(ref value) => self.numeral(value, node.sort),
            Op::Enum(index) | Op::Construct(index) => self.construct(node.sort, index, &args),
            Op::Not => make!(self.context, Z3_mk_not, args[0]),
            Op::And => self.context.and(&args),
            Op::Or => self.context.or(&args),
            Op::Ite => make!(self.context, Z3_mk_ite, args[0], args[1], args[2]),
            Op::Eq => make!(self.context, Z3_mk_eq, args[0], args[1]),
            Op::Le => make!(self.context, Z3_mk_le, args[0], args[1]),
            Op::Lt => make!(self.context, Z3_mk_lt, args[0], args[1]),
            Op::Add => make!(self.context, Z3_mk_add, count, list),
            Op::Mul => make!(self.context, Z3_mk_mul, count, list),
            Op::Div | Op::IntDiv | Op::Mod => self.division(term, args[0], args[1]),
            Op::Floor => make!(self.context, Z3_mk_real2int, args[0]),
            Op::Select => make!(self.context, Z3_mk_select, args[0], args[1]),
            Op::Store => make!(self.context, Z3_mk_store, args[0], args[1], args[2]),
            Op::ConstArray => {
                let array = self.sort(node.sort);
                let index = self.context.expect(z3!(self.context, Z3_get_array_sort_domain, array));
                make!(self.context, Z3_mk_const_array, index, args[0])
            }
            Op::Is(index) => self.is(terms.sort(node.args[0]), index, args[0]),
            Op::Field(index, field) => self.field(terms.sort(node.args[0]), index, field, args[0]),
            Op::Forall(var) | Op::Exists(var) | Op::Lambda(var) => {
                let bound = self.binder(&node.op, var, args[0]);
                is_eliminable(&terms, term).then(|| eliminate(&self.context, bound)).flatten().unwrap_or(bound)
            }
            Op::Var(..) | Op::Temporal(_) => panic!("a solver cannot take `{}`", terms.show(term)),
        }
    }

    /// Z3 leaves division by zero open and rounds DIV down; we complete the one and truncate the other.
    fn division(&mut self, term: Term, dividend: Z3_ast, divisor: Z3_ast) -> Z3_ast {
        let zero = self.numeral(&Rational::ZERO, self.terms.sort(term));
        let context = &self.context;
        let (result, by_zero) = match self.terms.op(term) {
            Op::Mod => (make!(context, Z3_mk_mod, dividend, divisor), dividend),
            Op::Div => (make!(context, Z3_mk_div, dividend, divisor), zero),
            _ => {
                let opposite = make!(context, Z3_mk_unary_minus, dividend);
                let of_opposite = make!(context, Z3_mk_div, opposite, divisor);
                let if_negative = make!(context, Z3_mk_unary_minus, of_opposite);
                let otherwise = make!(context, Z3_mk_div, dividend, divisor);
                let is_negative = make!(context, Z3_mk_lt, dividend, zero);
                (make!(context, Z3_mk_ite, is_negative, if_negative, otherwise), zero)
            }
        };
        if self.terms.is_literal(self.terms.args(term)[1]) {
            return result;
        }
        let is_zero = make!(context, Z3_mk_eq, divisor, zero);
        make!(context, Z3_mk_ite, is_zero, by_zero, result)
    }

    fn binder(&mut self, op: &Op, var: VarId, body: Z3_ast) -> Z3_ast {
        let constant = self.formula(self.terms.var(var), 0);
        let within = self.formula(self.terms.within_bounds(var, self.terms.var(var)), 0);
        let context = &self.context;
        let bound = context.expect(z3!(context, Z3_to_app, constant));
        match op {
            Op::Forall(_) => {
                let body = make!(context, Z3_mk_implies, within, body);
                make!(context, Z3_mk_forall_const, 0, 1, &bound, 0, std::ptr::null(), body)
            }
            Op::Exists(_) => {
                let body = context.and(&[within, body]);
                make!(context, Z3_mk_exists_const, 0, 1, &bound, 0, std::ptr::null(), body)
            }
            _ => make!(context, Z3_mk_lambda_const, 1, &bound, body),
        }
    }

    fn call(&self, function: Option<Z3_func_decl>, args: &[Z3_ast]) -> Z3_ast {
        self.context.apply(self.context.expect(function), args)
    }

    fn construct(&mut self, sort: Sort, index: u32, fields: &[Z3_ast]) -> Z3_ast {
        let sort = self.sort(sort);
        self.call(z3!(self.context, Z3_get_datatype_sort_constructor, sort, index), fields)
    }

    pub fn is(&mut self, sort: Sort, index: u32, data: Z3_ast) -> Z3_ast {
        let sort = self.sort(sort);
        self.call(z3!(self.context, Z3_get_datatype_sort_recognizer, sort, index), &[data])
    }

    pub fn field(&mut self, sort: Sort, index: u32, field: u32, data: Z3_ast) -> Z3_ast {
        let sort = self.sort(sort);
        self.call(z3!(self.context, Z3_get_datatype_sort_constructor_accessor, sort, index, field), &[data])
    }

    pub fn sort(&mut self, sort: Sort) -> Z3_sort {
        if let Some(&known) = self.sorts.get(&sort) {
            return known;
        }
        let made = match self.terms.clone().sort_kind(sort) {
            SortKind::Bool => z3!(self.context, Z3_mk_bool_sort),
            SortKind::Int => z3!(self.context, Z3_mk_int_sort),
            SortKind::Real => z3!(self.context, Z3_mk_real_sort),
            SortKind::Uninterpreted { .. } => {
                let name = self.context.symbol(&format!("sort{}", sort.index()));
                z3!(self.context, Z3_mk_uninterpreted_sort, name)
            }
            &SortKind::Array { index, element } => {
                let (index, element) = (self.sort(index), self.sort(element));
                z3!(self.context, Z3_mk_array_sort, index, element)
            }
            SortKind::Enum { elements, .. } => {
                self.datatype(sort, &vec![Constructor { name: String::new(), fields: Vec::new() }; elements.len()])
            }
            SortKind::Datatype { constructors, .. } => self.datatype(sort, constructors),
        };
        let made = self.context.keep_sort(made);
        self.sorts.insert(sort, made);
        made
    }

    fn datatype(&mut self, sort: Sort, constructors: &[Constructor]) -> Option<Z3_sort> {
        let mut made = Vec::new();
        for (index, constructor) in constructors.iter().enumerate() {
            let sorts: Vec<Option<Z3_sort>> =
                constructor.fields.iter().map(|(_, it)| it.map(|it| self.sort(it))).collect();
            let context = &self.context;
            let name = |part: &str| context.symbol(&format!("{part}{}_{index}", sort.index()));
            let names: Vec<_> = (0..sorts.len()).map(|field| name(&format!("field{field}_"))).collect();
            let (make, test, count) = (name("make"), name("is"), sorts.len() as u32);
            let mut recursive = vec![0; sorts.len()];
            let constructor = z3!(
                context,
                Z3_mk_constructor,
                make,
                test,
                count,
                names.as_ptr(),
                sorts.as_ptr(),
                recursive.as_mut_ptr()
            );
            made.push(context.expect(constructor));
        }
        let name = self.context.symbol(&format!("sort{}", sort.index()));
        let datatype =
            self.context.keep_sort(z3!(self.context, Z3_mk_datatype, name, made.len() as u32, made.as_mut_ptr()));
        made.into_iter().for_each(|constructor| z3!(self.context, Z3_del_constructor, constructor));
        Some(datatype)
    }
}
