//! Evidence from an earlier run is checked again, and its rejection is only a miss.

use sal_ir::{Base, Command, Control, Evidence, Exhaustion, Goal, Induction, Options, Problem, Process, Role, Sort};
use sal_ir::{System, Term, Terms, Var, VarId, VarKind};
use sal_prove::{ENGINES, Event, Scheduler, Stored};

use crate::{PATIENCE, decide, false_sums, true_sums};

/// Whether the goal holds, and whether the stored evidence showed that.
fn recall(problem: &Problem, evidence: Evidence) -> (bool, bool) {
    recall_beside("auto", problem, evidence)
}

/// On a slow machine a prover may overtake the check of a stored proof, which `bmc` cannot.
fn recall_beside(engine: &str, problem: &Problem, evidence: Evidence) -> (bool, bool) {
    let (stored, mut answer) = (vec![Stored { goal: 0, engine: "pdr".into(), evidence }], None);
    Scheduler::default().prove(
        problem,
        &Options { engine: engine.to_owned(), ..Options::default() },
        stored,
        &Control::new(PATIENCE),
        &mut |event| match event {
            Event::Decided { verdict, was_stored, .. } => answer = Some((verdict.conclusion().is_ok(), was_stored)),
            Event::InternalError { message, .. } => panic!("{message}"),
            _ => {}
        },
    );
    answer.unwrap()
}

fn bytes_of(problem: &Problem) -> Vec<u8> {
    decide(ENGINES, problem).unwrap().verdict.unwrap().evidence().to_bytes(problem)
}

#[test]
fn it_serves_in_another_arena() {
    for (make, holds) in [(true_sums as fn() -> Problem, true), (false_sums, false)] {
        let (bytes, again) = (bytes_of(&make()), make());
        assert_eq!(recall(&again, Evidence::from_bytes(&bytes, &again).unwrap()), (holds, true));
    }
}

#[test]
fn that_of_another_claim_is_a_miss() {
    let (holds, fails) = (true_sums(), false_sums());
    assert_eq!(recall(&fails, Evidence::from_bytes(&bytes_of(&holds), &fails).unwrap()), (false, false));
    assert_eq!(recall(&holds, Evidence::from_bytes(&bytes_of(&fails), &holds).unwrap()), (true, false));
    assert_eq!(recall(&fails, Evidence::Exhausted(Exhaustion::new("forged"))), (false, false));
}

#[test]
fn no_change_to_its_bytes_forges_a_verdict() {
    let (bytes, problem) = (bytes_of(&true_sums()), false_sums());
    let mut random = fastrand::Rng::with_seed(1);
    let mut readable = 0;
    for _ in 0..400 {
        let mut changed = bytes.clone();
        changed[random.usize(..bytes.len())] = random.u8(..8);
        if let Some(evidence) = Evidence::from_bytes(&changed, &problem).filter(|_| readable < 40) {
            assert!(!recall(&problem, evidence).0);
            readable += 1;
        }
    }
    assert!(readable > 10, "{readable}");
}

/// Components that take turns at a lock, and the claim that none is inside while another holds it. `slip` may change
/// the commands of one of them, given its variable and the lock.
fn many_at_a_lock(slip: fn(&Terms, &mut Vec<Command>, VarId, VarId)) -> Problem {
    const COUNT: i64 = 36;
    let t = Terms::new();
    let declare = |name: &str| t.declare(Var::new(name, Sort::INT, VarKind::State));
    let (lock, inside) = (declare("lock"), Vec::from_iter((1..=COUNT).map(|at| (at, declare(&format!("in{at}"))))));
    let is = |var, value: i64| t.eq(t.var(var), t.num(value));
    let component = |&(at, own): &(i64, VarId)| {
        let command = |guard, [now, holder]: [i64; 2]| Command {
            guard,
            updates: vec![(own, t.num(now)), (lock, t.num(holder))],
            ..Command::default()
        };
        let mut commands = vec![command(is(lock, 0), [1, at]), command(is(own, 1), [0, 0])];
        if at == COUNT / 2 {
            slip(&t, &mut commands, own, lock);
        }
        Process::Base(Base { controlled: vec![lock, own], commands, ..Base::default() })
    };
    let process = Process::interleave(inside.iter().map(component).collect());
    let vars: Vec<VarId> = [lock].into_iter().chain(inside.iter().map(|it| it.1)).collect();
    let pairs = inside.iter().flat_map(|&(at, own)| (0..=COUNT).filter(move |&it| it != at).map(move |it| (own, it)));
    let holders = inside.iter().map(|&(at, own)| t.implies(is(own, 1), is(lock, at)));
    let claim = t.and(pairs.map(|(own, other)| t.not(t.and([is(own, 1), is(lock, other)]))).chain(holders));
    let init = vars.iter().map(|&var| is(var, 0)).collect();
    let system = System { vars, init, ..System::new(t.clone(), process) };
    Problem { system, goals: vec![Goal::invariant(&t, "goal", claim, Role::Target)] }
}

#[test]
fn an_induction_over_many_components_is_checked_for_each_of_their_commands() {
    let accepted = |slip| {
        let problem = many_at_a_lock(slip);
        let formulas = vec![problem.goals[0].claim.invariant(&problem.system.terms).unwrap()];
        let induction = Induction { formulas, depth: 1, uses: Vec::new(), acyclic: false, ends_all_runs: false };
        recall_beside("bmc", &problem, Evidence::Invariant(vec![induction]))
    };
    assert_eq!(accepted(|_, _, _, _| {}), (true, true));
    assert_eq!(accepted(|_, commands, _, _| commands[0].guard = Term::TRUE), (false, false));
    assert_eq!(accepted(|_, commands, own, _| commands[1].updates.retain(|it| it.0 != own)), (false, false));
    assert_eq!(accepted(|_, commands, _, lock| commands[0].updates.retain(|it| it.0 != lock)), (false, false));
    assert_eq!(
        accepted(|t, commands, _, lock| commands[0].updates[1].1 = t.add(t.var(lock), t.num(1))),
        (false, false)
    );
}
