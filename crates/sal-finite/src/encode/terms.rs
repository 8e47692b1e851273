//! Turns terms into circuits.

use rustc_hash::FxHashMap;
use sal_ir::{Control, IBig, Op, Reason, Sort, System, Term, Terms, VarId};

use super::circuit::{Bit, Circuit, Lit};
use super::word::{Word, width};
use crate::refusal::Refusal;

const MAX_MAGNITUDE: i128 = 1 << 62;
const MAX_GATES: usize = 1 << 23;
const MAX_QUANTIFIER_INSTANCES: u64 = 1 << 12;

/// A number is a word over a constant, positive denominator. An element of an enumeration is its index.
#[derive(Clone)]
enum Encoded {
    Bool(Lit),
    Number(Word, i128),
}

pub struct Encoder {
    pub circuit: Circuit,
    terms: Terms,
    control: Control,
    /// The bits of each variable that is not defined, least significant first. They hold the index of its value.
    bits: FxHashMap<VarId, Vec<Bit>>,
    definitions: FxHashMap<VarId, Term>,
    memo: FxHashMap<Term, Encoded>,
}

fn small(number: &IBig) -> Result<i128, Refusal> {
    i128::try_from(number).ok().filter(|number| number.unsigned_abs() < MAX_MAGNITUDE as u128).ok_or_else(too_large)
}

fn too_large() -> Refusal {
    Refusal::unsupported("a number in the model can exceed 2^62")
}

fn checked(word: Word) -> Result<Word, Refusal> {
    if word.magnitude() < MAX_MAGNITUDE { Ok(word) } else { Err(too_large()) }
}

fn least_common_multiple(one: i128, other: i128) -> i128 {
    let (mut divisor, mut rest) = (one, other);
    while rest != 0 {
        (divisor, rest) = (rest, divisor % rest);
    }
    one / divisor * other
}

/// Writes a quantifier out. Any other term stays as it is.
pub fn expand_quantifier(terms: &Terms, term: Term) -> Result<Term, Refusal> {
    let (&Op::Forall(var) | &Op::Exists(var)) = terms.op(term) else { return Ok(term) };
    let size = terms.domain_size(var).filter(|&size| size <= MAX_QUANTIFIER_INSTANCES);
    let size = size.ok_or_else(|| Refusal::unsupported("a quantifier ranges over too many values"))?;
    let instances = (0..size).map(|index| {
        let value = terms.value(&terms.domain_value(var, index));
        terms.substitute(terms.args(term)[0], |found, _| value.filter(|_| found == var))
    });
    Ok(if matches!(terms.op(term), Op::Forall(_)) { terms.and(instances) } else { terms.or(instances) })
}

impl Encoder {
    pub fn new(system: &System, control: &Control) -> Encoder {
        Encoder {
            circuit: Circuit::new(),
            terms: system.terms.clone(),
            control: control.clone(),
            bits: FxHashMap::default(),
            definitions: system.definitions.iter().copied().collect(),
            memo: FxHashMap::default(),
        }
    }

    pub fn is_defined(&self, var: VarId) -> bool {
        self.definitions.contains_key(&var)
    }

    fn largest_index(&self, var: VarId) -> Result<i128, Refusal> {
        let infinite = || Refusal::unsupported(format!("`{}` has an infinite type", self.terms.info(var).name));
        Ok(i128::from(self.terms.domain_size(var).ok_or_else(infinite)?) - 1)
    }

    pub fn declare(&mut self, var: VarId) -> Result<(), Refusal> {
        let bits = (0..width(self.largest_index(var)?)).map(|_| self.circuit.new_bit()).collect();
        self.bits.insert(var, bits);
        Ok(())
    }

    /// Empty for a defined variable.
    pub fn bits(&self, var: VarId) -> &[Bit] {
        self.bits.get(&var).map_or(&[], Vec::as_slice)
    }

    fn inputs(&self, var: VarId, next: bool) -> Vec<Lit> {
        self.bits(var)
            .iter()
            .map(|&bit| if next { self.circuit.next(bit) } else { self.circuit.current(bit) })
            .collect()
    }

    /// That the bits of `var` stand for a value.
    pub fn valid(&mut self, var: VarId, next: bool) -> Result<Lit, Refusal> {
        let (inputs, largest) = (self.inputs(var, next), self.largest_index(var)?);
        Ok(self.circuit.at_most_constant(&inputs, largest))
    }

    fn range(&self, var: VarId) -> Result<(i128, i128), Refusal> {
        let low = self.terms.info(var).low.as_ref().map_or(Ok(0), small)?;
        Ok((low, low + self.largest_index(var)?.max(0)))
    }

    /// That `value` is one of the values of `var`, and its bits if so.
    pub fn assignment(&mut self, var: VarId, value: Term) -> Result<(Lit, Vec<Lit>), Refusal> {
        let terms = self.terms.clone();
        if terms.sort(value) == Sort::BOOL {
            return Ok((Lit::TRUE, vec![self.formula(value)?]));
        }
        let (whole, value) = match terms.sort(value) {
            Sort::REAL => (self.formula(terms.is_integer(value))?, terms.floor(value)),
            _ => (Lit::TRUE, value),
        };
        self.encode(value)?;
        let ((low, high), word) = (self.range(var)?, self.number(value)?.0);
        let above = self.circuit.at_most(&Word::constant(low), &word);
        let below = self.circuit.at_most(&word, &Word::constant(high));
        Ok((self.circuit.all([whole, above, below]), self.circuit.narrow(&word, low, high).bits))
    }

    pub fn formula(&mut self, term: Term) -> Result<Lit, Refusal> {
        self.encode(term)?;
        self.truth(term)
    }

    fn encode(&mut self, root: Term) -> Result<(), Refusal> {
        let terms = self.terms.clone();
        let is_binder = |term: Term| matches!(terms.op(term), Op::Forall(_) | Op::Exists(_));
        if self.memo.contains_key(&root) {
            return Ok(());
        }
        if is_binder(root) {
            self.check_limits()?;
            let expanded = expand_quantifier(&terms, root)?;
            let lit = self.formula(expanded)?;
            self.memo.insert(root, Encoded::Bool(lit));
            return Ok(());
        }
        for term in terms.post_order_until([root], |term| self.memo.contains_key(&term) || is_binder(term)) {
            terms.args(term).iter().filter(|&&arg| is_binder(arg)).try_for_each(|&arg| self.encode(arg))?;
            let encoded = self.operation(term)?;
            self.memo.insert(term, encoded);
            if self.memo.len().is_multiple_of(256) {
                self.check_limits()?;
            }
        }
        Ok(())
    }

    pub fn check_limits(&self) -> Result<(), Refusal> {
        if self.circuit.gate_count() > MAX_GATES {
            return Err(Refusal::new(Reason::Memory, "the Boolean encoding of the model is too large"));
        }
        match self.control.should_stop() {
            true => Err(Refusal::new(self.control.stop_reason().unwrap_or(Reason::Cancelled), "")),
            false => Ok(()),
        }
    }

    fn truth(&self, term: Term) -> Result<Lit, Refusal> {
        match self.memo[&term] {
            Encoded::Bool(lit) => Ok(lit),
            Encoded::Number(..) => Err(self.not_finite(term)),
        }
    }

    fn number(&self, term: Term) -> Result<(Word, i128), Refusal> {
        match &self.memo[&term] {
            Encoded::Number(word, denominator) => Ok((word.clone(), *denominator)),
            Encoded::Bool(_) => Err(self.not_finite(term)),
        }
    }

    fn not_finite(&self, term: Term) -> Refusal {
        let shown: String = self.terms.show(term).chars().take(80).collect();
        Refusal::unsupported(format!("`{shown}` has no Boolean encoding"))
    }

    /// The numerators of `terms` over one denominator.
    fn numerators(&mut self, terms: &[Term]) -> Result<(Vec<Word>, i128), Refusal> {
        let numbers = terms.iter().map(|&term| self.number(term)).collect::<Result<Vec<_>, _>>()?;
        let common = numbers.iter().try_fold(1, |common, &(_, denominator)| {
            checked(Word::constant(least_common_multiple(common, denominator))).map(|word| word.low)
        })?;
        let scaled = numbers.into_iter().map(|(word, denominator)| match common / denominator {
            1 => Ok(word),
            factor => checked(self.circuit.multiply(&Word::constant(factor), &word)),
        });
        Ok((scaled.collect::<Result<_, _>>()?, common))
    }

    fn variable(&mut self, term: Term, var: VarId, step: u32) -> Result<Encoded, Refusal> {
        if let Some(&definition) = self.definitions.get(&var) {
            let definition = if step == 0 { definition } else { self.terms.shift(definition, step) };
            self.encode(definition)?;
            return match self.terms.sort(term) {
                Sort::INT if self.terms.sort(definition) == Sort::REAL => self.floor(definition),
                _ => Ok(self.memo[&definition].clone()),
            };
        }
        if step > 1 || !self.bits.contains_key(&var) {
            return Err(self.not_finite(term));
        }
        let bits = self.inputs(var, step == 1);
        if self.terms.sort(term) == Sort::BOOL {
            return Ok(Encoded::Bool(bits[0]));
        }
        let (low, high) = self.range(var)?;
        Ok(Encoded::Number(checked(Word { low, high, bits })?, 1))
    }

    fn floor(&mut self, term: Term) -> Result<Encoded, Refusal> {
        let (word, denominator) = self.number(term)?;
        // Truncation rounds down once the number has been moved above zero.
        let whole = word.low.div_euclid(denominator);
        let moved = self.circuit.add(&word, &Word::constant(-whole * denominator));
        let quotient = self.circuit.divide(&moved, &Word::constant(denominator)).0;
        Ok(Encoded::Number(self.circuit.add(&quotient, &Word::constant(whole)), 1))
    }

    fn operation(&mut self, term: Term) -> Result<Encoded, Refusal> {
        let terms = self.terms.clone();
        let args = terms.args(term);
        let on_truths = args.last().is_some_and(|&last| terms.sort(last) == Sort::BOOL);
        Ok(match *terms.op(term) {
            Op::Bool(value) => Encoded::Bool(Lit::constant(value)),
            Op::Num(ref value) => {
                Encoded::Number(Word::constant(small(value.numerator())?), small(&value.denominator().clone().into())?)
            }
            Op::Enum(index) => Encoded::Number(Word::constant(index.into()), 1),
            Op::Var(var, step) => self.variable(term, var, step)?,
            Op::Floor => self.floor(args[0])?,
            ref op @ (Op::Not | Op::And | Op::Or | Op::Eq | Op::Ite) if on_truths => {
                let lits = args.iter().map(|&arg| self.truth(arg)).collect::<Result<Vec<_>, _>>()?;
                Encoded::Bool(match op {
                    Op::Not => !lits[0],
                    Op::And => self.circuit.all(lits),
                    Op::Or => self.circuit.any(lits),
                    Op::Eq => self.circuit.iff(lits[0], lits[1]),
                    _ => self.circuit.ite(lits[0], lits[1], lits[2]),
                })
            }
            Op::Ite => {
                let (condition, (words, denominator)) = (self.truth(args[0])?, self.numerators(&args[1..])?);
                Encoded::Number(self.circuit.choose(condition, &words[0], &words[1]), denominator)
            }
            ref op @ (Op::Eq | Op::Le | Op::Lt) => {
                let words = self.numerators(args)?.0;
                Encoded::Bool(match op {
                    Op::Eq => self.circuit.equal(&words[0], &words[1]),
                    Op::Le => self.circuit.at_most(&words[0], &words[1]),
                    _ => !self.circuit.at_most(&words[1], &words[0]),
                })
            }
            Op::Add => {
                let (words, denominator) = self.numerators(args)?;
                let sum = words.iter().try_fold(Word::constant(0), |sum, word| checked(self.circuit.add(&sum, word)));
                Encoded::Number(sum?, denominator)
            }
            Op::Mul => {
                let ((one, over), (other, other_over)) = (self.number(args[0])?, self.number(args[1])?);
                let denominator = checked(Word::constant(over * other_over))?.low;
                Encoded::Number(checked(self.circuit.multiply(&one, &other))?, denominator)
            }
            ref op @ (Op::IntDiv | Op::Mod) => {
                let (words, 1) = self.numerators(args)? else { return Err(self.not_finite(term)) };
                let (quotient, remainder) = self.circuit.divide(&words[0], &words[1]);
                Encoded::Number(if *op == Op::Mod { remainder } else { quotient }, 1)
            }
            Op::Div => return self.exact_quotient(term),
            _ => return Err(self.not_finite(term)),
        })
    }

    /// Splits on the value of the divisor, which must have few.
    fn exact_quotient(&mut self, term: Term) -> Result<Encoded, Refusal> {
        let terms = self.terms.clone();
        let &[dividend, divisor] = terms.args(term) else { return Err(self.not_finite(term)) };
        let (word, denominator) = self.number(divisor)?;
        if word.high - word.low > 32 {
            return Err(self.not_finite(term));
        }
        let cases = (word.low..=word.high).fold(terms.num(0), |rest, numerator| {
            let value = terms.div(terms.num(IBig::from(numerator)), terms.num(IBig::from(denominator)));
            terms.ite(terms.eq(divisor, value), terms.div(dividend, value), rest)
        });
        self.encode(cases)?;
        Ok(self.memo[&cases].clone())
    }
}
