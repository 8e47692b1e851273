//! A polytope without a leak holds simulated runs that switch among random flows.

use sal_ir::{Base, Command, Flow, HybridOptions, Process, Sort, System, Term, Terms, Var, VarKind};

use crate::arithmetic::implies;
use crate::model::Model;
use crate::trap::Trap;

/// Of two variables and 1.
type Form = [i32; 3];

fn value(form: Form, [x, y]: [f64; 2]) -> f64 {
    f64::from(form[0]) * x + f64::from(form[1]) * y + f64::from(form[2])
}

/// Each mode is two rates, and a form that its invariant keeps at most zero.
fn is_tight(modes: &[[Form; 3]], faces: &[Form]) -> bool {
    let terms = Terms::new();
    let vars = ["x", "y"].map(|name| terms.declare(Var::new(name, Sort::REAL, VarKind::State)));
    let term = |form: Form, step: u32| {
        let values = vars.iter().map(|&var| terms.var_at(var, step)).chain([terms.num(1)]);
        terms.sum(values.zip(form).map(|(value, factor)| terms.scale(&factor.into(), value)))
    };
    let holds = |form: Form, step: u32| terms.le(term(form, step), terms.num(0));
    let command = |&[x, y, bound]: &[Form; 3]| Command {
        guard: terms.and([holds(bound, 0), holds(bound, 1)]),
        flow: Some(Flow { rates: vec![(vars[0], term(x, 0)), (vars[1], term(y, 0))], invariant: Term::TRUE }),
        ..Command::default()
    };
    let base = Base { controlled: vars.to_vec(), commands: modes.iter().map(command).collect(), ..Base::default() };
    let polytope = terms.and(faces.iter().map(|&face| holds(face, 0)));
    let (system, options) =
        (System { vars: vars.to_vec(), ..System::new(terms, Process::Base(base)) }, HybridOptions::default());
    let trap = Trap::new(&Model::new(&system, &options).unwrap(), polytope).unwrap();
    implies(&system.terms, trap.leak, Term::FALSE) == Some(true)
}

#[test]
fn no_run_leaves_a_trap_without_a_leak() {
    let (mut tight, mut left) = (0, 0);
    for seed in 0..200 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut small = || random.i32(-2..=2);
        let mut mode = || [[small() - 3, small(), small()], [small(), small() - 3, small()], [small(), small(), -2]];
        let modes = [mode(), mode()];
        let faces = [[1, 0], [-1, 0], [0, 1], [0, -1], [1, 1]].map(|[x, y]| [x, y, -random.i32(1..=3)]);
        let mut state = [0.0; 2];
        let leaves = (0..40).any(|_| {
            let [x, y, bound] = modes[random.usize(..2)];
            (0..random.usize(..1000)).any(|_| {
                let next = [state[0] + value(x, state) / 500.0, state[1] + value(y, state) / 500.0];
                state = if value(bound, state).max(value(bound, next)) <= 0.0 { next } else { state };
                faces.iter().any(|&face| value(face, state) > 0.02)
            })
        });
        let is_tight = is_tight(&modes, &faces);
        assert!(!(is_tight && leaves), "seed {seed}: {modes:?} leave {faces:?}");
        (tight, left) = (tight + u32::from(is_tight), left + u32::from(leaves));
    }
    assert!(tight >= 10 && left >= 10, "{tight} tight, {left} left");
}
