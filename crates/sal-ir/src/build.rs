//! Constructors that simplify as they build: logic, arrays, datatypes and binders.

use crate::{Op, Rational, Sort, SortKind, Temporal, Term, Terms, VarId};

/// Larger conjunctions and disjunctions stay nested, so that growing one by a term at a time is not quadratic.
const FLATTEN_UP_TO: usize = 16;

impl Terms {
    pub fn bool(&self, value: bool) -> Term {
        if value { Term::TRUE } else { Term::FALSE }
    }

    pub fn num(&self, value: impl Into<Rational>) -> Term {
        let value = value.into();
        let sort = if value.is_int() { Sort::INT } else { Sort::REAL };
        self.intern(Op::Num(value), &[], sort)
    }

    /// An element of an enumeration.
    pub fn element(&self, sort: Sort, index: u32) -> Term {
        self.intern(Op::Enum(index), &[], sort)
    }

    pub fn var(&self, var: VarId) -> Term {
        self.var_at(var, 0)
    }

    pub fn next(&self, var: VarId) -> Term {
        self.var_at(var, 1)
    }

    pub fn var_at(&self, var: VarId, step: u32) -> Term {
        let info = self.info(var);
        let timeless = matches!(info.kind, crate::VarKind::Rigid | crate::VarKind::Bound);
        self.intern(Op::Var(var, if timeless { 0 } else { step }), &[], info.sort)
    }

    pub fn not(&self, term: Term) -> Term {
        match self.op(term) {
            Op::Bool(value) => self.bool(!value),
            Op::Not => self.args(term)[0],
            _ => self.intern(Op::Not, &[term], Sort::BOOL),
        }
    }

    pub fn and(&self, terms: impl IntoIterator<Item = Term>) -> Term {
        self.junction(Op::And, Term::TRUE, Term::FALSE, terms)
    }

    pub fn or(&self, terms: impl IntoIterator<Item = Term>) -> Term {
        self.junction(Op::Or, Term::FALSE, Term::TRUE, terms)
    }

    fn junction(&self, op: Op, neutral: Term, absorbing: Term, terms: impl IntoIterator<Item = Term>) -> Term {
        let mut args = Vec::new();
        for term in terms {
            let node = self.node(term);
            if term == absorbing {
                return absorbing;
            } else if node.op == op && node.args.len() <= FLATTEN_UP_TO {
                args.extend_from_slice(&node.args);
            } else if term != neutral {
                args.push(term);
            }
        }
        args.sort_unstable();
        args.dedup();
        if args.iter().any(|&arg| *self.op(arg) == Op::Not && args.binary_search(&self.args(arg)[0]).is_ok()) {
            return absorbing;
        }
        match args[..] {
            [] => neutral,
            [only] => only,
            _ => self.intern(op, &args, Sort::BOOL),
        }
    }

    pub fn implies(&self, premise: Term, conclusion: Term) -> Term {
        self.or([self.not(premise), conclusion])
    }

    pub fn ite(&self, condition: Term, then: Term, otherwise: Term) -> Term {
        match self.op(condition) {
            Op::Bool(value) => return if *value { then } else { otherwise },
            Op::Not => return self.ite(self.args(condition)[0], otherwise, then),
            _ => {}
        }
        let under_condition = |branch: Term, side: usize| match self.node(branch) {
            node if node.op == Op::Ite && node.args[0] == condition => node.args[side],
            _ if branch == condition => self.bool(side == 1),
            _ => branch,
        };
        match (under_condition(then, 1), under_condition(otherwise, 2)) {
            (then, otherwise) if then == otherwise => then,
            (Term::TRUE, otherwise) => self.or([condition, otherwise]),
            (Term::FALSE, otherwise) => self.and([self.not(condition), otherwise]),
            (then, Term::TRUE) => self.implies(condition, then),
            (then, Term::FALSE) => self.and([condition, then]),
            (then, otherwise) => {
                let sort = if self.sort(otherwise) == Sort::REAL { Sort::REAL } else { self.sort(then) };
                self.intern(Op::Ite, &[condition, then, otherwise], sort)
            }
        }
    }

    pub fn eq(&self, left: Term, right: Term) -> Term {
        if left == right {
            return Term::TRUE;
        }
        // A literal goes on the right, and otherwise the older term on the left.
        let (left, right) =
            if (self.is_literal(left), left) > (self.is_literal(right), right) { (right, left) } else { (left, right) };
        match (self.op(left), self.op(right)) {
            _ if self.is_literal(left) => Term::FALSE,
            (_, Op::Bool(true)) => left,
            (_, Op::Bool(false)) => self.not(left),
            (Op::Not, _) => self.not(self.eq(self.args(left)[0], right)),
            (_, Op::Not) => self.not(self.eq(left, self.args(right)[0])),
            (Op::Construct(one), Op::Construct(other)) if one != other => Term::FALSE,
            (Op::Construct(_), Op::Construct(_)) => {
                self.and(self.args(left).iter().zip(self.args(right)).map(|(&one, &other)| self.eq(one, other)))
            }
            (Op::Ite, _) if self.is_literal(right) => self.table_equals(left, right),
            _ => match self.constant_difference(left, right) {
                Some(difference) => self.bool(difference.is_zero()),
                None => self.intern(Op::Eq, &[left, right], Sort::BOOL),
            },
        }
    }

    /// Compares a chain of conditionals with a literal, as far as the chain has literal branches.
    fn table_equals(&self, mut table: Term, literal: Term) -> Term {
        let mut rows = Vec::new();
        while let (Op::Ite, &[condition, then, otherwise]) = (self.op(table), self.args(table)) {
            if self.is_literal(then) {
                rows.push((condition, then));
                table = otherwise;
            } else if self.is_literal(otherwise) {
                rows.push((self.not(condition), otherwise));
                table = then;
            } else {
                break;
            }
        }
        let rest = match self.op(table) {
            Op::Ite => self.intern(Op::Eq, &[table, literal], Sort::BOOL),
            _ => self.eq(table, literal),
        };
        rows.into_iter()
            .rev()
            .fold(rest, |rest, (condition, value)| self.ite(condition, self.bool(value == literal), rest))
    }

    pub fn ne(&self, left: Term, right: Term) -> Term {
        self.not(self.eq(left, right))
    }

    /// `var' = var` for each.
    pub fn unchanged(&self, vars: impl IntoIterator<Item = VarId>) -> Term {
        self.and(vars.into_iter().map(|var| self.eq(self.next(var), self.var(var))))
    }

    pub fn array_sort(&self, index: Sort, element: Sort) -> Sort {
        self.declare_sort(SortKind::Array { index, element })
    }

    pub fn const_array(&self, sort: Sort, element: Term) -> Term {
        self.intern(Op::ConstArray, &[element], sort)
    }

    fn array_parts(&self, array: Term, index: Term) -> (Term, Sort) {
        match *self.sort_kind(self.sort(array)) {
            SortKind::Array { index: Sort::INT, element } => (self.floor(index), element),
            SortKind::Array { element, .. } => (index, element),
            _ => panic!("only arrays have elements"),
        }
    }

    pub fn select(&self, mut array: Term, index: Term) -> Term {
        let (index, sort) = self.array_parts(array, index);
        loop {
            let args = self.args(array);
            match self.op(array) {
                Op::ConstArray => return args[0],
                Op::Lambda(bound) => return self.substitute(args[0], |var, _| (var == *bound).then_some(index)),
                Op::Store => match self.eq(args[1], index) {
                    Term::TRUE => return args[2],
                    Term::FALSE => array = args[0],
                    _ => break,
                },
                _ => break,
            }
        }
        self.intern(Op::Select, &[array, index], sort)
    }

    pub fn store(&self, array: Term, index: Term, element: Term) -> Term {
        let (index, _) = self.array_parts(array, index);
        let overwritten = *self.op(array) == Op::Store && self.args(array)[1] == index;
        let array = if overwritten { self.args(array)[0] } else { array };
        self.intern(Op::Store, &[array, index, element], self.sort(array))
    }

    /// The array of `sort` that holds `body` at each value of `bound`, whose bounds play no part.
    pub fn lambda(&self, sort: Sort, bound: VarId, body: Term) -> Term {
        if self.mentions(body, bound) {
            self.intern(Op::Lambda(bound), &[body], sort)
        } else {
            self.const_array(sort, body)
        }
    }

    pub fn construct(&self, sort: Sort, constructor: u32, fields: &[Term]) -> Term {
        self.intern(Op::Construct(constructor), fields, sort)
    }

    pub fn is(&self, constructor: u32, data: Term) -> Term {
        match self.op(data) {
            Op::Construct(actual) => self.bool(*actual == constructor),
            _ => self.intern(Op::Is(constructor), &[data], Sort::BOOL),
        }
    }

    pub fn field(&self, constructor: u32, field: u32, data: Term) -> Term {
        if *self.op(data) == Op::Construct(constructor) {
            return self.args(data)[field as usize];
        }
        let SortKind::Datatype { constructors, .. } = self.sort_kind(self.sort(data)) else {
            panic!("only datatypes have fields")
        };
        let sort = constructors[constructor as usize].fields[field as usize].1.unwrap_or(self.sort(data));
        self.intern(Op::Field(constructor, field), &[data], sort)
    }

    /// Over the values of `bound` within its bounds.
    pub fn forall(&self, bound: VarId, body: Term) -> Term {
        self.quantifier(Op::Forall(bound), bound, body)
    }

    pub fn exists(&self, bound: VarId, body: Term) -> Term {
        self.quantifier(Op::Exists(bound), bound, body)
    }

    fn quantifier(&self, op: Op, bound: VarId, body: Term) -> Term {
        if self.domain_size(bound) == Some(0) {
            self.bool(matches!(op, Op::Forall(_)))
        } else if self.mentions(body, bound) {
            self.intern(op, &[body], Sort::BOOL)
        } else {
            body
        }
    }

    /// Never simplified, since around a deadlock even `G(FALSE)` is not `FALSE`.
    pub fn temporal(&self, operator: Temporal, args: &[Term]) -> Term {
        self.intern(Op::Temporal(operator), args, Sort::BOOL)
    }

    /// The operator of `term` on new operands, simplified.
    pub fn rebuild(&self, term: Term, args: &[Term]) -> Term {
        let node = self.node(term);
        if *node.args == *args { term } else { self.build(node.op.clone(), args, node.sort) }
    }

    /// Applies any operator, simplified. Only those that cannot infer their `sort` read it.
    pub fn build(&self, op: Op, args: &[Term], sort: Sort) -> Term {
        match op {
            Op::Bool(_) | Op::Num(_) | Op::Enum(_) | Op::Var(..) => self.intern(op, args, sort),
            Op::Not => self.not(args[0]),
            Op::And => self.and(args.iter().copied()),
            Op::Or => self.or(args.iter().copied()),
            Op::Ite => self.ite(args[0], args[1], args[2]),
            Op::Eq => self.eq(args[0], args[1]),
            Op::Le => self.le(args[0], args[1]),
            Op::Lt => self.lt(args[0], args[1]),
            Op::Add => self.sum(args.iter().copied()),
            Op::Mul => self.mul(args[0], args[1]),
            Op::Div => self.div(args[0], args[1]),
            Op::IntDiv => self.int_div(args[0], args[1]),
            Op::Mod => self.modulo(args[0], args[1]),
            Op::Elementary(function) => self.elementary(function, args[0]),
            Op::Floor => self.floor(args[0]),
            Op::Select => self.select(args[0], args[1]),
            Op::Store => self.store(args[0], args[1], args[2]),
            Op::ConstArray => self.const_array(sort, args[0]),
            Op::Construct(constructor) => self.construct(sort, constructor, args),
            Op::Is(constructor) => self.is(constructor, args[0]),
            Op::Field(constructor, field) => self.field(constructor, field, args[0]),
            Op::Forall(bound) => self.forall(bound, args[0]),
            Op::Exists(bound) => self.exists(bound, args[0]),
            Op::Lambda(bound) => self.lambda(sort, bound, args[0]),
            Op::Function => self.intern(op, args, self.sort(args[0])),
            Op::Call => self.call(args[0], &args[1..]),
            Op::Temporal(operator) => self.temporal(operator, args),
        }
    }
}
