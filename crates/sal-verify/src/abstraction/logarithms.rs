//! The functions that only HybridSAL predefines, as declarations of plain SAL.

use sal_sema::Builtin;

const LOG_LOWER_BOUND: &str = "\
% Chords of ln x between the powers of e from -3 to 3. Below the first it is no bound.
loglb(x: REAL): REAL =
  IF x <= 0.135336 THEN -3 + (x - 0.049788) / 0.085548
  ELSIF x <= 0.36788 THEN -2 + (x - 0.135336) / 0.232544
  ELSIF x <= 1 THEN -1 + (x - 0.36788) / 0.63212
  ELSIF x <= 2.718282 THEN (x - 1) / 1.718282
  ELSIF x <= 7.389057 THEN 1 + (x - 2.718282) / 4.670775
  ELSIF x <= 20.085537 THEN 2 + (x - 7.389057) / 12.69648
  ELSE 3 ENDIF;";

const LOG_UPPER_BOUND: &str = "\
% The least of the tangents of ln x at the powers of e from -3 to 3.
logub(x: REAL): REAL =
  min(min(min(x / 0.049787 - 4, x / 0.135335 - 3), min(x / 0.367879 - 2, x - 1)),
      min(min(x / 2.718281, x / 7.389056 + 1), x / 20.085536 + 2));";

const RADIUS_GROWTH: &str = "\
% The radius of (P, Q) can be that of (p, q) times e^(a (t1 - t0)).
quadInvModTime(p, q, P, Q, a, t0, t1: REAL): BOOLEAN =
  LET old_least: REAL = max(max(p, -p), max(q, -q)), old_most: REAL = max(p, -p) + max(q, -q),
      new_least: REAL = max(max(P, -P), max(Q, -Q)), new_most: REAL = max(P, -P) + max(Q, -Q)
  IN (old_most = 0 <=> new_most = 0) AND
     (0.049788 <= old_least => a * (t1 - t0) <= logub(new_most) - loglb(old_least)) AND
     (0.049788 <= new_least => a * (t0 - t1) <= logub(old_most) - loglb(new_least));";

/// What a text that calls these built-in functions has to declare.
pub(super) fn declarations(called: &[Builtin]) -> Vec<&'static str> {
    let all = [
        (Builtin::LogLowerBound, LOG_LOWER_BOUND),
        (Builtin::LogUpperBound, LOG_UPPER_BOUND),
        (Builtin::QuadInvModTime, RADIUS_GROWTH),
    ];
    let is_needed = |builtin| called.contains(&builtin) || called.contains(&Builtin::QuadInvModTime);
    all.into_iter().filter(|&(builtin, _)| is_needed(builtin)).map(|(_, text)| text).collect()
}
