//! Turns our terms into Z3's.
//!
//! A term of a small enumeration becomes one Boolean for each element, which Z3 propagates far faster than a
//! datatype. It is converted only where it meets an array, a datatype or a quantifier.

mod calls;
mod cases;
mod sorts;

use std::rc::Rc;

use std::time::Duration;

use rustc_hash::{FxHashMap, FxHashSet};
use sal_ir::{Op, Rational, Sort, SortKind, Term, Terms, VarId, VarKind};
use z3::ast::{self, Array, Bool, Dynamic, Int, Real};

use crate::eliminate::{FIRST_ALLOWANCE, eliminate, is_eliminable};
use crate::formulas::{and, array, integer, numeral, or, real, truth};
use crate::operands::{operand_sorts, own_step};
use calls::Calls;
use cases::Cases;
use sorts::Sorts;

const ONE_HOT_UP_TO: usize = 24;

#[derive(Clone)]
pub(crate) enum Encoded {
    Native(Dynamic),
    OneHot(Rc<[Bool]>),
}

pub(crate) struct Translator {
    pub terms: Terms,
    pub sorts: Sorts,
    /// What the encoding needs to hold.
    pub side_conditions: Vec<Bool>,
    /// The constants that encode the free variables so far.
    pub free: Vec<Dynamic>,
    /// It has let any function stand for an elementary one, so a solution may be none.
    pub is_loose: bool,
    /// By term, and by the number of steps that it was shifted.
    encoded: FxHashMap<(Term, u32), Encoded>,
    variables: FxHashMap<(VarId, u32), Encoded>,
    cases: Cases,
    pub calls: Calls,
    /// What is left for removing quantifiers, which no control can stop.
    elimination_time: Duration,
    /// How many constants have a number for a name.
    numbered: u32,
    /// The names that have been given, if constants are to have readable ones.
    names: Option<FxHashSet<String>>,
    /// If an array that is read at all its indices is to be a function, those that there are, by array and step.
    functions: Option<FxHashMap<(VarId, u32), z3::FuncDecl>>,
}

/// That a variable of a few values has the one at `index`.
fn case(terms: &Terms, var: VarId, index: u64) -> Term {
    terms.eq(terms.var(var), terms.value(&terms.domain_value(var, index)).expect("a literal"))
}

impl Translator {
    pub fn new(terms: &Terms) -> Translator {
        let (side_conditions, free, encoded, variables, cases, numbered, names) = Default::default();
        let (terms, sorts) = (terms.clone(), Sorts::new(terms));
        Translator {
            terms,
            sorts,
            side_conditions,
            free,
            encoded,
            variables,
            cases,
            calls: Calls::default(),
            elimination_time: FIRST_ALLOWANCE,
            numbered,
            names,
            functions: None,
            is_loose: false,
        }
    }

    /// For the formulas of [`sal_ir::FirstOrder`]. Z3 decides quantifiers over functions, and not over arrays.
    pub fn with_functions(terms: &Terms) -> Translator {
        Translator { functions: Some(FxHashMap::default()), ..Translator::new(terms) }
    }

    pub fn with_names(terms: &Terms) -> Translator {
        Translator { names: Some(FxHashSet::default()), ..Translator::new(terms) }
    }

    /// A constant that this translator has not used before.
    pub fn fresh(&mut self, sort: Sort) -> Dynamic {
        self.numbered += 1;
        Dynamic::new_const(self.numbered, &self.sorts.get(sort))
    }

    /// A new constant for `meaning` at `step`. Its name has a mark that SMT-LIB's own names lack.
    fn constant(&mut self, meaning: impl FnOnce(&Terms) -> Term, step: u32, sort: Sort) -> Dynamic {
        let Some(names) = &mut self.names else { return self.fresh(sort) };
        let plain = self.terms.show(meaning(&self.terms)).replace(['|', '\\', '\0', ' '], "");
        let mut name = format!("{plain}@{step}");
        while !names.insert(name.clone()) {
            name.push('_');
        }
        Dynamic::new_const(name, &self.sorts.get(sort))
    }

    /// The constants that encode `var` at `step`, each with what it stands for.
    pub fn constants(&mut self, var: VarId, step: u32) -> Vec<(Dynamic, Term)> {
        let term = self.terms.var(var);
        let bits: Vec<Bool> = match (self.encode(term, step), self.table(term, step)) {
            (Encoded::OneHot(bits), _) => bits.to_vec(),
            (_, Some(table)) => table.iter().map(|(_, bit)| bit.clone()).collect(),
            (Encoded::Native(constant), None) => return vec![(constant, term)],
        };
        bits.into_iter().zip(0..).map(|(bit, index)| (bit.into(), case(&self.terms, var, index))).collect()
    }

    pub fn formula(&mut self, term: Term, shift: u32) -> Bool {
        truth(&self.native(term, shift))
    }

    pub fn encode(&mut self, root: Term, shift: u32) -> Encoded {
        if let Some(known) = self.encoded.get(&(root, shift)) {
            return known.clone();
        }
        let is_function = |term: Term| *self.terms.op(term) == Op::Function;
        if is_function(root) {
            return Encoded::Native(self.function(root));
        }
        let is_done = |term: Term| self.encoded.contains_key(&(term, shift)) || is_function(term);
        for term in self.terms.post_order_until([root], is_done) {
            let encoded = self.by_cases(term, shift).map_or_else(|| self.node(term, shift), Encoded::Native);
            if self.encoded.insert((term, shift), encoded).is_none() && *self.terms.op(term) == Op::Call {
                self.note_call(term, shift);
            }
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
                Encoded::OneHot((0..width).map(|at| Bool::from_bool(at == index as usize)).collect())
            }
            (Op::Ite, Some(_)) => {
                let condition = self.formula(args[0], shift);
                let (then, otherwise) = (self.one_hot(args[1], shift), self.one_hot(args[2], shift));
                let choose = |(a, b): (&Bool, &Bool)| if a == b { a.clone() } else { condition.ite(a, b) };
                Encoded::OneHot(then.iter().zip(otherwise.iter()).map(choose).collect())
            }
            (Op::Eq, _) if self.one_hot_width(terms.sort(args[0])).is_some() => {
                let left = self.one_hot(args[0], shift);
                let same = if let Op::Enum(index) = terms.op(args[1]) {
                    left[*index as usize].clone()
                } else {
                    let right = self.one_hot(args[1], shift);
                    and(&left.iter().zip(right.iter()).map(|(a, b)| a.iff(b)).collect::<Vec<_>>())
                };
                Encoded::Native(same.into())
            }
            _ => Encoded::Native(self.operator(term, shift)),
        }
    }

    fn variable(&mut self, var: VarId, step: u32) -> Encoded {
        let (sort, is_free) = (self.terms.info(var).sort, self.terms.info(var).kind != VarKind::Bound);
        let step = own_step(&self.terms, var, step);
        if let Some(known) = self.variables.get(&(var, step)) {
            return known.clone();
        }
        let encoded = match self.one_hot_width(sort).filter(|_| is_free) {
            Some(width) => Encoded::OneHot(self.exactly_one(var, step, width as u64)),
            None => {
                let constant = self.constant(|terms| terms.var(var), step, sort);
                self.free.extend(is_free.then(|| constant.clone()));
                Encoded::Native(constant)
            }
        };
        self.variables.insert((var, step), encoded.clone());
        encoded
    }

    /// A new Boolean for each value of `var`, of which exactly one holds.
    fn exactly_one(&mut self, var: VarId, step: u32, width: u64) -> Rc<[Bool]> {
        let bits: Rc<[Bool]> =
            (0..width).map(|at| truth(&self.constant(|terms| case(terms, var, at), step, Sort::BOOL))).collect();
        self.free.extend(bits.iter().map(Dynamic::from));
        let negated: Vec<Bool> = bits.iter().map(Bool::not).collect();
        self.side_conditions.push(or(&bits));
        for (at, one) in negated.iter().enumerate() {
            self.side_conditions.extend(negated[..at].iter().map(|other| Bool::or(&[one, other])));
        }
        bits
    }

    fn one_hot(&mut self, term: Term, shift: u32) -> Rc<[Bool]> {
        let sort = self.terms.sort(term);
        match self.encode(term, shift) {
            Encoded::OneHot(bits) => bits,
            Encoded::Native(value) => {
                let width = self.one_hot_width(sort).expect("a small enumeration") as u32;
                (0..width).map(|index| self.sorts.is(sort, index, &value)).collect()
            }
        }
    }

    fn native(&mut self, term: Term, shift: u32) -> Dynamic {
        let sort = self.terms.sort(term);
        match self.encode(term, shift) {
            Encoded::Native(ast) => ast,
            Encoded::OneHot(bits) => (1..bits.len()).fold(self.sorts.construct(sort, 0, &[]), |rest, index| {
                bits[index].ite(&self.sorts.construct(sort, index as u32, &[]), &rest)
            }),
        }
    }

    /// The term as a value of `sort`: an integer becomes a real where one is expected.
    fn operand(&mut self, term: Term, shift: u32, sort: Sort) -> Dynamic {
        match self.terms.as_num(term) {
            _ if sort != Sort::REAL || self.terms.sort(term) != Sort::INT => self.native(term, shift),
            Some(value) => numeral(value, Sort::REAL),
            None => integer(&self.native(term, shift)).to_real().into(),
        }
    }

    fn operator(&mut self, term: Term, shift: u32) -> Dynamic {
        let terms = self.terms.clone();
        let node = terms.node(term);
        let sorts = operand_sorts(&terms, term);
        let is_real = sorts.first() == Some(&Sort::REAL);
        let args: Vec<Dynamic> =
            node.args.iter().zip(sorts).map(|(&arg, sort)| self.operand(arg, shift, sort)).collect();
        let truths = || args.iter().map(truth).collect::<Vec<_>>();
        let integers = || args.iter().map(integer).collect::<Vec<_>>();
        let reals = || args.iter().map(real).collect::<Vec<_>>();
        match node.op {
            Op::Bool(value) => Bool::from_bool(value).into(),
            Op::Num(ref value) => numeral(value, node.sort),
            Op::Enum(index) | Op::Construct(index) => self.sorts.construct(node.sort, index, &args),
            Op::Not => truth(&args[0]).not().into(),
            Op::And => and(&truths()).into(),
            Op::Or => or(&truths()).into(),
            Op::Ite => truth(&args[0]).ite(&args[1], &args[2]),
            Op::Eq => args[0].eq(&args[1]).into(),
            Op::Le if is_real => real(&args[0]).le(real(&args[1])).into(),
            Op::Lt if is_real => real(&args[0]).lt(real(&args[1])).into(),
            Op::Add if is_real => Real::add(&reals()).into(),
            Op::Mul if is_real => Real::mul(&reals()).into(),
            Op::Le => integer(&args[0]).le(integer(&args[1])).into(),
            Op::Lt => integer(&args[0]).lt(integer(&args[1])).into(),
            Op::Add => Int::add(&integers()).into(),
            Op::Mul => Int::mul(&integers()).into(),
            Op::Div | Op::IntDiv | Op::Mod => self.division(term, &args[0], &args[1]),
            Op::Elementary(function) => {
                self.is_loose = true;
                z3::FuncDecl::new(format!("{}#", function.name()), &[&z3::Sort::real()], &z3::Sort::real())
                    .apply(&[&real(&args[0])])
            }
            Op::Floor => real(&args[0]).to_int().into(),
            Op::Select if let Some(applied) = self.application(term, shift) => applied,
            Op::Select => array(&args[0]).select(&args[1]),
            Op::Store => array(&args[0]).store(&args[1], &args[2]).into(),
            Op::ConstArray => {
                Array::const_array(&self.sorts.get(node.sort).array_domain().expect("an array"), &args[0]).into()
            }
            Op::Is(index) => self.sorts.is(terms.sort(node.args[0]), index, &args[0]).into(),
            Op::Field(index, field) => self.sorts.field(terms.sort(node.args[0]), index, field, &args[0]),
            Op::Lambda(var) => ast::lambda_const(&[&self.native(terms.var(var), 0)], &args[0]).into(),
            Op::Forall(var) | Op::Exists(var) => {
                let quantified = self.quantifier(&node.op, var, truth(&args[0]));
                let is_worth_trying = !self.elimination_time.is_zero() && is_eliminable(&terms, term);
                let eliminated = is_worth_trying.then(|| eliminate(&quantified, &mut self.elimination_time));
                eliminated.flatten().unwrap_or(quantified).into()
            }
            Op::Call => args[1..].iter().fold(args[0].clone(), |rest, argument| array(&rest).select(argument)),
            Op::Var(..) | Op::Function | Op::Temporal(_) => panic!("a solver cannot take `{}`", terms.show(term)),
        }
    }

    fn application(&mut self, element: Term, shift: u32) -> Option<Dynamic> {
        let (terms, count) = (self.terms.clone(), self.functions.as_ref()?.len());
        let (array, indices) = terms.path(element);
        let sorts = terms.index_sorts(terms.sort(array));
        let is_whole =
            |&(var, _): &(VarId, u32)| sorts.len() == indices.len() && terms.info(var).kind != VarKind::Bound;
        let (var, step) = terms.as_var(array).filter(is_whole)?;
        let args: Vec<Dynamic> = indices.iter().zip(&sorts).map(|(&at, &sort)| self.operand(at, shift, sort)).collect();
        let domain: Vec<z3::Sort> = sorts.iter().map(|&sort| self.sorts.get(sort)).collect();
        let range = self.sorts.get(terms.sort(element));
        let declare = || z3::FuncDecl::new(format!("array{count}"), &domain.iter().collect::<Vec<_>>(), &range);
        let function =
            self.functions.as_mut()?.entry((var, own_step(&terms, var, step + shift))).or_insert_with(declare);
        Some(function.apply(&args.iter().map(|arg| arg as &dyn ast::Ast).collect::<Vec<_>>()))
    }

    /// Z3 leaves division by zero open and rounds DIV down; we complete the one and truncate the other.
    fn division(&self, term: Term, dividend: &Dynamic, divisor: &Dynamic) -> Dynamic {
        let zero = numeral(&Rational::ZERO, self.terms.sort(term));
        let (result, by_zero) = match self.terms.op(term) {
            Op::Mod => (integer(dividend).modulo(integer(divisor)).into(), dividend),
            Op::Div => (real(dividend).div(real(divisor)).into(), &zero),
            _ => {
                let (dividend, divisor) = (integer(dividend), integer(divisor));
                let if_negative = dividend.unary_minus().div(&divisor).unary_minus();
                (dividend.lt(0).ite(&if_negative, &dividend.div(&divisor)).into(), &zero)
            }
        };
        if self.terms.is_literal(self.terms.args(term)[1]) { result } else { divisor.eq(&zero).ite(by_zero, &result) }
    }

    fn quantifier(&mut self, op: &Op, var: VarId, body: Bool) -> Bool {
        let bound = self.native(self.terms.var(var), 0);
        let within = self.formula(self.terms.within_bounds(var, self.terms.var(var)), 0);
        match op {
            Op::Forall(_) => ast::forall_const(&[&bound], &[], &within.implies(body)),
            _ => ast::exists_const(&[&bound], &[], &and(&[within, body])),
        }
    }
}
