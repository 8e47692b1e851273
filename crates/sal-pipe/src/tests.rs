//! Random systems are integrated by other means, and every sample must lie inside the enclosures.

use fastrand::Rng;
use sal_math::Rational;
use sal_math::number::{exact, power, round};

use crate::Interval;
use crate::automaton::{Automaton, Flow, Location, Move, Start};
use crate::barrier::Barrier;
use crate::elementary::Function;
use crate::linear::{self, Trajectory};
use crate::outcome::{Failure, Tube};
use crate::program::{Node, Program};
use crate::taylor::{self, Accuracy, Set, Stepper};

const NEVER: &dyn Fn() -> bool = &|| false;

/// `SAL_PIPE_SEEDS` sets how many.
fn seeds(usual: u64) -> impl Iterator<Item = (u64, Rng)> {
    let count = std::env::var("SAL_PIPE_SEEDS").map_or(usual, |it| it.parse().unwrap());
    (0..count).map(|seed| (seed, Rng::with_seed(seed)))
}

fn between(random: &mut Rng, low: f64, high: f64) -> f64 {
    low + (high - low) * random.f64()
}

fn variables(count: usize) -> Program {
    Program { nodes: (0..count).map(Node::Variable).collect(), outputs: Vec::new() }
}

fn sum(program: &mut Program, parts: &[(f64, usize)], constant: f64) -> usize {
    program
        .push(Node::Sum(parts.iter().map(|&(by, it)| (Interval::point(by), it)).collect(), Interval::point(constant)))
}

/// That a variable, times a sign, is at most a bound.
fn at_most(width: usize, (sign, variable): (f64, usize), bound: f64) -> Program {
    let mut program = variables(width);
    let difference = sum(&mut program, &[(sign, variable)], -bound);
    program.outputs = vec![program.push(Node::AtMost(difference))];
    program
}

fn truth() -> Program {
    Program { nodes: vec![Node::All(Vec::new())], outputs: vec![0] }
}

/// Damped variables that drive each other, and last a clock. With `is_curved`, they do so through functions too.
fn rates(random: &mut Rng, size: usize, inputs: usize, is_curved: bool) -> Program {
    let mut program = variables(size + inputs);
    for variable in 0..size - 1 {
        let mut parts = vec![(between(random, -2.5, -1.5), variable)];
        parts.extend((0..2).map(|_| (between(random, -0.7, 0.7), random.usize(..size - 1))));
        parts.extend((size..size + inputs).map(|input| (between(random, -1.0, 1.0), input)));
        // A rotation, which damps nothing.
        parts.extend((variable ^ 1 < size - 1).then_some((if variable % 2 == 0 { 3.0 } else { -3.0 }, variable ^ 1)));
        for _ in (0..2).filter(|_| is_curved) {
            let (one, other) = (random.usize(..size - 1), random.usize(..size + inputs));
            let square = program.push(Node::Product(one, one));
            let positive = sum(&mut program, &[(1.0, square)], 1.0);
            let node = match random.u8(..7) {
                0 => Node::Apply(Function::Sin, other),
                1 => Node::Apply(Function::Cos, other),
                2 => Node::Apply(Function::Exp, sum(&mut program, &[(-1.0, square)], 0.0)),
                3 => Node::Apply(Function::Ln, positive),
                4 => Node::Apply(Function::Sqrt, positive),
                5 => Node::Apply(Function::Reciprocal, positive),
                _ => Node::Product(one, other),
            };
            parts.push((between(random, -0.6, 0.6), program.push(node)));
        }
        let rate = sum(&mut program, &parts, between(random, -1.0, 1.0));
        program.outputs.push(rate);
    }
    let clock = sum(&mut program, &[], 1.0);
    program.outputs.push(clock);
    program
}

/// One flow, and a claim that always holds and reports every variable.
fn automaton(random: &mut Rng, size: usize, is_curved: bool, horizon: Option<f64>) -> Automaton {
    let mut range = |widest: f64| {
        let low = between(random, -1.0, 1.0);
        Interval::new(low, low + if random.u8(..4) == 0 { 0.0 } else { between(random, 0.0, widest) })
    };
    let ranges = (1..size).map(|_| range(0.2)).chain([Interval::ZERO]).collect();
    let inputs: Vec<Interval> = (0..2).map(|_| range(0.3)).collect();
    let inputs = inputs[..random.usize(..3)].to_vec();
    let mut safe = variables(size);
    safe.outputs = [safe.push(Node::All(Vec::new()))].into_iter().chain(0..size).collect();
    let invariant = horizon.map_or(truth(), |horizon| at_most(size, (1.0, size - 1), horizon));
    let flow = Some(Flow { rates: rates(random, size, inputs.len(), is_curved), invariant });
    let start = Start { location: 0, ranges, values: Program { outputs: (0..size).collect(), ..variables(size) } };
    let moves = vec![Move { guard: truth(), flow, updates: None, target: 0 }];
    Automaton { size, inputs, starts: vec![start], locations: vec![Location { safe, moves }], period: None }
}

fn corner(random: &mut Rng, ranges: &[Interval]) -> Vec<f64> {
    ranges.iter().map(|it| if random.bool() { it.low } else { it.high }).collect()
}

/// One step of Runge and Kutta's method, which shares nothing with the series.
fn integrate(rates: &Program, state: &[f64], inputs: &[f64], time: f64) -> Vec<f64> {
    let slope = |along: &[f64], by: f64| {
        let moved = state.iter().zip(along).map(|(x, rate)| x + by * time * rate);
        rates.results(&moved.chain(inputs.iter().copied()).collect::<Vec<f64>>()).unwrap()
    };
    let first = slope(state, 0.0);
    let second = slope(&first, 0.5);
    let third = slope(&second, 0.5);
    let fourth = slope(&third, 1.0);
    (0..state.len())
        .map(|i| state[i] + time / 6.0 * (first[i] + 2.0 * second[i] + 2.0 * third[i] + fourth[i]))
        .collect()
}

fn assert_inside(tube: &Tube, time: f64, state: &[f64], seed: u64) {
    let holds = |range: &Interval, value: f64| range.low - 1e-9 <= value && value <= range.high + 1e-9;
    let mut slices = tube.slices.iter().filter(|it| holds(&it.time, time));
    let is_inside = slices.any(|it| it.ranges.iter().zip(state).all(|(range, &value)| holds(range, value)));
    assert!(is_inside, "seed {seed}: {state:?} at time {time}");
}

/// Follows runs from corners, under inputs that leap between their ends, and takes each jump when it is enabled.
fn assert_runs_inside(automaton: &Automaton, tube: &Tube, until: f64, (seed, random): (u64, &mut Rng)) {
    const STEP: f64 = 1.0 / 512.0;
    for _ in 0..8 {
        let (mut state, mut location) = (corner(random, &automaton.starts[0].ranges), 0);
        let (mut inputs, patience) = (corner(random, &automaton.inputs), 1 << random.u32(..10));
        for step in 0..(until / STEP) as usize {
            assert_inside(tube, step as f64 * STEP, &state, seed);
            let both = [&state[..], &inputs].concat().repeat(2);
            let is_due = |it: &&Move| it.flow.is_none() && it.guard.results(&both).unwrap()[0] > 0.5;
            if let Some(jump) = automaton.locations[location].moves.iter().find(is_due) {
                (state, location) = (jump.updates.as_ref().unwrap().results(&both).unwrap(), jump.target);
            }
            if random.u32(..patience) == 0 {
                inputs = corner(random, &automaton.inputs);
            }
            state =
                integrate(&automaton.locations[location].moves[0].flow.as_ref().unwrap().rates, &state, &inputs, STEP);
        }
    }
}

#[test]
fn support_functions_enclose_random_linear_systems() {
    for (seed, mut random) in seeds(16) {
        let size = if seed % 8 == 0 { 30 } else { random.usize(2..8) };
        let automaton = automaton(&mut random, size, false, (seed % 2 == 0).then_some(3.0));
        let tube = linear::prove(&automaton, NEVER).unwrap();
        assert_runs_inside(&automaton, &tube, if seed % 2 == 0 { 3.0 } else { 12.0 }, (seed, &mut random));
    }
}

#[test]
fn taylor_models_enclose_random_nonlinear_systems() {
    let (mut tried, mut enclosed) = (0, 0);
    for (seed, mut random) in seeds(16) {
        let size = random.usize(2..5);
        let automaton = automaton(&mut random, size, true, Some(2.0));
        tried += 1;
        if let Ok(tube) = taylor::cover(&automaton, 0, &[None], NEVER) {
            enclosed += 1;
            assert_runs_inside(&automaton, &tube, 2.0, (seed, &mut random));
        }
    }
    assert!(4 * enclosed >= 3 * tried, "only {enclosed} of {tried}");
}

/// An update of all but the clock, from the variables that begin at `first`.
fn mixing(random: &mut Rng, automaton: &Automaton, first: usize) -> Program {
    let (size, width) = (automaton.size, automaton.size + automaton.inputs.len());
    let mut program = variables(2 * width);
    for variable in 0..size - 1 {
        let parts = [(0.6, first + variable), (between(random, -0.2, 0.2), random.usize(..size - 1))];
        let value = sum(&mut program, &parts, between(random, -0.5, 0.5));
        program.outputs.push(value);
    }
    program.outputs.push(first + size - 1);
    program
}

#[test]
fn a_jump_at_a_time_or_within_a_window_loses_no_run() {
    for (seed, mut random) in seeds(6) {
        let mut automaton = automaton(&mut random, 3, seed % 3 == 0, Some(1.0));
        let mut later = automaton.locations[0].clone();
        let rates = rates(&mut random, 3, automaton.inputs.len(), false);
        later.moves[0] = Move {
            flow: Some(Flow { rates, invariant: at_most(3, (1.0, 2), 2.0) }),
            target: 1,
            ..later.moves[0].clone()
        };
        let guard = at_most(3, (-1.0, 2), if seed % 2 == 0 { -1.0 } else { -0.75 });
        let updates = Some(mixing(&mut random, &automaton, 0));
        automaton.locations[0].moves.push(Move { guard, flow: None, updates, target: 1 });
        automaton.locations.push(later);
        let tube = taylor::cover(&automaton, 0, &[None], NEVER).unwrap();
        assert_runs_inside(&automaton, &tube, 2.0, (seed, &mut random));
    }
}

#[test]
fn both_methods_enclose_the_samples_of_a_loop() {
    for (seed, mut random) in seeds(6) {
        let mut automaton = automaton(&mut random, 4, false, Some(8.0));
        let updates = mixing(&mut random, &automaton, automaton.size + automaton.inputs.len());
        (automaton.period, automaton.locations[0].moves[0].updates) =
            (Some(Interval::point(0.25)), Some(updates.clone()));
        automaton.locations[0].moves[0].guard = at_most(4, (1.0, 3), 8.0);
        let tubes = [linear::prove(&automaton, NEVER).unwrap(), taylor::cover(&automaton, 1, &[None], NEVER).unwrap()];
        let rates = &automaton.only_flow().unwrap().1.rates;
        for _ in 0..8 {
            let mut state = corner(&mut random, &automaton.starts[0].ranges);
            for sample in 0..32 {
                tubes.iter().for_each(|tube| assert_inside(tube, f64::from(sample) / 4.0, &state, seed));
                let inputs = corner(&mut random, &automaton.inputs);
                let end = (0..128).fold(state.clone(), |state, _| integrate(rates, &state, &inputs, 1.0 / 512.0));
                state = updates.results(&[&state[..], &inputs, &end, &inputs].concat()).unwrap();
            }
        }
    }
}

fn encloses(range: Interval, value: &Rational) -> bool {
    exact(range.low).unwrap() <= *value && *value <= exact(range.high).unwrap()
}

/// Sums a series to 60 digits. `next` makes a term of the one before and its order.
fn summed(first: Vec<Rational>, next: impl Fn(&[Rational], usize) -> Vec<Rational>) -> Vec<Rational> {
    let (mut sum, mut term, unit) = (first.clone(), first, power(10, -60));
    for order in 1..150 {
        term = next(&term, order).iter().map(|it| round(it, &unit)).collect();
        sum.iter_mut().zip(&term).for_each(|(sum, it)| *sum += it);
    }
    sum
}

#[test]
fn enclosures_of_one_run_are_tight_and_hold_the_solution_to_sixty_digits() {
    for (seed, mut random) in seeds(8) {
        let rates = rates(&mut random, 5, 0, false);
        let start: Vec<Interval> = (0..5).map(|_| Interval::point(random.f64())).collect();
        let rate = |output: usize, state: &[Rational], with_constant: bool| {
            let (parts, constant) = rates.sum_of_variables(output).unwrap();
            let constant = exact(if with_constant { constant.low } else { 0.0 }).unwrap();
            parts.iter().fold(constant, |sum, (by, at)| sum + exact(by.low).unwrap() * &state[*at])
        };
        let solution = summed(start.iter().map(|it| exact(it.low).unwrap()).collect(), |term, order| {
            rates
                .outputs
                .iter()
                .map(|&it| rate(it, term, order == 1) * Rational::from(2) / Rational::from(order))
                .collect()
        });
        let (time, mut ball) = (Interval::point(2.0), Trajectory::new(&rates, &start, 0, 2.0, NEVER).unwrap());
        ball.advance(&[], time, &mut |_| true).unwrap();
        let set = Stepper::new(&rates, Accuracy::OF_ONE_RUN).across(Set::of(&start, true), &[], time, &mut |_| true);
        for bounds in [ball.bounds(), set.unwrap().bounds()] {
            assert!(
                bounds.iter().zip(&solution).all(|(&it, value)| encloses(it, value) && it.width() < 1e-9),
                "{seed}"
            );
        }
    }
}

#[test]
fn elementary_functions_hold_their_exact_values() {
    let exp =
        |x: &Rational| summed(vec![Rational::ONE], |term, order| vec![&term[0] * x / Rational::from(order)]).remove(0);
    for (_, mut random) in seeds(100) {
        let x = between(&mut random, -20.0, 20.0);
        let (at, of) = (exact(x).unwrap(), |function: Function, x: f64| function.of(Interval::point(x)).unwrap());
        let turn = |term: &[Rational], order| {
            vec![-&term[1] * &at / Rational::from(order), &term[0] * &at / Rational::from(order)]
        };
        let waves = summed(vec![Rational::ONE, Rational::ZERO], turn);
        assert!(encloses(of(Function::Cos, x), &waves[0]) && encloses(of(Function::Sin, x), &waves[1]), "{x}");
        assert!(encloses(of(Function::Exp, x), &exp(&at)) && of(Function::Exp, x).width() < 1e-13 * x.exp(), "{x}");
        let (ln, size) = (of(Function::Ln, x.abs()), exact(x.abs()).unwrap());
        assert!(exp(&exact(ln.low).unwrap()) <= size && size <= exp(&exact(ln.high).unwrap()) && ln.width() < 1e-14);
        let range = Interval::new(x, x + between(&mut random, 0.0, 6.0));
        for step in 0..=20 {
            let point = range.low + range.width() * f64::from(step) / 20.0;
            for function in [Function::Sin, Function::Cos] {
                let (whole, value) = (function.of(range).unwrap(), function.roughly(point).unwrap());
                assert!(whole.low - 1e-12 <= value && value <= whole.high + 1e-12, "{range:?}");
            }
        }
    }
    assert_eq!(Function::Ln.of(Interval::new(0.0, 1.0)), None);
    assert_eq!(Function::Sqrt.of(Interval::new(-1e-300, 1.0)), None);
    assert_eq!(Function::Reciprocal.of(Interval::new(-1.0, 1.0)), None);
}

#[test]
fn a_bound_is_proved_only_if_it_is_above_the_peak() {
    // `ẋ = u - x` with `u` between 0 and 1 comes as near to 1 as one likes.
    let mut rates = variables(2);
    rates.outputs = vec![sum(&mut rates, &[(-1.0, 0), (1.0, 1)], 0.0)];
    for (bound, holds) in [(1.001, true), (0.999, false)] {
        let flow = Some(Flow { rates: rates.clone(), invariant: truth() });
        let moves = vec![Move { guard: truth(), flow, updates: None, target: 0 }];
        let values = Program { outputs: vec![0], ..variables(1) };
        let automaton = Automaton {
            size: 1,
            inputs: vec![Interval::new(0.0, 1.0)],
            starts: vec![Start { location: 0, ranges: vec![Interval::ZERO], values }],
            locations: vec![Location { safe: at_most(1, (1.0, 0), bound), moves }],
            period: None,
        };
        assert_eq!(linear::prove(&automaton, NEVER).err(), (!holds).then_some(Failure::Coarse));
        let barrier = Barrier::new(&automaton, None, NEVER).unwrap();
        assert_eq!(barrier.prove(&[Interval::new(-0.1, bound)]).is_ok(), holds);
        assert!(
            barrier.prove(&[Interval::new(-0.1, 1.1)]).is_err() && barrier.prove(&[Interval::new(0.1, bound)]).is_err()
        );
    }
}
