//! Exact arithmetic on bounded integers, as circuits.

use super::circuit::{Circuit, Lit};

/// The integer `low + bits`, with the least significant bit first. It never exceeds `high` in a state whose variables
/// are within their bounds, and means nothing in any other.
#[derive(Clone, Debug)]
pub struct Word {
    pub low: i128,
    pub high: i128,
    pub bits: Vec<Lit>,
}

/// The bits needed for `0..=span`.
pub fn width(span: i128) -> usize {
    (i128::BITS - span.max(0).leading_zeros()) as usize
}

fn constant_bits(value: i128, width: usize) -> Vec<Lit> {
    (0..width).map(|position| Lit::constant(value >> position.min(127) & 1 == 1)).collect()
}

fn bit_at(bits: &[Lit], position: usize) -> Lit {
    bits.get(position).copied().unwrap_or(Lit::FALSE)
}

impl Word {
    pub fn constant(value: i128) -> Word {
        Word { low: value, high: value, bits: Vec::new() }
    }

    /// Operations on words of magnitude below 2^62 cannot overflow.
    pub fn magnitude(&self) -> i128 {
        self.low.abs().max(self.high.abs())
    }
}

impl Circuit {
    fn add_bits(&mut self, one: &[Lit], other: &[Lit], mut carry: Lit, width: usize) -> Vec<Lit> {
        let position = |position: usize| {
            let (one, other) = (bit_at(one, position), bit_at(other, position));
            let same = self.iff(one, other);
            let sum = self.iff(same, carry);
            carry = self.ite(same, one, carry);
            sum
        };
        (0..width).map(position).collect()
    }

    fn multiply_bits(&mut self, one: &[Lit], other: &[Lit], width: usize) -> Vec<Lit> {
        let mut product = vec![Lit::FALSE; width];
        for (shift, &factor) in other.iter().enumerate().filter(|&(_, &factor)| factor != Lit::FALSE) {
            let shifted = std::iter::repeat_n(Lit::FALSE, shift).chain(one.iter().copied());
            let row: Vec<Lit> = shifted.take(width).map(|bit| self.and(bit, factor)).collect();
            product = self.add_bits(&product, &row, Lit::FALSE, width);
        }
        product
    }

    fn at_most_bits(&mut self, one: &[Lit], other: &[Lit]) -> Lit {
        (0..one.len().max(other.len())).fold(Lit::TRUE, |below, position| {
            let same = self.iff(bit_at(one, position), bit_at(other, position));
            self.ite(same, below, bit_at(other, position))
        })
    }

    /// That `bits`, read as a number, is at most `limit`.
    pub fn at_most_constant(&mut self, bits: &[Lit], limit: i128) -> Lit {
        if limit < 0 { Lit::FALSE } else { self.at_most_bits(bits, &constant_bits(limit, width(limit))) }
    }

    /// `word - base` modulo `2^width`.
    fn offset_bits(&mut self, word: &Word, base: i128, width: usize) -> Vec<Lit> {
        self.add_bits(&word.bits, &constant_bits(word.low - base, width), Lit::FALSE, width)
    }

    /// The same number, wherever it lies in `low..=high`.
    pub fn narrow(&mut self, word: &Word, low: i128, high: i128) -> Word {
        Word { low, high, bits: self.offset_bits(word, low, width(high - low)) }
    }

    fn align(&mut self, one: &Word, other: &Word) -> (Word, Word) {
        let (low, high) = (one.low.min(other.low), one.high.max(other.high));
        (self.narrow(one, low, high), self.narrow(other, low, high))
    }

    pub fn choose(&mut self, condition: Lit, then: &Word, otherwise: &Word) -> Word {
        if condition.gate() == Lit::TRUE.gate() {
            return if condition == Lit::TRUE { then } else { otherwise }.clone();
        }
        let (then, otherwise) = self.align(then, otherwise);
        let bits = then.bits.iter().zip(&otherwise.bits).map(|(&one, &other)| self.ite(condition, one, other));
        Word { bits: bits.collect(), ..then }
    }

    pub fn equal(&mut self, one: &Word, other: &Word) -> Lit {
        if one.high < other.low || other.high < one.low {
            return Lit::FALSE;
        }
        let (one, other) = self.align(one, other);
        let same: Vec<Lit> = one.bits.iter().zip(&other.bits).map(|(&one, &other)| self.iff(one, other)).collect();
        self.all(same)
    }

    pub fn at_most(&mut self, one: &Word, other: &Word) -> Lit {
        if one.high <= other.low || other.high < one.low {
            return Lit::constant(one.high <= other.low);
        }
        let (one, other) = self.align(one, other);
        self.at_most_bits(&one.bits, &other.bits)
    }

    pub fn add(&mut self, one: &Word, other: &Word) -> Word {
        let (low, high) = (one.low + other.low, one.high + other.high);
        Word { low, high, bits: self.add_bits(&one.bits, &other.bits, Lit::FALSE, width(high - low)) }
    }

    pub fn negate(&mut self, word: &Word) -> Word {
        let width = word.bits.len();
        let inverted: Vec<Lit> = word.bits.iter().map(|&bit| !bit).collect();
        let bits = self.add_bits(&inverted, &constant_bits(word.high - word.low + 1, width), Lit::FALSE, width);
        Word { low: -word.high, high: -word.low, bits }
    }

    pub fn multiply(&mut self, one: &Word, other: &Word) -> Word {
        let corners = [one.low * other.low, one.low * other.high, one.high * other.low, one.high * other.high];
        let (low, high) =
            (corners.into_iter().fold(i128::MAX, i128::min), corners.into_iter().fold(i128::MIN, i128::max));
        let width = width(high - low);
        if one.bits.is_empty() {
            let signed = if one.low < 0 { self.negate(other) } else { other.clone() };
            return Word {
                low,
                high,
                bits: self.multiply_bits(&signed.bits, &constant_bits(one.low.abs(), width), width),
            };
        }
        let (one, other) = (self.offset_bits(one, 0, width), self.offset_bits(other, 0, width));
        let product = self.multiply_bits(&one, &other, width);
        Word { low, high, bits: self.add_bits(&product, &constant_bits(-low, width), Lit::FALSE, width) }
    }

    /// Whether the number is negative, and its absolute value.
    fn sign_and_size(&mut self, word: &Word) -> (Lit, Word) {
        let negative = self.at_most(word, &Word::constant(-1));
        let negated = self.negate(word);
        let size = self.choose(negative, &negated, word);
        (negative, self.narrow(&size, 0, word.magnitude()))
    }

    /// `DIV` and `MOD`: the quotient is truncated and the remainder is never negative. Dividing by 0 gives 0 and the
    /// dividend.
    pub fn divide(&mut self, dividend: &Word, divisor: &Word) -> (Word, Word) {
        let (dividend_negative, size) = self.sign_and_size(dividend);
        let (divisor_negative, step) = self.sign_and_size(divisor);
        let inverted: Vec<Lit> = (0..=step.bits.len()).map(|position| !bit_at(&step.bits, position)).collect();
        let mut quotient = vec![Lit::FALSE; size.bits.len()];
        let mut rest = vec![Lit::FALSE; step.bits.len()];
        for position in (0..size.bits.len()).rev() {
            rest.insert(0, size.bits[position]);
            let fits = self.at_most_bits(&step.bits, &rest);
            let reduced = self.add_bits(&rest, &inverted, Lit::TRUE, step.bits.len());
            rest = reduced.iter().zip(&rest).map(|(&reduced, &kept)| self.ite(fits, reduced, kept)).collect();
            quotient[position] = fits;
        }
        let zero = Word::constant(0);
        let by_zero = self.equal(divisor, &zero);
        let smallest_step = divisor.low.max(-divisor.high).max(1);
        let quotient = self.narrow(&Word { bits: quotient, ..size }, 0, size.high / smallest_step);
        let (opposite, same_sign) = (self.negate(&quotient), self.iff(dividend_negative, divisor_negative));
        let quotient = self.choose(same_sign, &quotient, &opposite);

        let largest_rest = (step.high - 1).max(0);
        let rest = self.narrow(&Word { low: 0, high: step.high, bits: rest }, 0, largest_rest);
        let (exact, opposite) = (self.equal(&rest, &zero), self.negate(&rest));
        let (wraps, complement) = (self.and(dividend_negative, !exact), self.add(&step, &opposite));
        let remainder = self.choose(wraps, &complement, &rest);
        let remainder = self.narrow(&remainder, 0, largest_rest);
        (self.choose(by_zero, &zero, &quotient), self.choose(by_zero, dividend, &remainder))
    }
}
