//! Assertions.

use fastrand::Rng;

use super::base::Var;
use super::types::Ty;
use super::{Generator, Root};

impl Generator {
    /// `start` is the random stream that made `system`.
    pub(super) fn claims(&mut self, vars: &[Var], start: Rng) {
        let mut claims = Vec::new();
        if self.rng.bool() {
            // The same module again, perhaps with one condition negated.
            self.mutation = self.rng.bool().then(|| self.rng.usize(..6));
            let rng = std::mem::replace(&mut self.rng, start);
            claims.push(format!("IMPLEMENTS {}", self.module(vars, 3)));
            (self.rng, self.mutation) = (rng, None);
        } else if self.chance(3) {
            claims.push(format!("IMPLEMENTS {}", self.module(vars, 1)));
        }
        self.roots.extend(vars.iter().map(|var| Root::variable(&var.name, &var.ty)));
        for _ in 0..4 {
            claims.push(format!("|- G({})", self.likely()));
        }
        for _ in 0..2 {
            claims.push(format!("|- {}", self.ltl(2)));
        }
        claims.push(format!("|- {}", self.ctl(2)));
        self.assert(claims);
    }

    pub(super) fn assert(&mut self, claims: Vec<String>) {
        let named = claims.iter().enumerate().map(|(at, claim)| format!("claim_{at}: THEOREM system {claim}"));
        let all = self.unordered(named.collect(), ";\n  ");
        self.declare(all);
    }

    /// A condition that holds more often than not.
    pub(super) fn likely(&mut self) -> String {
        let cases = (0..self.rng.usize(1..4)).map(|at| self.condition(at % 2 * 2)).collect();
        self.unordered(cases, " OR ")
    }

    fn ltl(&mut self, depth: usize) -> String {
        if depth == 0 || self.chance(8) {
            return self.condition(1);
        }
        if self.chance(8) {
            let (ty, quantifier) = (Ty::range(0, 1), self.pick(&["FORALL", "EXISTS"]));
            let (name, body) = self.bind(&ty, |this, _| this.ltl(depth - 1));
            return format!("({quantifier} ({name}: {}): {body})", ty.text);
        }
        let (p, q) = (self.ltl(depth - 1), self.ltl(depth - 1));
        match self.rng.usize(..12) {
            0 => self.spelt([format!("G(F({p}))"), format!("(NOT F(G(NOT {p})))")]),
            1 | 2 => self.spelt([format!("F({p})"), format!("U(TRUE, {p})"), format!("M({p}, TRUE)")]),
            3 => self.spelt([format!("W({p}, FALSE)"), format!("R(FALSE, {p})"), format!("(NOT F(NOT {p}))")]),
            4 => format!("X({p})"),
            5 => format!("G({p} => X({q}))"),
            6 => format!("(NOT {p})"),
            7 => format!("({p} {} {q})", self.pick(&["AND", "OR", "=>"])),
            8 => self.spelt([format!("W({p}, {q})"), format!("(U({p}, {q}) OR G({p}))")]),
            _ => format!("{}({p}, {q})", self.pick(&["U", "R", "M"])),
        }
    }

    fn ctl(&mut self, depth: usize) -> String {
        if depth == 0 {
            return self.condition(1);
        }
        let (p, q) = (self.ctl(depth - 1), self.ctl(depth - 1));
        match self.rng.usize(..8) {
            0 => format!("({p} {} {q})", self.pick(&["AND", "OR", "=>"])),
            1 | 2 => format!("{}({p}, {q})", self.pick(&["AU", "EU", "AR", "ER"])),
            _ => format!("{}({p})", self.pick(&["AX", "EX", "AG", "EG", "AF", "EF"])),
        }
    }
}
