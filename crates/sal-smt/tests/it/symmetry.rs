//! Systems of like components.

use sal_ir::oracle::Oracle;
use sal_ir::{Base, Claim, Command, Control, Goal, Problem, Process, Role, System, Term, Terms, Var, VarKind};
use sal_prove::{Outcome, Row, Scheduler};
use sal_search::passes::Symmetry;

use crate::{PATIENCE, seeds, with};

/// Each of `size` components has a `stage` from 0 to 2, and all share an `owner`, which is 0 for nobody.
/// `commands` gets a component's stage, the owner and its index, and gives guards with the next stage and owner.
fn components(size: i32, commands: impl Fn(&Terms, [Term; 3]) -> Vec<[Term; 3]>) -> (System, Vec<Term>) {
    let t = Terms::new();
    let owner = t.declare(Var::range("owner", 0, size, VarKind::State));
    let stages: Vec<_> =
        (1..=size).map(|i| t.declare(Var::range(format!("stage[{i}]"), 0, 2, VarKind::State))).collect();
    let component = |(&stage, index): (_, i32)| {
        let command = |[guard, next_stage, next_owner]: [Term; 3]| Command {
            guard,
            updates: vec![(stage, next_stage), (owner, next_owner)],
            ..Command::default()
        };
        let commands = commands(&t, [t.var(stage), t.var(owner), t.num(index)]).into_iter().map(command).collect();
        Process::Base(Base {
            name: format!("user[{index}]"),
            controlled: vec![stage, owner],
            commands,
            ..Base::default()
        })
    };
    let mut system = System::new(t.clone(), Process::interleave(stages.iter().zip(1..).map(component).collect()));
    system.vars = stages.iter().copied().chain([owner]).collect();
    system.init = system.vars.iter().map(|&var| t.eq(t.var(var), t.num(0))).collect();
    (system, stages.into_iter().map(|stage| t.var(stage)).collect())
}

fn lock(t: &Terms, [stage, owner, index]: [Term; 3]) -> Vec<[Term; 3]> {
    let is = |term, value: i32| t.eq(term, t.num(value));
    vec![
        [t.and([is(stage, 0), is(owner, 0)]), t.num(1), index],
        [is(stage, 1), t.num(2), owner],
        [is(stage, 2), t.num(0), t.num(0)],
    ]
}

fn exclusion(t: &Terms, stages: &[Term]) -> Term {
    let pairs = (0..stages.len()).flat_map(|one| (0..one).map(move |other| [stages[one], stages[other]]));
    t.and(pairs.map(|pair| t.or(pair.map(|stage| t.ne(stage, t.num(2))))))
}

/// Only small instances get another engine.
fn by_symmetry(system: &System, holds: Term) -> Outcome {
    let rows =
        vec![Row::new("symmetry", sal_smt::symmetric), Row { chosen_by: &["pdr"], ..Row::new("pdr", sal_smt::pdr) }];
    let goals = vec![Goal::invariant(&system.terms, "goal", holds, Role::Target)];
    let (problem, options) = (Problem { system: system.clone(), goals }, with("auto"));
    Scheduler::new(rows).decide(&problem, &options, &Control::new(PATIENCE)).unwrap().outcomes.remove(0)
}

#[test]
fn an_orbit_moves_variables_and_the_indices_that_they_hold() {
    let (system, stages) = components(5, lock);
    let (t, owner) = (&system.terms, system.terms.var(system.vars[5]));
    let mut symmetry = Symmetry::of(&system, &Control::new(PATIENCE)).unwrap();
    let owns = |at: usize| t.implies(t.eq(stages[at], t.num(2)), t.eq(owner, t.num(at + 1)));
    let mut orbit = symmetry.orbit(owns(0)).unwrap();
    let mut expected: Vec<Term> = (0..5).map(owns).collect();
    [&mut orbit, &mut expected].into_iter().for_each(|all| all.sort_unstable());
    assert_eq!(orbit, expected);
    assert_eq!(symmetry.orbit(t.lt(stages[0], stages[1])).unwrap().len(), 20);
    assert_eq!(symmetry.orbit(t.eq(owner, t.num(0))).unwrap().len(), 1);
}

#[test]
fn an_order_on_the_indices_breaks_the_symmetry() {
    let (system, _) = components(5, |t, [_, owner, index]| vec![[t.lt(owner, index), t.num(1), index]]);
    assert!(Symmetry::of(&system, &Control::new(PATIENCE)).is_none());
}

#[test]
fn the_invariant_of_a_few_components_proves_many() {
    let (system, stages) = components(12, lock);
    assert!(by_symmetry(&system, exclusion(&system.terms, &stages)).proof().is_some());
}

#[test]
fn what_holds_only_of_a_few_components_is_not_proved() {
    let (system, stages) = components(6, |t, [stage, owner, _]| vec![[t.eq(stage, t.num(0)), t.num(1), owner]]);
    let t = &system.terms;
    assert!(by_symmetry(&system, t.le(t.sum(stages), t.num(4))).verdict.is_err());
}

#[test]
fn random_components_agree_with_the_oracle() {
    let mut proved = 0;
    for seed in seeds(30) {
        let (system, stages) = components(4, |t, [stage, owner, index]| {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut commands = lock(t, [stage, owner, index]);
            // One in four is not symmetric.
            let conditions = [t.eq(owner, index), t.ne(owner, index), t.eq(owner, t.num(0)), t.eq(index, t.num(3))];
            let guard = t.and([t.eq(stage, t.num(random.i32(0..3))), conditions[random.usize(..4)]]);
            commands.push([guard, t.num(random.i32(0..3)), [owner, index, t.num(0)][random.usize(..3)]]);
            commands
        });
        let holds = exclusion(&system.terms, &stages);
        let is_proved = by_symmetry(&system, holds).proof().is_some();
        assert!(!is_proved || Oracle::new(&system).holds(&Claim::always(&system.terms, holds)), "seed {seed}");
        proved += usize::from(is_proved);
    }
    assert!(proved > 5, "{proved}");
}
