//! Turns terms into gates and bounds. What takes only a few values gets a literal for each, and needs no arithmetic.

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use sal_ir::{Op, Sort, SortKind, Term, Terms, VarId, VarKind};

use super::gates::Gates;
use super::literal::Lit;
use super::number::Fraction;
use super::tableau::{Row, merge};

const MOST_VALUES_OF_NUMBER: u64 = 16;
const MOST_VALUES: usize = 40;
const MOST_PAIRS: usize = 300;
const MOST_OPTIONS: usize = 36;
/// The options of one term are copied so often, and from then on it is a variable.
const MOST_COPIES: usize = 4000;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Sum {
    pub parts: Row,
    offset: Fraction,
}

/// Each value with its condition, ascending. Exactly one condition holds.
type Cases = Rc<[(Fraction, Lit)]>;

/// Sums, each with its condition. Exactly one condition holds.
type Options = Rc<[(Lit, Sum)]>;

/// An element of an enumeration is its index.
#[derive(Clone)]
pub(super) enum Encoded {
    Truth(Lit),
    Cases(Cases),
    Sum(Rc<Sum>),
    /// Comparisons go to its branches, whose atoms are shared and keep the simplex small.
    Options(Options),
}

pub(super) struct Encoder {
    pub gates: Gates,
    pub terms: Terms,
    /// By term, and by the number of steps that it was shifted.
    encoded: FxHashMap<(Term, u32), Encoded>,
    variables: FxHashMap<(VarId, u32), Encoded>,
    /// The variables that stand for cases inside sums.
    numbers: FxHashMap<Cases, Sum>,
    /// And those that stand for options.
    selected: FxHashMap<Options, Sum>,
    /// By the condition of the first option.
    copies: FxHashMap<Lit, usize>,
}

impl Sum {
    fn constant(value: Fraction) -> Sum {
        Sum { parts: Row::new(), offset: value }
    }

    fn plus(&self, factor: Fraction, other: &Sum) -> Sum {
        let mut sum = Sum::constant(self.offset + factor * other.offset);
        merge(&mut sum.parts, &self.parts, factor, &other.parts, |_, _| {});
        sum
    }
}

fn constant(value: Fraction) -> Encoded {
    Encoded::Cases(Rc::from([(value, Lit::TRUE)]))
}

impl Encoder {
    pub fn new(terms: &Terms) -> Encoder {
        let (encoded, variables, numbers, selected, copies) = Default::default();
        Encoder { gates: Gates::new(), terms: terms.clone(), encoded, variables, numbers, selected, copies }
    }

    /// `None` unless it is free of quantifiers and linear, over Booleans, numbers and enumerations.
    pub fn formula(&mut self, root: Term, shift: u32) -> Option<Lit> {
        if !self.encoded.contains_key(&(root, shift)) {
            let terms = self.terms.clone();
            for term in terms.post_order_until([root], |term| self.encoded.contains_key(&(term, shift))) {
                let encoded = self.node(&terms, term, shift)?;
                self.encoded.insert((term, shift), encoded);
            }
        }
        self.truth(root, shift)
    }

    fn truth(&self, term: Term, shift: u32) -> Option<Lit> {
        if let Encoded::Truth(literal) = self.encoded[&(term, shift)] { Some(literal) } else { None }
    }

    pub fn known_variable(&self, var: VarId, step: u32) -> Option<&Encoded> {
        self.variables.get(&(var, if self.terms.info(var).kind == VarKind::Rigid { 0 } else { step }))
    }

    fn node(&mut self, terms: &Terms, term: Term, shift: u32) -> Option<Encoded> {
        let (args, is_integer) = (terms.args(term), terms.sort(term) != Sort::REAL);
        let truths: Vec<Lit> = args.iter().filter_map(|&arg| self.truth(arg, shift)).collect();
        let operand = |encoder: &Encoder, at: usize| encoder.encoded[&(args[at], shift)].clone();
        Some(match (terms.op(term), &truths[..]) {
            (&Op::Bool(truth), _) => Encoded::Truth(Lit::constant(truth)),
            (Op::Num(value), _) => constant(Fraction::of(value)?),
            (&Op::Enum(index), _) => constant(Fraction::whole(index.into())),
            (&Op::Var(var, step), _) => self.variable(var, step + shift)?,
            (Op::Not, &[input]) => Encoded::Truth(!input),
            (Op::And, _) => Encoded::Truth(self.gates.and(truths)),
            (Op::Or, _) => Encoded::Truth(self.gates.or(truths)),
            (Op::Eq, &[one, other]) => Encoded::Truth(self.gates.ite(one, other, !other)),
            (Op::Ite, &[condition, then, otherwise]) => Encoded::Truth(self.gates.ite(condition, then, otherwise)),
            (Op::Ite, &[condition]) => self.choice([(condition, operand(self, 1)), (!condition, operand(self, 2))]),
            (op @ (Op::Eq | Op::Le | Op::Lt), _) => {
                Encoded::Truth(self.compare(op, &operand(self, 0), &operand(self, 1)))
            }
            (Op::Floor, _) => {
                let value = self.sum(&operand(self, 0));
                Encoded::Sum(Rc::new(self.floor(&value)))
            }
            (op @ (Op::Add | Op::Mul | Op::Div | Op::IntDiv | Op::Mod), _) => (1..args.len())
                .try_fold(operand(self, 0), |left, at| self.operation(op, &left, &operand(self, at), is_integer))?,
            _ => return None,
        })
    }

    fn variable(&mut self, var: VarId, step: u32) -> Option<Encoded> {
        if let Some(known) = self.known_variable(var, step) {
            return Some(known.clone());
        }
        let terms = self.terms.clone();
        let (info, size) = (terms.info(var), terms.domain_size(var).unwrap_or(0));
        let encoded = match terms.sort_kind(info.sort) {
            _ if info.kind == VarKind::Bound => return None,
            SortKind::Bool => Encoded::Truth(self.gates.search.new_literal()),
            SortKind::Int if (1..=MOST_VALUES_OF_NUMBER).contains(&size) => {
                self.one_of(Fraction::of(&info.low.clone()?.into())?, size)
            }
            SortKind::Int | SortKind::Real => Encoded::Sum(Rc::new(self.unknown(info.sort == Sort::INT))),
            SortKind::Enum { .. } if size as usize <= MOST_VALUES => self.one_of(Fraction::ZERO, size),
            SortKind::Enum { .. } => {
                let index = self.unknown(true);
                self.confine(&index, Fraction::whole(size as i64));
                Encoded::Sum(Rc::new(index))
            }
            _ => return None,
        };
        self.variables.insert((var, if info.kind == VarKind::Rigid { 0 } else { step }), encoded.clone());
        Some(encoded)
    }

    fn one_of(&mut self, least: Fraction, count: u64) -> Encoded {
        let bits: Vec<Lit> = match count {
            2 => Some(self.gates.search.new_literal()).into_iter().flat_map(|bit| [!bit, bit]).collect(),
            _ => (0..count).map(|_| self.gates.search.new_literal()).collect(),
        };
        self.gates.assert_any(bits.iter().copied());
        for (at, &one) in bits.iter().enumerate() {
            bits[..at].iter().for_each(|&other| self.gates.assert_unasked(vec![!one, !other]));
        }
        Encoded::Cases((0..).map(|offset| least + Fraction::whole(offset)).zip(bits).collect())
    }

    fn unknown(&mut self, is_integer: bool) -> Sum {
        Sum { parts: vec![(self.gates.search.arithmetic.variable(is_integer), Fraction::ONE)], offset: Fraction::ZERO }
    }

    /// `0 <= value < end`
    fn confine(&mut self, value: &Sum, end: Fraction) {
        let (negative, below) = (self.below(value, Fraction::ZERO, true), self.below(value, end, true));
        [!negative, below].into_iter().for_each(|literal| self.gates.assert_any([literal]));
    }

    fn below(&mut self, value: &Sum, limit: Fraction, is_strict: bool) -> Lit {
        self.gates.at_most(&value.parts, limit - value.offset, is_strict)
    }

    fn is_zero(&mut self, value: &Sum) -> [Lit; 2] {
        [self.below(value, Fraction::ZERO, false), !self.below(value, Fraction::ZERO, true)]
    }

    fn floor(&mut self, value: &Sum) -> Sum {
        let floor = self.unknown(true);
        self.confine(&value.plus(-Fraction::ONE, &floor), Fraction::ONE);
        floor
    }

    fn sum(&mut self, encoded: &Encoded) -> Sum {
        let cases = match encoded {
            Encoded::Sum(sum) => return Sum::clone(sum),
            Encoded::Cases(cases) if cases.len() == 1 => return Sum::constant(cases[0].0),
            Encoded::Cases(cases) => cases,
            Encoded::Options(options) => {
                if !self.selected.contains_key(options) {
                    let is_whole =
                        |sum: &Sum| sum.offset.is_whole() && self.gates.search.arithmetic.is_whole(&sum.parts);
                    let selected = self.select(options.iter().cloned(), options.iter().all(|it| is_whole(&it.1)));
                    self.selected.insert(options.clone(), selected);
                }
                return self.selected[options].clone();
            }
            Encoded::Truth(_) => unreachable!("a Boolean is not a number"),
        };
        if !self.numbers.contains_key(cases) {
            // The cases keep it whole.
            let number = self.select(cases.iter().map(|&(value, condition)| (condition, Sum::constant(value))), false);
            let ends = [!self.below(&number, cases[0].0, true), self.below(&number, cases[cases.len() - 1].0, false)];
            ends.into_iter().for_each(|end| self.gates.assert_any([end]));
            self.numbers.insert(cases.clone(), number);
        }
        self.numbers[cases].clone()
    }

    /// A variable that equals the sum whose condition holds.
    fn select(&mut self, options: impl IntoIterator<Item = (Lit, Sum)>, is_integer: bool) -> Sum {
        let (result, options) = (self.unknown(is_integer), Vec::from_iter(options));
        self.gates.make_conditional(result.parts[0].0, &options.iter().map(|it| it.0).collect::<Vec<_>>());
        for (condition, value) in options {
            for half in self.is_zero(&result.plus(-Fraction::ONE, &value)) {
                self.gates.assert_unasked(vec![!condition, half]);
            }
        }
        result
    }

    fn gather(&mut self, rows: Vec<(Fraction, [Lit; 2])>) -> Option<Encoded> {
        let mut ways: BTreeMap<Fraction, Vec<[Lit; 2]>> = BTreeMap::new();
        rows.into_iter().for_each(|(value, way)| ways.entry(value).or_default().push(way));
        (ways.len() <= MOST_VALUES).then_some(())?;
        let mut condition = |ways: Vec<[Lit; 2]>| match ways[..] {
            [[condition, then], [opposite, otherwise]] if opposite == !condition => {
                self.gates.ite(condition, then, otherwise)
            }
            _ => {
                let ways: Vec<Lit> = ways.into_iter().map(|way| self.gates.and(way)).collect();
                self.gates.or(ways)
            }
        };
        Some(Encoded::Cases(ways.into_iter().map(|(value, ways)| (value, condition(ways))).collect()))
    }

    fn choice(&mut self, options: [(Lit, Encoded); 2]) -> Encoded {
        if let [(condition, Encoded::Cases(then)), (opposite, Encoded::Cases(otherwise))] = &options {
            let under = |guard: Lit| move |&(value, own): &(Fraction, Lit)| (value, [guard, own]);
            let rows = then.iter().map(under(*condition)).chain(otherwise.iter().map(under(*opposite)));
            if let Some(cases) = self.gather(rows.collect()) {
                return cases;
            }
        }
        let ([(condition, then), (opposite, otherwise)], mut all) = (options, Vec::new());
        for (condition, own) in [condition, opposite].into_iter().zip(self.both(&then, &otherwise, usize::wrapping_add))
        {
            all.extend(own.iter().map(|(inner, sum)| (self.gates.and([condition, *inner]), sum.clone())));
        }
        self.among(all)
    }

    /// Joins the options that have the same sum.
    fn among(&mut self, all: Vec<(Lit, Sum)>) -> Encoded {
        let mut distinct: Vec<(Vec<Lit>, Sum)> = Vec::new();
        for (condition, sum) in all.into_iter().filter(|it| it.0 != Lit::FALSE) {
            match distinct.iter_mut().find(|it| it.1 == sum) {
                Some(same) => same.0.push(condition),
                None => distinct.push((vec![condition], sum)),
            }
        }
        if distinct.len() == 1 {
            return Encoded::Sum(Rc::new(distinct.remove(0).1));
        }
        Encoded::Options(distinct.into_iter().map(|(ways, sum)| (self.gates.or(ways), sum)).collect())
    }

    /// The options of two operands. The one with more becomes a variable if `size` makes too many of their numbers.
    fn both(&mut self, one: &Encoded, other: &Encoded, size: fn(usize, usize) -> usize) -> [Options; 2] {
        let operands = [one, other];
        let mut options = operands.map(|operand| match operand {
            Encoded::Options(options) if self.may_copy(options) => options.clone(),
            _ => Rc::from([(Lit::TRUE, self.sum(operand))]),
        });
        let larger = usize::from(options[1].len() > options[0].len());
        for at in [larger, 1 - larger] {
            if size(options[0].len(), options[1].len()) > MOST_OPTIONS {
                options[at] = Rc::from([(Lit::TRUE, self.sum(operands[at]))]);
            }
        }
        options
    }

    fn may_copy(&mut self, options: &Options) -> bool {
        options.len() <= 4 || {
            let copies = self.copies.entry(options[0].0).or_default();
            *copies += options.len();
            *copies <= MOST_COPIES
        }
    }

    /// `left + factor * right`
    fn combination(&mut self, left: &Encoded, factor: Fraction, right: &Encoded) -> Vec<([Lit; 2], Sum)> {
        let [left, right] = self.both(left, right, usize::wrapping_mul);
        let pairs = left.iter().flat_map(|one| right.iter().map(move |other| (one, other)));
        pairs.map(|(one, other)| ([one.0, other.0], one.1.plus(factor, &other.1))).collect()
    }

    fn compare(&mut self, op: &Op, left: &Encoded, right: &Encoded) -> Lit {
        let (Encoded::Cases(left), Encoded::Cases(right)) = (left, right) else {
            let mut rows = Vec::new();
            for ([one, other], difference) in self.combination(left, -Fraction::ONE, right) {
                let holds = if *op == Op::Eq {
                    let halves = self.is_zero(&difference);
                    self.gates.and(halves)
                } else {
                    self.below(&difference, Fraction::ZERO, *op == Op::Lt)
                };
                rows.push(self.gates.or([!one, !other, holds]));
            }
            return self.gates.and(rows);
        };
        let holds =
            |left: Fraction, right: Fraction| if left == right { *op != Op::Lt } else { *op != Op::Eq && left < right };
        let is_swapped = right.len() < left.len();
        let (few, many) = if is_swapped { (right, left) } else { (left, right) };
        let mut rows = Vec::new();
        for &(value, condition) in few.iter() {
            let fits = |case: &(Fraction, Lit)| if is_swapped { holds(case.0, value) } else { holds(value, case.0) };
            let (allowed, forbidden): (Vec<_>, Vec<_>) = many.iter().copied().partition(fits);
            let is_allowed = match allowed.len() <= forbidden.len() {
                true => self.gates.or(allowed.iter().map(|case| case.1)),
                false => self.gates.and(forbidden.iter().map(|case| !case.1)),
            };
            rows.push(self.gates.or([!condition, is_allowed]));
        }
        self.gates.and(rows)
    }

    fn operation(&mut self, op: &Op, left: &Encoded, right: &Encoded, is_integer: bool) -> Option<Encoded> {
        if let (Encoded::Cases(left), Encoded::Cases(right)) = (left, right)
            && left.len() * right.len() <= MOST_PAIRS
        {
            let terms = &self.terms;
            let apply = |left: Fraction, right: Fraction| {
                let operands = [left, right].map(|value| terms.num(value.to_rational()));
                Fraction::of(terms.as_num(terms.build(op.clone(), &operands, Sort::REAL))?)
            };
            let pairs = left.iter().flat_map(|one| right.iter().map(move |other| (one, other)));
            let rows = pairs.map(|(one, other)| Some((apply(one.0, other.0)?, [one.1, other.1])));
            if let Some(cases) = self.gather(rows.collect::<Option<_>>()?) {
                return Some(cases);
            }
        }
        let (cases, other) = match (op, left, right) {
            (Op::Add, ..) => return Some(self.plus(left, Fraction::ONE, right)),
            (Op::Mul, Encoded::Cases(factor), other @ Encoded::Options(_)) if factor.len() == 1 => {
                return Some(self.plus(&constant(Fraction::ZERO), factor[0].0, other));
            }
            (Op::Mul, Encoded::Cases(cases), other) | (_, other, Encoded::Cases(cases)) => (cases, self.sum(other)),
            _ => return None,
        };
        let mut options: Vec<(Lit, Sum)> =
            cases.iter().map(|&(value, condition)| (condition, self.by_constant(op, &other, value))).collect();
        Some(Encoded::Sum(Rc::new(if options.len() == 1 {
            options.remove(0).1
        } else {
            self.select(options, is_integer)
        })))
    }

    fn plus(&mut self, left: &Encoded, factor: Fraction, right: &Encoded) -> Encoded {
        let sums = self.combination(left, factor, right);
        let options = sums.into_iter().map(|(conditions, sum)| (self.gates.and(conditions), sum)).collect();
        self.among(options)
    }

    /// The product, quotient or remainder of a sum and a constant.
    fn by_constant(&mut self, op: &Op, value: &Sum, constant: Fraction) -> Sum {
        let (zero, size) = (Sum::constant(Fraction::ZERO), constant.max(-constant));
        match op {
            Op::Mod if constant.is_zero() => value.clone(),
            _ if constant.is_zero() => zero,
            Op::Mul => zero.plus(constant, value),
            Op::Div => zero.plus(Fraction::ONE / constant, value),
            Op::Mod => value.plus(-size, &self.floor(&zero.plus(Fraction::ONE / size, value))),
            _ => {
                let is_negative = self.below(value, Fraction::ZERO, true);
                let [down, up] = [Fraction::ONE, -Fraction::ONE]
                    .map(|sign| zero.plus(sign, &self.floor(&zero.plus(sign / size, value))));
                zero.plus(constant / size, &self.select([(is_negative, up), (!is_negative, down)], true))
            }
        }
    }
}
