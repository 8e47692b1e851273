//! The quick solver against Z3 and the interpreter, on random incremental dialogues.

use std::time::Duration;

use fastrand::Rng;
use sal_ir::*;
use sal_solver::{Answer, Solver};

struct Random {
    t: Terms,
    rng: Rng,
    numbers: Vec<VarId>,
    flags: Vec<VarId>,
    enums: Vec<VarId>,
}

impl Random {
    fn new(seed: u64) -> Random {
        let t = Terms::new();
        let plain = |sort| t.declare(Var::new("v", sort, VarKind::State));
        let range = |low, high| t.declare(Var::range("r", low, high, VarKind::State));
        let elements = (0..[3, 50][seed as usize % 2]).map(|it| format!("e{it}")).collect();
        let sort = t.declare_sort(SortKind::Enum { name: "E".into(), elements });
        let reals = [Sort::REAL; 3].map(plain);
        let numbers = [&reals[..], &[range(-30, 30), range(0, 40), range(-1, 2), range(3, 4)]].concat();
        let (flags, enums) = ([Sort::BOOL; 3].map(plain).into(), [sort; 2].map(plain).into());
        Random { t, rng: Rng::with_seed(seed), numbers, flags, enums }
    }

    fn number(&mut self, depth: u32) -> Term {
        let t = self.t.clone();
        match self.rng.u32(..if depth == 0 { 4 } else { 13 }) {
            0 => t.div(t.num(self.rng.i32(-6..7)), t.num(self.rng.i32(1..3))),
            1..4 => t.var(*self.rng.choice(&self.numbers).unwrap()),
            4..7 => t.add(self.number(depth - 1), self.number(depth - 1)),
            7 => t.mul(t.num(self.rng.i32(-3..4)), self.number(depth - 1)),
            8 => t.mul(t.var(self.numbers[5]), t.var(*self.rng.choice(&self.numbers).unwrap())),
            9 | 10 => t.ite(self.formula(depth - 1), self.number(depth - 1), self.number(depth - 1)),
            _ => {
                let operator = self.rng.choice([Terms::div, Terms::int_div, Terms::modulo]).unwrap();
                let divisor = self.rng.choice([t.num(3), t.num(-2), t.var(self.numbers[5])]).unwrap();
                operator(&t, t.var(self.numbers[self.rng.usize(3..7)]), divisor)
            }
        }
    }

    fn formula(&mut self, depth: u32) -> Term {
        let t = self.t.clone();
        let below = depth.saturating_sub(1);
        match self.rng.u32(..if depth == 0 { 5 } else { 11 }) {
            0 => t.var(*self.rng.choice(&self.flags).unwrap()),
            1 => {
                let element = t.element(t.info(self.enums[0]).sort, self.rng.u32(..3));
                t.eq(t.var(self.enums[0]), t.ite(t.var(self.flags[0]), element, t.var(self.enums[1])))
            }
            2..5 => {
                self.rng.choice([Terms::le, Terms::lt, Terms::eq]).unwrap()(&t, self.number(depth), self.number(below))
            }
            5 | 6 => t.not(self.formula(depth)),
            7 => t.and([self.formula(below), self.formula(below)]),
            8 | 9 => t.or([self.formula(below), self.formula(below), self.formula(below)]),
            _ => t.eq(self.formula(below), self.formula(below)),
        }
    }
}

#[test]
fn agrees_with_z3_and_gives_true_models_and_cores() {
    let control = Control::new(Duration::from_secs(600));
    let mut answers = [0, 0];
    for seed in 0..60 {
        let mut random = Random::new(seed);
        let t = random.t.clone();
        let vars = [&random.numbers[..], &random.flags, &random.enums].concat();
        let (mut quick, mut z3) = (Solver::quick(&t, &control), Solver::new(&t, &control));
        let mut asserted = vec![t.and(vars.iter().map(|&var| t.within_bounds(var, t.var(var))))];
        for _ in 0..25 {
            [&mut quick, &mut z3].into_iter().for_each(|solver| solver.assert(asserted[asserted.len() - 1]));
            let assumptions: Vec<Term> = (0..random.rng.u32(..6)).map(|_| random.formula(2)).collect();
            match quick.check(&assumptions) {
                Answer::Sat => {
                    let state = quick.assignment(&vars, 0).unwrap();
                    let all = t.and(asserted.iter().chain(&assumptions).copied());
                    assert_eq!(Evaluator::new(&t, &state, &[&state]).holds(all), Ok(true), "seed {seed}");
                    answers[0] += 1;
                }
                answer => {
                    assert_eq!((answer, z3.check(&quick.core())), (Answer::Unsat, Answer::Unsat), "seed {seed}");
                    answers[1] += 1;
                }
            }
            asserted.push(t.or([random.formula(2), random.formula(1)]));
        }
    }
    assert!(answers.iter().all(|&count| count > 200), "{answers:?}");
}

#[test]
fn survives_restarts_and_the_dropping_of_clauses() {
    let t = Terms::new();
    let mut solver = Solver::quick(&t, &Control::new(Duration::from_secs(600)));
    let pigeons: Vec<Term> = (0..9).map(|_| t.var(t.declare(Var::range("hole", 1, 8, VarKind::State)))).collect();
    let alone = |at: usize| t.and(pigeons[..at].iter().map(|&other| t.ne(pigeons[at], other)));
    (0..8).for_each(|at| solver.assert(alone(at)));
    assert_eq!(solver.check(&[alone(8)]), Answer::Unsat);
    assert_eq!(solver.check(&[]), Answer::Sat);
}

#[test]
fn leaves_large_numbers_and_endless_branching_to_z3() {
    let t = Terms::new();
    let [x, y, z] = [Sort::INT; 3].map(|sort| t.var(t.declare(Var::new("v", sort, VarKind::State))));
    let mut solver = Solver::quick(&t, &Control::new(Duration::from_secs(600)));
    let twice = |term| t.add(term, term);
    assert_eq!(solver.check(&[t.eq(x, twice(y)), t.eq(x, t.add(twice(z), t.num(1)))]), Answer::Unsat);
    let large = t.num(1i64 << 40);
    assert_eq!(solver.check(&[t.eq(x, large), t.eq(y, t.mul(large, x))]), Answer::Sat);
    assert_eq!(solver.value(y), Some(Value::Num((1i128 << 80).into())));
}
