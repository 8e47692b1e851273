//! The compositional engine against the brute-force oracle.

use std::time::Duration;

use fastrand::Rng;
use sal_ir::oracle::Oracle;
use sal_ir::random::{Composition, Generator};
use sal_ir::{Base, Claim, Command, Control, Goal, Options, Problem, Process, Reason};
use sal_ir::{Role, Specification, System, Term, Terms, Var, VarId, VarKind};
use sal_prove::{Outcome, Scheduler};

/// One outcome for each goal.
fn solve(problem: &Problem, options: &Options) -> Vec<Outcome> {
    Scheduler::default().decide(problem, options, &Control::new(Duration::from_secs(600))).unwrap().outcomes
}

#[derive(Debug, Default)]
struct Tally {
    proved: usize,
    refuted: usize,
    shared_proofs: usize,
}

impl Tally {
    fn check(&mut self, seed: u64, system: System, invariants: &[Term]) {
        let goal = |&holds: &Term| Goal::invariant(&system.terms, "", holds, Role::Target);
        let problem = Problem { goals: invariants.iter().map(goal).collect(), system };
        let options =
            Options { engine: "compositional".into(), use_lemmas: !seed.is_multiple_of(4), ..Options::default() };
        let oracle = Oracle::new(&problem.system);
        for (goal, outcome) in problem.goals.iter().zip(solve(&problem, &options)) {
            self.shared_proofs += outcome.obligations.iter().filter(|it| !it.also_covers.is_empty()).count();
            match outcome.verdict.as_ref().map(|it| it.conclusion()) {
                Ok(Ok(_)) => {
                    assert!(oracle.holds(&goal.claim), "seed {seed}: a false proof");
                    self.proved += 1;
                }
                Ok(Err(_)) => {
                    assert!(!oracle.holds(&goal.claim), "seed {seed}: a false refutation");
                    self.refuted += 1;
                }
                Err(unknown) => assert!(
                    matches!(unknown.reason, Reason::Unsupported | Reason::LocalCounterexample),
                    "seed {seed}: {unknown:?}"
                ),
            }
        }
    }
}

fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("SALCHECK_RANDOM_MODELS").map_or(usual, |count| count.parse().unwrap())
}

/// Counters that each read an earlier one. Most are alike, and a few also keep or write what they read.
fn network(rng: &mut Rng) -> System {
    let terms = Terms::new();
    let declare = |at: usize| terms.declare(Var::range(format!("x{at}"), 0, 2, VarKind::State));
    let vars: Vec<VarId> = (0..rng.usize(4..=6)).map(declare).collect();
    let usual = rng.u64(..);
    let mut parts = Vec::new();
    for (at, &own) in vars.iter().enumerate() {
        let front = vars[if rng.u8(0..4) == 0 { rng.usize(0..=at) } else { at.saturating_sub(1) }];
        let kind = if rng.u8(0..6) == 0 { rng.u64(..) } else { usual };
        let mut base = counter(&terms, own, front, &mut Rng::with_seed(kind));
        if front != own && rng.u8(0..6) == 0 {
            base.controlled.push(front);
            let value = if rng.bool() { terms.var(front) } else { terms.num(rng.u8(0..=2)) };
            base.commands.push(Command { updates: vec![(front, value)], ..Command::default() });
        }
        parts.push(Process::Base(base));
    }
    let compose = |rng: &mut Rng, parts| if rng.bool() { Process::Sync(parts) } else { Process::interleave(parts) };
    if rng.bool() {
        let inner = parts.split_off(rng.usize(1..parts.len() - 1));
        parts.push(compose(rng, inner));
    }
    let init = vars.iter().map(|&var| terms.eq(terms.var(var), terms.num(0))).collect();
    System { vars, init, ..System::new(terms.clone(), compose(rng, parts)) }
}

fn counter(terms: &Terms, own: VarId, front: VarId, rng: &mut Rng) -> Base {
    let (mine, theirs) = (terms.var(own), terms.var(front));
    let mut command = || {
        let number = terms.num(rng.u8(0..=2));
        let guards = [Term::TRUE, terms.lt(mine, theirs), terms.eq(theirs, number), terms.ne(mine, number)];
        let values = [theirs, terms.next(front), terms.add(mine, terms.num(1)), terms.num(rng.u8(0..=1))];
        Command { guard: guards[rng.usize(0..4)], updates: vec![(own, values[rng.usize(0..4)])], ..Command::default() }
    };
    let commands = vec![command(), command()];
    Base { name: terms.info(own).name.clone(), controlled: vec![own], commands, ..Base::default() }
}

#[test]
fn networks_agree_with_the_oracle() {
    let mut tally = Tally::default();
    for seed in seeds(24) {
        let mut rng = Rng::with_seed(seed);
        let system = network(&mut rng);
        let (terms, vars) = (system.terms.clone(), system.vars.clone());
        let below_two = terms.and(vars[rng.usize(0..2)..].iter().map(|&var| terms.lt(terms.var(var), terms.num(2))));
        let ordered = terms.and(vars.windows(2).map(|pair| terms.le(terms.var(pair[1]), terms.var(pair[0]))));
        let any = Generator::over(seed, &terms).predicate(&system);
        tally.check(seed, system, &[below_two, ordered, any]);
    }
    assert!(tally.proved >= 10 && tally.refuted >= 10 && tally.shared_proofs > 0, "{tally:?}");
}

#[test]
fn arbitrary_compositions_agree_with_the_oracle() {
    let mut tally = Tally::default();
    for seed in seeds(60) {
        let mut generator = Generator::new(seed);
        let system = generator.system(Composition::Any);
        let [one, other] = [generator.predicate(&system), generator.predicate(&system)];
        let both = system.terms.and([one, generator.predicate(&system)]);
        tally.check(seed, system, &[other, both]);
    }
    assert!(tally.proved >= 5 && tally.refuted >= 5, "{tally:?}");
}

#[test]
fn a_system_implements_itself_less_a_command_only_if_that_adds_no_step() {
    let mut verdicts = [0, 0];
    for seed in seeds(20) {
        let system = Generator::new(seed).system(Composition::Any);
        let mut fewer = system.clone();
        fewer.process.bases_mut()[0].commands.pop();
        let (state, init, step) = (fewer.state_formula(), fewer.init_formula(), fewer.closed_step_formula());

        // The oracle's view of the same question: a flag that records whether the last step was the smaller system's.
        let terms = &system.terms;
        let flag = terms.declare(Var::new("flag", sal_ir::Sort::BOOL, VarKind::State));
        let commands = vec![Command { updates: vec![(flag, step)], ..Command::default() }];
        let recorder = Process::Base(Base { controlled: vec![flag], commands, ..Base::default() });
        let mut flagged = System { process: Process::Sync(vec![system.process.clone(), recorder]), ..system.clone() };
        flagged.vars.push(flag);
        flagged.init.push(terms.var(flag));
        let holds = Oracle::new(&flagged).shortest_violation(terms.var(flag)).is_none();

        let claim = Claim::Implements(Specification { state, init, step }.into());
        let problem = Problem { goals: vec![Goal::new("", claim, Role::Target)], system };
        let verdict = solve(&problem, &Options::default()).remove(0).verdict.unwrap();
        assert_eq!(verdict.conclusion().is_ok(), holds, "seed {seed}");
        verdicts[usize::from(holds)] += 1;
    }
    assert!(verdicts.iter().all(|&count| count > 0), "{verdicts:?}");
}
