//! The fixpoint over boxes has no certificate, so it is compared with simulated runs of random vehicles.

use std::time::Duration;

use sal_ir::{Base, Command, Control, Flow, HybridOptions, Process, Sort, System, Term, Terms, Var, VarId, VarKind};

use crate::reach::{Progress, Reach};
use sal_flow::model::Model;
use sal_math::number::ratio;

/// `x`, `y` and their speeds.
type State = [f64; 4];
type Ranges = [(f64, f64); 4];

const ANY: (f64, f64) = (f64::NEG_INFINITY, f64::INFINITY);
const WALL: f64 = -1.0;
const SECONDS: usize = 6;
/// More than the error of a simulation.
const MARGIN: f64 = 0.003;
const STEPS_A_SECOND: usize = 20_000;

/// In each quadrant its velocity approaches a heading, or it stops for good. It bounces off a wall in the west.
#[derive(Debug)]
struct Vehicle {
    /// South-west, south-east, north-west and north-east.
    headings: [Option<(i8, i8)>; 4],
    /// How much each speed's error pushes the other.
    coupling: (f64, f64),
    start: Ranges,
    /// Its flows end only on the border of a quadrant, so a violation may lie between two states.
    runs_through: bool,
    /// Each flow also changes a discrete variable.
    counts: bool,
}

fn quadrant(index: usize) -> Ranges {
    let x = if index % 2 == 1 { (0.0, ANY.1) } else { (WALL, 0.0) };
    [x, if index >= 2 { (0.0, ANY.1) } else { (ANY.0, 0.0) }, ANY, ANY]
}

impl Vehicle {
    /// The derivative of each variable, as a row over the state and 1.
    fn field(&self, (east, north): (i8, i8)) -> [[f64; 5]; 4] {
        let (east, north, (a, b)) = (f64::from(east), f64::from(north), self.coupling);
        [
            [0.0, 0.0, 1.0, 0.0, 0.0],
            [0.0, 0.0, 0.0, 1.0, 0.0],
            [0.0, 0.0, -1.0, a, east - a * north],
            [0.0, 0.0, b, -1.0, north - b * east],
        ]
    }

    fn simulate(&self, start: State) -> impl Iterator<Item = State> {
        let step = |state: &State| {
            let heading = self.headings[usize::from(state[0] > 0.0) + 2 * usize::from(state[1] > 0.0)]?;
            let rates = self.field(heading).map(|row| (0..4).map(|at| row[at] * state[at]).sum::<f64>() + row[4]);
            let mut state: State = std::array::from_fn(|at| state[at] + rates[at] / STEPS_A_SECOND as f64);
            if state[0] <= WALL && state[2] < 0.0 {
                state[2] = -state[2];
            }
            Some(state)
        };
        std::iter::successors(Some(start), step).take(SECONDS * STEPS_A_SECOND)
    }

    /// Without a last flow that has not yet met a border, where only that makes it a step.
    fn instants(&self, start: State) -> Vec<State> {
        let mut run: Vec<State> = self.simulate(start).collect();
        let sides = |state: &State| [state[0] > 0.0, state[1] > 0.0, state[0] <= WALL];
        if self.runs_through {
            run.truncate(run.windows(2).rposition(|pair| sides(&pair[0]) != sides(&pair[1])).unwrap_or(0) + 1);
        }
        run
    }

    /// How far the fixpoint gets, within so many of its steps, in showing that the vehicle never enters `bad`.
    fn avoids(&self, bad: Ranges, steps: usize) -> Progress {
        let terms = Terms::new();
        let vars: [VarId; 4] =
            ["x", "y", "vx", "vy"].map(|name| terms.declare(Var::new(name, Sort::REAL, VarKind::State)));
        let odd = terms.declare(Var::new("odd", Sort::BOOL, VarKind::State));
        let number = |value: f64| ratio((value * 1e4).round() as i64, 10_000);
        let within = |ranges: Ranges, step: u32| {
            let sides = vars.iter().zip(ranges).flat_map(|(&var, (low, high))| {
                let value = terms.var_at(var, step);
                let above = low.is_finite().then(|| terms.le(terms.num(number(low)), value));
                above.into_iter().chain(high.is_finite().then(|| terms.le(value, terms.num(number(high)))))
            });
            terms.and(sides)
        };
        let affine = |row: [f64; 5]| {
            let values = vars.iter().map(|&var| terms.var(var)).chain([terms.num(1)]);
            terms.sum(values.zip(row).map(|(value, factor)| terms.scale(&number(factor), value)))
        };
        let flows = self.headings.iter().enumerate().filter_map(|(index, heading)| {
            let rates = vars.into_iter().zip(self.field((*heading)?).map(affine)).collect();
            let borders =
                [(0, 0.0), (0, WALL), (1, 0.0)].map(|(at, to)| terms.eq(terms.next(vars[at]), terms.num(number(to))));
            let end = if self.runs_through { terms.or(borders) } else { Term::TRUE };
            let guard = terms.and([within(quadrant(index), 0), within(quadrant(index), 1), end]);
            let updates = Vec::from_iter(self.counts.then(|| (odd, terms.not(terms.var(odd)))));
            Some(Command { guard, updates, flow: Some(Flow { rates, invariant: Term::TRUE }), ..Command::default() })
        });
        let bounce = Command {
            guard: within([(WALL, WALL), ANY, (ANY.0, 0.0), ANY], 0),
            updates: vec![(vars[2], affine([0.0, 0.0, -1.0, 0.0, 0.0]))],
            ..Command::default()
        };
        let all = [vars.as_slice(), &[odd]].concat();
        let base = Base { controlled: all.clone(), commands: flows.chain([bounce]).collect(), ..Base::default() };
        let (init, safe) = (terms.and([within(self.start, 0), terms.var(odd)]), terms.not(within(bad, 0)));
        let system = System { vars: all, init: vec![init], ..System::new(terms, Process::Base(base)) };

        let options = HybridOptions::default();
        let model = Model::new(&system, &options).unwrap();
        let mut reach = Reach::new(&model, safe, self.runs_through, &Control::new(Duration::from_secs(3600))).unwrap();
        let mut outcomes = std::iter::repeat_with(|| reach.step()).take(steps);
        outcomes.find(|&progress| progress != Progress::Unfinished).unwrap_or(Progress::Unfinished)
    }
}

/// Half of the boxes lie on a simulated run. The others lie beside one, and many of those are never reached.
#[test]
fn random_flows_that_boxes_prove_safe_are_safe_in_simulation() {
    let seeds = std::env::var("SAL_FLOW_SEEDS").unwrap_or_else(|_| "0..6".into());
    let (from, to) = seeds.split_once("..").expect("SAL_FLOW_SEEDS is FROM..TO");
    let (mut tried, mut reached, mut proved) = (0, 0, 0);
    for seed in from.parse::<u64>().unwrap()..to.parse().unwrap() {
        let mut random = fastrand::Rng::with_seed(seed);
        let headings = [(); 4].map(|()| (random.u8(..7) > 0).then(|| (random.i8(-1..=1), random.i8(-1..=1))));
        let [a, b, corner @ ..] = [2, 2, 8, 8, 8, 8].map(|most| f64::from(random.i8(-most..=most)) / 10.0);
        let start = corner.map(|low| (low + 0.03, low + 0.08));
        let vehicle = Vehicle { headings, coupling: (a, b), start, runs_through: random.bool(), counts: random.bool() };
        let starts = [(); 4].map(|()| start.map(|(low, high)| if random.bool() { low } else { high }));
        let centre = vehicle.simulate(starts[0]).take(random.usize(1..SECONDS * STEPS_A_SECOND)).last().unwrap();
        let (shift, radius) = if seed % 2 == 0 { (0.0, 1.5 * MARGIN) } else { (0.6, 0.1) };
        let centre = centre.map(|value| value + shift * (random.f64() - 0.5));
        let is_inside = |state: State| (0..4).all(|at| (state[at] - centre[at]).abs() < radius - MARGIN);
        let is_reached = starts.iter().any(|&start| vehicle.instants(start).into_iter().any(is_inside));
        let is_proved = vehicle.avoids(centre.map(|value| (value - radius, value + radius)), 1500) == Progress::Proved;
        assert!(!(is_reached && is_proved), "seed {seed}: {vehicle:?} reaches {centre:?}");
        (tried, reached, proved) = (tried + 1, reached + u32::from(is_reached), proved + u32::from(is_proved));
    }
    println!("boxes: {tried} models tried, {reached} unsafe in simulation, {proved} proved safe");
    assert!(tried < 2 || reached > 0);
}

#[test]
fn a_run_ends_where_it_dips_into_a_quadrant_without_a_flow() {
    // `y = y0 + t - 2 (1 - e^-t)` is least at `t = ln 2`, where it has lost 0.30685.
    let from = |y: f64| Vehicle {
        headings: [None, None, None, Some((0, 1))],
        coupling: (0.0, 0.0),
        start: [(1.0, 1.0), (y, y), (0.0, 0.0), (-1.0, -1.0)],
        runs_through: false,
        counts: false,
    };
    let north = [ANY, (1.0, ANY.1), ANY, ANY];
    assert_eq!(from(0.305).avoids(north, 20_000), Progress::Proved);
    assert_ne!(from(0.308).avoids(north, 2000), Progress::Proved);
}

#[test]
fn chattering_along_a_face_does_not_drift() {
    // No heading points north, so `y + vy` never grows beyond its first 1.5.
    let vehicle = Vehicle {
        headings: [None, None, Some((1, 0)), Some((-1, 0))],
        coupling: (0.0, 0.0),
        start: [(0.0, 0.1), (1.0, 1.0), (0.0, 0.0), (0.5, 0.5)],
        runs_through: false,
        counts: false,
    };
    let beyond = |y: f64| [ANY, (y, ANY.1), ANY, ANY];
    assert_eq!(vehicle.avoids(beyond(2.5), 20_000), Progress::Proved);
    assert_ne!(vehicle.avoids(beyond(1.49), 2000), Progress::Proved);
}

#[test]
fn an_instant_counts_only_if_its_flow_can_end() {
    // It coasts north past 2, and then goes on or turns back to the border.
    let heading = |north: i8| Vehicle {
        headings: [None, None, None, Some((0, north))],
        coupling: (0.0, 0.0),
        start: [(1.0, 1.0), (1.0, 1.0), (0.0, 0.0), (3.0, 3.0)],
        runs_through: true,
        counts: false,
    };
    let north = [ANY, (2.0, ANY.1), ANY, ANY];
    assert_eq!(heading(1).avoids(north, 20_000), Progress::Proved);
    assert_ne!(heading(-1).avoids(north, 2000), Progress::Proved);
}
