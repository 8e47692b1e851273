//! Short clauses that are false in one state, and true in every state of the runs seen so far.

use rustc_hash::FxHashSet;
use sal_ir::{Control, Evaluator, Linear, Op, Rational, Sort, Term, Terms, Trace, VarId, VarKind};
use sal_search::cube::{Comparison, Relation, is_control};
use sal_search::{Model, Sample, Walker};

use super::cause::Cause;

const RUNS: usize = 16;
const RUN_LENGTH: usize = 32;
const MOST_LITERALS: usize = 120;
/// Those that the cause does not mention may still tell why its state is out of reach.
const MOST_BYSTANDERS: usize = 16;
const MOST_QUANTITIES: usize = 10;
const MOST_GUESSES: usize = 60;

pub(super) struct Guesser<'a> {
    model: &'a Model<'a>,
    cause: &'a Cause,
    excluded: Sample,
    /// Reachable states, all different.
    pub samples: Vec<Sample>,
}

/// A formula that is false in the excluded state.
struct Literal {
    holds: Term,
    /// How unlikely a person is to think of it.
    cost: usize,
    /// A bit for each sample in which it is false too.
    fails: Vec<u64>,
}

impl<'a> Guesser<'a> {
    /// Makes random runs for a part of the time that is left.
    pub fn new(model: &'a Model<'a>, cause: &'a Cause, excluded: Sample, control: &Control) -> Guesser<'a> {
        let mut guesser = Guesser { model, cause, excluded, samples: Vec::new() };
        let control = control.child(control.remaining() / 5);
        let mut walker = Walker::new(model, 0, &control);
        for _ in 0..RUNS {
            let Some(mut run) = walker.start() else { break };
            while run.states.len() < RUN_LENGTH && !control.should_stop() && walker.extend(&mut run).is_some() {}
            guesser.learn(&run);
        }
        guesser
    }

    pub fn learn(&mut self, run: &Trace) {
        for state in &run.states {
            let own = self.model.vars.iter().filter_map(|&var| Some((var, state.values.get(&var)?.clone())));
            let sample = Sample { rigid: run.rigid.clone(), state: own.collect() };
            if !self.samples.iter().any(|known| known.state == sample.state && known.rigid == sample.rigid) {
                self.samples.push(sample);
            }
        }
    }

    pub fn excludes(&self, formula: Term) -> bool {
        self.excluded.values(self.model.terms).holds(self.model.inline(formula)) == Ok(false)
    }

    pub fn upholds(&self, formula: Term) -> bool {
        let inlined = self.model.inline(formula);
        self.samples.iter().all(|sample| sample.values(self.model.terms).holds(inlined) == Ok(true))
    }

    /// The plainest first. No literal of one could be dropped.
    pub fn clauses(&self) -> Vec<Term> {
        let (terms, literals) = (self.model.terms, self.literals());
        let covers = |clause: &[&Literal]| {
            (0..self.samples.len().div_ceil(64)).all(|at| clause.iter().fold(!0, |all, it| all & it.fails[at]) == 0)
        };
        let (singles, rest): (Vec<&Literal>, Vec<&Literal>) = literals.iter().partition(|it| covers(&[it]));
        let mut found: Vec<Vec<&Literal>> = singles.into_iter().map(|it| vec![it]).collect();
        for (first, &one) in rest.iter().enumerate() {
            let (enough, others): (Vec<&Literal>, Vec<_>) = rest[first + 1..].iter().partition(|it| covers(&[one, it]));
            found.extend(enough.into_iter().map(|other| vec![one, other]));
            for (second, &two) in others.iter().enumerate() {
                let needed = others[second + 1..].iter().filter(|it| covers(&[one, two, it]) && !covers(&[two, it]));
                found.extend(needed.map(|&three| vec![one, two, three]));
            }
        }
        // The weakest lemma of all says just that this failure does not come about.
        let mut weakest: Vec<&Literal> = literals.iter().filter(|it| self.is_of_cause(it.holds)).collect();
        if weakest.len() > 3 && covers(&weakest) {
            for at in (0..weakest.len()).rev() {
                let dropped = weakest.remove(at);
                if !covers(&weakest) {
                    weakest.insert(at, dropped);
                }
            }
            found.push(weakest);
        }
        found.sort_by_key(|clause| clause.iter().map(|it| it.cost + 2).sum::<usize>());
        let mut seen = FxHashSet::default();
        let clauses = found.into_iter().map(|clause| terms.or(clause.iter().map(|it| it.holds)));
        clauses.filter(|&clause| seen.insert(clause)).take(MOST_GUESSES).collect()
    }

    fn is_of_cause(&self, literal: Term) -> bool {
        self.cause.literals.contains(&self.model.terms.not(literal))
    }

    fn literals(&self) -> Vec<Literal> {
        let terms = self.model.terms;
        let mut samples: Vec<Evaluator> = self.samples.iter().map(|sample| sample.values(terms)).collect();
        let mut pool = self.templates(&mut samples);
        pool.sort_by_key(|&(_, cost)| cost);
        let mut seen = FxHashSet::default();
        pool.retain(|&(holds, _)| !terms.is_literal(holds) && seen.insert(holds) && self.excludes(holds));
        let evaluate = |(holds, cost): (Term, usize)| {
            let (inlined, mut fails) = (self.model.inline(holds), vec![0u64; samples.len().div_ceil(64)]);
            let mut is_ever_true = false;
            for (at, sample) in samples.iter_mut().enumerate() {
                let is_true = sample.holds(inlined) == Ok(true);
                is_ever_true |= is_true;
                fails[at / 64] |= u64::from(!is_true) << (at % 64);
            }
            is_ever_true.then_some(Literal { holds, cost, fails })
        };
        pool.into_iter().filter_map(evaluate).take(MOST_LITERALS).collect()
    }

    /// Formulas with their costs, whatever their truth.
    fn templates(&self, samples: &mut [Evaluator]) -> Vec<(Term, usize)> {
        let Guesser { model, cause, .. } = *self;
        let (terms, system) = (model.terms, model.system);
        let mut pool: Vec<(Term, usize)> = cause.literals.iter().map(|&literal| (terms.not(literal), 1)).collect();
        let is_bystander = |var: &&VarId| !cause.vars.contains(var) && !system.inputs.contains(var);
        let bystanders: Vec<VarId> = model.vars.iter().filter(is_bystander).take(MOST_BYSTANDERS).copied().collect();
        let vars = || cause.vars.iter().map(|&var| (var, 0)).chain(bystanders.iter().map(|&var| (var, 2)));
        for (var, cost) in vars().filter(|&(var, _)| is_control(terms, var)) {
            for index in 0..terms.domain_size(var).unwrap_or(0) {
                let Some(value) = terms.value(&terms.domain_value(var, index)) else { continue };
                pool.extend([(terms.ne(terms.var(var), value), cost), (terms.eq(terms.var(var), value), cost + 1)]);
            }
        }
        let guards = system.commands().map(|command| command.guard);
        for atom in terms.post_order_until(guards, |term| terms.has_binder(term) && terms.args(term).len() == 1) {
            let is_atom = matches!(terms.op(atom), Op::Le | Op::Lt | Op::Eq) && !terms.has_next(atom);
            let read = if is_atom { terms.free_vars([atom]) } else { Vec::new() };
            if read.iter().any(|var| cause.vars.contains(var))
                && read.iter().all(|&var| terms.info(var).kind != VarKind::Choice)
            {
                pool.extend([(atom, 2), (terms.not(atom), 2)]);
            }
        }
        let quantities = vars().filter(|&(var, _)| terms.info(var).sort.is_numeric()).take(MOST_QUANTITIES);
        let series = |(var, cost): (VarId, usize)| {
            let value = |sample: &mut Evaluator| sample.value(model.inline(terms.var(var))).ok()?.as_num().cloned();
            Some((terms.var(var), cost, samples.iter_mut().map(value).collect::<Option<Vec<Rational>>>()?))
        };
        let quantities: Vec<_> = quantities.filter_map(series).collect();
        for (at, (x, cost, xs)) in quantities.iter().enumerate() {
            pool.extend(of_one(terms, *x, xs).into_iter().map(|(holds, own)| (holds, cost + own)));
            for (y, other, ys) in &quantities[at + 1..] {
                let cost = cost.max(other);
                pool.extend(of_two(terms, (*x, xs), (*y, ys)).into_iter().map(|(holds, own)| (holds, cost + own)));
            }
        }
        pool
    }
}

fn of_one(terms: &Terms, x: Term, seen: &[Rational]) -> Vec<(Term, usize)> {
    let zero = terms.num(0);
    let mut pool = vec![(terms.le(zero, x), 0), (terms.lt(zero, x), 1), (terms.le(x, zero), 1), (terms.eq(x, zero), 1)];
    pool.extend(seen.iter().min().map(|least| (terms.le(terms.num(least.clone()), x), 3)));
    pool.extend(seen.iter().max().map(|most| (terms.le(x, terms.num(most.clone())), 3)));
    if terms.sort(x) == Sort::INT {
        pool.extend([0, 1].map(|rest| (terms.eq(terms.modulo(x, terms.num(2)), terms.num(rest)), 4)));
    }
    pool
}

fn of_two(terms: &Terms, (x, xs): (Term, &[Rational]), (y, ys): (Term, &[Rational])) -> Vec<(Term, usize)> {
    let mut pool = vec![(terms.eq(x, y), 0)];
    pool.extend([terms.le(x, y), terms.le(y, x), terms.lt(x, y), terms.lt(y, x)].map(|holds| (holds, 1)));
    // The line through two of the points.
    let mut points = xs.iter().zip(ys);
    if let Some((x0, y0)) = points.next()
        && let Some((x1, y1)) = points.find(|&point| point != (x0, y0))
    {
        let (dx, dy) = (x1 - x0, y1 - y0);
        let mut sum = Linear { constant: y0 * &dx - x0 * &dy, parts: [(x, dy), (y, -dx)].into() };
        sum.parts.retain(|_, factor| !factor.is_zero());
        pool.push((Comparison { sum, relation: Relation::Equal }.normal(terms).to_term(terms), 2));
    }
    pool
}
