//! Exact values for what a search chose in floating point.

use sal_flow::plant::Span;
use sal_ir::Rational;
use sal_math::number::ratio;

/// The value so far along a span, from 0 to 1.
pub fn along(span: &Span, fraction: f64) -> Rational {
    const STEPS: i64 = 10_000;
    let [least, most] = span.is_open.map(i64::from);
    let steps = ((fraction * STEPS as f64).round() as i64).clamp(least, STEPS - most);
    &span.low + (&span.high - &span.low) * ratio(steps, STEPS as u64)
}

pub fn all_along(spans: &[Span], fractions: &[f64]) -> Vec<Rational> {
    spans.iter().zip(fractions).map(|(span, &fraction)| along(span, fraction)).collect()
}
