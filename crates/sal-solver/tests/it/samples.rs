//! Random formulas over every sort and operator, each with values for its variables.

use fastrand::Rng;
use sal_ir::*;

pub struct Samples {
    pub t: Terms,
    rng: Rng,
    /// Booleans, integers, reals, an enumeration, a list, and arrays.
    sorts: [Sort; 7],
    vars: Vec<VarId>,
    bound: Vec<VarId>,
}

impl Samples {
    pub fn new(seed: u64) -> Samples {
        let t = Terms::new();
        let elements = ["true", "a|b", "a\\b"].map(String::from).into();
        let colour = t.declare_sort(SortKind::Enum { name: "Int".into(), elements });
        let fields = vec![("é ;".into(), Some(Sort::REAL)), ("é ;".into(), None)];
        let constructors =
            vec![Constructor { name: String::new(), fields: vec![] }, Constructor { name: "1)".into(), fields }];
        let list = t.declare_sort(SortKind::Datatype { name: "Int".into(), constructors });
        let arrays = [t.array_sort(Sort::INT, Sort::REAL), t.array_sort(colour, Sort::INT)];
        let sorts = [Sort::BOOL, Sort::INT, Sort::REAL, colour, list, arrays[0], arrays[1]];
        let mut rng = Rng::with_seed(seed);
        let mut declare = |sort| {
            let name = rng.choice(["x", "x@0", "x|\n(exit)", "", "t1", "@", "x#1"]).unwrap();
            t.declare(Var::new(name, sort, rng.choice([VarKind::State, VarKind::Rigid]).unwrap()))
        };
        let vars = sorts.iter().chain(&sorts).map(|&sort| declare(sort)).collect();
        Samples { t, rng, sorts, vars, bound: Vec::new() }
    }

    /// A formula that fixes the variables, and one that is then true according to the interpreter.
    pub fn fact(&mut self) -> (Term, Term) {
        let t = self.t.clone();
        loop {
            let formula = self.term(Sort::BOOL, 4);
            let state: Assignment =
                t.free_vars([formula]).into_iter().map(|var| (var, self.value(t.info(var).sort))).collect();
            if let Ok(truth) = Evaluator::new(&t, &state, &[&state]).holds(formula) {
                let fixed = t.and(state.iter().map(|(&var, value)| t.eq(t.var(var), t.value(value).unwrap())));
                return (fixed, t.eq(formula, t.bool(truth)));
            }
        }
    }

    fn value(&mut self, sort: Sort) -> Value {
        match *self.t.clone().sort_kind(sort) {
            SortKind::Bool => Value::Bool(self.rng.bool()),
            SortKind::Int => Value::int(self.rng.i64(-4..5)),
            SortKind::Real => Value::Num(Rational::from(self.rng.i32(-4..5)) / Rational::from(self.rng.i32(1..4))),
            SortKind::Enum { .. } => Value::Enum(sort, self.rng.u32(..3)),
            SortKind::Array { index, element } => {
                Value::array(sort, self.value(element), [(self.value(index), self.value(element))])
            }
            _ if self.rng.bool() => Value::Data { sort, constructor: 0, fields: vec![] },
            _ => Value::Data { sort, constructor: 1, fields: vec![self.value(Sort::REAL), self.value(sort)] },
        }
    }

    fn leaf(&mut self, sort: Sort) -> Term {
        let t = self.t.clone();
        let vars = self.vars.iter().chain(&self.bound).chain(&self.bound);
        let vars: Vec<VarId> = vars.copied().filter(|&var| t.info(var).sort == sort).collect();
        if self.rng.u8(..4) == 0 { t.value(&self.value(sort)).unwrap() } else { t.var(self.rng.choice(vars).unwrap()) }
    }

    fn term(&mut self, sort: Sort, depth: u32) -> Term {
        let Some(below) = depth.checked_sub(1) else { return self.leaf(sort) };
        let (t, [boolean, int, real, colour, list, reals, by_colour]) = (self.t.clone(), self.sorts);
        let (choice, any) = (self.rng.u8(..9), self.rng.choice(self.sorts).unwrap());
        if sort == boolean && choice >= 7 {
            let var = t.declare(Var::range("x", -1, 1, VarKind::Bound));
            self.bound.push(var);
            let body = self.term(boolean, below);
            self.bound.pop();
            return if choice == 7 { t.forall(var, body) } else { t.exists(var, body) };
        }
        let mut of = |sort| self.term(sort, below);
        match (t.sort_kind(sort), choice) {
            (_, 0) => t.ite(of(boolean), of(sort), of(sort)),
            (SortKind::Bool, 1) => t.and([of(boolean), t.not(of(boolean))]),
            (SortKind::Bool, 2) => t.or([t.is(1, of(list)), of(boolean)]),
            (SortKind::Bool, 3) => t.le(of(int), of(real)),
            (SortKind::Bool, 4) => t.lt(of(int), of(int)),
            (SortKind::Bool, _) => t.eq(of(any), of(any)),
            (SortKind::Int | SortKind::Real, 1) => t.sub(of(sort), of(int)),
            (SortKind::Int | SortKind::Real, 2) => t.mul(of(sort), of(int)),
            (SortKind::Int, 3) => t.int_div(of(int), of(int)),
            (SortKind::Int, 4) => t.modulo(of(int), of(int)),
            (SortKind::Int, 5) => t.floor(of(real)),
            (SortKind::Int, 6) => t.select(of(by_colour), of(colour)),
            (SortKind::Real, 3) => t.div(of(int), of(real)),
            (SortKind::Real, 4) => t.select(of(reals), of(int)),
            (SortKind::Real, 5) => t.field(1, 0, of(list)),
            (SortKind::Datatype { .. }, 1..4) => t.construct(list, 1, &[of(real), of(list)]),
            (&SortKind::Array { index, element }, 1..4) => t.store(of(sort), of(index), of(element)),
            (SortKind::Array { .. }, 4) => t.const_array(sort, of(int)),
            _ => self.leaf(sort),
        }
    }
}
