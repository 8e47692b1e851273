//! The functions of the prelude.

use sal_ir::{Elementary, Rational, Temporal, Term, Terms};
use sal_sema::Builtin;

use crate::lowerer::{Lowerer, Result};
use crate::value::{Fun, Val};

const MAX_EXPONENT: u32 = 10_000;

impl<'db> Lowerer<'db> {
    pub fn builtin(&mut self, builtin: Builtin, argument: &Val<'db>) -> Result<Val<'db>> {
        let t = self.terms.clone();
        let args: Vec<Term> = argument.items().iter().map(|item| self.term(item)).collect::<Result<_>>()?;
        let (p, q) = (args[0], args[args.len() - 1]);
        let apply = |operator: Temporal, args: &[Term]| t.temporal(operator, args);
        let release = |until: Temporal| t.not(apply(until, &[t.not(p), t.not(q)]));
        let naturals = |low: Term, high: Option<Term>| Ok(Fun::Between(Some(t.max(t.num(0), low)), high).value());
        Ok(Val::Term(match builtin {
            Builtin::Implies => t.implies(p, q),
            Builtin::Iff | Builtin::Xnor => t.eq(p, q),
            Builtin::Nand => t.not(t.and([p, q])),
            Builtin::Nor => t.not(t.or([p, q])),
            Builtin::Min => t.min(p, q),
            Builtin::Max => t.max(p, q),
            Builtin::Exp if args.len() == 1 => t.elementary(Elementary::Exp, p),
            Builtin::Sqrt => t.elementary(Elementary::Sqrt, p),
            Builtin::Ln => t.elementary(Elementary::Ln, p),
            Builtin::Sin => t.elementary(Elementary::Sin, p),
            Builtin::Cos => t.elementary(Elementary::Cos, p),
            Builtin::Exp => self.power(p, q)?,
            Builtin::IsReal => Term::TRUE,
            Builtin::IsInteger => t.is_integer(p),
            Builtin::IsNatural => t.and([t.is_integer(p), t.le(t.num(0), p)]),
            Builtin::UpTo => return naturals(t.num(0), Some(p)),
            Builtin::Below => return naturals(t.num(0), Some(t.sub(p, t.num(1)))),
            Builtin::Above => return naturals(t.add(p, t.num(1)), None),
            Builtin::Next => apply(Temporal::X, &[p]),
            Builtin::Always => apply(Temporal::G, &[p]),
            Builtin::Eventually => apply(Temporal::F, &[p]),
            Builtin::Until => apply(Temporal::U, &[p, q]),
            Builtin::WeakUntil => t.not(apply(Temporal::U, &[t.not(q), t.and([t.not(p), t.not(q)])])),
            Builtin::Release => release(Temporal::U),
            Builtin::StrongRelease => apply(Temporal::U, &[q, t.and([p, q])]),
            Builtin::AX => apply(Temporal::AX, &[p]),
            Builtin::EX => apply(Temporal::EX, &[p]),
            Builtin::AG => apply(Temporal::AG, &[p]),
            Builtin::EG => apply(Temporal::EG, &[p]),
            Builtin::AF => apply(Temporal::AF, &[p]),
            Builtin::EF => apply(Temporal::EF, &[p]),
            Builtin::AU => apply(Temporal::AU, &[p, q]),
            Builtin::EU => apply(Temporal::EU, &[p, q]),
            Builtin::AR => release(Temporal::EU),
            Builtin::ER => release(Temporal::AU),
            Builtin::Accepting => apply(Temporal::F, &[apply(Temporal::G, &[t.not(p)])]),
            Builtin::LogLowerBound => log_below(&t, p),
            Builtin::LogUpperBound => log_above(&t, p),
            Builtin::QuadInvModTime if let [p, q, new_p, new_q, rate, start, end] = args[..] => {
                radius_can_grow_by(&t, [p, q], [new_p, new_q], t.mul(rate, t.sub(end, start)))
            }
            _ => return Err(self.refuse(format_args!("`{}` as a value", builtin.name()))),
        }))
    }

    fn power(&mut self, base: Term, exponent: Term) -> Result<Term> {
        let count =
            self.terms.as_num(exponent).filter(|it| it.is_int()).and_then(|it| u32::try_from(it.numerator()).ok());
        let Some(count) = count.filter(|&count| count <= MAX_EXPONENT) else {
            return Err(
                self.refuse(format_args!("`exp` with an exponent that is not a constant from 0 to {MAX_EXPONENT}"))
            );
        };
        (0..count).try_fold(self.terms.num(1), |product, _| self.bounded(self.terms.mul(product, base)))
    }
}

/// Points `(x, k)` for k from -3 to 3, where `x` is `e^k` rounded up or down.
fn breakpoints(round_up: bool) -> impl DoubleEndedIterator<Item = (Rational, Rational)> + Clone {
    const MILLIONTHS: [u32; 7] = [49_787, 135_335, 367_879, 1_000_000, 2_718_281, 7_389_056, 20_085_536];
    (-3..4).zip(MILLIONTHS).map(move |(k, x): (i32, u32)| {
        (Rational::from(x + u32::from(round_up && k != 0)) / Rational::from(1_000_000), k.into())
    })
}

fn line(t: &Terms, x: Term, (from, value): (Rational, Rational), slope: &Rational) -> Term {
    t.add(t.num(value), t.scale(slope, t.sub(x, t.num(from))))
}

/// The chords of ln between the breakpoints. Below the first it continues the first chord, and is no bound there.
fn log_below(t: &Terms, x: Term) -> Term {
    let points: Vec<_> = breakpoints(true).collect();
    points.windows(2).rev().fold(t.num(3), |rest, pair| {
        let slope = Rational::ONE / (&pair[1].0 - &pair[0].0);
        t.ite(t.le(x, t.num(pair[1].0.clone())), line(t, x, pair[0].clone(), &slope), rest)
    })
}

/// The least of the tangents of ln at the breakpoints.
fn log_above(t: &Terms, x: Term) -> Term {
    let tangent = |point: (Rational, Rational)| line(t, x, point.clone(), &(Rational::ONE / point.0));
    breakpoints(false).map(tangent).reduce(|least, other| t.min(least, other)).unwrap_or(x)
}

/// What `ln radius(new) - ln radius(old) = exponent` implies, given `max(|p|, |q|) <= radius <= |p| + |q|`.
fn radius_can_grow_by(t: &Terms, old: [Term; 2], new: [Term; 2], exponent: Term) -> Term {
    let [(old_least, old_most), (new_least, new_most)] =
        [old, new].map(|[p, q]| (t.max(t.abs(p), t.abs(q)), t.add(t.abs(p), t.abs(q))));
    let first = breakpoints(true).next().map_or(Term::FALSE, |(x, _)| t.num(x));
    let at_most = |growth: Term, least: Term, most: Term| {
        t.implies(t.le(first, least), t.le(growth, t.sub(log_above(t, most), log_below(t, least))))
    };
    let is_origin = |size: Term| t.eq(size, t.num(0));
    let bounds = t.and([at_most(exponent, old_least, new_most), at_most(t.neg(exponent), new_least, old_most)]);
    t.and([t.eq(is_origin(old_most), is_origin(new_most)), bounds])
}
