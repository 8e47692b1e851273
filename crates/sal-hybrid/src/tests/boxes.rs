//! The fixpoint over boxes has no certificate, so it is compared with simulated runs of random vehicles.

use std::time::Duration;

use proptest::prelude::*;
use sal_ir::{Base, Command, Control, Flow, HybridOptions, Process, Sort, System, Term, Terms, Var, VarId, VarKind};

use super::seeded;
use crate::math::number::ratio;
use crate::model::Model;
use crate::reach::{Progress, Reach};

/// `x`, `y` and their speeds.
type State = [f64; 4];
type Ranges = [(f64, f64); 4];

const ANY: (f64, f64) = (f64::NEG_INFINITY, f64::INFINITY);
const WALL: f64 = -1.0;
const STEPS_A_SECOND: usize = 20_000;

/// In each quadrant its velocity approaches a heading, or it stops for good. It bounces off a wall in the west.
#[derive(Debug)]
struct Vehicle {
    /// South-west, south-east, north-west and north-east.
    headings: [Option<(i8, i8)>; 4],
    /// How much each speed's error pushes the other.
    coupling: (f64, f64),
    start: Ranges,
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

    fn simulate(&self, mut state: State, steps: usize) -> State {
        for _ in 0..steps {
            let index = usize::from(state[0] > 0.0) + 2 * usize::from(state[1] > 0.0);
            let Some(heading) = self.headings[index] else { break };
            let rates = self.field(heading).map(|row| (0..4).map(|at| row[at] * state[at]).sum::<f64>() + row[4]);
            state = std::array::from_fn(|at| state[at] + rates[at] / STEPS_A_SECOND as f64);
            if state[0] <= WALL && state[2] < 0.0 {
                state[2] = -state[2];
            }
        }
        state
    }

    /// How far the fixpoint gets, within so many of its steps, in showing that the vehicle never enters `bad`.
    fn avoids(&self, bad: Ranges, steps: usize) -> Progress {
        let terms = Terms::new();
        let vars: [VarId; 4] =
            ["x", "y", "vx", "vy"].map(|name| terms.declare(Var::new(name, Sort::REAL, VarKind::State)));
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
            let guard = terms.and([0, 1].map(|step| within(quadrant(index), step)));
            Some(Command { guard, flow: Some(Flow { rates, invariant: Term::TRUE }), ..Command::default() })
        });
        let bounce = Command {
            guard: within([(WALL, WALL), ANY, (ANY.0, 0.0), ANY], 0),
            updates: vec![(vars[2], affine([0.0, 0.0, -1.0, 0.0, 0.0]))],
            ..Command::default()
        };
        let base = Base { controlled: vars.to_vec(), commands: flows.chain([bounce]).collect(), ..Base::default() };
        let (init, safe) = (within(self.start, 0), terms.not(within(bad, 0)));
        let system = System { vars: vars.to_vec(), init: vec![init], ..System::new(terms, Process::Base(base)) };

        let options = HybridOptions::default();
        let model = Model::new(&system, &options).unwrap();
        let mut reach = Reach::new(&model, safe, &Control::new(Duration::from_secs(3600), drop)).unwrap();
        let mut outcomes = std::iter::repeat_with(|| reach.step()).take(steps);
        outcomes.find(|&progress| progress != Progress::Unfinished).unwrap_or(Progress::Unfinished)
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn a_state_of_a_simulated_run_is_never_proved_unreachable(
        headings in proptest::array::uniform4(proptest::option::weighted(0.85, (-1..=1i8, -1..=1i8))),
        coupling in (-2..=2i8, -2..=2i8),
        corner in proptest::array::uniform4(-8..=8i8),
        tenths in 1..60usize,
    ) {
        let corner = corner.map(|tenths| f64::from(tenths) / 10.0 + 0.03);
        let coupling = (f64::from(coupling.0) / 10.0, f64::from(coupling.1) / 10.0);
        let vehicle = Vehicle { headings, coupling, start: corner.map(|low| (low, low + 0.05)) };
        let end = vehicle.simulate(corner, tenths * STEPS_A_SECOND / 10);
        prop_assert_ne!(vehicle.avoids(end.map(|value| (value - 0.003, value + 0.003)), 4000), Progress::Proved);
    }
}

#[test]
fn a_run_ends_where_it_dips_into_a_quadrant_without_a_flow() {
    // `y = y0 + t - 2 (1 - e^-t)` is least at `t = ln 2`, where it has lost 0.30685.
    let from = |y: f64| Vehicle {
        headings: [None, None, None, Some((0, 1))],
        coupling: (0.0, 0.0),
        start: [(1.0, 1.0), (y, y), (0.0, 0.0), (-1.0, -1.0)],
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
    };
    let beyond = |y: f64| [ANY, (y, ANY.1), ANY, ANY];
    assert_eq!(vehicle.avoids(beyond(2.5), 20_000), Progress::Proved);
    assert_ne!(vehicle.avoids(beyond(1.49), 2000), Progress::Proved);
}
