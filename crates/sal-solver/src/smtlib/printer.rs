//! Prints terms, with the declarations and definitions that they need.

use rustc_hash::{FxHashMap, FxHashSet};
use sal_ir::{IBig, Op, Rational, Sort, SortKind, Term, Terms, VarId, VarKind};

use super::names::{self, VariableNames};
use crate::operands::{few_values, operand_sorts, own_step};

/// A deeper term gets a name, as parsers recurse.
const DEEPEST: u32 = 12;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Logic {
    /// Booleans and linear arithmetic, with an enumeration as a range of integers.
    Linear,
    All,
}

#[derive(Clone)]
struct Printed {
    text: String,
    /// The bound variables that are free in it, sorted. Its definition takes them as parameters.
    open: Vec<VarId>,
    depth: u32,
}

pub(crate) struct Printer {
    terms: Terms,
    pub logic: Logic,
    /// The commands so far.
    pub text: String,
    /// The symbol of each variable that has been declared, at each step.
    pub constants: FxHashMap<(VarId, u32), String>,
    variables: VariableNames,
    sorts: FxHashMap<Sort, String>,
    /// By term, and by the number of steps that it was shifted.
    named: FxHashMap<(Term, u32), Printed>,
    /// These were printed in place. They get a name if they are needed again.
    inlined: FxHashSet<(Term, u32)>,
    /// cvc5 gives up on two `as const` arrays of one sort that meet, so only the first is printed so.
    has_const_array: FxHashSet<Sort>,
}

impl Printer {
    pub fn new(terms: &Terms, logic: Logic) -> Printer {
        let (text, constants, variables, sorts, named, inlined, has_const_array) = Default::default();
        Printer { terms: terms.clone(), logic, text, constants, variables, sorts, named, inlined, has_const_array }
    }

    pub fn command(&mut self, command: &str) {
        self.text.extend([command, "\n"]);
    }

    /// A short text for `root` shifted by `shift`, after commands that define it and constrain nothing else.
    pub fn formula(&mut self, root: Term, shift: u32) -> String {
        let terms = self.terms.clone();
        let order = terms.post_order_until([root], |term| self.named.contains_key(&(term, shift)));
        let mut uses: FxHashMap<Term, usize> = FxHashMap::from_iter([(root, 2)]);
        for &term in &order {
            let copies = if matches!(terms.op(term), Op::Div | Op::IntDiv | Op::Mod) { 2 } else { 1 };
            terms.args(term).iter().for_each(|&arg| *uses.entry(arg).or_default() += copies);
        }
        let mut unnamed: FxHashMap<Term, Printed> = FxHashMap::default();
        for term in order {
            let operand = |arg: &Term| unnamed.remove(arg).unwrap_or_else(|| self.named[&(*arg, shift)].clone());
            let operands = terms.args(term).iter().map(operand).collect();
            let printed = self.node(term, shift, operands);
            if printed.depth == 0 {
                self.named.insert((term, shift), printed);
            } else if uses[&term] == 1 && printed.depth < DEEPEST && self.inlined.insert((term, shift)) {
                unnamed.insert(term, printed);
            } else {
                let defined = self.define(printed, terms.sort(term));
                self.named.insert((term, shift), defined);
            }
        }
        let Printed { text, open, .. } = self.named[&(root, shift)].clone();
        open.into_iter().for_each(|var| drop(self.constant(var, 0)));
        text
    }

    fn define(&mut self, Printed { text, open, .. }: Printed, sort: Sort) -> Printed {
        let (name, parameters, sort) = (format!("t{}", self.named.len()), self.parameters(&open), self.sort(sort));
        self.command(&format!("(define-fun {name} ({}) {sort} {text})", parameters.join(" ")));
        Printed { text: self.call(&name, &open), open, depth: 0 }
    }

    fn bound(&mut self, var: VarId) -> String {
        self.variables.symbol(&self.terms, var, 0)
    }

    fn parameters(&mut self, vars: &[VarId]) -> Vec<String> {
        vars.iter().map(|&var| format!("({} {})", self.bound(var), self.sort(self.terms.info(var).sort))).collect()
    }

    fn call(&mut self, name: &str, vars: &[VarId]) -> String {
        apply(name, &vars.iter().map(|&var| self.bound(var)).collect::<Vec<_>>())
    }

    fn node(&mut self, term: Term, shift: u32, operands: Vec<Printed>) -> Printed {
        let terms = self.terms.clone();
        let node = terms.node(term);
        let mut depth = operands.iter().map(|it| it.depth + 1).max().unwrap_or(0);
        let mut open: Vec<VarId> = operands.iter().flat_map(|it| it.open.iter().copied()).collect();
        open.sort_unstable();
        open.dedup();
        if let Op::Forall(bound) | Op::Exists(bound) | Op::Lambda(bound) = node.op {
            open.retain(|&var| var != bound);
        }
        if node.op == Op::Function {
            open.clear();
        }
        let operands = operands.into_iter().zip(&node.args).zip(operand_sorts(&terms, term));
        let args: Vec<String> = operands.map(|((printed, &arg), sort)| self.coerce(printed.text, arg, sort)).collect();
        let text = match node.op {
            Op::Bool(value) => value.to_string(),
            Op::Num(ref value) => numeral(value, node.sort),
            Op::Enum(index) if self.logic == Logic::Linear => index.to_string(),
            Op::Enum(index) | Op::Construct(index) => {
                self.sort(node.sort);
                apply(&self.constructor(node.sort, index), &args)
            }
            Op::Var(var, _) if terms.info(var).kind == VarKind::Bound => {
                open.push(var);
                self.sort(node.sort);
                self.bound(var)
            }
            Op::Var(var, step) => self.constant(var, own_step(&terms, var, step + shift)),
            Op::Not => apply("not", &args),
            Op::And => apply("and", &args),
            Op::Or => apply("or", &args),
            Op::Ite => apply("ite", &args),
            Op::Eq => apply("=", &args),
            Op::Le => apply("<=", &args),
            Op::Lt => apply("<", &args),
            Op::Add => apply("+", &args),
            Op::Mul => apply("*", &args),
            Op::Div | Op::IntDiv | Op::Mod => self.division(term, &args[0], &args[1]),
            Op::Elementary(function) => apply(function.name(), &args),
            Op::Floor => apply("to_int", &args),
            Op::Select => apply("select", &args),
            Op::Store => apply("store", &args),
            Op::ConstArray if self.is_plain_const_array(term) => {
                apply(&format!("(as const {})", self.sort(node.sort)), &args)
            }
            Op::ConstArray | Op::Lambda(_) => {
                depth = 0;
                self.array(term, &open, &args[0])
            }
            Op::Is(index) => apply(&format!("(_ is {})", self.constructor(terms.sort(node.args[0]), index)), &args),
            Op::Field(index, field) => apply(&names::field(&terms, terms.sort(node.args[0]), index, field), &args),
            Op::Forall(var) => self.quantifier("forall", "=>", var, &args[0]),
            Op::Exists(var) => self.quantifier("exists", "and", var, &args[0]),
            Op::Function => {
                depth = 0;
                self.function(term, &args)
            }
            Op::Call => selected(&args),
            Op::Temporal(_) => panic!("a solver cannot take `{}`", terms.show(term)),
        };
        Printed { text, open, depth }
    }

    fn constructor(&self, sort: Sort, index: u32) -> String {
        names::constructor(&self.terms, sort, index).expect("a constructor")
    }

    fn coerce(&self, text: String, term: Term, sort: Sort) -> String {
        match self.terms.as_num(term) {
            _ if sort != Sort::REAL || self.terms.sort(term) != Sort::INT => text,
            Some(value) => numeral(value, sort),
            None => format!("(to_real {text})"),
        }
    }

    fn constant(&mut self, var: VarId, step: u32) -> String {
        if let Some(known) = self.constants.get(&(var, step)) {
            return known.clone();
        }
        let terms = self.terms.clone();
        let (symbol, sort) = (self.variables.symbol(&terms, var, step), self.sort(terms.info(var).sort));
        self.command(&format!("(declare-fun {symbol} () {sort})"));
        let domain = match terms.sort_kind(terms.info(var).sort) {
            SortKind::Enum { elements, .. } if self.logic == Logic::Linear => {
                Some(format!("(and (<= 0 {symbol}) (< {symbol} {}))", elements.len()))
            }
            _ => few_values(&terms, var).and_then(|_| self.bounds(var, &symbol)),
        };
        domain.iter().for_each(|domain| self.command(&format!("(assert {domain})")));
        self.constants.insert((var, step), symbol.clone());
        symbol
    }

    fn bounds(&self, var: VarId, symbol: &str) -> Option<String> {
        let info = self.terms.info(var);
        let number = |bound: &IBig| numeral(&bound.clone().into(), info.sort);
        let low = info.low.as_ref().map(|low| format!("(<= {} {symbol})", number(low)));
        let high = info.high.as_ref().map(|high| format!("(<= {symbol} {})", number(high)));
        low.into_iter().chain(high).reduce(|low, high| format!("(and {low} {high})"))
    }

    /// SMT-LIB leaves division by zero open, and its `div` does not truncate.
    fn division(&self, term: Term, dividend: &str, divisor: &str) -> String {
        let zero = numeral(&Rational::ZERO, self.terms.sort(term));
        let (result, by_zero) = match self.terms.op(term) {
            Op::Mod => (format!("(mod {dividend} {divisor})"), dividend),
            Op::Div => (format!("(/ {dividend} {divisor})"), &*zero),
            _ => {
                let if_negative = format!("(- (div (- {dividend}) {divisor}))");
                (format!("(ite (< {dividend} 0) {if_negative} (div {dividend} {divisor}))"), &*zero)
            }
        };
        let is_constant = self.terms.is_literal(self.terms.args(term)[1]);
        if is_constant { result } else { format!("(ite (= {divisor} {zero}) {by_zero} {result})") }
    }

    fn quantifier(&mut self, quantifier: &str, connective: &str, var: VarId, body: &str) -> String {
        let (parameter, symbol) = (self.parameters(&[var]).concat(), self.bound(var));
        match self.bounds(var, &symbol) {
            Some(bounds) => format!("({quantifier} ({parameter}) ({connective} {bounds} {body}))"),
            None => format!("({quantifier} ({parameter}) {body})"),
        }
    }

    /// Whether cvc5 takes it as `as const`.
    fn is_plain_const_array(&mut self, array: Term) -> bool {
        let (terms, sort) = (&self.terms, self.terms.sort(array));
        let is_infinite = matches!(terms.sort_kind(sort), SortKind::Array { index, .. } if index.is_numeric());
        let element = terms.args(array)[0];
        let is_one_word = terms.as_num(element).is_none_or(|it| it.is_int() && *it >= Rational::ZERO);
        is_infinite && terms.is_literal(element) && is_one_word && self.has_const_array.insert(sort)
    }

    /// SMT-LIB has no lambda for arrays, so this is a new array with an axiom that gives each element.
    fn array(&mut self, term: Term, open: &[VarId], element: &str) -> String {
        let terms = self.terms.clone();
        let &SortKind::Array { index, .. } = terms.sort_kind(terms.sort(term)) else { panic!("it is an array") };
        let (name, sort) = (format!("array{}", self.named.len()), self.sort(terms.sort(term)));
        let domain: Vec<String> = open.iter().map(|&var| self.sort(terms.info(var).sort)).collect();
        self.command(&format!("(declare-fun {name} ({}) {sort})", domain.join(" ")));
        let at = if let &Op::Lambda(var) = terms.op(term) { self.bound(var) } else { "index".to_owned() };
        let parameters = [self.parameters(open), vec![format!("({at} {})", self.sort(index))]].concat().join(" ");
        let array = self.call(&name, open);
        self.command(&format!("(assert (forall ({parameters}) (= (select {array} {at}) {element})))"));
        array
    }

    /// A new array, with an axiom that is the function's definition.
    fn function(&mut self, term: Term, operands: &[String]) -> String {
        let terms = self.terms.clone();
        let (name, sort) = (format!("function{}", self.named.len()), self.sort(terms.sort(term)));
        let (body, call) = operands.split_last().expect("a function has a body");
        let vars: Vec<VarId> =
            terms.args(term)[1..call.len()].iter().filter_map(|&it| Some(terms.as_var(it)?.0)).collect();
        let (parameters, itself) = (self.parameters(&vars).join(" "), &call[0]);
        let definition = format!("(let (({itself} {name})) (= {} {body}))", selected(call));
        self.command(&format!("(declare-fun {name} () {sort})\n(assert (forall ({parameters}) {definition}))"));
        name
    }

    /// Declares it on first use.
    fn sort(&mut self, sort: Sort) -> String {
        if let Some(known) = self.sorts.get(&sort) {
            return known.clone();
        }
        let text = match self.terms.clone().sort_kind(sort) {
            SortKind::Bool => "Bool".to_owned(),
            SortKind::Int => "Int".to_owned(),
            SortKind::Enum { .. } if self.logic == Logic::Linear => "Int".to_owned(),
            SortKind::Real => "Real".to_owned(),
            &SortKind::Array { index, element } => format!("(Array {} {})", self.sort(index), self.sort(element)),
            SortKind::Uninterpreted { name } => {
                let name = names::declared_sort(name, sort);
                self.command(&format!("(declare-sort {name} 0)"));
                name
            }
            SortKind::Enum { name, elements } => self.datatype(name, sort, elements.iter().map(|_| &[][..])),
            SortKind::Datatype { name, constructors } => {
                self.datatype(name, sort, constructors.iter().map(|it| &it.fields[..]))
            }
        };
        self.sorts.insert(sort, text.clone());
        text
    }

    fn datatype<'f>(
        &mut self,
        name: &str,
        sort: Sort,
        constructors: impl Iterator<Item = &'f [(String, Option<Sort>)]>,
    ) -> String {
        let (terms, name) = (self.terms.clone(), names::declared_sort(name, sort));
        let mut declared = Vec::new();
        for (fields, index) in constructors.zip(0..) {
            let mut parts = vec![self.constructor(sort, index)];
            for ((_, own), field) in fields.iter().zip(0..) {
                let own = own.map_or_else(|| name.clone(), |own| self.sort(own));
                parts.push(format!("({} {own})", names::field(&terms, sort, index, field)));
            }
            declared.push(format!("({})", parts.join(" ")));
        }
        self.command(&format!("(declare-datatypes (({name} 0)) (({})))", declared.join(" ")));
        name
    }
}

fn apply(function: &str, args: &[String]) -> String {
    if args.is_empty() { function.to_owned() } else { format!("({function} {})", args.join(" ")) }
}

/// The element of the first at the others.
fn selected(operands: &[String]) -> String {
    operands[1..].iter().fold(operands[0].clone(), |array, index| format!("(select {array} {index})"))
}

fn numeral(value: &Rational, sort: Sort) -> String {
    let numerator = value.numerator().to_string();
    let point = if sort == Sort::INT { "" } else { ".0" };
    let signed = match numerator.strip_prefix('-') {
        Some(digits) => format!("(- {digits}{point})"),
        None => format!("{numerator}{point}"),
    };
    if value.is_int() { signed } else { format!("(/ {signed} {}.0)", value.denominator()) }
}
